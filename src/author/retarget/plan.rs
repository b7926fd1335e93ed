//! Turns a layout into a rule for each joint, and applies those to a pose.
//!
//! With `W` a joint's rotation in model space, `G` the same in its stance, `s` the other model and `t` this one:
//!
//! ```text
//! W_t = R · W_s · O        O = (R · G_s)⁻¹ · A · G_t
//! ```
//!
//! `R` turns the other model to face as this one does, and `A` swings this joint's stance onto the other's. So the joint
//! is in its swung stance whenever its match is in its own, whatever either's axes and roll are.

use super::{
    anchors::{anchor_detached, order},
    layout::{Align, JointMatch, Layout},
};
use crate::author::{
    anatomy::{
        figure::Figure,
        global::{Global, swing, swing_and_twist},
        words::{LEFT, RIGHT},
    },
    math::{Local, slerp},
};
use glam::{DMat3, DQuat, DVec3};

/// One of the other model's joints, and the offset `O` from its rotation to that of the joint that it drives.
#[derive(Clone, Copy)]
struct Driver {
    source: usize,
    offset: DQuat,
}

/// Where a joint's rotation comes from.
enum Rotation {
    /// Stays as it is in the stance, relative to its parent.
    Hold,
    /// Turns as its match does.
    Follow(Driver),
    /// Follows, and then points its bone exactly along the line from its match to `tip`. That line may differ from the
    /// match's own axis, if joints between them bend or the match is stretched.
    Aim { driver: Driver, tip: usize, bone: DVec3 },
    /// Turns as a joint would that is this fraction of the way between two of the other model's.
    Between(Driver, Driver, f64),
    /// Turns with one of this model's joints.
    With { anchor: usize, offset: DQuat },
}

/// Where a joint's translation comes from.
enum Translation {
    /// Stays as it is in the stance, relative to its parent.
    Hold,
    /// Moves in model space as its match does, at this model's scale.
    Travel { source: usize, shift: DVec3 },
    /// Moves from its stance as its match does from `from`, carried from one parent's space to the other's.
    Offset { source: usize, from: DVec3, to_own_parent: DMat3 },
    /// Stays at `offset` in the space of one of this model's joints, but for its match's drift.
    With { anchor: usize, offset: DVec3, drift: Option<Drift> },
}

/// The other model's counterparts of an anchored joint and its anchor. Whatever the one moves against the other is added.
#[derive(Clone, Copy)]
struct Drift {
    source: usize,
    anchor: usize,
    /// Where `source` stands in the space of `anchor`.
    offset: DVec3,
}

/// What moves one joint.
struct Rule {
    joint: usize,
    stance: Local,
    rotation: Rotation,
    translation: Translation,
    /// Its match, and how much of the scale on each of that joint's axes falls on each of its own.
    scale: Option<(usize, DMat3)>,
    /// It is part of the body, which is moved into place as a whole.
    is_in_body: bool,
}

/// Gives this model's pose for any pose of the other.
pub(super) struct Plan {
    pub layout: Layout,
    /// For the joints that follow something and for their ancestors, each after those that it depends on.
    rules: Vec<Rule>,
    facing: DQuat,
}

impl Plan {
    pub fn new(own: &Figure, other: &Figure, mut layout: Layout) -> Plan {
        anchor_detached(own, &mut layout);
        let order = order(own, &mut layout);
        let mut plan = Plan { facing: layout.facing(), layout, rules: Vec::new() };
        let mut swings = vec![DQuat::IDENTITY; own.len()];
        let mut is_in_body = vec![false; own.len()];
        for joint in order {
            let above = plan.layout.joint_layouts[joint].anchor.or(own.rig.parents[joint]);
            let inherited = above.map_or(DQuat::IDENTITY, |above| swings[above]);
            swings[joint] = plan.swing_of(own, other, joint, inherited);
            is_in_body[joint] = joint == plan.layout.body_root || above.is_some_and(|above| is_in_body[above]);
            let rotation = plan.rotation(own, other, joint, swings[joint]);
            plan.rules.push(Rule {
                joint,
                stance: own.local(joint),
                translation: plan.translation(own, other, joint, inherited, is_in_body[joint]),
                scale: plan.scale(other, joint, &rotation),
                rotation,
                is_in_body: is_in_body[joint],
            });
        }
        plan.layout.feet.retain(|foot| is_in_body[foot.own]);
        if let Some([contacts, _]) = &mut plan.layout.floor_contacts {
            contacts.retain_posed(&is_in_body);
        }
        plan
    }

    /// The joints that [`pose`](Self::pose) gives transforms for, in its order.
    pub fn joints(&self) -> impl ExactSizeIterator<Item = usize> {
        self.rules.iter().map(|rule| rule.joint)
    }

    /// The swing `A` that brings a joint's stance onto its match's, given that of the joint above.
    fn swing_of(&self, own: &Figure, other: &Figure, joint: usize, inherited: DQuat) -> DQuat {
        let lines = |from: JointMatch, to: JointMatch| {
            [inherited * own.span(from.own, to.own), self.facing * other.span(from.other, to.other)]
        };
        let matched = self.layout.matches.other(joint).map(|other| JointMatch { own: joint, other });
        match (self.layout.joint_layouts[joint].align, matched) {
            (Align::Keep, _) => DQuat::IDENTITY,
            (Align::Lean(lean), _) => lean,
            (Align::Hand { tip, knuckles: Some([first, last]) }, Some(joint)) => {
                let [along, across] = [lines(joint, tip), lines(first, last)];
                swing_and_twist([along[0], across[0]], [along[1], across[1]]) * inherited
            }
            (Align::Bone { tip } | Align::Hand { tip, .. }, Some(joint)) => {
                let [ours, theirs] = lines(joint, tip);
                swing(ours, theirs) * inherited
            }
            _ => inherited,
        }
    }

    fn rotation(&self, own: &Figure, other: &Figure, joint: usize, swung: DQuat) -> Rotation {
        let stance = own.stance[joint].rotation;
        let driver = |source: usize| Driver {
            source,
            offset: (self.facing * other.stance[source].rotation).conjugate() * swung * stance,
        };
        let part = &self.layout.joint_layouts[joint];
        match (self.layout.matches.other(joint), part.align) {
            (Some(source), Align::Bone { tip }) if self.translating_match(own, other, tip.own).is_none() => {
                Rotation::Aim {
                    driver: driver(source),
                    tip: tip.other,
                    bone: stance.conjugate() * own.span(joint, tip.own),
                }
            }
            (Some(source), _) => Rotation::Follow(driver(source)),
            (None, _) => match (part.between, part.anchor) {
                (Some(between), _) => Rotation::Between(driver(between.from), driver(between.to), between.fraction),
                (None, Some(anchor)) => {
                    Rotation::With { anchor, offset: own.stance[anchor].rotation.conjugate() * stance }
                }
                (None, None) => Rotation::Hold,
            },
        }
    }

    /// A joint's match, if that translates against a parent that is the match of this joint's parent.
    fn translating_match(&self, own: &Figure, other: &Figure, joint: usize) -> Option<usize> {
        let Layout { matches, joint_layouts, .. } = &self.layout;
        let source = matches
            .other(joint)
            .filter(|source| other.joints[*source].translates() && !joint_layouts[joint].is_rigid)?;
        (matches.other(own.rig.parents[joint]?) == Some(other.rig.parents[source]?)).then_some(source)
    }

    fn translation(
        &self,
        own: &Figure,
        other: &Figure,
        joint: usize,
        parent_swung: DQuat,
        is_in_body: bool,
    ) -> Translation {
        let layout = &self.layout;
        if let Some(anchor) = layout.joint_layouts[joint].anchor {
            let offset = own.stance[anchor].translation_for(own.position(joint));
            let sources = layout.matches.other(joint).zip(layout.matches.other(anchor));
            let drift = sources.filter(|_| !layout.joint_layouts[joint].is_rigid).and_then(|(source, anchor)| {
                Some(Drift { source, anchor, offset: other.stance[anchor].translation_for(other.position(source))? })
            });
            return offset.map_or(Translation::Hold, |offset| Translation::With { anchor, offset, drift });
        }
        let hangs_from_a_match =
            layout.matches.above_own(own, joint).is_some_and(|it| !own.is_under(layout.body_root, it));
        if let Some(source) = layout.matches.other(joint).filter(|_| !is_in_body && !hangs_from_a_match) {
            return Translation::Travel {
                source,
                shift: own.position(joint) - self.in_own_space(other.position(source)),
            };
        }
        let Some(source) = self.translating_match(own, other, joint).filter(|_| joint != layout.body_root) else {
            return Translation::Hold;
        };
        let ours = own.parent_in(&own.stance, joint);
        let theirs = other.parent_in(&other.stance, source);
        let ratio = ours.position().distance(own.position(joint)) / theirs.position().distance(other.position(source));
        // A bone of next to no length, such as a prop's, says nothing of the two builds.
        let ratio = if (0.25..4.0).contains(&(ratio / layout.scale)) { ratio } else { layout.scale };
        let turn = DMat3::from_quat(parent_swung.conjugate() * self.facing);
        let to_own_parent = ours.matrix.matrix3.inverse() * turn * theirs.matrix.matrix3 * ratio;
        match to_own_parent.is_finite() {
            true => Translation::Offset { source, from: other.local(source).translation, to_own_parent },
            false => Translation::Hold,
        }
    }

    fn scale(&self, other: &Figure, joint: usize, rotation: &Rotation) -> Option<(usize, DMat3)> {
        let (Rotation::Follow(driver) | Rotation::Aim { driver, .. }) = rotation else { return None };
        let axes = DMat3::from_quat(driver.offset.conjugate());
        let shares = DMat3::from_cols_array(&axes.to_cols_array().map(|cosine| cosine * cosine));
        (other.joints[driver.source].scales() && !self.layout.joint_layouts[joint].is_rigid)
            .then_some((driver.source, shares))
    }

    /// A place in the other model's space, in this one's.
    fn in_own_space(&self, place: DVec3) -> DVec3 {
        self.facing * place * self.layout.scale
    }

    /// The local transforms of [`joints`](Self::joints), when the other model's joints are in `pose`.
    pub fn pose(&self, own: &Figure, other: &Figure, pose: &[Local]) -> Vec<Local> {
        let theirs = other.globals(pose);
        let mut ours = own.stance.clone();
        let mut locals = Vec::with_capacity(self.rules.len());
        for rule in &self.rules {
            let parent = own.parent_in(&ours, rule.joint);
            let mut local = rule.stance;
            if let Some((source, shares)) = rule.scale {
                let ratio = (pose[source].scale / other.rig.rest.joints[source].scale).abs();
                local.scale *= shares * DVec3::select(ratio.is_finite_mask(), ratio, DVec3::ONE);
            }
            if let Some(turn) = self.turn(&rule.rotation, &ours, &theirs) {
                local.rotation = parent.rotation_for(turn, local.scale);
            }
            let translation = match rule.translation {
                Translation::Hold => None,
                Translation::Offset { source, from, to_own_parent } => {
                    Some(local.translation + to_own_parent * (pose[source].translation - from))
                }
                Translation::Travel { source, shift } => {
                    parent.translation_for(self.in_own_space(theirs[source].position()) + shift)
                }
                Translation::With { anchor, offset, drift } => {
                    let drift = drift.map_or(DVec3::ZERO, |Drift { source, anchor, offset }| {
                        theirs[source].position() - theirs[anchor].matrix.transform_point3(offset)
                    });
                    parent.translation_for(ours[anchor].matrix.transform_point3(offset) + self.in_own_space(drift))
                }
            };
            local.translation = translation.unwrap_or(local.translation);
            ours[rule.joint] = parent.child(&local);
            locals.push(local);
        }

        let shift = self.body_shift(own, other, &ours, &theirs);
        for (rule, local) in self.rules.iter().zip(&mut locals).filter(|(rule, _)| rule.is_in_body) {
            ours[rule.joint].matrix.translation += shift;
            if rule.joint == self.layout.body_root || matches!(rule.translation, Translation::With { .. }) {
                let moved = own.parent_in(&ours, rule.joint).translation_for(ours[rule.joint].position());
                local.translation = moved.unwrap_or(local.translation);
            }
        }
        self.tilt_feet(own, &ours, &theirs, &mut locals);
        locals
    }

    /// Turns each foot that is in the floor about its ankle.
    fn tilt_feet(&self, own: &Figure, ours: &[Global], theirs: &[Global], locals: &mut [Local]) {
        let Some([own_contacts, other_contacts]) = &self.layout.floor_contacts else { return };
        for side in [LEFT, RIGHT] {
            if let Some((ankle, tip)) = own_contacts.tilt_foot(side, own, ours, other_contacts, theirs)
                && let Some(at) = self.joints().position(|joint| joint == ankle)
            {
                locals[at].rotation =
                    own.parent_in(ours, ankle).rotation_for(tip * ours[ankle].rotation, locals[at].scale);
            }
        }
    }

    /// A joint's rotation in model space, unless it just stays with its parent.
    fn turn(&self, rotation: &Rotation, ours: &[Global], theirs: &[Global]) -> Option<DQuat> {
        let follow = |driver: Driver| self.facing * theirs[driver.source].rotation * driver.offset;
        Some(match *rotation {
            Rotation::Hold => return None,
            Rotation::Follow(driver) => follow(driver),
            Rotation::Aim { driver, tip, bone } => {
                let turn = follow(driver);
                swing(turn * bone, self.facing * (theirs[tip].position() - theirs[driver.source].position())) * turn
            }
            Rotation::Between(from, to, fraction) => slerp(follow(from), follow(to), fraction),
            Rotation::With { anchor, offset } => ours[anchor].rotation * offset,
        })
    }

    /// The move that puts the posed body in its place.
    ///
    /// Its centre goes where the other's does, to scale. Legs of other proportions then reach higher or lower, so it is
    /// raised until its lowest foot is as far off the ground as the other's. That fades out as the other's feet come
    /// level with its hips: a body that lies or rolls doesn't stand on them. Last, its head and back are kept from going
    /// further into the floor than the other's do.
    fn body_shift(&self, own: &Figure, other: &Figure, ours: &[Global], theirs: &[Global]) -> DVec3 {
        let Layout { centre: [a, b], feet, scale, .. } = &self.layout;
        let own_centre = ours[a.own].position().midpoint(ours[b.own].position());
        let other_centre = theirs[a.other].position().midpoint(theirs[b.other].position());
        let other_stance = other.midpoint([a.other, b.other]);
        let mut shift = own.midpoint([a.own, b.own]) + self.in_own_space(other_centre - other_stance) - own_centre;

        let least = |height: &dyn Fn(&JointMatch) -> f64| feet.iter().map(height).fold(f64::INFINITY, f64::min);
        let standing = other_stance.y - least(&|foot| other.position(foot.other).y);
        if standing > 0.0 {
            let own_rise = least(&|foot| ours[foot.own].position().y - own.position(foot.own).y) + shift.y;
            let other_rise = least(&|foot| theirs[foot.other].position().y - other.position(foot.other).y);
            let reach = (other_centre.y - least(&|foot| theirs[foot.other].position().y)) / standing;
            let share = ((reach - 0.15) / 0.25).clamp(0.0, 1.0);
            shift.y += (other_rise * scale - own_rise) * share * share * (3.0 - 2.0 * share);
        }
        if let Some([own_contacts, other_contacts]) = &self.layout.floor_contacts {
            shift.y = shift.y.max(own_contacts.min_rise(ours, other_contacts, theirs));
        }
        shift
    }
}
