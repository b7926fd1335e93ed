//! Resolves blends and blend spaces.

use super::{
    clips::{ClipEntry, check_mode},
    layers::Scope,
};
use crate::{
    asset::format::blend::{BlendData, MAX_ACTIVE, MAX_MEMBERS, Shape, Weight},
    author::{
        BlendShape, BlendSource, BlendWeight, Condition, ModelSource,
        math::{in_range, out_of_range},
        report::{Names, Report},
    },
};
use glam::Vec2;
use std::collections::HashSet;

/// What became of one of the source's blends.
pub(in crate::author) enum Outcome<'a> {
    /// It has this index in the built model.
    Built(u16),
    /// It is left out, because it needs this optional clip, which a machine knows may be missing.
    Lacks(&'a str),
    /// It has been reported.
    Broken,
}

pub(in crate::author) struct Blends<'a> {
    pub names: Names<'a>,
    pub outcomes: Vec<Outcome<'a>>,
    pub built: Vec<BlendData>,
}

impl<'a> Blends<'a> {
    /// A placeholder in a blend of additive clips is made additive.
    pub fn new(source: &'a ModelSource, scope: &Scope, clips: &mut [ClipEntry], report: &mut Report) -> Blends<'a> {
        let transitions = source.machines.iter().flat_map(|machine| &machine.transitions);
        let guarded =
            transitions.flat_map(|transition| &transition.conditions).filter_map(|condition| match condition {
                Condition::HasClip(name) => Some(name),
                _ => None,
            });
        let guarded: HashSet<_> = guarded.collect();

        let names = report.unique("blend", source.blends.iter().map(|blend| (&blend.name, &blend.origin)));
        let mut blends = Blends { names, outcomes: Vec::new(), built: Vec::new() };
        for blend in &source.blends {
            let subject = format!("blend {:?}", blend.name);
            let members = blend.shape.clips();
            let most = if matches!(blend.shape, BlendShape::Weights(_)) { MAX_ACTIVE } else { MAX_MEMBERS };
            if members.is_empty() {
                report.error(&blend.origin, format!("{subject} has no clips"));
            }
            if members.is_empty() || !report.within(&blend.origin, &subject, members.len(), "clips", most) {
                blends.outcomes.push(Outcome::Broken);
                continue;
            }
            report.ok(&blend.origin, &subject, check_mode(blend.mode));
            let shape = shape(blend, &subject, scope, report);
            let lacked = members.iter().find(|name| !scope.clips.has(name) && guarded.contains(**name));
            let needed = members.iter().filter(|name| scope.clips.has(name) || !guarded.contains(**name));
            let found: Vec<_> = needed.map(|name| report.ok(&blend.origin, &subject, scope.clips.find(name))).collect();
            blends.outcomes.push(match (found.into_iter().collect::<Option<Vec<_>>>().zip(shape), lacked) {
                (None, _) => Outcome::Broken,
                (_, Some(name)) => Outcome::Lacks(name),
                (Some((members, shape)), None) => {
                    report.ok(&blend.origin, &subject, agree_on_kind(&members, clips));
                    for (&clip, given) in members.iter().zip(blend.shape.given_velocities().unwrap_or_default()) {
                        clips[clip].is_locomotion |= given != Some(Vec2::ZERO);
                    }
                    let clips = members.iter().map(|clip| *clip as u16).collect();
                    let name = blend.name.clone();
                    blends.built.push(BlendData { name, mode: blend.mode, clips, shape, locomotion: None });
                    Outcome::Built(blends.built.len() as u16 - 1)
                }
            });
        }
        blends
    }
}

fn agree_on_kind(members: &[usize], clips: &mut [ClipEntry]) -> Result<(), String> {
    let Some(&additive) = members.iter().find(|clip| clips[**clip].additive) else { return Ok(()) };
    for &clip in members {
        clips[clip].additive |= clips[clip].source.is_none();
    }
    match members.iter().find(|clip| !clips[**clip].additive) {
        Some(&plain) => {
            let additive = clips[additive].name;
            let plain = clips[plain].name;
            Err(format!("clip {additive:?} is additive and clip {plain:?} is not; all must be, or none"))
        }
        None => Ok(()),
    }
}

fn shape(blend: &BlendSource, subject: &str, scope: &Scope, report: &mut Report) -> Option<Shape> {
    let param = |name: &str| scope.params.find(name).map(|index| index as u16);
    match &blend.shape {
        BlendShape::Weights(clips) => {
            let weights = clips.iter().map(|(clip, weight)| match weight {
                BlendWeight::Fixed(weight) if *weight >= 0.0 && in_range(&[*weight]) => Ok(Weight::Fixed(*weight)),
                BlendWeight::Fixed(weight) => Err(format!("clip {clip:?} has weight {weight}; it must be 0 or more")),
                BlendWeight::Param(name) => param(name).map(Weight::Param),
            });
            let weights: Vec<_> = weights.map(|weight| report.ok(&blend.origin, subject, weight)).collect();
            weights.into_iter().collect::<Option<_>>().map(Shape::Weights)
        }
        BlendShape::Line(name, clips) => {
            let param = report.ok(&blend.origin, subject, param(name));
            let points = report.ok(&blend.origin, subject, points(clips, std::slice::from_ref));
            Some(Shape::Line { param: param?, points: points? })
        }
        BlendShape::Plane(names, clips) => {
            let [x, y] = names.each_ref().map(|name| report.ok(&blend.origin, subject, param(name)));
            let points = report.ok(&blend.origin, subject, points(clips, <[f32; 2]>::as_slice));
            Some(Shape::Plane { params: [x?, y?], points: points? })
        }
        // These get their points once the clips have been measured.
        BlendShape::LocomotionLine(name, _) => {
            Some(Shape::Line { param: report.ok(&blend.origin, subject, param(name))?, points: Vec::new() })
        }
        BlendShape::LocomotionPlane(names, _) => {
            if names[0] == names[1] {
                report.error(
                    &blend.origin,
                    format!("{subject}: a velocity needs two parameters, not {:?} twice", names[0]),
                );
            }
            let [x, z] = names.each_ref().map(|name| report.ok(&blend.origin, subject, param(name)));
            Some(Shape::Plane { params: [x?, z?], points: Vec::new() })
        }
    }
}

/// The clips' places, which must be distinct numbers.
fn points<T: Copy + PartialEq + std::fmt::Debug>(
    clips: &[(String, T)],
    numbers: fn(&T) -> &[f32],
) -> Result<Vec<T>, String> {
    for (index, (clip, at)) in clips.iter().enumerate() {
        if !in_range(numbers(at)) {
            return Err(format!("the place of clip {clip:?} {}", out_of_range()));
        }
        if let Some((other, _)) = clips[..index].iter().find(|(_, other)| other == at) {
            return Err(format!("clips {other:?} and {clip:?} are both at {at:?}; move one"));
        }
    }
    Ok(clips.iter().map(|(_, at)| *at).collect())
}
