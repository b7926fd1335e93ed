//! Locomotion blends: from a speed or a velocity to the weights and the *cadence* that travel at it.
//!
//! A clip's *stride* is how far one cycle of it goes. A blend's stride is the weighted sum of its clips', so it travels at
//! its parameter if its cadence, in cycles per unit of time, is the parameter over that. The *standing* clip has no stride.
//!
//! | Where the parameter is | The moving clips weigh | So the cadence |
//! |---|---|---|
//! | Under [`STANDING`](mover::STANDING) of the slowest clip's speed | nothing | is the standing clip's own |
//! | Up to that speed | the square root of the part of it | goes as the square root too |
//! | Between clips | everything | lies between theirs |
//! | Past the fastest | everything | goes as the speed |
//!
//! Time is in fine units here, and speeds stay in metres a second. A stride is then a speed times a duration, and only
//! ever divides a speed.

pub(crate) mod line;
mod mover;
pub(crate) mod plane;
pub(super) mod travel;

use super::weights::Weights;
use crate::asset::{
    clip::root::RootPath,
    format::{
        blend::{BlendData, LocomotionData, Shape},
        data::ModelData,
    },
};
use glam::Vec2;
use line::SpeedLine;
use mover::Mover;
use plane::VelocityPlane;

pub(crate) use mover::MAX_CADENCE;

/// How a blend is being played, as far as that changes its strides.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Way {
    pub mirrored: bool,
    /// Whether a cycle is one repeat of its sync markers, and not a whole clip.
    pub by_markers: bool,
}

impl Way {
    /// In the order of their indices.
    pub fn all() -> [Way; 4] {
        std::array::from_fn(|index| Way { mirrored: index >= 2, by_markers: index % 2 == 1 })
    }

    #[inline(always)]
    pub fn index(self) -> usize {
        2 * usize::from(self.mirrored) + usize::from(self.by_markers)
    }
}

/// What a locomotion blend derives on load.
#[derive(Debug)]
pub(crate) struct Locomotion {
    /// For each [`Way`].
    pub ways: [Strides; 4],
    /// For each side and member, the path that takes the place of its clip's own.
    pub paths: [Box<[Option<RootPath>]>; 2],
}

impl Locomotion {
    /// `duration` gives that of a member's cycle.
    pub fn new(
        blend: &BlendData,
        data: &LocomotionData,
        model: &ModelData,
        duration: impl Fn(usize, Way) -> f64,
    ) -> Self {
        let paths = |mirrored: bool| {
            let path = |(member, &clip): (usize, &u16)| {
                let clip = &model.clips[usize::from(clip)];
                let motion = if mirrored { clip.mirrored.as_ref()? } else { &clip.motion };
                travel::at_velocity(motion.root.as_ref(), velocity(&blend.shape, data, member, mirrored), clip.length)
            };
            blend.clips.iter().enumerate().map(path).collect()
        };
        let strides = |way: Way| Strides::new(&blend.shape, data, way.mirrored, |member| duration(member, way));
        Locomotion { ways: Way::all().map(strides), paths: [false, true].map(paths) }
    }

    #[inline(always)]
    pub fn strides(&self, way: Way) -> &Strides {
        &self.ways[way.index()]
    }
}

/// The space of a locomotion blend, for one way of playing it.
#[derive(Debug)]
pub(crate) enum Strides {
    Line(SpeedLine),
    Plane(VelocityPlane),
}

impl Strides {
    /// `duration` gives that of a member's cycle.
    pub fn new(shape: &Shape, data: &LocomotionData, mirrored: bool, duration: impl Fn(usize) -> f64) -> Strides {
        let standing = data.standing().map(|member| member as u8);
        let moving = || (0..data.speeds.len()).filter(|&member| data.speeds[member] > 0.0);
        let stride = |member: usize| (f64::from(data.speeds[member]) * duration(member)) as f32;
        match shape {
            Shape::Line { param, points } => {
                let mover =
                    |member: usize| Mover { member: member as u8, place: points[member], stride: stride(member) };
                Strides::Line(SpeedLine::new(*param, standing, &Vec::from_iter(moving().map(mover))))
            }
            Shape::Plane { params, points } => {
                // A twin goes the mirrored way, and the blend is still to go where its parameters say.
                let place = |member: usize| data.on_side(points[member].into(), mirrored);
                let mover =
                    |member: usize| Mover { member: member as u8, place: place(member), stride: stride(member) };
                Strides::Plane(VelocityPlane::new(*params, standing, &Vec::from_iter(moving().map(mover))))
            }
            Shape::Weights(_) => unreachable!("a valid locomotion blend is a line or a plane"),
        }
    }

    /// Whether it ever plays these two members together.
    pub fn mixes(&self, pair: [usize; 2]) -> bool {
        let has_both = |members: &[u8]| pair.iter().all(|&member| members.contains(&(member as u8)));
        match self {
            Strides::Line(line) => line.spans.iter().any(|span| has_both(&span.members)),
            Strides::Plane(plane) => plane.sectors.iter().any(|sector| has_both(&sector.members)),
        }
    }

    #[inline]
    pub fn weights(&self, param: impl Fn(u16) -> f32) -> Weights {
        match self {
            Strides::Line(line) => line.weights(param(line.param)),
            Strides::Plane(plane) => plane.weights(Vec2::from(plane.params.map(param))),
        }
    }
}

/// The velocity over the ground that a locomotion blend gives its clip at `member`, at normal speed.
pub(super) fn velocity(shape: &Shape, data: &LocomotionData, member: usize, mirrored: bool) -> Vec2 {
    let direction = match shape {
        Shape::Line { points, .. } => data.forward * points[member].signum(),
        Shape::Plane { points, .. } => Vec2::from(points[member]).normalize_or_zero(),
        Shape::Weights(_) => Vec2::ZERO,
    };
    data.on_side(direction * data.speeds[member], mirrored)
}
