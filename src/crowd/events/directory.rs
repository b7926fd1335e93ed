//! A crowd's models by id, which is how records name them.

use crate::asset::{handles::ModelId, model::Model};

/// An open-addressed table of each model with its index in the crowd. Ids are hashes already, so their low bits are the
/// position.
#[derive(Debug)]
pub(crate) struct Directory(Vec<Option<(ModelId, u16, Model)>>);

impl Directory {
    pub fn new<'a>(models: impl Iterator<Item = (u16, &'a Model)> + Clone) -> Directory {
        let mut table = vec![None; (models.clone().count() * 4).next_power_of_two()];
        for (index, model) in models {
            let mut at = model.id().0 as usize % table.len();
            while table[at].is_some() {
                at = (at + 1) % table.len();
            }
            table[at] = Some((model.id(), index, model.clone()));
        }
        Directory(table)
    }

    #[inline]
    pub fn find(&self, id: ModelId) -> Option<(u16, &Model)> {
        let mut at = id.0 as usize;
        loop {
            match self.0[at & (self.0.len() - 1)].as_ref()? {
                (other, index, model) if *other == id => return Some((*index, model)),
                _ => at = at.wrapping_add(1),
            }
        }
    }
}
