//! One layer of one player, and how it advances.
//!
//! Between two *changes* (a finish, a handover, a fade's grid line or end, a transition) every playhead has a constant
//! rate. Advancing runs from change to change, and changes fall on whole ticks that depend on the state alone. So a step
//! can be split anywhere, and a layer can sleep until its next change and be caught up by multiplication.

use super::{
    context::{Context, EventCursor, EventMask, Params, flags},
    crossing::lap_ahead,
    fade::Transitions,
    folding::Folding,
    instance::Instance,
    machine::MachineState,
    playhead::{NEVER, Stage, ticks_to},
};
use crate::{
    asset::{clip::root::RootDelta, format::data::MAX_LAYERS, machine::Source, tables::Tables},
    crowd::{
        api::play::PlayRequest,
        events::record::{EndReason, Kind},
    },
};
use arrayvec::ArrayVec;
use serde::{Deserialize, Serialize};

/// A player's layers that are in use, rising. The base layer is always there.
pub(crate) type Layers = ArrayVec<LayerState, MAX_LAYERS>;

// Stored in snapshots: a change to its fields is a new format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct LayerState {
    pub core: Active,
    pub tail: Transitions,
}

/// What every layer has. It is stored apart from the [`Transitions`], which few have.
// Stored in snapshots: a change to its fields is a new format.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Active {
    pub voice: Instance,
    /// Ticks since the voice started, while a fade or a machine needs them; else 0.
    pub age: u64,
    pub logic: Option<MachineState>,
    pub weight: f32,
    pub layer: u8,
}

impl LayerState {
    #[inline]
    pub fn new(layer: u8, voice: Instance) -> LayerState {
        LayerState { core: Active { voice, age: 0, logic: None, weight: 1.0, layer }, tail: Transitions::default() }
    }

    /// Whether its voice is all there is to it.
    #[inline]
    pub fn is_bare(&self) -> bool {
        self.tail.is_empty() && self.core.logic.is_none() && self.core.weight == 1.0
    }

    /// Every playhead, with what it fires.
    pub fn soundings(&self) -> impl Iterator<Item = EventCursor> {
        let outgoing = self.tail.outgoing.iter().map(|outgoing| outgoing.voice.sounding(EventMask::Survivors));
        outgoing.chain([self.core.voice.sounding(EventMask::All)])
    }

    /// Points `cx` at this layer, as of the start of a step.
    pub fn attach(&self, cx: &mut Context<'_>) {
        (cx.layer, cx.tick, cx.matched) = (self.core.layer, 0, 0);
        cx.patterns = self.core.logic.map_or(&[], |logic| logic.patterns(cx.model));
    }

    /// Starts `cue` in place of all that the layer was doing.
    pub fn play(&mut self, cue: &PlayRequest, cx: &mut Context<'_>) {
        self.tail.queued = None;
        let leaving = self.core.logic;
        self.core.logic = cue.machine.map(|machine| MachineState::new(machine, cue, cx.model));
        cx.patterns = self.core.logic.map_or(&[], |logic| logic.patterns(cx.model));
        let cue = self.core.logic.map_or(*cue, |logic| logic.cue(cue, cx.model));
        self.switch(&cue, cx);
        leaving.inspect(|logic| logic.report(Kind::Exited, cx));
        self.core.logic.inspect(|logic| logic.report(Kind::Entered, cx));
    }

    /// Replaces the voice, fading from it if `cue` says so.
    pub fn switch(&mut self, cue: &PlayRequest, cx: &mut Context<'_>) {
        let old = self.core.voice;
        let mut voice = Instance::new(cue, cx.model, cx.params);
        let synced = cue.synced && voice.fall_in_with(&old, cx.model);
        let reason = if cue.source == Source::Nothing { EndReason::Stop } else { EndReason::Switch };
        self.tail.take_over(&old, self.core.age, cue, synced, reason, cx);
        interrupt(&old, cx);
        (self.core.voice, self.core.age, cx.matched) = (voice, 0, 0);
        self.retime(cx.model);
    }

    pub fn set_speed(&mut self, rate: i32, cx: &mut Context<'_>) {
        let voice = &mut self.core.voice;
        let (speed, reversed) = match &mut self.core.logic {
            Some(logic) => logic.set_speed(rate, cx.model),
            None => (rate.unsigned_abs(), if rate == 0 { voice.head.reversed } else { rate < 0 }),
        };
        let turns = reversed != voice.head.reversed;
        voice.set_speed(speed, reversed, EventMask::All, cx);
        for outgoing in self.tail.outgoing.iter_mut().filter(|outgoing| outgoing.synced) {
            outgoing.voice.set_speed(speed, outgoing.voice.head.reversed != turns, EventMask::Survivors, cx);
        }
        self.retime(cx.model);
    }

    pub fn seek(&mut self, time: i64, cx: &mut Context<'_>) {
        let voice = &mut self.core.voice;
        let (before, finished) = (voice.sounding(EventMask::All), voice.head.is_finished());
        voice.head.place(time, voice.head.is_backward());
        if !(finished && voice.head.is_finished()) {
            voice.head.stage = Stage::Moving;
        }
        cx.change_ranges(before, voice.sounding(EventMask::All), EndReason::Seek);
    }

    /// Takes a blend's weights from the parameters.
    #[inline]
    pub fn reweigh(&mut self, cx: &mut Context<'_>) {
        let before = self.core.voice.sounding(EventMask::All);
        if self.core.voice.reweigh(cx.model, cx.params) {
            if self.core.voice.suppressed != (before.voicing == EventMask::Suppressed) {
                cx.change_ranges(before, self.core.voice.sounding(EventMask::All), EndReason::Switch);
            }
            self.retime(cx.model);
        }
    }

    /// Moves everything but a `clocked` voice on by `ticks` in which nothing changes or fires.
    #[inline]
    pub fn catch_up(&mut self, ticks: u64, clocked: bool) {
        // Whatever moves without the clock has an alarm, which is never more than 32 bits away.
        let skip = |voice: &mut Instance| voice.head = voice.head_after(ticks.min(u32::MAX.into()) as u32);
        if !clocked {
            skip(&mut self.core.voice);
        }
        self.tail.outgoing.iter_mut().for_each(|outgoing| skip(&mut outgoing.voice));
        self.grow_older(ticks);
    }

    #[inline]
    fn grow_older(&mut self, ticks: u64) {
        if self.core.logic.is_some() || self.tail.is_fading() {
            self.core.age = self.core.age.saturating_add(ticks);
        }
    }

    /// Ticks until the next change, or less.
    #[inline]
    fn next_change(&self, model: &Tables, params: Params<'_>) -> u64 {
        let transition = self.core.logic.map_or(NEVER, |logic| logic.next_transition(&self.core, model, params));
        self.core.voice.next_change(model).min(self.tail.next_change(self.core.age)).min(transition)
    }

    /// Ticks until the layer has to be woken. If it is `clocked`, the step crosses the voice's markers without waking it.
    #[inline]
    pub fn next_wake(&self, model: &Tables, params: Params<'_>, clocked: bool) -> u64 {
        let next_marker = |voice: &Instance| match voice.head.stage {
            _ if voice.head.is_finished() => NEVER,
            Stage::Moving => lap_ahead(model, &voice.head).next().map_or(NEVER, |(at, _)| ticks_to(at, voice.rate)),
            _ => ticks_to(0, voice.rate),
        };
        let outgoing = self.tail.outgoing.iter().map(|outgoing| &outgoing.voice);
        let unclocked =
            outgoing.filter(|voice| voice.has_survivors(model)).chain((!clocked).then_some(&self.core.voice));
        unclocked.map(next_marker).fold(self.next_change(model, params), u64::min)
    }

    /// Advances by a step of `ticks`, adding the root's travel to `travel` if that is wanted.
    pub fn advance(&mut self, ticks: u32, cx: &mut Context<'_>, mut travel: Option<&mut RootDelta>) {
        self.attach(cx);
        self.reweigh(cx);
        let mut folding = Folding::default();
        loop {
            self.react(ticks, &mut folding, cx, travel.as_deref_mut());
            if cx.tick == ticks {
                return folding.end(self, cx);
            }
            let span = self.next_change(cx.model, cx.params).min((ticks - cx.tick).into()) as u32;
            if let Some(travel) = travel.as_deref_mut().filter(|_| !folding.has_travelled(cx.tick)) {
                *travel = travel.then(self.glance().travel_over(span, cx.model).into());
            }
            self.tail.outgoing.iter_mut().for_each(|outgoing| outgoing.voice.linger(span, cx));
            let handed_over = self.core.voice.run(span, cx);
            self.grow_older(span.into());
            self.keep_fading(handed_over, cx);
        }
    }

    /// Ends the fade if its time is up, and sets the rates again where they may have changed.
    fn keep_fading(&mut self, handed_over: bool, cx: &mut Context<'_>) {
        if !self.tail.is_fading() {
            return;
        }
        if self.core.age >= self.tail.fade.0.into() {
            self.tail.end_fade(EndReason::Switch, cx);
            self.retime(cx.model);
            if self.core.logic.is_none() {
                self.core.age = 0;
            }
        } else if handed_over || self.tail.is_on_grid(self.core.age) {
            self.retime(cx.model);
        }
    }

    /// Starts the queued clip or takes a transition, if one is due on this tick of a step of `ticks`.
    fn react<'a>(
        &mut self,
        ticks: u32,
        folding: &mut Folding<'a>,
        cx: &mut Context<'a>,
        travel: Option<&mut RootDelta>,
    ) {
        if let Some(cue) = self.tail.queued.filter(|_| self.core.voice.head.is_finished()) {
            return self.play(&cue, cx);
        }
        self.note_matches(cx);
        let Some(mut logic) = self.core.logic else { return };
        let transition = logic.choose(&self.core, cx.model, cx.params);
        self.core.logic = Some(logic);
        if let Some(transition) = transition {
            folding.before_transition(self, cx);
            let leaving = logic;
            let cue = logic.take(transition, self.core.age, cx.model);
            self.core.logic = Some(logic);
            self.tail.queued = None;
            self.switch(&cue, cx);
            leaving.report(Kind::Exited, cx);
            logic.report(Kind::Entered, cx);
            folding.after_transition(self, ticks, cx, travel);
        }
    }

    /// Hands the machine the patterns that matched on this very tick.
    pub fn note_matches(&mut self, cx: &mut Context<'_>) {
        if let Some(logic) = &mut self.core.logic
            && cx.matched_at == cx.tick
        {
            logic.matched |= std::mem::take(&mut cx.matched);
        }
    }

    /// Ends every open range.
    pub fn close_ranges(&self, reason: EndReason, cx: &mut Context<'_>) {
        self.soundings().for_each(|sounding| cx.change_ranges(sounding, EventCursor::NONE, reason));
    }

    /// Reports the `Begin` of every open range.
    pub fn reopen_ranges(&self, cx: &mut Context<'_>) {
        let patterns = std::mem::take(&mut cx.patterns);
        self.soundings().for_each(|sounding| cx.change_ranges(EventCursor::NONE, sounding, EndReason::Completed));
        cx.patterns = patterns;
    }
}

/// Reports that `voice` is replaced, unless it had finished.
pub(crate) fn interrupt(voice: &Instance, cx: &mut Context<'_>) {
    let head = &voice.head;
    if !head.is_finished() {
        cx.report(Kind::Interrupted, head.clip, 0, flags(head, head.is_backward(), EndReason::Completed), cx.tick);
    }
}
