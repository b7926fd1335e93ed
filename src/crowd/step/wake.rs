//! The general path: one player is loaded, advanced by every rule, and stored.

use super::{count_down::take_back, frame::Frame};
use crate::{
    asset::clip::root::RootDelta,
    crowd::{
        events::record::Record,
        layer::{
            advance::{advance, hold},
            root_motion::RootMotion,
            state::Layers,
        },
        storage::{
            block::{Block, context},
            state::split,
        },
    },
};

/// Steps the player in `slot`, whose layers have been counted down like any other's.
#[inline(never)]
pub(super) fn wake(
    frame: Frame<'_>,
    block: &mut Block,
    slot: u32,
    out: &mut Vec<Record>,
    motion: Option<&mut RootMotion>,
) {
    let index = split(slot).1;
    for layer in &mut block.layers {
        take_back(layer, index, frame.ticks);
    }
    let row = block.row(index);
    let entry = frame.catalog.entry(row.model);
    let model = entry.model.tables();
    let mut layers = Layers::new();
    block.load(index, frame.now, model, &mut layers);

    let start = out.len();
    let mut cx = context(entry, slot, &row, block.params(index), out);
    cx.limit = start.saturating_add(frame.budget);
    let mut travel = RootDelta::default();
    for layer in &mut layers {
        let moves_root = layer.layer == 0 && motion.is_some() && model.has_root_motion;
        match row.paused {
            true => hold(layer, &mut cx),
            false => advance(layer, frame.ticks, &mut cx, moves_root.then_some(&mut travel)),
        }
    }
    if let Some(motion) = motion {
        *motion = RootMotion::of(travel);
    }
    let order = |record: &Record| (record.tick, record.layer_index());
    if !out[start..].is_sorted_by_key(order) {
        out[start..].sort_by_key(order);
    }
    block.store(index, frame.end(), model, &row, &layers);
}
