//! A humanoid's arms and legs, and what is measured from them.

use crate::author::anatomy::{
    figure::Figure,
    words::{LEFT, RIGHT},
};
use glam::DVec3;

/// A thigh, shin and foot, or an upper arm, forearm and hand. Other joints may lie between them.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::author) struct Limb {
    pub upper: usize,
    pub lower: usize,
    pub end: usize,
}

impl Limb {
    pub fn joints(self) -> [usize; 3] {
        [self.upper, self.lower, self.end]
    }

    pub fn bones(self, figure: &Figure) -> [DVec3; 2] {
        [figure.span(self.upper, self.lower), figure.span(self.lower, self.end)]
    }

    pub fn length(self, figure: &Figure) -> f64 {
        self.bones(figure).iter().map(|bone| bone.length()).sum()
    }

    /// The shorter bone's length over the longer's.
    pub(super) fn evenness(self, figure: &Figure) -> f64 {
        let [upper, lower] = self.bones(figure).map(DVec3::length);
        if upper + lower > 0.0 { upper.min(lower) / upper.max(lower) } else { 0.0 }
    }
}

/// The joints from which all the others are found. Pairs are left, then right.
#[derive(Clone, Copy)]
pub(in crate::author) struct Limbs {
    pub legs: [Limb; 2],
    pub arms: [Limb; 2],
}

impl Limbs {
    pub fn all(&self) -> [Limb; 4] {
        [self.legs[LEFT], self.legs[RIGHT], self.arms[LEFT], self.arms[RIGHT]]
    }

    pub fn joints(&self) -> [usize; 12] {
        let limbs = self.all();
        std::array::from_fn(|at| limbs[at / 3].joints()[at % 3])
    }

    /// The reverse of [`joints`](Self::joints).
    pub fn from_joints(joints: [usize; 12]) -> Limbs {
        let limb = |at: usize| Limb { upper: joints[at * 3], lower: joints[at * 3 + 1], end: joints[at * 3 + 2] };
        Limbs { legs: [limb(0), limb(1)], arms: [limb(2), limb(3)] }
    }

    pub fn thighs(&self) -> [usize; 2] {
        self.legs.map(|leg| leg.upper)
    }

    pub fn feet(&self) -> [usize; 2] {
        self.legs.map(|leg| leg.end)
    }

    pub fn upper_arms(&self) -> [usize; 2] {
        self.arms.map(|arm| arm.upper)
    }

    /// From hip to ankle, along the bones.
    pub fn leg_length(&self, figure: &Figure) -> f64 {
        self.legs[LEFT].length(figure).midpoint(self.legs[RIGHT].length(figure))
    }

    /// From the right hip to the left.
    pub fn leftward(&self, figure: &Figure) -> DVec3 {
        figure.span(self.legs[RIGHT].upper, self.legs[LEFT].upper)
    }

    /// From between the hips to between the shoulders.
    pub fn torso(&self, figure: &Figure) -> DVec3 {
        figure.midpoint(self.upper_arms()) - figure.midpoint(self.thighs())
    }

    /// Whether each left joint mirrors the right one, to within this share of a leg.
    pub fn are_symmetric(&self, figure: &Figure, slack: f64) -> bool {
        let normal = self.leftward(figure).normalize_or_zero();
        let centre = figure.midpoint(self.thighs());
        let slack = slack * self.leg_length(figure);
        let mirrors = |(left, right): (usize, usize)| {
            (figure.position(left) - centre).reflect(normal).distance(figure.position(right) - centre) <= slack
        };
        [self.legs, self.arms].iter().all(|[left, right]| left.joints().into_iter().zip(right.joints()).all(mirrors))
    }
}
