//! The dense pass for root motion: the travel of a group's lanes, from their root tables.
//!
//! One lane's work is a long chain of loads, each of which needs the last. A CPU overlaps only a few such chains, so the
//! work is cut into short loops over the group, with arrays between them. The arithmetic is [`travel`]'s, as it is for a
//! player that is woken.
//!
//! Most loops take every lane, since that is quicker than leaving some out. A lane with no table gets nonsense from them,
//! and so does one that goes a whole lap, which `mark_far_travellers` always has woken.

use super::lookup::Lookup;
use crate::{
    asset::{
        clip::root_motion::RootMotion,
        step::{
            StepTables,
            root_table::{COARSE_BITS, Found, Pivot, RootTable, Row, travel},
        },
    },
    crowd::{layer::motion::weight_of, storage::layer_columns::LayerColumns},
    simd::{
        Bits, GROUP, prefetch_lines, prefetch_next,
        step::{Halves, LaneTables, Picked, StepLanes},
    },
};
use wide::f32x4;

/// From this many lanes on, it is quicker to find the travel of all than to pick them out.
const MOST_LANES: u32 = 40;

/// What the loops hand on, for each lane of a group at one end of the step.
#[repr(C, align(64))]
struct End<'t> {
    /// The low 32 bits of its time.
    lows: [u32; GROUP],
    coarses: [u32; GROUP],
    /// The fields of its [`Pivot`].
    pivot_rows: [u32; GROUP],
    pivot_times: [u32; GROUP],
    /// The fields of what is [`Found`].
    offsets: [f32; GROUP],
    places: Picked<'t, Row>,
    slopes: Picked<'t, Row>,
}

impl End<'_> {
    #[inline(always)]
    fn pivot(&self, lane: usize) -> Pivot {
        Pivot { row: self.pivot_rows[lane], time: self.pivot_times[lane] }
    }

    #[inline(always)]
    fn found(&self, lane: usize) -> Found<'_> {
        Found { place: self.places[lane], slope: self.slopes[lane], offset: self.offsets[lane] }
    }
}

/// The pass over one block. All its methods are to be inlined into [`StepLanes::run`].
pub(super) struct RootPass<'t, L> {
    lanes: L,
    lookup: Lookup<'t>,
    pivot_tables: LaneTables<'t, Pivot>,
    row_tables: LaneTables<'t, Row>,
    pivots: Picked<'t, Pivot>,
    /// The start of the step, and its end.
    ends: [End<'t>; 2],
    /// Those of a table's first path, and of its second.
    weights: [[f32; GROUP]; 2],
}

/// One group of a base layer.
#[derive(Clone, Copy)]
pub(super) struct Group<'a> {
    pub base: &'a LayerColumns,
    pub number: usize,
    pub models: &'a [u16; GROUP],
    /// The lanes whose roots may turn.
    pub turning: u64,
}

fn pivots_of(tables: &StepTables) -> &[Pivot] {
    &tables.roots.tables.pivots
}

fn rows_of(tables: &StepTables) -> &[Row] {
    &tables.roots.tables.rows
}

impl<'t, L: StepLanes> RootPass<'t, L> {
    #[inline(always)]
    pub fn new(lanes: L, lookup: Lookup<'t>) -> RootPass<'t, L> {
        const END: End<'_> = End {
            lows: [0; GROUP],
            coarses: [0; GROUP],
            pivot_rows: [0; GROUP],
            pivot_times: [0; GROUP],
            offsets: [0.0; GROUP],
            places: [&Row::ZERO; GROUP],
            slopes: [&Row::ZERO; GROUP],
        };
        RootPass {
            lanes,
            lookup,
            pivot_tables: lookup.lane_tables(pivots_of, &Pivot::ZERO),
            row_tables: lookup.lane_tables(rows_of, &Row::ZERO),
            pivots: [&Pivot::ZERO; GROUP],
            ends: [END; 2],
            weights: [[0.0; GROUP]; 2],
        }
    }

    /// Turns to `group`, and finds the times of its lanes at both ends of a step of `ticks`.
    #[inline(always)]
    pub fn start(&mut self, Group { base, number, models, .. }: Group<'_>, ticks: u32) {
        self.lookup.follow(&mut self.pivot_tables, models, pivots_of);
        self.lookup.follow(&mut self.row_tables, models, rows_of);
        let left = base.left.group(number);
        let rates = base.rates.group(number);
        let lows = base.roots.marker_lows.group(number);
        let coarses = base.roots.marker_coarses.group(number);
        prefetch_next(left);
        prefetch_next(rates);
        prefetch_next(lows);
        prefetch_next(coarses);
        let [from, to] = &mut self.ends;
        find_times(from, left, rates, lows, coarses, 0);
        find_times(to, left, rates, lows, coarses, ticks as i32);
    }

    /// Sets the `motion` of the `wanted` lanes, each of which has one table, and leaves the others' as anything.
    #[inline(always)]
    pub fn move_by_one_table(&mut self, group: Group<'_>, wanted: u64, motion: &mut [RootMotion]) {
        let shares = group.base.blends.later_shares(1, group.number);
        prefetch_next(shares);
        weigh_pairs(&mut self.weights, shares);
        self.find_rows(group, group.base.roots.tables[0].group(group.number), wanted);
        match motion.first_chunk_mut().filter(|_| wanted.count_ones() >= MOST_LANES) {
            Some(all) if (wanted & group.turning).count_ones() >= MOST_LANES => self.move_all(true, all),
            Some(all) => {
                self.move_all(false, all);
                self.move_some(wanted & group.turning, group.turning, all, |_, travel| RootMotion::from_array(travel));
            }
            None => self.move_some(wanted, group.turning, motion, |_, travel| RootMotion::from_array(travel)),
        }
    }

    /// Adds to the `motion` of the `wanted` lanes, which have a table for each corner.
    #[inline(always)]
    pub fn move_by_each_member(&mut self, group: Group<'_>, wanted: u64, motion: &mut [RootMotion]) {
        let add = |sum: RootMotion, travel| bytemuck::cast(f32x4::from(sum.to_array()) + f32x4::from(travel));
        self.weights[1] = [0.0; GROUP];
        for (corner, tables) in group.base.roots.tables.iter().enumerate() {
            let shares = group.base.blends.shares_at(corner, group.number);
            let wanted = wanted & self.lanes.lanes_where(|lane| shares[lane] > 0);
            if wanted != 0 {
                for (weight, &share) in self.weights[0].iter_mut().zip(&shares) {
                    *weight = weight_of(share);
                }
                self.find_rows(group, tables.group(group.number), wanted);
                self.move_some(wanted, group.turning, motion, add);
            }
        }
    }

    /// Finds both times of the `wanted` lanes in their `tables`.
    #[inline(always)]
    fn find_rows(&mut self, group: Group<'_>, tables: &[RootTable; GROUP], wanted: u64) {
        let RootPass { lanes, lookup, pivot_tables, row_tables, pivots, ends, .. } = self;
        prefetch_next(tables);
        for end in ends.iter_mut() {
            let mut buckets = [0; GROUP];
            for lane in 0..GROUP {
                buckets[lane] = tables[lane].bucket(end.coarses[lane]);
            }
            pivot_tables.pick(&buckets, pivots);
            let rows = end.pivot_rows.as_chunks_mut::<8>().0;
            let times = end.pivot_times.as_chunks_mut::<8>().0;
            for (eight, pivots) in pivots.as_chunks::<8>().0.iter().enumerate() {
                [rows[eight], times[eight]] = lanes.unzip(pivots.map(bytemuck::cast_ref));
            }
        }
        for end in ends.iter_mut() {
            for lane in Bits(wanted & lanes.lanes_where(|lane| end.pivot_rows[lane] == 0)) {
                let tables = &lookup.all[usize::from(group.models[lane])].roots.tables;
                Pivot { row: end.pivot_rows[lane], time: end.pivot_times[lane] } =
                    tables.search(end.pivot(lane), end.lows[lane]);
            }
            let mut slope_rows = [0; GROUP];
            for (lane, slope_row) in slope_rows.iter_mut().enumerate() {
                let offset = end.pivot(lane).offset(end.lows[lane]);
                *slope_row = end.pivot(lane).slope_row(offset);
                end.offsets[lane] = offset as f32;
            }
            row_tables.pick(&end.pivot_rows, &mut end.places);
            row_tables.pick(&slope_rows, &mut end.slopes);
        }
    }

    /// Sets the motion of every lane, two at a time. They are four apart, since that is how their weights lie in a vector.
    #[inline(always)]
    fn move_all(&self, turns: bool, motion: &mut [RootMotion; GROUP]) {
        let [firsts, seconds] = self.weights.each_ref().map(|weights| weights.as_chunks::<8>().0);
        for (eight, motion) in motion.as_chunks_mut::<8>().0.iter_mut().enumerate() {
            prefetch_lines::<2, _>(motion, GROUP);
            let weights = [self.lanes.halves(&firsts[eight]), self.lanes.halves(&seconds[eight])];
            for place in 0..4 {
                let early = self.travel_of(8 * eight + place, turns);
                let late = self.travel_of(8 * eight + place + 4, turns);
                [motion[place], motion[place + 4]] =
                    RootMotion::from_halves(self.lanes, early.weighed_sums(late, weights, place));
            }
        }
    }

    /// Replaces the motion of the `wanted` lanes with what `update` makes of it and of the lane's travel.
    #[inline(always)]
    fn move_some(
        &self,
        wanted: u64,
        turning: u64,
        motion: &mut [RootMotion],
        update: impl Fn(RootMotion, [f32; 4]) -> RootMotion,
    ) {
        let weights = |lane: usize| [self.weights[0][lane], self.weights[1][lane]];
        for lane in Bits(wanted & !turning) {
            motion[lane] = update(motion[lane], self.travel_of(lane, false).weighed_sum(weights(lane)));
        }
        for lane in Bits(wanted & turning) {
            motion[lane] = update(motion[lane], self.travel_of(lane, true).weighed_sum(weights(lane)));
        }
    }

    #[inline(always)]
    fn travel_of(&self, lane: usize, turns: bool) -> L::Halves {
        let [from, to] = &self.ends;
        travel(self.lanes, from.found(lane), to.found(lane), turns)
    }
}

/// Sets the times of an `end` to those `ticks` from now.
#[inline(always)]
fn find_times(
    end: &mut End<'_>,
    left: &[i32; GROUP],
    rates: &[i32; GROUP],
    marker_lows: &[u32; GROUP],
    marker_coarses: &[u32; GROUP],
    ticks: i32,
) {
    for lane in 0..GROUP {
        let past_marker = (!left[lane]).wrapping_add(rates[lane].wrapping_mul(ticks));
        let past_coarse = past_marker.wrapping_add((marker_lows[lane] % (1 << COARSE_BITS)) as i32);
        end.lows[lane] = marker_lows[lane].wrapping_add_signed(past_marker);
        end.coarses[lane] = marker_coarses[lane].wrapping_add_signed(past_coarse >> COARSE_BITS);
    }
}

#[inline(always)]
fn weigh_pairs([firsts, seconds]: &mut [[f32; GROUP]; 2], second_shares: &[i32; GROUP]) {
    for lane in 0..GROUP {
        seconds[lane] = weight_of(second_shares[lane]);
        firsts[lane] = 1.0 - seconds[lane];
    }
}
