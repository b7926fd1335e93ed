//! Sixteen lanes of AVX-512.

use super::{
    Avx512, BLOCK, Backend, Block, Column, Lanes, Line, MAX_LANES, Packed, Pair, Quad, Tile, Vector, cache::hint,
    lanes::operators,
};
use bytemuck::{Pod, cast};
use std::arch::x86_64::*;

/// Only an [`Avx512`] token makes one.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct F32x16(__m512);

operators!(F32x16: Add add _mm512_add_ps, Sub sub _mm512_sub_ps, Mul mul _mm512_mul_ps, Div div _mm512_div_ps);

impl Vector for F32x16 {
    #[inline(always)]
    fn fused_add(self, b: F32x16, c: F32x16) -> F32x16 {
        // SAFETY: the vector proves the instruction.
        F32x16(unsafe { _mm512_fmadd_ps(self.0, b.0, c.0) })
    }

    #[inline(always)]
    fn fused_sub_from(self, b: F32x16, c: F32x16) -> F32x16 {
        // SAFETY: the vector proves the instruction.
        F32x16(unsafe { _mm512_fnmadd_ps(self.0, b.0, c.0) })
    }

    #[inline(always)]
    fn sqrt(self) -> F32x16 {
        // SAFETY: the vector proves the instruction.
        F32x16(unsafe { _mm512_sqrt_ps(self.0) })
    }

    #[inline(always)]
    fn two_over(self) -> F32x16 {
        // SAFETY: the vector proves the instructions.
        let (guess, two) = unsafe { (F32x16(_mm512_rcp14_ps(self.0)), F32x16(_mm512_set1_ps(2.0))) };
        // One round of Newton's method.
        (guess + guess) * self.fused_sub_from(guess, two)
    }

    #[inline(always)]
    fn max(self, other: F32x16) -> F32x16 {
        // SAFETY: the vector proves the instruction.
        F32x16(unsafe { _mm512_max_ps(self.0, other.0) })
    }

    #[inline(always)]
    fn min(self, other: F32x16) -> F32x16 {
        // SAFETY: the vector proves the instructions.
        F32x16(unsafe { _mm512_min_ps(self.0, other.0) })
    }

    #[inline(always)]
    fn abs(self) -> F32x16 {
        // SAFETY: the vector proves the instructions.
        F32x16(unsafe { _mm512_abs_ps(self.0) })
    }

    #[inline(always)]
    fn if_less(self, other: F32x16, then: F32x16, otherwise: F32x16) -> F32x16 {
        // SAFETY: the vector proves the instructions.
        F32x16(unsafe { _mm512_mask_blend_ps(_mm512_cmp_ps_mask::<_CMP_LT_OQ>(self.0, other.0), otherwise.0, then.0) })
    }

    #[inline(always)]
    fn any_less(self, other: F32x16) -> bool {
        // SAFETY: the vector proves the instructions.
        unsafe { _mm512_cmp_ps_mask::<_CMP_LT_OQ>(self.0, other.0) != 0 }
    }

    #[inline(always)]
    fn constant(self, value: f32) -> F32x16 {
        // SAFETY: the vector proves the instructions.
        F32x16(unsafe { _mm512_set1_ps(value) })
    }

    #[inline(always)]
    fn negate_if_negative(self, test: F32x16) -> F32x16 {
        // SAFETY: the vector proves the instructions.
        unsafe {
            let negative = _mm512_cmp_ps_mask::<_CMP_LT_OQ>(test.0, _mm512_setzero_ps());
            F32x16(_mm512_mask_xor_ps(self.0, negative, self.0, _mm512_set1_ps(-0.0)))
        }
    }
}

/// What `expand` needs of a block, in registers.
struct Table {
    moving: u8,
    base: [F32x16; 2],
    step: [F32x16; 2],
}

impl Avx512 {
    #[inline(always)]
    fn table(self, block: &Block) -> Table {
        let [low, high] = cast(block.base);
        // SAFETY: the token proves the instructions.
        let step = unsafe {
            let steps = _mm512_castps256_ps512(cast(block.step));
            [
                F32x16(_mm512_permutexvar_ps(cast([[0; 4], [1; 4], [2; 4], [3; 4]]), steps)),
                F32x16(_mm512_permutexvar_ps(cast([[4; 4], [5; 4], [6; 4], [7; 4]]), steps)),
            ]
        };
        Table { moving: block.moving, base: [F32x16(low), F32x16(high)], step }
    }

    /// One frame's keys for every fourth lane from `lane`.
    #[inline(always)]
    fn quarters(self, pair: Pair<'_>, lane: usize, frame: usize) -> __m512i {
        // SAFETY: the token proves the instructions.
        unsafe {
            let low = _mm256_set_m128i(cast(pair.keys(lane + 4, frame)), cast(pair.keys(lane, frame)));
            let high = _mm256_set_m128i(cast(pair.keys(lane + 12, frame)), cast(pair.keys(lane + 8, frame)));
            _mm512_inserti64x4::<1>(_mm512_castsi256_si512(low), high)
        }
    }

    /// Transposes the 4×4 matrix in each quarter of four vectors.
    #[inline(always)]
    fn transpose(self, [a, b, c, d]: [F32x16; 4]) -> [F32x16; 4] {
        // SAFETY: the token proves the instructions.
        unsafe {
            let (ab_low, ab_high) = (_mm512_unpacklo_ps(a.0, b.0), _mm512_unpackhi_ps(a.0, b.0));
            let (cd_low, cd_high) = (_mm512_unpacklo_ps(c.0, d.0), _mm512_unpackhi_ps(c.0, d.0));
            [
                F32x16(_mm512_shuffle_ps::<0x44>(ab_low, cd_low)),
                F32x16(_mm512_shuffle_ps::<0xEE>(ab_low, cd_low)),
                F32x16(_mm512_shuffle_ps::<0x44>(ab_high, cd_high)),
                F32x16(_mm512_shuffle_ps::<0xEE>(ab_high, cd_high)),
            ]
        }
    }
}

impl Lanes for Avx512 {
    const COUNT: usize = 16;
    type V = F32x16;

    #[inline(always)]
    fn enter<R>(self, kernel: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "avx2,fma,bmi1,bmi2,popcnt,avx512f,avx512dq,avx512bw,avx512vl")]
        fn enabled<R>(kernel: impl FnOnce() -> R) -> R {
            kernel()
        }
        // SAFETY: the token proves the features.
        unsafe { enabled(kernel) }
    }

    #[inline(always)]
    fn splat(self, value: f32) -> F32x16 {
        // SAFETY: the token proves the instruction.
        F32x16(unsafe { _mm512_set1_ps(value) })
    }

    #[inline(always)]
    fn load(self, line: &Line) -> F32x16 {
        F32x16(cast(*line))
    }

    #[inline(always)]
    fn vectors(self, lines: &mut [Line]) -> &mut [F32x16] {
        // SAFETY: a line has the size and alignment of a vector, and any bits are valid for both.
        unsafe { std::slice::from_raw_parts_mut(lines.as_mut_ptr().cast(), lines.len()) }
    }

    #[inline(always)]
    fn across(self, quads: &[Quad; MAX_LANES]) -> [F32x16; 4] {
        let mut quarters = [self.splat(0.0); 4];
        for (lane, quarters) in quarters.iter_mut().enumerate() {
            // SAFETY: the token proves the instructions.
            *quarters = F32x16(unsafe {
                let low = _mm256_set_m128(cast(quads[lane + 4]), cast(quads[lane]));
                let high = _mm256_set_m128(cast(quads[lane + 12]), cast(quads[lane + 8]));
                _mm512_insertf32x8::<1>(_mm512_castps256_ps512(low), high)
            });
        }
        self.transpose(quarters)
    }
}

impl Backend for Avx512 {
    #[inline(always)]
    fn expand<const EXACT: bool>(self, block: &Block, [from, to]: [&[Packed; BLOCK]; 2], weights: u32, out: &mut Tile) {
        let table = self.table(block);
        // SAFETY: the token proves the instructions, and an expanding load reads at most the eight keys it is given.
        let [low, high] = unsafe {
            let from = _mm512_maskz_expandloadu_epi64(table.moving, from.as_ptr().cast());
            let to = _mm512_maskz_expandloadu_epi64(table.moving, to.as_ptr().cast());
            let weights = _mm512_set1_epi32(weights as i32);
            [
                F32x16(_mm512_cvtepi32_ps(_mm512_madd_epi16(_mm512_unpacklo_epi16(from, to), weights))),
                F32x16(_mm512_cvtepi32_ps(_mm512_madd_epi16(_mm512_unpackhi_epi16(from, to), weights))),
            ]
        };
        let Table { base, step, .. } = table;
        *out = cast([low.mul_add::<EXACT>(step[0], base[0]).0, high.mul_add::<EXACT>(step[1], base[1]).0]);
    }

    #[inline(always)]
    fn gather(self, tiles: &[Tile; MAX_LANES], pair: usize) -> [[F32x16; 4]; 2] {
        let pairs = bytemuck::cast_ref::<_, [[__m256; 4]; MAX_LANES]>(tiles);
        let mut tracks = [[self.splat(0.0); 4]; 2];
        for lane in 0..4 {
            // SAFETY: the token proves the instructions.
            unsafe {
                let low = _mm512_insertf32x8::<1>(_mm512_castps256_ps512(pairs[lane][pair]), pairs[lane + 4][pair]);
                let high =
                    _mm512_insertf32x8::<1>(_mm512_castps256_ps512(pairs[lane + 8][pair]), pairs[lane + 12][pair]);
                tracks[0][lane] = F32x16(_mm512_shuffle_f32x4::<0b10_00_10_00>(low, high));
                tracks[1][lane] = F32x16(_mm512_shuffle_f32x4::<0b11_01_11_01>(low, high));
            }
        }
        [self.transpose(tracks[0]), self.transpose(tracks[1])]
    }

    #[inline(always)]
    fn sample(self, pair: Pair<'_>) -> [[F32x16; 4]; 2] {
        let [mut first, mut second] = [[self.splat(0.0); 4]; 2];
        // SAFETY: the token proves the instructions.
        unsafe {
            for lane in 0..4 {
                let (from, to) = (self.quarters(pair, lane, 0), self.quarters(pair, lane, 1));
                first[lane] = F32x16(cast(_mm512_unpacklo_epi16(from, to)));
                second[lane] = F32x16(cast(_mm512_unpackhi_epi16(from, to)));
            }
            let mut tracks = [self.transpose(first), self.transpose(second)];
            for keys in tracks.as_flattened_mut() {
                *keys = F32x16(_mm512_cvtepi32_ps(_mm512_madd_epi16(cast(keys.0), cast(pair.moments.weights))));
            }
            tracks
        }
    }

    #[inline(always)]
    fn scatter(self, vectors: [F32x16; 4], tiles: &mut [Tile; MAX_LANES], track: usize) {
        for (lane, quads) in self.transpose(vectors).into_iter().enumerate() {
            for (quarter, quad) in cast::<_, [Quad; 4]>(quads.0).into_iter().enumerate() {
                tiles[lane + quarter * 4].0[track] = quad;
            }
        }
    }

    #[inline(always)]
    fn write<T: Pod>(self, mut column: Column<'_, T>, mut row: impl FnMut(usize) -> [F32x16; 4]) {
        const { assert!(size_of::<T>() == 48) };
        let (x, y, z) = (self.transpose(row(0)), self.transpose(row(1)), self.transpose(row(2)));
        for lane in (0..4).rev() {
            let (x, y, z) = (x[lane].0, y[lane].0, z[lane].0);
            // SAFETY: the token proves the instructions. Each item is 48 bytes that `column` may write, with any bits,
            // and a masked store touches nothing past them.
            unsafe {
                let low = _mm512_permutex2var_pd(cast(x), _mm512_setr_epi64(0, 1, 8, 9, 2, 3, 10, 11), cast(y));
                let high = _mm512_permutex2var_pd(cast(x), _mm512_setr_epi64(4, 5, 12, 13, 6, 7, 14, 15), cast(y));
                let (low, high) = (cast(low), cast(high));
                for (quarter, matrix) in [
                    (3, _mm512_shuffle_f32x4::<0b11_11_11_10>(high, z)),
                    (2, _mm512_shuffle_f32x4::<0b10_10_01_00>(high, z)),
                    (1, _mm512_shuffle_f32x4::<0b01_01_11_10>(low, z)),
                    (0, _mm512_shuffle_f32x4::<0b00_00_01_00>(low, z)),
                ] {
                    // Rows are mostly written in order. On Intel's CPUs a store that missed the nearest cache would stall
                    // all later ones.
                    let item = column.item(lane + quarter * 4);
                    hint::<true>(item.cast::<u8>().wrapping_add(3 * size_of::<T>() - 1));
                    _mm512_mask_storeu_ps(item.cast(), 0x0FFF, matrix);
                }
            }
        }
    }

    #[inline(always)]
    fn carry(self, matrix: &[Quad; 3], offsets: &[[Quad; 3]], products: &mut [[Quad; 3]]) {
        super::Avx2(()).carry(matrix, offsets, products);
    }
}
