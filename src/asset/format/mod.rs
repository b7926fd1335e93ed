//! What a pack stores, how that is checked, and the header that packs and snapshots share.

pub(crate) mod blend;
pub(crate) mod data;
mod decode;
mod encode;
pub(crate) mod envelope;
pub(crate) mod pack;
pub(crate) mod v1;
mod validate;
