//! What a pair of humanoids, or a pair of other creatures, settles before any joint's motion is worked out.

use super::{floor::FloorContacts, matches::Matches};
use crate::author::{
    anatomy::{figure::Figure, global::Global},
    math::axis_angle,
};
use glam::{DQuat, DVec3};

/// A joint of the model that borrows, and one of the other model.
#[derive(Clone, Copy)]
pub(super) struct JointMatch {
    pub own: usize,
    pub other: usize,
}

/// How a joint's stance is brought onto its match's, before the match's motion is applied to it.
#[derive(Clone, Copy, Default)]
pub(super) enum Align {
    /// As the joint above it is.
    #[default]
    Inherit,
    /// Not at all: both stand as they should, like two heads that look ahead.
    Keep,
    /// By a turn in model space, which levels a beast's back over legs of other lengths.
    Lean(DQuat),
    /// Its bone, which ends at `tip`, is pointed along its match's.
    Bone { tip: JointMatch },
    /// Its bone is pointed along its match's, and then rolled until the line across its knuckles is its match's too.
    Hand { tip: JointMatch, knuckles: Option<[JointMatch; 2]> },
}

/// A joint that takes its rotation from between two of the other model's, as in a spine with more joints.
#[derive(Clone, Copy)]
pub(super) struct Between {
    pub from: usize,
    pub to: usize,
    pub fraction: f64,
}

/// What is settled for one joint of the model that borrows.
#[derive(Clone, Copy, Default)]
pub(super) struct JointLayout {
    pub align: Align,
    pub between: Option<Between>,
    /// The joint that it hangs from in the body, if it isn't under that joint in the hierarchy.
    pub anchor: Option<usize>,
    /// It keeps its bone's length and its scale, whatever its match does.
    pub is_rigid: bool,
}

/// Which joints match, and how this model's body is placed.
pub(super) struct Layout {
    pub matches: Matches,
    pub joint_layouts: Vec<JointLayout>,
    /// The own joint whose translation carries the body about.
    pub body_root: usize,
    /// The body is placed by the point midway between these.
    pub centre: [JointMatch; 2],
    /// The joints that stand on the ground.
    pub feet: Vec<JointMatch>,
    /// The parts of this model, and of the other, that meet the floor. Only humanoids have them.
    pub floor_contacts: Option<[FloorContacts; 2]>,
    /// What the other model's travel is multiplied by.
    pub scale: f64,
    /// From the other model's facing to this one's, in radians about +Y.
    pub yaw: f64,
}

impl Layout {
    pub fn facing(&self) -> DQuat {
        axis_angle(DVec3::Y, self.yaw)
    }

    /// Stands the other figure as this one stands. That is the best guess at its neutral pose when it has none of its
    /// own, and its joints have the same axes.
    pub fn copy_stance(&self, own: &Figure, other: &mut Figure, named: &Matches) {
        let back = self.facing().conjugate();
        let top = self.matches.other(self.body_root).unwrap_or(self.centre[0].other);
        let mut stance = other.stance.clone();
        for &source in &other.rig.order {
            let parent = other.parent_in(&stance, source);
            let mut local = other.rig.rest.joints[source];
            if let Some(joint) = named.own(source) {
                local.rotation = parent.rotation_for(back * own.stance[joint].rotation, local.scale);
                if other.joints[source].translates() && !other.is_under(source, top) {
                    let place = parent.translation_for(back * own.position(joint) / self.scale);
                    local.translation = place.unwrap_or(local.translation);
                }
            }
            stance[source] = parent.child(&local);
        }
        let centre = |globals: &[Global]| {
            globals[self.centre[0].other].position().midpoint(globals[self.centre[1].other].position())
        };
        let shift = back * own.midpoint(self.centre.map(|it| it.own)) / self.scale - centre(&stance);
        let top = other
            .common_ancestor(top, self.centre[0].other)
            .and_then(|top| other.common_ancestor(top, self.centre[1].other))
            .unwrap_or(top);
        for source in (0..other.len()).filter(|source| other.is_under(*source, top)) {
            stance[source].matrix.translation += shift;
        }
        other.set_stance(stance);
    }
}
