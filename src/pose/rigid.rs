//! The kernel that composes joints as quaternions, for a vector of players none of whose joints is stretched.
//!
//! [`RigidProgram`] has the arithmetic. It serves most rigs and clips, and `hierarchy` has the kernel for all others.

use super::{
    math::matrix::{Matrix, compose_row, rotation_matrix, splat_matrix, splat_quad},
    mixing::pose::{Pose, dot, scaled},
    target::Target,
};
use crate::{
    asset::{
        skeleton::{
            hierarchy::{GROUP, ORIGIN},
            rigid::{Arm, Repeat, RigidProgram, Step, Write},
        },
        transform::Mat3x4,
    },
    simd::{Bits, Lanes, Line, Vector},
};

/// A joint's rotation; its frame; and its position, followed by twice its size over its frame's squared length.
type Slot<V> = [[V; 4]; 3];
const ROTATION: usize = 0;
const FRAME: usize = 1;
const POSITION: usize = 2;

#[derive(Default)]
pub(super) struct Memory {
    lines: Vec<Line>,
    /// By joint, whether its translation may differ from rest.
    slides: Vec<bool>,
}

/// The joints' arms across the lanes.
struct Arms<'a, V> {
    slides: &'a [bool],
    /// By joint, for those that slide.
    slid: &'a [[V; 4]],
}

impl<V: Vector> Arms<'_, V> {
    #[inline(always)]
    fn of<L: Lanes<V = V>>(&self, lanes: L, arm: &Arm) -> [V; 3] {
        if self.slides[usize::from(arm.joint)] {
            let [x, y, z, _] = self.slid[usize::from(arm.joint)];
            return [x, y, z];
        }
        splat_arm(lanes, &arm.rest)
    }
}

impl Memory {
    /// Makes room for a program.
    pub fn prepare(&mut self, program: &RigidProgram) {
        let joints = program.to_frames.len();
        self.lines.resize(self.lines.len().max(program.slots * 12 + joints * 4), Line::default());
        self.slides.resize(joints, false);
    }
}

/// Writes the matrices of `program`, which `memory` was prepared for, from `poses`, which has one for each group of joints.
pub(super) fn matrices<L: Lanes>(
    lanes: L,
    program: &RigidProgram,
    poses: &mut [Pose],
    Memory { lines, slides }: &mut Memory,
    target: &mut Target<'_, Mat3x4>,
) {
    let (slots, slid) = lanes.vectors(lines).as_chunks_mut().0.split_at_mut(program.slots * 3);
    let slots: &mut [Slot<L::V>] = slots.as_chunks_mut().0;
    slides.fill(false);
    lanes.enter(
        #[inline(always)]
        || {
            for group in &program.groups {
                let pose = &mut poses[group.index];
                for track in Bits(pose.made[1] & group.joints) {
                    let joint = group.index * GROUP + track;
                    let ([_, translations, ..], ..) = pose.parts(lanes);
                    let [x, y, z, _] = translations[track];
                    let to_frame = splat_matrix(lanes, &program.to_frames[joint]);
                    for axis in 0..3 {
                        slid[joint][axis] = along(&to_frame[axis], [x, y, z], lanes.splat(0.0));
                    }
                    slides[joint] = true;
                }
            }
            slots[usize::from(ORIGIN)][ROTATION] = splat_quad(lanes, &[0.0, 0.0, 0.0, 1.0]);
            for root in &program.arms[..program.roots] {
                slots[usize::from(root.slot)][POSITION][..3].copy_from_slice(&Arms { slides, slid }.of(lanes, root));
            }
        },
    );
    // A matrix is 3/4 of a cache line. For each that the steps write, sampling has prefetched about 1/8 of a line, and they
    // do the rest. Repeats prefetch their own share, so that memory is never idle.
    let repeated: usize = program.repeats.iter().map(|repeat| repeat.to.len()).sum();
    let lines = (target.rows.len() - repeated) * L::COUNT * 5 / 8;
    let triples = lines.div_ceil(3 * program.arms.len().max(1));
    for group in &program.groups {
        let pose = &mut poses[group.index];
        let steps = &program.steps[group.steps.clone()];
        lanes.enter(
            #[inline(always)]
            || take_steps(lanes, program, steps, triples, pose, Arms { slides, slid }, slots, target),
        );
    }
    lanes.enter(
        #[inline(always)]
        || {
            for Repeat { from, to } in &program.repeats {
                for lane in 0..target.players {
                    for _ in 0..to.len().div_ceil(4) {
                        target.next.prefetch::<false>(3);
                    }
                    target.rows.repeat(lane, *from as usize, to.start as usize..to.end as usize);
                }
            }
        },
    );
}

/// Each joint prefetches so many `triples` of cache lines.
#[inline(always)]
#[expect(clippy::too_many_arguments, reason = "as arguments, the compiler knows that they don't overlap")]
fn take_steps<L: Lanes>(
    lanes: L,
    program: &RigidProgram,
    steps: &[Step],
    triples: usize,
    pose: &mut Pose,
    arms: Arms<'_, L::V>,
    slots: &mut [Slot<L::V>],
    Target { rows, next, .. }: &mut Target<'_, Mat3x4>,
) {
    let ([rotations, ..], ..) = pose.parts(lanes);
    for step in steps {
        match step {
            Step::Turn { track, normalizes, parent, slot } => {
                for _ in 0..triples {
                    next.prefetch::<false>(3);
                }
                let mut rotation =
                    product(slots[usize::from(*parent)][ROTATION], rotations[usize::from(*track) % GROUP]);
                if *normalizes {
                    rotation = scaled(rotation, lanes.splat(1.0) / dot::<_, false>(rotation, rotation).sqrt());
                }
                slots[usize::from(*slot)][ROTATION] = rotation;
            }
            Step::Frame { slot, twice_size, bind } => {
                let slot = &mut slots[usize::from(*slot)];
                let rotation = slot[ROTATION];
                slot[POSITION][3] = lanes.splat(*twice_size) / dot::<_, false>(rotation, rotation);
                slot[FRAME] = match bind {
                    Some(bind) => product(rotation, splat_quad(lanes, bind)),
                    None => rotation,
                };
            }
            Step::Place { slot, size, arm, children, write } => {
                let slot = usize::from(*slot);
                let mut matrix: Matrix<L::V> =
                    rotation_matrix::<_, false>(slots[slot][FRAME], slots[slot][POSITION][3], lanes.splat(*size));
                for child in &program.arms[children.start.into()..children.end.into()] {
                    let arm = arms.of(lanes, child);
                    for axis in 0..3 {
                        slots[usize::from(child.slot)][POSITION][axis] =
                            along(&matrix[axis], arm, slots[slot][POSITION][axis]);
                    }
                }
                lanes.fence();
                let arm = splat_arm(lanes, arm);
                for (row, position) in matrix.iter_mut().zip(slots[slot][POSITION]) {
                    row[3] = along(row, arm, position);
                }
                match *write {
                    Write::Nothing => {}
                    Write::At(at) => lanes.write(matrix, rows.column(at as usize)),
                    Write::Through(product) => {
                        let output = &program.products[product as usize];
                        for row in &mut matrix {
                            *row = compose_row::<_, false>(row, &splat_matrix(lanes, &output.then));
                            lanes.fence();
                        }
                        lanes.write(matrix, rows.column(output.at as usize));
                    }
                }
            }
        }
    }
}

#[inline(always)]
fn splat_arm<L: Lanes>(lanes: L, [x, y, z]: &[f32; 3]) -> [L::V; 3] {
    [lanes.splat(*x), lanes.splat(*y), lanes.splat(*z)]
}

/// One coordinate of the end of an `arm` that starts at `start`. `row` is that row of the axes that the arm is given in.
#[inline(always)]
fn along<V: Vector>(row: &[V; 4], [x, y, z]: [V; 3], start: V) -> V {
    row[2].fused_add(z, row[1].fused_add(y, row[0].fused_add(x, start)))
}

/// The turn `b`, and then `a`.
#[inline(always)]
fn product<V: Vector>([ax, ay, az, aw]: [V; 4], [bx, by, bz, bw]: [V; 4]) -> [V; 4] {
    [
        az.fused_sub_from(by, ay.fused_add(bz, ax.fused_add(bw, aw * bx))),
        az.fused_add(bx, ay.fused_add(bw, ax.fused_sub_from(bz, aw * by))),
        az.fused_add(bw, ay.fused_sub_from(bx, ax.fused_add(by, aw * bz))),
        az.fused_sub_from(bz, ay.fused_sub_from(by, ax.fused_sub_from(bx, aw * bw))),
    ]
}
