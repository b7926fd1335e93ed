//! A steered crowd: most players get a new speed and new parameters in nearly every round, from slices.

use super::{
    script::{Action, Command, Cue, Round, Script, Steering},
    world::{BLENDS, LAYERS, ONE, PARAMS, What, World, pick},
};
use fastrand::Rng;
use throng::Mode;

/// Enough neighbours to fill two of the widest vectors, and part of a third.
const PLAYERS: usize = 43;
const ROUNDS: usize = 40;

/// A live player, with the values that it was last given.
struct Agent {
    who: usize,
    rate: i64,
    params: [f32; 2],
}

impl Agent {
    /// Mostly a drift; else a stop, a turn or a jump.
    fn next_rate(&mut self, rng: &mut Rng) -> (usize, i64) {
        self.rate = match rng.u8(..60) {
            0 => 0,
            1 => -self.rate,
            2..5 => rng.i64(ONE / 2..4 * ONE),
            _ if self.rate == 0 => rng.i64(-ONE..3 * ONE),
            _ => self.rate + rng.i64(-500..=500),
        };
        (self.who, self.rate)
    }

    /// Mostly a drift; else a jump, often on to a blend's point, a tie between two, or a machine's threshold.
    /// Every third agent keeps its value between jumps, so that it is still there when its next footfall comes.
    fn next_param(&mut self, rng: &mut Rng, index: usize) -> (usize, f32) {
        self.params[index] = match rng.u8(..16) {
            0 | 1 => pick(rng, &[0.0, 0.25, 0.25, 0.375, 0.5, 0.75, 0.75, 1.0]),
            2 => 1.4 * rng.f32() - 0.2,
            _ if self.who.is_multiple_of(3) => self.params[index],
            _ => self.params[index] + 0.2 * (rng.f32() - 0.5),
        };
        (self.who, self.params[index])
    }
}

/// The agents that one call names: all of them in order, a run, a shuffled few, or some of them twice.
fn chosen(rng: &mut Rng, count: usize) -> Vec<usize> {
    let mut chosen: Vec<usize> = (0..count).collect();
    match rng.u8(..10) {
        0 => chosen = chosen.split_off(rng.usize(..count / 2)),
        1 => {
            rng.shuffle(&mut chosen);
            chosen.truncate(count * 3 / 4);
        }
        2 => (0..5).for_each(|_| chosen.insert(rng.usize(..count), rng.usize(..count))),
        _ => {}
    }
    chosen
}

/// Mostly the `usual` thing, as the neighbours play, or else a looping blend.
fn first_cue(world: &World, rng: &mut Rng, usual: What) -> Cue {
    let cue = Cue::random(world, rng, 0);
    let what = match rng.u8(..8) {
        0..4 => usual,
        4 | 5 => What::Blend(rng.usize(..BLENDS)),
        _ => return cue,
    };
    let mirrored = cue.mirrored && matches!(what, What::Blend(_));
    Cue { what, mode: Mode::Loop, rate: ONE, from: None, fade: 0, mirrored, ..cue }
}

/// A crowd in which most play one blend.
pub fn script(world: &World, seed: u64) -> Script {
    script_of(world, seed, What::Blend(seed as usize % BLENDS))
}

/// A crowd in which most play `usual`.
pub fn script_of(world: &World, seed: u64, usual: What) -> Script {
    let rng = &mut Rng::with_seed(!seed);
    let mut agents: Vec<Agent> = Vec::new();
    let mut spawned = 0;
    let round = |_| {
        let mut commands = Vec::new();
        while agents.len() < PLAYERS {
            let action = Action::Spawn(first_cue(world, rng, usual));
            commands.push(Command { who: spawned, layer: 0, action });
            agents.push(Agent { who: spawned, rate: rng.i64(ONE..3 * ONE), params: [rng.f32(), rng.f32()] });
            spawned += 1;
        }
        for _ in 0..rng.u8(..6) {
            let who = agents[rng.usize(..agents.len())].who;
            let layer = if rng.u8(..3) > 0 { 0 } else { rng.usize(1..LAYERS.len()) };
            let action = Action::random(world, rng, layer);
            agents.retain(|agent| agent.who != who || !matches!(action, Action::Despawn));
            commands.push(Command { who, layer, action });
        }
        let rates = chosen(rng, agents.len()).into_iter().map(|at| agents[at].next_rate(rng));
        let mut steering = vec![Steering::Rates(rates.collect())];
        for index in 0..PARAMS.len() {
            let values = chosen(rng, agents.len()).into_iter().map(|at| agents[at].next_param(rng, index));
            steering.push(Steering::Param(index, values.collect()));
        }
        steering.retain(|_| rng.u8(..8) > 0);
        rng.shuffle(&mut steering);
        Round { commands, steering, ticks: pick(rng, &[50, 50, 50, 50, 50, 50, 0, 1, 21, 300]) }
    };
    Script((0..ROUNDS).map(round).collect())
}
