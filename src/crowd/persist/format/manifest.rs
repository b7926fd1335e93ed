//! A model by its names, each with a fingerprint of the timing and logic behind it.
//!
//! Pose keys, root motion and payload values other than sync keys are art, and have no part in a fingerprint, so an art
//! patch leaves saved games good. A blend's takes in those of its clips, a state's that of what it plays, and a machine's
//! those of the states that it can reach.
//!
//! Snapshots store fingerprints, so what goes into one, and in what order, is as much a part of the format as a field is.
//! That is why only numbers, text and the frozen types of a version-1 pack are hashed.

use super::v1::{Item, Manifest};
use crate::{
    asset::{
        clip::tables::sync_markers,
        format::{
            blend::{BlendData, Shape, Weight},
            data::TriggerData,
            encode, v1 as frozen,
        },
        machine::{MachineData, Source, TransitionData},
        tables::Tables,
    },
    crowd::layer::request::authored_mode,
};
use serde::Serialize;

pub(crate) fn manifest(model: &Tables) -> Manifest {
    let data = &model.data;
    let mut manifest = Manifest {
        name: data.name.clone(),
        clips: clips(model),
        blends: Vec::new(),
        machines: Vec::new(),
        states: Vec::new(),
        layers: layers(model),
        params: data.params.iter().map(|param| item(&param.name, &())).collect(),
        triggers: data.triggers.iter().map(trigger).collect(),
    };
    manifest.blends = blends(model, &manifest);
    for data in &data.machines {
        let states = states(data, model, &manifest);
        manifest.machines.push(machine(data, &states, &manifest));
        manifest.states.push(states);
    }
    manifest
}

/// A hash of a value's stored form, which is the same on every platform.
fn fingerprint(value: &impl Serialize) -> u64 {
    xxhash_rust::xxh3::xxh3_64(&postcard::to_stdvec(value).expect("plain data always serialises"))
}

fn item(name: &str, value: &impl Serialize) -> Item {
    Item { name: name.to_owned(), fingerprint: fingerprint(&(name, value)), mirrored: None }
}

/// `side` gives the value for the plain side, which everything has, and for the mirrored one.
fn sided_item<T: Serialize>(name: &str, side: impl Fn(bool) -> Option<T>) -> Item {
    Item { mirrored: side(true).map(|value| fingerprint(&(name, value))), ..item(name, &side(false)) }
}

fn side_of(item: &Item, mirrored: bool) -> Option<u64> {
    if mirrored { item.mirrored } else { Some(item.fingerprint) }
}

fn clips(model: &Tables) -> Vec<Item> {
    let items = model.data.clips.iter().zip(&model.clips).map(|(clip, tables)| {
        let events: Vec<(&str, &str, u32, Option<u32>, bool)> = clip
            .events
            .iter()
            .map(|event| (&*event.name, &*event.track, event.time.0, event.until.map(|end| end.0), event.survives_fade))
            .collect();
        sided_item(&clip.name, |mirrored| {
            let markers: Vec<(i64, u64, u16)> = sync_markers(clip, tables, mirrored.into()).collect();
            (!mirrored || clip.mirrored.is_some()).then_some((clip.length.0, clip.additive, &events, markers))
        })
    });
    items.collect()
}

fn layers(model: &Tables) -> Vec<Item> {
    let items = model.data.layers.iter().enumerate().map(|(position, layer)| {
        let blend: frozen::LayerBlend = encode::layer_blend(layer.blend);
        // The base layer is the base layer whatever it is called.
        item(if position == 0 { "" } else { &layer.name }, &blend)
    });
    items.collect()
}

fn trigger(TriggerData { name, lapses }: &TriggerData) -> Item {
    if *lapses { item(name, &"lapses") } else { item(name, &()) }
}

/// The model's blends, given the clips and parameters of `parts`.
pub(crate) fn blends(model: &Tables, parts: &Manifest) -> Vec<Item> {
    model.data.blends.iter().map(|data| blend(data, parts)).collect()
}

fn blend(blend: &BlendData, parts: &Manifest) -> Item {
    let param = |&index: &u16| parts.params[usize::from(index)].fingerprint;
    let weight = |weight: &Weight| match weight {
        Weight::Fixed(weight) => weight.to_bits().into(),
        Weight::Param(index) => param(index),
    };
    let shape = match &blend.shape {
        Shape::Weights(weights) => fingerprint(&weights.iter().map(weight).collect::<Vec<u64>>()),
        Shape::Line { param: index, points } => fingerprint(&(param(index), points)),
        Shape::Plane { params, points } => fingerprint(&(params.each_ref().map(param), points)),
    };
    let shape = match &blend.locomotion {
        None => shape,
        Some(locomotion) => fingerprint(&(shape, &locomotion.speeds)),
    };
    sided_item(&blend.name, |mirrored| {
        let clips = blend.clips.iter().map(|&clip| side_of(&parts.clips[usize::from(clip)], mirrored));
        Some((clips.collect::<Option<Vec<u64>>>()?, shape))
    })
}

/// A machine's states, given the clips, blends and parameters of `parts`.
pub(crate) fn states(machine: &MachineData, model: &Tables, parts: &Manifest) -> Vec<Item> {
    let items = machine.states.iter().map(|state| {
        let play = |source: Source| {
            let played = match source {
                Source::Nothing => None,
                Source::Clip(clip) => side_of(&parts.clips[usize::from(clip)], state.mirrored),
                Source::Blend(blend) => side_of(&parts.blends[usize::from(blend)], state.mirrored),
            };
            let mode: frozen::Mode = encode::mode(state.mode.unwrap_or_else(|| authored_mode(model, source)));
            (played, mode)
        };
        let plain = (play(state.source), state.speed, state.mirrored);
        // A state that a version-1 pack can hold keeps the fingerprint that it has in snapshots of that time.
        if !state.is_random() && state.speed_param.is_none() && !state.ignores_player_speed {
            return item(&state.name, &plain);
        }
        let alternatives: Vec<_> = state.sources().skip(1).map(play).collect();
        let speed_param = state.speed_param.map(|param| parts.params[usize::from(param)].fingerprint);
        item(&state.name, &(plain, alternatives, state.random_phase, speed_param, state.ignores_player_speed))
    });
    items.collect()
}

/// A machine, given its `states` and the layers, parameters and triggers of `parts`.
pub(crate) fn machine(machine: &MachineData, states: &[Item], parts: &Manifest) -> Item {
    let state = |index: u16| states[usize::from(index)].fingerprint;
    let test = |test: frozen::Test| match test {
        frozen::Test::Param(param, compare, with) => {
            fingerprint(&(parts.params[usize::from(param)].fingerprint, compare, with))
        }
        frozen::Test::Trigger(trigger) => parts.triggers[usize::from(trigger)].fingerprint,
        _ => fingerprint(&test),
    };
    let transition = |transition: &TransitionData| {
        let frozen::Transition { from, to, fade, easing, synced, conditions } = encode::transition(transition);
        let conditions: Vec<u64> = conditions.into_iter().map(test).collect();
        (from.map(state), state(to), fade, easing, synced, conditions)
    };
    let transitions: Vec<_> = machine.transitions.iter().map(transition).collect();
    let patterns: Vec<frozen::Pattern<'_>> = machine.patterns.iter().map(encode::pattern).collect();
    let layer = parts.layers[usize::from(machine.layer)].fingerprint;
    item(&machine.name, &(layer, state(machine.initial), transitions, patterns))
}
