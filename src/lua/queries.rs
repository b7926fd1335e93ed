//! The functions with which scripts ask about models and players.

use super::{
    arguments::{MODES, Options, clip, expected, model, target},
    lent::Functions,
};
use crate::{Crowd, JointRef, Mode, Player};
use mlua::{FromLua, Lua, Table, Value};

pub(super) fn add_to(to: &Functions<'_>) -> mlua::Result<()> {
    to.add("models", |crowd, ()| Ok(Vec::from_iter(crowd.models().map(|model| model.name().to_owned()))))?;
    to.add("clip", |crowd, (of, name): (Value, String)| Ok(model(crowd, &of)?.clip(&name)?.index()))?;
    to.add("find_clip", |crowd, (of, name): (Value, String)| {
        Ok(model(crowd, &of)?.find_clip(&name).map(|clip| clip.index()))
    })?;
    to.add("has_clip", |crowd, (of, name): (Value, String)| {
        Ok(model(crowd, &of)?.clips().any(|clip| clip.name() == name))
    })?;

    to.add("players", |crowd, ()| Ok(crowd.players().collect::<Vec<_>>()))?;
    to.add("exists", |crowd, player: Player| Ok(crowd.contains(player)))?;
    to.add("tag", |crowd, player: Player| Ok(crowd.tag(player)?.cast_signed()))?;
    to.add("param", |crowd, (player, name): (Player, String)| {
        Ok(crowd.param(player, crowd.model_of(player)?.param(&name)?)?)
    })?;
    to.add_query("clip_info", clip_info)?;
    to.add_query("playback", playback)?;
    to.add_query("socket", socket)
}

fn clip_info(lua: &Lua, crowd: &Crowd, (of, which): (Value, Value)) -> mlua::Result<Table> {
    let model = model(crowd, &of)?;
    let info = model.clip_info(clip(model, &which)?)?;
    let (mode, laps) = match info.mode() {
        Mode::Laps(laps) => (Mode::Loop, Some(laps)),
        mode => (mode, None),
    };
    let table = lua.create_table()?;
    table.set("name", info.name())?;
    table.set("index", info.index())?;
    table.set("length", info.length().seconds())?;
    table.set("mode", MODES.iter().find(|(_, other)| *other == mode).map(|(name, _)| *name))?;
    table.set("laps", laps)?;
    table.set("ground_speed", info.ground_speed())?;
    Ok(table)
}

fn playback(lua: &Lua, crowd: &Crowd, (player, layer): (Player, Option<String>)) -> mlua::Result<Table> {
    let model = crowd.model_of(player)?;
    let playback = crowd.playback(target(crowd, player, layer)?)?;
    let clip = playback.clip().map(|clip| model.clip_info(clip)).transpose()?;
    let blend = playback.blend().map(|blend| model.blend_info(blend)).transpose()?;
    let machine = playback.machine().map(|machine| model.machine_info(machine)).transpose()?;
    let table = lua.create_table()?;
    table.set("model", model.name())?;
    table.set("clip", clip.map(|clip| clip.name()))?;
    table.set("blend", blend.map(|blend| blend.name()))?;
    table.set("machine", machine.map(|machine| machine.name()))?;
    table.set("state", playback.state())?;
    table.set("time", playback.time())?;
    table.set("phase", playback.phase())?;
    table.set("laps", playback.laps())?;
    table.set("speed", playback.speed())?;
    table.set("fade", playback.fade())?;
    table.set("mirrored", playback.is_mirrored())?;
    table.set("finished", playback.is_finished())?;
    table.set("paused", playback.is_paused())?;
    Ok(table)
}

/// Where a joint is in model space. It is a name, or a table such as `{ humanoid = "right_hand" }`.
fn socket(lua: &Lua, crowd: &Crowd, (player, joint): (Player, Value)) -> mlua::Result<(f32, f32, f32)> {
    let matrix = match joint {
        Value::String(name) => crowd.socket(player, &*name.to_str()?)?,
        Value::Table(_) => {
            let options = Options::from_lua(joint, lua)?;
            options.allow(&[&["humanoid"]])?;
            let joint = options.choice("humanoid", JointRef::HUMANOID)?;
            crowd.socket(player, joint.ok_or_else(|| mlua::Error::runtime("give the joint as \"humanoid\""))?)?
        }
        other => return Err(expected("a joint's name, or a table such as { humanoid = \"head\" }", &other)),
    };
    Ok(matrix.translation().into())
}
