//! Looks and reaches from a script's tables.
//!
//! The crowd keeps no adjustment, so a script keeps its own and the host reads them as it poses. Each is checked as it is
//! read: a bad one would otherwise have the host's whole batch refused, with no word of the script.

use super::arguments::{Options, expected};
use crate::adjust::{Look, Reach};
use glam::Vec3;
use mlua::{FromLua, Lua, Value};

/// A look is a table such as `{ target = { 1, 1.6, 4 }, weight = 0.5 }`.
impl FromLua for Look {
    fn from_lua(value: Value, lua: &Lua) -> mlua::Result<Look> {
        let fields = Options::from_lua(value, lua)?;
        fields.allow(&[&["target", "weight"]])?;
        let look = Look::at(target(&fields)?).weight(weight(&fields)?);
        look.check()?;
        Ok(look)
    }
}

/// A reach is a table as a look is, and may also have a `pole`.
impl FromLua for Reach {
    fn from_lua(value: Value, lua: &Lua) -> mlua::Result<Reach> {
        let fields = Options::from_lua(value, lua)?;
        fields.allow(&[&["target", "pole", "weight"]])?;
        let mut reach = Reach::to(target(&fields)?).weight(weight(&fields)?);
        if let Some(pole) = point(&fields, "pole")? {
            reach = reach.pole(pole);
        }
        reach.check()?;
        Ok(reach)
    }
}

fn target(fields: &Options) -> mlua::Result<Vec3> {
    point(fields, "target")?.ok_or_else(|| mlua::Error::runtime("a look or a reach needs a \"target\""))
}

fn weight(fields: &Options) -> mlua::Result<f32> {
    Ok(fields.get("weight")?.unwrap_or(1.0))
}

fn point(fields: &Options, key: &str) -> mlua::Result<Option<Vec3>> {
    let list = match fields.get(key)? {
        None => return Ok(None),
        Some(Value::Table(list)) => list,
        Some(other) => return Err(expected(&format!("a list of three numbers for {key:?}"), &other)),
    };
    match [1, 2, 3].map(|place| list.raw_get::<f32>(place)) {
        [Ok(x), Ok(y), Ok(z)] if list.raw_len() == 3 => Ok(Some(Vec3::new(x, y, z))),
        _ => Err(mlua::Error::runtime(format!("{key:?} must be a list of three numbers, such as {{ 0, 1.6, 2 }}"))),
    }
}
