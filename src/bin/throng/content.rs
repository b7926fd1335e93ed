//! What the content commands share: the arguments that name a world, and the form of their JSON.

use crate::{open::SchemaArg, report::Outcome, words};
use serde_json::{Value, json};
use std::{io::Write, path::PathBuf};
use throng::{Error, Problem, Severity, import::World};

/// The content that `check` and `pack` work on.
#[derive(clap::Args)]
pub struct WorldArgs {
    /// Models, sidecars, classes.toml files, packs, or folders to search
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// Treat warnings as errors
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    schema: SchemaArg,
}

impl WorldArgs {
    pub fn world(&self) -> Outcome<World> {
        Ok(World::new(&self.paths).strict(self.strict).registry(&self.schema.registry()?))
    }
}

/// Prints a content command's own `fields`, with the `ok` and `problems` that they all have.
pub fn print_json(out: &mut dyn Write, problems: &[Problem], mut fields: Value) -> Outcome {
    let problem = |problem: &Problem| {
        json!({
            "severity": words::variant(problem.severity),
            "file": problem.origin.file().map(|file| file.to_string_lossy()),
            "line": problem.origin.line(),
            "message": problem.message,
        })
    };
    fields["ok"] = problems.iter().all(|problem| problem.severity != Severity::Error).into();
    fields["problems"] = problems.iter().map(problem).collect();
    Ok(writeln!(out, "{fields}")?)
}

/// Passes on a command's result. With `--json`, problems that stop it go to standard output as well.
pub fn or_json<T>(result: throng::Result<T>, json: bool, out: &mut dyn Write) -> Outcome<T> {
    if let (true, Err(Error::Content(problems))) = (json, &result) {
        // The failure to report is the command's own.
        let _ = print_json(out, problems, json!({}));
    }
    Ok(result?)
}
