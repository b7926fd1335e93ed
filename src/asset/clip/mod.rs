//! What playing one clip reads: its keys, its rings of markers, its sync track and its root's path.

pub(crate) mod keys;
pub(crate) mod ring;
pub(crate) mod root;
pub(crate) mod sync;
mod timeline;
