//! What a model derives from its stored data on load: payloads, rings, sync cycles and lookups.

use super::{
    blend::members::BlendTables,
    bounds::MixBounds,
    clip::{self, tables::ClipTables},
    format::data::{ClipData, ModelData},
    handles::{BlendId, ClipId, Layer, MachineId, ModelId, Param, Trigger, hash_names},
    held::HeldPoses,
    machine::{MachineTables, Source, Test},
    rig::Rig,
    step::StepTables,
};
use crate::payload::intern::Interner;
use std::sync::{Arc, OnceLock};

/// A loaded model: its data, and beside each list in that the tables derived from it.
#[derive(Debug)]
pub(crate) struct Tables {
    pub id: ModelId,
    pub data: ModelData,
    /// Each clip's id with its index, sorted.
    pub clips_by_id: Vec<(ClipId, u16)>,
    pub clips: Vec<ClipTables>,
    pub blends: Vec<BlendTables>,
    pub machines: Vec<MachineTables>,
    pub clip_ids: Vec<ClipId>,
    pub blend_ids: Vec<BlendId>,
    pub machine_ids: Vec<MachineId>,
    rig: OnceLock<Arc<Rig>>,
    pub layers: Vec<Layer>,
    pub params: Vec<Param>,
    pub triggers: Vec<Trigger>,
    /// A bit for each trigger that lapses.
    pub lapsing: u64,
    /// For each parameter, every number that a transition compares it with.
    pub thresholds: Vec<Vec<f32>>,
    pub has_root_motion: bool,
    step: OnceLock<StepTables>,
    bounds: OnceLock<MixBounds>,
    held: OnceLock<HeldPoses>,
}

impl Tables {
    /// The errors are payloads that don't fit their registered types.
    pub fn new(data: ModelData, interner: &mut Interner) -> Result<Tables, Vec<String>> {
        let clips = clip::tables::load(&data, interner)?;
        let clip_ids: Vec<_> = data.clips.iter().map(|clip| ClipId::new(&clip.name)).collect();
        let mut clips_by_id: Vec<_> = clip_ids.iter().copied().zip(0..).collect();
        clips_by_id.sort_unstable();
        let mut thresholds = vec![Vec::new(); data.params.len()];
        let transitions = data.machines.iter().flat_map(|machine| &machine.transitions);
        for test in transitions.flat_map(|transition| &transition.conditions) {
            if let Test::Param(param, _, with) = *test {
                thresholds[usize::from(param)].push(with);
            }
        }
        let upper = data.layers.iter().skip(1).map(|layer| Layer::named(&layer.name));
        Ok(Tables {
            id: model_id(&data),
            clips_by_id,
            clip_ids,
            blends: data.blends.iter().map(|blend| BlendTables::new(blend, &data, &clips)).collect(),
            machines: data.machines.iter().map(MachineTables::new).collect(),
            blend_ids: data.blends.iter().map(|blend| BlendId::new(&blend.name)).collect(),
            machine_ids: data.machines.iter().map(|machine| MachineId::new(&machine.name)).collect(),
            rig: OnceLock::new(),
            layers: [Layer::BASE].into_iter().chain(upper).collect(),
            params: data.params.iter().map(|param| Param::named(&param.name)).collect(),
            triggers: data.triggers.iter().map(|trigger| Trigger::named(&trigger.name)).collect(),
            lapsing: data.triggers.iter().zip(0..).map(|(trigger, bit)| u64::from(trigger.lapses) << bit).sum(),
            thresholds,
            has_root_motion: data.clips.iter().any(|clip| clip.motion.root.is_some())
                || data.blends.iter().any(|blend| blend.locomotion.is_some()),
            step: OnceLock::new(),
            bounds: OnceLock::new(),
            held: OnceLock::new(),
            clips,
            data,
        })
    }

    /// What only a crowd's step reads. The first call makes it.
    #[inline]
    pub fn step(&self) -> &StepTables {
        self.step.get_or_init(|| StepTables::new(self.id, &self.data, &self.clips, &self.blends))
    }

    /// What its mixes stay within. `None` from a pack of version 1.
    #[inline]
    pub fn bounds(&self) -> Option<&MixBounds> {
        let girth = self.data.skeleton.girth()?;
        Some(self.bounds.get_or_init(|| MixBounds::new(&self.data, girth)))
    }

    pub fn clip(&self, index: u16) -> (&ClipData, &ClipTables) {
        (&self.data.clips[usize::from(index)], &self.clips[usize::from(index)])
    }

    /// Models whose rigs have the same address can share a vector.
    pub fn rig(&self) -> &Rig {
        self.rig.get_or_init(|| Rig::of(&self.data))
    }

    /// What only skinning reads. The first call makes it.
    #[inline]
    pub fn held(&self) -> &HeldPoses {
        self.held.get_or_init(|| HeldPoses::new(&self.data, &self.rig().held))
    }

    /// The clips that a source plays.
    pub fn clips_of<'a>(&'a self, source: &'a Source) -> &'a [u16] {
        match source {
            Source::Nothing => &[],
            Source::Clip(clip) => std::slice::from_ref(clip),
            Source::Blend(blend) => &self.data.blends[usize::from(*blend)].clips,
        }
    }
}

fn model_id(data: &ModelData) -> ModelId {
    let lists = [
        hash_names([&*data.name]),
        hash_names(data.clips.iter().map(|clip| &*clip.name)),
        hash_names(data.blends.iter().map(|blend| &*blend.name)),
        hash_names(data.machines.iter().map(|machine| &*machine.name)),
    ];
    ModelId(xxhash_rust::xxh3::xxh3_64(lists.map(u64::to_le_bytes).as_flattened()) as u32)
}
