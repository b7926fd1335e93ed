//! A crowd's state across time and content: snapshots, their bytes, the checksum and hot reload.
//!
//! `format` has the stored types, and `matching` finds what they name in a model that may have changed. The other modules
//! are the operations, and use both.

pub(crate) mod checksum;
mod format;
pub(crate) mod matching;
pub(crate) mod read;
pub(crate) mod reload;
pub(crate) mod restore;
pub(crate) mod snapshot;
mod write;
