//! Cross-fades, plain and synced.
//!
//! A new fade freezes the mix that it starts from: each fading instance keeps its share of that mix, and together they
//! give way to the incoming one. That is why interrupting a fade makes no jump.

use super::{
    context::Context,
    cursor::{EventCursor, EventMask},
    instance::{Instance, whole_rate},
    playhead::{Playhead, Stage},
    request::PlayRequest,
    wait::NEVER,
};
use crate::{
    asset::{
        blend::weights::{WHOLE, fraction},
        clip::sync::Cycle,
        machine::Easing,
        tables::Tables,
    },
    crowd::events::record::EndReason,
    time::Ticks,
};
use arrayvec::ArrayVec;

/// The most instances that a layer fades out at once.
pub(crate) const MAX_FADING: usize = 4;
/// A synced fade's weights change its pace only every so many ticks from its start, so that any step gives the same.
pub(crate) const GRID: u64 = 600;
/// An instance whose share can go to its duplicate counts as this many times lighter, since the two poses are alike.
const DUPLICATE_DISCOUNT: u32 = 16;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct FadingInstance {
    pub instance: Instance,
    /// Its part of what fades out. The shares of a layer sum to [`WHOLE`].
    pub share: u16,
    /// Whether it keeps in step with the incoming instance.
    pub synced: bool,
}

/// What a layer is coming from, and going to next. Wherever a method takes an `age`, that is the ticks since the fade
/// began.
#[derive(Clone, Debug, Default, PartialEq)]
#[repr(C)]
pub(crate) struct Transitions {
    // In this order, most fades read only the first two cache lines.
    pub fade: Ticks,
    pub easing: Easing,
    /// Oldest first.
    pub fading: ArrayVec<FadingInstance, MAX_FADING>,
    pub queued: Option<PlayRequest>,
}

impl Transitions {
    /// Becomes a copy of `other`, and leaves alone the room for fading instances that neither uses.
    #[inline]
    pub fn copy_from(&mut self, Transitions { fade, easing, fading, queued }: &Transitions) {
        self.fade = *fade;
        self.easing = *easing;
        self.fading.clone_from(fading);
        self.queued = *queued;
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        !self.is_fading() && self.queued.is_none()
    }

    #[inline]
    pub fn is_fading(&self) -> bool {
        !self.fading.is_empty()
    }

    #[inline]
    pub fn is_synced(&self) -> bool {
        self.fading.iter().any(|fading| fading.synced)
    }

    pub fn is_on_grid(&self, age: u64) -> bool {
        age.is_multiple_of(GRID) && self.is_synced()
    }

    /// Whether there is a fade, and it is over at `age`.
    #[inline]
    pub fn ends_by(&self, age: u64) -> bool {
        self.is_fading() && age >= self.fade.0.into()
    }

    /// The incoming instance's weight.
    #[inline]
    pub fn progress(&self, age: f64) -> f64 {
        if self.is_fading() { self.easing.at((age / f64::from(self.fade.0)).min(1.0)) } else { 1.0 }
    }

    /// Ticks to the next grid line, or to the fade's end.
    #[inline]
    pub fn next_change(&self, age: u64) -> u64 {
        if !self.is_fading() {
            return NEVER;
        }
        let end = u64::from(self.fade.0).saturating_sub(age).max(1);
        if self.is_synced() { end.min(GRID - age % GRID) } else { end }
    }

    /// Moves the fading playheads on by `ticks` in which nothing changes or fires.
    #[inline]
    pub fn catch_up(&mut self, ticks: u32) {
        for FadingInstance { instance, .. } in &mut self.fading {
            instance.head = instance.head_after(ticks);
        }
    }

    /// Lets the instances that were kept in step play on at the rates that they have.
    pub fn end_sync(&mut self) {
        for fading in &mut self.fading {
            fading.synced = false;
        }
    }

    pub fn end_fade(&mut self, reason: EndReason, cx: &mut Context<'_>) {
        for fading in &self.fading {
            cx.change_ranges(fading.instance.cursor(EventMask::Survivors), EventCursor::NONE, reason);
        }
        self.fading.clear();
        self.fade = Ticks(0);
        self.easing = Easing::default();
    }

    /// Starts the fade of `request`, from the mix in which `old` has played for `age`. It is `synced` if the new instance
    /// has fallen in step with `old`.
    pub fn start_fade(&mut self, old: &Instance, age: u64, request: &PlayRequest, synced: bool, cx: &mut Context<'_>) {
        let reason = request.end_reason();
        if request.fade.0 == 0 {
            self.end_fade(reason, cx);
            return cx.change_ranges(old.cursor(EventMask::All), EventCursor::NONE, reason);
        }
        let unfaded = 1.0 - self.progress(age as f64);
        let mut mix: ArrayVec<FadingInstance, { MAX_FADING + 1 }> = self.fading.drain(..).collect();
        for fading in &mut mix {
            fading.share = (f64::from(fading.share) * unfaded) as u16;
            fading.synced &= synced;
        }
        let share = WHOLE - mix.iter().map(|fading| fading.share).sum::<u16>();
        mix.push(FadingInstance { instance: *old, share, synced });
        let is_crowded = mix.is_full() && mix.iter().all(|fading| fading.share > 0);
        if is_crowded {
            drop_one(&mut mix);
        }
        let newest = mix.len() - 1;
        for (index, fading) in mix.iter().enumerate() {
            let before = if index == newest { EventMask::All } else { EventMask::Survivors };
            let after = if fading.share > 0 { EventMask::Survivors } else { EventMask::Silent };
            cx.change_ranges(fading.instance.cursor(before), fading.instance.cursor(after), reason);
            if fading.share > 0 {
                self.fading.push(*fading);
            }
        }
        self.fade = request.fade;
        // Fades that keep being interrupted never get past a slow start, and would leave the oldest clips in the mix.
        let starts_slowly = matches!(request.easing, Easing::In | Easing::Smooth);
        self.easing = if is_crowded && starts_slowly { Easing::Linear } else { request.easing };
    }

    /// Scales the shares up to make good any instance that a reload has left out.
    pub fn fill_shares(&mut self) {
        let mut total: u32 = self.fading.iter().map(|fading| u32::from(fading.share)).sum();
        let mut left = u32::from(WHOLE);
        for fading in &mut self.fading {
            let share = u32::from(fading.share) * left / total;
            total -= u32::from(fading.share);
            left -= share;
            fading.share = share as u16;
        }
    }

    /// Sets the rates until the next grid line. In a synced fade a cycle takes the weighted mean of the instances' cycles,
    /// and each fading instance covers as much of its sync track as the `incoming` one does.
    #[inline]
    pub fn retime(&mut self, incoming: &mut Instance, age: u64, model: &Tables) {
        let natural = incoming.natural_rate(model);
        incoming.rate = whole_rate(natural);
        if self.is_synced() && incoming.head.length > 0 {
            self.retime_synced(incoming, natural, age, model);
        }
    }

    fn retime_synced(&mut self, incoming: &mut Instance, natural: f64, age: u64, model: &Tables) {
        // The weights are those halfway to the next grid line. The mean is of *slowness*, which is 1 / rate.
        let progress = self.progress((age - age % GRID + GRID / 2) as f64);
        let mut weight = progress;
        let mut slowness = progress / natural;
        for fading in self.fading.iter().filter(|fading| fading.synced && fading.instance.speed > 0) {
            let head = &fading.instance.head;
            let cycles = match matched(model, &incoming.head, head) {
                Some((ours, theirs)) => theirs.duration() / ours.duration(),
                None => f64::from(head.length) / f64::from(incoming.head.length),
            };
            let share = (1.0 - progress) * fraction(fading.share);
            weight += share;
            slowness += share * cycles / fading.instance.natural_rate(model).max(1.0);
        }
        if natural > 0.0 && slowness > 0.0 {
            incoming.rate = whole_rate(weight / slowness);
        }
        let ticks = self.next_change(age) as f64;
        for FadingInstance { instance, .. } in self.fading.iter_mut().filter(|fading| fading.synced) {
            let distance = following(model, &incoming.head, &instance.head, f64::from(incoming.rate) * ticks);
            instance.rate = whole_rate(distance / ticks);
        }
    }
}

/// Gives all the share of one instance of `mix` to another, so as to make the least jump.
///
/// The share goes to the instance's *duplicate*, which is the newest other of the same source and side, or else to the newest
/// other. Spreading it over the rest would top up an old clip as fast as it fades. The choice reads no position, which
/// skipping a cycle of transitions relies on.
fn drop_one(mix: &mut [FadingInstance]) {
    let plays = |index: usize| (mix[index].instance.source, mix[index].instance.head.mirrored);
    let duplicate = |index: usize| (0..mix.len()).rfind(|&other| other != index && plays(other) == plays(index));
    let jump =
        |index: usize| u32::from(mix[index].share) * if duplicate(index).is_some() { 1 } else { DUPLICATE_DISCOUNT };
    let newest = mix.len() - 1;
    let dropped = (0..mix.len()).min_by_key(|&index| jump(index)).unwrap_or(newest);
    let receiver = duplicate(dropped).unwrap_or(if dropped == newest { newest - 1 } else { newest });
    mix[receiver].share += std::mem::take(&mut mix[dropped].share);
}

/// The cycles by which two playheads line up, if they go by markers and not by phase.
fn matched<'a>(model: &'a Tables, a: &Playhead, b: &Playhead) -> Option<(&'a Cycle, &'a Cycle)> {
    if a.ping_pong || b.ping_pong { None } else { a.sync_track(model).matched(b.sync_track(model)) }
}

/// How far `other` goes while `leader` goes `distance`.
fn following(model: &Tables, leader: &Playhead, other: &Playhead, distance: f64) -> f64 {
    let Some((ours, theirs)) = matched(model, leader, other) else {
        return distance * f64::from(other.length) / f64::from(leader.length);
    };
    let from = Playhead { lap: 0, laps: 0, ..*leader };
    let to = from.skipped(distance as i64);
    let markers = ours.phase(to.lap, to.time()).since(ours.phase(0, from.time())).abs();
    let goal = theirs.phase(0, other.time()).plus(markers * other.sign() as f64);
    let (lap, time) = theirs.place(goal, other.reversed);
    (lap as f64 * other.end() as f64 + (time - other.time()) as f64).abs()
}

/// Puts the new playhead `head` at the point of its sync track where `other` is. It says whether it could, which it can't
/// if either is a still.
pub(crate) fn fall_in_step(head: &mut Playhead, other: &Playhead, model: &Tables) -> bool {
    if head.length == 0 || other.length == 0 {
        return false;
    }
    head.start_at(match matched(model, head, other) {
        Some((ours, theirs)) => ours.place(theirs.phase(0, other.time()), head.reversed).1,
        None => (other.phase() * head.end() as f64) as i64,
    });
    // If the other stands on a marker, it has fired it. One with no markers can't have fired this one's.
    let brings_markers = other.sync_track(model).keys == 0 && head.sync_track(model).keys != 0;
    if other.stage != Stage::Fresh && !brings_markers {
        head.stage = Stage::Placed;
    }
    true
}
