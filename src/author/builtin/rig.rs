//! The humanoid's joints, in metres. It faces +Z, so its left is +X.
//!
//! At rest no joint is rotated and every limb hangs straight down, so angles can be read in the character's own axes.

use glam::DVec3;

pub(super) const ROOT: usize = 0;
pub(super) const HIPS: usize = 1;
pub(super) const SPINE: usize = 2;
pub(super) const CHEST: usize = 3;
pub(super) const UPPER_CHEST: usize = 4;
pub(super) const NECK: usize = 5;
pub(super) const HEAD: usize = 6;
/// The centre line, then all of the left side, then all of the right.
pub(super) const JOINTS: usize = CENTRE.len() + 2 * PER_SIDE;
const PER_SIDE: usize = LIMBS.len() + 3 * FINGERS.len();

/// From the ankle to where the heel meets the ground.
pub(super) const HEEL: DVec3 = DVec3::new(0.0, -0.08, -0.06);
/// From the ankle to the toe joint.
pub(super) const BALL: DVec3 = DVec3::new(0.0, -0.055, 0.14);

/// Names and heights; each is the parent of the next.
const CENTRE: [(&str, f64); 7] = [
    ("Root", 0.0),
    ("Hips", 0.98),
    ("Spine", 1.08),
    ("Chest", 1.21),
    ("UpperChest", 1.35),
    ("Neck", 1.5),
    ("Head", 1.6),
];

/// Names and the left side's positions, in the order of [`Limb`].
const LIMBS: [(&str, [f64; 3]); 8] = [
    ("Thigh", [0.09, 0.93, 0.0]),
    ("Shin", [0.09, 0.5, 0.0]),
    ("Foot", [0.09, -HEEL.y, 0.0]),
    ("Toe", [0.09, BALL.y - HEEL.y, BALL.z]),
    ("Shoulder", [0.04, 1.44, 0.0]),
    ("UpperArm", [0.2, 1.43, 0.0]),
    ("Forearm", [0.2, 1.14, 0.0]),
    ("Hand", [0.2, 0.89, 0.0]),
];

/// Names, the left side's first knuckles, and the length of each of the three bones. Palms face the thighs.
pub(super) const FINGERS: [(&str, [f64; 3], f64); 5] = [
    ("Thumb", [0.19, 0.865, 0.048], 0.027),
    ("Index", [0.2, 0.8, 0.031], 0.028),
    ("Middle", [0.2, 0.798, 0.01], 0.03),
    ("Ring", [0.2, 0.8, -0.01], 0.028),
    ("Little", [0.2, 0.805, -0.03], 0.022),
];

/// A joint that each side has, other than a finger's.
#[derive(Clone, Copy)]
pub(super) enum Limb {
    Thigh,
    Shin,
    Foot,
    Toe,
    Shoulder,
    UpperArm,
    Forearm,
    Hand,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Side {
    Left,
    Right,
}

impl Side {
    pub const BOTH: [Side; 2] = [Side::Left, Side::Right];

    /// Which way along X this side is.
    pub fn sign(self) -> f64 {
        if self == Side::Left { 1.0 } else { -1.0 }
    }

    /// A point given for the left side, on this side.
    pub fn point(self, [x, y, z]: [f64; 3]) -> DVec3 {
        DVec3::new(x * self.sign(), y, z)
    }

    pub fn joint(self, limb: Limb) -> usize {
        CENTRE.len() + self as usize * PER_SIDE + limb as usize
    }

    pub fn knuckle(self, finger: usize, bone: usize) -> usize {
        self.joint(Limb::Hand) + 1 + 3 * finger + bone
    }
}

pub(super) struct RestJoint {
    pub name: String,
    pub parent: Option<usize>,
    /// In model space.
    pub position: DVec3,
}

/// Every joint, parents first.
pub(super) fn joints() -> Vec<RestJoint> {
    let mut joints = Vec::with_capacity(JOINTS);
    for (index, (name, height)) in CENTRE.into_iter().enumerate() {
        joints.push(RestJoint { name: name.into(), parent: index.checked_sub(1), position: DVec3::Y * height });
    }
    for side in Side::BOTH {
        for (name, position) in LIMBS {
            let parent = match name {
                "Thigh" => HIPS,
                "Shoulder" => UPPER_CHEST,
                _ => joints.len() - 1,
            };
            let name = format!("{side:?}{name}");
            joints.push(RestJoint { name, parent: Some(parent), position: side.point(position) });
        }
        for (name, knuckle, length) in FINGERS {
            for bone in 0..3 {
                let parent = if bone == 0 { side.joint(Limb::Hand) } else { joints.len() - 1 };
                let position = side.point(knuckle) - DVec3::Y * length * f64::from(bone);
                joints.push(RestJoint { name: format!("{side:?}{name}{}", bone + 1), parent: Some(parent), position });
            }
        }
    }
    joints
}
