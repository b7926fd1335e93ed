//! A clip's events compiled into rings of markers, so that looping, firing and finishing are one operation.
//!
//! A ring is one lap as a playhead meets it. Positions count fine units *along* the direction of travel, so one piece of
//! code walks all three rings. A marker lies in `(0, period]`: what happens at the start of a lap is stored at the end
//! of the ring, after the seam, because a playhead arrives there and leaving a place fires nothing.

use crate::{
    asset::format::data::{ClipData, EventData},
    time::Ticks,
};

/// The longest gap between two markers. A gap and a step's travel of up to as much then fit an `i32` together.
pub(crate) const MAX_GAP: i64 = 1 << 30;

/// Which of a clip's rings a playhead follows. A ping-pong looks the same in both directions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Course {
    Forward,
    Backward,
    PingPong,
}

/// What happens at a marker. Those that make a record are numbered as that record's kind is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub(crate) enum Mark {
    Point,
    Begin,
    End,
    /// Where a loop wraps, or a last lap finishes.
    Seam,
    Turn,
    /// Makes no record. It splits a gap that is too long, or is a place where a blend's leader can change.
    Silent = u8::MAX,
}

impl Mark {
    /// Whether it belongs to one of the clip's events.
    pub fn is_authored(self) -> bool {
        matches!(self, Mark::Point | Mark::Begin | Mark::End)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Marker {
    pub at: i64,
    pub mark: Mark,
    pub event: u16,
    /// Whether clip time is falling when a playhead arrives.
    pub backward: bool,
}

/// The three rings, in the order of [`Course`]. They are empty for a clip of no length.
pub(crate) fn rings(clip: &ClipData) -> [Box<[Marker]>; 3] {
    let length = clip.length.fine();
    if length == 0 {
        return Default::default();
    }
    let ping_pong = [false, true].into_iter().flat_map(|backward| {
        let start = if backward { length } else { 0 };
        // A range stays open across a turn that it touches, so only points fire at the ends.
        let inside = |marker: &Marker| marker.at > 0 && (marker.at < length || marker.mark == Mark::Point);
        let turn = Marker { at: length, mark: Mark::Turn, event: 0, backward };
        let leg = leg(clip, backward).into_iter().filter(inside).chain([turn]);
        leg.map(move |marker| Marker { at: start + marker.at, ..marker })
    });
    [split_gaps(lap(clip, false)), split_gaps(lap(clip, true)), split_gaps(ping_pong.collect())]
}

/// Whether a range covers the whole clip, and so stays open across the seam.
pub(crate) fn covers(event: &EventData, clip: &ClipData) -> bool {
    event.time.0 == 0 && event.until == Some(clip.length)
}

fn lap(clip: &ClipData, backward: bool) -> Vec<Marker> {
    let length = clip.length.fine();
    let mut ring = leg(clip, backward);
    let at_start = ring.partition_point(|marker| marker.at == 0);
    ring.push(Marker { at: length, mark: Mark::Seam, event: 0, backward });
    for marker in &mut ring[..at_start] {
        marker.at = length;
    }
    ring.rotate_left(at_start);
    ring
}

/// Every event and range edge from one end of the clip to the other, both ends included.
fn leg(clip: &ClipData, backward: bool) -> Vec<Marker> {
    let mut markers = Vec::new();
    for (index, event) in clip.events.iter().enumerate().filter(|(_, event)| !covers(event, clip)) {
        let mut add = |time: Ticks, mark| {
            let at = if backward { clip.length.fine() - time.fine() } else { time.fine() };
            markers.push(Marker { at, mark, event: index as u16, backward });
        };
        match event.until {
            None => add(event.time, Mark::Point),
            Some(until) => {
                add(if backward { until } else { event.time }, Mark::Begin);
                add(if backward { event.time } else { until }, Mark::End);
            }
        }
    }
    if backward {
        markers.reverse();
    }
    markers.sort_by_key(|marker| marker.at);
    markers
}

fn split_gaps(markers: Vec<Marker>) -> Box<[Marker]> {
    let mut ring = Vec::with_capacity(markers.len());
    let mut previous = 0;
    for marker in markers {
        while marker.at - previous > MAX_GAP {
            previous += MAX_GAP;
            ring.push(Marker { at: previous, mark: Mark::Silent, ..marker });
        }
        previous = marker.at;
        ring.push(marker);
    }
    ring.into()
}
