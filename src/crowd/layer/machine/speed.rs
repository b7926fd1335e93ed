//! The speed at which a state plays: the game's, times the state's own, times a parameter.
//!
//! The last two make a state's *scale*, which the columns keep beside the game's speed.

use crate::{
    simd::step::Real,
    time::{FINE, MAX_RATE, nearest_rate},
};

/// The whole speed at which a state plays: the game's `speed` times the state's `scale`, rounded to the nearest. A negative
/// scale is that of a state that ignores the game's speed, and plays at the scale's size.
#[inline(always)]
pub(crate) fn scaled_speed<R: Real>(speed: R, scale: R) -> R {
    let speed = R::select(scale.less(scale.constant(0.0)), speed.constant(-FINE as f64), speed);
    // The product is exact. The extra half keeps it clear of a multiple of `FINE`, where an inexact 1 / `FINE` could
    // round the wrong way.
    let product = speed * scale + speed.constant((FINE / 2) as f64 + 0.5);
    (product * speed.constant(1.0 / FINE as f64)).lesser(speed.constant(MAX_RATE.into())).whole()
}

/// The value of a state's speed parameter, as the machine last took it up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Multiplier {
    /// In fine units, without its sign.
    pub size: u32,
    pub negative: bool,
}

impl Multiplier {
    /// That of a state with no such parameter.
    pub const ONE: Multiplier = Multiplier { size: FINE as u32, negative: false };

    /// What it becomes when the parameter is `value`. Like a speed, it is at most ±1,000, and keeps its sign at 0.
    #[inline(always)]
    pub fn following(self, value: f32) -> Multiplier {
        let rate = nearest_rate(value.clamp(-1_000.0, 1_000.0));
        Multiplier { size: rate.unsigned_abs(), negative: if rate == 0 { self.negative } else { rate < 0 } }
    }

    /// A state's scale, from what it would be with a multiplier of 1.
    #[inline(always)]
    pub fn scale(self, own: i32) -> i32 {
        scaled_speed(f64::from(self.size), f64::from(own.abs())) as i32 * own.signum()
    }
}
