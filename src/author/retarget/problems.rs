//! What is wrong with borrowed takes, and how a build says so.
//!
//! Each take keeps its own problems, and the build reports those of the takes that it uses. So a take that no clip draws
//! on is never blamed, and many takes with one fault make one message.

use crate::{
    Origin,
    author::{
        ClipSource, ModelSource, Reference, Take, TakeRef,
        report::{Report, listed},
    },
};
use std::collections::BTreeSet;

/// A model as messages call it: by its file, if it has one.
pub(super) fn file_of(model: &ModelSource) -> String {
    name_of(&model.origin).unwrap_or_else(|| format!("model {:?}", model.name))
}

fn name_of(origin: &Origin) -> Option<String> {
    Some(format!("{:?}", origin.file()?.file_name()?.to_string_lossy()))
}

/// The name of the clip that an additive clip takes its reference pose from, unless the additive clip is disabled.
fn reference_of(clip: &ClipSource) -> Option<&String> {
    match &clip.additive {
        Some(Reference::Clip(name, _)) if !clip.is_disabled() => Some(name),
        _ => None,
    }
}

/// Reports what is wrong with the borrowed takes that these clips draw on. A disabled clip counts only as a reference pose.
pub(in crate::author) fn report<'a>(
    model: &'a ModelSource,
    clips: impl Iterator<Item = &'a ClipSource>,
    report: &mut Report,
) {
    let names = model.take_names();
    let mut shared = BTreeSet::new();
    let mut takes = Vec::new();
    let references: BTreeSet<_> = model.clips.iter().filter_map(reference_of).collect();
    for clip in clips.filter(|clip| !clip.is_disabled() || references.contains(&clip.name)) {
        match &clip.take {
            TakeRef::Own(take) => takes.push(take),
            _ => shared.extend(clip.take_in(&names, model.takes.len()).ok().flatten()),
        }
    }
    takes.extend(shared.into_iter().map(|take| &model.takes[take]));

    let borrowed: Vec<_> = takes.into_iter().filter_map(|take| Some((take, take.borrow_info.as_deref()?))).collect();

    let mut told = BTreeSet::new();
    for fault in borrowed.iter().flat_map(|(_, info)| &info.faults) {
        if told.insert(fault.to_string()) {
            report.error(&fault.origin, &fault.message);
        }
    }
    let usable = || borrowed.iter().filter(|(_, info)| info.faults.is_empty());
    warn_of_missing(model, "joints", usable().map(|(take, info)| (*take, &info.missing_joints)), report);
    warn_of_missing(model, "morph targets", usable().map(|(take, info)| (*take, &info.missing_morphs)), report);
}

/// Gives one warning for all `takes`, each of which comes with the labels of what it animates and `model` lacks.
fn warn_of_missing<'a>(
    model: &ModelSource,
    what: &str,
    takes: impl Iterator<Item = (&'a Take, &'a BTreeSet<String>)>,
    report: &mut Report,
) {
    let takes: Vec<_> = takes.filter(|(_, missing)| !missing.is_empty()).collect();
    let Some((first, _)) = takes.first() else { return };
    let files: BTreeSet<_> = takes.iter().filter_map(|(take, _)| name_of(&take.origin)).collect();
    let subject = match (takes.len(), files.len()) {
        (1, _) => format!("take {:?} animates", first.name),
        (count, 0 | 1) => format!("{count} takes animate"),
        (count, _) => format!("{count} takes of {} animate", listed(files.into_iter())),
    };
    let missing: BTreeSet<_> = takes.iter().flat_map(|(_, missing)| *missing).collect();
    let fault = format!("{subject} {what} that model {:?} lacks: {}", model.name, listed(missing.into_iter().cloned()));
    let advice = "to accept that, list them in \"ignore\" under [retarget], or set it to true";
    report.warning(&first.origin, format!("{fault}; their channels are left out; {advice}"));
}
