//! Root motion as a game gets it.

use super::root::RootDelta;
use crate::simd::step::{Halves, StepLanes};
use bytemuck::{Pod, Zeroable};
use glam::{Quat, Vec3};
use wide::f32x4;

/// How a character moves in one step, or through a whole clip.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct RootMotion {
    /// In metres, in the character's own frame as it was before the move.
    pub translation: Vec3,
    /// In radians about +Y, after the translation. It isn't wrapped.
    pub turn: f32,
}

impl RootMotion {
    /// Moves a character that stands at `position` and faces `heading` radians about +Y. The result is the same on every
    /// platform.
    pub fn apply(&self, position: &mut Vec3, heading: &mut f32) {
        let from = RootDelta { offset: position.as_dvec3(), turn: (*heading).into() };
        let to = from.then(self.delta());
        *position = to.offset.as_vec3();
        *heading = to.turn as f32;
    }

    /// The turn as a rotation.
    pub fn rotation(&self) -> Quat {
        let (sin, cos) = libm::sincosf(self.turn / 2.0);
        Quat::from_xyzw(0.0, sin, 0.0, cos)
    }

    pub(crate) fn delta(&self) -> RootDelta {
        RootDelta { offset: self.translation.as_dvec3(), turn: self.turn.into() }
    }

    #[inline(always)]
    pub(crate) fn to_array(self) -> [f32; 4] {
        bytemuck::cast(self)
    }

    /// From x, y, z and the turn.
    #[inline(always)]
    pub(crate) fn from_array(travel: [f32; 4]) -> RootMotion {
        // Adding 0 turns -0 into 0, whichever way a sum came about.
        bytemuck::cast(f32x4::from(travel) + f32x4::ZERO)
    }

    /// [`RootMotion::from_array`] for two at once.
    #[inline(always)]
    pub(crate) fn from_halves<L: StepLanes>(lanes: L, travels: L::Halves) -> [RootMotion; 2] {
        bytemuck::cast((travels + lanes.splat(0.0)).to_arrays())
    }

    #[inline]
    pub(crate) fn of(travel: RootDelta) -> RootMotion {
        RootMotion::from_array(travel.offset.extend(travel.turn).as_vec4().to_array())
    }
}
