//! Hashes of JSON values, for patterns and sync keys.
//!
//! A value is flattened into *leaves*: one hash for each scalar, list and table in it, covering both its path and its
//! content. A pattern matches a payload when each of its leaves is among the payload's.
//!
//! Sync keys go into the fingerprints that snapshots store, so a change to [`digest`] is a new format.

use super::{
    fields::{Fields, as_typed, is_open, whole},
    shape::Shape,
};
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// Extends a hash by `bytes`. The tag keeps `1`, `"1"` and `[1]` apart.
fn chain(hash: u64, tag: u8, bytes: &[u8]) -> u64 {
    xxh3_64_with_seed(bytes, xxh3_64_with_seed(&[tag], hash))
}

fn member(path: u64, name: &str) -> u64 {
    chain(path, b'.', name.as_bytes())
}

fn element(path: u64, index: usize) -> u64 {
    chain(path, b'[', &(index as u64).to_le_bytes())
}

/// The leaf of the value itself, leaving out what is inside a list or table.
fn leaf(path: u64, value: &Value) -> u64 {
    match value {
        Value::Null => chain(path, b'0', &[]),
        Value::Bool(flag) => chain(path, b'b', &[u8::from(*flag)]),
        Value::String(text) => chain(path, b's', text.as_bytes()),
        Value::Array(items) => chain(path, b'a', &(items.len() as u64).to_le_bytes()),
        Value::Object(_) => chain(path, b'o', &[]),
        Value::Number(number) => match whole(number) {
            Some(whole) => chain(path, b'i', &whole.to_le_bytes()),
            None => {
                let x = number.as_f64().unwrap_or_default();
                let x = if f64::from(x as f32) == x { as_typed(x as f32) } else { x };
                chain(path, b'd', &x.to_le_bytes())
            }
        },
    }
}

/// The leaf of a number that is held in an `f32` field. Adding 0 turns −0 into 0.
fn narrow_leaf(path: u64, value: &Value) -> Option<u64> {
    value.as_f64().map(|x| chain(path, b'f', &(x as f32 + 0.0).to_le_bytes()))
}

/// Calls `visit` with the path and shape of `value` and of everything inside it.
fn walk(path: u64, value: &Value, shape: &Shape, visit: &mut impl FnMut(u64, &Value, &Shape)) {
    let shape = shape.present();
    visit(path, value, shape);
    match value {
        Value::Array(items) => {
            for (at, item) in items.iter().enumerate() {
                walk(element(path, at), item, shape.element(at), visit);
            }
        }
        Value::Object(fields) => walk_fields(path, fields, shape, visit),
        _ => {}
    }
}

fn walk_fields(path: u64, fields: &Fields, shape: &Shape, visit: &mut impl FnMut(u64, &Value, &Shape)) {
    for (name, value) in fields {
        // A value is under each of its field's names, because a pattern can't know which is the real one.
        let field = shape.fields().iter().find(|field| field.name == *name);
        for alias in field.iter().flat_map(|field| &field.aliases).chain([name]) {
            walk(member(path, alias), value, shape.member(name), visit);
        }
    }
}

/// A payload's leaves, sorted.
pub(super) fn payload_leaves(fields: &Fields, shape: &Shape) -> Box<[u64]> {
    let mut leaves = Vec::new();
    walk_fields(0, fields, shape, &mut |path, value, shape| {
        let narrow = if *shape == Shape::F32 { narrow_leaf(path, value) } else { None };
        leaves.push(narrow.unwrap_or_else(|| leaf(path, value)));
    });
    leaves.sort_unstable();
    leaves.into()
}

/// A pattern's leaves. A pattern doesn't know the fields' types, so each leaf comes in both forms that a payload can
/// have it in.
pub(super) fn pattern_leaves(fields: &Fields) -> Box<[[u64; 2]]> {
    let mut leaves = Vec::new();
    walk_fields(0, fields, &Shape::Any, &mut |path, value, _| {
        if !is_open(value) {
            let exact = leaf(path, value);
            leaves.push([exact, narrow_leaf(path, value).unwrap_or(exact)]);
        }
    });
    leaves.into()
}

/// One hash of a name and some values, in order.
pub(super) fn digest<'a>(name: &str, values: impl IntoIterator<Item = &'a Value>) -> u64 {
    // Leaves carry their paths, so a sum loses nothing, and the order of a table's keys doesn't matter.
    let root = member(0, name);
    let mut sum = root;
    for (at, value) in values.into_iter().enumerate() {
        walk(element(root, at), value, &Shape::Any, &mut |path, value, _| sum = sum.wrapping_add(leaf(path, value)));
    }
    sum
}

/// Whether two values are equal, counting 1 and 1.0 as one number.
pub(super) fn same(a: &Value, b: &Value) -> bool {
    digest("", [a]) == digest("", [b])
}
