//! Finds the joint whose travel a clip's root motion is.

use super::{
    heading::Turn,
    setting::{FAR, WIDE_TURN, axes, setting},
};
use crate::author::{
    ModelSource, RootMotionSource,
    bake::travel::Travel,
    check::{
        clips::ClipEntry,
        rig::Rig,
        takes::{BoundChannel, Property},
    },
    math::{Pose, wrapped},
};
use glam::{BVec3, DAffine3, DMat3, DVec3};

/// How far down the trunk the hips can be from the root bone.
const MAX_DEPTH: usize = 8;

/// The model's root joint, and those that may stand in for it in a clip.
pub(in crate::author::bake) struct RootJoint {
    pub usual: usize,
    /// Down the trunk from `usual`. There are none under a joint that the source names.
    lower: Vec<usize>,
}

impl RootJoint {
    pub fn named(joint: usize) -> RootJoint {
        RootJoint { usual: joint, lower: Vec::new() }
    }

    /// The highest joint of the trunk that some clip moves about, or failing that turns.
    ///
    /// In a rig with a root bone, a clip that stays in place then gives no travel, rather than the sway of its hips.
    pub fn find(source: &ModelSource, rig: &Rig, size: f64, entries: &[ClipEntry]) -> RootJoint {
        // Further down than the joints that carry most of the body, the trunk is only a limb.
        let top = rig.trunk().next().unwrap_or(0);
        let carries_body = |joint: &usize| rig.descendants[*joint] * 2 >= rig.descendants[top];
        if !entries.iter().any(|entry| entry.is_locomotion || setting(source, entry).is_some()) {
            return RootJoint::named(top);
        }
        let rest = rig.world(&rig.rest.joints);
        let mut travels = vec![false; rig.len()];
        let mut turns = vec![false; rig.len()];
        for footage in entries.iter().filter_map(|entry| entry.footage.as_ref()) {
            for bound in footage.channels.iter().filter(|bound| bound.channel.property() != Property::Weight) {
                let BoundChannel { target: joint, channel } = *bound;
                let mut changes = (1..channel.times.len()).map(|key| channel.key(key) - channel.key(0));
                let parent = rig.parents[joint].map_or(DMat3::IDENTITY, |parent| rest[parent].matrix3);
                match channel.property() {
                    Property::Translation => {
                        travels[joint] |= changes.any(|by| (parent * by.truncate()).length() > size / 1e3)
                    }
                    Property::Rotation => turns[joint] |= changes.any(|by| by.length() > 1e-3),
                    _ => {}
                }
            }
        }

        let highest = |flags: &Vec<bool>| rig.trunk().take_while(carries_body).find(|joint| flags[*joint]);
        let usual = [travels, turns].iter().find_map(highest).unwrap_or(top);
        let lower = rig.trunk().take_while(carries_body).skip_while(|joint| *joint != usual).skip(1);
        RootJoint { usual, lower: lower.take(MAX_DEPTH).collect() }
    }

    /// A lower joint, such as the hips, that carries the whole body away from the usual one between two poses.
    ///
    /// A walk that was keyed on the hips does. A lunge, a fall or sitting down doesn't: the feet stay, or the body tips.
    pub(super) fn stand_in(
        &self,
        rig: &Rig,
        size: f64,
        setting: &RootMotionSource,
        poses: [&Pose; 2],
    ) -> Option<usize> {
        if self.lower.is_empty() {
            return None;
        }
        let [before, after] = poses.map(|pose| rig.world(&pose.joints));
        let turn = |joint: usize| Turn::between(before[joint].matrix3, after[joint].matrix3);
        let travel = |joint: usize| Travel::between(&before[joint], &after[joint], turn(joint).yaw(), BVec3::TRUE);
        // How far a joint ends from where `travel` alone would have taken it.
        let miss = |joint: usize, travel: DAffine3, axes: BVec3| {
            let off = after[joint].translation - travel.transform_point3(before[joint].translation);
            DVec3::select(axes, off, DVec3::ZERO).length()
        };
        let usual = travel(self.usual);
        for &joint in &self.lower {
            let body = body_under(rig, joint, &before, size)?;
            let own = travel(joint);
            let goes_far = miss(joint, usual.matrix(), axes(setting)) > FAR * size;
            let turns_wide = setting.yaw && wrapped(own.yaw - usual.yaw).abs() > WIDE_TURN;
            let worst_miss = |travel: DAffine3| {
                body.iter().map(|&part| miss(part, travel, BVec3::new(true, setting.y, true))).fold(0.0, f64::max)
            };
            // A walk may end in another pose than it began in. A turn on the spot that does is a change of stance.
            let share = if goes_far { 0.5 } else { 0.2 };
            let explains_body = worst_miss(own.matrix()) <= worst_miss(usual.matrix()) * share;
            if (goes_far || turns_wide) && turn(joint).is_upright() && explains_body {
                return Some(joint);
            }
        }
        None
    }
}

/// A joint and all below it, unless the body stands on some other branch, as it does beside the spine.
fn body_under(rig: &Rig, top: usize, world: &[DAffine3], size: f64) -> Option<Vec<usize>> {
    let mut is_under = vec![false; rig.len()];
    for &joint in &rig.order {
        is_under[joint] = joint == top || rig.parents[joint].is_some_and(|parent| is_under[parent]);
    }
    let mut is_beside: Vec<_> = is_under.iter().map(|is_under| !is_under).collect();
    for above in rig.chain(Some(top)) {
        is_beside[above] = false;
    }
    let members = |flags: &[bool]| (0..rig.len()).filter(|joint| flags[*joint]).collect::<Vec<_>>();
    let lowest =
        |joints: &[usize]| joints.iter().map(|joint| world[*joint].translation.y).fold(f64::INFINITY, f64::min);
    let body = members(&is_under);
    (lowest(&body) <= lowest(&members(&is_beside)) + FAR * size).then_some(body)
}
