//! A glTF file's animations, as takes. Keys keep their times, tangents and interpolation.

use super::{
    buffers::Buffers,
    json::{self, Document, Int, Sampler},
    mesh::Morphs,
};
use crate::{
    Problem,
    author::{Channel, Interpolation, ModelSource, Take, Values},
    import::{
        limits::{self, Budget},
        nodes::Tree,
        reader::Context,
    },
};
use glam::{Quat, Vec3};
use std::ops::Range;

#[derive(Clone, Copy, PartialEq)]
pub enum Property {
    Translation,
    Rotation,
    Scale,
    Weights,
}

/// The node and property that a channel animates. `None` if it animates something else, such as a material.
pub fn target(document: &Document, channel: &json::Channel) -> Result<Option<(usize, Property)>, String> {
    let json::Target { node, path, extensions } = &channel.target;
    let found = match &extensions.pointer {
        None => node.map(|node| (node, path.as_str())),
        Some(pointer) => pointer.pointer.strip_prefix("/nodes/").and_then(|rest| {
            let (node, path) = rest.split_once('/')?;
            Some((Int(node.parse().ok()?), path))
        }),
    };
    let Some((node, path)) = found else { return Ok(None) };
    node.of(&document.nodes, "node")?;
    let property = match path {
        "translation" => Property::Translation,
        "rotation" => Property::Rotation,
        "scale" => Property::Scale,
        "weights" => Property::Weights,
        _ if extensions.pointer.is_some() && !path.starts_with("weights/") => return Ok(None),
        _ => return Err(format!("{path:?} of node {node} is not its translation, rotation, scale or weights")),
    };
    Ok(Some((node.0, property)))
}

pub fn read(
    document: &Document,
    buffers: &mut Buffers,
    tree: &Tree,
    morphs: &Morphs,
    source: &mut ModelSource,
) -> Result<(), String> {
    let mut keys = limits::KEYS.budget();
    for (index, animation) in document.animations.iter().enumerate() {
        let label = || format!("animation {index} {:?}", animation.name.0);
        let (mut take, mut without_morphs) = (Take::new(&animation.name.0).origin(source.origin.clone()), None);
        for (number, channel) in animation.channels.iter().enumerate() {
            let Some((node, property)) = target(document, channel)? else { continue };
            let targets = match (property, morphs.get(&node)) {
                (Property::Weights, Some(targets)) => targets.clone(),
                (Property::Weights, None) => {
                    without_morphs = Some(node);
                    continue;
                }
                _ => tree.joint(node).map(|joint| joint..joint + 1)?,
            };
            let sampler = channel.sampler.of(&animation.samplers, "sampler");
            let read = sampler.and_then(|sampler| channels(buffers, sampler, property, targets, &mut keys));
            take.channels.extend(read.at(|| format!("{}, channel {number} (of node {node})", label()))?);
        }
        if let Some(node) = without_morphs {
            let message =
                format!("{} has weights for node {node}, which has no morph targets; they are left out", label());
            source.problems.push(Problem::warning(&source.origin, message));
        }
        source.takes.push(take);
    }
    Ok(())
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
    let (count, width) = (buffers.accessor(sampler.input)?.count.0, targets.len());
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
        Property::Weights => {
            let weights = buffers.floats::<1>(sampler.output, values)?.into_flattened();
            (0..width).map(|first| Values::Weight(weights[first..].iter().step_by(width).copied().collect())).collect()
        }
    };
    let channel = |(target, values)| Channel::new(target, times.clone(), values).interpolation(interpolation);
    Ok(targets.zip(all).map(channel).collect())
}
