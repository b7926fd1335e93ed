//! The `throng` command. Each subcommand is one file, with its `Args` and a `run`.

mod check;
mod codegen;
mod content;
mod inspect;
mod open;
mod pack;
mod pose;
mod render;
mod report;
mod set_class;
mod simulate;
mod trace;
mod words;

use clap::{Parser, Subcommand};
use report::Outcome;
use std::{
    io::{self, BufWriter, Write},
    process::ExitCode,
};

/// Crowd animation: run, inspect, draw and pack animated models.
#[derive(Parser)]
#[command(name = "throng", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Simulate(simulate::Args),
    Inspect(inspect::Args),
    Trace(trace::Args),
    Pose(pose::Args),
    Render(render::Args),
    Check(check::Args),
    Pack(pack::Args),
    SetClass(set_class::Args),
    Codegen(codegen::Args),
}

fn run(command: Command, out: &mut dyn Write) -> Outcome {
    match command {
        Command::Simulate(args) => simulate::run(args, out),
        Command::Inspect(args) => inspect::run(args, out),
        Command::Trace(args) => trace::run(args, out),
        Command::Pose(args) => pose::run(args, out),
        Command::Render(args) => render::run(args, out),
        Command::Check(args) => check::run(args, out),
        Command::Pack(args) => pack::run(args, out),
        Command::SetClass(args) => set_class::run(args, out),
        Command::Codegen(args) => codegen::run(args, out),
    }
}

fn main() -> ExitCode {
    let mut out = BufWriter::new(io::stdout());
    let outcome = run(Cli::parse().command, &mut out);
    let flushed = out.flush();
    report::exit(outcome.and_then(|()| Ok(flushed?)))
}
