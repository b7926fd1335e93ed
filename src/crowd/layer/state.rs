//! All of one layer of one player, and the commands that change it.

use super::{
    context::Context,
    cursor::{EventCursor, EventMask},
    fade::Transitions,
    instance::Instance,
    locomotion::synced::start_in_step,
    machine::{MachineState, Situation},
    params::Params,
    playhead::Stage,
    request::PlayRequest,
    view::{FadeView, LayerView},
    wait::{Wait, Wake},
};
use crate::{
    asset::{format::data::MAX_LAYERS, tables::Tables},
    crowd::events::record::{EndReason, Kind},
    time::Ticks,
};
use arrayvec::ArrayVec;

/// A player's layers that are in use, rising. The base layer is always there.
pub(crate) type Layers = ArrayVec<LayerState, MAX_LAYERS>;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct LayerState {
    /// What it plays; in a fade, what is fading in.
    pub instance: Instance,
    /// Ticks since the instance started, while a fade or a machine needs them; else 0.
    pub age: u64,
    pub machine: Option<MachineState>,
    pub weight: f32,
    /// Its position in the model.
    pub layer: u8,
    pub transitions: Transitions,
}

impl LayerState {
    /// A layer that plays nothing.
    #[inline]
    pub fn new(layer: u8) -> LayerState {
        let transitions = Transitions::default();
        LayerState { instance: Instance::NONE, age: 0, machine: None, weight: 1.0, layer, transitions }
    }

    /// Whether it has nothing to play, now or later.
    #[inline]
    pub fn is_idle(&self) -> bool {
        self.instance.plays_nothing() && self.transitions.is_empty() && self.machine.is_none()
    }

    /// The speed that the game set, and whether it was negative.
    #[inline]
    pub fn speed(&self) -> (u32, bool) {
        match self.machine {
            Some(machine) => (machine.speed, machine.reversed),
            None => (self.instance.speed, self.instance.head.reversed),
        }
    }

    pub fn view(&self) -> LayerView<'_> {
        let fade = FadeView { transitions: &self.transitions, behind: 0, age: self.age };
        let fade = self.transitions.is_fading().then_some(fade);
        LayerView { instance: &self.instance, fade, weight: self.weight, layer: self.layer }
    }

    #[inline]
    pub fn situation<'a>(&'a self, model: &'a Tables, params: Params<'a>) -> Situation<'a> {
        Situation { instance: &self.instance, age: self.age, model, params }
    }

    /// Every playhead, with what it fires.
    pub fn cursors(&self) -> impl Iterator<Item = EventCursor> {
        let fading = self.transitions.fading.iter().map(|fading| fading.instance.cursor(EventMask::Survivors));
        fading.chain([self.instance.cursor(EventMask::All)])
    }

    /// Points `cx` at this layer, as of the start of a step.
    #[inline]
    pub fn attach(&self, cx: &mut Context<'_>) {
        cx.layer = self.layer;
        cx.tick = 0;
        cx.matched = 0;
        cx.patterns = self.machine.map_or(&[], |machine| machine.patterns(cx.model));
    }

    /// Reports that the machine's state is entered or left, if there is a machine.
    pub fn report_state(&self, kind: Kind, cx: &mut Context<'_>) {
        if let Some(machine) = &self.machine {
            machine.report(kind, cx);
        }
    }

    /// Starts `request` in place of all that the layer was doing.
    pub fn play(&mut self, request: &PlayRequest, cx: &mut Context<'_>) {
        let Some(index) = request.machine else {
            cx.patterns = &[];
            return self.switch(None, request, cx);
        };
        self.enter(MachineState::new(index, request, cx.model), request, cx);
    }

    /// Sends its machine, if it has one, to `state`. The machine keeps its speed, its triggers and its draws.
    pub fn go_to(&mut self, state: u16, fade: Ticks, cx: &mut Context<'_>) {
        if let Some(machine) = self.machine {
            let machine = MachineState { state, matched: 0, chain: 0, ..machine };
            self.enter(machine, &PlayRequest { fade, ..PlayRequest::NOTHING }, cx);
        }
    }

    /// Enters the present state of `machine`, starting and fading as `like` does.
    fn enter(&mut self, mut machine: MachineState, like: &PlayRequest, cx: &mut Context<'_>) {
        cx.patterns = machine.patterns(cx.model);
        let request = machine.enter(like, cx);
        self.switch(Some(machine), &request, cx);
    }

    /// Replaces the instance, fading from it if `request` says so, and the machine's state. Nothing stays queued.
    pub fn switch(&mut self, machine: Option<MachineState>, request: &PlayRequest, cx: &mut Context<'_>) {
        let mut instance = Instance::new(request, cx.model, cx.params);
        let synced = request.synced && start_in_step(&mut instance, &self.instance, cx.model);
        self.transitions.queued = None;
        self.transitions.start_fade(&self.instance, self.age, request, synced, cx);
        self.instance.interrupt(cx);
        self.report_state(Kind::Exited, cx);
        self.instance = instance;
        self.age = 0;
        self.machine = machine;
        cx.matched = 0;
        self.retime(cx.model);
        self.report_state(Kind::Entered, cx);
    }

    /// Sets the speed, and the direction unless the speed is 0.
    pub fn set_speed(&mut self, rate: i32, cx: &mut Context<'_>) {
        let mut speed = rate.unsigned_abs();
        let mut reversed = if rate == 0 { self.speed().1 } else { rate < 0 };
        if let Some(machine) = &mut self.machine {
            machine.speed = speed;
            machine.reversed = reversed;
            if machine.state(cx.model).ignores_player_speed {
                return;
            }
            (speed, reversed) = machine.pace(cx.model);
        }
        self.set_pace(speed, reversed, cx);
    }

    /// Sets the speed and direction of the instance, and of what keeps in step with it.
    fn set_pace(&mut self, speed: u32, reversed: bool, cx: &mut Context<'_>) {
        let turns = reversed != self.instance.head.reversed;
        self.instance.set_speed(speed, reversed, EventMask::All, cx);
        for fading in self.transitions.fading.iter_mut().filter(|fading| fading.synced) {
            fading.instance.set_speed(speed, fading.instance.head.reversed != turns, EventMask::Survivors, cx);
        }
        self.retime(cx.model);
    }

    pub fn seek(&mut self, time: i64, cx: &mut Context<'_>) {
        let before = self.instance.cursor(EventMask::All);
        let head = &mut self.instance.head;
        head.place(time, head.is_backward());
        if !(before.head.is_finished() && head.is_finished()) {
            head.stage = Stage::Moving;
        }
        cx.change_ranges(before, self.instance.cursor(EventMask::All), EndReason::Seek);
    }

    /// Takes up the parameters, as a step starts: a state's speed, and then a blend's weights.
    #[inline]
    pub fn follow_params(&mut self, cx: &mut Context<'_>) {
        if let Some(machine) = &mut self.machine
            && machine.follow_speed_param(cx.model, cx.params)
        {
            let (speed, reversed) = machine.pace(cx.model);
            self.set_pace(speed, reversed, cx);
        }
        self.reweigh(cx);
    }

    /// Takes a blend's weights from the parameters.
    #[inline]
    pub fn reweigh(&mut self, cx: &mut Context<'_>) {
        let before = self.instance.cursor(EventMask::All);
        let was_parked = self.instance.parked.member();
        if self.instance.reweigh(cx.model, cx.params) {
            // A locomotion blend that stops or sets off has parked the playhead that the others were in step with.
            if self.instance.parked.member() != was_parked {
                self.transitions.end_sync();
            }
            let after = self.instance.cursor(EventMask::All);
            if after.mask != before.mask || after.head != before.head {
                cx.change_ranges(before, after, EndReason::Switch);
            }
            self.retime(cx.model);
        }
    }

    /// Sets every playhead's rate, after a change to anything that those depend on.
    #[inline]
    pub fn retime(&mut self, model: &Tables) {
        self.transitions.retime(&mut self.instance, self.age, model);
    }

    /// Hands the machine the patterns that matched on this very tick.
    #[inline]
    pub fn note_matches(&mut self, cx: &mut Context<'_>) {
        if let Some(machine) = &mut self.machine
            && cx.matched_at == cx.tick
        {
            machine.matched |= std::mem::take(&mut cx.matched);
        }
    }

    /// When it has to be woken, if the step moves its instance's playhead and crosses that one's markers meanwhile.
    ///
    /// It leaves out two things that the step watches for itself: the first move of a poised playhead, and a change of
    /// leader.
    #[inline]
    pub fn next_wake(&self, model: &Tables, params: Params<'_>) -> Wake {
        let mut wake = Wake::NEVER;
        if let Some(distance) = self.instance.head.until_finish().filter(|_| !self.instance.head.is_finished()) {
            wake.by(Wait::distance(distance));
        }
        wake.by(Wait::Ticks(self.transitions.next_change(self.age)));
        for fading in self.transitions.fading.iter().filter(|fading| fading.instance.has_survivors(model)) {
            wake.by(Wait::Ticks(fading.instance.next_marker(model)));
        }
        if let Some(machine) = self.machine {
            machine.for_each_wait(self.situation(model, params), |wait| wake.by(wait));
        }
        wake
    }

    /// Ends every open range.
    pub fn close_ranges(&self, reason: EndReason, cx: &mut Context<'_>) {
        for cursor in self.cursors() {
            cx.change_ranges(cursor, EventCursor::NONE, reason);
        }
    }

    /// Reports the `Begin` of every open range. The machine has seen them already, and doesn't again.
    pub fn reopen_ranges(&self, cx: &mut Context<'_>) {
        let patterns = std::mem::take(&mut cx.patterns);
        for cursor in self.cursors() {
            cx.change_ranges(EventCursor::NONE, cursor, EndReason::Completed);
        }
        cx.patterns = patterns;
    }
}
