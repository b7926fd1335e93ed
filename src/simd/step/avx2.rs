//! The step's lanes on AVX2.

use super::{Doubles, Halves, Real, StepLanes};
use crate::simd::{Avx2, GROUP, lanes::operators};
use bytemuck::cast;
use std::arch::x86_64::*;

/// Four numbers, or a mask of four lanes. Only an [`Avx2`] token makes one.
#[derive(Clone, Copy)]
pub(crate) struct F64x4(__m256d);

/// Only an [`Avx2`] token makes one.
#[derive(Clone, Copy)]
pub(crate) struct F32x4x2(__m256);

operators!(F64x4: Add add _mm256_add_pd, Sub sub _mm256_sub_pd, Mul mul _mm256_mul_pd, Div div _mm256_div_pd);
operators!(F64x4: BitAnd bitand _mm256_and_pd, BitXor bitxor _mm256_xor_pd);
operators!(F32x4x2: Add add _mm256_add_ps, Sub sub _mm256_sub_ps, Mul mul _mm256_mul_ps);

/// Calls intrinsics from a method of a vector or of the token.
macro_rules! avx2 {
    ($call:expr) => {
        // SAFETY: the method's receiver, or its mask, proves that the CPU has AVX2. None of these takes a pointer.
        unsafe { $call }
    };
}

impl Real for F64x4 {
    type Mask = F64x4;

    #[inline(always)]
    fn constant(self, value: f64) -> F64x4 {
        F64x4(avx2!(_mm256_set1_pd(value)))
    }

    #[inline(always)]
    fn less(self, other: F64x4) -> F64x4 {
        F64x4(avx2!(_mm256_cmp_pd::<_CMP_LT_OQ>(self.0, other.0)))
    }

    #[inline(always)]
    fn at_most(self, other: F64x4) -> F64x4 {
        F64x4(avx2!(_mm256_cmp_pd::<_CMP_LE_OQ>(self.0, other.0)))
    }

    #[inline(always)]
    fn select(mask: F64x4, if_true: F64x4, if_false: F64x4) -> F64x4 {
        F64x4(avx2!(_mm256_blendv_pd(if_false.0, if_true.0, mask.0)))
    }

    #[inline(always)]
    fn only(self, mask: F64x4) -> F64x4 {
        self & mask
    }

    #[inline(always)]
    fn lesser(self, other: F64x4) -> F64x4 {
        F64x4(avx2!(_mm256_min_pd(self.0, other.0)))
    }

    #[inline(always)]
    fn greater(self, other: F64x4) -> F64x4 {
        F64x4(avx2!(_mm256_max_pd(self.0, other.0)))
    }

    #[inline(always)]
    fn magnitude(self) -> F64x4 {
        self & F64x4(cast([i64::MAX; 4]))
    }

    #[inline(always)]
    fn square_root(self) -> F64x4 {
        F64x4(avx2!(_mm256_sqrt_pd(self.0)))
    }

    #[inline(always)]
    fn whole(self) -> F64x4 {
        F64x4(avx2!(_mm256_round_pd::<{ _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC }>(self.0)))
    }
}

impl Doubles for F64x4 {
    #[inline(always)]
    fn to_array(self) -> [f64; 4] {
        cast(self.0)
    }

    #[inline(always)]
    fn to_ints(self, later: F64x4) -> [i32; 8] {
        cast(avx2!(_mm256_set_m128i(_mm256_cvttpd_epi32(later.0), _mm256_cvttpd_epi32(self.0))))
    }

    #[inline(always)]
    fn bits(mask: F64x4) -> u64 {
        avx2!(_mm256_movemask_pd(mask.0)) as u64
    }
}

impl Halves for F32x4x2 {
    #[inline(always)]
    fn swap_xz(self) -> F32x4x2 {
        F32x4x2(avx2!(_mm256_permute_ps::<0b11_00_01_10>(self.0)))
    }

    #[inline(always)]
    fn spread(self, place: usize) -> F32x4x2 {
        F32x4x2(avx2!(_mm256_permutevar_ps(self.0, _mm256_set1_epi32(place as i32))))
    }

    #[inline(always)]
    fn regroup(self, other: F32x4x2) -> [F32x4x2; 2] {
        [
            F32x4x2(avx2!(_mm256_permute2f128_ps::<0x20>(self.0, other.0))),
            F32x4x2(avx2!(_mm256_permute2f128_ps::<0x31>(self.0, other.0))),
        ]
    }

    #[inline(always)]
    fn to_arrays(self) -> [[f32; 4]; 2] {
        cast([avx2!(_mm256_castps256_ps128(self.0)), avx2!(_mm256_extractf128_ps::<1>(self.0))])
    }
}

impl StepLanes for Avx2 {
    type Doubles = F64x4;
    type Halves = F32x4x2;

    #[inline(always)]
    fn run<R>(self, kernel: impl FnOnce() -> R) -> R {
        crate::simd::Lanes::enter(self, kernel)
    }

    #[inline(always)]
    fn doubles(self, values: &[f64; 4]) -> F64x4 {
        F64x4(cast(*values))
    }

    #[inline(always)]
    fn widen_floats(self, values: &[f32; 4]) -> F64x4 {
        F64x4(avx2!(_mm256_cvtps_pd(cast(*values))))
    }

    #[inline(always)]
    fn widen_ints(self, values: &[i32; 4]) -> F64x4 {
        F64x4(avx2!(_mm256_cvtepi32_pd(cast(*values))))
    }

    #[inline(always)]
    fn transpose(self, [a, b, c, d]: [&[f64; 4]; 4]) -> [F64x4; 4] {
        // Loading by halves moves numbers between the halves of a vector, which a shuffle would take longer to.
        let join = |low: &[f64; 4], high: &[f64; 4], half: usize| -> __m256d {
            let halves = |row: &[f64; 4]| -> __m128d { cast(row.as_chunks::<2>().0[half]) };
            avx2!(_mm256_set_m128d(halves(high), halves(low)))
        };
        let [ac, bd, later_ac, later_bd] = [join(a, c, 0), join(b, d, 0), join(a, c, 1), join(b, d, 1)];
        [
            F64x4(avx2!(_mm256_unpacklo_pd(ac, bd))),
            F64x4(avx2!(_mm256_unpackhi_pd(ac, bd))),
            F64x4(avx2!(_mm256_unpacklo_pd(later_ac, later_bd))),
            F64x4(avx2!(_mm256_unpackhi_pd(later_ac, later_bd))),
        ]
    }

    #[inline(always)]
    fn transpose_floats(self, [a, b, c, d, e, f, g, h]: [&[f32; 4]; 8]) -> [[f32; 8]; 4] {
        let [ae, bf, cg, dh]: [__m256; 4] = cast([*a, *e, *b, *f, *c, *g, *d, *h]);
        let early = avx2!([_mm256_unpacklo_ps(ae, bf), _mm256_unpacklo_ps(cg, dh)]);
        let late = avx2!([_mm256_unpackhi_ps(ae, bf), _mm256_unpackhi_ps(cg, dh)]);
        cast(avx2!([
            _mm256_shuffle_ps::<0b01_00_01_00>(early[0], early[1]),
            _mm256_shuffle_ps::<0b11_10_11_10>(early[0], early[1]),
            _mm256_shuffle_ps::<0b01_00_01_00>(late[0], late[1]),
            _mm256_shuffle_ps::<0b11_10_11_10>(late[0], late[1]),
        ]))
    }

    #[inline(always)]
    fn unzip(self, [a, b, c, d, e, f, g, h]: [&[u32; 2]; 8]) -> [[u32; 8]; 2] {
        let join = |pairs: [&[u32; 2]; 4]| -> __m256 { cast(pairs.map(|&pair| cast::<_, f64>(pair))) };
        let early = join([a, b, e, f]);
        let late = join([c, d, g, h]);
        let firsts = avx2!(_mm256_shuffle_ps::<0b10_00_10_00>(early, late));
        let seconds = avx2!(_mm256_shuffle_ps::<0b11_01_11_01>(early, late));
        cast([firsts, seconds])
    }

    #[inline(always)]
    fn halves(self, values: &[f32; 8]) -> F32x4x2 {
        F32x4x2(cast(*values))
    }

    #[inline(always)]
    fn splat(self, value: f32) -> F32x4x2 {
        F32x4x2(avx2!(_mm256_set1_ps(value)))
    }

    #[inline(always)]
    fn count_down(self, left: &mut [i32; GROUP], rates: &[i32; GROUP], ticks: i32) -> u64 {
        let mut vectors: [__m256i; 8] = cast(*left);
        for (left, &rates) in vectors.iter_mut().zip(rates.as_chunks::<8>().0) {
            *left = avx2!(_mm256_sub_epi32(*left, _mm256_mullo_epi32(cast(rates), _mm256_set1_epi32(ticks))));
        }
        *left = cast(vectors);
        self.signs(left)
    }

    #[inline(always)]
    fn signs(self, values: &[i32; GROUP]) -> u64 {
        let [a, b, c, d, e, f, g, h]: [__m256i; 8] = cast(*values);
        u64::from(signs_of_32(self, [a, b, c, d])) | u64::from(signs_of_32(self, [e, f, g, h])) << 32
    }
}

#[inline(always)]
fn signs_of_32(_: Avx2, [a, b, c, d]: [__m256i; 4]) -> u32 {
    // Packing saturates, and so keeps the signs. It works within 128-bit halves, which the permutation puts right.
    let bytes = avx2!(_mm256_packs_epi16(_mm256_packs_epi32(a, b), _mm256_packs_epi32(c, d)));
    avx2!(_mm256_movemask_epi8(_mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7)))) as u32
}
