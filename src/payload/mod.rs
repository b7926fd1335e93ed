//! Payloads, their registry, patterns and sync keys.
//!
//! Content keeps payloads as data ([`RawPayload`]), because the tools don't know the game's types. Loading checks that
//! data against a [`Registry`] and turns it into shared Rust values and hashes, so that polling does no string work.

mod hash;
mod id;
mod intern;
pub(crate) mod pattern;
mod payload;
pub(crate) mod raw;
mod registry;
mod schema;
mod shape;
mod shipped;
pub(crate) mod stored;
mod trace;

pub use id::{EventId, SyncKey};
pub(crate) use intern::{Interner, LoadedPayload};
pub use pattern::Pattern;
pub(crate) use pattern::RawPattern;
pub use payload::{MirrorRule, Payload, SyncRule};
pub use raw::{Fields, RawPayload};
pub use registry::{PayloadType, Registry};
pub use shipped::{Foot, Footstep, Subject};
