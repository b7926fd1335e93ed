//! Finds the plane that a rig is symmetric about.

use crate::author::{Axis, check::rig::Rig};
use glam::{DQuat, DVec3};

/// The cosine of 20°. A normal this near to an axis is that axis, seen through an uneven pose.
const NEAR_AXIS: f64 = 0.94;

#[derive(Clone, Copy, Debug)]
pub(super) struct Plane {
    pub normal: DVec3,
    /// From the origin, along the normal.
    pub distance: f64,
}

impl Axis {
    pub(super) fn unit(self) -> DVec3 {
        DVec3::AXES[self as usize]
    }
}

/// The axis that a unit vector is near, or else the vector.
pub(super) fn snapped(normal: DVec3) -> DVec3 {
    DVec3::AXES.into_iter().find(|axis| axis.dot(normal).abs() > NEAR_AXIS).unwrap_or(normal)
}

impl Plane {
    /// The plane between joints known to swap. `None` if they are all in the same places as their partners.
    pub fn between(
        rig: &Rig,
        places: &[DVec3],
        pairs: &[(usize, usize)],
        axis: Option<Axis>,
        size: f64,
    ) -> Option<Plane> {
        let apart: Vec<_> = pairs.iter().filter(|(a, b)| places[*a].distance(places[*b]) > size / 1e3).collect();
        // Where limbs start stays symmetric however they are posed.
        let starts: Vec<_> = apart.iter().copied().filter(|(a, b)| rig.parents[*a] == rig.parents[*b]).collect();
        let pairs = if starts.is_empty() { apart } else { starts };
        let across = pairs.iter().map(|(a, b)| places[*a] - places[*b]);
        let sum = across.fold(DVec3::ZERO, |sum, across| sum + across * sum.dot(across).signum());
        let normal = axis.map_or(snapped(sum.try_normalize()?), Axis::unit);
        let middles = pairs.iter().map(|(a, b)| places[*a].midpoint(places[*b]).dot(normal));
        Some(Plane { normal, distance: middles.sum::<f64>() / pairs.len() as f64 })
    }

    /// With a scale of −1, this turn is the reflection in a parallel plane through the origin.
    pub fn half_turn(&self) -> DQuat {
        DQuat::from_vec4(self.normal.extend(0.0))
    }

    /// Where the origin is reflected to.
    pub fn shift(&self) -> DVec3 {
        self.normal * (2.0 * self.distance)
    }

    /// How far a joint's reflection is from its partner, on average.
    pub fn asymmetry(&self, places: &[DVec3], pairs: &[(usize, usize)]) -> f64 {
        let misses = pairs.iter().map(|(a, b)| (places[*a].reflect(self.normal) + self.shift()).distance(places[*b]));
        misses.sum::<f64>() / pairs.len().max(1) as f64
    }
}
