//! Which joints are a humanoid's hips, spine, head and limbs. Baking finds them, and adjustments use them.

use glam::Vec3;

/// A humanoid's joints, as indices into [`Skeleton::joints`](crate::Skeleton::joints). Pairs are left, then
/// right.
///
/// They are found by anatomy, which a rig's hierarchy needn't follow: some rigs' feet are children of the root.
#[derive(Clone, Debug, PartialEq)]
pub struct Humanoid {
    pub(crate) hips: u16,
    pub(crate) spine: Vec<u16>,
    pub(crate) neck: Vec<u16>,
    pub(crate) head: Option<Head>,
    pub(crate) legs: [LimbJoints; 2],
    pub(crate) arms: [LimbJoints; 2],
    pub(crate) toes: [Option<u16>; 2],
}

/// The head, with the directions of the face in its own space.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Head {
    pub joint: u16,
    pub forward: Vec3,
    pub up: Vec3,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct LimbJoints {
    /// A thigh, shin and foot, or an upper arm, forearm and hand.
    pub joints: [u16; 3],
    /// Which way the knee or elbow sticks out, in the space of its parent.
    pub bend: Vec3,
}

impl Humanoid {
    /// The joint that the legs hang from.
    pub fn hips(&self) -> usize {
        self.hips.into()
    }

    /// The joints from above the hips up to the chest.
    pub fn spine(&self) -> impl ExactSizeIterator<Item = usize> + Clone {
        self.spine.iter().copied().map(usize::from)
    }

    /// The joints between the chest and the head, from the lowest. There may be none.
    pub fn neck(&self) -> impl ExactSizeIterator<Item = usize> + Clone {
        self.neck.iter().copied().map(usize::from)
    }

    /// The head, if it has a joint.
    pub fn head(&self) -> Option<usize> {
        self.head.map(|head| head.joint.into())
    }

    /// Each leg's thigh, shin and foot, which start at the hip, the knee and the ankle. Other joints may lie between.
    pub fn legs(&self) -> [[usize; 3]; 2] {
        self.legs.map(|leg| leg.joints.map(usize::from))
    }

    /// Each arm's upper arm, forearm and hand. Other joints may lie between.
    pub fn arms(&self) -> [[usize; 3]; 2] {
        self.arms.map(|arm| arm.joints.map(usize::from))
    }

    /// The joint at the ball of each foot, if it has one.
    pub fn toes(&self) -> [Option<usize>; 2] {
        self.toes.map(|toe| toe.map(usize::from))
    }

    pub(crate) fn limbs(&self) -> impl Iterator<Item = &LimbJoints> {
        self.legs.iter().chain(&self.arms)
    }

    /// Checks it against a skeleton of so many joints.
    pub(super) fn validate(&self, joints: usize) -> Result<(), String> {
        let trunk = self.spine().chain(self.neck()).chain(self.head()).chain([self.hips()]);
        let limbs = self.legs().into_iter().chain(self.arms()).flatten();
        let all: Vec<usize> = trunk.chain(limbs).chain(self.toes().into_iter().flatten()).collect();
        if all.iter().any(|joint| *joint >= joints) {
            return Err("one of a humanoid's joints doesn't exist".into());
        }
        let face = self.head.iter().flat_map(|head| [head.forward, head.up]);
        match self.limbs().map(|limb| limb.bend).chain(face).all(Vec3::is_normalized) {
            true => Ok(()),
            false => Err("the direction of a humanoid's face, knee or elbow is not of unit length".into()),
        }
    }
}
