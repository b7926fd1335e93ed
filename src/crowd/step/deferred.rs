//! The players that had too many records for an even share of the queue's limit.
//!
//! Most players use little of their share, so folding at once would lose records that the queue has room for. Such a
//! player is left as it was when the step started, and stepped last, when it is known how much room the others left. That
//! depends on totals alone, and so not on how the blocks were shared out among threads.

use super::{
    block::{cost, finish_block},
    frame::Frame,
    wake::{count_records, step_player},
};
use crate::{
    asset::clip::root_motion::RootMotion,
    crowd::{
        events::part::Part,
        layer::budget::Overrun,
        storage::{block::Block, mask::BLOCK, state::split},
    },
};

/// The frame in which to step the deferred players of `parts`, if there are any: with no budget if all the step's records
/// fit `limit`, and else with even shares of the room that is left.
pub(super) fn share_room<'a>(
    frame: Frame<'a>,
    blocks: &[Block],
    parts: &mut [Part],
    limit: usize,
) -> Option<Frame<'a>> {
    let players: usize = parts.iter().map(|part| part.deferred.len()).sum();
    if players == 0 {
        return None;
    }
    let room = limit.saturating_sub(parts.iter().map(|part| part.records.len()).sum());
    let budget = if all_fit(frame, blocks, parts, room) { usize::MAX } else { (room / players).max(1) };
    Some(Frame { budget, overrun: Overrun::Fold, ..frame })
}

/// Whether the deferred players make no more than `room` records with nothing folded. It stops as soon as they don't.
fn all_fit(frame: Frame<'_>, blocks: &[Block], parts: &mut [Part], mut room: usize) -> bool {
    let mut scratch = std::mem::take(&mut parts[0].scratch);
    let fit = parts.iter().flat_map(|part| &part.deferred).all(|&slot| {
        // A player gives up only if it would fill its budget, so this one is a record too large to fit.
        let trial = Frame { budget: room.saturating_add(1), overrun: Overrun::GiveUp, ..frame };
        let records = count_records(trial, &blocks[split(slot).0], slot, &mut scratch);
        records.and_then(|records| room.checked_sub(records)).map(|left| room = left).is_some()
    });
    parts[0].scratch = scratch;
    fit
}

/// Steps the deferred players of one task, puts their records among the rest, and gives what that cost. The other
/// arguments are those of [`step_blocks`](super::block::step_blocks).
pub(super) fn step_deferred(
    frame: Frame<'_>,
    first_block: usize,
    blocks: &mut [Block],
    part: &mut Part,
    motion: &mut [RootMotion],
) -> u64 {
    let Part { records, scratch, deferred, .. } = part;
    let Some(&first) = deferred.first() else { return 0 };
    let before = records.len();
    // The records so far are the few, so it is they that move aside. A deferred player's own are those of its commands,
    // which go ahead of its step's.
    scratch.extend(records.drain(records.partition_point(|record| record.player.slot <= first)..));
    let mut waiting = &scratch[..];
    for slots in deferred.chunk_by(|a, b| split(*a).0 == split(*b).0) {
        let number = split(slots[0]).0 - first_block;
        let block = &mut blocks[number];
        let motion = motion.chunks_mut(BLOCK).nth(number).unwrap_or_default();
        for &slot in slots {
            let (earlier, later) = waiting.split_at(waiting.partition_point(|record| record.player.slot <= slot));
            records.extend_from_slice(earlier);
            waiting = later;
            let stepped = step_player(frame, block, slot, records, motion.get_mut(split(slot).1));
            debug_assert!(stepped, "a player that may fold never gives up");
        }
        finish_block(frame, block, motion);
    }
    records.extend_from_slice(waiting);
    scratch.clear();
    let total = deferred.len() as u64 * cost::WAKE + (records.len() - before) as u64 * cost::RECORD;
    deferred.clear();
    total
}
