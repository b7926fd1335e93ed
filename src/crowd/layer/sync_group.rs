//! What follows from a blend's weights: its pace, its leader, and where each of its clips is.

use super::{context::Params, instance::Instance, playhead::Playhead};
use crate::asset::{
    blend::{
        members::{BlendTables, Member},
        weights::{WHOLE, Weights},
    },
    clip::{
        root::RootPath,
        sync::{Cycle, Phase},
    },
    machine::Source,
    tables::Tables,
};

/// A blend's tables, as they apply to one way of playing it.
#[derive(Clone, Copy)]
pub(crate) struct SyncGroup<'a> {
    tables: &'a BlendTables,
    /// Its clips' cycles, if it goes by markers.
    pub cycles: Option<&'a [Cycle]>,
    side: usize,
}

impl Instance {
    /// The blend that it plays, if it plays one.
    #[inline(always)]
    pub(crate) fn blending<'a>(&self, model: &'a Tables) -> Option<SyncGroup<'a>> {
        let Source::Blend(blend) = self.source else { return None };
        let (tables, side) = (&model.blends[usize::from(blend)], usize::from(self.head.mirrored));
        // A one-shot or a ping-pong has to start and end together, so can't go by markers.
        let cycles = tables.cycles[side].as_deref().filter(|_| !self.head.ping_pong && self.head.laps.abs() != 1);
        Some(SyncGroup { tables, cycles, side })
    }
}

impl<'a> SyncGroup<'a> {
    #[inline(always)]
    pub fn member(self, member: usize) -> &'a Member {
        &self.tables.members[member]
    }

    #[inline(always)]
    fn duration(self, member: usize) -> f64 {
        self.member(member).durations[if self.cycles.is_some() { 1 + self.side } else { 0 }]
    }

    #[inline(always)]
    pub fn weights(self, params: Params<'_>) -> Weights {
        self.tables.space.weights(|param| params.get(param))
    }

    /// What the leader's speed is multiplied by, so that one cycle takes the weighted mean of the clips' cycles.
    #[inline(always)]
    pub fn pace(self, voice: &Instance, weights: &Weights) -> f64 {
        let (mut total, mut weighted) = (0.0, 0.0);
        for (share, duration) in weights.iter().map(|(member, share)| (f64::from(share), self.duration(member))) {
            if duration > 0.0 {
                (total, weighted) = (total + share, weighted + share * duration);
            }
        }
        if weighted > 0.0 { self.duration(voice.leader.into()) * total / weighted } else { 1.0 }
    }

    /// The clip that ought to lead, if that is not the leader. A pose can lead only other poses.
    #[inline(always)]
    pub fn next_leader(self, voice: &Instance, weights: &Weights) -> Option<usize> {
        let can_lead = |member: usize| voice.head.length == 0 || self.member(member).length > 0;
        weights.heaviest(can_lead).filter(|&next_leader| next_leader != usize::from(voice.leader))
    }

    /// Whether the leader only keeps time, because the blend shows a clip that can't take over from it yet.
    #[inline(always)]
    pub fn suppresses(self, voice: &Instance, weights: &Weights) -> bool {
        let Some(heaviest) = weights.heaviest(|_| true).map(|member| self.member(member)) else { return false };
        let leader = usize::from(voice.leader);
        let unseen = weights.iter().fold(true, |unseen, (member, _)| unseen & (member != leader));
        (heaviest.length == 0 && voice.head.length > 0)
            || (unseen && !heaviest.has_beats[self.side] && self.member(leader).has_beats[self.side])
    }

    /// Gives `voice` the weights of `params`, and returns its pace and whether it has an next_leader; or if they would hush it,
    /// does nothing.
    #[inline(always)]
    pub fn retune(self, voice: &mut Instance, params: Params<'_>) -> Option<(f64, bool)> {
        // The commonest case, which comes to the same with far less work: two clips with length, and one of them leads.
        if let Some(pair @ [(a, share_a), (b, share_b)]) = self.tables.space.pair(|param| params.get(param)) {
            let (of_a, of_b, leader) = (self.duration(a.into()), self.duration(b.into()), voice.leader);
            if (of_a > 0.0) & (of_b > 0.0) & ((leader == a) | (leader == b)) {
                let weighted = f64::from(share_a) * of_a + f64::from(share_b) * of_b;
                voice.weights = pair.into();
                return Some((
                    self.duration(leader.into()) * f64::from(WHOLE) / weighted,
                    (share_a >= share_b) != (leader == a),
                ));
            }
        }
        self.retune_any(voice, params)
    }

    #[inline(never)]
    fn retune_any(self, voice: &mut Instance, params: Params<'_>) -> Option<(f64, bool)> {
        let weights = self.weights(params);
        if self.suppresses(voice, &weights) {
            return None;
        }
        voice.weights = weights;
        Some((self.pace(voice, &weights), self.next_leader(voice, &weights).is_some()))
    }

    /// Each member's root path by the clock of the leader of `voice`, or none.
    #[inline(always)]
    pub fn paths(self, voice: &Instance) -> &'a [Option<RootPath>] {
        if self.cycles.is_some() { &self.member(voice.leader.into()).paths[self.side] } else { &[] }
    }

    /// The blend with the leader of `voice` at `head`.
    #[inline(always)]
    pub fn led_from(self, voice: &Instance, head: &'a Playhead) -> SyncPosition<'a> {
        let leader = usize::from(voice.leader);
        let phase = match self.cycles {
            Some(cycles) if head.length > 0 => Some((cycles, cycles[leader].phase(head.lap, head.time()))),
            _ => None,
        };
        SyncPosition { blending: self, head, leader, phase }
    }
}

/// A blend at one moment.
pub(crate) struct SyncPosition<'a> {
    blending: SyncGroup<'a>,
    head: &'a Playhead,
    leader: usize,
    phase: Option<(&'a [Cycle], Phase)>,
}

impl SyncPosition<'_> {
    /// The lap and time of the clip at `member`: those of [`SyncPosition::head`], with less work.
    #[inline(always)]
    pub fn place(&self, member: usize) -> (i64, i64) {
        match self.phase {
            _ if member == self.leader => (self.head.lap, self.head.time()),
            Some((cycles, phase)) if !self.head.reversed && self.blending.member(member).length > 0 => {
                cycles[member].place(phase, false)
            }
            _ => {
                let head = self.head(member);
                (head.lap, head.time())
            }
        }
    }

    /// The playhead of the clip at `member`.
    #[inline(always)]
    pub fn head(&self, member: usize) -> Playhead {
        let (head, &Member { clip, length, .. }) = (self.head, self.blending.member(member));
        match self.phase {
            _ if member == self.leader => *head,
            Some((cycles, phase)) if length > 0 => {
                let (lap, time) = cycles[member].place(phase, head.reversed);
                let mut other = Playhead { clip, length, lap, along: time, ..*head };
                if head.reversed {
                    (other.lap, other.along) =
                        if time == 0 { (lap.wrapping_sub(1), 0) } else { (lap, other.end() - time) };
                }
                other
            }
            _ => head.scaled_to(clip, length),
        }
    }
}
