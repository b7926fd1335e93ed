//! Finds the clips that hold all joints outside the reduced set still, as most walks, runs and idles hold their fingers.
//!
//! Such a clip is posed as the reduced set is, on a skeleton whose other joints rest where the clip holds them. Those joints
//! then need no sampling and no composing, and on a humanoid they are over half of all.

use super::{
    format::data::ModelData,
    keys::Keys,
    pool::Pool,
    skeleton::{Programs, Skeleton, products::Product},
    transform::Transform,
};
use glam::Vec4;
use std::{
    fmt,
    sync::{Arc, OnceLock},
};
use xxhash_rust::xxh3::xxh3_64;

/// The most joints and skinning matrices that one model's held poses have between them. Each takes about 100 bytes.
const BUDGET: usize = 8_192;
/// The share by which two poses may differ and count as one. A pose that an animator copied between clips comes out of an
/// exporter about this far apart, and a blend of those clips holds its joints still only if they share it.
const SAME: f32 = 2e-6;

/// Where a clip holds the joints outside the reduced set. The bodies and clips of one rig share equal ones.
pub(crate) struct HeldPose {
    /// One for each of those joints.
    transforms: Vec<Transform>,
    /// How to compute a palette with the joints held so. Only the copy that is shared gets them.
    programs: OnceLock<Programs>,
}

impl HeldPose {
    /// The pose that `keys` start in, with no programs yet.
    fn of(skeleton: &Skeleton, keys: &Keys) -> HeldPose {
        let mut transforms = vec![Transform::IDENTITY; skeleton.joints().len()];
        keys.sample(skeleton.rest(), 0, &mut transforms, &mut []);
        HeldPose { transforms: transforms.split_off(skeleton.reduced_len()), programs: OnceLock::new() }
    }

    fn is_near(&self, other: &HeldPose) -> bool {
        self.transforms.iter().zip(&other.transforms).all(|(a, b)| {
            a.rotation.abs_diff_eq(b.rotation, SAME)
                && a.translation.abs_diff_eq(b.translation, SAME * a.translation.abs().max_element())
                && a.scale.abs_diff_eq(b.scale, SAME * a.scale.abs().min_element())
        })
    }

    /// The rig's one copy of it, with its programs.
    fn shared(self, skeleton: &Skeleton, pool: &Pool<HeldPose>) -> Arc<HeldPose> {
        // Adding 0 makes −0 into 0, which it equals.
        let rotations = Vec::from_iter(self.transforms.iter().map(|held| Vec4::from(held.rotation) + 0.0));
        let pose = pool.share(xxh3_64(bytemuck::cast_slice(&rotations)), self);
        pose.programs.get_or_init(|| {
            let mut joints = skeleton.joints().to_vec();
            for (joint, held) in joints[skeleton.reduced_len()..].iter_mut().zip(&pose.transforms) {
                joint.rest = *held;
            }
            Programs::new(&joints, skeleton.skins(), Product::Palette, skeleton.reduced_len())
        });
        pose
    }
}

impl PartialEq for HeldPose {
    fn eq(&self, other: &HeldPose) -> bool {
        self.transforms == other.transforms
    }
}

/// The held pose of each of a model's keys that has one: a clip's at twice its index, and its twin's after that.
#[derive(Default)]
pub(crate) struct HeldPoses(Vec<Option<Arc<HeldPose>>>);

impl HeldPoses {
    /// `pool` is the one of the model's rig.
    pub(super) fn new(data: &ModelData, pool: &Pool<HeldPose>) -> HeldPoses {
        let skeleton = &data.skeleton;
        let first = skeleton.reduced_len();
        if first == skeleton.joints().len() {
            return HeldPoses::default();
        }
        let mut distinct = Vec::<Arc<HeldPose>>::new();
        let most = BUDGET / (skeleton.joints().len() + skeleton.palette_len());
        let motions = data.clips.iter().flat_map(|clip| [Some(&clip.motion), clip.mirrored.as_ref()]);
        let poses = motions.map(|motion| {
            let keys = &motion?.keys;
            // Only lanes that share 16-bit keys look for a held pose.
            if most == 0 || !keys.has_frame_pairs() || keys.is_additive() || keys.moves_joints_from(first) {
                return None;
            }
            let pose = HeldPose::of(skeleton, keys);
            if let Some(known) = distinct.iter().find(|known| known.is_near(&pose)) {
                return Some(known.clone());
            }
            (distinct.len() < most).then(|| distinct.push_mut(pose.shared(skeleton, pool)).clone())
        });
        HeldPoses(poses.collect())
    }

    /// How to compute a palette from these keys, if they hold a pose. Equal poses give the same address.
    #[inline(always)]
    pub fn programs(&self, keys: usize) -> Option<&Programs> {
        self.0.get(keys)?.as_ref()?.programs.get()
    }
}

impl fmt::Debug for HeldPoses {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HeldPoses").finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use crate::{
        Model,
        author::{Channel, ClipSource, JointSource, ModelSource, Reduced, Reference},
    };
    use glam::{Quat, Vec3};

    /// The hand waves, and the finger goes from one curl to another.
    fn wave(name: impl Into<String>, from: f32, to: f32) -> ClipSource {
        let turn = |joint, from, to| {
            Channel::rotation(joint, [(0.0, Quat::from_rotation_x(from)), (1.0, Quat::from_rotation_x(to))])
        };
        ClipSource::keyed(name, [turn("Hand", 0.0, 1.0), turn("Finger", from, to)])
    }

    fn hand(clips: impl IntoIterator<Item = ClipSource>) -> Model {
        let source = ModelSource::new("hand")
            .joint(JointSource::new("Hand"))
            .joint(JointSource::new("Finger").parent("Hand").at(Vec3::X))
            .reduced(Reduced::dropping(["Finger"]));
        clips.into_iter().fold(source, ModelSource::clip).build().unwrap()
    }

    fn address(model: &Model, clip: usize) -> Option<usize> {
        model.tables().held().programs(2 * clip).map(|programs| std::ptr::from_ref(programs).addr())
    }

    #[test]
    fn clips_and_bodies_that_hold_one_pose_share_its_programs() {
        let model = hand([
            wave("Fist", 1.0, 1.0),
            wave("Copied", 1.000_001, 1.000_001),
            wave("Looser", 0.999, 0.999),
            wave("Curling", 1.0, 1.1),
            wave("Added", 1.0, 1.0).additive(Reference::Rest),
        ]);
        let [fist, copied, looser, curling, added] = [0, 1, 2, 3, 4].map(|clip| address(&model, clip));
        assert!(fist.is_some() && looser.is_some() && fist != looser);
        assert_eq!([copied, curling, added], [fist, None, None]);
        assert_eq!(address(&hand([wave("Other", 1.0, 1.0)]), 0), fist);
    }
}
