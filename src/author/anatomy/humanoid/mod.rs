//! Finds a humanoid's parts in a skeleton.
//!
//! The limbs come first: from their names if those are common ones ([`named`]), and otherwise from the hierarchy and the
//! stance ([`shape`]). The hips, spine, head, toes and fingers are then found from where the limbs are.

mod fingers;
mod limbs;
mod named;
mod shape;
mod trunk;

pub(in crate::author) use limbs::{Limb, Limbs};

use super::{
    figure::Figure,
    global::degrees_between,
    words::{BodyPart, LEFT, RIGHT},
};
use glam::DVec3;

/// A skeleton's joints by anatomy. Pairs are left, then right, and chains start nearest the hips.
pub(in crate::author) struct Humanoid {
    pub limbs: Limbs,
    /// The joint that carries the body about: the hips, or a joint above them that stays with them. Its parent, if it
    /// has one, is the root.
    pub body_root: usize,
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
        Humanoid::with(figure, find_limbs(figure)?)
    }

    /// The humanoid that has these limbs, unless they can't be a humanoid's.
    pub fn with(figure: &Figure, limbs: Limbs) -> Option<Humanoid> {
        let joints = limbs.joints();
        let are_distinct = (1..joints.len()).all(|at| !joints[..at].contains(&joints[at]));
        let are_limbs = limbs.all().iter().all(|limb| limb.evenness(figure) > 0.25);
        // A beast's back is level. So may a person's be, in the first frame of a clip.
        let legs = figure.midpoint(limbs.thighs()) - figure.midpoint(limbs.feet());
        let is_beast = degrees_between(legs, limbs.torso(figure)) > 60.0
            && (figure.has_bind_pose || limbs.are_symmetric(figure, 0.01));
        if !are_distinct || !are_limbs || is_beast || limbs.leftward(figure) == DVec3::ZERO {
            return None;
        }
        let trunk::Trunk { body_root, hips, spine, neck, head } = trunk::find(figure, &limbs)?;
        let sides = [LEFT, RIGHT];
        Some(Humanoid {
            limbs,
            body_root,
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

    /// Each joint below the hips of its anatomy, after the one that it hangs from in a body: `(joint, above)`. The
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

fn find_limbs(figure: &Figure) -> Option<Limbs> {
    let mut legs = named::legs(figure).or_else(|| shape::legs(figure))?;
    // A mirrored rig has its left leg on its right.
    if figure.has_bind_pose && shape::toes_point_back(figure, legs) {
        legs.swap(LEFT, RIGHT);
    }
    let mut arms = named::arms(figure).or_else(|| shape::arms(figure, legs))?;
    let across = |[left, right]: [Limb; 2]| figure.span(right.upper, left.upper);
    if across(arms).dot(across(legs)) < 0.0 {
        arms.swap(LEFT, RIGHT);
    }
    Some(Limbs { legs, arms })
}

fn clavicle(figure: &Figure, arm: Limb, other: Limb) -> Option<usize> {
    let side = figure.joints[arm.upper].words.side;
    let by_name = [BodyPart::Clavicle, BodyPart::Shoulder].into_iter().find_map(|part| {
        named::best(figure, named::all(figure, &[part], side).filter(|joint| !figure.is_under(*joint, arm.upper)))
    });
    let own = figure.ancestors(arm.upper).take_while(|joint| !figure.is_under(other.upper, *joint));
    let by_place = own.filter(|joint| !figure.joints[*joint].words.is_helper()).last();
    by_name.filter(|_| side.is_some()).or(by_place)
}

fn toe(figure: &Figure, leg: Limb) -> Option<usize> {
    let side = figure.joints[leg.end].words.side;
    let is_near = |joint: &usize| figure.span(leg.end, *joint).length() < 0.7 * leg.length(figure);
    let by_name = named::best(figure, named::all(figure, &[BodyPart::Toe], side).filter(is_near));
    let children = figure.rig.children(Some(leg.end)).iter().copied();
    let by_place = children
        .filter(|joint| !figure.joints[*joint].words.is_helper())
        .max_by(|a, b| figure.span(leg.end, *a).length().total_cmp(&figure.span(leg.end, *b).length()));
    by_name.filter(|_| side.is_some()).or(by_place)
}
