//! Applies a call's adjustments to a vector of players.

use super::{
    checked::{Checked, Numbers},
    feet, limb, look,
    nodes::{Memory, Nodes},
    plan::{Plan, Solver},
    values::MAX_NUMBERS,
};
use crate::{
    asset::{model::Model, skeleton::Skeleton},
    pose::{job::Job, math::rotation::Quats, mixing::pose::Pose},
    simd::Lanes,
};

/// The plan for the rig that is being posed, and working memory.
#[derive(Default)]
pub(in crate::pose) struct Adjuster {
    pub plan: Plan,
    numbers: Numbers,
    memory: Memory,
}

impl Adjuster {
    pub fn prepare(&mut self, model: &Model, adjustments: Checked<'_>) {
        self.plan.make(model, adjustments.list);
    }

    /// Adjusts `poses`, which has one for each group of joints, with a lane for each of `jobs`. `is_exact` asks for the
    /// same bits on every platform.
    pub fn solve<L: Lanes>(
        &mut self,
        lanes: L,
        skeleton: &Skeleton,
        is_exact: bool,
        adjustments: Checked<'_>,
        jobs: &[Job],
        poses: &mut [Pose],
    ) {
        let mut nodes = Nodes::load(lanes, &self.plan, skeleton, is_exact, poses, &mut self.memory);
        for (index, solver) in self.plan.solvers.iter().enumerate() {
            if let Some(solver) = solver.as_ref().filter(|_| adjustments.gather(index, jobs, &mut self.numbers)) {
                apply(&mut nodes, solver, &self.numbers);
            }
        }
        nodes.store(poses);
    }
}

fn apply<L: Lanes>(nodes: &mut Nodes<'_, L>, solver: &Solver, lines: &Numbers) {
    let lanes = nodes.lanes;
    lanes.enter(
        #[inline(always)]
        || {
            let mut numbers = [lanes.splat(0.0); MAX_NUMBERS];
            for (number, line) in numbers.iter_mut().zip(lines) {
                *number = lanes.load(line);
            }
            let [weight, x, y, z, w, ..] = numbers;
            match *solver {
                Solver::Look(ref plan) => look::look(nodes, plan, &numbers),
                Solver::Reach(ref plan) => limb::reach(nodes, plan, &numbers),
                Solver::Feet(ref plan) => feet::plant(nodes, plan, &numbers),
                Solver::Rotate { node, in_model_space } => {
                    let turn = Quats::of([x, y, z, w]).normalized();
                    match in_model_space {
                        true => nodes.turn(node, &turn, &weight),
                        false => nodes.set_rotation(node, nodes.rotation(node) * turn, weight),
                    }
                }
                Solver::Scale(node) => nodes.scale(node, &[x, y, z], weight),
            }
        },
    );
}
