//! Hot reload: a model is replaced under its players, which carry on by name and phase.

use super::manifest::{Manifest, Mapping};
use crate::{
    Model, Result,
    asset::{library::check_distinct, machine::Source},
    crowd::{
        Crowd,
        api::play::{PlayRequest, check_source},
        events::record::{EndReason, Kind},
        layer::{
            context::{Context, Params},
            fade::FadingInstance,
            instance::Instance,
            machine::MachineState,
            playhead::{Playhead, Stage},
            state::{LayerState, Layers, interrupt},
        },
        storage::{
            columns::PlayerRow,
            state::{Block, split},
        },
    },
};

impl Crowd {
    /// Replaces the crowd's model of the same name with `model`.
    ///
    /// Its players find their clips, blends, layers, states and parameters again by name, and keep their phase and laps.
    /// Open ranges end, and the new clip's begin when it next moves. What the new model lacks stops, with an
    /// `Interrupted` or an `Exited`; a machine that has lost its state starts again. Handles stay good if the names of the
    /// clips, blends and machines are as they were.
    pub fn replace_model(&mut self, model: &Model) -> Result<()> {
        let index = self.catalog.find_named(model.name())?;
        check_distinct(self.models().filter(|other| other.name() != model.name()), model)?;
        self.check_retirement()?;
        let old = self.catalog.entry(index).clone();
        let manifest = Manifest::of(old.model.tables());
        let reload = Reload { mapping: Mapping::new(&manifest, model.tables()), old: &old.model, model };
        let slots: Vec<u32> = self.players_of(index).map(|player| player.slot).collect();
        // What ends is reported under the old model, and what starts under the new, so the swap comes between two passes.
        for &slot in &slots {
            self.state
                .open(&self.catalog, slot, |decks, cx, _| decks.iter().for_each(|deck| reload.take_leave(deck, cx)));
        }
        let before = self.catalog.clone();
        self.swap_model(index, Some(model))?;
        let (entry, now, mut values) = (self.catalog.entry(index), self.state.now, Vec::new());
        for slot in slots {
            let (old_decks, (block, at)) = (self.state.decks(&before, slot), split(slot));
            let block = &mut self.state.blocks[block];
            let old_values = block.params[..manifest.param_count()].iter().map(|column| column[at]);
            reload.mapping.params(old_values, model.tables(), &mut values);
            block.reset_params(at, values.iter().copied());
            let Block { columns, params, pending, .. } = block;
            let params = Params { columns: params, index: at };
            let mut cx = Context::new(entry, slot, &columns.clocks[at], &columns.infos[at], params, pending);
            let mut decks: Layers = old_decks.iter().filter_map(|deck| reload.carry_over(deck, &mut cx)).collect();
            decks.sort_unstable_by_key(|deck| deck.core.layer);
            columns.infos[at].set(PlayerRow::DIRTY, true);
            columns.store(at, now, entry, params, &mut decks);
        }
        Ok(())
    }
}

struct Reload<'a> {
    mapping: Mapping<'a>,
    old: &'a Model,
    model: &'a Model,
}

/// Moves the fresh playhead of what a state now plays to where `old` was: the same phase, leg and lap, or its finish.
/// It fires nothing on that spot unless `old` had yet to.
fn take_the_place(head: &mut Playhead, old: &Playhead) {
    if let Some(distance) = head.until_finish().filter(|_| old.is_finished()) {
        return head.skip(distance.max(1));
    } else if old.stage == Stage::Fresh && old.along == 0 {
        return;
    }
    let same_way = head.reversed == old.reversed;
    let backward = if head.ping_pong { old.is_backward() == same_way } else { head.reversed };
    head.lap = if same_way && head.length > 0 && head.has_lap(old.lap) { old.lap } else { 0 };
    head.stage = if old.stage == Stage::Fresh { Stage::Fresh } else { Stage::Placed };
    head.place(old.scaled_to(head.clip, head.length).time(), backward);
}

impl Reload<'_> {
    fn layer(&self, deck: &LayerState) -> Option<u8> {
        self.mapping.layers.by_name(deck.core.layer).map(|layer| layer as u8)
    }

    /// The source of the same name, if `layer` can play it.
    fn source(&self, source: Source, mirrored: bool, layer: u8) -> Option<Source> {
        let source = match source {
            Source::Nothing => Source::Nothing,
            Source::Clip(clip) => Source::Clip(self.mapping.clips.by_name(clip)?),
            Source::Blend(blend) => Source::Blend(self.mapping.blends.by_name(blend)?),
        };
        check_source(self.model, source, mirrored, layer).ok().map(|()| source)
    }

    /// The machine of the same name, if it still drives `layer`.
    fn machine(&self, machine: u16, layer: u8) -> Option<u16> {
        self.mapping
            .machines
            .by_name(machine)
            .filter(|&new| self.model.data().machines[usize::from(new)].layer == layer)
    }

    /// The layer's machine, and whether it is still in the state that it was in.
    fn logic(&self, deck: &LayerState, layer: u8) -> Option<(MachineState, bool)> {
        let old = deck.core.logic?;
        let machine = self.machine(old.machine, layer)?;
        let state = self.mapping.states[usize::from(old.machine)].by_name(old.state);
        let initial = self.model.data().machines[usize::from(machine)].initial;
        let triggers = self.mapping.triggers(old.triggers);
        Some((MachineState { machine, state: state.unwrap_or(initial), triggers, matched: 0, ..old }, state.is_some()))
    }

    /// The source that the layer's voice carries on with, unless it has to stop or start afresh.
    fn lasting_source(&self, deck: &LayerState, layer: u8) -> Option<Source> {
        let voice = &deck.core.voice;
        let source = self.source(voice.source, voice.head.mirrored, layer)?;
        let Some((logic, same_state)) = self.logic(deck, layer) else { return Some(source) };
        let cue = logic.cue(&PlayRequest::NOTHING, self.model.tables());
        let same_mode = |mode| source == Source::Nothing || mode == voice.head.mode();
        let mode = if cue.mode == crate::Mode::Laps(1) { crate::Mode::Once } else { cue.mode };
        let same_way =
            source == Source::Nothing || (cue.reversed, cue.mirrored) == (voice.head.reversed, voice.head.mirrored);
        (same_state && cue.source == source && same_mode(mode) && same_way).then_some(source)
    }

    /// Reports what the reload ends.
    fn take_leave(&self, deck: &LayerState, cx: &mut Context<'_>) {
        deck.attach(cx);
        deck.close_ranges(EndReason::Reload, cx);
        let layer = self.layer(deck);
        if layer.and_then(|layer| self.lasting_source(deck, layer)).is_none() {
            interrupt(&deck.core.voice, cx);
        }
        if !layer.and_then(|layer| self.logic(deck, layer)).is_some_and(|(_, same_state)| same_state) {
            deck.core.logic.inspect(|logic| logic.report(Kind::Exited, cx));
        }
    }

    /// `old` on the new `source`, at the same phase, with its ranges closed.
    fn voice(&self, old: &Instance, source: Source, cx: &Context<'_>) -> Instance {
        let (model, clips) = (cx.model, cx.model.clips_of(&source));
        let timed = |clip: &u16| model.clip(*clip).0.length.0 > 0;
        let same = self.mapping.clips.by_name(old.head.clip).filter(timed);
        let leader =
            clips.iter().position(|&clip| Some(clip) == same).or_else(|| clips.iter().position(timed)).unwrap_or(0);
        let Some(&clip) = clips.get(leader) else { return Instance::NONE };
        let mut head = old.head.scaled_to(clip, model.clip(clip).0.length.0);
        if head.stage == Stage::Moving {
            head.stage = Stage::Placed;
        }
        let mut voice = Instance { leader: leader as u8, ..Instance::of_clip(head, source, old.speed) };
        // A blend that is fading out keeps the weights that it had, whatever its parameters have become.
        let members = self.old.tables().clips_of(&old.source).iter().map(|&clip| self.mapping.clips.by_name(clip));
        if members.eq(clips.iter().copied().map(Some)) {
            voice.weights = old.weights;
            voice.settle(model);
        } else {
            voice.reweigh(model, cx.params);
        }
        voice
    }

    /// The layer under the new model, if that has it.
    fn carry_over(&self, old: &LayerState, cx: &mut Context<'_>) -> Option<LayerState> {
        let (layer, core) = (self.layer(old)?, &old.core);
        let (mut deck, logic) = (LayerState::new(layer, Instance::NONE), self.logic(old, layer));
        (deck.core.weight, deck.core.age, deck.core.logic) = (core.weight, core.age, logic.map(|(logic, _)| logic));
        deck.attach(cx);
        if let Some(source) = self.lasting_source(old, layer) {
            let speed = logic.map_or(core.voice.speed, |(logic, _)| logic.pace(cx.model).0);
            deck.core.voice = self.voice(&Instance { speed, ..core.voice }, source, cx);
            deck.core.voice.reweigh(cx.model, cx.params);
        } else if let Some((logic, true)) = logic {
            deck.core.voice = Instance::new(&logic.cue(&PlayRequest::NOTHING, cx.model), cx.model, cx.params);
            if core.voice.source != Source::Nothing && deck.core.voice.source != Source::Nothing {
                take_the_place(&mut deck.core.voice.head, &core.voice.head);
            }
        } else if let Some((logic, false)) = logic {
            deck.core.voice = Instance::new(&logic.cue(&PlayRequest::NOTHING, cx.model), cx.model, cx.params);
            logic.report(Kind::Entered, cx);
            deck.core.age = 0;
        }
        deck.tail.outgoing.extend(old.tail.outgoing.iter().filter_map(|outgoing| {
            let source = self.source(outgoing.voice.source, outgoing.voice.head.mirrored, layer)?;
            let voice = self.voice(&outgoing.voice, source, cx);
            Some(FadingInstance { voice, synced: outgoing.synced && voice.head.length > 0, ..*outgoing })
        }));
        if deck.tail.is_fading() {
            (deck.tail.fade, deck.tail.easing) = (old.tail.fade, old.tail.easing);
            deck.tail.fill_shares();
        } else if logic.is_none() {
            deck.core.age = 0;
        }
        deck.tail.queued = old.tail.queued.and_then(|cue| {
            let machine = cue.machine.map_or(Some(None), |machine| self.machine(machine, layer).map(Some))?;
            Some(PlayRequest { machine, source: self.source(cue.source, cue.mirrored, layer)?, ..cue })
        });
        deck.retime(cx.model);
        Some(deck)
    }
}
