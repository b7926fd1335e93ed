//! The crowd as a resource, and its models kept in step with the assets.

use crate::model::CharacterModel;
use bevy::prelude::*;
use std::{collections::HashMap, time::Duration};
use throng::{Blend, Crowd, EventQueue, Follower, Library, Model, Playable, Player};

/// The crowd that all characters play in, and what its last step fired.
#[derive(Resource, Debug)]
pub struct Animation {
    /// Systems command players through this. Leave it to the plugin to despawn characters' players and replace their models.
    pub crowd: Crowd,
    /// The last step's records, for a system that runs once after each step and would rather filter the queue than read
    /// messages. A record's tag is its entity's bits.
    pub events: EventQueue,
    /// How many steps there have been.
    pub(crate) steps: u64,
    /// By the index that an `Animated` holds. An unloaded model leaves a gap for the next.
    pub(crate) models: Vec<Option<Loaded>>,
    /// The indices of the models that have been added or replaced since characters' parameters were last renewed.
    pub(crate) adopted: Vec<usize>,
    indices: HashMap<AssetId<CharacterModel>, usize>,
    /// The revision of each asset that the crowd has refused, so that it is reported once.
    refused: HashMap<AssetId<CharacterModel>, u64>,
    /// How long after the last step this frame is drawn.
    pub(crate) ahead: Duration,
}

/// A model that is in the crowd.
#[derive(Debug)]
pub(crate) struct Loaded {
    pub asset: AssetId<CharacterModel>,
    pub revision: u64,
    pub model: Model,
    /// It steers the model's first locomotion blend, if there is one.
    pub follower: Option<Follower>,
}

impl Animation {
    pub(crate) fn new() -> Animation {
        Animation {
            crowd: Crowd::new(&Library::new()),
            events: EventQueue::new(),
            steps: 0,
            models: Vec::new(),
            adopted: Vec::new(),
            indices: HashMap::new(),
            refused: HashMap::new(),
            ahead: Duration::ZERO,
        }
    }

    /// The clip, or else the blend, or else the state machine of this name in the player's model.
    pub fn playable(&self, player: Player, name: &str) -> throng::Result<Playable> {
        self.crowd.model_of(player)?.playable(name)
    }

    /// The models that are in the crowd, each with its index.
    pub(crate) fn loaded(&self) -> impl Iterator<Item = (usize, &Loaded)> {
        self.models.iter().enumerate().filter_map(|(index, loaded)| Some((index, loaded.as_ref()?)))
    }

    /// An asset's model and its index, if it is in the crowd.
    pub(crate) fn of_asset(&self, id: AssetId<CharacterModel>) -> Option<(usize, &Loaded)> {
        let index = *self.indices.get(&id)?;
        Some((index, self.models[index].as_ref()?))
    }

    /// Adds an asset's model to the crowd, or puts it in the place of an earlier revision. Returns its index.
    fn adopt(&mut self, id: AssetId<CharacterModel>, asset: &CharacterModel) -> throng::Result<usize> {
        let model = asset.model();
        let (known, old) = self.of_asset(id).unzip();
        match old {
            Some(old) if old.model.name() == model.name() => self.crowd.replace_model(model)?,
            Some(old) => {
                let why = format!("model {:?} can't be replaced by one of another name", old.model.name());
                return Err(throng::Error::Invalid(why));
            }
            None => self.crowd.add_model(model)?,
        }
        let index = known.or(self.models.iter().position(Option::is_none)).unwrap_or(self.models.len());
        if index == self.models.len() {
            self.models.push(None);
        }
        let follower = locomotion(model).and_then(|blend| Follower::new(model, blend).ok());
        self.models[index] = Some(Loaded { asset: id, revision: asset.revision, model: model.clone(), follower });
        self.indices.insert(id, index);
        Ok(index)
    }
}

/// A model's first locomotion blend.
pub(crate) fn locomotion(model: &Model) -> Option<Blend> {
    model.blends().find(|blend| blend.is_locomotion()).map(|blend| blend.handle())
}

/// Adds new models to the crowd, replaces reloaded ones, and removes those that have been unloaded and have no players.
pub(crate) fn adopt_models(mut animation: ResMut<Animation>, assets: Res<Assets<CharacterModel>>) {
    let Animation { crowd, models, indices, .. } = &mut *animation;
    for place in models {
        let is_removed =
            |loaded: &mut Loaded| !assets.contains(loaded.asset) && crowd.remove_model(loaded.model.id()).is_ok();
        if let Some(removed) = place.take_if(is_removed) {
            indices.remove(&removed.asset);
        }
    }
    for (id, asset) in assets.iter() {
        if animation.of_asset(id).is_some_and(|(_, loaded)| loaded.revision == asset.revision) {
            continue;
        }
        match animation.adopt(id, asset) {
            Ok(index) => animation.adopted.push(index),
            // A refused model is tried in every frame, since the one that has its name may be on its way out.
            Err(error) => {
                if animation.refused.insert(id, asset.revision) != Some(asset.revision) {
                    error!("model {:?} can't join the crowd: {error}", asset.model().name());
                }
            }
        }
    }
}
