//! The caller's event queue, and the views by which systems read it.
//!
//! Each task of a step fills a part of its own, so nothing is copied or locked. A part keeps the models that its records
//! name, so reading needs no crowd, and a reader is free to command it.

use super::{
    directory::Directory,
    part::{Part, Usage},
    record::{Kind, Record},
};
use crate::{
    asset::{
        handles::{ClipRef, Layer, Reference},
        info::{ClipInfo, EventInfo, MachineInfo},
        model::Model,
    },
    payload::{declaration::Payload, id::EventId, pattern::Pattern},
    player::Player,
    time::Ticks,
};
use std::{fmt, ops::Deref, sync::Arc};

/// What a step fired, ordered by player slot, then tick, then layer. Any number of systems can read it.
///
/// It doesn't borrow the crowd, so a reader can command players as it goes:
///
/// ```
/// use throng::{Crowd, EventQueue, Kind, Play, author::builtin};
///
/// let model = builtin::model();
/// let (mut crowd, mut events) = (Crowd::from(&model), EventQueue::new());
/// let (attack, idle) = (model.clip("Attack")?, model.clip("Idle")?);
/// let player = crowd.spawn(attack)?;
///
/// crowd.step(1.5, &mut events)?;
/// for event in events.of_kind(Kind::Finished) {
///     crowd.play(event.player(), Play::looping(idle).fade(0.2))?;
/// }
/// assert_eq!(crowd.playback(player)?.clip(), Some(idle));
/// # Ok::<(), throng::Error>(())
/// ```
#[derive(Clone)]
pub struct EventQueue {
    /// Those past `used` are spare, and keep their memory.
    parts: Vec<Part>,
    used: usize,
    steps: u32,
    ticks: u64,
    limit: usize,
    accumulates: bool,
    usage: Usage,
}

impl fmt::Debug for EventQueue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self).finish()
    }
}

impl Default for EventQueue {
    fn default() -> EventQueue {
        EventQueue::new()
    }
}

impl EventQueue {
    /// How many records a step may add unless [`EventQueue::set_limit`] says otherwise: 256 MiB of them.
    pub const DEFAULT_LIMIT: usize = 1 << 23;

    /// A queue that holds one step: each step replaces the records of the last.
    pub fn new() -> EventQueue {
        EventQueue {
            parts: Vec::new(),
            used: 0,
            steps: 0,
            ticks: 0,
            limit: Self::DEFAULT_LIMIT,
            accumulates: false,
            usage: Usage::default(),
        }
    }

    /// A queue that keeps every step's records, in order, until [`EventQueue::clear`]. It suits a game that steps
    /// several times in a frame.
    pub fn accumulating() -> EventQueue {
        EventQueue { accumulates: true, ..EventQueue::new() }
    }

    /// Empties the queue. It keeps its memory, unless that is far more than the last few hundred steps have needed.
    pub fn clear(&mut self) {
        self.clear_keeping(0);
    }

    /// The first `parts` keep their models, which the next step most likely has too.
    #[inline]
    fn clear_keeping(&mut self, parts: usize) {
        for (index, part) in self.parts[..self.used].iter_mut().enumerate() {
            part.clear();
            if index >= parts {
                part.directory = None;
            }
        }
        self.usage.note(self.steps, self.used, &mut self.parts);
        self.used = 0;
        self.steps = 0;
        self.ticks = 0;
    }

    /// Sets how many records a step may add. A step whose records fit loses none. In one that has more, the busiest players
    /// share the room that the others leave, and what they have no room for is folded into records that count it. Less than
    /// a lap can't be folded, so a step may pass the limit by a few laps' records for each clip that is playing.
    pub fn set_limit(&mut self, records: usize) {
        self.limit = records;
    }

    /// How many records a step may add.
    pub fn limit(&self) -> usize {
        self.limit
    }

    /// Starts a step of `ticks`, with an empty part for each of its `tasks`.
    pub(crate) fn begin(
        &mut self,
        tasks: usize,
        ticks: u32,
        models: &Arc<Directory>,
        retired: &[Model],
    ) -> &mut [Part] {
        if !self.accumulates {
            self.clear_keeping(tasks);
        }
        let range = self.used..self.used + tasks;
        self.parts.resize_with(range.end.max(self.parts.len()), Part::default);
        for part in &mut self.parts[range.clone()] {
            if !part.directory.as_ref().is_some_and(|kept| Arc::ptr_eq(kept, models)) {
                part.directory = Some(models.clone());
            }
            part.step = self.steps;
            part.start = self.ticks;
            part.retired.extend_from_slice(retired);
        }
        self.used = range.end;
        self.steps += 1;
        self.ticks += u64::from(ticks);
        &mut self.parts[range]
    }

    fn parts(&self) -> &[Part] {
        &self.parts[..self.used]
    }

    /// How many records it holds.
    pub fn len(&self) -> usize {
        self.parts().iter().map(|part| part.records.len()).sum()
    }

    /// Whether it holds no records.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Every record, as plain data.
    pub fn records(&self) -> impl Iterator<Item = &Record> + Clone {
        self.parts().iter().flat_map(|part| &part.records)
    }

    /// Every record, with its names and payloads.
    #[inline]
    pub fn iter(&self) -> Events<'_> {
        Events { parts: self.parts().iter(), part: None, records: [].iter() }
    }

    /// The `Event`, `Begin` and `End` records of the events called `name`.
    pub fn named(&self, name: impl Into<EventId>) -> impl Iterator<Item = Event<'_>> + Clone {
        let name = name.into();
        self.iter().filter(move |event| event.id() == Some(name))
    }

    /// Each payload of type `T`, with its record. A range's payloads come with both its `Begin` and its `End`.
    ///
    /// It finds none unless `T` was in the [`Registry`](crate::Registry) that the model was loaded with, as by
    /// [`open_with`](crate::open_with). The shipped types are there by default.
    pub fn of<T: Payload>(&self) -> impl Iterator<Item = (Event<'_>, &T)> {
        let authored = self.iter().filter_map(|event| Some((event, event.info()?)));
        authored.flat_map(|(event, info)| info.payloads().map(move |payload| (event, payload)))
    }

    /// The `Event`, `Begin` and `End` records of the events that `pattern` matches.
    pub fn matching<'a>(&'a self, pattern: &'a Pattern) -> impl Iterator<Item = Event<'a>> + Clone {
        self.iter().filter(|event| event.info().is_some_and(|info| info.matches(pattern)))
    }

    /// The records of one kind.
    pub fn of_kind(&self, kind: Kind) -> impl Iterator<Item = Event<'_>> + Clone {
        self.iter().filter(move |event| event.body.kind == kind as u8)
    }

    /// The records of a [`Clip`](crate::Clip), or in any model of the clips that a [`ClipId`](crate::ClipId) or a
    /// [`ClipIndex`](crate::ClipIndex) stands for.
    pub fn of_clip(&self, clip: impl Into<ClipRef>) -> impl Iterator<Item = Event<'_>> + Clone {
        let wanted = clip.into().0;
        self.iter().filter(move |event| {
            event.clip().is_some_and(|clip| match wanted {
                Reference::Index { model, index } => clip.index == index && model.is_none_or(|it| it == clip.model),
                Reference::Id(id) => event.source().tables().clip_ids[clip.index()] == id,
            })
        })
    }

    /// The records of one player, found by binary search.
    pub fn of_player(&self, player: Player) -> impl Iterator<Item = Event<'_>> + Clone {
        self.parts().iter().flat_map(move |part| {
            let from = part.records.partition_point(|record| record.player.slot < player.slot);
            let same_slot = part.records[from..].iter().take_while(move |record| record.player.slot == player.slot);
            same_slot.filter(move |record| record.player == player).map(move |record| Event { record, part })
        })
    }
}

impl<'a> IntoIterator for &'a EventQueue {
    type Item = Event<'a>;
    type IntoIter = Events<'a>;

    fn into_iter(self) -> Events<'a> {
        self.iter()
    }
}

/// An iterator over all of a queue.
#[derive(Clone, Debug)]
pub struct Events<'a> {
    parts: std::slice::Iter<'a, Part>,
    part: Option<&'a Part>,
    records: std::slice::Iter<'a, Record>,
}

impl std::iter::FusedIterator for Events<'_> {}

impl<'a> Iterator for Events<'a> {
    type Item = Event<'a>;

    #[inline]
    fn next(&mut self) -> Option<Event<'a>> {
        loop {
            if let Some(record) = self.records.next() {
                return self.part.map(|part| Event { record, part });
            }
            let part = self.parts.next()?;
            self.part = Some(part);
            self.records = part.records.iter();
        }
    }
}

/// A [`Record`] in its queue, which gives it names and payloads. The record's own methods are reached through `Deref`.
#[derive(Clone, Copy)]
pub struct Event<'a> {
    record: &'a Record,
    part: &'a Part,
}

impl Deref for Event<'_> {
    type Target = Record;

    #[inline]
    fn deref(&self) -> &Record {
        self.record
    }
}

impl<'a> Event<'a> {
    #[inline]
    fn source(&self) -> &'a Model {
        let live = || self.part.directory.as_ref()?.find(self.body.model).map(|(_, model)| model);
        let model = self.body.retired().map_or_else(live, |index| self.part.retired.get(index));
        model.expect("a part keeps the models of its records")
    }

    /// For an `Event`, `Begin` or `End`, the event as it was authored, with its payloads mirrored if the clip was.
    #[inline]
    pub fn info(&self) -> Option<EventInfo<'a>> {
        let info = |_| EventInfo::new(self.source().tables(), self.body.owner, self.body.item(), self.is_mirrored());
        self.event_index().map(info)
    }

    /// The event's name, as a number to compare.
    #[inline]
    pub fn id(&self) -> Option<EventId> {
        self.info().map(|info| info.id())
    }

    /// The event's name or, for an `Entered` or `Exited`, the state's.
    pub fn name(&self) -> Option<&'a str> {
        match self.state_index() {
            Some(state) => self.machine_info()?.states().nth(state),
            None => self.info().map(|info| info.name()),
        }
    }

    /// The event's first payload of type `T`.
    #[inline]
    pub fn payload<T: Payload>(&self) -> Option<&'a T> {
        self.info()?.payload()
    }

    /// The clip that it comes from.
    pub fn clip_info(&self) -> Option<ClipInfo<'a>> {
        self.clip().map(|clip| ClipInfo::new(self.source().tables(), clip.index))
    }

    /// The state machine that it comes from, if it doesn't come from a clip.
    pub fn machine_info(&self) -> Option<MachineInfo<'a>> {
        self.clip().is_none().then(|| MachineInfo::new(self.source().tables(), self.body.owner))
    }

    /// The layer that it comes from.
    pub fn layer(&self) -> Layer {
        self.source().tables().layers[self.layer_index()]
    }

    /// Its place in the clip: the event's time, the range's near edge for a `Begin` and far edge for an `End`, or the end
    /// that was reached for a `Looped`, `Turned` or `Finished`.
    pub fn time(&self) -> Option<Ticks> {
        match self.kind() {
            Kind::Event => Some(self.info()?.time()),
            kind @ (Kind::Begin | Kind::End) if (kind == Kind::Begin) == self.is_backward() => self.info()?.until(),
            Kind::Begin | Kind::End => Some(self.info()?.time()),
            Kind::Looped | Kind::Turned | Kind::Finished if self.is_backward() => Some(Ticks(0)),
            Kind::Looped | Kind::Turned | Kind::Finished => Some(self.clip_info()?.length()),
            _ => None,
        }
    }

    /// Which of the queue's steps fired it, from 0.
    pub fn step(&self) -> usize {
        self.part.step as usize
    }

    /// When it happened, in seconds from the start of the queue's first step.
    pub fn moment(&self) -> f64 {
        (self.part.start + u64::from(self.tick)) as f64 / f64::from(Ticks::PER_SECOND)
    }
}

impl fmt::Debug for Event<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut event = f.debug_struct("Event");
        event.field("player", &self.player).field("tick", &self.tick).field("kind", &self.kind());
        event.field("clip", &self.clip_info().map(|clip| clip.name())).field("name", &self.name());
        event.finish_non_exhaustive()
    }
}
