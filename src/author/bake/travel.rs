//! A position and heading along a root motion track.

use crate::author::math::axis_angle;
use glam::{BVec3, DAffine3, DVec3};
use std::f64::consts::TAU;

/// Where the character's frame is: turned about +Y, then moved.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Travel {
    pub offset: DVec3,
    pub yaw: f64,
}

impl Travel {
    /// The travel on `axes` that takes a joint from one model-space matrix to another, if it turns by `yaw`.
    pub fn between(from: &DAffine3, to: &DAffine3, yaw: f64, axes: BVec3) -> Travel {
        let offset = to.translation - axis_angle(DVec3::Y, yaw) * from.translation;
        Travel { offset: DVec3::select(axes, offset, DVec3::ZERO), yaw }
    }

    pub fn matrix(self) -> DAffine3 {
        DAffine3::from_rotation_translation(axis_angle(DVec3::Y, self.yaw), self.offset)
    }

    /// The same place, with whole turns added to bring its yaw nearest to `other`'s.
    pub fn near(self, other: Travel) -> Travel {
        Travel { yaw: self.yaw + ((other.yaw - self.yaw) / TAU).round() * TAU, ..self }
    }

    pub fn lerp(self, to: Travel, fraction: f64) -> Travel {
        Travel {
            offset: self.offset.lerp(to.offset, fraction),
            yaw: self.yaw + (to.near(self).yaw - self.yaw) * fraction,
        }
    }

    /// Where making the move from `earlier` to here once more leads.
    pub fn continued(self, earlier: Travel) -> Travel {
        let yaw = self.near(earlier).yaw - earlier.yaw;
        Travel { offset: self.offset + axis_angle(DVec3::Y, yaw) * (self.offset - earlier.offset), yaw: self.yaw + yaw }
    }
}
