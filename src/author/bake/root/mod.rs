//! Takes root motion out of poses, so that the track composed with what remains gives the original.
//!
//! A [`Plan`] holds the choices for one clip: whose travel it is, where that joint overturns, and whether the clip must
//! first be brought back to where its take starts. An [`Extractor`] carries them out on the clip, or on its twin.

mod heading;
mod joint;

pub(super) use joint::RootJoint;

use super::{baker::Baker, curves::Curves, mirror::Reflection};
use crate::author::{
    ModelSource, RootMotionSource,
    check::{
        rig::Rig,
        roster::{Base, Entry, Footage},
    },
    math::{Pose, Side, turn},
};
use glam::{BVec3, DAffine3, DVec3};
use heading::{Heading, Tumbles, Turn};
use std::{f64::consts::TAU, sync::LazyLock};

/// A share of the model's size that is more than hips sway.
pub(super) const FAR: f64 = 1.0 / 8.0;
/// An angle in radians that is more than hips twist.
const WIDE_TURN: f64 = 0.5;

/// Where the character's frame is: turned about +Y, then moved.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Travel {
    pub offset: DVec3,
    pub yaw: f64,
}

impl Travel {
    /// The travel on `axes` that takes a joint from one model-space matrix to another, if it turns by `yaw`.
    fn between(from: &DAffine3, to: &DAffine3, yaw: f64, axes: BVec3) -> Travel {
        let offset = to.translation - turn(DVec3::Y, yaw) * from.translation;
        Travel { offset: DVec3::select(axes, offset, DVec3::ZERO), yaw }
    }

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
fn setting<'a>(source: &'a ModelSource, entry: &Entry<'a>) -> Option<&'a RootMotionSource> {
    let setting = entry.source?.root_motion.as_ref().or((!entry.additive).then_some(&source.root_motion))?;
    (setting.x || setting.y || setting.z || setting.yaw).then_some(setting)
}

fn axes(setting: &RootMotionSource) -> BVec3 {
    BVec3::new(setting.x, setting.y, setting.z)
}

/// How one clip's travel is taken out.
pub(super) struct Plan<'a> {
    setting: &'a RootMotionSource,
    joint: usize,
    /// Whether each joint's own transform changes in the clip.
    moving: Vec<bool>,
    tumbles: Tumbles,
    lead_in: Option<LeadIn>,
    /// Whether only the mean velocity is taken out, which leaves the sway and the surge of each step in the poses.
    is_steady: bool,
}

/// The travel of a take before a clip that is cut from it starts.
struct LeadIn {
    take_start: Pose,
    joint: usize,
    /// Whether each joint's own transform changes, in the clip or from the take's start to the clip's.
    moving: Vec<bool>,
    /// The clip's first tick at which the heading can be compared with the take's, if the take has turned.
    heading_at: Option<u32>,
}

impl<'a> Baker<'a> {
    /// `None` for a clip with no root motion. `keys` are those of `curves`.
    pub(super) fn plan_root_motion(
        &self,
        entry: &Entry<'a>,
        of_model: &RootJoint,
        curves: &Curves,
        keys: &[(u32, bool)],
    ) -> Option<Plan<'a>> {
        static GROUND: LazyLock<RootMotionSource> = LazyLock::new(RootMotionSource::ground);
        let own = setting(self.source, entry);
        // A locomotion blend carries the character, so a clip of its that travels has to stay in place.
        if entry.is_locomotion && !entry.additive && !own.is_some_and(|own| own.x || own.z) {
            let travels = |plan: &Plan| {
                let place =
                    |tick| self.rig.world_of(&curves.at(tick, Side::After).joints, Some(plan.joint)).translation;
                (place(curves.window.played) - place(0)).with_y(0.0).length() > FAR * self.hull.size
            };
            if let Some(plan) = self.plan(&GROUND, entry, of_model, curves, keys).filter(travels) {
                return Some(Plan { is_steady: true, ..plan });
            }
        }
        self.plan(own?, entry, of_model, curves, keys)
    }

    fn plan(
        &self,
        setting: &'a RootMotionSource,
        entry: &Entry<'a>,
        of_model: &RootJoint,
        curves: &Curves,
        keys: &[(u32, bool)],
    ) -> Option<Plan<'a>> {
        let named = entry.root_joint.map(RootJoint::named);
        let root = named.as_ref().unwrap_or(of_model);
        let stand_in = |from: &Pose, to: &Pose| root.stand_in(self.rig, self.hull.size, setting, [from, to]);
        let ends = [0, curves.window.played].map(|tick| curves.at(tick, Side::After));
        let lower = stand_in(&ends[0], &ends[1]);
        let joint = lower.unwrap_or(root.usual);

        let keeps_offset = setting.keep_offset.or(self.source.root_motion.keep_offset).unwrap_or(false);
        // An additive clip's reference frame is as far along the take as the clip is.
        let stays = keeps_offset || matches!(entry.base, Some(Base::At(..)));
        let footage = entry.footage.as_ref()?;
        let lead_in = footage.window.take_start().filter(|_| !stays).and_then(|window| {
            let take_start = Curves::new(&Footage { window, ..footage.clone() }, &self.rig.rest).at(0, Side::After);
            let lower = lower.or_else(|| ends.iter().find_map(|end| stand_in(&take_start, end)));
            self.lead_in(setting, lower.unwrap_or(root.usual), take_start, &ends, curves, keys)
        });
        let tumbles = match setting.yaw {
            true => Tumbles::find(&heading::orientations(self.rig, curves, keys, joint)),
            false => Tumbles::default(),
        };
        Some(Plan { setting, joint, moving: curves.moving_joints(), tumbles, lead_in, is_steady: false })
    }

    /// `None` if the clip, whose first and last poses are `ends`, stands where its take starts already.
    fn lead_in(
        &self,
        setting: &RootMotionSource,
        joint: usize,
        take_start: Pose,
        ends: &[Pose; 2],
        curves: &Curves,
        keys: &[(u32, bool)],
    ) -> Option<LeadIn> {
        let matrix = |pose: &Pose| self.rig.world_of(&pose.joints, Some(joint));
        let start = matrix(&take_start);
        // All that a root bone does is travel, and it is on the ground. Hips also sway and twist in place.
        let slack = if start.translation.y.abs() < FAR * self.hull.size { 0.0 } else { 1.0 };
        let distance = |pose: &Pose| Travel::between(&start, &matrix(pose), 0.0, axes(setting)).offset.length();
        let has_moved = ends.iter().any(|end| distance(end) > slack * FAR * self.hull.size);

        let mut heading_at = None;
        if setting.yaw {
            let orientations = heading::orientations(self.rig, curves, keys, joint).into_iter();
            let mut turns = orientations
                .map(|(tick, orientation)| (tick, Turn::between(start.matrix3, orientation)))
                .filter(|(_, turn)| !turn.is_overturned());
            let first = turns.next();
            let has_turned =
                first.into_iter().chain(turns.next_back()).any(|(_, it)| it.yaw().abs() > slack * WIDE_TURN);
            heading_at = first.filter(|_| has_turned).map(|(tick, _)| tick);
        }

        let mut moving = curves.moving_joints();
        for (moves, (then, now)) in moving.iter_mut().zip(take_start.joints.iter().zip(&ends[0].joints)) {
            *moves |= then != now;
        }
        (has_moved || heading_at.is_some()).then_some(LeadIn { take_start, joint, moving, heading_at })
    }
}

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
                local.rotation = turn(up, -travel.yaw) * local.rotation;
            }
        }
    }
}

/// Takes the travel out of the poses of one clip or twin.
pub(super) struct Extractor<'a> {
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
