//! Chooses how a clip's travel is taken out.

use super::{
    heading::{self, Tumbles, Turn},
    joint::RootJoint,
    setting::{FAR, WIDE_TURN, axes, setting},
};
use crate::author::{
    RootMotionSource,
    bake::{
        baker::Baker,
        curves::{Curves, Key},
        travel::Travel,
    },
    check::clips::{Base, ClipEntry, Footage},
    math::{Pose, Side},
};
use std::sync::LazyLock;

/// How one clip's travel is taken out.
pub(in crate::author::bake) struct Plan<'a> {
    pub(super) setting: &'a RootMotionSource,
    pub(super) joint: usize,
    /// Whether each joint's own transform changes in the clip.
    pub(super) moving: Vec<bool>,
    pub(super) tumbles: Tumbles,
    pub(super) lead_in: Option<LeadIn>,
    /// Whether only the mean velocity is taken out, which leaves the sway and the surge of each step in the poses.
    pub(super) is_steady: bool,
}

/// The travel of a take before a clip that is cut from it starts.
pub(super) struct LeadIn {
    pub(super) take_start: Pose,
    pub(super) joint: usize,
    /// Whether each joint's own transform changes, in the clip or from the take's start to the clip's.
    pub(super) moving: Vec<bool>,
    /// The clip's first tick at which the heading can be compared with the take's, if the take has turned.
    pub(super) heading_at: Option<u32>,
}

impl<'a> Baker<'a> {
    /// `None` for a clip with no root motion. `keys` are those of `curves`.
    pub(in crate::author::bake) fn plan_root_motion(
        &self,
        entry: &ClipEntry<'a>,
        of_model: &RootJoint,
        curves: &Curves,
        keys: &[Key],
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
        entry: &ClipEntry<'a>,
        of_model: &RootJoint,
        curves: &Curves,
        keys: &[Key],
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
        keys: &[Key],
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
