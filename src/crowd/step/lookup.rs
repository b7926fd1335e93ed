//! How a pass finds the tables of each lane's model.

use crate::{
    asset::step::StepTables,
    crowd::storage::{block::Block, catalog::Catalog, common::Common},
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
