//! Measures how tall a model is and which way it faces.
//!
//! Many files rest in a frame of some clip, crouched or in mid-stride, so the bind pose is measured where there is one.

use super::{
    bind_pose, figure::Figure, hull::skinned_extent, humanoid::Humanoid, neutral_pose::facing, sides::left_and_right,
};
use crate::{asset::skeleton::Stature, author::ModelSource};
use glam::{DAffine3, DVec3};

/// `None` if the model's joints or meshes are unsound, or too large for an `f32`. Its checks say so.
pub(in crate::author) fn measure(source: &ModelSource) -> Option<Stature> {
    let mut figure = bind_pose::figure(source, std::iter::empty()).ok()?;
    let body = Humanoid::find(&figure);
    // A mesh may have been bound in a space with another axis up.
    if body.as_ref().is_some_and(|body| body.limbs.torso(&figure).abs().max_position() != 1) {
        figure.stance = figure.globals(&figure.rig.rest.joints);
    }
    let world: Vec<_> = figure.stance.iter().map(|global| global.matrix).collect();
    let height = Some(height(source, &figure, &world) as f32).filter(|height| height.is_finite())?;
    let heading = body.map(|body| facing(&figure, &body)).or_else(|| heading_by_names(&figure, &world));
    Some(Stature { height, heading: heading.filter(|heading| heading.is_finite()).map(|heading| heading as f32 + 0.0) })
}

fn height(source: &ModelSource, figure: &Figure, world: &[DAffine3]) -> f64 {
    let meshes = source.meshes.iter().chain(&source.proxies);
    let mut extent = skinned_extent(source, meshes, world, &figure.rig.inverse_binds(source));
    if extent.is_empty() {
        for matrix in world {
            extent.add(matrix.translation, DVec3::ZERO);
        }
    }
    extent.max.y - extent.min.y
}

fn heading_by_names(figure: &Figure, world: &[DAffine3]) -> Option<f64> {
    let names: Vec<_> = figure.joints.iter().map(|joint| joint.name.as_str()).collect();
    let pairs = left_and_right(&names);
    let leftward = |counts: &dyn Fn(usize, usize) -> bool| {
        let counted = pairs.iter().filter(|[left, right]| counts(*left, *right));
        let sum: DVec3 = counted.map(|[left, right]| world[*left].translation - world[*right].translation).sum();
        Some(sum.with_y(0.0)).filter(|sum| sum.length() > figure.size / 1e3)
    };
    // Where limbs start stays square to the body however they are posed.
    let parents = &figure.rig.parents;
    let left = leftward(&|left, right| parents[left] == parents[right]).or_else(|| leftward(&|_, _| true))?;
    Some(libm::atan2(-left.z, left.x))
}
