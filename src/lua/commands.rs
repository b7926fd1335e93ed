//! The functions with which scripts command players.

use super::{
    arguments::{Options, model, playable, target},
    lent::Functions,
};
use crate::{Crowd, Model, Play, Playable, Player, StateId, Target};
use mlua::Value;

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
fn targeted_play(crowd: &Crowd, player: Player, what: &Value, options: &Options) -> mlua::Result<(Target, Play)> {
    let play = play_of(crowd.model_of(player)?, what, options)?;
    Ok((target(crowd, player, options.get("layer")?)?, play))
}

pub(super) fn add_to(to: &Functions<'_>) -> mlua::Result<()> {
    type Layer = Option<String>;

    to.add("spawn", |crowd, (of, what, options): (Value, Value, Options)| {
        options.allow(&[START, &["tag"]])?;
        let model = model(crowd, &of)?;
        let play = play_of(model, &what, &options)?;
        Ok(crowd.spawn(play)?)
    })?;
    to.add("despawn", |crowd, player: Player| Ok(crowd.despawn(player)?))?;

    to.add("play", |crowd, (player, what, options): (Player, Value, Options)| {
        options.allow(&[START, CHANGE, &["fade"]])?;
        let (target, play) = targeted_play(crowd, player, &what, &options)?;
        Ok(crowd.play(target, play)?)
    })?;
    to.add("crossfade", |crowd, (player, what, seconds, options): (Player, Value, f64, Options)| {
        options.allow(&[START, CHANGE])?;
        let (target, play) = targeted_play(crowd, player, &what, &options)?;
        Ok(crowd.play(target, play.fade(seconds))?)
    })?;
    to.add("queue", |crowd, (player, what, options): (Player, Value, Options)| {
        options.allow(&[START, CHANGE, &["fade"]])?;
        let (target, play) = targeted_play(crowd, player, &what, &options)?;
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

    to.add("set_param", |crowd, (player, name, value): (Player, String, f32)| {
        Ok(crowd.set_param(player, crowd.model_of(player)?.param(&name)?, value)?)
    })?;
    to.add("trigger", |crowd, (player, name): (Player, String)| {
        Ok(crowd.trigger(player, crowd.model_of(player)?.trigger(&name)?)?)
    })?;
    to.add("reset_trigger", |crowd, (player, name): (Player, String)| {
        Ok(crowd.reset_trigger(player, crowd.model_of(player)?.trigger(&name)?)?)
    })?;
    to.add("go_to_state", |crowd, (player, name, options): (Player, String, Options)| {
        options.allow(&[&["layer", "fade"]])?;
        let target = target(crowd, player, options.get("layer")?)?;
        let state = match crowd.playback(target)?.machine() {
            Some(machine) => crowd.model_of(player)?.machine_info(machine)?.state(&name)?,
            // The crowd refuses it, and says why.
            None => StateId::new(&name),
        };
        Ok(crowd.go_to_state(target, state, options.get::<f64>("fade")?.unwrap_or(0.0))?)
    })
}
