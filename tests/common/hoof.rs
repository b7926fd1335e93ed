//! A payload type of a game's own, with sync and mirror rules.

use serde::{Deserialize, Serialize};
use throng::{MirrorRule, Payload, SyncRule};

/// Feet 0 and 1 are the front pair, and 2 and 3 the hind.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Hoof {
    pub foot: u8,
    #[serde(default)]
    pub force: f64,
}

impl Payload for Hoof {
    const NAME: &str = "Hoof";

    fn sync() -> Option<SyncRule> {
        Some(SyncRule::by_fields(["foot"]))
    }

    fn mirror() -> MirrorRule {
        MirrorRule::new().swap("foot", 0, 1).swap("foot", 2, 3)
    }
}
