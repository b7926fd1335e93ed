//! From masks to a list of the lanes that they pick, with almost no branch that depends on them.

use crate::simd::{Bits, GROUP};
use std::{mem::MaybeUninit, ops::Deref};

/// The most groups in one list.
pub(crate) const MAX_GROUPS: usize = 32;
const MAX_HITS: usize = MAX_GROUPS * GROUP;
/// How many indices are taken from a mask without asking whether it has that many. It seldom has more.
const BATCH: usize = 6;

/// The indices of some of a block's lanes, rising.
pub(crate) struct Hits {
    /// Room for every index, and for the batch or the padding that is stored after the last. The first `len` are
    /// initialised. Clearing the rest would be half of a small crowd's step.
    indices: [MaybeUninit<u16>; MAX_HITS + Hits::PADDING],
    len: usize,
}

impl Hits {
    pub const PADDING: usize = 16;

    #[inline(always)]
    pub fn new() -> Hits {
        Hits { indices: [const { MaybeUninit::uninit() }; MAX_HITS + Hits::PADDING], len: 0 }
    }

    /// Lists, in place of what it had, the lanes that `mask_of` gives for each of the `groups`.
    ///
    /// A mask is listed after the next has been asked for. So the scalar work of listing has no need to wait for the vector
    /// work that makes a mask, and the CPU does the two side by side.
    #[inline(always)]
    pub fn fill(&mut self, groups: u64, mut mask_of: impl FnMut(usize) -> u64) {
        assert!(groups >> MAX_GROUPS == 0);
        let mut groups = Bits(groups);
        let mut len = 0;
        if let Some(mut group) = groups.next() {
            let mut mask = mask_of(group);
            for next_group in groups {
                let next_mask = mask_of(next_group);
                len = self.write(len, group, mask);
                group = next_group;
                mask = next_mask;
            }
            len = self.write(len, group, mask);
        }
        self.len = len;
    }

    /// Writes the indices of a group's lanes from `start` on, and gives where they end.
    #[inline(always)]
    fn write(&mut self, start: usize, group: usize, mut mask: u64) -> usize {
        let end = start + mask.count_ones() as usize;
        let mut at = start;
        loop {
            // The remainder changes nothing, but spares a bounds check.
            for index in &mut self.indices[at % MAX_HITS..][..BATCH] {
                index.write((group * GROUP) as u16 + mask.trailing_zeros() as u16);
                mask &= mask.wrapping_sub(1);
            }
            at += BATCH;
            if at >= end {
                return end;
            }
        }
    }

    #[inline(always)]
    pub fn retain(&mut self, keep: impl Fn(usize) -> bool) {
        let mut kept = 0;
        for at in 0..self.len {
            let index = self[at];
            self.indices[kept].write(index);
            kept += usize::from(keep(index.into()));
        }
        self.len = kept;
    }

    /// The list and then [`Hits::PADDING`] zeros, for a loop that looks ahead.
    #[inline(always)]
    pub fn padded(&mut self) -> &[u16] {
        let padded = &mut self.indices[..self.len + Hits::PADDING];
        padded[self.len..].fill(MaybeUninit::new(0));
        // SAFETY: the list is initialised, and the rest was just written.
        unsafe { padded.assume_init_ref() }
    }

    #[inline(always)]
    pub fn indices(&self) -> impl Iterator<Item = usize> {
        self.iter().map(|&index| index.into())
    }
}

impl Deref for Hits {
    type Target = [u16];

    #[inline(always)]
    fn deref(&self) -> &[u16] {
        // SAFETY: `fill` stored an index in each place that it counted, and `retain` only shortens the list.
        unsafe { self.indices[..self.len].assume_init_ref() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_list_has_exactly_the_bits_that_are_set_and_retained() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut random =
            || [0, u64::MAX, 1 << 63, rng.u64(..), rng.u64(..) & rng.u64(..) & rng.u64(..)][rng.usize(..5)];
        let random: [u64; MAX_GROUPS] = std::array::from_fn(|_| random());
        let mut hits = Hits::new();
        for masks in [random, [u64::MAX; MAX_GROUPS]] {
            for groups in [u32::MAX.into(), 0, 1, 0x8005_0030] {
                let is_set =
                    |&index: &usize| groups >> (index / GROUP) & masks[index / GROUP] >> (index % GROUP) & 1 == 1;
                let mut expected: Vec<usize> = (0..MAX_HITS).filter(is_set).collect();
                hits.fill(groups, |group| masks[group]);
                assert_eq!(hits.indices().collect::<Vec<_>>(), expected);

                hits.retain(|index| index % 3 != 0);
                expected.retain(|index| index % 3 != 0);
                expected.extend([0; Hits::PADDING]);
                assert_eq!(hits.padded().iter().map(|&index| index.into()).collect::<Vec<usize>>(), expected);
            }
        }
    }
}
