//! How much posing a player is worth. It never touches clocks, events, root motion or sockets.

use serde::{Deserialize, Serialize};
use std::num::NonZeroU8;

/// A player's detail level: which joints move, and how often a paced call poses it.
///
/// ```
/// # use throng::Detail;
/// let far = Detail::REDUCED.every(4);
/// assert!(far.is_reduced() && far.interval() == 4);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Detail {
    pub(crate) level: Level,
    pub(crate) interval: NonZeroU8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Level {
    Full,
    Reduced,
    Baked,
}

impl Detail {
    /// Every joint, in every call. Players start with this.
    pub const FULL: Detail = Detail { level: Level::Full, interval: NonZeroU8::MIN };
    /// Only the skeleton's reduced set moves; the other joints follow their parents at rest. Outputs keep their length,
    /// unless the batch is [compact](crate::Batch::compact).
    pub const REDUCED: Detail = Detail { level: Level::Reduced, ..Detail::FULL };
    /// The player is drawn from a baked table, so paced calls leave it out. Other calls pose it in full.
    pub const BAKED: Detail = Detail { level: Level::Baked, ..Detail::FULL };

    /// The same level, posed in one of every `calls` paced calls. 0 counts as 1.
    #[must_use]
    pub const fn every(self, calls: u8) -> Detail {
        match NonZeroU8::new(calls) {
            Some(interval) => Detail { interval, ..self },
            None => Detail { interval: NonZeroU8::MIN, ..self },
        }
    }

    /// How many paced calls there are from one pose to the next.
    pub const fn interval(self) -> u8 {
        self.interval.get()
    }

    /// Whether only the reduced joint set moves.
    pub const fn is_reduced(self) -> bool {
        matches!(self.level, Level::Reduced)
    }

    /// Whether the player is drawn from a baked table.
    pub const fn is_baked(self) -> bool {
        matches!(self.level, Level::Baked)
    }
}

impl Default for Detail {
    fn default() -> Detail {
        Detail::FULL
    }
}
