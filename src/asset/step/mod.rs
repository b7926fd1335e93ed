//! A model's markers, blends and root paths again, as flat tables for the loops of a crowd's step.
//!
//! A player's columns hold positions in these tables. They are made when a crowd first loads the model, and all crowds
//! share them. They hold no rule: each is worked out from the model's other tables.

pub(crate) mod cells;
pub(crate) mod markers;
pub(crate) mod root_table;
pub(crate) mod roots;

use super::{blend::members::BlendTables, clip::tables::ClipTables, format::data::ModelData, handles::ModelId};
use cells::Cells;
use markers::Markers;
use roots::Roots;

/// Clones share the tables.
#[derive(Clone, Debug, Default)]
pub(crate) struct StepTables {
    pub markers: Markers,
    pub cells: Cells,
    pub roots: Roots,
}

impl StepTables {
    pub fn new(id: ModelId, data: &ModelData, clips: &[ClipTables], blends: &[BlendTables]) -> StepTables {
        StepTables {
            markers: Markers::new(id, clips, blends),
            cells: Cells::new(blends),
            roots: Roots::new(data, clips, blends),
        }
    }
}
