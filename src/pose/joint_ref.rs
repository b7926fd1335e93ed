//! How a game names a joint, and what the rest pose says about one.

use crate::{
    asset::{
        model::Model,
        skeleton::{Skeleton, humanoid::Humanoid},
        transform::Mat3x4,
    },
    error::{Error, Result},
};
use glam::DMat3;

/// A joint's name or index, or one of a humanoid's joints, for calls that take any of those.
///
/// The constants serve every [`Humanoid`], whatever its rig calls the joint.
///
/// ```
/// # use throng::{Crowd, JointRef};
/// # let model = throng::author::builtin::model();
/// # let mut crowd = Crowd::from(&model);
/// # let player = crowd.spawn(model.clip("Idle")?)?;
/// assert_eq!(crowd.socket(player, JointRef::RIGHT_HAND)?, crowd.socket(player, "RightHand")?);
/// # Ok::<(), throng::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct JointRef<'a> {
    key: Key<'a>,
    unscaled: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Key<'a> {
    Name(&'a str),
    Index(usize),
    Humanoid(HumanoidJoint),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum HumanoidJoint {
    Hips,
    Chest,
    Neck,
    Head,
    /// A side is 0 for the left and 1 for the right. A limb's joints count from 0 at the shoulder or hip.
    Arm {
        side: usize,
        joint: usize,
    },
    Leg {
        side: usize,
        joint: usize,
    },
    Toes {
        side: usize,
    },
}

impl HumanoidJoint {
    fn find(self, humanoid: &Humanoid) -> Option<usize> {
        match self {
            HumanoidJoint::Hips => Some(humanoid.hips()),
            HumanoidJoint::Chest => humanoid.spine().last(),
            HumanoidJoint::Neck => humanoid.neck().next(),
            HumanoidJoint::Head => humanoid.head(),
            HumanoidJoint::Arm { side, joint } => Some(humanoid.arms()[side][joint]),
            HumanoidJoint::Leg { side, joint } => Some(humanoid.legs()[side][joint]),
            HumanoidJoint::Toes { side } => humanoid.toes()[side],
        }
    }
}

macro_rules! humanoid_joints {
    ($($(#[$doc:meta])* $constant:ident, $name:literal => $joint:expr;)*) => {
        impl JointRef<'static> {
            $(
                $(#[$doc])*
                pub const $constant: JointRef<'static> = JointRef { key: Key::Humanoid($joint), unscaled: false };
            )*

            /// Each of those constants, with its name in scripts and messages.
            pub(crate) const HUMANOID: &'static [(&'static str, JointRef<'static>)] = &[$(($name, JointRef::$constant)),*];
        }
    };
}

humanoid_joints! {
    /// A humanoid's hips.
    HIPS, "hips" => HumanoidJoint::Hips;
    /// The top joint of a humanoid's spine. Some rigs have none.
    CHEST, "chest" => HumanoidJoint::Chest;
    /// The lowest joint of a humanoid's neck. Some rigs have none.
    NECK, "neck" => HumanoidJoint::Neck;
    /// A humanoid's head. Some rigs have none.
    HEAD, "head" => HumanoidJoint::Head;
    /// A humanoid's left upper arm, at the shoulder.
    LEFT_UPPER_ARM, "left_upper_arm" => HumanoidJoint::Arm { side: 0, joint: 0 };
    /// A humanoid's left forearm, at the elbow.
    LEFT_FOREARM, "left_forearm" => HumanoidJoint::Arm { side: 0, joint: 1 };
    /// A humanoid's left hand, at the wrist.
    LEFT_HAND, "left_hand" => HumanoidJoint::Arm { side: 0, joint: 2 };
    /// A humanoid's left thigh, at the hip.
    LEFT_THIGH, "left_thigh" => HumanoidJoint::Leg { side: 0, joint: 0 };
    /// A humanoid's left shin, at the knee.
    LEFT_SHIN, "left_shin" => HumanoidJoint::Leg { side: 0, joint: 1 };
    /// A humanoid's left foot, at the ankle.
    LEFT_FOOT, "left_foot" => HumanoidJoint::Leg { side: 0, joint: 2 };
    /// A humanoid's left toes, at the ball of the foot. Some rigs have none.
    LEFT_TOES, "left_toes" => HumanoidJoint::Toes { side: 0 };
    /// A humanoid's right upper arm, at the shoulder.
    RIGHT_UPPER_ARM, "right_upper_arm" => HumanoidJoint::Arm { side: 1, joint: 0 };
    /// A humanoid's right forearm, at the elbow.
    RIGHT_FOREARM, "right_forearm" => HumanoidJoint::Arm { side: 1, joint: 1 };
    /// A humanoid's right hand, at the wrist.
    RIGHT_HAND, "right_hand" => HumanoidJoint::Arm { side: 1, joint: 2 };
    /// A humanoid's right thigh, at the hip.
    RIGHT_THIGH, "right_thigh" => HumanoidJoint::Leg { side: 1, joint: 0 };
    /// A humanoid's right shin, at the knee.
    RIGHT_SHIN, "right_shin" => HumanoidJoint::Leg { side: 1, joint: 1 };
    /// A humanoid's right foot, at the ankle.
    RIGHT_FOOT, "right_foot" => HumanoidJoint::Leg { side: 1, joint: 2 };
    /// A humanoid's right toes, at the ball of the foot. Some rigs have none.
    RIGHT_TOES, "right_toes" => HumanoidJoint::Toes { side: 1 };
}

impl JointRef<'_> {
    /// Asks for the socket without the scale that the joint has at rest, which in many rigs is 0.01 or 100. A prop on it
    /// keeps its size in metres, and still grows when a clip scales the joint.
    #[must_use]
    pub const fn unscaled(self) -> Self {
        JointRef { unscaled: true, ..self }
    }

    /// What the model-space matrix of the joint at `index` is multiplied by.
    pub(super) fn correction(self, skeleton: &Skeleton, index: usize) -> Mat3x4 {
        if !self.unscaled {
            return Mat3x4::IDENTITY;
        }
        let axes = rest_axes(skeleton, index);
        let [x, y, z] = [0, 1, 2].map(|axis| axes.col(axis).length_recip() as f32);
        Mat3x4 { rows: [[x, 0.0, 0.0, 0.0], [0.0, y, 0.0, 0.0], [0.0, 0.0, z, 0.0]] }
    }

    pub(super) fn find(self, skeleton: &Skeleton) -> Option<usize> {
        match self.key {
            Key::Index(index) => (index < skeleton.joints().len()).then_some(index),
            Key::Name(name) => skeleton.find_joint(name),
            Key::Humanoid(joint) => joint.find(skeleton.humanoid()?),
        }
    }

    /// Like [`JointRef::find`], but says why there is no such joint.
    pub(super) fn resolve(self, model: &Model) -> Result<usize> {
        let joints = model.skeleton().joints();
        match self.key {
            Key::Index(index) if index < joints.len() => Ok(index),
            Key::Index(index) => {
                Err(Error::Invalid(format!("{} has no joint at index {index}: it has {}", model.label(), joints.len())))
            }
            Key::Name(name) => model.joint(name),
            Key::Humanoid(joint) => {
                let advice = "give the joint's name";
                let humanoid = model.skeleton().humanoid().ok_or_else(|| no_humanoid(model, advice))?;
                joint.find(humanoid).ok_or_else(|| {
                    let constant = JointRef::HUMANOID.iter().find(|(_, constant)| constant.key == self.key);
                    let name = constant.expect("only the constants are a humanoid's joints").0.replace('_', " ");
                    Error::Invalid(format!("{} has no joint for its {name}; {advice}", model.label()))
                })
            }
        }
    }
}

/// The error for a model that has no [`Humanoid`], with `advice` on how to do without.
pub(super) fn no_humanoid(model: &Model, advice: &str) -> Error {
    let why = match model.skeleton().stature() {
        Some(_) => "is no humanoid;",
        None => {
            "is from a pack of version 1, which doesn't say where a humanoid's head and limbs are; pack it again from its \
             sources, or"
        }
    };
    Error::Invalid(format!("{} {why} {advice}", model.label()))
}

impl<'a> From<&'a str> for JointRef<'a> {
    fn from(name: &'a str) -> JointRef<'a> {
        JointRef { key: Key::Name(name), unscaled: false }
    }
}

impl<'a> From<&'a String> for JointRef<'a> {
    fn from(name: &'a String) -> JointRef<'a> {
        name.as_str().into()
    }
}

impl From<usize> for JointRef<'_> {
    fn from(index: usize) -> Self {
        JointRef { key: Key::Index(index), unscaled: false }
    }
}

/// A joint, and then its ancestors.
pub(super) fn lineage(skeleton: &Skeleton, joint: usize) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(joint), |joint| skeleton.joints()[*joint].parent())
}

/// A joint's axes at rest, in model space. `glam`'s `f64` types give the same bits on every platform.
pub(super) fn rest_axes(skeleton: &Skeleton, joint: usize) -> DMat3 {
    let mut axes = DMat3::IDENTITY;
    for joint in lineage(skeleton, joint) {
        let rest = skeleton.joints()[joint].rest();
        // A joint that rests at scale 0 is hidden until a clip shows it, at about its parent's scale.
        let scale = rest.scale.as_dvec3().map(|scale| if scale.abs() > 1e-9 { scale } else { 1.0 });
        axes = DMat3::from_quat(rest.rotation.as_dquat().normalize()) * DMat3::from_diagonal(scale) * axes;
    }
    axes
}
