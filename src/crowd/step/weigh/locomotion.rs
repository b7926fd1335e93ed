//! The shares and cadences of locomotion blends, for the players that stay in their spans and sectors.

use super::{
    admit::{admit_pairs, admit_triples},
    cells::{Cells, Inputs},
};
use crate::{
    asset::blend::{
        locomotion::{
            line::SpanRow,
            plane::{Parts, SectorRow, Weighing},
        },
        weights::normalise,
    },
    crowd::{
        layer::{instance::rounded_rate, sync_group::locomotion_pace},
        step::lookup::Lookup,
        storage::layer_columns::LayerColumns,
    },
    simd::{
        GROUP, prefetch_next,
        step::{Doubles, Real, StepLanes, copy_lanes, quads, quads_in, quads_mut},
    },
};

/// What the loops over spans hand on.
#[repr(align(64))]
pub(in crate::crowd::step) struct SpanScratch<'t> {
    cells: Cells<'t, SpanRow>,
    /// The lanes' rows, as a column for each of their numbers.
    columns: [[f32; GROUP]; 4],
    /// Those of the far clips. It is negative in a lane that has left its span.
    shares: [i32; GROUP],
    cadences: [f32; GROUP],
    rates: [i32; GROUP],
}

impl SpanScratch<'_> {
    #[inline(always)]
    pub fn new(lookup: Lookup<'_>) -> SpanScratch<'_> {
        SpanScratch {
            cells: Cells::new(lookup),
            columns: [[0.0; GROUP]; 4],
            shares: [0; GROUP],
            cadences: [0.0; GROUP],
            rates: [0; GROUP],
        }
    }
}

/// Weighs those of the `wanted` lanes that it can, sets their rates, and gives them. `scaled` are the group's speeds, if
/// its states scale any.
#[inline(always)]
pub(in crate::crowd::step) fn weigh_in_spans<L: StepLanes>(
    lanes: L,
    layer: &mut LayerColumns,
    wanted: u64,
    inputs @ &Inputs { group, axes: [xs, _], .. }: &Inputs<'_>,
    scaled: Option<&[i32; GROUP]>,
    SpanScratch { cells, columns, shares, cadences, rates }: &mut SpanScratch<'_>,
) -> u64 {
    let rows = cells.pick(layer, inputs);
    let leaders = layer.blends.leader_durations.group(group);
    prefetch_next(xs);
    prefetch_next(leaders);
    for (eight, [[a, b, c, d], [e, f, g, h]]) in rows.as_chunks().0.iter().enumerate() {
        let numbers = lanes.transpose_floats([&a.0, &b.0, &c.0, &d.0, &e.0, &f.0, &g.0, &h.0]);
        for (column, numbers) in columns.iter_mut().zip(numbers) {
            column.as_chunks_mut().0[eight] = numbers;
        }
    }

    prefetch_next(layer.blends.shares[0].group(group));
    prefetch_next(layer.blends.cadences.group(group));
    prefetch_next(layer.speeds.group(group));
    weigh_rows(columns, xs, shares, cadences);

    prefetch_next(layer.rates.group(group));
    let speeds = scaled.unwrap_or(layer.speeds.group(group));
    lanes.fill_whole(
        rates,
        wanted,
        #[inline(always)]
        |quad| {
            let pace =
                locomotion_pace(lanes.doubles(&quads(leaders)[quad]), lanes.widen_floats(&quads(cadences)[quad]));
            rounded_rate(lanes.widen_ints(&quads(speeds)[quad]) * pace)
        },
    );
    let weighed = admit_pairs(lanes, layer, group, wanted, shares, rates);
    copy_lanes(layer.blends.cadences.group_mut(group), cadences, weighed);
    weighed
}

#[inline(always)]
fn weigh_rows(
    [from, to, near, far]: &[[f32; GROUP]; 4],
    xs: &[f32; GROUP],
    shares: &mut [i32; GROUP],
    cadences: &mut [f32; GROUP],
) {
    for lane in 0..GROUP {
        let row = SpanRow([from[lane], to[lane], near[lane], far[lane]]);
        let (share, cadence) = row.weigh(xs[lane]);
        shares[lane] = share | -i32::from(!row.holds(xs[lane]));
        cadences[lane] = cadence;
    }
}

/// What the loops over sectors hand on. The outer index of an array is the corner.
#[repr(align(64))]
pub(in crate::crowd::step) struct SectorScratch<'t> {
    cells: Cells<'t, SectorRow>,
    /// The parts of the velocity, then the weights, and then the shares.
    shares: [[f64; GROUP]; 3],
    frequencies: [[f64; GROUP]; 3],
    stands: [f64; GROUP],
    whole_shares: [[i32; GROUP]; 2],
    cadences: [f32; GROUP],
    paces: [f64; GROUP],
}

impl SectorScratch<'_> {
    #[inline(always)]
    pub fn new(lookup: Lookup<'_>) -> SectorScratch<'_> {
        let zeros = [0.0; GROUP];
        SectorScratch {
            cells: Cells::new(lookup),
            shares: [zeros; 3],
            frequencies: [zeros; 3],
            stands: zeros,
            whole_shares: [[0; GROUP]; 2],
            cadences: [0.0; GROUP],
            paces: zeros,
        }
    }
}

/// Weighs those of the `wanted` lanes that it can, sets their paces, and gives them.
#[inline(always)]
pub(in crate::crowd::step) fn weigh_in_sectors<L: StepLanes>(
    lanes: L,
    layer: &mut LayerColumns,
    wanted: u64,
    inputs @ &Inputs { group, axes: [xs, zs], .. }: &Inputs<'_>,
    SectorScratch { cells, shares, frequencies, stands, whole_shares, cadences, paces }: &mut SectorScratch<'_>,
) -> u64 {
    let rows = cells.pick(layer, inputs);
    let leaders = layer.blends.leader_durations.group(group);
    prefetch_next(xs);
    prefetch_next(zs);
    prefetch_next(leaders);
    let mut inside = 0;
    for quad in quads_in(wanted) {
        let [a, b, c, d] = rows[quad];
        let x = lanes.widen_floats(&quads(xs)[quad]);
        let mut row = [[x; 4]; 4];
        for (at, numbers) in row.iter_mut().enumerate() {
            *numbers = lanes.transpose([&a.0[at], &b.0[at], &c.0[at], &d.0[at]]);
        }
        let Parts { parts, margin } = Parts::of(x, lanes.widen_floats(&quads(zs)[quad]), row);
        for corner in 0..3 {
            quads_mut(&mut shares[corner])[quad] = parts[corner].to_array();
            quads_mut(&mut frequencies[corner])[quad] = row[corner][3].to_array();
        }
        quads_mut(stands)[quad] = row[3][3].to_array();
        inside |= L::Doubles::bits(x.constant(0.0).at_most(margin)) << (4 * quad);
    }

    prefetch_next(layer.blends.shares[0].group(group));
    prefetch_next(layer.blends.shares[1].group(group));
    prefetch_next(layer.blends.cadences.group(group));
    prefetch_next(layer.speeds.group(group));
    prefetch_next(layer.rates.group(group));
    let at = |column: &[f64; GROUP], quad: usize| lanes.doubles(&quads(column)[quad]);
    let corners = |[a, b, c]: &[[f64; GROUP]; 3], quad: usize| [at(a, quad), at(b, quad), at(c, quad)];
    let mut weighty = 0;
    for quad in quads_in(wanted) {
        let Weighing { weights, cadence } =
            Weighing::of(corners(shares, quad), corners(frequencies, quad), at(stands, quad));
        for corner in 0..3 {
            quads_mut(&mut shares[corner])[quad] = weights[corner].to_array();
        }
        let [a, b, c, d] = cadence.to_array();
        quads_mut(cadences)[quad] = [a as f32, b as f32, c as f32, d as f32];
        // At the origin of a blend that can't stand, no clip has any weight, and the general rule chooses one.
        weighty |= L::Doubles::bits(cadence.constant(0.0).less(cadence)) << (4 * quad);
    }
    for quad in quads_in(wanted) {
        let mut weights = corners(shares, quad);
        normalise(&mut weights);
        for corner in 1..3 {
            quads_mut(&mut shares[corner])[quad] = weights[corner].to_array();
        }
        quads_mut(paces)[quad] =
            locomotion_pace(at(leaders, quad), lanes.widen_floats(&quads(cadences)[quad])).to_array();
    }
    for (whole, shares) in whole_shares.iter_mut().zip(&shares[1..]) {
        lanes.fill_whole(
            whole,
            wanted,
            #[inline(always)]
            |quad| at(shares, quad),
        );
    }
    let weighed = admit_triples(lanes, layer, group, wanted & inside & weighty, whole_shares.each_ref(), paces);
    copy_lanes(layer.blends.cadences.group_mut(group), cadences, weighed);
    weighed
}
