//! The speed at which a state plays: the game's, times the state's own, times a parameter.
//!
//! The last two make a state's *scale*, which the columns keep beside the game's speed.

use crate::{
    simd::step::Real,
    time::{FINE, MAX_RATE, unsigned_rate},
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

/// The size of the [`Multiplier`] for a parameter's `value`. It is the whole part that counts.
#[inline(always)]
pub(crate) fn multiplier_size<R: Real>(value: R) -> R {
    unsigned_rate(value).lesser(value.constant(MAX_RATE.into()))
}

/// A state's scale at a multiplier of this `size`, from its `own` at a multiplier of 1. It keeps the sign of that.
#[inline(always)]
pub(crate) fn multiplied_scale<R: Real>(size: R, own: R) -> R {
    let zero = own.constant(0.0);
    let scale = scaled_speed(size, own.magnitude());
    R::select(own.less(zero), zero - scale, scale)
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
        let size = multiplier_size(f64::from(value)) as u32;
        Multiplier { size, negative: if size == 0 { self.negative } else { value < 0.0 } }
    }

    /// A state's scale, from what it would be with a multiplier of 1.
    #[inline(always)]
    pub fn scale(self, own: i32) -> i32 {
        multiplied_scale(f64::from(self.size), f64::from(own)) as i32
    }
}
