//! A crowd's models by id, which is how records name them.

use crate::asset::{handles::ModelId, model::Model};

/// An open-addressed table of each model with its index in the crowd. Ids are hashes already, so their low bits are the
/// position.
#[derive(Clone, Debug)]
pub(crate) struct Directory {
    /// A power of two long, and no more than a quarter full.
    table: Vec<Option<(ModelId, u16, Model)>>,
    len: usize,
}

impl Directory {
    pub fn new<'a>(models: impl Iterator<Item = (u16, &'a Model)> + Clone) -> Directory {
        let mut directory = Directory { table: vec![None; table_len(models.clone().count())], len: 0 };
        for (index, model) in models {
            directory.insert(index, model.clone());
        }
        directory
    }

    /// Adds a model whose id it lacks.
    pub fn insert(&mut self, index: u16, model: Model) {
        self.len += 1;
        if self.table.len() < table_len(self.len) {
            let old = std::mem::replace(&mut self.table, vec![None; table_len(self.len)]);
            for (_, index, model) in old.into_iter().flatten() {
                self.place(index, model);
            }
        }
        self.place(index, model);
    }

    fn place(&mut self, index: u16, model: Model) {
        let mut at = model.id().0 as usize % self.table.len();
        while self.table[at].is_some() {
            at = (at + 1) % self.table.len();
        }
        self.table[at] = Some((model.id(), index, model));
    }

    #[inline]
    pub fn find(&self, id: ModelId) -> Option<(u16, &Model)> {
        let mut at = id.0 as usize;
        loop {
            match self.table[at & (self.table.len() - 1)].as_ref()? {
                (other, index, model) if *other == id => return Some((*index, model)),
                _ => at = at.wrapping_add(1),
            }
        }
    }
}

fn table_len(models: usize) -> usize {
    (4 * models).next_power_of_two()
}
