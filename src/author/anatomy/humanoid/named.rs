//! Finds limbs by their names, wherever they are in the hierarchy.

use super::limbs::Limb;
use crate::author::anatomy::{
    figure::Figure,
    words::{BodyPart, LEFT, RIGHT},
};
use std::cmp::Reverse;

/// The joints on a side that are named as one of these parts, other than controls and end markers.
pub(super) fn all<'a>(
    figure: &'a Figure,
    parts: &'a [BodyPart],
    side: Option<usize>,
) -> impl Iterator<Item = usize> + 'a {
    (0..figure.len()).filter(move |joint| {
        let words = &figure.joints[*joint].words;
        words.side == side && words.part.is_some_and(|part| parts.contains(&part)) && !words.is_helper()
    })
}

/// Of joints that are named alike, the one that starts the bone: the rest are twist joints and the like.
pub(super) fn best(figure: &Figure, joints: impl Iterator<Item = usize>) -> Option<usize> {
    joints.min_by_key(|joint| {
        (Reverse(figure.joints[*joint].is_bone), Reverse(figure.rig.descendants[*joint]), figure.joints[*joint].depth)
    })
}

pub(super) fn legs(figure: &Figure) -> Option<[Limb; 2]> {
    let leg = |side| {
        let foot = first_of(figure, &[BodyPart::Foot], side)?;
        limb(
            figure,
            first_of(figure, &[BodyPart::Thigh, BodyPart::Leg, BodyPart::Hip], side)?,
            &[BodyPart::Shin, BodyPart::Leg],
            foot,
        )
    };
    Some([leg(LEFT)?, leg(RIGHT)?])
}

pub(super) fn arms(figure: &Figure) -> Option<[Limb; 2]> {
    let arm = |side| {
        // Where a rig has both, a hand with nothing below it stands for the fingers.
        let hand = first_of(figure, &[BodyPart::Hand], side).filter(|hand| figure.rig.descendants[*hand] > 1);
        let hand = hand.or_else(|| first_of(figure, &[BodyPart::Wrist, BodyPart::Hand, BodyPart::Palm], side))?;
        let upper = first_of(figure, &[BodyPart::UpperArm, BodyPart::Arm, BodyPart::Shoulder], side)?;
        limb(figure, upper, &[BodyPart::Forearm, BodyPart::Arm], hand)
    };
    Some([arm(LEFT)?, arm(RIGHT)?])
}

/// The best joint of the first of these parts that the side has.
fn first_of(figure: &Figure, parts: &[BodyPart], side: usize) -> Option<usize> {
    parts.iter().find_map(|part| best(figure, all(figure, &[*part], Some(side))))
}

/// The limb between two joints, with its knee or elbow: the joint of these parts that is nearest to halfway.
fn limb(figure: &Figure, upper: usize, middle: &[BodyPart], end: usize) -> Option<Limb> {
    let rank = |limb: &Limb| {
        let is_between = figure.is_under(limb.lower, upper) && figure.is_under(end, limb.lower);
        (is_between, figure.joints[limb.lower].is_bone)
    };
    all(figure, middle, figure.joints[upper].words.side)
        .map(|lower| Limb { upper, lower, end })
        .filter(|limb| limb.evenness(figure) > 0.25)
        .max_by(|a, b| rank(a).cmp(&rank(b)).then(a.evenness(figure).total_cmp(&b.evenness(figure))))
}
