//! Finds the plane that a rig is symmetric about.

use crate::author::{Axis, check::rig::Rig};
use glam::{DQuat, DVec3};

/// The cosine of 20°. A normal this near to an axis is that axis, seen through an uneven pose.
const NEAR_AXIS: f64 = 0.94;

#[derive(Clone, Copy, Debug)]
pub(super) struct Plane {
    pub normal: DVec3,
    /// Any point on it.
    pub point: DVec3,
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
    pub fn between(rig: &Rig, places: &[DVec3], pairs: &[(usize, usize)], size: f64) -> Option<Plane> {
        let apart: Vec<_> = pairs.iter().filter(|(a, b)| places[*a].distance(places[*b]) > size / 1e3).collect();
        // Where limbs start stays symmetric however they are posed.
        let starts: Vec<_> = apart.iter().copied().filter(|(a, b)| rig.parents[*a] == rig.parents[*b]).collect();
        let pairs = if starts.is_empty() { apart } else { starts };
        let across = pairs.iter().map(|(a, b)| places[*a] - places[*b]);
        let sum = across.fold(DVec3::ZERO, |sum, across| sum + across * sum.dot(across).signum());
        let middles = pairs.iter().map(|(a, b)| places[*a].midpoint(places[*b]));
        Some(Plane { normal: sum.try_normalize()?, point: middles.sum::<DVec3>() / pairs.len() as f64 })
    }

    /// The plane that clips were most likely authored about: one that just misses an axis, or the origin, shows only
    /// how the rig stands. A rig that rests in a `posed` stance can stand well off both.
    pub fn settled(self, axis: Option<Axis>, posed: bool, size: f64) -> Plane {
        let nearest = DVec3::AXES[self.normal.abs().max_position()];
        let normal = axis.map_or(if posed { nearest } else { snapped(self.normal) }, Axis::unit);
        let near_origin = self.point.dot(normal).abs() < size * if posed { 0.1 } else { 0.005 };
        Plane { normal, point: if near_origin { DVec3::ZERO } else { self.point } }
    }

    /// With a scale of −1, this turn is the reflection in a parallel plane through the origin.
    pub fn half_turn(&self) -> DQuat {
        DQuat::from_vec4(self.normal.extend(0.0))
    }

    /// Where the origin is reflected to.
    pub fn shift(&self) -> DVec3 {
        self.normal * (2.0 * self.point.dot(self.normal))
    }

    /// How far a joint's reflection is from its partner, on average.
    pub fn asymmetry(&self, places: &[DVec3], pairs: &[(usize, usize)]) -> f64 {
        let misses = pairs.iter().map(|(a, b)| (places[*a].reflect(self.normal) + self.shift()).distance(places[*b]));
        misses.sum::<f64>() / pairs.len().max(1) as f64
    }
}
