//! Models coming to and leaving a live crowd.

use super::Crowd;
use crate::{
    asset::{handles::ModelId, model::Model},
    crowd::persist::reload,
    error::{Error, Result},
    player::Player,
};
use std::sync::Arc;

impl Crowd {
    /// The models that players can be spawned from.
    pub fn models(&self) -> impl Iterator<Item = &Model> + Clone {
        self.catalog.models()
    }

    /// The model called `name`.
    pub fn model(&self, name: &str) -> Result<&Model> {
        self.catalog.find_named(name).map(|index| self.model_at(index))
    }

    /// The model with this handle, such as a [`Record`](crate::Record)'s, unless the handle is stale.
    pub fn model_with_id(&self, id: ModelId) -> Option<&Model> {
        self.catalog.directory.find(id).map(|(_, model)| model)
    }

    /// The model of `player`.
    #[inline]
    pub fn model_of(&self, player: Player) -> Result<&Model> {
        self.model_index(player).map(|index| self.model_at(index))
    }

    /// Adds a model. It is an error if the crowd has one of that name; [`Crowd::replace_model`] is for that.
    pub fn add_model(&mut self, model: &Model) -> Result<()> {
        self.catalog.check_newcomer(model, None)?;
        Arc::make_mut(&mut self.catalog).add(model);
        Ok(())
    }

    /// Removes a model, whose handles then are stale. It is an error while it has players. Records that name it stay
    /// readable.
    pub fn remove_model(&mut self, model: impl Into<ModelId>) -> Result<()> {
        let (index, model) =
            self.catalog.directory.find(model.into()).ok_or(Error::StaleHandle { what: "model handle" })?;
        match self.state.players().filter(|&(_, of)| of == index).count() {
            0 => reload::remove(&mut self.state, &mut self.catalog, index),
            count => Err(Error::Invalid(format!("{} still has {count} players; despawn them first", model.label()))),
        }
    }

    /// Replaces the crowd's model of the same name with `model`.
    ///
    /// Its players find their clips, blends, layers, states and parameters again by name, and keep their phase and laps.
    /// Open ranges end, and the new clip's begin when it next moves. What the new model lacks stops, with an
    /// `Interrupted` or an `Exited`; a machine that has lost its state starts again. Handles stay good if the names of the
    /// clips, blends and machines are as they were.
    pub fn replace_model(&mut self, model: &Model) -> Result<()> {
        let index = self.catalog.find_named(model.name())?;
        self.catalog.check_newcomer(model, Some(index))?;
        reload::replace(&mut self.state, &mut self.catalog, index, model)
    }
}
