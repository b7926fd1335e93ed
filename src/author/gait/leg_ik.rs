//! Two-bone IK: bends a leg so that its foot comes to a given position.

use super::legs::Leg;
use crate::author::{check::rig::Rig, math::Pose};
use glam::{DQuat, DVec3};

/// Moves a leg's `contact` by `shift`, as far as it reaches. The foot points as it did, and a straight knee bends toward
/// `forward`.
pub(in crate::author) fn shift_foot(rig: &Rig, pose: &mut Pose, leg: &Leg, shift: DVec3, forward: DVec3) {
    let world = |pose: &Pose, joint: usize| rig.world_of(&pose.joints, Some(joint));
    let [hip, knee, ankle] = leg.joints.map(|joint| world(pose, joint).translation);
    let thigh = hip.distance(knee);
    let shin = knee.distance(ankle);
    let Some(down) = (ankle + shift - hip).try_normalize() else { return };
    let span = hip.distance(ankle + shift).min(thigh + shin).max((thigh - shin).abs());
    let bend = (knee - hip).reject_from(ankle - hip) + forward * (thigh / 100.0);
    let along = (thigh * thigh - shin * shin + span * span) / (2.0 * span);
    let out = (thigh * thigh - along * along).max(0.0).sqrt();
    let new_knee = hip + down * along + bend.reject_from_normalized(down).normalize_or_zero() * out;
    let new_ankle = hip + down * span;

    let [upper, lower, foot] = leg.joints;
    let tip = if leg.contact == foot { ankle + forward * shin } else { world(pose, leg.contact).translation };
    let own_tip = world(pose, foot).inverse().transform_point3(tip);
    aim(rig, pose, upper, knee, new_knee);
    aim(rig, pose, lower, world(pose, foot).translation, new_ankle);
    aim(rig, pose, foot, world(pose, foot).transform_point3(own_tip), tip + (new_ankle - ankle));
}

/// Turns `joint` by the least that takes the point `from`, which it carries, toward `to`. Both are in model space.
fn aim(rig: &Rig, pose: &mut Pose, joint: usize, from: DVec3, to: DVec3) {
    let to_parent = rig.world_of(&pose.joints, rig.parents[joint]).inverse();
    let local = &mut pose.joints[joint];
    let way = |point: DVec3| (to_parent.transform_point3(point) - local.translation).try_normalize();
    if let Some((from, to)) = way(from).zip(way(to)) {
        local.rotation = (DQuat::from_rotation_arc(from, to) * local.rotation).normalize();
    }
}
