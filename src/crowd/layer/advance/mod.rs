//! The general step: one layer, advanced by every rule.
//!
//! Between two *changes* (a finish, a change of leader, a fade's grid line or end, a transition) every playhead has a
//! constant rate. Advancing runs from change to change, and changes fall on whole ticks that depend on the state alone.
//! So a step can be split anywhere, and a layer can sleep until its next change.

mod backlog;
mod folding;

use super::{context::Context, motion::travel_over, state::LayerState};
use crate::{
    asset::clip::root::RootDelta,
    crowd::events::{filter::Filter, record::EndReason},
};
use backlog::Backlog;
use folding::Folding;

/// Advances `layer` by a step of `ticks`, and adds the root's travel to `travel` if that is wanted. It stops
/// short if the player [gives up](super::budget::Overrun::GiveUp).
pub(crate) fn advance(layer: &mut LayerState, ticks: u32, cx: &mut Context<'_>, travel: Option<&mut RootDelta>) {
    layer.attach(cx);
    layer.follow_params(cx);
    let mut advance = Advance::new(layer, ticks, cx, travel);
    while advance.next_span() {}
}

/// What a step does to a layer of a paused player: it takes new parameters, and doesn't move.
pub(crate) fn hold(layer: &mut LayerState, cx: &mut Context<'_>) {
    layer.attach(cx);
    layer.follow_params(cx);
    layer.note_matches(cx);
}

struct Advance<'s, 'a> {
    layer: &'s mut LayerState,
    ticks: u32,
    cx: &'s mut Context<'a>,
    travel: Option<&'s mut RootDelta>,
    folding: Folding<'a>,
    backlog: Option<Backlog>,
}

impl<'s, 'a> Advance<'s, 'a> {
    #[inline]
    fn new(layer: &'s mut LayerState, ticks: u32, cx: &'s mut Context<'a>, travel: Option<&'s mut RootDelta>) -> Self {
        Advance { layer, ticks, cx, travel, folding: Folding::default(), backlog: None }
    }

    /// Does what is due on this tick, and plays on to the next change. Says whether there is more to do.
    #[inline]
    fn next_span(&mut self) -> bool {
        self.react();
        let left = self.ticks - self.cx.tick;
        if left == 0 {
            self.report_backlog();
            self.folding.end(self.layer, self.cx);
            return false;
        }
        let span = self.next_change().min(left.into()) as u32;
        if let Some(travel) = self.travel.as_deref_mut().filter(|_| !self.folding.has_travelled(self.cx.tick)) {
            *travel = travel.then(travel_over(&self.layer.view(), span, self.cx.model).into());
        }
        // The last span can fold by itself. That is the only one of a player that might as well have slept.
        if self.cx.room() == 0 && !self.cx.filter.hears_nothing() && (span < left || self.backlog.is_some()) {
            if !self.cx.budget.overrun() {
                return false;
            } else if self.play_into_backlog(span) {
                return true;
            }
        }
        self.play(span);
        true
    }

    /// Ticks until the next change, or fewer.
    #[inline]
    fn next_change(&self) -> u64 {
        let layer = &*self.layer;
        let next = layer.instance.next_change(self.cx.model).min(layer.transitions.next_change(layer.age));
        match layer.machine {
            Some(machine) => next.min(machine.next_change(layer.situation(self.cx.model, self.cx.params))),
            None => next,
        }
    }

    /// Moves every playhead on by a `span` of ticks that ends at the next change, or before.
    #[inline]
    fn play(&mut self, span: u32) {
        for fading in &mut self.layer.transitions.fading {
            fading.instance.fade_out(span, self.cx);
        }
        let handed_over = self.layer.instance.run(span, self.cx);
        self.grow_older(span, handed_over);
    }

    /// Like [`Advance::play`], but keeps the records for later. Says whether it could: a span that ends in a change of leader
    /// is left unplayed, with the backlog reported.
    #[cold]
    fn play_into_backlog(&mut self, span: u32) -> bool {
        let Advance { layer, cx, backlog, .. } = self;
        let start = cx.tick;
        let mut instance = layer.instance;
        // The machine still sees the events. It comes to no harm by seeing the same ones again.
        let filter = std::mem::replace(&mut cx.filter, Filter::Nothing);
        let handed_over = instance.run(span, cx);
        cx.filter = filter;
        if instance.leader != layer.instance.leader {
            cx.tick = start;
            self.report_backlog();
            return false;
        }
        backlog.get_or_insert_with(|| Backlog::new(layer, start)).add(layer, span);
        layer.instance = instance;
        layer.transitions.catch_up(span);
        if layer.transitions.ends_by(layer.age.saturating_add(span.into())) {
            self.report_backlog();
        }
        self.grow_older(span, handed_over);
        true
    }

    #[inline]
    fn report_backlog(&mut self) {
        if let Some(backlog) = &self.backlog {
            backlog.report(self.layer, self.cx);
            self.backlog = None;
        }
    }

    /// Moves the fade and the machine's timers on by the `span` that the playheads have just covered.
    #[inline]
    fn grow_older(&mut self, span: u32, handed_over: bool) {
        let Advance { layer, cx, .. } = self;
        if layer.machine.is_some() || layer.transitions.is_fading() {
            layer.age = layer.age.saturating_add(span.into());
        }
        if layer.transitions.ends_by(layer.age) {
            layer.transitions.end_fade(EndReason::Switch, cx);
            layer.retime(cx.model);
            if layer.machine.is_none() {
                layer.age = 0;
            }
        } else if layer.transitions.is_fading() && (handed_over || layer.transitions.is_on_grid(layer.age)) {
            layer.retime(cx.model);
        }
    }

    /// Starts the queued clip or takes a transition, if one is due on this tick.
    fn react(&mut self) {
        if let Some(request) = self.layer.transitions.queued.filter(|_| self.layer.instance.head.is_finished()) {
            self.report_backlog();
            return self.layer.play(&request, self.cx);
        }
        self.layer.note_matches(self.cx);
        let Some(mut machine) = self.layer.machine else { return };
        let transition = machine.choose(self.layer.situation(self.cx.model, self.cx.params), self.cx.model);
        self.layer.machine = Some(machine);
        if let Some(transition) = transition {
            self.report_backlog();
            let Advance { layer, cx, folding, .. } = self;
            folding.before_transition(layer, cx);
            let request = machine.take(transition, layer.age, cx);
            layer.switch(Some(machine), &request, cx);
            folding.after_transition(layer, self.ticks, cx, self.travel.as_deref_mut());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        Pattern, Player, Ticks,
        author::{ClipSource, Condition, EventSource, JointSource, MachineSource, ModelSource, State, Transition},
        crowd::layer::{budget::Budget, params::Params, request::PlayRequest},
        time::FINE,
    };

    /// How many spans a muted player of `machine` takes over a step of 8 hours.
    fn spans(machine: MachineSource) -> usize {
        let clip = |(name, seconds): (&str, f64)| {
            let events = [("start", 0.0), ("middle", 0.5), ("late", 0.6)];
            let events = events.map(|(name, phase)| EventSource::at(name, phase * seconds));
            events.into_iter().fold(ClipSource::still(name, seconds), ClipSource::event)
        };
        let source = ModelSource::new("m").joint(JointSource::new("Root")).machine(machine);
        let clips = [("0", 1.0), ("1", 0.7333), ("2", 1.9001), ("3", 0.3137), ("4", 1.1), ("5", 2.03)];
        let model = clips.map(clip).into_iter().fold(source, ModelSource::clip).build().unwrap();
        let mut cx = Context {
            model: model.tables(),
            params: Params { columns: &[], index: 0 },
            player: Player::from_bits(0),
            tag: 0,
            filter: Filter::Nothing,
            out: &mut Vec::new(),
            budget: Budget::UNLIMITED,
            layer: 0,
            tick: 0,
            patterns: &[],
            matched: 0,
            matched_at: 0,
        };
        let mut layer = LayerState::new(0);
        layer.play(&PlayRequest { machine: Some(0), speed: FINE as u32, ..PlayRequest::NOTHING }, &mut cx);
        let mut advance = Advance::new(&mut layer, 8 * 3_600 * Ticks::PER_SECOND, &mut cx, None);
        std::iter::repeat_with(|| advance.next_span()).take_while(|&more| more).count()
    }

    #[test]
    fn conditions_that_never_meet_are_not_looked_at_in_every_lap() {
        let event = |name| Condition::event(Pattern::any().named(name));
        let pairs = [
            [event("middle"), Condition::Left(0.2)],
            [Condition::Left(0.2), event("start")],
            [event("middle"), event("late")],
        ];
        for [first, second] in pairs {
            let machine = MachineSource::new("M").state(State::clip("X", "0")).state(State::empty("Y"));
            let spans = spans(machine.transition(Transition::new("X", "Y").when(first).when(second)));
            assert!(spans <= 3, "{spans} spans for 28,800 laps");
        }
    }

    #[test]
    fn a_cycle_of_states_shorter_than_their_fades_is_skipped() {
        for (states, clips) in [(2, 2), (3, 3), (4, 4), (5, 5), (6, 6), (3, 2), (5, 1), (7, 3)] {
            for speed in [1.0, -0.6173, 2.3] {
                let mut machine = MachineSource::new("M");
                for state in 0..states {
                    let next = Transition::new(state.to_string(), ((state + 1) % states).to_string());
                    machine = machine
                        .state(State::clip(state.to_string(), (state % clips).to_string()).speed(speed))
                        .transition(next.when(Condition::Played(0.1)).fade(0.7));
                }
                let spans = spans(machine);
                assert!(spans < 1_500, "{spans} spans for 288,000 transitions: {states} states, speed {speed}");
            }
        }
    }
}
