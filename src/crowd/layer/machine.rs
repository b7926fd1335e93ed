//! A running state machine: which transition is due now, and how long until one can be.
//!
//! Parameters and triggers change only between steps, and everything else that a condition reads follows from the clock.
//! So a machine is never polled: it works out the earliest tick at which a transition can hold, and sleeps until then.

use super::{
    context::{Context, Params},
    crossing::lap_ahead,
    instance::Instance,
    playhead::{NEVER, Stage, ticks_to},
    state::Active,
};
use crate::{
    EventInfo, Pattern, Ticks,
    asset::{
        clip::ring::Mark,
        machine::{MachineData, StateData, Test, TransitionData},
        tables::Tables,
    },
    crowd::{
        api::play::{PlayRequest, authored_mode},
        events::record::Kind,
    },
    time::{FINE, MAX_RATE},
};
use serde::{Deserialize, Serialize};

/// After this many transitions on consecutive ticks the next ones cut, with no fade or sync. A cycle of instant
/// transitions then soon repeats exactly, and can be skipped.
const MAX_CHAIN: u8 = 8;

// Stored in snapshots: a change to its fields is a new format.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct MachineState {
    /// A bit for each of the model's triggers that is raised.
    pub triggers: u64,
    /// A bit for each of the machine's patterns that matched since transitions were last tried.
    pub matched: u64,
    /// The speed that the game set, which multiplies each state's.
    pub speed: u32,
    pub machine: u16,
    pub state: u16,
    pub reversed: bool,
    /// How many transitions in a row came a tick apart.
    pub chain: u8,
}

impl MachineState {
    pub fn new(machine: u16, cue: &PlayRequest, model: &Tables) -> MachineState {
        let state = model.data.machines[usize::from(machine)].initial;
        MachineState { triggers: 0, matched: 0, speed: cue.speed, machine, state, reversed: cue.reversed, chain: 0 }
    }

    fn data(self, model: &Tables) -> &MachineData {
        &model.data.machines[usize::from(self.machine)]
    }

    pub fn state(self, model: &Tables) -> &StateData {
        &self.data(model).states[usize::from(self.state)]
    }

    pub fn patterns(self, model: &Tables) -> &[Pattern] {
        &model.machines[usize::from(self.machine)].patterns
    }

    fn transitions(self, model: &Tables) -> impl Iterator<Item = (u32, &TransitionData)> {
        model.machines[usize::from(self.machine)].leaving(self.data(model), self.state)
    }

    pub fn report(&self, kind: Kind, cx: &mut Context<'_>) {
        cx.report(kind, self.machine, self.state, 0, cx.tick);
    }

    /// The speed and direction at which the present state plays.
    pub fn pace(self, model: &Tables) -> (u32, bool) {
        let speed = self.state(model).speed;
        let product = (i64::from(speed).abs() * i64::from(self.speed) + FINE / 2) / FINE;
        (product.min(MAX_RATE.into()) as u32, self.reversed != (speed < 0))
    }

    /// Sets the game's speed, and gives the state's pace.
    pub fn set_speed(&mut self, rate: i32, model: &Tables) -> (u32, bool) {
        self.speed = rate.unsigned_abs();
        self.reversed = if rate == 0 { self.reversed } else { rate < 0 };
        self.pace(model)
    }

    /// The cue of the present state, starting and fading as `like` does.
    pub fn cue(self, like: &PlayRequest, model: &Tables) -> PlayRequest {
        let (state, (speed, reversed)) = (self.state(model), self.pace(model));
        let mode = state.mode.unwrap_or_else(|| authored_mode(model, state.source));
        PlayRequest { machine: None, source: state.source, mode, speed, reversed, mirrored: state.mirrored, ..*like }
    }

    /// The first transition that holds on this tick. A state lasts at least one.
    pub fn choose<'a>(&mut self, core: &Active, model: &'a Tables, params: Params<'_>) -> Option<&'a TransitionData> {
        if core.age == 0 {
            return None;
        }
        let matched = std::mem::take(&mut self.matched);
        let holds = |test: &Test| match *test {
            Test::Event(pattern) => matched >> pattern & 1 == 1,
            test => self.wait(test, core, model, params) == 0,
        };
        let holding = self.transitions(model).filter(|(_, transition)| transition.conditions.iter().all(holds));
        holding.min_by_key(|&(order, _)| order).map(|(_, transition)| transition)
    }

    /// Moves to `transition`'s state after `age` in this one, and gives its cue.
    pub fn take(&mut self, transition: &TransitionData, age: u64, model: &Tables) -> PlayRequest {
        for test in &transition.conditions {
            if let Test::Trigger(trigger) = test {
                self.triggers &= !(1 << trigger);
            }
        }
        self.state = transition.to;
        self.chain = if age == 1 { self.chain.saturating_add(1).min(MAX_CHAIN + 1) } else { 0 };
        let TransitionData { fade, easing, synced, .. } = *transition;
        let like = if self.chain > MAX_CHAIN {
            PlayRequest::NOTHING
        } else {
            PlayRequest { fade, easing, synced, ..PlayRequest::NOTHING }
        };
        self.cue(&like, model)
    }

    /// Ticks until a transition may hold, if the rates stay as they are: at least 1, and never too many.
    pub fn next_transition(self, core: &Active, model: &Tables, params: Params<'_>) -> u64 {
        // What commands fired before the state's first tick counts on that tick, and must be forgotten there.
        if self.matched != 0 {
            return 1;
        }
        let latest = |transition: &TransitionData| {
            let mut waits = transition.conditions.iter().map(|&test| self.wait(test, core, model, params));
            waits.try_fold(1, |latest, wait| (wait != NEVER).then(|| wait.max(latest)))
        };
        self.transitions(model).filter_map(|(_, transition)| latest(transition)).min().unwrap_or(NEVER)
    }

    /// Ticks until `test` next holds; 0 if it does now, which an event never does.
    #[inline]
    fn wait(self, test: Test, core: &Active, model: &Tables, params: Params<'_>) -> u64 {
        let when = |now: bool| if now { 0 } else { NEVER };
        let voice = &core.voice;
        match test {
            Test::Param(param, compare, with) => when(compare.holds(params.get(param), with)),
            Test::Trigger(trigger) => when(self.triggers >> trigger & 1 == 1),
            Test::Played(time) => u64::from(time.0).saturating_sub(core.age),
            Test::Event(pattern) => until_event(voice, &self.patterns(model)[usize::from(pattern)], model),
            Test::Finished if voice.head.is_finished() => 0,
            Test::Finished => voice.head.until_finish().map_or(NEVER, |distance| ticks_to(distance, voice.rate)),
            Test::Laps(laps) => until_laps(voice, laps),
            Test::Left(time) => until_left(voice, time),
        }
    }
}

fn until_event(voice: &Instance, pattern: &Pattern, model: &Tables) -> u64 {
    let head = &voice.head;
    if head.is_finished() || voice.suppressed {
        return NEVER;
    } else if head.stage != Stage::Moving {
        return ticks_to(0, voice.rate);
    }
    let mut firing = lap_ahead(model, head).filter(|(_, marker)| matches!(marker.mark, Mark::Point | Mark::Begin));
    let next =
        firing.find(|(_, marker)| EventInfo::new(model, head.clip, marker.event, head.mirrored).matches(pattern));
    next.map_or(NEVER, |(distance, _)| ticks_to(distance, voice.rate))
}

fn until_laps(voice: &Instance, laps: u32) -> u64 {
    let head = &voice.head;
    // A new leader can take over a lap behind the old one, which is no travel the other way.
    let behind = voice.is_blend() && head.lap.signum() == -head.sign();
    if laps == 0 || (!behind && head.laps_done().unsigned_abs() >= laps.into()) {
        return 0;
    } else if head.is_finished() || head.length == 0 {
        return NEVER;
    }
    let more = i64::from(laps).saturating_sub(head.lap * head.sign());
    ticks_to(more.saturating_mul(head.period()) - head.along, voice.rate)
}

fn until_left(voice: &Instance, time: Ticks) -> u64 {
    let head = &voice.head;
    if head.is_finished() || (head.length == 0 && head.laps == 0) {
        return 0;
    }
    // A loop is never at its end, so the least that it has left is a tick.
    let (distance, time) = match head.until_finish() {
        Some(distance) => (distance, time.0),
        None => (head.period() - head.along, time.0.max(1)),
    };
    match ticks_to(distance, voice.rate) {
        NEVER => NEVER,
        ticks => ticks.saturating_sub(time.into()),
    }
}
