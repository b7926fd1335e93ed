//! Payloads, their registry, patterns and sync keys.
//!
//! Content keeps payloads as data ([`RawPayload`]), because the tools don't know the game's types. Loading checks that
//! data against a [`Registry`] and turns it into shared Rust values and hashes, so that polling does no string work.

pub(crate) mod declaration;
pub(crate) mod fields;
mod hash;
pub(crate) mod id;
pub(crate) mod intern;
pub(crate) mod loaded;
pub(crate) mod pattern;
mod payload_type;
pub(crate) mod raw;
pub(crate) mod registry;
mod schema;
mod shape;
mod shipped;
pub(crate) mod stored;
mod trace;

pub use declaration::{MirrorRule, Payload, SyncRule};
pub use fields::Fields;
pub use id::{EventId, SyncKey};
pub(crate) use intern::Interner;
pub use pattern::Pattern;
pub(crate) use pattern::RawPattern;
pub use payload_type::PayloadType;
pub use raw::RawPayload;
pub use registry::Registry;
pub use shipped::{Foot, Footstep, Subject};
