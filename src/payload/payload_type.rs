//! One registered payload type: its definition, and how it upgrades and checks data.

use super::{
    declaration::{MirrorRule, Payload, SyncRule},
    fields::{Fields, RESERVED, fields_of},
    hash,
    raw::RawPayload,
    shape::{Fit, Shape},
    trace,
};
use serde_json::Value;
use std::{
    any::{Any, TypeId},
    sync::Arc,
};

/// A payload as its Rust type.
pub(super) type Typed = Arc<dyn Any + Send + Sync>;

/// What a [`Registry`](crate::Registry) knows of one type.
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

    pub(super) fn of<T: Payload>() -> PayloadType {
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
        PayloadType {
            name: T::NAME.into(),
            version: T::VERSION,
            editable: T::EDITABLE,
            shape,
            sync: T::sync(),
            mirror: T::mirror(),
            rust: Some(rust),
        }
    }

    /// Checks the definition, and writes the values in it in their normal form.
    pub(super) fn normalise(&mut self) -> Result<(), String> {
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
            let name = swap.field.as_str();
            let context = |why| format!("in its mirror rule, {why}");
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
    pub(super) fn conform(&self, raw: &mut RawPayload) -> Result<Option<Typed>, String> {
        let written = raw.version;
        let known = self.version;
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
