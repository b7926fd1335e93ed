//! Finds limbs without their names: as pairs of like chains that leave one joint.

use super::limbs::Limb;
use crate::author::anatomy::{
    figure::Figure,
    global::degrees_between,
    words::{LEFT, RIGHT},
};
use glam::DVec3;
use std::cmp::Reverse;

/// No limb has more joints in a row, and no hips or chest more children, than this.
const MAX_CHAIN: usize = 48;

/// Two chains that leave one joint, each from a child of it to a leaf.
struct ChainPair {
    fork: usize,
    chains: [Vec<usize>; 2],
}

/// The chains of like length that reach lowest.
pub(super) fn legs(figure: &Figure) -> Option<[Limb; 2]> {
    let depth = |leaf: usize| -figure.position(leaf).y;
    let found = chain_pairs(figure, &depth).into_iter().filter_map(|ChainPair { fork, chains }| {
        let legs = [leg(figure, &chains[0])?, leg(figure, &chains[1])?];
        let hang = legs.iter().all(|leg| figure.span(leg.end, fork).y > 0.25 * leg.length(figure));
        hang.then(|| (figure.midpoint(legs.map(|leg| leg.end)).y, legs))
    });
    let (_, mut legs) = found.min_by(|a, b| a.0.total_cmp(&b.0))?;
    if !first_is_left(figure, legs) {
        legs.swap(LEFT, RIGHT);
    }
    Some(legs)
}

/// The chains that leave the trunk to either side, above the hips. Hair leaves it higher, and wings have fewer joints.
pub(super) fn arms(figure: &Figure, legs: [Limb; 2]) -> Option<[Limb; 2]> {
    let centre = figure.midpoint(legs.map(|leg| leg.upper));
    let leg_length = legs[LEFT].length(figure);
    let mut along = vec![0.0; figure.len()];
    for &joint in &figure.rig.order {
        if let Some(parent) = figure.rig.parents[joint] {
            along[joint] = along[parent] + figure.span(parent, joint).length();
        }
    }
    let half_hips = figure.position(legs[LEFT].upper).distance(centre);
    let found = chain_pairs(figure, &|leaf| along[leaf]).into_iter().filter_map(|ChainPair { fork, chains }| {
        let arms = [arm(figure, &chains, 0, half_hips)?, arm(figure, &chains, 1, half_hips)?];
        let are_arms = arms.iter().all(|arm| {
            figure.position(arm.upper).y - centre.y > 0.2 * leg_length && arm.length(figure) > 0.3 * leg_length
        });
        let across = figure.span(arms[0].upper, arms[1].upper);
        let hips = figure.span(legs[0].upper, legs[1].upper);
        let are_abreast = (degrees_between(across, hips) - 90.0).abs() > 30.0;
        let rank = (figure.joints[fork].depth, Reverse(figure.rig.descendants[chains[0][0]]));
        (are_arms && are_abreast).then_some((rank, arms))
    });
    found.min_by_key(|(rank, _)| *rank).map(|(_, arms)| arms)
}

/// Every pair of sibling chains of like length. A chain runs to the leaf below it that scores highest.
fn chain_pairs(figure: &Figure, score: &dyn Fn(usize) -> f64) -> Vec<ChainPair> {
    // For each joint, the best leaf below it and the child that leads there.
    let mut best = vec![None::<(usize, usize)>; figure.len()];
    let counts = |joint: usize| !figure.joints[joint].words.is_control || figure.joints[joint].deforms;
    for &joint in figure.rig.order.iter().rev().filter(|joint| counts(**joint)) {
        let leaf = best[joint].map_or(joint, |(leaf, _)| leaf);
        if let Some(parent) = figure.rig.parents[joint]
            && best[parent].is_none_or(|(other, _)| score(leaf) > score(other))
        {
            best[parent] = Some((leaf, joint));
        }
    }
    let chain =
        |first: usize| std::iter::successors(Some(first), |joint| Some(best[*joint]?.1)).take(MAX_CHAIN).collect();
    let length = |chain: &[usize]| chain.windows(2).map(|bone| figure.span(bone[0], bone[1]).length()).sum::<f64>();
    let mut found = Vec::new();
    for fork in (0..figure.len()).filter(|fork| figure.rig.children(Some(*fork)).len() > 1) {
        let children = figure.rig.children(Some(fork)).iter().copied().filter(|child| counts(*child));
        let chains: Vec<Vec<usize>> = children.map(chain).filter(|it: &Vec<_>| it.len() >= 3).take(MAX_CHAIN).collect();
        for (at, first) in chains.iter().enumerate() {
            // A prop in one hand makes its chain longer.
            let alike = |second: &&Vec<usize>| {
                let shared = first.len().min(second.len()).min(4);
                let [a, b] = [first, second].map(|chain| length(&chain[..shared]));
                (a - b).abs() <= 0.1 * a.max(b)
            };
            let seconds = chains[at + 1..].iter().filter(alike);
            found.extend(seconds.map(|second| ChainPair { fork, chains: [first.clone(), second.clone()] }));
        }
    }
    found
}

fn leg(figure: &Figure, chain: &[usize]) -> Option<Limb> {
    let whole = figure.span(chain[0], chain[chain.len() - 1]).length();
    // A stub may lead out from the middle of the pelvis to the hip.
    let stub = figure.span(chain[0], chain[1]);
    let is_stub = chain.len() > 3
        && (stub.length() < 0.15 * whole || degrees_between(stub, DVec3::NEG_Y) > 40.0 && stub.length() < 0.3 * whole);
    two_bones(figure, &chain[usize::from(is_stub)..])
}

fn arm(figure: &Figure, chains: &[Vec<usize>; 2], side: usize, half_hips: f64) -> Option<Limb> {
    let chain = &chains[side];
    // Clavicles start closer together than the hips are, and upper arms don't.
    let is_wide = |(own, other): (&usize, &usize)| figure.span(*own, *other).length() > 1.8 * half_hips;
    let upper = chain.iter().zip(&chains[1 - side]).take(3).position(is_wide).unwrap_or(0);
    let is_palm = |joint: &usize| {
        figure.rig.children(Some(*joint)).iter().filter(|child| figure.rig.descendants[**child] > 1).count() >= 3
    };
    let last = chain.iter().skip(upper + 2).position(is_palm).map_or(chain.len() - 1, |at| at + upper + 2);
    two_bones(figure, &chain[upper..=last])
}

/// The two long bones of like length with which a chain starts. Either may have twist joints along it.
fn two_bones(figure: &Figure, chain: &[usize]) -> Option<Limb> {
    let is_one_bone = |joints: &[usize]| {
        let bone = figure.span(joints[0], joints[joints.len() - 1]);
        joints[1..joints.len() - 1].iter().all(|twist| {
            let offset = figure.span(joints[0], *twist);
            let share = offset.dot(bone) / bone.length_squared();
            (0.0..0.72).contains(&share) && offset.distance(bone * share) < 0.06 * bone.length()
        })
    };
    let mut best = None::<(f64, Limb)>;
    for lower in (1..chain.len().min(4)).filter(|lower| is_one_bone(&chain[..=*lower])) {
        for end in (lower + 1..chain.len().min(lower + 4)).filter(|end| is_one_bone(&chain[lower..=*end])) {
            let limb = Limb { upper: chain[0], lower: chain[lower], end: chain[end] };
            let evenness = limb.evenness(figure);
            // Each twist joint that has to be assumed makes it less likely.
            let score = limb.length(figure) * evenness * evenness / (1.0 + evenness) / (1.0 + 0.2 * (end - 2) as f64);
            if best.is_none_or(|(best, _)| score > best) {
                best = Some((score, limb));
            }
        }
    }
    best.map(|(_, limb)| limb)
}

/// Goes by names, then by where the toes point, and otherwise takes the figure to face +Z.
fn first_is_left(figure: &Figure, legs: [Limb; 2]) -> bool {
    if let Some(side) = figure.joints[legs[0].upper].words.side {
        return side == LEFT;
    }
    let forward = figure.span(legs[1].upper, legs[0].upper).cross(DVec3::Y);
    let toes: DVec3 = legs.iter().filter_map(|leg| foot(figure, *leg)).sum();
    let knees: DVec3 = legs.iter().map(|leg| figure.position(leg.lower) - figure.midpoint([leg.upper, leg.end])).sum();
    let noticeable = 0.03 * legs[0].length(figure) * forward.length();
    let hints = if figure.has_bind_pose { [toes, knees] } else { [knees, toes] };
    hints.iter().map(|hint| hint.dot(forward)).find(|ahead| ahead.abs() > noticeable).unwrap_or(forward.z) >= 0.0
}

/// From the ankle to the furthest joint of the foot.
fn foot(figure: &Figure, leg: Limb) -> Option<DVec3> {
    let children = figure.rig.children(Some(leg.end)).iter().map(|child| figure.span(leg.end, *child));
    children.max_by(|a, b| a.length().total_cmp(&b.length()))
}

/// Whether both feet clearly point away from the front that these legs, left and right, would give the figure.
pub(super) fn toes_point_back(figure: &Figure, legs: [Limb; 2]) -> bool {
    let up = figure.midpoint(legs.map(|leg| leg.upper)) - figure.midpoint(legs.map(|leg| leg.end));
    let forward = figure.span(legs[RIGHT].upper, legs[LEFT].upper).cross(up);
    legs.iter().all(|leg| foot(figure, *leg).is_some_and(|foot| degrees_between(foot, forward) > 120.0))
}
