//! Batch sampling, blending, the hierarchy and outputs.
//!
//! 1. `jobs` checks every player of a call, so that an error writes nothing, and shares them out between threads.
//! 2. `outputs` takes the players of one rig a vector's width at a time, with one player in each lane.
//! 3. `locals` has `mixing` make their local transforms, and `adjust` change them.
//! 4. `hierarchy` composes the joints and writes them out, or has `rigid` do so where no joint is stretched.

pub mod adjust;
mod baked;
mod batch;
mod hierarchy;
mod job;
mod jobs;
mod joint_ref;
mod locals;
mod math;
mod mixing;
mod models;
mod morph;
mod outputs;
mod pacer;
mod placement;
mod rigid;
mod scratch;
mod target;

pub use baked::{BakedPose, BakedTable};
pub(crate) use batch::PlainBatch;
pub use batch::{Batch, PoseKind};
pub use joint_ref::JointRef;
pub use pacer::Pacer;

use crate::{
    asset::{
        skeleton::products::Product,
        transform::{Mat3x4, Transform},
    },
    crowd::{Crowd, RootMotion},
    error::Result,
    player::Player,
    simd::Out,
};
use glam::Vec3;

/// Poses. These calls change nothing in the crowd, so any number of threads can make them at once.
///
/// Each takes a [`Batch`], or anything that converts into one such as `&visible`, and an [`Out`], such as
/// `&mut matrices`. Each returns how many items of the output the batch spans. An error writes nothing.
impl Crowd {
    /// Writes each player's palette: its skinning matrices, in the source skins' joint order, one skin after another.
    pub fn skin<'a>(&self, players: impl Into<Batch<'a>>, out: impl Into<Out<'a, Mat3x4>>) -> Result<usize> {
        outputs::matrices(self, players.into(), Product::Palette, out.into())
    }

    /// Writes the model-space matrix of each of each player's joints, in the skeleton's order.
    pub fn model_matrices<'a>(&self, players: impl Into<Batch<'a>>, out: impl Into<Out<'a, Mat3x4>>) -> Result<usize> {
        outputs::matrices(self, players.into(), Product::Joints, out.into())
    }

    /// Writes the transform of each of each player's joints in its parent's space, in the skeleton's order.
    pub fn local_transforms<'a>(
        &self,
        players: impl Into<Batch<'a>>,
        out: impl Into<Out<'a, Transform>>,
    ) -> Result<usize> {
        outputs::locals(self, players.into(), out.into())
    }

    /// Writes the weight of each of each player's morph targets, in the skeleton's order.
    pub fn morph_weights<'a>(&self, players: impl Into<Batch<'a>>, out: impl Into<Out<'a, f32>>) -> Result<usize> {
        morph::weights(self, players.into(), out.into())
    }

    /// Writes one joint's model-space matrix for each player, computing only that joint's chain. `joint` is a name, an index
    /// or a humanoid's joint such as [`JointRef::RIGHT_HAND`], looked up in each player's own model.
    ///
    /// Detail levels don't apply, and the result has the same bits on every platform, so game logic can use it.
    pub fn sockets<'a>(
        &self,
        players: impl Into<Batch<'a>>,
        joint: impl Into<JointRef<'a>>,
        out: impl Into<Out<'a, Mat3x4>>,
    ) -> Result<usize> {
        outputs::sockets(self, players.into(), joint.into(), out.into())
    }

    /// One joint's model-space matrix for one player, as [`Crowd::sockets`] writes it.
    ///
    /// ```
    /// # let model = throng::author::builtin::model();
    /// # let mut crowd = throng::Crowd::from(&model);
    /// # let player = crowd.spawn(model.clip("Idle")?)?;
    /// let head = crowd.socket(player, "Head")?.translation();
    /// assert!(head.y > 1.5);
    /// # Ok::<(), throng::Error>(())
    /// ```
    pub fn socket<'a>(&self, player: Player, joint: impl Into<JointRef<'a>>) -> Result<Mat3x4> {
        let mut matrix = [Mat3x4::IDENTITY];
        self.sockets(player, joint.into(), &mut matrix).map(|_| matrix[0])
    }

    /// Writes where each player is in `table`, which must have been baked from the players' model.
    ///
    /// A player that mixes several clips gets the heaviest one of its base layer.
    pub fn baked<'a>(
        &self,
        players: impl Into<Batch<'a>>,
        table: &BakedTable,
        out: impl Into<Out<'a, BakedPose>>,
    ) -> Result<usize> {
        baked::poses(self, players.into(), table, out.into())
    }

    /// Writes each player's root motion from the last step until the batch's time [`ahead`](Batch::ahead): what
    /// [`step_with_motion`](Self::step_with_motion) would give for a step so long. Apply it to a copy of the player's place,
    /// and draw the pose of the same batch there.
    pub fn motion_ahead<'a>(
        &self,
        players: impl Into<Batch<'a>>,
        out: impl Into<Out<'a, RootMotion>>,
    ) -> Result<usize> {
        placement::root_motion(self, players.into(), out.into())
    }

    /// Writes the least and greatest corners of a model-space box that holds each player's joints and vertices, whatever it
    /// blends, fades or layers. It computes no pose, so it can decide who needs one.
    pub fn bounds<'a>(&self, players: impl Into<Batch<'a>>, out: impl Into<Out<'a, [Vec3; 2]>>) -> Result<usize> {
        placement::bounds(self, players.into(), out.into())
    }

    /// How many items an output of this kind needs for the batch.
    pub fn pose_len<'a>(&self, players: impl Into<Batch<'a>>, kind: PoseKind) -> Result<usize> {
        jobs::measure(self, &players.into(), kind, |_| ())
    }

    /// Replaces `offsets` with where each player's items start in an output of this kind, and returns how many items
    /// the output needs.
    pub fn pose_offsets<'a>(
        &self,
        players: impl Into<Batch<'a>>,
        kind: PoseKind,
        offsets: &mut Vec<u32>,
    ) -> Result<usize> {
        let batch = players.into();
        jobs::measure(self, &batch, kind, |_| ())?;
        offsets.clear();
        jobs::measure(self, &batch, kind, |offset| offsets.push(offset))
    }
}
