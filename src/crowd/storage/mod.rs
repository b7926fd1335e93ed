//! Where players and their models are kept.
//!
//! A `state` is a list of `block`s. A block has a column for each thing that its players have, and for each layer a set
//! of `layer_columns`. Loading a player turns its lanes into the [`LayerState`](super::layer::state::LayerState)s that
//! the rules work on, and storing it is the way back. docs/architecture.md has a drawing, and `invariants` says what
//! always holds.

pub(crate) mod alarms;
pub(crate) mod block;
pub(crate) mod catalog;
pub(crate) mod clock;
pub(crate) mod common;
pub(crate) mod detail;
pub(crate) mod flags;
pub(crate) mod invariants;
pub(crate) mod layer_columns;
pub(crate) mod mask;
pub(crate) mod player_row;
mod pool;
pub(crate) mod state;
