//! The `throng` command. Each subcommand is one module, with its `Args` and a `run`.

mod check;
mod codegen;
mod content;
mod director;
mod draw;
mod follow;
mod inspect;
mod open;
mod output;
mod pack;
mod pose;
mod render;
mod report;
mod set_class;
mod simulate;
mod terminal;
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
    Follow(follow::Args),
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
        Command::Follow(args) => follow::run(args, out),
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

/// Prints help, the version, or why the arguments can't be read.
fn refuse_arguments(error: &clap::Error) -> ExitCode {
    // clap quotes a bad argument as it is, and a shell's `*` can put any file's name there.
    let is_tame = std::env::args_os().all(|argument| !argument.to_string_lossy().contains(terminal::is_command));
    if is_tame || !error.use_stderr() {
        error.exit();
    }
    for line in error.render().to_string().lines() {
        report::say(line);
    }
    ExitCode::from(2)
}

fn main() -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) => return refuse_arguments(&error),
    };
    let mut out = terminal::Escaping(BufWriter::new(io::stdout()));
    let outcome = run(cli.command, &mut out);
    let flushed = out.flush();
    report::exit(outcome.and_then(|()| Ok(flushed?)))
}
