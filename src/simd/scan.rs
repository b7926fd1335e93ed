//! The step's scan: which of a column of deadlines fall within a step.
//!
//! Deadlines are ticks that wrap at 32 bits, so "within" is `deadline - now <= ticks`, unsigned. Groups of them are
//! compared into bit masks, and each mask's few set bits are turned into indices. The comparisons run a few groups ahead:
//! otherwise each store's address would depend on the last of them, which stalls the next load on a CPU that doesn't let
//! loads pass such stores.

use super::{Simd, Token, prefetch_lines};
use bytemuck::{Pod, Zeroable, cast, cast_slice, cast_slice_mut};
use std::{
    mem::MaybeUninit,
    ops::{Deref, DerefMut},
};
use wide::i32x8;

/// The most deadlines in one scan.
pub(crate) const SCAN_LEN: usize = 2048;
/// How many indices are taken from a mask without asking whether it has that many. It seldom has more.
const BATCH: usize = 6;
/// How many groups ahead the comparisons run.
const LEAD: usize = 4;

/// As many deadlines as make one mask, starting on a cache line.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(64))]
struct Group([u32; 64]);

/// A column of at most [`SCAN_LEN`] deadlines, in whole groups. As a slice it includes the last group's padding.
#[derive(Debug, Default)]
pub(crate) struct Deadlines {
    groups: Vec<Group>,
    len: usize,
}

impl Deadlines {
    pub fn push(&mut self, deadline: u32) {
        let index = self.len;
        assert!(index < SCAN_LEN);
        self.groups.resize(index / 64 + 1, Group::zeroed());
        (self[index], self.len) = (deadline, index + 1);
    }

    /// Becomes a copy of `other`, in the memory that it has.
    pub fn copy_from(&mut self, other: &Deadlines) {
        self.groups.clone_from(&other.groups);
        self.len = other.len;
    }
}

impl Deref for Deadlines {
    type Target = [u32];

    #[inline(always)]
    fn deref(&self) -> &[u32] {
        cast_slice(&self.groups)
    }
}

impl DerefMut for Deadlines {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [u32] {
        cast_slice_mut(&mut self.groups)
    }
}

/// Room for every index of a scan, and for the batch that is stored after the last. Clearing it would be half of a
/// small crowd's step.
pub(crate) struct Hits([MaybeUninit<u16>; SCAN_LEN + BATCH]);

impl Hits {
    #[inline(always)]
    pub fn new() -> Hits {
        Hits([MaybeUninit::uninit(); SCAN_LEN + BATCH])
    }

    /// The indices, rising, of the `deadlines` that lie from `now` to `now + ticks`. It fetches the `next` column
    /// meanwhile.
    #[inline]
    pub fn scan(&mut self, simd: Simd, [deadlines, next]: [&Deadlines; 2], now: u32, ticks: u32) -> &[u16] {
        let count = match simd.token() {
            Token::Portable(_) => self.portable([deadlines, next], now, ticks),
            // With 512-bit vectors some CPUs lower their clock, which costs the rest of the step more than it saves here.
            #[cfg(target_arch = "x86_64")]
            // SAFETY: either token proves that the CPU has the features.
            Token::Avx2(_) | Token::Avx512(_) => unsafe { self.avx2([deadlines, next], now, ticks) },
        };
        // SAFETY: `collect` stores an index in each place that it counts.
        let mut hits = unsafe { self.0[..count].assume_init_ref() };
        while let Some((_, rest)) = hits.split_last().filter(|(last, _)| usize::from(**last) >= deadlines.len) {
            hits = rest;
        }
        hits
    }

    /// Stores the indices of the bits that `mask_of` sets, the padding's too, and gives their count.
    #[inline(always)]
    fn collect(&mut self, [deadlines, next]: [&Deadlines; 2], mask_of: impl Fn(&[u32; 64]) -> u64) -> usize {
        let (groups, mut masks, mut count) = (&deadlines.groups, [0; LEAD], 0);
        for (mask, Group(group)) in masks.iter_mut().zip(groups) {
            *mask = mask_of(group);
        }
        for number in 0..groups.len() {
            let mut mask = masks[number % LEAD];
            if let Some(Group(group)) = groups.get(number + LEAD) {
                masks[number % LEAD] = mask_of(group);
            }
            prefetch_lines::<4, _>(&next.groups, number);
            let mut at = count;
            count += mask.count_ones() as usize;
            loop {
                // The remainder changes nothing, but spares a bounds check.
                for index in &mut self.0[at % SCAN_LEN..][..BATCH] {
                    index.write(number as u16 * 64 + mask.trailing_zeros() as u16);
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

    fn portable(&mut self, [deadlines, next]: [&Deadlines; 2], now: u32, ticks: u32) -> usize {
        let (now, ticks) = (i32x8::splat(signed(now)), i32x8::splat(signed(ticks)));
        self.collect(
            [deadlines, next],
            #[inline(always)]
            |group| {
                let later = |&deadlines: &[u32; 8]| (cast::<_, i32x8>(deadlines) - now).simd_gt(ticks).to_bitmask();
                !group.as_chunks().0.iter().rev().fold(0, |mask, deadlines| mask << 8 | u64::from(later(deadlines)))
            },
        )
    }
}

/// Flipping the top bit of both sides makes a signed comparison an unsigned one.
fn signed(value: u32) -> i32 {
    (value ^ 1 << 31) as i32
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use super::{Deadlines, Hits, cast, signed};
    use std::arch::x86_64::*;

    impl Hits {
        #[target_feature(enable = "avx2,bmi1,popcnt")]
        pub(super) fn avx2(&mut self, [deadlines, next]: [&Deadlines; 2], now: u32, ticks: u32) -> usize {
            let (now, ticks) = (_mm256_set1_epi32(signed(now)), _mm256_set1_epi32(signed(ticks)));
            let later = |deadlines: [u32; 8]| _mm256_cmpgt_epi32(_mm256_sub_epi32(cast(deadlines), now), ticks);
            let half = |[a, b, c, d]: [[u32; 8]; 4]| {
                // Packing works within 128-bit halves, which the permutation puts right.
                let bytes =
                    _mm256_packs_epi16(_mm256_packs_epi32(later(a), later(b)), _mm256_packs_epi32(later(c), later(d)));
                _mm256_movemask_epi8(_mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7)))
                    as u32
            };
            self.collect(
                [deadlines, next],
                #[inline(always)]
                |&group| {
                    let [low, high]: [_; 2] = cast(group);
                    !(u64::from(half(low)) | u64::from(half(high)) << 32)
                },
            )
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_back_end_finds_exactly_the_deadlines_within_a_step() {
        let mut rng = fastrand::Rng::with_seed(1);
        for len in [0, 1, 15, 17, 63, 64, 65, 1000, SCAN_LEN] {
            for (now, ticks) in [(0, 0), (5, 600), (u32::MAX - 100, 600), (1 << 31, 3_110_400_000), (7, u32::MAX)] {
                let near = [0, 1, ticks, ticks.wrapping_add(1), ticks / 2, u32::MAX, 1 << 31];
                let deadlines: Vec<u32> = (0..len).map(|_| near[rng.usize(..near.len())].wrapping_add(now)).collect();
                let within = |&index: &u16| deadlines[usize::from(index)].wrapping_sub(now) <= ticks;
                let expected: Vec<u16> = (0..len as u16).filter(within).collect();
                let mut column = Deadlines::default();
                deadlines.iter().for_each(|&deadline| column.push(deadline));
                for simd in Simd::available() {
                    assert_eq!(Hits::new().scan(simd, [&column; 2], now, ticks), expected, "{simd}, {len} deadlines");
                }
            }
        }
    }
}
