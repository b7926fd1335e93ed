//! Poses in double precision.
//!
//! A bake must give the same bytes everywhere. `glam`'s `f64` types are plain IEEE arithmetic on every platform, which
//! its `f32` quaternions are not, and all trigonometry here comes from `libm`.

use crate::{Mat3x4, Transform};
use glam::{DAffine3, DMat3, DQuat, DVec3, DVec4};
use std::f64::consts::TAU;

/// The largest number that source data may hold. Real content is many orders of magnitude under it.
pub(super) const MAX_VALUE: f32 = 1e15;

pub(super) fn in_range(values: &[f32]) -> bool {
    values.iter().all(|value| value.abs() <= MAX_VALUE)
}

/// The end of a message about numbers that are not [`in_range`].
pub(super) fn out_of_range() -> String {
    format!("holds a number that is NaN, infinite or beyond {MAX_VALUE:e}")
}

/// A joint's placement in its parent's space.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Local {
    pub translation: DVec3,
    pub rotation: DQuat,
    pub scale: DVec3,
}

impl Local {
    pub fn new(transform: &Transform) -> Local {
        Local {
            translation: transform.translation.as_dvec3(),
            rotation: transform.rotation.as_dquat().normalize(),
            scale: transform.scale.as_dvec3(),
        }
    }

    /// The nearest placement to a matrix, unless it is singular.
    pub fn decompose(matrix: DAffine3) -> Option<Local> {
        if !matrix.is_finite() || matrix.matrix3.determinant() == 0.0 {
            return None;
        }
        let (scale, rotation, translation) = matrix.to_scale_rotation_translation();
        rotation.is_finite().then(|| Local { translation, rotation: rotation.normalize(), scale })
    }

    pub fn narrow(&self) -> Transform {
        let Local { translation, rotation, scale } = self;
        Transform { translation: translation.as_vec3(), rotation: rotation.as_quat(), scale: scale.as_vec3() }
    }

    #[inline]
    pub fn matrix(&self) -> DAffine3 {
        DAffine3::from_scale_rotation_translation(self.scale, self.rotation, self.translation)
    }

    /// Interpolates as linear channels do.
    pub fn slerp(&self, to: &Local, fraction: f64) -> Local {
        Local { rotation: slerp(self.rotation, to.rotation, fraction), ..self.lerp(to, fraction) }
    }

    /// Interpolates as the runtime does.
    #[inline]
    pub fn lerp(&self, to: &Local, fraction: f64) -> Local {
        if self == to {
            return *self;
        }
        let near = if self.rotation.dot(to.rotation) < 0.0 { -to.rotation } else { to.rotation };
        Local {
            translation: self.translation.lerp(to.translation, fraction),
            rotation: (self.rotation * (1.0 - fraction) + near * fraction).normalize(),
            scale: self.scale.lerp(to.scale, fraction),
        }
    }
}

/// Joints and morph weights, in the source's order.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Pose {
    pub joints: Vec<Local>,
    pub morphs: Vec<f64>,
}

impl Pose {
    pub fn lerp(&self, to: &Pose, fraction: f64) -> Pose {
        Pose {
            joints: self.joints.iter().zip(&to.joints).map(|(a, b)| a.lerp(b, fraction)).collect(),
            morphs: self.morphs.iter().zip(&to.morphs).map(|(a, b)| a + (b - a) * fraction).collect(),
        }
    }
}

pub(super) fn widen(matrix: &Mat3x4) -> DAffine3 {
    DAffine3::from_cols_array(&std::array::from_fn(|i| matrix.rows[i % 3][i / 3].into()))
}

pub(super) fn narrow(matrix: &DAffine3) -> Mat3x4 {
    let columns = matrix.to_cols_array_2d();
    Mat3x4 { rows: std::array::from_fn(|row| columns.map(|column| column[row] as f32)) }
}

/// A rotation about a unit axis.
pub(super) fn axis_angle(axis: DVec3, angle: f64) -> DQuat {
    let (sin, cos) = libm::sincos(angle / 2.0);
    DQuat::from_vec4((axis * sin).extend(cos))
}

/// By the shorter arc, at a constant rate.
pub(crate) fn slerp(from: DQuat, to: DQuat, fraction: f64) -> DQuat {
    let dot = from.dot(to);
    let to = if dot < 0.0 { -to } else { to };
    // Under a fifth of a degree, a straight line is within 1e-10 of the arc.
    let (a, b) = if dot.abs() > 0.999_999 {
        (1.0 - fraction, fraction)
    } else {
        let angle = libm::acos(dot.abs());
        (libm::sin(angle * (1.0 - fraction)), libm::sin(angle * fraction))
    };
    (from * a + to * b).normalize()
}

/// Which of the two values at a jump is meant.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Side {
    Before,
    After,
}

/// The point at `t`, from 0 to 1, of a cubic Hermite spline between two keys that are `seconds` apart. `tangents` are the
/// first key's out-tangent and the second's in-tangent, per second.
#[inline]
pub(super) fn hermite(from: DVec4, to: DVec4, tangents: [DVec4; 2], seconds: f64, t: f64) -> DVec4 {
    let slopes = tangents[0] * (1.0 - t) - tangents[1] * t;
    from + (to - from) * (t * t * (3.0 - 2.0 * t)) + slopes * (seconds * t * (1.0 - t))
}

/// The same angle, within half a turn of 0.
pub(super) fn wrapped(angle: f64) -> f64 {
    angle - (angle / TAU).round() * TAU
}

/// At least the most that a matrix lengthens any vector, and exactly that for a rotation with a uniform scale.
#[inline]
pub(super) fn stretch(matrix: &DMat3) -> f64 {
    let DMat3 { x_axis: x, y_axis: y, z_axis: z } = *matrix;
    let xy = x.dot(y).abs();
    let yz = y.dot(z).abs();
    let zx = z.dot(x).abs();
    (x.dot(x) + xy + zx).max(y.dot(y) + xy + yz).max(z.dot(z) + yz + zx).sqrt()
}

/// A box along the axes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Extent {
    pub min: DVec3,
    pub max: DVec3,
}

impl Extent {
    pub const EMPTY: Extent = Extent { min: DVec3::INFINITY, max: DVec3::NEG_INFINITY };

    pub fn is_empty(&self) -> bool {
        self.min.x > self.max.x
    }

    /// Grows to hold the box that reaches `half` each way from `centre`.
    #[inline]
    pub fn add(&mut self, centre: DVec3, half: DVec3) {
        self.min = self.min.min(centre - half);
        self.max = self.max.max(centre + half);
    }

    pub fn diagonal(&self) -> f64 {
        if self.is_empty() { 0.0 } else { self.min.distance(self.max) }
    }
}
