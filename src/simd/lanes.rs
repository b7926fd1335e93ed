//! The traits that the pose kernels are written over.
//!
//! Everything here must be inlined into [`Lanes::enter`] to get the token's instructions, so a kernel's closures
//! are marked `#[inline(always)]`, or the compiler may leave them out of line.

use super::{BLOCK, Block, Column, MAX_LANES, Packed, Pair, Quad};
use bytemuck::{Pod, Zeroable};
use std::ops::{Add, Div, Mul, Sub};

/// A number for each lane, and room for one vector of any back end.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Line(pub [f32; MAX_LANES]);

/// One block's tracks, expanded.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Tile(pub [Quad; BLOCK]);

/// A vector of `f32`s. The operators and `sqrt` round as IEEE 754 says, so they give the same bits everywhere.
pub(crate) trait Vector:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self>
{
    /// `self * b + c`, in one instruction where there is one.
    fn fused_add(self, b: Self, c: Self) -> Self;
    /// `c - self * b`, in one instruction where there is one.
    fn fused_sub_from(self, b: Self, c: Self) -> Self;
    fn sqrt(self) -> Self;
    /// `2 / self` to within a few ulps, where that is quicker than dividing.
    fn two_over(self) -> Self;
    /// The greater of the two, neither of which may be NaN.
    fn max(self, other: Self) -> Self;
    /// The lesser, likewise.
    fn min(self, other: Self) -> Self;
    fn abs(self) -> Self;
    /// `then` where `self < other`, and `otherwise` elsewhere, as where either is NaN.
    fn if_less(self, other: Self, then: Self, otherwise: Self) -> Self;
    /// Whether `self < other` in any lane.
    fn any_less(self, other: Self) -> bool;
    /// [`Lanes::splat`], for code that has a vector and no token.
    fn constant(self, value: f32) -> Self;
    /// `-self` where `test < 0`.
    fn negate_if_negative(self, test: Self) -> Self;

    /// The nearest number from `-limit` to `limit`.
    #[inline(always)]
    fn clamp_within(self, limit: Self) -> Self {
        self.min(limit).max(self.constant(0.0) - limit)
    }

    /// `self * b + c`. `EXACT` rounds twice, as every platform can.
    #[inline(always)]
    fn mul_add<const EXACT: bool>(self, b: Self, c: Self) -> Self {
        if EXACT { self * b + c } else { self.fused_add(b, c) }
    }

    /// `c - self * b`. `EXACT` rounds twice, as every platform can.
    #[inline(always)]
    fn mul_sub_from<const EXACT: bool>(self, b: Self, c: Self) -> Self {
        if EXACT { c - self * b } else { self.fused_sub_from(b, c) }
    }
}

/// An instruction set's token. Only a token can make a vector, so a vector is a proof too.
pub(crate) trait Lanes: Copy {
    const COUNT: usize;
    type V: Vector;

    /// Runs `kernel`, which should be `#[inline(always)]`, with the token's instructions enabled.
    fn enter<R>(self, kernel: impl FnOnce() -> R) -> R;

    /// Has the compiler forget what it has loaded, where there are few registers. Between the rows of a product, loading
    /// a row's constants again is cheaper than the spills that keeping them would cause. Between a choice of lanes and its
    /// store, it prevents a masked store, which takes AMD's CPUs dozens of cycles.
    #[inline(always)]
    fn fence(self) {}

    fn splat(self, value: f32) -> Self::V;
    /// The first numbers of a line.
    fn load(self, line: &Line) -> Self::V;
    /// Scratch memory as vectors, at least one for each line.
    fn vectors(self, lines: &mut [Line]) -> &mut [Self::V];
    /// Each lane's four numbers, as x, y, z and w across the lanes.
    fn across(self, quads: &[Quad; MAX_LANES]) -> [Self::V; 4];
}

/// [`Lanes`] that also read keys and write output.
pub(crate) trait Backend: Lanes {
    /// [`Block::track`] for a whole block. `keys` start at the block's first moving track in each of two frames.
    fn expand<const EXACT: bool>(self, block: &Block, keys: [&[Packed; BLOCK]; 2], weights: u32, out: &mut Tile);
    /// Tracks `2 * pair` and `2 * pair + 1` of each lane's tile, each as x, y, z and w across the lanes.
    fn gather(self, tiles: &[Tile; MAX_LANES], pair: usize) -> [[Self::V; 4]; 2];
    /// Two tracks' keys times their frames' weights, as [`Block::track`] has them, each as x, y, z and w across the lanes.
    fn sample(self, pair: Pair<'_>) -> [[Self::V; 4]; 2];
    /// The inverse of `gather`, for one track.
    fn scatter(self, vectors: [Self::V; 4], tiles: &mut [Tile; MAX_LANES], track: usize);
    /// Writes each lane's 3×4 matrix as its item of `column`. `T` must be 48 bytes. `row`, which should be `#[inline(always)]`,
    /// is asked for each of the three rows in turn, so that one can be transposed while the next is computed.
    fn write<T: Pod>(self, column: Column<'_, T>, row: impl FnMut(usize) -> [Self::V; 4]);

    /// Sets each of `products` to `matrix` times its own one of `offsets`. Each is three rows of an affine matrix.
    fn carry(self, matrix: &[Quad; 3], offsets: &[[Quad; 3]], products: &mut [[Quad; 3]]);
}

/// Evaluates an expression that is generic over [`Backend`] with the token inside a [`Token`](super::Token).
macro_rules! with_lanes {
    ($token:expr, $lanes:ident => $body:expr) => {
        match $token {
            $crate::simd::Token::Portable($lanes) => $body,
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Token::Avx2($lanes) => $body,
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Token::Avx512($lanes) => $body,
        }
    };
}
pub(crate) use with_lanes;

/// Implements the arithmetic operators for a wrapper of an x86 vector.
#[cfg(target_arch = "x86_64")]
macro_rules! operators {
    ($vector:ident: $($operator:ident $method:ident $intrinsic:ident),*) => {$(
        impl std::ops::$operator for $vector {
            type Output = $vector;

            #[inline(always)]
            fn $method(self, other: $vector) -> $vector {
                // SAFETY: the vector was made by a token, so the CPU has the instruction.
                $vector(unsafe { $intrinsic(self.0, other.0) })
            }
        }
    )*};
}
#[cfg(target_arch = "x86_64")]
pub(super) use operators;
