//! The step of a whole crowd: its blocks, shared out among threads.
//!
//! `block` has the order of one block's step. Its passes are `speed_params`, `steer`, `root_motion`, `count_down` and
//! `cross`, which are the fast path, and `wake`, which hands a player to the general rules in [`layer`](super::layer).
//! Players that have too many records for their share of the queue are `deferred` until all the blocks have
//! been stepped.

mod block;
mod count_down;
mod cross;
mod deferred;
mod frame;
mod lookup;
mod merge;
mod root_motion;
mod root_pass;
mod speed_params;
mod steer;
mod wake;
mod weigh;

use super::{
    events::{part::Part, queue::EventQueue},
    layer::budget::Overrun,
    storage::{block::Block, catalog::Catalog, mask::BLOCK, state::State},
};
use crate::{
    asset::clip::root_motion::RootMotion,
    simd::{Simd, step::with_step_lanes},
    time::Ticks,
};
use block::{cost, step_blocks};
use deferred::{share_room, step_deferred};
use frame::Frame;
use rayon::prelude::*;

/// A step that costs less than this, in the units of [`cost`], is over before other threads would have woken.
const WORTH_THREADS: u64 = 1_000_000;

/// Up to this many blocks, fetching the next one's columns costs a step more than it saves. Past it, it saves up to a sixth.
const CACHED_BLOCKS: usize = 128;

/// How a crowd steps. None of it changes any result.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stepper {
    pub simd: Simd,
    pub serial: bool,
    /// What the last step cost, as a guess at the next.
    last_cost: u64,
    /// How many steps there have been, which picks the players whose storage a debug build checks.
    round: usize,
}

impl Stepper {
    pub fn new() -> Stepper {
        Stepper { simd: Simd::detect(), serial: false, last_cost: 0, round: 0 }
    }

    /// Advances every player by `ticks`. `motion` has a place for each slot, or is empty if it is not wanted.
    pub fn step(
        &mut self,
        state: &mut State,
        catalog: &Catalog,
        ticks: Ticks,
        events: &mut EventQueue,
        motion: &mut [RootMotion],
    ) {
        let limit = events.limit();
        let budget = (limit / state.live().max(1)).max(1);
        let frame = Frame {
            catalog,
            now: state.now,
            ticks: ticks.0,
            budget,
            overrun: Overrun::GiveUp,
            outgrows_cache: state.blocks.len() > CACHED_BLOCKS,
            round: self.round,
        };
        let least_cost = state.live() as u64 + motion.len() as u64 * cost::MOTION_SLOT;
        let is_small = self.serial || least_cost + self.last_cost < WORTH_THREADS;
        let threads = if is_small { 1 } else { rayon::current_num_threads() };
        // A few tasks for each thread even out blocks that cost more than others.
        let per_task = state.blocks.len().div_ceil(if threads == 1 { 1 } else { threads * 4 }).max(1);
        let parts = events.begin(state.blocks.len().div_ceil(per_task), ticks.0, &catalog.directory, &state.retired);
        self.last_cost = run_tasks(
            &mut state.blocks,
            per_task,
            parts,
            motion,
            |first_block, blocks, part, motion| with_step_lanes!(self.simd, lanes => step_blocks(lanes, frame, first_block, blocks, part, motion)),
        );
        if let Some(frame) = share_room(frame, &state.blocks, parts, limit) {
            self.last_cost +=
                run_tasks(&mut state.blocks, per_task, parts, motion, |first_block, blocks, part, motion| {
                    step_deferred(frame, first_block, blocks, part, motion)
                });
        }
        self.round = self.round.wrapping_add(1);
        state.retired.clear();
        state.now += u64::from(ticks.0);
    }
}

/// Calls `run` for each of `parts`, with the number of its first block, its `per_task` blocks and their motion. Gives the sum
/// of the costs.
#[inline]
fn run_tasks(
    blocks: &mut [Block],
    per_task: usize,
    parts: &mut [Part],
    motion: &mut [RootMotion],
    run: impl Fn(usize, &mut [Block], &mut Part, &mut [RootMotion]) -> u64 + Sync,
) -> u64 {
    match parts {
        [] => 0,
        [part] => run(0, blocks, part, motion),
        parts => {
            let tasks = blocks.par_chunks_mut(per_task).zip(parts).enumerate();
            if motion.is_empty() {
                tasks.map(|(task, (blocks, part))| run(task * per_task, blocks, part, &mut [])).sum()
            } else {
                let tasks = tasks.zip(motion.par_chunks_mut(per_task * BLOCK));
                tasks.map(|((task, (blocks, part)), motion)| run(task * per_task, blocks, part, motion)).sum()
            }
        }
    }
}
