//! What a sidecar and a class can both hold: masks, layers, parameters, triggers, blends and machines.

use super::{clip, machine};
use crate::{
    LayerBlend, Origin,
    author::{
        BlendShape, BlendSource, BlendWeight, Condition, LayerSource, MachineSource, MaskSource, ModelSource,
        ParamSource, TriggerSource,
    },
    import::toml::{Node, Table},
};
use std::collections::{HashMap, HashSet};
use toml_edit::Value;

/// How a model's clips are played together.
#[derive(Clone, Debug, Default)]
pub(in crate::import) struct Logic {
    pub masks: Vec<MaskSource>,
    layers: Vec<LayerSource>,
    params: Vec<ParamSource>,
    triggers: Vec<TriggerSource>,
    blends: Vec<BlendSource>,
    machines: Vec<MachineSource>,
}

impl Logic {
    pub const KEYS: &[&str] = &["mask", "layer", "param", "trigger", "blend", "machine"];

    pub fn read(table: &Table) -> Logic {
        Logic {
            masks: table.list("mask", mask),
            layers: table.list("layer", layer),
            params: table.list("param", param),
            triggers: table.list("trigger", trigger),
            blends: table.list("blend", blend),
            machines: table.list("machine", machine::machine),
        }
    }

    pub fn blend_names(&self) -> impl Iterator<Item = &str> {
        self.blends.iter().map(|blend| blend.name.as_str())
    }

    pub fn machine_names(&self) -> impl Iterator<Item = &str> {
        self.machines.iter().map(|machine| machine.name.as_str())
    }

    /// Gives these to a model. Each takes the place of an item of its kind and name that the model had before.
    pub fn add_to(self, model: &mut ModelSource) {
        overlay(&mut model.masks, self.masks, |mask| &mask.name);
        overlay(&mut model.layers, self.layers, |layer| &layer.name);
        overlay(&mut model.params, self.params, |param| &param.name);
        overlay(&mut model.triggers, self.triggers, |trigger| &trigger.name);
        overlay(&mut model.blends, self.blends, |blend| &blend.name);
        overlay(&mut model.machines, self.machines, |machine| &machine.name);
    }

    /// The same, for the logic of the files that were read before this one.
    pub fn add_over(self, earlier: &mut Logic) {
        overlay(&mut earlier.masks, self.masks, |mask| &mask.name);
        overlay(&mut earlier.layers, self.layers, |layer| &layer.name);
        overlay(&mut earlier.params, self.params, |param| &param.name);
        overlay(&mut earlier.triggers, self.triggers, |trigger| &trigger.name);
        overlay(&mut earlier.blends, self.blends, |blend| &blend.name);
        overlay(&mut earlier.machines, self.machines, |machine| &machine.name);
    }

    /// Removes an item, whose `kind` is one of [`Self::KEYS`]. The error lists the names that there are of that kind.
    pub fn remove(&mut self, kind: &str, name: &str) -> Result<(), Vec<&str>> {
        match kind {
            "mask" => remove(&mut self.masks, name, |mask| &mask.name),
            "layer" => remove(&mut self.layers, name, |layer| &layer.name),
            "param" => remove(&mut self.params, name, |param| &param.name),
            "trigger" => remove(&mut self.triggers, name, |trigger| &trigger.name),
            "blend" => remove(&mut self.blends, name, |blend| &blend.name),
            _ => remove(&mut self.machines, name, |machine| &machine.name),
        }
    }

    /// Each blend and machine, with the clips that it can't do without: those that no `has_clip` asks about.
    pub fn users(&self) -> Vec<User<'_>> {
        let transitions = self.machines.iter().flat_map(|machine| &machine.transitions);
        let guarded =
            transitions.flat_map(|transition| &transition.conditions).filter_map(|condition| match condition {
                Condition::HasClip(name) => Some(name),
                _ => None,
            });
        let guarded: HashSet<_> = guarded.collect();
        let mut users = Vec::new();
        for blend in &self.blends {
            users.push(User { kind: "blend", name: &blend.name, origin: &blend.origin, clips: blend.shape.clips() });
        }
        for machine in &self.machines {
            let clips = machine.states.iter().flat_map(|state| state.plays.clips());
            users.push(User { kind: "machine", name: &machine.name, origin: &machine.origin, clips: clips.collect() });
        }
        for user in &mut users {
            user.clips.retain(|clip| !guarded.contains(clip));
        }
        users
    }
}

/// Something that plays clips.
pub(in crate::import) struct User<'a> {
    pub kind: &'static str,
    pub name: &'a str,
    pub origin: &'a Origin,
    pub clips: Vec<&'a String>,
}

fn remove<'a, T>(list: &'a mut Vec<T>, unwanted: &str, name: fn(&T) -> &String) -> Result<(), Vec<&'a str>> {
    let count = list.len();
    list.retain(|item| name(item) != unwanted);
    if list.len() < count { Ok(()) } else { Err(list.iter().map(|item| name(item).as_str()).collect()) }
}

fn overlay<T>(list: &mut Vec<T>, items: Vec<T>, name: fn(&T) -> &String) {
    let mut places: HashMap<_, _> = list.iter().enumerate().map(|(place, old)| (name(old).clone(), place)).collect();
    for item in items {
        // A place is given out once, so that two new items of one name both stay, for the builder to report.
        match places.remove(name(&item)) {
            Some(place) => list[place] = item,
            None => list.push(item),
        }
    }
}

fn mask(node: Node) -> Option<MaskSource> {
    let table = node.table("a mask", &["name", "include", "exclude", "weights"])?;
    let at = |key, weight| table.list(key, |joint| Some((joint.reference()?, weight)));
    let weights = table.list("weights", |node| {
        let table = node.table("a mask's weight", &["joint", "weight"])?;
        table.need("joint", Node::reference).zip(table.need("weight", Node::float))
    });
    let joints = [at("include", 1.0), at("exclude", 0.0), weights].concat();
    Some(MaskSource { name: table.need("name", Node::name)?, joints, origin: table.origin() })
}

fn layer(node: Node) -> Option<LayerSource> {
    let table = node.table("a layer", &["name", "mask", "additive"])?;
    let blend = if table.flag("additive") { LayerBlend::Additive } else { LayerBlend::Override };
    let mask = table.read("mask", Node::string);
    Some(LayerSource { name: table.need("name", Node::name)?, blend, mask, origin: table.origin() })
}

fn param(node: Node) -> Option<ParamSource> {
    let table = node.table("a parameter", &["name", "default"])?;
    let default = table.read("default", Node::float).unwrap_or(0.0);
    Some(ParamSource { name: table.need("name", Node::name)?, default, origin: table.origin() })
}

fn trigger(node: Node) -> Option<TriggerSource> {
    let table = node.table("a trigger", &["name", "lapses"])?;
    let lapses = table.flag("lapses");
    Some(TriggerSource { name: table.need("name", Node::name)?, lapses, origin: table.origin() })
}

fn blend(node: Node) -> Option<BlendSource> {
    let table = node.table("a blend", &["name", "params", "clips", "mode", "laps", "locomotion"])?;
    let name = table.need("name", Node::name);
    let mode = clip::mode(&table).unwrap_or_default();
    let params = table.get("params").map(Node::items).unwrap_or_default();
    let point = |at: Node| at.pair("[x, y]", Node::float).map(<[f32; 2]>::from);
    let is_locomotion = table.flag("locomotion");
    let shape = match params[..] {
        [] if is_locomotion => {
            return node.error("a locomotion blend needs \"params\": a speed, or a velocity's x and z");
        }
        [speed] if is_locomotion => BlendShape::LocomotionLine(speed.string()?, walkers(&table, Node::float)?),
        [x, z] if is_locomotion => BlendShape::LocomotionPlane([x.string()?, z.string()?], walkers(&table, point)?),
        [] => BlendShape::Weights(members(&table, "a clip of a blend with no \"params\"", "weight", weight)?),
        [x] => BlendShape::Line(x.string()?, members(&table, "a clip of a blend space", "at", Node::float)?),
        [x, y] => {
            BlendShape::Plane([x.string()?, y.string()?], members(&table, "a clip of a blend space", "at", point)?)
        }
        [_, _, third, ..] => return third.error("a blend space has one or two \"params\""),
    };
    Some(BlendSource { name: name?, shape, mode, origin: table.origin() })
}

/// A blend's clips, each with its value of `key`.
fn members<'a, T>(
    blend: &Table<'a>,
    what: &'static str,
    key: &str,
    read: impl Fn(Node<'a>) -> Option<T>,
) -> Option<Vec<(String, T)>> {
    blend.need("clips", Some)?;
    Some(blend.list("clips", |node| {
        let table = node.table(what, &["clip", key])?;
        table.need("clip", Node::string).zip(table.need(key, &read))
    }))
}

/// A locomotion blend's clips, each with its `at` if it has one.
fn walkers<'a, T>(blend: &Table<'a>, read: impl Fn(Node<'a>) -> Option<T>) -> Option<Vec<(String, Option<T>)>> {
    blend.need("clips", Some)?;
    Some(blend.list("clips", |node| {
        if !node.is_table() {
            return Some((node.string()?, None));
        }
        let table = node.table("a clip of a locomotion blend", &["clip", "at"])?;
        Some((table.need("clip", Node::string)?, table.read("at", &read)))
    }))
}

fn weight(node: Node) -> Option<BlendWeight> {
    match node.value() {
        Some(Value::String(_)) => node.string().map(BlendWeight::Param),
        _ => node.float().map(BlendWeight::Fixed),
    }
}
