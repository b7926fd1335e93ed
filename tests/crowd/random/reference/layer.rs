//! One layer of a player: what it plays, what is queued, and its state machine.

use super::{
    fade::Fade,
    head::{Head, Out},
    machine::Machine,
    playing::Playing,
    weights::Params,
};
use crate::random::{
    run::View,
    script::Cue,
    world::{Test, TransitionSpec, What, World},
};
use throng::{EndReason, Kind};

#[derive(Default)]
pub struct Layer<'a> {
    playing: Option<Playing<'a>>,
    fade: Fade<'a>,
    age: u32,
    pub queued: Option<Cue>,
    pub machine: Option<Machine>,
}

fn report_state(machine: Option<&Machine>, kind: Kind, out: &mut Out<'_>) {
    if let Some(machine) = machine {
        out.push(kind, None, Some(machine.state), false);
    }
}

impl<'a> Layer<'a> {
    pub fn head(&self) -> Option<&Head<'a>> {
        self.playing.as_ref().map(|playing| &playing.head)
    }

    pub fn head_mut(&mut self) -> Option<&mut Head<'a>> {
        self.playing.as_mut().map(|playing| &mut playing.head)
    }

    pub fn is_finished(&self) -> bool {
        self.head().is_none_or(Head::is_finished)
    }

    /// Whether time passing can change nothing.
    pub fn is_idle(&self) -> bool {
        self.playing.is_none() && self.machine.is_none() && !self.fade.is_running()
    }

    pub fn play(&mut self, world: &'a World, cue: Cue, params: Params, out: &mut Out<'_>) {
        let leaving = self.machine.take();
        if let What::Machine(index) = cue.what {
            self.machine = Some(Machine::new(index, &cue));
        }
        self.switch(world, cue, params, out);
        report_state(leaving.as_ref(), Kind::Exited, out);
        report_state(self.machine.as_ref(), Kind::Entered, out);
    }

    /// Says whether it has a machine to send to `state`.
    pub fn go_to(&mut self, world: &'a World, state: usize, fade: u32, params: Params, out: &mut Out<'_>) -> bool {
        let Some(machine) = &mut self.machine else { return false };
        machine.chain = 0;
        self.change_state(world, state, Cue { fade, ..Cue::NOTHING }, params, out);
        true
    }

    fn change_state(&mut self, world: &'a World, state: usize, cue: Cue, params: Params, out: &mut Out<'_>) {
        let leaving = std::mem::replace(&mut self.machine.as_mut().unwrap().state, state);
        self.switch(world, cue, params, out);
        out.push(Kind::Exited, None, Some(leaving), false);
        out.push(Kind::Entered, None, Some(state), false);
    }

    pub fn despawn(&mut self, out: &mut Out<'_>) {
        self.fade.end(EndReason::Despawn, out);
        if let Some(head) = self.head_mut() {
            head.close(head.is_backward(), EndReason::Despawn, out, |_, _| false);
        }
        report_state(self.machine.as_ref(), Kind::Exited, out);
    }

    /// Starts `cue`, or the machine's state if there is a machine.
    fn switch(&mut self, world: &'a World, mut cue: Cue, params: Params, out: &mut Out<'_>) {
        let mut backward = cue.rate < 0;
        let mut phase = None;
        if let Some(machine) = &mut self.machine {
            (cue.what, phase) = machine.enter(world, out.layer, params);
            cue.mode = machine.spec(world).mode;
            cue.mirrored = machine.spec(world).mirrored;
            (cue.rate, backward) = machine.pace(world);
        }
        let mut new = Playing::new(world, &cue, backward, phase, params, out);
        cue.synced =
            cue.synced && new.as_mut().zip(self.playing.as_ref()).is_some_and(|(new, old)| new.fall_in_with(old));
        let interrupted = self.head().filter(|head| !head.is_finished()).cloned();
        let why = if cue.what == What::Nothing { EndReason::Stop } else { EndReason::Switch };
        self.fade.start(self.playing.take(), self.age, &cue, why, out);
        if let Some(head) = interrupted {
            head.push(Kind::Interrupted, None, head.is_backward(), out);
        }
        self.playing = new;
        self.age = 0;
        self.queued = None;
        self.set_rates();
    }

    fn set_rates(&mut self) {
        if let Some(playing) = &mut self.playing {
            self.fade.set_rates(playing, self.age);
        }
    }

    pub fn set_speed(&mut self, world: &World, rate: i64, out: &mut Out<'_>) {
        let mut speed = rate.abs();
        let mut backward = (rate != 0).then_some(rate < 0);
        if let Some(machine) = &mut self.machine {
            machine.rate = speed;
            machine.backward = backward.unwrap_or(machine.backward);
            if machine.spec(world).ignores_player_speed {
                return;
            }
            let pace = machine.pace(world);
            speed = pace.0;
            backward = Some(pace.1);
        }
        self.set_pace(speed, backward, out);
    }

    fn set_pace(&mut self, speed: i64, backward: Option<bool>, out: &mut Out<'_>) {
        let Some(playing) = &mut self.playing else { return };
        let turns = backward == Some(playing.head.direction > 0);
        playing.set_speed(speed, turns, out);
        for (outgoing, _) in self.fade.synced() {
            outgoing.set_speed(speed, turns, out);
        }
        self.set_rates();
    }

    /// Has a state's speed and then a blend follow their parameters, as a step starts.
    pub fn follow_params(&mut self, world: &World, params: Params, out: &mut Out<'_>) {
        if let Some(machine) = &mut self.machine
            && machine.follow(world, params)
        {
            let (speed, backward) = machine.pace(world);
            self.set_pace(speed, Some(backward), out);
        }
        let Some(playing) = &mut self.playing else { return };
        let stood = playing.stands();
        if playing.reweigh(params, out) {
            if playing.stands() != stood {
                self.fade.end_sync();
            }
            self.set_rates();
        }
    }

    pub fn tick(&mut self, out: &mut Out<'_>) {
        self.fade.tick(out);
        let handed_over = self.playing.as_mut().is_some_and(|playing| playing.tick(out));
        self.age += 1;
        if self.fade.reach(self.age, out) || handed_over {
            self.set_rates();
        }
    }

    fn holds(&self, test: Test, machine: &Machine, x: f32) -> bool {
        match test {
            Test::Above(value) => x > value,
            Test::Below(value) => x < value,
            Test::Trigger(index) => machine.triggered[index],
            Test::Event(name) => self.head().is_some_and(|head| head.fired.contains(&name)),
            Test::Finished => self.is_finished(),
            Test::Laps(laps) => self.playing.as_ref().is_some_and(|playing| playing.laps_travelled() >= laps.into()),
            Test::Played(ticks) => self.age >= ticks,
            Test::Left(ticks) => self.head().is_none_or(|head| match head.to_end() {
                _ if head.is_finished() => true,
                // What has not finished has at least a tick to go.
                Some(end) => end.max(1) <= head.rate * i64::from(ticks),
                None => head.to_seam() <= head.rate * i64::from(ticks.max(1)),
            }),
        }
    }

    /// Starts the queued clip or takes a transition, if one is due.
    pub fn react(&mut self, world: &'a World, params: Params, out: &mut Out<'_>) {
        if let Some(cue) = self.queued
            && self.is_finished()
        {
            return self.play(world, cue, params, out);
        }
        let Some(machine) = self.machine.as_ref().filter(|_| self.age > 0) else { return };
        let is_due = |transition: &&TransitionSpec| {
            transition.from.map_or(transition.to != machine.state, |from| from == machine.state)
                && transition.tests.iter().all(|&test| self.holds(test, machine, params[0]))
        };
        let due = world.machines[machine.index].transitions.iter().find(is_due);
        if let Some(head) = self.head_mut() {
            head.fired.clear();
        }
        let machine = self.machine.as_mut().unwrap();
        machine.triggered[1] = false;
        let Some(transition) = due else { return };
        machine.triggered[0] &= !transition.tests.contains(&Test::Trigger(0));
        machine.chain = if self.age == 1 { machine.chain + 1 } else { 0 };
        let cue = match machine.chain {
            ..=8 => Cue { fade: transition.fade, synced: transition.synced, ..Cue::NOTHING },
            _ => Cue::NOTHING,
        };
        self.change_state(world, transition.to, cue, params, out);
    }

    pub fn view(&self, who: usize, layer: usize) -> View {
        View {
            who,
            layer,
            playing: self.head().map(|head| (head.clip, head.time(), head.laps(), head.is_backward())),
            mirrored: self.head().is_some_and(|head| head.mirrored),
            finished: self.is_finished(),
            fading: self.fade.is_running(),
            state: self.machine.as_ref().map(|machine| machine.state),
        }
    }
}
