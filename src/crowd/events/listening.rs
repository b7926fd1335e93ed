//! Which records a player puts in the queue. Listening never changes what a player does.

use super::record::{EndReason, Kind};
use crate::{
    Error, Model, Player, Result,
    asset::{clip::ring::Marker, tables::Tables},
    crowd::Crowd,
};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// A choice of records, by name, so that it serves every model. [`Crowd::add_listener`] turns it into a [`Listener`].
///
/// ```
/// use throng::{Kind, Listening};
///
/// let out_of_earshot = Listening::everything().mute_track("Audio");
/// let far_off = Listening::nothing().hear("Attack", "Hit").hear_kind(Kind::Finished);
/// ```
// Stored in snapshots: a change to its fields is a new format.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[must_use]
pub struct Listening {
    /// A bit for each [`Kind`].
    kinds: u32,
    muted_tracks: Vec<String>,
    /// Pairs of clip and event, heard whatever else is said.
    chosen: Vec<(String, String)>,
}

impl Listening {
    /// Every record, for a start.
    pub fn everything() -> Listening {
        Listening { kinds: !0, ..Listening::nothing() }
    }

    /// No record, for a start.
    pub fn nothing() -> Listening {
        Listening { kinds: 0, muted_tracks: Vec::new(), chosen: Vec::new() }
    }

    /// Leaves out the events on a track.
    pub fn mute_track(mut self, track: impl Into<String>) -> Listening {
        self.muted_tracks.push(track.into());
        self
    }

    /// Hears the events called `event` in the clips called `clip`, even on a muted track.
    pub fn hear(mut self, clip: impl Into<String>, event: impl Into<String>) -> Listening {
        self.chosen.push((clip.into(), event.into()));
        self
    }

    /// Hears a kind of record. `Begin` and `End` go together, and so do `Entered` and `Exited`.
    pub fn hear_kind(self, kind: Kind) -> Listening {
        Listening { kinds: self.kinds | pair(kind), ..self }
    }

    /// Leaves out a kind of record, and its partner if it has one. Folded records come whenever they hide one that is
    /// heard.
    pub fn mute_kind(self, kind: Kind) -> Listening {
        Listening { kinds: self.kinds & !pair(kind), ..self }
    }

    pub(crate) fn filter(&self, model: &Tables) -> ModelFilter {
        let events = model.data.clips.iter().flat_map(|clip| {
            clip.events.iter().map(|event| {
                let by_kind = self.kinds & pair(if event.until.is_some() { Kind::Begin } else { Kind::Event }) != 0;
                let chosen = self.chosen.iter().any(|(of, name)| *of == clip.name && *name == event.name);
                chosen || (by_kind && !self.muted_tracks.contains(&event.track))
            })
        });
        ModelFilter { kinds: self.kinds, events: events.collect() }
    }

    /// A slip in a name would lose events without a word, so each must be in some model.
    fn check<'a>(&self, models: impl Iterator<Item = &'a Model> + Clone) -> Result<()> {
        fn find<'a>(
            owner: &str,
            what: &'static str,
            name: &str,
            known: impl Iterator<Item = &'a str> + Clone,
        ) -> Result<()> {
            let found = known.clone().any(|other| other == name);
            if found { Ok(()) } else { Err(Error::not_found(owner, what, name, known)) }
        }
        let clips = models.flat_map(|model| &model.data().clips);
        for track in &self.muted_tracks {
            find("the crowd", "track", track, clips.clone().flat_map(|clip| &clip.events).map(|event| &*event.track))?;
        }
        self.chosen.iter().try_for_each(|(of, name)| {
            find("the crowd", "clip", of, clips.clone().map(|clip| &*clip.name))?;
            let events = clips.clone().filter(|clip| clip.name == *of).flat_map(|clip| &clip.events);
            find(&format!("clip {of:?}"), "event", name, events.map(|event| &*event.name))
        })
    }
}

fn pair(kind: Kind) -> u32 {
    match kind {
        Kind::Begin | Kind::End => 1 << Kind::Begin as u8 | 1 << Kind::End as u8,
        Kind::Entered | Kind::Exited => 1 << Kind::Entered as u8 | 1 << Kind::Exited as u8,
        kind => 1 << kind as u8,
    }
}

/// A [`Listening`] that a crowd has resolved, to give to any number of its players.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Listener(pub(crate) u16);

impl Listener {
    /// Hears every record. Players start with this.
    pub const EVERYTHING: Listener = Listener(0);
    /// Hears none.
    pub const NOTHING: Listener = Listener(1);
}

/// A [`Listening`] resolved for one model.
#[derive(Clone, Debug)]
pub(crate) struct ModelFilter {
    kinds: u32,
    /// For each event of each clip.
    events: Box<[bool]>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Filter<'a> {
    Everything,
    Nothing,
    Only(&'a ModelFilter),
    /// The events that the first hears and the second doesn't.
    Gained(&'a ModelFilter, &'a ModelFilter),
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
            Filter::Gained(this, other) => this.events[event] && !other.events[event],
        }
    }

    pub fn hears_marker(self, marker: &Marker, first_event: usize) -> bool {
        match marker.mark.is_authored() {
            true => self.hears_event(first_event + usize::from(marker.event)),
            false => marker.mark.kind().is_some_and(|kind| self.hears_kind(kind)),
        }
    }
}

impl Crowd {
    /// Resolves `listening` against the crowd's models, present and future. Each name in it must be in some present one.
    ///
    /// Adding an equal one again gives the same listener.
    pub fn add_listener(&mut self, listening: &Listening) -> Result<Listener> {
        if let Some(listener) = self.catalog.find_listener(listening) {
            return Ok(listener);
        }
        listening.check(self.catalog.models())?;
        Arc::make_mut(&mut self.catalog).add_listener(listening)
    }

    /// Sets which records `player` puts in the queue. An open range that it stops hearing ends, and one that it starts
    /// hearing begins, so the queue's ranges stay paired.
    pub fn set_listener(&mut self, player: Player, listener: Listener) -> Result<()> {
        let old = self.info(player)?.listener;
        if usize::from(listener.0) >= self.catalog.listenings.len() {
            return Err(Error::Invalid("this listener is from another crowd".to_owned()));
        }
        if old != listener {
            self.state.open(&self.catalog, player.slot, |decks, cx, info| {
                let filters = &self.catalog.entry(info.model).filters;
                let (old, new) = (&filters[usize::from(old.0)], &filters[usize::from(listener.0)]);
                for deck in decks {
                    deck.attach(cx);
                    cx.hearing = Filter::Gained(old, new);
                    deck.close_ranges(EndReason::Muted, cx);
                    cx.hearing = Filter::Gained(new, old);
                    deck.reopen_ranges(cx);
                }
                info.listener = listener;
            });
        }
        Ok(())
    }
}
