//! Hot reload: a model is replaced under its players, which carry on by name and phase.

use super::{
    format::manifest::manifest,
    matching::{carry::Carry, mapping::Mapping},
};
use crate::{
    asset::{model::Model, tables::Tables},
    crowd::{
        layer::state::Layers,
        storage::{catalog::Catalog, player_row::PlayerRow, state::State},
    },
    error::{Error, Result},
};
use std::sync::Arc;

/// Removes the model at `index`, which has no players.
pub(crate) fn remove(state: &mut State, catalog: &mut Arc<Catalog>, index: u16) -> Result<()> {
    check_room_to_retire(state)?;
    retire(state, &catalog.entry(index).model);
    Arc::make_mut(catalog).remove(index);
    Ok(())
}

/// Puts `model` in place of the one at `index`, under that one's players.
pub(crate) fn replace(state: &mut State, catalog: &mut Arc<Catalog>, index: u16, model: &Model) -> Result<()> {
    check_room_to_retire(state)?;
    let before = catalog.clone();
    let old = &before.entry(index).model;
    let manifest = manifest(old.tables());
    let mapping = Mapping::new(&manifest, model.tables());
    let same_blends = same_blends(old.tables(), &mapping);
    let carry = Carry {
        mapping: &mapping,
        model,
        old_model: Some(old.tables()),
        same_blends: &same_blends,
        keeps_unchanged: false,
    };
    let slots: Vec<u32> = state.players().filter(|&(_, of)| of == index).map(|(player, _)| player.slot).collect();
    // What ends is reported under the old model, and what starts under the new, so the swap comes between two passes.
    for &slot in &slots {
        state.change(&before, slot, |layers, _, cx| {
            for layer in layers {
                carry.take_leave(layer, cx);
            }
        });
    }
    retire(state, old);
    Arc::make_mut(catalog).replace(index, model);
    let mut values = Vec::new();
    for slot in slots {
        let old_layers = state.layers(&before, slot);
        let (block, at) = state.find_mut(slot);
        let old_values = block.params[..manifest.params.len()].iter().map(|column| column[at]);
        mapping.param_values(old_values, &mut values);
        block.reset_params(at, values.iter().copied());
        let row = PlayerRow { dirty: true, ..block.row(at) };
        state.put(catalog, slot, row, &mut Layers::new(), |layers, _, cx| {
            layers.extend(old_layers.iter().filter_map(|layer| carry.layer(layer, cx)));
            layers.sort_unstable_by_key(|layer| layer.layer);
        });
    }
    Ok(())
}

/// For each of the `old` model's blends, whether the new one has the same clips by name, in the same order.
fn same_blends(old: &Tables, mapping: &Mapping<'_>) -> Vec<bool> {
    let same = old.data.blends.iter().enumerate().map(|(index, blend)| {
        let Some(new) = mapping.blends.by_name(index) else { return false };
        let new_clips = mapping.model.data.blends[usize::from(new)].clips.iter().copied().map(Some);
        blend.clips.iter().map(|&clip| mapping.clips.by_name(clip)).eq(new_clips)
    });
    same.collect()
}

/// Checks that pending records can name one more model that has left.
fn check_room_to_retire(state: &State) -> Result<()> {
    match state.retired.len() < usize::from(u16::MAX) {
        true => Ok(()),
        false => Err(Error::Invalid("too many models have left since the last step; step the crowd".to_owned())),
    }
}

/// Keeps a model that is leaving for the pending records that name it, if any do.
fn retire(state: &mut State, model: &Model) {
    let number = state.retired.len() as u32 + 1;
    let mut named = false;
    for record in state.blocks.iter_mut().flat_map(|block| &mut block.pending) {
        if record.body.model == model.id() && record.body.retired().is_none() {
            record.body.detail |= number << 16;
            named = true;
        }
    }
    if named {
        state.retired.push(model.clone());
    }
}
