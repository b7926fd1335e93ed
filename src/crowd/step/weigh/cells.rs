//! What every pass starts from: a group's parameters, and the row of each lane's cell.

use crate::{
    asset::{
        blend::locomotion::{line::SpanRow, plane::SectorRow},
        step::{
            StepTables,
            cells::{SegmentRow, TriangleRow},
        },
    },
    crowd::{step::lookup::Lookup, storage::layer_columns::LayerColumns},
    simd::{
        GROUP, prefetch_next,
        step::{LaneTables, Picked, quads},
    },
};

/// What weighing one group reads, besides its layer's columns.
pub(in crate::crowd::step) struct Inputs<'a> {
    pub group: usize,
    pub models: &'a [u16; GROUP],
    /// The parameters x and y.
    pub axes: [&'a [f32; GROUP]; 2],
}

/// The numbers of one kind of cell.
pub(super) trait CellRow: Sized + 'static {
    /// The row of a lane whose model has no such cell.
    const ZERO: &'static Self;

    fn table(tables: &StepTables) -> &[Self];
}

macro_rules! cell_rows {
    ($($row:ident($zeros:expr) in $table:ident;)*) => {$(
        impl CellRow for $row {
            const ZERO: &'static $row = &$row($zeros);

            #[inline(always)]
            fn table(tables: &StepTables) -> &[$row] {
                &tables.cells.$table
            }
        }
    )*};
}

cell_rows! {
    SegmentRow([0.0; 4]) in segments;
    TriangleRow([[0.0; 4]; 3]) in triangles;
    SpanRow([0.0; 4]) in spans;
    SectorRow([[0.0; 4]; 4]) in sectors;
}

/// Each lane's table of cells, and its row there. A lane that is in no such cell has any row.
pub(super) struct Cells<'t, R> {
    lookup: Lookup<'t>,
    tables: LaneTables<'t, R>,
    rows: Picked<'t, R>,
}

impl<'t, R: CellRow> Cells<'t, R> {
    #[inline(always)]
    pub fn new(lookup: Lookup<'t>) -> Cells<'t, R> {
        Cells { lookup, tables: lookup.lane_tables(R::table, R::ZERO), rows: [R::ZERO; GROUP] }
    }

    /// The rows of a group's lanes, in fours.
    #[inline(always)]
    pub fn pick(&mut self, layer: &LayerColumns, inputs: &Inputs<'_>) -> &[[&'t R; 4]; GROUP / 4] {
        let rows = layer.blends.rows.group(inputs.group);
        prefetch_next(rows);
        self.lookup.follow(&mut self.tables, inputs.models, R::table);
        self.tables.pick(rows, &mut self.rows);
        quads(&self.rows)
    }
}
