//! What a pose call is asked for: which players, when, and where in the output.

use super::pacer::Pacer;
use crate::{
    asset::{model::Model, skeleton::Skeleton, transform::Mat3x4},
    error::{Error, Result},
    player::Player,
    time::{Span, Ticks},
};
use glam::DMat3;

/// The players that a pose call writes, and its options. A player, or a slice, array or vector of players, converts
/// into one.
///
/// By default each player's items follow the last one's, with no gap.
#[derive(Debug)]
#[must_use]
pub struct Batch<'a> {
    pub(super) players: Players<'a>,
    ahead: Span,
    pub(super) offsets: Option<&'a [u32]>,
    pub(super) pacer: Option<&'a mut Pacer>,
}

#[derive(Debug)]
pub(super) enum Players<'a> {
    All,
    One(Player),
    Listed(&'a [Player]),
}

impl<'a> Batch<'a> {
    fn new(players: Players<'a>) -> Batch<'a> {
        Batch { players, ahead: Ticks(0).into(), offsets: None, pacer: None }
    }

    pub(super) fn ticks_ahead(&self) -> Result<Ticks> {
        self.ahead.ticks("the time ahead")
    }

    /// Refuses pacing for an output (`what`) that detail levels don't apply to.
    pub(super) fn refuse_pacing(&self, what: &str) -> Result<()> {
        match self.pacer {
            Some(_) => Err(Error::Invalid(format!("{what} can't be paced: detail levels don't apply to them"))),
            None => Ok(()),
        }
    }

    /// Every player, in the order of [`Crowd::players`](crate::Crowd::players).
    pub fn all() -> Batch<'a> {
        Batch::new(Players::All)
    }

    /// These players, in this order. They may be of any models, and may repeat.
    pub fn of(players: &'a [Player]) -> Batch<'a> {
        Batch::new(Players::Listed(players))
    }

    /// Poses the players as they will be this long after the last step. Playheads and fades move on, and the pose shows
    /// any transition or queued clip that falls due. Nothing fires, and the crowd doesn't change.
    pub fn ahead(self, time: impl Into<Span>) -> Batch<'a> {
        Batch { ahead: time.into(), ..self }
    }

    /// Starts each player's items at its own offset, counted in items. There must be one offset for each player, and
    /// no two players may overlap. The rest of the output is left alone.
    pub fn at(self, offsets: &'a [u32]) -> Batch<'a> {
        Batch { offsets: Some(offsets), ..self }
    }

    /// Writes only the players that are due by their [`Detail`](crate::Detail), and those that `pacer` didn't see at
    /// the same offset in its last call. The output must still hold what earlier calls wrote.
    pub fn paced(self, pacer: &'a mut Pacer) -> Batch<'a> {
        Batch { pacer: Some(pacer), ..self }
    }
}

impl From<Player> for Batch<'_> {
    fn from(player: Player) -> Self {
        Batch::new(Players::One(player))
    }
}

impl<'a> From<&'a [Player]> for Batch<'a> {
    fn from(players: &'a [Player]) -> Batch<'a> {
        Batch::of(players)
    }
}

impl<'a, const N: usize> From<&'a [Player; N]> for Batch<'a> {
    fn from(players: &'a [Player; N]) -> Batch<'a> {
        Batch::of(players)
    }
}

impl<'a> From<&'a Vec<Player>> for Batch<'a> {
    fn from(players: &'a Vec<Player>) -> Batch<'a> {
        Batch::of(players)
    }
}

/// What an output holds for each player.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PoseKind {
    /// A palette of skinning matrices.
    Skin,
    /// A model-space matrix or a local transform for each joint.
    Joints,
    /// A weight for each morph target.
    Morphs,
}

impl PoseKind {
    pub(super) fn len(self, skeleton: &Skeleton) -> usize {
        match self {
            PoseKind::Skin => skeleton.palette_len(),
            PoseKind::Joints => skeleton.joints().len(),
            PoseKind::Morphs => skeleton.morphs().len(),
        }
    }
}

/// A joint's name or index, for calls that take either.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct JointRef<'a> {
    key: Key<'a>,
    unscaled: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Key<'a> {
    Name(&'a str),
    Index(usize),
}

impl JointRef<'_> {
    /// Asks for the socket without the scale that the joint has at rest, which in many rigs is 0.01 or 100. A prop on it
    /// keeps its size in metres, and still grows when a clip scales the joint.
    #[must_use]
    pub fn unscaled(self) -> Self {
        JointRef { unscaled: true, ..self }
    }

    /// What the model-space matrix of the joint at `index` is multiplied by.
    pub(super) fn correction(self, skeleton: &Skeleton, index: usize) -> Mat3x4 {
        if !self.unscaled {
            return Mat3x4::IDENTITY;
        }
        // `glam`'s `f64` types give the same bits on every platform.
        let joints = skeleton.joints();
        let mut axes = DMat3::IDENTITY;
        for joint in std::iter::successors(Some(index), |joint| joints[*joint].parent()) {
            let rest = joints[joint].rest();
            // A joint that rests at scale 0 is hidden until a clip shows it, at about its parent's scale.
            let scale = rest.scale.as_dvec3().map(|scale| if scale.abs() > 1e-9 { scale } else { 1.0 });
            axes = DMat3::from_quat(rest.rotation.as_dquat().normalize()) * DMat3::from_diagonal(scale) * axes;
        }
        let [x, y, z] = [0, 1, 2].map(|axis| axes.col(axis).length_recip() as f32);
        Mat3x4 { rows: [[x, 0.0, 0.0, 0.0], [0.0, y, 0.0, 0.0], [0.0, 0.0, z, 0.0]] }
    }

    pub(super) fn resolve(self, model: &Model) -> Result<usize> {
        let joints = model.skeleton().joints();
        match self.key {
            Key::Index(index) if index < joints.len() => Ok(index),
            Key::Index(index) => {
                Err(Error::Invalid(format!("{} has no joint at index {index}: it has {}", model.label(), joints.len())))
            }
            Key::Name(name) => model.joint(name),
        }
    }
}

impl<'a> From<&'a str> for JointRef<'a> {
    fn from(name: &'a str) -> JointRef<'a> {
        JointRef { key: Key::Name(name), unscaled: false }
    }
}

impl<'a> From<&'a String> for JointRef<'a> {
    fn from(name: &'a String) -> JointRef<'a> {
        name.as_str().into()
    }
}

impl From<usize> for JointRef<'_> {
    fn from(index: usize) -> Self {
        JointRef { key: Key::Index(index), unscaled: false }
    }
}
