//! A payload as plain data, which is how sidecars and packs hold it.

use super::{
    declaration::Payload,
    fields::{Fields, RESERVED, fields_of, whole},
    stored,
};
use crate::error::{Error, Result};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::Value;
use std::fmt;

/// A payload as data: a type's name, the version of that type that it was written for, and fields.
///
/// In JSON and TOML it is one table, `{ type = "Sound", version = 2, cue = "rifle" }`. Without `version` it is of
/// version 1.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RawPayload {
    pub(super) type_name: String,
    pub(super) version: u32,
    pub(super) fields: Fields,
    /// Why the value that it was made from has no fields. Source data reports its faults when it is built.
    fault: Option<String>,
}

impl RawPayload {
    /// A payload of version 1 of this type, with no fields yet.
    pub fn new(type_name: impl Into<String>) -> RawPayload {
        RawPayload { type_name: type_name.into(), version: 1, fields: Fields::new(), fault: None }
    }

    /// The data of a Rust value. If the value doesn't serialize as named fields, building or resolving says so.
    pub fn of<T: Payload>(value: &T) -> RawPayload {
        let empty = RawPayload::new(T::NAME).with_version(T::VERSION);
        match fields_of(value) {
            Ok(fields) => RawPayload { fields, ..empty },
            Err(why) => RawPayload { fault: Some(why), ..empty },
        }
    }

    /// Reads the one-table form.
    pub fn from_json(table: Value) -> Result<RawPayload> {
        let invalid = |why: String| Err(Error::Invalid(why));
        let Value::Object(mut fields) = table else {
            return invalid(format!("a payload is a table such as {{ type = \"Footstep\" }}, not {table}"));
        };
        let type_name = match fields.remove("type") {
            Some(Value::String(name)) if !name.is_empty() => name,
            Some(other) => return invalid(format!("a payload's \"type\" must be the name of a type, not {other}")),
            None => return invalid("a payload needs a \"type\", such as type = \"Footstep\"".into()),
        };
        let given = fields.remove("version").unwrap_or(1.into());
        match given.as_number().and_then(whole).map(u32::try_from) {
            Some(Ok(version @ 1..)) => Ok(RawPayload { type_name, version, fields, fault: None }),
            _ => invalid(format!("payload {type_name:?}: \"version\" must be a whole number from 1 up, not {given}")),
        }
    }

    /// The one-table form. Version 1 is left out.
    pub fn to_json(&self) -> Value {
        let mut table = Fields::from_iter([("type".to_owned(), self.type_name.clone().into())]);
        if self.version != 1 {
            table.insert("version".into(), self.version.into());
        }
        table.extend(self.fields.clone());
        table.into()
    }

    /// Sets a field.
    #[must_use]
    pub fn with(mut self, field: impl Into<String>, value: impl Into<Value>) -> RawPayload {
        self.fields.insert(field.into(), value.into());
        self
    }

    /// Sets the version of the type that the fields were written for.
    #[must_use]
    pub fn with_version(self, version: u32) -> RawPayload {
        RawPayload { version, ..self }
    }

    /// Replaces all its fields.
    pub(crate) fn with_fields(self, fields: Fields) -> RawPayload {
        RawPayload { fields, ..self }
    }

    /// The stable name of its type.
    pub fn type_name(&self) -> &str {
        &self.type_name
    }

    /// The version of the type that it was written for.
    pub fn version(&self) -> u32 {
        self.version
    }

    /// Its fields.
    pub fn fields(&self) -> &Fields {
        &self.fields
    }

    /// What has to hold whatever the type, so that the payload can be stored and read back.
    pub(super) fn check_form(&self) -> Result<(), String> {
        if let Some(why) = &self.fault {
            return Err(why.clone());
        }
        if self.type_name.is_empty() {
            return Err("the name of its type is empty".into());
        }
        if self.version == 0 {
            return Err("its version is 0, but versions start at 1".into());
        }
        if let Some(name) = RESERVED.iter().find(|name| self.fields.contains_key(**name)) {
            return Err(format!("a field can't be called {name:?}"));
        }
        stored::check_depth(&self.fields)
    }
}

impl<T: Payload> From<T> for RawPayload {
    fn from(value: T) -> RawPayload {
        RawPayload::of(&value)
    }
}

/// Reads as `Sound { cue: "rifle", volume: 0.8 }`.
impl fmt::Display for RawPayload {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.type_name)?;
        if self.version != 1 {
            write!(f, " v{}", self.version)?;
        }
        for (at, (name, value)) in self.fields.iter().enumerate() {
            write!(f, "{} {name}: {value}", if at == 0 { " {" } else { "," })?;
        }
        f.write_str(if self.fields.is_empty() { "" } else { " }" })
    }
}

// Games store this form themselves, so later releases keep it.
impl Serialize for RawPayload {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            self.to_json().serialize(serializer)
        } else {
            (&self.type_name, self.version, stored::flatten(&self.fields)).serialize(serializer)
        }
    }
}

impl<'de> Deserialize<'de> for RawPayload {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<RawPayload, D::Error> {
        if deserializer.is_human_readable() {
            RawPayload::from_json(Value::deserialize(deserializer)?).map_err(de::Error::custom)
        } else {
            let (type_name, version, tokens) = Deserialize::deserialize(deserializer)?;
            Ok(RawPayload {
                type_name,
                version,
                fields: stored::rebuild(tokens).map_err(de::Error::custom)?,
                fault: None,
            })
        }
    }
}
