//! Root motion: the travel that baking takes out of a clip.

use crate::{
    asset::{format::data::RootTrack, timeline::Timeline},
    time::FINE,
};
use glam::DVec3;
use wide::f64x4;

/// A move of the character's frame: a translation in that frame, then a turn about +Y.
///
/// Only IEEE arithmetic and `libm` touch it, so it is the same on every platform.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct RootDelta {
    pub offset: DVec3,
    pub turn: f64,
}

impl RootDelta {
    /// This move, and then `next` from where it ends.
    #[inline]
    pub fn then(self, next: RootDelta) -> RootDelta {
        RootDelta { offset: self.offset + turned(next.offset, self.turn), turn: self.turn + next.turn }
    }

    /// The move from the end of this one to the end of `other`.
    #[inline]
    pub fn until(self, other: RootDelta) -> RootDelta {
        RootDelta { offset: turned(other.offset - self.offset, -self.turn), turn: other.turn - self.turn }
    }

    /// This move `times` over, undone if that is negative.
    pub fn repeated(self, times: i64) -> RootDelta {
        if self.turn == 0.0 {
            return RootDelta { offset: self.offset * times as f64, turn: 0.0 };
        }
        let mut power = if times < 0 { self.until(RootDelta::default()) } else { self };
        let mut total = RootDelta::default();
        let mut times = times.unsigned_abs();
        while times > 0 {
            if times & 1 == 1 {
                total = total.then(power);
            }
            power = power.then(power);
            times >>= 1;
        }
        total
    }
}

/// A [`RootDelta`] as x, y, z and the turn, in which form moves are interpolated and weighted.
pub(crate) type RootVector = f64x4;

impl From<RootVector> for RootDelta {
    #[inline(always)]
    fn from(vector: RootVector) -> RootDelta {
        let [x, y, z, turn] = vector.to_array();
        RootDelta { offset: DVec3::new(x, y, z), turn }
    }
}

impl From<RootDelta> for RootVector {
    #[inline(always)]
    fn from(RootDelta { offset, turn }: RootDelta) -> RootVector {
        RootVector::from([offset.x, offset.y, offset.z, turn])
    }
}

#[inline(always)]
fn turned(offset: DVec3, turn: f64) -> DVec3 {
    if turn == 0.0 {
        return offset;
    }
    let (sin, cos) = libm::sincos(turn);
    DVec3::new(offset.x * cos + offset.z * sin, offset.y, offset.z * cos - offset.x * sin)
}

/// A [`RootTrack`], ready to be read with no division, and seldom a search.
#[derive(Clone, Debug)]
pub(crate) struct RootPath {
    timeline: Timeline,
    /// For each sample: where it is, and how far it goes from there in a fine unit.
    legs: Box<[[RootVector; 2]]>,
}

impl RootPath {
    pub fn new(RootTrack { times, samples }: &RootTrack) -> RootPath {
        RootPath::through(times, &Vec::from_iter(samples.iter().map(|sample| RootVector::from(sample.map(f64::from)))))
    }

    /// `times` are as a [`RootTrack`]'s, with a place for each.
    pub fn through(times: &[u32], places: &[RootVector]) -> RootPath {
        let leg = |index: usize| {
            let next = (index + 1).min(times.len() - 1);
            let from = places[index];
            let to = places[next];
            let span = (i64::from(times[next] - times[index]) * FINE).max(1) as f64;
            [from, (to - from) / span]
        };
        RootPath { timeline: Timeline::new(times), legs: (0..times.len()).map(leg).collect() }
    }

    pub fn times(&self) -> &[u32] {
        self.timeline.times()
    }

    /// Whether it is in two places at one time.
    pub fn jumps(&self) -> bool {
        !self.times().is_sorted_by(|a, b| a < b)
    }

    pub fn moves(&self) -> bool {
        self.legs.iter().any(|[place, _]| place.to_array() != [0.0; 4])
    }

    pub fn turns(&self) -> bool {
        self.legs.iter().any(|[place, _]| place.to_array()[3] != 0.0)
    }

    /// The frame at `time`, in fine units within the clip.
    #[inline(always)]
    fn at(&self, time: i64) -> RootVector {
        let (index, tick, _) = self.timeline.around(time);
        let [place, slope] = self.legs[index];
        place + slope * (time - i64::from(tick) * FINE) as f64
    }

    /// The move from one time to another that is `laps` laps later.
    #[inline(always)]
    pub fn between(&self, from: i64, laps: i64, to: i64) -> RootVector {
        let from = self.at(from);
        let to = self.at(to);
        if laps == 0 && from.to_array()[3] == 0.0 { to - from } else { self.round_corners(from, laps, to) }
    }

    #[inline(never)]
    fn round_corners(&self, from: RootVector, laps: i64, to: RootVector) -> RootVector {
        let mut to = RootDelta::from(to);
        if laps != 0 {
            to = RootDelta::from(self.legs[self.legs.len() - 1][0]).repeated(laps).then(to);
        }
        RootDelta::from(from).until(to).into()
    }
}
