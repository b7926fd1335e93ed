//! Finds a reduced joint set for a source that names none, and orders the joints so that it is a prefix.

use super::hull::Hull;
use crate::author::{ModelSource, check::rig::Rig, math::stretch};

/// A subtree is small if it reaches less than this share of the model's size: more than a finger, less than a hand.
pub(in crate::author) const SMALL: f64 = 1.0 / 16.0;

/// Whether each joint moves any vertex, itself or through a descendant.
pub(in crate::author) fn shows(rig: &Rig, hull: &Hull) -> Vec<bool> {
    let mut shows: Vec<_> = hull.boxes.iter().map(|extent| !extent.is_empty()).collect();
    rig.spread_up(&mut shows);
    shows
}

/// Whether each joint is kept: all but subtrees that reach less than the share `small` of the model's size and, if
/// there is a mesh, joints that move none of it.
pub(in crate::author) fn automatic(source: &ModelSource, rig: &Rig, hull: &Hull, small: f64) -> Vec<bool> {
    let world = rig.world(&rig.rest.joints);
    let from_parent = |joint: usize| Some(world[joint].translation.distance(world[rig.parents[joint]?].translation));
    let shows = shows(rig, hull);
    let mut reach: Vec<_> = (0..rig.len()).map(|joint| hull.reach(joint) * stretch(&world[joint].matrix3)).collect();
    for &joint in rig.order.iter().rev() {
        if let Some((parent, length)) = rig.parents[joint].zip(from_parent(joint)) {
            reach[parent] = reach[parent].max(length + reach[joint]);
        }
    }

    // The size of what a game hangs on a socket, or of a face with no mesh here, is unknown.
    let mut pinned = vec![false; rig.len()];
    for attachment in &source.attachments {
        pinned[attachment.joint] = true;
    }
    for morph in &source.morphs {
        pinned[morph.joint] = true;
    }
    rig.spread_up(&mut pinned);

    let mut kept = vec![true; rig.len()];
    let small = hull.size * small;
    let has_mesh = hull.has_mesh();
    for &joint in &rig.order {
        let Some((parent, length)) = rig.parents[joint].zip(from_parent(joint)) else { continue };
        let is_small = reach[joint] < small && length < small;
        // With no mesh a head is as small as a finger, but only fingers come in bunches.
        let is_minor =
            if has_mesh { is_small || !shows[joint] } else { is_small && rig.children(Some(parent)).len() > 3 };
        kept[joint] = kept[parent] && (pinned[joint] || !is_minor);
    }
    kept
}

/// The kept joints and then the others, each depth first, and how many are kept.
pub(in crate::author) fn reduced_first(rig: &Rig, kept: &[bool]) -> (Vec<usize>, usize) {
    let mut order = rig.depth_first();
    order.sort_by_key(|joint| !kept[*joint]);
    (order, kept.iter().filter(|kept| **kept).count())
}
