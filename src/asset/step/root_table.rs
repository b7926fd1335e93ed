//! The root paths of two clips on one timeline, laid out so that a step's travel takes a few vector operations.
//!
//! Both paths are straight between their *corners*, so they are straight between the corners of either, and the table
//! holds them exactly. It goes a little way into a second lap, so that crossing the seam needs no case of its own.

use crate::{
    Ticks,
    asset::clip::root::{RootPath, RootVector},
    simd::step::{Halves, StepLanes},
    time::FINE,
};
use std::f32::consts::{FRAC_1_PI, PI};

/// How far a table goes into its second lap, at most: a quarter of a second.
const OVERRUN: i64 = Ticks::PER_SECOND as i64 / 4 * FINE;
/// No time is further than this from a corner, or from the start of its bucket, so that the difference fits 32 bits.
const MAX_GAP_BITS: u32 = 29;
/// There are at least this many buckets for each corner, so that few have more than one.
const BUCKETS_PER_CORNER: i64 = 8;

/// One clip's root path, stretched over a lap of the table.
#[derive(Clone, Copy)]
pub(crate) struct Stretched<'a> {
    pub path: Option<&'a RootPath>,
    /// How long a lap is by the path's own clock, in fine units.
    pub length: i64,
}

impl Stretched<'_> {
    /// The times of its corners in a lap of `length`.
    fn corners(self, length: i64) -> impl Iterator<Item = i64> {
        let ticks = self.path.map_or(&[][..], RootPath::times);
        ticks.iter().map(move |&tick| scaled(Ticks(tick).fine(), length, self.length))
    }

    /// Where it is at `time`, which may be in a later lap.
    fn place(self, time: i64, length: i64) -> RootVector {
        let place = |path: &RootPath| path.between(0, time / length, scaled(time % length, self.length, length));
        self.path.map_or(RootVector::ZERO, place)
    }
}

fn scaled(time: i64, by: i64, over: i64) -> i64 {
    (i128::from(time) * i128::from(by) / i128::from(over)) as i64
}

/// x, y, z and the turn of the first path, and then of the second.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(32))]
struct Row([f32; 8]);

impl Row {
    fn of(halves: [RootVector; 2]) -> Row {
        Row(bytemuck::cast(halves.map(|half| half.to_array().map(|number| number as f32))))
    }
}

/// The corner that the times in a bucket are measured from: the one in the bucket, or else the last before it.
#[derive(Clone, Copy, Debug)]
struct Pivot {
    /// The first of the corner's three rows; [`Pivot::CROWDED`] if the bucket has several corners.
    row: u32,
    /// The low 32 bits of the corner's time.
    time: u32,
}

impl Pivot {
    const CROWDED: u32 = u32::MAX;
}

#[derive(Debug, Default)]
pub(crate) struct RootTable {
    /// For each run of `1 << shift` fine units.
    buckets: Box<[Pivot]>,
    /// Slopes and places by turns, so that each corner's place lies between the slopes that meet there:
    ///
    /// ```text
    /// slope before 0 | place 0 | slope from 0 to 1 | place 1 | ... | last place | slope after
    /// ```
    ///
    /// A slope is the travel in one fine unit.
    rows: Box<[Row]>,
    /// It has the times from 0 to this.
    end: i64,
    shift: u8,
    turns: bool,
    corners: Box<[i64]>,
}

impl RootTable {
    /// The table of two paths that don't jump, over a lap of `length`, which is above 0.
    pub fn new(length: i64, paths: [Stretched<'_>; 2]) -> RootTable {
        let end = length + length.min(OVERRUN);
        let regular = (0..length).step_by(1 << MAX_GAP_BITS);
        let lap = paths.iter().flat_map(|path| path.corners(length)).chain(regular);
        let mut corners: Vec<i64> = lap.flat_map(|time| [time, time + length]).filter(|&time| time < end).collect();
        corners.push(end);
        corners.sort_unstable();
        corners.dedup();

        let places: Vec<_> = corners.iter().map(|&time| paths.map(|path| path.place(time, length))).collect();
        let level = Row([0.0; 8]);
        let mut rows = vec![level];
        for ([from, to], [start, stop]) in places.array_windows().zip(corners.array_windows()) {
            rows.push(Row::of(*from));
            rows.push(Row::of([0, 1].map(|half| (to[half] - from[half]) / (stop - start) as f64)));
        }
        rows.extend([Row::of(places[places.len() - 1]), level]);

        let shift = (end / BUCKETS_PER_CORNER / corners.len() as i64).max(1).ilog2().min(MAX_GAP_BITS);
        let bucket = |bucket: i64| {
            let [before, within] =
                [(bucket << shift) + 1, (bucket + 1) << shift].map(|edge| corners.partition_point(|&time| time < edge));
            let row = if within - before > 1 { Pivot::CROWDED } else { 2 * (within as u32 - 1) };
            Pivot { row, time: corners[within - 1] as u32 }
        };
        RootTable {
            buckets: (0..=end >> shift).map(bucket).collect(),
            rows: rows.into(),
            end,
            shift: shift as u8,
            turns: places.iter().flatten().any(|place| place.to_array()[3] != 0.0),
            corners: corners.into(),
        }
    }

    /// The move from one time to a later one, with each path's weighed by its half of `weights`. It is `None` if the table
    /// ends before then.
    #[inline(always)]
    pub fn travel<L: StepLanes>(&self, lanes: L, from: i64, to: i64, weights: L::Halves) -> Option<[f32; 4]> {
        if to >= self.end {
            return None;
        }
        let [from_corner, from_rest] = self.place(lanes, from)?;
        let [to_corner, to_rest] = self.place(lanes, to)?;
        // The corners' places are much the larger, so they cancel first.
        let mut travel = (to_corner - from_corner) + (to_rest - from_rest);
        if self.turns {
            travel = turned_back(lanes, travel, (from_corner + from_rest).spread_w());
        }
        Some((travel * weights).sum())
    }

    /// The place at `time`, as that of a corner and the way on from there.
    #[inline(always)]
    fn place<L: StepLanes>(&self, lanes: L, time: i64) -> Option<[L::Halves; 2]> {
        let mut pivot = *self.buckets.get((time >> self.shift) as usize)?;
        if pivot.row == Pivot::CROWDED {
            pivot = self.search(time);
        }
        let [before, place, after] = self.rows.get(pivot.row as usize..)?.first_chunk()?;
        let offset = (time as u32).wrapping_sub(pivot.time) as i32;
        let slope = std::hint::select_unpredictable(offset < 0, before, after);
        Some([lanes.halves(&place.0), lanes.halves(&slope.0) * lanes.splat(offset as f32)])
    }

    #[cold]
    fn search(&self, time: i64) -> Pivot {
        let corner = self.corners.partition_point(|&corner| corner <= time) - 1;
        Pivot { row: 2 * corner as u32, time: self.corners[corner] as u32 }
    }
}

/// The terms of the series for sin(h) / h and cos(h), highest first: in the x and z of a half, by powers of h². Within a
/// quarter turn, the next would change no `f32`.
const SERIES: [[f32; 8]; 7] = {
    let mut series = [[0.0; 8]; 7];
    let mut cosine = 1.0;
    let mut term = 0;
    while term < 7 {
        let sine = cosine / (2 * term + 1) as f64;
        series[6 - term] = [sine as f32, 0.0, cosine as f32, 0.0, sine as f32, 0.0, cosine as f32, 0.0];
        cosine = -sine / (2 * term + 2) as f64;
        term += 1;
    }
    series
};

/// `travel` as it is seen from a frame that has turned by `yaw` about +Y.
///
/// It takes the sine and cosine from those of half the angle, for which one short series serves, side by side in a vector.
#[inline(always)]
fn turned_back<L: StepLanes>(lanes: L, travel: L::Halves, yaw: L::Halves) -> L::Halves {
    let both = |[x, y, z, w]: [f32; 4]| lanes.halves(&[x, y, z, w, x, y, z, w]);
    // Adding this leaves an `f32` no bits for a fraction, which rounds it to a whole number.
    let rounder = lanes.splat(1.5 * (1 << 23) as f32);
    let turns = yaw * lanes.splat(FRAC_1_PI / 2.0);
    let half = (turns - ((turns + rounder) - rounder)) * lanes.splat(PI);
    let square = half * half;
    let mut series = lanes.halves(&SERIES[0]);
    for term in &SERIES[1..] {
        series = series * square + lanes.halves(term);
    }
    // x has the sine of half the angle, and z its cosine.
    let of_half = series * (half * both([1.0, 0.0, 0.0, 0.0]) + both([0.0, 0.0, 1.0, 0.0]));
    let squares = of_half * of_half;
    let cosines = (squares - squares.swap_xz()) * both([-1.0, 0.0, 1.0, 0.0]) + both([0.0, 1.0, 0.0, 1.0]);
    let sines = of_half * of_half.swap_xz() * both([-2.0, 0.0, 2.0, 0.0]);
    travel * cosines + travel.swap_xz() * sines
}
