//! Feet on terrain.
//!
//! A clip stands on the plane y = 0. Each foot is carried, with the piece of that plane under its ankle, onto its own ground.
//! So every point of it ends as far from the ground as it was from the plane: a planted sole lies on the slope, and a
//! swinging foot keeps its lift.

use super::{
    limb::{Goal, Shape, Turns, apply},
    nodes::Nodes,
    plan::FeetPlan,
};
use crate::{
    pose::math::{
        TINY,
        matrix::rows,
        rotation::Quats,
        twice::{Twice, both, rotation_half, vector_half},
        vector::Vec3s,
    },
    simd::{Lanes, Vector},
};

/// As a share of its length, how far a leg straightens before the hips come down to it. A clip may have it straighter.
const COMFORTABLE: f32 = 0.95;
/// In legs, the height up to which an ankle leans with the ground, so that a foot doesn't slide as it rolls. Any more lift
/// is straight up, so that a high foot isn't thrown to the side.
const LEANING: f32 = 0.3;

/// The numbers of one [`Ground`](super::Ground).
const GROUND: usize = 7;

/// Where a foot goes.
struct Step<V> {
    ankle: Vec3s<V>,
    tilt: Quats<V>,
    /// The ground's height, within the limit.
    height: V,
    /// The most that the hips can rise for the leg still to reach. It is negative if they must come down.
    headroom: V,
}

/// Solves a [`Footing`](super::Footing), given as its numbers.
#[inline(never)]
pub(super) fn plant<L: Lanes>(nodes: &mut Nodes<'_, L>, plan: &FeetPlan, numbers: &[L::V]) {
    let lanes = nodes.lanes;
    let weight = numbers[0];
    let (steps, rise, turns) = lanes.enter(
        #[inline(always)]
        || {
            for leg in &plan.legs {
                nodes.matrix(nodes.parent(leg.end));
            }
            let left = Shape::of(nodes, &plan.legs[0]);
            let right = Shape::of(nodes, &plan.legs[1]);
            let legs = Shape {
                hip: both(left.hip, right.hip),
                knee: both(left.knee, right.knee),
                ankle: both(left.ankle, right.ankle),
                inward: both(left.inward, right.inward),
            };
            let mut grounds = [Twice([weight; 2]); GROUND];
            for (place, ground) in grounds.iter_mut().enumerate() {
                *ground = Twice([numbers[1 + place], numbers[1 + GROUND + place]]);
            }
            let mut steps = step(plan, &legs, Twice([weight; 2]), &grounds);

            // The hips go with the ground as far as it goes the same way under both feet.
            let Twice([left, right]) = steps.height;
            let shared = lanes.splat(0.0).max(left.min(right)).min(left.max(right));
            let rise = shared.min(steps.headroom.0[0]).min(steps.headroom.0[1]);
            // The legs reach for targets that are moved the other way, so that no matrix has to be computed again.
            steps.ankle.y = steps.ankle.y - Twice([rise; 2]);
            let turns = Turns::toward(&legs, &Goal { target: steps.ankle, pole: None });
            (steps, rise, turns)
        },
    );
    lanes.enter(
        #[inline(always)]
        || {
            let zero = lanes.splat(0.0);
            for (side, leg) in plan.legs.iter().enumerate() {
                let goal = Goal { target: vector_half(&steps.ankle, side), pole: None };
                let turns = Turns { bend: rotation_half(&turns.bend, side), swing: rotation_half(&turns.swing, side) };
                apply(nodes, leg, &goal, &turns, Some(&rotation_half(&steps.tilt, side)), &weight);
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

#[inline(always)]
fn step<V: Vector>(
    plan: &FeetPlan,
    &Shape { hip, knee, ankle, .. }: &Shape<V>,
    weight: V,
    ground: &[V; GROUND],
) -> Step<V> {
    let zero = weight.constant(0.0);
    let one = zero.constant(1.0);
    let length = (knee - hip).length() + (ankle - knee).length();

    let (point, normal, is_plane) = (Vec3s::of(ground), Vec3s::of(&ground[3..]), ground[6]);
    let level = normal.z.fused_add(normal.z, normal.x * normal.x).sqrt();
    // A wall is all but upright.
    let upward = normal.y.max(level * zero.constant(1e-4)).max(zero.constant(TINY));
    let fall = (normal.x * (ankle.x - point.x) + normal.z * (ankle.z - point.z)) / upward;
    let height = zero.if_less(is_plane, point.y - fall, point.y);
    let height = height.clamp_within(length * zero.constant(plan.step)) * weight;

    // The normal again, with a y of 1, and no steeper than the limit.
    let steepest = zero.constant(plan.slope);
    let flattened = weight * steepest / (upward * steepest).max(level).max(zero.constant(TINY));
    let (normal, secant) = Vec3s { x: normal.x * flattened, y: one, z: normal.z * flattened }.direction_and_length();
    let tilt = Quats { xyz: Vec3s { x: normal.z, y: zero, z: zero - normal.x }, w: one + normal.y };

    let leaning = ankle.y.min(length * zero.constant(LEANING));
    let target = Vec3s { y: (ankle.y - leaning).fused_add(secant, height), ..ankle }.plus(normal, leaning);

    let comfortable = length * zero.constant(COMFORTABLE);
    let reach_squared = (ankle - hip).dot(ankle - hip).max(comfortable * comfortable);
    let span = hip - target;
    let tallest = span.z.fused_sub_from(span.z, span.x.fused_sub_from(span.x, reach_squared)).max(zero).sqrt();
    Step { ankle: target, tilt: tilt.normalized(), height, headroom: tallest - span.y }
}
