//! What stepping one clip reads: its events, its rings of markers, its sync track and its root's path.

pub(crate) mod ring;
pub(crate) mod root;
pub(crate) mod root_motion;
pub(crate) mod sync;
pub(crate) mod tables;
