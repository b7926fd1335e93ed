//! Between throng's vectors and Bevy's, which are of different versions of `glam`.

use bevy::{math::Affine3A, prelude::*};
use throng::{Mat3x4, glam};

pub(crate) fn vector(vector: glam::Vec3) -> Vec3 {
    vector.to_array().into()
}

pub(crate) fn transform(local: throng::Transform) -> Transform {
    let rotation = Quat::from_array(local.rotation.to_array());
    Transform { translation: vector(local.translation), rotation, scale: vector(local.scale) }
}

pub(crate) fn affine(matrix: Mat3x4) -> Affine3A {
    Affine3A::from_cols_array(&matrix.to_affine().to_cols_array())
}
