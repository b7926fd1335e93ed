//! A payload's fields as JSON, and how the values in them are read.

use serde::Serialize;
use serde_json::{Number, Value};

/// A payload's fields, by name.
pub type Fields = serde_json::Map<String, Value>;

/// The keys that stand beside the fields when a payload is written as one table.
pub(super) const RESERVED: [&str; 2] = ["type", "version"];

/// A value's fields. A unit struct has none.
pub(super) fn fields_of(value: &impl Serialize) -> Result<Fields, String> {
    match serde_json::to_value(value) {
        Ok(Value::Object(fields)) => Ok(fields),
        Ok(Value::Null) => Ok(Fields::new()),
        Ok(other) => Err(format!("it must serialize as named fields, not as {other}")),
        Err(why) => Err(format!("it can't be serialized: {why}")),
    }
}

/// The number as an integer, if it is one, however it was written.
pub(super) fn whole(number: &Number) -> Option<i128> {
    let float = || number.as_f64().filter(|x| x.fract() == 0.0 && x.abs() < 1e30).map(|x| x as i128);
    number.as_i128().or_else(float)
}

/// The shortest decimal that gives this `f32`: 0.8, not the 0.800000011920929 that widening gives.
pub(super) fn as_typed(x: f32) -> f64 {
    x.to_string().parse().unwrap_or(f64::from(x))
}

/// Whether a pattern leaves this value open.
pub(super) fn is_open(value: &Value) -> bool {
    value.is_null() || value.as_str() == Some("")
}
