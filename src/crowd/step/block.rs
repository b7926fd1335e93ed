//! One block's step, pass by pass.
//!
//! The fast path does for a player exactly what the general rules would, as long as nothing *changes* for it within the
//! step. Each pass marks as `dirty` the players for which something may, and those are woken instead.

use super::{
    count_down::{count_down, ring_travel_alarms},
    cross::cross,
    frame::Frame,
    merge::Runs,
    root_motion::{add_carried, move_sleepers},
    speed_params::follow_speed_params,
    steer::steer,
    wake::wake,
};
use crate::{
    asset::{clip::root_motion::RootMotion, format::data::MAX_LAYERS},
    crowd::{
        events::part::Part,
        storage::{block::Block, invariants, mask::BLOCK},
    },
    simd::step::{Hits, StepLanes},
};

/// Rough costs, in units of counting one player down, by which a step guesses whether threads will repay waking them.
pub(super) mod cost {
    pub const RECORD: u64 = 40;
    pub const WAKE: u64 = 1_500;
    /// For a group of 64.
    pub const STEER: u64 = 600;
    /// For each slot when root motion is wanted, and then for each player that has any.
    pub const MOTION_SLOT: u64 = 5;
    pub const MOTION: u64 = 30;
}

/// How many players ahead of the one that is woken their columns are fetched.
const WAKES_AHEAD: usize = 4;

/// Steps `blocks`, the first of which is the crowd's `first_block`, and gives what that cost beyond the least.
pub(super) fn step_blocks<L: StepLanes>(
    lanes: L,
    frame: Frame<'_>,
    first_block: usize,
    blocks: &mut [Block],
    part: &mut Part,
    motion: &mut [RootMotion],
) -> u64 {
    // Neighbouring parts share cache lines, so the length that every record changes is kept here meanwhile.
    let mut runs = Runs::new(std::mem::take(&mut part.records), &mut part.scratch, &mut part.deferred);
    let mut motions = motion.chunks_mut(BLOCK);
    let mut total = 0;
    let mut first_slot = (first_block * BLOCK) as u32;
    let mut rest = blocks;
    while let Some((block, later)) = rest.split_first_mut() {
        let motion = motions.next().unwrap_or_default();
        runs.start_block();
        if block.live.is_empty() {
            motion.fill(RootMotion::default());
        } else {
            let next = later.first().filter(|_| frame.outgrows_cache);
            total += step_block(lanes, frame, block, next, first_slot, &mut runs, motion);
        }
        runs.add_commands(&mut block.pending);
        if runs.deferred.last().is_none_or(|&slot| slot < first_slot) {
            finish_block(frame, block, motion);
        }
        first_slot += BLOCK as u32;
        rest = later;
    }
    part.records = runs.finish();
    total + part.records.len() as u64 * cost::RECORD
}

/// What is left to do for a block once all its players have been stepped, the deferred ones too.
#[inline]
pub(super) fn finish_block(frame: Frame<'_>, block: &mut Block, motion: &mut [RootMotion]) {
    add_carried(block, motion);
    invariants::check_in_turn(block, frame.round, frame.end(), frame.catalog);
}

/// `next` is the block whose columns are fetched meanwhile.
fn step_block<L: StepLanes>(
    lanes: L,
    frame: Frame<'_>,
    block: &mut Block,
    next: Option<&Block>,
    first_slot: u32,
    runs: &mut Runs<'_>,
    motion: &mut [RootMotion],
) -> u64 {
    let Frame { catalog, now, ticks, .. } = frame;
    let mut total = follow_speed_params(lanes, block) * cost::STEER;
    total += steer(lanes, block, catalog) * cost::STEER;
    lanes.run(
        #[inline(always)]
        || {
            block.alarms.ring(lanes, now, ticks, &mut block.dirty);
            for layer in &mut block.layers {
                ring_travel_alarms(lanes, layer, ticks, &mut block.dirty);
            }
        },
    );
    if !motion.is_empty() {
        total += move_sleepers(lanes, frame, block, motion) * cost::MOTION;
    }

    // Every layer has its say in who is woken before any makes a record.
    let mut arrivals: [Hits; MAX_LAYERS] = [Hits::new(), Hits::new(), Hits::new(), Hits::new()];
    let arrivals = &mut arrivals[..block.layers.len()];
    for (number, layer) in block.layers.iter_mut().enumerate() {
        let upcoming = next.and_then(|next| next.layers.get(number));
        count_down(lanes, frame, layer, upcoming, &mut arrivals[number], &mut block.dirty);
    }
    for index in block.dirty.iter().take(WAKES_AHEAD) {
        block.prefetch(index);
    }
    for (layer, arrivals) in arrivals.iter_mut().enumerate().filter(|(_, arrivals)| !arrivals.is_empty()) {
        if !block.dirty.is_empty() {
            arrivals.retain(|index| !block.dirty.has(index));
        }
        runs.add(|out| cross(lanes, frame, block, layer, first_slot, arrivals, out));
    }

    if !block.dirty.is_empty() {
        let dirty = std::mem::take(&mut block.dirty);
        if let Some(first) = dirty.iter().next() {
            block.prefetch_nodes(first);
        }
        let mut deferred = std::mem::take(runs.deferred);
        runs.add(|out| {
            let mut columns_ahead = dirty.iter().skip(WAKES_AHEAD);
            let mut nodes_ahead = dirty.iter().skip(1);
            for index in dirty.iter() {
                if let Some(later) = columns_ahead.next() {
                    block.prefetch(later);
                }
                if let Some(next) = nodes_ahead.next() {
                    block.prefetch_nodes(next);
                }
                let slot = first_slot + index as u32;
                if !wake(frame, block, slot, out, motion.get_mut(index)) {
                    deferred.push(slot);
                }
                total += cost::WAKE;
            }
        });
        *runs.deferred = deferred;
    }
    total
}
