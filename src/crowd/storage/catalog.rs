//! A crowd's models and listeners.

use crate::{
    asset::{library::check_room, model::Model, step::StepTables, tables::Tables},
    crowd::events::{
        directory::Directory,
        filter::{Filter, ModelFilter},
        listening::{Listener, Listening},
    },
    error::{Error, Result},
};
use std::{collections::BTreeSet, sync::Arc};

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
    /// The models' indices, in the order of their names.
    by_name: Vec<u16>,
    holes: BTreeSet<u16>,
}

impl Catalog {
    pub fn new(models: &[Model]) -> Catalog {
        let mut by_name = Vec::from_iter((0..=u16::MAX).take(models.len()));
        by_name.sort_unstable_by_key(|&index| models[usize::from(index)].name());
        Catalog {
            entries: models.iter().map(|model| Some(Entry { model: model.clone(), filters: Vec::new() })).collect(),
            step_tables: models.iter().map(|model| model.tables().step().clone()).collect(),
            listenings: vec![Listening::everything(), Listening::nothing()],
            directory: Arc::new(Directory::new((0..=u16::MAX).zip(models))),
            by_name,
            holes: BTreeSet::new(),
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

    /// Where `name` is in `by_name`, or else where it would go.
    fn search(&self, name: &str) -> Result<usize, usize> {
        self.by_name.binary_search_by_key(&name, |&index| self.entry(index).model.name())
    }

    fn index_of(&self, name: &str) -> Option<u16> {
        self.search(name).ok().map(|at| self.by_name[at])
    }

    pub fn find_named(&self, name: &str) -> Result<u16> {
        let missing = || Error::not_found("the crowd", "model", name, self.models().map(Model::name));
        self.index_of(name).ok_or_else(missing)
    }

    /// Checks that there is room for `model`, and that no other has its name or its handle. The one at the index that it is
    /// `replacing` doesn't count.
    pub fn check_newcomer(&self, model: &Model, replacing: Option<u16>) -> Result<()> {
        let same_name = self.index_of(model.name());
        let same_id = self.directory.find(model.id()).map(|(index, _)| index);
        let clash = same_name.into_iter().chain(same_id).find(|&index| Some(index) != replacing);
        let others = self.by_name.len() - usize::from(replacing.is_some());
        check_room(clash.map(|index| &self.entry(index).model), others, model)
    }

    /// Puts `model` in the first hole, or at the end.
    pub fn add(&mut self, model: &Model) {
        let index = self.holes.pop_first().unwrap_or_else(|| {
            self.entries.push(None);
            self.step_tables.push(StepTables::default());
            self.entries.len() as u16 - 1
        });
        self.set_entry(index, model);
        let at = self.search(model.name()).expect_err("a newcomer's name is new");
        self.by_name.insert(at, index);
        Arc::make_mut(&mut self.directory).insert(index, model.clone());
    }

    /// Puts `model` in place of the one at `index`, which has its name.
    pub fn replace(&mut self, index: u16, model: &Model) {
        self.set_entry(index, model);
        self.directory = Arc::new(Directory::new(self.indexed_models()));
    }

    pub fn remove(&mut self, index: u16) {
        self.entries[usize::from(index)] = None;
        self.by_name.retain(|&other| other != index);
        self.step_tables[usize::from(index)] = StepTables::default();
        self.holes.insert(index);
        self.directory = Arc::new(Directory::new(self.indexed_models()));
    }

    fn set_entry(&mut self, index: u16, model: &Model) {
        let filters = self.listenings[BUILT_IN..].iter().map(|listening| listening.filter(model.tables()));
        self.entries[usize::from(index)] = Some(Entry { model: model.clone(), filters: filters.collect() });
        self.step_tables[usize::from(index)] = model.tables().step().clone();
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
