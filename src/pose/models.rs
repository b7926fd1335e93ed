//! The models that a batch's players are of: what each one's players take, and which of them are on one rig.

use super::batch::PoseKind;
use crate::{
    asset::{model::Model, rig::Rig},
    crowd::Crowd,
    error::Result,
};
use std::collections::HashMap;

/// The output and the time that one of a model's players takes.
#[derive(Clone, Copy)]
pub(super) struct Size {
    /// Items of output.
    pub len: u32,
    /// The same for a player at reduced detail.
    pub reduced_len: u32,
    /// About how many joints could be posed in the same time.
    pub cost: u32,
}

impl Size {
    /// `is_compact` is what the batch says.
    pub fn of(kind: PoseKind, model: &Model, is_compact: bool) -> Size {
        let skeleton = model.skeleton();
        let len = kind.len(skeleton) as u32;
        let reduced_len =
            if is_compact && kind == PoseKind::Skin { skeleton.compact_palette_len() as u32 } else { len };
        Size { len, reduced_len, cost: len + 4 }
    }

    pub const fn one_item(cost: u32) -> Size {
        Size { len: 1, reduced_len: 1, cost }
    }
}

/// What is known of a model that has been met.
#[derive(Clone, Copy)]
pub(super) struct Met {
    pub size: Size,
    /// The first model met that is on the same rig.
    pub rig: u16,
}

/// The models that listing a batch has met so far. All numbers for models are the crowd's indices.
#[derive(Default)]
pub(super) struct Models {
    met: Vec<Option<Met>>,
    first: Option<u16>,
    /// The first model on each rig, by the rig's address. It stays empty while there is only one model.
    rigs: HashMap<usize, u16>,
}

impl Models {
    pub fn clear(&mut self) {
        self.met.clear();
        self.first = None;
        self.rigs.clear();
    }

    /// Notes a model. `size_of` is called once for each, and may refuse it.
    pub fn meet(&mut self, crowd: &Crowd, model: u16, size_of: &dyn Fn(&Model) -> Result<Size>) -> Result<Met> {
        let index = usize::from(model);
        self.met.resize(self.met.len().max(index + 1), None);
        if let Some(met) = self.met[index] {
            return Ok(met);
        }
        let met = Met { size: size_of(crowd.model_at(model))?, rig: self.first_on_rig(crowd, model) };
        self.met[index] = Some(met);
        Ok(met)
    }

    /// The first model met on each rig.
    pub fn rigs(&self) -> impl Iterator<Item = u16> {
        (0..=u16::MAX).zip(&self.met).filter_map(|(model, met)| met.map(|met| met.rig).filter(|rig| *rig == model))
    }

    fn first_on_rig(&mut self, crowd: &Crowd, model: u16) -> u16 {
        let first = *self.first.get_or_insert(model);
        if model == first {
            return model;
        }
        let address = |model: u16| std::ptr::from_ref::<Rig>(crowd.model_at(model).tables().rig()).addr();
        if self.rigs.is_empty() {
            self.rigs.insert(address(first), first);
        }
        *self.rigs.entry(address(model)).or_insert(model)
    }
}
