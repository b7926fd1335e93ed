//! Lua 5.4 bindings, for a host to add to its own [`mlua::Lua`].
//!
//! The host keeps its crowd and steps it. It [lends](lend) the crowd and the queue to Lua for as long as a script runs,
//! so no lock stands between them and the rest of the game.
//!
//! ```
//! use throng::{Crowd, EventQueue, lua::mlua::Lua};
//!
//! let model = throng::author::builtin::model();
//! let (mut crowd, events) = (Crowd::from(&model), EventQueue::new());
//! let player = crowd.spawn(model.clip("Idle")?)?;
//!
//! let lua = Lua::new();
//! lua.globals().set("throng", throng::lua::module(&lua)?)?;
//! let script = lua.load("throng.crossfade(..., 'Walk', 0.2)");
//! throng::lua::lend(&lua, &mut crowd, &events, || script.call::<()>(player))?;
//! assert_eq!(crowd.playback(player)?.clip(), model.find_clip("Walk"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod adjust;
mod arguments;
mod commands;
mod events;
mod follow;
mod lent;
mod names;
mod queries;

pub use mlua;

use crate::{Crowd, Error, EventQueue, Player};
use lent::{CROWD, Functions, QUEUE};
use mlua::{FromLua, IntoLua, Lua, Table, Value};

/// The table of functions that scripts call. The host gives it a name, usually the global `throng`.
///
/// The manual's page `lua.md` lists them.
pub fn module(lua: &Lua) -> mlua::Result<Table> {
    let module = lua.create_table()?;
    let functions = Functions { module: &module, lua };
    commands::add_to(&functions)?;
    queries::add_to(&functions)?;
    events::add_to(&functions)?;
    follow::add_to(&functions)?;
    names::add_to(lua);
    Ok(module)
}

/// Runs `scripts`, during which the [`module`]'s functions command `crowd` and read `events`. At any other time they
/// raise an error.
pub fn lend<R>(
    lua: &Lua,
    crowd: &mut Crowd,
    events: &EventQueue,
    scripts: impl FnOnce() -> mlua::Result<R>,
) -> mlua::Result<R> {
    let outer: [Value; 2] = [lua.named_registry_value(CROWD)?, lua.named_registry_value(QUEUE)?];
    let result = lua.scope(|scope| {
        lua.set_named_registry_value(CROWD, scope.create_any_userdata_ref_mut(crowd)?)?;
        lua.set_named_registry_value(QUEUE, scope.create_any_userdata_ref(events)?)?;
        scripts()
    });
    [CROWD, QUEUE].into_iter().zip(outer).try_for_each(|(key, value)| lua.set_named_registry_value(key, value))?;
    result
}

/// The error keeps its type, so the host can get it back with [`mlua::Error::downcast_ref`].
impl From<Error> for mlua::Error {
    fn from(error: Error) -> mlua::Error {
        mlua::Error::external(error)
    }
}

/// In Lua a player is an integer, so it compares with `==` and can be a table's key.
impl IntoLua for Player {
    fn into_lua(self, _: &Lua) -> mlua::Result<Value> {
        Ok(Value::Integer(self.to_bits().cast_signed()))
    }
}

impl FromLua for Player {
    fn from_lua(value: Value, _: &Lua) -> mlua::Result<Player> {
        match value {
            Value::Integer(bits) => Ok(Player::from_bits(bits.cast_unsigned())),
            other => Err(arguments::expected("a player", &other)),
        }
    }
}
