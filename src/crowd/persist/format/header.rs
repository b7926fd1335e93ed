//! What tells a snapshot's bytes from any others.

use crate::asset::format::envelope::Envelope;

pub(crate) const SNAPSHOT: Envelope =
    Envelope { magic: *b"\x89THSAV\r\n", version: 2, what: "snapshot", maker: "Snapshot::to_bytes" };
