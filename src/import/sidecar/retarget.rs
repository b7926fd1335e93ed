//! `[retarget]`, and a clip's `retarget`.

use crate::{
    author::{JointPair, Retarget},
    import::toml::Node,
};
use toml_edit::Value;

/// The model's setting, or a clip's.
pub(super) fn retarget(node: Node) -> Option<Retarget> {
    if let Some(enabled) = node.value().and_then(Value::as_bool) {
        return Some(Retarget { enabled, ..Retarget::default() });
    }
    if !node.is_table() {
        return node.expected("true, false or { pairs, ignore }");
    }
    let table = node.table("[retarget]", &["enabled", "pairs", "ignore"])?;
    let ignore_all = table.get("ignore").and_then(Node::value).and_then(Value::as_bool);
    // Joints' names stay as they are written.
    let name = |name: Node| name.text().map(str::to_owned);
    Some(Retarget {
        enabled: table.read("enabled", Node::flag).unwrap_or(true),
        pairs: table.list("pairs", pair),
        ignore: if ignore_all.is_some() { Vec::new() } else { table.list("ignore", name) },
        ignore_all: ignore_all.unwrap_or(false),
    })
}

fn pair(node: Node) -> Option<JointPair> {
    let (own, other) = node.pair("a list of [own joint, other file's joint] pairs", Node::reference)?;
    Some(JointPair::new(own, other).origin(node.origin()))
}
