//! What one player's layers read and write while they move: its model and parameters, and the place for its records.
//!
//! Which ranges are open is a function of a playhead, so nothing tracks them. Whatever moves a playhead without
//! travelling compares before and after, and that is why every `Begin` gets one `End`.

use super::playhead::{Playhead, Stage};
use crate::{
    Pattern, Player,
    asset::{format::data::EventData, tables::Tables},
    crowd::events::{
        listening::Filter,
        record::{EndReason, Kind, Record, RecordBody},
    },
};

/// One player's entries in its block's parameter columns.
#[derive(Clone, Copy)]
pub(crate) struct Params<'a> {
    pub columns: &'a [Vec<f32>],
    pub index: usize,
}

impl Params<'_> {
    #[inline]
    pub fn get(self, param: u16) -> f32 {
        self.columns[usize::from(param)][self.index]
    }
}

/// Which of a clip's events a playhead fires.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum EventMask {
    All,
    /// Those marked to survive a fade-out, and no other record.
    Survivors,
    /// None, but it reports its finish.
    Suppressed,
    Silent,
}

impl EventMask {
    pub fn fires(self, event: &EventData) -> bool {
        self == EventMask::All || (self == EventMask::Survivors && event.survives_fade)
    }
}

/// A playhead, as far as ranges are concerned.
#[derive(Clone, Copy, Debug)]
pub(crate) struct EventCursor {
    pub head: Playhead,
    pub voicing: EventMask,
}

impl EventCursor {
    pub const NONE: EventCursor = EventCursor { head: Playhead::NONE, voicing: EventMask::Silent };

    /// The indices of its open ranges, in authored order.
    pub fn open_ranges(self, model: &Tables) -> impl DoubleEndedIterator<Item = u16> + use<'_> {
        let any = self.head.stage == Stage::Moving && model.clip(self.head.clip).1.has_ranges;
        let events = if any { &model.clip(self.head.clip).0.events[..] } else { &[] };
        (0..events.len() as u16).filter(move |&index| self.is_open(&events[usize::from(index)]))
    }

    fn is_open(&self, event: &EventData) -> bool {
        self.head.stage == Stage::Moving && self.voicing.fires(event) && is_inside(event, &self.head)
    }
}

/// Whether `head` has arrived at a range's near edge, and not yet at its far one.
pub(crate) fn is_inside(event: &EventData, head: &Playhead) -> bool {
    let (from, time) = (event.time.fine(), head.time());
    event.until.is_some_and(|until| match head.is_backward() {
        false => from <= time && time < until.fine(),
        true => from < time && time <= until.fine(),
    })
}

pub(crate) struct Context<'a> {
    pub model: &'a Tables,
    pub params: Params<'a>,
    pub player: Player,
    pub tag: u64,
    pub hearing: Filter<'a>,
    pub out: &'a mut Vec<Record>,
    /// The length of `out` at which the player's budget is spent.
    pub limit: usize,
    pub layer: u8,
    /// How much of the step the layer has covered.
    pub tick: u32,
    /// What the layer's machine waits for; a bit for each of them that matched at `matched_at`, the last tick any did.
    pub patterns: &'a [Pattern],
    pub matched: u64,
    pub matched_at: u32,
}

impl Context<'_> {
    pub fn room(&self) -> usize {
        self.limit.saturating_sub(self.out.len())
    }

    /// Adds a record, whether or not the player listens for it.
    pub fn push(&mut self, kind: Kind, owner: u16, detail: u32, flags: u8, tick: u32) {
        let flags = flags | self.layer << RecordBody::LAYER_SHIFT;
        let what = RecordBody { model: self.model.id, detail, owner, kind: kind as u8, flags };
        self.out.push(Record { player: self.player, tag: self.tag, tick, what });
    }

    /// Adds a record that is not about an authored event.
    pub fn report(&mut self, kind: Kind, owner: u16, detail: u16, flags: u8, tick: u32) {
        if self.hearing.hears_kind(kind) {
            self.push(kind, owner, detail.into(), flags, tick);
        }
    }

    /// Adds records that count what was left out: one, unless that is more than 32 bits hold.
    pub fn report_folded(&mut self, kind: Kind, owner: u16, mut count: u64, flags: u8, tick: u32) {
        while count > 0 {
            let part = u32::try_from(count).unwrap_or(u32::MAX);
            self.push(kind, owner, part, flags, tick);
            count -= u64::from(part);
        }
    }

    /// Fires one of a clip's events, or an edge of it, at the player's listener and at the layer's machine.
    pub fn fire(&mut self, kind: Kind, from: &EventCursor, event: u16, flags: u8, tick: u32) {
        let clip = self.model.clip(from.head.clip).1;
        if kind != Kind::End && from.voicing == EventMask::All && !self.patterns.is_empty() {
            if self.matched_at != tick {
                (self.matched, self.matched_at) = (0, tick);
            }
            let info = crate::EventInfo::new(self.model, from.head.clip, event, from.head.mirrored);
            for (bit, pattern) in self.patterns.iter().enumerate() {
                self.matched |= u64::from(info.matches(pattern)) << bit;
            }
        }
        if self.hearing.hears_event(clip.first_event + usize::from(event)) {
            self.push(kind, from.head.clip, event.into(), flags, tick);
        }
    }

    /// Ends the ranges that were open `before` and are not `after`, then begins those that are newly open.
    pub fn change_ranges(&mut self, before: EventCursor, after: EventCursor, reason: EndReason) {
        let model = self.model;
        let same_clip = before.head.clip == after.head.clip && before.head.mirrored == after.head.mirrored;
        for (kind, this, other) in [(Kind::End, before, after), (Kind::Begin, after, before)] {
            let reason = if kind == Kind::End { reason } else { EndReason::Completed };
            let flags = flags(&this.head, this.head.is_backward(), reason);
            let mut changed = this.open_ranges(model).filter(|&index| {
                !(same_clip && other.is_open(&model.clip(this.head.clip).0.events[usize::from(index)]))
            });
            while let Some(index) = if this.head.is_backward() { changed.next_back() } else { changed.next() } {
                self.fire(kind, &this, index, flags, self.tick);
            }
        }
    }
}

/// A record's flags, less its layer.
pub(crate) fn flags(head: &Playhead, backward: bool, reason: EndReason) -> u8 {
    let set = |on: bool, flag: u8| if on { flag } else { 0 };
    set(head.mirrored, RecordBody::MIRRORED)
        | set(backward, RecordBody::BACKWARD)
        | (reason as u8) << RecordBody::REASON_SHIFT
}
