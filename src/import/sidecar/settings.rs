//! `[mirror]`, `[root_motion]`, `[feet]`, `[reduced]` and `[tolerance]`.

use crate::{
    author::{Axis, Feet, FootSource, Mirror, Reduced, RootMotionSource, Tolerance},
    import::toml::{MISPLACED, Node},
};
use toml_edit::Value;

pub(super) fn mirror(node: Node) -> Option<Mirror> {
    if let Some(all) = node.value().and_then(Value::as_bool) {
        return Some(Mirror { all, origin: node.origin(), ..Mirror::default() });
    }
    let table = node.table("[mirror]", &["all", "axis", "pairs"])?;
    Some(Mirror {
        all: table.flag("all"),
        axis: table.read("axis", |axis| axis.choice(&[("x", Axis::X), ("y", Axis::Y), ("z", Axis::Z)])),
        pairs: table.list("pairs", |pair| pair.pair("a list of [joint, joint] pairs", Node::reference)),
        origin: table.origin(),
    })
}

/// The model's setting, or a clip's.
pub(super) fn root_motion(node: Node) -> Option<RootMotionSource> {
    if let Some(on) = node.value().and_then(Value::as_bool) {
        return Some(if on { RootMotionSource::ground() } else { RootMotionSource::none() }.origin(node.origin()));
    }
    if !node.is_table() {
        return node.expected("true, false or { axes, joint, keep_offset }");
    }
    let table = node.table("[root_motion]", &["axes", "joint", "keep_offset"])?;
    let axes = match table.get("axes") {
        Some(_) => table.list("axes", |axis| axis.choice(&["x", "y", "z", "yaw"].map(|name| (name, name)))),
        None => vec!["x", "z"],
    };
    let [x, y, z, yaw] = ["x", "y", "z", "yaw"].map(|axis| axes.contains(&axis));
    let joint = table.read("joint", Node::reference);
    let keep_offset = table.read("keep_offset", Node::flag);
    Some(RootMotionSource { joint, x, y, z, yaw, keep_offset, origin: table.origin() })
}

/// `false` gives `None`, as a fault does.
pub(super) fn feet(node: Node) -> Option<Feet> {
    if let Some(on) = node.value().and_then(Value::as_bool) {
        return on.then(|| Feet::humanoid().origin(node.origin()));
    }
    if !node.is_table() {
        return node.expected("true, false or a table such as { left = \"foot.L\", right = \"foot.R\" }");
    }
    let foot = |foot: Node| {
        // A foot can have any name, so `fps = 30` here would be one on joint 30.
        if node.has_captured(foot.key) {
            return foot.error(format!("{:?} is not a foot; {MISPLACED}", foot.key));
        }
        let joints = foot.items().into_iter().map(Node::reference).collect::<Option<Vec<_>>>()?;
        Some(FootSource::new(foot.key, joints).origin(foot.origin()))
    };
    Some(Feet { named: node.entries()?.into_iter().filter_map(foot).collect(), origin: node.origin() })
}

pub(super) fn reduced(node: Node) -> Option<Reduced> {
    let table = node.table("[reduced]", &["keep", "drop"])?;
    let [keep, drop] = ["keep", "drop"].map(|key| table.list(key, Node::reference));
    Some(Reduced { keep, drop, origin: table.origin() })
}

pub(super) fn tolerance(node: Node) -> Option<Tolerance> {
    let table = node.table("[tolerance]", &["distance", "shell", "morph"])?;
    let usual = Tolerance::default();
    Some(Tolerance {
        distance: table.read("distance", Node::float).unwrap_or(usual.distance),
        shell: table.read("shell", Node::float).unwrap_or(usual.shell),
        morph: table.read("morph", Node::float).unwrap_or(usual.morph),
        origin: table.origin(),
    })
}
