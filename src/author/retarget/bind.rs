//! Recovers a model's bind pose from its skins.
//!
//! An inverse bind matrix places a joint in its mesh's space, and source data doesn't say where that space is in the
//! model. So the pose is known exactly, but where it stands has to be inferred.

use super::{
    figure::Figure,
    frame::{Frame, degrees_apart},
};
use crate::author::{
    ModelSource,
    math::{Local, stretch, widen},
};
use glam::DAffine3;
use std::cmp::Reverse;

pub(super) enum Pose {
    /// There is no skin, or its matrices have nothing to do with the joints.
    Unknown,
    Rest,
    Other(Vec<Frame>),
}

/// `figure` must be standing at rest.
pub(super) fn pose(model: &ModelSource, figure: &Figure) -> Pose {
    let bound = bound_frames(model, figure);
    if bound.iter().all(Option::is_none) {
        return Pose::Unknown;
    }
    let mut is_posed = false;
    let mut length = 0.0;
    let mut misfit = 0.0;
    for joint in 0..figure.len() {
        let above = figure.ancestors(joint).find_map(|above| Some((above, bound[above]?)));
        let (Some(own), Some((above, parent))) = (bound[joint], above) else { continue };
        let at_rest = figure.stance[above].turn.conjugate() * figure.stance[joint].turn;
        is_posed |= degrees_apart(at_rest, parent.turn.conjugate() * own.turn) > 0.5;
        let bone = figure.span(above, joint).length();
        length += bone;
        misfit += (own.position().distance(parent.position()) - bone).abs();
    }
    if !is_posed {
        return Pose::Rest;
    }
    if misfit > 0.5 * length {
        return Pose::Unknown;
    }
    let mut stance = figure.stance.clone();
    for &joint in &figure.rig.order {
        let parent = figure.parent_in(&stance, joint);
        let mut local = figure.rig.rest.joints[joint];
        if let Some(bound) = bound[joint] {
            let translation = parent.translation_for(bound.position()).unwrap_or(local.translation);
            local = Local { translation, rotation: parent.rotation_for(bound.turn, local.scale), ..local };
        }
        stance[joint] = parent.child(&local);
    }
    Pose::Other(stance)
}

/// Where each joint was in model space when a skin was bound to it. The largest skin has the first word.
fn bound_frames(model: &ModelSource, figure: &Figure) -> Vec<Option<Frame>> {
    let mut skins: Vec<_> = model.skins.iter().collect();
    skins.sort_by_key(|skin| Reverse(skin.joints.len()));
    let mut bound = vec![None::<Frame>; figure.len()];
    for skin in skins {
        let Some(inverse_binds) = &skin.inverse_binds else {
            for &joint in &skin.joints {
                bound[joint].get_or_insert(figure.stance[joint]);
            }
            continue;
        };
        let entries = || skin.joints.iter().copied().zip(inverse_binds.iter().map(widen));
        let shared = entries().find_map(|(joint, inverse)| Some(bound[joint]?.matrix * inverse));
        let top = entries().max_by_key(|(joint, _)| figure.rig.descendants[*joint]);
        let Some(space) = shared.or(top.map(|(top, inverse)| mesh_space(model, figure, top, inverse))) else {
            continue;
        };
        for (joint, inverse) in entries() {
            bound[joint] = bound[joint].or_else(|| Frame::of(space * inverse.inverse()));
            let bone = figure.bone_of(joint);
            bound[bone] = bound[bone].or(bound[joint]);
        }
    }
    bound
}

/// From a mesh's space to the model's.
///
/// The skin's top joint gives it, but only if that joint rests where it was bound. Exporters bind in the space of the
/// scene or of the armature, so one of those is taken instead if it is anywhere near.
fn mesh_space(model: &ModelSource, figure: &Figure, top: usize, inverse_bind: DAffine3) -> DAffine3 {
    let by_top = figure.stance[top].matrix * inverse_bind;
    let Some(by_top) = Frame::of(by_top) else { return by_top };
    let file = Frame::of(DAffine3::from_quat(model.conversion.rotation.as_dquat()));
    let usual = [Frame::IDENTITY].into_iter().chain(file).chain(figure.ancestors(top).map(|it| figure.stance[it]));
    let scale = stretch(&by_top.matrix.matrix3);
    let is_mirrored = |frame: &Frame| frame.matrix.matrix3.determinant() < 0.0;
    usual
        .filter(|space| (stretch(&space.matrix.matrix3) - scale).abs() < 0.1 * scale)
        .filter(|space| is_mirrored(space) == is_mirrored(&by_top))
        .map(|space| (degrees_apart(space.turn, by_top.turn), space))
        .filter(|(degrees, _)| *degrees < 60.0)
        .min_by(|a, b| a.0.total_cmp(&b.0))
        .map_or(by_top.matrix, |(_, space)| space.matrix)
}
