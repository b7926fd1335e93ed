//! A registry as JSON Schema, and back.
//!
//! The schema validates a payload's one-table form. What JSON Schema has no word for (sync and mirror rules, the order
//! of fields, aliases) goes under `x-` keywords, which validators ignore.

use super::{
    declaration::MirrorRule,
    fields::{Fields, RESERVED},
    payload_type::PayloadType,
    shape::{Field, Shape},
};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

/// The version of the `x-` keywords.
const FORMAT: u64 = 1;

/// The text of the schema of these types.
pub(super) fn write<'a>(types: impl Iterator<Item = &'a PayloadType>) -> String {
    let mut schema = json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "Event payloads",
        "x-throng": FORMAT,
    });
    let entries: Vec<_> = types.map(write_type).collect();
    // `oneOf` may not be empty.
    match entries.is_empty() {
        true => schema["not"] = json!({}),
        false => schema["oneOf"] = entries.into(),
    }
    schema.sort_all_objects();
    format!("{schema:#}\n")
}

pub(super) fn write_type(known: &PayloadType) -> Value {
    let mut schema = write_shape(&known.shape);
    schema["title"] = json!(known.name);
    schema["type"] = json!("object");
    schema["properties"]["type"] = json!({ "const": known.name });
    schema["properties"]["version"] = json!({ "const": known.version });
    let mut required = RESERVED[..if known.version == 1 { 1 } else { 2 }].to_vec();
    required.extend(known.shape.fields().iter().filter(|field| field.required).map(|field| field.name.as_str()));
    schema["required"] = json!(required);
    schema["x-editable"] = json!(known.editable);
    if let Some(rule) = &known.sync {
        schema["x-sync"] = json!(rule);
    }
    if known.mirror != MirrorRule::new() {
        schema["x-mirror"] = json!(known.mirror);
    }
    schema
}

fn write_shape(shape: &Shape) -> Value {
    match shape {
        Shape::Any => json!({}),
        Shape::Null => json!({ "type": "null" }),
        Shape::Bool => json!({ "type": "boolean" }),
        Shape::Whole { min, max } => json!({ "type": "integer", "minimum": min, "maximum": max }),
        Shape::F32 => json!({ "type": "number", "format": "float" }),
        Shape::F64 => json!({ "type": "number" }),
        Shape::Text => json!({ "type": "string" }),
        Shape::Char => json!({ "type": "string", "minLength": 1, "maxLength": 1 }),
        Shape::Optional(inner) => json!({ "anyOf": [write_shape(inner), { "type": "null" }] }),
        Shape::List(item) => json!({ "type": "array", "items": write_shape(item) }),
        Shape::Tuple(items) => {
            let mut schema = json!({ "type": "array", "minItems": items.len(), "maxItems": items.len() });
            if !items.is_empty() {
                schema["prefixItems"] = items.iter().map(write_shape).collect();
            }
            schema
        }
        Shape::Map(value) => json!({ "type": "object", "additionalProperties": write_shape(value) }),
        Shape::Struct(fields) => json!({
            "type": "object",
            "properties": fields.iter().map(|field| (field.name.clone(), write_field(field))).collect::<Fields>(),
            "required": fields.iter().filter(|field| field.required).map(|field| &field.name).collect::<Vec<_>>(),
            "additionalProperties": false,
            "x-order": fields.iter().map(|field| &field.name).collect::<Vec<_>>(),
        }),
        Shape::Enum(variants) if variants.iter().all(|variant| variant.1.is_none()) => {
            json!({ "type": "string", "enum": variants.iter().map(|variant| &variant.0).collect::<Vec<_>>() })
        }
        Shape::Enum(variants) => json!({ "oneOf": variants.iter().map(write_variant).collect::<Vec<_>>() }),
    }
}

fn write_field(field: &Field) -> Value {
    let mut schema = write_shape(&field.shape);
    if let Some(default) = &field.default {
        schema["default"] = default.clone();
    }
    if !field.aliases.is_empty() {
        schema["x-aliases"] = json!(field.aliases);
    }
    schema
}

fn write_variant((name, data): &(String, Option<Shape>)) -> Value {
    let Some(data) = data else { return json!({ "const": name }) };
    json!({ "type": "object", "properties": { name: write_shape(data) }, "required": [name], "additionalProperties": false })
}

/// A schema's entries, one for each type.
pub(super) fn entries(text: &str) -> Result<Vec<Value>, String> {
    let schema: Value = serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|why| why.to_string())?;
    match schema["x-throng"].as_u64() {
        Some(FORMAT) => {}
        Some(format) => {
            return Err(format!("it is of format {format}, and this version of throng reads format {FORMAT}"));
        }
        None => return Err("it has no \"x-throng\" key; export it with Registry::to_schema".into()),
    }
    Ok(keyword(&schema, "oneOf")?.unwrap_or_default())
}

pub(super) fn type_name(entry: &Value) -> Result<&str, &'static str> {
    entry["properties"]["type"]["const"].as_str().ok_or("an entry of \"oneOf\" names no type")
}

fn keyword<T: DeserializeOwned>(schema: &Value, key: &str) -> Result<Option<T>, String> {
    schema.get(key).map(|value| T::deserialize(value).map_err(|why| format!("{key:?}: {why}"))).transpose()
}

pub(super) fn read_type(name: &str, schema: &Value) -> Result<PayloadType, String> {
    let mut shape = read_shape(schema)?;
    if let Shape::Struct(fields) = &mut shape {
        fields.retain(|field| !RESERVED.contains(&field.name.as_str()));
    }
    Ok(PayloadType {
        name: name.into(),
        version: keyword(&schema["properties"]["version"], "const")?.unwrap_or(1),
        editable: keyword(schema, "x-editable")?.unwrap_or(true),
        shape,
        sync: keyword(schema, "x-sync")?,
        mirror: keyword(schema, "x-mirror")?.unwrap_or_default(),
        rust: None,
    })
}

fn read_shape(schema: &Value) -> Result<Shape, String> {
    let list = |key: &str| schema[key].as_array().map(Vec::as_slice);
    if let Some([inner, null]) = list("anyOf")
        && null["type"] == "null"
    {
        return Ok(Shape::Optional(read_shape(inner)?.into()));
    }
    if let Some(variants) = list("oneOf") {
        return variants.iter().map(read_variant).collect::<Result<_, _>>().map(Shape::Enum);
    }
    if let Some(names) = keyword::<Vec<String>>(schema, "enum")? {
        return Ok(Shape::Enum(names.into_iter().map(|name| (name, None)).collect()));
    }
    Ok(match keyword::<String>(schema, "type")?.as_deref() {
        None => Shape::Any,
        Some("null") => Shape::Null,
        Some("boolean") => Shape::Bool,
        Some("integer") => Shape::Whole {
            min: keyword(schema, "minimum")?.unwrap_or(i64::MIN),
            max: keyword(schema, "maximum")?.unwrap_or(u64::MAX),
        },
        Some("number") if schema["format"] == "float" => Shape::F32,
        Some("number") => Shape::F64,
        Some("string") if schema["maxLength"] == 1 => Shape::Char,
        Some("string") => Shape::Text,
        Some("array") if list("prefixItems").is_some() || schema["maxItems"] == 0 => {
            Shape::Tuple(list("prefixItems").unwrap_or_default().iter().map(read_shape).collect::<Result<_, _>>()?)
        }
        Some("array") => Shape::List(read_shape(&schema["items"])?.into()),
        Some("object") if schema["additionalProperties"] == false => Shape::Struct(read_fields(schema)?),
        Some("object") => Shape::Map(read_shape(&schema["additionalProperties"])?.into()),
        Some(other) => return Err(format!("{other:?} is not a JSON Schema type")),
    })
}

fn read_fields(schema: &Value) -> Result<Vec<Field>, String> {
    let required: Vec<String> = keyword(schema, "required")?.unwrap_or_default();
    let order: Vec<String> = keyword(schema, "x-order")?.unwrap_or_default();
    let mut fields = Vec::new();
    for (name, schema) in schema["properties"].as_object().into_iter().flatten() {
        let context = |why| format!("field {name:?}: {why}");
        fields.push(Field {
            name: name.clone(),
            aliases: keyword(schema, "x-aliases").map_err(context)?.unwrap_or_default(),
            shape: read_shape(schema).map_err(context)?,
            required: required.contains(name),
            default: schema.get("default").cloned(),
        });
    }
    fields.sort_by_cached_key(|field| order.iter().position(|name| *name == field.name).unwrap_or(usize::MAX));
    Ok(fields)
}

fn read_variant(schema: &Value) -> Result<(String, Option<Shape>), String> {
    if let Some(name) = keyword(schema, "const")? {
        return Ok((name, None));
    }
    match <[Field; 1]>::try_from(read_fields(schema)?) {
        Ok([field]) => Ok((field.name, Some(field.shape))),
        Err(_) => Err("each entry of a field's \"oneOf\" must be a name, or a table with one key".into()),
    }
}
