//! Trigonometry across the lanes, by polynomials, so that every platform gives the same bits.

use super::TINY;
use crate::simd::Vector;
use std::f32::consts::{FRAC_PI_2, FRAC_PI_4, PI};

/// The angle of the point (`x`, `y`), from −π to π, to within 2e-6. It is 0 at the origin.
#[inline(always)]
pub(in crate::pose) fn atan2<V: Vector>(y: V, x: V) -> V {
    let (run, rise) = (x.abs(), y.abs());
    let (less, more) = (run.min(rise), run.max(rise).max(x.constant(TINY)));
    // The angle in the first octant is measured from the nearer of its edges, which leaves a tangent of at most
    // tan(π/8), where the Taylor series is short.
    let middle = more * x.constant(0.414_213_57);
    let tangent = middle.if_less(less, less - more, less) / middle.if_less(less, less + more, more);
    let series = polynomial(tangent * tangent, [1.0, -1.0 / 3.0, 1.0 / 5.0, -1.0 / 7.0, 1.0 / 9.0, -1.0 / 11.0]);
    let octant = tangent.fused_add(series, middle.if_less(less, x.constant(FRAC_PI_4), x.constant(0.0)));
    let quadrant = run.if_less(rise, x.constant(FRAC_PI_2) - octant, octant);
    x.if_less(x.constant(0.0), x.constant(PI) - quadrant, quadrant).negate_if_negative(y)
}

/// The sine and cosine of an angle from −π/2 to π/2, to within 1e-6.
#[inline(always)]
pub(in crate::pose) fn sin_cos<V: Vector>(angle: V) -> (V, V) {
    let squared = angle * angle;
    let sine = [1.0, -1.0 / 6.0, 1.0 / 120.0, -1.0 / 5_040.0, 1.0 / 362_880.0, -1.0 / 39_916_800.0];
    let cosine = [1.0, -1.0 / 2.0, 1.0 / 24.0, -1.0 / 720.0, 1.0 / 40_320.0, -1.0 / 3_628_800.0];
    (angle * polynomial(squared, sine), polynomial(squared, cosine))
}

/// The coefficients start with the constant. Pairing them halves the chain of operations that wait for each other.
#[inline(always)]
fn polynomial<V: Vector>(x: V, [a, b, c, d, e, f]: [f32; 6]) -> V {
    let squared = x * x;
    let low = x.fused_add(x.constant(b), x.constant(a));
    let middle = x.fused_add(x.constant(d), x.constant(c));
    let high = x.fused_add(x.constant(f), x.constant(e));
    squared.fused_add(squared.fused_add(high, middle), low)
}

#[cfg(test)]
mod tests {
    use super::*;
    use wide::f32x4;

    #[test]
    fn angles_agree_with_double_precision_all_round_the_circle() {
        let first = |lanes: f32x4| f64::from(lanes.to_array()[0]);
        for step in -999..=1_000 {
            let angle = f64::from(step) / 1_000.0 * std::f64::consts::PI - 1e-4;
            let [y, x] = [angle.sin(), angle.cos()].map(|side| f32x4::splat(side as f32 * 7.0));
            assert!((first(atan2(y, x)) - angle).abs() < 2e-6, "{angle}");
            let (sine, cosine) = sin_cos(f32x4::splat(angle as f32 / 2.0));
            assert!((first(sine) - (angle / 2.0).sin()).abs() < 1e-6, "{angle}");
            assert!((first(cosine) - (angle / 2.0).cos()).abs() < 1e-6, "{angle}");
        }
        assert_eq!(first(atan2(f32x4::ZERO, f32x4::ZERO)), 0.0);
    }
}
