//! `takes_from`, `only_clips` and `[without]`: which of other files' takes and markup a sidecar wants.

use super::logic::Logic;
use crate::{Origin, import::toml::Node};
use toml_edit::Value;

/// An item of `takes_from`.
pub(in crate::import) struct TakesFrom {
    /// A path or a glob.
    pub files: String,
    pub name_after_file: bool,
    pub origin: Origin,
}

pub(super) fn takes_from(node: Node) -> Option<TakesFrom> {
    if !node.is_table() {
        return Some(TakesFrom { files: node.string()?, name_after_file: false, origin: node.origin() });
    }
    let table = node.table("an item of \"takes_from\"", &["files", "name_after_file"])?;
    let name_after_file = table.flag("name_after_file");
    let (files, origin) = table.need("files", Node::located)?;
    Some(TakesFrom { files, name_after_file, origin })
}

pub(in crate::import) struct OnlyClips {
    /// The clips to keep, besides those that the same file has a `[[clip]]` for.
    pub names: Vec<(String, Origin)>,
    pub origin: Origin,
}

pub(super) fn only_clips(node: Node) -> Option<OnlyClips> {
    let names = match node.value() {
        Some(Value::Boolean(only)) => only.value().then(Vec::new)?,
        Some(Value::String(_) | Value::Array(_)) => node.items().into_iter().filter_map(Node::located).collect(),
        _ => return node.expected("true, false or a list of clips' names"),
    };
    Some(OnlyClips { names, origin: node.origin() })
}

/// A name under `[without]`.
pub(in crate::import) struct Unwanted {
    /// `clip`, or one of [`Logic::KEYS`].
    pub kind: &'static str,
    pub name: String,
    pub origin: Origin,
}

pub(super) fn without(node: Node) -> Option<Vec<Unwanted>> {
    let kinds = [&["clip"], Logic::KEYS].concat();
    let table = node.table("[without]", &kinds)?;
    let of_kind = |kind| table.list(kind, |name| Some(Unwanted { kind, name: name.string()?, origin: name.origin() }));
    Some(kinds.into_iter().flat_map(of_kind).collect())
}

/// What `mirror` says of all clips. A table with only `pairs` says nothing, and leaves that to an included file.
pub(super) fn mirror_all(mirror: Node) -> Option<bool> {
    let all = if mirror.is_table() { mirror.entries()?.into_iter().find(|entry| entry.key == "all")? } else { mirror };
    all.value()?.as_bool()
}
