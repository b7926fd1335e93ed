//! A crowd's models and listeners.

use crate::{
    asset::{model::Model, step::StepTables, tables::Tables},
    crowd::events::{
        directory::Directory,
        filter::{Filter, ModelFilter},
        listening::{Listener, Listening},
    },
    error::{Error, Result},
};
use std::sync::Arc;

/// How many listeners every crowd has from the start: [`Listener::EVERYTHING`] and [`Listener::NOTHING`].
const BUILT_IN: usize = 2;

#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub model: Model,
    /// One for each listener that was added.
    filters: Vec<ModelFilter>,
}

impl Entry {
    #[inline]
    pub fn filter(&self, listener: Listener) -> Filter<'_> {
        match listener {
            Listener::EVERYTHING => Filter::Everything,
            Listener::NOTHING => Filter::Nothing,
            Listener(index) => Filter::Only(&self.filters[usize::from(index) - BUILT_IN]),
        }
    }
}

/// Shared with snapshots, and copied if it changes while one holds it.
#[derive(Clone, Debug)]
pub(crate) struct Catalog {
    /// A removed model leaves a hole, so that players' indices stay good.
    pub entries: Vec<Option<Entry>>,
    /// For each entry, what the step reads of its model, with no pointer to follow first. A hole's are empty.
    pub step_tables: Vec<StepTables>,
    pub listenings: Vec<Listening>,
    pub directory: Arc<Directory>,
}

impl Catalog {
    pub fn new(models: &[Model]) -> Catalog {
        Catalog {
            entries: models.iter().map(|model| Some(Entry { model: model.clone(), filters: Vec::new() })).collect(),
            step_tables: models.iter().map(|model| model.tables().step().clone()).collect(),
            listenings: vec![Listening::everything(), Listening::nothing()],
            directory: Arc::new(Directory::new((0..=u16::MAX).zip(models))),
        }
    }

    #[inline]
    pub fn entry(&self, index: u16) -> &Entry {
        self.entries[usize::from(index)].as_ref().expect("a model stays while it has players")
    }

    #[inline]
    pub fn tables(&self, index: u16) -> &Tables {
        self.entry(index).model.tables()
    }

    /// Each model, with its index.
    pub fn indexed_models(&self) -> impl Iterator<Item = (u16, &Model)> + Clone {
        (0..=u16::MAX).zip(&self.entries).filter_map(|(index, entry)| Some((index, &entry.as_ref()?.model)))
    }

    pub fn models(&self) -> impl Iterator<Item = &Model> + Clone {
        self.indexed_models().map(|(_, model)| model)
    }

    pub fn find_named(&self, name: &str) -> Result<u16> {
        let found = self.indexed_models().find(|(_, model)| model.name() == name);
        let missing = || Error::not_found("the crowd", "model", name, self.models().map(Model::name));
        found.map(|(index, _)| index).ok_or_else(missing)
    }

    /// Puts `model` in the first hole, or at the end.
    pub fn add(&mut self, model: &Model) {
        let index = self.entries.iter().position(Option::is_none).unwrap_or(self.entries.len());
        if index == self.entries.len() {
            self.entries.push(None);
            self.step_tables.push(StepTables::default());
        }
        self.set(index as u16, Some(model));
    }

    /// Changes or removes the model at `index`.
    pub fn set(&mut self, index: u16, model: Option<&Model>) {
        let entry = |model: &Model| {
            let filters = self.listenings[BUILT_IN..].iter().map(|listening| listening.filter(model.tables()));
            Entry { model: model.clone(), filters: filters.collect() }
        };
        self.entries[usize::from(index)] = model.map(entry);
        self.step_tables[usize::from(index)] = model.map(|model| model.tables().step().clone()).unwrap_or_default();
        self.directory = Arc::new(Directory::new(self.indexed_models()));
    }

    pub fn find_listener(&self, listening: &Listening) -> Option<Listener> {
        self.listenings.iter().position(|other| other == listening).map(|index| Listener(index as u16))
    }

    pub fn add_listener(&mut self, listening: &Listening) -> Result<Listener> {
        let full = |_| Error::Invalid("the crowd has 65,536 different listeners, which is the most".to_owned());
        let index = u16::try_from(self.listenings.len()).map_err(full)?;
        self.listenings.push(listening.clone());
        for entry in self.entries.iter_mut().flatten() {
            entry.filters.push(listening.filter(entry.model.tables()));
        }
        Ok(Listener(index))
    }
}
