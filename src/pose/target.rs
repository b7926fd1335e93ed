//! Where a kernel writes.

use crate::simd::{Rows, Upcoming};

/// Where a vector's worth of players go.
pub(super) struct Target<'a, T> {
    pub rows: Rows<'a, T>,
    /// The lanes that hold a player.
    pub players: usize,
    pub next: Upcoming,
}
