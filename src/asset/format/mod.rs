//! What a pack stores, how that is checked, and the header that packs and snapshots share.

pub(crate) mod blend;
pub(crate) mod data;
pub(crate) mod envelope;
pub(crate) mod pack;
mod validate;
