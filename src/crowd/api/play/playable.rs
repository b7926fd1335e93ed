//! Anything that can be played, by whichever kind of handle or by name.

use crate::{
    asset::{
        handles::{Blend, BlendId, Clip, ClipId, ClipIndex, Machine, MachineId, ModelId},
        machine::Source,
        model::Model,
    },
    error::{Error, Result},
};

/// A [`Clip`], [`ClipId`], [`ClipIndex`], [`Blend`], [`BlendId`], [`Machine`] or [`MachineId`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Playable {
    pub(super) model: Option<ModelId>,
    pub(super) source: Source,
    pub(super) machine: Option<u16>,
    /// If there is one, it decides the other fields once the player's model is known.
    id: Option<Id>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Id {
    Clip(ClipId),
    Blend(BlendId),
    Machine(MachineId),
}

impl Playable {
    pub(super) const NOTHING: Playable = Playable { model: None, source: Source::Nothing, machine: None, id: None };

    /// The same thing by its index in `model`.
    pub(super) fn resolve(self, model: &Model) -> Result<Playable> {
        match self.id {
            None => Ok(self),
            Some(Id::Clip(id)) => model.clip_info(id).map(|clip| clip.handle().into()),
            Some(Id::Blend(id)) => model.blend_info(id).map(|blend| blend.handle().into()),
            Some(Id::Machine(id)) => model.machine_info(id).map(|machine| machine.handle().into()),
        }
    }
}

impl From<Clip> for Playable {
    fn from(clip: Clip) -> Playable {
        Playable { model: Some(clip.model), source: Source::Clip(clip.index), ..Playable::NOTHING }
    }
}

impl From<ClipIndex> for Playable {
    fn from(index: ClipIndex) -> Playable {
        Playable { source: Source::Clip(index.0), ..Playable::NOTHING }
    }
}

impl From<Blend> for Playable {
    fn from(blend: Blend) -> Playable {
        Playable { model: Some(blend.model), source: Source::Blend(blend.index), ..Playable::NOTHING }
    }
}

impl From<Machine> for Playable {
    fn from(machine: Machine) -> Playable {
        Playable { model: Some(machine.model), machine: Some(machine.index), ..Playable::NOTHING }
    }
}

impl From<ClipId> for Playable {
    fn from(id: ClipId) -> Playable {
        Playable { id: Some(Id::Clip(id)), ..Playable::NOTHING }
    }
}

impl From<BlendId> for Playable {
    fn from(id: BlendId) -> Playable {
        Playable { id: Some(Id::Blend(id)), ..Playable::NOTHING }
    }
}

impl From<MachineId> for Playable {
    fn from(id: MachineId) -> Playable {
        Playable { id: Some(Id::Machine(id)), ..Playable::NOTHING }
    }
}

impl Model {
    /// The clip, or else the blend, or else the state machine called `name`, for a game whose data names what to play. If
    /// there is none, the error suggests the nearest.
    pub fn playable(&self, name: &str) -> Result<Playable> {
        // A failed lookup searches for a suggestion, which is too slow for a name that is about to be found elsewhere.
        if let Some(clip) = self.find_clip(name) {
            return Ok(clip.into());
        }
        let blend = || self.blends().find(|blend| blend.name() == name).map(|blend| blend.handle().into());
        let machine = || self.machines().find(|machine| machine.name() == name).map(|machine| machine.handle().into());
        blend().or_else(machine).ok_or_else(|| not_playable(self, name))
    }
}

/// The error of the lookup that comes nearest to `name`.
fn not_playable(model: &Model, name: &str) -> Error {
    fn suggestion(error: &Error) -> Option<&str> {
        if let Error::NotFound { nearest, .. } = error { nearest.as_deref() } else { None }
    }
    let errors = [model.clip(name).err(), model.blend(name).err(), model.machine(name).err()];
    let errors = || errors.iter().flatten();
    let best = Error::not_found("", "", name, errors().filter_map(suggestion));
    let helps = |error: &&Error| matches!(error, Error::Ambiguous { .. }) || suggestion(error) == suggestion(&best);
    errors().find(helps).expect("no lookup found the name").clone()
}
