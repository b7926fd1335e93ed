//! The forms in which a snapshot stores a crowd, and the way to and from them.

pub(super) mod decode;
pub(super) mod encode;
pub(super) mod header;
pub(super) mod malformed;
pub(super) mod manifest;
pub(super) mod v1;
pub(super) mod v2;
