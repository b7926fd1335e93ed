//! Carries out a root motion plan on the poses of a clip, or of its twin.

use super::{
    heading::{Heading, Turn},
    plan::{LeadIn, Plan},
    setting::axes,
};
use crate::author::{
    bake::{baker::Baker, curves::Curves, mirror::Reflection, travel::Travel},
    check::rig::Rig,
    math::{Pose, Side, axis_angle},
};
use glam::{BVec3, DAffine3, DVec3};

/// The joints that are moved back to take travel out of a pose. Nothing above them moves, so that stays with the
/// character.
struct Carriers<'a> {
    rig: &'a Rig,
    joints: Vec<usize>,
}

impl<'a> Carriers<'a> {
    /// `moving` says whether each joint's own transform changes.
    fn new(rig: &'a Rig, joint: usize, mut moving: Vec<bool>) -> Carriers<'a> {
        let top = rig.chain(Some(joint)).filter(|joint| moving[*joint]).last().unwrap_or(joint);
        // Branches beside it, such as IK targets, travel with the body if they move at all.
        rig.spread_up(&mut moving);
        let mut joints = vec![top];
        for on_chain in rig.chain(Some(top)) {
            joints.extend(rig.children(rig.parents[on_chain]).iter().filter(|it| **it != on_chain && moving[**it]));
        }
        Carriers { rig, joints }
    }

    fn undo(&self, travel: Travel, pose: &mut Pose) {
        let back = travel.matrix().inverse();
        for &joint in &self.joints {
            let parent = self.rig.world_of(&pose.joints, self.rig.parents[joint]);
            let inverse = parent.inverse();
            // Under a parent of scale 0 there is nothing to see.
            if inverse.is_finite() {
                let up = inverse.transform_vector3(DVec3::Y).normalize() * parent.matrix3.determinant().signum();
                let local = &mut pose.joints[joint];
                local.translation = (inverse * back * parent).transform_point3(local.translation);
                local.rotation = axis_angle(up, -travel.yaw) * local.rotation;
            }
        }
    }
}

/// Takes the travel out of the poses of one clip or twin.
pub(in crate::author::bake) struct Extractor<'a> {
    lead_in: Option<(Carriers<'a>, Travel)>,
    carriers: Carriers<'a>,
    joint: usize,
    /// The joint's model-space matrix in the first frame, once the lead-in is undone.
    first: DAffine3,
    axes: BVec3,
    heading: Option<Heading>,
    /// The travel in each tick, if the plan is steady.
    steady: Option<DVec3>,
}

impl<'a> Extractor<'a> {
    pub fn new(baker: &Baker<'a>, plan: &Plan, curves: &Curves, twin: Option<&Reflection>) -> Extractor<'a> {
        let rig = baker.rig;
        let axes = axes(plan.setting);
        let partner = |joint: usize| twin.map_or(joint, |reflection| reflection.partner(joint));
        let carriers = |joint: usize, moving: &[bool]| {
            Carriers::new(rig, partner(joint), (0..rig.len()).map(|joint| moving[partner(joint)]).collect())
        };
        let pose_at = |tick: u32| baker.reflected(curves.at(tick, Side::After), twin);

        let lead_in = plan.lead_in.as_ref().map(|LeadIn { take_start, joint, moving, heading_at }| {
            let matrix = |pose: Pose| rig.world_of(&pose.joints, Some(partner(*joint)));
            let start = matrix(baker.reflected(take_start.clone(), twin));
            let yaw = heading_at.map_or(0.0, |tick| Turn::between(start.matrix3, matrix(pose_at(tick)).matrix3).yaw());
            (carriers(*joint, moving), Travel::between(&start, &matrix(pose_at(0)), yaw, axes))
        });

        let joint = partner(plan.joint);
        let matrix_at = |tick: u32| {
            let mut pose = pose_at(tick);
            if let Some((carriers, travel)) = &lead_in {
                carriers.undo(*travel, &mut pose);
            }
            rig.world_of(&pose.joints, Some(joint))
        };
        let first = matrix_at(0);
        let heading = plan.setting.yaw.then(|| Heading::new(&plan.tumbles, |tick| matrix_at(tick).matrix3));
        let played = curves.window.played;
        let steady =
            plan.is_steady.then(|| Travel::between(&first, &matrix_at(played), 0.0, axes).offset / f64::from(played));
        Extractor { lead_in, carriers: carriers(plan.joint, &plan.moving), joint, first, axes, heading, steady }
    }

    /// How far the clip's take has turned by the time that the clip starts. The clip is turned back by that.
    pub fn start_yaw(&self) -> f64 {
        self.lead_in.as_ref().map_or(0.0, |(_, travel)| travel.yaw)
    }

    /// Takes the travel since the first frame out of the pose at `tick`, and returns it.
    pub fn extract(&self, tick: u32, pose: &mut Pose) -> Travel {
        if let Some((carriers, travel)) = &self.lead_in {
            carriers.undo(*travel, pose);
        }
        let now = self.carriers.rig.world_of(&pose.joints, Some(self.joint));
        let yaw = self.heading.as_ref().map_or(0.0, |heading| heading.at(tick, now.matrix3));
        let travel = match self.steady {
            Some(velocity) => Travel { offset: velocity * f64::from(tick), yaw },
            None => Travel::between(&self.first, &now, yaw, self.axes),
        };
        self.carriers.undo(travel, pose);
        travel
    }
}
