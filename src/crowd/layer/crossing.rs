//! The records of a playhead's travel: its starting point, each marker that it arrives at, and its finish.
//!
//! This only reads the playhead. [`Playhead::skip`](super::playhead::Playhead::skip) alone decides where it ends up, so
//! muting and folding can't change that.

use super::{
    context::{Context, flags},
    cursor::{EventCursor, EventMask, fires_on_setting_out},
    playhead::Stage,
    wait::ticks_to,
};
use crate::{
    asset::clip::ring::{Mark, Marker, covers},
    crowd::events::record::{EndReason, Kind},
};

/// Reports what `from` meets in travelling `distance` at `rate`, starting at the context's tick. At rate 0 it all happens
/// on that tick.
#[inline]
pub(crate) fn cross(from: EventCursor, distance: i64, rate: u32, cx: &mut Context<'_>) {
    let unheard = cx.filter.hears_nothing() && cx.patterns.is_empty();
    if distance > 0 && !from.head.is_finished() && from.mask != EventMask::Silent && !unheard {
        Crossing { from, rate, cx }.travel(distance);
    }
}

/// Fires the sync markers that a playhead stands on.
pub(crate) fn fire_sync_markers(from: &EventCursor, cx: &mut Context<'_>) {
    let head = &from.head;
    let flags = flags(head, head.is_backward(), EndReason::Completed);
    for marker in &head.sync_track(cx.model).markers {
        if from.mask == EventMask::All && marker.time == head.time() % head.end() {
            cx.fire(Kind::Event, from, marker.event, flags, cx.tick);
        }
    }
}

/// One playhead on its way. An *offset* is a distance from where it starts.
struct Crossing<'c, 'a> {
    from: EventCursor,
    rate: u32,
    cx: &'c mut Context<'a>,
}

impl Crossing<'_, '_> {
    fn tick_at(&self, offset: i64) -> u32 {
        self.cx.tick + if self.rate == 0 { 0 } else { ticks_to(offset, self.rate) as u32 }
    }

    fn travel(&mut self, distance: i64) {
        let head = self.from.head;
        if head.stage != Stage::Moving {
            self.set_out();
        }
        let finish = head.until_finish().filter(|&finish| finish <= distance);
        if finish == Some(0) {
            return self.finish(0);
        } else if head.length == 0 {
            return;
        }
        let reach = finish.unwrap_or(distance);
        let mut lap_start = self.fold(reach, finish.is_some());
        let lap = head.lap_ahead(self.cx.model);
        loop {
            for (within_lap, marker) in lap.clone() {
                let offset = lap_start + within_lap;
                if offset > reach {
                    return;
                } else if marker.mark == Mark::Seam && Some(offset) == finish {
                    return self.finish(offset);
                }
                self.arrive(marker, offset);
            }
            lap_start += head.period();
        }
    }

    fn arrive(&mut self, marker: &Marker, offset: i64) {
        let Some(kind) = Kind::of_mark(marker.mark).filter(|_| self.fires(marker)) else { return };
        let flags = flags(&self.from.head, marker.backward, EndReason::Completed);
        let tick = self.tick_at(offset);
        match marker.mark.is_authored() {
            true => self.cx.fire(kind, &self.from, marker.event, flags, tick),
            false => self.cx.report(kind, self.from.head.clip, 0, flags, tick),
        }
    }

    /// Whether the playhead's mask lets a marker make its record.
    fn fires(&self, marker: &Marker) -> bool {
        let event = || &self.cx.model.clip(self.from.head.clip).0.events[usize::from(marker.event)];
        self.from.mask == EventMask::All || (marker.mark.is_authored() && self.from.mask.fires(event()))
    }

    /// Opens the ranges that the playhead starts in and, if it is fresh, fires the points that it starts on.
    fn set_out(&mut self) {
        let head = self.from.head;
        let backward = head.is_backward();
        let flags = flags(&head, backward, EndReason::Completed);
        let mut events = self.cx.model.clip(head.clip).0.events.iter().enumerate();
        while let Some((index, event)) = if backward { events.next_back() } else { events.next() } {
            if fires_on_setting_out(event, &head) && self.from.mask.fires(event) {
                let kind = if event.until.is_some() { Kind::Begin } else { Kind::Event };
                self.cx.fire(kind, &self.from, index as u16, flags, self.tick_at(0));
            }
        }
    }

    /// Ends the ranges that cover the whole clip, and reports the finish. At offset 0 the playhead stood at its end
    /// already, where no range is open.
    fn finish(&mut self, offset: i64) {
        let head = self.from.head;
        let clip = self.cx.model.clip(head.clip).0;
        let tick = self.tick_at(offset);
        let mut ranges = clip.events.iter().enumerate().filter(|(_, event)| offset > 0 && covers(event, clip));
        while let Some((index, event)) = if head.reversed { ranges.next_back() } else { ranges.next() } {
            if self.from.mask.fires(event) {
                let flags = flags(&head, head.reversed, EndReason::Finished);
                self.cx.fire(Kind::End, &self.from, index as u16, flags, tick);
            }
        }
        if matches!(self.from.mask, EventMask::All | EventMask::Suppressed) {
            self.cx.report(Kind::Finished, head.clip, 0, flags(&head, head.reversed, EndReason::Completed), tick);
        }
    }

    /// Folds as many of the first laps of `reach` as the budget calls for, and gives the distance that they cover. A whole
    /// lap leaves the same ranges open as it found, wherever it starts.
    fn fold(&mut self, reach: i64, finishes: bool) -> i64 {
        let head = self.from.head;
        let period = head.period();
        // The finish has to be walked to, and a machine has to see what fires on the last tick.
        let last_tick = if self.rate == 0 { period } else { period.min(self.rate.into()) };
        let kept = if self.cx.patterns.is_empty() { i64::from(finishes) } else { last_tick };
        if reach - kept < period {
            return 0;
        }
        let laps = (reach - kept) / period;
        // Some of the markers at a finish don't fire. Leaving them all out never counts a record that won't be made, so
        // nothing that fits is folded.
        let rest = reach - laps * period - i64::from(finishes);
        let tables = self.cx.model.clip(head.clip).1;
        let mut per_lap = 0;
        let mut in_rest = 0;
        for (offset, marker) in head.lap_ahead(self.cx.model) {
            if self.fires(marker) && self.cx.filter.hears_marker(marker, tables.first_event) {
                per_lap += 1;
                in_rest += u64::from(offset <= rest) + u64::from(offset + period <= rest);
            }
        }
        if per_lap == 0 {
            return laps * period;
        }
        let room = (self.cx.room() as u64).saturating_sub(in_rest);
        if (laps as u64).saturating_mul(per_lap) <= room {
            return 0;
        } else if !self.cx.budget.overrun() {
            return laps * period;
        }
        // The count takes a record too.
        let folded = laps - (room.saturating_sub(1) / per_lap) as i64;
        let flags = flags(&head, head.reversed, EndReason::Completed);
        self.cx.report_folded(Kind::FoldedLaps, head.clip, folded as u64, flags, self.tick_at(folded * period));
        folded * period
    }
}
