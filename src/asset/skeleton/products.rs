//! The matrices that a pose call writes, each tied to the moving joint that it follows.

use super::parts::{Joint, Skin};
use crate::asset::transform::Mat3x4;

/// The share by which two outputs' matrices may differ and still be written as one.
const ALIKE: f32 = 2e-5;
/// How many of a joint's distinct outputs another is compared with, which bounds the time that a huge palette takes.
const COMPARED: usize = 8;

/// Which matrices a call writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Product {
    /// Every skin's skinning matrices.
    Palette,
    /// Those of them that differ. A joint that rests as it was bound has its parent's skinning matrix, so in the reduced set a
    /// hand's serves for all its fingers.
    CompactPalette,
    /// Every joint in model space.
    Joints,
}

/// Item `at` of a player's output is a joint's model-space matrix times `then`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Output {
    pub at: u32,
    pub then: Mat3x4,
}

/// A product's outputs, sorted by the joint that they follow. Both programs are compiled from this.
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
        let mut outputs = Outputs::all(joints, skins, product, moving);
        if product == Product::CompactPalette {
            outputs.compact();
        }
        outputs
    }

    /// The same, before a compact palette's duplicates are dropped.
    fn all(joints: &[Joint], skins: &[Skin], product: Product, moving: usize) -> Outputs {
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
            Product::Palette | Product::CompactPalette => {
                entries.map(|(joint, bind)| (usize::from(*joint), *bind)).collect()
            }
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

    /// Drops each output that is the same as an earlier one, and closes the gaps. Gives each old index its new one.
    fn compact(&mut self) -> Vec<u32> {
        let len = self.of_joint.iter().map(Vec::len).sum::<usize>() + self.fixed.len();
        // First, for each output, the earliest that is the same.
        let mut indices = Vec::from_iter(0..len as u32);
        for outputs in self.of_joint.iter_mut().chain([&mut self.fixed]) {
            for output in std::mem::take(outputs) {
                match outputs.iter().take(COMPARED).find(|earlier| are_alike(earlier.then, output.then)) {
                    Some(earlier) => indices[output.at as usize] = earlier.at,
                    None => outputs.push(output),
                }
            }
        }
        let mut kept = 0;
        for at in 0..len {
            let earliest = indices[at] as usize;
            indices[at] = if earliest == at { kept } else { indices[earliest] };
            kept += u32::from(earliest == at);
        }
        for output in self.of_joint.iter_mut().flatten().chain(&mut self.fixed) {
            output.at = indices[output.at as usize];
        }
        indices
    }

    /// Whether any output depends on a joint.
    pub fn needs(&self, joint: usize) -> bool {
        !self.children[joint].is_empty() || !self.of_joint[joint].is_empty()
    }
}

/// Where a palette's matrices are in the compact one.
#[derive(Clone, Debug)]
pub(super) struct CompactPalette {
    /// By the palette's entry.
    pub indices: Vec<u32>,
    pub len: usize,
}

impl CompactPalette {
    /// For a skeleton whose first `moving` joints move.
    pub fn new(joints: &[Joint], skins: &[Skin], moving: usize) -> CompactPalette {
        let indices = Outputs::all(joints, skins, Product::Palette, moving).compact();
        CompactPalette { len: indices.iter().max().map_or(0, |last| *last as usize + 1), indices }
    }
}

/// Compares axes and translations apart, each by its own largest number. Every platform gives the same answer.
fn are_alike(a: Mat3x4, b: Mat3x4) -> bool {
    [0..3, 3..4].into_iter().all(|columns| {
        let numbers = |matrix: Mat3x4| columns.clone().flat_map(move |column| matrix.rows.map(|row| row[column]));
        let largest = numbers(a).map(f32::abs).fold(0.0, f32::max);
        numbers(a).zip(numbers(b)).all(|(a, b)| (a - b).abs() <= largest * ALIKE)
    })
}
