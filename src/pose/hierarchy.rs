//! The kernels that turn mixed joints into output, with one player in each lane.
//!
//! A big crowd's matrices don't fit any cache, and writing them takes about as long as computing them. So each matrix
//! goes straight to its place, and the next batch's memory is fetched a little with each joint, which keeps memory busy
//! all through the arithmetic.

use super::blend::{Bits, Mixer, Pose, TINY, dot, over_length, scaled};
use crate::{
    Mat3x4, Transform,
    asset::{
        keys::Kind,
        walk::{Group, ORIGIN, Walk},
    },
    simd::{BLOCK, Hints, Lanes, Line, MAX_LANES, Quad, Rows, Tile, Vector},
};
use glam::{Quat, Vec3};

/// Three rows of four, across the lanes.
type Matrix<V> = [[V; 4]; 3];

/// Where a vector's worth of players go.
pub(super) struct Target<'a, T> {
    pub rows: Rows<'a, T>,
    /// The lanes that hold a player.
    pub players: usize,
    pub next: Hints<T>,
}

/// Writes the matrices of `walk`. `slots` is scratch memory.
pub(super) fn matrices<L: Lanes, const EXACT: bool>(
    lanes: L,
    mixer: &Mixer<'_>,
    walk: &Walk,
    pose: &mut Pose,
    slots: &mut Vec<Line>,
    target: &mut Target<'_, Mat3x4>,
) {
    if slots.len() < walk.slots * 12 {
        slots.resize(walk.slots * 12, Line::default());
    }
    let slots: &mut [Matrix<L::V>] = lanes.vectors(slots).as_chunks_mut().0.as_chunks_mut().0;
    lanes.enter(
        #[inline(always)]
        || slots[usize::from(ORIGIN)] = splat(lanes, &Mat3x4::IDENTITY),
    );
    for group in &walk.groups {
        let made = mixer.mix::<L, EXACT>(lanes, group.first_joint, group.joints, pose);
        lanes.enter(
            #[inline(always)]
            || walk_group::<L, EXACT>(lanes, mixer, (walk, group), made, pose, slots, target),
        );
    }
    for &(at, matrix) in &walk.fixed {
        (0..target.players).for_each(|lane| target.rows.write(lane, at as usize, matrix));
    }
}

#[inline(always)]
fn walk_group<L: Lanes, const EXACT: bool>(
    lanes: L,
    mixer: &Mixer<'_>,
    (walk, group): (&Walk, &Group),
    [_, moved, resized]: [u8; 3],
    pose: &mut Pose,
    slots: &mut [Matrix<L::V>],
    Target { rows, next, .. }: &mut Target<'_, Mat3x4>,
) {
    let ([rotations, translations, scales, factors], _) = pose.parts(lanes);
    let rest = |kind: Kind| &mixer.rest.blocks()[kind.block_of(group.first_joint)].base;
    let (rest_translations, rest_scales) = (rest(Kind::Translation), rest(Kind::Scale));

    // Divisions are slow to finish, so they all start before anything waits for one.
    for track in Bits(group.joints) {
        let squared = dot::<_, EXACT>(rotations[track], rotations[track]);
        factors[track][0] = lanes.splat(2.0) / squared.max(lanes.splat(TINY));
    }

    for step in &walk.steps[group.steps.clone()] {
        let track = usize::from(step.track) % BLOCK;
        let mut local = rotation_matrix::<L, EXACT>(lanes, rotations[track], factors[track][0]);
        if resized >> track & 1 != 0 {
            scale_columns(&mut local, scales[track]);
        } else if step.scaled {
            scale_columns(&mut local, splat_quad(lanes, &rest_scales[track]));
        }
        [local[0][3], local[1][3], local[2][3], _] = match moved >> track & 1 {
            0 => splat_quad(lanes, &rest_translations[track]),
            _ => translations[track],
        };
        let model = compose::<_, EXACT>(&slots[usize::from(step.parent)], &local);
        slots[usize::from(step.slot)] = model;

        for output in &walk.outputs[step.outputs.start as usize..step.outputs.end as usize] {
            let mut matrix = slots[usize::from(step.slot)];
            if let Some(then) = &output.then {
                matrix = compose::<_, EXACT>(&matrix, &splat(lanes, then));
            }
            if EXACT {
                // Adding 0 makes −0 into 0. A zero's sign is the one thing that other lanes can affect.
                for value in matrix.as_flattened_mut() {
                    *value = *value + lanes.splat(0.0);
                }
            }
            for lane in 0..L::COUNT {
                next.prefetch(lane, output.at as usize);
                rows.prefetch(lane, output.soon as usize);
            }
            lanes.write(matrix, rows, output.at as usize);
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
fn compose<V: Vector, const EXACT: bool>([x, y, z]: &Matrix<V>, right: &Matrix<V>) -> Matrix<V> {
    [compose_row::<V, EXACT>(x, right), compose_row::<V, EXACT>(y, right), compose_row::<V, EXACT>(z, right)]
}

#[inline(always)]
fn compose_row<V: Vector, const EXACT: bool>(&[x, y, z, w]: &[V; 4], [a, b, c]: &Matrix<V>) -> [V; 4] {
    let mut row = [x * a[0], x * a[1], x * a[2], x.mul_add::<EXACT>(a[3], w)];
    for column in 0..4 {
        row[column] = z.mul_add::<EXACT>(c[column], y.mul_add::<EXACT>(b[column], row[column]));
    }
    row
}

#[inline(always)]
fn splat_quad<L: Lanes>(lanes: L, [x, y, z, w]: &Quad) -> [L::V; 4] {
    [lanes.splat(*x), lanes.splat(*y), lanes.splat(*z), lanes.splat(*w)]
}

#[inline(always)]
fn splat<L: Lanes>(lanes: L, Mat3x4 { rows: [x, y, z] }: &Mat3x4) -> Matrix<L::V> {
    [splat_quad(lanes, x), splat_quad(lanes, y), splat_quad(lanes, z)]
}

/// Writes the local transforms of the first `moving` of `joints` joints, and the rest pose of the others.
pub(super) fn locals<L: Lanes>(
    lanes: L,
    mixer: &Mixer<'_>,
    (moving, joints): (usize, usize),
    pose: &mut Pose,
    target: &mut Target<'_, Transform>,
) {
    let tiles = &mut [Tile::default(); MAX_LANES];
    for first_joint in (0..joints).step_by(BLOCK) {
        let wanted = ((1u16 << moving.saturating_sub(first_joint).min(BLOCK)) - 1) as u8;
        let made = mixer.mix::<L, false>(lanes, first_joint, wanted, pose);
        let rest = Kind::ALL.map(|kind| &mixer.rest.blocks()[kind.block_of(first_joint)].base);
        lanes.enter(
            #[inline(always)]
            || {
                let (local, _) = pose.parts(lanes);
                for track in 0..BLOCK.min(joints - first_joint) {
                    for kind in 0..3 {
                        let value = match made[kind] >> track & 1 {
                            0 => splat_quad(lanes, &rest[kind][track]),
                            _ => local[kind][track],
                        };
                        let unit = if kind == 0 {
                            scaled(value, over_length::<L, false>(lanes, lanes.splat(1.0), value))
                        } else {
                            value
                        };
                        lanes.scatter(unit, tiles, kind);
                    }
                    for (lane, tile) in tiles.iter().enumerate().take(target.players) {
                        let (translation, scale) = (Vec3::from_slice(&tile.0[1]), Vec3::from_slice(&tile.0[2]));
                        let transform = Transform { translation, rotation: Quat::from_array(tile.0[0]), scale };
                        target.next.prefetch(lane, first_joint + track);
                        target.rows.write(lane, first_joint + track, transform);
                    }
                }
            },
        );
    }
}
