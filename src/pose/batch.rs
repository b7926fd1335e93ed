//! What a pose call is asked for: which players, when, and where in the output.

use super::{adjust::Adjustment, pacer::Pacer};
use crate::{
    asset::{skeleton::Skeleton, transform::Transform},
    error::{Error, Result},
    player::Player,
    time::{Span, Ticks},
};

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
    pub(super) adjustments: &'a [Adjustment<'a>],
    pub(super) locals: Option<&'a [Transform]>,
    pub(super) is_compact: bool,
}

#[derive(Debug)]
pub(super) enum Players<'a> {
    All,
    One(Player),
    Listed(&'a [Player]),
}

impl Players<'_> {
    /// `None` for all of them.
    #[inline(always)]
    pub fn listed(&self) -> Option<&[Player]> {
        match self {
            Players::All => None,
            Players::One(player) => Some(std::slice::from_ref(player)),
            Players::Listed(players) => Some(players),
        }
    }
}

/// A batch that has only players, their offsets and a time.
#[derive(Clone, Copy)]
pub(crate) struct PlainBatch<'a> {
    /// `None` for all of them.
    pub listed: Option<&'a [Player]>,
    pub offsets: Option<&'a [u32]>,
    pub ahead: Ticks,
}

impl<'a> Batch<'a> {
    fn new(players: Players<'a>) -> Batch<'a> {
        Batch {
            players,
            ahead: Ticks(0).into(),
            offsets: None,
            pacer: None,
            adjustments: &[],
            locals: None,
            is_compact: false,
        }
    }

    pub(super) fn ticks_ahead(&self) -> Result<Ticks> {
        self.ahead.ticks("the time ahead")
    }

    /// Refuses pacing for an output (`what`) that detail levels don't apply to.
    pub(super) fn refuse_pacing(&self, what: &str) -> Result<()> {
        match self.pacer {
            Some(_) => Err(Error::Invalid(format!("{what} can't be paced, since detail levels don't apply"))),
            None => Ok(()),
        }
    }

    /// Refuses adjustments and local transforms for an output (`what`) that follows from the clips alone.
    pub(super) fn refuse_changed_poses(&self, what: &str) -> Result<()> {
        match self.adjustments.is_empty() && self.locals.is_none() {
            true => Ok(()),
            false => Err(Error::Invalid(format!(
                "{what} follow from the clips alone, so their batch can have no adjustments or local transforms"
            ))),
        }
    }

    /// All that the batch says, for pose requests. An option that the shader lacks is an error.
    pub(crate) fn for_the_gpu(&self) -> Result<PlainBatch<'_>> {
        let Batch { players, ahead: _, offsets, pacer, adjustments: _, locals: _, is_compact } = self;
        self.refuse_changed_poses("pose requests")?;
        if pacer.is_some() {
            return Err(Error::Invalid("pose requests can't be paced; list only the players to pose".to_owned()));
        }
        if *is_compact {
            return Err(Error::Invalid("pose requests can't be compact: the shader writes whole palettes".to_owned()));
        }
        Ok(PlainBatch { listed: players.listed(), offsets: *offsets, ahead: self.ticks_ahead()? })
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

    /// Gives players at [`Detail::REDUCED`](crate::Detail::REDUCED) shorter palettes, without the matrices that are the same as
    /// another, as a resting finger's is as its hand's. Their meshes need [`Skeleton::compact_palette_indices`]. Other players
    /// and other outputs are as without it.
    pub fn compact(self) -> Batch<'a> {
        Batch { is_compact: true, ..self }
    }

    /// Applies these [adjustments](crate::adjust) to the poses, one after another. They replace any given before.
    pub fn adjusted(self, adjustments: &'a [Adjustment<'a>]) -> Batch<'a> {
        Batch { adjustments, ..self }
    }

    /// Takes the joints' local transforms from the game, and not from the players' clips. Each player's follow the last
    /// one's, as [`Crowd::local_transforms`](crate::Crowd::local_transforms) writes them without offsets. Rotations
    /// needn't be of unit length.
    pub fn with_locals(self, locals: &'a [Transform]) -> Batch<'a> {
        Batch { locals: Some(locals), ..self }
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
    pub(crate) fn len(self, skeleton: &Skeleton) -> usize {
        match self {
            PoseKind::Skin => skeleton.palette_len(),
            PoseKind::Joints => skeleton.joints().len(),
            PoseKind::Morphs => skeleton.morphs().len(),
        }
    }
}
