//! The `throng` command. Each subcommand is one file, with its `Args` and a `run`.

mod check;
mod codegen;
mod open;
mod pack;
mod report;
mod set_class;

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
    Check(check::Args),
    Pack(pack::Args),
    SetClass(set_class::Args),
    Codegen(codegen::Args),
}

fn run(command: Command, out: &mut dyn Write) -> Outcome {
    match command {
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
