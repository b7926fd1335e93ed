//! Finds a humanoid's parts in a skeleton.
//!
//! The limbs come first: from their names if those are common ones ([`named`]), and otherwise from the hierarchy and the
//! stance ([`shape`]). The hips, spine, head, toes and fingers are then found from where the limbs are.

mod fingers;
mod named;
mod shape;
mod trunk;

use super::{
    figure::Figure,
    frame::degrees_between,
    words::{LEFT, Part, RIGHT},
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
    fn evenness(self, figure: &Figure) -> f64 {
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
    fn find(figure: &Figure) -> Option<Limbs> {
        let mut legs = named::legs(figure).or_else(|| shape::legs(figure))?;
        // A mirrored rig has its left leg on its right.
        if figure.is_bound && shape::toes_point_back(figure, legs) {
            legs.swap(LEFT, RIGHT);
        }
        let mut arms = named::arms(figure).or_else(|| shape::arms(figure, legs))?;
        let across = |[left, right]: [Limb; 2]| figure.span(right.upper, left.upper);
        if across(arms).dot(across(legs)) < 0.0 {
            arms.swap(LEFT, RIGHT);
        }
        Some(Limbs { legs, arms })
    }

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
            (figure.at(left) - centre).reflect(normal).distance(figure.at(right) - centre) <= slack
        };
        [self.legs, self.arms].iter().all(|[left, right]| left.joints().into_iter().zip(right.joints()).all(mirrors))
    }
}

/// A skeleton's joints by their roles. Pairs are left, then right, and chains start nearest the hips.
pub(in crate::author) struct Humanoid {
    pub limbs: Limbs,
    /// The joint that carries the body about: the hips, or a joint above them that stays with them. Its parent, if it
    /// has one, is the root.
    pub carrier: usize,
    pub hips: usize,
    /// Up to the chest.
    pub spine: Vec<usize>,
    pub neck: Vec<usize>,
    pub head: Option<usize>,
    pub clavicles: [Option<usize>; 2],
    pub toes: [Option<usize>; 2],
    /// Up to three joints each, from the thumb to the little finger.
    pub fingers: [[Vec<usize>; 5]; 2],
}

impl Humanoid {
    /// `None` if the figure is no humanoid.
    pub fn find(figure: &Figure) -> Option<Humanoid> {
        Humanoid::with(figure, Limbs::find(figure)?)
    }

    /// The humanoid that has these limbs, unless they can't be a humanoid's.
    pub fn with(figure: &Figure, limbs: Limbs) -> Option<Humanoid> {
        let joints = limbs.joints();
        let are_distinct = (1..joints.len()).all(|at| !joints[..at].contains(&joints[at]));
        let are_limbs = limbs.all().iter().all(|limb| limb.evenness(figure) > 0.25);
        // A beast's back is level. So may a person's be, in the first frame of a clip.
        let legs = figure.midpoint(limbs.thighs()) - figure.midpoint(limbs.feet());
        let is_beast =
            degrees_between(legs, limbs.torso(figure)) > 60.0 && (figure.is_bound || limbs.are_symmetric(figure, 0.01));
        if !are_distinct || !are_limbs || is_beast || limbs.leftward(figure) == DVec3::ZERO {
            return None;
        }
        let trunk::Trunk { carrier, hips, spine, neck, head } = trunk::find(figure, &limbs)?;
        let sides = [LEFT, RIGHT];
        Some(Humanoid {
            limbs,
            carrier,
            hips,
            spine,
            neck,
            head,
            clavicles: sides.map(|side| clavicle(figure, limbs.arms[side], limbs.arms[1 - side])),
            toes: limbs.legs.map(|leg| toe(figure, leg)),
            fingers: limbs.arms.map(|arm| fingers::find(figure, arm)),
        })
    }

    pub fn chest(&self) -> usize {
        self.spine.last().copied().unwrap_or(self.hips)
    }

    /// Each joint below the hips that has a role, after the one that it hangs from in a body: `(joint, above)`. The
    /// skeleton's own hierarchy may differ, as when the feet are children of the root.
    pub fn anatomy(&self) -> Vec<(usize, usize)> {
        let mut links = Vec::new();
        let mut hang = |mut above: usize, chain: &mut dyn Iterator<Item = usize>| {
            for joint in chain {
                links.push((joint, above));
                above = joint;
            }
        };
        hang(self.hips, &mut self.spine.iter().chain(&self.neck).copied().chain(self.head));
        for side in [LEFT, RIGHT] {
            let arm = self.limbs.arms[side];
            hang(self.hips, &mut self.limbs.legs[side].joints().into_iter().chain(self.toes[side]));
            hang(self.chest(), &mut self.clavicles[side].into_iter().chain(arm.joints()));
            for finger in &self.fingers[side] {
                hang(arm.end, &mut finger.iter().copied());
            }
        }
        links
    }
}

fn clavicle(figure: &Figure, arm: Limb, other: Limb) -> Option<usize> {
    let side = figure.joints[arm.upper].words.side;
    let by_name = [Part::Clavicle, Part::Shoulder].into_iter().find_map(|part| {
        named::best(figure, named::all(figure, &[part], side).filter(|joint| !figure.is_under(*joint, arm.upper)))
    });
    let own = figure.ancestors(arm.upper).take_while(|joint| !figure.is_under(other.upper, *joint));
    let by_place = own.filter(|joint| !figure.joints[*joint].words.is_helper()).last();
    by_name.filter(|_| side.is_some()).or(by_place)
}

fn toe(figure: &Figure, leg: Limb) -> Option<usize> {
    let side = figure.joints[leg.end].words.side;
    let is_near = |joint: &usize| figure.span(leg.end, *joint).length() < 0.7 * leg.length(figure);
    let by_name = named::best(figure, named::all(figure, &[Part::Toe], side).filter(is_near));
    let children = figure.rig.children(Some(leg.end)).iter().copied();
    let by_place = children
        .filter(|joint| !figure.joints[*joint].words.is_helper())
        .max_by(|a, b| figure.span(leg.end, *a).length().total_cmp(&figure.span(leg.end, *b).length()));
    by_name.filter(|_| side.is_some()).or(by_place)
}
