//! A take's raw keys as a Bevy clip, in the form that Bevy samples fastest.

use crate::Result;
use bevy_animation::{
    AnimationClip, AnimationTargetId, VariableCurve,
    animatable::Animatable,
    animated_field,
    animation_curves::{AnimatableCurve, AnimatableKeyframeCurve, AnimatableProperty},
    gltf_curves::SteppedKeyframeCurve,
};
use bevy_curve::{Interval, sample_curves::SampleAutoCurve};
use bevy_math::{Quat, StableInterpolate, Vec3};
use bevy_reflect::{FromReflect, Reflectable};
use bevy_transform::components::Transform;
use std::fmt::Debug;
use throng::author::{Channel, Interpolation, ModelSource, Ref, Take, Values};

/// Keys that stay this close to the first make a channel constant.
const STILL: f32 = 1e-5;

/// How one joint of a character that plays a given clip is spawned.
pub struct JointStart {
    /// Its rest transform, under the clip's constant channels.
    pub transform: Transform,
    /// `None` if the clip has no curve for it, so that Bevy's sampler never visits it.
    pub target: Option<AnimationTargetId>,
}

pub fn index(joint: &Ref) -> Result<usize> {
    match joint {
        Ref::Index(index) => Ok(*index),
        Ref::Name(name) => Err(format!("joint {name:?} is given by name, where an index was expected").into()),
    }
}

/// The clip holds only the channels that move. The joints' starts hold the rest.
pub fn convert(source: &ModelSource, take: &Take) -> Result<(AnimationClip, Vec<JointStart>)> {
    let vector = |vector: &throng::glam::Vec3| Vec3::from_array(vector.to_array());
    let rotation = |rotation: &throng::glam::Quat| Quat::from_array(rotation.to_array()).normalize();
    let start = |rest: throng::Transform| {
        let (translation, scale) = (vector(&rest.translation), vector(&rest.scale));
        JointStart { transform: Transform { translation, rotation: rotation(&rest.rotation), scale }, target: None }
    };
    let mut joints: Vec<_> = source.joints.iter().map(|joint| start(joint.rest)).collect();

    let mut clip = AnimationClip::default();
    for channel in &take.channels {
        let joint = index(&channel.target)?;
        let JointStart { transform, target } = &mut joints[joint];
        let near = |a: Vec3, b| a.abs_diff_eq(b, STILL);
        let curve = match &channel.values {
            Values::Translation(keys) => {
                let (field, keys) = (animated_field!(Transform::translation), keys.iter().map(vector).collect());
                curve(field, channel, keys, near, &mut transform.translation)
            }
            Values::Rotation(keys) => {
                let (field, keys) = (animated_field!(Transform::rotation), keys.iter().map(rotation).collect());
                curve(field, channel, keys, |a: Quat, b| a.abs_diff_eq(b, STILL), &mut transform.rotation)
            }
            Values::Scale(keys) => {
                let (field, keys) = (animated_field!(Transform::scale), keys.iter().map(vector).collect());
                curve(field, channel, keys, near, &mut transform.scale)
            }
            _ => Err("only joints' channels are supported".into()),
        };
        if let Some(curve) = curve? {
            let id = target.get_or_insert_with(|| AnimationTargetId::from_iter([joint.to_string()]));
            clip.add_variable_curve_to_target(*id, curve);
        }
    }
    clip.set_duration(take.seconds() as f32);
    Ok((clip, joints))
}

/// Writes the first key to `start`, and returns a curve unless the others are all `near` it.
fn curve<T: Copy + Debug + StableInterpolate + Animatable + FromReflect + Reflectable>(
    field: impl AnimatableProperty<Property = T> + Clone,
    channel: &Channel,
    keys: Vec<T>,
    near: impl Fn(T, T) -> bool,
    start: &mut T,
) -> Result<Option<VariableCurve>> {
    if !matches!(channel.interpolation, Interpolation::Step | Interpolation::Linear) {
        return Err("only step and linear channels are supported".into());
    }
    *start = keys[0];
    if keys.iter().all(|&key| near(key, keys[0])) {
        return Ok(None);
    }
    let (first, last) = (channel.times[0], channel.times[keys.len() - 1]);
    let gap = (last - first) / (keys.len() - 1) as f64;
    let even = channel.times.iter().zip(0..).all(|(time, key)| (time - first - gap * f64::from(key)).abs() < 1e-6);
    let timed = channel.times.iter().map(|&time| time as f32).zip(keys.iter().copied());
    Ok(Some(if channel.interpolation == Interpolation::Step {
        VariableCurve::new(AnimatableCurve::new(field, SteppedKeyframeCurve::new(timed)?))
    } else if even {
        // This finds its keys by division, where the others search.
        let domain = Interval::new(first as f32, last as f32)?;
        VariableCurve::new(AnimatableCurve::new(field, SampleAutoCurve::new(domain, keys)?))
    } else {
        VariableCurve::new(AnimatableCurve::new(field, AnimatableKeyframeCurve::new(timed)?))
    }))
}
