//! Calls whose cost must not grow with the number of models: adding one to a library, and Lua's `events`.
//!
//! `cargo bench --bench many_models --features lua`

use std::{error::Error, time::Instant};
use throng::{
    Crowd, EventQueue, Library, Model,
    author::{ClipSource, EventSource, JointSource, ModelSource},
    lua::mlua::Lua,
};

const CALLS: u32 = 1_000;

/// A model of four clips with four events each. Only it has an event of its own name.
fn model(number: usize) -> throng::Result<Model> {
    let name = format!("model{number}");
    let mut source = ModelSource::new(&name).joint(JointSource::new("Root"));
    for clip in ["Idle", "Walk", "Run", "Die"] {
        let events = ["Left", "Right", "Breath", &name].map(|event| EventSource::at(event, 0.5));
        source = source.clip(events.into_iter().fold(ClipSource::still(clip, 1.0), ClipSource::event));
    }
    source.build()
}

/// The library of these models, and the seconds that adding each took.
fn time_adding(models: &[Model]) -> throng::Result<(Library, f64)> {
    let mut library = Library::new();
    let start = Instant::now();
    for model in models {
        library.add(model.clone())?;
    }
    Ok((library, start.elapsed().as_secs_f64() / models.len() as f64))
}

/// The seconds that a script takes to get one player's events, by a name that only the last model has.
fn time_polling(library: &Library) -> Result<f64, Box<dyn Error>> {
    let last = library.models().last().ok_or("there are no models")?;
    let mut crowd = Crowd::new(library);
    let mut events = EventQueue::new();
    let player = crowd.spawn(last.clip("Walk")?)?;
    crowd.step(0.75, &mut events)?;
    let lua = Lua::new();
    lua.globals().set("throng", throng::lua::module(&lua)?)?;
    let script = lua.load("assert(#throng.events(...) == 1)").into_function()?;
    let mut poll = || throng::lua::lend(&lua, &mut crowd, &events, || script.call::<()>((last.name(), player)));
    poll()?;
    let start = Instant::now();
    for _ in 0..CALLS {
        poll()?;
    }
    Ok(start.elapsed().as_secs_f64() / f64::from(CALLS))
}

fn main() -> Result<(), Box<dyn Error>> {
    let models = (0..20_000).map(model).collect::<throng::Result<Vec<_>>>()?;
    println!("models  Library::add  events('Name', p)");
    for count in [1, 200, 2_000, 20_000] {
        let (library, adding) = time_adding(&models[..count])?;
        println!("{count:6}  {:9.2} µs  {:14.2} µs", adding * 1e6, time_polling(&library)? * 1e6);
    }
    Ok(())
}
