//! The payload types that a game knows, and what they make of raw data: upgrade it, check it, mirror it.

use super::{
    Fields, Footstep, MirrorRule, Pattern, Payload, RawPayload, Subject, SyncKey, SyncRule, hash,
    raw::{RESERVED, fields_of},
    shape::{Fit, Shape},
    stored, trace,
};
use crate::{Error, Result};
use serde_json::Value;
use std::{
    any::{Any, TypeId},
    collections::BTreeMap,
    sync::{Arc, LazyLock},
};

/// A payload as its Rust type.
pub(super) type Typed = Arc<dyn Any + Send + Sync>;

/// The payload types that a game knows, by name. Content is loaded through one.
///
/// A payload of a type that is not here loads as raw data: patterns match it, but polling by type doesn't find it.
#[derive(Clone, Debug)]
pub struct Registry {
    pub(super) types: BTreeMap<String, Arc<PayloadType>>,
}

/// What a [`Registry`] knows of one type.
#[derive(Debug)]
pub struct PayloadType {
    pub(super) name: String,
    pub(super) version: u32,
    pub(super) editable: bool,
    pub(super) shape: Shape,
    pub(super) sync: Option<SyncRule>,
    pub(super) mirror: MirrorRule,
    /// `None` for a type that came from a schema.
    pub(super) rust: Option<RustType>,
}

#[derive(Debug)]
pub(super) struct RustType {
    pub id: TypeId,
    upgrade: fn(u32, &mut Fields) -> Result<(), String>,
    decode: fn(&Fields) -> Result<Typed, String>,
    encode: fn(&Typed) -> Option<Fields>,
    pub equal: fn(&Typed, &Typed) -> bool,
    pub bucket: fn(&Typed) -> u64,
}

fn decode<T: Payload>(fields: &Fields) -> Result<Typed, String> {
    let value = serde_path_to_error::deserialize::<_, T>(fields).or_else(|error| {
        // serde_json reads a unit struct from null only.
        let unit = fields.is_empty().then(|| T::deserialize(Value::Null).ok()).flatten();
        unit.ok_or_else(|| match error.path().iter().len() {
            0 => error.inner().to_string(),
            _ => format!("field {:?}: {}", error.path().to_string(), error.inner()),
        })
    });
    Ok(Arc::new(value?))
}

impl PayloadType {
    /// The name that content knows it by.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its present version.
    pub fn version(&self) -> u32 {
        self.version
    }

    /// Whether editors may offer it.
    pub fn is_editable(&self) -> bool {
        self.editable
    }

    /// The names of its fields, in the order of their declaration.
    pub fn fields(&self) -> impl Iterator<Item = &str> {
        self.shape.fields().iter().map(|field| field.name.as_str())
    }

    fn of<T: Payload>() -> PayloadType {
        let rust = RustType {
            id: TypeId::of::<T>(),
            upgrade: T::upgrade,
            decode: decode::<T>,
            encode: |value| fields_of(value.downcast_ref::<T>()?).ok(),
            equal: |a, b| a.downcast_ref::<T>() == b.downcast_ref::<T>(),
            bucket: |value| value.downcast_ref().map_or(0, T::bucket),
        };
        let mut shape = match trace::shape_of::<T>() {
            Shape::Null => Shape::Struct(Vec::new()),
            shape => shape,
        };
        // The defaults are what the type fills in when it is given only what it requires.
        let least = trace::sample(&shape);
        let filled = least.as_object().and_then(|least| (rust.encode)(&decode::<T>(least).ok()?));
        if let (Shape::Struct(fields), Some(mut filled)) = (&mut shape, filled) {
            for field in fields.iter_mut().filter(|field| !field.required) {
                field.default = filled.remove(&field.name).filter(|value| !value.is_null());
            }
        }
        let (name, version, editable) = (T::NAME.into(), T::VERSION, T::EDITABLE);
        PayloadType { name, version, editable, shape, sync: T::sync(), mirror: T::mirror(), rust: Some(rust) }
    }

    /// Checks the definition, and writes the values in it in their normal form.
    fn tidy(&mut self) -> Result<(), String> {
        RawPayload::new(&self.name).with_version(self.version).check_form()?;
        if !matches!(self.shape, Shape::Struct(_) | Shape::Map(_) | Shape::Any) {
            return Err("it must be a struct with named fields, or a unit struct".into());
        }
        if let Shape::Struct(fields) = &mut self.shape {
            for field in fields {
                if RESERVED.contains(&field.name.as_str()) {
                    return Err(format!("a field can't be called {:?}; use #[serde(rename)]", field.name));
                }
                field.default.take_if(|value| field.shape.conform(value, "", Fit::Payload).is_err());
            }
        }
        for name in self.sync.iter().flat_map(|rule| &rule.fields) {
            self.shape.check_field(name).map_err(|why| format!("in its sync rule, {why}"))?;
        }
        let mut swapped: Vec<(&str, &Value)> = Vec::new();
        for swap in &mut self.mirror.swaps {
            let (name, context) = (swap.field.as_str(), |why| format!("in its mirror rule, {why}"));
            self.shape.check_field(name).map_err(context)?;
            for value in &mut swap.pair {
                self.shape.member(name).conform(value, name, Fit::Payload).map_err(context)?;
                if swapped.iter().any(|other| other.0 == name && hash::same(other.1, value)) {
                    return Err(context(format!("field {name:?} swaps {value} twice")));
                }
                swapped.push((name, value));
            }
        }
        Ok(())
    }

    /// Brings data up to this version and into its normal form, and reads it as the Rust type if there is one.
    fn settle(&self, raw: &mut RawPayload) -> Result<Option<Typed>, String> {
        let (written, known) = (raw.version, self.version);
        if written > known {
            return Err(format!("field \"version\" is {written}, but the newest version known here is {known}"));
        }
        let Some(rust) = &self.rust else {
            // Only the game has the upgrade hook, so older data goes through as it is.
            return if written < known { Ok(()) } else { self.shape.conform_fields(&mut raw.fields, "", Fit::Payload) }
                .map(|()| None);
        };
        for from in written..known {
            (rust.upgrade)(from, &mut raw.fields)
                .map_err(|why| format!("it can't be upgraded from version {from}: {why}"))?;
        }
        raw.version = known;
        let checked = self.shape.conform_fields(&mut raw.fields, "", Fit::Payload);
        let typed = checked.and_then(|()| (rust.decode)(&raw.fields)).map_err(|why| match written < known {
            true => format!("{why} (it was upgraded from version {written} to {known})"),
            false => why,
        })?;
        // The type's own spelling fills in what a shape can't know, such as the defaults of a nested struct.
        if let Some(mut own) = (rust.encode)(&typed)
            && self.shape.conform_fields(&mut own, "", Fit::Payload).is_ok()
            && (rust.decode)(&own).is_ok_and(|again| (rust.equal)(&again, &typed))
        {
            raw.fields = own;
        }
        Ok(Some(typed))
    }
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

    /// What is suspect about a payload that loads without an error.
    pub(crate) fn warning(&self, payload: &RawPayload) -> Option<String> {
        let name = payload.type_name();
        match self.get(name) {
            Some(known) => (known.rust.is_none() && payload.version < known.version).then(|| {
                let (written, present) = (payload.version, known.version);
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

    pub(super) fn insert(&mut self, mut new: PayloadType) -> Result<(), String> {
        new.tidy()?;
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

    pub(super) fn read(&self, payload: &RawPayload, mirrored: bool) -> Result<(RawPayload, Option<Typed>), String> {
        let name = payload.type_name();
        let context = |why: String| format!("payload {name:?}: {why}");
        let settle = |raw: &mut RawPayload| self.get(&raw.type_name).map_or(Ok(None), |known| known.settle(raw));
        payload.check_form().map_err(context)?;
        let mut raw = payload.clone();
        let typed = settle(&mut raw).map_err(context)?;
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
        let typed = settle(&mut raw).map_err(|why| context(format!("mirrored, as {:?}, {why}", raw.type_name)))?;
        Ok((raw, typed))
    }

    /// The key of a payload that has been through [`Registry::read`].
    pub(super) fn key_of(&self, raw: &RawPayload) -> SyncKey {
        let rule = self.get(&raw.type_name).and_then(|known| known.sync.as_ref());
        SyncKey(rule.unwrap_or(&SyncRule::by_type()).key(&raw.type_name, &raw.fields))
    }

    /// Whether the type, or the one that it swaps with, has a sync rule: a marker must still be one when mirrored.
    pub(super) fn declares_sync(&self, name: &str) -> bool {
        let partner = self.get(name).and_then(|known| known.mirror.partner.as_deref());
        self.types().filter(|known| known.sync.is_some()).any(|known| {
            known.name == name || Some(known.name.as_str()) == partner || known.mirror.partner.as_deref() == Some(name)
        })
    }
}
