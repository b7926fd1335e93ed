//! A skeleton compiled into the steps that compute some of its matrices, whatever its scales.
//!
//! A step composes one joint with its parent. Matrices live in numbered slots, and a slot is used again once its
//! joint's last child is done, so that a whole batch's working set stays in the first-level cache. A joint outside the
//! reduced set is multiplied out beforehand, and costs one product for each matrix written.

use super::{
    parts::Joint,
    products::{Output, Outputs},
};
use crate::{
    asset::transform::{Mat3x4, Transform},
    simd::Quad,
};
use glam::Vec3;
use std::ops::Range;

/// How many joints are mixed at a time.
pub(crate) const GROUP: usize = 64;
/// The slot that always holds the identity, as the parent of roots.
pub(crate) const ORIGIN: u16 = 0;
/// A rest scale this near to 1 is left out of all but sockets. Exporters leave scales a few ulps from 1.
pub(crate) const SCALE_SLACK: f32 = 2e-6;

#[derive(Clone, Debug, Default)]
pub(crate) struct HierarchyProgram {
    pub groups: Vec<Group>,
    pub steps: Vec<Step>,
    /// The matrices that no moving joint affects.
    pub fixed: Vec<Output>,
    pub slots: usize,
    /// Working memory for [`HierarchyProgram::lead_to`].
    chain: Vec<usize>,
}

/// The steps for one [`GROUP`] of joints.
#[derive(Clone, Debug)]
pub(crate) struct Group {
    pub index: usize,
    /// A bit for each of the joints that has a step.
    pub joints: u64,
    pub steps: Range<usize>,
}

impl Group {
    /// Notes that the step at `step` computes `joint`. Joints come in order.
    fn add(groups: &mut Vec<Group>, joint: usize, step: usize) {
        let index = joint / GROUP;
        let bit = 1 << (joint % GROUP);
        match groups.last_mut().filter(|group| group.index == index) {
            Some(group) => {
                group.joints |= bit;
                group.steps.end = step + 1;
            }
            None => groups.push(Group { index, joints: bit, steps: step..step + 1 }),
        }
    }
}

/// Computing a matrix and writing one are separate steps, because together they need more registers than AVX2 has.
#[derive(Clone, Debug)]
pub(crate) enum Step {
    /// Computes the joint at `track` of its group. It has the joint's rest translation, and its rest scale if that
    /// has to be applied.
    Compose { track: u8, parent: u16, slot: u16, translation: Quad, scale: Option<Quad> },
    /// Writes a matrix that follows from the joint in `slot`. `rotates` is false if it differs by a translation only.
    Write { slot: u16, rotates: bool, output: Output },
}

impl HierarchyProgram {
    /// Gives a step and a slot to each joint that an output depends on.
    pub(super) fn new(joints: &[Joint], outputs: &Outputs) -> HierarchyProgram {
        let mut program = HierarchyProgram { slots: 1, fixed: outputs.fixed.clone(), ..HierarchyProgram::default() };
        let mut slots = vec![ORIGIN; joints.len()];
        // Each joint's children that have steps still to come.
        let mut waiting = Vec::from_iter(outputs.children.iter().map(Vec::len));
        let mut free = Vec::new();
        // A joint's matrices are written after the next joint is composed, so that neither waits for the other's result.
        let mut unwritten: Option<usize> = None;
        for (index, joint) in joints.iter().enumerate().filter(|(index, _)| outputs.needs(*index)) {
            slots[index] = free.pop().unwrap_or(program.slots as u16);
            let parent = joint.parent().map_or(ORIGIN, |parent| slots[parent]);
            program.compose(index, &joint.rest, SCALE_SLACK, parent, slots[index]);
            if let Some(parent) = joint.parent() {
                waiting[parent] -= 1;
            }
            let written = unwritten.replace(index);
            if let Some(joint) = written {
                program.write(slots[joint], &outputs.of_joint[joint]);
            }
            let done = [written, joint.parent().filter(|&parent| Some(parent) != written)].into_iter().flatten();
            free.extend(done.filter(|&joint| waiting[joint] == 0).map(|joint| slots[joint]));
        }
        if let Some(joint) = unwritten {
            program.write(slots[joint], &outputs.of_joint[joint]);
        }
        // The program is kept as long as the model, and a clone has no spare capacity.
        program.clone()
    }

    /// Becomes the program down to one joint, which writes that joint's model-space matrix times `then`. It allocates
    /// nothing once it has met a skeleton as large.
    pub fn lead_to(&mut self, joints: &[Joint], joint: usize, then: Mat3x4) {
        make_room(&mut self.groups, joints.len().div_ceil(GROUP));
        make_room(&mut self.steps, joints.len() + 1);
        make_room(&mut self.chain, joints.len());
        let mut chain = std::mem::take(&mut self.chain);
        chain.extend(std::iter::successors(Some(joint), |joint| joints[*joint].parent()));
        for (depth, link) in chain.iter().rev().copied().enumerate() {
            self.compose(link, &joints[link].rest, 0.0, if depth == 0 { ORIGIN } else { 1 }, 1);
        }
        self.write(1, &[Output { at: 0, then }]);
        self.chain = chain;
    }

    /// Adds a joint's `Compose` step. A rest scale within `slack` of 1 is left out.
    fn compose(&mut self, joint: usize, rest: &Transform, slack: f32, parent: u16, slot: u16) {
        let track = (joint % GROUP) as u8;
        Group::add(&mut self.groups, joint, self.steps.len());
        let scale = (!rest.scale.abs_diff_eq(Vec3::ONE, slack)).then(|| rest.scale.extend(0.0).into());
        self.steps.push(Step::Compose { track, parent, slot, translation: rest.translation.extend(0.0).into(), scale });
        self.slots = self.slots.max(usize::from(slot) + 1);
    }

    fn write(&mut self, slot: u16, outputs: &[Output]) {
        for &output in outputs {
            let rotates = output.then.rows.iter().zip(Mat3x4::IDENTITY.rows).any(|(row, unit)| row[..3] != unit[..3]);
            self.steps.push(Step::Write { slot, rotates, output });
        }
        self.groups.last_mut().expect("a joint was composed").steps.end = self.steps.len();
    }
}

/// Empties a list, and makes sure that it can take `room` items without allocating.
pub(crate) fn make_room<T>(list: &mut Vec<T>, room: usize) {
    list.clear();
    list.reserve(room);
}
