//! Time as integers, so that nothing drifts and every result is exact.
//!
//! Steps and clip lengths count ticks. A playhead moves by ticks × speed, so its position counts *fine* units, of which
//! a tick at normal speed covers [`FINE`].

use crate::{
    error::{Error, Result},
    simd::step::Real,
};
use serde::{Deserialize, Serialize};
use std::time::Duration;

/// Fine units in a tick, which is also the whole number that stands for speed 1.
pub(crate) const FINE: i64 = 10_000;
/// The fastest speed, in fine units per tick.
pub(crate) const MAX_RATE: u32 = 1_000 * FINE as u32;
/// Spans count billionths of a tick, in which both nanoseconds and ticks are whole.
const PARTS: i64 = 1_000_000_000;

/// A whole number of ticks of 1/36,000 s.
///
/// Milliseconds, and frames at 24, 25, 30, 48, 50, 60, 72, 90, 120, 144 and 240 Hz, are whole numbers of ticks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Ticks(pub u32);

impl Ticks {
    /// Ticks in a second.
    pub const PER_SECOND: u32 = 36_000;
    /// The longest step, clip or fade: 24 hours.
    pub const MAX: Ticks = Ticks(24 * 3_600 * Self::PER_SECOND);

    /// The tick nearest to `seconds`. NaN, a negative time and one past [`Ticks::MAX`] are errors.
    pub fn from_seconds(seconds: f64) -> Result<Ticks> {
        Span::from(seconds).ticks("time")
    }

    /// This time in seconds.
    pub fn seconds(self) -> f64 {
        f64::from(self.0) / f64::from(Self::PER_SECOND)
    }

    pub(crate) fn fine(self) -> i64 {
        i64::from(self.0) * FINE
    }
}

/// A length of time, made from seconds (`f32` or `f64`), a [`Duration`] or [`Ticks`].
///
/// The call that takes it checks that it lies between 0 and 24 hours.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span(Parts);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Parts {
    Valid(i64),
    /// The seconds that were given, kept for the error message.
    Invalid(f64),
}

impl Span {
    fn checked(parts: Option<i64>, seconds: f64) -> Span {
        let range = 0..=i64::from(Ticks::MAX.0) * PARTS;
        Span(parts.filter(|parts| range.contains(parts)).map_or(Parts::Invalid(seconds), Parts::Valid))
    }

    /// The nearest whole tick. `what` names the value in the error.
    pub(crate) fn ticks(self, what: &'static str) -> Result<Ticks> {
        self.carrying(0, what).map(|(ticks, _)| ticks)
    }

    /// The nearest whole tick to this span plus an earlier remainder, and the new remainder.
    pub(crate) fn carrying(self, remainder: i32, what: &'static str) -> Result<(Ticks, i32)> {
        match self.0 {
            Parts::Valid(parts) => {
                let total = parts + i64::from(remainder);
                let ticks = (total + PARTS / 2) / PARTS;
                Ok((Ticks(ticks as u32), (total - ticks * PARTS) as i32))
            }
            Parts::Invalid(value) => Err(Error::OutOfRange { what, value, min: 0.0, max: Ticks::MAX.seconds() }),
        }
    }

    /// Whether `carrying` can have left this remainder.
    pub(crate) fn is_remainder(remainder: i32) -> bool {
        (-PARTS / 2..PARTS / 2).contains(&i64::from(remainder))
    }
}

impl From<f64> for Span {
    fn from(seconds: f64) -> Span {
        let parts = seconds * f64::from(Ticks::PER_SECOND) * PARTS as f64;
        Span::checked((seconds >= 0.0).then(|| parts.round() as i64), seconds)
    }
}

impl From<f32> for Span {
    fn from(seconds: f32) -> Span {
        f64::from(seconds).into()
    }
}

impl From<Duration> for Span {
    fn from(duration: Duration) -> Span {
        let parts = duration.as_nanos() * u128::from(Ticks::PER_SECOND);
        Span::checked(i64::try_from(parts).ok(), duration.as_secs_f64())
    }
}

impl From<Ticks> for Span {
    fn from(ticks: Ticks) -> Span {
        Span::checked(Some(i64::from(ticks.0) * PARTS), ticks.seconds())
    }
}

/// Whether a speed is within range.
#[inline]
pub(crate) fn is_speed(speed: f32) -> bool {
    speed.abs() <= 1_000.0
}

/// How many fine units a tick covers at `speed`, in either direction. It is the whole part that counts.
#[inline(always)]
pub(crate) fn unsigned_rate<R: Real>(speed: R) -> R {
    speed.magnitude() * speed.constant(FINE as f64) + speed.constant(0.5)
}

/// A speed that is within range, as signed fine units per tick, rounded to the nearest.
#[inline]
pub(crate) fn nearest_rate(speed: f32) -> i32 {
    let rate = unsigned_rate(f64::from(speed)) as i32;
    if speed < 0.0 { -rate } else { rate }
}

/// The same for a speed that has yet to be checked.
#[inline]
pub(crate) fn rate_of(speed: f32) -> Result<i32> {
    match is_speed(speed) {
        true => Ok(nearest_rate(speed)),
        false => Err(Error::OutOfRange { what: "speed", value: speed.into(), min: -1_000.0, max: 1_000.0 }),
    }
}

/// A position in fine units, as seconds.
pub(crate) fn fine_seconds(fine: i64) -> f64 {
    fine as f64 / (f64::from(Ticks::PER_SECOND) * FINE as f64)
}
