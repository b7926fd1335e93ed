//! The shares and paces of line and plane blends, four players at a time.
//!
//! Each lane has the row of the cell that it was last in. These passes serve it for as long as it stays in that cell and
//! its shares keep their ranking, because then no rule but the pace has anything new to say. If it is
//! [`Flag::Reorderable`], the order of its shares may change too.
//!
//! A lane's work is one long chain, with two divisions in it. It is cut into short loops, each of which ends at a division,
//! so that the CPU overlaps many lanes'.

use super::lookup::Lookup;
use crate::{
    asset::{
        blend::{
            space::{Barycentric, far_share, part_of_way},
            weights::{WHOLE, normalise},
        },
        step::{
            StepTables,
            cells::{SegmentRow, TriangleRow},
        },
    },
    crowd::{
        layer::{instance::rounded_rate, sync_group::pace},
        storage::{flags::Flag, layer_columns::LayerColumns},
    },
    simd::{
        GROUP, prefetch_next,
        step::{Doubles, LaneTables, Picked, Real, StepLanes, copy_lanes, quads, quads_in, quads_mut},
    },
};

/// What weighing one group reads, besides its layer's columns.
pub(super) struct Inputs<'a> {
    pub group: usize,
    pub models: &'a [u16; GROUP],
    /// The parameters x and y.
    pub axes: [&'a [f32; GROUP]; 2],
}

/// Each lane's table of cells, and its row there. A lane that is in no such cell has any row.
pub(super) struct Cells<'t, R> {
    lookup: Lookup<'t>,
    tables: LaneTables<'t, R>,
    rows: Picked<'t, R>,
}

impl<'t, R> Cells<'t, R> {
    #[inline(always)]
    pub fn new(lookup: Lookup<'t>, table: impl Fn(&StepTables) -> &[R], spare: &'t R) -> Cells<'t, R> {
        Cells { lookup, tables: lookup.lane_tables(table, spare), rows: [spare; GROUP] }
    }

    /// The rows of a group's lanes, in fours.
    #[inline(always)]
    pub fn pick(
        &mut self,
        layer: &LayerColumns,
        inputs: &Inputs<'_>,
        table: impl Fn(&StepTables) -> &[R],
    ) -> &[[&'t R; 4]; GROUP / 4] {
        let rows = layer.blends.rows.group(inputs.group);
        prefetch_next(rows);
        self.lookup.follow(&mut self.tables, inputs.models, table);
        self.tables.pick(rows, &mut self.rows);
        quads(&self.rows)
    }
}

fn segments_of(tables: &StepTables) -> &[SegmentRow] {
    &tables.cells.segments
}

fn triangles_of(tables: &StepTables) -> &[TriangleRow] {
    &tables.cells.triangles
}

/// What the loops over segments hand on.
#[repr(align(64))]
pub(super) struct SegmentScratch<'t> {
    cells: Cells<'t, SegmentRow>,
    /// It is [`OUTSIDE`] in a lane that has left its segment.
    parts: [f64; GROUP],
    durations: [[f64; GROUP]; 2],
    paces: [f64; GROUP],
    /// Those of the second clips.
    shares: [i32; GROUP],
    rates: [i32; GROUP],
}

/// A part of the way along a segment that gives a negative share.
const OUTSIDE: f64 = -1.0;

impl SegmentScratch<'_> {
    #[inline(always)]
    pub fn new(lookup: Lookup<'_>) -> SegmentScratch<'_> {
        let cells = Cells::new(lookup, segments_of, &SegmentRow([0.0; 4]));
        let zeros = [0.0; GROUP];
        SegmentScratch {
            cells,
            parts: zeros,
            durations: [zeros; 2],
            paces: zeros,
            shares: [0; GROUP],
            rates: [0; GROUP],
        }
    }
}

/// What the loops over triangles hand on. The outer index of an array is the corner.
#[repr(align(64))]
pub(super) struct TriangleScratch<'t> {
    cells: Cells<'t, TriangleRow>,
    shares: [[f64; GROUP]; 3],
    durations: [[f64; GROUP]; 3],
    whole_shares: [[i32; GROUP]; 3],
    paces: [f64; GROUP],
}

impl TriangleScratch<'_> {
    #[inline(always)]
    pub fn new(lookup: Lookup<'_>) -> TriangleScratch<'_> {
        let cells = Cells::new(lookup, triangles_of, &TriangleRow([[0.0; 4]; 3]));
        let zeros = [0.0; GROUP];
        TriangleScratch {
            cells,
            shares: [zeros; 3],
            durations: [zeros; 3],
            whole_shares: [[0; GROUP]; 3],
            paces: zeros,
        }
    }
}

/// Weighs those of the `wanted` lanes that it can, sets their rates, and gives them. `scaled` are the group's speeds, if
/// its states scale any.
#[inline(always)]
pub(super) fn weigh_in_segments<L: StepLanes>(
    lanes: L,
    layer: &mut LayerColumns,
    wanted: u64,
    inputs @ &Inputs { group, axes: [xs, _], .. }: &Inputs<'_>,
    scaled: Option<&[i32; GROUP]>,
    SegmentScratch { cells, parts, durations: [nears, fars], paces, shares, rates }: &mut SegmentScratch<'_>,
) -> u64 {
    let rows = cells.pick(layer, inputs, segments_of);
    let leaders = layer.blends.leader_durations.group(group);
    prefetch_next(xs);
    prefetch_next(leaders);
    for quad in quads_in(wanted) {
        let [a, b, c, d] = rows[quad];
        let [from, to, near, far] = lanes.transpose([&a.0, &b.0, &c.0, &d.0]);
        let x = lanes.widen_floats(&quads(xs)[quad]);
        let part = Real::select(from.at_most(x) & x.at_most(to), part_of_way(x, from, to), x.constant(OUTSIDE));
        quads_mut(parts)[quad] = part.to_array();
        quads_mut(nears)[quad] = near.to_array();
        quads_mut(fars)[quad] = far.to_array();
    }

    prefetch_next(layer.blends.shares[0].group(group));
    prefetch_next(layer.speeds.group(group));
    let at = |column: &[f64; GROUP], quad: usize| lanes.doubles(&quads(column)[quad]);
    lanes.fill_whole(
        shares,
        wanted,
        #[inline(always)]
        |quad| {
            let share = far_share(at(parts, quad));
            let clips = [(share.constant(WHOLE.into()) - share, at(nears, quad)), (share, at(fars, quad))];
            quads_mut(paces)[quad] = pace(at(leaders, quad), clips).to_array();
            share
        },
    );

    prefetch_next(layer.rates.group(group));
    let speeds = scaled.unwrap_or(layer.speeds.group(group));
    lanes.fill_whole(
        rates,
        wanted,
        #[inline(always)]
        |quad| rounded_rate(lanes.widen_ints(&quads(speeds)[quad]) * at(paces, quad)),
    );

    admit_pairs(lanes, layer, group, wanted, shares, rates)
}

/// Gives the `shares` of their second clips, and `rates`, to those of the `wanted` lanes that may take them, and gives those
/// lanes. A negative share is never taken.
#[inline(always)]
pub(super) fn admit_pairs<L: StepLanes>(
    lanes: L,
    layer: &mut LayerColumns,
    group: usize,
    wanted: u64,
    shares: &[i32; GROUP],
    rates: &[i32; GROUP],
) -> u64 {
    let weighed = Ranking::of_pairs(lanes, layer.blends.shares[0].group(group), shares).admit(layer, group, wanted);
    copy_lanes(layer.blends.shares[0].group_mut(group), shares, weighed);
    copy_lanes(layer.rates.group_mut(group), rates, weighed & layer.index.lanes(Flag::Running, group));
    layer.note_rates(group);
    weighed
}

/// Weighs those of the `wanted` lanes that it can, sets their paces, and gives them.
#[inline(always)]
pub(super) fn weigh_in_triangles<L: StepLanes>(
    lanes: L,
    layer: &mut LayerColumns,
    wanted: u64,
    inputs @ &Inputs { group, axes: [xs, ys], .. }: &Inputs<'_>,
    TriangleScratch { cells, shares, durations, whole_shares: new, paces }: &mut TriangleScratch<'_>,
) -> u64 {
    let rows = cells.pick(layer, inputs, triangles_of);
    let leaders = layer.blends.leader_durations.group(group);
    prefetch_next(xs);
    prefetch_next(ys);
    prefetch_next(leaders);
    let mut inside = 0;
    for quad in quads_in(wanted) {
        let [a, b, c, d] = rows[quad];
        let x = lanes.widen_floats(&quads(xs)[quad]);
        let [mut corner_xs, mut corner_ys, mut least_areas] = [[x; 3]; 3];
        for corner in 0..3 {
            let [x, y, duration, least] = lanes.transpose([&a.0[corner], &b.0[corner], &c.0[corner], &d.0[corner]]);
            corner_xs[corner] = x;
            corner_ys[corner] = y;
            least_areas[corner] = least;
            quads_mut(&mut durations[corner])[quad] = duration.to_array();
        }
        let mut place = Barycentric::of([x, lanes.widen_floats(&quads(ys)[quad])], [corner_xs, corner_ys]);
        for corner in 0..3 {
            place.inside = place.inside & least_areas[corner].at_most(place.areas[corner]);
            quads_mut(&mut shares[corner])[quad] = place.areas[corner].to_array();
        }
        inside |= L::Doubles::bits(place.inside) << (4 * quad);
    }

    prefetch_next(layer.blends.shares[0].group(group));
    prefetch_next(layer.blends.shares[1].group(group));
    prefetch_next(layer.speeds.group(group));
    prefetch_next(layer.rates.group(group));
    let at = |column: &[f64; GROUP], quad: usize| lanes.doubles(&quads(column)[quad]);
    for quad in quads_in(wanted) {
        let mut weights = [at(&shares[0], quad), at(&shares[1], quad), at(&shares[2], quad)];
        normalise(&mut weights);
        for corner in 0..3 {
            quads_mut(&mut shares[corner])[quad] = weights[corner].to_array();
        }
    }
    for quad in quads_in(wanted) {
        let clip = |corner: usize| (at(&shares[corner], quad), at(&durations[corner], quad));
        quads_mut(paces)[quad] = pace(at(leaders, quad), [clip(0), clip(1), clip(2)]).to_array();
    }
    for corner in 1..3 {
        lanes.fill_whole(
            &mut new[corner],
            wanted,
            #[inline(always)]
            |quad| at(&shares[corner], quad),
        );
    }

    admit_triples(lanes, layer, group, wanted & inside, [&new[1], &new[2]], paces)
}

/// Gives the `new` shares of their second and third corners, and `paces`, to those of the `wanted` lanes that may take them,
/// and gives those lanes.
#[inline(always)]
pub(super) fn admit_triples<L: StepLanes>(
    lanes: L,
    layer: &mut LayerColumns,
    group: usize,
    wanted: u64,
    new: [&[i32; GROUP]; 2],
    paces: &[f64; GROUP],
) -> u64 {
    let old = [layer.blends.shares[0].group(group), layer.blends.shares[1].group(group)];
    let all = |[second, third]: [&[i32; GROUP]; 2], lane: usize| {
        [i32::from(WHOLE).wrapping_sub(second[lane]).wrapping_sub(third[lane]), second[lane], third[lane]]
    };
    let ranking = Ranking::compare(
        lanes,
        #[inline(always)]
        |lane| [all(old, lane), all(new, lane)],
    );
    let weighed = ranking.admit(layer, group, wanted);
    for (shares, new) in layer.blends.shares.iter_mut().zip(new) {
        copy_lanes(shares.group_mut(group), new, weighed);
    }
    layer.blends.paces.cover(layer.clocks.groups(), 1.0);
    prefetch_next(layer.blends.paces.group(group));
    copy_lanes(layer.blends.paces.group_mut(group), paces, weighed);
    weighed
}

/// The lanes of a group in which the ranking of the shares has changed.
struct Ranking {
    /// A share has come to or left 0, or is negative.
    other_clips: u64,
    reordered: u64,
}

impl Ranking {
    /// `shares` gives a lane's old shares and its new ones.
    #[inline(always)]
    fn compare<L: StepLanes, const N: usize>(lanes: L, shares: impl Fn(usize) -> [[i32; N]; 2]) -> Ranking {
        // In each of these only the sign counts, so the comparisons are subtractions.
        let mut other_clips = [0; GROUP];
        let mut reordered = [0; GROUP];
        for lane in 0..GROUP {
            let [old, new] = shares(lane);
            let differ = |old: [i32; 2], new: [i32; 2]| old[0].wrapping_sub(old[1]) ^ new[0].wrapping_sub(new[1]);
            for a in 0..N {
                other_clips[lane] |= differ([0, old[a]], [0, new[a]]) | new[a];
                for b in 0..a {
                    reordered[lane] |=
                        differ([old[a], old[b]], [new[a], new[b]]) | differ([old[b], old[a]], [new[b], new[a]]);
                }
            }
        }
        Ranking { other_clips: lanes.signs(&other_clips), reordered: lanes.signs(&reordered) }
    }

    /// [`Ranking::compare`] for two clips, from the shares of the second.
    #[inline(always)]
    fn of_pairs<L: StepLanes>(lanes: L, old: &[i32; GROUP], new: &[i32; GROUP]) -> Ranking {
        // A ranking changes as the share comes to or leaves none, half or the whole, which are the multiples of 2¹⁴. Then
        // the high bits change of the share, or of the number below it: bit 14 at each, and bit 15 at none and the whole.
        let mut other_clips = [0; GROUP];
        let mut reordered = [0; GROUP];
        for lane in 0..GROUP {
            let changed = (old[lane] ^ new[lane]) | (old[lane].wrapping_sub(1) ^ new[lane].wrapping_sub(1));
            other_clips[lane] = changed << (31 - 15) | new[lane];
            reordered[lane] = changed << (31 - 14);
        }
        Ranking { other_clips: lanes.signs(&other_clips), reordered: lanes.signs(&reordered) }
    }

    /// Those of the `wanted` lanes that may take their new shares with no more ado. Any that is reordered is contested.
    #[inline(always)]
    fn admit(self, layer: &mut LayerColumns, group: usize, wanted: u64) -> u64 {
        let admitted = wanted & !self.other_clips & (!self.reordered | layer.index.lanes(Flag::Reorderable, group));
        layer.blends.contested.add_lanes(group, admitted & self.reordered);
        admitted
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::Portable;

    #[test]
    fn pairs_are_ranked_as_by_the_general_comparison() {
        let whole = i32::from(WHOLE);
        let shares = [0, 1, 2, whole / 2 - 1, whole / 2, whole / 2 + 1, whole - 1, whole];
        let old = std::array::from_fn(|lane| shares[lane / 8]);
        for new in [std::array::from_fn(|lane| shares[lane % 8]), [far_share(OUTSIDE) as i32; GROUP]] {
            let general = Ranking::compare(Portable, |lane| [old[lane], new[lane]].map(|share| [whole - share, share]));
            let pairs = Ranking::of_pairs(Portable, &old, &new);
            assert_eq!(pairs.other_clips, general.other_clips);
            assert_eq!(pairs.reordered & !pairs.other_clips, general.reordered & !general.other_clips);
        }
    }
}
