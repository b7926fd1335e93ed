//! What a payload's fields may hold, and the check of data against that.
//!
//! A shape comes from a Rust type or from a schema, so the game and the tools refuse the same data in the same words.

use super::fields::{Fields, as_typed, is_open, whole};
use crate::error::nearest;
use serde_json::Value;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Shape {
    /// Only the Rust type can tell.
    Any,
    Null,
    Bool,
    Whole {
        min: i64,
        max: u64,
    },
    F32,
    F64,
    Text,
    Char,
    Optional(Box<Shape>),
    List(Box<Shape>),
    Tuple(Vec<Shape>),
    Map(Box<Shape>),
    Struct(Vec<Field>),
    /// A variant without data is written as its name, and one with data as a table with its name for the only key.
    Enum(Vec<(String, Option<Shape>)>),
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Field {
    pub name: String,
    pub aliases: Vec<String>,
    pub shape: Shape,
    pub required: bool,
    pub default: Option<Value>,
}

/// Whether data must be complete, or is a pattern, which may leave anything open.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fit {
    Payload,
    Pattern,
}

impl Shape {
    /// The shape of a value that is not null.
    pub fn present(&self) -> &Shape {
        if let Shape::Optional(inner) = self { inner.present() } else { self }
    }

    pub fn element(&self, index: usize) -> &Shape {
        match self {
            Shape::List(item) => item,
            Shape::Tuple(items) => items.get(index).unwrap_or(&Shape::Any),
            _ => &Shape::Any,
        }
    }

    pub fn member(&self, name: &str) -> &Shape {
        let found = match self {
            Shape::Map(value) => Some(&**value),
            Shape::Struct(fields) => fields.iter().find(|field| field.name == name).map(|field| &field.shape),
            Shape::Enum(variants) => {
                variants.iter().find(|variant| variant.0 == name).and_then(|variant| variant.1.as_ref())
            }
            _ => None,
        };
        found.unwrap_or(&Shape::Any)
    }

    /// Checks the fields of a table, and writes them in their one normal form: defaults filled in, aliases replaced,
    /// and each number as its field's kind. `path` is the table's own, empty at the top.
    pub fn conform_fields(&self, given: &mut Fields, path: &str, fit: Fit) -> Result<(), String> {
        let Shape::Struct(fields) = self else {
            return given
                .iter_mut()
                .try_for_each(|(name, value)| self.member(name).conform(value, &join(path, name), fit));
        };
        for field in fields {
            for alias in &field.aliases {
                if given.remove(alias).is_some_and(|value| given.insert(field.name.clone(), value).is_some()) {
                    return Err(format!("field {:?} is given twice, once as {alias:?}", join(path, &field.name)));
                }
            }
        }
        if let Some(name) = given.keys().find(|name| fields.iter().all(|field| field.name != **name)) {
            return Err(self.unknown_field(path, name));
        }
        for field in fields {
            let path = join(path, &field.name);
            match given.get_mut(&field.name) {
                Some(value) => {
                    field.shape.conform(value, &path, fit)?;
                    if value.is_null() && !field.required && field.default.is_none() {
                        given.remove(&field.name);
                    }
                }
                None if fit == Fit::Pattern => {}
                None if field.required => {
                    return Err(format!("field {path:?} is missing; it must be {}", field.shape.describe()));
                }
                None => given.extend(field.default.clone().map(|value| (field.name.clone(), value))),
            }
        }
        Ok(())
    }

    /// Checks that a rule can name this field.
    pub fn check_field(&self, name: &str) -> Result<(), String> {
        match self {
            Shape::Struct(fields) if fields.iter().all(|field| field.name != name) => Err(self.unknown_field("", name)),
            _ => Ok(()),
        }
    }

    pub fn fields(&self) -> &[Field] {
        if let Shape::Struct(fields) = self { fields } else { &[] }
    }

    fn unknown_field(&self, path: &str, name: &str) -> String {
        let names = || self.fields().iter().map(|field| field.name.as_str());
        let advice = match nearest(name, names()) {
            Some(nearest) => format!("did you mean {nearest:?}?"),
            None if self.fields().is_empty() => "it has no fields".into(),
            None => format!("the fields are {}", quoted(names())),
        };
        format!("there is no field {:?}; {advice}", join(path, name))
    }

    pub fn conform(&self, value: &mut Value, path: &str, fit: Fit) -> Result<(), String> {
        if fit == Fit::Pattern && is_open(value) {
            return Ok(());
        }
        let fits = match (self, &mut *value) {
            (Shape::Any, _) | (Shape::Null | Shape::Optional(_), Value::Null) => true,
            (Shape::Bool, Value::Bool(_)) | (Shape::Text, Value::String(_)) => true,
            (Shape::Char, Value::String(text)) => text.chars().count() == 1,
            (Shape::Optional(inner), _) => return inner.conform(value, path, fit),
            (Shape::Whole { min, max }, Value::Number(number)) => {
                let whole = whole(number).filter(|whole| (i128::from(*min)..=i128::from(*max)).contains(whole));
                whole.and_then(serde_json::Number::from_i128).map(|whole| *number = whole).is_some()
            }
            (Shape::F32 | Shape::F64, Value::Number(number)) => {
                let held = number.as_f64().map(|x| if *self == Shape::F32 { as_typed(x as f32) } else { x });
                held.and_then(serde_json::Number::from_f64).map(|held| *number = held).is_some()
            }
            (Shape::Tuple(shapes), Value::Array(items)) if shapes.len() != items.len() => false,
            (Shape::List(_) | Shape::Tuple(_), Value::Array(items)) => {
                let mut items = items.iter_mut().enumerate();
                return items.try_for_each(|(at, item)| self.element(at).conform(item, &format!("{path}[{at}]"), fit));
            }
            (Shape::Map(_) | Shape::Struct(_), Value::Object(fields)) => return self.conform_fields(fields, path, fit),
            (Shape::Enum(variants), Value::String(name)) => variants.iter().any(|v| v.0 == *name && v.1.is_none()),
            (Shape::Enum(variants), Value::Object(fields))
                if fields.len() == 1 && variants.iter().any(|v| v.1.is_some() && fields.contains_key(&v.0)) =>
            {
                return self.conform_fields(fields, path, fit);
            }
            _ => false,
        };
        if fits { Ok(()) } else { Err(format!("field {path:?} is {value}; it must be {}", self.describe())) }
    }

    fn describe(&self) -> String {
        match self {
            Shape::Any => "given".into(),
            Shape::Null => "null".into(),
            Shape::Bool => "true or false".into(),
            Shape::Whole { min, max } => format!("a whole number from {min} to {max}"),
            Shape::F32 => "a number that fits an f32".into(),
            Shape::F64 => "a number".into(),
            Shape::Text => "a string".into(),
            Shape::Char => "a string of one character".into(),
            Shape::Optional(inner) => inner.describe(),
            Shape::List(_) => "a list".into(),
            Shape::Tuple(items) => format!("a list of {}", items.len()),
            Shape::Map(_) | Shape::Struct(_) => "a table".into(),
            Shape::Enum(variants) => {
                let written = |(name, data): &(String, Option<Shape>)| match data {
                    Some(_) => format!("{{ {name} = … }}"),
                    None => format!("{name:?}"),
                };
                format!("one of {}", variants.iter().map(written).collect::<Vec<_>>().join(", "))
            }
        }
    }
}

fn join(path: &str, name: &str) -> String {
    if path.is_empty() { name.into() } else { format!("{path}.{name}") }
}

fn quoted<'a>(names: impl Iterator<Item = &'a str>) -> String {
    names.map(|name| format!("{name:?}")).collect::<Vec<_>>().join(", ")
}
