//! The part of `throng inspect` that shows how borrowed takes were fitted to the model.

use crate::{
    report::Outcome,
    words::{self, name},
};
use serde_json::{Value, json};
use std::io::Write;
use throng::author::{Mapping, MappingMethod, Match, ModelSource};

pub fn text(source: &ModelSource, out: &mut dyn Write) -> Outcome {
    for mapping in source.mappings() {
        let from = mapping.origin.file().map_or_else(|| name(&mapping.from), words::path);
        writeln!(out, "\nBorrowed from {from}: {}", method(mapping))?;
        let matches = || mapping.joints.iter().chain(&mapping.morphs);
        let width = |side: fn(&Match) -> &str| matches().map(|it| name(side(it)).chars().count()).max().unwrap_or(0);
        let own_width = width(|it| &it.own).min(40);
        let other_width = width(|it| &it.other).min(40);
        for Match { own, other, by, .. } in matches() {
            let by = words::variant(by);
            writeln!(out, "       {:own_width$}  <- {:other_width$}  by {by}", name(own), name(other))?;
        }
        for (heading, names) in [
            ("Following nothing", &mapping.unmatched),
            ("Joints left out", &mapping.joints_left_out),
            ("Morph targets left out", &mapping.morphs_left_out),
        ] {
            if !names.is_empty() {
                writeln!(out, "       {heading}: {}", names.iter().map(|it| name(it)).collect::<Vec<_>>().join(", "))?;
            }
        }
    }
    Ok(())
}

fn method(mapping: &Mapping) -> String {
    let fit = format!("travel x{:.3}, turned {:.0} degrees", mapping.scale, mapping.turn.to_degrees() + 0.0);
    match mapping.method {
        MappingMethod::Copied => "keys copied, with retargeting off".into(),
        MappingMethod::SameRig => "the same rig, keys kept".into(),
        MappingMethod::Humanoid => format!("retargeted as a humanoid, {fit}"),
        _ => format!("retargeted by names and pairs, {fit}"),
    }
}

pub fn json(source: &ModelSource) -> Value {
    let matches = |matches: &[Match]| -> Value {
        matches.iter().map(|it| json!({"own": it.own, "other": it.other, "by": words::variant(it.by)})).collect()
    };
    let mapping = |mapping: &Mapping| {
        json!({
            "from": mapping.from,
            "file": mapping.origin.file().map(|file| file.to_string_lossy()),
            "method": words::variant(mapping.method),
            "scale": mapping.scale,
            "turn": mapping.turn,
            "joints": matches(&mapping.joints),
            "morphs": matches(&mapping.morphs),
            "unmatched": mapping.unmatched,
            "joints_left_out": mapping.joints_left_out,
            "morphs_left_out": mapping.morphs_left_out,
        })
    };
    source.mappings().map(mapping).collect()
}
