//! Finds a hand's fingers.

use super::{limbs::Limb, named};
use crate::author::anatomy::{figure::Figure, words::BodyPart};

/// Up to three joints of each finger, from the thumb to the little finger.
pub(super) fn find(figure: &Figure, arm: Limb) -> [Vec<usize>; 5] {
    let mut fingers: [Vec<usize>; 5] = std::array::from_fn(|finger| by_name(figure, arm, finger));
    if fingers[1..].iter().all(Vec::is_empty) {
        by_place(figure, arm.end, &mut fingers);
    }
    for (finger, chain) in fingers.iter_mut().enumerate() {
        // A fourth joint is an end marker, or a metacarpal, which starts nearer to the wrist than to the knuckle.
        if finger > 0
            && chain.len() > 3
            && figure.span(arm.end, chain[0]).length() < figure.span(chain[0], chain[1]).length()
        {
            chain.remove(0);
        }
        chain.truncate(3);
    }
    fingers
}

fn by_name(figure: &Figure, arm: Limb, finger: usize) -> Vec<usize> {
    let side = figure.joints[arm.end].words.side;
    let part = BodyPart::Finger(finger);
    // Toes have the same names.
    let is_on_hand = |joint: &usize| {
        let words = &figure.joints[*joint].words;
        let is_near = figure.span(arm.end, *joint).length() < 0.6 * arm.length(figure);
        figure.is_under(*joint, arm.end) || is_near && side.is_some() && !words.has("foot") && !words.has("toe")
    };
    let first = named::best(figure, named::all(figure, &[part], side).filter(is_on_hand)).or_else(|| {
        // Some rigs give a finger no side.
        named::best(figure, named::all(figure, &[part], None).filter(|joint| figure.is_under(*joint, arm.end)))
    });
    let next = |joint: &usize| next_joint(figure, *joint).filter(|next| figure.joints[*next].words.part == Some(part));
    std::iter::successors(first, next).take(4).collect()
}

/// The thumb starts nearest the wrist, and the others follow by their distance from it.
fn by_place(figure: &Figure, hand: usize, fingers: &mut [Vec<usize>; 5]) {
    let starts = figure.rig.children(Some(hand)).iter().copied().filter(|first| fingers[0].first() != Some(first));
    let chain = |first| std::iter::successors(Some(first), |joint| next_joint(figure, *joint)).take(4).collect();
    let is_finger = |first: &usize| {
        let words = &figure.joints[*first].words;
        !words.is_helper() && (figure.rig.descendants[*first] > 1 || words.has("finger"))
    };
    let mut chains: Vec<Vec<usize>> = starts.filter(is_finger).map(chain).collect();
    let sort_from = |chains: &mut Vec<Vec<usize>>, from: usize| {
        // Metacarpals all start at the wrist, so the second joints tell more.
        let distance = |chain: &[usize]| figure.span(from, chain[1.min(chain.len() - 1)]).length();
        chains.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
    };
    if fingers[0].is_empty() && chains.len() > 1 {
        sort_from(&mut chains, hand);
        fingers[0] = chains.remove(0);
    }
    sort_from(&mut chains, fingers[0].last().copied().unwrap_or(hand));
    for (finger, chain) in fingers[1..].iter_mut().zip(chains) {
        *finger = chain;
    }
}

fn next_joint(figure: &Figure, joint: usize) -> Option<usize> {
    let children = figure.rig.children(Some(joint)).iter().copied();
    children.filter(|child| !figure.joints[*child].words.is_helper()).max_by_key(|it| figure.rig.descendants[*it])
}
