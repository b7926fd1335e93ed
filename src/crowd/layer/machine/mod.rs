//! A running state machine: which transition is due now, and how long until one can be.
//!
//! Parameters and triggers change only between steps, and everything else that a condition reads follows from the clock.
//! So a machine is never polled: it works out the earliest that a transition can hold, and sleeps until then.

pub(crate) mod draws;
mod meeting;
pub(crate) mod speed;

pub(crate) use speed::scaled_speed;

use super::{
    context::Context,
    instance::Instance,
    params::Params,
    playhead::Stage,
    request::{PlayRequest, Start, authored_mode},
    wait::{NEVER, Travel, Wait, ticks_to},
};
use crate::{
    asset::{
        machine::{MachineData, Source, StateData, Test, TransitionData},
        tables::Tables,
    },
    crowd::events::record::Kind,
    payload::pattern::Pattern,
    time::Ticks,
};
use draws::Draws;
use meeting::{Meeting, fires_match};
use speed::Multiplier;

/// After this many transitions on consecutive ticks the next ones cut, with no fade or sync. A cycle of instant
/// transitions then soon repeats exactly, and can be skipped.
const MAX_CHAIN: u8 = 8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct MachineState {
    /// A bit for each of the model's triggers that is raised.
    pub triggers: u64,
    /// A bit for each of the machine's patterns that matched since transitions were last tried.
    pub matched: u64,
    /// The speed that the game set, which multiplies each state's.
    pub speed: u32,
    /// The machine's position in the model.
    pub index: u16,
    pub state: u16,
    /// Whether the speed that the game set is negative.
    pub reversed: bool,
    /// How many transitions in a row came a tick apart.
    pub chain: u8,
    pub multiplier: Multiplier,
    pub draws: Draws,
}

/// All that a transition's conditions read, besides the machine itself.
#[derive(Clone, Copy)]
pub(crate) struct Situation<'a> {
    /// What the state plays.
    pub instance: &'a Instance,
    /// Ticks since the state was entered.
    pub age: u64,
    pub model: &'a Tables,
    pub params: Params<'a>,
}

impl MachineState {
    /// The machine at `index` as `request` starts it. It has yet to [enter](MachineState::enter) its state.
    pub fn new(index: u16, request: &PlayRequest, model: &Tables) -> MachineState {
        let state = request.state.unwrap_or(model.data.machines[usize::from(index)].initial);
        MachineState {
            triggers: 0,
            matched: 0,
            speed: request.speed,
            index,
            state,
            reversed: request.reversed,
            chain: 0,
            multiplier: Multiplier::ONE,
            draws: Draws { seed: request.seed, count: 0 },
        }
    }

    fn data(self, model: &Tables) -> &MachineData {
        &model.data.machines[usize::from(self.index)]
    }

    pub fn state(self, model: &Tables) -> &StateData {
        &self.data(model).states[usize::from(self.state)]
    }

    pub fn patterns(self, model: &Tables) -> &[Pattern] {
        &model.machines[usize::from(self.index)].patterns
    }

    /// The transitions that leave the present state, each with its place in the authored order.
    fn transitions(self, model: &Tables) -> impl Iterator<Item = (u32, &TransitionData)> {
        model.machines[usize::from(self.index)].leaving(self.data(model), self.state)
    }

    /// Reports that the present state is entered or left.
    pub fn report(&self, kind: Kind, cx: &mut Context<'_>) {
        cx.report(kind, self.index, self.state, 0, cx.tick);
    }

    /// The present state's [scale](speed) at a multiplier of 1. It is negative if the state ignores the game's speed.
    #[inline]
    pub fn own_scale(self, model: &Tables) -> i32 {
        let state = self.state(model);
        if state.ignores_player_speed { -state.speed.abs() } else { state.speed.abs() }
    }

    /// The present state's [scale](speed).
    #[inline]
    pub fn scale(self, model: &Tables) -> i32 {
        let own = self.own_scale(model);
        if self.multiplier == Multiplier::ONE { own } else { self.multiplier.scale(own) }
    }

    /// The speed at which the present state plays, and whether it plays backward.
    #[inline]
    pub fn pace(self, model: &Tables) -> (u32, bool) {
        let state = self.state(model);
        let speed = scaled_speed(f64::from(self.speed), f64::from(self.scale(model)));
        let reversed = self.reversed && !state.ignores_player_speed;
        (speed as u32, reversed ^ (state.speed < 0) ^ self.multiplier.negative)
    }

    /// Takes up the present state's speed parameter, if it has one, and says whether that has changed.
    #[inline]
    pub fn follow_speed_param(&mut self, model: &Tables, params: Params<'_>) -> bool {
        let Some(param) = self.state(model).speed_param else { return false };
        let before = self.multiplier;
        self.multiplier = before.following(params.get(param));
        self.multiplier != before
    }

    /// Makes the choices of the present state, which has just been entered, and gives what it plays. That starts and fades
    /// as `like` does.
    #[inline]
    pub fn enter(&mut self, like: &PlayRequest, cx: &Context<'_>) -> PlayRequest {
        let state = self.state(cx.model);
        self.multiplier = Multiplier::ONE;
        self.follow_speed_param(cx.model, cx.params);
        if !state.is_random() {
            return self.request(state.source, like, cx.model);
        }
        let draw = self.draws.next(cx.player, cx.model.layers[usize::from(cx.layer)]);
        let alternative = draw.pick(1 + state.alternatives.len()).checked_sub(1);
        let source = alternative.map_or(state.source, |at| Source::Clip(state.alternatives[at]));
        let mut request = self.request(source, like, cx.model);
        if state.random_phase && request.start == Start::Edge {
            request.start = Start::Phase(draw.phase());
        }
        request
    }

    /// How the present state plays `source`, starting and fading as `like` does.
    #[inline]
    pub fn request(self, source: Source, like: &PlayRequest, model: &Tables) -> PlayRequest {
        let state = self.state(model);
        let (speed, reversed) = self.pace(model);
        let mode = state.mode.unwrap_or_else(|| authored_mode(model, source));
        PlayRequest { machine: None, source, mode, speed, reversed, mirrored: state.mirrored, ..*like }
    }

    /// The first transition that holds on this tick. Trying them lowers the triggers that lapse. None is tried on the tick
    /// that the state was entered, so a state lasts at least one.
    pub fn choose<'a>(&mut self, situation: Situation<'_>, model: &'a Tables) -> Option<&'a TransitionData> {
        if situation.age == 0 {
            return None;
        }
        let matched = std::mem::take(&mut self.matched);
        let holds = |test: &Test| match *test {
            Test::Event(pattern) => matched >> pattern & 1 == 1,
            test => self.wait(test, situation).ticks(situation.instance.rate) == 0,
        };
        let holding = self.transitions(model).filter(|(_, transition)| transition.conditions.iter().all(holds));
        let first = holding.min_by_key(|&(order, _)| order).map(|(_, transition)| transition);
        self.triggers &= !model.lapsing;
        first
    }

    /// Moves to `transition`'s state after `age` in this one, and gives what that plays.
    pub fn take(&mut self, transition: &TransitionData, age: u64, cx: &Context<'_>) -> PlayRequest {
        for test in &transition.conditions {
            if let Test::Trigger(trigger) = test {
                self.triggers &= !(1 << trigger);
            }
        }
        self.state = transition.to;
        self.chain = if age == 1 { self.chain.saturating_add(1).min(MAX_CHAIN + 1) } else { 0 };
        let TransitionData { fade, easing, synced, .. } = *transition;
        let cut = PlayRequest::NOTHING;
        self.enter(&if self.chain > MAX_CHAIN { cut } else { PlayRequest { fade, easing, synced, ..cut } }, cx)
    }

    /// Whether it has matched events, or raised triggers that lapse. Both count only the next time that its transitions are
    /// tried, so that has to be on the next tick, even if none can hold then.
    #[inline]
    fn has_to_forget(self, model: &Tables) -> bool {
        self.matched | (self.triggers & model.lapsing) != 0
    }

    /// Calls `visit` with a wait for each transition that can come to hold while the parameters and triggers stay as they
    /// are. It can't hold before that wait is over, whatever the rate does meanwhile.
    #[inline]
    pub fn for_each_wait(self, situation: Situation<'_>, mut visit: impl FnMut(Wait)) {
        if self.has_to_forget(situation.model) {
            return visit(Wait::Ticks(1));
        }
        for (_, transition) in self.transitions(situation.model) {
            if let Some(wait) = self.longest_wait(transition, situation) {
                visit(wait);
            }
        }
    }

    /// Ticks until a transition can hold, if the rate too stays as it is. That is never sooner than the first wait of
    /// [`MachineState::for_each_wait`] ends.
    #[inline]
    pub fn next_change(self, situation: Situation<'_>) -> u64 {
        if self.has_to_forget(situation.model) {
            return 1;
        }
        let Situation { instance, model, .. } = situation;
        let rate = instance.rate;
        let mut next = NEVER;
        for (_, transition) in self.transitions(model) {
            let Some(wait) = self.longest_wait(transition, situation) else { continue };
            let mut ticks = wait.ticks(rate);
            if let conditions @ [_, _, ..] = &transition.conditions[..] {
                let meeting = Meeting { conditions, patterns: self.patterns(model), head: &instance.head, rate, model };
                ticks = match meeting.distance() {
                    Some(0) => ticks,
                    Some(distance) => ticks.max(ticks_to(distance, rate)),
                    None => NEVER,
                };
            }
            next = next.min(ticks);
        }
        next
    }

    /// The wait for the condition that is furthest off at the present rate, and at least a tick, unless one never holds.
    fn longest_wait(self, transition: &TransitionData, situation: Situation<'_>) -> Option<Wait> {
        let mut longest = Wait::Ticks(1);
        let mut longest_ticks = 1;
        for &test in &transition.conditions {
            let wait = Some(self.wait(test, situation)).filter(|&wait| wait != Wait::NEVER)?;
            let ticks = wait.ticks(situation.instance.rate);
            if ticks > longest_ticks {
                longest = wait;
                longest_ticks = ticks;
            }
        }
        Some(longest)
    }

    /// The wait until `test` next holds. It takes no ticks if that is now, which for an event it never is.
    #[inline]
    fn wait(self, test: Test, Situation { instance, age, model, params }: Situation<'_>) -> Wait {
        let when = |now: bool| if now { Wait::NOW } else { Wait::NEVER };
        match test {
            Test::Param(param, compare, with) => when(compare.holds(params.get(param), with)),
            Test::Trigger(trigger) => when(self.triggers >> trigger & 1 == 1),
            Test::Played(time) => Wait::Ticks(u64::from(time.0).saturating_sub(age)),
            Test::Event(pattern) => until_event(instance, &self.patterns(model)[usize::from(pattern)], model),
            Test::Finished if instance.head.is_finished() => Wait::NOW,
            Test::Finished => instance.head.until_finish().map_or(Wait::NEVER, Wait::distance),
            Test::Laps(laps) => until_laps(instance, laps),
            Test::Left(time) => until_left(instance, time),
        }
    }
}

fn until_event(instance: &Instance, pattern: &Pattern, model: &Tables) -> Wait {
    let head = &instance.head;
    if head.is_finished() || instance.suppressed {
        return Wait::NEVER;
    } else if head.stage != Stage::Moving {
        return Wait::distance(0);
    }
    head.lap_ahead(model)
        .find(|(_, marker)| fires_match(head, marker, pattern, model))
        .map_or(Wait::NEVER, |(distance, _)| Wait::distance(distance))
}

fn until_laps(instance: &Instance, laps: u32) -> Wait {
    let head = &instance.head;
    // A new leader can take over a lap behind the old one, which is no travel the other way.
    let behind = instance.is_blend() && head.lap.signum() == -head.sign();
    if laps == 0 || (!behind && head.laps_done().unsigned_abs() >= laps.into()) {
        return Wait::NOW;
    } else if head.is_finished() || head.length == 0 {
        return Wait::NEVER;
    }
    let more = i64::from(laps).saturating_sub(head.lap * head.sign());
    Wait::distance(more.saturating_mul(head.period()) - head.along)
}

fn until_left(instance: &Instance, time: Ticks) -> Wait {
    let head = &instance.head;
    if head.is_finished() || (head.length == 0 && head.laps == 0) {
        return Wait::NOW;
    }
    Wait::Travel(match head.until_finish() {
        Some(distance) => Travel { distance, lead: time.0 },
        // A loop is never at its end, so the least that it has left is a tick.
        None => Travel { distance: head.period() - head.along, lead: time.0.max(1) },
    })
}
