//! All that changes: the players, their commands, the step, the queue and snapshots.
//!
//! Imports run one way: `api` → `step` and `persist` → `storage` → `layer` → `events`.

pub(crate) mod api;
mod events;
pub(crate) mod layer;
mod persist;
mod step;
mod storage;

pub use crate::asset::clip::root_motion::RootMotion;
pub use api::{
    Crowd,
    play::{Play, Playable, Target},
    playback::{OpenRange, Playback},
};
pub use events::{
    listening::{Listener, Listening},
    queue::{Event, EventQueue, Events},
    record::{EndReason, Kind, Record},
};
pub use persist::{
    matching::change::{ContentChange, ModelPart},
    snapshot::Snapshot,
};
pub use storage::detail::Detail;
