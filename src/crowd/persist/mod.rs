//! A crowd's state across time and content: snapshots, their bytes, the checksum and hot reload.

mod carry;
pub(crate) mod change;
pub(crate) mod checksum;
mod compare;
mod decode;
mod encode;
mod fitting;
mod header;
mod manifest;
mod mapping;
pub(crate) mod read;
pub(crate) mod reload;
pub(crate) mod restore;
pub(crate) mod snapshot;
mod v1;
mod v2;
mod write;
