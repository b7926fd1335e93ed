//! Places a locomotion blend's clips, now that their ground speeds are known.

use crate::{
    asset::{
        blend::locomotion::Strides,
        format::{
            blend::{BlendData, GROUND_SPEEDS, LocomotionData, MAX_LOCOMOTION_CLIP, Shape},
            data::ClipData,
        },
    },
    author::{BlendSource, report::Report},
};
use glam::Vec2;

/// The cosine of 20°. A clip that goes further than that from the way that its blend takes it is seen to skate.
const MIN_ALIGNMENT: f32 = 0.94;

/// The way that a model faces, and the direction that mirroring reverses, as x and z.
#[derive(Clone, Copy)]
pub(in crate::author) struct ModelAxes {
    pub forward: Vec2,
    pub across: Vec2,
    /// Whether the model has known feet. If not, a clip that is given a speed is only assumed to go forward.
    pub has_feet: bool,
}

/// One of the blend's clips.
struct Member<'a> {
    index: u16,
    clip: &'a ClipData,
    /// The place that the source gives it. On a line, that is along x.
    given: Option<Vec2>,
}

impl Member<'_> {
    fn measured(&self) -> Option<Vec2> {
        self.clip.gait.as_ref().map(|gait| gait.velocity)
    }

    fn stands(&self) -> bool {
        self.given.or(self.measured()).is_none_or(|velocity| velocity == Vec2::ZERO)
    }

    /// A clip that has a place and no gait is taken to go as fast as its place says.
    fn speed(&self) -> f32 {
        if self.stands() { 0.0 } else { self.measured().or(self.given).map_or(0.0, Vec2::length) }
    }
}

/// Completes `blend`, which was built from `source`, if that is a locomotion blend.
pub(in crate::author) fn place_clips(
    source: &BlendSource,
    blend: &mut BlendData,
    clips: &[ClipData],
    axes: ModelAxes,
    report: &mut Report,
) {
    let Some(given) = source.shape.given_velocities() else { return };
    let member = |(&index, given): (&u16, Option<Vec2>)| Member { index, clip: &clips[usize::from(index)], given };
    let mut members = Vec::from_iter(blend.clips.iter().zip(given).map(member));
    // A placeholder has nothing to show, so the blend does without it if it can.
    let lacks_clips = members.iter().any(|member| member.clip.placeholder);
    if members.iter().all(|member| member.clip.placeholder) {
        members = vec![Member { given: None, ..members[0] }];
    } else {
        members.retain(|member| !member.clip.placeholder);
    }
    let subject = format!("blend {:?}", source.name);
    if report.ok(&source.origin, &subject, check_members(&members, lacks_clips)).is_none() {
        return;
    }

    let mut forward = axes.forward;
    let velocities = match &mut blend.shape {
        Shape::Line { points, .. } => {
            forward = axis(&members, forward);
            let measured = |member: &Member| member.measured().map_or(0.0, |it| it.length().copysign(it.dot(forward)));
            *points = members.iter().map(|member| member.given.map_or_else(|| measured(member), |at| at.x)).collect();
            Vec::from_iter(points.iter().map(|&at| forward * at))
        }
        Shape::Plane { points, .. } => {
            *points = members.iter().map(|it| it.given.or(it.measured()).unwrap_or_default().to_array()).collect();
            Vec::from_iter(points.iter().copied().map(Vec2::from))
        }
        Shape::Weights(_) => return,
    };
    let speeds = members.iter().map(Member::speed).collect();
    let data = LocomotionData { speeds, half_strides: vec![None; members.len()], forward, across: axes.across };
    let is_whole = !lacks_clips || members.iter().any(|member| !member.stands());
    let checked = check_places(&members, &velocities)
        .and_then(|()| if is_whole { check_spread(&members, &blend.shape, &data) } else { Ok(()) });
    report.ok(&source.origin, &subject, checked);
    for (member, velocity) in members.iter().zip(velocities).filter(|(member, _)| !member.stands()) {
        let Some(measured) = member.measured().filter(|_| axes.has_feet) else { continue };
        if measured.normalize().dot(velocity.normalize_or_zero()) < MIN_ALIGNMENT {
            let degrees = measured.angle_to(velocity).abs().to_degrees();
            let name = &member.clip.name;
            let fault = format!("{subject}: clip {name:?} walks {degrees:.0}° from the way that the blend takes it");
            report.warning(&source.origin, format!("{fault}, so its feet will slide"));
        }
    }
    blend.clips = members.iter().map(|member| member.index).collect();
    blend.locomotion = Some(data);
}

/// The direction in which a line's positive speeds go: that of its slowest clip, or the opposite. A clip that is
/// said to go backward counts last.
fn axis(members: &[Member], forward: Vec2) -> Vec2 {
    let walkers = members.iter().filter(|member| !member.stands() && member.measured().is_some());
    let order = |member: &&Member| (member.given.is_some_and(|at| at.x < 0.0), member.speed().to_bits());
    let Some(slowest) = walkers.min_by_key(order) else { return forward };
    let direction = slowest.measured().unwrap_or(forward).normalize();
    let ahead = direction.dot(forward);
    let sign = match slowest.given {
        Some(at) => at.x,
        // Sideways, it is to the character's left, which is +X if it faces +Z.
        None if ahead.abs() < 0.5 => direction.perp_dot(forward),
        None => ahead,
    };
    // A backward clip is seldom keyed as exactly as a forward one.
    let onward = members.iter().filter_map(Member::measured).map(Vec2::normalize);
    let axis = direction * sign.signum();
    onward
        .filter(|other| other.dot(axis) > MIN_ALIGNMENT)
        .max_by(|a, b| a.dot(forward).total_cmp(&b.dot(forward)))
        .unwrap_or(axis)
}

fn check_members(members: &[Member], lacks_clips: bool) -> Result<(), String> {
    let advice = "if one of them walks or runs, give that clip a `speed`";
    let standing = Vec::from_iter(members.iter().filter(|member| member.stands()).map(|member| &member.clip.name));
    if standing.len() > 1 {
        let hint = "a model that is no humanoid also needs `feet`";
        return Err(format!("clips {standing:?} go nowhere, and only one may stand; {advice}, and {hint}"));
    } else if standing.len() == members.len() && !lacks_clips {
        return Err(format!("clip {:?} goes nowhere; add one that walks, or give it a `speed`", standing[0]));
    }
    for member in members {
        let ClipData { name, length, additive, .. } = member.clip;
        if *additive {
            return Err(format!("clip {name:?} is additive, so it can't carry a character"));
        } else if *length > MAX_LOCOMOTION_CLIP {
            return Err(format!("clip {name:?} is over {} minutes long; cut it", MAX_LOCOMOTION_CLIP.seconds() / 60.0));
        } else if length.0 == 0 && !member.stands() {
            return Err(format!("clip {name:?} has no length, so it can only stand"));
        }
    }
    Ok(())
}

fn check_places(members: &[Member], velocities: &[Vec2]) -> Result<(), String> {
    for (at, (member, velocity)) in members.iter().zip(velocities).enumerate() {
        let name = &member.clip.name;
        let speed = velocity.length();
        let is_in_range = GROUND_SPEEDS.contains(&speed) && GROUND_SPEEDS.contains(&member.speed());
        if !member.stands() && !is_in_range {
            let [least, most] = [GROUND_SPEEDS.start(), GROUND_SPEEDS.end()];
            return Err(format!("clip {name:?} must go from {least} to {most} metres a second, or be at 0"));
        }
        if let Some(other) = velocities[..at].iter().position(|other| other.distance(*velocity) <= speed * 1e-4) {
            let other = &members[other].clip.name;
            return Err(format!(
                "clips {other:?} and {name:?} both go at {speed} m/s; leave one out, or give it an `at`"
            ));
        }
    }
    Ok(())
}

/// Checks that a plane can play each of its clips.
fn check_spread(members: &[Member], shape: &Shape, data: &LocomotionData) -> Result<(), String> {
    let Strides::Plane(plane) = Strides::new(shape, data, false, |_| 1.0) else { return Ok(()) };
    match (0..members.len() as u8).all(|member| plane.sectors.iter().any(|sector| sector.members.contains(&member))) {
        true => Ok(()),
        false => Err("its clips all go along one line; add one that goes sideways, or give it one parameter".into()),
    }
}
