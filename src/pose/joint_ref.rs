//! How a game names a joint, and what the rest pose says about one.

use crate::{
    asset::{model::Model, skeleton::Skeleton, transform::Mat3x4},
    error::{Error, Result},
};
use glam::DMat3;

/// A joint's name or index, for calls that take either.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct JointRef<'a> {
    key: Key<'a>,
    unscaled: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Key<'a> {
    Name(&'a str),
    Index(usize),
}

impl JointRef<'_> {
    /// Asks for the socket without the scale that the joint has at rest, which in many rigs is 0.01 or 100. A prop on it
    /// keeps its size in metres, and still grows when a clip scales the joint.
    #[must_use]
    pub fn unscaled(self) -> Self {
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
        }
    }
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
