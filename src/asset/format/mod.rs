//! A model's data, the forms in which a pack stores it, its validation, and the header that packs and snapshots share.

pub(crate) mod blend;
pub(crate) mod data;
pub(super) mod decode;
pub(crate) mod encode;
pub(crate) mod envelope;
pub(super) mod upgrade;
pub(crate) mod v1;
pub(super) mod v2;
mod validate;
