//! A crowd's models, and their rings laid out as one table for the step.

use crate::{
    Error, Model, ModelId, Result,
    asset::clip::ring::{Course, MAX_GAP, Marker},
    crowd::{
        events::{
            listening::{Filter, Listener, Listening, ModelFilter},
            record::{EndReason, RecordBody},
        },
        layer::{context::flags, playhead::Playhead},
    },
};
use bytemuck::{Pod, Zeroable};
use std::sync::Arc;

/// The bits of a cursor that are flags; the rest index the catalog's stops.
pub(crate) const CURSOR_SHIFT: u32 = 5;

/// A marker, with all that crossing it takes in half a cache line.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(32))]
pub(crate) struct MarkerEntry {
    at_low: u32,
    pub what: RecordBody,
    /// Two flags, under the high bits of its place.
    pub more: u32,
    /// The distance to the next stop.
    pub gap: u32,
    /// A distance that is surely less than a lap, and no more than the longest gap.
    pub short_lap: f32,
    /// What to add to a cursor, wrapping, to get the next stop's.
    pub step: u32,
}

impl MarkerEntry {
    /// It is the last of its ring, so crossing it ends a lap.
    pub const LAST: u32 = 1;
    pub const SILENT: u32 = 1 << 1;
    /// The kind of a silent stop's record, which never reaches the queue.
    pub const NO_KIND: u8 = u8::MAX;

    /// The marker at `position` of a ring of the clip `owner`.
    fn new(model: ModelId, owner: u16, ring: &[Marker], position: usize) -> MarkerEntry {
        let (marker, next) = (&ring[position], (position + 1) % ring.len());
        let flags = flags(&Playhead::NONE, marker.backward, EndReason::Completed);
        let (kind, silent) =
            marker.mark.kind().map_or((MarkerEntry::NO_KIND, MarkerEntry::SILENT), |kind| (kind as u8, 0));
        MarkerEntry {
            at_low: marker.at as u32,
            what: RecordBody { model, detail: marker.event.into(), owner, kind, flags },
            gap: (ring[next].at - if next == 0 { 0 } else { marker.at }) as u32,
            short_lap: ring[ring.len() - 1].at.min(MAX_GAP) as f32 * 0.999,
            more: ((marker.at >> 32) as u32) << 2 | silent | if next == 0 { MarkerEntry::LAST } else { 0 },
            step: (next as u32).wrapping_sub(position as u32) << CURSOR_SHIFT,
        }
    }

    /// How far along its ring it is.
    #[inline]
    pub fn at(&self) -> i64 {
        i64::from(self.more >> 2) << 32 | i64::from(self.at_low)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub model: Model,
    pub first_stop: usize,
    stops: usize,
    /// One for each of the catalog's listenings.
    pub filters: Vec<ModelFilter>,
}

impl Entry {
    #[inline]
    pub fn hearing(&self, listener: Listener) -> Filter<'_> {
        match listener {
            Listener::EVERYTHING => Filter::Everything,
            Listener::NOTHING => Filter::Nothing,
            Listener(index) => Filter::Only(&self.filters[usize::from(index)]),
        }
    }
}

/// Models by id, in an open-addressed table. Ids are hashes already, so their low bits are the position.
#[derive(Debug)]
pub(crate) struct Directory(Vec<Option<(ModelId, u16, Model)>>);

impl Directory {
    fn new(entries: &[Option<Entry>]) -> Directory {
        let mut table = vec![None; (entries.len() * 4).next_power_of_two()];
        for (index, entry) in entries.iter().enumerate().filter_map(|(index, entry)| Some((index, entry.as_ref()?))) {
            let mut at = entry.model.id().0 as usize % table.len();
            while table[at].is_some() {
                at = (at + 1) % table.len();
            }
            table[at] = Some((entry.model.id(), index as u16, entry.model.clone()));
        }
        Directory(table)
    }

    #[inline]
    pub fn find(&self, id: ModelId) -> Option<(u16, &Model)> {
        let mut at = id.0 as usize;
        loop {
            match self.0[at & (self.0.len() - 1)].as_ref()? {
                (other, index, model) if *other == id => return Some((*index, model)),
                _ => at = at.wrapping_add(1),
            }
        }
    }
}

/// Shared with snapshots, and copied if it changes while one holds it.
#[derive(Clone, Debug)]
pub(crate) struct Catalog {
    /// A removed model leaves a hole, so that players' indices stay good.
    pub entries: Vec<Option<Entry>>,
    pub stops: Vec<MarkerEntry>,
    pub listenings: Vec<Listening>,
    pub directory: Arc<Directory>,
}

impl Catalog {
    pub fn new(models: &[Model]) -> Catalog {
        let mut catalog = Catalog {
            entries: vec![None; models.len()],
            stops: Vec::new(),
            listenings: vec![Listening::everything(), Listening::nothing()],
            directory: Arc::new(Directory::new(&[])),
        };
        models.iter().enumerate().for_each(|(index, model)| catalog.fill(index, model));
        catalog.directory = Arc::new(Directory::new(&catalog.entries));
        catalog
    }

    #[inline]
    pub fn entry(&self, index: u16) -> &Entry {
        self.entries[usize::from(index)].as_ref().expect("a model stays while it has players")
    }

    pub fn models(&self) -> impl Iterator<Item = &Model> + Clone {
        self.entries.iter().flatten().map(|entry| &entry.model)
    }

    pub fn find_named(&self, name: &str) -> Result<u16> {
        let found =
            self.entries.iter().position(|entry| entry.as_ref().is_some_and(|entry| entry.model.name() == name));
        let missing = || Error::not_found("the crowd", "model", name, self.models().map(Model::name));
        found.map(|index| index as u16).ok_or_else(missing)
    }

    /// Puts `model` in the first hole, or at the end.
    pub fn add(&mut self, model: &Model) {
        let index = self.entries.iter().position(Option::is_none).unwrap_or(self.entries.len());
        self.entries.resize(self.entries.len().max(index + 1), None);
        self.set(index as u16, Some(model));
    }

    /// Changes the model at `index`. The stops of those added after it move down.
    pub fn set(&mut self, index: u16, model: Option<&Model>) {
        if let Some(old) = self.entries[usize::from(index)].take() {
            self.stops.drain(old.first_stop..old.first_stop + old.stops);
            for entry in self.entries.iter_mut().flatten().filter(|entry| entry.first_stop > old.first_stop) {
                entry.first_stop -= old.stops;
            }
        }
        model.inspect(|model| self.fill(index.into(), model));
        self.directory = Arc::new(Directory::new(&self.entries));
    }

    fn fill(&mut self, index: usize, model: &Model) {
        let first_stop = self.stops.len();
        for course in [Course::Forward, Course::Backward, Course::PingPong] {
            for (owner, clip) in (0..).zip(&model.tables().clips) {
                let ring = clip.ring(course);
                self.stops.extend((0..ring.len()).map(|position| MarkerEntry::new(model.id(), owner, ring, position)));
            }
        }
        assert!(self.stops.len() <= (u32::MAX >> CURSOR_SHIFT) as usize, "the models' markers take over 4 GiB");
        let filters = self.listenings.iter().map(|listening| listening.filter(model.tables())).collect();
        self.entries[index] =
            Some(Entry { model: model.clone(), first_stop, stops: self.stops.len() - first_stop, filters });
    }

    pub fn find_listener(&self, listening: &Listening) -> Option<Listener> {
        self.listenings.iter().position(|other| other == listening).map(|index| Listener(index as u16))
    }

    pub fn add_listener(&mut self, listening: &Listening) -> Result<Listener> {
        let full = |_| Error::Invalid("the crowd has 65,536 different listeners, which is the most".to_owned());
        let index = u16::try_from(self.listenings.len()).map_err(full)?;
        self.listenings.push(listening.clone());
        self.entries.iter_mut().flatten().for_each(|entry| entry.filters.push(listening.filter(entry.model.tables())));
        Ok(Listener(index))
    }
}
