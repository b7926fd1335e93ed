//! JSON fields in a binary format that doesn't describe itself.
//!
//! They are stored as a flat list of tokens, keys sorted. Unlike JSON text that keeps every bit of a float, and unlike
//! a recursive enum it lets the reader bound the nesting before it recurses.

use super::fields::Fields;
use serde::{Deserialize, Serialize};
use serde_json::{Number, Value};

/// How deep lists and tables may nest in a field.
pub(super) const MAX_DEPTH: usize = 32;

// A `RawPayload`'s binary serde form, which later releases keep: new variants go last.
#[derive(Serialize, Deserialize)]
pub(crate) enum Token {
    Null,
    Bool(bool),
    Unsigned(u64),
    Negative(i64),
    Float(f64),
    Text(String),
    /// This many values follow.
    List(usize),
    /// This many keys follow, each a `Text` and then a value.
    Table(usize),
}

pub(super) fn check_depth(fields: &Fields) -> Result<(), String> {
    fn fits(value: &Value, room: usize) -> bool {
        match value {
            Value::Array(items) => room > 0 && items.iter().all(|item| fits(item, room - 1)),
            Value::Object(fields) => room > 0 && fields.values().all(|value| fits(value, room - 1)),
            _ => true,
        }
    }
    match fields.iter().find(|(_, value)| !fits(value, MAX_DEPTH)) {
        Some((name, _)) => Err(format!("field {name:?} nests more than {MAX_DEPTH} deep")),
        None => Ok(()),
    }
}

pub(crate) fn flatten(fields: &Fields) -> Vec<Token> {
    let mut tokens = Vec::new();
    push_table(fields, &mut tokens);
    tokens
}

fn push_table(fields: &Fields, tokens: &mut Vec<Token>) {
    // Any crate in a build can turn on serde_json's `preserve_order`, and that must not change a pack's bytes.
    let mut sorted: Vec<_> = fields.iter().collect();
    sorted.sort_by_key(|(name, _)| *name);
    tokens.push(Token::Table(sorted.len()));
    for (name, value) in sorted {
        tokens.push(Token::Text(name.clone()));
        push_value(value, tokens);
    }
}

fn push_value(value: &Value, tokens: &mut Vec<Token>) {
    match value {
        Value::Null => tokens.push(Token::Null),
        Value::Bool(flag) => tokens.push(Token::Bool(*flag)),
        Value::Number(number) => {
            let whole = number.as_u64().map(Token::Unsigned).or(number.as_i64().map(Token::Negative));
            tokens.push(whole.or(number.as_f64().map(Token::Float)).unwrap_or(Token::Null));
        }
        Value::String(text) => tokens.push(Token::Text(text.clone())),
        Value::Array(items) => {
            tokens.push(Token::List(items.len()));
            for item in items {
                push_value(item, tokens);
            }
        }
        Value::Object(fields) => push_table(fields, tokens),
    }
}

pub(crate) fn rebuild(tokens: Vec<Token>) -> Result<Fields, String> {
    let mut tokens = tokens.into_iter();
    match (take_value(&mut tokens, MAX_DEPTH + 1), tokens.next()) {
        (Some(Value::Object(fields)), None) => Ok(fields),
        _ => Err("a payload's fields are malformed".into()),
    }
}

fn take_value(tokens: &mut std::vec::IntoIter<Token>, room: usize) -> Option<Value> {
    Some(match tokens.next()? {
        Token::Null => Value::Null,
        Token::Bool(flag) => flag.into(),
        Token::Unsigned(number) => number.into(),
        Token::Negative(number) => number.into(),
        Token::Float(number) => Number::from_f64(number)?.into(),
        Token::Text(text) => text.into(),
        Token::List(count) => {
            let room = room.checked_sub(1)?;
            Value::Array((0..count).map(|_| take_value(tokens, room)).collect::<Option<_>>()?)
        }
        Token::Table(count) => {
            let room = room.checked_sub(1)?;
            let entry = |_| match tokens.next()? {
                Token::Text(name) => Some((name, take_value(tokens, room)?)),
                _ => None,
            };
            Value::Object((0..count).map(entry).collect::<Option<_>>()?)
        }
    })
}
