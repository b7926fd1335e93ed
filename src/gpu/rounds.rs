//! Orders a skeleton's joints for a workgroup, which poses them in *rounds* of 64 with a lane for each.
//!
//! Within a round, a lane finds its model-space matrix by doubling: in step `n` it multiplies by what its 2ⁿ-th ancestor
//! has so far. A chain of 64 takes six steps, and a humanoid four.
//!
//! A joint that has a child in a later round leaves its matrix in a *slot*. Joints go depth first, with each one's largest
//! subtree last. A joint that is still waiting for a child is then the next joint's parent, or has at least twice the
//! descendants of the next such joint below it. So 16,384 joints of any shape need no more than 15 slots.

use crate::asset::skeleton::{Joint, MAX_JOINTS};

/// The lanes of a workgroup.
pub(super) const ROUND: usize = 64;
/// The most steps in a round.
pub(super) const STEPS: usize = ROUND.ilog2() as usize;
/// How many slots the shader has.
const SLOTS: u8 = 16;
/// In place of a slot or a lane.
pub(super) const NONE: u8 = u8::MAX;

const _: () = assert!(MAX_JOINTS.ilog2() < SLOTS as u32);

/// One joint's part in a round.
#[derive(Clone, Copy, Debug)]
pub(super) struct Turn {
    pub joint: usize,
    /// Where its parent's matrix is, if that is from an earlier round.
    pub parent_slot: u8,
    /// Where to leave its own, if a later round needs it.
    pub slot: u8,
    /// For each step `n`, the lane of its 2ⁿ-th ancestor, if that is in this round.
    pub jumps: [u8; STEPS],
}

/// A turn for each joint. Round `n` has those from `64 * n` on.
pub(super) fn turns(joints: &[Joint]) -> Vec<Turn> {
    let order = depth_first(joints);
    let mut places = vec![0; joints.len()];
    // The last round that reads each joint's matrix.
    let mut last_rounds = vec![0; joints.len()];
    for (place, &joint) in order.iter().enumerate() {
        places[joint] = place;
        if let Some(parent) = joints[joint].parent() {
            last_rounds[parent] = place / ROUND;
        }
    }

    let mut turns: Vec<Turn> = Vec::with_capacity(joints.len());
    // The round after whose reads each slot is free again.
    let mut taken_until = [0; SLOTS as usize];
    for (place, &joint) in order.iter().enumerate() {
        let round = place / ROUND;
        let mut turn = Turn { joint, parent_slot: NONE, slot: NONE, jumps: [NONE; STEPS] };
        match joints[joint].parent().map(|parent| places[parent]) {
            Some(parent) if parent / ROUND == round => turn.jumps[0] = (parent % ROUND) as u8,
            Some(parent) => turn.parent_slot = turns[parent].slot,
            None => {}
        }
        for step in 1..STEPS {
            let halfway = turn.jumps[step - 1];
            if halfway != NONE {
                turn.jumps[step] = turns[round * ROUND + usize::from(halfway)].jumps[step - 1];
            }
        }
        if last_rounds[joint] > round {
            let slot = taken_until.iter().position(|&until| until <= round).expect("the largest subtree goes last");
            taken_until[slot] = last_rounds[joint];
            turn.slot = slot as u8;
        }
        turns.push(turn);
    }
    turns
}

/// How many steps a round of these turns takes.
pub(super) fn steps(round: &[Turn]) -> usize {
    (0..STEPS).take_while(|&step| round.iter().any(|turn| turn.jumps[step] != NONE)).count()
}

/// The joints, each before its descendants, with the subtrees of its children in the order of their sizes.
fn depth_first(joints: &[Joint]) -> Vec<usize> {
    let mut sizes = vec![1; joints.len()];
    let mut children = vec![Vec::new(); joints.len()];
    let mut stack = Vec::new();
    for (index, joint) in joints.iter().enumerate().rev() {
        match joint.parent() {
            Some(parent) => {
                sizes[parent] += sizes[index];
                children[parent].push(index);
            }
            None => stack.push(index),
        }
    }
    let mut order = Vec::with_capacity(joints.len());
    while let Some(joint) = stack.pop() {
        order.push(joint);
        children[joint].sort_by_key(|&child| std::cmp::Reverse(sizes[child]));
        stack.append(&mut children[joint]);
    }
    order
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Transform;

    /// Runs the rounds as the shader does, on numbers in place of matrices. Each joint's result is the sum along its chain.
    fn run(turns: &[Turn], values: &[u64]) -> Vec<u64> {
        let mut results = vec![0; values.len()];
        let mut slots = [0; SLOTS as usize];
        for round in turns.chunks(ROUND) {
            let from_slot = |turn: &Turn| slots.get(usize::from(turn.parent_slot)).unwrap_or(&0) + values[turn.joint];
            let mut lanes: Vec<u64> = round.iter().map(from_slot).collect();
            for step in 0..steps(round) {
                let before = lanes.clone();
                for (lane, turn) in lanes.iter_mut().zip(round) {
                    *lane += before.get(usize::from(turn.jumps[step])).unwrap_or(&0);
                }
            }
            for (&lane, turn) in lanes.iter().zip(round) {
                results[turn.joint] = lane;
                if turn.slot != NONE {
                    slots[usize::from(turn.slot)] = lane;
                }
            }
        }
        results
    }

    #[test]
    fn every_joint_meets_each_of_its_ancestors_once_in_the_largest_skeletons_of_any_shape() {
        let mut rng = fastrand::Rng::with_seed(1);
        let shapes: [fn(usize, &mut fastrand::Rng) -> Option<usize>; 7] = [
            |joint, _| joint.checked_sub(1),
            |joint, _| (joint > 0).then_some(0),
            |joint, _| (joint > 0).then(|| (joint - 1) / 2),
            // A comb, whose teeth come after its whole spine.
            |joint, _| if joint < MAX_JOINTS / 2 { joint.checked_sub(1) } else { Some(joint - MAX_JOINTS / 2) },
            |joint, rng| (joint > 0).then(|| rng.usize(..joint)),
            |joint, rng| (joint > 0).then(|| rng.usize(joint.saturating_sub(3)..joint)),
            |joint, rng| (joint % 500 > 0).then(|| rng.usize(joint / 2..joint)),
        ];
        for parent_of in shapes {
            let mut joints = Vec::new();
            let mut values = Vec::new();
            let mut expected: Vec<u64> = Vec::new();
            for joint in 0..MAX_JOINTS {
                let parent = parent_of(joint, &mut rng);
                let rest = Transform::IDENTITY;
                joints.push(Joint { name: String::new(), parent: parent.map(|it| it as u16), node: None, rest });
                values.push(rng.u64(..1 << 40));
                expected.push(parent.map_or(0, |parent| expected[parent]) + values[joint]);
            }
            assert!(run(&turns(&joints), &values) == expected);
        }
    }
}
