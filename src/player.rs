//! The handle to one character.

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};
use std::fmt;

/// One character in a crowd. After a despawn the handle is stale for good, though its slot is used again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable, Serialize, Deserialize)]
#[repr(C)]
pub struct Player {
    pub(crate) slot: u32,
    /// Odd while the slot is in use, so a zeroed handle is never valid.
    pub(crate) generation: u32,
}

impl Player {
    /// A small number that no other live player has, to index the game's own arrays with.
    pub fn slot(self) -> usize {
        self.slot as usize
    }

    /// The handle as one number, for scripts and saved games.
    pub fn to_bits(self) -> u64 {
        u64::from(self.generation) << 32 | u64::from(self.slot)
    }

    /// The handle that [`Player::to_bits`] gave this number for.
    pub fn from_bits(bits: u64) -> Player {
        Player { slot: bits as u32, generation: (bits >> 32) as u32 }
    }
}

impl fmt::Display for Player {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "player {} (generation {})", self.slot, self.generation)
    }
}
