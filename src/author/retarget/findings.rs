//! What is wrong with borrowed takes, and how a build says so.
//!
//! Each take keeps its own findings, and the build reports those of the takes that it uses. So a take that no clip draws
//! on is never blamed, and many takes with one fault make one message.

use super::{figure::Figure, matches::Matches};
use crate::{
    Origin,
    author::{
        ClipSource, Loan, MatchedBy, ModelSource, Take, TakeRef,
        math::Extent,
        report::{Report, listed},
    },
};
use glam::DVec3;
use std::collections::BTreeSet;

/// The most pairs that an error suggests.
const MAX_SUGGESTED: usize = 32;

/// A model as messages call it: by its file, if it has one.
pub(super) fn file_of(model: &ModelSource) -> String {
    name_of(&model.origin).unwrap_or_else(|| format!("model {:?}", model.name))
}

fn name_of(origin: &Origin) -> Option<String> {
    Some(format!("{:?}", origin.file()?.file_name()?.to_string_lossy()))
}

/// Reports the findings of the borrowed takes that these clips draw on.
pub(in crate::author) fn report<'a>(
    model: &'a ModelSource,
    clips: impl Iterator<Item = &'a ClipSource>,
    report: &mut Report,
) {
    let names = model.take_names();
    let mut shared = BTreeSet::new();
    let mut takes = Vec::new();
    for clip in clips.filter(|clip| !clip.is_disabled()) {
        match &clip.take {
            TakeRef::Own(take) => takes.push(take),
            _ => shared.extend(clip.take_in(&names, model.takes.len()).ok().flatten()),
        }
    }
    takes.extend(shared.into_iter().map(|take| &model.takes[take]));
    let loans: Vec<(&Take, &Loan)> = takes.into_iter().filter_map(|take| Some((take, take.loan.as_ref()?))).collect();

    let mut told = BTreeSet::new();
    for fault in loans.iter().flat_map(|(_, loan)| &loan.faults) {
        if told.insert(fault.to_string()) {
            report.error(&fault.origin, &fault.message);
        }
    }
    for (kind, what) in ["joints", "morph targets"].into_iter().enumerate() {
        let lacking = loans.iter().filter(|(_, loan)| loan.faults.is_empty() && !loan.lacked[kind].is_empty());
        let lacking: Vec<_> = lacking.collect();
        let Some((first, _)) = lacking.first() else { continue };
        let files: BTreeSet<_> = lacking.iter().filter_map(|(take, _)| name_of(&take.origin)).collect();
        let subject = match (lacking.len(), files.len()) {
            (1, _) => format!("take {:?} animates", first.name),
            (takes, 0 | 1) => format!("{takes} takes animate"),
            (takes, _) => format!("{takes} takes of {} animate", listed(files.into_iter())),
        };
        let lacked: BTreeSet<_> = lacking.iter().flat_map(|(_, loan)| &loan.lacked[kind]).collect();
        let fault =
            format!("{subject} {what} that model {:?} lacks: {}", model.name, listed(lacked.into_iter().cloned()));
        let advice = "to accept that, list them in \"ignore\" under [retarget], or set it to true";
        report.warning(&first.origin, format!("{fault}; their channels are left out; {advice}"));
    }
}

/// Advice to add pairs, with a guess at each: the bone on the same side that is most alike in its place, its direction,
/// its name and what hangs from it.
pub(super) fn advise_pairs(own: &Figure, other: &Figure, matches: &Matches, lacked: &[usize]) -> String {
    let own_places = places(own);
    let other_places = places(other);
    let sources = &lacked[..lacked.len().min(MAX_SUGGESTED)];
    let name_sides = [own, other].iter().all(|figure| figure.joints.iter().any(|joint| joint.words.side.is_some()));
    let mut guesses = Vec::new();
    for joint in (0..own.len()).filter(|joint| own.is_limb_or_trunk(*joint) && matches.other(*joint).is_none()) {
        for &source in sources {
            let sides = [own.joints[joint].words.side, other.joints[source].words.side];
            if sides[0] == sides[1] || !name_sides {
                let turned = heading(own, joint).distance(heading(other, source));
                let parts = [own.joints[joint].words.part, other.joints[source].words.part];
                let named_alike = f64::from(parts[0].is_some() && parts[0] == parts[1]);
                let unlikeness = own_places[joint].distance(other_places[source]) + 0.1 * turned - 0.2 * named_alike;
                guesses.push((unlikeness + (share(own, joint) - share(other, source)).abs(), joint, source));
            }
        }
    }
    guesses.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut pairs = Matches::none(own, other);
    for (_, joint, source) in guesses {
        pairs.add(joint, source, MatchedBy::Pair);
    }
    let written =
        pairs.iter().map(|(joint, source, _)| format!("[{}, {}]", written(own, joint), written(other, source)));
    match written.collect::<Vec<_>>().join(", ") {
        pairs if pairs.is_empty() => "add pairs under [retarget], each with the model's own joint first".into(),
        pairs => format!(
            "add pairs under [retarget]. These are guessed from the two skeletons' shapes, so check them: pairs = [{pairs}]"
        ),
    }
}

/// The direction from a joint to its child that has the most below it.
fn heading(figure: &Figure, joint: usize) -> DVec3 {
    let child = figure.rig.children(Some(joint)).iter().max_by_key(|child| figure.rig.descendants[**child]);
    child.map_or(DVec3::ZERO, |child| figure.span(joint, *child).normalize_or_zero())
}

/// How much of the skeleton hangs from a joint.
fn share(figure: &Figure, joint: usize) -> f64 {
    figure.rig.descendants[joint] as f64 / figure.len() as f64
}

/// Each joint's place in the box around the figure's bones, from -0.5 to 0.5.
fn places(figure: &Figure) -> Vec<DVec3> {
    let mut extent = Extent::EMPTY;
    for joint in (0..figure.len()).filter(|joint| figure.is_limb_or_trunk(*joint)) {
        extent.add(figure.at(joint), DVec3::ZERO);
    }
    let size = (extent.most - extent.least).max(DVec3::splat(0.2 * extent.diagonal()));
    let centre = extent.least.midpoint(extent.most);
    (0..figure.len()).map(|joint| (figure.at(joint) - centre) / size).collect()
}

/// A joint as a sidecar refers to it. A JSON string is a TOML string too.
fn written(figure: &Figure, joint: usize) -> String {
    let name = &figure.joints[joint].name;
    match !name.is_empty() && figure.joints.iter().filter(|it| it.name == *name).count() == 1 {
        true => serde_json::Value::from(name.as_str()).to_string(),
        false => joint.to_string(),
    }
}
