//! Puts players that play the same clip next to each other.
//!
//! A big output flushes the caches as it is written, so a clip that is read now and then is read from memory each time.
//! In clip order its keys stay near, a vector's lanes share their tables, and plain players don't sit out the rounds of
//! those that blend. The output is then written out of order, which costs less than that saves.

use super::{jobs::Job, taps::Source};
use crate::{Crowd, Ticks};

/// How many players are put in order at a time. Their output should fit the CPU's table of pages.
pub(super) const WINDOW: usize = 4_096;
/// Fewer players than this don't repay sorting.
const FEW: usize = 128;
/// Clips that share a bucket are merely not told apart.
const BUCKETS: usize = 256;

/// A player, and where it goes in the output.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    /// The one thing that it plays, or `Source::MIXED`.
    pub source: Source,
    /// Its time in fine units; or its slot, if it mixes.
    pub place: i64,
    pub offset: u32,
}

impl Entry {
    fn bucket(&self) -> usize {
        self.source.0 as usize % BUCKETS
    }
}

#[derive(Default)]
pub(super) struct Order {
    listed: Vec<Entry>,
    sorted: Vec<Entry>,
}

impl Order {
    /// The players of `jobs`, with offsets counted from `origin`.
    pub fn arrange(&mut self, crowd: &Crowd, jobs: &[Job], ahead: Ticks, origin: u32) -> &[Entry] {
        self.listed.clear();
        self.listed.extend(jobs.iter().map(|&Job { slot, offset, .. }| {
            let plain = crowd.plain(slot, ahead).map(|sample| (Source::of(&sample), sample.time));
            let (source, place) = plain.unwrap_or((Source::MIXED, slot.into()));
            Entry { source, place, offset: offset - origin }
        }));
        if jobs.len() < FEW {
            return &self.listed;
        }

        let (mut starts, mut total) = ([0u16; BUCKETS], 0);
        self.listed.iter().for_each(|entry| starts[entry.bucket()] += 1);
        starts.iter_mut().for_each(|start| total += std::mem::replace(start, total));
        self.sorted.resize(self.sorted.len().max(jobs.len()), self.listed[0]);
        for entry in &self.listed {
            let place = &mut starts[entry.bucket()];
            self.sorted[usize::from(*place)] = *entry;
            *place += 1;
        }
        &self.sorted[..jobs.len()]
    }
}
