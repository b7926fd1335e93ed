//! The kernels that turn mixed joints into output, with one player in each lane.
//!
//! A big crowd's matrices don't fit any cache, and merely writing them is a large part of the time. So each matrix goes
//! straight to its place, and the next batch's memory is fetched a little with each joint, which keeps memory busy all
//! through the arithmetic.

use super::{
    locals::{Input, Locals},
    math::matrix::{Matrix, compose_row, rotation_matrix, scale_columns, splat_matrix, splat_quad},
    mixing::pose::{Pose, factor, scaled},
    rigid,
    target::Target,
};
use crate::{
    asset::{
        keys::Kind,
        skeleton::{
            hierarchy::{GROUP, HierarchyProgram, ORIGIN, Step},
            products::Output,
            rigid::RigidProgram,
        },
        transform::{Mat3x4, Transform},
    },
    simd::{BLOCK, Bits, Lanes, Line, MAX_LANES, Tile, Vector},
};
use glam::{Quat, Vec3};

/// The kernels' working memory.
#[derive(Default)]
pub(super) struct Memory {
    slots: Vec<Line>,
    rigid: rigid::Memory,
}

impl Memory {
    /// Makes room for both programs, so that whether a call allocates doesn't depend on what its players are playing.
    pub fn prepare(&mut self, general: &HierarchyProgram, rigid: Option<&RigidProgram>) {
        self.slots.resize(self.slots.len().max(general.slots * 12), Line::default());
        if let Some(rigid) = rigid {
            self.rigid.prepare(rigid);
        }
    }
}

/// Writes the matrices of `program`, by its `rigid` form if it has one and no scale has left rest.
pub(super) fn matrices<L: Lanes, const EXACT: bool>(
    lanes: L,
    input: &Input<'_>,
    program: &HierarchyProgram,
    rigid: Option<&RigidProgram>,
    locals: &mut Locals,
    memory: &mut Memory,
    target: &mut Target<'_, Mat3x4>,
) {
    let wanted = program.groups.iter().map(|group| (group.index, group.joints));
    let poses = locals.make::<L, EXACT>(lanes, input, wanted, &mut target.next);
    match rigid.filter(|_| !EXACT && poses.iter().all(|pose| pose.made[Kind::Scale as usize] == 0)) {
        Some(rigid) => rigid::matrices(lanes, rigid, poses, &mut memory.rigid, target),
        None => whole_matrices::<L, EXACT>(lanes, program, poses, &mut memory.slots, target),
    }
    for &Output { at, then } in &program.fixed {
        target.next.prefetch::<EXACT>(L::COUNT * 3 / 4);
        for lane in 0..target.players {
            target.rows.column(at as usize).write(lane, then);
        }
    }
}

fn whole_matrices<L: Lanes, const EXACT: bool>(
    lanes: L,
    program: &HierarchyProgram,
    poses: &mut [Pose],
    slots: &mut [Line],
    target: &mut Target<'_, Mat3x4>,
) {
    let slots: &mut [Matrix<L::V>] = lanes.vectors(slots).as_chunks_mut().0.as_chunks_mut().0;
    for group in &program.groups {
        let pose = &mut poses[group.index];
        let steps = &program.steps[group.steps.clone()];
        lanes.enter(
            #[inline(always)]
            || {
                slots[usize::from(ORIGIN)] = splat_matrix(lanes, &Mat3x4::IDENTITY);
                let ([rotations, ..], factors, _) = pose.parts(lanes);
                for track in Bits(group.joints) {
                    factors[track] = factor::<_, EXACT>(rotations[track]);
                }
                take_steps::<L, EXACT>(lanes, steps, pose, slots, target);
            },
        );
    }
}

#[inline(always)]
#[expect(clippy::needless_range_loop, reason = "a joint's slot may be its parent's")]
fn take_steps<L: Lanes, const EXACT: bool>(
    lanes: L,
    steps: &[Step],
    pose: &mut Pose,
    slots: &mut [Matrix<L::V>],
    Target { rows, next, .. }: &mut Target<'_, Mat3x4>,
) {
    let [_, moved, resized] = pose.made;
    let ([rotations, translations, scales, _], factors, _) = pose.parts(lanes);
    for step in steps {
        match step {
            Step::Compose { track, parent, slot, translation, scale } => {
                next.prefetch::<EXACT>(L::COUNT / 4);
                let track = usize::from(*track) % GROUP;
                let parent = usize::from(*parent);
                let slot = usize::from(*slot);
                assert!(parent.max(slot) < slots.len());
                let mut local = rotation_matrix::<_, EXACT>(rotations[track], factors[track], lanes.splat(1.0));
                if resized >> track & 1 != 0 {
                    scale_columns(&mut local, scales[track]);
                } else if let Some(scale) = scale {
                    scale_columns(&mut local, splat_quad(lanes, scale));
                }
                if moved >> track & 1 != 0 {
                    for row in 0..3 {
                        [local[0][3], local[1][3], local[2][3], _] = translations[track];
                        slots[slot][row] = compose_row::<_, EXACT>(&slots[parent][row], &local);
                        lanes.fence();
                    }
                } else {
                    for row in 0..3 {
                        [local[0][3], local[1][3], local[2][3], _] = splat_quad(lanes, translation);
                        slots[slot][row] = compose_row::<_, EXACT>(&slots[parent][row], &local);
                        lanes.fence();
                    }
                }
            }
            Step::Write { slot, rotates, output } => {
                // A matrix is 3/4 of a cache line. All the prefetches for one joint add up to a little more per lane.
                next.prefetch::<EXACT>((L::COUNT * 3).div_ceil(8));
                let column = rows.column(output.at as usize);
                let model = &slots[usize::from(*slot)];
                let mut matrix = [[lanes.splat(0.0); 4]; 3];
                if *rotates {
                    for row in 0..3 {
                        matrix[row] = compose_row::<_, EXACT>(&model[row], &splat_matrix(lanes, &output.then));
                        lanes.fence();
                    }
                } else {
                    for row in 0..3 {
                        let [x, y, z, _] = model[row];
                        matrix[row] =
                            [x, y, z, compose_row::<_, EXACT>(&model[row], &splat_matrix(lanes, &output.then))[3]];
                    }
                }
                if EXACT {
                    // Adding 0 makes −0 into 0. A zero's sign is the one thing that other lanes can affect.
                    for value in matrix.as_flattened_mut() {
                        *value = *value + lanes.splat(0.0);
                    }
                }
                lanes.write(matrix, column);
            }
        }
    }
}

/// Writes every joint's local transform.
#[expect(clippy::needless_range_loop, reason = "tracks are the inner index")]
pub(super) fn locals<L: Lanes>(lanes: L, input: &Input<'_>, locals: &mut Locals, target: &mut Target<'_, Transform>) {
    let tiles = &mut [Tile::default(); MAX_LANES];
    let joints = input.skeleton.joints().len();
    let rest = input.skeleton.rest();
    let wanted = (0..joints.div_ceil(GROUP)).map(|group| (group, u64::MAX));
    let poses = locals.make::<L, false>(lanes, input, wanted, &mut target.next);
    for (first_joint, pose) in (0..).step_by(GROUP).zip(poses) {
        let made = pose.made;
        lanes.enter(
            #[inline(always)]
            || {
                let (local, ..) = pose.parts(lanes);
                for track in 0..GROUP.min(joints - first_joint) {
                    for kind in 0..3 {
                        let value = match (made[kind] >> track & 1, kind) {
                            (0, _) => splat_quad(
                                lanes,
                                &rest.neutral(Kind::ALL[kind], (first_joint + track) / BLOCK, false).base
                                    [track % BLOCK],
                            ),
                            (_, 0) => {
                                scaled(local[0][track], (factor::<_, false>(local[0][track]) * lanes.splat(0.5)).sqrt())
                            }
                            _ => local[kind][track],
                        };
                        lanes.scatter(value, tiles, kind);
                    }
                    target.next.prefetch::<false>(L::COUNT / 2);
                    for (lane, tile) in tiles.iter().enumerate().take(target.players) {
                        let transform = Transform {
                            translation: Vec3::from_slice(&tile.0[1]),
                            rotation: Quat::from_array(tile.0[0]),
                            scale: Vec3::from_slice(&tile.0[2]),
                        };
                        target.rows.column(first_joint + track).write(lane, transform);
                    }
                }
            },
        );
    }
}
