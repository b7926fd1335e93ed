//! Cross-fades, plain and synced.
//!
//! A new fade freezes the mix that it starts from: each outgoing voice keeps its share of that mix, and together they give
//! way to the incoming one. That is why interrupting a fade makes no jump.

use super::{
    context::{Context, EventCursor, EventMask},
    instance::{Instance, whole_rate},
    playhead::{NEVER, Playhead, Stage},
    state::LayerState,
};
use crate::{
    Easing, Ticks,
    asset::{
        blend::weights::{WHOLE, fraction},
        clip::sync::Cycle,
        tables::Tables,
    },
    crowd::{api::play::PlayRequest, events::record::EndReason},
};
use arrayvec::ArrayVec;
use serde::{Deserialize, Serialize};

/// The most voices that a layer fades out at once.
pub(crate) const MAX_OUTGOING: usize = 4;
/// A synced fade's weights change its pace only every so many ticks from its start, so that any step gives the same.
pub(crate) const GRID: u64 = 600;

// Stored in snapshots: a change to its fields is a new format.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct FadingInstance {
    pub voice: Instance,
    /// Its part of what fades out. The shares of a layer sum to [`WHOLE`].
    pub share: u16,
    pub synced: bool,
}

/// What a layer is coming from, and going to next.
// Stored in snapshots: a change to its fields is a new format.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[repr(C)]
pub(crate) struct Transitions {
    // In this order, most fades read only the first two cache lines.
    pub fade: Ticks,
    pub easing: Easing,
    /// Oldest first.
    pub outgoing: ArrayVec<FadingInstance, MAX_OUTGOING>,
    pub queued: Option<PlayRequest>,
}

impl Transitions {
    #[inline]
    pub fn is_empty(&self) -> bool {
        !self.is_fading() && self.queued.is_none()
    }

    #[inline]
    pub fn is_fading(&self) -> bool {
        !self.outgoing.is_empty()
    }

    pub fn is_synced(&self) -> bool {
        self.outgoing.iter().any(|outgoing| outgoing.synced)
    }

    pub fn is_on_grid(&self, age: u64) -> bool {
        age.is_multiple_of(GRID) && self.is_synced()
    }

    /// The incoming voice's weight at `age`.
    #[inline]
    pub fn progress(&self, age: f64) -> f64 {
        if self.is_fading() { self.easing.at((age / f64::from(self.fade.0)).min(1.0)) } else { 1.0 }
    }

    /// Ticks from `age` to the next grid line, or to the fade's end.
    #[inline]
    pub fn next_change(&self, age: u64) -> u64 {
        if !self.is_fading() {
            return NEVER;
        }
        let end = u64::from(self.fade.0).saturating_sub(age).max(1);
        if self.is_synced() { end.min(GRID - age % GRID) } else { end }
    }

    pub fn end_fade(&mut self, reason: EndReason, cx: &mut Context<'_>) {
        for outgoing in self.outgoing.drain(..) {
            cx.change_ranges(outgoing.voice.sounding(EventMask::Survivors), EventCursor::NONE, reason);
        }
        (self.fade, self.easing) = Default::default();
    }

    /// Starts `cue`'s fade, from the mix in which `old` has played for `age`.
    pub fn take_over(
        &mut self,
        old: &Instance,
        age: u64,
        cue: &PlayRequest,
        synced: bool,
        why: EndReason,
        cx: &mut Context<'_>,
    ) {
        if cue.fade.0 == 0 {
            self.end_fade(why, cx);
            return cx.change_ranges(old.sounding(EventMask::All), EventCursor::NONE, why);
        }
        let fading = 1.0 - self.progress(age as f64);
        let mut mix: ArrayVec<FadingInstance, { MAX_OUTGOING + 1 }> = self.outgoing.drain(..).collect();
        for outgoing in &mut mix {
            outgoing.share = (f64::from(outgoing.share) * fading) as u16;
            outgoing.synced &= synced;
        }
        let share = WHOLE - mix.iter().map(|outgoing| outgoing.share).sum::<u16>();
        mix.push(FadingInstance { voice: *old, share, synced });
        if mix.is_full()
            && let Some(lightest) = mix.iter_mut().min_by_key(|outgoing| outgoing.share)
        {
            lightest.share = 0;
        }
        let newest = mix.len() - 1;
        for (index, outgoing) in mix.into_iter().enumerate() {
            let before = outgoing.voice.sounding(if index == newest { EventMask::All } else { EventMask::Survivors });
            let after =
                outgoing.voice.sounding(if outgoing.share > 0 { EventMask::Survivors } else { EventMask::Silent });
            cx.change_ranges(before, after, why);
            self.outgoing.extend((outgoing.share > 0).then_some(outgoing));
        }
        self.fill_shares();
        (self.fade, self.easing) = (cue.fade, cue.easing);
    }

    /// Scales the shares up to make good any that was dropped.
    pub fn fill_shares(&mut self) {
        let mut total: u32 = self.outgoing.iter().map(|outgoing| u32::from(outgoing.share)).sum();
        let mut left = u32::from(WHOLE);
        for outgoing in &mut self.outgoing {
            let share = u32::from(outgoing.share) * left / total;
            (total, left) = (total - u32::from(outgoing.share), left - share);
            outgoing.share = share as u16;
        }
    }
}

/// The cycles by which two playheads line up, if they go by markers and not by phase.
fn matched<'a>(model: &'a Tables, a: &Playhead, b: &Playhead) -> Option<(&'a Cycle, &'a Cycle)> {
    if a.ping_pong || b.ping_pong { None } else { a.gait(model).matched(b.gait(model)) }
}

/// How far `follower` goes while `leader` goes `distance`.
fn following(model: &Tables, leader: &Playhead, follower: &Playhead, distance: f64) -> f64 {
    let Some((ours, theirs)) = matched(model, leader, follower) else {
        return distance * f64::from(follower.length) / f64::from(leader.length);
    };
    let from = Playhead { lap: 0, laps: 0, ..*leader };
    let to = from.skipped(distance as i64);
    let beats = ours.phase(to.lap, to.time()).since(ours.phase(0, from.time())).abs();
    let goal = theirs.phase(0, follower.time()).plus(beats * follower.sign() as f64);
    let (lap, time) = theirs.place(goal, follower.reversed);
    (lap as f64 * follower.end() as f64 + (time - follower.time()) as f64).abs()
}

impl Instance {
    /// Puts this new voice at the point of its gait where `other` is, and says whether both have a gait to speak of.
    pub(crate) fn fall_in_with(&mut self, other: &Instance, model: &Tables) -> bool {
        let (head, other) = (&mut self.head, &other.head);
        if head.length == 0 || other.length == 0 {
            return false;
        }
        head.start_at(match matched(model, head, other) {
            Some((ours, theirs)) => ours.place(theirs.phase(0, other.time()), head.reversed).1,
            None => (other.phase() * head.end() as f64) as i64,
        });
        // If the other stands on a marker, it has fired it. One with no markers can't have fired this one's.
        let brings_markers = other.gait(model).keys == 0 && head.gait(model).keys != 0;
        if other.stage != Stage::Fresh && !brings_markers {
            head.stage = Stage::Placed;
        }
        true
    }
}

impl LayerState {
    /// Sets the rates until the next grid line. In a synced fade a cycle takes the weighted mean of the voices' cycles,
    /// and each outgoing voice covers as much of its gait as the incoming one does.
    #[inline]
    pub(crate) fn retime(&mut self, model: &Tables) {
        let (voice, tail, age) = (&mut self.core.voice, &mut self.tail, self.core.age);
        let natural = voice.natural_rate(model);
        voice.rate = whole_rate(natural);
        if !tail.is_synced() || voice.head.length == 0 {
            return;
        }
        let progress = tail.progress((age - age % GRID + GRID / 2) as f64);
        let (mut weight, mut slowness) = (progress, progress / natural);
        for outgoing in tail.outgoing.iter().filter(|outgoing| outgoing.synced && outgoing.voice.speed > 0) {
            let head = &outgoing.voice.head;
            let cycles = match matched(model, &voice.head, head) {
                Some((ours, theirs)) => theirs.duration() / ours.duration(),
                None => f64::from(head.length) / f64::from(voice.head.length),
            };
            let share = (1.0 - progress) * fraction(outgoing.share);
            (weight, slowness) =
                (weight + share, slowness + share * cycles / outgoing.voice.natural_rate(model).max(1.0));
        }
        if natural > 0.0 && slowness > 0.0 {
            voice.rate = whole_rate(weight / slowness);
        }
        let ticks = tail.next_change(age) as f64;
        for outgoing in tail.outgoing.iter_mut().filter(|outgoing| outgoing.synced) {
            let distance = following(model, &voice.head, &outgoing.voice.head, f64::from(voice.rate) * ticks);
            outgoing.voice.rate = whole_rate(distance / ticks);
        }
    }
}
