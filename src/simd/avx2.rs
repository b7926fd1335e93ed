//! Eight lanes of AVX2.

use super::{
    Avx2, BLOCK, Backend, Block, Column, Lanes, Line, MAX_LANES, Packed, Pair, Quad, Tile, Vector, lanes::operators,
};
use bytemuck::{Pod, cast};
use std::{
    arch::x86_64::*,
    sync::atomic::{Ordering, compiler_fence},
};

/// Only an [`Avx2`] token makes one.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct F32x8(__m256);

operators!(F32x8: Add add _mm256_add_ps, Sub sub _mm256_sub_ps, Mul mul _mm256_mul_ps, Div div _mm256_div_ps);

impl Vector for F32x8 {
    #[inline(always)]
    fn fused_add(self, b: F32x8, c: F32x8) -> F32x8 {
        // SAFETY: the vector proves the instruction.
        F32x8(unsafe { _mm256_fmadd_ps(self.0, b.0, c.0) })
    }

    #[inline(always)]
    fn fused_sub_from(self, b: F32x8, c: F32x8) -> F32x8 {
        // SAFETY: the vector proves the instruction.
        F32x8(unsafe { _mm256_fnmadd_ps(self.0, b.0, c.0) })
    }

    #[inline(always)]
    fn sqrt(self) -> F32x8 {
        // SAFETY: the vector proves the instruction.
        F32x8(unsafe { _mm256_sqrt_ps(self.0) })
    }

    #[inline(always)]
    fn two_over(self) -> F32x8 {
        // SAFETY: the vector proves the instructions.
        let (guess, two) = unsafe { (F32x8(_mm256_rcp_ps(self.0)), F32x8(_mm256_set1_ps(2.0))) };
        // One round of Newton's method.
        (guess + guess) * self.fused_sub_from(guess, two)
    }

    #[inline(always)]
    fn max(self, other: F32x8) -> F32x8 {
        // SAFETY: the vector proves the instruction.
        F32x8(unsafe { _mm256_max_ps(self.0, other.0) })
    }

    #[inline(always)]
    fn min(self, other: F32x8) -> F32x8 {
        // SAFETY: the vector proves the instructions.
        F32x8(unsafe { _mm256_min_ps(self.0, other.0) })
    }

    #[inline(always)]
    fn abs(self) -> F32x8 {
        // SAFETY: the vector proves the instructions.
        F32x8(unsafe { _mm256_andnot_ps(_mm256_set1_ps(-0.0), self.0) })
    }

    #[inline(always)]
    fn if_less(self, other: F32x8, then: F32x8, otherwise: F32x8) -> F32x8 {
        // SAFETY: the vector proves the instructions.
        F32x8(unsafe { _mm256_blendv_ps(otherwise.0, then.0, _mm256_cmp_ps::<_CMP_LT_OQ>(self.0, other.0)) })
    }

    #[inline(always)]
    fn any_less(self, other: F32x8) -> bool {
        // SAFETY: the vector proves the instructions.
        unsafe { _mm256_movemask_ps(_mm256_cmp_ps::<_CMP_LT_OQ>(self.0, other.0)) != 0 }
    }

    #[inline(always)]
    fn constant(self, value: f32) -> F32x8 {
        // SAFETY: the vector proves the instructions.
        F32x8(unsafe { _mm256_set1_ps(value) })
    }

    #[inline(always)]
    fn negate_if_negative(self, test: F32x8) -> F32x8 {
        // SAFETY: the vector proves the instructions.
        unsafe {
            let negative = _mm256_cmp_ps::<_CMP_LT_OQ>(test.0, _mm256_setzero_ps());
            F32x8(_mm256_xor_ps(self.0, _mm256_and_ps(negative, _mm256_set1_ps(-0.0))))
        }
    }
}

/// For each set of four slots that move, the permutation that spreads their keys out to those slots.
static SPREAD: [[u32; 8]; 16] = {
    let mut table = [[0; 8]; 16];
    let mut entry = 0;
    while entry < 16 * 8 {
        let (moving, word) = (entry / 8, entry % 8);
        table[moving][word] = (moving & ((1 << (word / 2)) - 1)).count_ones() * 2 + word as u32 % 2;
        entry += 1;
    }
    table
};

/// What `expand` needs of a block, in registers.
struct Table {
    /// For each half of the slots, where its keys start, and how to spread them.
    halves: [(usize, __m256i); 2],
    base: [__m256; 4],
    step: [__m256; 4],
}

impl Avx2 {
    #[inline(always)]
    fn table(self, block: &Block) -> Table {
        let (low, high) = (usize::from(block.moving & 15), usize::from(block.moving >> 4));
        let mut step = [self.splat(0.0).0; 4];
        for (pair, step) in (0..).zip(&mut step) {
            // SAFETY: the token proves the instruction.
            *step = unsafe { _mm256_permutevar8x32_ps(cast(block.step), cast([[pair * 2; 4], [pair * 2 + 1; 4]])) };
        }
        let halves = [(0, cast(SPREAD[low])), (low.count_ones() as usize, cast(SPREAD[high]))];
        Table { halves, base: cast(block.base), step }
    }

    /// Transposes the 4×4 matrix in each half of four vectors.
    #[inline(always)]
    fn transpose(self, [a, b, c, d]: [F32x8; 4]) -> [F32x8; 4] {
        // SAFETY: the token proves the instructions.
        unsafe {
            let (ab_low, ab_high) = (_mm256_unpacklo_ps(a.0, b.0), _mm256_unpackhi_ps(a.0, b.0));
            let (cd_low, cd_high) = (_mm256_unpacklo_ps(c.0, d.0), _mm256_unpackhi_ps(c.0, d.0));
            [
                F32x8(_mm256_shuffle_ps::<0x44>(ab_low, cd_low)),
                F32x8(_mm256_shuffle_ps::<0xEE>(ab_low, cd_low)),
                F32x8(_mm256_shuffle_ps::<0x44>(ab_high, cd_high)),
                F32x8(_mm256_shuffle_ps::<0xEE>(ab_high, cd_high)),
            ]
        }
    }

    #[inline(always)]
    fn both_halves(self, quad: &Quad) -> F32x8 {
        F32x8(cast([*quad; 2]))
    }

    /// For the matrix row in each half: its x, y and z, each four times over, and then its w alone.
    #[inline(always)]
    fn columns(self, F32x8(rows): F32x8) -> [F32x8; 4] {
        // SAFETY: the token proves the instructions.
        unsafe {
            [
                F32x8(_mm256_permute_ps::<0x00>(rows)),
                F32x8(_mm256_permute_ps::<0x55>(rows)),
                F32x8(_mm256_permute_ps::<0xAA>(rows)),
                F32x8(_mm256_blend_ps::<0x77>(rows, _mm256_setzero_ps())),
            ]
        }
    }

    /// The keys of four slots, whose moving ones start at `first`. A constant slot gets some other slot's key.
    #[inline(always)]
    fn spread(self, keys: &[Packed; BLOCK], (first, order): (usize, __m256i)) -> __m256i {
        let window: [Packed; 4] = [keys[first], keys[first + 1], keys[first + 2], keys[first + 3]];
        // SAFETY: the token proves the instruction.
        unsafe { _mm256_permutevar8x32_epi32(cast(window), order) }
    }
}

impl Lanes for Avx2 {
    const COUNT: usize = 8;
    type V = F32x8;

    #[inline(always)]
    fn enter<R>(self, kernel: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "avx2,fma,bmi1,bmi2,popcnt")]
        fn enabled<R>(kernel: impl FnOnce() -> R) -> R {
            kernel()
        }
        // SAFETY: the token proves the features.
        unsafe { enabled(kernel) }
    }

    #[inline(always)]
    fn fence(self) {
        compiler_fence(Ordering::SeqCst);
    }

    #[inline(always)]
    fn splat(self, value: f32) -> F32x8 {
        // SAFETY: the token proves the instruction.
        F32x8(unsafe { _mm256_set1_ps(value) })
    }

    #[inline(always)]
    fn load(self, line: &Line) -> F32x8 {
        F32x8(cast::<_, [__m256; 2]>(*line)[0])
    }

    #[inline(always)]
    fn vectors(self, lines: &mut [Line]) -> &mut [F32x8] {
        // SAFETY: a line has the size of two vectors and more than their alignment, and any bits are valid for both.
        unsafe { std::slice::from_raw_parts_mut(lines.as_mut_ptr().cast(), lines.len() * 2) }
    }

    #[inline(always)]
    fn across(self, quads: &[Quad; MAX_LANES]) -> [F32x8; 4] {
        let mut pairs = [self.splat(0.0); 4];
        for (lane, pair) in pairs.iter_mut().enumerate() {
            // SAFETY: the token proves the instruction.
            *pair = F32x8(unsafe { _mm256_set_m128(cast(quads[lane + 4]), cast(quads[lane])) });
        }
        self.transpose(pairs)
    }
}

impl Backend for Avx2 {
    #[inline(always)]
    fn expand<const EXACT: bool>(self, block: &Block, [from, to]: [&[Packed; BLOCK]; 2], weights: u32, out: &mut Tile) {
        let table = self.table(block);
        let mut pairs = table.base;
        for half in 0..2 {
            let (from, to) = (self.spread(from, table.halves[half]), self.spread(to, table.halves[half]));
            // SAFETY: the token proves the instructions.
            unsafe {
                let weights = _mm256_set1_epi32(weights as i32);
                for (pair, keys) in
                    [(half, _mm256_unpacklo_epi16(from, to)), (half + 2, _mm256_unpackhi_epi16(from, to))]
                {
                    let key = F32x8(_mm256_cvtepi32_ps(_mm256_madd_epi16(keys, weights)));
                    pairs[pair] = key.mul_add::<EXACT>(F32x8(table.step[pair]), F32x8(pairs[pair])).0;
                }
            }
        }
        *out = cast(pairs);
    }

    #[inline(always)]
    fn gather(self, tiles: &[Tile; MAX_LANES], pair: usize) -> [[F32x8; 4]; 2] {
        let mut tracks = [[self.splat(0.0); 4]; 2];
        for (track, quads) in (pair * 2..).zip(&mut tracks) {
            for (lane, quads) in quads.iter_mut().enumerate() {
                // SAFETY: the token proves the instruction.
                *quads = F32x8(unsafe { _mm256_set_m128(cast(tiles[lane + 4].0[track]), cast(tiles[lane].0[track])) });
            }
        }
        [self.transpose(tracks[0]), self.transpose(tracks[1])]
    }

    #[inline(always)]
    fn sample(self, pair: Pair<'_>) -> [[F32x8; 4]; 2] {
        let [mut first, mut second] = [[self.splat(0.0); 4]; 2];
        // SAFETY: the token proves the instructions.
        unsafe {
            for lane in 0..4 {
                let from = _mm256_set_m128i(cast(pair.keys(lane + 4, 0)), cast(pair.keys(lane, 0)));
                let to = _mm256_set_m128i(cast(pair.keys(lane + 4, 1)), cast(pair.keys(lane, 1)));
                first[lane] = F32x8(cast(_mm256_unpacklo_epi16(from, to)));
                second[lane] = F32x8(cast(_mm256_unpackhi_epi16(from, to)));
            }
            let [weights, _] = cast(pair.moments.weights);
            let mut tracks = [self.transpose(first), self.transpose(second)];
            for keys in tracks.as_flattened_mut() {
                *keys = F32x8(_mm256_cvtepi32_ps(_mm256_madd_epi16(cast(keys.0), weights)));
            }
            tracks
        }
    }

    #[inline(always)]
    fn scatter(self, vectors: [F32x8; 4], tiles: &mut [Tile; MAX_LANES], track: usize) {
        for (lane, pair) in self.transpose(vectors).into_iter().enumerate() {
            [tiles[lane].0[track], tiles[lane + 4].0[track]] = cast(pair.0);
        }
    }

    #[inline(always)]
    fn write<T: Pod>(self, mut column: Column<'_, T>, mut row: impl FnMut(usize) -> [F32x8; 4]) {
        if column.single {
            let rows = [self.transpose(row(0))[0].0, self.transpose(row(1))[0].0, self.transpose(row(2))[0].0];
            let [[x, _], [y, _], [z, _]] = cast::<_, [[__m128; 2]; 3]>(rows);
            return column.write(0, cast([x, y, z]));
        }
        let x = self.transpose(row(0));
        self.fence();
        let y = self.transpose(row(1));
        self.fence();
        let z = self.transpose(row(2));
        for lane in (0..4).rev() {
            let [[x0, x1], [y0, y1], [z0, z1]] = cast::<_, [[__m128; 2]; 3]>([x[lane].0, y[lane].0, z[lane].0]);
            column.write(lane + 4, cast([x1, y1, z1]));
            column.write(lane, cast([x0, y0, z0]));
        }
    }

    /// The first two rows of a product are one vector, and the third is the low half of another.
    #[inline(always)]
    fn carry(self, matrix: &[Quad; 3], offsets: &[[Quad; 3]], products: &mut [[Quad; 3]]) {
        // The matrix has just been stored by rows. A wider load would wait until those had reached the cache.
        let first = self.both_halves(&matrix[0]);
        self.fence();
        let second = self.both_halves(&matrix[1]);
        self.fence();
        let third = self.both_halves(&matrix[2]);
        // SAFETY: the token proves the instruction.
        let upper = self.columns(F32x8(unsafe { _mm256_blend_ps::<0xF0>(first.0, second.0) }));
        let lower = self.columns(third);
        for (product, [a, b, c]) in products.iter_mut().zip(offsets) {
            let [a, b, c] = [self.both_halves(a), self.both_halves(b), self.both_halves(c)];
            let two = upper[2].fused_add(c, upper[1].fused_add(b, upper[0].fused_add(a, upper[3])));
            let last = lower[2].fused_add(c, lower[1].fused_add(b, lower[0].fused_add(a, lower[3])));
            let [first, second]: [Quad; 2] = cast(two.0);
            let [third, _]: [Quad; 2] = cast(last.0);
            *product = [first, second, third];
        }
    }
}
