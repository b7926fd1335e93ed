//! `throng pack`: builds a world's models into one pack, and says what it had to rebuild.

use crate::{
    content::{WorldArgs, or_json, print_json},
    report::{Outcome, print_problems},
    words::{self, count, plain},
};
use serde_json::{Value, json};
use std::{
    io::Write,
    path::{Path, PathBuf},
};
use throng::import::{Action, ModelReport, Report};

/// Build models into one pack, rebuilding only what has changed
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    world: WorldArgs,
    /// The pack to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, out: &mut dyn Write) -> Outcome {
    let report = or_json(args.world.world()?.pack(&args.output), args.json, out)?;
    print_problems(&report.problems);
    if args.json {
        print_json(out, &report.problems, fields(&report, &args.output))
    } else {
        print(&report, &args.output, out)
    }
}

/// What was done with a model, in a word, and why.
fn action(model: &ModelReport) -> (&'static str, Option<&str>) {
    match &model.action {
        Action::Rebuilt(why) => ("rebuilt", Some(why)),
        Action::Kept => ("kept", None),
        Action::Copied => ("copied", None),
        _ => ("built", None),
    }
}

fn print(report: &Report, output: &Path, out: &mut dyn Write) -> Outcome {
    let (kept, others): (Vec<_>, Vec<_>) = report.models.iter().partition(|model| model.action == Action::Kept);
    for model in others {
        let (action, why) = action(model);
        writeln!(
            out,
            "{action} {}{}",
            plain(&model.name),
            why.map(|why| format!(": {}", plain(why))).unwrap_or_default()
        )?;
    }
    for model in kept.iter().filter(|model| model.warnings > 0) {
        writeln!(
            out,
            "kept {}, with {} that `throng check` lists",
            plain(&model.name),
            count(model.warnings, "warning")
        )?;
    }
    report.removed.iter().try_for_each(|name| writeln!(out, "removed {}", plain(name)))?;
    report.clip_files.iter().try_for_each(|file| writeln!(out, "used {} for its clips only", words::path(file)))?;
    let output = words::path(output);
    let models = count(report.models.len(), "model");
    match report.written {
        true => Ok(writeln!(out, "wrote {output}: {models}, {} unchanged", kept.len())?),
        false => Ok(writeln!(out, "{output} is up to date: {models}")?),
    }
}

fn fields(report: &Report, output: &Path) -> Value {
    let paths = |paths: &[PathBuf]| paths.iter().map(|path| path.to_string_lossy()).collect::<Value>();
    let model = |model: &ModelReport| {
        let (action, reason) = action(model);
        json!({
            "name": model.name,
            "file": model.path.to_string_lossy(),
            "action": action,
            "reason": reason,
            "inputs": paths(&model.inputs),
            "warnings": model.warnings,
        })
    };
    json!({
        "output": output.to_string_lossy(),
        "written": report.written,
        "models": report.models.iter().map(model).collect::<Value>(),
        "removed": report.removed,
        "clip_files": paths(&report.clip_files),
    })
}
