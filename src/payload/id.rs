//! Names as 64-bit hashes, which depend on neither the platform nor the order of loading.

use bytemuck::{Pod, Zeroable};
use xxhash_rust::const_xxh3::xxh3_64;

/// The name of an event or a track, as a number that is the same in every library and on every platform.
///
/// ```
/// const FOOTSTEP: throng::EventId = throng::EventId::new("Footstep");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct EventId(u64);

impl EventId {
    /// The id of `name`. Case matters, and nothing checks that any clip uses the name.
    pub const fn new(name: &str) -> EventId {
        EventId(xxh3_64(name.as_bytes()))
    }

    /// The id as a number: the XXH3 hash of the name's UTF-8.
    pub const fn to_bits(self) -> u64 {
        self.0
    }
}

impl From<&str> for EventId {
    fn from(name: &str) -> EventId {
        EventId::new(name)
    }
}

/// What a sync marker stands for. Clips are aligned on markers whose keys are equal, whatever their payloads' types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SyncKey(pub(super) u64);

impl SyncKey {
    /// The key as a number, which is the same on every platform.
    pub const fn to_bits(self) -> u64 {
        self.0
    }
}
