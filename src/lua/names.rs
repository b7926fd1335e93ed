//! Checks that some model of the crowd has the names in a filter. A misspelt one would otherwise just never match.
//!
//! Scripts pass the same few names in every frame, and a crowd can have thousands of models. So the model in which a
//! name was found is remembered, and is searched first the next time. It is searched, and not trusted, because the host
//! may have reloaded it or lent another crowd.

use crate::{Crowd, Error, Model, ModelId, RawPayload, Result};
use mlua::Lua;
use std::collections::HashMap;

#[derive(Clone, Copy)]
pub(super) enum NameKind {
    Event,
    Track,
    PayloadType,
}

impl NameKind {
    fn label(self) -> &'static str {
        match self {
            NameKind::Event => "event",
            NameKind::Track => "track",
            NameKind::PayloadType => "payload type",
        }
    }

    fn names_in(self, model: &Model) -> Box<dyn Iterator<Item = &str> + '_> {
        let events = model.clips().flat_map(|clip| clip.events());
        match self {
            NameKind::Event => Box::new(events.map(|event| event.name())),
            NameKind::Track => Box::new(events.map(|event| event.track())),
            NameKind::PayloadType => Box::new(events.flat_map(|event| event.raw_payloads()).map(RawPayload::type_name)),
        }
    }
}

/// For each [`NameKind`], the model that each name was last found in. It is kept in the Lua state.
#[derive(Default)]
struct FoundIn([HashMap<String, ModelId>; 3]);

/// The empty name, which matches anything, always passes.
pub(super) fn check(lua: &Lua, crowd: &Crowd, kind: NameKind, name: &str) -> Result<()> {
    if name.is_empty() {
        return Ok(());
    }
    let has_name = |model: &Model| kind.names_in(model).any(|other| other == name);
    let last = lua.app_data_ref::<FoundIn>().and_then(|found| found.0[kind as usize].get(name).copied());
    if last.and_then(|id| crowd.model_with_id(id)).is_some_and(has_name) {
        return Ok(());
    }
    let Some(model) = crowd.models().find(|model| has_name(model)) else {
        let known = crowd.models().flat_map(|model| kind.names_in(model));
        return Err(Error::not_found("the crowd", kind.label(), name, known));
    };
    if let Some(mut found) = lua.app_data_mut::<FoundIn>() {
        found.0[kind as usize].insert(name.to_owned(), model.id());
    }
    Ok(())
}

/// Gives a Lua state its memory for [`check`].
pub(super) fn add_to(lua: &Lua) {
    // This fails while the host borrows any of its own app data, and then every check searches all the models.
    let _ = lua.try_set_app_data(FoundIn::default());
}
