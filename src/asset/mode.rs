//! The ways in which a clip or blend can end.

use serde::{Deserialize, Serialize};

/// What a clip does when its playhead reaches an end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Mode {
    /// Goes round for ever.
    #[default]
    Loop,
    /// Finishes, and holds its last pose.
    Once,
    /// Turns back at each end, for ever.
    PingPong,
    /// Goes round this many times, at least 1, and then finishes.
    Laps(u32),
}
