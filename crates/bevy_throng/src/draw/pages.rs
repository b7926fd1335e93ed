//! Room for palettes.
//!
//! A character keeps its place for as long as it is drawn, so that its last palette is there for motion vectors. A place is an
//! offset into one long list of matrices. That is cut into pages, since a shader can bind only so much.

use bevy::prelude::*;
use std::collections::HashMap;
use throng::{PoseKind, gpu};

/// The fewest matrices that a page's buffers hold.
const LEAST_CAPACITY: usize = 4096;

#[derive(Resource)]
pub(crate) struct Pages {
    /// The matrices from the start of one page to the start of the next.
    page_len: usize,
    /// How many matrices of each page have ever been given out.
    used: Vec<usize>,
    /// The places that have been given back, by their length.
    free: HashMap<usize, Vec<u32>>,
    /// One more than the greatest slot of a player that has had a place.
    slots: usize,
}

impl Default for Pages {
    fn default() -> Pages {
        Pages {
            page_len: gpu::Models::new().page_len(PoseKind::Skin),
            used: Vec::new(),
            free: HashMap::new(),
            slots: 0,
        }
    }
}

impl Pages {
    /// A place for a palette of `len` matrices, for the player in `slot`. It lies within one page.
    pub fn take(&mut self, len: usize, slot: usize) -> u32 {
        self.slots = self.slots.max(slot + 1);
        if let Some(offset) = self.free.get_mut(&len).and_then(Vec::pop) {
            return offset;
        }
        if self.used.last().is_none_or(|used| used + len > self.page_len) {
            self.used.push(0);
        }
        let page = self.used.len() - 1;
        self.used[page] += len;
        (page * self.page_len + self.used[page] - len) as u32
    }

    pub fn give_back(&mut self, offset: u32, len: usize) {
        self.free.entry(len).or_default().push(offset);
    }

    pub fn page_len(&self) -> usize {
        self.page_len
    }

    pub fn page_of(&self, offset: u32) -> usize {
        offset as usize / self.page_len
    }

    pub fn slots(&self) -> usize {
        self.slots
    }

    /// How many matrices each page's buffers have to hold. It changes seldom, since a new buffer starts empty.
    pub fn capacities(&self) -> impl Iterator<Item = usize> {
        self.used.iter().map(|used| used.next_power_of_two().clamp(LEAST_CAPACITY, self.page_len))
    }
}
