//! A clip's footfalls, numbered through all its laps so that a number means the same foot in every clip.

use crate::random::world::{ClipSpec, ONE};
use throng::Foot;

/// A place in a gait: some way from one footfall to the next. Footfall 0 is the first left one of lap 0.
#[derive(Clone, Copy)]
pub struct Stride {
    footfall: i64,
    fraction: f64,
}

impl Stride {
    /// How many footfalls lie between the two, in either direction.
    pub fn distance(self, other: Stride) -> f64 {
        ((self.footfall - other.footfall) as f64 + (self.fraction - other.fraction)).abs()
    }

    pub fn plus(self, footfalls: f64) -> Stride {
        let sum = self.fraction + footfalls;
        Stride { footfall: self.footfall + sum.floor() as i64, fraction: sum - sum.floor() }
    }
}

/// The feet of every clip here alternate, so any two gaits match.
pub struct Gait {
    /// The footfalls of a lap, rising.
    times: Vec<i64>,
    length: i64,
    first_left: i64,
}

impl Gait {
    /// The gait of a clip that has footfalls.
    pub fn of(spec: &ClipSpec, mirrored: bool) -> Option<Gait> {
        let footfalls = || spec.events.iter().filter(|event| event.foot(mirrored).is_some());
        let first_left = footfalls().position(|event| event.foot(mirrored) == Some(Foot::Left))? as i64;
        let times = footfalls().map(|event| i64::from(event.time) * ONE).collect();
        Some(Gait { times, length: i64::from(spec.length) * ONE, first_left })
    }

    /// One even cycle, for a clip that has no footfalls.
    pub fn spread_over(spec: &ClipSpec) -> Gait {
        let length = i64::from(spec.length) * ONE;
        Gait { times: vec![0, length / 2], length, first_left: 0 }
    }

    /// The mean length of a left and a right step.
    pub fn cycle(&self) -> f64 {
        (2 * self.length) as f64 / self.times.len() as f64
    }

    fn position_of(&self, footfall: i64) -> i64 {
        let index = footfall + self.first_left;
        let count = self.times.len() as i64;
        index.div_euclid(count) * self.length + self.times[index.rem_euclid(count) as usize]
    }

    /// The last footfall at or before `position`.
    fn footfall_at(&self, position: i64) -> i64 {
        let mut footfall = (position.div_euclid(self.length) + 1) * self.times.len() as i64;
        while self.position_of(footfall) > position {
            footfall -= 1;
        }
        footfall
    }

    pub fn stride_at(&self, position: i64) -> Stride {
        let footfall = self.footfall_at(position);
        let from = self.position_of(footfall);
        Stride { footfall, fraction: (position - from) as f64 / (self.position_of(footfall + 1) - from) as f64 }
    }

    /// The position of `stride`, rounded against the direction of travel so that no footfall is skipped.
    pub fn position_at(&self, stride: Stride, direction: i64) -> i64 {
        let from = self.position_of(stride.footfall);
        let step = self.position_of(stride.footfall + 1) - from;
        let into = stride.fraction * step as f64;
        from + if direction < 0 { into.ceil() as i64 } else { (into as i64).min(step - 1) }
    }

    /// The distance from `position` to the footfall ahead.
    pub fn to_footfall(&self, position: i64, direction: i64) -> i64 {
        let ahead = if direction < 0 { self.footfall_at(position - 1) } else { self.footfall_at(position) + 1 };
        (self.position_of(ahead) - position).abs()
    }
}
