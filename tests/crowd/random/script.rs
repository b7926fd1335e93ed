//! Random commands and steps. They are made blind, so some get refused, and that is part of the outcome.

use super::world::{CLIPS, LAYERS, ONE, PARAMS, STATES, TRIGGERS, What, World, pick};
use fastrand::Rng;
use throng::{Crowd, Easing, Mode, Play, Player, Result, StateId, Ticks};

const EASINGS: [Easing; 4] = [Easing::Linear, Easing::In, Easing::Out, Easing::Smooth];

#[derive(Clone, Copy, Debug)]
pub struct Cue {
    pub what: What,
    pub mode: Mode,
    pub rate: i64,
    pub from: Option<u32>,
    pub fade: u32,
    pub easing: Easing,
    pub synced: bool,
    pub mirrored: bool,
    /// For a machine: the state that it starts in, and the seed of its draws.
    pub state: usize,
    pub seed: u64,
}

#[derive(Clone, Copy, Debug)]
pub enum Action {
    /// Adds the next player.
    Spawn(Cue),
    Despawn,
    Play(Cue),
    Queue(Cue),
    Pause(bool),
    Speed(i64),
    Seek(u32),
    AdvanceTo(u32),
    /// Sets one of [`PARAMS`].
    Param(usize, f32),
    /// Raises or lowers one of [`TRIGGERS`].
    Trigger(usize, bool),
    GoTo {
        state: usize,
        fade: u32,
    },
    Weight(f32),
}

#[derive(Clone, Copy, Debug)]
pub struct Command {
    /// The player, counted in order of spawning. It is also the player's tag.
    pub who: usize,
    pub layer: usize,
    pub action: Action,
}

/// One call of `set_speeds` or `set_params`. Each value comes with its player, counted in order of spawning.
pub enum Steering {
    Rates(Vec<(usize, i64)>),
    Param(usize, Vec<(usize, f32)>),
}

impl Steering {
    /// The same, said to one player at a time.
    pub fn commands(&self) -> Vec<Command> {
        let command = |who, action| Command { who, layer: 0, action };
        match self {
            Steering::Rates(rates) => rates.iter().map(|&(who, rate)| command(who, Action::Speed(rate))).collect(),
            Steering::Param(index, values) => {
                values.iter().map(|&(who, value)| command(who, Action::Param(*index, value))).collect()
            }
        }
    }

    pub fn apply(&self, world: &World, crowd: &mut Crowd, players: &[Player]) {
        match self {
            Steering::Rates(rates) => {
                let (players, speeds): (Vec<_>, Vec<_>) =
                    rates.iter().map(|&(who, rate)| (players[who], speed(rate))).unzip();
                crowd.set_speeds(&players, &speeds).unwrap();
            }
            Steering::Param(index, values) => {
                let (players, values): (Vec<_>, Vec<_>) =
                    values.iter().map(|&(who, value)| (players[who], value)).unzip();
                crowd.set_params(&players, world.model.param(PARAMS[*index]).unwrap(), &values).unwrap();
            }
        }
    }
}

/// Some commands, then some calls that take slices, and then a step.
pub struct Round {
    pub commands: Vec<Command>,
    pub steering: Vec<Steering>,
    pub ticks: u32,
}

pub struct Script(pub Vec<Round>);

impl Cue {
    pub const NOTHING: Cue = Cue {
        what: What::Nothing,
        mode: Mode::Once,
        rate: ONE,
        from: None,
        fade: 0,
        easing: Easing::Linear,
        synced: false,
        mirrored: false,
        state: 0,
        seed: 0,
    };

    pub fn random(world: &World, rng: &mut Rng, layer: usize) -> Cue {
        let style = world.style;
        let what =
            if layer < world.machines.len() && rng.u8(..4) == 0 { What::Machine(layer) } else { style.what(rng) };
        let from = match what {
            What::Clip(clip @ ..CLIPS) => {
                let length = world.clips[clip].length;
                [None, None, Some(0), Some(length), Some(rng.u32(..=length / style.grain) * style.grain)]
                    [rng.usize(..5)]
            }
            What::Clip(_) | What::Blend(_) => rng.bool().then(|| rng.u32(..=style.grain)),
            _ => None,
        };
        Cue {
            what,
            mode: style.mode(rng),
            rate: style.rate(rng),
            from,
            fade: style.fade(rng),
            easing: if style.rich { pick(rng, &EASINGS) } else { Easing::Linear },
            synced: style.rich && rng.bool(),
            mirrored: style.rich && rng.bool() && matches!(what, What::Clip(_) | What::Blend(_)),
            state: if rng.bool() { 0 } else { rng.usize(..STATES) },
            seed: rng.u64(..),
        }
    }

    fn play(self, world: &World) -> Play {
        let model = &world.model;
        let play = match self.what {
            What::Nothing => Play::nothing().model(model),
            What::Clip(clip) => Play::new(model.clip_at(clip).unwrap()).mode(self.mode),
            What::Blend(blend) => Play::new(model.blend(&blend.to_string()).unwrap()).mode(self.mode),
            What::Machine(machine) => {
                let play = Play::new(model.machine(&machine.to_string()).unwrap()).seed(self.seed);
                if self.state == 0 { play } else { play.in_state(state_id(self.state)) }
            }
        };
        let play = play.speed(speed(self.rate)).fade(Ticks(self.fade)).easing(self.easing);
        let play = self.from.map_or(play, |from| play.starting_at(Ticks(from)));
        play.synced(self.synced).mirrored(self.mirrored)
    }
}

fn state_id(state: usize) -> StateId {
    StateId::new(&state.to_string())
}

pub fn speed(rate: i64) -> f32 {
    (rate as f64 / ONE as f64) as f32
}

impl Action {
    pub fn random(world: &World, rng: &mut Rng, layer: usize) -> Action {
        let (style, value) = (world.style, pick(rng, &[0.0, 0.25, 0.4, 0.5, 0.7, 1.0]));
        let time = rng.u32(..24).min(rng.u32(..24)) * style.grain;
        match rng.u8(..33) {
            0 => Action::Despawn,
            1..7 => Action::Play(Cue::random(world, rng, layer)),
            7..10 => Action::Queue(Cue::random(world, rng, layer)),
            10..13 => Action::Pause(rng.u8(..3) == 0),
            13..17 => Action::Speed(style.rate(rng)),
            17..19 => Action::Seek(time),
            19..21 => Action::AdvanceTo(time),
            21..25 => Action::Param(pick(rng, &[0, 0, 1]), value),
            25 => Action::Param(rng.usize(..2), pick(rng, &[-1.0, -0.25, 1.5, 3.0])),
            26..30 => Action::Trigger(rng.usize(..2), rng.u8(..4) > 0),
            30 | 31 => Action::GoTo { state: rng.usize(..STATES), fade: style.fade(rng) },
            _ => Action::Weight(value),
        }
    }
}

impl Script {
    pub fn random(world: &World, seed: u64) -> Script {
        let (rng, span) = (&mut Rng::with_seed(!seed), world.style.span);
        let (mut live, mut spawned) = (Vec::new(), 0);
        let round = |_| {
            let mut commands = Vec::new();
            while live.len() < 6 {
                commands.push(Command { who: spawned, layer: 0, action: Action::Spawn(Cue::random(world, rng, 0)) });
                live.push(spawned);
                spawned += 1;
            }
            for _ in 0..rng.u8(..10) {
                let who = if live.is_empty() || rng.u8(..30) == 0 { rng.usize(..spawned) } else { pick(rng, &live) };
                let layer = if rng.u8(..3) > 0 { 0 } else { rng.usize(1..LAYERS.len()) };
                let action = Action::random(world, rng, layer);
                live.retain(|&other| other != who || !matches!(action, Action::Despawn));
                commands.push(Command { who, layer, action });
            }
            let ticks = [0, 1, rng.u32(..span / 4), rng.u32(..span / 4), rng.u32(..span), span][rng.usize(..6)];
            Round { commands, steering: Vec::new(), ticks }
        };
        Script((0..30).map(round).collect())
    }

    /// The same, with two of the players starting a long fade in most rounds, and now and then a hitch.
    pub fn rapid_fades(world: &World, seed: u64) -> Script {
        let rng = &mut Rng::with_seed(seed ^ 0xfade);
        let span = world.style.span;
        let mut script = Script::random(world, seed);
        for (number, round) in script.0.iter_mut().enumerate() {
            for who in 0..2 {
                let cue = Cue { fade: rng.u32(span..20 * span), ..Cue::random(world, rng, 0) };
                if rng.u8(..8) > 0 {
                    round.commands.push(Command { who, layer: 0, action: Action::Play(cue) });
                }
            }
            if number % 12 == 11 {
                round.ticks = 12 * span;
            }
        }
        script
    }
}

impl Command {
    pub fn apply(self, world: &World, crowd: &mut Crowd, players: &mut Vec<Player>) -> Result<()> {
        if let Action::Spawn(cue) = self.action {
            players.push(crowd.spawn(cue.play(world).tag(self.who as u64)).unwrap());
        }
        let player = players[self.who];
        let target = (player, world.layer(self.layer));
        match self.action {
            Action::Spawn(_) => Ok(()),
            Action::Despawn => crowd.despawn(player),
            Action::Play(cue) => crowd.play(target, cue.play(world)),
            Action::Queue(cue) => crowd.queue(target, cue.play(world)),
            Action::Pause(true) => crowd.pause(player),
            Action::Pause(false) => crowd.resume(player),
            Action::Speed(rate) => crowd.set_speed(target, speed(rate)),
            Action::Seek(time) => crowd.seek(target, Ticks(time)),
            Action::AdvanceTo(time) => crowd.advance_to(target, Ticks(time)),
            Action::Param(index, value) => crowd.set_param(player, world.model.param(PARAMS[index])?, value),
            Action::Trigger(index, true) => crowd.trigger(player, world.model.trigger(TRIGGERS[index])?),
            Action::Trigger(index, false) => crowd.reset_trigger(player, world.model.trigger(TRIGGERS[index])?),
            Action::GoTo { state, fade } => crowd.go_to_state(target, state_id(state), Ticks(fade)),
            Action::Weight(weight) => crowd.set_layer_weight(target, weight),
        }
    }
}
