//! Times `throng` beside `bevy_animation`, and fails unless the two agree. The README says what each side does.

mod cast;
mod engine;
mod report;
mod skin;
mod step;

use clap::{Parser, ValueEnum, value_parser};
use std::{path::PathBuf, process::ExitCode};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Case {
    /// Advance the clocks and list the events
    Step,
    /// Advance the clocks and write the skinning matrices
    Skin,
}

#[derive(Parser)]
#[command(about)]
struct Args {
    /// The cases to run
    #[arg(default_values = ["step", "skin"])]
    cases: Vec<Case>,
    /// How many players [default: 100000 for step, 10000 for skin]
    #[arg(long, value_parser = value_parser!(u32).range(1..=1_000_000))]
    players: Option<u32>,
    /// How many timed turns each side gets
    #[arg(long, default_value_t = 21, value_parser = value_parser!(u32).range(1..=i64::from(step::MAX_ROUNDS)))]
    rounds: u32,
    /// The folder that holds quaternius-mannequin/
    #[arg(long, env = "THRONG_CORPUS")]
    corpus: Option<PathBuf>,
    /// Print JSON in place of tables
    #[arg(long)]
    json: bool,
}

fn run(args: &Args) -> Result<()> {
    if cfg!(debug_assertions) {
        return Err("a debug build's times mean nothing; add --release".into());
    }
    // Read first, so that a missing model is reported before anything has been timed.
    let mannequin = args.cases.contains(&Case::Skin).then(|| skin::read(args.corpus.as_deref())).transpose()?;
    let mut reports = Vec::new();
    if args.cases.contains(&Case::Step) {
        reports.push(step::run(args.players.unwrap_or(100_000), args.rounds)?);
    }
    if let Some(source) = mannequin {
        reports.push(skin::run(&source, args.players.unwrap_or(10_000), args.rounds)?);
    }
    if args.json {
        println!("{}", serde_json::to_string_pretty(&reports)?);
    } else {
        reports.iter().for_each(|report| println!("{report}"));
    }
    Ok(())
}

fn main() -> ExitCode {
    match run(&Args::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
