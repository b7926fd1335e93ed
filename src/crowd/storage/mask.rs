//! A set of a block's players.

use crate::simd::{Bits, GROUP, step::MAX_GROUPS};

/// Slots in a block. A block owns all that its players have, so blocks step in parallel without sharing.
pub(crate) const BLOCK: usize = MAX_GROUPS * GROUP;

/// A bit for each of a block's slots, and one for each group that has any, so that an empty group costs nothing.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Mask {
    groups: u64,
    words: [u64; MAX_GROUPS],
}

impl Mask {
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.groups == 0
    }

    /// A bit for each group that has any.
    #[inline(always)]
    pub fn groups(&self) -> u64 {
        self.groups
    }

    #[inline(always)]
    pub fn lanes(&self, group: usize) -> u64 {
        self.words[group % MAX_GROUPS]
    }

    #[inline(always)]
    pub fn has(&self, index: usize) -> bool {
        self.lanes(index / GROUP) >> (index % GROUP) & 1 == 1
    }

    #[inline(always)]
    pub fn add_lanes(&mut self, group: usize, lanes: u64) {
        self.words[group % MAX_GROUPS] |= lanes;
        self.groups |= u64::from(lanes != 0) << (group % MAX_GROUPS);
    }

    #[inline(always)]
    pub fn add(&mut self, index: usize) {
        self.add_lanes(index / GROUP, 1 << (index % GROUP));
    }

    #[inline(always)]
    pub fn set(&mut self, index: usize, on: bool) {
        let group = index / GROUP % MAX_GROUPS;
        let word = &mut self.words[group];
        *word = *word & !(1 << (index % GROUP)) | u64::from(on) << (index % GROUP);
        self.groups = self.groups & !(1 << group) | u64::from(*word != 0) << group;
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        if !self.is_empty() {
            *self = Mask::default();
        }
    }

    /// The indices in it, rising.
    pub fn iter(&self) -> impl Iterator<Item = usize> + Clone {
        Bits(self.groups).flat_map(|group| Bits(self.lanes(group)).map(move |lane| group * GROUP + lane))
    }
}

/// Those of a group's `lanes` whose indices pass `test`.
#[inline(always)]
pub(crate) fn those_of(group: usize, lanes: u64, test: impl Fn(usize) -> bool) -> u64 {
    Bits(lanes).fold(0, |passed, lane| passed | u64::from(test(group * GROUP + lane)) << lane)
}
