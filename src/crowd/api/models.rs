//! Models coming to and leaving a live crowd.

use crate::{
    Error, Model, ModelId, Player, Result,
    asset::library::check_distinct,
    crowd::{Crowd, storage::catalog::CURSOR_SHIFT},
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
    pub fn find_model(&self, id: ModelId) -> Option<&Model> {
        self.catalog.directory.find(id).map(|(_, model)| model)
    }

    /// The model of `player`.
    #[inline]
    pub fn model_of(&self, player: Player) -> Result<&Model> {
        self.model_index(player).map(|index| self.model_at(index))
    }

    /// Adds a model. It is an error if the crowd has one of that name; [`Crowd::replace_model`] is for that.
    pub fn add_model(&mut self, model: &Model) -> Result<()> {
        check_distinct(self.models(), model)?;
        Arc::make_mut(&mut self.catalog).add(model);
        Ok(())
    }

    /// Removes a model, whose handles then are stale. It is an error while it has players. Records that name it stay
    /// readable.
    pub fn remove_model(&mut self, model: impl Into<ModelId>) -> Result<()> {
        let (index, model) =
            self.catalog.directory.find(model.into()).ok_or(Error::StaleHandle { what: "model handle" })?;
        match self.players_of(index).count() {
            0 => self.swap_model(index, None),
            count => Err(Error::Invalid(format!("{} still has {count} players; despawn them first", model.label()))),
        }
    }

    pub(crate) fn players_of(&self, model: u16) -> impl Iterator<Item = Player> {
        let players = self.state.players().filter(move |(_, block, index)| block.columns.infos[*index].model == model);
        players.map(|(player, ..)| player)
    }

    /// Checks that pending records can name one more model that has left.
    pub(crate) fn check_retirement(&self) -> Result<()> {
        match self.state.retired.len() < usize::from(u16::MAX) {
            true => Ok(()),
            false => Err(Error::Invalid("too many models have left since the last step; step the crowd".to_owned())),
        }
    }

    /// Changes the model at `index`, whose players, if it has any, must all be stored afresh.
    pub(crate) fn swap_model(&mut self, index: u16, model: Option<&Model>) -> Result<()> {
        self.check_retirement()?;
        let (old, number, mut named) = (self.model_at(index).clone(), self.state.retired.len() as u32 + 1, false);
        for record in self.state.blocks.iter_mut().flat_map(|block| &mut block.pending) {
            if record.what.model == old.id() && record.what.retired().is_none() {
                (record.what.detail, named) = (record.what.detail | number << 16, true);
            }
        }
        self.state.retired.extend(named.then_some(old));
        let before: Vec<_> =
            self.catalog.entries.iter().map(|entry| entry.as_ref().map_or(0, |e| e.first_stop)).collect();
        Arc::make_mut(&mut self.catalog).set(index, model);
        for columns in self.state.blocks.iter_mut().map(|block| &mut block.columns) {
            for (clock, info) in columns.clocks.iter_mut().zip(&columns.infos) {
                if clock.rate != 0 && info.model != index {
                    let moved = before[usize::from(info.model)] - self.catalog.entry(info.model).first_stop;
                    clock.cursor -= (moved as u32) << CURSOR_SHIFT;
                }
            }
        }
        Ok(())
    }
}
