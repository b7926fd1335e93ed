//! An event's `data`, and the patterns that transitions wait for.

use crate::{
    RawPayload,
    import::toml::{Node, object},
    payload::RawPattern,
};

pub(super) fn payload(node: Node) -> Option<RawPayload> {
    if !node.is_table() {
        return node.expected("a list of tables such as { type = \"Footstep\", foot = \"left\" }");
    }
    RawPayload::from_json(node.json()?).map_or_else(|error| node.error(error.to_string()), Some)
}

/// An event's name, or a table of what it must match.
pub(super) fn pattern(node: Node) -> Option<RawPattern> {
    if !node.is_table() {
        return Some(RawPattern { name: Some(node.string()?), ..RawPattern::default() });
    }
    let table = node.table("an event pattern", &["name", "track", "data"])?;
    let data = match table.list("data", Some)[..] {
        [] => Vec::new(),
        [data] => data.entries()?,
        [_, second, ..] => return second.error("a pattern's \"data\" describes one payload"),
    };
    let (types, fields): (Vec<_>, Vec<_>) = data.into_iter().partition(|entry| entry.key == "type");
    if let Some(version) = fields.iter().find(|field| field.key == "version") {
        return version.error("a pattern has no \"version\": it matches payloads after they are upgraded");
    }
    Some(RawPattern {
        name: table.read("name", Node::string),
        track: table.read("track", Node::string),
        type_name: types.first().and_then(|name| name.string()),
        fields: object(fields),
    })
}
