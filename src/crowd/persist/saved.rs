//! A snapshot as bytes.
//!
//! The body is a run of postcard values: a [`Head`], then each slot's generation, with a [`Saved`] and its parameters if
//! that is odd. It holds layers, not clocks or alarms, and models by name, so it depends on neither the crowd's layout nor
//! the order of loading. Every type that it reaches is part of the format: a change to one needs a new version.

use super::manifest::{Manifest, Mapping};
use crate::{
    Error, Model, ModelId, Result, Span, Ticks,
    asset::{
        blend::weights::WHOLE,
        clip::root::RootDelta,
        format::envelope::{Envelope, HEADER},
        machine::Source,
    },
    crowd::{
        api::play::check_source,
        events::{
            listening::{Listener, Listening},
            record::{Kind, Record, RecordBody},
        },
        layer::{
            context::Params,
            instance::Instance,
            state::{LayerState, Layers},
        },
        storage::{
            catalog::Catalog,
            clock::Clock,
            columns::PlayerRow,
            detail::Detail,
            state::{BLOCK, State, split},
        },
    },
    time::MAX_RATE,
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use std::{collections::HashSet, sync::Arc};

const SNAPSHOT: Envelope =
    Envelope { magic: *b"\x89THSAV\r\n", version: 1, what: "snapshot", maker: "Snapshot::to_bytes" };

// Stored in snapshots: a change to its fields is a new format.
#[derive(Serialize, Deserialize)]
struct Head {
    now: u64,
    remainder: i32,
    slots: u32,
    free: Vec<u32>,
    /// Those that players or pending records name.
    models: Vec<(ModelId, Manifest)>,
    listenings: Vec<Listening>,
    pending: Vec<Record>,
    carried: Vec<(u32, RootDelta)>,
}

// Stored in snapshots: a change to its fields is a new format.
#[derive(Serialize, Deserialize)]
struct Saved {
    model: ModelId,
    tag: u64,
    paused: bool,
    listener: u16,
    detail: Detail,
    decks: Layers,
}

pub(crate) fn write(state: &State, catalog: &Catalog) -> Result<Vec<u8>> {
    if let Some(model) = state.retired.first() {
        let model = model.label();
        return Err(Error::Snapshot(format!(
            "records of the old {model} are waiting for the queue; step before saving"
        )));
    }
    let pending: Vec<Record> = state.blocks.iter().flat_map(|block| &block.pending).copied().collect();
    let mut used = vec![false; catalog.entries.len()];
    let of_players = state.players().map(|(_, block, index)| block.columns.infos[index].model);
    let of_records = pending.iter().filter_map(|record| Some(catalog.directory.find(record.model())?.0));
    of_players.chain(of_records).for_each(|model| used[usize::from(model)] = true);
    let models = catalog.entries.iter().zip(used).filter_map(|(entry, used)| entry.as_ref().filter(|_| used));
    let mut models: Vec<_> = models.map(|entry| (entry.model.id(), Manifest::of(entry.model.tables()))).collect();
    models.sort_by_key(|(id, _)| *id);
    let carried = state.blocks.iter().zip((0..).step_by(BLOCK)).flat_map(|(block, first)| {
        block.carried.iter().map(move |&(index, travel)| (first + u32::from(index), travel))
    });
    let (now, remainder, listenings) = (state.now, state.remainder, catalog.listenings.clone());
    let (slots, free, carried) = (state.slots as u32, state.free.clone(), carried.collect());
    let mut bytes = vec![0; HEADER];
    put(&mut bytes, &Head { now, remainder, slots, free, models, listenings, pending, carried });
    for block in &state.blocks {
        for (index, (clock, info)) in block.columns.clocks.iter().zip(&block.columns.infos).enumerate() {
            put(&mut bytes, &clock.generation);
            if clock.is_live() {
                let (model, paused, mut decks) =
                    (&catalog.entry(info.model).model, info.is(PlayerRow::PAUSED), Layers::new());
                block.columns.load(index, now, catalog, &mut decks);
                let (listener, detail) = (info.listener.0, block.columns.details[index]);
                put(&mut bytes, &Saved { model: model.id(), tag: clock.tag, paused, listener, detail, decks });
                block.params[..model.params().len()].iter().for_each(|column| put(&mut bytes, &column[index]));
            }
        }
    }
    SNAPSHOT.seal(&mut bytes);
    Ok(bytes)
}

fn put(bytes: &mut Vec<u8>, value: &impl Serialize) {
    *bytes = postcard::to_extend(value, std::mem::take(bytes)).expect("plain data always serialises");
}

fn take<T: DeserializeOwned>(bytes: &mut &[u8]) -> Result<T> {
    let (value, rest) = postcard::take_from_bytes(bytes).map_err(|why| malformed(&why.to_string()))?;
    *bytes = rest;
    Ok(value)
}

fn malformed(why: &str) -> Error {
    Error::Snapshot(format!("the snapshot is malformed: {why}"))
}

fn require(holds: bool, otherwise: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(malformed(otherwise)) }
}

/// The state in `bytes`, and `catalog` with any listeners that it lacked.
pub(crate) fn read(bytes: &[u8], catalog: &Arc<Catalog>) -> Result<(State, Arc<Catalog>)> {
    let body = &mut SNAPSHOT.unseal(bytes).map_err(Error::Snapshot)?.body;
    let head: Head = take(body)?;
    require(head.now < 1 << 63 && Span::is_remainder(head.remainder), "its time is out of range")?;
    // Fitting a model costs as much as the model is large, so a short snapshot must not ask for it over and over.
    let mut names = HashSet::new();
    let distinct = head.models.iter().all(|(_, model)| names.insert(&model.name));
    require(distinct && head.models.is_sorted_by(|a, b| a.0 < b.0), "its models are repeated or out of order")?;
    let mut catalog = catalog.clone();
    let mut listener = |listening| match catalog.find_listener(listening) {
        Some(listener) => Ok(listener),
        None => Arc::make_mut(&mut catalog).add_listener(listening),
    };
    let listeners: Vec<Listener> = head.listenings.iter().map(&mut listener).collect::<Result<_>>()?;
    let fittings: Vec<Fitting> =
        head.models.iter().map(|(_, old)| Fitting::new(old, &catalog)).collect::<Result<_>>()?;
    let fitting = |id: ModelId| {
        let found = head.models.binary_search_by_key(&id, |(id, _)| *id);
        found.map(|at| &fittings[at]).map_err(|_| malformed("it uses a model that it doesn't name"))
    };
    let mut state = State { now: head.now, remainder: head.remainder, ..State::default() };
    let (mut old_values, mut values, mut vacant) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..head.slots {
        let clock = Clock::new(take(body)?, 0);
        let slot = state.grow();
        let (block, index) = (&mut state.blocks[split(slot).0], split(slot).1);
        block.columns.clocks[index] = clock;
        if !clock.is_live() {
            vacant.push(slot);
            continue;
        }
        let mut saved: Saved = take(body)?;
        let fitting = fitting(saved.model)?;
        old_values.clear();
        (0..fitting.params).try_for_each(|_| take(body).map(|value: f32| old_values.push(value)))?;
        require(old_values.iter().all(|value| value.is_finite()), "a parameter is not a number")?;
        fitting.mapping.params(old_values.iter().copied(), fitting.model.tables(), &mut values);
        block.reset_params(index, values.iter().copied());
        fitting.decks(&mut saved.decks)?;
        let mut info = PlayerRow::new(fitting.index);
        info.listener =
            *listeners.get(usize::from(saved.listener)).ok_or_else(|| malformed("a listener is missing"))?;
        info.set(PlayerRow::PAUSED, saved.paused);
        // Waking a player that has nothing to react to changes nothing.
        info.set(PlayerRow::DIRTY, true);
        let columns = &mut block.columns;
        (columns.clocks[index].tag, columns.infos[index], columns.details[index]) = (saved.tag, info, saved.detail);
        let params = Params { columns: &block.params, index };
        columns.store(index, head.now, catalog.entry(fitting.index), params, &mut saved.decks);
    }
    require(body.is_empty(), "it goes on past its last player")?;
    let mut free = head.free.clone();
    free.sort_unstable();
    require(free == vacant, "its free slots are not its vacant ones")?;
    for mut record in head.pending.iter().copied() {
        require(record.player.slot < head.slots, "a record is of no player")?;
        fitting(record.model())?.record(&mut record)?;
        state.blocks[split(record.player.slot).0].pending.push(record);
    }
    for &(slot, travel) in &head.carried {
        require(
            slot < head.slots && travel.offset.is_finite() && travel.turn.is_finite(),
            "root motion is out of range",
        )?;
        state.blocks[split(slot).0].carried.push((split(slot).1 as u16, travel));
    }
    state.free.clone_from(&head.free);
    drop(fittings);
    Ok((state, catalog))
}

/// Renumbers what was saved for one of the crowd's models, and checks that the result is a state that can be.
struct Fitting<'a> {
    mapping: Mapping<'a>,
    model: &'a Model,
    index: u16,
    /// How many parameters the saved model had.
    params: usize,
}

impl<'a> Fitting<'a> {
    fn new(old: &'a Manifest, catalog: &'a Catalog) -> Result<Self> {
        let misfit = |why| Error::Snapshot(format!("the snapshot doesn't fit: {why}"));
        let index = catalog.find_named(&old.name).map_err(misfit)?;
        let model = &catalog.entry(index).model;
        Ok(Fitting { mapping: Mapping::new(old, model.tables()), model, index, params: old.param_count() })
    }

    fn fit<T>(&self, found: Result<T, impl std::fmt::Display>) -> Result<T> {
        found.map_err(|why| Error::Snapshot(format!("the snapshot doesn't fit {}: {why}", self.model.label())))
    }

    fn source(&self, source: Source, mirrored: bool, layer: u8) -> Result<Source> {
        let source = match source {
            Source::Nothing => Source::Nothing,
            Source::Clip(clip) => Source::Clip(self.fit(self.mapping.clips.unchanged_side(clip, mirrored))?),
            Source::Blend(blend) => Source::Blend(self.fit(self.mapping.blends.unchanged_side(blend, mirrored))?),
        };
        self.fit(check_source(self.model, source, mirrored, layer)).map(|()| source)
    }

    fn machine(&self, old: u16, layer: u8) -> Result<u16> {
        let machine = self.fit(self.mapping.machines.unchanged(old))?;
        require(self.model.data().machines[usize::from(machine)].layer == layer, "a machine is on the wrong layer")?;
        Ok(machine)
    }

    /// `machine` is the old index, and is known to be good.
    fn state(&self, machine: u16, state: u16) -> Result<u16> {
        self.fit(self.mapping.states[usize::from(machine)].unchanged(state))
    }

    fn voice(&self, voice: &mut Instance, layer: u8) -> Result<()> {
        voice.source = self.source(voice.source, voice.head.mirrored, layer)?;
        if voice.source != Source::Nothing {
            voice.head.clip = self.fit(self.mapping.clips.unchanged(voice.head.clip))?;
        }
        require(voice.fits(self.model.tables()), "a playhead is outside its clip")
    }

    fn decks(&self, decks: &mut Layers) -> Result<()> {
        decks.iter_mut().try_for_each(|deck| self.deck(deck))?;
        decks.sort_unstable_by_key(|deck| deck.core.layer);
        let rising = decks.windows(2).all(|pair| pair[0].core.layer < pair[1].core.layer);
        require(rising && decks.first().is_some_and(|deck| deck.core.layer == 0), "a player's layers are out of order")
    }

    fn deck(&self, LayerState { core, tail }: &mut LayerState) -> Result<()> {
        core.layer = self.fit(self.mapping.layers.unchanged(core.layer))? as u8;
        self.voice(&mut core.voice, core.layer)?;
        tail.outgoing.iter_mut().try_for_each(|outgoing| self.voice(&mut outgoing.voice, core.layer))?;
        // A lone clip's clock keeps one number for both.
        let paced = core.voice.is_blend() || tail.is_synced();
        require(paced || core.voice.rate == core.voice.speed, "a clip's rate is not its speed")?;
        if let Some(logic) = &mut core.logic {
            let machine = self.machine(logic.machine, core.layer)?;
            (logic.state, logic.machine) = (self.state(logic.machine, logic.state)?, machine);
            logic.triggers = self.mapping.triggers(logic.triggers);
            require(logic.speed <= MAX_RATE, "a speed is out of range")?;
        }
        if let Some(cue) = &mut tail.queued {
            cue.source = self.source(cue.source, cue.mirrored, core.layer)?;
            cue.machine = cue.machine.map(|machine| self.machine(machine, core.layer)).transpose()?;
            require(cue.speed <= MAX_RATE && cue.fade <= Ticks::MAX, "a queued clip is out of range")?;
        }
        let shares = || tail.outgoing.iter().map(|outgoing| u32::from(outgoing.share));
        let fades = shares().sum::<u32>() == u32::from(WHOLE)
            && shares().all(|share| share > 0)
            && core.age < tail.fade.0.into();
        require((0.0..=1.0).contains(&core.weight) && (fades || !tail.is_fading()), "a weight is out of range")
    }

    fn record(&self, record: &mut Record) -> Result<()> {
        let (kind, item, layer) = (record.kind(), record.what.item(), record.layer_index());
        let (mirrored, what) = (record.is_mirrored(), &mut record.what);
        require(what.kind == kind as u8 && what.retired().is_none(), "a record is of no known kind")?;
        // Only a step folds, and a folded record has no room to name its model once that has left the crowd.
        require(!matches!(kind, Kind::FoldedLaps | Kind::FoldedTransitions), "a waiting record is a folded one")?;
        let layer = self.fit(self.mapping.layers.unchanged(layer))? as u8;
        (what.model, what.flags) =
            (self.model.id(), what.flags & !(3 << RecordBody::LAYER_SHIFT) | layer << RecordBody::LAYER_SHIFT);
        if matches!(kind, Kind::Entered | Kind::Exited) {
            let machine = self.machine(what.owner, layer)?;
            (what.detail, what.owner) = (self.state(what.owner, item)?.into(), machine);
            return Ok(());
        }
        what.owner = self.fit(self.mapping.clips.unchanged(what.owner))?;
        self.fit(check_source(self.model, Source::Clip(what.owner), mirrored, layer))?;
        let events = self.model.tables().clip(what.owner).0.events.len();
        require(record.event_index().is_none_or(|event| event < events), "a record is of no event")
    }
}
