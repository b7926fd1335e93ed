//! Two-bone inverse kinematics.
//!
//! The knee bends until the limb spans the distance to the target, and the whole limb then swings onto it:
//!
//! ```text
//!    hip ●                 hip ●                   hip ●───● knee
//!        │                      ╲                          │
//!   knee ●      bend             ● knee   swing            │
//!        │      ───▶            ╱         ───▶             ● ankle = target
//!  ankle ●               ankle ●
//! ```
//!
//! A limb that the clip plainly bends keeps the plane that the clip bends it in. One that is nearly straight has no plane
//! to trust, so it bends as its rig says that it does, and never backward.

use super::{
    nodes::{Nodes, ROUNDS},
    plan::LimbPlan,
};
use crate::{
    pose::math::{
        TINY,
        matrix::{origin, splat_quad, transform_vector},
        rotation::Quats,
        vector::Vec3s,
    },
    simd::{Lanes, Vector},
};

/// In metres, how near to a joint a target is on it.
pub(super) const ON_THE_JOINT: f32 = 1e-4;
/// The sine of the angle up to which a limb that bends backward is only overextended. Past it, the clip means it.
const OVEREXTENDED: f32 = 0.35;
/// The sine of the angle from which the clip alone decides the plane of a bend.
const PLAINLY_BENT: f32 = 0.5;

pub(super) struct Goal<V> {
    pub target: Vec3s<V>,
    /// The pole, and a number that is over 0 in the lanes that have one.
    pub pole: Option<(Vec3s<V>, V)>,
}

/// Solves a [`Reach`](super::Reach), given as its numbers.
#[inline(never)]
pub(super) fn reach<L: Lanes>(nodes: &mut Nodes<'_, L>, limb: &LimbPlan, numbers: &[L::V]) {
    let lanes = nodes.lanes;
    lanes.enter(
        #[inline(always)]
        || {
            let zero = lanes.splat(0.0);
            let (weight, has_pole) = (numbers[0], numbers[7]);
            let pole = zero.any_less(has_pole).then_some((Vec3s::of(&numbers[4..]), has_pole));
            let goal = Goal { target: Vec3s::of(&numbers[1..]), pole };
            let distance = (goal.target - origin(nodes.matrix(limb.upper))).length();
            let active = distance.if_less(lanes.splat(ON_THE_JOINT), zero, weight);

            let before = [(limb.upper, nodes.rotation(limb.upper)), (limb.lower, nodes.rotation(limb.lower))];
            let turns = solve(nodes, limb, &goal);
            apply(nodes, limb, &goal, &turns, None, &active);
            let partial = active.if_less(lanes.splat(1.0), active, zero);
            if zero.any_less(partial) {
                for (node, before) in before {
                    nodes.set_rotation(node, before.toward(nodes.rotation(node), weight), partial);
                }
            }
        },
    );
}

/// A limb as the pose has it, in model space.
pub(super) struct Shape<V> {
    pub hip: Vec3s<V>,
    pub knee: Vec3s<V>,
    pub ankle: Vec3s<V>,
    /// The side to which the rig has the lower bone bend.
    pub inward: Vec3s<V>,
}

impl<V: Vector> Shape<V> {
    /// The matrix of the parent of the limb's end must be known.
    #[inline(always)]
    pub fn of<L: Lanes<V = V>>(nodes: &Nodes<'_, L>, limb: &LimbPlan) -> Self {
        let inward = Vec3s::splat(nodes.lanes, -limb.bend);
        Shape {
            ankle: nodes.position(limb.end),
            knee: origin(nodes.known_matrix(limb.lower)),
            hip: origin(nodes.known_matrix(limb.upper)),
            inward: transform_vector(nodes.known_matrix(nodes.parent(limb.lower)), inward),
        }
    }
}

/// The model-space turns that put a limb's end on its goal, or as near as it goes: its lower bone's, and then the whole limb's.
pub(super) struct Turns<V> {
    pub bend: Quats<V>,
    pub swing: Quats<V>,
}

impl<V: Vector> Turns<V> {
    #[inline(always)]
    pub fn toward(shape: &Shape<V>, goal: &Goal<V>) -> Self {
        let bent = bend(shape, goal.target);
        // Going by way of where the limb pointed makes the bend a matter of its own plane alone.
        let mut swing = Quats::by_way_of(bent.pointing, bent.pointed, bent.wanted, bent.hinge);
        if let Some((pole, has_pole)) = goal.pole {
            let twist = twist(swing.turn(bent.hinge), (pole - shape.hip).cross(bent.wanted), bent.wanted);
            swing = Quats::if_less(has_pole.constant(0.0), has_pole, twist * swing, swing);
        }
        Turns { bend: bent.turn, swing }
    }
}

#[inline(never)]
fn solve<L: Lanes>(nodes: &mut Nodes<'_, L>, limb: &LimbPlan, goal: &Goal<L::V>) -> Turns<L::V> {
    nodes.lanes.enter(
        #[inline(always)]
        || {
            nodes.matrix(nodes.parent(limb.end));
            Turns::toward(&Shape::of(nodes, limb), goal)
        },
    )
}

/// Makes the `turns` toward a goal in the lanes where `active` is over 0, and further ones where a scale is uneven. With an
/// `end_turn` the limb's end makes just that model-space turn, and otherwise it turns with the lower bone.
#[inline(always)]
pub(super) fn apply<L: Lanes>(
    nodes: &mut Nodes<'_, L>,
    limb: &LimbPlan,
    goal: &Goal<L::V>,
    turns: &Turns<L::V>,
    end_turn: Option<&Quats<L::V>>,
    active: &L::V,
) {
    make_turns(nodes, limb, turns, end_turn, active);
    if let Some(uneven) = nodes.uneven(nodes.parent(limb.end), *active) {
        let none = Quats::of(splat_quad(nodes.lanes, &[0.0, 0.0, 0.0, 1.0]));
        for _ in 1..ROUNDS {
            let turns = solve(nodes, limb, goal);
            make_turns(nodes, limb, &turns, end_turn.and(Some(&none)), &uneven);
        }
    }
}

#[inline(always)]
fn make_turns<L: Lanes>(
    nodes: &mut Nodes<'_, L>,
    limb: &LimbPlan,
    turns: &Turns<L::V>,
    end_turn: Option<&Quats<L::V>>,
    active: &L::V,
) {
    // Children go first, while their parents' matrices are still the ones that the turns were worked out in.
    if let Some(end_turn) = end_turn {
        nodes.turn(limb.end, &((turns.swing * turns.bend).inverse() * *end_turn), active);
    }
    nodes.turn(limb.lower, &turns.bend, active);
    nodes.turn(limb.upper, &turns.swing, active);
}

/// A limb whose knee has bent, and whose hip has yet to swing. All is in model space.
struct Bent<V> {
    /// The lower bone's turn, and the axis about which that bone bends away from the line of the upper.
    turn: Quats<V>,
    hinge: Vec3s<V>,
    /// The directions from the hip: to where the end was, to where it now is, and to the target.
    pointed: Vec3s<V>,
    pointing: Vec3s<V>,
    wanted: Vec3s<V>,
}

#[inline(always)]
fn bend<V: Vector>(&Shape { hip, knee, ankle, inward }: &Shape<V>, target: Vec3s<V>) -> Bent<V> {
    let zero = hip.x.constant(0.0);
    let one = zero.constant(1.0);
    let (upper, upper_length) = (knee - hip).direction_and_length();
    let (lower, lower_length) = (ankle - knee).direction_and_length();
    let wanted = target - hip;

    // The law of cosines gives the angle by which the lower bone has to leave the line of the upper.
    let excess = wanted.dot(wanted) - ((knee - hip).dot(knee - hip) + (ankle - knee).dot(ankle - knee));
    let product = upper_length * lower_length;
    let cosine = (excess / (product + product).max(zero.constant(TINY))).clamp_within(one);
    let sine = ((one - cosine) * (one + cosine)).sqrt();

    // The side of that line that it goes to is the clip's, with more of the rig's the straighter the clip has the limb
    // and the more it is to bend. So a target on the limb's own end changes nothing.
    let rigs_side = inward.across(upper).direction();
    let clips_side = lower.across(upper);
    let clips_sine = clips_side.length();
    let backward = clips_sine.if_less(zero.constant(OVEREXTENDED), (zero - clips_side.dot(rigs_side)).max(zero), zero);
    let further = (cosine.if_less(zero, one, sine) - clips_sine).max(zero.constant(1e-3));
    let doubt = (one - clips_sine * zero.constant(1.0 / PLAINLY_BENT)).max(zero);
    let side = clips_side.plus(rigs_side, further.fused_add(doubt, backward + backward)).direction();

    let hinge = upper.cross(side);
    let bent = (upper * cosine).plus(side, sine);
    Bent {
        turn: Quats::between(lower, bent, hinge),
        hinge,
        pointed: heading(ankle - hip, upper),
        pointing: heading((upper * upper_length).plus(bent, lower_length), upper),
        wanted: wanted.direction(),
    }
}

/// The direction of `span`. A limb that is folded onto its own hip has none, and takes that of its `upper` bone.
#[inline(always)]
fn heading<V: Vector>(span: Vec3s<V>, upper: Vec3s<V>) -> Vec3s<V> {
    let (direction, length) = span.direction_and_length();
    Vec3s::if_less(length, length.constant(ON_THE_JOINT / 10.0), upper, direction)
}

/// The turn about `axis` from the direction `from` to that of `to`, both of which are square to it. It is none where `to`
/// is too short to have a direction.
#[inline(always)]
fn twist<V: Vector>(from: Vec3s<V>, to: Vec3s<V>, axis: Vec3s<V>) -> Quats<V> {
    let (cosine, sine) = (from.dot(to), from.cross(to).dot(axis));
    let (zero, one) = (sine.constant(0.0), sine.constant(1.0));
    let length = (cosine * cosine + sine * sine).sqrt();
    // Both pairs are in the ratio of the half angle's sine and cosine. Each is precise where the other cancels.
    let half_sine = cosine.if_less(zero, length - cosine, sine);
    let half_cosine = cosine.if_less(zero, sine, length + cosine);
    let least = sine.constant(ON_THE_JOINT);
    Quats { xyz: axis * length.if_less(least, zero, half_sine), w: length.if_less(least, one, half_cosine) }
        .normalized()
}
