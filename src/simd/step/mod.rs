//! The lane operations that the crowd's step is written over.
//!
//! Each rounds as IEEE 754 says and none is fused, so every back end gives the same bits. They are 256 bits wide on
//! AVX-512 too: wider vectors lower the clock of some CPUs by more than they would save here.
//!
//! A loop over the 64 lanes of a group, with no branch in it, is left to the compiler to vectorise. These traits have
//! what it doesn't do well: masks, conversions, and numbers that come from a different table row in each lane.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod hits;
mod lane_tables;
mod portable;

pub(crate) use hits::{Hits, MAX_GROUPS};
pub(crate) use lane_tables::{LaneTables, Picked};

use super::GROUP;
use bytemuck::{Pod, cast_slice, cast_slice_mut};
use std::ops::{Add, BitAnd, BitXor, Div, Mul, Range, Sub};
use wide::f32x4;

/// One `f64`, or one in each of four lanes. A rule that is written over this serves one player and many alike.
pub(crate) trait Real:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self>
{
    /// A truth for each lane.
    type Mask: Copy + BitAnd<Output = Self::Mask> + BitXor<Output = Self::Mask>;

    /// `value` in as many lanes as `self` has.
    fn constant(self, value: f64) -> Self;
    fn less(self, other: Self) -> Self::Mask;
    fn at_most(self, other: Self) -> Self::Mask;
    fn select(mask: Self::Mask, if_true: Self, if_false: Self) -> Self;
    /// `self` where `mask` holds, and 0 elsewhere.
    fn only(self, mask: Self::Mask) -> Self;
    /// The lesser of the two, neither of which may be NaN.
    fn lesser(self, other: Self) -> Self;
    /// The greater of the two, neither of which may be NaN.
    fn greater(self, other: Self) -> Self;
    fn magnitude(self) -> Self;
    fn square_root(self) -> Self;
    /// The whole part of a number from 0 to 2³¹.
    fn whole(self) -> Self;
}

impl Real for f64 {
    type Mask = bool;

    #[inline(always)]
    fn constant(self, value: f64) -> f64 {
        value
    }

    #[inline(always)]
    fn less(self, other: f64) -> bool {
        self < other
    }

    #[inline(always)]
    fn at_most(self, other: f64) -> bool {
        self <= other
    }

    #[inline(always)]
    fn select(mask: bool, if_true: f64, if_false: f64) -> f64 {
        if mask { if_true } else { if_false }
    }

    #[inline(always)]
    fn only(self, mask: bool) -> f64 {
        if mask { self } else { 0.0 }
    }

    #[inline(always)]
    fn lesser(self, other: f64) -> f64 {
        if self < other { self } else { other }
    }

    #[inline(always)]
    fn greater(self, other: f64) -> f64 {
        if self > other { self } else { other }
    }

    #[inline(always)]
    fn magnitude(self) -> f64 {
        self.abs()
    }

    #[inline(always)]
    fn square_root(self) -> f64 {
        self.sqrt()
    }

    #[inline(always)]
    fn whole(self) -> f64 {
        f64::from(self as i32)
    }
}

/// Four `f64`s.
pub(crate) trait Doubles: Real {
    fn to_array(self) -> [f64; 4];
    /// The whole parts of these numbers and then of `later`, where they fit an `i32`. Any other gives some `i32`.
    fn to_ints(self, later: Self) -> [i32; 8];
    /// A bit for each lane of `mask`.
    fn bits(mask: Self::Mask) -> u64;
}

/// Two halves of four `f32`s, each of which is x, y, z and w.
pub(crate) trait Halves: Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> {
    /// In each half, x and z change places.
    fn swap_xz(self) -> Self;
    /// In each half, the number at `place` four times. `place` should be a constant.
    fn spread(self, place: usize) -> Self;
    /// The first halves of `self` and `other`, and then their second halves.
    fn regroup(self, other: Self) -> [Self; 2];
    fn to_arrays(self) -> [[f32; 4]; 2];

    /// The first half times its weight, plus the second times its.
    #[inline(always)]
    fn weighed_sum(self, weights: [f32; 2]) -> [f32; 4] {
        let [first, second] = self.to_arrays().map(f32x4::from);
        (first * weights[0] + second * weights[1]).to_array()
    }

    /// The [`Halves::weighed_sum`] of `self` in the first half, and that of `other` in the second. Their weights are at
    /// `place` in the same halves of `weights`.
    #[inline(always)]
    fn weighed_sums(self, other: Self, weights: [Self; 2], place: usize) -> Self {
        let [firsts, seconds] = self.regroup(other);
        firsts * weights[0].spread(place) + seconds * weights[1].spread(place)
    }
}

/// An instruction set's token, for the step. Everything must be inlined into [`StepLanes::run`] to get its instructions.
pub(crate) trait StepLanes: Copy {
    type Doubles: Doubles;
    type Halves: Halves;

    /// Runs `kernel`, which should be `#[inline(always)]`, as a function of its own with the token's instructions.
    fn run<R>(self, kernel: impl FnOnce() -> R) -> R;

    fn doubles(self, values: &[f64; 4]) -> Self::Doubles;
    fn widen_floats(self, values: &[f32; 4]) -> Self::Doubles;
    fn widen_ints(self, values: &[i32; 4]) -> Self::Doubles;
    /// Each lane's row, as a vector for each of the four columns.
    fn transpose(self, rows: [&[f64; 4]; 4]) -> [Self::Doubles; 4];
    /// The same for eight lanes' rows of `f32`s.
    fn transpose_floats(self, rows: [&[f32; 4]; 8]) -> [[f32; 8]; 4];
    /// Each lane's pair, as all the first words and all the second.
    fn unzip(self, pairs: [&[u32; 2]; 8]) -> [[u32; 8]; 2];

    fn halves(self, values: &[f32; 8]) -> Self::Halves;
    fn splat(self, value: f32) -> Self::Halves;

    /// A bit for each of `values` that is negative.
    fn signs(self, values: &[i32; GROUP]) -> u64;

    /// Takes `rates` times `ticks` from `left`, wrapping, and gives the [`StepLanes::signs`] of the result.
    fn count_down(self, left: &mut [i32; GROUP], rates: &[i32; GROUP], ticks: i32) -> u64;

    /// Sets at least the `wanted` lanes of `ints` to whole parts. `numbers` gives those of a four.
    #[inline(always)]
    fn fill_whole(self, ints: &mut [i32; GROUP], wanted: u64, mut numbers: impl FnMut(usize) -> Self::Doubles) {
        // It stores eight at a time, since a load of eight would have to wait for two stores of four to retire.
        let quads = quads_in(wanted);
        let eights = ints.as_chunks_mut::<8>().0;
        for eight in quads.start / 2..quads.end / 2 {
            eights[eight % 8] = numbers(eight % 8 * 2).to_ints(numbers(eight % 8 * 2 + 1));
        }
    }

    /// A bit for each lane of a group for which `test` holds.
    #[inline(always)]
    fn lanes_where(self, test: impl Fn(usize) -> bool) -> u64 {
        let mut holds = [0; GROUP];
        for (lane, holds) in holds.iter_mut().enumerate() {
            *holds = -i32::from(test(lane));
        }
        self.signs(&holds)
    }
}

/// A group's lanes, in fours.
#[inline(always)]
pub(crate) fn quads<T>(group: &[T; GROUP]) -> &[[T; 4]; GROUP / 4] {
    group.as_chunks().0.first_chunk().expect("a group is sixteen fours")
}

#[inline(always)]
pub(crate) fn quads_mut<T>(group: &mut [T; GROUP]) -> &mut [[T; 4]; GROUP / 4] {
    group.as_chunks_mut().0.first_chunk_mut().expect("a group is sixteen fours")
}

/// The fours from the first to the last that has any of `lanes`, in whole eights. `lanes` must not be 0.
#[inline(always)]
pub(crate) fn quads_in(lanes: u64) -> Range<usize> {
    lanes.trailing_zeros() as usize / 8 * 2..lanes.ilog2() as usize / 8 * 2 + 2
}

/// Copies the `lanes` of `from` that have their bit set.
#[inline(always)]
pub(crate) fn copy_lanes<T: Pod>(to: &mut [T; GROUP], from: &[T; GROUP], lanes: u64) {
    /// For each set of eight 32-bit words, all ones in those words.
    static MASKS: [[u32; 8]; 256] = masks(1);
    /// The same for four lanes of two words each.
    static PAIRED_MASKS: [[u32; 8]; 16] = masks(2);

    const fn masks<const N: usize>(words_per_lane: usize) -> [[u32; 8]; N] {
        let mut masks = [[0; 8]; N];
        let mut at = 0;
        while at < N * 8 {
            masks[at / 8][at % 8] = 0u32.wrapping_sub((at / 8) as u32 >> (at % 8 / words_per_lane) & 1);
            at += 1;
        }
        masks
    }

    if lanes == u64::MAX {
        *to = *from;
        return;
    }
    // With masks that it can't see through, the compiler can't make this a masked store, which is slow on AMD's CPUs.
    let (masks, per_vector) = if size_of::<T>() == 4 { (&MASKS[..], 8) } else { (&PAIRED_MASKS[..], 4) };
    let vectors = cast_slice_mut::<T, [u32; 8]>(to).iter_mut().zip(cast_slice::<T, [u32; 8]>(from));
    for (number, (to, from)) in vectors.enumerate() {
        let mask = masks[(lanes >> (number * per_vector)) as usize % masks.len()];
        let mut merged = *to;
        for (word, (from, mask)) in merged.iter_mut().zip(from.iter().zip(mask)) {
            *word ^= (*word ^ from) & mask;
        }
        *to = merged;
    }
}

/// Evaluates an expression that is generic over [`StepLanes`], with the token for a [`Simd`](super::Simd).
macro_rules! with_step_lanes {
    ($simd:expr, $lanes:ident => $body:expr) => {
        match $simd.token().narrowed(8) {
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Token::Avx2($lanes) => $body,
            _ => {
                let $lanes = $crate::simd::Portable;
                $body
            }
        }
    };
}
pub(crate) use with_step_lanes;

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Simd;

    #[test]
    fn every_back_end_gives_each_lane_its_own_bit() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..20 {
            let values: [i32; GROUP] = std::array::from_fn(|_| [i32::MIN, -1, 0, 1, i32::MAX][rng.usize(..5)]);
            let expected = (0..GROUP).fold(0, |bits, lane| bits | u64::from(values[lane] < 0) << lane);
            for simd in Simd::available() {
                assert_eq!(with_step_lanes!(simd, lanes => lanes.signs(&values)), expected, "{simd}");
            }
        }
    }
}
