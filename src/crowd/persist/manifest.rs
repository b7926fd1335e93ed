//! A model by its names, and the way from one model's indices to those of a later build of it.
//!
//! Each name has a fingerprint of the timing and logic behind it. Pose keys, root motion and payload values other than
//! sync keys are art, and have no part in it, so an art patch leaves saved games good.
//!
//! Snapshots store fingerprints, so what goes into one, and in what order, is as much a part of the format as a field is.

use super::v1::{Item, Manifest};
use crate::asset::{
    clip::tables::sync_markers,
    format::blend::{BlendData, Shape, Weight},
    machine::{MachineData, Source, Test},
    tables::Tables,
};
use serde::Serialize;
use std::collections::{HashMap, VecDeque};

impl Item {
    fn new(name: &str, value: &impl Serialize) -> Item {
        Item { name: name.to_owned(), fingerprint: fingerprint(&(name, value)), mirrored: None }
    }

    /// `side` gives the value for the plain side (0), which everything has, and for the mirrored one (1).
    fn sided<T: Serialize>(name: &str, side: impl Fn(usize) -> Option<T>) -> Item {
        Item { mirrored: side(1).map(|value| fingerprint(&(name, value))), ..Item::new(name, &side(0)) }
    }

    fn side(&self, side: usize) -> Option<u64> {
        [Some(self.fingerprint), self.mirrored][side]
    }
}

/// A hash of a value's stored form, which is the same on every platform.
fn fingerprint(value: &impl Serialize) -> u64 {
    xxhash_rust::xxh3::xxh3_64(&postcard::to_stdvec(value).expect("plain data always serialises"))
}

impl Manifest {
    pub fn of(model: &Tables) -> Manifest {
        let data = &model.data;
        let clips = data.clips.iter().zip(&model.clips).map(|(clip, tables)| {
            let events: Vec<_> =
                clip.events.iter().map(|e| (&e.name, &e.track, e.time, e.until, e.survives_fade)).collect();
            Item::sided(&clip.name, |side| {
                let markers: Vec<_> = sync_markers(clip, tables, side).collect();
                (side == 0 || clip.mirrored.is_some()).then_some((clip.length, clip.additive, &events, markers))
            })
        });
        let mut manifest = Manifest {
            name: data.name.clone(),
            clips: clips.collect(),
            blends: Vec::new(),
            machines: Vec::new(),
            states: Vec::new(),
            // The base layer is the base layer whatever it is called.
            layers: (0..)
                .zip(&data.layers)
                .map(|(at, l)| Item::new(if at == 0 { "" } else { &l.name }, &l.blend))
                .collect(),
            params: data.params.iter().map(|param| Item::new(&param.name, &())).collect(),
            triggers: data.triggers.iter().map(|name| Item::new(name, &())).collect(),
        };
        manifest.blends = data.blends.iter().map(|blend| manifest.blend(blend)).collect();
        (manifest.machines, manifest.states) =
            data.machines.iter().map(|machine| manifest.machine(machine, model)).unzip();
        manifest
    }

    pub fn param_count(&self) -> usize {
        self.params.len()
    }

    fn blend(&self, blend: &BlendData) -> Item {
        let param = |&index: &u16| self.params[usize::from(index)].fingerprint;
        let weight = |weight: &Weight| match weight {
            Weight::Fixed(weight) => weight.to_bits().into(),
            Weight::Param(index) => param(index),
        };
        let shape = match &blend.shape {
            Shape::Weights(weights) => fingerprint(&weights.iter().map(weight).collect::<Vec<u64>>()),
            Shape::Line { param: index, points } => fingerprint(&(param(index), points)),
            Shape::Plane { params, points } => fingerprint(&(params.each_ref().map(param), points)),
        };
        Item::sided(&blend.name, |side| {
            let clips = blend.clips.iter().map(|&clip| self.clips[usize::from(clip)].side(side));
            Some((clips.collect::<Option<Vec<u64>>>()?, shape))
        })
    }

    fn machine(&self, machine: &MachineData, model: &Tables) -> (Item, Vec<Item>) {
        let states = machine.states.iter().map(|state| {
            let source = match state.source {
                Source::Nothing => None,
                Source::Clip(clip) => self.clips[usize::from(clip)].side(state.mirrored.into()),
                Source::Blend(blend) => self.blends[usize::from(blend)].side(state.mirrored.into()),
            };
            let mode = state.mode.unwrap_or_else(|| crate::crowd::layer::request::authored_mode(model, state.source));
            Item::new(&state.name, &(source, mode, state.speed, state.mirrored))
        });
        let states: Vec<Item> = states.collect();
        let state = |index: u16| states[usize::from(index)].fingerprint;
        let test = |test: &Test| match *test {
            Test::Param(param, compare, with) => {
                fingerprint(&(self.params[usize::from(param)].fingerprint, compare, with))
            }
            Test::Trigger(trigger) => self.triggers[usize::from(trigger)].fingerprint,
            _ => fingerprint(test),
        };
        let transitions = machine.transitions.iter().map(|t| {
            (
                t.from.map(state),
                state(t.to),
                t.fade,
                t.easing,
                t.synced,
                t.conditions.iter().map(test).collect::<Vec<_>>(),
            )
        });
        let layer = self.layers[usize::from(machine.layer)].fingerprint;
        (
            Item::new(
                &machine.name,
                &(layer, state(machine.initial), transitions.collect::<Vec<_>>(), &machine.patterns),
            ),
            states,
        )
    }
}

/// Where the items of one of an old model's lists are in the new model's.
pub(super) struct Renumbering<'a> {
    what: &'static str,
    old: &'a [Item],
    /// Each one's new index, and whether it is the same to what plays it plain and to what plays it mirrored.
    new: Vec<Option<(u16, [bool; 2])>>,
}

impl<'a> Renumbering<'a> {
    /// Items that share a name pair up in order.
    fn new(what: &'static str, old: &'a [Item], new: &[Item]) -> Self {
        let mut by_name = HashMap::<&str, VecDeque<u16>>::new();
        (0..).zip(new).for_each(|(index, item)| by_name.entry(&item.name).or_default().push_back(index));
        let find = |item: &Item| {
            let index = by_name.get_mut(&*item.name)?.pop_front()?;
            let new = &new[usize::from(index)];
            // A twin that is gone is refused later, in better words.
            let (plain, twin) =
                (new.fingerprint == item.fingerprint, new.mirrored.is_none() || new.mirrored == item.mirrored);
            Some((index, [plain, plain && twin]))
        };
        Renumbering { what, old, new: old.iter().map(find).collect() }
    }

    /// The new index of the item of the same name, if there is one.
    pub fn by_name(&self, old: impl Into<usize>) -> Option<u16> {
        self.new.get(old.into()).copied().flatten().map(|(index, _)| index)
    }

    /// The new index of the very same item, or what became of it.
    pub fn unchanged(&self, old: impl Into<usize>) -> Result<u16, String> {
        self.unchanged_side(old, false)
    }

    /// The same, for a clip or blend that may be played `mirrored`.
    pub fn unchanged_side(&self, old: impl Into<usize>, mirrored: bool) -> Result<u16, String> {
        let (what, old) = (self.what, old.into());
        match (self.old.get(old), self.new.get(old).copied().flatten()) {
            (_, Some((index, same))) if same[usize::from(mirrored)] => Ok(index),
            (Some(Item { name, .. }), Some(_)) => Err(format!("the timing or logic of {what} {name:?} has changed")),
            (Some(Item { name, .. }), None) => Err(format!("it no longer has {what} {name:?}")),
            (None, _) => Err(format!("the snapshot uses a {what} that it doesn't name")),
        }
    }
}

pub(super) struct Mapping<'a> {
    pub clips: Renumbering<'a>,
    pub blends: Renumbering<'a>,
    pub machines: Renumbering<'a>,
    /// For each old machine.
    pub states: Vec<Renumbering<'a>>,
    pub layers: Renumbering<'a>,
    params: Renumbering<'a>,
    triggers: Renumbering<'a>,
}

impl<'a> Mapping<'a> {
    pub fn new(old: &'a Manifest, model: &Tables) -> Self {
        let new = Manifest::of(model);
        let machines = Renumbering::new("state machine", &old.machines, &new.machines);
        let states = (0..old.machines.len()).map(|machine| {
            let states = machines.by_name(machine).map_or(&[][..], |index| &new.states[usize::from(index)]);
            Renumbering::new("state", old.states.get(machine).map_or(&[], |states| states), states)
        });
        Mapping {
            clips: Renumbering::new("clip", &old.clips, &new.clips),
            blends: Renumbering::new("blend", &old.blends, &new.blends),
            states: states.collect(),
            machines,
            layers: Renumbering::new("layer", &old.layers, &new.layers),
            params: Renumbering::new("parameter", &old.params, &new.params),
            triggers: Renumbering::new("trigger", &old.triggers, &new.triggers),
        }
    }

    /// The new model's raised triggers, from the old one's.
    pub fn triggers(&self, old: u64) -> u64 {
        let raised = (0..u64::BITS as usize).filter(|bit| old >> bit & 1 == 1);
        raised.filter_map(|bit| self.triggers.by_name(bit)).fold(0, |new, bit| new | 1 << bit)
    }

    /// Fills `new` with the new model's parameters: the `old` values by name, and defaults for the rest.
    pub fn params(&self, old: impl IntoIterator<Item = f32>, model: &Tables, new: &mut Vec<f32>) {
        new.clear();
        new.extend(model.data.params.iter().map(|param| param.default));
        for (index, value) in old.into_iter().enumerate() {
            self.params.by_name(index).inspect(|&index| new[usize::from(index)] = value);
        }
    }
}
