//! The general path: one player is loaded, advanced by every rule, and stored.

use super::{count_down::take_back, frame::Frame};
use crate::{
    asset::clip::{root::RootDelta, root_motion::RootMotion},
    crowd::{
        events::record::Record,
        layer::{
            advance::{advance, hold},
            budget::Budget,
            state::Layers,
        },
        storage::{
            block::{Block, context},
            player_row::PlayerRow,
            state::split,
        },
    },
};

/// Steps the player in `slot`, whose layers have been counted down like any other's. Says whether it did: one that gives up
/// is left as it was when the step started.
#[inline]
pub(super) fn wake(
    frame: Frame<'_>,
    block: &mut Block,
    slot: u32,
    out: &mut Vec<Record>,
    motion: Option<&mut RootMotion>,
) -> bool {
    for layer in &mut block.layers {
        take_back(layer, split(slot).1, frame.ticks);
    }
    step_player(frame, block, slot, out, motion)
}

/// The same for a player that is as it was when the step started.
#[inline(never)]
pub(super) fn step_player(
    frame: Frame<'_>,
    block: &mut Block,
    slot: u32,
    out: &mut Vec<Record>,
    motion: Option<&mut RootMotion>,
) -> bool {
    let index = split(slot).1;
    let row = block.row(index);
    let mut layers = Layers::new();
    let start = out.len();
    let Some(travel) = load_and_advance(frame, block, slot, &row, &mut layers, out, motion.is_some()) else {
        out.truncate(start);
        return false;
    };
    if let Some(motion) = motion {
        *motion = RootMotion::of(travel);
    }
    let order = |record: &Record| (record.tick, record.layer_index());
    if !out[start..].is_sorted_by_key(order) {
        out[start..].sort_by_key(order);
    }
    block.store(index, frame.end(), frame.catalog.tables(row.model), &row, &layers);
    true
}

/// How many records [`step_player`] would make, unless the player would give up. `scratch` is empty before and after.
pub(super) fn count_records(frame: Frame<'_>, block: &Block, slot: u32, scratch: &mut Vec<Record>) -> Option<usize> {
    let row = block.row(split(slot).1);
    let outcome = load_and_advance(frame, block, slot, &row, &mut Layers::new(), scratch, false);
    let records = scratch.len();
    scratch.clear();
    outcome.map(|_| records)
}

/// Fills `layers` with a player's as they are when the step ends, and gives the root's travel, unless the player gives up.
#[inline(always)]
fn load_and_advance(
    frame: Frame<'_>,
    block: &Block,
    slot: u32,
    row: &PlayerRow,
    layers: &mut Layers,
    out: &mut Vec<Record>,
    wants_motion: bool,
) -> Option<RootDelta> {
    let index = split(slot).1;
    let entry = frame.catalog.entry(row.model);
    let model = entry.model.tables();
    block.load(index, frame.now, model, layers);

    let mut cx = context(entry, slot, row, block.params(index), out);
    cx.budget = Budget::new(cx.out.len(), frame.budget, frame.overrun);
    let mut travel = RootDelta::default();
    for layer in layers {
        let moves_root = layer.layer == 0 && wants_motion && model.has_root_motion;
        match row.paused {
            true => hold(layer, &mut cx),
            false => advance(layer, frame.ticks, &mut cx, moves_root.then_some(&mut travel)),
        }
        if cx.budget.has_given_up() {
            return None;
        }
    }
    Some(travel)
}
