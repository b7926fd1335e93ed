//! A loaded model, and looking things up in it by name.

use super::{
    format::data::{LayerBlend, ModelData, Role},
    handles::{
        Blend, BlendRef, ClassId, Clip, ClipId, ClipRef, Layer, Machine, MachineRef, ModelId, Param, Reference, Trigger,
    },
    info::{BlendInfo, ClipInfo, MachineInfo},
    skeleton::{Joint, Skeleton},
    sync_warnings,
    tables::Tables,
};
use crate::{
    error::{Error, Result},
    payload::intern::Interner,
};
use glam::Vec3;
use std::{fmt, sync::Arc};

/// A skeleton with its clips, blends, layers and state machines. It never changes, and clones share it.
#[derive(Clone)]
pub struct Model(Arc<Tables>);

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Model").field("name", &self.name()).field("clips", &self.clips().len()).finish_non_exhaustive()
    }
}

impl Model {
    /// Trusts `data` to be valid. The errors are payloads that don't fit their registered types.
    pub(crate) fn load(data: ModelData, interner: &mut Interner) -> Result<Model, Vec<String>> {
        Tables::new(data, interner).map(|tables| Model(Arc::new(tables)))
    }

    pub(crate) fn data(&self) -> &ModelData {
        &self.0.data
    }

    pub(crate) fn tables(&self) -> &Tables {
        &self.0
    }

    pub(crate) fn sync_warnings(&self) -> Vec<(sync_warnings::About<'_>, String)> {
        sync_warnings::of(&self.0)
    }

    /// The model as errors name it.
    pub(crate) fn label(&self) -> String {
        format!("model {:?}", self.name())
    }

    /// The model's name, which for an imported model is its file's stem.
    pub fn name(&self) -> &str {
        &self.data().name
    }

    /// The model's handle.
    pub fn id(&self) -> ModelId {
        self.0.id
    }

    /// The name of its class, if it has one.
    pub fn class(&self) -> Option<&str> {
        self.data().class.as_deref()
    }

    /// Its joints, skins and morph targets.
    pub fn skeleton(&self) -> &Skeleton {
        &self.data().skeleton
    }

    /// The least and greatest corners of a model-space box that holds every joint and vertex, whatever a player blends,
    /// fades or layers. `None` from a pack of version 1. [`Crowd::bounds`](crate::Crowd::bounds) gives a player's own, which
    /// is tighter.
    pub fn bounds(&self) -> Option<[Vec3; 2]> {
        self.0.bounds().map(|bounds| bounds.whole.corners())
    }

    /// The index of the joint called `name`, to keep for [`Crowd::socket`](crate::Crowd::socket) or to find the joint in
    /// a pose. If there is none, the error suggests the nearest; if several, it lists them.
    pub fn joint(&self, name: &str) -> Result<usize> {
        let skeleton = self.skeleton();
        let known = skeleton.joints().iter().map(Joint::name);
        skeleton
            .find_joint(name)
            .ok_or_else(|| Error::not_one(self.label(), "joint", name, skeleton.joints_named(name).collect(), known))
    }

    /// Checks that the model is of `class`, with the very list of required clips that the game was compiled against.
    pub fn check_class(&self, class: ClassId<'_>) -> Result<()> {
        let required = self.clips().filter(|clip| clip.role() == Role::Required);
        let required: Vec<&str> = required.map(|clip| clip.name()).collect();
        let why = match self.class() {
            Some(name) if ClassId::of(name, &required) == class => return Ok(()),
            Some(name) if name == class.name() => format!(
                "was built with other required clips ({required:?}) than the code expects of class {name:?}; \
                 run `throng codegen` and `throng pack` on the same classes.toml"
            ),
            Some(name) => format!("is of class {name:?}, not {:?}", class.name()),
            None => format!("has no class, but {:?} is expected", class.name()),
        };
        Err(Error::Invalid(format!("{} {why}", self.label())))
    }

    /// Every clip, by index: the class's required clips first.
    pub fn clips(&self) -> impl ExactSizeIterator<Item = ClipInfo<'_>> + Clone {
        (0..self.data().clips.len() as u16).map(|index| ClipInfo::new(&self.0, index))
    }

    /// The indices of the clips that `id` stands for.
    fn clips_with(&self, id: ClipId) -> impl Iterator<Item = u16> {
        let from = self.0.clips_by_id.partition_point(|&(other, _)| other < id);
        self.0.clips_by_id[from..].iter().take_while(move |&&(other, _)| other == id).map(|&(_, index)| index)
    }

    fn clips_named(&self, name: &str) -> impl Iterator<Item = Clip> {
        let same_name = self.clips_with(ClipId::new(name)).filter(move |&index| self.0.clip(index).0.name == name);
        same_name.map(|index| Clip { model: self.id(), index })
    }

    /// The clip called `name`. If there is none, the error suggests the nearest; if several, it lists them.
    pub fn clip(&self, name: &str) -> Result<Clip> {
        let named = || self.clips_named(name).map(Clip::index);
        let known = self.clips().map(|clip| clip.name());
        self.find_clip(name).ok_or_else(|| Error::not_one(self.label(), "clip", name, named().collect(), known))
    }

    /// The one clip called `name`, if the model has it. This is how to ask for an optional clip.
    pub fn find_clip(&self, name: &str) -> Option<Clip> {
        let mut clips = self.clips_named(name);
        clips.next().filter(|_| clips.next().is_none())
    }

    /// The clip at `index`.
    pub fn clip_at(&self, index: usize) -> Result<Clip> {
        match self.data().clips.len() {
            count if index < count => Ok(Clip { model: self.id(), index: index as u16 }),
            count => Err(Error::Invalid(format!("{} has no clip at index {index}: it has {count}", self.label()))),
        }
    }

    /// All about a clip, given as a [`Clip`], a [`ClipId`] or a [`ClipIndex`](crate::ClipIndex). It is an error if that is
    /// another model's, or stands for none of this one's or for several.
    pub fn clip_info(&self, clip: impl Into<ClipRef>) -> Result<ClipInfo<'_>> {
        let clip = match clip.into().0 {
            Reference::Index { model, index } => self.check_owner("clip", model).and(self.clip_at(index.into()))?,
            Reference::Id(id) => {
                let mut indices = self.clips_with(id);
                let index = indices.next().ok_or_else(|| self.lacks("clip", self.clips().map(|clip| clip.name())))?;
                match indices.next() {
                    None => Clip { model: self.id(), index },
                    Some(_) => self.clip(&self.0.clip(index).0.name)?,
                }
            }
        };
        Ok(ClipInfo::new(&self.0, clip.index))
    }

    /// Checks that a handle is this model's, if it is any one model's.
    fn check_owner(&self, what: &str, owner: Option<ModelId>) -> Result<()> {
        match owner.is_none_or(|owner| owner == self.id()) {
            true => Ok(()),
            false => Err(Error::Invalid(format!("this {what} is not one of {}'s", self.label()))),
        }
    }

    /// The index of a blend or machine, among those that have these `ids` and `names`.
    fn resolve<'a, Id: PartialEq>(
        &self,
        what: &str,
        reference: Reference<Id>,
        ids: &[Id],
        names: impl Iterator<Item = &'a str>,
    ) -> Result<u16> {
        let index = match reference {
            Reference::Index { model, index } => {
                self.check_owner(what, model)?;
                Some(index.into()).filter(|&index| index < ids.len())
            }
            Reference::Id(id) => ids.iter().position(|other| *other == id),
        };
        index.map(|index| index as u16).ok_or_else(|| self.lacks(what, names))
    }

    /// An id doesn't know its name, so this lists the `names` that the model does have.
    fn lacks<'a>(&self, what: &str, names: impl Iterator<Item = &'a str>) -> Error {
        let names: Vec<_> = names.collect();
        Error::Invalid(format!("{} has no {what} with this id; it has {names:?}", self.label()))
    }

    fn position<'a>(
        &self,
        what: &'static str,
        name: &str,
        names: impl Iterator<Item = &'a str> + Clone,
    ) -> Result<u16> {
        let position = names.clone().position(|other| other == name);
        position.map(|index| index as u16).ok_or_else(|| Error::not_found(self.label(), what, name, names))
    }

    /// Every blend and blend space.
    pub fn blends(&self) -> impl ExactSizeIterator<Item = BlendInfo<'_>> + Clone {
        (0..self.data().blends.len() as u16).map(|index| BlendInfo::new(&self.0, index))
    }

    /// The blend or blend space called `name`.
    pub fn blend(&self, name: &str) -> Result<Blend> {
        Ok(Blend { model: self.id(), index: self.position("blend", name, self.blends().map(|blend| blend.name()))? })
    }

    /// All about a blend, given as a [`Blend`] or a [`BlendId`](crate::BlendId). It is an error if that is another model's,
    /// or stands for none of this one's.
    pub fn blend_info(&self, blend: impl Into<BlendRef>) -> Result<BlendInfo<'_>> {
        let names = self.blends().map(|blend| blend.name());
        self.resolve("blend", blend.into().0, &self.0.blend_ids, names).map(|index| BlendInfo::new(&self.0, index))
    }

    /// Every state machine.
    pub fn machines(&self) -> impl ExactSizeIterator<Item = MachineInfo<'_>> + Clone {
        (0..self.data().machines.len() as u16).map(|index| MachineInfo::new(&self.0, index))
    }

    /// The state machine called `name`.
    pub fn machine(&self, name: &str) -> Result<Machine> {
        let index = self.position("machine", name, self.machines().map(|machine| machine.name()))?;
        Ok(Machine { model: self.id(), index })
    }

    /// All about a state machine, given as a [`Machine`] or a [`MachineId`](crate::MachineId). It is an error if that is
    /// another model's, or stands for none of this one's.
    pub fn machine_info(&self, machine: impl Into<MachineRef>) -> Result<MachineInfo<'_>> {
        let names = self.machines().map(|machine| machine.name());
        let index = self.resolve("state machine", machine.into().0, &self.0.machine_ids, names)?;
        Ok(MachineInfo::new(&self.0, index))
    }

    /// Each layer's name and how it blends, from the base up.
    pub fn layers(&self) -> impl ExactSizeIterator<Item = (&str, LayerBlend)> + Clone {
        self.data().layers.iter().map(|layer| (&*layer.name, layer.blend))
    }

    /// The layer called `name`.
    pub fn layer(&self, name: &str) -> Result<Layer> {
        self.position("layer", name, self.layers().map(|(name, _)| name)).map(|index| self.0.layers[usize::from(index)])
    }

    /// Each parameter's name, and the value that a new player has.
    pub fn params(&self) -> impl ExactSizeIterator<Item = (&str, f32)> + Clone {
        self.data().params.iter().map(|param| (&*param.name, param.default))
    }

    /// The parameter called `name`.
    pub fn param(&self, name: &str) -> Result<Param> {
        self.position("parameter", name, self.params().map(|(name, _)| name)).map(|_| Param::named(name))
    }

    /// Each trigger's name.
    pub fn triggers(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        self.data().triggers.iter().map(|trigger| &*trigger.name)
    }

    /// The trigger called `name`.
    pub fn trigger(&self, name: &str) -> Result<Trigger> {
        self.position("trigger", name, self.triggers()).map(|_| Trigger::named(name))
    }
}

impl From<&Model> for ModelId {
    fn from(model: &Model) -> ModelId {
        model.id()
    }
}
