//! What all blocks share in one step.

use crate::crowd::{layer::budget::Overrun, storage::catalog::Catalog};

#[derive(Clone, Copy)]
pub(super) struct Frame<'a> {
    pub catalog: &'a Catalog,
    /// The crowd's tick as the step starts.
    pub now: u64,
    pub ticks: u32,
    /// Records for each player: at least one.
    pub budget: usize,
    pub overrun: Overrun,
    /// Whether the crowd is so large that a block's columns have to be fetched while the one before it is stepped.
    pub outgrows_cache: bool,
    /// Picks the players whose storage a debug build checks.
    pub round: usize,
}

impl Frame<'_> {
    /// The crowd's tick as the step ends.
    pub fn end(self) -> u64 {
        self.now + u64::from(self.ticks)
    }
}
