//! A look at a point.
//!
//! The turn is one to the side and then one up or down, about the axes of the face as the clip has it, so the eyes stay as
//! level as they were. The joints that share it all turn about one axis. That moves the head, so its own turn is
//! worked out from where it has got to.

use super::{
    limb::ON_THE_JOINT,
    nodes::{Nodes, ROUNDS},
    plan::LookPlan,
};
use crate::{
    pose::math::{
        TINY,
        angles::{atan2, sin_cos},
        matrix::{origin, transform_vector},
        rotation::Quats,
        twice::Twice,
        vector::Vec3s,
    },
    simd::{Lanes, Vector},
};
use std::f32::consts::{FRAC_PI_4, PI};

/// Over this last angle before a target is straight behind, the head comes back to the front. Otherwise it would jump from
/// one shoulder to the other.
const GIVING_UP: f32 = FRAC_PI_4;

/// The axes of the face before the look, in model space.
struct Face<V> {
    left: Vec3s<V>,
    up: Vec3s<V>,
    forward: Vec3s<V>,
}

/// Solves a [`Look`](super::Look), given as its numbers.
#[inline(never)]
pub(super) fn look<L: Lanes>(nodes: &mut Nodes<'_, L>, plan: &LookPlan, numbers: &[L::V]) {
    let lanes = nodes.lanes;
    lanes.enter(
        #[inline(always)]
        || {
            let (weight, target) = (numbers[0], Vec3s::of(&numbers[1..]));
            let head = nodes.matrix(plan.node);
            let forward = transform_vector(head, Vec3s::splat(lanes, plan.forward)).direction();
            let left = transform_vector(head, Vec3s::splat(lanes, plan.up)).cross(forward).direction();
            let face = Face { left, up: forward.cross(left), forward };
            let toward = target - origin(head);
            let active = toward.length().if_less(lanes.splat(ON_THE_JOINT), lanes.splat(0.0), weight);

            let turn = turn_toward(lanes, plan, &face, &toward, &weight);
            if plan.shares.is_empty() {
                nodes.turn(plan.node, &turn, &active);
            } else {
                spread(nodes, plan, &face, &turn, numbers, &active);
            }
            if let Some(uneven) = nodes.uneven(plan.node, active) {
                for _ in 1..ROUNDS {
                    aim(nodes, plan, &face, numbers, &uneven);
                }
            }
        },
    );
}

/// The model-space turn of the face toward a direction, within the limits and by `weight`.
#[inline(never)]
fn turn_toward<L: Lanes>(
    lanes: L,
    plan: &LookPlan,
    face: &Face<L::V>,
    toward: &Vec3s<L::V>,
    weight: &L::V,
) -> Quats<L::V> {
    lanes.enter(
        #[inline(always)]
        || {
            let one = lanes.splat(1.0);
            let (x, y, z) = (toward.dot(face.left), toward.dot(face.up), toward.dot(face.forward));
            let level_squared = z.fused_add(z, x * x);
            let level = level_squared.sqrt();
            let Twice([yaw, pitch]) = atan2(Twice([x, y]), Twice([z, level]));

            // Past a limit, the turn to the side fades toward where it would jump: straight behind, overhead and underfoot.
            let mut kept = one;
            if plan.yaw < PI {
                kept = ((lanes.splat(PI) - yaw.abs()) * lanes.splat(1.0 / GIVING_UP.min(PI - plan.yaw))).min(one);
            }
            let at_the_limit = (level_squared + y * y).sqrt() * lanes.splat(plan.cos_pitch);
            kept = kept * (level / at_the_limit.max(lanes.splat(TINY))).min(one);

            let half = *weight * lanes.splat(0.5);
            let half_yaw = yaw.clamp_within(lanes.splat(plan.yaw)) * (kept * half);
            let half_pitch = pitch.clamp_within(lanes.splat(plan.pitch)) * half;
            let (Twice([yaw_sine, pitch_sine]), Twice([yaw_cosine, pitch_cosine])) =
                sin_cos(Twice([half_yaw, half_pitch]));
            // The product of a turn about `up` and one backward about `left`.
            Quats {
                xyz: (face.up * (yaw_sine * pitch_cosine) - face.left * (yaw_cosine * pitch_sine))
                    .plus(face.forward, yaw_sine * pitch_sine),
                w: yaw_cosine * pitch_cosine,
            }
        },
    )
}

/// Has each helping joint make its share of `turn`, and the head make the rest of the turn that it needs from there. The
/// head's matrix must be known.
#[inline(never)]
fn spread<L: Lanes>(
    nodes: &mut Nodes<'_, L>,
    plan: &LookPlan,
    face: &Face<L::V>,
    turn: &Quats<L::V>,
    numbers: &[L::V],
    active: &L::V,
) {
    let lanes = nodes.lanes;
    lanes.enter(
        #[inline(always)]
        || {
            let (axis, sine) = turn.xyz.direction_and_length();
            let half_angle = atan2(sine, turn.w);
            let shares = &nodes.plan.shares[plan.shares.clone()];
            // A turn leaves its own axis where it is, so children can go first. No joint's turn then moves the pivot of a
            // later one, or outdates a matrix that is still to be read.
            let mut head = origin(nodes.known_matrix(plan.node));
            let mut helped = 0.0;
            for (place, &(node, share)) in shares.iter().enumerate() {
                let turn = Quats::about(axis, half_angle * lanes.splat(share));
                nodes.share_turns[place] = turn.to_array();
                let pivot = origin(nodes.known_matrix(node));
                head = pivot + turn.turn(head - pivot);
                helped += share;
            }
            let whole = turn_toward(lanes, plan, face, &(Vec3s::of(&numbers[1..]) - head), &numbers[0]);
            nodes.turn(plan.node, &(Quats::about(axis, half_angle * lanes.splat(-helped)) * whole), active);
            for (place, &(node, _)) in shares.iter().enumerate() {
                nodes.turn(node, &Quats::of(nodes.share_turns[place]), active);
            }
        },
    );
}

/// Turns the head alone by what is still missing.
#[inline(never)]
fn aim<L: Lanes>(nodes: &mut Nodes<'_, L>, plan: &LookPlan, face: &Face<L::V>, numbers: &[L::V], active: &L::V) {
    let lanes = nodes.lanes;
    lanes.enter(
        #[inline(always)]
        || {
            let head = nodes.matrix(plan.node);
            let facing = transform_vector(head, Vec3s::splat(lanes, plan.forward)).direction();
            let toward = Vec3s::of(&numbers[1..]) - origin(head);
            let wanted = turn_toward(lanes, plan, face, &toward, &numbers[0]).turn(face.forward);
            nodes.turn(plan.node, &Quats::between(facing, wanted, face.up), active);
        },
    );
}
