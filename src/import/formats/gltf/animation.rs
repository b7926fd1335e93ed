//! A glTF file's animations, as takes. Keys keep their times, tangents and interpolation.

use super::{
    buffers::Buffers,
    json::{self, Document, Int, Sampler},
    mesh::Morphs,
};
use crate::{
    Ticks,
    author::{Channel, Interpolation, ModelSource, Take, Values},
    import::formats::{
        limits::{self, Budget},
        nodes::Tree,
        reader::{self, Context},
    },
};
use glam::{Quat, Vec3};
use std::ops::Range;

#[derive(Clone, Copy, PartialEq)]
pub enum Property {
    Translation,
    Rotation,
    Scale,
    /// Of all its morph targets.
    Weights,
    /// Of one morph target.
    Weight(usize),
}

/// What a channel animates.
pub enum Target<'a> {
    Node(usize, Property),
    Visibility(usize),
    /// Something else that shows on the model, such as a material, by its pointer.
    Unread(&'a str),
    /// Nothing, or no part of the model: a camera, a light or a sound.
    Unrelated,
}

pub fn target<'a>(document: &Document, channel: &'a json::Channel) -> Result<Target<'a>, String> {
    let json::Target { node, path, extensions } = &channel.target;
    let pointer = extensions.pointer.as_ref().map(|pointer| &*pointer.pointer);
    let found = match pointer {
        None => node.map(|node| (node, path.as_str())),
        Some(pointer) => pointer.strip_prefix("/nodes/").and_then(|rest| {
            let (node, path) = rest.split_once('/')?;
            Some((Int(node.parse().ok()?), path))
        }),
    };
    let Some((node, path)) = found else {
        let shows = |pointer: &&str| ["/materials/", "/meshes/"].iter().any(|list| pointer.starts_with(list));
        return Ok(pointer.filter(shows).map_or(Target::Unrelated, Target::Unread));
    };
    node.of(&document.nodes, "node")?;
    let one_weight = path.strip_prefix("weights/").and_then(|index| index.parse().ok());
    let property = match (path, one_weight, pointer) {
        ("translation", ..) => Property::Translation,
        ("rotation", ..) => Property::Rotation,
        ("scale", ..) => Property::Scale,
        ("weights", ..) => Property::Weights,
        (_, Some(index), Some(_)) => Property::Weight(index),
        ("extensions/KHR_node_visibility/visible", _, Some(_)) => return Ok(Target::Visibility(node.0)),
        (_, _, Some(_)) if path.starts_with("extensions/") || path.starts_with("extras/") => {
            return Ok(Target::Unrelated);
        }
        (_, _, Some(pointer)) => return Ok(Target::Unread(pointer)),
        _ => return Err(format!("{path:?} of node {node} is not its translation, rotation, scale or weights")),
    };
    Ok(Target::Node(node.0, property))
}

pub fn read(
    document: &Document,
    buffers: &mut Buffers,
    tree: &Tree,
    morphs: &Morphs,
    source: &mut ModelSource,
) -> Result<(), String> {
    let mut keys = limits::KEYS.budget();
    let mut early = Vec::new();
    for (index, animation) in document.animations.iter().enumerate() {
        let label = || format!("animation {index} {:?}", animation.name.0);
        let mut take = Take::new(&animation.name.0).origin(source.origin.clone());
        // Channels that are left out still say how long the take is.
        let mut skipped_until = 0.0;
        for (number, channel) in animation.channels.iter().enumerate() {
            let sampler = channel.sampler.of(&animation.samplers, "sampler");
            if let Target::Node(node, property) = target(document, channel)? {
                let place = || format!("{}, channel {number} (of node {node})", label());
                if let Some(targets) = targets(tree, morphs, node, property).at(place)? {
                    let read = sampler.and_then(|sampler| channels(buffers, sampler, property, targets, &mut keys));
                    take.channels.extend(read.at(place)?);
                    continue;
                }
            }
            if let Ok(sampler) = sampler {
                skipped_until = last_time(buffers, sampler, &mut keys).at(label)?.max(skipped_until);
            }
        }
        if skipped_until > take.seconds() {
            take.length = Some(skipped_until);
        }
        if take.channels.iter().any(|channel| channel.times[0] * f64::from(Ticks::PER_SECOND) < -1.0) {
            early.push(label());
        }
        source.takes.push(take);
    }
    reader::warn(source, "a take starts at time 0, so what comes before is left out of these", early);
    Ok(())
}

/// The joint or the morph targets that a channel animates, if they are part of the model.
fn targets(tree: &Tree, morphs: &Morphs, node: usize, property: Property) -> Result<Option<Range<usize>>, String> {
    match (property, morphs.get(&node).cloned()) {
        (Property::Weights, all) => Ok(all),
        (Property::Weight(_), None) => Ok(None),
        (Property::Weight(index), Some(all)) => match all.clone().nth(index) {
            Some(morph) => Ok(Some(morph..morph + 1)),
            None => Err(format!("it has no morph target {index}; its mesh has {}", all.len())),
        },
        _ => Ok(tree.joint(node).ok().map(|joint| joint..joint + 1)),
    }
}

/// When a channel that is left out ends. One that is malformed has no length, and doesn't stop the model.
fn last_time(buffers: &mut Buffers, sampler: &Sampler, keys: &mut Budget) -> Result<f64, String> {
    let count = buffers.accessor(sampler.input).map_or(0, |accessor| accessor.count.0);
    keys.spend(count)?;
    let times = buffers.floats(sampler.input, count).unwrap_or_default();
    Ok(times.last().map_or(0.0, |&[time]| time.into()))
}

/// Warns of the channels that would change how the meshes look.
pub fn warn_of_skipped(document: &Document, source: &mut ModelSource) {
    let has_morphs = |node: usize| {
        let mesh = document.nodes[node].mesh.and_then(|mesh| document.meshes.get(mesh.0));
        mesh.is_some_and(|mesh| mesh.targets() > 0)
    };
    let mut without_morphs = Vec::new();
    let mut blinking = Vec::new();
    let mut unread = Vec::new();
    for channel in document.animations.iter().flat_map(|animation| &animation.channels) {
        match target(document, channel) {
            Ok(Target::Node(node, Property::Weights | Property::Weight(_))) if !has_morphs(node) => {
                without_morphs.push(document.node_label(node));
            }
            Ok(Target::Visibility(node)) => blinking.push(document.node_label(node)),
            Ok(Target::Unread(pointer)) => unread.push(format!("{pointer:?}")),
            _ => {}
        }
    }
    reader::warn(
        source,
        "keys on weights are left out for each of these nodes, which has no morph targets",
        without_morphs,
    );
    reader::warn(source, "keys on visibility are left out, so these nodes always show", blinking);
    reader::warn(
        source,
        "only the transforms and weights of nodes are animated, so keys on these are left out",
        unread,
    );
}

/// One channel for each of `targets`: a joint, or all of a node's morph targets.
fn channels(
    buffers: &mut Buffers,
    sampler: &Sampler,
    property: Property,
    targets: Range<usize>,
    keys: &mut Budget,
) -> Result<Vec<Channel>, String> {
    let (interpolation, values_per_key) = match sampler.interpolation.as_deref() {
        None | Some("LINEAR") => (Interpolation::Linear, 1),
        Some("STEP") => (Interpolation::Step, 1),
        Some("CUBICSPLINE") => (Interpolation::Cubic, 3),
        Some(other) => return Err(format!("interpolation {other:?} is not LINEAR, STEP or CUBICSPLINE")),
    };
    let count = buffers.accessor(sampler.input)?.count.0;
    let width = targets.len();
    let values = count.saturating_mul(values_per_key * width);
    keys.spend(values.saturating_add(limits::KEYS_PER_CHANNEL * width))?;
    let times: Vec<_> = buffers.floats(sampler.input, count)?.into_iter().map(|[time]| f64::from(time)).collect();
    if times.is_empty() {
        return Err("it has no keys".into());
    }
    if let Some(pair) = times.windows(2).find(|pair| pair[1] < pair[0]) {
        return Err(format!("its key times fall, from {} to {}", pair[0] as f32, pair[1] as f32));
    }
    let vectors = |buffers: &mut Buffers| -> Result<Vec<Vec3>, String> {
        Ok(buffers.floats(sampler.output, values)?.into_iter().map(Vec3::from).collect())
    };
    let all = match property {
        Property::Translation => vec![Values::Translation(vectors(buffers)?)],
        Property::Scale => vec![Values::Scale(vectors(buffers)?)],
        Property::Rotation => {
            vec![Values::Rotation(buffers.floats(sampler.output, values)?.into_iter().map(Quat::from_array).collect())]
        }
        Property::Weights | Property::Weight(_) => {
            let weights = buffers.floats::<1>(sampler.output, values)?.into_flattened();
            (0..width).map(|first| Values::Weight(weights[first..].iter().step_by(width).copied().collect())).collect()
        }
    };
    let channel = |(target, values)| Channel::new(target, times.clone(), values).interpolation(interpolation);
    Ok(targets.zip(all).map(channel).collect())
}
