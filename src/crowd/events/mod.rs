//! The queue, its records, and the filters that choose among them.

pub(crate) mod directory;
pub(crate) mod filter;
pub(crate) mod listening;
pub(crate) mod part;
pub(crate) mod queue;
pub(crate) mod record;
