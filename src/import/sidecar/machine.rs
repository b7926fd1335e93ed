//! `[[machine]]`, with its states, transitions and conditions.

use super::{clip, payload};
use crate::{
    Easing,
    author::{Compare, Condition, MachineSource, Plays, State, Transition},
    import::toml::Node,
};

const EASINGS: &[(&str, Easing)] =
    &[("linear", Easing::Linear), ("in", Easing::In), ("out", Easing::Out), ("smooth", Easing::Smooth)];
const COMPARISONS: [(&str, Compare); 6] = [
    ("above", Compare::Greater),
    ("below", Compare::Less),
    ("at_least", Compare::AtLeast),
    ("at_most", Compare::AtMost),
    ("equals", Compare::Equal),
    ("not_equals", Compare::NotEqual),
];

pub(super) fn machine(node: Node) -> Option<MachineSource> {
    let table = node.table("a machine", &["name", "layer", "initial", "state", "transition"])?;
    Some(MachineSource {
        layer: table.read("layer", Node::string),
        initial: table.read("initial", Node::string),
        states: table.list("state", state),
        transitions: table.list("transition", transitions).concat(),
        origin: table.origin(),
        name: table.need("name", Node::name)?,
    })
}

fn state(node: Node) -> Option<State> {
    let playing = ["name", "clip", "blend", "empty", "mode", "laps", "mirror", "random_phase", "entry"];
    let pacing = ["speed", "speed_param", "ignores_player_speed"];
    let table = node.table("a state", &[&playing[..], &pacing].concat())?;
    let name = table.need("name", Node::name);
    let empty = table.flag("empty");
    let named = table.one_of(if empty { &["clip", "blend", "empty"] } else { &["clip", "blend"] });
    let plays = match named {
        _ if empty => None,
        Some(node) if node.key == "blend" => node.string().map(Plays::Blend),
        Some(node) if node.is_list() => Some(Plays::OneOf(table.list("clip", Node::string))),
        Some(node) => node.string().map(Plays::Clip),
        None => name.clone().map(Plays::Clip),
    };
    Some(State {
        plays: plays.unwrap_or(Plays::Nothing),
        mode: clip::mode(&table),
        speed: table.read("speed", speed).unwrap_or(1.0),
        speed_param: table.read("speed_param", Node::string),
        ignores_player_speed: table.flag("ignores_player_speed"),
        mirrored: table.flag("mirror"),
        random_phase: table.flag("random_phase"),
        entry: table.flag("entry"),
        origin: table.origin(),
        name: name?,
    })
}

fn speed(node: Node) -> Option<f32> {
    match node.value().is_some_and(toml_edit::Value::is_str) {
        true => node.error("\"speed\" must be a number; a parameter's name goes in \"speed_param\""),
        false => node.float(),
    }
}

/// One transition for each state that this one leaves.
fn transitions(node: Node) -> Option<Vec<Transition>> {
    let table = node.table("a transition", &["from", "to", "fade", "easing", "sync", "when"])?;
    let sources = table.list("from", Node::string);
    let transition = Transition {
        from: None,
        fade: table.read("fade", Node::number).unwrap_or(0.0),
        easing: table.read("easing", |easing| easing.choice(EASINGS)).unwrap_or_default(),
        synced: table.flag("sync"),
        conditions: table.list("when", conditions).concat(),
        origin: table.origin(),
        to: table.need("to", Node::string)?,
    };
    match table.get("from") {
        None => Some(vec![transition]),
        Some(from) if from.items().is_empty() => from.error("\"from\" is empty; leave it out to mean any state"),
        Some(from) if sources.len() * transition.conditions.len() > crate::asset::format::data::MAX_ITEMS => {
            from.error("this transition has too many states in \"from\" for its conditions")
        }
        Some(_) => {
            Some(sources.into_iter().map(|from| Transition { from: Some(from), ..transition.clone() }).collect())
        }
    }
}

fn conditions(node: Node) -> Option<Vec<Condition>> {
    let comparisons = COMPARISONS.map(|(key, _)| key);
    let others = ["param", "trigger", "event", "finished", "laps", "played", "left", "has_clip"];
    let table = node.table("a condition", &[&others[..], &comparisons].concat())?;
    let compares = comparisons.iter().any(|key| table.get(key).is_some());
    let param = if compares { table.need("param", Node::string) } else { None };
    let condition = |node: &Node| match node.key {
        "param" if compares => None,
        "param" => node.error(format!("\"param\" needs a comparison beside it: one of {}", comparisons.join(", "))),
        "trigger" => node.string().map(Condition::Trigger),
        "event" => payload::pattern(*node).map(|raw| Condition::Event(raw.into())),
        "finished" if node.flag()? => Some(Condition::Finished),
        "finished" => node.error("\"finished\" can only be true"),
        "laps" => node.count(1).map(Condition::Laps),
        "played" => node.number().map(Condition::Played),
        "left" => node.number().map(Condition::Left),
        "has_clip" => node.string().map(Condition::HasClip),
        key => {
            let (&(_, compare), value) = (COMPARISONS.iter().find(|(known, _)| *known == key)?, node.float()?);
            Some(Condition::Param(param.clone()?, compare, value))
        }
    };
    Some(table.entries().iter().filter_map(condition).collect())
}
