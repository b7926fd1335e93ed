//! A plan's nodes for a vector of players: their local transforms, and their model-space matrices as solvers ask for them.
//!
//! A lane that a solver doesn't change keeps its bits, and a matrix follows from the local transforms alone. So a
//! player's result doesn't depend on which adjustments its neighbours have.

use super::plan::{ORIGIN, Plan};
use crate::{
    asset::{
        keys::Kind,
        skeleton::{
            Skeleton,
            hierarchy::{GROUP, SCALE_SLACK},
        },
        transform::Mat3x4,
    },
    pose::{
        math::{
            TINY,
            matrix::{
                Matrix, compose_row, origin, rotation_matrix, scale_columns, splat_matrix, splat_quad, transform_vector,
            },
            rotation::Quats,
            vector::Vec3s,
        },
        mixing::pose::{Pose, factor},
    },
    simd::{Lanes, Line, Vector},
};
use glam::Vec3;

/// How many times a solver goes over a lane whose joints scale unevenly. Each round takes out most of the last one's miss.
pub(super) const ROUNDS: usize = 12;
/// Scales whose axes differ by less than this share cause a miss of under half a millimetre in a metre.
const EVEN: f32 = 5e-4;

const ROTATION: usize = Kind::Rotation as usize;
const TRANSLATION: usize = Kind::Translation as usize;
const SCALE: usize = Kind::Scale as usize;

/// The vectors of one node: a local transform and a matrix.
const VECTORS: usize = 2 * 12;

#[derive(Default)]
pub(super) struct Memory {
    lines: Vec<Line>,
    states: Vec<State>,
    pending: Vec<usize>,
}

#[derive(Clone, Copy, Default)]
struct State {
    /// Whether its matrix is up to date. Its parent's then is too.
    is_current: bool,
    /// Whether any lane's scale may differ from 1.
    is_scaled: bool,
    /// Whether its own scale or an ancestor's may, as of when its matrix was computed.
    is_resized: bool,
    /// By [`Kind`], what a solver has changed.
    changed: [bool; 3],
}

pub(super) struct Nodes<'a, L: Lanes> {
    pub lanes: L,
    pub plan: &'a Plan,
    /// Whether the result must have the same bits everywhere.
    is_exact: bool,
    /// By [`Kind`]. After the translation comes 2 over the rotation's squared length.
    locals: &'a mut [[[L::V; 4]; 3]],
    matrices: &'a mut [Matrix<L::V>],
    states: &'a mut [State],
    pending: &'a mut Vec<usize>,
}

impl<'a, L: Lanes> Nodes<'a, L> {
    /// Copies the nodes out of `poses`, which has one for each group of joints.
    pub fn load(
        lanes: L,
        plan: &'a Plan,
        skeleton: &Skeleton,
        is_exact: bool,
        poses: &mut [Pose],
        Memory { lines, states, pending }: &'a mut Memory,
    ) -> Self {
        let slack = if is_exact { 0.0 } else { SCALE_SLACK };
        let count = plan.nodes.len();
        lines.resize(lines.len().max(count * VECTORS), Line::default());
        states.clear();
        states.resize(count, State::default());
        pending.reserve(count);
        let (locals, matrices) = lanes.vectors(lines).as_chunks_mut().0.as_chunks_mut().0.split_at_mut(count);
        lanes.enter(
            #[inline(always)]
            || {
                matrices[ORIGIN] = splat_matrix(lanes, &Mat3x4::IDENTITY);
                states[ORIGIN].is_current = true;
                for ((node, local), state) in plan.nodes.iter().zip(&mut *locals).zip(&mut *states).skip(1) {
                    let track = node.joint % GROUP;
                    let rest = &skeleton.joints()[node.joint].rest;
                    let pose = &mut poses[node.joint / GROUP];
                    let is_made = pose.made.map(|joints| joints >> track & 1 == 1);
                    let ([rotations, translations, scales, _], ..) = pose.parts(lanes);
                    local[TRANSLATION] = match is_made[TRANSLATION] {
                        true => translations[track],
                        false => splat_quad(lanes, &rest.translation.extend(0.0).into()),
                    };
                    local[SCALE] = match is_made[SCALE] {
                        true => scales[track],
                        false => splat_quad(lanes, &rest.scale.extend(0.0).into()),
                    };
                    (local[ROTATION], local[TRANSLATION][3]) = match is_made[ROTATION] {
                        true => (rotations[track], factor::<_, true>(rotations[track])),
                        false => (splat_quad(lanes, &rest.rotation.normalize().into()), lanes.splat(2.0)),
                    };
                    state.is_scaled = is_made[SCALE] || !rest.scale.abs_diff_eq(Vec3::ONE, slack);
                }
            },
        );
        Nodes { lanes, plan, is_exact, locals, matrices, states, pending }
    }

    /// Copies what has changed back into `poses`. A joint that rests outside the reduced set stays at rest.
    pub fn store(&self, poses: &mut [Pose]) {
        let lanes = self.lanes;
        lanes.enter(
            #[inline(always)]
            || {
                for ((node, local), state) in self.plan.nodes.iter().zip(&*self.locals).zip(&*self.states).skip(1) {
                    let track = node.joint % GROUP;
                    let pose = &mut poses[node.joint / GROUP];
                    for kind in [ROTATION, TRANSLATION, SCALE] {
                        if state.changed[kind] && pose.made[ROTATION] >> track & 1 == 1 {
                            pose.made[kind] |= 1 << track;
                            let (tracks, ..) = pose.parts(lanes);
                            tracks[kind][track] = local[kind];
                        }
                    }
                }
            },
        );
    }

    #[inline(always)]
    pub fn parent(&self, node: usize) -> usize {
        self.plan.nodes[node].parent
    }

    /// A node's model-space matrix.
    #[inline(always)]
    pub fn matrix(&mut self, node: usize) -> &Matrix<L::V> {
        if !self.states[node].is_current {
            match self.is_exact {
                true => self.update::<true>(node),
                false => self.update::<false>(node),
            }
        }
        &self.matrices[node]
    }

    /// Where a node is in model space. That takes only its parent's matrix.
    #[inline(always)]
    pub fn position(&mut self, node: usize) -> Vec3s<L::V> {
        let translation = self.translation(node);
        let parent = self.matrix(self.parent(node));
        origin(parent) + transform_vector(parent, translation)
    }

    #[inline(never)]
    #[expect(clippy::needless_range_loop, reason = "a row is read from one matrix and written to another")]
    fn update<const EXACT: bool>(&mut self, mut node: usize) {
        while !self.states[node].is_current {
            self.pending.push(node);
            node = self.parent(node);
        }
        let Nodes { lanes, locals, matrices, states, pending, .. } = self;
        let lanes = *lanes;
        let (locals, matrices, states, chain) = (&**locals, &mut **matrices, &mut **states, &pending[..]);
        lanes.enter(
            #[inline(always)]
            move || {
                let mut parent = node;
                for &child in chain.iter().rev() {
                    let [rotation, translation, scale] = &locals[child];
                    let mut local = rotation_matrix::<_, EXACT>(*rotation, translation[3], lanes.splat(1.0));
                    if states[child].is_scaled {
                        scale_columns(&mut local, *scale);
                    }
                    states[child].is_current = true;
                    states[child].is_resized = states[child].is_scaled || states[parent].is_resized;
                    assert!(parent.max(child) < matrices.len());
                    for row in 0..3 {
                        [local[0][3], local[1][3], local[2][3], _] = *translation;
                        matrices[child][row] = compose_row::<_, EXACT>(&matrices[parent][row], &local);
                        lanes.fence();
                    }
                    parent = child;
                }
            },
        );
        pending.clear();
    }

    /// Notes that a solver changed a node, which outdates its matrix and its descendants'.
    #[inline(always)]
    fn change(&mut self, node: usize, kind: usize) {
        self.states[node].changed[kind] = true;
        if std::mem::take(&mut self.states[node].is_current) {
            for later in node + 1..=self.plan.nodes[node].last_descendant {
                self.states[later].is_current &= self.states[self.parent(later)].is_current;
            }
        }
    }

    /// It needn't be of unit length.
    #[inline(always)]
    pub fn rotation(&self, node: usize) -> Quats<L::V> {
        Quats::of(self.locals[node][ROTATION])
    }

    #[inline(always)]
    pub fn translation(&self, node: usize) -> Vec3s<L::V> {
        Vec3s::of(&self.locals[node][TRANSLATION])
    }

    /// Sets a rotation in the lanes where `active` is over 0. A lane whose `rotation` came to nothing, as it does under
    /// a scale of 0, keeps the one it has.
    #[inline(always)]
    pub fn set_rotation(&mut self, node: usize, rotation: Quats<L::V>, active: L::V) {
        let lanes = self.lanes;
        let zero = lanes.splat(0.0);
        let [own, [.., factor], _] = &mut self.locals[node];
        let squared = rotation.dot(rotation);
        let active = squared.if_less(lanes.splat(f32::MAX), lanes.splat(1e-12).if_less(squared, active, zero), zero);
        let rotation = Quats::if_less(zero, active, rotation, Quats::of(*own)).to_array();
        let new_factor = zero.if_less(active, lanes.splat(2.0) / squared, *factor);
        lanes.fence();
        *own = rotation;
        *factor = new_factor;
        self.change(node, ROTATION);
    }

    /// Turns a node further by a model-space turn of unit length, in the lanes where `active` is over 0.
    #[inline(never)]
    pub fn turn(&mut self, node: usize, turn: &Quats<L::V>, active: &L::V) {
        self.lanes.enter(
            #[inline(always)]
            || {
                let parent = self.parent(node);
                self.matrix(parent);
                // Other lanes decide whether a scale counts, so an exact result can't take the short cut.
                let turn = match self.is_exact || self.states[parent].is_resized {
                    true => turn.within(&self.matrices[parent]),
                    false => turn.within_unscaled(&self.matrices[parent]),
                };
                self.set_rotation(node, turn * self.rotation(node), *active);
            },
        );
    }

    /// Sets a translation in the lanes where `active` is over 0.
    #[inline(always)]
    pub fn set_translation(&mut self, node: usize, translation: Vec3s<L::V>, active: L::V) {
        let Vec3s { x, y, z } = Vec3s::if_less(self.lanes.splat(0.0), active, translation, self.translation(node));
        self.lanes.fence();
        self.locals[node][TRANSLATION][..3].copy_from_slice(&[x, y, z]);
        self.change(node, TRANSLATION);
    }

    /// Multiplies a scale in the lanes where `active` is over 0.
    #[inline(always)]
    pub fn scale(&mut self, node: usize, by: &[L::V], active: L::V) {
        let zero = self.lanes.splat(0.0);
        for (scale, by) in self.locals[node][SCALE].iter_mut().zip(by) {
            let scaled = zero.if_less(active, *scale * *by, *scale);
            self.lanes.fence();
            *scale = scaled;
        }
        self.states[node].is_scaled = true;
        self.change(node, SCALE);
    }

    /// `active` in the lanes where a node or an ancestor of it scales unevenly, and 0 in the others. `None` if it is 0
    /// in all.
    #[inline(always)]
    pub fn uneven(&self, mut node: usize, active: L::V) -> Option<L::V> {
        let zero = self.lanes.splat(0.0);
        let mut uneven = zero;
        while node != ORIGIN {
            if self.states[node].is_scaled {
                let [x, y, z, _] = self.locals[node][SCALE];
                let (x, y, z) = (x.abs(), y.abs(), z.abs());
                let least = x.min(y).min(z).max(self.lanes.splat(TINY));
                uneven = (least * self.lanes.splat(1.0 + EVEN)).if_less(x.max(y).max(z), active, uneven);
            }
            node = self.parent(node);
        }
        zero.any_less(uneven).then_some(uneven)
    }
}
