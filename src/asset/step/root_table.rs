//! The root paths of two clips on one timeline, laid out so that a step's travel takes a few vector operations.
//!
//! Both paths are straight between their *corners*, so they are straight between the corners of either, and a table
//! holds them exactly. It goes a little way into a second lap, so that crossing the seam needs no case of its own.
//!
//! A time is found in two lookups. Its *bucket* has a [`Pivot`], which names a corner. That corner's rows have its place,
//! and the slopes on both sides of it.

use crate::{
    asset::clip::root::{RootPath, RootVector},
    simd::step::{Halves, StepLanes},
    time::{FINE, Ticks},
};
use bytemuck::{Pod, Zeroable};
use std::{
    f32::consts::{FRAC_1_PI, PI},
    sync::Arc,
};

/// How far a table goes into its second lap, unless the lap is shorter: a quarter of a second.
pub(crate) const OVERRUN: i64 = Ticks::PER_SECOND as i64 / 4 * FINE;
/// The longest lap that has a table: two minutes. Rows are `f32`s, which further from the start would round a frame's
/// travel coarsely.
pub(crate) const MAX_LAP: i64 = 120 * Ticks::PER_SECOND as i64 * FINE;
/// A bucket is no narrower than 2 to this power, in fine units. A time without that many low bits is *coarse*, and fits
/// 32 bits.
pub(crate) const COARSE_BITS: u32 = 16;
/// No time is further than 2 to this power from a corner, or from the start of its bucket. So the low 32 bits of two
/// times are enough to take their difference.
const MAX_GAP_BITS: u32 = 29;
/// There are at least this many buckets for each corner, so that few have more than one.
const BUCKETS_PER_CORNER: i64 = 8;

/// The place of the turn in each half of a [`Row`].
const TURN: usize = 3;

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

/// The most corners in one lap of a table of `path` alone. The rows at a table's two ends count as corners.
pub(crate) fn most_corners(length: i64, path: Stretched<'_>) -> usize {
    path.path.map_or(0, |path| path.times().len()) + (length >> MAX_GAP_BITS) as usize + 3
}

fn scaled(time: i64, by: i64, over: i64) -> i64 {
    (i128::from(time) * i128::from(by) / i128::from(over)) as i64
}

/// One of a model's tables. Bits 4-31: its first bucket. Bits 0-3: log₂ of a bucket's width, in coarse units.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct RootTable(u32);

impl RootTable {
    #[inline(always)]
    pub fn bucket(self, coarse_time: u32) -> u32 {
        (self.0 >> 4).wrapping_add(coarse_time >> (self.0 & 15))
    }
}

/// x, y, z and the turn of the first path, and then of the second.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(32))]
pub(crate) struct Row([f32; 8]);

impl Row {
    pub const ZERO: Row = Row([0.0; 8]);

    fn of(halves: [RootVector; 2]) -> Row {
        Row(bytemuck::cast(halves.map(|half| half.to_array().map(|number| number as f32))))
    }
}

/// The corner that the times in a bucket are measured from: the one in the bucket, or else the last before it.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C, align(8))]
pub(crate) struct Pivot {
    /// The row of the corner's place. It is 0 if the bucket is *crowded*: it has several corners.
    pub row: u32,
    /// The low 32 bits of the corner's time. A crowded bucket keeps a row here instead: that of the last corner before it.
    pub time: u32,
}

impl Pivot {
    pub const ZERO: Pivot = Pivot { row: 0, time: 0 };

    /// How far after the corner a time is, from its low 32 bits.
    #[inline(always)]
    pub fn offset(self, time: u32) -> i32 {
        time.wrapping_sub(self.time) as i32
    }

    /// The row of the slope that leads to a time at `offset`.
    #[inline(always)]
    pub fn slope_row(self, offset: i32) -> u32 {
        self.row.wrapping_add((offset >> 31 | 1) as u32)
    }
}

/// A time, found in its table.
#[derive(Clone, Copy)]
pub(crate) struct Found<'a> {
    pub place: &'a Row,
    pub slope: &'a Row,
    pub offset: f32,
}

/// All of a model's tables, end to end.
#[derive(Clone, Debug, Default)]
pub(crate) struct RootTables {
    /// For each bucket.
    pub pivots: Arc<[Pivot]>,
    /// Slopes and places by turns, so that each corner's place lies between the slopes that meet there:
    ///
    /// ```text
    /// 0 | place 0 | slope from 0 to 1 | place 1 | ... | last place | 0
    /// ```
    ///
    /// A slope is the travel in one fine unit.
    pub rows: Arc<[Row]>,
    /// For each row of a place, the low 32 bits of its time.
    times: Arc<[u32]>,
}

impl RootTables {
    /// The last corner at or before `time`, in the crowded bucket that has `pivot`.
    #[cold]
    pub fn search(&self, pivot: Pivot, time: u32) -> Pivot {
        let corner = |row: usize| Some(Pivot { row: row as u32, time: *self.times.get(row)? });
        let mut corners = (pivot.time as usize..).step_by(2).map_while(corner);
        let first = corners.next().unwrap_or_default();
        corners.take_while(|corner| corner.offset(time) >= 0).last().unwrap_or(first)
    }

    #[inline(always)]
    pub fn find(&self, table: RootTable, time: i64) -> Found<'_> {
        let mut pivot = self.pivots[table.bucket((time >> COARSE_BITS) as u32) as usize];
        if pivot.row == 0 {
            pivot = self.search(pivot, time as u32);
        }
        let offset = pivot.offset(time as u32);
        Found {
            place: &self.rows[pivot.row as usize],
            slope: &self.rows[pivot.slope_row(offset) as usize],
            offset: offset as f32,
        }
    }
}

/// Each path's move from one time to another. `turns` may be false only if neither path turns, and then changes no bit.
#[inline(always)]
pub(crate) fn travel<L: StepLanes>(lanes: L, from: Found<'_>, to: Found<'_>, turns: bool) -> L::Halves {
    let from_corner = lanes.halves(&from.place.0);
    let from_rest = lanes.halves(&from.slope.0) * lanes.splat(from.offset);
    let to_rest = lanes.halves(&to.slope.0) * lanes.splat(to.offset);
    // The corners' places are much the larger, so they cancel first.
    let travel = (lanes.halves(&to.place.0) - from_corner) + (to_rest - from_rest);
    if turns { turned_back(lanes, travel, (from_corner + from_rest).spread(TURN)) } else { travel }
}

#[derive(Default)]
pub(super) struct RootTablesBuilder {
    pivots: Vec<Pivot>,
    rows: Vec<Row>,
    times: Vec<u32>,
}

impl RootTablesBuilder {
    /// Adds the table of two paths that don't jump, over a lap of `length`, from 1 to [`MAX_LAP`].
    pub fn add(&mut self, length: i64, paths: [Stretched<'_>; 2]) -> RootTable {
        let end = length + length.min(OVERRUN);
        let regular = (0..length).step_by(1 << MAX_GAP_BITS);
        let lap = paths.iter().flat_map(|path| path.corners(length)).chain(regular);
        let mut corners: Vec<i64> = lap.flat_map(|time| [time, time + length]).filter(|&time| time < end).collect();
        corners.push(end);
        corners.sort_unstable();
        corners.dedup();

        let first_row = self.rows.len() as u32 + 1;
        let places: Vec<_> = corners.iter().map(|&time| paths.map(|path| path.place(time, length))).collect();
        self.rows.push(Row::ZERO);
        for ([from, to], [start, stop]) in places.array_windows().zip(corners.array_windows()) {
            self.rows.push(Row::of(*from));
            self.rows.push(Row::of([0, 1].map(|half| (to[half] - from[half]) / (stop - start) as f64)));
        }
        self.rows.extend([Row::of(places[places.len() - 1]), Row::ZERO]);
        self.times.push(0);
        self.times.extend(corners.iter().flat_map(|&time| [time as u32, 0]));

        let shift = (end / BUCKETS_PER_CORNER / corners.len() as i64).max(1).ilog2().clamp(COARSE_BITS, MAX_GAP_BITS);
        let pivot = |bucket: i64| {
            let last_before = |edge: i64| corners.partition_point(|&time| time < edge) - 1;
            let row = |corner: usize| first_row + 2 * corner as u32;
            let earliest = last_before((bucket << shift) + 1);
            match last_before((bucket + 1) << shift) {
                latest if latest > earliest + 1 => Pivot { row: 0, time: row(earliest) },
                latest => Pivot { row: row(latest), time: corners[latest] as u32 },
            }
        };
        assert!(self.pivots.len() < 1 << 28, "the model's root paths take over 2 GiB");
        let table = RootTable((self.pivots.len() as u32) << 4 | (shift - COARSE_BITS));
        self.pivots.extend((0..=end >> shift).map(pivot));
        table
    }

    pub fn finish(self) -> RootTables {
        RootTables { pivots: self.pivots.into(), rows: self.rows.into(), times: self.times.into() }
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
