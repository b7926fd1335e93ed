//! The payload types that most games need, which every new registry holds.

use super::{
    declaration::{MirrorRule, Payload, SyncRule},
    id::EventId,
};
use serde::{Deserialize, Serialize};

/// One of a biped's feet: `"left"` or `"right"` in a sidecar.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Foot {
    /// The character's own left.
    Left,
    /// The character's own right.
    Right,
}

/// A foot lands: `{ type = "Footstep", foot = "left" }`. It is a sync marker, and mirroring swaps the foot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Footstep {
    /// The foot that lands.
    pub foot: Foot,
}

impl Footstep {
    /// The left foot lands.
    pub const LEFT: Footstep = Footstep { foot: Foot::Left };
    /// The right foot lands.
    pub const RIGHT: Footstep = Footstep { foot: Foot::Right };
}

impl Payload for Footstep {
    const NAME: &str = "Footstep";

    fn sync() -> Option<SyncRule> {
        Some(SyncRule::by_fields(["foot"]))
    }

    fn mirror() -> MirrorRule {
        MirrorRule::new().swap("foot", Foot::Left, Foot::Right)
    }
}

/// A message that needs no type of its own: `{ type = "Subject", subject = "Sound", parameter = "rifle" }`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Subject {
    /// What it is about.
    pub subject: String,
    /// Whatever the reader needs to know; empty if it is left out.
    #[serde(default)]
    pub parameter: String,
}

impl Subject {
    /// A subject and its parameter.
    pub fn new(subject: impl Into<String>, parameter: impl Into<String>) -> Subject {
        Subject { subject: subject.into(), parameter: parameter.into() }
    }
}

impl Payload for Subject {
    const NAME: &str = "Subject";

    fn bucket(&self) -> u64 {
        EventId::new(&self.subject).to_bits().rotate_left(1) ^ EventId::new(&self.parameter).to_bits()
    }
}
