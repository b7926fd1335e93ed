//! Patterns: descriptions of events with parts left open.
//!
//! A pattern is hashed when it is made and an event when it is loaded, so matching compares numbers only, and a pattern
//! works on models that are loaded after it.

use super::{
    declaration::Payload,
    fields::{Fields, fields_of},
    hash,
    id::EventId,
    loaded::LoadedPayload,
};
use crate::error::{Error, Result};
use serde_json::Value;

/// A [`Pattern`] as data, which is how sidecars and packs hold it. `None` and the empty string match anything.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct RawPattern {
    /// The event's name.
    pub name: Option<String>,
    /// The event's track.
    pub track: Option<String>,
    /// The name of the type of one of its payloads.
    pub type_name: Option<String>,
    /// Fields of that same payload.
    pub fields: Fields,
}

/// Matches events by name, track and payload. Make it once, and filter with it every frame.
///
/// Whatever is absent, `None` or an empty string matches anything; 0 and `false` match only themselves. Numbers compare
/// by value, so 1 matches 1.0, and 0.8 matches an `f32` field that was written as 0.8.
///
/// ```
/// use throng::{Footstep, Pattern, Subject};
///
/// let left_steps = Pattern::of::<Footstep>().field("foot", "left");
/// let any_sound = Pattern::like(&Subject::new("Sound", ""))?.track("Audio");
/// # Ok::<(), throng::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Pattern {
    name: Option<EventId>,
    track: Option<EventId>,
    type_name: Option<EventId>,
    leaves: Box<[[u64; 2]]>,
    raw: RawPattern,
}

impl Pattern {
    /// Matches every event.
    pub fn any() -> Pattern {
        Pattern::default()
    }

    /// Matches events with a payload of type `T`.
    pub fn of<T: Payload>() -> Pattern {
        Pattern::of_type(T::NAME)
    }

    /// Matches events with a payload of the type with this name, registered or not.
    pub fn of_type(type_name: impl Into<String>) -> Pattern {
        RawPattern { type_name: Some(type_name.into()), ..RawPattern::default() }.into()
    }

    /// Matches events with a payload like `value`, whose empty strings and `None`s match anything. Fails if the value
    /// doesn't serialize as named fields.
    pub fn like<T: Payload>(value: &T) -> Result<Pattern> {
        let fields = fields_of(value).map_err(|why| Error::Invalid(format!("payload {:?}: {why}", T::NAME)))?;
        Ok(RawPattern { type_name: Some(T::NAME.into()), fields, ..RawPattern::default() }.into())
    }

    /// The event must have this name.
    #[must_use]
    pub fn named(self, name: impl Into<String>) -> Pattern {
        RawPattern { name: Some(name.into()), ..self.raw }.into()
    }

    /// The event must be on this track.
    #[must_use]
    pub fn track(self, track: impl Into<String>) -> Pattern {
        RawPattern { track: Some(track.into()), ..self.raw }.into()
    }

    /// The payload must have this value in this field. [`Registry::check_pattern`](crate::Registry::check_pattern)
    /// finds a misspelt one.
    #[must_use]
    pub fn field(mut self, name: impl Into<String>, value: impl Into<Value>) -> Pattern {
        self.raw.fields.insert(name.into(), value.into());
        self.raw.into()
    }

    /// The pattern as data.
    pub(crate) fn raw(&self) -> &RawPattern {
        &self.raw
    }

    pub(crate) fn from_raw(raw: &RawPattern) -> Pattern {
        raw.clone().into()
    }

    /// One payload must have both the type and all of the fields.
    #[inline]
    pub(crate) fn matches(&self, name: EventId, track: EventId, payloads: &[LoadedPayload]) -> bool {
        self.name.is_none_or(|wanted| wanted == name)
            && self.track.is_none_or(|wanted| wanted == track)
            && (self.type_name.is_none() && self.leaves.is_empty()
                || payloads.iter().any(|payload| payload.matches(self.type_name, &self.leaves)))
    }
}

impl From<RawPattern> for Pattern {
    fn from(raw: RawPattern) -> Pattern {
        let id = |name: &Option<String>| name.as_deref().filter(|name| !name.is_empty()).map(EventId::new);
        let leaves = hash::pattern_leaves(&raw.fields);
        Pattern { name: id(&raw.name), track: id(&raw.track), type_name: id(&raw.type_name), leaves, raw }
    }
}
