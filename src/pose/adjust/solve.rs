//! Applies a call's adjustments to a vector of players.

use super::{
    checked::Checked,
    feet, limb, look,
    nodes::{Memory, Nodes},
    plan::{Plan, Solver},
    values::MAX_NUMBERS,
};
use crate::{
    asset::model::Model,
    pose::{job::Job, math::rotation::Quats, mixing::pose::Pose},
    simd::{Lanes, Vector},
};

/// The plan for the rig that is being posed, and working memory.
#[derive(Default)]
pub(in crate::pose) struct Adjuster {
    pub plan: Plan,
    memory: Memory,
}

impl Adjuster {
    pub fn prepare(&mut self, model: &Model, adjustments: Checked<'_>) {
        self.plan.make(model, adjustments.list);
        self.memory.prepare(&self.plan);
    }

    /// Adjusts `pose`, which has a lane for each of `jobs`. `is_exact` asks for the same bits on every platform, and `lanes`
    /// must then be [`Unfused`](crate::simd::Unfused).
    pub fn solve<L: Lanes>(
        &mut self,
        lanes: L,
        is_exact: bool,
        adjustments: Checked<'_>,
        jobs: &[Job],
        pose: &mut Pose,
    ) {
        lanes.enter(
            #[inline(always)]
            || {
                let mut nodes = Nodes::new(lanes, &self.plan, is_exact, pose, &mut self.memory);
                let mut numbers = [lanes.splat(0.0); MAX_NUMBERS];
                for (index, solver) in self.plan.solvers.iter().enumerate() {
                    let Some(solver) = solver else { continue };
                    adjustments.gather(lanes, index, jobs, &mut numbers);
                    if lanes.splat(0.0).any_less(numbers[0]) {
                        apply(&mut nodes, solver, &numbers);
                    }
                }
            },
        );
    }
}

#[inline(always)]
fn apply<L: Lanes>(nodes: &mut Nodes<'_, L>, solver: &Solver, numbers: &[L::V; MAX_NUMBERS]) {
    let [weight, x, y, z, w, ..] = *numbers;
    match *solver {
        Solver::Look(ref plan) => look::look(nodes, plan, numbers),
        Solver::Reach(ref plan) => limb::reach(nodes, plan, numbers),
        Solver::Feet(ref plan) => feet::plant(nodes, plan, numbers),
        Solver::Rotate { node, in_model_space } => {
            let turn = Quats::of([x, y, z, w]).normalized();
            match in_model_space {
                true => nodes.turn(node, &turn, &weight),
                false => nodes.set_rotation(node, nodes.rotation(node) * turn, weight),
            }
        }
        Solver::Scale(node) => nodes.scale(node, &[x, y, z], weight),
    }
}
