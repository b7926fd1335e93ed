//! `throng codegen`: the classes' clips, blends and machines as Rust constants.

use crate::{
    content::{or_json, print_json},
    report::Outcome,
    words::{self, count},
};
use serde_json::{Value, json};
use std::{io::Write, path::PathBuf};
use throng::{ClassId, author::ClassSource, import::Classes};

/// Write each class's clips, blends and machines as Rust constants
#[derive(clap::Args)]
pub struct Args {
    /// A classes.toml, or a folder from which to find the nearest
    #[arg(default_value = ".")]
    path: PathBuf,
    /// The file to write, in place of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, out: &mut dyn Write) -> Outcome {
    let classes = or_json(Classes::open(&args.path), args.json, out)?;
    let code = or_json(classes.to_rust(), args.json, out)?;
    let written = args.output.as_ref().map(|file| classes.write_rust(file)).transpose();
    let written = or_json(written, args.json, out)? == Some(true);
    if args.json {
        let class = |class: &ClassSource| {
            let hash = ClassId::of(&class.name, &class.required).hash();
            // As text, since most readers of JSON round numbers of 64 bits.
            json!({"name": class.name, "required": class.required, "hash": format!("{hash:016x}")})
        };
        let classes: Value = classes.iter().map(class).collect();
        return print_json(out, &[], json!({"classes": classes, "code": code, "written": written}));
    }
    let clips = count(classes.iter().map(|class| class.required.len()).sum(), "clip");
    Ok(match args.output {
        Some(file) if written => writeln!(out, "wrote {}: {clips}", words::path(&file)),
        Some(file) => writeln!(out, "{} is up to date", words::path(&file)),
        None => write!(out, "{code}"),
    }?)
}
