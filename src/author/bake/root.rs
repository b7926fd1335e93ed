//! Takes root motion out of poses, so that the track composed with what remains gives the original.

use crate::author::{
    ModelSource, RootMotionSource,
    check::{rig::Rig, roster::Entry, takes::Property},
    math::{Pose, turn},
};
use glam::{BVec3, DAffine3, DMat3, DVec3};
use std::f64::consts::TAU;

/// Where the character's frame is: turned about +Y, then moved.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Travel {
    pub offset: DVec3,
    pub yaw: f64,
}

impl Travel {
    pub fn matrix(self) -> DAffine3 {
        DAffine3::from_rotation_translation(turn(DVec3::Y, self.yaw), self.offset)
    }

    /// The same place, with whole turns added to bring its yaw nearest to `other`'s.
    pub fn near(self, other: Travel) -> Travel {
        Travel { yaw: self.yaw + ((other.yaw - self.yaw) / TAU).round() * TAU, ..self }
    }

    pub fn lerp(self, to: Travel, fraction: f64) -> Travel {
        Travel {
            offset: self.offset.lerp(to.offset, fraction),
            yaw: self.yaw + (to.near(self).yaw - self.yaw) * fraction,
        }
    }

    /// Where making the move from `earlier` to here once more leads.
    pub fn continued(self, earlier: Travel) -> Travel {
        let yaw = self.near(earlier).yaw - earlier.yaw;
        Travel { offset: self.offset + turn(DVec3::Y, yaw) * (self.offset - earlier.offset), yaw: self.yaw + yaw }
    }
}

/// The clip's root-motion setting, if it takes anything out.
pub(super) fn setting<'a>(source: &'a ModelSource, entry: &Entry<'a>) -> Option<&'a RootMotionSource> {
    let setting = entry.source?.root_motion.as_ref().or((!entry.additive).then_some(&source.root_motion))?;
    (setting.x || setting.y || setting.z || setting.yaw).then_some(setting)
}

/// The highest joint of the trunk that some clip moves about, or failing that turns.
///
/// One joint serves the whole model: in a rig with a root bone, a clip that stays in place then gives no travel,
/// rather than the sway of its hips.
pub(super) fn find_joint(source: &ModelSource, rig: &Rig, size: f64, entries: &[Entry]) -> usize {
    // Further down than the joints that carry most of the body, the trunk is only a limb.
    let top = rig.trunk().next().unwrap_or(0);
    let trunk: Vec<_> = rig.trunk().take_while(|joint| rig.descendants[*joint] * 2 >= rig.descendants[top]).collect();
    if !entries.iter().any(|entry| setting(source, entry).is_some()) {
        return top;
    }
    let rest = rig.world(&rig.rest.joints);
    let (mut travels, mut turns) = (vec![false; rig.len()], vec![false; rig.len()]);
    for footage in entries.iter().filter_map(|entry| entry.footage.as_ref()) {
        for bound in footage.channels.iter().filter(|bound| bound.channel.property() != Property::Weight) {
            let (joint, channel, stride) = (bound.target, bound.channel, bound.channel.stride());
            let key = |key: usize| channel.value(key * stride + stride / 2);
            let mut changes = (1..channel.times.len()).map(|at| key(at) - key(0));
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
    [travels, turns].iter().find_map(|flags| trunk.iter().copied().find(|joint| flags[*joint])).unwrap_or(top)
}

/// Takes one clip's travel out of its poses.
pub(super) struct Extractor<'a> {
    rig: &'a Rig,
    joint: usize,
    axes: BVec3,
    yaw: bool,
    /// The joint's model-space matrix in the first frame.
    first: DAffine3,
    /// The joints that are moved back. Nothing above them moves, so that stays with the character.
    carriers: Vec<usize>,
}

impl<'a> Extractor<'a> {
    /// `moving` says whether each joint's own transform changes in the clip.
    pub fn new(rig: &'a Rig, setting: &RootMotionSource, joint: usize, first: &Pose, mut moving: Vec<bool>) -> Self {
        let top = rig.chain(Some(joint)).filter(|joint| moving[*joint]).last().unwrap_or(joint);
        // Branches beside it, such as IK targets, travel with the body if they move at all.
        rig.spread_up(&mut moving);
        let mut carriers = vec![top];
        for on_chain in rig.chain(Some(top)) {
            carriers.extend(rig.children(rig.parents[on_chain]).iter().filter(|it| **it != on_chain && moving[**it]));
        }
        let (axes, first) = (BVec3::new(setting.x, setting.y, setting.z), rig.world_of(&first.joints, Some(joint)));
        Extractor { rig, joint, axes, yaw: setting.yaw, first, carriers }
    }

    /// The travel since the first frame.
    fn measure(&self, pose: &Pose) -> Travel {
        let now = self.rig.world_of(&pose.joints, Some(self.joint));
        let unscaled = |matrix: DMat3| {
            let [x, y, z] = [0, 1, 2].map(|axis| matrix.col(axis).normalize_or_zero());
            DMat3::from_cols(x, y, z)
        };
        // The twist about Y of the turn since the first frame, whichever way the joint's own axes point.
        let DMat3 { x_axis: x, z_axis: z, .. } = unscaled(now.matrix3) * unscaled(self.first.matrix3).transpose();
        let yaw = if self.yaw { libm::atan2(z.x - x.z, x.x + z.z) } else { 0.0 };
        let offset = now.translation - turn(DVec3::Y, yaw) * self.first.translation;
        Travel { offset: DVec3::select(self.axes, offset, DVec3::ZERO), yaw }
    }

    pub fn extract(&self, pose: &mut Pose) -> Travel {
        let travel = self.measure(pose);
        let back = travel.matrix().inverse();
        for &joint in &self.carriers {
            let parent = self.rig.world_of(&pose.joints, self.rig.parents[joint]);
            let (inverse, local) = (parent.inverse(), &mut pose.joints[joint]);
            // Under a parent of scale 0 there is nothing to see.
            if inverse.is_finite() {
                let up = inverse.transform_vector3(DVec3::Y).normalize() * parent.matrix3.determinant().signum();
                local.translation = (inverse * back * parent).transform_point3(local.translation);
                local.rotation = turn(up, -travel.yaw) * local.rotation;
            }
        }
        travel
    }
}
