//! The records of a playhead's travel: its starting point, each marker that it arrives at, and its finish.
//!
//! This only reads the playhead. Where it ends up is [`Playhead::skip`]'s business, so muting and folding can't change it.

use super::{
    context::{Context, EventCursor, EventMask, flags, is_inside},
    playhead::{Playhead, Stage, ticks_to},
};
use crate::{
    asset::{
        clip::ring::{Mark, Marker, covers},
        tables::Tables,
    },
    crowd::events::record::{EndReason, Kind},
};

impl Mark {
    /// The kind of record that arriving at it makes, short of a finish.
    pub(crate) fn kind(self) -> Option<Kind> {
        match self {
            Mark::Point => Some(Kind::Event),
            Mark::Begin => Some(Kind::Begin),
            Mark::End => Some(Kind::End),
            Mark::Seam => Some(Kind::Looped),
            Mark::Turn => Some(Kind::Turned),
            Mark::Silent => None,
        }
    }

    pub(crate) fn is_authored(self) -> bool {
        matches!(self, Mark::Point | Mark::Begin | Mark::End)
    }
}

/// One lap of the markers ahead of `head`, each with the distance to it.
pub(crate) fn lap_ahead<'a>(
    model: &'a Tables,
    head: &Playhead,
) -> impl Iterator<Item = (i64, &'a Marker)> + Clone + use<'a> {
    let ring = model.clip(head.clip).1.ring(head.course());
    let (along, period) = (head.along, head.period());
    let (behind, ahead) = ring.split_at(ring.partition_point(|marker| marker.at <= along));
    let behind = behind.iter().map(move |marker| (marker.at + period - along, marker));
    ahead.iter().map(move |marker| (marker.at - along, marker)).chain(behind)
}

impl Context<'_> {
    /// Reports what `from` meets in travelling `distance` at `rate`, starting at the context's tick. At rate 0 it all
    /// happens on that tick.
    pub(crate) fn cross(&mut self, from: &EventCursor, distance: i64, rate: u32) {
        let head = &from.head;
        let unheard = self.hearing.hears_nothing() && self.patterns.is_empty();
        if distance == 0 || head.is_finished() || from.voicing == EventMask::Silent || unheard {
            return;
        }
        let start = self.tick;
        let tick_at = |offset| if rate == 0 { start } else { start + ticks_to(offset, rate) as u32 };
        if head.stage != Stage::Moving {
            self.set_out(from, tick_at(0));
        }
        let finish = head.until_finish().filter(|&finish| finish <= distance);
        if finish == Some(0) {
            return self.finish(from, false, tick_at(0));
        } else if head.length == 0 {
            return;
        }
        let reach = finish.unwrap_or(distance);
        let mut lap_start = self.fold(from, reach, rate, finish.is_some(), tick_at);
        let lap = lap_ahead(self.model, head);
        loop {
            for (offset, marker) in lap.clone().map(|(offset, marker)| (lap_start + offset, marker)) {
                if offset > reach {
                    return;
                } else if marker.mark == Mark::Seam && Some(offset) == finish {
                    return self.finish(from, true, tick_at(offset));
                }
                self.arrive(from, marker, || tick_at(offset));
            }
            lap_start += head.period();
        }
    }

    fn arrive(&mut self, from: &EventCursor, marker: &Marker, tick: impl Fn() -> u32) {
        let Some(kind) = marker.mark.kind().filter(|_| self.is_voiced(from, marker)) else { return };
        let flags = flags(&from.head, marker.backward, EndReason::Completed);
        match marker.mark.is_authored() {
            true => self.fire(kind, from, marker.event, flags, tick()),
            false => self.report(kind, from.head.clip, 0, flags, tick()),
        }
    }

    fn is_voiced(&self, from: &EventCursor, marker: &Marker) -> bool {
        let event = || &self.model.clip(from.head.clip).0.events[usize::from(marker.event)];
        from.voicing == EventMask::All || (marker.mark.is_authored() && from.voicing.fires(event()))
    }

    /// Opens the ranges that a playhead starts in and, if it is fresh, fires the points that it starts on.
    fn set_out(&mut self, from: &EventCursor, tick: u32) {
        let (head, backward) = (&from.head, from.head.is_backward());
        let mut events = self.model.clip(head.clip).0.events.iter().enumerate();
        while let Some((index, event)) = if backward { events.next_back() } else { events.next() } {
            let (kind, here) = match event.until {
                Some(_) => (Kind::Begin, is_inside(event, head)),
                None => (Kind::Event, head.stage == Stage::Fresh && event.time.fine() == head.time()),
            };
            if here && from.voicing.fires(event) {
                self.fire(kind, from, index as u16, flags(head, backward, EndReason::Completed), tick);
            }
        }
    }

    /// Fires the sync markers that a playhead stands on.
    pub(crate) fn fire_sync_markers(&mut self, from: &EventCursor) {
        let head = &from.head;
        let flags = flags(head, head.is_backward(), EndReason::Completed);
        for beat in &head.gait(self.model).beats {
            if from.voicing == EventMask::All && beat.time == head.time() % head.end() {
                self.fire(Kind::Event, from, beat.event, flags, self.tick);
            }
        }
    }

    /// `arrived` is false for a playhead that stood at its end already, where no range is open.
    fn finish(&mut self, from: &EventCursor, arrived: bool, tick: u32) {
        let (head, clip) = (&from.head, self.model.clip(from.head.clip).0);
        let mut events = clip.events.iter().enumerate().filter(|(_, event)| arrived && covers(event, clip));
        while let Some((index, event)) = if head.reversed { events.next_back() } else { events.next() } {
            if from.voicing.fires(event) {
                self.fire(Kind::End, from, index as u16, flags(head, head.reversed, EndReason::Finished), tick);
            }
        }
        if matches!(from.voicing, EventMask::All | EventMask::Suppressed) {
            self.report(Kind::Finished, head.clip, 0, flags(head, head.reversed, EndReason::Completed), tick);
        }
    }

    /// Folds as many of the first laps of `reach` as the budget calls for, and gives the distance that they cover. A whole
    /// lap leaves the same ranges open as it found, wherever it starts.
    fn fold(&mut self, from: &EventCursor, reach: i64, rate: u32, finishes: bool, tick_at: impl Fn(i64) -> u32) -> i64 {
        let (head, period) = (&from.head, from.head.period());
        // The finish has to be walked to, and a machine has to see what fires on the last tick.
        let last_tick = if rate == 0 { period } else { period.min(rate.into()) };
        let kept = if self.patterns.is_empty() { i64::from(finishes) } else { last_tick };
        if reach - kept < period {
            return 0;
        }
        let laps = (reach - kept) / period;
        let (clip, tables) = self.model.clip(head.clip);
        let heard = lap_ahead(self.model, head).filter(|(_, marker)| {
            self.is_voiced(from, marker) && self.hearing.hears_marker(marker, tables.first_event)
        });
        let (per_lap, rest) = (heard.clone().count() as u64, reach - laps * period);
        if per_lap == 0 {
            return laps * period;
        }
        let arrivals = |(offset, _): (i64, _)| u64::from(offset <= rest) + u64::from(offset + period <= rest);
        let closing = clip.events.iter().filter(|event| finishes && covers(event, clip)).count() as u64;
        let room = (self.room() as u64).saturating_sub(heard.map(arrivals).sum::<u64>() + closing);
        if (laps as u64).saturating_mul(per_lap) <= room {
            return 0;
        }
        let folded = laps - (room.saturating_sub(1) / per_lap) as i64;
        let flags = flags(head, head.reversed, EndReason::Completed);
        self.report_folded(Kind::FoldedLaps, head.clip, folded as u64, flags, tick_at(folded * period));
        folded * period
    }
}
