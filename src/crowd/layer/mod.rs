//! The rules of one layer of one player. They are scalar, and know nothing of how players are stored.
//!
//! From the bottom up:
//!
//! | Module | Holds |
//! |---|---|
//! | `playhead`, `params` | a position in a clip; a player's parameters |
//! | `request`, `wait` | a checked play; how long a layer can sleep |
//! | `cursor`, `budget`, `context`, `crossing` | which events a playhead fires, how many records fit, where they go, and those of its travel |
//! | `sync_group`, `parked`, `instance` | a blend's pace and leader; a locomotion blend's second playhead; one clip or blend as it plays |
//! | `fade`, `machine` | cross-fades; a running state machine |
//! | `locomotion` | the clips that a locomotion blend shows, and how it falls in step |
//! | `view`, `motion` | reading a layer; its root motion |
//! | `state` | all of a layer, and the commands that change it |
//! | `advance` | the general step, with travel and transitions past the budget |

pub(crate) mod advance;
pub(crate) mod budget;
pub(crate) mod context;
mod crossing;
pub(crate) mod cursor;
pub(crate) mod fade;
pub(crate) mod instance;
pub(crate) mod locomotion;
pub(crate) mod machine;
pub(crate) mod motion;
pub(crate) mod params;
pub(crate) mod parked;
pub(crate) mod playhead;
pub(crate) mod request;
pub(crate) mod state;
pub(crate) mod sync_group;
pub(crate) mod view;
pub(crate) mod wait;
