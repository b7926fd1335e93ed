//! A crowd's state as bytes.

use super::format::{encode, header::SNAPSHOT, manifest::manifest, v1, v2};
use crate::{
    asset::format::envelope::{Envelope, HEADER},
    crowd::{
        layer::state::Layers,
        storage::{catalog::Catalog, detail::Detail, mask::BLOCK, state::State},
    },
};
use serde::Serialize;

/// The bytes hold no retired model, so a record that names one can be read back only beside [`State::retired`].
pub(super) fn write(state: &State, catalog: &Catalog) -> Vec<u8> {
    let mut bytes = vec![0; HEADER];
    let mut layers = Layers::new();
    let mut entries = Vec::new();
    put(&mut bytes, &head(state, catalog));
    for slot in 0..state.slots as u32 {
        let (block, index) = state.find(slot);
        put(&mut bytes, &block.generations[index]);
        if !block.live.has(index) {
            continue;
        }
        let row = block.row(index);
        let model = catalog.tables(row.model);
        let Detail { level, interval } = block.detail(index);
        block.load(index, state.now, model, &mut layers);
        let player = v1::Player {
            model: model.id.0,
            tag: row.tag,
            paused: row.paused,
            listener: row.listener.0,
            detail: encode::level(level),
            detail_interval: interval,
            layers: layers.iter().map(encode::layer).collect(),
        };
        put(&mut bytes, &player);
        for layer in &layers {
            entries.extend(encode::extras(layer).map(|extras| v2::Entry { slot, layer: layer.layer, extras }));
        }
        for column in &block.params[..model.params.len()] {
            put(&mut bytes, &column[index]);
        }
    }
    if entries.is_empty() {
        Envelope { version: 1, ..SNAPSHOT }.seal(&mut bytes);
    } else {
        let mut list = Vec::new();
        put(&mut list, &entries);
        bytes.splice(HEADER..HEADER, list);
        SNAPSHOT.seal(&mut bytes);
    }
    bytes
}

fn head(state: &State, catalog: &Catalog) -> v1::Head {
    let used = state.models_in_use(catalog);
    let models = catalog.indexed_models().filter(|&(index, _)| used[usize::from(index)]);
    let mut models: Vec<_> = models.map(|(_, model)| (model.id().0, manifest(model.tables()))).collect();
    models.sort_by_key(|(id, _)| *id);
    let carried = state.blocks.iter().zip((0..).step_by(BLOCK)).flat_map(|(block, first)| {
        block.carried.iter().map(move |(index, travel)| (first + u32::from(*index), encode::root_delta(travel)))
    });
    v1::Head {
        now: state.now,
        remainder: state.remainder,
        slots: state.slots as u32,
        free: state.free.clone(),
        models,
        listenings: catalog.listenings.iter().map(encode::listening).collect(),
        pending: state.blocks.iter().flat_map(|block| &block.pending).map(encode::record).collect(),
        carried: carried.collect(),
    }
}

fn put(bytes: &mut Vec<u8>, value: &impl Serialize) {
    *bytes = postcard::to_extend(value, std::mem::take(bytes)).expect("plain data always serialises");
}
