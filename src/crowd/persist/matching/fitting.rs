//! Fits what a snapshot holds to the crowd's own models.

use super::{
    carry::Carry,
    change::ContentChange,
    compare::{Differences, differences},
    mapping::Mapping,
};
use crate::{
    asset::{
        blend::{locomotion::MAX_CADENCE, weights::WHOLE},
        format::data::MAX_LAYERS,
        machine::Source,
        model::Model,
    },
    crowd::{
        events::record::{Kind, Record},
        layer::{
            context::Context,
            instance::{Instance, whole_rate},
            machine::speed::Multiplier,
            request::check_source,
            state::{LayerState, Layers},
        },
        persist::format::{malformed::require, v1::Manifest},
        storage::catalog::Catalog,
    },
    error::{Error, Result},
    time::{MAX_RATE, Ticks},
};
use arrayvec::ArrayVec;

/// The index of the model that a snapshot calls `name`.
pub(crate) fn find_model(catalog: &Catalog, name: &str) -> Result<u16> {
    catalog.find_named(name).map_err(|why| Error::Snapshot(format!("the snapshot doesn't fit: {why}")))
}

/// Checks all of a saved layer that can be checked without its model.
fn check_sound(LayerState { instance, age, machine, weight, transitions, .. }: &LayerState) -> Result<()> {
    for instance in transitions.fading.iter().map(|fading| &fading.instance).chain([instance]) {
        require(instance.head.is_sound(), "a playhead is outside its clip")?;
        require(instance.speed <= MAX_RATE, "a speed is out of range")?;
        require((0.0..=MAX_CADENCE).contains(&instance.weights.cadence), "a cadence is out of range")?;
    }
    require(machine.is_none_or(|it| it.speed.max(it.multiplier.size) <= MAX_RATE), "a speed is out of range")?;
    // The columns keep a lone clip's speed, and take its rate from that.
    let paced = instance.is_blend() || transitions.is_synced();
    require(paced || instance.rate == instance.speed, "a clip's rate is not its speed")?;
    if let Some(request) = &transitions.queued {
        require(request.speed <= MAX_RATE && request.fade <= Ticks::MAX, "a queued clip is out of range")?;
    }
    let shares = || transitions.fading.iter().map(|fading| u32::from(fading.share));
    let fades = shares().sum::<u32>() == u32::from(WHOLE)
        && shares().all(|share| share > 0)
        && *age < transitions.fade.0.into();
    require((0.0..=1.0).contains(weight) && (fades || !transitions.is_fading()), "a weight is out of range")
}

/// Renumbers what was saved for one of the crowd's models, and checks that the result is a state that can be.
pub(crate) struct Fitting<'a> {
    pub mapping: Mapping<'a>,
    model: &'a Model,
    /// The model's, in the catalog.
    pub index: u16,
    /// What a lenient restore has found to differ, and so lets pass. A strict one doesn't look.
    excused: Differences,
}

impl<'a> Fitting<'a> {
    pub fn new(old: &'a Manifest, catalog: &'a Catalog, lenient: bool) -> Result<Self> {
        let index = find_model(catalog, &old.name)?;
        let model = &catalog.entry(index).model;
        let mapping = Mapping::new(old, model.tables());
        let excused = if lenient { differences(&mapping) } else { Differences::default() };
        Ok(Fitting { mapping, model, index, excused })
    }

    /// The changes that it lets pass.
    pub fn changes(&self) -> &[ContentChange] {
        &self.excused.changes
    }

    fn carry(&self) -> Carry<'_> {
        let same_blends = &self.excused.same_blends;
        Carry { mapping: &self.mapping, model: self.model, old_model: None, same_blends, keeps_unchanged: true }
    }

    fn fit<T>(&self, found: Result<T, impl std::fmt::Display>) -> Result<T> {
        found.map_err(|why| Error::Snapshot(format!("the snapshot doesn't fit {}: {why}", self.model.label())))
    }

    fn source(&self, source: Source, mirrored: bool, layer: u8) -> Result<Source> {
        let source = self.fit(self.mapping.unchanged_source(source, mirrored))?;
        self.fit(check_source(self.model, source, mirrored, layer)).map(|()| source)
    }

    fn machine(&self, old: u16, layer: u8) -> Result<u16> {
        let machine = self.fit(self.mapping.unchanged_machine(old))?;
        require(self.model.data().machines[usize::from(machine)].layer == layer, "a machine is on the wrong layer")?;
        Ok(machine)
    }

    fn instance(&self, instance: &mut Instance, layer: u8) -> Result<()> {
        instance.source = self.source(instance.source, instance.head.mirrored, layer)?;
        if instance.source != Source::Nothing {
            instance.head.clip = self.fit(self.mapping.clips.unchanged(instance.head.clip))?;
        }
        require(instance.fits(self.model.tables()), "a playhead is outside its clip")
    }

    /// Fits a player's `saved` layers, and takes out those that it gives. Any that are left play something that has
    /// changed, and are for [`Fitting::carry_over`].
    pub fn layers(&self, saved: &mut Layers) -> Result<Layers> {
        let mut fitted = Layers::new();
        for layer in std::mem::take(saved) {
            check_sound(&layer)?;
            match self.layer(layer.clone()) {
                Ok(layer) => fitted.push(layer),
                Err(why) if self.changes().is_empty() => return Err(why),
                Err(_) => saved.push(layer),
            }
        }
        let carried = saved.iter().filter_map(|layer| self.carry().position(layer));
        let mut positions: ArrayVec<u8, MAX_LAYERS> = fitted.iter().map(|layer| layer.layer).chain(carried).collect();
        positions.sort_unstable();
        let distinct = positions.is_sorted_by(|a, b| a < b);
        require(distinct && positions.first() == Some(&0), "a player's layers are out of order")?;
        Ok(fitted)
    }

    /// Adds the layers that play something that has `changed` to the `fitted` ones, and puts them all in order.
    pub fn carry_over(&self, changed: &Layers, fitted: &mut Layers, cx: &mut Context<'_>) {
        let carry = self.carry();
        for layer in changed {
            carry.take_leave_by_name(layer, cx);
            fitted.extend(carry.layer(layer, cx));
        }
        fitted.sort_unstable_by_key(|layer| layer.layer);
    }

    fn layer(&self, mut state: LayerState) -> Result<LayerState> {
        let LayerState { instance, machine, layer, transitions, .. } = &mut state;
        *layer = self.fit(self.mapping.layers.unchanged(*layer))? as u8;
        self.instance(instance, *layer)?;
        for fading in &mut transitions.fading {
            self.instance(&mut fading.instance, *layer)?;
        }
        if let Some(machine) = machine {
            let index = self.machine(machine.index, *layer)?;
            machine.state = self.fit(self.mapping.unchanged_state(machine.index, machine.state))?;
            machine.index = index;
            machine.triggers = self.mapping.raised_triggers(machine.triggers);
            let has_param = machine.state(self.model.tables()).speed_param.is_some();
            require(has_param || machine.multiplier == Multiplier::ONE, "a state follows a parameter that it lacks")?;
            if !instance.plays_nothing() {
                instance.speed = machine.pace(self.model.tables()).0;
            }
        }
        // The columns work these out from the rest, so a snapshot can't make them differ.
        if !transitions.is_synced() {
            instance.rate = whole_rate(instance.natural_rate(self.model.tables()));
        }
        if let Some(request) = &mut transitions.queued {
            request.source = self.source(request.source, request.mirrored, *layer)?;
            if let Some(old) = request.machine {
                request.machine = Some(self.machine(old, *layer)?);
                let state = request.state.map(|state| self.fit(self.mapping.unchanged_state(old, state)));
                request.state = state.transpose()?;
            }
        }
        Ok(state)
    }

    /// Fits a waiting record. A lenient restore drops one that the model has no names for.
    pub fn record(&self, record: Record) -> Result<Option<Record>> {
        let kind = record.kind();
        require(record.body.kind == kind as u8 && record.body.retired().is_none(), "a record is of no known kind")?;
        // Only a step folds, and a folded record has no room to name its model once that has left the crowd.
        require(!matches!(kind, Kind::FoldedLaps | Kind::FoldedTransitions), "a waiting record is a folded one")?;
        match self.unchanged_record(record) {
            Err(_) if !self.changes().is_empty() => Ok(self.carry().record(record)),
            fitted => fitted.map(Some),
        }
    }

    fn unchanged_record(&self, mut record: Record) -> Result<Record> {
        let layer = self.fit(self.mapping.layers.unchanged(record.layer_index()))? as u8;
        let owner = record.body.owner;
        if record.state_index().is_some() {
            record.body.owner = self.machine(owner, layer)?;
            record.body.detail = self.fit(self.mapping.unchanged_state(owner, record.body.item()))?.into();
        } else {
            let clip = self.fit(self.mapping.clips.unchanged(owner))?;
            self.fit(check_source(self.model, Source::Clip(clip), record.is_mirrored(), layer))?;
            let events = self.model.tables().clip(clip).0.events.len();
            require(record.event_index().is_none_or(|event| event < events), "a record is of no event")?;
            record.body.owner = clip;
        }
        Ok(self.carry().rehomed(record, layer))
    }
}
