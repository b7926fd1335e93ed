//! Hot reload: a model is replaced under its players, which carry on by name and phase.

use super::{manifest::Mapping, v1::Manifest};
use crate::{
    asset::{machine::Source, mode::Mode, model::Model},
    crowd::{
        events::record::{EndReason, Kind},
        layer::{
            context::Context,
            fade::FadingInstance,
            instance::Instance,
            machine::MachineState,
            playhead::{Playhead, Stage},
            request::{PlayRequest, check_source},
            state::{LayerState, Layers},
        },
        storage::{catalog::Catalog, layer_columns::PlayerRow, state::State},
    },
    error::{Error, Result},
};
use std::sync::Arc;

/// Removes the model at `index`, which has no players.
pub(crate) fn remove(state: &mut State, catalog: &mut Arc<Catalog>, index: u16) -> Result<()> {
    check_room_to_retire(state)?;
    retire(state, &catalog.entry(index).model);
    Arc::make_mut(catalog).set(index, None);
    Ok(())
}

/// Puts `model` in place of the one at `index`, under that one's players.
pub(crate) fn replace(state: &mut State, catalog: &mut Arc<Catalog>, index: u16, model: &Model) -> Result<()> {
    check_room_to_retire(state)?;
    let before = catalog.clone();
    let old = &before.entry(index).model;
    let manifest = Manifest::of(old.tables());
    let reload = Reload { mapping: Mapping::new(&manifest, model.tables()), old, model };
    let slots: Vec<u32> = state.players().filter(|&(_, of)| of == index).map(|(player, _)| player.slot).collect();
    // What ends is reported under the old model, and what starts under the new, so the swap comes between two passes.
    for &slot in &slots {
        state.change(&before, slot, |layers, _, cx| {
            for layer in layers {
                reload.take_leave(layer, cx);
            }
        });
    }
    retire(state, old);
    Arc::make_mut(catalog).set(index, Some(model));
    let mut values = Vec::new();
    for slot in slots {
        let old_layers = state.layers(&before, slot);
        let (block, at) = state.find_mut(slot);
        let old_values = block.params[..manifest.param_count()].iter().map(|column| column[at]);
        reload.mapping.params(old_values, model.tables(), &mut values);
        block.reset_params(at, values.iter().copied());
        let row = PlayerRow { dirty: true, ..block.row(at) };
        state.put(catalog, slot, row, &mut Layers::new(), |layers, _, cx| {
            layers.extend(old_layers.iter().filter_map(|layer| reload.carry_over(layer, cx)));
            layers.sort_unstable_by_key(|layer| layer.layer);
        });
    }
    Ok(())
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
    /// The layer's position in the new model, if that has it.
    fn position(&self, old: &LayerState) -> Option<u8> {
        self.mapping.layers.by_name(old.layer).map(|layer| layer as u8)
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

    /// The machine of `old` on the new model's `layer`, and whether it is still in the state that it was in.
    fn machine_state(&self, old: &LayerState, layer: u8) -> Option<(MachineState, bool)> {
        let old = old.machine?;
        let index = self.machine(old.index, layer)?;
        let state = self.mapping.states[usize::from(old.index)].by_name(old.state);
        let initial = self.model.data().machines[usize::from(index)].initial;
        let triggers = self.mapping.triggers(old.triggers);
        Some((MachineState { index, state: state.unwrap_or(initial), triggers, matched: 0, ..old }, state.is_some()))
    }

    /// The source that the instance of `old` carries on with, unless it has to stop or start afresh.
    fn lasting_source(&self, old: &LayerState, layer: u8) -> Option<Source> {
        let head = &old.instance.head;
        let source = self.source(old.instance.source, head.mirrored, layer)?;
        let Some((machine, same_state)) = self.machine_state(old, layer) else { return Some(source) };
        let request = machine.request(&PlayRequest::NOTHING, self.model.tables());
        let mode = if request.mode == Mode::Laps(1) { Mode::Once } else { request.mode };
        let same_way = mode == head.mode() && request.reversed == head.reversed && request.mirrored == head.mirrored;
        (same_state && request.source == source && (same_way || source == Source::Nothing)).then_some(source)
    }

    /// Reports what the reload ends.
    fn take_leave(&self, old: &LayerState, cx: &mut Context<'_>) {
        old.attach(cx);
        old.close_ranges(EndReason::Reload, cx);
        let layer = self.position(old);
        if layer.and_then(|layer| self.lasting_source(old, layer)).is_none() {
            old.instance.interrupt(cx);
        }
        if !layer.and_then(|layer| self.machine_state(old, layer)).is_some_and(|(_, same_state)| same_state) {
            old.report_state(Kind::Exited, cx);
        }
    }

    /// `old` on the new `source`, at the same phase, with its ranges closed.
    fn instance(&self, old: &Instance, source: Source, cx: &Context<'_>) -> Instance {
        let model = cx.model;
        let clips = model.clips_of(&source);
        let timed = |clip: &u16| model.clip(*clip).0.length.0 > 0;
        let same = self.mapping.clips.by_name(old.head.clip).filter(timed);
        let leader =
            clips.iter().position(|&clip| Some(clip) == same).or_else(|| clips.iter().position(timed)).unwrap_or(0);
        let Some(&clip) = clips.get(leader) else { return Instance::NONE };
        let mut head = old.head.scaled_to(clip, model.clip(clip).0.length.0);
        if head.stage == Stage::Moving {
            head.stage = Stage::Placed;
        }
        let mut instance = Instance { leader: leader as u8, ..Instance::unweighed(head, source, old.speed) };
        // A blend that is fading out keeps the weights that it had, whatever its parameters have become.
        let members = self.old.tables().clips_of(&old.source).iter().map(|&clip| self.mapping.clips.by_name(clip));
        if members.eq(clips.iter().copied().map(Some)) {
            instance.weights = old.weights;
            instance.settle(model);
        } else {
            instance.reweigh(model, cx.params);
        }
        instance
    }

    /// The layer under the new model, if that has it.
    fn carry_over(&self, old: &LayerState, cx: &mut Context<'_>) -> Option<LayerState> {
        let layer = self.position(old)?;
        let machine = self.machine_state(old, layer);
        let mut new = LayerState { weight: old.weight, age: old.age, ..LayerState::new(layer) };
        new.machine = machine.map(|(machine, _)| machine);
        new.attach(cx);
        if let Some(source) = self.lasting_source(old, layer) {
            let speed = new.machine.map_or(old.instance.speed, |machine| machine.pace(cx.model).0);
            new.instance = self.instance(&Instance { speed, ..old.instance }, source, cx);
            new.instance.reweigh(cx.model, cx.params);
        } else if let Some((machine, same_state)) = machine {
            new.instance = Instance::new(&machine.request(&PlayRequest::NOTHING, cx.model), cx.model, cx.params);
            if !same_state {
                machine.report(Kind::Entered, cx);
                new.age = 0;
            } else if !old.instance.plays_nothing() && !new.instance.plays_nothing() {
                take_the_place(&mut new.instance.head, &old.instance.head);
            }
        }
        new.transitions.fading.extend(old.transitions.fading.iter().filter_map(|fading| {
            let source = self.source(fading.instance.source, fading.instance.head.mirrored, layer)?;
            let instance = self.instance(&fading.instance, source, cx);
            Some(FadingInstance { instance, synced: fading.synced && instance.head.length > 0, ..*fading })
        }));
        if new.transitions.is_fading() {
            new.transitions.fade = old.transitions.fade;
            new.transitions.easing = old.transitions.easing;
            new.transitions.fill_shares();
        } else if machine.is_none() {
            new.age = 0;
        }
        new.transitions.queued = old.transitions.queued.and_then(|request| {
            let machine = request.machine.map_or(Some(None), |machine| self.machine(machine, layer).map(Some))?;
            Some(PlayRequest { machine, source: self.source(request.source, request.mirrored, layer)?, ..request })
        });
        new.retime(cx.model);
        Some(new)
    }
}
