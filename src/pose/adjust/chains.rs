//! Which joints an adjustment moves: a humanoid's own, or any that the game names.

use super::values::{direction, in_range};
use crate::{error::Result, pose::joint_ref::JointRef};
use glam::Vec3;
use std::f32::consts::{FRAC_PI_2, FRAC_PI_4, PI};

/// The joint that looks, the joints above it that help, and how far they go.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Gaze<'a> {
    /// The joint, and the way that it faces at rest in model space. `None` for a humanoid's head.
    pub(super) joint: Option<(JointRef<'a>, Vec3)>,
    /// `None` for the usual spread.
    pub(super) spread: Option<&'a [(JointRef<'a>, f32)]>,
    pub(super) yaw: f32,
    pub(super) pitch: f32,
}

impl<'a> Gaze<'a> {
    /// A humanoid's head. Of each turn, its spine makes 3 parts, its neck 3 and the head itself 4.
    pub const HEAD: Gaze<'static> = Gaze { joint: None, spread: None, yaw: FRAC_PI_2, pitch: PI / 3.0 };

    /// Any joint, such as an eye, a turret or a beast's head. In the rest pose it faces `forward`, in model space, and +Y is
    /// up. It turns alone, unless the turn is [`spread`](Self::spread).
    pub fn of(joint: impl Into<JointRef<'a>>, forward: Vec3) -> Gaze<'a> {
        Gaze { joint: Some((joint.into(), forward)), ..Gaze::HEAD }
    }

    /// Has each of these ancestors of the joint make a share of the turn. The joint itself makes the rest.
    pub fn spread(self, shares: &'a [(JointRef<'a>, f32)]) -> Gaze<'a> {
        Gaze { spread: Some(shares), ..self }
    }

    /// How far the joint may turn from where the clip has it: to either side (up to π), and up or down (up to π/2). They
    /// are 90° and 60° unless set.
    pub const fn limits(self, yaw: f32, pitch: f32) -> Gaze<'a> {
        Gaze { yaw, pitch, ..self }
    }

    pub(super) fn check(&self) -> Result<()> {
        in_range("a gaze's limit to the side", self.yaw, 0.0, PI)?;
        in_range("a gaze's limit up and down", self.pitch, 0.0, FRAC_PI_2)?;
        if let Some((_, forward)) = self.joint {
            direction("a gaze's forward direction", forward)?;
        }
        let shares = self.spread.unwrap_or_default().iter().map(|(_, share)| *share);
        shares.clone().try_for_each(|share| in_range("a joint's share of a gaze", share, 0.0, 1.0))?;
        // Shares that are meant to make 1 may pass it by rounding.
        let sum: f32 = shares.sum();
        in_range("the sum of a gaze's shares", if sum < 1.000_01 { 1.0 } else { sum }, 0.0, 1.0)
    }
}

/// An arm or a leg: two bones, with an elbow or a knee between them.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Limb<'a> {
    pub(super) joints: LimbRef<'a>,
    pub(super) bend: Option<Vec3>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum LimbRef<'a> {
    /// A humanoid's left (0) or right (1).
    Leg(usize),
    Arm(usize),
    Named([JointRef<'a>; 3]),
}

impl<'a> Limb<'a> {
    /// A humanoid's left leg.
    pub const LEFT_LEG: Limb<'static> = Limb { joints: LimbRef::Leg(0), bend: None };
    /// A humanoid's right leg.
    pub const RIGHT_LEG: Limb<'static> = Limb { joints: LimbRef::Leg(1), bend: None };
    /// A humanoid's left arm.
    pub const LEFT_ARM: Limb<'static> = Limb { joints: LimbRef::Arm(0), bend: None };
    /// A humanoid's right arm.
    pub const RIGHT_ARM: Limb<'static> = Limb { joints: LimbRef::Arm(1), bend: None };

    /// The joints at the hip, knee and ankle, or at the shoulder, elbow and wrist. Each must hang from the one before,
    /// directly or through others.
    pub fn of(
        upper: impl Into<JointRef<'a>>,
        lower: impl Into<JointRef<'a>>,
        end: impl Into<JointRef<'a>>,
    ) -> Limb<'a> {
        Limb { joints: LimbRef::Named([upper.into(), lower.into(), end.into()]), bend: None }
    }

    /// Says which way the knee or elbow sticks out when it bends from the rest pose, in model space. Only a limb that
    /// is straight at rest, and is not one of a humanoid's, needs this.
    pub const fn bending_toward(self, direction: Vec3) -> Limb<'a> {
        Limb { bend: Some(direction), ..self }
    }

    pub(super) fn check(&self) -> Result<()> {
        self.bend.map_or(Ok(()), |bend| direction("the direction that a limb bends toward", bend).map(drop))
    }
}

/// Two legs, the joint that carries them, and how far they follow the ground.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Legs<'a> {
    /// `None` for a humanoid's.
    pub(super) hips: Option<JointRef<'a>>,
    pub(super) limbs: [Limb<'a>; 2],
    pub(super) step: f32,
    pub(super) tilt: f32,
}

impl<'a> Legs<'a> {
    /// A humanoid's.
    pub const HUMANOID: Legs<'static> =
        Legs { hips: None, limbs: [Limb::LEFT_LEG, Limb::RIGHT_LEG], step: 0.75, tilt: FRAC_PI_4 };

    /// Any two legs. Both must hang from `hips`, which is the joint that moves up and down.
    pub fn of(hips: impl Into<JointRef<'a>>, left: Limb<'a>, right: Limb<'a>) -> Legs<'a> {
        Legs { hips: Some(hips.into()), limbs: [left, right], ..Legs::HUMANOID }
    }

    /// How far above or below y = 0 a foot follows the ground, in lengths of its leg (up to 10), and how steep a slope it
    /// tilts to (up to 80°). They are 0.75 and 45° unless set.
    pub const fn limits(self, step: f32, tilt: f32) -> Legs<'a> {
        Legs { step, tilt, ..self }
    }

    pub(super) fn check(&self) -> Result<()> {
        in_range("the limit of a foot's step", self.step, 0.0, 10.0)?;
        in_range("the limit of a foot's tilt", self.tilt, 0.0, 80f32.to_radians())?;
        self.limbs.iter().try_for_each(Limb::check)
    }
}
