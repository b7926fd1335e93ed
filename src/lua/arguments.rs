//! Reads what scripts pass. Lua lets any slip through, so unknown keys and values of the wrong type are refused here.

use crate::{Clip, Crowd, Easing, Error, Mode, Model, Play, Playable, Player, Result, Target};
use mlua::{FromLua, Lua, Table, Value};

pub(super) const MODES: [(&str, Mode); 3] = [("loop", Mode::Loop), ("once", Mode::Once), ("ping-pong", Mode::PingPong)];
const EASINGS: [(&str, Easing); 4] =
    [("linear", Easing::Linear), ("in", Easing::In), ("out", Easing::Out), ("smooth", Easing::Smooth)];

pub(super) fn expected(what: &str, found: &Value) -> mlua::Error {
    mlua::Error::runtime(format!("expected {what}, not a value of type {}", found.type_name()))
}

fn unknown<'a>(what: &str, name: &str, known: impl Iterator<Item = &'a str>) -> mlua::Error {
    mlua::Error::runtime(format!("there is no {what} {name:?}; use one of {}", known.collect::<Vec<_>>().join(", ")))
}

/// A table of options, or nothing.
pub(super) struct Options(Option<Table>);

impl FromLua for Options {
    fn from_lua(value: Value, _: &Lua) -> mlua::Result<Options> {
        match value {
            Value::Nil => Ok(Options(None)),
            Value::Table(table) => Ok(Options(Some(table))),
            other => Err(expected("a table of options", &other)),
        }
    }
}

impl Options {
    pub fn allow(&self, keys: &[&[&str]]) -> mlua::Result<()> {
        let known = || keys.iter().copied().flatten().copied();
        let check = |key: Value, _: Value| match key {
            Value::String(key) if known().any(|known| key == known) => Ok(()),
            Value::String(key) => Err(unknown("option", &key.to_string_lossy(), known())),
            other => Err(expected("the name of an option", &other)),
        };
        self.0.iter().try_for_each(|table| table.for_each(check))
    }

    /// Reads raw, since a metamethod could call back while the crowd is borrowed.
    pub fn get<T: FromLua>(&self, key: &str) -> mlua::Result<Option<T>> {
        let value = self.0.as_ref().map_or(Ok(None), |table| table.raw_get(key));
        value.map_err(|why| mlua::Error::runtime(format!("option {key:?}: {why}")))
    }

    /// In Lua 0 and "false" are true, which is never what was meant.
    pub fn flag(&self, key: &str) -> mlua::Result<bool> {
        match self.get(key)? {
            None => Ok(false),
            Some(Value::Boolean(flag)) => Ok(flag),
            Some(other) => Err(expected(&format!("true or false for option {key:?}"), &other)),
        }
    }

    pub fn choice<T: Copy>(&self, key: &str, choices: &[(&str, T)]) -> mlua::Result<Option<T>> {
        let Some(name) = self.get::<String>(key)? else { return Ok(None) };
        let found = choices.iter().find(|choice| choice.0 == name).map(|choice| Some(choice.1));
        found.ok_or_else(|| unknown(key, &name, choices.iter().map(|choice| choice.0)))
    }

    /// mlua would drop a fraction.
    pub fn whole(&self, key: &str) -> mlua::Result<Option<i64>> {
        let read = |value| whole(&value).ok_or_else(|| expected(&format!("a whole number for option {key:?}"), &value));
        self.get(key)?.map(read).transpose()
    }

    /// Applies whichever options are given.
    pub fn apply(&self, mut play: Play) -> mlua::Result<Play> {
        let mode = self.choice("mode", &MODES)?;
        let laps = self.whole("laps")?;
        let from = self.get::<f64>("from")?;
        let phase = self.get("phase")?;
        if laps.is_some() && mode.is_some_and(|mode| mode != Mode::Loop) {
            return Err(mlua::Error::runtime("option \"laps\" goes with mode \"loop\" only"));
        }
        if from.is_some() && phase.is_some() {
            return Err(mlua::Error::runtime("give option \"from\" or option \"phase\", not both"));
        }
        let too_many = |laps| Error::out_of_range("lap count", laps as f64, 1.0..=i32::MAX.into());
        let laps = laps.map(|laps| u32::try_from(laps).map(Mode::Laps).map_err(|_| too_many(laps))).transpose()?;
        play = set(play, Play::mode, laps.or(mode));
        play = set(play, Play::starting_at, from);
        play = set(play, Play::phase, phase);
        play = set(play, Play::speed, self.get("speed")?);
        play = set(play, Play::fade, self.get::<f64>("fade")?);
        play = set(play, Play::easing, self.choice("easing", &EASINGS)?);
        play = set(play, Play::tag, self.whole("tag")?.map(i64::cast_unsigned));
        play = set(play, Play::seed, self.whole("seed")?.map(i64::cast_unsigned));
        Ok(play.mirrored(self.flag("mirror")?).synced(self.flag("sync")?))
    }
}

/// Applies a setter if there is a value for it.
fn set<T>(play: Play, setter: fn(Play, T) -> Play, value: Option<T>) -> Play {
    value.map_or(play, |value| setter(play, value))
}

fn whole(value: &Value) -> Option<i64> {
    match *value {
        Value::Integer(number) => Some(number),
        Value::Number(number) => Some(number as i64).filter(|whole| *whole as f64 == number),
        _ => None,
    }
}

/// The model of a player, or the model with a name.
pub(super) fn model<'a>(crowd: &'a Crowd, of: &Value) -> mlua::Result<&'a Model> {
    match of {
        Value::Integer(bits) => Ok(crowd.model_of(Player::from_bits(bits.cast_unsigned()))?),
        Value::String(name) => Ok(crowd.model(&name.to_str()?)?),
        other => Err(expected("a player or a model's name", other)),
    }
}

pub(super) fn target(crowd: &Crowd, player: Player, layer: Option<String>) -> Result<Target> {
    layer.map_or(Ok(player.into()), |name| Ok((player, crowd.model_of(player)?.layer(&name)?).into()))
}

/// A clip's index, or the name of a clip, blend or state machine.
pub(super) fn playable(model: &Model, what: &Value) -> mlua::Result<Playable> {
    match what {
        Value::String(name) => Ok(model.playable(&name.to_str()?)?),
        index => Ok(clip(model, index)?.into()),
    }
}

/// A clip's name or index.
pub(super) fn clip(model: &Model, what: &Value) -> mlua::Result<Clip> {
    if let Value::String(name) = what {
        return Ok(model.clip(&name.to_str()?)?);
    }
    match whole(what).map(usize::try_from) {
        Some(Ok(index)) => Ok(model.clip_at(index)?),
        Some(Err(_)) => Err(mlua::Error::runtime("a clip's index can't be negative")),
        None => Err(expected("a name or a clip's index", what)),
    }
}
