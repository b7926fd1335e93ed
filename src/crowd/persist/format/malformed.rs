//! The error for bytes whose checksums are right, but that no crowd can have written.

use crate::error::{Error, Result};

pub(crate) fn malformed(why: &str) -> Error {
    Error::Snapshot(format!("the snapshot is malformed: {why}"))
}

pub(crate) fn require(holds: bool, otherwise: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(malformed(otherwise)) }
}
