//! The matrices that a pose call writes, each tied to the moving joint that it follows.

use super::parts::{Joint, Skin};
use crate::asset::transform::Mat3x4;

/// Which matrices a call writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Product {
    /// Every skin's skinning matrices.
    Palette,
    /// Every joint in model space.
    Joints,
}

/// Item `at` of a player's output is a joint's model-space matrix times `then`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Output {
    pub at: u32,
    pub then: Mat3x4,
}

pub(super) struct Outputs {
    /// For each joint, those that follow it. A joint at rest is multiplied out, into those of the nearest one that moves.
    pub of_joint: Vec<Vec<Output>>,
    /// Those that no moving joint affects.
    pub fixed: Vec<Output>,
    /// For each joint, its children that any output depends on.
    pub children: Vec<Vec<usize>>,
}

impl Outputs {
    /// The outputs of a product, if the first `moving` joints move and the others are at rest.
    pub fn new(joints: &[Joint], skins: &[Skin], product: Product, moving: usize) -> Outputs {
        // For each joint, the nearest one at or above it that moves, and the matrix from there down to it.
        let mut anchors: Vec<(Option<usize>, Mat3x4)> = Vec::with_capacity(joints.len());
        for (index, joint) in joints.iter().enumerate() {
            anchors.push(match joint.parent() {
                _ if index < moving => (Some(index), Mat3x4::IDENTITY),
                Some(parent) => (anchors[parent].0, anchors[parent].1 * Mat3x4::from(joint.rest)),
                None => (None, joint.rest.into()),
            });
        }
        let entries = skins.iter().flat_map(|skin| skin.joints.iter().zip(&skin.inverse_binds));
        let wanted: Vec<(usize, Mat3x4)> = match product {
            Product::Joints => (0..joints.len()).map(|joint| (joint, Mat3x4::IDENTITY)).collect(),
            Product::Palette => entries.map(|(joint, bind)| (usize::from(*joint), *bind)).collect(),
        };
        let mut outputs = Outputs {
            of_joint: vec![Vec::new(); joints.len()],
            fixed: Vec::new(),
            children: vec![Vec::new(); joints.len()],
        };
        for (at, (joint, bind)) in (0..).zip(wanted) {
            let (anchor, offset) = anchors[joint];
            let output = Output { at, then: if joint < moving { bind } else { offset * bind } };
            match anchor {
                Some(anchor) => outputs.of_joint[anchor].push(output),
                None => outputs.fixed.push(output),
            }
        }
        for (index, joint) in joints.iter().enumerate().rev() {
            if let Some(parent) = joint.parent().filter(|_| outputs.needs(index)) {
                outputs.children[parent].push(index);
            }
        }
        outputs
    }

    /// Whether any output depends on a joint.
    pub fn needs(&self, joint: usize) -> bool {
        !self.children[joint].is_empty() || !self.of_joint[joint].is_empty()
    }
}
