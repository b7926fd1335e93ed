//! Finds the hips, spine, neck and head that lie between a humanoid's limbs.

use super::{limbs::Limbs, named};
use crate::author::anatomy::{figure::Figure, words::BodyPart};

pub(super) struct Trunk {
    pub body_root: usize,
    pub hips: usize,
    pub spine: Vec<usize>,
    pub neck: Vec<usize>,
    pub head: Option<usize>,
}

pub(super) fn find(figure: &Figure, limbs: &Limbs) -> Option<Trunk> {
    let [left_arm, right_arm] = limbs.upper_arms();
    let head = named::best(figure, named::all(figure, &[BodyPart::Head], None)).or_else(|| unnamed_head(figure, limbs));
    let top = head.or_else(|| figure.common_ancestor(left_arm, right_arm))?;
    let hips = hips(figure, limbs, top)?;

    let is_pelvic = |joint: usize| figure.is_under(hips, joint) || figure.is_under(limbs.thighs()[0], joint);
    let column = figure.rig.chain(Some(top)).take_while(|joint| !is_pelvic(*joint));
    let mut spine: Vec<usize> = column.filter(|joint| Some(*joint) != head).collect();
    spine.reverse();
    // A Biped's arms hang from its neck, and Rigify's from none of the bones that deform.
    let by_name = spine.iter().position(|joint| figure.joints[*joint].words.part == Some(BodyPart::Neck));
    let by_arms = spine.iter().rposition(|joint| figure.is_under(left_arm, *joint)).map(|chest| chest + 1);
    let by_height = spine.iter().position(|joint| height(figure, limbs, *joint) > 0.0);
    let neck = spine.split_off(by_name.or(by_arms).or(by_height).unwrap_or(spine.len()));

    let stays_with_hips = |joint: &usize| {
        let info = &figure.joints[*joint];
        (info.is_bone || info.moves()) && is_near_hips(figure, limbs, *joint)
    };
    let body_root = figure.ancestors(hips).take_while(stays_with_hips).last().unwrap_or(hips);
    Some(Trunk { body_root, hips, spine, neck, head })
}

/// How far a joint is above the shoulders, in lengths of the torso.
fn height(figure: &Figure, limbs: &Limbs, joint: usize) -> f64 {
    let torso = limbs.torso(figure);
    (figure.position(joint) - figure.midpoint(limbs.upper_arms())).dot(torso) / torso.length_squared()
}

fn is_near_hips(figure: &Figure, limbs: &Limbs, joint: usize) -> bool {
    figure.position(joint).distance(figure.midpoint(limbs.thighs())) < 0.5 * limbs.leg_length(figure)
}

/// The joint that the legs hang from, or if they hang from none that could be the hips, the foot of the spine.
fn hips(figure: &Figure, limbs: &Limbs, top: usize) -> Option<usize> {
    let [left, right] = limbs.thighs();
    let could_be = |joint: &usize| is_near_hips(figure, limbs, *joint);
    let joins_spine = |joint: &usize| figure.common_ancestor(*joint, top).is_some_and(|fork| could_be(&fork));
    let fork = figure.common_ancestor(left, right).filter(could_be).filter(joins_spine);
    if let Some(fork) = fork.filter(|fork| figure.is_under(top, *fork) || !figure.joints[*fork].words.is_control) {
        // A Biped's legs hang from its first spine joint.
        let part = |joint: usize| figure.joints[joint].words.part;
        let pelvis = figure.rig.parents[fork].filter(|it| part(*it) == Some(BodyPart::Hip) && could_be(it));
        return Some(pelvis.filter(|_| part(fork) == Some(BodyPart::Spine)).unwrap_or(fork));
    }
    let near = figure.rig.chain(Some(top)).filter(could_be);
    near.max_by_key(|joint| (figure.is_body_bone(*joint), std::cmp::Reverse(figure.joints[*joint].depth)))
}

/// The last joint of the chain that rises from between the shoulders, short of hair, hats and end markers.
fn unnamed_head(figure: &Figure, limbs: &Limbs) -> Option<usize> {
    let [left, right] = limbs.upper_arms();
    let across = figure.span(right, left);
    let is_central = |joint: &usize| {
        let aside = (figure.position(*joint) - figure.midpoint([left, right])).dot(across) / across.length_squared();
        let info = &figure.joints[*joint];
        aside.abs() < 0.25 && info.is_bone && !info.words.is_helper() && height(figure, limbs, *joint) > 0.0
    };
    let by_height = |a: &usize, b: &usize| height(figure, limbs, *a).total_cmp(&height(figure, limbs, *b));
    let base = named::all(figure, &[BodyPart::Spine, BodyPart::Neck], None).filter(is_central).max_by(by_height);
    let above_base = (0..figure.len()).filter(|joint| base.is_none_or(|base| figure.is_under(*joint, base)));
    let crown = above_base.filter(is_central).max_by(by_height)?;

    let is_above_chest = |joint: &usize| !figure.is_under(left, *joint) && height(figure, limbs, *joint) > 0.0;
    let mut chain: Vec<usize> = figure.rig.chain(Some(crown)).take_while(is_above_chest).collect();
    chain.reverse();
    // Eyes and a jaw leave the head. Failing that, a neck's bones are shorter than the one that spans the skull.
    let forks = chain.iter().skip(1).copied().find(|joint| figure.rig.children(Some(*joint)).len() > 1);
    let spans_skull = |at: &usize| {
        figure.span(chain[*at], chain[at + 1]).length() > 1.3 * figure.span(chain[at - 1], chain[*at]).length()
    };
    let by_length = (1..chain.len().saturating_sub(1)).find(spans_skull).map(|at| chain[at]);
    forks.or(by_length).or(chain.get(2).or(chain.last()).copied())
}
