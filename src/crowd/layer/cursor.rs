//! Which events a playhead fires, and which of its ranges are open.
//!
//! The open ranges are a function of the playhead, so nothing tracks them. Whatever moves a playhead without travelling
//! compares before and after, and that is why every `Begin` gets one `End`.

use super::playhead::{Playhead, Stage};
use crate::asset::{format::data::EventData, tables::Tables};

/// Which records a playhead makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum EventMask {
    All,
    /// Only the events that are marked to survive a fade-out.
    Survivors,
    /// Only its finish.
    Suppressed,
    Silent,
}

impl EventMask {
    pub fn fires(self, event: &EventData) -> bool {
        self == EventMask::All || (self == EventMask::Survivors && event.survives_fade)
    }
}

/// A playhead, with what it fires.
#[derive(Clone, Copy, Debug)]
pub(crate) struct EventCursor {
    pub head: Playhead,
    pub mask: EventMask,
}

impl EventCursor {
    pub const NONE: EventCursor = EventCursor { head: Playhead::NONE, mask: EventMask::Silent };

    /// Whether any range can be open. Most clips have none.
    #[inline]
    pub fn has_ranges(&self, model: &Tables) -> bool {
        self.head.stage == Stage::Moving && model.clip(self.head.clip).1.has_ranges
    }

    /// The indices of its open ranges, in authored order.
    pub fn open_ranges(self, model: &Tables) -> impl DoubleEndedIterator<Item = u16> + use<'_> {
        let events = if self.has_ranges(model) { &model.clip(self.head.clip).0.events[..] } else { &[] };
        (0..events.len() as u16).filter(move |&index| self.is_open(&events[usize::from(index)]))
    }

    /// Whether an event of its clip is a range that is open.
    pub fn is_open(&self, event: &EventData) -> bool {
        self.head.stage == Stage::Moving && self.mask.fires(event) && is_inside(event, &self.head)
    }
}

/// Whether `head`, which has yet to move, fires an event of its clip as it sets out: a range that it is in, or a point that
/// it stands on fresh.
pub(crate) fn fires_on_setting_out(event: &EventData, head: &Playhead) -> bool {
    match event.until {
        Some(_) => is_inside(event, head),
        None => head.stage == Stage::Fresh && event.time.fine() == head.time(),
    }
}

/// Whether the next move of `head`, however short, may make a record where it stands: an event there, or its finish.
#[inline]
pub(crate) fn is_poised(head: &Playhead, model: &Tables) -> bool {
    if head.along == head.period() {
        return head.has_yet_to_act();
    }
    head.stage != Stage::Moving && model.clip(head.clip).0.events.iter().any(|event| fires_on_setting_out(event, head))
}

/// Whether `head` has arrived at a range's near edge, and not yet at its far one.
fn is_inside(event: &EventData, head: &Playhead) -> bool {
    let from = event.time.fine();
    let time = head.time();
    event.until.is_some_and(|until| match head.is_backward() {
        false => from <= time && time < until.fine(),
        true => from < time && time <= until.fine(),
    })
}
