//! The step's scan: which of a column of deadlines fall within a step.
//!
//! Deadlines are ticks that wrap at 32 bits, so "within" is `deadline - now <= ticks`, unsigned. A few percent of lanes
//! pass, at random, so every back end compresses their indices without a branch.

use super::{Simd, Token};
use wide::{i32x8, u16x8};

/// The most deadlines in one scan.
pub(crate) const SCAN_LEN: usize = 2048;

/// Room for every index of a scan, and for the whole vector that is stored after the last.
pub(crate) struct Hits([u16; SCAN_LEN + 64]);

/// For each 8-bit mask, the positions of its set bits.
static SET_BITS: [[u16; 8]; 256] = {
    let mut table = [[0; 8]; 256];
    let mut mask = 0;
    while mask < 256 {
        let (mut bits, mut count) = (mask as u8, 0);
        while bits != 0 {
            table[mask][count] = bits.trailing_zeros() as u16;
            (bits, count) = (bits & (bits - 1), count + 1);
        }
        mask += 1;
    }
    table
};

/// Baseline x86-64 has no instruction that counts bits.
static BIT_COUNTS: [u8; 256] = {
    let mut table = [0; 256];
    let mut mask = 0;
    while mask < 256 {
        table[mask] = mask.count_ones() as u8;
        mask += 1;
    }
    table
};

impl Hits {
    pub fn new() -> Hits {
        Hits([0; SCAN_LEN + 64])
    }

    /// The indices, rising, of the `deadlines` (at most [`SCAN_LEN`]) that lie from `now` to `now + ticks`.
    #[inline]
    pub fn scan(&mut self, simd: Simd, deadlines: &[u32], now: u32, ticks: u32) -> &[u16] {
        assert!(deadlines.len() <= SCAN_LEN);
        let (groups, rest) = deadlines.as_chunks::<32>();
        let mut count = match simd.token() {
            Token::Portable(_) => self.portable(groups, now, ticks),
            #[cfg(target_arch = "x86_64")]
            // SAFETY: the token proves that the CPU has the features.
            Token::Avx2(_) => unsafe { self.avx2(groups, now, ticks) },
            #[cfg(target_arch = "x86_64")]
            // SAFETY: likewise.
            Token::Avx512(_) => unsafe { self.avx512(groups, now, ticks) },
        };
        for (index, deadline) in (groups.len() as u16 * 32..).zip(rest) {
            self.0[count] = index;
            count += usize::from(deadline.wrapping_sub(now) <= ticks);
        }
        &self.0[..count]
    }

    /// Stores `indices` from `count` on. The remainder changes nothing, but spares a bounds check.
    #[inline(always)]
    fn put<const N: usize>(&mut self, count: usize, indices: [u16; N]) {
        self.0[count % SCAN_LEN..][..N].copy_from_slice(&indices);
    }

    #[inline(always)]
    fn put_set_bits(&mut self, count: usize, mask: u8, first: u16x8) {
        self.put(count, (u16x8::from(SET_BITS[usize::from(mask)]) + first).to_array());
    }

    fn portable(&mut self, groups: &[[u32; 32]], now: u32, ticks: u32) -> usize {
        let (now, ticks) = (i32x8::splat(signed(now)), i32x8::splat(signed(ticks)));
        let (mut count, mut first) = (0, u16x8::splat(0));
        for group in groups {
            for &deadlines in group.as_chunks::<8>().0 {
                let later = (bytemuck::cast::<_, i32x8>(deadlines) - now).simd_gt(ticks);
                let mask = !later.to_bitmask() as u8;
                self.put_set_bits(count, mask, first);
                count += usize::from(BIT_COUNTS[usize::from(mask)]);
                first += u16x8::splat(8);
            }
        }
        count
    }
}

/// Flipping the top bit of both sides makes a signed comparison an unsigned one.
fn signed(value: u32) -> i32 {
    (value ^ 1 << 31) as i32
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use super::{Hits, signed};
    use bytemuck::cast;
    use std::arch::x86_64::*;
    use wide::u16x8;

    impl Hits {
        #[target_feature(enable = "avx2,popcnt")]
        pub(super) fn avx2(&mut self, groups: &[[u32; 32]], now: u32, ticks: u32) -> usize {
            let (now, ticks) = (_mm256_set1_epi32(signed(now)), _mm256_set1_epi32(signed(ticks)));
            let (mut count, mut first) = (0, u16x8::splat(0));
            for group in groups {
                for &deadlines in group.as_chunks::<8>().0 {
                    let later = _mm256_cmpgt_epi32(_mm256_sub_epi32(cast(deadlines), now), ticks);
                    let mask = !_mm256_movemask_ps(_mm256_castsi256_ps(later)) as u8;
                    self.put_set_bits(count, mask, first);
                    count += mask.count_ones() as usize;
                    first += u16x8::splat(8);
                }
            }
            count
        }

        #[target_feature(enable = "avx512f,avx512bw,popcnt")]
        pub(super) fn avx512(&mut self, groups: &[[u32; 32]], now: u32, ticks: u32) -> usize {
            let (now, ticks) = (_mm512_set1_epi32(now as i32), _mm512_set1_epi32(ticks as i32));
            let (mut count, mut indices) = (0, _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15));
            for group in groups {
                for &deadlines in group.as_chunks::<16>().0 {
                    let mask = _mm512_cmple_epu32_mask(_mm512_sub_epi32(cast(deadlines), now), ticks);
                    self.put::<16>(count, cast(_mm512_cvtepi32_epi16(_mm512_maskz_compress_epi32(mask, indices))));
                    count += mask.count_ones() as usize;
                    indices = _mm512_add_epi32(indices, _mm512_set1_epi32(16));
                }
            }
            count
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
