//! A crowd's state from bytes, which may be anything.

use super::{
    format::{
        decode,
        header::SNAPSHOT,
        malformed::{malformed, require},
        v1, v2,
    },
    matching::{change::ContentChange, fitting::Fitting},
};
use crate::{
    asset::{format::envelope::Contents, model::Model},
    crowd::{
        events::listening::Listener,
        layer::state::Layers,
        storage::{catalog::Catalog, detail::Detail, player_row::PlayerRow, state::State},
    },
    error::{Error, Result},
    time::Span,
};
use serde::de::DeserializeOwned;
use std::{
    collections::{HashSet, VecDeque},
    sync::Arc,
};

/// What a reading lets pass.
#[derive(Clone, Copy)]
pub(crate) struct Rules<'a> {
    /// Whether players carry on under content that has changed.
    pub lenient: bool,
    /// The models that had left the crowd, but that its waiting records name. Only a snapshot in memory has any.
    pub retired: &'a [Model],
}

/// Replaces `state` with that in `bytes`, and adds any listeners that `catalog` lacks. It gives the changes that it let
/// pass. After an error both are as they were.
pub(crate) fn read(
    state: &mut State,
    catalog: &mut Arc<Catalog>,
    bytes: &[u8],
    rules: Rules<'_>,
) -> Result<Vec<ContentChange>> {
    let Contents { version, mut body } = SNAPSHOT.unseal(bytes).map_err(Error::Snapshot)?;
    let entries = if version == 1 { VecDeque::new() } else { take(&mut body)? };
    let mut head: v1::Head = take(&mut body)?;
    require(head.now < 1 << 63 && Span::is_remainder(head.remainder), "its time is out of range")?;
    // Fitting a model costs as much as the model is large, so a short snapshot must not ask for it over and over.
    let mut names = HashSet::new();
    let distinct = head.models.iter().all(|(_, model)| names.insert(&model.name));
    require(distinct && head.models.is_sorted_by(|a, b| a.0 < b.0), "its models are repeated or out of order")?;

    let mut extended = catalog.clone();
    let mut listeners = Vec::new();
    for listening in head.listenings.drain(..).map(decode::listening) {
        listeners.push(match extended.find_listener(&listening) {
            Some(listener) => listener,
            None => Arc::make_mut(&mut extended).add_listener(&listening)?,
        });
    }
    let fittings = head.models.iter().map(|(_, old)| Fitting::new(old, &extended, rules.lenient));
    let fittings: Vec<_> = fittings.collect::<Result<_>>()?;
    let mut changes: Vec<_> = fittings.iter().flat_map(Fitting::changes).cloned().collect();
    changes.sort_by(|a, b| a.model.cmp(&b.model));
    *state = Reader { head: &head, body, entries, catalog: &extended, fittings, listeners, retired: rules.retired }
        .state()?;
    *catalog = extended;
    Ok(changes)
}

fn take<T: DeserializeOwned>(bytes: &mut &[u8]) -> Result<T> {
    let (value, rest) = postcard::take_from_bytes(bytes).map_err(|why| malformed(&why.to_string()))?;
    *bytes = rest;
    Ok(value)
}

struct Reader<'a> {
    head: &'a v1::Head,
    /// What has yet to be read.
    body: &'a [u8],
    /// Those of the layers that have yet to be read.
    entries: VecDeque<v2::Entry>,
    catalog: &'a Catalog,
    /// For each of the head's models.
    fittings: Vec<Fitting<'a>>,
    /// For each of the head's listenings.
    listeners: Vec<Listener>,
    retired: &'a [Model],
}

impl Reader<'_> {
    /// The position of a model among the head's.
    fn model(&self, id: u32) -> Result<usize> {
        let found = self.head.models.binary_search_by_key(&id, |(id, _)| *id);
        found.map_err(|_| malformed("it uses a model that it doesn't name"))
    }

    fn state(mut self) -> Result<State> {
        let head = self.head;
        let mut state = State { now: head.now, remainder: head.remainder, ..State::default() };
        let mut vacant = Vec::new();
        let mut values = [Vec::new(), Vec::new()];
        for _ in 0..head.slots {
            let generation: u32 = take(&mut self.body)?;
            let slot = state.grow();
            if generation % 2 == 1 {
                self.player(&mut state, slot, generation, &mut values)?;
            } else {
                let (block, index) = state.find_mut(slot);
                block.generations[index] = generation;
                vacant.push(slot);
            }
        }
        require(self.body.is_empty(), "it goes on past its last player")?;
        require(self.entries.is_empty(), "it has extras for a layer that it lacks")?;
        let mut free = head.free.clone();
        free.sort_unstable();
        require(free == vacant, "its free slots are not its vacant ones")?;
        state.free.clone_from(&head.free);

        self.pending(&mut state)?;
        for (slot, travel) in &head.carried {
            let travel = decode::root_delta(travel);
            let is_finite = travel.offset.is_finite() && travel.turn.is_finite();
            require(*slot < head.slots && is_finite, "root motion is out of range")?;
            let (block, index) = state.find_mut(*slot);
            block.carried.push((index as u16, travel));
        }
        Ok(state)
    }

    /// Puts the records that were waiting before those that carrying players over has caused.
    fn pending(&self, state: &mut State) -> Result<()> {
        let caused: Vec<_> = state.blocks.iter_mut().map(|block| std::mem::take(&mut block.pending)).collect();
        for record in self.head.pending.iter().map(decode::record) {
            require(record.player.slot < self.head.slots, "a record is of no player")?;
            let fitted = match record.body.retired() {
                Some(position) if position < self.retired.len() => Some(record),
                _ => self.fittings[self.model(record.model().0)?].record(record)?,
            };
            state.find_mut(record.player.slot).0.pending.extend(fitted);
        }
        for (block, caused) in state.blocks.iter_mut().zip(caused) {
            block.pending.extend(caused);
        }
        state.retired = self.retired.to_vec();
        Ok(())
    }

    /// Reads the player in `slot`. The two lists are room for its parameters, as saved and as they are to be.
    fn player(
        &mut self,
        state: &mut State,
        slot: u32,
        generation: u32,
        [saved, values]: &mut [Vec<f32>; 2],
    ) -> Result<()> {
        let player: v1::Player = take(&mut self.body)?;
        let fitting = &self.fittings[self.model(player.model)?];
        saved.clear();
        for _ in fitting.mapping.params.old {
            saved.push(take(&mut self.body)?);
        }
        require(saved.iter().all(|value| value.is_finite()), "a parameter is not a number")?;
        fitting.mapping.param_values(saved.iter().copied(), values);
        let mut unfitted = Layers::new();
        for layer in player.layers {
            let entry = self.entries.pop_front_if(|entry| (entry.slot, entry.layer) == (slot, layer.layer));
            unfitted.push(decode::layer(layer, entry.map(|entry| entry.extras).unwrap_or_default())?);
        }
        let mut layers = fitting.layers(&mut unfitted)?;
        let listener =
            *self.listeners.get(usize::from(player.listener)).ok_or_else(|| malformed("a listener is missing"))?;

        let (block, index) = state.find_mut(slot);
        block.reset_params(index, values.iter().copied());
        block.set_detail(index, Detail { level: decode::level(player.detail), interval: player.detail_interval });
        // It may have been waiting to be woken, and waking a player that has nothing to react to changes nothing.
        let row = PlayerRow {
            model: fitting.index,
            generation,
            tag: player.tag,
            listener,
            paused: player.paused,
            dirty: true,
        };
        state.put(self.catalog, slot, row, &mut layers, |layers, _, cx| fitting.carry_over(&unfitted, layers, cx));
        Ok(())
    }
}
