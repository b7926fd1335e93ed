//! Runs a designer's script on the built-in character for five seconds.
//!
//! ```sh
//! cargo run --example lua --features lua [SCRIPT.lua]
//! ```

use std::{error::Error, process::ExitCode};
use throng::{
    Crowd, EventQueue, Library, Ticks,
    lua::mlua::{Function, Lua},
};

/// Runs `source`, which defines `start(model)` and `update()`. Errors name it as `file`.
pub fn run(lua: &Lua, file: &str, source: &[u8]) -> Result<(), Box<dyn Error>> {
    let model = throng::author::builtin::source().build()?;
    let mut crowd = Crowd::new(&Library::from(model.clone()));
    let mut events = EventQueue::new();

    lua.globals().set("throng", throng::lua::module(lua)?)?;
    throng::lua::lend(lua, &mut crowd, &events, || {
        lua.load(source).set_name(format!("@{file}")).exec()?;
        lua.globals().get::<Function>("start")?.call::<()>(model.name())
    })?;

    let update: Function = lua.globals().get("update")?;
    for _ in 0..5 * 60 {
        crowd.step(Ticks(Ticks::PER_SECOND / 60), &mut events)?;
        throng::lua::lend(lua, &mut crowd, &events, || update.call::<()>(()))?;
    }
    Ok(())
}

fn main() -> ExitCode {
    let outcome = match std::env::args_os().nth(1) {
        None => run(&Lua::new(), "patrol.lua", include_bytes!("patrol.lua")),
        Some(path) => match std::fs::read(&path) {
            Ok(source) => run(&Lua::new(), &path.to_string_lossy(), &source),
            Err(why) => Err(format!("{}: {why}", path.display()).into()),
        },
    };
    outcome.inspect_err(|error| eprintln!("error: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
