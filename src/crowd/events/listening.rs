//! Which records a player puts in the queue. Listening never changes what a player does.

use super::{filter::ModelFilter, record::Kind};
use crate::{
    asset::{model::Model, tables::Tables},
    error::{Error, Result},
};
use serde::{Deserialize, Serialize};

/// A choice of records, by name, so that it serves every model. [`Crowd::add_listener`](crate::Crowd::add_listener) turns it into a [`Listener`].
///
/// ```
/// use throng::{Kind, Listening};
///
/// let out_of_earshot = Listening::everything().mute_track("Audio");
/// let far_off = Listening::nothing().hear("Attack", "Hit").hear_kind(Kind::Finished);
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[must_use]
pub struct Listening {
    /// A bit for each [`Kind`].
    pub(crate) kinds: u32,
    pub(crate) muted_tracks: Vec<String>,
    /// Pairs of clip and event, heard whatever else is said.
    pub(crate) chosen: Vec<(String, String)>,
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
    pub(crate) fn check<'a>(&self, models: impl Iterator<Item = &'a Model> + Clone) -> Result<()> {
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
