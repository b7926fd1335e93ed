//! Geometry with one player in each lane. All of it is inlined into the kernel that calls it.
//!
//! On [`Unfused`](crate::simd::Unfused) lanes it gives the same bits on every platform.

pub(super) mod angles;
pub(super) mod matrix;
pub(super) mod rotation;
pub(super) mod twice;
pub(super) mod vector;

/// Keeps a division by a length, or by its square, finite.
pub(super) const TINY: f32 = 1e-30;
