//! `[[clip]]` and `[[clip.event]]`.

use super::{payload, retarget::retarget, settings};
use crate::{
    Mode, Origin, Problem, Role,
    author::{ClipSource, Cut, EventSource, Moment, Reference, Retarget, TakeRef},
    import::{
        problems::did_you_mean,
        toml::{Node, Table},
    },
};
use std::collections::HashSet;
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
    "speed",
    "additive",
    "event",
    "without_events",
];
const EVENT_KEYS: &[&str] = &["name", "frame", "time", "until_frame", "until", "track", "survives_fade", "data"];
const MODES: &[(&str, Mode)] = &[("loop", Mode::Loop), ("once", Mode::Once), ("ping-pong", Mode::PingPong)];
const ROLES: &[(&str, Role)] =
    &[("required", Role::Required), ("optional", Role::Optional), ("disabled", Role::Disabled)];

/// A `[[clip]]` as it is written. It is a clip of its own, or amends an included clip of its name.
pub(in crate::import) struct Clip {
    pub source: ClipSource,
    /// The other file that holds its take, if one does.
    pub file: Option<(String, Origin)>,
    /// That file's index among the model's lenders, once it has been read.
    pub lender: Option<usize>,
    /// It adds to the sidecar's setting.
    pub retarget: Option<(Retarget, Origin)>,
    without_events: Vec<(String, Origin)>,
    /// The keys that it gives.
    keys: Vec<(String, Origin)>,
}

impl Clip {
    pub(super) fn new(source: ClipSource) -> Clip {
        Clip { source, file: None, lender: None, retarget: None, without_events: Vec::new(), keys: Vec::new() }
    }

    /// Changes what this one's keys say in an included clip, and keeps the rest.
    pub fn amend(self, base: &mut ClipSource) {
        let Clip { source: new, without_events, keys, .. } = self;
        for (key, _) in &keys {
            match key.as_str() {
                "frames" | "seconds" => base.cut = new.cut,
                "fps" | "frame_count" => {
                    base.fps = new.fps;
                    base.frame_count = new.frame_count;
                }
                "trim" => base.trim = new.trim,
                "close_loop" => base.close_loop = new.close_loop,
                "mode" | "laps" => base.mode = new.mode,
                "role" => base.role = new.role,
                "sync_track" => base.sync_track.clone_from(&new.sync_track),
                "mirror" => base.mirror = new.mirror,
                "root_motion" => base.root_motion.clone_from(&new.root_motion),
                "speed" => base.ground_speed = new.ground_speed,
                "additive" => base.additive.clone_from(&new.additive),
                "event" if new.events.is_empty() => base.events.clear(),
                _ => {}
            }
        }
        // A clip has one line to be blamed at. These keys can't be at fault, or have lines of their own.
        let blameless =
            ["name", "mode", "laps", "trim", "mirror", "root_motion", "retarget", "event", "without_events"];
        if keys.iter().any(|(key, _)| !blameless.contains(&key.as_str())) {
            base.origin = new.origin;
        }
        let replaced = new.events.iter().map(|event| &event.name);
        let dropped: HashSet<_> = replaced.chain(without_events.iter().map(|(name, _)| name)).collect();
        base.events.retain(|event| !dropped.contains(&event.name));
        base.events.extend(new.events);
    }

    /// An error for each name in `without_events` that is not an event of the clip that it amends.
    pub fn missing_events(&self, base: &ClipSource) -> impl Iterator<Item = Problem> {
        let names = || base.events.iter().map(|event| event.name.as_str());
        let missing = self.without_events.iter().filter(move |(name, _)| !names().any(|known| known == name));
        missing.map(move |(name, origin)| {
            let hint = did_you_mean(name, names());
            Problem::error(origin, format!("clip {:?} has no included event {name:?}{hint}", base.name))
        })
    }
}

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
        ground_speed: table.read("speed", Node::float),
        origin: table.origin(),
        ..ClipSource::new("")
    };
    let file = table.read("file", Node::located);
    let retarget = table.read("retarget", |node| Some((retarget(node)?, node.origin())));
    let without_events = table.list("without_events", Node::located);
    let source = ClipSource { name: table.need("name", Node::name)?, ..source };
    Some(Clip { file, retarget, without_events, keys: table.keys(), ..Clip::new(source) })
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
