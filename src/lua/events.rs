//! The queue as Lua tables. Filtering happens in Rust, so a script pays only for the records that it asks for.

use super::{
    arguments::{Options, expected},
    lent::{Functions, with_queue},
    names::{self, NameKind},
};
use crate::{Crowd, EndReason, Event, Kind, Pattern, Player};
use mlua::{FromLua, IntoLua, Lua, Table, UserData, Value};
use serde_json::Value as Json;

const KINDS: [(&str, Kind); 11] = [
    ("event", Kind::Event),
    ("begin", Kind::Begin),
    ("end", Kind::End),
    ("looped", Kind::Looped),
    ("turned", Kind::Turned),
    ("finished", Kind::Finished),
    ("interrupted", Kind::Interrupted),
    ("entered", Kind::Entered),
    ("exited", Kind::Exited),
    ("folded-laps", Kind::FoldedLaps),
    ("folded-transitions", Kind::FoldedTransitions),
];

/// How many values a filter's fields may hold in all, which also ends a table that holds itself.
const MAX_VALUES: usize = 200;

#[derive(Default)]
struct Filter {
    kind: Option<Kind>,
    /// `None` also lets through the records that are not about an authored event.
    pattern: Option<Pattern>,
    type_name: Option<String>,
}

impl UserData for Filter {}

impl Filter {
    fn new(lua: &Lua, crowd: &Crowd, spec: Value) -> mlua::Result<Filter> {
        let spec = match spec {
            Value::Nil => return Ok(Filter::default()),
            Value::String(name) => Value::Table(lua.create_table_from([("name", name)])?),
            Value::Table(_) => spec,
            other => return Err(expected("an event's name or a filter", &other)),
        };
        let options = Options::from_lua(spec, lua)?;
        options.allow(&[&["name", "track", "type", "fields", "kind", "optional"]])?;
        let (name, track) = (options.get::<String>("name")?, options.get::<String>("track")?);
        let type_name = options.get::<String>("type")?;
        let mut pattern = type_name.as_ref().map_or_else(Pattern::any, Pattern::of_type);
        if let Some(name) = &name {
            pattern = pattern.named(name);
        }
        if let Some(track) = &track {
            pattern = pattern.track(track);
        }
        let mut room = MAX_VALUES;
        for field in options.get::<Table>("fields")?.iter().flat_map(Table::pairs::<String, Value>) {
            let (name, value) = field?;
            pattern = pattern.field(name, to_json(value, &mut room)?);
        }
        if !options.flag("optional")? {
            for (kind, name) in
                [(NameKind::Event, &name), (NameKind::Track, &track), (NameKind::PayloadType, &type_name)]
            {
                names::check(lua, crowd, kind, name.as_deref().unwrap_or_default())?;
            }
        }
        Ok(Filter {
            kind: options.choice("kind", &KINDS)?,
            pattern: Some(pattern).filter(|it| *it != Pattern::any()),
            type_name: type_name.filter(|name| !name.is_empty()),
        })
    }

    fn passes(&self, event: &Event<'_>) -> bool {
        self.kind.is_none_or(|kind| kind == event.kind())
            && self.pattern.as_ref().is_none_or(|pattern| event.info().is_some_and(|info| info.matches(pattern)))
    }
}

fn to_json(value: Value, room: &mut usize) -> mlua::Result<Json> {
    let too_big = || mlua::Error::runtime(format!("a filter's fields may hold {MAX_VALUES} values at most"));
    *room = room.checked_sub(1).ok_or_else(too_big)?;
    Ok(match value {
        Value::Boolean(flag) => flag.into(),
        Value::Integer(number) => number.into(),
        Value::Number(number) if number.is_finite() => number.into(),
        Value::String(text) => (*text.to_str()?).into(),
        Value::Table(list) if list.raw_len() > 0 => {
            list.sequence_values().map(|item| to_json(item?, room)).collect::<mlua::Result<_>>()?
        }
        Value::Table(table) => {
            let entry =
                |entry: mlua::Result<(String, Value)>| entry.and_then(|(key, value)| Ok((key, to_json(value, room)?)));
            Json::Object(table.pairs().map(entry).collect::<mlua::Result<_>>()?)
        }
        other => return Err(expected("a string, a finite number, a boolean or a table in a filter's fields", &other)),
    })
}

fn from_json(lua: &Lua, value: &Json) -> mlua::Result<Value> {
    match value {
        Json::Null => Ok(Value::Nil),
        Json::Bool(flag) => flag.into_lua(lua),
        // Above 2⁶³ an integer keeps its bits, as Lua's own do when they wrap.
        Json::Number(number) => match number.as_i64().or(number.as_u64().map(u64::cast_signed)) {
            Some(whole) => whole.into_lua(lua),
            None => number.as_f64().into_lua(lua),
        },
        Json::String(text) => text.as_str().into_lua(lua),
        Json::Array(items) => {
            items.iter().map(|item| from_json(lua, item)).collect::<mlua::Result<Vec<_>>>()?.into_lua(lua)
        }
        Json::Object(fields) => table_of(lua, fields).map(Value::Table),
    }
}

fn table_of(lua: &Lua, fields: &crate::Fields) -> mlua::Result<Table> {
    let table = lua.create_table_with_capacity(0, fields.len() + 1)?;
    fields.iter().try_for_each(|(name, value)| table.raw_set(name.as_str(), from_json(lua, value)?))?;
    Ok(table)
}

fn reason_name(reason: EndReason) -> &'static str {
    match reason {
        EndReason::Completed => "completed",
        EndReason::Finished => "finished",
        EndReason::Reversed => "reversed",
        EndReason::Seek => "seek",
        EndReason::Switch => "switch",
        EndReason::Stop => "stop",
        EndReason::Despawn => "despawn",
        EndReason::Muted => "muted",
        EndReason::Reload => "reload",
    }
}

fn record(lua: &Lua, crowd: &Crowd, event: Event<'_>, filter: &Filter) -> mlua::Result<Table> {
    let model = crowd.model_with_id(event.model());
    let table = lua.create_table_with_capacity(0, 16)?;
    table.raw_set("kind", KINDS.iter().find(|kind| kind.1 == event.kind()).map(|kind| kind.0))?;
    table.raw_set("player", event.player())?;
    table.raw_set("tag", event.tag().cast_signed())?;
    table.raw_set("name", event.name())?;
    table.raw_set("clip", event.clip_info().map(|clip| clip.name()))?;
    table.raw_set("machine", event.machine_info().map(|machine| machine.name()))?;
    table.raw_set("layer", model.and_then(|model| model.layers().nth(event.layer_index())).map(|(name, _)| name))?;
    table.raw_set("time", event.time().map(|time| time.seconds()))?;
    table.raw_set("moment", event.moment())?;
    table.raw_set("backward", event.is_backward())?;
    table.raw_set("mirrored", event.is_mirrored())?;
    table.raw_set("reason", event.end_reason().map(reason_name))?;
    table.raw_set("count", event.count())?;
    table.raw_set("track", event.info().map(|info| info.track()))?;
    let (payloads, mut first) = (lua.create_table()?, None);
    for raw in event.info().into_iter().flat_map(|info| info.raw_payloads()) {
        let payload = table_of(lua, raw.fields())?;
        payload.raw_set("type", raw.type_name())?;
        payloads.raw_push(&payload)?;
        first =
            first.or(Some(payload).filter(|_| filter.type_name.as_ref().is_none_or(|name| name == raw.type_name())));
    }
    table.raw_set("payload", first)?;
    table.raw_set("payloads", payloads)?;
    Ok(table)
}

fn poll(lua: &Lua, crowd: &Crowd, filter: &Filter, player: Option<Player>) -> mlua::Result<Table> {
    let found = lua.create_table()?;
    let add = |event: Event<'_>| {
        if filter.passes(&event) { found.raw_push(record(lua, crowd, event, filter)?) } else { Ok(()) }
    };
    with_queue(lua, |queue| match player {
        Some(player) => queue.of_player(player).try_for_each(add),
        None => queue.iter().try_for_each(add),
    })?;
    Ok(found)
}

pub(super) fn add_to(to: &Functions<'_>) -> mlua::Result<()> {
    to.add_query("filter", Filter::new)?;
    to.add_query("events", |lua, crowd, (spec, player): (Value, Option<Player>)| match spec {
        Value::UserData(made) if made.is::<Filter>() => {
            made.borrow_scoped(|filter| poll(lua, crowd, filter, player))?
        }
        spec => poll(lua, crowd, &Filter::new(lua, crowd, spec)?, player),
    })
}
