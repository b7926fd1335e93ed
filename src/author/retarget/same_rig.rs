//! Tells how alike two rigs are, and copies keys between rigs that are the same.

use super::matches::Matches;
use crate::author::{
    Channel,
    anatomy::{
        figure::Figure,
        global::{degrees_apart, degrees_between},
    },
    check::takes::BoundChannel,
    math::Local,
};
use glam::{DAffine3, DVec3};

/// Whether the other model's local keys mean the same on this one.
///
/// The matched joints must hang together alike, and stand alike. A file with no skin often rests in its first frame, so
/// it only has to have the same bones.
pub(super) fn is_same(own: &Figure, other: &Figure, matches: &Matches) -> bool {
    let hangs_alike = |(joint, source, _)| {
        let above = matches.above_own(own, joint);
        let ours = unmatched_above(own, joint, |joint| matches.other(joint).is_some());
        let theirs = unmatched_above(other, source, |source| matches.own(source).is_some());
        above == matches.above_other(other, source)
            && (0..3).all(|axis| are_near(ours.matrix3.col(axis), theirs.matrix3.col(axis), 0.0))
            && are_near(ours.translation, theirs.translation, above.map_or(own.size, |_| own.size_for(joint)))
    };
    if !matches.iter().all(hangs_alike) {
        return false;
    }
    let stand_alike = |local: &dyn Fn(&Figure, usize) -> Local| {
        matches.iter().all(|(joint, source, _)| {
            differences(&local(own, joint), &local(other, source), own.size_for(joint)) == [false; 3]
        })
    };
    if stand_alike(&|figure, joint| figure.rig.rest.joints[joint]) {
        return true;
    }
    if other.has_bind_pose {
        stand_alike(&Figure::local)
    } else {
        is_blank(other) || has_same_bones(own, other, matches)
    }
}

/// From a joint's parent to its nearest matched ancestor, at rest.
fn unmatched_above(figure: &Figure, joint: usize, is_matched: impl Fn(usize) -> bool) -> DAffine3 {
    let between = figure.ancestors(joint).take_while(|above| !is_matched(*above));
    between.fold(DAffine3::IDENTITY, |below, above| figure.rig.rest.joints[above].matrix() * below)
}

/// Whether two vectors are the same but for exporters' rounding, in a figure of this size.
fn are_near(a: DVec3, b: DVec3, size: f64) -> bool {
    a.distance(b) <= 1e-4 * a.length().max(0.1 * size)
}

/// Whether two transforms differ, in translation, rotation and scale.
fn differences(a: &Local, b: &Local, size: f64) -> [bool; 3] {
    [
        !are_near(a.translation, b.translation, size),
        degrees_apart(a.rotation, b.rotation) > 0.01,
        !are_near(a.scale, b.scale, 0.0),
    ]
}

/// Whether a file's nodes only name its joints, and all that is known of them is in its keys.
fn is_blank(figure: &Figure) -> bool {
    figure.size == 0.0
}

fn has_same_bones(own: &Figure, other: &Figure, matches: &Matches) -> bool {
    let mut has_a_bone = false;
    for (joint, source, _) in matches.iter() {
        let info = &other.joints[source];
        let rest = &own.rig.rest.joints[joint];
        let [moved, _, scaled] = differences(rest, &other.rig.rest.joints[source], own.size_for(joint));
        let is_bone = matches.above_own(own, joint).is_some();
        if moved && is_bone && !info.translates() || scaled && !info.scales() {
            return false;
        }
        has_a_bone |= is_bone && !moved && rest.translation != DVec3::ZERO;
    }
    has_a_bone
}

/// Whether matched joints have their axes set the same way, as two bodies of one rigging tool do: their bones may
/// differ in length, but run the same way from their parents.
pub(super) fn has_same_axes(own: &Figure, other: &Figure, matches: &Matches) -> bool {
    let mut bones = Vec::new();
    for (joint, source, _) in matches.iter() {
        let Some((parent, source_parent)) = own.rig.parents[joint].zip(other.rig.parents[source]) else { continue };
        let is_top = matches.above_own(own, parent).is_none() && other.joints[source].translates();
        if matches.other(parent) == Some(source_parent) && !is_top {
            let [ours, theirs] =
                [(own, joint), (other, source)].map(|(it, joint)| it.rig.rest.joints[joint].translation);
            // Where several bones leave a joint, their directions are a matter of build.
            let most = if own.rig.children(Some(parent)).len() > 1 { 30.0 } else { 10.0 };
            bones.push((own.span(parent, joint).length(), degrees_between(ours, theirs) > most));
        }
    }
    let longest = bones.iter().map(|(length, _)| *length).fold(0.0, f64::max);
    longest > 0.0 && !bones.iter().any(|(length, strays)| *strays && *length > 0.2 * longest)
}

/// The joint channels as they are, on the joints that match.
pub(super) fn copy(channels: &[BoundChannel], matches: &Matches) -> Vec<Channel> {
    let copy =
        |bound: &BoundChannel| Some(Channel { target: matches.own(bound.target)?.into(), ..bound.channel.clone() });
    channels.iter().filter_map(copy).collect()
}

/// A key at `time` for whatever a take leaves at its own model's rest, where that is not this model's.
pub(super) fn unkeyed_pose(
    own: &Figure,
    other: &Figure,
    matches: &Matches,
    keyed: &[BoundChannel],
    time: f64,
) -> Vec<Channel> {
    let mut is_keyed = vec![[false; 3]; other.len()];
    for bound in keyed {
        is_keyed[bound.target][bound.channel.property() as usize] = true;
    }
    let mut channels = Vec::new();
    for (joint, source, _) in matches.iter().filter(|_| !is_blank(other)) {
        let rest = &other.rig.rest.joints[source];
        let differs = differences(&own.rig.rest.joints[joint], rest, own.size_for(joint));
        let [moved, turned, scaled] = std::array::from_fn(|property| differs[property] && !is_keyed[source][property]);
        let rest = rest.narrow();
        channels.extend(moved.then(|| Channel::translation(joint, [(time, rest.translation)])));
        channels.extend(turned.then(|| Channel::rotation(joint, [(time, rest.rotation)])));
        channels.extend(scaled.then(|| Channel::scale(joint, [(time, rest.scale)])));
    }
    channels
}
