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
    anchors::{anchor_strays, order},
    layout::{Align, Couple, Layout},
};
use crate::author::{
    anatomy::{
        figure::Figure,
        global::{Frame, swing, swing_and_twist},
        words::{LEFT, RIGHT},
    },
    math::{Local, slerp},
};
use glam::{DMat3, DQuat, DVec3};

/// One of the other model's joints, and `O`.
#[derive(Clone, Copy)]
struct Link {
    source: usize,
    offset: DQuat,
}

enum Rotation {
    Hold,
    Follow(Link),
    /// Follows, and then points its bone exactly along the line from its match to `tip`. That line may differ from the
    /// match's own axis, if joints between them bend or the match is stretched.
    Aim {
        link: Link,
        tip: usize,
        bone: DVec3,
    },
    Between(Link, Link, f64),
    /// Turns with one of this model's joints.
    With {
        anchor: usize,
        offset: DQuat,
    },
}

enum Translation {
    Hold,
    /// Moves in model space as its match does, at this model's scale.
    Travel {
        source: usize,
        shift: DVec3,
    },
    /// Moves from its stance as its match does from `from`, carried from one parent's space to the other's.
    Slide {
        source: usize,
        from: DVec3,
        carry: DMat3,
    },
    /// Stays at `offset` in the space of one of this model's joints, but for its match's drift.
    With {
        anchor: usize,
        offset: DVec3,
        drift: Option<Drift>,
    },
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
    rides: bool,
}

pub(super) struct Plan {
    pub layout: Layout,
    /// For the joints that follow something and for their ancestors, each after those that it depends on.
    rules: Vec<Rule>,
    facing: DQuat,
}

impl Plan {
    pub fn new(own: &Figure, other: &Figure, mut layout: Layout) -> Plan {
        anchor_strays(own, &mut layout);
        let order = order(own, &mut layout);
        let mut plan = Plan { facing: layout.facing(), layout, rules: Vec::new() };
        let mut swings = vec![DQuat::IDENTITY; own.len()];
        let mut rides = vec![false; own.len()];
        for joint in order {
            let above = plan.layout.parts[joint].anchor.or(own.rig.parents[joint]);
            let inherited = above.map_or(DQuat::IDENTITY, |above| swings[above]);
            swings[joint] = plan.swing_of(own, other, joint, inherited);
            rides[joint] = joint == plan.layout.carrier || above.is_some_and(|above| rides[above]);
            let rotation = plan.rotation(own, other, joint, swings[joint]);
            plan.rules.push(Rule {
                joint,
                stance: own.local(joint),
                translation: plan.translation(own, other, joint, inherited, rides[joint]),
                scale: plan.scale(other, joint, &rotation),
                rotation,
                rides: rides[joint],
            });
        }
        plan.layout.feet.retain(|foot| rides[foot.own]);
        if let Some([bulk, _]) = &mut plan.layout.bulks {
            bulk.keep_to(&rides);
        }
        plan
    }

    /// The joints that [`pose`](Self::pose) gives transforms for, in its order.
    pub fn joints(&self) -> impl ExactSizeIterator<Item = usize> {
        self.rules.iter().map(|rule| rule.joint)
    }

    /// `A`, given that of the joint above.
    fn swing_of(&self, own: &Figure, other: &Figure, joint: usize, inherited: DQuat) -> DQuat {
        let lines = |from: Couple, to: Couple| {
            [inherited * own.span(from.own, to.own), self.facing * other.span(from.other, to.other)]
        };
        let matched = self.layout.matches.other(joint).map(|other| Couple { own: joint, other });
        match (self.layout.parts[joint].align, matched) {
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
        let stance = own.stance[joint].turn;
        let link = |source: usize| Link {
            source,
            offset: (self.facing * other.stance[source].turn).conjugate() * swung * stance,
        };
        let part = &self.layout.parts[joint];
        match (self.layout.matches.other(joint), part.align) {
            (Some(source), Align::Bone { tip }) if self.sliding(own, other, tip.own).is_none() => Rotation::Aim {
                link: link(source),
                tip: tip.other,
                bone: stance.conjugate() * own.span(joint, tip.own),
            },
            (Some(source), _) => Rotation::Follow(link(source)),
            (None, _) => match (part.between, part.anchor) {
                (Some(between), _) => Rotation::Between(link(between.from), link(between.to), between.fraction),
                (None, Some(anchor)) => Rotation::With { anchor, offset: own.stance[anchor].turn.conjugate() * stance },
                (None, None) => Rotation::Hold,
            },
        }
    }

    /// A joint's match, if that slides against a parent that is the match of this joint's parent.
    fn sliding(&self, own: &Figure, other: &Figure, joint: usize) -> Option<usize> {
        let Layout { matches, parts, .. } = &self.layout;
        let source = matches.other(joint).filter(|source| other.joints[*source].slides() && !parts[joint].is_rigid)?;
        (matches.other(own.rig.parents[joint]?) == Some(other.rig.parents[source]?)).then_some(source)
    }

    fn translation(&self, own: &Figure, other: &Figure, joint: usize, parent_swung: DQuat, rides: bool) -> Translation {
        let layout = &self.layout;
        if let Some(anchor) = layout.parts[joint].anchor {
            let offset = own.stance[anchor].translation_for(own.at(joint));
            let sources = layout.matches.other(joint).zip(layout.matches.other(anchor));
            let drift = sources.filter(|_| !layout.parts[joint].is_rigid).and_then(|(source, anchor)| {
                Some(Drift { source, anchor, offset: other.stance[anchor].translation_for(other.at(source))? })
            });
            return offset.map_or(Translation::Hold, |offset| Translation::With { anchor, offset, drift });
        }
        let hangs_from_a_match =
            layout.matches.above_own(own, joint).is_some_and(|it| !own.is_under(layout.carrier, it));
        if let Some(source) = layout.matches.other(joint).filter(|_| !rides && !hangs_from_a_match) {
            return Translation::Travel { source, shift: own.at(joint) - self.carried(other.at(source)) };
        }
        let Some(source) = self.sliding(own, other, joint).filter(|_| joint != layout.carrier) else {
            return Translation::Hold;
        };
        let ours = own.parent_in(&own.stance, joint);
        let theirs = other.parent_in(&other.stance, source);
        let ratio = ours.position().distance(own.at(joint)) / theirs.position().distance(other.at(source));
        // A bone of next to no length, such as a prop's, says nothing of the two builds.
        let ratio = if (0.25..4.0).contains(&(ratio / layout.scale)) { ratio } else { layout.scale };
        let turn = DMat3::from_quat(parent_swung.conjugate() * self.facing);
        let carry = ours.matrix.matrix3.inverse() * turn * theirs.matrix.matrix3 * ratio;
        match carry.is_finite() {
            true => Translation::Slide { source, from: other.local(source).translation, carry },
            false => Translation::Hold,
        }
    }

    fn scale(&self, other: &Figure, joint: usize, rotation: &Rotation) -> Option<(usize, DMat3)> {
        let (Rotation::Follow(link) | Rotation::Aim { link, .. }) = rotation else { return None };
        let axes = DMat3::from_quat(link.offset.conjugate());
        let shares = DMat3::from_cols_array(&axes.to_cols_array().map(|cosine| cosine * cosine));
        (other.joints[link.source].scales() && !self.layout.parts[joint].is_rigid).then_some((link.source, shares))
    }

    /// A place in the other model's space, in this one's.
    fn carried(&self, place: DVec3) -> DVec3 {
        self.facing * place * self.layout.scale
    }

    /// The local transforms of [`joints`](Self::joints), when the other model's joints are in `pose`.
    pub fn pose(&self, own: &Figure, other: &Figure, pose: &[Local]) -> Vec<Local> {
        let theirs = other.frames(pose);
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
                Translation::Slide { source, from, carry } => {
                    Some(local.translation + carry * (pose[source].translation - from))
                }
                Translation::Travel { source, shift } => {
                    parent.translation_for(self.carried(theirs[source].position()) + shift)
                }
                Translation::With { anchor, offset, drift } => {
                    let drift = drift.map_or(DVec3::ZERO, |Drift { source, anchor, offset }| {
                        theirs[source].position() - theirs[anchor].matrix.transform_point3(offset)
                    });
                    parent.translation_for(ours[anchor].matrix.transform_point3(offset) + self.carried(drift))
                }
            };
            local.translation = translation.unwrap_or(local.translation);
            ours[rule.joint] = parent.child(&local);
            locals.push(local);
        }

        let shift = self.body_shift(own, other, &ours, &theirs);
        for (rule, local) in self.rules.iter().zip(&mut locals).filter(|(rule, _)| rule.rides) {
            ours[rule.joint].matrix.translation += shift;
            if rule.joint == self.layout.carrier || matches!(rule.translation, Translation::With { .. }) {
                let moved = own.parent_in(&ours, rule.joint).translation_for(ours[rule.joint].position());
                local.translation = moved.unwrap_or(local.translation);
            }
        }
        self.tip_feet(own, &ours, &theirs, &mut locals);
        locals
    }

    /// Turns each foot that is in the floor about its ankle.
    fn tip_feet(&self, own: &Figure, ours: &[Frame], theirs: &[Frame], locals: &mut [Local]) {
        let Some([own_bulk, other_bulk]) = &self.layout.bulks else { return };
        for side in [LEFT, RIGHT] {
            if let Some((ankle, tip)) = own_bulk.tip_foot(side, own, ours, other_bulk, theirs)
                && let Some(at) = self.joints().position(|joint| joint == ankle)
            {
                locals[at].rotation = own.parent_in(ours, ankle).rotation_for(tip * ours[ankle].turn, locals[at].scale);
            }
        }
    }

    /// A joint's rotation in model space, unless it just stays with its parent.
    fn turn(&self, rotation: &Rotation, ours: &[Frame], theirs: &[Frame]) -> Option<DQuat> {
        let follow = |link: Link| self.facing * theirs[link.source].turn * link.offset;
        Some(match *rotation {
            Rotation::Hold => return None,
            Rotation::Follow(link) => follow(link),
            Rotation::Aim { link, tip, bone } => {
                let turn = follow(link);
                swing(turn * bone, self.facing * (theirs[tip].position() - theirs[link.source].position())) * turn
            }
            Rotation::Between(from, to, fraction) => slerp(follow(from), follow(to), fraction),
            Rotation::With { anchor, offset } => ours[anchor].turn * offset,
        })
    }

    /// The move that puts the posed body in its place.
    ///
    /// Its centre goes where the other's does, to scale. Legs of other proportions then reach higher or lower, so it is
    /// raised until its lowest foot is as far off the ground as the other's. That fades out as the other's feet come
    /// level with its hips: a body that lies or rolls doesn't stand on them. Last, its head and back are kept from going
    /// further into the floor than the other's do.
    fn body_shift(&self, own: &Figure, other: &Figure, ours: &[Frame], theirs: &[Frame]) -> DVec3 {
        let Layout { centre: [a, b], feet, scale, .. } = &self.layout;
        let own_centre = ours[a.own].position().midpoint(ours[b.own].position());
        let other_centre = theirs[a.other].position().midpoint(theirs[b.other].position());
        let other_stance = other.midpoint([a.other, b.other]);
        let mut shift = own.midpoint([a.own, b.own]) + self.carried(other_centre - other_stance) - own_centre;

        let least = |height: &dyn Fn(&Couple) -> f64| feet.iter().map(height).fold(f64::INFINITY, f64::min);
        let standing = other_stance.y - least(&|foot| other.at(foot.other).y);
        if standing > 0.0 {
            let own_rise = least(&|foot| ours[foot.own].position().y - own.at(foot.own).y) + shift.y;
            let other_rise = least(&|foot| theirs[foot.other].position().y - other.at(foot.other).y);
            let reach = (other_centre.y - least(&|foot| theirs[foot.other].position().y)) / standing;
            let share = ((reach - 0.15) / 0.25).clamp(0.0, 1.0);
            shift.y += (other_rise * scale - own_rise) * share * share * (3.0 - 2.0 * share);
        }
        if let Some([own_bulk, other_bulk]) = &self.layout.bulks {
            shift.y = shift.y.max(own_bulk.least_rise(ours, other_bulk, theirs));
        }
        shift
    }
}
