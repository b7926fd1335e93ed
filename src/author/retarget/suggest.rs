//! Guesses the pairs that two skeletons need, for an error to suggest.

use super::matches::Matches;
use crate::author::{MatchedBy, anatomy::figure::Figure, math::Extent};
use glam::DVec3;

/// The most pairs that an error suggests.
const MAX_SUGGESTED: usize = 32;

/// Advice to add pairs, with a guess at each: the bone on the same side that is most alike in its place, its direction,
/// its name, what it hangs from and what hangs from it.
pub(super) fn suggest_pairs(own: &Figure, other: &Figure, matches: &Matches, missing: &[usize]) -> String {
    let own_places = places(own);
    let other_places = places(other);
    let name_sides = [own, other].iter().all(|figure| figure.joints.iter().any(|joint| joint.words.side.is_some()));
    let mut all = matches.clone();
    let mut pairs = Matches::none(own, other);
    for &source in missing.iter().take(MAX_SUGGESTED) {
        let words = &other.joints[source].words;
        let above = all.above_other(other, source);
        let is_free = |joint: &usize| own.is_body_bone(*joint) && all.other(*joint).is_none();
        let is_on_side = |joint: &usize| !name_sides || own.joints[*joint].words.side == words.side;
        let unlikeness = |joint: usize| {
            own_places[joint].distance(other_places[source])
                + 0.2 * heading(own, joint).distance(heading(other, source))
                + (share(own, joint) - share(other, source)).abs()
                + 0.15 * f64::from(above.is_some_and(|above| !own.is_under(joint, above)))
                - 0.2 * f64::from(words.part.is_some() && own.joints[joint].words.part == words.part)
        };
        let candidates = (0..own.len()).filter(is_free).filter(is_on_side).map(|joint| (unlikeness(joint), joint));
        if let Some((_, joint)) = candidates.min_by(|a, b| a.0.total_cmp(&b.0)) {
            all.add(joint, source, MatchedBy::Pair);
            pairs.add(joint, source, MatchedBy::Pair);
        }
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
    for joint in (0..figure.len()).filter(|joint| figure.is_body_bone(*joint)) {
        extent.add(figure.position(joint), DVec3::ZERO);
    }
    let size = (extent.max - extent.min).max(DVec3::splat(0.2 * extent.diagonal()));
    let centre = extent.min.midpoint(extent.max);
    (0..figure.len()).map(|joint| (figure.position(joint) - centre) / size).collect()
}

/// A joint as a sidecar refers to it. A JSON string is a TOML string too.
fn written(figure: &Figure, joint: usize) -> String {
    let name = &figure.joints[joint].name;
    match !name.is_empty() && figure.joints.iter().filter(|it| it.name == *name).count() == 1 {
        true => serde_json::Value::from(name.as_str()).to_string(),
        false => joint.to_string(),
    }
}
