//! Finds a list of adjustments' joints in one rig.
//!
//! The joints that they read or move, with all their ancestors, are the plan's *nodes*. Directions are worked out in
//! `glam`'s `f64` types, which give the same bits on every platform.

use super::{
    adjustment::{Adjustment, Kind},
    chains::{Gaze, Legs, Limb, LimbRef},
    values::direction,
};
use crate::{
    asset::{
        model::Model,
        skeleton::{Skeleton, hierarchy::GROUP, humanoid::Humanoid},
        transform::Transform,
    },
    error::{Error, Result},
    pose::joint_ref::{JointRef, lineage, no_humanoid, rest_axes},
    simd::Quad,
};
use glam::{DVec3, Vec3};
use std::ops::Range;

/// The node that stands for the parent of roots.
pub(super) const ORIGIN: usize = 0;

/// The parts of a humanoid's turn that its spine, its neck and its head make.
const PARTS: [f32; 3] = [3.0, 3.0, 4.0];
/// The sine of the least angle at which a limb's rest pose shows which way it bends.
const LEAST_BEND: f64 = 0.02;

pub(super) struct Node {
    pub joint: usize,
    /// An earlier node.
    pub parent: usize,
    /// No later node is it or hangs from it.
    pub last_descendant: usize,
    /// How it rests.
    pub rotation: Quad,
    pub translation: Vec3,
    pub scale: Quad,
    /// The most by which that scale differs from 1.
    pub stretch: f32,
}

impl Node {
    fn of(joint: usize, rest: Transform) -> Node {
        Node {
            joint,
            parent: ORIGIN,
            last_descendant: ORIGIN,
            rotation: rest.rotation.into(),
            translation: rest.translation,
            scale: rest.scale.extend(0.0).into(),
            stretch: (rest.scale - Vec3::ONE).abs().max_element(),
        }
    }
}

/// How to solve one adjustment. All its joints are nodes.
pub(super) enum Solver {
    Look(LookPlan),
    Reach(LimbPlan),
    Feet(FeetPlan),
    Rotate { node: usize, in_model_space: bool },
    Scale(usize),
}

pub(super) struct LookPlan {
    pub node: usize,
    /// In the joint's own space.
    pub forward: Vec3,
    pub up: Vec3,
    /// Its part of the plan's `shares`.
    pub shares: Range<usize>,
    pub yaw: f32,
    pub pitch: f32,
    pub cos_pitch: f32,
}

#[derive(Clone, Copy)]
pub(super) struct LimbPlan {
    pub upper: usize,
    pub lower: usize,
    pub end: usize,
    /// Which way the knee or elbow sticks out, in the space of `lower`'s parent.
    pub bend: Vec3,
}

pub(super) struct FeetPlan {
    pub hips: usize,
    pub legs: [LimbPlan; 2],
    pub step: f32,
    /// The tangent of the steepest tilt.
    pub slope: f32,
}

#[derive(Default)]
pub(in crate::pose) struct Plan {
    /// [`ORIGIN`], and then the joints, each after its parent.
    pub(super) nodes: Vec<Node>,
    /// Each [`GROUP`] of joints that has a node, and a bit for each of those.
    pub groups: Vec<(usize, u64)>,
    /// One for each adjustment. `None` if the rig lacks its joints.
    pub(super) solvers: Vec<Option<Solver>>,
    /// The nodes that share each look's turn, children first, and their shares.
    pub(super) shares: Vec<(usize, f32)>,
    /// Each joint's node, or [`ORIGIN`] if it has none.
    node_of: Vec<u16>,
}

impl Plan {
    /// Becomes the plan of adjustments that have been checked. One whose joints the rig lacks changes none of its players.
    pub fn make(&mut self, model: &Model, adjustments: &[Adjustment<'_>]) {
        self.clear(model.skeleton());
        for adjustment in adjustments {
            let solver = self.solver(model, adjustment).ok();
            self.solvers.push(solver);
        }
        for node in (1..self.nodes.len()).rev() {
            let last = self.nodes[node].last_descendant.max(node);
            let parent = self.nodes[node].parent;
            self.nodes[node].last_descendant = last;
            self.nodes[parent].last_descendant = self.nodes[parent].last_descendant.max(last);
        }
    }

    /// Checks that the model has the joints of each adjustment that `is_needed`, which is asked only about those it lacks.
    pub(super) fn check(
        &mut self,
        model: &Model,
        adjustments: &[Adjustment<'_>],
        is_needed: impl Fn(usize) -> bool,
    ) -> Result<()> {
        self.clear(model.skeleton());
        for (index, adjustment) in adjustments.iter().enumerate() {
            if let Err(lack) = self.solver(model, adjustment)
                && is_needed(index)
            {
                return Err(lack.error(model));
            }
        }
        Ok(())
    }

    fn clear(&mut self, skeleton: &Skeleton) {
        self.nodes.clear();
        self.nodes.push(Node::of(0, Transform::IDENTITY));
        self.groups.clear();
        self.solvers.clear();
        self.shares.clear();
        self.node_of.clear();
        self.node_of.resize(skeleton.joints().len(), ORIGIN as u16);
    }

    /// A joint's node. It and its ancestors are added if they are new.
    fn node(&mut self, skeleton: &Skeleton, joint: usize) -> usize {
        let is_new = |joint: &usize| usize::from(self.node_of[*joint]) == ORIGIN;
        let first = self.nodes.len();
        self.nodes.extend(
            lineage(skeleton, joint).take_while(is_new).map(|joint| Node::of(joint, skeleton.joints()[joint].rest)),
        );
        self.nodes[first..].reverse();
        for (index, node) in self.nodes.iter_mut().enumerate().skip(first) {
            self.node_of[node.joint] = index as u16;
            node.parent = skeleton.joints()[node.joint].parent().map_or(ORIGIN, |parent| self.node_of[parent].into());
            let (group, bit) = (node.joint / GROUP, 1 << (node.joint % GROUP));
            match self.groups.iter_mut().find(|(other, _)| *other == group) {
                Some((_, joints)) => *joints |= bit,
                None => self.groups.push((group, bit)),
            }
        }
        self.node_of[joint].into()
    }

    fn solver<'a>(&mut self, model: &Model, adjustment: &Adjustment<'a>) -> Result<Solver, Lack<'a>> {
        let skeleton = model.skeleton();
        Ok(match adjustment.kind {
            Kind::Look(gaze, _) => Solver::Look(self.look(skeleton, &gaze)?),
            Kind::Reach(limb, _) => Solver::Reach(self.limb(skeleton, &limb)?),
            Kind::Feet(legs, _) => Solver::Feet(self.feet(skeleton, &legs)?),
            Kind::Rotate { joint, in_model_space, .. } => {
                Solver::Rotate { node: self.node(skeleton, find(skeleton, joint)?), in_model_space }
            }
            Kind::Scale(joint, _) => Solver::Scale(self.node(skeleton, find(skeleton, joint)?)),
        })
    }

    fn look<'a>(&mut self, skeleton: &Skeleton, gaze: &Gaze<'a>) -> Result<LookPlan, Lack<'a>> {
        let (joint, forward, up) = match gaze.joint {
            None => {
                let head = humanoid(skeleton)?.head.ok_or(Lack::Head)?;
                (head.joint.into(), head.forward, head.up)
            }
            Some((joint, forward)) => {
                let joint = find(skeleton, joint)?;
                let forward = direction("", forward).expect("the gaze was checked");
                // Whatever faces straight up or down has its top toward where it would face if it were level.
                let up = if forward.y.abs() < 0.999 { DVec3::Y } else { DVec3::Z * -forward.y };
                (joint, in_own_space(skeleton, joint, forward), in_own_space(skeleton, joint, up))
            }
        };
        let node = self.node(skeleton, joint);
        let first = self.shares.len();
        match gaze.spread {
            Some(shares) => {
                for &(helper, share) in shares {
                    let helper = find(skeleton, helper)?;
                    check_chain(skeleton, helper, joint)?;
                    self.shares.push((self.node_of[helper].into(), share));
                }
            }
            None if gaze.joint.is_none() => self.spread_over_trunk(skeleton, humanoid(skeleton)?, joint),
            None => {}
        }
        self.shares[first..].sort_unstable_by(|a, b| b.0.cmp(&a.0).then(a.1.total_cmp(&b.1)));
        let Gaze { yaw, pitch, .. } = *gaze;
        Ok(LookPlan { node, forward, up, shares: first..self.shares.len(), yaw, pitch, cos_pitch: libm::cosf(pitch) })
    }

    /// Gives shares to those joints of a humanoid's spine and neck that its `head`, which must have a node, hangs from.
    fn spread_over_trunk(&mut self, skeleton: &Skeleton, body: &Humanoid, head: usize) {
        let [spine, neck, own] = PARTS;
        let chains = [(&body.spine, spine), (&body.neck, neck)];
        let whole = own + chains.iter().filter(|(joints, _)| !joints.is_empty()).map(|(_, parts)| parts).sum::<f32>();
        for (joints, parts) in chains {
            let above =
                joints.iter().copied().map(usize::from).filter(|joint| check_chain(skeleton, *joint, head).is_ok());
            let share = parts / whole / joints.len() as f32;
            self.shares.extend(above.map(|joint| (self.node_of[joint].into(), share)));
        }
    }

    fn limb<'a>(&mut self, skeleton: &Skeleton, limb: &Limb<'a>) -> Result<LimbPlan, Lack<'a>> {
        let joints = match limb.joints {
            LimbRef::Leg(side) => humanoid(skeleton)?.legs()[side],
            LimbRef::Arm(side) => humanoid(skeleton)?.arms()[side],
            LimbRef::Named([upper, lower, end]) => {
                [find(skeleton, upper)?, find(skeleton, lower)?, find(skeleton, end)?]
            }
        };
        let [upper, lower, end] = joints;
        check_chain(skeleton, upper, lower)?;
        check_chain(skeleton, lower, end)?;
        let bend = bend(skeleton, joints, limb.bend).ok_or(Lack::Bend(lower))?;
        let [upper, lower, end] = joints.map(|joint| self.node(skeleton, joint));
        Ok(LimbPlan { upper, lower, end, bend })
    }

    fn feet<'a>(&mut self, skeleton: &Skeleton, legs: &Legs<'a>) -> Result<FeetPlan, Lack<'a>> {
        let limbs = [self.limb(skeleton, &legs.limbs[0])?, self.limb(skeleton, &legs.limbs[1])?];
        let thighs = limbs.map(|leg| self.nodes[leg.upper].joint);
        let hips = match legs.hips {
            Some(hips) => find(skeleton, hips)?,
            None => {
                // In some rigs the legs and the spine hang side by side from a joint above the hips.
                let body = humanoid(skeleton)?;
                let carried = || body.spine().take(1).chain(thighs);
                let carries_all = |top: &usize| carried().all(|joint| check_chain(skeleton, *top, joint).is_ok());
                lineage(skeleton, body.hips()).find(carries_all).unwrap_or(body.hips())
            }
        };
        thighs.into_iter().try_for_each(|thigh| check_chain(skeleton, hips, thigh))?;
        if thighs[0] == thighs[1] || (0..2).any(|side| check_chain(skeleton, thighs[side], thighs[1 - side]).is_ok()) {
            return Err(Lack::TwoLegs(thighs));
        }
        Ok(FeetPlan { hips: self.node(skeleton, hips), legs: limbs, step: legs.step, slope: libm::tanf(legs.tilt) })
    }
}

/// Which way the middle one of a limb's `joints` sticks out, in its parent's space. The game may have `said`.
fn bend(skeleton: &Skeleton, joints: [usize; 3], said: Option<Vec3>) -> Option<Vec3> {
    let mut limbs = skeleton.humanoid().into_iter().flat_map(Humanoid::limbs);
    if let (None, Some(limb)) = (said, limbs.find(|limb| limb.joints.map(usize::from)[..2] == joints[..2])) {
        return Some(limb.bend);
    }
    let bone = |from: usize, to: usize| {
        let links = lineage(skeleton, to).take_while(|link| *link != from).map(|link| &skeleton.joints()[link]);
        let offsets =
            links.filter_map(|link| Some(rest_axes(skeleton, link.parent()?) * link.rest.translation.as_dvec3()));
        offsets.sum::<DVec3>().normalize_or_zero()
    };
    let [upper, lower, end] = joints;
    let outward = said.map_or_else(|| -bone(lower, end), |said| said.as_dvec3().normalize());
    let outward = outward.reject_from_normalized(bone(upper, lower));
    let parent = skeleton.joints()[lower].parent()?;
    (outward.length() >= LEAST_BEND).then(|| in_own_space(skeleton, parent, outward))
}

/// A direction of the rest pose in a joint's own space.
fn in_own_space(skeleton: &Skeleton, joint: usize, direction: DVec3) -> Vec3 {
    (rest_axes(skeleton, joint).inverse() * direction).normalize_or_zero().as_vec3()
}

fn find<'a>(skeleton: &Skeleton, joint: JointRef<'a>) -> Result<usize, Lack<'a>> {
    joint.find(skeleton).ok_or(Lack::Joint(joint))
}

fn humanoid(skeleton: &Skeleton) -> Result<&Humanoid, Lack<'static>> {
    skeleton.humanoid().ok_or(Lack::Humanoid)
}

fn check_chain(skeleton: &Skeleton, above: usize, joint: usize) -> Result<(), Lack<'static>> {
    match lineage(skeleton, joint).skip(1).any(|ancestor| ancestor == above) {
        true => Ok(()),
        false => Err(Lack::Chain { above, joint }),
    }
}

/// Why a rig can't take an adjustment. That is often no error, so it takes no memory until it is one.
enum Lack<'a> {
    Joint(JointRef<'a>),
    Humanoid,
    Head,
    Chain { above: usize, joint: usize },
    Bend(usize),
    TwoLegs([usize; 2]),
}

impl Lack<'_> {
    fn error(self, model: &Model) -> Error {
        let name = |joint: usize| model.skeleton().joints()[joint].name().to_owned();
        let why = match self {
            Lack::Joint(joint) => return joint.resolve(model).expect_err("the joint wasn't found"),
            Lack::Chain { above, joint } => {
                return Error::NotInChain { owner: model.label(), joint: name(joint), above: name(above) };
            }
            Lack::Humanoid => return no_humanoid(model, "name the joints with `Gaze::of`, `Limb::of` or `Legs::of`"),
            Lack::Head => "has no joint for its head; name the one that looks with `Gaze::of`".into(),
            Lack::Bend(joint) => format!(
                "rests with no bend at {:?}; give `Limb::bending_toward` the direction, across the limb, in which \
                 that joint sticks out",
                name(joint)
            ),
            Lack::TwoLegs([left, right]) => {
                format!("has no two separate legs that start at {:?} and {:?}", name(left), name(right))
            }
        };
        Error::Invalid(format!("{} {why}", model.label()))
    }
}
