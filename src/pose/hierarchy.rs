//! The kernels that turn mixed joints into output, with one player in each lane.
//!
//! A big crowd's matrices don't fit any cache, and merely writing them is a large part of the time. So each matrix goes
//! straight to its place, and the next batch's memory is fetched a little with each joint, which keeps memory busy all
//! through the arithmetic.

use super::{
    blend::{Mixer, Pose, scaled},
    sample::splat_quad,
};
use crate::{
    asset::{
        keys::Kind,
        skeleton::hierarchy::{GROUP, HierarchyProgram, ORIGIN, Output, Step},
        transform::{Mat3x4, Transform},
    },
    simd::{BLOCK, Lanes, Line, MAX_LANES, Rows, Tile, Upcoming, Vector},
};
use glam::{Quat, Vec3};

/// Three rows of four, across the lanes.
type Matrix<V> = [[V; 4]; 3];

/// Where a vector's worth of players go.
pub(super) struct Target<'a, T> {
    pub rows: Rows<'a, T>,
    /// The lanes that hold a player.
    pub players: usize,
    pub next: Upcoming,
}

/// Writes the matrices of `program`. `slots` is scratch memory.
pub(super) fn matrices<L: Lanes, const EXACT: bool>(
    lanes: L,
    mixer: &Mixer<'_>,
    program: &HierarchyProgram,
    pose: &mut Pose,
    slots: &mut Vec<Line>,
    target: &mut Target<'_, Mat3x4>,
) {
    if slots.len() < program.slots * 12 {
        slots.resize(program.slots * 12, Line::default());
    }
    let slots: &mut [Matrix<L::V>] = lanes.vectors(slots).as_chunks_mut().0.as_chunks_mut().0;
    lanes.enter(
        #[inline(always)]
        || slots[usize::from(ORIGIN)] = splat(lanes, &Mat3x4::IDENTITY),
    );
    for group in &program.groups {
        let made = mixer.mix::<L, EXACT>(lanes, group.index, group.joints, pose, &mut target.next);
        let steps = &program.steps[group.steps.clone()];
        lanes.enter(
            #[inline(always)]
            || take_steps::<L, EXACT>(lanes, steps, made, pose, slots, target),
        );
    }
    for &Output { at, then } in &program.fixed {
        target.next.prefetch::<EXACT>(L::COUNT * 3 / 4);
        for lane in 0..target.players {
            target.rows.column(at as usize).write(lane, then);
        }
    }
}

#[inline(always)]
#[expect(clippy::needless_range_loop, reason = "a joint's slot may be its parent's")]
fn take_steps<L: Lanes, const EXACT: bool>(
    lanes: L,
    steps: &[Step],
    [_, moved, resized]: [u64; 3],
    pose: &mut Pose,
    slots: &mut [Matrix<L::V>],
    Target { rows, next, .. }: &mut Target<'_, Mat3x4>,
) {
    let ([rotations, translations, scales, _], factors, _) = pose.parts(lanes);
    for step in steps {
        match step {
            Step::Compose { track, parent, slot, translation, scale } => {
                next.prefetch::<EXACT>(L::COUNT / 4);
                let track = usize::from(*track) % GROUP;
                let parent = usize::from(*parent);
                let slot = usize::from(*slot);
                assert!(parent.max(slot) < slots.len());
                let mut local = rotation_matrix::<L, EXACT>(lanes, rotations[track], factors[track]);
                if resized >> track & 1 != 0 {
                    scale_columns(&mut local, scales[track]);
                } else if let Some(scale) = scale {
                    scale_columns(&mut local, splat_quad(lanes, scale));
                }
                if moved >> track & 1 != 0 {
                    for row in 0..3 {
                        [local[0][3], local[1][3], local[2][3], _] = translations[track];
                        slots[slot][row] = compose_row::<_, EXACT>(&slots[parent][row], &local);
                        lanes.end_row();
                    }
                } else {
                    for row in 0..3 {
                        [local[0][3], local[1][3], local[2][3], _] = splat_quad(lanes, translation);
                        slots[slot][row] = compose_row::<_, EXACT>(&slots[parent][row], &local);
                        lanes.end_row();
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
                        matrix[row] = compose_row::<_, EXACT>(&model[row], &splat(lanes, &output.then));
                        lanes.end_row();
                    }
                } else {
                    for row in 0..3 {
                        let [x, y, z, _] = model[row];
                        matrix[row] = [x, y, z, compose_row::<_, EXACT>(&model[row], &splat(lanes, &output.then))[3]];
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

/// The matrix of a quaternion of any length, where `factor` is 2 over its squared length. The last column is junk.
#[inline(always)]
fn rotation_matrix<L: Lanes, const EXACT: bool>(lanes: L, [x, y, z, w]: [L::V; 4], factor: L::V) -> Matrix<L::V> {
    let (kx, ky, kz, one) = (x * factor, y * factor, z * factor, lanes.splat(1.0));
    let (xy, xz, yz) = (x * ky, x * kz, y * kz);
    let (less_xx, less_yy) = (x.mul_sub_from::<EXACT>(kx, one), y.mul_sub_from::<EXACT>(ky, one));
    [
        [z.mul_sub_from::<EXACT>(kz, less_yy), w.mul_sub_from::<EXACT>(kz, xy), w.mul_add::<EXACT>(ky, xz), one],
        [w.mul_add::<EXACT>(kz, xy), z.mul_sub_from::<EXACT>(kz, less_xx), w.mul_sub_from::<EXACT>(kx, yz), one],
        [w.mul_sub_from::<EXACT>(ky, xz), w.mul_add::<EXACT>(kx, yz), y.mul_sub_from::<EXACT>(ky, less_xx), one],
    ]
}

#[inline(always)]
fn scale_columns<V: Vector>(matrix: &mut Matrix<V>, [x, y, z, _]: [V; 4]) {
    for row in matrix {
        *row = [row[0] * x, row[1] * y, row[2] * z, row[3]];
    }
}

/// Whole matrices are composed, so that the shear from a parent's uneven scale survives.
#[inline(always)]
fn compose_row<V: Vector, const EXACT: bool>(&[x, y, z, w]: &[V; 4], [a, b, c]: &Matrix<V>) -> [V; 4] {
    let mut row = [x * a[0], x * a[1], x * a[2], x.mul_add::<EXACT>(a[3], w)];
    for column in 0..4 {
        row[column] = z.mul_add::<EXACT>(c[column], y.mul_add::<EXACT>(b[column], row[column]));
    }
    row
}

#[inline(always)]
fn splat<L: Lanes>(lanes: L, Mat3x4 { rows: [x, y, z] }: &Mat3x4) -> Matrix<L::V> {
    [splat_quad(lanes, x), splat_quad(lanes, y), splat_quad(lanes, z)]
}

/// Writes the local transforms of the first `moving` of `joints` joints, and the rest pose of the others.
pub(super) fn locals<L: Lanes>(
    lanes: L,
    mixer: &Mixer<'_>,
    moving: usize,
    joints: usize,
    pose: &mut Pose,
    target: &mut Target<'_, Transform>,
) {
    let tiles = &mut [Tile::default(); MAX_LANES];
    for first_joint in (0..joints).step_by(GROUP) {
        let wanted = ((1u128 << moving.saturating_sub(first_joint).min(GROUP)) - 1) as u64;
        let made = mixer.mix::<L, false>(lanes, first_joint / GROUP, wanted, pose, &mut target.next);
        let rest = mixer.model.skeleton().rest();
        lanes.enter(
            #[inline(always)]
            || {
                let (local, factors, _) = pose.parts(lanes);
                for track in 0..GROUP.min(joints - first_joint) {
                    for kind in 0..3 {
                        let value = match (made[kind] >> track & 1, kind) {
                            (0, _) => splat_quad(
                                lanes,
                                &rest.neutral(Kind::ALL[kind], (first_joint + track) / BLOCK, false).base
                                    [track % BLOCK],
                            ),
                            (_, 0) => scaled(local[0][track], (factors[track] * lanes.splat(0.5)).sqrt()),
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
