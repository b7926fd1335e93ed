//! The shares and paces of line and plane blends, four players at a time.
//!
//! Each lane has the row of the cell that it was last in. This pass serves it for as long as it stays in that cell and
//! its shares keep their ranking, because then no rule but the pace has anything new to say.

use crate::{
    asset::{
        blend::{
            space::{Barycentric, far_share},
            weights::{WHOLE, normalise},
        },
        step::{
            StepTables,
            cells::{SegmentRow, TriangleRow},
        },
    },
    crowd::{
        layer::sync_group::pace,
        storage::{blend_columns::BlendColumns, catalog::Catalog, flags::Flag, layer_columns::LayerColumns},
    },
    simd::{
        Bits, GROUP, Grouped,
        step::{Doubles, Real, StepLanes},
    },
};

/// A group's lanes, in fours.
type Quads<T> = [[T; 4]; GROUP / 4];
type MaskOf<L> = <<L as StepLanes>::Doubles as Real>::Mask;

#[inline(always)]
fn quads<T>(group: &[T; GROUP]) -> &Quads<T> {
    group.as_chunks().0.try_into().unwrap_or_else(|_| unreachable!())
}

#[inline(always)]
fn quads_mut<T>(group: &mut [T; GROUP]) -> &mut Quads<T> {
    group.as_chunks_mut().0.try_into().unwrap_or_else(|_| unreachable!())
}

/// Weighs those of a group's `wanted` lanes that it can, and gives them.
#[inline]
pub(super) fn weigh_in_cells<L: StepLanes>(
    lanes: L,
    layer: &mut LayerColumns,
    group: usize,
    wanted: u64,
    models: &[u16; GROUP],
    params: &[Grouped<f32>],
    catalog: &Catalog,
) -> u64 {
    let in_segments = layer.index.lanes(Flag::InSegment, group);
    let mut waiting = wanted & (in_segments | layer.index.lanes(Flag::InTriangle, group));
    let mut weighed = 0;
    // Lanes that read the same columns of parameters go together. Most groups have only one such set.
    while waiting != 0 {
        lanes.run(
            #[inline(always)]
            || {
                let all_axes = layer.blends.axes.group(group);
                let axes = all_axes[waiting.trailing_zeros() as usize % GROUP];
                let together = waiting & lanes.lanes_where(|lane| all_axes[lane] == axes);
                let xs = quads(params[axes as usize & 0xFFFF].group(group));
                let ys = quads(params[axes as usize >> 16].group(group));
                let tables = &catalog.step_tables;
                if together & in_segments != 0 {
                    weighed |= Cells::new(&mut layer.blends, group, models, tables).in_segments(
                        lanes,
                        together & in_segments,
                        xs,
                    );
                }
                if together & !in_segments != 0 {
                    weighed |= Cells::new(&mut layer.blends, group, models, tables).in_triangles(
                        lanes,
                        together & !in_segments,
                        [xs, ys],
                    );
                }
                waiting &= !together;
            },
        );
    }
    weighed
}

/// One group's columns, for cells of `N` corners.
struct Cells<'a, const N: usize> {
    tables: &'a [StepTables],
    models: &'a Quads<u16>,
    rows: &'a Quads<u32>,
    leader_durations: &'a Quads<f64>,
    shares: [&'a mut Quads<i32>; N],
    paces: &'a mut Quads<f64>,
}

/// The first lane of each four that has any of `lanes`.
#[inline(always)]
fn quads_of(lanes: u64) -> Bits {
    let pairs = lanes | lanes >> 1;
    Bits((pairs | pairs >> 2) & 0x1111_1111_1111_1111)
}

impl<'a, const N: usize> Cells<'a, N> {
    #[inline(always)]
    fn new(blends: &'a mut BlendColumns, group: usize, models: &'a [u16; GROUP], tables: &'a [StepTables]) -> Self {
        let shares = blends.shares.first_chunk_mut::<N>().expect("a lane in a cell has a column for each corner");
        Cells {
            tables,
            models: quads(models),
            rows: quads(blends.rows.group(group)),
            leader_durations: quads(blends.leader_durations.group(group)),
            shares: shares.each_mut().map(|shares| quads_mut(shares.group_mut(group))),
            paces: quads_mut(blends.paces.group_mut(group)),
        }
    }

    /// The rows of four lanes, from the table that `table` picks. A lane that is in no such cell gets `spare`, or any other.
    #[inline(always)]
    fn rows_of<R>(&self, quad: usize, table: impl Fn(&'a StepTables) -> &'a [R], spare: &'a R) -> [&'a R; 4] {
        let row = |lane: usize| {
            let tables = self.tables.get(usize::from(self.models[quad][lane]));
            tables.and_then(|tables| table(tables).get(self.rows[quad][lane] as usize)).unwrap_or(spare)
        };
        [row(0), row(1), row(2), row(3)]
    }

    /// Stores the new `shares`, and the pace that they give, in those of the lanes `in_cell` where they keep their ranking.
    /// Gives those lanes.
    #[inline(always)]
    fn update<L: StepLanes>(
        &mut self,
        lanes: L,
        quad: usize,
        in_cell: MaskOf<L>,
        shares: [L::Doubles; N],
        durations: [L::Doubles; N],
    ) -> u64 {
        let zero = shares[0].constant(0.0);
        let mut old = shares;
        let mut kept = in_cell;
        for corner in 0..N {
            old[corner] = lanes.widen_ints(&self.shares[corner][quad]);
            kept = kept & !(zero.less(old[corner]) ^ zero.less(shares[corner]));
            for other in 0..corner {
                kept = kept & !(old[other].less(old[corner]) ^ shares[other].less(shares[corner]));
                kept = kept & !(old[corner].less(old[other]) ^ shares[corner].less(shares[other]));
            }
        }
        for corner in 0..N {
            self.shares[corner][quad] = Real::select(kept, shares[corner], old[corner]).to_ints();
        }
        let pace =
            pace(lanes.doubles(&self.leader_durations[quad]), (0..N).map(|corner| (shares[corner], durations[corner])));
        self.paces[quad] = Real::select(kept, pace, lanes.doubles(&self.paces[quad])).to_array();
        L::Doubles::bits(kept)
    }
}

impl Cells<'_, 2> {
    #[inline(always)]
    fn in_segments<L: StepLanes>(mut self, lanes: L, wanted: u64, xs: &Quads<f32>) -> u64 {
        let mut weighed = 0;
        for first in quads_of(wanted) {
            let quad = first / 4;
            let [a, b, c, d] = self.rows_of(quad, |tables| &tables.cells.segments, &SegmentRow([0.0; 4]));
            let [from, to, near, far] = lanes.transpose([&a.0, &b.0, &c.0, &d.0]);
            let x = lanes.widen_floats(&xs[quad]);
            let in_cell = lanes.mask(wanted >> first) & from.at_most(x) & x.at_most(to);
            let share = far_share(x, from, to);
            weighed |=
                self.update(lanes, quad, in_cell, [x.constant(WHOLE.into()) - share, share], [near, far]) << first;
        }
        weighed
    }
}

impl Cells<'_, 3> {
    #[inline(always)]
    fn in_triangles<L: StepLanes>(mut self, lanes: L, wanted: u64, [xs, ys]: [&Quads<f32>; 2]) -> u64 {
        let mut weighed = 0;
        for first in quads_of(wanted) {
            let quad = first / 4;
            let rows = self.rows_of(quad, |tables| &tables.cells.triangles, &TriangleRow([[0.0; 4]; 3]));
            let [ax, ay, a_duration, a_least] =
                lanes.transpose([&rows[0].0[0], &rows[1].0[0], &rows[2].0[0], &rows[3].0[0]]);
            let [bx, by, b_duration, b_least] =
                lanes.transpose([&rows[0].0[1], &rows[1].0[1], &rows[2].0[1], &rows[3].0[1]]);
            let [cx, cy, c_duration, c_least] =
                lanes.transpose([&rows[0].0[2], &rows[1].0[2], &rows[2].0[2], &rows[3].0[2]]);
            let at = [lanes.widen_floats(&xs[quad]), lanes.widen_floats(&ys[quad])];
            let Barycentric { mut areas, inside } = Barycentric::of(at, [[ax, bx, cx], [ay, by, cy]]);
            let on_no_other = a_least.at_most(areas[0]) & b_least.at_most(areas[1]) & c_least.at_most(areas[2]);
            let in_cell = lanes.mask(wanted >> first) & inside & on_no_other;
            normalise(&mut areas);
            weighed |= self.update(lanes, quad, in_cell, areas, [a_duration, b_duration, c_duration]) << first;
        }
        weighed
    }
}
