//! The queue's memory: a part for each task of a step, which is kept for later steps while they have use for it.

use super::{directory::Directory, record::Record};
use crate::asset::model::Model;
use std::sync::Arc;

/// Memory is given back only if at least this many steps have had no use for it.
const PATIENCE: u32 = 256;
/// Up to this many bytes are kept, used or not. That also covers the records that a step writes and takes out again, such as
/// those of muted players, which no peak counts.
const TRIFLE: usize = 1 << 20;
/// A list is cut down if it has room for more than this many times its peak.
const TOO_ROOMY: usize = 8;

/// The records of one task of one step.
#[derive(Clone, Debug, Default)]
pub(crate) struct Part {
    pub records: Vec<Record>,
    /// Room for the step to merge records in. It is empty between steps.
    pub scratch: Vec<Record>,
    /// The slots of the players that the step has put off, rising. It is empty between steps.
    pub deferred: Vec<u32>,
    pub(super) directory: Option<Arc<Directory>>,
    pub(super) retired: Vec<Model>,
    pub(super) step: u32,
    pub(super) start: u64,
    /// The most records that it has held since the last review.
    peak: usize,
}

impl Part {
    #[inline]
    pub(super) fn clear(&mut self) {
        self.peak = self.peak.max(self.records.len());
        self.records.clear();
        self.retired.clear();
    }

    fn bytes(&self) -> usize {
        size_of::<Part>() + room_in(&self.records) + room_in(&self.scratch) + room_in(&self.deferred)
    }
}

fn room_in<T>(list: &Vec<T>) -> usize {
    list.capacity() * size_of::<T>()
}

/// Gives back most of an empty list's memory, if that is far more than its `peak` needs.
fn cut_down<T>(list: &mut Vec<T>, peak: usize) {
    if room_in(list) > TRIFLE && list.capacity() / TOO_ROOMY > peak {
        *list = Vec::with_capacity(2 * peak);
    }
}

/// What a queue has needed since its memory was last reviewed.
#[derive(Clone, Copy, Default)]
pub(super) struct Usage {
    steps: u32,
    /// The most that were in use at once.
    parts: usize,
}

impl Usage {
    /// Notes that `steps` filled the first `used` of `parts`, which have just been cleared. Now and then it gives back what
    /// they have had no use for.
    #[inline]
    pub fn note(&mut self, steps: u32, used: usize, parts: &mut Vec<Part>) {
        self.steps = self.steps.saturating_add(steps);
        self.parts = self.parts.max(used);
        if self.steps >= PATIENCE {
            std::mem::take(self).review(parts);
        }
    }

    #[cold]
    fn review(self, parts: &mut Vec<Part>) {
        if parts[self.parts..].iter().map(Part::bytes).sum::<usize>() > TRIFLE {
            parts.truncate(self.parts);
            parts.shrink_to_fit();
        }
        for part in parts {
            let peak = std::mem::take(&mut part.peak);
            cut_down(&mut part.records, peak);
            cut_down(&mut part.scratch, peak);
            cut_down(&mut part.deferred, peak);
        }
    }
}
