//! Blends and blend spaces: which clips play together, and how parameters weigh them.

use crate::{asset::mode::Mode, time::Ticks};
use glam::Vec2;
use std::ops::RangeInclusive;

/// The most clips in a blend by weight, which is the most that any blend plays at once.
pub(crate) const MAX_ACTIVE: usize = 8;
/// The most clips in a blend space.
pub(crate) const MAX_MEMBERS: usize = 64;
/// The metres a second that a locomotion blend's clip can go, and be placed at. A model in unscaled centimetres still fits.
pub(crate) const GROUND_SPEEDS: RangeInclusive<f32> = 1e-6..=1e5;
/// The longest clip in a locomotion blend: half an hour, so that a time in it takes 26 bits.
pub(crate) const MAX_LOCOMOTION_CLIP: Ticks = Ticks(30 * 60 * Ticks::PER_SECOND);

#[derive(Clone, Debug)]
pub(crate) struct BlendData {
    pub name: String,
    pub mode: Mode,
    /// At least one; all additive, or none.
    pub clips: Vec<u16>,
    pub shape: Shape,
    /// If it travels at its parameters. It is then a line of speeds, or a plane of velocities as x and z.
    pub locomotion: Option<LocomotionData>,
}

#[derive(Clone, Debug)]
pub(crate) struct LocomotionData {
    /// For each clip, its ground speed at normal speed. It is 0 for the one, if any, that stands, which is placed at 0.
    pub speeds: Vec<f32>,
    /// For each clip, perhaps another that is shown for an even mix of it and the clip that stands, with the feet put right.
    pub half_strides: Vec<Option<u16>>,
    /// As x and z of a unit vector: the way that a line's positive speeds go, or that a plane's model faces.
    pub forward: Vec2,
    /// The direction on the ground that mirroring reverses. It is 0 if there is none.
    pub across: Vec2,
}

impl LocomotionData {
    /// The position in the blend of the clip that stands.
    pub fn standing(&self) -> Option<usize> {
        self.speeds.iter().position(|&speed| speed == 0.0)
    }

    /// A clip's `velocity`, or that of its twin.
    pub fn on_side(&self, velocity: Vec2, mirrored: bool) -> Vec2 {
        if mirrored { velocity - 2.0 * velocity.dot(self.across) * self.across } else { velocity }
    }
}

/// Each list of weights or points has one entry per clip. `u16`s index the model's parameters.
#[derive(Clone, Debug)]
pub(crate) enum Shape {
    Weights(Vec<Weight>),
    /// Distinct points, in any order.
    Line {
        param: u16,
        points: Vec<f32>,
    },
    /// Distinct points, triangulated on load.
    Plane {
        params: [u16; 2],
        points: Vec<[f32; 2]>,
    },
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Weight {
    Fixed(f32),
    Param(u16),
}
