//! Errors for the log.
//!
//! A system that returns an error panics by default, and a slip in content must not end a game. The same slip also recurs
//! for every character and in every frame, so each message is logged once.

use bevy::prelude::*;
use std::collections::HashSet;

/// The most messages that one system logs. Some hold a number or an entity, so there is no end to them.
const MOST: usize = 100;

/// The messages that a system has logged.
#[derive(Default)]
pub(crate) struct Reported(HashSet<String>);

impl Reported {
    pub fn error(&mut self, message: String) {
        if self.0.len() < MOST && !self.0.contains(&message) {
            error!("{message}");
            self.0.insert(message);
        }
    }

    pub fn check<T>(&mut self, result: throng::Result<T>) -> Option<T> {
        result.map_err(|error| self.error(error.to_string())).ok()
    }
}
