//! A crowd's state across time and content: snapshots, their bytes, the checksum and hot reload.

pub(crate) mod manifest;
pub(crate) mod reload;
pub(crate) mod saved;
pub(crate) mod snapshot;
