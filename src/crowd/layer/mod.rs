//! The rules of one layer of one player. They are scalar, and know nothing of how players are stored.
//!
//! From the bottom up:
//!
//! | Module | Holds |
//! |---|---|
//! | `playhead` | a position in a clip |
//! | `cursor`, `budget`, `context`, `crossing` | which events a playhead fires, how many records fit, where they go, and those of its travel |
//! | `sync_group`, `instance` | a blend's pace and leader; one clip or blend as it plays |
//! | `locomotion` | a locomotion blend's second playhead, and the clips that it shows |
//! | `request`, `wait` | a checked play; how long a layer can sleep |
//! | `fade`, `machine` | cross-fades; a running state machine |
//! | `state` | all of a layer, and the commands that change it |
//! | `view`, `motion` | reading a layer; its root motion |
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
pub(crate) mod playhead;
pub(crate) mod request;
pub(crate) mod state;
pub(crate) mod sync_group;
pub(crate) mod view;
pub(crate) mod wait;
