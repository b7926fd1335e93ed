//! Four lanes of whatever the build targets, through `wide`.

use super::{BLOCK, Backend, Block, Column, Lanes, Line, MAX_LANES, Packed, Pair, Portable, Quad, Tile, Vector};
use bytemuck::{Pod, cast};
use wide::{f32x4, i16x8};

impl Vector for f32x4 {
    #[inline(always)]
    fn fused_add(self, b: f32x4, c: f32x4) -> f32x4 {
        f32x4::mul_add(self, b, c)
    }

    #[inline(always)]
    fn fused_sub_from(self, b: f32x4, c: f32x4) -> f32x4 {
        self.mul_neg_add(b, c)
    }

    #[inline(always)]
    fn sqrt(self) -> f32x4 {
        f32x4::sqrt(self)
    }

    #[inline(always)]
    fn two_over(self) -> f32x4 {
        f32x4::splat(2.0) / self
    }

    #[inline(always)]
    fn max(self, other: f32x4) -> f32x4 {
        self.fast_max(other)
    }

    #[inline(always)]
    fn min(self, other: f32x4) -> f32x4 {
        self.fast_min(other)
    }

    #[inline(always)]
    fn abs(self) -> f32x4 {
        f32x4::abs(self)
    }

    #[inline(always)]
    fn if_less(self, other: f32x4, then: f32x4, otherwise: f32x4) -> f32x4 {
        self.simd_lt(other).select(then, otherwise)
    }

    #[inline(always)]
    fn any_less(self, other: f32x4) -> bool {
        self.simd_lt(other).any()
    }

    #[inline(always)]
    fn constant(self, value: f32) -> f32x4 {
        f32x4::splat(value)
    }

    #[inline(always)]
    fn negate_if_negative(self, test: f32x4) -> f32x4 {
        self ^ (test.simd_lt(f32x4::ZERO) & f32x4::splat(-0.0))
    }
}

impl Lanes for Portable {
    const COUNT: usize = 4;
    type V = f32x4;

    #[inline(never)]
    fn enter<R>(self, kernel: impl FnOnce() -> R) -> R {
        kernel()
    }

    #[inline(always)]
    fn splat(self, value: f32) -> f32x4 {
        f32x4::splat(value)
    }

    #[inline(always)]
    fn load(self, Line([a, b, c, d, ..]): &Line) -> f32x4 {
        f32x4::from_array([*a, *b, *c, *d])
    }

    #[inline(always)]
    fn vectors(self, lines: &mut [Line]) -> &mut [f32x4] {
        bytemuck::cast_slice_mut(lines)
    }

    #[inline(always)]
    fn across(self, &[a, b, c, d, ..]: &[Quad; MAX_LANES]) -> [f32x4; 4] {
        f32x4::transpose([a.into(), b.into(), c.into(), d.into()])
    }
}

impl Backend for Portable {
    #[inline(always)]
    fn expand<const EXACT: bool>(self, block: &Block, [from, to]: [&[Packed; BLOCK]; 2], weights: u32, out: &mut Tile) {
        for (track, out) in out.0.iter_mut().enumerate() {
            let place = usize::from(block.place[track]) % BLOCK;
            *out = block.track(track, from[place], to[place], weights);
        }
    }

    #[inline(always)]
    fn gather(self, [a, b, c, d, ..]: &[Tile; MAX_LANES], pair: usize) -> [[f32x4; 4]; 2] {
        let across = |at: usize| f32x4::transpose([a.0[at].into(), b.0[at].into(), c.0[at].into(), d.0[at].into()]);
        [across(pair * 2), across(pair * 2 + 1)]
    }

    #[inline(always)]
    fn sample(self, pair: Pair<'_>) -> [[f32x4; 4]; 2] {
        let [mut first, mut second] = [[f32x4::ZERO; 4]; 2];
        for lane in 0..4 {
            let (from, to): (i16x8, i16x8) = (cast(pair.keys(lane, 0)), cast(pair.keys(lane, 1)));
            (first[lane], second[lane]) = (cast(from.interleave_low(to)), cast(from.interleave_high(to)));
        }
        let [weights, ..]: [i16x8; 4] = cast(pair.moments.weights);
        let mut tracks = [f32x4::transpose(first), f32x4::transpose(second)];
        for keys in tracks.as_flattened_mut() {
            *keys = cast::<_, i16x8>(*keys).dot(weights).round_float();
        }
        tracks
    }

    #[inline(always)]
    fn scatter(self, vectors: [f32x4; 4], tiles: &mut [Tile; MAX_LANES], track: usize) {
        for (tile, quad) in tiles.iter_mut().zip(f32x4::transpose(vectors)) {
            tile.0[track] = quad.to_array();
        }
    }

    #[inline(always)]
    fn write<T: Pod>(self, mut column: Column<'_, T>, mut row: impl FnMut(usize) -> [f32x4; 4]) {
        let [x, y, z] = [row(0), row(1), row(2)];
        if column.single {
            return column.write(0, cast([f32x4::transpose(x)[0], f32x4::transpose(y)[0], f32x4::transpose(z)[0]]));
        }
        let (x, y, z) = (f32x4::transpose(x), f32x4::transpose(y), f32x4::transpose(z));
        for lane in (0..4).rev() {
            column.write(lane, cast([x[lane], y[lane], z[lane]]));
        }
    }

    #[inline(always)]
    fn carry(self, matrix: &[Quad; 3], offsets: &[[Quad; 3]], products: &mut [[Quad; 3]]) {
        let spread = |[x, y, z, w]: Quad| [[x; 4], [y; 4], [z; 4], [0.0, 0.0, 0.0, w]].map(f32x4::from);
        let rows = matrix.map(spread);
        for (product, offset) in products.iter_mut().zip(offsets) {
            let [a, b, c] = offset.map(f32x4::from);
            for (out, [x, y, z, w]) in product.iter_mut().zip(rows) {
                *out = z.mul_add(c, y.mul_add(b, x.mul_add(a, w))).to_array();
            }
        }
    }
}
