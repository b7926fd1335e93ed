//! Feet on terrain.
//!
//! A clip stands on the plane y = 0. Each foot is carried, with the piece of that plane under its ankle, onto its own ground.
//! So every point of it ends as far from the ground as it was from the plane: a planted sole lies on the slope, and a
//! swinging foot keeps its lift.

use super::{
    limb::{Goal, solve},
    nodes::Nodes,
    plan::{FeetPlan, LimbPlan},
};
use crate::{
    pose::math::{TINY, matrix::rows, rotation::Quats, vector::Vec3s},
    simd::{Lanes, Vector},
};

/// As a share of its length, how far a leg straightens before the hips come down to it. A clip may have it straighter.
const COMFORTABLE: f32 = 0.95;
/// In legs, the height up to which an ankle leans with the ground, so that a foot doesn't slide as it rolls. Any more lift
/// is straight up, so that a high foot isn't thrown to the side.
const LEANING: f32 = 0.3;

/// Where one foot goes.
struct Step<V> {
    ankle: Vec3s<V>,
    tilt: Quats<V>,
    /// The ground's height, within the limit.
    height: V,
    /// The most that the hips can rise for the leg still to reach. It is negative if they must come down.
    headroom: V,
}

/// Solves a [`Footing`](super::Footing), given as its numbers.
pub(super) fn plant<L: Lanes>(nodes: &mut Nodes<'_, L>, plan: &FeetPlan, numbers: &[L::V]) {
    let lanes = nodes.lanes;
    let weight = numbers[0];
    let left = step(nodes, plan, &plan.legs[0], &weight, &numbers[1..8]);
    let right = step(nodes, plan, &plan.legs[1], &weight, &numbers[8..15]);
    lanes.enter(
        #[inline(always)]
        || {
            let zero = lanes.splat(0.0);
            // The hips go with the ground as far as it goes the same way under both feet.
            let shared = zero.max(left.height.min(right.height)).min(left.height.max(right.height));
            let rise = shared.min(left.headroom).min(right.headroom);
            // The legs reach for targets that are moved the other way, so that no matrix has to be computed again.
            for (leg, step) in plan.legs.iter().zip([&left, &right]) {
                let goal = Goal { target: Vec3s { y: step.ankle.y - rise, ..step.ankle }, pole: None };
                let shin = *nodes.matrix(nodes.parent(leg.end));
                let turn = solve(nodes, leg, &goal, &weight);
                let ankle = (turn.inverse() * step.tilt).within(&shin);
                nodes.set_rotation(leg.end, ankle * nodes.rotation(leg.end), weight);
            }

            // The middle column of the inverse matrix is the model's +Y in the space of the hips' parent.
            let [x, y, z] = rows(nodes.matrix(nodes.parent(plan.hips)));
            let up = z.cross(x);
            let determinant = y.dot(up);
            let active = lanes.splat(TINY).if_less(determinant.abs(), weight, zero);
            nodes.set_translation(plan.hips, nodes.translation(plan.hips) + up * (rise / determinant), active);
        },
    );
}

/// `ground` has the numbers of one [`Ground`](super::Ground).
#[inline(never)]
fn step<L: Lanes>(
    nodes: &mut Nodes<'_, L>,
    plan: &FeetPlan,
    leg: &LimbPlan,
    weight: &L::V,
    ground: &[L::V],
) -> Step<L::V> {
    let lanes = nodes.lanes;
    lanes.enter(
        #[inline(always)]
        || {
            let (zero, one, weight) = (lanes.splat(0.0), lanes.splat(1.0), *weight);
            let ankle = nodes.position(leg.end);
            let knee = nodes.position(leg.lower);
            let hip = nodes.position(leg.upper);
            let length = (knee - hip).length() + (ankle - knee).length();

            let (point, normal, is_plane) = (Vec3s::of(ground), Vec3s::of(&ground[3..]), ground[6]);
            let level = (normal.x * normal.x + normal.z * normal.z).sqrt();
            // A wall is all but upright.
            let upward = normal.y.max(level * lanes.splat(1e-4)).max(lanes.splat(TINY));
            let fall = (normal.x * (ankle.x - point.x) + normal.z * (ankle.z - point.z)) / upward;
            let height = zero.if_less(is_plane, point.y - fall, point.y);
            let height = height.clamp_within(length * lanes.splat(plan.step)) * weight;

            // The normal again, with a y of 1, and no steeper than the limit.
            let steepest = lanes.splat(plan.slope);
            let flattened = weight * steepest / (upward * steepest).max(level).max(lanes.splat(TINY));
            let (normal, secant) =
                Vec3s { x: normal.x * flattened, y: one, z: normal.z * flattened }.direction_and_length();
            let tilt = Quats { xyz: Vec3s { x: normal.z, y: zero, z: zero - normal.x }, w: one + normal.y };

            let leaning = ankle.y.min(length * lanes.splat(LEANING));
            let target = Vec3s { y: height + (ankle.y - leaning) * secant, ..ankle } + normal * leaning;

            let comfortable = length * lanes.splat(COMFORTABLE);
            let reach_squared = (ankle - hip).dot(ankle - hip).max(comfortable * comfortable);
            let span = hip - target;
            let tallest = (reach_squared - span.x * span.x - span.z * span.z).max(zero).sqrt();
            Step { ankle: target, tilt: tilt.normalized(), height, headroom: tallest - span.y }
        },
    )
}
