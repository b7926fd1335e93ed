//! What a skeleton lists: joints, skins, attachments and morph targets.

use crate::asset::transform::{Mat3x4, Transform};
use glam::Quat;
use serde::{Deserialize, Serialize};

/// One node of a [`Skeleton`](crate::Skeleton).
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Joint {
    pub(crate) name: String,
    pub(crate) parent: Option<u16>,
    pub(crate) node: Option<u32>,
    pub(crate) rest: Transform,
}

/// The joints that a mesh's vertices are bound to, in the order in which the vertices number them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Skin {
    pub(crate) name: String,
    pub(crate) joints: Vec<u16>,
    pub(crate) inverse_binds: Vec<Mat3x4>,
}

/// A mesh that follows one joint rigidly, such as a sword or a helmet.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Attachment {
    pub(crate) name: String,
    pub(crate) node: Option<u32>,
    pub(crate) joint: u16,
    pub(crate) offset: Mat3x4,
}

/// One morph target, whose weight clips can animate.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Morph {
    pub(crate) name: String,
    pub(crate) joint: u16,
    pub(crate) default: f32,
}

/// What was done to the source file's coordinates to make them metres, Y up. Poses already include it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Conversion {
    /// Metres in one of the file's units.
    pub unit_meters: f32,
    /// The turn from the file's axes to the model's.
    pub rotation: Quat,
}

impl Default for Conversion {
    fn default() -> Conversion {
        Conversion { unit_meters: 1.0, rotation: Quat::IDENTITY }
    }
}

impl Joint {
    /// The name, which may be empty or shared.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The parent's index, which is lower than this joint's.
    pub fn parent(&self) -> Option<usize> {
        self.parent.map(usize::from)
    }

    /// The index of the node in the source file, if it came from one.
    pub fn node(&self) -> Option<usize> {
        self.node.map(|node| node as usize)
    }

    /// Where the joint is when no clip moves it.
    pub fn rest(&self) -> Transform {
        self.rest
    }
}

impl Skin {
    /// The name, which may be empty.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The skeleton's index of each of the skin's joints.
    pub fn joints(&self) -> &[u16] {
        &self.joints
    }

    /// For each of the skin's joints, the matrix from the mesh's space to the joint's.
    pub fn inverse_binds(&self) -> &[Mat3x4] {
        &self.inverse_binds
    }
}

impl Attachment {
    /// The name, which may be empty.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The index of the mesh's node in the source file, if it came from one.
    pub fn node(&self) -> Option<usize> {
        self.node.map(|node| node as usize)
    }

    /// The index of the joint that it follows.
    pub fn joint(&self) -> usize {
        self.joint.into()
    }

    /// The matrix from the mesh's space to the joint's.
    pub fn offset(&self) -> Mat3x4 {
        self.offset
    }
}

impl Morph {
    /// The name, which may be empty.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The index of the joint whose mesh it deforms. A layer's mask reaches the weight through that joint.
    pub fn joint(&self) -> usize {
        self.joint.into()
    }

    /// The weight when no clip sets it.
    pub fn default_weight(&self) -> f32 {
        self.default
    }
}

/// How tall a model is and which way it faces, in its bind pose, or at rest if it has none.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Stature {
    /// In metres, from its lowest vertex to its highest, or from joint to joint if it has no mesh.
    pub height: f32,
    /// In radians about +Y from +Z, going by its limbs, or by joints named left and right. `None` if it has neither.
    pub heading: Option<f32>,
}

/// How far the meshes reach from each joint, in its own space. Bounds that hold in any pose follow from it.
#[derive(Clone, Debug)]
pub(crate) struct Girth {
    /// To the furthest vertex that follows the joint at all.
    pub radii: Vec<f32>,
    /// How much further, with every morph weight at 1. Empty if no morph target moves a vertex.
    pub swells: Vec<f32>,
}

impl Girth {
    /// Checks it against a skeleton of so many joints.
    pub(super) fn validate(&self, joints: usize) -> Result<(), String> {
        let fits = self.radii.len() == joints && (self.swells.is_empty() || self.swells.len() == joints);
        match fits && self.radii.iter().chain(&self.swells).all(|length| (0.0..=f32::MAX).contains(length)) {
            true => Ok(()),
            false => Err("the mesh's reach is not one length for each joint".into()),
        }
    }
}
