//! The step's lanes on whatever the build targets.

use super::{Doubles, Halves, Real, StepLanes};
use crate::simd::{GROUP, Portable};
use bytemuck::cast;
use wide::{f32x4, f32x8, f64x4, i16x8, i32x8};

#[inline(always)]
fn whole_parts(numbers: f64x4) -> [i32; 4] {
    // `as` saturates, which SSE2 can only do a lane at a time, and `wide` has no conversion to 32 bits.
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 CPU has SSE2.
    unsafe {
        use std::arch::x86_64::{__m128d, _mm_cvttpd_epi32, _mm_unpacklo_epi64};
        let [low, high]: [__m128d; 2] = cast(numbers);
        cast(_mm_unpacklo_epi64(_mm_cvttpd_epi32(low), _mm_cvttpd_epi32(high)))
    }
    #[cfg(not(target_arch = "x86_64"))]
    numbers.to_array().map(|number| number as i32)
}

impl Real for f64x4 {
    type Mask = f64x4;

    #[inline(always)]
    fn constant(self, value: f64) -> f64x4 {
        f64x4::splat(value)
    }

    #[inline(always)]
    fn less(self, other: f64x4) -> f64x4 {
        self.simd_lt(other)
    }

    #[inline(always)]
    fn at_most(self, other: f64x4) -> f64x4 {
        self.simd_le(other)
    }

    #[inline(always)]
    fn select(mask: f64x4, if_true: f64x4, if_false: f64x4) -> f64x4 {
        mask.select(if_true, if_false)
    }

    #[inline(always)]
    fn only(self, mask: f64x4) -> f64x4 {
        self & mask
    }

    #[inline(always)]
    fn lesser(self, other: f64x4) -> f64x4 {
        self.fast_min(other)
    }

    #[inline(always)]
    fn greater(self, other: f64x4) -> f64x4 {
        self.fast_max(other)
    }

    #[inline(always)]
    fn magnitude(self) -> f64x4 {
        self.abs()
    }

    #[inline(always)]
    fn square_root(self) -> f64x4 {
        self.sqrt()
    }

    #[inline(always)]
    fn whole(self) -> f64x4 {
        Portable.widen_ints(&whole_parts(self))
    }
}

impl Doubles for f64x4 {
    #[inline(always)]
    fn to_array(self) -> [f64; 4] {
        cast(self)
    }

    #[inline(always)]
    fn to_ints(self, later: f64x4) -> [i32; 8] {
        cast([whole_parts(self), whole_parts(later)])
    }

    #[inline(always)]
    fn bits(mask: f64x4) -> u64 {
        mask.to_bitmask().into()
    }
}

impl Halves for f32x8 {
    #[inline(always)]
    fn swap_xz(self) -> f32x8 {
        let [x, y, z, w, x2, y2, z2, w2] = self.to_array();
        [z, y, x, w, z2, y2, x2, w2].into()
    }

    #[inline(always)]
    fn spread(self, place: usize) -> f32x8 {
        let [first, second] = self.to_arrays();
        cast([f32x4::splat(first[place]), f32x4::splat(second[place])])
    }

    #[inline(always)]
    fn regroup(self, other: f32x8) -> [f32x8; 2] {
        let [first, second]: [f32x4; 2] = cast(self);
        let [other_first, other_second]: [f32x4; 2] = cast(other);
        [cast([first, other_first]), cast([second, other_second])]
    }

    #[inline(always)]
    fn to_arrays(self) -> [[f32; 4]; 2] {
        cast(self)
    }
}

impl StepLanes for Portable {
    type Doubles = f64x4;
    type Halves = f32x8;

    #[inline(never)]
    fn run<R>(self, kernel: impl FnOnce() -> R) -> R {
        kernel()
    }

    #[inline(always)]
    fn doubles(self, values: &[f64; 4]) -> f64x4 {
        cast(*values)
    }

    #[inline(always)]
    fn widen_floats(self, &[a, b, c, d]: &[f32; 4]) -> f64x4 {
        self.doubles(&[a.into(), b.into(), c.into(), d.into()])
    }

    #[inline(always)]
    fn widen_ints(self, &[a, b, c, d]: &[i32; 4]) -> f64x4 {
        self.doubles(&[a.into(), b.into(), c.into(), d.into()])
    }

    #[inline(always)]
    fn transpose(self, [a, b, c, d]: [&[f64; 4]; 4]) -> [f64x4; 4] {
        let column = |column: usize| self.doubles(&[a[column], b[column], c[column], d[column]]);
        [column(0), column(1), column(2), column(3)]
    }

    #[inline(always)]
    fn transpose_floats(self, [a, b, c, d, e, f, g, h]: [&[f32; 4]; 8]) -> [[f32; 8]; 4] {
        let early = f32x4::transpose(cast([*a, *b, *c, *d]));
        let late = f32x4::transpose(cast([*e, *f, *g, *h]));
        cast([early[0], late[0], early[1], late[1], early[2], late[2], early[3], late[3]])
    }

    #[inline(always)]
    fn unzip(self, pairs: [&[u32; 2]; 8]) -> [[u32; 8]; 2] {
        [pairs.map(|pair| pair[0]), pairs.map(|pair| pair[1])]
    }

    #[inline(always)]
    fn halves(self, values: &[f32; 8]) -> f32x8 {
        cast(*values)
    }

    #[inline(always)]
    fn splat(self, value: f32) -> f32x8 {
        f32x8::splat(value)
    }

    #[inline(always)]
    fn count_down(self, left: &mut [i32; GROUP], rates: &[i32; GROUP], ticks: i32) -> u64 {
        for (left, &rates) in left.as_chunks_mut::<8>().0.iter_mut().zip(rates.as_chunks::<8>().0) {
            *left = (i32x8::from(*left) - i32x8::from(rates) * i32x8::splat(ticks)).to_array();
        }
        self.signs(left)
    }

    #[inline(always)]
    fn signs(self, values: &[i32; GROUP]) -> u64 {
        let mut bits = 0;
        for (number, &eight) in values.as_chunks::<8>().0.iter().enumerate() {
            bits |= u64::from(i16x8::from_i32x8_saturate(cast::<_, i32x8>(eight)).to_bitmask()) << (8 * number);
        }
        bits
    }
}
