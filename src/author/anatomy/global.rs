//! A joint's placement in model space, with its rotation kept apart from its scale.

use crate::author::math::{Local, axis_angle};
use glam::{DAffine3, DMat3, DQuat, DVec3};
use std::f64::consts::PI;

/// What a [`Local`] comes to once its ancestors are applied.
#[derive(Clone, Copy)]
pub(in crate::author) struct Global {
    pub matrix: DAffine3,
    /// The product of the rotations down to the joint. A mirroring scale counts as a half turn and a scale of -1 on
    /// every axis, which commutes with all rotations and so can be left out.
    pub rotation: DQuat,
}

impl Global {
    pub const IDENTITY: Global = Global { matrix: DAffine3::IDENTITY, rotation: DQuat::IDENTITY };

    /// `None` for a matrix that is singular.
    pub fn of(matrix: DAffine3) -> Option<Global> {
        let unmirrored = matrix.matrix3 * matrix.matrix3.determinant().signum();
        Local::decompose(DAffine3::from_mat3(unmirrored)).map(|local| Global { matrix, rotation: local.rotation })
    }

    pub fn position(&self) -> DVec3 {
        self.matrix.translation
    }

    pub fn child(&self, local: &Local) -> Global {
        Global {
            matrix: self.matrix * local.matrix(),
            rotation: self.rotation * local.rotation * half_turn_in(local.scale),
        }
    }

    /// The local rotation that gives a child of this scale the model-space rotation `turn`.
    pub fn rotation_for(&self, turn: DQuat, scale: DVec3) -> DQuat {
        (self.rotation.conjugate() * turn * half_turn_in(scale).conjugate()).normalize()
    }

    /// The local translation that puts a child at `position`, unless this joint has a scale of 0.
    pub fn translation_for(&self, position: DVec3) -> Option<DVec3> {
        Some(self.matrix.inverse().transform_point3(position)).filter(|translation| translation.is_finite())
    }

    /// Turned about its own origin, and put at `position`.
    pub fn moved(&self, by: DQuat, position: DVec3) -> Global {
        let matrix3 = DMat3::from_quat(by) * self.matrix.matrix3;
        Global { matrix: DAffine3::from_mat3_translation(matrix3, position), rotation: by * self.rotation }
    }
}

/// The half turn about the one axis whose sign differs from the others', if there is one.
fn half_turn_in(scale: DVec3) -> DQuat {
    match (scale.x < 0.0, scale.y < 0.0, scale.z < 0.0) {
        (x, y, z) if x == y && y == z => DQuat::IDENTITY,
        (_, y, z) if y == z => DQuat::from_xyzw(1.0, 0.0, 0.0, 0.0),
        (x, _, z) if x == z => DQuat::from_xyzw(0.0, 1.0, 0.0, 0.0),
        _ => DQuat::from_xyzw(0.0, 0.0, 1.0, 0.0),
    }
}

/// The least turn that points `from` along `to`. It is none if either has no length.
pub(in crate::author) fn swing(from: DVec3, to: DVec3) -> DQuat {
    let Some((from, to)) = from.try_normalize().zip(to.try_normalize()) else { return DQuat::IDENTITY };
    match from.dot(to) {
        dot if dot < 1e-9 - 1.0 => axis_angle(from.any_orthonormal_vector(), PI),
        dot => DQuat::from_vec4(from.cross(to).extend(1.0 + dot)).normalize(),
    }
}

/// The turn that points `from[0]` along `to[0]`, and then brings `from[1]` as near to `to[1]` as it can.
pub(in crate::author) fn swing_and_twist(from: [DVec3; 2], to: [DVec3; 2]) -> DQuat {
    let swung = swing(from[0], to[0]);
    let Some(axis) = to[0].try_normalize() else { return swung };
    let [from, to] = [swung * from[1], to[1]].map(|side| side.reject_from_normalized(axis));
    axis_angle(axis, libm::atan2(from.cross(to).dot(axis), from.dot(to))) * swung
}

/// In degrees; 0 if either has no length.
pub(in crate::author) fn degrees_between(a: DVec3, b: DVec3) -> f64 {
    libm::atan2(a.cross(b).length(), a.dot(b)).to_degrees()
}

/// The angle of the turn from one rotation to another, in degrees.
pub(in crate::author) fn degrees_apart(a: DQuat, b: DQuat) -> f64 {
    let between = a.conjugate() * b;
    2.0 * libm::atan2(between.xyz().length(), between.w.abs()).to_degrees()
}

/// The one of the six directions along the axes that is nearest.
pub(in crate::author) fn nearest_axis(direction: DVec3) -> DVec3 {
    let axis = direction.abs().max_position();
    DVec3::AXES[axis] * direction[axis].signum()
}
