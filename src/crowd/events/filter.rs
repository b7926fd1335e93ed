//! Whether a player hears a record.

use super::record::Kind;
use crate::asset::clip::ring::Marker;

/// A [`Listening`](crate::Listening) resolved for one model.
#[derive(Clone, Debug)]
pub(crate) struct ModelFilter {
    /// A bit for each [`Kind`].
    pub kinds: u32,
    /// For each event of each clip.
    pub events: Box<[bool]>,
}

/// What one player hears.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Filter<'a> {
    Everything,
    Nothing,
    Only(&'a ModelFilter),
    /// The events that the first hears and the second doesn't.
    Gained(&'a Filter<'a>, &'a Filter<'a>),
}

impl Filter<'_> {
    #[inline]
    pub fn hears_nothing(self) -> bool {
        matches!(self, Filter::Nothing)
    }

    #[inline]
    pub fn hears_kind(self, kind: Kind) -> bool {
        match self {
            Filter::Everything => true,
            Filter::Nothing | Filter::Gained(..) => false,
            Filter::Only(filter) => filter.kinds >> kind as u8 & 1 == 1,
        }
    }

    /// `event` counts through all the model's clips.
    #[inline]
    pub fn hears_event(self, event: usize) -> bool {
        match self {
            Filter::Everything => true,
            Filter::Nothing => false,
            Filter::Only(filter) => filter.events[event],
            Filter::Gained(this, other) => this.hears_event(event) && !other.hears_event(event),
        }
    }

    pub fn hears_marker(self, marker: &Marker, first_event: usize) -> bool {
        match marker.mark.is_authored() {
            true => self.hears_event(first_event + usize::from(marker.event)),
            false => Kind::of_mark(marker.mark).is_some_and(|kind| self.hears_kind(kind)),
        }
    }
}
