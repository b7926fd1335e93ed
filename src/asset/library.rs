//! A set of models with distinct names.

use super::{
    format::data::MAX_ITEMS,
    handles::{ClassId, ModelId},
    model::Model,
    pack,
};
use crate::{
    error::{Error, Origin, Problem, Result},
    payload::{id::EventId, intern::Interner, registry::Registry},
};
use std::{collections::BTreeMap, path::Path};

/// The models of a file, a pack or a whole game. Cloning it shares them.
#[derive(Clone, Debug, Default)]
pub struct Library {
    models: Vec<Model>,
    /// Positions in `models`.
    by_name: BTreeMap<String, usize>,
    by_id: BTreeMap<ModelId, usize>,
}

impl Library {
    /// A library with no models.
    pub fn new() -> Library {
        Library::default()
    }

    /// Opens a pack, with the shipped payload types only.
    pub fn open_pack(path: impl AsRef<Path>) -> Result<Library> {
        Library::open_pack_with(path, &Registry::new())
    }

    /// Opens a pack, and reads its payloads as the types in `registry`.
    pub fn open_pack_with(path: impl AsRef<Path>, registry: &Registry) -> Result<Library> {
        let origin = Origin::new(&path);
        Library::load(&pack::read_file(path.as_ref()).map_err(|why| Problem::error(&origin, why))?, registry, &origin)
    }

    /// Opens a pack in memory, with the shipped payload types only. The bytes need no alignment, and are not kept.
    pub fn from_bytes(bytes: &[u8]) -> Result<Library> {
        Library::from_bytes_with(bytes, &Registry::new())
    }

    /// Opens a pack in memory, and reads its payloads as the types in `registry`.
    pub fn from_bytes_with(bytes: &[u8], registry: &Registry) -> Result<Library> {
        Library::load(bytes, registry, &Origin::default())
    }

    /// The library as a pack. The same models, in the same order, give the same bytes.
    pub fn to_bytes(&self) -> Vec<u8> {
        pack::write(self.models.iter().map(|model| (model.data(), &[][..])))
    }

    /// Loads every model of a pack. Problems are reported at `origin`.
    fn load(file: &[u8], registry: &Registry, origin: &Origin) -> Result<Library> {
        let problem = |why: String| Problem::error(origin, why);
        let mut library = Library::new();
        let mut interner = Interner::new(registry);
        let mut misfits = Vec::new();
        for entry in pack::read(file).map_err(problem)? {
            match Model::load(entry.data.map_err(problem)?, &mut interner) {
                Ok(model) => library.add(model).map_err(|why| problem(why.to_string()))?,
                Err(all) => misfits.extend(all.iter().map(|why| problem(format!("model {:?}, {why}", entry.name)))),
            }
        }
        if misfits.is_empty() { Ok(library) } else { Err(Error::Content(misfits)) }
    }

    /// Adds a model. It is an error if the library has one of that name.
    pub fn add(&mut self, model: Model) -> Result<()> {
        let clash = self.by_name.get(model.name()).or(self.by_id.get(&model.id()));
        check_room(clash.map(|&index| &self.models[index]), self.models.len(), &model)?;
        self.by_name.insert(model.name().to_owned(), self.models.len());
        self.by_id.insert(model.id(), self.models.len());
        self.models.push(model);
        Ok(())
    }

    /// The models, in the order they were added.
    pub fn models(&self) -> &[Model] {
        &self.models
    }

    /// The model called `name`.
    pub fn model(&self, name: &str) -> Result<&Model> {
        let found = self.by_name.get(name).map(|&index| &self.models[index]);
        found.ok_or_else(|| Error::not_found("the library", "model", name, self.models.iter().map(Model::name)))
    }

    /// The id of the events called `name`, after checking that some clip has one. [`EventId::new`] doesn't check.
    pub fn event(&self, name: &str) -> Result<EventId> {
        let clips = || self.models.iter().flat_map(Model::clips);
        let names = || clips().flat_map(|clip| clip.events()).map(|event| event.name());
        match names().any(|other| other == name) {
            true => Ok(EventId::new(name)),
            false => Err(Error::not_found("the library", "event", name, names())),
        }
    }

    /// Checks every model of one of `classes` with [`Model::check_class`].
    pub fn check_classes(&self, classes: &[ClassId<'_>]) -> Result<()> {
        self.models.iter().try_for_each(|model| {
            let class = classes.iter().find(|class| model.class() == Some(class.name()));
            class.map_or(Ok(()), |&class| model.check_class(class))
        })
    }
}

impl From<Model> for Library {
    fn from(model: Model) -> Library {
        let mut library = Library::new();
        library.add(model).expect("an empty library takes any model");
        library
    }
}

/// Checks that `model` can join `count` others, of which `clash` has its name or its handle.
pub(crate) fn check_room(clash: Option<&Model>, count: usize, model: &Model) -> Result<()> {
    match clash {
        None if count < MAX_ITEMS => Ok(()),
        None => Err(Error::Invalid(format!("{} is one too many: {MAX_ITEMS} can be loaded", model.label()))),
        Some(other) if other.name() == model.name() => {
            Err(Error::Invalid(format!("{} is already loaded", other.label())))
        }
        Some(other) => Err(Error::Invalid(format!(
            "the names in {} and {} happen to hash alike; rename either model",
            other.label(),
            model.label()
        ))),
    }
}
