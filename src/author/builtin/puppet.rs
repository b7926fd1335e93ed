//! One pose of the humanoid, and the handles that an animator would pose it with.
//!
//! Feet are placed on the ground and the legs follow by inverse kinematics, so a planted foot can't slide whatever the
//! hips do. Pose the trunk first, then the limbs. The sums are in `f64`, which glam does without SIMD, so they round
//! alike everywhere.

use super::{
    curve::{pitch, roll, yaw},
    rig::{BALL, CHEST, FINGERS, HEAD, HEEL, HIPS, JOINTS, Limb, NECK, RestJoint, SPINE, Side, UPPER_CHEST},
};
use glam::{DMat3, DQuat, DVec3};

/// Each joint's transform relative to its parent.
pub(super) struct Puppet<'a> {
    rig: &'a [RestJoint],
    pub offsets: [DVec3; JOINTS],
    pub rotations: [DQuat; JOINTS],
}

/// Where a foot is, in model space.
#[derive(Clone, Copy)]
pub(super) struct Foot {
    pub ankle: DVec3,
    /// Degrees to the left.
    pub heading: f64,
    /// Degrees that the heel is raised; below 0 the toes are.
    pub tilt: f64,
    /// Degrees that the toes bend up.
    pub toes: f64,
}

impl Foot {
    /// A foot whose print has its heel at `heel`. It rocks on that heel, or on the ball with the toes flat.
    pub fn planted(heel: DVec3, heading: f64, tilt: f64) -> Foot {
        let pivot = if tilt < 0.0 { HEEL } else { BALL };
        let ankle = heel + yaw(heading) * (pivot - HEEL - pitch(tilt) * pivot);
        Foot { ankle, heading, tilt, toes: tilt.max(0.0) }
    }
}

impl<'a> Puppet<'a> {
    pub fn at_rest(rig: &'a [RestJoint]) -> Puppet<'a> {
        let offset = |joint: usize| rig[joint].position - rig[joint].parent.map_or(DVec3::ZERO, |up| rig[up].position);
        Puppet { rig, offsets: std::array::from_fn(offset), rotations: [DQuat::IDENTITY; JOINTS] }
    }

    /// A joint's position and rotation in model space.
    pub fn placement(&self, joint: usize) -> (DVec3, DQuat) {
        let (position, rotation) = self.parent_placement(joint);
        (position + rotation * self.offsets[joint], rotation * self.rotations[joint])
    }

    fn parent_placement(&self, joint: usize) -> (DVec3, DQuat) {
        self.rig[joint].parent.map_or((DVec3::ZERO, DQuat::IDENTITY), |parent| self.placement(parent))
    }

    /// Gives a joint this rotation in model space.
    fn orient(&mut self, joint: usize, rotation: DQuat) {
        self.rotations[joint] = (self.parent_placement(joint).1.inverse() * rotation).normalize();
    }

    /// Places the hips relative to the root, and spreads the turn to the chest and head along the spine and neck.
    pub fn trunk(&mut self, position: DVec3, hips: DQuat, chest: DQuat, head: DQuat) {
        self.offsets[HIPS] = position;
        self.rotations[HIPS] = hips;
        let between = |from: DQuat, to: DQuat, share: f64| (from * (1.0 - share) + to * share).normalize();
        self.orient(SPINE, between(hips, chest, 0.35));
        self.orient(CHEST, between(hips, chest, 0.7));
        self.orient(UPPER_CHEST, chest);
        self.orient(NECK, between(chest, head, 0.5));
        self.orient(HEAD, head);
    }

    /// Puts a foot in its place, with the knee over the toes.
    pub fn leg(&mut self, side: Side, foot: Foot) {
        // Some of it upward, so that the knee still has a way to point when the leg is held out in front.
        let knee = yaw(foot.heading) * DVec3::Z + self.rotations[HIPS] * DVec3::Z * 0.4;
        self.reach(side.joint(Limb::Thigh), foot.ankle, knee);
        self.orient(side.joint(Limb::Foot), yaw(foot.heading) * pitch(foot.tilt));
        self.rotations[side.joint(Limb::Toe)] = pitch(-foot.toes);
    }

    /// Swings an arm `forward` and `out` from the chest and bends its elbow, all in degrees.
    pub fn arm(&mut self, side: Side, forward: f64, out: f64, elbow: f64) {
        self.rotations[side.joint(Limb::Shoulder)] = yaw(-0.12 * forward * side.sign());
        let twist = yaw(-0.15 * elbow * side.sign());
        self.rotations[side.joint(Limb::UpperArm)] = pitch(-forward) * roll(out * side.sign()) * twist;
        self.rotations[side.joint(Limb::Forearm)] = pitch(-elbow);
    }

    /// Curls the fingers, from 0 (straight) to 1 (a fist).
    pub fn grip(&mut self, side: Side, amount: f64) {
        let curl = |degrees: f64| roll(-degrees * amount * side.sign());
        for (bone, degrees) in [80.0, 95.0, 60.0].into_iter().enumerate() {
            self.rotations[side.knuckle(0, bone)] = curl(0.3 * degrees) * pitch(20.0 * amount * bone as f64);
            for finger in 1..FINGERS.len() {
                self.rotations[side.knuckle(finger, bone)] = curl(degrees);
            }
        }
    }

    /// Two-bone inverse kinematics: the joint after the next from `upper` goes to `target`, or as near as it reaches,
    /// with the middle joint pointing toward `pole`.
    fn reach(&mut self, upper: usize, target: DVec3, pole: DVec3) {
        let first = self.offsets[upper + 1].length();
        let second = self.offsets[upper + 2].length();
        let start = self.placement(upper).0;
        let along = (target - start).normalize();
        let distance = (target - start).length().min(first + second);
        let hinge = pole.cross(along).normalize();
        let ahead = (first * first - second * second + distance * distance) / (2.0 * distance);
        let aside = (first * first - ahead * ahead).max(0.0).sqrt();
        let middle = along * ahead + along.cross(hinge) * aside;
        for (joint, bone) in [(upper, middle), (upper + 1, along * distance - middle)] {
            let up = -bone.normalize();
            self.orient(joint, DQuat::from_mat3(&DMat3::from_cols(hinge, up, hinge.cross(up))));
        }
    }
}
