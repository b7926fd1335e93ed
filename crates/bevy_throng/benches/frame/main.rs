//! The CPU time of a frame outside drawing, for walking mannequins under this plugin and under Bevy's own animation.
//!
//! `THRONG_CORPUS=DIR cargo bench --no-default-features --ignore-rust-version -- [--players N,N] [--sides SIDE,SIDE]`

mod bevy_own;
mod engine;
mod plugin;
#[path = "../../tests/plugin/scene_types.rs"]
mod scene_types;

use bevy::prelude::*;
use clap::{Parser, ValueEnum};
use std::path::{Path, PathBuf};

#[derive(Parser)]
struct Options {
    /// The sizes of crowd. Under Bevy's own animation, 100,000 take gigabytes
    #[arg(long, value_delimiter = ',', default_value = "1000,10000")]
    players: Vec<usize>,
    /// What to time. Ratios are to the first
    #[arg(long, value_delimiter = ',', default_value = "plugin,steered,unanimated,bevy,bevy-tuned")]
    sides: Vec<Side>,
    /// How many turns each side takes
    #[arg(long, default_value_t = 15, value_parser = clap::value_parser!(u32).range(1..))]
    turns: u32,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(ValueEnum, Clone, Copy, Debug)]
enum Side {
    /// This plugin plays the clip
    Plugin,
    /// This plugin follows a new velocity for each in each frame, with a locomotion blend and footsteps
    Steered,
    /// As many meshes move, with no animation
    Unanimated,
    /// Bevy plays the clip as it loads it
    Bevy,
    /// Bevy plays only the clip's curves that vary
    BevyTuned,
}

impl Side {
    fn app(self, corpus: &Path, count: usize) -> Result<App> {
        let app = match self {
            Side::Plugin => plugin::playing(corpus, count),
            Side::Steered => plugin::steered(corpus, count),
            Side::Unanimated => Ok(bevy_own::unanimated(corpus, count)),
            Side::Bevy => bevy_own::playing(corpus, count, false),
            Side::BevyTuned => bevy_own::playing(corpus, count, true),
        };
        engine::warmed_up(app?, count)
    }
}

fn main() -> Result {
    let options = Options::parse();
    bevy::log::tracing_subscriber::fmt().with_writer(std::io::stderr).init();
    let corpus = PathBuf::from(std::env::var_os("THRONG_CORPUS").ok_or("set THRONG_CORPUS")?).canonicalize()?;
    println!("| Mannequins | Side | ms | ns each | Ratio |\n|--:|---|--:|--:|--:|");
    for count in options.players {
        let mut apps = options.sides.iter().map(|side| side.app(&corpus, count)).collect::<Result<Vec<_>>>()?;
        let medians = engine::take_turns(&mut apps, options.turns);
        for (side, seconds) in options.sides.iter().zip(&medians) {
            let (milliseconds, each, ratio) = (seconds * 1e3, seconds * 1e9 / count as f64, seconds / medians[0]);
            println!("| {count} | {side:?} | {milliseconds:.3} | {each:.0} | {ratio:.2} |");
        }
    }
    Ok(())
}
