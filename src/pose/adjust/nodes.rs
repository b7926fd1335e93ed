//! A plan's nodes for a vector of players: their local transforms, which are changed where the pose holds them, and their
//! model-space matrices as solvers ask for them.
//!
//! A lane that a solver doesn't change keeps its bits, and a matrix follows from the local transforms alone. So a
//! player's result doesn't depend on which adjustments its neighbours have.

use super::plan::{Node, ORIGIN, Plan};
use crate::{
    asset::{keys::Kind, skeleton::hierarchy::SCALE_SLACK, transform::Mat3x4},
    pose::{
        math::{
            TINY,
            matrix::{Matrix, compose_row, rotation_matrix, scale_columns, splat_matrix, splat_quad, transform_point},
            rotation::Quats,
            vector::Vec3s,
        },
        mixing::pose::{Parts, Pose, factor},
    },
    simd::{Lanes, Line, Vector},
};

/// How many times a solver goes over a lane whose joints scale unevenly. Each round takes out most of the last one's miss.
pub(super) const ROUNDS: usize = 12;
/// Scales whose axes differ by less than this share cause a miss of under half a millimetre in a metre.
const EVEN: f32 = 5e-4;

#[derive(Default)]
pub(super) struct Memory {
    lines: Vec<Line>,
    /// Room for a rotation for each of the plan's shares.
    share_lines: Vec<Line>,
    states: Vec<State>,
    /// Room for a chain of nodes.
    chain: Vec<usize>,
}

impl Memory {
    pub fn prepare(&mut self, plan: &Plan) {
        let count = plan.nodes.len();
        self.lines.resize(self.lines.len().max(count * 12), Line::default());
        self.share_lines.resize(self.share_lines.len().max(plan.shares.len() * 4), Line::default());
        self.states.clear();
        let state = |node: &Node| State { parent: node.parent as u16, is_current: false, is_resized: false };
        self.states.extend(plan.nodes.iter().map(state));
        self.chain.resize(count, ORIGIN);
    }
}

struct State {
    /// The plan has this too, but here a whole chain's fit in a cache line.
    parent: u16,
    /// Whether its matrix is known to be up to date. Its ancestors' then are too.
    is_current: bool,
    /// Whether any lane's scale of it or of an ancestor may differ from 1, as of when its matrix was computed.
    is_resized: bool,
}

pub(super) struct Nodes<'a, L: Lanes> {
    pub lanes: L,
    pub plan: &'a Plan,
    /// Where a look keeps the turn of each joint that helps it, from working that out until making it.
    pub share_turns: &'a mut [[L::V; 4]],
    /// Whether the result must have the same bits everywhere.
    is_exact: bool,
    pose: Parts<'a, L::V>,
    matrices: &'a mut [Matrix<L::V>],
    states: &'a mut [State],
    chain: &'a mut [usize],
}

impl<'a, L: Lanes> Nodes<'a, L> {
    /// The memory must have been prepared for the plan.
    #[inline(always)]
    pub fn new(lanes: L, plan: &'a Plan, is_exact: bool, pose: &'a mut Pose, memory: &'a mut Memory) -> Self {
        let Memory { lines, share_lines, states, chain } = memory;
        let share_turns = lanes.vectors(share_lines).as_chunks_mut().0;
        let matrices: &mut [Matrix<L::V>] = lanes.vectors(lines).as_chunks_mut().0.as_chunks_mut().0;
        matrices[ORIGIN] = splat_matrix(lanes, &Mat3x4::IDENTITY);
        for state in &mut *states {
            state.is_current = false;
        }
        states[ORIGIN].is_current = true;
        let pose = pose.parts(lanes);
        if plan.groups.iter().any(|&(group, joints)| joints & !pose.made[group][Kind::Rotation as usize] != 0) {
            for node in plan.nodes.iter().skip(1) {
                if !pose.holds(Kind::Rotation, node.joint) {
                    pose.rotations[node.joint] = splat_quad(lanes, &node.rotation);
                }
            }
        }
        Nodes { lanes, plan, share_turns, is_exact, pose, matrices, states, chain }
    }

    #[inline(always)]
    pub fn parent(&self, node: usize) -> usize {
        self.states[node].parent.into()
    }

    /// A node's model-space matrix.
    #[inline(always)]
    pub fn matrix(&mut self, node: usize) -> &Matrix<L::V> {
        if !self.states[node].is_current {
            self.update(node);
        }
        &self.matrices[node]
    }

    /// The matrix of a node that [`Nodes::matrix`] has been asked for, or of an ancestor of one, with no change since.
    #[inline(always)]
    pub fn known_matrix(&self, node: usize) -> &Matrix<L::V> {
        &self.matrices[node]
    }

    /// Where a node is in model space, if its parent's matrix is known.
    #[inline(always)]
    pub fn position(&self, node: usize) -> Vec3s<L::V> {
        transform_point(self.known_matrix(self.parent(node)), self.translation(node))
    }

    #[inline(always)]
    fn update(&mut self, node: usize) {
        let lanes = self.lanes;
        lanes.enter(
            #[inline(always)]
            move || {
                let mut parent = node;
                let mut outdated = 0;
                while !self.states[parent].is_current {
                    // A factor is a long chain of steps. In this short loop the CPU works on several at once, and the
                    // outdated matrix has room to keep it.
                    self.matrices[parent][0][0] = factor::<_, false>(self.rotation(parent).to_array());
                    self.chain[outdated] = parent;
                    outdated += 1;
                    parent = self.parent(parent);
                }
                for link in (0..outdated).rev() {
                    let child = self.chain[link];
                    self.compose(parent, child);
                    parent = child;
                }
            },
        );
    }

    /// The first number of the node's matrix must be its rotation's [`factor`].
    #[inline(always)]
    fn compose(&mut self, parent: usize, node: usize) {
        let rotation = self.rotation(node).to_array();
        let mut local = rotation_matrix::<_, false>(rotation, self.matrices[node][0][0], self.lanes.splat(1.0));
        let is_scaled = self.is_scaled(node);
        if is_scaled {
            scale_columns(&mut local, self.own_scale(node));
        }
        self.states[node].is_resized = is_scaled || self.states[parent].is_resized;
        self.states[node].is_current = true;
        let Vec3s { x, y, z } = self.translation(node);
        [local[0][3], local[1][3], local[2][3]] = [x, y, z];
        let [above, own] = self.matrices.get_disjoint_mut([parent, node]).expect("a node comes after its parent");
        for (own, above) in own.iter_mut().zip(above) {
            *own = compose_row::<_, false>(above, &local);
        }
    }

    /// Notes that a solver is changing a node, which outdates its matrix and its descendants', and gives its joint. It gives
    /// `None` for a joint outside the reduced set, which stays at rest.
    #[inline(always)]
    fn change(&mut self, node: usize) -> Option<usize> {
        let joint = self.plan.nodes[node].joint;
        if !self.pose.holds(Kind::Rotation, joint) {
            return None;
        }
        for state in &mut self.states[node..self.plan.nodes[node].last_descendant + 1] {
            state.is_current = false;
        }
        Some(joint)
    }

    /// It needn't be of unit length.
    #[inline(always)]
    pub fn rotation(&self, node: usize) -> Quats<L::V> {
        Quats::of(self.pose.rotations[self.plan.nodes[node].joint])
    }

    #[inline(always)]
    pub fn translation(&self, node: usize) -> Vec3s<L::V> {
        let node = &self.plan.nodes[node];
        match self.pose.holds(Kind::Translation, node.joint) {
            true => Vec3s::of(&self.pose.translations[node.joint]),
            false => Vec3s::splat(self.lanes, node.translation),
        }
    }

    #[inline(always)]
    fn own_scale(&self, node: usize) -> [L::V; 4] {
        let node = &self.plan.nodes[node];
        match self.pose.holds(Kind::Scale, node.joint) {
            true => self.pose.scales[node.joint],
            false => splat_quad(self.lanes, &node.scale),
        }
    }

    /// Whether any lane's scale of a node may differ from 1.
    #[inline(always)]
    fn is_scaled(&self, node: usize) -> bool {
        let node = &self.plan.nodes[node];
        self.pose.holds(Kind::Scale, node.joint) || node.stretch > if self.is_exact { 0.0 } else { SCALE_SLACK }
    }

    /// Sets a rotation in the lanes where `active` is over 0. A lane whose `rotation` came to nothing, as it does under
    /// a scale of 0, keeps the one it has.
    #[inline(always)]
    pub fn set_rotation(&mut self, node: usize, rotation: Quats<L::V>, active: L::V) {
        let lanes = self.lanes;
        let zero = lanes.splat(0.0);
        let squared = rotation.dot(rotation);
        let active = squared.if_less(lanes.splat(f32::MAX), lanes.splat(1e-12).if_less(squared, active, zero), zero);
        let rotation = Quats::if_less(zero, active, rotation, self.rotation(node)).to_array();
        lanes.fence();
        if let Some(joint) = self.change(node) {
            self.pose.rotations[joint] = rotation;
        }
    }

    /// Turns a node further by a model-space turn of unit length, in the lanes where `active` is over 0.
    #[inline(always)]
    pub fn turn(&mut self, node: usize, turn: &Quats<L::V>, active: &L::V) {
        self.lanes.enter(
            #[inline(always)]
            move || {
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
        if let Some(joint) = self.change(node) {
            self.pose.translations[joint][..3].copy_from_slice(&[x, y, z]);
            self.pose.hold(Kind::Translation, joint);
        }
    }

    /// Multiplies a scale in the lanes where `active` is over 0.
    #[inline(always)]
    pub fn scale(&mut self, node: usize, by: &[L::V], active: L::V) {
        let mut scale = self.own_scale(node);
        for (scale, by) in scale.iter_mut().zip(by) {
            *scale = self.lanes.splat(0.0).if_less(active, *scale * *by, *scale);
        }
        self.lanes.fence();
        if let Some(joint) = self.change(node) {
            self.pose.scales[joint] = scale;
            self.pose.hold(Kind::Scale, joint);
        }
    }

    /// `active` in the lanes where a node or an ancestor of it scales unevenly, and 0 in the others. `None` if it is 0
    /// in all. The node's matrix must have been asked for since any scale changed.
    #[inline(always)]
    pub fn uneven(&self, mut node: usize, active: L::V) -> Option<L::V> {
        let zero = self.lanes.splat(0.0);
        let mut uneven = zero;
        while self.states[node].is_resized {
            let [x, y, z, _] = self.own_scale(node);
            let (x, y, z) = (x.abs(), y.abs(), z.abs());
            let least = x.min(y).min(z).max(self.lanes.splat(TINY));
            uneven = (least * self.lanes.splat(1.0 + EVEN)).if_less(x.max(y).max(z), active, uneven);
            node = self.parent(node);
        }
        zero.any_less(uneven).then_some(uneven)
    }
}
