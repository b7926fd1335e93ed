//! A blend's clips, kept in step: what follows from its weights for its pace and its leader, and where each clip is.

use super::{params::Params, playhead::Playhead};
use crate::{
    asset::{
        blend::{
            locomotion::{MAX_CADENCE, Way},
            members::{BlendTables, Member, Timing},
            weights::Weights,
        },
        clip::{
            root::RootPath,
            sync::{Cycle, Phase},
        },
    },
    simd::step::Real,
};

/// What a leader's speed is multiplied by, so that one cycle takes the weighted mean of the clips' cycles.
///
/// `leader` is the duration of the leader's cycle, and `clips` are each clip's share and duration. Stills have no
/// duration, and don't count.
#[inline(always)]
pub(crate) fn pace<R: Real>(leader: R, clips: impl IntoIterator<Item = (R, R)>) -> R {
    let zero = leader.constant(0.0);
    // Adding to -0 changes no number, so the compiler drops the first additions.
    let mut total = leader.constant(-0.0);
    let mut weighted = total;
    for (share, duration) in clips {
        total = total + share.only(zero.less(duration));
        weighted = weighted + share * duration;
    }
    R::select(zero.less(weighted), leader * total / weighted, leader.constant(1.0))
}

/// [`pace`] for a locomotion blend, which goes round at its `cadence`.
#[inline(always)]
pub(crate) fn locomotion_pace<R: Real>(leader: R, cadence: R) -> R {
    leader * cadence
}

/// A blend's tables, as they apply to one way of playing it under one leader.
#[derive(Clone, Copy)]
pub(crate) struct SyncGroup<'a> {
    pub tables: &'a BlendTables,
    /// Its clips' cycles, if it goes by markers.
    pub cycles: Option<&'a [Cycle]>,
    side: usize,
    leader: usize,
}

impl<'a> SyncGroup<'a> {
    /// The blend whose clip at `leader` has the playhead `head`.
    #[inline(always)]
    pub fn new(tables: &'a BlendTables, leader: u8, head: &Playhead) -> SyncGroup<'a> {
        let side = usize::from(head.mirrored);
        // The clips of a one-shot or a ping-pong have to start and end together, so can't go by markers.
        let cycles = tables.cycles[side].as_deref().filter(|_| !head.ping_pong && head.laps.abs() != 1);
        SyncGroup { tables, cycles, side, leader: leader.into() }
    }

    #[inline(always)]
    pub fn member(self, member: usize) -> &'a Member {
        &self.tables.members[member]
    }

    #[inline(always)]
    pub fn way(self) -> Way {
        Way { mirrored: self.side == 1, by_markers: self.cycles.is_some() }
    }

    #[inline(always)]
    pub fn timing(self) -> Timing {
        Timing::of(self.way())
    }

    /// Whether the clip at `member` goes by the leader's clock. All do, but for a locomotion blend's that are
    /// [parked](super::parked).
    #[inline(always)]
    pub fn follows_leader(self, member: usize) -> bool {
        self.member(member).stands == self.member(self.leader).stands
    }

    /// Whether the cadence of `weights`, which may be another build's, goes with their clips in this blend.
    pub fn can_have(self, weights: &Weights) -> bool {
        let stands = weights.iter().all(|(member, _)| self.member(member).stands);
        self.tables.is_locomotion() == (weights.cadence > 0.0) && stands == (weights.cadence == MAX_CADENCE)
    }

    /// Whether the leader can play `weights`: it stands if they show nothing else, and otherwise doesn't.
    #[inline(always)]
    pub fn suits(self, weights: &Weights) -> bool {
        weights.iter().all(|(member, _)| self.member(member).stands) == self.member(self.leader).stands
    }

    #[inline(always)]
    pub fn leader_duration(self) -> f64 {
        self.member(self.leader).duration(self.timing())
    }

    #[inline(always)]
    pub fn weights(self, params: Params<'_>) -> Weights {
        self.tables.space.weights(self.way(), |param| params.get(param))
    }

    #[inline(always)]
    pub fn pace(self, weights: &Weights) -> f64 {
        if self.tables.is_locomotion() {
            return locomotion_pace(self.leader_duration(), weights.cadence.into());
        }
        let clip = |(member, share): (usize, u16)| (share.into(), self.member(member).duration(self.timing()));
        pace(self.leader_duration(), weights.iter().map(clip))
    }

    /// The clip that ought to lead, if that is not the leader. A still can lead only other stills.
    ///
    /// Like [`SyncGroup::suppresses`], it depends only on the *ranking* of the shares: which are 0, and which of any two
    /// is the greater. The step relies on that.
    #[inline(always)]
    pub fn next_leader(self, weights: &Weights) -> Option<usize> {
        let can_lead = |member: usize| {
            self.follows_leader(member) && (self.member(self.leader).length == 0 || self.member(member).length > 0)
        };
        weights.heaviest(can_lead).filter(|&heaviest| heaviest != self.leader)
    }

    /// Whether the leader only keeps time, because the blend shows a clip that can't take over from it yet.
    #[inline(always)]
    pub fn suppresses(self, weights: &Weights) -> bool {
        let heaviest = weights.heaviest(|_| !self.tables.is_locomotion());
        let Some(heaviest) = heaviest.map(|member| self.member(member)) else { return false };
        let leader = self.member(self.leader);
        let unseen = weights.share_of(self.leader as u8) == 0;
        (heaviest.length == 0 && leader.length > 0)
            || (unseen && !heaviest.has_sync_markers[self.side] && leader.has_sync_markers[self.side])
    }

    /// Whether [`SyncGroup::suppresses`] is false for any weights that give a share to the same clips as these.
    #[inline(always)]
    pub fn fires_in_any_order(self, weights: &Weights) -> bool {
        let has_no_still = || weights.iter().all(|(member, _)| self.member(member).length > 0);
        self.tables.is_locomotion() || (weights.share_of(self.leader as u8) > 0 && has_no_still())
    }

    /// Each member's root path by the leader's clock, or none.
    #[inline(always)]
    pub fn paths(self) -> &'a [Option<RootPath>] {
        if self.cycles.is_some() { &self.member(self.leader).paths[self.side] } else { &[] }
    }

    /// The blend with its leader at `head`.
    #[inline(always)]
    pub fn at(self, head: &'a Playhead) -> SyncPosition<'a> {
        let phase = match self.cycles {
            Some(cycles) if head.length > 0 => Some((cycles, cycles[self.leader].phase(head.lap, head.time()))),
            _ => None,
        };
        SyncPosition { group: self, head, phase }
    }
}

/// A lap, and a time in it.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub lap: i64,
    pub time: i64,
}

impl Place {
    #[inline(always)]
    pub fn of(head: &Playhead) -> Place {
        Place { lap: head.lap, time: head.time() }
    }
}

/// A blend at one moment.
pub(crate) struct SyncPosition<'a> {
    group: SyncGroup<'a>,
    /// The leader's.
    head: &'a Playhead,
    /// If it goes by markers: the cycles, and the phase in them.
    phase: Option<(&'a [Cycle], Phase)>,
}

impl SyncPosition<'_> {
    /// The lap and time of [`SyncPosition::head`], with less work.
    #[inline(always)]
    pub fn place(&self, member: usize) -> Place {
        match self.phase {
            _ if member == self.group.leader => Place::of(self.head),
            Some((cycles, phase)) if !self.head.reversed && self.group.member(member).length > 0 => {
                let (lap, time) = cycles[member].place(phase, false);
                Place { lap, time }
            }
            _ => Place::of(&self.head(member)),
        }
    }

    /// The playhead of the clip at `member`.
    #[inline(always)]
    pub fn head(&self, member: usize) -> Playhead {
        let &Member { clip, length, .. } = self.group.member(member);
        match self.phase {
            _ if member == self.group.leader => *self.head,
            Some((cycles, phase)) if length > 0 => {
                let (lap, time) = cycles[member].place(phase, self.head.reversed);
                let head = Playhead { clip, length, lap, along: time, ..*self.head };
                match (head.reversed, time) {
                    (false, _) => head,
                    // On the seam a playhead is at the start of the lap ahead, which going back is the one before.
                    (true, 0) => Playhead { lap: lap.wrapping_sub(1), ..head },
                    (true, _) => Playhead { along: head.end() - time, ..head },
                }
            }
            _ => self.head.scaled_to(clip, length),
        }
    }
}
