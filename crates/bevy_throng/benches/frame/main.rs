//! The CPU time of a frame outside drawing, for walking mannequins under this plugin and under Bevy's own animation.
//!
//! `THRONG_CORPUS=DIR cargo bench --no-default-features -- [--ours N,N] [--theirs N,N]`

mod bevy_own;
mod engine;
#[path = "../../tests/plugin/scene_types.rs"]
mod scene_types;

use bevy::prelude::*;
use bevy_throng::{Animation, Character, CharacterModel, CrowdPlugin};
use clap::Parser;
use engine::{CLIP, MODEL, Walker};
use std::path::PathBuf;

#[derive(Parser)]
struct Options {
    /// The sizes of crowd under this plugin
    #[arg(long, value_delimiter = ',', default_value = "1000,10000,100000")]
    ours: Vec<usize>,
    /// The sizes of crowd under Bevy's own animation. 100,000 take gigabytes
    #[arg(long, value_delimiter = ',', default_value = "1000,10000")]
    theirs: Vec<usize>,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result {
    let options = Options::parse();
    bevy::log::tracing_subscriber::fmt().with_writer(std::io::stderr).init();
    let corpus = PathBuf::from(std::env::var_os("THRONG_CORPUS").ok_or("set THRONG_CORPUS")?).canonicalize()?;
    println!("| Mannequins | This plugin, ms | Bevy's own, ms | Ratio |\n|--:|--:|--:|--:|");
    for count in options.ours {
        let ours = engine::milliseconds(ours(engine::app(&corpus), count)?, count)?;
        if options.theirs.contains(&count) {
            let theirs = engine::milliseconds(bevy_own::crowd(engine::app(&corpus), count)?, count)?;
            println!("| {count} | {ours:.3} | {theirs:.1} | {:.0} |", theirs / ours);
        } else {
            println!("| {count} | {ours:.3} | | |");
        }
    }
    Ok(())
}

fn ours(mut app: App, count: usize) -> Result<App> {
    app.add_plugins(CrowdPlugin::default());
    app.world_mut().resource_mut::<Animation>().crowd.set_serial(true);
    let model: Handle<CharacterModel> = engine::start_and_load(&mut app, MODEL)?;
    for walker in Walker::crowd(count) {
        let character = Character::new(model.clone()).playing(CLIP).phase(walker.phase).speed(walker.speed);
        app.world_mut().spawn((character, walker.place, walker));
    }
    Ok(app)
}
