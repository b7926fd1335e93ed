//! Where players and their models are kept.

pub(crate) mod catalog;
pub(crate) mod clock;
pub(crate) mod columns;
pub(crate) mod detail;
pub(crate) mod pool;
pub(crate) mod state;
pub(crate) mod view;
