//! The joint hierarchy, and what a renderer needs to bind meshes to it.

pub(crate) mod hierarchy;
pub(crate) mod transform;

use super::{
    clip::keys::{Rest, in_range},
    skeleton::{
        hierarchy::{HierarchyProgram, Product},
        transform::{Mat3x4, Transform},
    },
};
use glam::Quat;
use serde::{Deserialize, Serialize};
use std::sync::OnceLock;

/// The most joints in a model.
pub(crate) const MAX_JOINTS: usize = 16_384;
/// The most morph targets in a model.
pub(crate) const MAX_MORPHS: usize = 16_384;
/// The most matrices in a model's palette, over all its skins.
pub(crate) const MAX_PALETTE: usize = 1 << 18;

/// A model's joints, with its skins, rigid attachments and morph targets.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Skeleton {
    joints: Vec<Joint>,
    reduced: u32,
    skins: Vec<Skin>,
    attachments: Vec<Attachment>,
    morphs: Vec<Morph>,
    conversion: Conversion,
    #[serde(skip)]
    rest: OnceLock<Rest>,
    #[serde(skip)]
    walks: [[OnceLock<HierarchyProgram>; 2]; 2],
}

/// One node of a [`Skeleton`].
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

impl Skeleton {
    /// `joints` come parent first, and the first `reduced` of them are the reduced set.
    pub(crate) fn new(
        joints: Vec<Joint>,
        reduced: usize,
        skins: Vec<Skin>,
        attachments: Vec<Attachment>,
        morphs: Vec<Morph>,
        conversion: Conversion,
    ) -> Skeleton {
        let (rest, walks) = Default::default();
        Skeleton { joints, reduced: reduced as u32, skins, attachments, morphs, conversion, rest, walks }
    }

    /// The joints, each after its parent. Model-space matrices and local transforms come in this order.
    pub fn joints(&self) -> &[Joint] {
        &self.joints
    }

    /// The index of the one joint called `name`. [`Model::joint`](crate::Model::joint) says why there is none.
    pub fn find_joint(&self, name: &str) -> Option<usize> {
        let mut named = self.joints_named(name);
        named.next().filter(|_| named.next().is_none())
    }

    pub(crate) fn joints_named(&self, name: &str) -> impl Iterator<Item = usize> {
        (0..self.joints.len()).filter(move |&joint| self.joints[joint].name == name)
    }

    /// How many of the first joints make up the reduced set.
    pub fn reduced_len(&self) -> usize {
        self.reduced as usize
    }

    /// The skins. A player's palette holds their matrices, one skin after another.
    pub fn skins(&self) -> &[Skin] {
        &self.skins
    }

    /// How many skinning matrices a player has.
    pub fn palette_len(&self) -> usize {
        self.palette_offset(self.skins.len())
    }

    /// Where a skin's matrices start in a player's palette. Past the last skin, that is the palette's length.
    pub fn palette_offset(&self, skin: usize) -> usize {
        self.skins.iter().take(skin).map(|skin| skin.joints.len()).sum()
    }

    /// The meshes that follow a joint rigidly.
    pub fn attachments(&self) -> &[Attachment] {
        &self.attachments
    }

    /// The morph targets. Weights come in this order.
    pub fn morphs(&self) -> &[Morph] {
        &self.morphs
    }

    /// The change of units and axes that importing applied.
    pub fn conversion(&self) -> Conversion {
        self.conversion
    }

    /// The rest pose, as the kernels read it.
    #[inline]
    pub(crate) fn rest(&self) -> &Rest {
        self.rest.get_or_init(|| Rest::new(self))
    }

    /// How to compute a product's matrices, with all joints moving or only the reduced set.
    pub(crate) fn walk(&self, product: Product, reduced: bool) -> &HierarchyProgram {
        self.walks[product as usize][usize::from(reduced)].get_or_init(|| HierarchyProgram::new(self, product, reduced))
    }

    /// Checks all that the runtime relies on. The text says what is wrong.
    pub(crate) fn validate(&self) -> Result<(), String> {
        let count = self.joints.len();
        let sizes = [
            ("joints", count, MAX_JOINTS),
            ("morph targets", self.morphs.len(), MAX_MORPHS),
            ("skinning matrices", self.palette_len(), MAX_PALETTE),
            ("joints in its reduced set", self.reduced_len(), count),
        ];
        if let Some((what, size, most)) = sizes.into_iter().find(|(_, size, most)| size > most) {
            return Err(format!("the skeleton has {size} {what}; the most is {most}"));
        }
        let check = |holds: bool, what: &str, name: &str, fault: &str| match holds {
            true => Ok(()),
            false => Err(format!("{what} {name:?} {fault}")),
        };
        let (no_joint, wild) = ("names a joint that doesn't exist", "holds a number that is NaN or too large");
        let exists = |joint: &u16| usize::from(*joint) < count;
        for (index, Joint { name, parent, rest, .. }) in self.joints.iter().enumerate() {
            check(parent.is_none_or(|parent| usize::from(parent) < index), "joint", name, "comes before its parent")?;
            check(in_range(&rest.translation.to_array()) && in_range(&rest.scale.to_array()), "joint", name, wild)?;
            let is_unit = (rest.rotation.length_squared() - 1.0).abs() < 0.01;
            check(is_unit, "joint", name, "has a rest rotation that is not of unit length")?;
        }
        for Skin { name, joints, inverse_binds } in &self.skins {
            check(joints.len() == inverse_binds.len(), "skin", name, "needs one inverse bind matrix for each joint")?;
            check(joints.iter().all(exists), "skin", name, no_joint)?;
            check(in_range(bytemuck::cast_slice(inverse_binds)), "skin", name, wild)?;
        }
        for Attachment { name, joint, offset, .. } in &self.attachments {
            check(exists(joint), "attachment", name, no_joint)?;
            check(in_range(&offset.to_array()), "attachment", name, wild)?;
        }
        for Morph { name, joint, default } in &self.morphs {
            check(exists(joint), "morph target", name, no_joint)?;
            check(in_range(&[*default]), "morph target", name, wild)?;
        }
        let Conversion { unit_meters, rotation } = self.conversion;
        match unit_meters > 0.0 && unit_meters.is_finite() && rotation.is_finite() {
            true => Ok(()),
            false => Err("the unit and axis conversion is not a positive scale and a rotation".into()),
        }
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
