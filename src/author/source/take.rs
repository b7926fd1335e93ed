//! Takes: keyed curves as the artist exported them, before anything is cut.

use super::{BorrowInfo, Channel};
use crate::Origin;

/// An animation as it was exported. Clips are cuts of takes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Take {
    /// It may be empty, or shared with other takes.
    pub name: String,
    /// Its curves. Whatever has none stays at rest.
    pub channels: Vec<Channel>,
    /// In seconds. `None` is the time of its last key.
    pub length: Option<f64>,
    /// The frame rate that its file declares.
    pub fps: Option<f64>,
    /// Whether it becomes a clip of its own when no clip draws on it, as it does by default.
    pub listed: bool,
    /// Where it was written.
    pub origin: Origin,
    /// What was found when it was borrowed from another model, if it was.
    pub(crate) borrow_info: Option<Box<BorrowInfo>>,
}

impl Take {
    /// A take with no channels.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            channels: vec![],
            length: None,
            fps: None,
            listed: true,
            origin: Origin::default(),
            borrow_info: None,
        }
    }

    /// How long it is in seconds: its `length`, or else the time of its last key.
    pub fn seconds(&self) -> f64 {
        let last_keys = self.channels.iter().filter_map(|channel| channel.times.last().copied());
        self.length.unwrap_or_else(|| last_keys.fold(0.0, f64::max))
    }

    /// The time of its first key, which `trim` cuts at.
    pub(in crate::author) fn first_key_time(&self) -> Option<f64> {
        self.channels.iter().filter_map(|channel| channel.times.first().copied()).reduce(f64::min)
    }

    /// Whether it was borrowed, and moves only cameras and the like, in a file whose other takes move the body.
    pub(crate) fn moves_only_helpers(&self) -> bool {
        self.borrow_info.as_ref().is_some_and(|borrow_info| borrow_info.moves_only_helpers)
    }

    adders! {
        /// Adds a curve.
        channel => channels: Channel;
    }

    setters! {
        /// Sets its length in seconds.
        length: f64;
        /// Sets the frame rate that its file declares.
        fps: f64;
        /// Sets whether it becomes a clip of its own when no clip draws on it.
        listed: bool;
        /// Sets where it was written.
        origin: Origin;
    }
}
