//! The `throng` command. Each subcommand is one file, with its `Args` and a `run`.

#![allow(dead_code, reason = "the commands that use the helpers come next")]

mod open;
mod report;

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
enum Command {}

fn run(command: Command, _out: &mut dyn Write) -> Outcome {
    match command {}
}

#[allow(unreachable_code)]
fn main() -> ExitCode {
    let mut out = BufWriter::new(io::stdout());
    let outcome = run(Cli::parse().command, &mut out);
    let flushed = out.flush();
    report::exit(outcome.and_then(|()| Ok(flushed?)))
}
