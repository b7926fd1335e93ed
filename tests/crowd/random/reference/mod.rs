//! The rules of docs/events.md and docs/blending.md, done the slow way: an object per player, moved one tick at a time.

mod head;

use super::{
    run::{Frame, Line, View},
    script::{Action, Command, Cue, Script},
    world::{LAYERS, ONE, Test, TransitionSpec, What, World},
};
use head::{Head, Out};
use throng::{EndReason, Kind};

struct Machine {
    index: usize,
    state: usize,
    /// The speed that the game set, and whether its direction is backward.
    rate: i64,
    backward: bool,
    triggered: bool,
    /// How many states in a row lasted one tick.
    chain: u32,
}

#[derive(Default)]
struct Layer<'a> {
    head: Option<Head<'a>>,
    /// Oldest first, each with its part of what fades out.
    outgoing: Vec<(Option<Head<'a>>, f64)>,
    fade: u32,
    age: u32,
    queued: Option<Cue>,
    machine: Option<Machine>,
    /// Which outgoing clip to drop came down to rounding, which the rules leave open.
    unsure: bool,
}

#[derive(Default)]
struct Player<'a> {
    layers: [Layer<'a>; LAYERS.len()],
    paused: bool,
    x: f32,
}

fn close(head: &mut Option<Head<'_>>, why: EndReason, out: &mut Out<'_>) {
    head.iter_mut().for_each(|head| head.close(head.is_backward(), why, out, |_, _| false));
}

impl<'a> Layer<'a> {
    fn is_finished(&self) -> bool {
        self.head.as_ref().is_none_or(Head::is_finished)
    }

    fn report_state(machine: Option<&Machine>, kind: Kind, out: &mut Out<'_>) {
        machine.inspect(|machine| _ = out.push(kind, None, Some(machine.state), false));
    }

    fn play(&mut self, world: &'a World, cue: Cue, out: &mut Out<'_>) {
        let (leaving, rate, backward) = (self.machine.take(), cue.rate.abs(), cue.rate < 0);
        if let What::Machine(index) = cue.what {
            self.machine = Some(Machine { index, state: 0, rate, backward, triggered: false, chain: 0 });
        }
        self.switch(world, cue, out);
        Layer::report_state(leaving.as_ref(), Kind::Exited, out);
        Layer::report_state(self.machine.as_ref(), Kind::Entered, out);
    }

    /// The rate of the machine's state, and whether it is backward.
    fn pace(world: &World, machine: &Machine) -> (i64, bool) {
        let own = world.machines[machine.index].states[machine.state].rate;
        (((own.abs() * machine.rate + ONE / 2) / ONE).min(1_000 * ONE), machine.backward != (own < 0))
    }

    /// Starts `cue`, or the machine's state if there is a machine.
    fn switch(&mut self, world: &'a World, mut cue: Cue, out: &mut Out<'_>) {
        let mut backward = cue.rate < 0;
        if let Some(machine) = &self.machine {
            let state = &world.machines[machine.index].states[machine.state];
            (cue.what, cue.mode, (cue.rate, backward)) = (state.what, state.mode, Layer::pace(world, machine));
        }
        let why = if cue.what == What::Nothing { EndReason::Stop } else { EndReason::Switch };
        let interrupted = self.head.as_ref().filter(|head| !head.is_finished());
        let interrupted = interrupted.map(|head| (head.clip, head.is_backward()));
        self.fade_out(cue.fade, why, out);
        interrupted.inspect(|&(clip, backward)| _ = out.push(Kind::Interrupted, Some(clip), None, backward));
        if let What::Clip(clip) = cue.what {
            self.head = Some(Head::new(clip, &world.clips[clip], &cue, backward));
        }
        (self.fade, self.age, self.queued) = (cue.fade, 0, None);
    }

    fn fade_out(&mut self, fade: u32, why: EndReason, out: &mut Out<'_>) {
        let progress = if self.outgoing.is_empty() { 1.0 } else { f64::from(self.age) / f64::from(self.fade) };
        self.outgoing.iter_mut().for_each(|(_, weight)| *weight *= 1.0 - progress);
        self.outgoing.push((self.head.take(), progress));
        let mut weights: Vec<f64> = self.outgoing.iter().map(|(_, weight)| *weight).collect();
        weights.sort_by(f64::total_cmp);
        let dropped = if weights.len() > 4 { weights[0] } else { 0.0 };
        let near = |weight: &&f64| **weight > dropped - 2e-3 && **weight < dropped + 2e-3 && **weight > 0.0;
        self.unsure |= fade > 0 && weights.iter().filter(near).count() > usize::from(dropped > 0.0);
        self.outgoing.retain_mut(|(head, weight)| {
            let stays = fade > 0 && *weight > dropped;
            if let Some(head) = head {
                head.close(head.is_backward(), why, out, |_, event| stays && event.survives);
                head.outgoing = true;
            }
            stays
        });
        self.outgoing.iter_mut().for_each(|(_, weight)| *weight /= 1.0 - dropped);
    }

    fn set_speed(&mut self, world: &World, rate: i64, out: &mut Out<'_>) {
        let mut pace = (rate.abs(), (rate != 0).then_some(rate < 0));
        if let Some(machine) = &mut self.machine {
            (machine.rate, machine.backward) = (pace.0, pace.1.unwrap_or(machine.backward));
            let (rate, backward) = Layer::pace(world, machine);
            pace = (rate, Some(backward));
        }
        if let Some(head) = &mut self.head {
            head.rate = pace.0;
            if pace.1 == Some(head.direction > 0) {
                head.reverse(out);
            }
        }
    }

    fn tick(&mut self, out: &mut Out<'_>) {
        let heads = self.outgoing.iter_mut().map(|(head, _)| head).chain([&mut self.head]);
        heads.flatten().for_each(|head| head.travel(head.rate, out));
        self.age += 1;
        if self.age >= self.fade {
            self.outgoing.drain(..).for_each(|(mut head, _)| close(&mut head, EndReason::Switch, out));
        }
    }

    fn holds(&self, test: Test, machine: &Machine, x: f32) -> bool {
        let head = self.head.as_ref();
        match test {
            Test::Above(value) => x > value,
            Test::Below(value) => x < value,
            Test::Trigger => machine.triggered,
            Test::Event(name) => head.is_some_and(|head| head.fired.contains(&name)),
            Test::Finished => self.is_finished(),
            Test::Laps(laps) => head.is_some_and(|head| head.laps().abs() >= laps.into()),
            Test::Played(ticks) => self.age >= ticks,
            Test::Left(ticks) => head.filter(|head| !head.is_finished()).is_none_or(|head| match head.to_end() {
                // What has not finished has at least a tick to go.
                Some(end) => end.max(1) <= head.rate * i64::from(ticks),
                None => head.left() <= head.rate * i64::from(ticks.max(1)),
            }),
        }
    }

    /// Starts the queued clip or takes a transition, if one is due.
    fn react(&mut self, world: &'a World, x: f32, out: &mut Out<'_>) {
        if let Some(cue) = self.queued.filter(|_| self.is_finished()) {
            return self.play(world, cue, out);
        }
        let Some(machine) = self.machine.as_ref().filter(|_| self.age > 0) else { return };
        let is_due = |transition: &&TransitionSpec| {
            transition.from.map_or(transition.to != machine.state, |from| from == machine.state)
                && transition.tests.iter().all(|&test| self.holds(test, machine, x))
        };
        let due = world.machines[machine.index].transitions.iter().find(is_due);
        self.head.iter_mut().for_each(|head| head.fired.clear());
        let (Some(transition), Some(machine)) = (due, &mut self.machine) else { return };
        let leaving = std::mem::replace(&mut machine.state, transition.to);
        machine.triggered &= !transition.tests.contains(&Test::Trigger);
        machine.chain = if self.age == 1 { machine.chain + 1 } else { 0 };
        let fade = if machine.chain > 8 { 0 } else { transition.fade };
        self.switch(world, Cue { fade, ..Cue::NOTHING }, out);
        out.push(Kind::Exited, None, Some(leaving), false);
        out.push(Kind::Entered, None, Some(transition.to), false);
    }

    fn view(&self, who: usize, layer: usize) -> View {
        let playing = self.head.as_ref().map(|head| (head.clip, head.time(), head.laps(), head.is_backward()));
        let (finished, fading) = (self.is_finished(), !self.outgoing.is_empty());
        View { who, layer, playing, finished, fading, state: self.machine.as_ref().map(|machine| machine.state) }
    }
}

impl<'a> Player<'a> {
    /// Says whether the command is accepted.
    fn obey(&mut self, world: &'a World, command: Command, lines: &mut Vec<Line>) -> bool {
        let out = &mut Out { lines, who: command.who, layer: command.layer, tick: 0 };
        let layer = &mut self.layers[command.layer];
        let place = |head: &Head<'_>, time| Some(i64::from(time) * ONE).filter(|&time| time <= head.length());
        match command.action {
            Action::Spawn(cue) | Action::Play(cue) => layer.play(world, cue, out),
            Action::Queue(cue) if layer.is_finished() => layer.play(world, cue, out),
            Action::Queue(_) if layer.head.as_ref().is_some_and(|head| head.to_end().is_none()) => return false,
            Action::Queue(cue) => layer.queued = Some(cue),
            Action::Despawn => {
                for (index, layer) in self.layers.iter_mut().enumerate() {
                    out.layer = index;
                    layer.outgoing.iter_mut().for_each(|(head, _)| close(head, EndReason::Despawn, out));
                    close(&mut layer.head, EndReason::Despawn, out);
                    Layer::report_state(layer.machine.as_ref(), Kind::Exited, out);
                }
            }
            Action::Pause(paused) => self.paused = paused,
            Action::Speed(rate) => layer.set_speed(world, rate, out),
            Action::Seek(time) => {
                return layer
                    .head
                    .as_mut()
                    .is_some_and(|head| place(head, time).map(|at| head.seek(at, out)).is_some());
            }
            Action::AdvanceTo(time) => {
                return layer
                    .head
                    .as_mut()
                    .is_some_and(|head| place(head, time).is_some_and(|at| head.advance_to(at, out)));
            }
            Action::Param(name, value) => self.x = if name == "x" { value } else { self.x },
            Action::Trigger(raised) => {
                self.layers
                    .iter_mut()
                    .flat_map(|layer| &mut layer.machine)
                    .for_each(|machine| machine.triggered = raised);
            }
            Action::Weight(_) => return command.layer > 0,
        }
        true
    }

    fn step(&mut self, world: &'a World, who: usize, ticks: u32, lines: &mut Vec<Line>) {
        for tick in (0..=ticks).filter(|_| !self.paused) {
            for (index, layer) in self.layers.iter_mut().enumerate() {
                let out = &mut Out { lines, who, layer: index, tick };
                if tick > 0 {
                    layer.tick(out);
                }
                layer.react(world, self.x, out);
            }
        }
    }
}

/// What `script` should give. The script is cut short before any round that the rules leave open.
pub fn run(world: &World, mut script: Script) -> (Script, Vec<Frame>) {
    let (mut players, mut frames) = (Vec::<Option<Player<'_>>>::new(), Vec::new());
    for (commands, ticks) in &script.0 {
        let (mut frame, mut unsure) = (Frame::default(), false);
        let is_unsure = |player: &Player<'_>| player.layers.iter().any(|layer| layer.unsure);
        for &command in commands {
            players.extend(matches!(command.action, Action::Spawn(_)).then(|| Some(Player::default())));
            let player = &mut players[command.who];
            frame.refused.push(!player.as_mut().is_some_and(|player| player.obey(world, command, &mut frame.lines)));
            unsure |= player.take_if(|_| matches!(command.action, Action::Despawn)).as_ref().is_some_and(is_unsure);
        }
        for (who, player) in players.iter_mut().enumerate().filter_map(|(who, player)| Some((who, player.as_mut()?))) {
            player.step(world, who, *ticks, &mut frame.lines);
            frame.views.extend(player.layers.iter().enumerate().map(|(index, layer)| layer.view(who, index)));
            unsure |= is_unsure(player);
        }
        if unsure {
            break;
        }
        frame.lines.sort_by_key(|line| line.who);
        frames.push(frame);
    }
    script.0.truncate(frames.len());
    (script, frames)
}
