//! Makes a humanoid's stance a neutral one: upright, symmetric, and with its feet flat on the ground.
//!
//! Two neutral stances agree on what the skeleton's positions can't show, such as where the head looks and how the soles
//! lie. A bind pose is usually neutral already. The first frame of a clip has to be straightened.

use super::{
    curves::{self, Curves},
    figure::Figure,
    global::{Global, degrees_between, nearest_axis, swing, swing_and_twist},
    humanoid::{Humanoid, Limb},
    words::{LEFT, RIGHT},
};
use crate::author::{
    ModelSource,
    math::{Side, axis_angle},
};
use glam::{DQuat, DVec2, DVec3};
use std::{cmp::Reverse, f64::consts::FRAC_PI_2};

/// An ankle's height as a share of the leg, where nothing tells.
const USUAL_ANKLE: f64 = 0.11;

/// Whether the stance can be taken as neutral, once it is upright.
pub(in crate::author) fn is_neutral(figure: &Figure, body: &Humanoid) -> bool {
    let limbs = &body.limbs;
    if figure.has_bind_pose {
        return limbs.are_symmetric(figure, 0.15);
    }
    let is_upright = |bone: DVec3| degrees_between(bone, DVec3::Y) < 20.0;
    let legs_are_straight = limbs.legs.iter().flat_map(|leg| leg.bones(figure)).all(|bone| is_upright(-bone));
    limbs.are_symmetric(figure, 0.02) && legs_are_straight && is_upright(limbs.torso(figure))
}

/// The turn about Y from +Z to where the figure faces, in radians. Models face along an axis, give or take their pose.
pub(in crate::author) fn facing(figure: &Figure, body: &Humanoid) -> f64 {
    let left = body.limbs.leftward(figure);
    let exact = libm::atan2(-left.z, left.x);
    let nearest = (exact / FRAC_PI_2).round() * FRAC_PI_2;
    match is_neutral(figure, body) {
        true if (exact - nearest).abs() > 5f64.to_radians() => exact,
        false if exact.abs() < 75f64.to_radians() => 0.0,
        _ => nearest,
    }
}

/// Gives the figure a neutral stance that faces as it does.
pub(in crate::author) fn make_neutral(model: &ModelSource, figure: &mut Figure, body: &Humanoid) {
    let limbs = &body.limbs;
    if !is_neutral(figure, body) {
        return straighten(model, figure, body);
    }
    let up = figure.midpoint(limbs.upper_arms()) - figure.midpoint(limbs.feet());
    if degrees_between(up, DVec3::Y) > 45.0 {
        let upright = swing(nearest_axis(up), DVec3::Y);
        move_body(figure, body, upright, DVec3::ZERO);
    }
    // A model that rests with its hips at the origin stands there too, unless its own takes stand on the ground.
    let leg = limbs.leg_length(figure);
    let ankle = figure.midpoint(limbs.feet()).y;
    if !is_ankle_height(ankle, leg) {
        let planted = flat_foot(model, figure, body, LEFT).map(|globals| globals[limbs.legs[LEFT].end].position().y);
        if let Some(height) = planted.or((!figure.stands_at_rest).then_some(USUAL_ANKLE * leg)) {
            move_body(figure, body, DQuat::IDENTITY, DVec3::Y * (height - ankle));
        }
    }
}

/// The height of the ground under a figure that stands neutrally.
pub(in crate::author) fn ground(figure: &Figure, body: &Humanoid) -> f64 {
    let leg = body.limbs.leg_length(figure);
    let ankle = figure.midpoint(body.limbs.feet()).y;
    if is_ankle_height(ankle, leg) { 0.0 } else { ankle - USUAL_ANKLE * leg }
}

fn is_ankle_height(height: f64, leg: f64) -> bool {
    (-0.05 * leg..0.5 * leg).contains(&height)
}

/// Turns all but the root about the origin, and then moves it.
fn move_body(figure: &mut Figure, body: &Humanoid, by: DQuat, shift: DVec3) {
    let mut stance: Vec<_> =
        figure.stance.iter().map(|global| global.moved(by, by * global.position() + shift)).collect();
    for root in figure.ancestors(body.body_root) {
        stance[root] = figure.stance[root];
    }
    figure.set_stance(stance);
}

/// A pose of the model's own takes in which a foot is flat on the ground.
///
/// Of the poses in which it is low at both ends, that is the one that the most others are like. The very lowest is often
/// a running foot that has sunk into the floor.
fn flat_foot(model: &ModelSource, figure: &Figure, body: &Humanoid, side: usize) -> Option<Vec<Global>> {
    const TAKES: usize = 8;
    const POSES: usize = 40;
    let leg = body.limbs.legs[side];
    let length = leg.length(figure);
    let joints = [leg.lower, leg.end, body.toes[side].unwrap_or(leg.end)];
    let mut standing = Vec::new();
    for channels in curves::of_own_takes(model).take(TAKES) {
        let curves = Curves::new(&figure.rig.rest.joints, channels);
        let keys = curves.keys();
        for (time, _) in keys.iter().step_by(keys.len().div_ceil(POSES).max(1)) {
            let pose = curves.at(*time, Side::After);
            let [knee, ankle, toe] = joints.map(|joint| figure.rig.world_of(&pose, Some(joint)).translation);
            // Someone who kneels or lies has low feet too.
            if degrees_between(knee - ankle, DVec3::Y) < 35.0 && is_ankle_height(ankle.y, length) {
                standing.push((DVec2::new(ankle.y, toe.y), pose));
            }
        }
    }
    standing.sort_by(|a, b| a.0.element_sum().total_cmp(&b.0.element_sum()));
    let lowest = standing.first()?.0.element_sum();
    standing.retain(|(heights, _)| heights.element_sum() < lowest + 0.1 * length);
    let likes = |heights: DVec2| standing.iter().filter(|(other, _)| other.distance(heights) < 0.003 * length).count();
    // Two alike are just the two ends of a loop.
    let flat = standing.iter().min_by_key(|(heights, _)| Reverse(likes(*heights).max(2)));
    flat.map(|(_, pose)| figure.globals(pose))
}

/// Works out, for each joint of the trunk and limbs, the turn that takes it from its pose to a T pose that faces +Z.
struct Straightener<'a> {
    figure: &'a Figure,
    body: &'a Humanoid,
    turns: Vec<Option<DQuat>>,
    /// Whether the rig's joints have their axes along and across the body. They then tell more than positions do.
    has_square_axes: bool,
}

fn straighten(model: &ModelSource, figure: &mut Figure, body: &Humanoid) {
    let limbs = &body.limbs;
    let across = figure.stance[body.hips].rotation.conjugate() * limbs.leftward(figure);
    let has_square_axes = degrees_between(across, nearest_axis(across)) < 8.0;
    let mut straightener = Straightener { figure, body, turns: vec![None; figure.len()], has_square_axes };
    straightener.trunk();
    let mut ankles = [USUAL_ANKLE * limbs.leg_length(figure); 2];
    for side in [LEFT, RIGHT] {
        let flat = flat_foot(model, figure, body, side);
        straightener.leg(side, flat.as_deref());
        straightener.arm(side);
        if let Some(flat) = flat {
            ankles[side] = flat[limbs.legs[side].end].position().y;
        }
    }
    // In a clip that lifts only one foot, or never puts one down, the lower is the one to go by.
    let ankle = ankles[LEFT].min(ankles[RIGHT]);
    let facing = axis_angle(DVec3::Y, facing(figure, body));
    let turns: Vec<_> = straightener.turns.iter().map(|turn| turn.map(|turn| facing * turn)).collect();
    repose(figure, body, &turns);
    let shift = DVec3::Y * (ankle - figure.midpoint(limbs.feet()).y) - figure.midpoint(limbs.thighs()).with_y(0.0);
    move_body(figure, body, DQuat::IDENTITY, shift);
}

/// Turns joints about their own origins, in model space. What hangs from them follows. The hips must have a turn.
fn repose(figure: &mut Figure, body: &Humanoid, turns: &[Option<DQuat>]) {
    let mut stance = figure.stance.clone();
    let mut placed = vec![false; figure.len()];
    let mut place = |stance: &mut [Global], joint: usize, above: usize| {
        if !std::mem::replace(&mut placed[joint], true) {
            let carried = stance[above].rotation * figure.stance[above].rotation.conjugate();
            let position = stance[above].position() + carried * figure.span(above, joint);
            stance[joint] = figure.stance[joint].moved(turns[joint].unwrap_or(carried), position);
        }
    };
    place(&mut stance, body.hips, body.hips);
    for (joint, above) in body.anatomy() {
        place(&mut stance, joint, above);
    }
    let is_root = |joint: usize| joint != body.body_root && figure.is_under(body.body_root, joint);
    for &joint in figure.rig.order.iter().filter(|joint| !is_root(**joint)) {
        let parent = figure.rig.parents[joint].filter(|parent| !is_root(*parent));
        place(&mut stance, joint, parent.unwrap_or(body.hips));
    }
    figure.set_stance(stance);
}

impl Straightener<'_> {
    /// The joint's own axis that is near to a direction, or else the direction.
    fn squared(&self, joint: usize, direction: DVec3) -> DVec3 {
        let global = self.figure.stance[joint].rotation;
        let axis = global * nearest_axis(global.conjugate() * direction);
        if self.has_square_axes && degrees_between(axis, direction) < 40.0 { axis } else { direction }
    }

    /// Where a direction of the T pose points at a joint that has been straightened, in its pose.
    fn posed(&self, joint: usize, direction: DVec3) -> DVec3 {
        self.turns[joint].unwrap_or_default().conjugate() * direction
    }

    fn trunk(&mut self) {
        let Straightener { figure, body, .. } = *self;
        let hips = body.limbs.leftward(figure).normalize_or_zero();
        let shoulders = figure.span(body.limbs.arms[RIGHT].upper, body.limbs.arms[LEFT].upper).normalize_or_zero();
        let column: Vec<usize> =
            [body.hips].iter().chain(&body.spine).chain(&body.neck).copied().chain(body.head).collect();
        let mut up = body.limbs.torso(figure);
        for (at, &joint) in column.iter().enumerate() {
            let marker = || figure.rig.children(Some(joint)).iter().find(|it| figure.joints[**it].words.is_end);
            let bone = column.get(at + 1).or_else(marker).map(|next| figure.span(joint, *next));
            up = self.squared(
                joint,
                bone.filter(|bone| degrees_between(*bone, up) < 60.0 && *bone != DVec3::ZERO).unwrap_or(up),
            );
            let left = hips.lerp(shoulders, (at as f64 / body.spine.len().max(1) as f64).min(1.0));
            self.turns[joint] = Some(swing_and_twist([up, self.squared(joint, left)], [DVec3::Y, DVec3::X]));
        }
    }

    /// Points both bones along `along`, with the joint between them ready to bend about `hinge`.
    fn limb(&mut self, limb: Limb, above: usize, along: DVec3, hinge: DVec3) {
        let [upper, lower] = limb.bones(self.figure);
        let posed_hinge = match degrees_between(upper, lower) > 15.0 {
            true => upper.cross(lower),
            false => swing(self.posed(above, along), upper) * self.posed(above, hinge),
        };
        for (joint, bone) in [(limb.upper, upper), (limb.lower, lower)] {
            self.turns[joint] = Some(swing_and_twist([bone, self.squared(joint, posed_hinge)], [along, hinge]));
        }
    }

    fn leg(&mut self, side: usize, flat: Option<&[Global]>) {
        let Straightener { figure, body, .. } = *self;
        let leg = body.limbs.legs[side];
        self.limb(leg, body.hips, DVec3::NEG_Y, DVec3::X);
        let toe = body.toes[side];
        if let Some(flat) = flat {
            let to_flat = |joint: usize| flat[joint].rotation * figure.stance[joint].rotation.conjugate();
            let by_shin = to_flat(leg.lower) * self.posed(leg.lower, DVec3::Z);
            let ahead = toe.map_or(by_shin, |toe| flat[toe].position() - flat[leg.end].position());
            let forward = axis_angle(DVec3::Y, -libm::atan2(ahead.x, ahead.z));
            for joint in [leg.end].into_iter().chain(toe) {
                self.turns[joint] = Some(forward * to_flat(joint));
            }
        } else if let Some(toe) = toe {
            let posed = [figure.span(leg.end, toe), self.posed(leg.lower, DVec3::X)];
            self.turns[leg.end] = Some(swing_and_twist(posed, [DVec3::new(0.0, -0.5, 0.87), DVec3::X]));
        }
    }

    fn arm(&mut self, side: usize) {
        let Straightener { figure, body, .. } = *self;
        let arm = body.limbs.arms[side];
        let outward = if side == LEFT { DVec3::X } else { DVec3::NEG_X };
        self.limb(arm, body.chest(), outward, outward.cross(DVec3::Z));
        // The palm faces down, so the thumb and the index finger are at the front.
        let knuckles: Vec<usize> = body.fingers[side].iter().filter_map(|finger| finger.first().copied()).collect();
        let [thumb, index, middle, ..] = &body.fingers[side];
        let mut posed = [outward, DVec3::Z].map(|direction| self.posed(arm.lower, direction));
        if let Some(&knuckle) = middle.first().or(index.first()) {
            let front = match knuckles[usize::from(!thumb.is_empty())..] {
                [first, .., last] => figure.span(last, first),
                _ => thumb.last().map_or(posed[1], |tip| figure.span(knuckle, *tip)),
            };
            posed = [figure.span(arm.end, knuckle), front];
        }
        // In a rig that was built in an A pose, with the model's axes on every joint, a hand lies along none of them.
        let forearm = figure.span(arm.lower, arm.end);
        let forearm = figure.stance[arm.lower].rotation.conjugate() * forearm;
        if degrees_between(forearm, nearest_axis(forearm)) < 8.0 {
            posed = posed.map(|direction| self.squared(arm.end, direction));
        }
        self.turns[arm.end] = Some(swing_and_twist(posed, [outward, DVec3::Z]));
    }
}
