//! From masks to a list of the lanes that they pick, with almost no branch that depends on them.

use crate::simd::GROUP;
use std::mem::MaybeUninit;

/// The most groups in one list.
pub(crate) const MAX_GROUPS: usize = 32;
const MAX_HITS: usize = MAX_GROUPS * GROUP;
/// How many indices are taken from a mask without asking whether it has that many. It seldom has more.
const BATCH: usize = 6;

/// Room for every index, and for the batch that is stored after the last. Clearing it would be half of a small crowd's
/// step.
pub(crate) struct Hits([MaybeUninit<u16>; MAX_HITS + BATCH]);

impl Hits {
    #[inline(always)]
    pub fn new() -> Hits {
        Hits([MaybeUninit::uninit(); MAX_HITS + BATCH])
    }

    /// The positions, rising, of the bits that are set in `masks`, of which there are at most [`MAX_GROUPS`].
    #[inline(always)]
    pub fn list(&mut self, masks: &[u64]) -> &[u16] {
        assert!(masks.len() <= MAX_GROUPS);
        let mut count = 0;
        for (group, &mask) in masks.iter().enumerate() {
            let mut mask = mask;
            let mut at = count;
            count += mask.count_ones() as usize;
            loop {
                // The remainder changes nothing, but spares a bounds check.
                for index in &mut self.0[at % MAX_HITS..][..BATCH] {
                    index.write((group * GROUP) as u16 + mask.trailing_zeros() as u16);
                    mask &= mask.wrapping_sub(1);
                }
                at += BATCH;
                if at >= count {
                    break;
                }
            }
        }
        // SAFETY: an index was stored in each place that was counted.
        unsafe { self.0[..count].assume_init_ref() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_list_has_exactly_the_bits_that_are_set() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut random =
            || [0, u64::MAX, 1 << 63, rng.u64(..), rng.u64(..) & rng.u64(..) & rng.u64(..)][rng.usize(..5)];
        let random: Vec<u64> = (0..MAX_GROUPS).map(|_| random()).collect();
        for masks in [&[][..], &random[..1], &random, &[u64::MAX; MAX_GROUPS]] {
            let is_set = |&index: &u16| masks[usize::from(index) / GROUP] >> (usize::from(index) % GROUP) & 1 == 1;
            let expected: Vec<u16> = (0..(masks.len() * GROUP) as u16).filter(is_set).collect();
            assert_eq!(Hits::new().list(masks), expected);
        }
    }
}
