//! The crowd and the queue that the host has lent, as the module's functions reach them.

use crate::{Crowd, EventQueue};
use mlua::{AnyUserData, Lua};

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
