//! A crowd's state across time and content: snapshots, their bytes, the checksum and hot reload.

pub(crate) mod checksum;
mod decode;
mod encode;
mod fitting;
mod manifest;
pub(crate) mod read;
pub(crate) mod reload;
pub(crate) mod snapshot;
mod v1;
mod write;

use crate::asset::format::envelope::Envelope;

const SNAPSHOT: Envelope =
    Envelope { magic: *b"\x89THSAV\r\n", version: 1, what: "snapshot", maker: "Snapshot::to_bytes" };
