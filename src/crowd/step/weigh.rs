//! The shares and paces of line and plane blends, four players at a time.
//!
//! Each lane has the row of the cell that it was last in. These passes serve it for as long as it stays in that cell and
//! its shares keep their ranking, because then no rule but the pace has anything new to say. If it is
//! [`Flag::Reorderable`], the order of its shares may change too.
//!
//! Each of a lane's divisions needs the last. They are in separate loops, so that the CPU overlaps many lanes' at once.

use super::lookup::{Lookup, with_table};
use crate::{
    asset::{
        blend::{
            space::{Barycentric, far_share},
            weights::{WHOLE, normalise},
        },
        step::cells::{SegmentRow, TriangleRow},
    },
    crowd::{
        layer::{instance::rounded_rate, sync_group::pace},
        storage::{flags::Flag, layer_columns::LayerColumns},
    },
    simd::{
        GROUP,
        step::{Doubles, Real, StepLanes, copy_lanes, quads, quads_in, quads_mut},
    },
};

/// What weighing one group reads, besides its layer's columns.
pub(super) struct Inputs<'a> {
    pub lookup: Lookup<'a>,
    pub group: usize,
    pub models: &'a [u16; GROUP],
    /// The parameters x and y.
    pub axes: [&'a [f32; GROUP]; 2],
}

/// What the loops hand on. The outer index of an array is the corner.
#[repr(align(64))]
pub(super) struct Scratch {
    /// The second corner's is [`OUTSIDE`] in a lane that has left its segment.
    shares: [[f64; GROUP]; 3],
    durations: [[f64; GROUP]; 3],
    whole_shares: [[i32; GROUP]; 3],
    paces: [f64; GROUP],
    rates: [i32; GROUP],
}

const OUTSIDE: f64 = -1.0;

impl Scratch {
    pub fn new() -> Scratch {
        let zeros = [0.0; GROUP];
        Scratch {
            shares: [zeros; 3],
            durations: [zeros; 3],
            whole_shares: [[0; GROUP]; 3],
            paces: zeros,
            rates: [0; GROUP],
        }
    }
}

/// The rows of four lanes, in their models' tables. A lane that is in no such cell gets `spare`, or any other.
#[inline(always)]
fn rows_at<'t, R>(
    quad: usize,
    rows: &[u32; GROUP],
    models: &[u16; GROUP],
    table_of: impl Fn(u16) -> &'t [R],
    spare: &'t R,
) -> [&'t R; 4] {
    let row = |lane: usize| table_of(quads(models)[quad][lane]).get(quads(rows)[quad][lane] as usize).unwrap_or(spare);
    [row(0), row(1), row(2), row(3)]
}

/// Weighs those of the `wanted` lanes that it can, sets their rates, and gives them. `scaled` are the group's speeds, if
/// its states scale any.
#[inline(always)]
pub(super) fn weigh_in_segments<L: StepLanes>(
    lanes: L,
    layer: &mut LayerColumns,
    wanted: u64,
    &Inputs { lookup, group, models, axes: [xs, _] }: &Inputs<'_>,
    scaled: Option<&[i32; GROUP]>,
    scratch: &mut Scratch,
) -> u64 {
    let Scratch { shares: [_, shares, _], durations: [nears, fars, _], whole_shares: [_, new, _], rates, .. } = scratch;
    let rows = layer.blends.rows.group(group);
    with_table!(lookup, cells.segments, segments_of => {
        for quad in quads_in(wanted) {
            let [a, b, c, d] = rows_at(quad, rows, models, segments_of, &SegmentRow([0.0; 4]));
            let [from, to, near, far] = lanes.transpose([&a.0, &b.0, &c.0, &d.0]);
            let x = lanes.widen_floats(&quads(xs)[quad]);
            let share = Real::select(from.at_most(x) & x.at_most(to), far_share(x, from, to), x.constant(OUTSIDE));
            quads_mut(shares)[quad] = share.to_array();
            quads_mut(nears)[quad] = near.to_array();
            quads_mut(fars)[quad] = far.to_array();
        }
    });
    let speeds = scaled.unwrap_or(layer.speeds.group(group));
    let leaders = layer.blends.leader_durations.group(group);
    let at = |column: &[f64; GROUP], quad: usize| lanes.doubles(&quads(column)[quad]);
    lanes.fill_whole(
        new,
        wanted,
        #[inline(always)]
        |quad| at(shares, quad),
    );
    lanes.fill_whole(
        rates,
        wanted,
        #[inline(always)]
        |quad| {
            let share = at(shares, quad);
            let clips = [(share.constant(WHOLE.into()) - share, at(nears, quad)), (share, at(fars, quad))];
            rounded_rate(lanes.widen_ints(&quads(speeds)[quad]) * pace(at(leaders, quad), clips))
        },
    );

    let old = layer.blends.shares[0].group(group);
    let both = |shares: &[i32; GROUP], lane: usize| [i32::from(WHOLE).wrapping_sub(shares[lane]), shares[lane]];
    let ranking = Ranking::compare(
        lanes,
        #[inline(always)]
        |lane| [both(old, lane), both(new, lane)],
    );
    let weighed = ranking.admit(layer, group, wanted);
    copy_lanes(layer.blends.shares[0].group_mut(group), new, weighed);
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
    &Inputs { lookup, group, models, axes: [xs, ys] }: &Inputs<'_>,
    Scratch { shares, durations, whole_shares: new, paces, .. }: &mut Scratch,
) -> u64 {
    let rows = layer.blends.rows.group(group);
    let mut inside = 0;
    with_table!(lookup, cells.triangles, triangles_of => {
        for quad in quads_in(wanted) {
            let [a, b, c, d] = rows_at(quad, rows, models, triangles_of, &TriangleRow([[0.0; 4]; 3]));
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
    });
    let at = |column: &[f64; GROUP], quad: usize| lanes.doubles(&quads(column)[quad]);
    for quad in quads_in(wanted) {
        let mut weights = [at(&shares[0], quad), at(&shares[1], quad), at(&shares[2], quad)];
        normalise(&mut weights);
        for corner in 0..3 {
            quads_mut(&mut shares[corner])[quad] = weights[corner].to_array();
        }
    }
    let leaders = layer.blends.leader_durations.group(group);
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

    let all = |[second, third]: [&[i32; GROUP]; 2], lane: usize| {
        [i32::from(WHOLE).wrapping_sub(second[lane]).wrapping_sub(third[lane]), second[lane], third[lane]]
    };
    let old = [layer.blends.shares[0].group(group), layer.blends.shares[1].group(group)];
    let ranking = Ranking::compare(
        lanes,
        #[inline(always)]
        |lane| [all(old, lane), all([&new[1], &new[2]], lane)],
    );
    let weighed = ranking.admit(layer, group, wanted & inside);
    for (shares, new) in layer.blends.shares.iter_mut().zip(&new[1..]) {
        copy_lanes(shares.group_mut(group), new, weighed);
    }
    layer.blends.paces.cover(layer.clocks.groups(), 1.0);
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

    /// Those of the `wanted` lanes that may take their new shares with no more ado. Any that is reordered is contested.
    #[inline(always)]
    fn admit(self, layer: &mut LayerColumns, group: usize, wanted: u64) -> u64 {
        let admitted = wanted & !self.other_clips & (!self.reordered | layer.index.lanes(Flag::Reorderable, group));
        layer.blends.contested.add_lanes(group, admitted & self.reordered);
        admitted
    }
}
