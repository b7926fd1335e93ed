//! Root motion: the travel that baking takes out of a clip.

use crate::time::FINE;
use glam::DVec3;
use serde::{Deserialize, Serialize};

/// Where the character's frame is through a clip, relative to where it starts. Linear between samples.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct RootTrack {
    /// In ticks, never falling, from 0 to the clip's length. At least one.
    pub times: Vec<u32>,
    /// x, y, z in metres and the unwrapped turn about +Y in radians, at each time. The first is all zeros.
    pub samples: Vec<[f32; 4]>,
}

/// A move of the character's frame: a translation in that frame, then a turn about +Y.
///
/// Only IEEE arithmetic and `libm` touch it, so it is the same on every platform.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Travel {
    pub offset: DVec3,
    pub turn: f64,
}

impl Travel {
    /// This move, and then `next` from where it ends.
    #[inline]
    pub fn then(self, next: Travel) -> Travel {
        Travel { offset: self.offset + turned(next.offset, self.turn), turn: self.turn + next.turn }
    }

    /// The move from the end of this one to the end of `other`.
    #[inline]
    pub fn until(self, other: Travel) -> Travel {
        Travel { offset: turned(other.offset - self.offset, -self.turn), turn: other.turn - self.turn }
    }

    /// This move `times` over, undone if that is negative.
    pub fn repeated(self, times: i64) -> Travel {
        if self.turn == 0.0 {
            return Travel { offset: self.offset * times as f64, turn: 0.0 };
        }
        let mut power = if times < 0 { self.until(Travel::default()) } else { self };
        let (mut total, mut times) = (Travel::default(), times.unsigned_abs());
        while times > 0 {
            if times & 1 == 1 {
                total = total.then(power);
            }
            (power, times) = (power.then(power), times >> 1);
        }
        total
    }

    #[inline]
    pub fn add_weighted(&mut self, other: Travel, weight: f64) {
        self.offset += other.offset * weight;
        self.turn += other.turn * weight;
    }
}

#[inline]
fn turned(offset: DVec3, turn: f64) -> DVec3 {
    if turn == 0.0 {
        return offset;
    }
    let (sin, cos) = libm::sincos(turn);
    DVec3::new(offset.x * cos + offset.z * sin, offset.y, offset.z * cos - offset.x * sin)
}

impl RootTrack {
    #[inline]
    fn sample(&self, index: usize) -> Travel {
        let [x, y, z, turn] = self.samples[index].map(f64::from);
        Travel { offset: DVec3::new(x, y, z), turn }
    }

    /// The frame at `time`, in fine units.
    #[inline]
    fn at(&self, time: i64) -> Travel {
        let tick = (time / FINE) as u32;
        // Samples are usually evenly spaced, so the first guess is usually right.
        let last = self.times.len() - 1;
        let guess = (tick as f32 * last as f32 / self.times[last].max(1) as f32) as usize;
        let next = match self.times.get(guess..guess.saturating_add(2)) {
            Some(&[from, to]) if from <= tick && tick < to => guess + 1,
            _ => self.times.partition_point(|&sample| sample <= tick),
        };
        if next == 0 || next == self.times.len() {
            return self.sample(next.saturating_sub(1));
        }
        let (from, to) = (i64::from(self.times[next - 1]) * FINE, i64::from(self.times[next]) * FINE);
        let (a, b, t) = (self.sample(next - 1), self.sample(next), (time - from) as f64 / (to - from) as f64);
        Travel { offset: a.offset + (b.offset - a.offset) * t, turn: a.turn + (b.turn - a.turn) * t }
    }

    /// The move from one time to another that is `laps` laps later.
    pub fn between(&self, from: i64, laps: i64, to: i64) -> Travel {
        let end = match laps {
            0 => self.at(to),
            _ => self.sample(self.samples.len() - 1).repeated(laps).then(self.at(to)),
        };
        self.at(from).until(end)
    }
}
