//! How a pass finds the tables of each lane's model.

use crate::{
    asset::step::StepTables,
    crowd::storage::{block::Block, catalog::Catalog, common::Common},
    simd::{GROUP, step::LaneTables},
};

#[derive(Clone, Copy)]
pub(super) struct Lookup<'a> {
    pub all: &'a [StepTables],
    /// Those of the block's one model, if it has only one.
    pub sole: Option<&'a StepTables>,
}

impl<'a> Lookup<'a> {
    #[inline(always)]
    pub fn new(catalog: &'a Catalog, block: &Block) -> Lookup<'a> {
        let all = &catalog.step_tables;
        let sole = if let Common::Same(model) = block.common_model { all.get(usize::from(model)) } else { None };
        Lookup { all, sole }
    }

    /// Each lane's `table`, if the block has only one model. If not, [`Lookup::follow`] sets them for each group.
    #[inline(always)]
    pub fn lane_tables<R>(self, table: impl Fn(&StepTables) -> &[R], spare: &'a R) -> LaneTables<'a, R> {
        LaneTables::new(self.sole.map_or(&[], table), spare)
    }

    /// Gives each lane of a group the `table` of its model, unless it has that already.
    #[inline(always)]
    pub fn follow<R>(self, tables: &mut LaneTables<'a, R>, models: &[u16; GROUP], table: impl Fn(&StepTables) -> &[R]) {
        if self.sole.is_none() {
            for (lane, &model) in models.iter().enumerate() {
                tables.set(lane, self.all.get(usize::from(model)).map_or(&[], &table));
            }
        }
    }
}

/// Evaluates `$body` with `$table_of` as a function from a model's index to its table `$table`, which is empty if there is
/// no such model.
///
/// The body is compiled twice. In a block of one model the function is a constant, which takes two dependent loads out of
/// each lane's work.
macro_rules! with_table {
    ($lookup:expr, $($table:ident).+, $table_of:ident => $body:expr) => {
        match $lookup.sole {
            Some(tables) => {
                let table = &*tables.$($table).+;
                let $table_of = |_: u16| table;
                $body
            }
            None => {
                let all = $lookup.all;
                let $table_of = |model: u16| all.get(usize::from(model)).map_or(&[][..], |tables| &tables.$($table).+);
                $body
            }
        }
    };
}
pub(super) use with_table;
