//! The kernels that turn mixed joints into output, with one player in each lane.
//!
//! A big crowd's matrices don't fit any cache, and merely writing them is a large part of the time. So each matrix goes
//! straight to its place, and the next vector's memory is fetched a little with each joint, which keeps memory busy all
//! through the arithmetic.

use super::{
    locals::{Input, Locals},
    math::matrix::{Matrix, compose_row, rotation_matrix, scale_columns, splat_matrix, splat_quad},
    mixing::pose::{Parts, Pose, factor, scaled},
    rigid,
    target::Target,
};
use crate::{
    asset::{
        keys::Kind,
        skeleton::{
            hierarchy::{GROUP, HierarchyProgram, ORIGIN, Step, make_room},
            products::Output,
            rigid::{Form, RigidProgram},
        },
        transform::{Mat3x4, Transform},
    },
    simd::{BLOCK, Backend, Bits, Line, MAX_LANES, Tile, Vector},
};
use glam::{Quat, Vec3};

/// The kernels' working memory.
#[derive(Default)]
pub(super) struct Memory {
    /// A [`factor`] for each joint of a group, and then a matrix for each of the program's slots.
    lines: Vec<Line>,
    /// The rigid program's forms, as one vector's translations change them.
    forms: Vec<Form>,
}

impl Memory {
    /// Makes room for both programs, so that whether a call allocates doesn't depend on what its players are playing.
    pub fn prepare(&mut self, general: &HierarchyProgram, rigid: Option<&RigidProgram>) {
        self.lines.resize(self.lines.len().max(GROUP + general.slots * 12), Line::default());
        make_room(&mut self.forms, rigid.map_or(0, |rigid| rigid.forms.len()));
    }
}

/// Writes the matrices of `program`, by its `rigid` form if it has one and no scale has left rest. `EXACT` gives the same bits
/// on every platform, whichever players share the vector.
pub(super) fn matrices<L: Backend, const EXACT: bool>(
    lanes: L,
    input: &Input<'_>,
    program: &HierarchyProgram,
    rigid: Option<&RigidProgram>,
    locals: &mut Locals,
    memory: &mut Memory,
    target: &mut Target<'_, Mat3x4>,
) {
    let wanted = program.groups.iter().map(|group| (group.index, group.joints));
    if let Some(rigid) = rigid {
        rigid::set_pace(rigid, &mut target.next);
    }
    let pose = locals.make::<L, EXACT>(lanes, input, wanted, &mut target.next);
    match rigid.filter(|_| !EXACT && pose.made.iter().all(|made| made[Kind::Scale as usize] == 0)) {
        Some(rigid) => rigid::matrices(lanes, rigid, pose, &mut memory.forms, target),
        None => whole_matrices::<L, EXACT>(lanes, program, pose, &mut memory.lines, target),
    }
    for &Output { at, then } in &program.fixed {
        target.next.prefetch::<EXACT>(L::COUNT * 3 / 4);
        for lane in 0..target.players {
            target.rows.column(at as usize).write(lane, then);
        }
    }
}

/// Takes the steps of `program`, a group of joints at a time.
fn whole_matrices<L: Backend, const EXACT: bool>(
    lanes: L,
    program: &HierarchyProgram,
    pose: &mut Pose,
    memory: &mut [Line],
    target: &mut Target<'_, Mat3x4>,
) {
    let (factors, slots) = lanes.vectors(memory).split_first_chunk_mut::<GROUP>().expect("the memory was prepared");
    let slots: &mut [Matrix<L::V>] = slots.as_chunks_mut().0.as_chunks_mut().0;
    for group in &program.groups {
        let steps = &program.steps[group.steps.clone()];
        lanes.enter(
            #[inline(always)]
            || {
                slots[usize::from(ORIGIN)] = splat_matrix(lanes, &Mat3x4::IDENTITY);
                let pose = pose.parts(lanes);
                for track in Bits(group.joints) {
                    factors[track] = factor::<_, EXACT>(pose.rotations[group.index * GROUP + track]);
                }
                take_steps::<L, EXACT>(lanes, steps, pose, group.index, factors, slots, target);
            },
        );
    }
}

#[inline(always)]
#[expect(clippy::needless_range_loop, reason = "a joint's slot may be its parent's")]
fn take_steps<L: Backend, const EXACT: bool>(
    lanes: L,
    steps: &[Step],
    pose: Parts<'_, L::V>,
    group: usize,
    factors: &[L::V; GROUP],
    slots: &mut [Matrix<L::V>],
    Target { rows, next, .. }: &mut Target<'_, Mat3x4>,
) {
    let [_, moved, resized] = pose.made[group];
    let rotations = &pose.rotations.as_chunks::<GROUP>().0[group];
    let translations = &pose.translations.as_chunks::<GROUP>().0[group];
    let scales = &pose.scales.as_chunks::<GROUP>().0[group];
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
                lanes.write(
                    column,
                    #[inline(always)]
                    |row| matrix[row],
                );
            }
        }
    }
}

/// Writes every joint's local transform.
pub(super) fn locals<L: Backend>(lanes: L, input: &Input<'_>, locals: &mut Locals, target: &mut Target<'_, Transform>) {
    let tiles = &mut [Tile::default(); MAX_LANES];
    let joints = input.skeleton.joints().len();
    let rest = input.skeleton.rest();
    let wanted = (0..joints.div_ceil(GROUP)).map(|group| (group, u64::MAX));
    let pose = locals.make::<L, false>(lanes, input, wanted, &mut target.next);
    lanes.enter(
        #[inline(always)]
        || {
            let pose = pose.parts(lanes);
            for joint in 0..joints {
                for kind in [Kind::Rotation, Kind::Translation, Kind::Scale] {
                    let value = match kind {
                        _ if !pose.holds(kind, joint) => {
                            splat_quad(lanes, &rest.neutral(kind, joint / BLOCK, false).base[joint % BLOCK])
                        }
                        Kind::Rotation => {
                            let rotation = pose.rotations[joint];
                            scaled(rotation, (factor::<_, false>(rotation) * lanes.splat(0.5)).sqrt())
                        }
                        Kind::Translation => pose.translations[joint],
                        _ => pose.scales[joint],
                    };
                    lanes.scatter(value, tiles, kind as usize);
                }
                target.next.prefetch::<false>(L::COUNT / 2);
                for (lane, tile) in tiles.iter().enumerate().take(target.players) {
                    let transform = Transform {
                        translation: Vec3::from_slice(&tile.0[1]),
                        rotation: Quat::from_array(tile.0[0]),
                        scale: Vec3::from_slice(&tile.0[2]),
                    };
                    target.rows.column(joint).write(lane, transform);
                }
            }
        },
    );
}
