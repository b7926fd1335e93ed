//! `[[clip]]` and `[[clip.event]]`.

use super::{Clip, payload, retarget::retarget, settings};
use crate::{
    Mode, Role,
    author::{ClipSource, Cut, EventSource, Moment, Reference, TakeRef},
    import::toml::{Node, Table},
};
use toml_edit::Value;

const CLIP_KEYS: &[&str] = &[
    "name",
    "file",
    "retarget",
    "take",
    "frames",
    "seconds",
    "fps",
    "frame_count",
    "trim",
    "close_loop",
    "mode",
    "laps",
    "role",
    "sync_track",
    "mirror",
    "root_motion",
    "additive",
    "event",
];
const EVENT_KEYS: &[&str] = &["name", "frame", "time", "until_frame", "until", "track", "survives_fade", "data"];
const MODES: &[(&str, Mode)] = &[("loop", Mode::Loop), ("once", Mode::Once), ("ping-pong", Mode::PingPong)];
const ROLES: &[(&str, Role)] =
    &[("required", Role::Required), ("optional", Role::Optional), ("disabled", Role::Disabled)];

pub(super) fn clip(node: Node) -> Option<Clip> {
    let table = node.table("a clip", CLIP_KEYS)?;
    table.one_of(&["fps", "frame_count"]);
    let source = ClipSource {
        take: table.read("take", take).unwrap_or_default(),
        cut: table.one_of(&["frames", "seconds"]).and_then(cut).unwrap_or_default(),
        fps: table.read("fps", Node::positive),
        frame_count: table.read("frame_count", |count| count.count(1)),
        trim: table.flag("trim"),
        close_loop: table.flag("close_loop"),
        mode: mode(&table).unwrap_or_default(),
        role: table.read("role", |role| role.choice(ROLES)),
        events: table.list("event", event),
        sync_track: table.read("sync_track", Node::string),
        additive: table.read("additive", additive),
        mirror: table.read("mirror", Node::flag),
        root_motion: table.read("root_motion", settings::root_motion),
        origin: table.origin(),
        ..ClipSource::new("")
    };
    let file = table.read("file", Node::located);
    let retarget = table.read("retarget", |node| Some((retarget(node)?, node.origin())));
    Some(Clip { source: ClipSource { name: table.need("name", Node::name)?, ..source }, file, retarget })
}

fn take(node: Node) -> Option<TakeRef> {
    if node.value().is_some_and(Value::is_str) {
        node.string().map(TakeRef::from)
    } else {
        node.reference().map(TakeRef::from)
    }
}

fn cut(node: Node) -> Option<Cut> {
    match node.key {
        "frames" => node.pair("[first, last]", Node::number).map(|(first, last)| Cut::Frames(first, last)),
        _ => node.pair("[start, end]", Node::number).map(|(start, end)| Cut::Seconds(start, end)),
    }
}

/// The `mode` and `laps` of a clip, a blend or a state.
pub(super) fn mode(table: &Table) -> Option<Mode> {
    let mode = table.read("mode", |mode| mode.choice(MODES));
    let Some(laps) = table.get("laps") else { return mode };
    match mode {
        None | Some(Mode::Loop) => laps.count(1).map(Mode::Laps),
        Some(_) => laps.error("\"laps\" counts the laps of a loop, so it can't go with another \"mode\""),
    }
}

fn additive(node: Node) -> Option<Reference> {
    match node.value() {
        Some(Value::Boolean(on)) => on.value().then_some(Reference::FirstFrame),
        Some(Value::String(_)) => node.choice(&[("first-frame", Reference::FirstFrame), ("rest", Reference::Rest)]),
        _ if node.is_table() => {
            let table = node.table("an additive clip's reference", &["clip", "time"])?;
            let time = table.read("time", Node::number).unwrap_or(0.0);
            Some(Reference::Clip(table.need("clip", Node::string)?, time))
        }
        _ => node.expected("true, false, \"first-frame\", \"rest\" or { clip, time }"),
    }
}

fn event(node: Node) -> Option<EventSource> {
    let table = node.table("an event", EVENT_KEYS)?;
    let name = table.need("name", Node::name);
    let start = table.one_of(&["frame", "time"]).or_else(|| node.error("an event needs \"frame\" or \"time\""));
    let start = start.and_then(moment);
    Some(EventSource {
        end: table.one_of(&["until_frame", "until"]).and_then(moment),
        track: table.read("track", Node::string).unwrap_or_default(),
        survives_fade: table.flag("survives_fade"),
        payloads: table.list("data", payload::payload),
        origin: table.origin(),
        name: name?,
        start: start?,
    })
}

fn moment(node: Node) -> Option<Moment> {
    node.number().map(if node.key.ends_with("frame") { Moment::Frame } else { Moment::Time })
}
