//! `ufbx`'s vectors and matrices as this crate's.

use crate::{Mat3x4, Transform};
use glam::{Quat, Vec3};

pub fn vec3(v: ufbx::Vec3) -> Vec3 {
    Vec3::new(v.x as f32, v.y as f32, v.z as f32)
}

pub fn quat(q: ufbx::Quat) -> Quat {
    Quat::from_xyzw(q.x as f32, q.y as f32, q.z as f32, q.w as f32)
}

pub fn transform(t: ufbx::Transform) -> Transform {
    Transform { translation: vec3(t.translation), rotation: quat(t.rotation), scale: vec3(t.scale) }
}

pub fn matrix(m: &ufbx::Matrix) -> Mat3x4 {
    let rows = [[m.m00, m.m01, m.m02, m.m03], [m.m10, m.m11, m.m12, m.m13], [m.m20, m.m21, m.m22, m.m23]];
    Mat3x4 { rows: rows.map(|row| row.map(|number| number as f32)) }
}
