//! `throng check`: every problem in a set of content, at once.

use crate::{
    open::SchemaArg,
    report::{Failure, Outcome, print_problems},
    words::count,
};
use serde_json::{Value, json};
use std::{io::Write, path::PathBuf};
use throng::{Error, Problem, Severity, import::World};

/// Validate models, sidecars, classes and packs
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    world: WorldArgs,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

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

pub fn run(args: Args, out: &mut dyn Write) -> Outcome {
    let report = args.world.world()?.check();
    let errors = report.problems.iter().filter(|problem| problem.severity == Severity::Error).count();
    let warnings = report.problems.len() - errors;
    print_problems(&report.problems);
    let printed = if args.json {
        let models =
            report.models.iter().map(|model| json!({"name": model.name, "file": model.path.to_string_lossy()}));
        print_json(out, &report.problems, json!({"models": models.collect::<Value>()}))
    } else {
        let models = count(report.models.len(), "model");
        writeln!(out, "checked {models}: {}, {}", count(errors, "error"), count(warnings, "warning"))
            .map_err(Into::into)
    };
    // A closed pipe must not turn broken content into a success.
    if errors > 0 { Err(Failure::Reported) } else { printed }
}

/// Prints a content command's own `fields`, with the `ok` and `problems` that they all have.
pub fn print_json(out: &mut dyn Write, problems: &[Problem], mut fields: Value) -> Outcome {
    let problem = |problem: &Problem| {
        json!({
            "severity": if problem.severity == Severity::Error { "error" } else { "warning" },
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
