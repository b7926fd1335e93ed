//! A skeleton compiled into the steps that compute some of its matrices.
//!
//! A step composes one joint with its parent. Matrices live in numbered slots, and a slot is used again once its
//! joint's last child is done, so that a whole batch's working set stays in the first-level cache.

use super::{skeleton::Skeleton, transform::Mat3x4};
use crate::simd::BLOCK;
use glam::Vec3;
use std::ops::Range;

/// The slot that always holds the identity, as the parent of roots.
pub(crate) const ORIGIN: u16 = 0;

/// Which matrices a walk writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Product {
    /// Every skin's skinning matrices.
    Palette,
    /// Every joint in model space.
    Joints,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Walk {
    pub groups: Vec<Group>,
    pub steps: Vec<Step>,
    pub outputs: Vec<Output>,
    /// Where the matrices go that no moving joint affects, and what they are.
    pub fixed: Vec<(u32, Mat3x4)>,
    pub slots: usize,
}

/// The steps for one block's worth of joints.
#[derive(Clone, Debug)]
pub(crate) struct Group {
    pub first_joint: usize,
    /// A bit for each of the joints that has a step.
    pub joints: u8,
    pub steps: Range<usize>,
}

#[derive(Clone, Debug)]
pub(crate) struct Step {
    /// The joint's place in its group.
    pub track: u8,
    /// Whether the rest scale has to be applied.
    pub scaled: bool,
    pub parent: u16,
    pub slot: u16,
    pub outputs: Range<u32>,
}

/// A matrix to write: a step's model-space matrix, times `then` if there is one.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Output {
    pub at: u32,
    /// Where a slightly later output goes, to prefetch.
    pub soon: u32,
    pub then: Option<Mat3x4>,
}

impl Walk {
    pub fn new(skeleton: &Skeleton, product: Product, reduced: bool) -> Walk {
        let joints = skeleton.joints();
        let moving = if reduced { skeleton.reduced_len() } else { joints.len() };

        // Each joint as its nearest moving ancestor (or itself), and the rest transforms from there down.
        let mut anchors: Vec<(Option<usize>, Option<Mat3x4>)> = (0..moving).map(|joint| (Some(joint), None)).collect();
        for joint in &joints[moving..] {
            let (anchor, offset) = joint.parent().map_or((None, None), |parent| anchors[parent]);
            anchors.push((anchor, chain(offset, Some(joint.rest.into()))));
        }

        let wanted: Vec<(usize, Option<Mat3x4>)> = match product {
            Product::Joints => (0..joints.len()).map(|joint| (joint, None)).collect(),
            Product::Palette => {
                let entries = skeleton.skins().iter().flat_map(|skin| skin.joints.iter().zip(&skin.inverse_binds));
                entries.map(|(joint, bind)| (usize::from(*joint), Some(*bind))).collect()
            }
        };
        let mut walk = Walk { slots: 1, ..Walk::default() };
        let mut outputs = vec![Vec::new(); moving];
        for (at, (joint, bind)) in (0..).zip(wanted) {
            match (anchors[joint].0, chain(anchors[joint].1, bind)) {
                (Some(anchor), then) => outputs[anchor].push(Output { at, soon: at, then }),
                (None, then) => walk.fixed.push((at, then.unwrap_or_default())),
            }
        }

        // Helpers that no output depends on get no step.
        let mut children = vec![0; moving];
        for joint in (0..moving).rev() {
            if let Some(parent) = joints[joint].parent().filter(|_| children[joint] > 0 || !outputs[joint].is_empty()) {
                children[parent] += 1;
            }
        }
        let (mut slots, mut free) = (vec![ORIGIN; moving], Vec::new());
        for joint in 0..moving {
            if children[joint] == 0 && outputs[joint].is_empty() {
                continue;
            }
            let parent = joints[joint].parent();
            if let Some(parent) = parent {
                children[parent] -= 1;
                free.extend((children[parent] == 0).then_some(slots[parent]));
            }
            slots[joint] = free.pop().unwrap_or(walk.slots as u16);
            free.extend((children[joint] == 0).then_some(slots[joint]));
            // Exporters leave scales an ulp or two from 1.
            let scaled = !joints[joint].rest.scale.abs_diff_eq(Vec3::ONE, 5e-7);
            walk.push(joint, scaled, parent.map_or(ORIGIN, |parent| slots[parent]), slots[joint], &outputs[joint]);
        }
        for later in 2..walk.outputs.len() {
            walk.outputs[later - 2].soon = walk.outputs[later].at;
        }
        walk
    }

    /// Makes this the walk down to one joint, which writes that joint's model-space matrix.
    pub fn set_chain(&mut self, skeleton: &Skeleton, joint: usize, scratch: &mut Vec<usize>) {
        scratch.clear();
        scratch.extend(std::iter::successors(Some(joint), |joint| skeleton.joints()[*joint].parent()));
        self.groups.clear();
        self.steps.clear();
        self.outputs.clear();
        for (depth, link) in scratch.iter().rev().copied().enumerate() {
            let outputs = &[Output { at: 0, soon: 0, then: None }][..usize::from(link == joint)];
            let scaled = skeleton.joints()[link].rest.scale != Vec3::ONE;
            self.push(link, scaled, if depth == 0 { ORIGIN } else { 1 }, 1, outputs);
        }
        self.slots = 2;
    }

    fn push(&mut self, joint: usize, scaled: bool, parent: u16, slot: u16, outputs: &[Output]) {
        let (first_joint, track, step) = (joint - joint % BLOCK, (joint % BLOCK) as u8, self.steps.len());
        match self.groups.last_mut().filter(|group| group.first_joint == first_joint) {
            Some(group) => (group.joints, group.steps.end) = (group.joints | 1 << track, step + 1),
            None => self.groups.push(Group { first_joint, joints: 1 << track, steps: step..step + 1 }),
        }
        let first = self.outputs.len() as u32;
        self.outputs.extend(outputs);
        self.steps.push(Step { track, scaled, parent, slot, outputs: first..self.outputs.len() as u32 });
        self.slots = self.slots.max(usize::from(slot) + 1);
    }
}

/// The product of two matrices, where `None` is the identity.
fn chain(left: Option<Mat3x4>, right: Option<Mat3x4>) -> Option<Mat3x4> {
    left.zip(right).map(|(left, right)| left * right).or(left).or(right)
}
