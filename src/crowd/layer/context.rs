//! What one player's layers read and write while they move: its model and parameters, and the place for its records.

use super::{
    budget::Budget,
    cursor::{EventCursor, EventMask},
    params::Params,
    playhead::Playhead,
};
use crate::{
    asset::{info::EventInfo, tables::Tables},
    crowd::events::{
        filter::Filter,
        record::{EndReason, Kind, Record, RecordBody},
    },
    payload::pattern::Pattern,
    player::Player,
};

pub(crate) struct Context<'a> {
    pub model: &'a Tables,
    pub params: Params<'a>,
    pub player: Player,
    pub tag: u64,
    pub filter: Filter<'a>,
    pub out: &'a mut Vec<Record>,
    pub budget: Budget,
    pub layer: u8,
    /// How much of the step the layer has covered.
    pub tick: u32,
    /// The events that the layer's machine waits for.
    pub patterns: &'a [Pattern],
    /// A bit for each of `patterns` that matched at `matched_at`, which is the last tick that fired anything.
    pub matched: u64,
    pub matched_at: u32,
}

impl Context<'_> {
    /// The same context, heard through another filter.
    pub fn with_filter<'s>(&'s mut self, filter: Filter<'s>) -> Context<'s> {
        Context { filter, out: self.out, ..*self }
    }

    /// How many more records the player's budget has room for.
    #[inline]
    pub fn room(&self) -> usize {
        self.budget.room(self.out.len())
    }

    /// Adds a record, whether or not the player listens for it.
    fn push(&mut self, kind: Kind, owner: u16, detail: u32, flags: u8, tick: u32) {
        let flags = flags | self.layer << RecordBody::LAYER_SHIFT;
        let body = RecordBody { model: self.model.id, detail, owner, kind: kind as u8, flags };
        self.out.push(Record { player: self.player, tag: self.tag, tick, body });
    }

    /// Adds a record that is not about an authored event.
    pub fn report(&mut self, kind: Kind, owner: u16, detail: u16, flags: u8, tick: u32) {
        if self.filter.hears_kind(kind) {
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

    /// Fires one of a clip's events, or an edge of it: into the queue, and at the layer's machine.
    pub fn fire(&mut self, kind: Kind, from: &EventCursor, event: u16, flags: u8, tick: u32) {
        if kind != Kind::End && from.mask == EventMask::All && !self.patterns.is_empty() {
            if self.matched_at != tick {
                self.matched = 0;
                self.matched_at = tick;
            }
            let info = EventInfo::new(self.model, from.head.clip, event, from.head.mirrored);
            for (bit, pattern) in self.patterns.iter().enumerate() {
                self.matched |= u64::from(info.matches(pattern)) << bit;
            }
        }
        let first_event = self.model.clip(from.head.clip).1.first_event;
        if self.filter.hears_event(first_event + usize::from(event)) {
            self.push(kind, from.head.clip, event.into(), flags, tick);
        }
    }

    /// Ends the ranges that were open `before` and are not `after`, then begins those that are newly open.
    #[inline]
    pub fn change_ranges(&mut self, before: EventCursor, after: EventCursor, reason: EndReason) {
        if before.has_ranges(self.model) {
            self.fire_ranges(Kind::End, &before, &after, reason);
        }
        if after.has_ranges(self.model) {
            self.fire_ranges(Kind::Begin, &after, &before, EndReason::Completed);
        }
    }

    /// Fires an edge of each range that is open for `cursor` and not for `other`.
    fn fire_ranges(&mut self, kind: Kind, cursor: &EventCursor, other: &EventCursor, reason: EndReason) {
        let head = &cursor.head;
        let events = &self.model.clip(head.clip).0.events;
        let same_clip = head.clip == other.head.clip && head.mirrored == other.head.mirrored;
        let is_shared = |index: u16| same_clip && other.is_open(&events[usize::from(index)]);
        let mut changed = cursor.open_ranges(self.model).filter(|&index| !is_shared(index));
        let flags = flags(head, head.is_backward(), reason);
        while let Some(index) = if head.is_backward() { changed.next_back() } else { changed.next() } {
            self.fire(kind, cursor, index, flags, self.tick);
        }
    }
}

/// A record's flags, less its layer.
pub(crate) fn flags(head: &Playhead, backward: bool, reason: EndReason) -> u8 {
    let mirrored = if head.mirrored { RecordBody::MIRRORED } else { 0 };
    let backward = if backward { RecordBody::BACKWARD } else { 0 };
    mirrored | backward | (reason as u8) << RecordBody::REASON_SHIFT
}
