//! The step's scan: which of a column of deadlines fall within a step.
//!
//! Deadlines are ticks that wrap at 32 bits, so "within" is `deadline - now <= ticks`, unsigned. One pass compares them
//! into bit masks, and a second turns the few set bits into indices. In a single pass each store's address would depend
//! on the last comparison, which stalls the next load on a CPU that doesn't let loads pass such stores.

use super::{Simd, Token};
use bytemuck::cast;
use wide::i32x8;

/// The most deadlines in one scan.
pub(crate) const SCAN_LEN: usize = 2048;
/// How many indices are taken from a mask without asking whether it has that many. It seldom has more.
const BATCH: usize = 6;

/// Room for every index of a scan, and for the batch that is stored after the last.
pub(crate) struct Hits([u16; SCAN_LEN + BATCH]);

impl Hits {
    pub fn new() -> Hits {
        Hits([0; SCAN_LEN + BATCH])
    }

    /// The indices, rising, of the `deadlines` (at most [`SCAN_LEN`]) that lie from `now` to `now + ticks`.
    #[inline]
    pub fn scan(&mut self, simd: Simd, deadlines: &[u32], now: u32, ticks: u32) -> &[u16] {
        assert!(deadlines.len() <= SCAN_LEN);
        let (groups, rest) = deadlines.as_chunks::<64>();
        let mut count = match simd.token() {
            _ if groups.is_empty() => 0,
            Token::Portable(_) => self.portable(groups, now, ticks),
            // With 512-bit vectors some CPUs lower their clock, which costs the rest of the step more than it saves here.
            #[cfg(target_arch = "x86_64")]
            // SAFETY: either token proves that the CPU has the features.
            Token::Avx2(_) | Token::Avx512(_) => unsafe { self.avx2(groups, now, ticks) },
        };
        for (index, deadline) in (groups.len() as u16 * 64..).zip(rest) {
            if deadline.wrapping_sub(now) <= ticks {
                (self.0[count], count) = (index, count + 1);
            }
        }
        &self.0[..count]
    }

    /// Stores the indices of the bits that `mask_of` sets, and gives their count.
    #[inline(always)]
    fn collect(&mut self, groups: &[[u32; 64]], mask_of: impl Fn(&[u32; 64]) -> u64) -> usize {
        let mut masks = [0; SCAN_LEN / 64];
        for (mask, group) in masks.iter_mut().zip(groups) {
            *mask = mask_of(group);
        }
        let mut count = 0;
        for (number, &(mut mask)) in masks.iter().enumerate().take(groups.len()) {
            let mut at = count;
            count += mask.count_ones() as usize;
            loop {
                // The remainder changes nothing, but spares a bounds check.
                for index in &mut self.0[at % SCAN_LEN..][..BATCH] {
                    *index = number as u16 * 64 + mask.trailing_zeros() as u16;
                    mask &= mask.wrapping_sub(1);
                }
                at += BATCH;
                if at >= count {
                    break;
                }
            }
        }
        count
    }

    fn portable(&mut self, groups: &[[u32; 64]], now: u32, ticks: u32) -> usize {
        let (now, ticks) = (i32x8::splat(signed(now)), i32x8::splat(signed(ticks)));
        self.collect(groups, |group| {
            let later = |&deadlines: &[u32; 8]| (cast::<_, i32x8>(deadlines) - now).simd_gt(ticks).to_bitmask();
            !group.as_chunks().0.iter().rev().fold(0, |mask, deadlines| mask << 8 | u64::from(later(deadlines)))
        })
    }
}

/// Flipping the top bit of both sides makes a signed comparison an unsigned one.
fn signed(value: u32) -> i32 {
    (value ^ 1 << 31) as i32
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use super::{Hits, cast, signed};
    use std::arch::x86_64::*;

    impl Hits {
        #[target_feature(enable = "avx2,bmi1,popcnt")]
        pub(super) fn avx2(&mut self, groups: &[[u32; 64]], now: u32, ticks: u32) -> usize {
            let (now, ticks) = (_mm256_set1_epi32(signed(now)), _mm256_set1_epi32(signed(ticks)));
            let later = |deadlines: [u32; 8]| _mm256_cmpgt_epi32(_mm256_sub_epi32(cast(deadlines), now), ticks);
            let half = |[a, b, c, d]: [[u32; 8]; 4]| {
                // Packing works within 128-bit halves, which the permutation puts right.
                let bytes =
                    _mm256_packs_epi16(_mm256_packs_epi32(later(a), later(b)), _mm256_packs_epi32(later(c), later(d)));
                _mm256_movemask_epi8(_mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7)))
                    as u32
            };
            self.collect(groups, |&group| {
                let [low, high]: [_; 2] = cast(group);
                !(u64::from(half(low)) | u64::from(half(high)) << 32)
            })
        }
    }
}

/// Asks for the cache line of `items[index]`, where the platform has a way to.
#[inline(always)]
pub(crate) fn prefetch<T>(items: &[T], index: usize) {
    super::out::hint::<true>(items.as_ptr().wrapping_add(index).cast());
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_back_end_finds_exactly_the_deadlines_within_a_step() {
        let mut rng = fastrand::Rng::with_seed(1);
        for len in [0, 1, 15, 17, 31, 32, 33, 1000, SCAN_LEN] {
            for (now, ticks) in [(0, 0), (5, 600), (u32::MAX - 100, 600), (1 << 31, 3_110_400_000), (7, u32::MAX)] {
                let near = [0, 1, ticks, ticks.wrapping_add(1), ticks / 2, u32::MAX, 1 << 31];
                let deadlines: Vec<u32> = (0..len).map(|_| near[rng.usize(..near.len())].wrapping_add(now)).collect();
                let within = |&index: &u16| deadlines[usize::from(index)].wrapping_sub(now) <= ticks;
                let expected: Vec<u16> = (0..len as u16).filter(within).collect();
                for simd in Simd::available() {
                    assert_eq!(Hits::new().scan(simd, &deadlines, now, ticks), expected, "{simd}, {len} deadlines");
                }
            }
        }
    }
}
