//! What a player has besides its layers.

use crate::crowd::events::listening::Listener;

/// One player's values from its block's own columns, as they are loaded and stored with its layers.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PlayerRow {
    /// An index into the catalog.
    pub model: u16,
    pub generation: u32,
    pub tag: u64,
    pub listener: Listener,
    pub paused: bool,
    /// It is to be woken as the next step starts, because something has changed that a transition or a blend reads.
    pub dirty: bool,
}
