//! Recovers a model's bind pose from its skins.
//!
//! An inverse bind matrix places a joint in its mesh's space, and source data doesn't say where that space is in the
//! model. So the pose is known exactly, but where it stands has to be inferred.

use super::{
    figure::Figure,
    global::{Global, degrees_apart, nearest_axis, swing_and_twist},
};
use crate::{
    Problem,
    author::{
        Binding, ModelSource,
        check::takes::BoundChannel,
        math::{Local, stretch, widen},
    },
};
use glam::{DAffine3, DVec3};
use std::cmp::Reverse;

/// A model as [`Figure::new`] gives it, but standing in its bind pose if it has one.
pub(in crate::author) fn figure<'a>(
    model: &ModelSource,
    takes: impl Iterator<Item = Vec<BoundChannel<'a>>>,
) -> Result<Figure, Problem> {
    let mut figure = Figure::new(model, takes)?;
    stand(model, &mut figure);
    Ok(figure)
}

fn stand(model: &ModelSource, figure: &mut Figure) {
    let bound = bind_globals(model, figure);
    if bound.iter().all(Option::is_none) {
        return;
    }
    let mut is_posed = false;
    let mut length = 0.0;
    let mut misfit = 0.0;
    for joint in 0..figure.len() {
        let above = figure.ancestors(joint).find_map(|above| Some((above, bound[above]?)));
        let Some((own, (above, parent))) = bound[joint].zip(above) else { continue };
        let at_rest = figure.stance[above].rotation.conjugate() * figure.stance[joint].rotation;
        is_posed |= degrees_apart(at_rest, parent.rotation.conjugate() * own.rotation) > 0.5;
        let bone = figure.span(above, joint).length();
        length += bone;
        misfit += (own.position().distance(parent.position()) - bone).abs();
    }
    // A skin's matrices may have nothing to do with its joints, as when an exporter leaves them all the identity.
    figure.has_bind_pose = !is_posed || misfit <= 0.5 * length;
    if !is_posed || !figure.has_bind_pose {
        return;
    }
    let mut stance = figure.stance.clone();
    for &joint in &figure.rig.order {
        let parent = figure.parent_in(&stance, joint);
        let mut local = figure.rig.rest.joints[joint];
        if let Some(bound) = bound[joint] {
            let translation = parent.translation_for(bound.position()).unwrap_or(local.translation);
            local = Local { translation, rotation: parent.rotation_for(bound.rotation, local.scale), ..local };
        }
        stance[joint] = parent.child(&local);
    }
    figure.set_stance(stance);
}

/// Where each joint was in model space when a skin was bound to it. The largest skin has the first word.
fn bind_globals(model: &ModelSource, figure: &Figure) -> Vec<Option<Global>> {
    let mut skins: Vec<_> = model.skins.iter().enumerate().filter(|(index, _)| !figure.is_prop_skin[*index]).collect();
    skins.sort_by_key(|(_, skin)| Reverse(skin.joints.len()));
    let mut bound = vec![None::<Global>; figure.len()];
    for (index, skin) in skins {
        let Some(inverse_binds) = &skin.inverse_binds else {
            for &joint in &skin.joints {
                bound[joint].get_or_insert(figure.stance[joint]);
            }
            continue;
        };
        let entries = || skin.joints.iter().copied().zip(inverse_binds.iter().map(widen));
        let shared = entries().find_map(|(joint, inverse)| Some(bound[joint]?.matrix * inverse));
        let top = entries().max_by_key(|(joint, _)| figure.rig.descendants[*joint]);
        let Some(space) = shared.or_else(|| top.map(|(top, inverse)| mesh_space(model, figure, index, top, inverse)))
        else {
            continue;
        };
        for (joint, inverse) in entries() {
            bound[joint] = bound[joint].or_else(|| Global::of(space * inverse.inverse()));
            let bone = figure.bone_of(joint);
            bound[bone] = bound[bone].or(bound[joint]);
        }
    }
    bound
}

/// From the space of a skin's meshes to the model's.
///
/// The skin's top joint gives it, but only if that joint rests where it was bound. The sign of that is a space whose axes
/// lie along the model's. Otherwise it is the nearest of the spaces that exporters bind in: the scene's, the file's or an
/// armature's. A quantised mesh has a scale and an offset of its own, so that is just set upright on the ground.
fn mesh_space(model: &ModelSource, figure: &Figure, skin: usize, top: usize, inverse_bind: DAffine3) -> DAffine3 {
    let by_top = figure.stance[top].matrix * inverse_bind;
    let Some(by_top) = Global::of(by_top) else { return by_top };
    let axes = [DVec3::Y, DVec3::Z].map(|axis| by_top.rotation * axis);
    let squaring = swing_and_twist(axes, axes.map(nearest_axis));
    let is_square = degrees_apart(squaring * by_top.rotation, by_top.rotation) < 1.0;

    let file = Global::of(DAffine3::from_quat(model.conversion.rotation.as_dquat()));
    let usual = [Global::IDENTITY].into_iter().chain(file).chain(figure.ancestors(top).map(|it| figure.stance[it]));
    let scale = stretch(&by_top.matrix.matrix3);
    let is_mirrored = |global: &Global| global.matrix.matrix3.determinant() < 0.0;
    let nearest = usual
        .filter(|space| (stretch(&space.matrix.matrix3) - scale).abs() < 0.1 * scale)
        .filter(|space| is_mirrored(space) == is_mirrored(&by_top))
        .map(|space| (degrees_apart(space.rotation, by_top.rotation), space))
        .filter(|(degrees, _)| *degrees < 1.0 || !is_square)
        .min_by(|a, b| a.0.total_cmp(&b.0));
    match nearest {
        // That space gives the axes and the origin. The size is the skin's own, which differs in a resized model.
        Some((_, space)) => {
            let volumes = by_top.matrix.matrix3.determinant() / space.matrix.matrix3.determinant();
            space.matrix * DAffine3::from_scale(DVec3::splat(libm::cbrt(volumes)))
        }
        None if is_square => by_top.matrix,
        None => {
            let pivot = figure.position(top);
            let mut space = by_top.moved(squaring, pivot + squaring * (by_top.position() - pivot)).matrix;
            let meshes = model.meshes.iter().filter(|mesh| mesh.binding == Binding::Skin(skin));
            let heights = meshes.flat_map(|mesh| &mesh.positions).map(|it| space.transform_point3(it.as_dvec3()).y);
            space.translation.y -= heights.reduce(f64::min).unwrap_or(0.0);
            space
        }
    }
}
