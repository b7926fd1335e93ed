//! One adjustment: some joints, and a value for each player.

use super::{
    chains::{Gaze, Legs, Limb},
    values::{Footing, Look, Reach},
};
use crate::{player::Player, pose::joint_ref::JointRef};
use glam::{Quat, Vec3};

/// A change to the poses of a [`Batch`](crate::Batch::adjusted).
///
/// It has a value for each of the batch's players, in their order, or a single value for all of them. With
/// [`only`](Self::only) it has its own list of players instead.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Adjustment<'a> {
    pub(super) kind: Kind<'a>,
    pub(super) players: Option<&'a [Player]>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind<'a> {
    Look(Gaze<'a>, &'a [Look]),
    Reach(Limb<'a>, &'a [Reach]),
    Feet(Legs<'a>, &'a [Footing]),
    Rotate { joint: JointRef<'a>, in_model_space: bool, rotations: &'a [Quat] },
    Scale(JointRef<'a>, &'a [Vec3]),
}

/// Evaluates an expression that is generic over the type of an adjustment's values.
macro_rules! with_values {
    ($adjustment:expr, $values:ident => $body:expr) => {{
        use $crate::pose::adjust::adjustment::Kind;
        match $adjustment.kind {
            Kind::Look(_, $values) => $body,
            Kind::Reach(_, $values) => $body,
            Kind::Feet(_, $values) => $body,
            Kind::Rotate { rotations: $values, .. } => $body,
            Kind::Scale(_, $values) => $body,
        }
    }};
}
pub(super) use with_values;

impl<'a> Adjustment<'a> {
    fn new(kind: Kind<'a>) -> Adjustment<'a> {
        Adjustment { kind, players: None }
    }

    /// Turns a head, or another joint, to face a point. A point on the joint itself changes nothing.
    pub fn look(gaze: Gaze<'a>, looks: &'a [Look]) -> Adjustment<'a> {
        Adjustment::new(Kind::Look(gaze, looks))
    }

    /// Turns a limb's two bones so that it ends at a point. One that is too far straightens the limb toward it, and one
    /// on the limb's own shoulder or hip changes nothing.
    pub fn reach(limb: Limb<'a>, reaches: &'a [Reach]) -> Adjustment<'a> {
        Adjustment::new(Kind::Reach(limb, reaches))
    }

    /// Puts feet on terrain. Each tilts with its ground, and stays as far above that as the clip has it above y = 0. The
    /// hips go down as far as the legs need.
    pub fn feet(legs: Legs<'a>, footings: &'a [Footing]) -> Adjustment<'a> {
        Adjustment::new(Kind::Feet(legs, footings))
    }

    /// Turns a joint further, about its own axes: its local rotation becomes `rotation * value`.
    pub fn rotate(joint: impl Into<JointRef<'a>>, rotations: &'a [Quat]) -> Adjustment<'a> {
        Adjustment::new(Kind::Rotate { joint: joint.into(), in_model_space: false, rotations })
    }

    /// Turns a joint further, about the model's axes, which are the same in every rig.
    pub fn rotate_in_model_space(joint: impl Into<JointRef<'a>>, rotations: &'a [Quat]) -> Adjustment<'a> {
        Adjustment::new(Kind::Rotate { joint: joint.into(), in_model_space: true, rotations })
    }

    /// Multiplies a joint's scale along its own axes. All that hangs from it scales too, and 0 hides it.
    pub fn scale(joint: impl Into<JointRef<'a>>, scales: &'a [Vec3]) -> Adjustment<'a> {
        Adjustment::new(Kind::Scale(joint.into(), scales))
    }

    /// Makes its values those of these players, in this order, and leaves all others alone. They needn't be in the
    /// batch, so one adjustment can serve calls with different batches. None may be listed twice.
    pub fn only(self, players: &'a [Player]) -> Adjustment<'a> {
        Adjustment { players: Some(players), ..self }
    }
}
