//! `throng set-class`: moves a model to another class.

use crate::{
    content::{or_json, print_json},
    report::{Outcome, print_problems},
    words,
};
use serde_json::json;
use std::{io::Write, path::PathBuf};

/// Change the class in a model's sidecar, keeping its comments and layout
#[derive(clap::Args)]
pub struct Args {
    /// A glTF, GLB or FBX file, or its sidecar
    model: PathBuf,
    /// A class in the nearest classes.toml
    class: String,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, out: &mut dyn Write) -> Outcome {
    let change = or_json(throng::import::set_class(&args.model, &args.class), args.json, out)?;
    print_problems(&change.warnings);
    if args.json {
        let fields = json!({
            "sidecar": change.sidecar.to_string_lossy(),
            "converted": change.converted.as_ref().map(|xml| xml.to_string_lossy()),
            "class": args.class,
            "previous": change.previous,
            "disabled": change.disabled,
        });
        return print_json(out, &change.warnings, fields);
    }
    if let Some(xml) = &change.converted {
        writeln!(out, "replaced {} by {}", words::path(xml), words::path(&change.sidecar))?;
    }
    let previous = change.previous.map(|class| format!(" (it was {class:?})")).unwrap_or_default();
    Ok(writeln!(out, "{}: the class is {:?}{previous}", words::path(&change.sidecar), args.class)?)
}
