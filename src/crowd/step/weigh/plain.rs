//! The shares and paces of ordinary blends: in the segments of a line, and the triangles of a plane.

use super::{
    admit::{admit_pairs, admit_triples},
    cells::{Cells, Inputs},
};
use crate::{
    asset::{
        blend::{
            space::{Barycentric, far_share, part_of_way},
            weights::{WHOLE, normalise},
        },
        step::cells::{SegmentRow, TriangleRow},
    },
    crowd::{
        layer::{instance::rounded_rate, sync_group::pace},
        step::lookup::Lookup,
        storage::layer_columns::LayerColumns,
    },
    simd::{
        GROUP, prefetch_next,
        step::{Doubles, Real, StepLanes, quads, quads_in, quads_mut},
    },
};

/// What the loops over segments hand on.
#[repr(align(64))]
pub(in crate::crowd::step) struct SegmentScratch<'t> {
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
        let zeros = [0.0; GROUP];
        SegmentScratch {
            cells: Cells::new(lookup),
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
pub(in crate::crowd::step) struct TriangleScratch<'t> {
    cells: Cells<'t, TriangleRow>,
    shares: [[f64; GROUP]; 3],
    durations: [[f64; GROUP]; 3],
    whole_shares: [[i32; GROUP]; 3],
    paces: [f64; GROUP],
}

impl TriangleScratch<'_> {
    #[inline(always)]
    pub fn new(lookup: Lookup<'_>) -> TriangleScratch<'_> {
        let zeros = [0.0; GROUP];
        TriangleScratch {
            cells: Cells::new(lookup),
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
pub(in crate::crowd::step) fn weigh_in_segments<L: StepLanes>(
    lanes: L,
    layer: &mut LayerColumns,
    wanted: u64,
    inputs @ &Inputs { group, axes: [xs, _], .. }: &Inputs<'_>,
    scaled: Option<&[i32; GROUP]>,
    SegmentScratch { cells, parts, durations: [nears, fars], paces, shares, rates }: &mut SegmentScratch<'_>,
) -> u64 {
    let rows = cells.pick(layer, inputs);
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

/// Weighs those of the `wanted` lanes that it can, sets their paces, and gives them.
#[inline(always)]
pub(in crate::crowd::step) fn weigh_in_triangles<L: StepLanes>(
    lanes: L,
    layer: &mut LayerColumns,
    wanted: u64,
    inputs @ &Inputs { group, axes: [xs, ys], .. }: &Inputs<'_>,
    TriangleScratch { cells, shares, durations, whole_shares: new, paces }: &mut TriangleScratch<'_>,
) -> u64 {
    let rows = cells.pick(layer, inputs);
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
