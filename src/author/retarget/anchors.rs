//! Joints that hang from something other than their parent, and the order in which that makes joints be posed.

use super::layout::Layout;
use crate::author::anatomy::figure::Figure;
use glam::DVec3;

/// Which joints need a rule: those that follow something, and their ancestors.
fn ruled(own: &Figure, layout: &Layout) -> Vec<bool> {
    let follows = |joint: usize| {
        let part = &layout.joint_layouts[joint];
        layout.matches.other(joint).is_some() || part.between.is_some() || part.anchor.is_some() || part.is_rigid
    };
    let mut ruled: Vec<bool> = (0..own.len()).map(follows).collect();
    for anchor in layout.joint_layouts.iter().filter_map(|part| part.anchor) {
        ruled[anchor] = true;
    }
    own.rig.spread_up(&mut ruled);
    ruled
}

/// Anchors the joints that deform the mesh but don't hang from the body, such as a paw on an IK target or a face under
/// a rig's controls, each to the nearest bone. Otherwise the body would walk away from them.
pub(super) fn anchor_detached(own: &Figure, layout: &mut Layout) {
    let ruled = ruled(own, layout);
    let mut is_in_body = vec![false; own.len()];
    let mut is_settled = vec![false; own.len()];
    let mut bones = Vec::new();
    let mut detached = Vec::new();
    for &joint in &own.rig.order {
        let parent = own.rig.parents[joint];
        let above = layout.joint_layouts[joint].anchor.or(parent.filter(|parent| is_in_body[*parent]));
        is_in_body[joint] = joint == layout.body_root || above.is_some();
        is_settled[joint] = is_in_body[joint] || parent.is_some_and(|parent| is_settled[parent]);
        if ruled[joint] && is_in_body[joint] {
            bones.push([joint, joint]);
            bones.extend(above.map(|above| [above, joint]));
        }
        // What lies at the origin is a base or a shadow.
        let is_root = own.is_under(layout.body_root, joint) || own.position(joint).length() <= 0.02 * own.size;
        if !is_settled[joint] && !is_root && own.joints[joint].deforms {
            detached.push(joint);
            is_settled[joint] = true;
        }
    }
    for loose in detached {
        let distance = |[from, to]: &[usize; 2]| {
            let bone = own.span(*from, *to);
            let offset = own.span(*from, loose);
            let along =
                if *from == *to || bone == DVec3::ZERO { 0.0 } else { offset.dot(bone) / bone.length_squared() };
            // Past the end of a bone, the next one is the better anchor.
            offset.distance(bone * along.clamp(0.0, 0.99))
        };
        let others = bones.iter().filter(|bone| !own.is_under(bone[0], loose));
        let nearest = others.min_by(|a, b| distance(a).total_cmp(&distance(b)));
        layout.joint_layouts[loose].anchor =
            nearest.filter(|bone| distance(bone) < 0.15 * own.size).map(|bone| bone[0]);
    }
}

/// The joints that need a rule, each after its parent and its anchor. An anchor that would close a circle is dropped.
pub(super) fn order(own: &Figure, layout: &mut Layout) -> Vec<usize> {
    let ruled = ruled(own, layout);
    let mut waiting: Vec<usize> = own.rig.order.iter().copied().filter(|joint| ruled[*joint]).collect();
    let mut is_done = vec![false; own.len()];
    let mut order = Vec::new();
    while let Some(&first) = waiting.first() {
        let done_before = order.len();
        waiting.retain(|&joint| {
            is_done[joint] =
                [own.rig.parents[joint], layout.joint_layouts[joint].anchor].iter().flatten().all(|it| is_done[*it]);
            order.extend(is_done[joint].then_some(joint));
            !is_done[joint]
        });
        if order.len() == done_before {
            layout.joint_layouts[first].anchor = None;
        }
    }
    order
}
