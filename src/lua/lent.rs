//! The crowd and the queue that the host has lent, as the module's functions reach them.

use crate::{Crowd, EventQueue};
use mlua::{AnyUserData, FromLuaMulti, IntoLuaMulti, Lua, Table};

/// Where Lua's registry holds what the host has lent.
pub(super) const CROWD: &str = "throng.crowd";
pub(super) const QUEUE: &str = "throng.queue";

fn lent(lua: &Lua, key: &str) -> mlua::Result<AnyUserData> {
    let lent: Option<AnyUserData> = lua.named_registry_value(key)?;
    lent.ok_or_else(|| {
        mlua::Error::runtime("there is no crowd just now: the host must run this inside throng::lua::lend")
    })
}

pub(super) fn with_crowd<R>(lua: &Lua, then: impl FnOnce(&mut Crowd) -> mlua::Result<R>) -> mlua::Result<R> {
    lent(lua, CROWD)?.borrow_mut_scoped(then)?
}

pub(super) fn with_queue<R>(lua: &Lua, then: impl FnOnce(&EventQueue) -> mlua::Result<R>) -> mlua::Result<R> {
    lent(lua, QUEUE)?.borrow_scoped(then)?
}

/// Adds functions of the lent crowd to the module's table.
pub(super) struct Functions<'a> {
    pub module: &'a Table,
    pub lua: &'a Lua,
}

impl Functions<'_> {
    pub fn add<A: FromLuaMulti + 'static, R: IntoLuaMulti + 'static>(
        &self,
        name: &str,
        function: fn(&mut Crowd, A) -> mlua::Result<R>,
    ) -> mlua::Result<()> {
        let function = move |lua: &Lua, arguments| with_crowd(lua, |crowd| function(crowd, arguments));
        self.module.set(name, self.lua.create_function(function)?)
    }

    /// Like [`Functions::add`], for a function that only reads the crowd and needs Lua to make its result.
    pub fn add_query<A: FromLuaMulti + 'static, R: IntoLuaMulti + 'static>(
        &self,
        name: &str,
        function: fn(&Lua, &Crowd, A) -> mlua::Result<R>,
    ) -> mlua::Result<()> {
        let function = move |lua: &Lua, arguments| with_crowd(lua, |crowd| function(lua, crowd, arguments));
        self.module.set(name, self.lua.create_function(function)?)
    }
}
