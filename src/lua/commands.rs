//! The functions with which scripts look things up and command players.

use super::{
    arguments::{Options, model, playable, target},
    lent::with_crowd,
};
use crate::{Crowd, Model, Play, Playable, Player, StateId, Target};
use mlua::{FromLuaMulti, IntoLuaMulti, Lua, Table, Value};

/// The options of whatever starts a clip.
const START: &[&str] = &["mode", "laps", "speed", "from", "phase", "mirror", "state", "seed"];
/// The options of whatever replaces one.
const CHANGE: &[&str] = &["layer", "easing", "sync"];

/// The `Play` that a script asks for.
fn play_of(model: &Model, what: &Value, options: &Options) -> mlua::Result<Play> {
    let what = playable(model, what)?;
    let play = options.apply(Play::new(what))?;
    let Some(state) = options.get::<String>("state")? else { return Ok(play) };
    // Only a machine can check the name. Anything else is refused when it is played.
    let machine = model.machines().find(|machine| Playable::from(machine.handle()) == what);
    Ok(play.in_state(machine.map_or(Ok(StateId::new(&state)), |machine| machine.state(&state))?))
}

/// The layer and the `Play` that a script asks for.
fn cue(crowd: &Crowd, player: Player, what: &Value, options: &Options) -> mlua::Result<(Target, Play)> {
    let play = play_of(crowd.model_of(player)?, what, options)?;
    Ok((target(crowd, player, options.get("layer")?)?, play))
}

struct Functions<'a>(&'a Table, &'a Lua);

impl Functions<'_> {
    fn add<A: FromLuaMulti + 'static, R: IntoLuaMulti + 'static>(
        &self,
        name: &str,
        function: fn(&mut Crowd, A) -> mlua::Result<R>,
    ) -> mlua::Result<()> {
        let function = move |lua: &Lua, arguments| with_crowd(lua, |crowd| function(crowd, arguments));
        self.0.set(name, self.1.create_function(function)?)
    }
}

pub(super) fn add_to(module: &Table, lua: &Lua) -> mlua::Result<()> {
    type Layer = Option<String>;
    let to = Functions(module, lua);

    to.add("clip", |crowd, (of, name): (Value, String)| Ok(model(crowd, &of)?.clip(&name)?.index()))?;
    to.add("find_clip", |crowd, (of, name): (Value, String)| {
        Ok(model(crowd, &of)?.find_clip(&name).map(|clip| clip.index()))
    })?;
    to.add("has_clip", |crowd, (of, name): (Value, String)| {
        Ok(model(crowd, &of)?.clips().any(|clip| clip.name() == name))
    })?;

    to.add("spawn", |crowd, (of, what, options): (Value, Value, Options)| {
        options.allow(&[START, &["tag"]])?;
        let model = model(crowd, &of)?;
        let play = play_of(model, &what, &options)?;
        Ok(crowd.spawn(play)?)
    })?;
    to.add("despawn", |crowd, player: Player| Ok(crowd.despawn(player)?))?;
    to.add("players", |crowd, ()| Ok(crowd.players().collect::<Vec<_>>()))?;
    to.add("exists", |crowd, player: Player| Ok(crowd.contains(player)))?;
    to.add("tag", |crowd, player: Player| Ok(crowd.tag(player)?.cast_signed()))?;

    to.add("play", |crowd, (player, what, options): (Player, Value, Options)| {
        options.allow(&[START, CHANGE, &["fade"]])?;
        let (target, play) = cue(crowd, player, &what, &options)?;
        Ok(crowd.play(target, play)?)
    })?;
    to.add("crossfade", |crowd, (player, what, seconds, options): (Player, Value, f64, Options)| {
        options.allow(&[START, CHANGE])?;
        let (target, play) = cue(crowd, player, &what, &options)?;
        Ok(crowd.play(target, play.fade(seconds))?)
    })?;
    to.add("queue", |crowd, (player, what, options): (Player, Value, Options)| {
        options.allow(&[START, CHANGE, &["fade"]])?;
        let (target, play) = cue(crowd, player, &what, &options)?;
        Ok(crowd.queue(target, play)?)
    })?;
    to.add("stop", |crowd, (player, options): (Player, Options)| {
        options.allow(&[&["layer", "fade", "easing"]])?;
        let (target, fade_out) = (target(crowd, player, options.get("layer")?)?, options.apply(Play::nothing())?);
        Ok(if fade_out == Play::nothing() { crowd.stop(target) } else { crowd.play(target, fade_out) }?)
    })?;
    to.add("pause", |crowd, player: Player| Ok(crowd.pause(player)?))?;
    to.add("resume", |crowd, player: Player| Ok(crowd.resume(player)?))?;
    to.add("seek", |crowd, (player, seconds, layer): (Player, f64, Layer)| {
        Ok(crowd.seek(target(crowd, player, layer)?, seconds)?)
    })?;
    to.add("set_speed", |crowd, (player, speed, layer): (Player, f32, Layer)| {
        Ok(crowd.set_speed(target(crowd, player, layer)?, speed)?)
    })?;
    to.add("set_layer_weight", |crowd, (player, layer, weight): (Player, String, f32)| {
        Ok(crowd.set_layer_weight(target(crowd, player, Some(layer))?, weight)?)
    })?;

    to.add("param", |crowd, (player, name): (Player, String)| {
        Ok(crowd.param(player, crowd.model_of(player)?.param(&name)?)?)
    })?;
    to.add("set_param", |crowd, (player, name, value): (Player, String, f32)| {
        Ok(crowd.set_param(player, crowd.model_of(player)?.param(&name)?, value)?)
    })?;
    to.add("trigger", |crowd, (player, name): (Player, String)| {
        Ok(crowd.trigger(player, crowd.model_of(player)?.trigger(&name)?)?)
    })?;
    to.add("go_to_state", |crowd, (player, name, options): (Player, String, Options)| {
        options.allow(&[&["layer", "fade"]])?;
        let target = target(crowd, player, options.get("layer")?)?;
        let running = crowd.playback(target)?.machine();
        let machine = crowd.model_of(player)?.machines().find(|machine| Some(machine.handle()) == running);
        let state = machine.map_or(Ok(StateId::new(&name)), |machine| machine.state(&name))?;
        Ok(crowd.go_to_state(target, state, options.get::<f64>("fade")?.unwrap_or(0.0))?)
    })?;

    let read = |lua: &Lua, (player, layer)| with_crowd(lua, |crowd| playback(lua, crowd, player, layer));
    module.set("playback", lua.create_function(read)?)
}

fn playback(lua: &Lua, crowd: &Crowd, player: Player, layer: Option<String>) -> mlua::Result<Table> {
    let (model, playback) = (crowd.model_of(player)?, crowd.playback(target(crowd, player, layer)?)?);
    let blend = model.blends().find(|blend| Some(blend.handle()) == playback.blend());
    let table = lua.create_table()?;
    table.set("model", model.name())?;
    table.set("clip", playback.clip().map(|clip| model.clip_info(clip)).transpose()?.map(|clip| clip.name()))?;
    table.set("blend", blend.map(|blend| blend.name()))?;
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
