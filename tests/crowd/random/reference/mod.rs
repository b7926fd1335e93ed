//! The rules of docs/events.md, blending.md and locomotion.md, done the slow way: an object per player, moved one tick at a
//! time.
//!
//! It has no poses and no root motion. Times are compared exactly, so it rounds weights and rates where the product does.

mod fade;
mod gait;
mod head;
mod layer;
mod machine;
mod playing;
mod strides;
mod weights;

use super::{
    run::{Frame, Line},
    script::{Action, Command, Script},
    world::{LAYERS, ONE, World},
};
use head::{Head, Out};
use layer::Layer;
use weights::Params;

#[derive(Default)]
struct Player<'a> {
    layers: [Layer<'a>; LAYERS.len()],
    paused: bool,
    params: Params,
}

/// `time` as a place in the clip of `head`, if it is one.
fn place(head: &Head<'_>, time: u32) -> Option<i64> {
    Some(i64::from(time) * ONE).filter(|&time| time <= head.length())
}

impl<'a> Player<'a> {
    /// Says whether the command is accepted.
    fn obey(&mut self, world: &'a World, command: Command, lines: &mut Vec<Line>) -> bool {
        let out = &mut Out { lines, who: command.who, layer: command.layer, tick: 0 };
        let layer = &mut self.layers[command.layer];
        match command.action {
            Action::Spawn(cue) | Action::Play(cue) => layer.play(world, cue, self.params, out),
            Action::Queue(cue) if layer.is_finished() => layer.play(world, cue, self.params, out),
            Action::Queue(_) if layer.head().is_some_and(|head| head.to_end().is_none()) => return false,
            Action::Queue(cue) => layer.queued = Some(cue),
            Action::Despawn => {
                for (index, layer) in self.layers.iter_mut().enumerate() {
                    out.layer = index;
                    layer.despawn(out);
                }
            }
            Action::Pause(paused) => self.paused = paused,
            Action::Speed(rate) => layer.set_speed(world, rate, out),
            Action::Seek(time) => {
                let Some(head) = layer.head_mut() else { return false };
                let Some(at) = place(head, time) else { return false };
                head.seek(at, out);
            }
            Action::AdvanceTo(time) => {
                let Some(head) = layer.head_mut() else { return false };
                return place(head, time).is_some_and(|at| head.advance_to(at, out));
            }
            Action::Param(index, value) => self.params[index] = value,
            Action::GoTo { state, fade } => return layer.go_to(world, state, fade, self.params, out),
            Action::Trigger(index, raised) => {
                for machine in self.layers.iter_mut().flat_map(|layer| &mut layer.machine) {
                    machine.triggered[index] = raised;
                }
            }
            Action::Weight(_) => return command.layer > 0,
        }
        true
    }

    fn step(&mut self, world: &'a World, who: usize, ticks: u32, lines: &mut Vec<Line>) {
        let start = lines.len();
        for (index, layer) in self.layers.iter_mut().enumerate().filter(|(_, layer)| !layer.is_idle()) {
            let out = &mut Out { lines, who, layer: index, tick: 0 };
            layer.follow_params(world, self.params, out);
            if self.paused {
                continue;
            }
            layer.react(world, self.params, out);
            while out.tick < ticks {
                out.tick += 1;
                layer.tick(out);
                layer.react(world, self.params, out);
            }
        }
        lines[start..].sort_by_key(|line| line.tick);
    }
}

/// What `script` should give.
pub fn run(world: &World, script: &Script) -> Vec<Frame> {
    let mut players: Vec<Option<Player<'_>>> = Vec::new();
    let mut frames = Vec::new();
    for round in &script.0 {
        let mut frame = Frame::default();
        for &command in &round.commands {
            if let Action::Spawn(_) = command.action {
                players.push(Some(Player::default()));
            }
            let player = &mut players[command.who];
            frame.refused.push(!player.as_mut().is_some_and(|player| player.obey(world, command, &mut frame.lines)));
            if let Action::Despawn = command.action {
                *player = None;
            }
        }
        for command in round.steering.iter().flat_map(|steering| steering.commands()) {
            players[command.who].as_mut().unwrap().obey(world, command, &mut frame.lines);
        }
        for (who, player) in players.iter_mut().enumerate() {
            let Some(player) = player else { continue };
            player.step(world, who, round.ticks, &mut frame.lines);
            frame.views.extend(player.layers.iter().enumerate().map(|(index, layer)| layer.view(who, index)));
        }
        frame.lines.sort_by_key(|line| line.who);
        frames.push(frame);
    }
    frames
}
