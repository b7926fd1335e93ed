//! A skeleton whose joints don't stretch, compiled into steps that compose quaternions instead of matrices.
//!
//! Where every scale is even, a joint's model-space matrix is a position, a rotation and a fixed size. An inverse bind is
//! nearly always of that form too, so a skinning matrix is:
//!
//! ```text
//! rotation = parent's rotation × local rotation       16 multiplications
//! frame    = rotation × the bind's rotation           16
//! axes     = size × the matrix of frame               22, with normalising
//! position = parent's position + parent's axes × arm   9
//! origin   = position + axes × the bind's arm          9
//! ```
//!
//! Whole matrices take 96, and twice the loads and stores. An *arm* is an offset in the space of a joint's frame. No matrix is
//! kept: a joint hands its children their positions while its axes are still in registers.

use super::{
    hierarchy::{GROUP, Group, ORIGIN},
    parts::Joint,
    products::{Output, Outputs},
};
use crate::{asset::transform::Mat3x4, simd::Quad};
use glam::{DAffine3, DMat3, DQuat, DVec3};
use std::ops::Range;

/// The share by which a scale's axes, or a bind's, may differ and still count as even. Exporters leave a few millionths.
const EVEN: f64 = 5e-6;
/// The share by which two outputs' matrices may differ and still be written as one.
const ALIKE: f64 = 2e-5;
/// Blended rotations are shorter than 1, so a chain's product is normalised at every so many levels, long before it underflows.
const LEVELS: usize = 8;

#[derive(Clone, Debug, Default)]
pub(crate) struct RigidProgram {
    pub groups: Vec<Group>,
    pub steps: Vec<Step>,
    /// The roots, and then each joint's children together.
    pub arms: Vec<Arm>,
    pub roots: usize,
    /// By joint, the matrix from its parent's own space to that of its parent's frame.
    pub to_frames: Vec<Mat3x4>,
    /// What [`Write::Through`] multiplies by.
    pub products: Vec<Output>,
    pub repeats: Vec<Repeat>,
    pub slots: usize,
}

/// Each of a joint's steps is a long chain of operations that wait for each other. So they are dealt out between those of
/// the next two joints, and a CPU always has other work at hand.
#[derive(Clone, Debug)]
pub(crate) enum Step {
    /// Computes the rotation of the joint at `track` of its group.
    Turn { track: u8, normalizes: bool, parent: u16, slot: u16 },
    /// Computes the frame of the joint in `slot`. Without a `bind` that is its rotation.
    Frame { slot: u16, twice_size: f32, bind: Option<Quad> },
    /// Computes the axes of the joint in `slot`, its `children`'s positions, and the matrix whose origin is at `arm`.
    Place { slot: u16, size: f32, arm: [f32; 3], children: Range<u16>, write: Write },
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Write {
    Nothing,
    /// The matrix is this item of the output.
    At(u32),
    /// The matrix is multiplied by this one of the program's `products`.
    Through(u32),
}

/// Where a joint rests, from its parent.
#[derive(Clone, Debug)]
pub(crate) struct Arm {
    pub joint: u16,
    pub slot: u16,
    pub rest: [f32; 3],
}

/// Items of the output that are the same as an earlier one. A joint that rests as it was bound has its parent's skinning
/// matrix, so at reduced detail a hand's serves for all its fingers.
#[derive(Clone, Debug)]
pub(crate) struct Repeat {
    pub from: u32,
    pub to: Range<u32>,
}

/// A matrix with no shear and an even scale, which is negative for a reflection.
#[derive(Clone, Copy)]
struct Similarity {
    rotation: DQuat,
    size: f64,
    translation: DVec3,
}

impl Similarity {
    const IDENTITY: Similarity = Similarity { rotation: DQuat::IDENTITY, size: 1.0, translation: DVec3::ZERO };

    fn of(matrix: Mat3x4) -> Option<Similarity> {
        let DAffine3 { matrix3, translation } = widen(matrix);
        let size = libm::cbrt(matrix3.determinant());
        let turn = matrix3 / size;
        let is_rigid = (turn.transpose() * turn).abs_diff_eq(DMat3::IDENTITY, 2.0 * EVEN);
        is_rigid.then(|| Similarity { rotation: DQuat::from_mat3(&turn).normalize(), size, translation })
    }

    fn inverse_axes(&self) -> DMat3 {
        DMat3::from_quat(self.rotation.conjugate()) / self.size
    }
}

/// What compiling has found out about a joint.
#[derive(Clone, Copy)]
struct Node {
    slot: u16,
    depth: usize,
    /// Its scale in model space.
    size: f64,
    /// From its frame to its own space, and which of its outputs has that matrix.
    bind: Similarity,
    bound: Option<usize>,
    /// Its part of the program's `arms`.
    children: [u16; 2],
    /// The steps still to come that read its slot: its children's turns, and its own placing.
    readers: usize,
}

impl RigidProgram {
    /// `None` if a joint that the outputs depend on rests at an uneven scale.
    pub(super) fn new(joints: &[Joint], outputs: &Outputs) -> Option<RigidProgram> {
        let mut program = RigidProgram { slots: 1, ..RigidProgram::default() };
        let origin = Node {
            slot: ORIGIN,
            depth: 0,
            size: 1.0,
            bind: Similarity::IDENTITY,
            bound: None,
            children: [0; 2],
            readers: 0,
        };
        let mut nodes = vec![origin; joints.len()];
        let mut free = Vec::new();
        let needed = || (0..joints.len()).filter(|joint| outputs.needs(*joint));
        program.to_frames = vec![Mat3x4::IDENTITY; needed().next_back().map_or(0, |last| last + 1)];
        let roots = Vec::from_iter(needed().filter(|joint| joints[*joint].parent.is_none()));
        program.roots = program.add_arms(joints, &roots, &origin.bind, &mut nodes, &mut free).len();

        let order = Vec::from_iter(needed());
        for stage in 0..order.len() + 2 {
            let behind = |lag: usize| order.get(stage.checked_sub(lag)?).copied();
            let mut read = [None; 2];
            if let Some(joint) = behind(0) {
                let parent = joints[joint].parent().map_or(origin, |parent| nodes[parent]);
                let mut binds = outputs.of_joint[joint].iter().enumerate();
                let bind = binds.find_map(|(number, output)| Some((number, Similarity::of(output.then)?)));
                let bound = bind.map(|(number, _)| number);
                let bind = bind.map_or(Similarity::IDENTITY, |(_, bind)| bind);
                let children = program.add_arms(joints, &outputs.children[joint], &bind, &mut nodes, &mut free);
                nodes[joint] = Node {
                    slot: nodes[joint].slot,
                    depth: parent.depth + 1,
                    size: parent.size * even_size(joints[joint].rest.scale.as_dvec3())?,
                    bind,
                    bound,
                    children: [children.start, children.end],
                    readers: children.len() + 1,
                };
                program.turn(joint, &nodes[joint], parent.slot);
                read[0] = joints[joint].parent();
            }
            if let Some(Node { slot, size, bind, .. }) = behind(1).map(|joint| nodes[joint]) {
                let twice_size = (2.0 * size * bind.size) as f32;
                let bind = (bind.rotation != DQuat::IDENTITY).then(|| bind.rotation.as_quat().to_array());
                program.steps.push(Step::Frame { slot, twice_size, bind });
            }
            if let Some(joint) = behind(2) {
                program.place(&nodes[joint], &outputs.of_joint[joint]);
                read[1] = Some(joint);
            }
            for joint in read.into_iter().flatten() {
                nodes[joint].readers -= 1;
                free.extend((nodes[joint].readers == 0).then_some(nodes[joint].slot));
            }
            if let Some(group) = program.groups.last_mut() {
                group.steps.end = program.steps.len();
            }
        }
        // The program is kept as long as the model, and a clone has no spare capacity.
        Some(program.clone())
    }

    /// Gives a slot and an arm to each of the `children` of a joint that has this `bind`.
    fn add_arms(
        &mut self,
        joints: &[Joint],
        children: &[usize],
        bind: &Similarity,
        nodes: &mut [Node],
        free: &mut Vec<u16>,
    ) -> Range<u16> {
        let first = self.arms.len() as u16;
        let to_frame = bind.inverse_axes();
        for &child in children {
            let slot = free.pop().unwrap_or(self.slots as u16);
            self.slots = self.slots.max(usize::from(slot) + 1);
            nodes[child].slot = slot;
            self.to_frames[child] = narrow(DAffine3::from_mat3(to_frame));
            let rest = to_frame * joints[child].rest.translation.as_dvec3();
            self.arms.push(Arm { joint: child as u16, slot, rest: rest.as_vec3().into() });
        }
        first..self.arms.len() as u16
    }

    fn turn(&mut self, joint: usize, node: &Node, parent: u16) {
        let normalizes = node.depth.is_multiple_of(LEVELS) && node.children[0] < node.children[1];
        Group::add(&mut self.groups, joint, self.steps.len());
        self.steps.push(Step::Turn { track: (joint % GROUP) as u8, normalizes, parent, slot: node.slot });
    }

    /// Adds the steps that place a joint's children and write its outputs.
    fn place(&mut self, node: &Node, outputs: &[Output]) {
        let children = node.children[0]..node.children[1];
        let size = (node.size * node.bind.size) as f32;
        let to_frame = node.bind.inverse_axes();
        let bound = node.bound.map(|number| outputs[number]);
        let arm = (to_frame * node.bind.translation).as_vec3().into();
        let write = bound.map_or(Write::Nothing, |output| Write::At(output.at));
        self.steps.push(Step::Place { slot: node.slot, size, arm, children, write });

        for (_, output) in outputs.iter().enumerate().filter(|(number, _)| node.bound != Some(*number)) {
            if let Some(bound) = bound.filter(|bound| are_alike(bound.then, output.then)) {
                match self.repeats.last_mut().filter(|last| last.from == bound.at && last.to.end == output.at) {
                    Some(last) => last.to.end += 1,
                    None => self.repeats.push(Repeat { from: bound.at, to: output.at..output.at + 1 }),
                }
            } else {
                let write = Write::Through(self.products.len() as u32);
                let then = narrow(DAffine3::from_mat3(to_frame) * widen(output.then));
                self.products.push(Output { then, ..*output });
                self.steps.push(Step::Place { slot: node.slot, size, arm: [0.0; 3], children: 0..0, write });
            }
        }
    }
}

/// The one factor of a scale that has the same along all axes.
fn even_size(scale: DVec3) -> Option<f64> {
    let size = scale.element_sum() / 3.0;
    scale.abs_diff_eq(DVec3::splat(size), size.abs() * EVEN).then_some(size)
}

fn are_alike(a: Mat3x4, b: Mat3x4) -> bool {
    let (a, b) = (widen(a), widen(b));
    a.matrix3.abs_diff_eq(b.matrix3, a.matrix3.x_axis.length() * ALIKE)
        && a.translation.abs_diff_eq(b.translation, a.translation.length() * ALIKE)
}

fn widen(matrix: Mat3x4) -> DAffine3 {
    matrix.to_affine().as_daffine3()
}

fn narrow(matrix: DAffine3) -> Mat3x4 {
    matrix.as_affine3a().into()
}
