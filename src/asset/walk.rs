//! A skeleton compiled into the steps that compute some of its matrices.
//!
//! A step composes one joint with its parent. Matrices live in numbered slots, and a slot is used again once its
//! joint's last child is done, so that a whole batch's working set stays in the first-level cache. A subtree that stays
//! still, such as a hand's fingers, is multiplied out beforehand, and costs one product for each matrix written.

use super::{
    skeleton::Skeleton,
    transform::{Mat3x4, Transform},
};
use glam::Vec3;
use std::ops::Range;

/// How many joints are mixed at a time.
pub(crate) const GROUP: usize = 64;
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
    /// The matrices that no moving joint affects.
    pub fixed: Vec<Output>,
    pub slots: usize,
}

/// The steps for one [`GROUP`] of joints.
#[derive(Clone, Debug)]
pub(crate) struct Group {
    pub index: usize,
    /// A bit for each of the joints that has a step.
    pub joints: u64,
    pub steps: Range<usize>,
}

/// Computing a matrix and writing one are apart, because together they need more registers than AVX2 has.
#[derive(Clone, Debug)]
pub(crate) enum Step {
    /// Computes the joint at `track` of its group. `scaled` says whether the rest scale has to be applied.
    Compose { track: u8, scaled: bool, parent: u16, slot: u16 },
    /// Writes a matrix that follows from the joint in `slot`. `turns` is false if it differs by a translation only.
    Write { slot: u16, turns: bool, output: Output },
}

/// Item `at` of a player's output is the joint's model-space matrix times `then`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Output {
    pub at: u32,
    pub then: Mat3x4,
}

/// Working memory for compiling walks, which allocates nothing once it has met a skeleton as large.
#[derive(Default)]
pub(crate) struct Compiler {
    joints: Vec<Node>,
    /// Each joint's outputs, as a list through their second halves.
    outputs: Vec<(Output, Option<u32>)>,
    free: Vec<u16>,
    chain: Vec<usize>,
}

#[derive(Clone, Copy, Default)]
struct Node {
    /// It or a descendant moves.
    moves: bool,
    /// The nearest joint at or above it that `moves`, and the matrix from there down to it.
    anchor: Option<u16>,
    offset: Mat3x4,
    first_output: Option<u32>,
    /// Its children that have steps still to come.
    children: u16,
    slot: u16,
}

impl Compiler {
    /// Makes sure that compiling any of this skeleton's walks into `walk` allocates nothing.
    pub fn reserve(&mut self, walk: &mut Walk, skeleton: &Skeleton) {
        let (joints, outputs) = (skeleton.joints().len(), skeleton.palette_len().max(skeleton.joints().len()));
        fn empty<T>(list: &mut Vec<T>, room: usize) {
            list.clear();
            list.reserve(room);
        }
        empty(&mut self.joints, joints);
        empty(&mut self.outputs, outputs);
        empty(&mut self.free, joints);
        empty(&mut walk.groups, joints.div_ceil(GROUP));
        empty(&mut walk.steps, joints + outputs);
        empty(&mut walk.fixed, outputs);
        walk.slots = 1;
    }

    /// Makes `walk` write a product. `still` gives the local transform of each joint that doesn't move; with `reduced`,
    /// the joints outside the reduced set are at rest whatever it says.
    pub fn compile(
        &mut self,
        walk: &mut Walk,
        skeleton: &Skeleton,
        (product, reduced): (Product, bool),
        still: impl Fn(usize) -> Option<Transform>,
    ) {
        self.reserve(walk, skeleton);
        let (joints, nodes) = (skeleton.joints(), &mut self.joints);
        let animated = if reduced { skeleton.reduced_len() } else { joints.len() };
        nodes.resize(joints.len(), Node::default());
        for (index, joint) in joints.iter().enumerate().rev() {
            let local = if index >= animated {
                Some(joint.rest)
            } else if nodes[index].moves {
                None
            } else {
                still(index)
            };
            match local {
                Some(local) => nodes[index].offset = local.into(),
                None => [Some(index), joint.parent()].into_iter().flatten().for_each(|up| nodes[up].moves = true),
            }
        }
        for (index, joint) in joints.iter().enumerate() {
            if nodes[index].moves {
                nodes[index].anchor = Some(index as u16);
            } else if let Some(parent) = joint.parent() {
                (nodes[index].anchor, nodes[index].offset) =
                    (nodes[parent].anchor, nodes[parent].offset * nodes[index].offset);
            }
        }

        // Backward, so that each joint's list comes out in the order of the output.
        let mut at = if product == Product::Palette { skeleton.palette_len() } else { joints.len() } as u32;
        let mut want = |joint: usize, bind: &Mat3x4| {
            let Node { moves, anchor, offset, .. } = nodes[joint];
            at -= 1;
            let output = Output { at, then: if moves { *bind } else { offset * *bind } };
            let Some(anchor) = anchor else { return walk.fixed.push(output) };
            let next = nodes[usize::from(anchor)].first_output.replace(self.outputs.len() as u32);
            self.outputs.push((output, next));
        };
        match product {
            Product::Joints => (0..joints.len()).rev().for_each(|joint| want(joint, &Mat3x4::IDENTITY)),
            Product::Palette => {
                let entries = skeleton.skins().iter().flat_map(|skin| skin.joints.iter().zip(&skin.inverse_binds));
                entries.rev().for_each(|(joint, bind)| want(usize::from(*joint), bind));
            }
        }
        self.add_steps(walk, skeleton);
    }

    /// Gives a step and a slot to each joint that an output depends on.
    fn add_steps(&mut self, walk: &mut Walk, skeleton: &Skeleton) {
        let (joints, nodes, free) = (skeleton.joints(), &mut self.joints, &mut self.free);
        let needed = |node: &Node| node.children > 0 || node.first_output.is_some();
        for (index, joint) in joints.iter().enumerate().rev() {
            if let Some(parent) = joint.parent().filter(|_| needed(&nodes[index])) {
                nodes[parent].children += 1;
            }
        }
        for (index, joint) in joints.iter().enumerate() {
            if !needed(&nodes[index]) {
                continue;
            }
            let parent = joint.parent().map_or(ORIGIN, |parent| {
                let parent = &mut nodes[parent];
                parent.children -= 1;
                free.extend((parent.children == 0).then_some(parent.slot));
                parent.slot
            });
            let node = &mut nodes[index];
            node.slot = free.pop().unwrap_or(walk.slots as u16);
            free.extend((node.children == 0).then_some(node.slot));
            let entry = |link: Option<u32>| link.map(|link| &self.outputs[link as usize]);
            let outputs = std::iter::successors(entry(node.first_output), |(_, next)| entry(*next));
            // Exporters leave scales a few ulps from 1.
            let scaled = !joint.rest.scale.abs_diff_eq(Vec3::ONE, 2e-6);
            walk.push(index, scaled, parent, node.slot, outputs.map(|(output, _)| *output));
        }
    }

    /// Makes `walk` go down to one joint, and write that joint's model-space matrix.
    pub fn compile_chain(&mut self, walk: &mut Walk, skeleton: &Skeleton, joint: usize) {
        self.reserve(walk, skeleton);
        self.chain.clear();
        self.chain.reserve(skeleton.joints().len());
        self.chain.extend(std::iter::successors(Some(joint), |joint| skeleton.joints()[*joint].parent()));
        for (depth, link) in self.chain.iter().rev().copied().enumerate() {
            let output = (link == joint).then_some(Output { at: 0, then: Mat3x4::IDENTITY });
            let scaled = skeleton.joints()[link].rest.scale != Vec3::ONE;
            walk.push(link, scaled, if depth == 0 { ORIGIN } else { 1 }, 1, output.into_iter());
        }
    }
}

impl Walk {
    /// The walk for players whose joints may all move.
    pub fn new(skeleton: &Skeleton, product: Product, reduced: bool) -> Walk {
        let mut walk = Walk::default();
        Compiler::default().compile(&mut walk, skeleton, (product, reduced), |_| None);
        // A clone has no spare capacity.
        walk.clone()
    }

    fn push(&mut self, joint: usize, scaled: bool, parent: u16, slot: u16, outputs: impl Iterator<Item = Output>) {
        let (index, track, first) = (joint / GROUP, (joint % GROUP) as u8, self.steps.len());
        self.steps.push(Step::Compose { track, scaled, parent, slot });
        for output in outputs {
            let turns = output.then.rows.iter().zip(Mat3x4::IDENTITY.rows).any(|(row, unit)| row[..3] != unit[..3]);
            self.steps.push(Step::Write { slot, turns, output });
        }
        let end = self.steps.len();
        match self.groups.last_mut().filter(|group| group.index == index) {
            Some(group) => (group.joints, group.steps.end) = (group.joints | 1 << track, end),
            None => self.groups.push(Group { index, joints: 1 << track, steps: first..end }),
        }
        self.slots = self.slots.max(usize::from(slot) + 1);
    }
}
