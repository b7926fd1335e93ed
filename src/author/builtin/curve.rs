//! Smooth curves through a few keys, and trigonometry that gives the same bits on every platform.

use glam::DQuat;
use std::f64::consts::TAU;

/// The value at `t` of a cubic through `keys` (time, value), which rests at its first and last key.
///
/// Slopes are limited so that the curve never overshoots: equal keys hold still, and a foot keyed above the ground
/// stays above it.
pub(super) fn curve(keys: &[(f64, f64)], t: f64) -> f64 {
    let next = keys.partition_point(|key| key.0 <= t);
    if next == 0 || next == keys.len() {
        return keys[next.saturating_sub(1)].1;
    }
    let ((t0, v0), (t1, v1)) = (keys[next - 1], keys[next]);
    let span = t1 - t0;
    let s = (t - t0) / span;
    let rise = v1 - v0;
    let m0 = slope(keys, next - 1) * span;
    let m1 = slope(keys, next) * span;
    v0 + s * (m0 + s * (3.0 * rise - 2.0 * m0 - m1 + s * (m0 + m1 - 2.0 * rise)))
}

/// The slope of the parabola through a key and its neighbours, so a very close neighbour dictates it.
fn slope(keys: &[(f64, f64)], at: usize) -> f64 {
    if at == 0 || at + 1 == keys.len() {
        return 0.0;
    }
    let before = keys[at].0 - keys[at - 1].0;
    let after = keys[at + 1].0 - keys[at].0;
    let left = (keys[at].1 - keys[at - 1].1) / before;
    let right = (keys[at + 1].1 - keys[at].1) / after;
    if left * right <= 0.0 {
        return 0.0;
    }
    let limit = 3.0 * left.abs().min(right.abs());
    ((left * after + right * before) / (before + after)).clamp(-limit, limit)
}

/// A cosine of period 1: it peaks at whole numbers.
pub(super) fn wave(cycles: f64) -> f64 {
    libm::cos(cycles * TAU)
}

/// Degrees about +X. Positive leans a spine forward, swings a hanging limb back and points a foot down.
pub(super) fn pitch(degrees: f64) -> DQuat {
    let (sin, cos) = half_angle(degrees);
    DQuat::from_xyzw(sin, 0.0, 0.0, cos)
}

/// Degrees about +Y. Positive turns to the character's left.
pub(super) fn yaw(degrees: f64) -> DQuat {
    let (sin, cos) = half_angle(degrees);
    DQuat::from_xyzw(0.0, sin, 0.0, cos)
}

/// Degrees about +Z. Positive raises the character's left side.
pub(super) fn roll(degrees: f64) -> DQuat {
    let (sin, cos) = half_angle(degrees);
    DQuat::from_xyzw(0.0, 0.0, sin, cos)
}

fn half_angle(degrees: f64) -> (f64, f64) {
    libm::sincos(degrees * TAU / 720.0)
}
