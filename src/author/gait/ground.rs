//! How the ground moves under a clip, and so how fast the character goes.

use super::{
    legs::Legs,
    paths::{FootPaths, Paths},
};
use glam::DVec2;

/// A sole under this share of its lift is taken to be on the ground, before anything is known of its velocity.
pub(super) const DOWN_HEIGHT: f64 = 0.15;
/// A clip that goes less than this share of a leg in all stands.
const MIN_TRAVEL: f64 = 0.25;
/// If the planted feet move at under this share of the hips' speed, the ground is still and the feet only slip.
const MAX_SLIP: f64 = 0.25;
/// A measured direction that is within this many degrees of an axis or a diagonal is meant to be that.
const SNAP_DEGREES: f64 = 2.0;

pub(super) struct Ground {
    /// In the clip's own space. It is 0 in a clip that travels, and backward in one that stays in place.
    pub velocity: DVec2,
    /// The character's, against the ground. It is above 0.
    pub speed: f64,
    pub direction: DVec2,
}

impl Ground {
    /// `None` if the character goes nowhere.
    pub fn find(paths: &Paths, legs: &Legs) -> Option<Ground> {
        let planted: Vec<DVec2> = paths.feet.iter().flat_map(velocities_while_down).collect();
        let typical = DVec2::from([0, 1].map(|axis| median(planted.iter().map(|velocity| velocity[axis]))));
        let back = snapped(typical.normalize_or_zero());
        let mut velocity = back * middle_of_densest_half(planted.iter().map(|velocity| velocity.dot(back)));
        let mut travel = paths.hips_velocity(0, paths.samples());
        if velocity.length() < MAX_SLIP * travel.length() {
            velocity = DVec2::ZERO;
        } else if travel.length() < MAX_SLIP * velocity.length() && !paths.is_loop {
            // The hips only end at another point of their sway.
            travel = DVec2::ZERO;
        }
        let body_velocity = travel - velocity;
        let speed = body_velocity.length();
        let goes_somewhere = speed * paths.length.seconds() > MIN_TRAVEL * legs.length;
        goes_somewhere.then(|| Ground { velocity, speed, direction: body_velocity / speed })
    }

    /// How fast something with this velocity goes forward over the ground, as a share of the character's speed.
    pub fn forward_speed(&self, velocity: DVec2) -> f64 {
        (velocity - self.velocity).dot(self.direction) / self.speed
    }

    /// The median speed over the ground of some feet while they are down, as a share of the character's.
    pub fn slide(&self, feet: &[FootPaths]) -> f64 {
        median(feet.iter().flat_map(velocities_while_down).map(|velocity| velocity.distance(self.velocity)))
            / self.speed
    }
}

fn velocities_while_down(foot: &FootPaths) -> impl Iterator<Item = DVec2> {
    let sole = foot.sole();
    sole.velocities
        .iter()
        .enumerate()
        .filter(|&(sample, _)| sole.height(sample) <= DOWN_HEIGHT)
        .map(|(_, velocity)| *velocity)
}

/// A direction, or the axis or diagonal that it nearly is.
pub(super) fn snapped(direction: DVec2) -> DVec2 {
    let sine_of_half_step = libm::sin(22.5f64.to_radians());
    let nearest = direction.map(|part| if part.abs() < sine_of_half_step { 0.0 } else { part.signum() });
    let nearest = nearest.normalize_or_zero();
    if nearest.dot(direction) > libm::cos(SNAP_DEGREES.to_radians()) { nearest } else { direction }
}

fn sorted(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    values
}

/// It is 0 if there are no values.
fn median(values: impl Iterator<Item = f64>) -> f64 {
    let values = sorted(values);
    values.get(values.len() / 2).copied().unwrap_or(0.0)
}

/// The value from which the median distance to the others is least. A foot's landing and its push off don't sway it.
fn middle_of_densest_half(values: impl Iterator<Item = f64>) -> f64 {
    let values = sorted(values);
    let halves = values.iter().zip(&values[values.len() / 2..]);
    halves.min_by(|a, b| (a.1 - a.0).total_cmp(&(b.1 - b.0))).map_or(0.0, |(least, most)| least.midpoint(*most))
}
