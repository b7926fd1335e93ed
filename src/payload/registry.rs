//! The payload types that a game knows, and what they make of raw data: upgrade it, check it, mirror it.

use super::{
    declaration::{MirrorRule, Payload, SyncRule},
    id::SyncKey,
    pattern::Pattern,
    payload_type::{PayloadType, Typed},
    raw::RawPayload,
    schema,
    shape::{Fit, Shape},
    shipped::{Footstep, Subject},
    stored,
};
use crate::error::{Error, Result};
use std::{
    any::TypeId,
    collections::BTreeMap,
    sync::{Arc, LazyLock},
};

/// The payload types that a game knows, by name. Content is loaded through one.
///
/// A payload of a type that is not here loads as raw data: patterns match it, but polling by type doesn't find it.
#[derive(Clone, Debug)]
pub struct Registry {
    types: BTreeMap<String, Arc<PayloadType>>,
}

impl Default for Registry {
    fn default() -> Registry {
        static SHIPPED: LazyLock<Registry> = LazyLock::new(|| {
            Registry::empty()
                .with::<Footstep>()
                .and_then(Registry::with::<Subject>)
                .expect("the shipped types are valid")
        });
        SHIPPED.clone()
    }
}

impl Registry {
    /// A registry of [`Footstep`] and [`Subject`].
    pub fn new() -> Registry {
        Registry::default()
    }

    /// A registry of no types, for a game that wants the shipped types' names for its own.
    pub fn empty() -> Registry {
        Registry { types: BTreeMap::new() }
    }

    /// Adds a type, in place of any that a schema gave for its name. Fails if another Rust type has the name, or if the
    /// type's rules don't fit its fields.
    pub fn register<T: Payload>(&mut self) -> Result<()> {
        let result = match self.types.get(T::NAME).and_then(|known| known.rust.as_ref()) {
            Some(rust) if rust.id == TypeId::of::<T>() => Ok(()),
            Some(_) => Err("another Rust type is registered under that name".into()),
            None => self.insert(PayloadType::of::<T>()),
        };
        result.map_err(|why| Error::Invalid(format!("payload type {:?} can't be registered: {why}", T::NAME)))
    }

    /// [`Registry::register`], for chaining.
    pub fn with<T: Payload>(mut self) -> Result<Registry> {
        self.register::<T>().map(|()| self)
    }

    /// The types, in the order of their names.
    pub fn types(&self) -> impl Iterator<Item = &PayloadType> {
        self.types.values().map(|known| &**known)
    }

    /// The type with this name.
    pub fn get(&self, name: &str) -> Option<&PayloadType> {
        self.types.get(name).map(|known| &**known)
    }

    /// A payload as a player would fire it: upgraded, checked, with its defaults filled in, and mirrored on request.
    pub fn resolve(&self, payload: &RawPayload, mirrored: bool) -> Result<RawPayload> {
        self.read(payload, mirrored).map(|(raw, _)| raw).map_err(Error::Invalid)
    }

    /// A payload's sync key, in a clip that plays as authored or mirrored.
    pub fn sync_key(&self, payload: &RawPayload, mirrored: bool) -> Result<SyncKey> {
        self.resolve(payload, mirrored).map(|raw| self.key_of(&raw))
    }

    /// Checks that a pattern's fields are those of its type, if that is registered. A pattern that fails can never match.
    pub fn check_pattern(&self, pattern: &Pattern) -> Result<()> {
        let pattern = pattern.raw();
        let name = pattern.type_name.as_deref().unwrap_or_default();
        let shape = self.get(name).map_or(&Shape::Any, |known| &known.shape);
        stored::check_depth(&pattern.fields)
            .and_then(|()| shape.conform_fields(&mut pattern.fields.clone(), "", Fit::Pattern))
            .map_err(|why| Error::Invalid(format!("pattern of payload {name:?}: {why}")))
    }

    /// The registry as the text of a JSON Schema (draft 2020-12), for `--schema` and for editors.
    pub fn to_schema(&self) -> String {
        schema::write(self.types())
    }

    /// The registry that [`Registry::to_schema`] wrote this text from, without the game's Rust types.
    ///
    /// It checks, syncs and mirrors payloads as the game's own does. It can't upgrade, so it passes data of an older
    /// version unchecked.
    pub fn from_schema(text: &str) -> Result<Registry> {
        Registry::read_schema(text).map_err(|why| Error::Invalid(format!("the payload schema can't be read: {why}")))
    }

    fn read_schema(text: &str) -> Result<Registry, String> {
        let mut registry = Registry::empty();
        let shipped = Registry::new();
        for entry in schema::entries(text)? {
            let name = schema::type_name(&entry)?;
            if registry.get(name).is_some() {
                return Err(format!("type {name:?} is in it twice"));
            }
            let inserted = schema::read_type(name, &entry).and_then(|new| registry.insert(new));
            inserted.map_err(|why| format!("type {name:?}: {why}"))?;
            // Where the game uses a shipped type, the tools have the Rust type too.
            if let Some(same) = shipped.types.get(name).filter(|known| schema::write_type(known) == entry) {
                registry.types.insert(name.into(), same.clone());
            }
        }
        Ok(registry)
    }

    /// What is suspect about a payload that loads without an error.
    pub(crate) fn warning(&self, payload: &RawPayload) -> Option<String> {
        let name = payload.type_name();
        match self.get(name) {
            Some(known) => (known.rust.is_none() && payload.version < known.version).then(|| {
                let written = payload.version;
                let present = known.version;
                format!(
                    "payload {name:?} is of version {written}, which only the game can upgrade and check; \
                     if it has the fields of version {present}, add version = {present}"
                )
            }),
            None => {
                let slip = |other: &&str| {
                    name.len() < 64 && strsim::damerau_levenshtein(&name.to_lowercase(), &other.to_lowercase()) <= 1
                };
                let meant = self.types().map(PayloadType::name).find(slip)?;
                Some(format!("payload type {name:?} is not registered; did you mean {meant:?}?"))
            }
        }
    }

    fn insert(&mut self, mut new: PayloadType) -> Result<(), String> {
        new.normalise()?;
        if let Some(partner) = &new.mirror.partner {
            let pair = [new.name.as_str(), partner];
            for other in self.types().filter(|other| other.name != new.name) {
                let Some(theirs) = other.mirror.partner.as_deref() else { continue };
                if pair.contains(&other.name.as_str()) != pair.contains(&theirs) {
                    return Err(format!("it swaps with {partner:?}, but {:?} swaps with {theirs:?}", other.name));
                }
            }
        }
        self.types.insert(new.name.clone(), new.into());
        Ok(())
    }

    /// The data of [`Registry::resolve`], and its Rust value if the type has one.
    pub(super) fn read(&self, payload: &RawPayload, mirrored: bool) -> Result<(RawPayload, Option<Typed>), String> {
        let name = payload.type_name();
        let context = |why: String| format!("payload {name:?}: {why}");
        let conform = |raw: &mut RawPayload| self.get(&raw.type_name).map_or(Ok(None), |known| known.conform(raw));
        payload.check_form().map_err(context)?;
        let mut raw = payload.clone();
        let typed = conform(&mut raw).map_err(context)?;
        if !mirrored {
            return Ok((raw, typed));
        }
        // Either type of a pair can declare the rule for both.
        let own = self.get(name).filter(|known| known.mirror != MirrorRule::new());
        let other = self.types().find(|other| other.mirror.partner.as_deref() == Some(name));
        let Some(declarer) = own.or(other) else { return Ok((raw, typed)) };
        declarer.mirror.swap_values(&mut raw.fields);
        if let Some(partner) = own.and_then(|own| own.mirror.partner.as_ref()).or(other.map(|other| &other.name)) {
            raw.type_name.clone_from(partner);
            if self.get(name).is_some_and(|known| known.version == raw.version) {
                raw.version = self.get(partner).map_or(raw.version, PayloadType::version);
            }
        }
        let typed = conform(&mut raw).map_err(|why| context(format!("mirrored, as {:?}, {why}", raw.type_name)))?;
        Ok((raw, typed))
    }

    /// The key of a payload that has been through [`Registry::read`].
    pub(super) fn key_of(&self, raw: &RawPayload) -> SyncKey {
        let rule = self.get(&raw.type_name).and_then(|known| known.sync.as_ref());
        SyncKey(rule.unwrap_or(&SyncRule::by_type()).key(&raw.type_name, &raw.fields))
    }

    /// Whether the type, or the one that it swaps with, has a sync rule: a marker must still be one when mirrored.
    pub(crate) fn declares_sync(&self, name: &str) -> bool {
        let partner = self.get(name).and_then(|known| known.mirror.partner.as_deref());
        self.types().filter(|known| known.sync.is_some()).any(|known| {
            known.name == name || Some(known.name.as_str()) == partner || known.mirror.partner.as_deref() == Some(name)
        })
    }
}
