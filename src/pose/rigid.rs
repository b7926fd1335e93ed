//! The kernel that composes joints as quaternions, for a vector of players none of whose joints is stretched.
//!
//! [`RigidProgram`] has the arithmetic. It serves most rigs and clips, and `hierarchy` has the kernel for all others.
//!
//! A joint is a long chain of operations that wait for each other, longer than a CPU looks ahead. So it is cut in three, and
//! each part is a short loop over all joints, whose rounds overlap. They work in place: a joint's local rotation becomes its
//! model-space rotation and then its frame, and its translation becomes its arm and then its position.

use super::{
    math::{
        matrix::{Matrix, along, compose_row, rotation_matrix, splat_matrix, splat_quad},
        rotation::Quats,
    },
    mixing::pose::{Parts, Pose},
    target::Target,
};
use crate::{
    asset::{
        keys::Kind,
        skeleton::{
            hierarchy::GROUP,
            rigid::{Arm, Carry, Form, Link, Place, RigidProgram, Turn},
        },
        transform::Mat3x4,
    },
    simd::{Backend, Bits, Column, Lanes, Quad, Upcoming, Vector},
};

/// Where a joint's factor is among its position's vectors. That is twice its size over its frame's squared length.
const FACTOR: usize = 3;

/// A composed matrix takes this many times as long as a carried one.
const CARRIED_PER_COMPOSED: usize = 4;
/// Kernels prefetch 3/4 of a line for each composed matrix, and so one line for about this many carried ones.
const CARRIED_PER_LINE: usize = 5;

/// Has the next vector's memory all prefetched by the end of a program that carries some of its matrices, and so ends sooner.
pub(super) fn set_pace(program: &RigidProgram, next: &mut Upcoming) {
    let composed = program.places.len();
    let carried = program.offsets.len();
    if carried > 0 {
        next.hurry(composed * CARRIED_PER_COMPOSED + carried, (composed + carried) * CARRIED_PER_COMPOSED);
    }
}

/// Writes the matrices of `program` from `pose`, which it uses up. `forms` is working memory.
pub(super) fn matrices<L: Backend>(
    lanes: L,
    program: &RigidProgram,
    pose: &mut Pose,
    forms: &mut Vec<Form>,
    target: &mut Target<'_, Mat3x4>,
) {
    forms.clear();
    forms.extend_from_slice(&program.forms);
    lanes.enter(
        #[inline(always)]
        || {
            let mut pose = pose.parts(lanes);
            slide(lanes, &program.links, &mut pose, forms);
            turn::<L>(&program.turns, pose.rotations, &mut target.next);
            frame(lanes, &program.places, pose.rotations, pose.translations, &mut target.next);
            for root in &program.arms[..program.roots] {
                let arm = arm_of(lanes, &pose, root);
                pose.translations[usize::from(root.joint)][..3].copy_from_slice(&arm);
            }
        },
    );
    lanes.enter(
        #[inline(always)]
        || place(lanes, program, forms, pose, target),
    );
    if !program.carries.is_empty() {
        lanes.enter(
            #[inline(always)]
            || carry(lanes, program, target),
        );
    }
}

/// Makes an arm of each translation that may differ from rest.
#[inline(always)]
fn slide<L: Lanes>(lanes: L, links: &[Link], pose: &mut Parts<'_, L::V>, forms: &mut [Form]) {
    for (group, made) in pose.made.iter().enumerate() {
        for track in Bits(made[Kind::Translation as usize]) {
            let joint = group * GROUP + track;
            let Some(link) = links.get(joint) else { return };
            let [x, y, z, _] = pose.translations[joint];
            for (arm, row) in pose.translations[joint].iter_mut().zip(&link.to_frame.rows) {
                *arm = along(&splat_quad(lanes, row), [x, y, z], lanes.splat(0.0));
            }
            if let Some(parent) = link.parent {
                forms[usize::from(parent)] = Form::Other;
            }
        }
    }
}

/// Makes each local rotation a model-space one.
#[inline(always)]
fn turn<L: Lanes>(turns: &[Turn], rotations: &mut [[L::V; 4]], next: &mut Upcoming) {
    for some in turns.chunks(8) {
        next.prefetch::<false>(L::COUNT);
        for &Turn { joint, parent, normalizes } in some {
            let mut rotation = Quats::of(rotations[usize::from(parent)]) * Quats::of(rotations[usize::from(joint)]);
            if normalizes {
                std::hint::cold_path();
                rotation = rotation.normalized();
            }
            rotations[usize::from(joint)] = rotation.to_array();
        }
    }
}

/// Makes each model-space rotation its joint's frame, and computes its [`FACTOR`].
#[inline(always)]
fn frame<L: Lanes>(
    lanes: L,
    places: &[Place],
    rotations: &mut [[L::V; 4]],
    positions: &mut [[L::V; 4]],
    next: &mut Upcoming,
) {
    for ((places, rotations), positions) in places.chunks(8).zip(rotations.chunks_mut(8)).zip(positions.chunks_mut(8)) {
        next.prefetch::<false>(L::COUNT);
        for ((place, frame), position) in places.iter().zip(rotations).zip(positions) {
            let rotation = Quats::of(*frame);
            position[FACTOR] = lanes.splat(place.twice_size) / rotation.dot(rotation);
            if let Some(bind) = &place.bind {
                *frame = (rotation * Quats::of(splat_quad(lanes, bind))).to_array();
            }
        }
    }
}

/// Gives each joint's children their positions, and writes its matrix.
#[inline(always)]
fn place<L: Backend>(
    lanes: L,
    program: &RigidProgram,
    forms: &[Form],
    pose: &mut Pose,
    target: &mut Target<'_, Mat3x4>,
) {
    let mut joint = 0;
    while joint < forms.len() {
        joint = place_plainly(lanes, program, forms, joint, pose.parts(lanes), target);
        if joint < forms.len() {
            place_other(lanes, program, joint, pose, target);
            joint += 1;
        }
    }
}

/// Places joints from `first` up to the next whose form is [`Form::Other`], and gives that one.
#[inline(always)]
fn place_plainly<L: Backend>(
    lanes: L,
    program: &RigidProgram,
    forms: &[Form],
    first: usize,
    pose: Parts<'_, L::V>,
    Target { rows, next, .. }: &mut Target<'_, Mat3x4>,
) -> usize {
    let count = forms.len();
    let places = &program.places[..count];
    let frames = &pose.rotations[..count];
    let positions = &mut pose.translations[..count];
    for joint in first..count {
        let place = &places[joint];
        let form = forms[joint];
        let (Some(at), Form::Leaf | Form::Chain | Form::Fork) = (place.at, form) else { return joint };
        next.prefetch::<false>((L::COUNT * 3).div_ceil(8));
        let axes = rotation_matrix::<_, false>(frames[joint], positions[joint][FACTOR], lanes.splat(place.size));
        if form == Form::Chain {
            place_child(&axes, positions, joint, place.child.joint, splat_arm(lanes, &place.child.rest));
        } else if form == Form::Fork {
            std::hint::cold_path();
            for child in &program.arms[program.links[joint].children.clone()] {
                place_child(&axes, positions, joint, child.joint, splat_arm(lanes, &child.rest));
            }
        }
        write(lanes, &axes, &positions[joint], &place.arm, rows.column(at as usize));
    }
    count
}

/// Places one joint of any form.
#[inline(never)]
fn place_other<L: Backend>(
    lanes: L,
    program: &RigidProgram,
    joint: usize,
    pose: &mut Pose,
    Target { rows, next, .. }: &mut Target<'_, Mat3x4>,
) {
    lanes.enter(
        #[inline(always)]
        move || {
            next.prefetch::<false>((L::COUNT * 3).div_ceil(8));
            let pose = pose.parts(lanes);
            let place = &program.places[joint];
            let link = &program.links[joint];
            let factor = pose.translations[joint][FACTOR];
            let axes = rotation_matrix::<_, false>(pose.rotations[joint], factor, lanes.splat(place.size));
            for child in &program.arms[link.children.clone()] {
                let arm = arm_of(lanes, &pose, child);
                place_child(&axes, pose.translations, joint, child.joint, arm);
            }
            let position = &pose.translations[joint];
            if let Some(at) = place.at {
                write(lanes, &axes, position, &place.arm, rows.column(at as usize));
            }
            for output in &program.products[link.products.clone()] {
                lanes.write(
                    rows.column(output.at as usize),
                    #[inline(always)]
                    |row| {
                        let [x, y, z, _] = axes[row];
                        compose_row::<_, false>(&[x, y, z, position[row]], &splat_matrix(lanes, &output.then))
                    },
                );
            }
        },
    );
}

#[inline(always)]
fn place_child<V: Vector>(axes: &Matrix<V>, positions: &mut [[V; 4]], parent: usize, child: u16, arm: [V; 3]) {
    for axis in 0..3 {
        positions[usize::from(child)][axis] = along(&axes[axis], arm, positions[parent][axis]);
    }
}

/// Writes the matrix that has these axes, and its origin at the end of `arm`.
#[inline(always)]
fn write<L: Backend>(lanes: L, axes: &Matrix<L::V>, position: &[L::V; 4], arm: &[f32; 3], column: Column<'_, Mat3x4>) {
    lanes.fence();
    lanes.write(
        column,
        #[inline(always)]
        |row| {
            let [x, y, z, _] = axes[row];
            [x, y, z, along(&axes[row], splat_arm(lanes, arm), position[row])]
        },
    );
}

/// Computes the [carried](Carry) matrices from those already in the output, one player at a time.
#[inline(always)]
fn carry<L: Backend>(lanes: L, program: &RigidProgram, target: &mut Target<'_, Mat3x4>) {
    let mut waiting: &[[Quad; 3]] = bytemuck::cast_slice(&program.offsets);
    for Carry { from, to } in &program.carries {
        let from = *from as usize;
        let start = to.start as usize;
        let end = to.end as usize;
        let offsets;
        (offsets, waiting) = waiting.split_at(to.len());
        for lane in 0..target.players {
            target.next.prefetch::<false>(offsets.len().div_ceil(CARRIED_PER_LINE));
            let row: &mut [[Quad; 3]] = bytemuck::cast_slice_mut(target.rows.row(lane));
            let (before, rest) = row.split_at_mut(start);
            let (products, after) = rest.split_at_mut(end - start);
            lanes.carry(before.get(from).unwrap_or_else(|| &after[from - end]), offsets, products);
        }
    }
}

/// A joint's arm: the one that [`slide`] made, or else the one at rest.
#[inline(always)]
fn arm_of<L: Lanes>(lanes: L, pose: &Parts<'_, L::V>, arm: &Arm) -> [L::V; 3] {
    if pose.holds(Kind::Translation, arm.joint.into()) {
        let [x, y, z, _] = pose.translations[usize::from(arm.joint)];
        return [x, y, z];
    }
    splat_arm(lanes, &arm.rest)
}

#[inline(always)]
fn splat_arm<L: Lanes>(lanes: L, [x, y, z]: &[f32; 3]) -> [L::V; 3] {
    [lanes.splat(*x), lanes.splat(*y), lanes.splat(*z)]
}
