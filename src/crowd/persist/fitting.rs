//! Fits what a snapshot holds to the crowd's own models.

use super::{manifest::Mapping, v1::Manifest};
use crate::{
    asset::{blend::weights::WHOLE, machine::Source, model::Model},
    crowd::{
        events::record::{Kind, Record, RecordBody},
        layer::{
            instance::{Instance, whole_rate},
            request::check_source,
            state::{LayerState, Layers},
        },
        storage::catalog::Catalog,
    },
    error::{Error, Result},
    time::{MAX_RATE, Ticks},
};

pub(super) fn malformed(why: &str) -> Error {
    Error::Snapshot(format!("the snapshot is malformed: {why}"))
}

pub(super) fn require(holds: bool, otherwise: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(malformed(otherwise)) }
}

/// Renumbers what was saved for one of the crowd's models, and checks that the result is a state that can be.
pub(super) struct Fitting<'a> {
    pub mapping: Mapping<'a>,
    pub model: &'a Model,
    /// The model's, in the catalog.
    pub index: u16,
    /// How many parameters the saved model had.
    pub params: usize,
}

impl<'a> Fitting<'a> {
    pub fn new(old: &'a Manifest, catalog: &'a Catalog) -> Result<Self> {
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

    fn instance(&self, instance: &mut Instance, layer: u8) -> Result<()> {
        instance.source = self.source(instance.source, instance.head.mirrored, layer)?;
        if instance.source != Source::Nothing {
            instance.head.clip = self.fit(self.mapping.clips.unchanged(instance.head.clip))?;
        }
        require(instance.fits(self.model.tables()), "a playhead is outside its clip")
    }

    pub fn layers(&self, layers: &mut Layers) -> Result<()> {
        layers.iter_mut().try_for_each(|layer| self.layer(layer))?;
        layers.sort_unstable_by_key(|layer| layer.layer);
        let rising = layers.is_sorted_by(|a, b| a.layer < b.layer);
        require(rising && layers.first().is_some_and(|base| base.layer == 0), "a player's layers are out of order")
    }

    fn layer(&self, LayerState { instance, age, machine, weight, layer, transitions }: &mut LayerState) -> Result<()> {
        *layer = self.fit(self.mapping.layers.unchanged(*layer))? as u8;
        self.instance(instance, *layer)?;
        transitions.fading.iter_mut().try_for_each(|fading| self.instance(&mut fading.instance, *layer))?;
        // The columns keep a lone clip's speed, and take its rate from that.
        let paced = instance.is_blend() || transitions.is_synced();
        require(paced || instance.rate == instance.speed, "a clip's rate is not its speed")?;
        if let Some(machine) = machine {
            let index = self.machine(machine.index, *layer)?;
            machine.state = self.state(machine.index, machine.state)?;
            machine.index = index;
            machine.triggers = self.mapping.triggers(machine.triggers);
            require(machine.speed <= MAX_RATE, "a speed is out of range")?;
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
            request.machine = request.machine.map(|machine| self.machine(machine, *layer)).transpose()?;
            require(request.speed <= MAX_RATE && request.fade <= Ticks::MAX, "a queued clip is out of range")?;
        }
        let shares = || transitions.fading.iter().map(|fading| u32::from(fading.share));
        let fades = shares().sum::<u32>() == u32::from(WHOLE)
            && shares().all(|share| share > 0)
            && *age < transitions.fade.0.into();
        require((0.0..=1.0).contains(weight) && (fades || !transitions.is_fading()), "a weight is out of range")
    }

    pub fn record(&self, record: &mut Record) -> Result<()> {
        let kind = record.kind();
        let mirrored = record.is_mirrored();
        require(record.body.kind == kind as u8 && record.body.retired().is_none(), "a record is of no known kind")?;
        // Only a step folds, and a folded record has no room to name its model once that has left the crowd.
        require(!matches!(kind, Kind::FoldedLaps | Kind::FoldedTransitions), "a waiting record is a folded one")?;
        let layer = self.fit(self.mapping.layers.unchanged(record.layer_index()))? as u8;
        let body = &mut record.body;
        body.model = self.model.id();
        body.flags = body.flags & !(3 << RecordBody::LAYER_SHIFT) | layer << RecordBody::LAYER_SHIFT;
        if matches!(kind, Kind::Entered | Kind::Exited) {
            let machine = self.machine(body.owner, layer)?;
            body.detail = self.state(body.owner, body.item())?.into();
            body.owner = machine;
            return Ok(());
        }
        body.owner = self.fit(self.mapping.clips.unchanged(body.owner))?;
        self.fit(check_source(self.model, Source::Clip(body.owner), mirrored, layer))?;
        let events = self.model.tables().clip(body.owner).0.events.len();
        require(record.event_index().is_none_or(|event| event < events), "a record is of no event")
    }
}
