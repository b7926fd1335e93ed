//! What a game calls: the methods of a crowd, and the types that they take and give.

pub(crate) mod commands;
pub(crate) mod models;
pub(crate) mod params;
pub(crate) mod play;
pub(crate) mod playback;
pub(crate) mod pose_requests;
pub(crate) mod spawn;
