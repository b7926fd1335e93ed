//! The rules by which a layer carries on under a new build of its model: by name and phase.
//!
//! A hot reload follows them with the old model at hand. A lenient restore from bytes has only its names and fingerprints.

use super::mapping::Mapping;
use crate::{
    asset::{blend::locomotion::MAX_CADENCE, machine::Source, mode::Mode, model::Model, tables::Tables},
    crowd::{
        events::record::{EndReason, Kind, Record, RecordBody},
        layer::{
            context::Context,
            cursor::EventCursor,
            fade::FadingInstance,
            instance::Instance,
            machine::{MachineState, speed::Multiplier},
            parked::{Parked, has_parked},
            playhead::{Playhead, Stage},
            request::{PlayRequest, check_source},
            state::LayerState,
            sync_group::SyncGroup,
        },
    },
    time::Ticks,
};

pub(crate) struct Carry<'a> {
    pub mapping: &'a Mapping<'a>,
    /// The new model.
    pub model: &'a Model,
    /// The old one, which a restore from bytes lacks.
    pub old_model: Option<&'a Tables>,
    /// For each old blend, whether the new one is known to have the same clips by name, in the same order.
    pub same_blends: &'a [bool],
    /// Whether a playhead whose clip or blend is unchanged stays exactly as it is, with its ranges open.
    pub keeps_unchanged: bool,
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

impl Carry<'_> {
    /// The layer's position in the new model, if that has it.
    pub fn position(&self, old: &LayerState) -> Option<u8> {
        self.mapping.layers.by_name(old.layer).map(|layer| layer as u8)
    }

    /// The source of the same name, if `layer` can play it.
    fn source(&self, source: Source, mirrored: bool, layer: u8) -> Option<Source> {
        let source = self.mapping.source_by_name(source)?;
        check_source(self.model, source, mirrored, layer).ok().map(|()| source)
    }

    /// The clip of the same name, if `layer` can play it.
    fn clip(&self, clip: u16, mirrored: bool, layer: u8) -> Option<u16> {
        self.source(Source::Clip(clip), mirrored, layer).and(self.mapping.clips.by_name(clip))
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
        let triggers = self.mapping.raised_triggers(old.triggers);
        // Its bits stand for the machine's patterns, which have no names to be found by.
        let matched = if self.mapping.machines.unchanged(old.index).is_ok() { old.matched } else { 0 };
        let mut new = MachineState { index, state: state.unwrap_or(initial), triggers, matched, ..old };
        if new.state(self.model.tables()).speed_param.is_none() {
            new.multiplier = Multiplier::ONE;
        }
        Some((new, state.is_some()))
    }

    /// What `old` plays, in the new model's indices, if the state of the new `machine` may play that in any way.
    fn still_played(&self, old: &LayerState, machine: MachineState) -> Option<Source> {
        let source = self.mapping.source_by_name(old.instance.source)?;
        machine.state(self.model.tables()).sources().find(|&other| other == source)
    }

    /// The source that the instance of `old` carries on with, unless it has to stop or start afresh.
    fn lasting_source(&self, old: &LayerState, layer: u8) -> Option<Source> {
        let head = &old.instance.head;
        let source = self.source(old.instance.source, head.mirrored, layer)?;
        let Some((machine, same_state)) = self.machine_state(old, layer) else { return Some(source) };
        let may_play = self.still_played(old, machine).is_some();
        let request = machine.request(source, &PlayRequest::NOTHING, self.model.tables());
        let mode = if request.mode == Mode::Laps(1) { Mode::Once } else { request.mode };
        let same_way = mode == head.mode() && request.reversed == head.reversed && request.mirrored == head.mirrored;
        (same_state && may_play && (same_way || source == Source::Nothing)).then_some(source)
    }

    /// Reports what the new model ends, in a context of the old one.
    pub fn take_leave(&self, old: &LayerState, cx: &mut Context<'_>) {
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

    /// Reports what the new model ends, in a context of the new one, as far as that has names for it. It has none for the
    /// ranges of a changed clip, or for anything that is gone.
    pub fn take_leave_by_name(&self, old: &LayerState, cx: &mut Context<'_>) {
        let Some(layer) = self.position(old) else { return };
        LayerState::new(layer).attach(cx);
        let renumbered = |instance: &Instance| {
            let clip =
                self.clip(instance.head.clip, instance.head.mirrored, layer).filter(|_| !instance.plays_nothing());
            clip.map(|clip| Playhead { clip, ..instance.head })
        };
        let stops = self.lasting_source(old, layer).is_none();
        let fading = old.transitions.fading.iter().map(|fading| (&fading.instance, false));
        for ((instance, stops), cursor) in fading.chain([(&old.instance, stops)]).zip(old.cursors()) {
            let Some(head) = renumbered(instance) else { continue };
            let closes = stops || self.kept(instance, layer).is_none();
            if closes && self.mapping.clips.unchanged(instance.head.clip).is_ok() {
                cx.change_ranges(EventCursor { head, ..cursor }, EventCursor::NONE, EndReason::Reload);
            }
            if stops {
                Instance { head, ..*instance }.interrupt(cx);
            }
        }
    }

    /// A waiting record under the new model, if that has names for it. Events have none in a manifest, so those of a
    /// changed clip can't be found again.
    pub fn record(&self, mut record: Record) -> Option<Record> {
        let layer = self.mapping.layers.by_name(record.layer_index())? as u8;
        let owner = record.body.owner;
        if let Some(state) = record.state_index() {
            record.body.owner = self.machine(owner, layer)?;
            record.body.detail = self.mapping.states[usize::from(owner)].by_name(state)?.into();
        } else if record.event_index().is_none() {
            record.body.owner = self.clip(owner, record.is_mirrored(), layer)?;
        } else {
            return None;
        }
        Some(self.rehomed(record, layer))
    }

    /// `record` as one of the new model's `layer`.
    pub fn rehomed(&self, mut record: Record, layer: u8) -> Record {
        record.body.model = self.model.id();
        record.body.flags = record.body.flags & !(3 << RecordBody::LAYER_SHIFT) | layer << RecordBody::LAYER_SHIFT;
        record
    }

    /// `old` in the new model's indices, if it is to stay exactly as it is.
    fn kept(&self, old: &Instance, layer: u8) -> Option<Instance> {
        if !self.keeps_unchanged || self.mapping.unchanged_source(old.source, old.head.mirrored).is_err() {
            return None;
        }
        let source = self.source(old.source, old.head.mirrored, layer)?;
        let head = Playhead { clip: self.mapping.clips.by_name(old.head.clip)?, ..old.head };
        Some(Instance { head, source, ..*old }).filter(|kept| kept.fits(self.model.tables()))
    }

    /// The position among the clips of the new `source` of the one that takes over the playhead of `old`.
    fn leader(&self, old: &Instance, source: Source, same_members: bool) -> usize {
        let model = self.model.tables();
        let clips = model.clips_of(&source);
        let stands =
            |at: usize| matches!(source, Source::Blend(blend) if model.blends[usize::from(blend)].members[at].stands);
        let stood = old.weights.cadence == MAX_CADENCE;
        // A still can't keep the time for other clips, but a clip that stands never has to.
        let candidates =
            || (0..clips.len()).filter(|&at| model.clip(clips[at]).0.length.0 > 0 || (stood && stands(at)));
        let namesakes = || candidates().filter(|&at| Some(clips[at]) == self.mapping.clips.by_name(old.head.clip));
        // A blend may have one clip twice.
        let in_place = namesakes().find(|&at| same_members && at == usize::from(old.leader));
        let of_its_kind = || candidates().find(|&at| stands(at) == stood);
        in_place.or_else(|| namesakes().next()).or_else(of_its_kind).or_else(|| candidates().next()).unwrap_or(0)
    }

    /// What `old` has parked, at the same phase in the new blend `group`, if it has a place there.
    fn parked(&self, old: &Instance, group: SyncGroup<'_>) -> Option<Parked> {
        let Some(old_model) = self.old_model else {
            // Bytes tell neither its clip nor that clip's length, so it stays where it was if it can.
            return Some(old.parked).filter(|parked| old.weights.cadence > 0.0 && parked.fits(group));
        };
        let old_group = old.sync_group(old_model).filter(|&group| has_parked(group))?;
        let old_position = usize::from(old.parked.member());
        let was = old_group.member(old_position);
        let namesake = self.mapping.clips.by_name(was.clip);
        let (position, member) = (group.tables.members.iter().enumerate())
            .filter(|&(at, member)| member.stands == was.stands && !group.follows_leader(at))
            .min_by_key(|&(at, member)| (Some(member.clip) != namesake, at != old_position))?;
        let time = u64::from(old.parked.ticks().0) * u64::from(member.length) / u64::from(was.length.max(1));
        Parked::checked(position as u8, Ticks(time as u32))
    }

    /// `old` on the new `source`, at the same phase, with its ranges closed.
    fn instance(&self, old: &Instance, source: Source, cx: &Context<'_>) -> Instance {
        let model = cx.model;
        let clips = model.clips_of(&source);
        let same_members = matches!(old.source, Source::Blend(blend) if self.same_blends[usize::from(blend)]);
        let leader = self.leader(old, source, same_members);
        let Some(&clip) = clips.get(leader) else { return Instance::NONE };
        let mut head = old.head.scaled_to(clip, model.clip(clip).0.length.0);
        if head.stage == Stage::Moving {
            head.stage = Stage::Placed;
        }
        let mut instance = Instance::led_by(leader, head, source, old.speed, model);
        let group = instance.sync_group(model);
        if let Some(parked) = group.and_then(|group| self.parked(old, group)) {
            instance.parked = parked;
        }
        // A blend that is fading out keeps the weights that it had, whatever its parameters have become.
        if same_members && group.is_some_and(|group| old.weights.fit(clips.len()) && group.can_have(&old.weights)) {
            instance.set_weights(old.weights, model);
            instance.settle(model);
        } else {
            instance.reweigh(model, cx.params);
        }
        instance
    }

    /// The layer under the new model, if that has it.
    pub fn layer(&self, old: &LayerState, cx: &mut Context<'_>) -> Option<LayerState> {
        let layer = self.position(old)?;
        let machine = self.machine_state(old, layer);
        let mut new = LayerState { weight: old.weight, age: old.age, ..LayerState::new(layer) };
        new.machine = machine.map(|(machine, _)| machine);
        new.attach(cx);
        if let Some(source) = self.lasting_source(old, layer) {
            let speed = new.machine.map_or(old.instance.speed, |machine| machine.pace(cx.model).0);
            let paced = Instance { speed, ..old.instance };
            new.instance = self.kept(&paced, layer).unwrap_or_else(|| {
                let mut instance = self.instance(&paced, source, cx);
                instance.reweigh(cx.model, cx.params);
                instance
            });
        } else if let Some((mut machine, same_state)) = machine {
            let request = match self.still_played(old, machine).filter(|_| same_state) {
                Some(source) => machine.request(source, &PlayRequest::NOTHING, cx.model),
                None => machine.enter(&PlayRequest::NOTHING, cx),
            };
            new.instance = Instance::new(&request, cx.model, cx.params);
            new.machine = Some(machine);
            if !same_state {
                machine.report(Kind::Entered, cx);
                new.age = 0;
            } else if !old.instance.plays_nothing() && !new.instance.plays_nothing() {
                take_the_place(&mut new.instance.head, &old.instance.head);
            }
        }
        new.transitions.fading.extend(old.transitions.fading.iter().filter_map(|fading| {
            let source = self.source(fading.instance.source, fading.instance.head.mirrored, layer)?;
            let kept = self.kept(&fading.instance, layer);
            let instance = kept.unwrap_or_else(|| self.instance(&fading.instance, source, cx));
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
            let state = request.machine.zip(request.state);
            let state = state.and_then(|(machine, state)| self.mapping.states[usize::from(machine)].by_name(state));
            let source = self.source(request.source, request.mirrored, layer)?;
            Some(PlayRequest { machine, state, source, ..request })
        });
        new.retime(cx.model);
        Some(new)
    }
}
