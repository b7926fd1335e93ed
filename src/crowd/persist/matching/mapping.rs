//! The way from one model's indices to those of a later build of it, and what is to blame where the two differ.

use super::change::{ContentChange, ModelPart};
use crate::{
    asset::{machine::Source, tables::Tables},
    crowd::persist::format::{
        manifest::manifest,
        v1::{Item, Manifest},
    },
};
use std::collections::{HashMap, VecDeque};

/// The new model's item of the same name as an old one.
#[derive(Clone, Copy)]
struct Namesake {
    index: u16,
    /// Whether it is the same to what plays it plain, and to what plays it mirrored.
    same: [bool; 2],
}

/// Where the items of one of an old model's lists are in the new model's.
pub(crate) struct Renumbering<'a> {
    model: &'a str,
    part: ModelPart,
    /// For a list of states, their machine's name.
    machine: Option<&'a str>,
    pub old: &'a [Item],
    /// For each old item.
    namesakes: Vec<Option<Namesake>>,
    /// For each new item, the old one's index.
    origins: Vec<Option<usize>>,
}

impl<'a> Renumbering<'a> {
    /// Items that share a name pair up in order.
    fn new(model: &'a str, part: ModelPart, old: &'a [Item], new: &[Item]) -> Self {
        let mut by_name = HashMap::<&str, VecDeque<u16>>::new();
        for (index, item) in (0..).zip(new) {
            by_name.entry(&item.name).or_default().push_back(index);
        }
        let mut origins = vec![None; new.len()];
        let namesakes = old.iter().enumerate().map(|(origin, item)| {
            let index = by_name.get_mut(&*item.name)?.pop_front()?;
            origins[usize::from(index)] = Some(origin);
            let new = &new[usize::from(index)];
            let plain = new.fingerprint == item.fingerprint;
            // A twin that is gone is refused later, in better words.
            let twin = new.mirrored.is_none() || new.mirrored == item.mirrored;
            Some(Namesake { index, same: [plain, plain && twin] })
        });
        let namesakes = namesakes.collect();
        Renumbering { model, part, machine: None, old, namesakes, origins }
    }

    fn namesake(&self, old: usize) -> Option<Namesake> {
        self.namesakes.get(old).copied().flatten()
    }

    /// The new index of the item of the same name, if there is one.
    pub fn by_name(&self, old: impl Into<usize>) -> Option<u16> {
        self.namesake(old.into()).map(|namesake| namesake.index)
    }

    /// The new index of the very same item, or what became of it.
    pub fn unchanged(&self, old: impl Into<usize>) -> Result<u16, String> {
        self.unchanged_side(old, false)
    }

    /// The same, for a clip or blend that may be played `mirrored`.
    pub fn unchanged_side(&self, old: impl Into<usize>, mirrored: bool) -> Result<u16, String> {
        let old = old.into();
        match self.namesake(old) {
            Some(Namesake { index, same }) if same[usize::from(mirrored)] => Ok(index),
            _ if old < self.old.len() => Err(self.change(old).describe()),
            _ => Err(format!("the snapshot uses a {} that it doesn't name", self.part.noun())),
        }
    }

    /// How the item at a `new` index has changed, if it has. One that the old model lacked has not.
    fn fault(&self, new: impl Into<usize>, mirrored: bool) -> Option<String> {
        self.unchanged_side(self.origins[new.into()]?, mirrored).err()
    }

    /// The report of an old item that has changed or is gone.
    pub fn change(&self, old: usize) -> ContentChange {
        ContentChange {
            model: self.model.to_owned(),
            part: self.part,
            name: self.old[old].name.clone(),
            machine: self.machine.map(str::to_owned),
            removed: self.namesake(old).is_none(),
        }
    }
}

/// Its methods take the old model's indices, unless they say otherwise.
pub(crate) struct Mapping<'a> {
    /// The new model.
    pub model: &'a Tables,
    pub clips: Renumbering<'a>,
    pub blends: Renumbering<'a>,
    pub machines: Renumbering<'a>,
    /// For each old machine.
    pub states: Vec<Renumbering<'a>>,
    pub layers: Renumbering<'a>,
    pub params: Renumbering<'a>,
    pub triggers: Renumbering<'a>,
}

impl<'a> Mapping<'a> {
    pub fn new(old: &'a Manifest, model: &'a Tables) -> Self {
        let new = manifest(model);
        let renumbering = |part, items: &'a [Item], new: &[Item]| Renumbering::new(&old.name, part, items, new);
        let machines = renumbering(ModelPart::Machine, &old.machines, &new.machines);
        let states = old.machines.iter().enumerate().map(|(index, machine)| {
            let old_states = old.states.get(index).map_or(&[][..], |states| states);
            let new_states = machines.by_name(index).map_or(&[][..], |index| &new.states[usize::from(index)]);
            Renumbering { machine: Some(&machine.name), ..renumbering(ModelPart::State, old_states, new_states) }
        });
        Mapping {
            model,
            clips: renumbering(ModelPart::Clip, &old.clips, &new.clips),
            blends: renumbering(ModelPart::Blend, &old.blends, &new.blends),
            states: states.collect(),
            machines,
            layers: renumbering(ModelPart::Layer, &old.layers, &new.layers),
            params: renumbering(ModelPart::Param, &old.params, &new.params),
            triggers: renumbering(ModelPart::Trigger, &old.triggers, &new.triggers),
        }
    }

    /// The source of the same name, if there is one.
    pub fn source_by_name(&self, source: Source) -> Option<Source> {
        match source {
            Source::Nothing => Some(Source::Nothing),
            Source::Clip(clip) => self.clips.by_name(clip).map(Source::Clip),
            Source::Blend(blend) => self.blends.by_name(blend).map(Source::Blend),
        }
    }

    /// The very same source, or the cause of its change.
    pub fn unchanged_source(&self, source: Source, mirrored: bool) -> Result<Source, String> {
        let found = match source {
            Source::Nothing => Ok(Source::Nothing),
            Source::Clip(clip) => self.clips.unchanged_side(clip, mirrored).map(Source::Clip),
            Source::Blend(blend) => self.blends.unchanged_side(blend, mirrored).map(Source::Blend),
        };
        let cause = || self.fault_in_source(self.source_by_name(source)?, mirrored);
        found.map_err(|own| cause().unwrap_or(own))
    }

    /// The very same state of a machine that the new model has, or the cause of its change.
    pub fn unchanged_state(&self, machine: u16, state: u16) -> Result<u16, String> {
        let states = &self.states[usize::from(machine)];
        let cause = || self.fault_in_state(machine, states.by_name(state)?);
        states.unchanged(state).map_err(|own| cause().unwrap_or(own))
    }

    /// The very same machine, or the cause of its change.
    pub fn unchanged_machine(&self, machine: u16) -> Result<u16, String> {
        let cause = || {
            let data = &self.model.data.machines[usize::from(self.machines.by_name(machine)?)];
            let ends = data.transitions.iter().flat_map(|transition| [transition.from, Some(transition.to)]);
            let mut states = ends.flatten().chain([data.initial]);
            let in_states = states.find_map(|state| self.fault_in_state(machine, state));
            in_states.or_else(|| self.layers.fault(data.layer, false))
        };
        self.machines.unchanged(machine).map_err(|own| cause().unwrap_or(own))
    }

    /// The first change in a source of the new model: in one of its clips, or else in the blend itself.
    fn fault_in_source(&self, source: Source, mirrored: bool) -> Option<String> {
        let in_clips = self.model.clips_of(&source).iter().find_map(|&clip| self.clips.fault(clip, mirrored));
        match source {
            Source::Blend(blend) => in_clips.or_else(|| self.blends.fault(blend, mirrored)),
            Source::Nothing | Source::Clip(_) => in_clips,
        }
    }

    /// The first change in a state, by its new index: in what it plays, or else in the state itself.
    fn fault_in_state(&self, machine: u16, new_state: u16) -> Option<String> {
        let own = self.states[usize::from(machine)].fault(new_state, false)?;
        let data = &self.model.data.machines[usize::from(self.machines.by_name(machine)?)];
        let state = &data.states[usize::from(new_state)];
        Some(state.sources().find_map(|source| self.fault_in_source(source, state.mirrored)).unwrap_or(own))
    }

    /// The new model's raised triggers, from the old one's.
    pub fn raised_triggers(&self, old: u64) -> u64 {
        let raised = (0..u64::BITS as usize).filter(|bit| old >> bit & 1 == 1);
        raised.filter_map(|bit| self.triggers.by_name(bit)).fold(0, |new, bit| new | 1 << bit)
    }

    /// Fills `new` with the new model's parameters: the `old` values by name, and defaults for the rest.
    pub fn param_values(&self, old: impl IntoIterator<Item = f32>, new: &mut Vec<f32>) {
        new.clear();
        new.extend(self.model.data.params.iter().map(|param| param.default));
        for (index, value) in old.into_iter().enumerate() {
            if let Some(index) = self.params.by_name(index) {
                new[usize::from(index)] = value;
            }
        }
    }
}
