//! What is wrong with borrowed takes, and how a build says so.
//!
//! Each take keeps its own findings, and the build reports those of the takes that it uses. So a take that no clip draws
//! on is never blamed, and many takes with one fault make one message.

use crate::{
    Origin,
    author::{
        BorrowInfo, ClipSource, ModelSource, Reference, Take, TakeRef,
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
    let loans: Vec<(&Take, &BorrowInfo)> =
        takes.into_iter().filter_map(|take| Some((take, take.borrow_info.as_deref()?))).collect();

    let mut told = BTreeSet::new();
    for fault in loans.iter().flat_map(|(_, borrow_info)| &borrow_info.faults) {
        if told.insert(fault.to_string()) {
            report.error(&fault.origin, &fault.message);
        }
    }
    for (kind, what) in ["joints", "morph targets"].into_iter().enumerate() {
        let lacking = loans
            .iter()
            .filter(|(_, borrow_info)| borrow_info.faults.is_empty() && !borrow_info.lacked[kind].is_empty());
        let lacking: Vec<_> = lacking.collect();
        let Some((first, _)) = lacking.first() else { continue };
        let files: BTreeSet<_> = lacking.iter().filter_map(|(take, _)| name_of(&take.origin)).collect();
        let subject = match (lacking.len(), files.len()) {
            (1, _) => format!("take {:?} animates", first.name),
            (takes, 0 | 1) => format!("{takes} takes animate"),
            (takes, _) => format!("{takes} takes of {} animate", listed(files.into_iter())),
        };
        let lacked: BTreeSet<_> = lacking.iter().flat_map(|(_, borrow_info)| &borrow_info.lacked[kind]).collect();
        let fault =
            format!("{subject} {what} that model {:?} lacks: {}", model.name, listed(lacked.into_iter().cloned()));
        let advice = "to accept that, list them in \"ignore\" under [retarget], or set it to true";
        report.warning(&first.origin, format!("{fault}; their channels are left out; {advice}"));
    }
}
