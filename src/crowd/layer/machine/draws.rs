//! A machine's random choices: which clip a state plays, and from what phase.
//!
//! Each draw is a hash of a seed, the layer's name and a count, so it is the same on every platform and in every replay. The count
//! wraps after 256 draws. A machine that keeps drawing thus still comes full circle, and a long step can skip its cycles.

use crate::{asset::handles::Layer, player::Player};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Draws {
    /// What the game's seed came to. Without one, the player's handle serves.
    pub seed: Option<u32>,
    pub count: u8,
}

/// Any of the game's seeds, as one that a machine has room for.
pub(crate) fn short_seed(seed: u64) -> u32 {
    xxh3_64(&seed.to_le_bytes()) as u32
}

impl Draws {
    /// It goes by the layer's handle, since a patch may change the layer's position under a saved game.
    pub(super) fn next(&mut self, player: Player, layer: Layer) -> Draw {
        let seed = self.seed.map_or(player.to_bits(), u64::from);
        let draw = Draw(xxh3_64_with_seed(&[self.count], seed ^ layer.0));
        self.count = self.count.wrapping_add(1);
        draw
    }
}

/// Bits 0-23 give a phase, and bits 32-63 a pick.
#[derive(Clone, Copy)]
pub(super) struct Draw(u64);

impl Draw {
    /// From 0 up to, but not including, 1.
    pub fn phase(self) -> f32 {
        (self.0 & 0xFF_FFFF) as f32 / (1 << 24) as f32
    }

    /// One of `count` places.
    pub fn pick(self, count: usize) -> usize {
        (((self.0 >> 32) * count as u64) >> 32) as usize
    }
}
