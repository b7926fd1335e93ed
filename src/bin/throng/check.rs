//! `throng check`: every problem in a set of content, at once.

use crate::{
    content::{WorldArgs, print_json},
    report::{Failure, Outcome, print_problems},
    words::count,
};
use serde_json::{Value, json};
use std::io::Write;
use throng::Severity;

/// Validate models, sidecars, classes and packs
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    world: WorldArgs,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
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
