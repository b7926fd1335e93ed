//! A running state machine: its speed, and the choices that its states make.

use super::weights::Params;
use crate::random::{
    script::Cue,
    world::{LAYERS, ONE, StateSpec, What, World},
};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

pub struct Machine {
    pub index: usize,
    pub state: usize,
    /// The speed that the game set, and whether its direction is backward.
    pub rate: i64,
    pub backward: bool,
    pub triggered: [bool; 2],
    /// How many states in a row lasted one tick.
    pub chain: u32,
    /// The value of the state's speed parameter without its sign, and whether it was last negative.
    multiplier: (i64, bool),
    seed: u64,
    draws: u64,
}

fn product(a: i64, b: i64) -> i64 {
    ((a * b + ONE / 2) / ONE).min(1_000 * ONE)
}

impl Machine {
    pub fn new(index: usize, cue: &Cue) -> Machine {
        Machine {
            index,
            state: cue.state,
            rate: cue.rate.abs(),
            backward: cue.rate < 0,
            triggered: [false; 2],
            chain: 0,
            multiplier: (ONE, false),
            seed: cue.seed,
            draws: 0,
        }
    }

    pub fn spec<'a>(&self, world: &'a World) -> &'a StateSpec {
        &world.machines[self.index].states[self.state]
    }

    /// The rate of its state, and whether that is backward.
    pub fn pace(&self, world: &World) -> (i64, bool) {
        let spec = self.spec(world);
        let (rate, backward) = if spec.ignores_player_speed { (ONE, false) } else { (self.rate, self.backward) };
        let (multiplier, negative) = self.multiplier;
        (product(rate, product(spec.rate.abs(), multiplier)), backward ^ negative ^ (spec.rate < 0))
    }

    /// Reads its state's speed parameter, and says whether that has changed.
    pub fn follow(&mut self, world: &World, params: Params) -> bool {
        let Some(index) = self.spec(world).speed_param else { return false };
        let rate = (f64::from(params[index]) * ONE as f64).round() as i64;
        let before = self.multiplier;
        self.multiplier = (rate.abs(), if rate == 0 { before.1 } else { rate < 0 });
        self.multiplier != before
    }

    /// What its state plays this time, and the phase that it starts at if that is random.
    pub fn enter(&mut self, world: &World, layer: usize, params: Params) -> (What, Option<f64>) {
        self.multiplier = (ONE, false);
        self.follow(world, params);
        let spec = self.spec(world);
        if spec.choices.len() == 1 && !spec.random_phase {
            return (spec.choices[0], None);
        }
        // Recorded games replay only while this hash stays as it is.
        let seed = xxh3_64(&self.seed.to_le_bytes()) % (1 << 32);
        let layer_name = if layer == 0 { 0 } else { xxh3_64(LAYERS[layer].as_bytes()) };
        let draw = xxh3_64_with_seed(&[(self.draws % 256) as u8], seed ^ layer_name);
        self.draws += 1;
        let fraction = |bits: u64, count: u32| (bits % (1 << count)) as f64 / (1u64 << count) as f64;
        let choice = (fraction(draw >> 32, 32) * spec.choices.len() as f64) as usize;
        (spec.choices[choice], spec.random_phase.then_some(fraction(draw, 24)))
    }
}
