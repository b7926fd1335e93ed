//! The two forms in which a joint's placement crosses the API.

use bytemuck::{Pod, Zeroable};
use glam::{Affine3A, Mat4, Quat, Vec3, Vec4};
use serde::{Deserialize, Serialize};
use std::ops::Mul;

/// A joint's placement in its parent's space: scaled, then rotated, then moved.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Transform {
    /// Where the joint is.
    pub translation: Vec3,
    /// A unit quaternion.
    pub rotation: Quat,
    /// The scale along each of the joint's own axes.
    pub scale: Vec3,
}

impl Transform {
    /// No change.
    pub const IDENTITY: Transform = Transform { translation: Vec3::ZERO, rotation: Quat::IDENTITY, scale: Vec3::ONE };

    /// Only a move.
    pub const fn from_translation(translation: Vec3) -> Transform {
        Transform { translation, ..Transform::IDENTITY }
    }

    /// Only a rotation.
    pub const fn from_rotation(rotation: Quat) -> Transform {
        Transform { rotation, ..Transform::IDENTITY }
    }

    /// The same placement as a matrix.
    #[inline]
    pub fn to_affine(self) -> Affine3A {
        Affine3A::from_scale_rotation_translation(self.scale, self.rotation, self.translation)
    }
}

impl Default for Transform {
    fn default() -> Transform {
        Transform::IDENTITY
    }
}

impl From<Transform> for Affine3A {
    #[inline]
    fn from(transform: Transform) -> Affine3A {
        transform.to_affine()
    }
}

/// An affine matrix as three rows of four numbers, the translation last in each: 48 bytes, ready for a GPU buffer.
///
/// In WGSL, read it as a `mat3x4<f32>` and transform a point with `vec4(point, 1.0) * matrix`.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, Serialize, Deserialize)]
#[repr(C)]
pub struct Mat3x4 {
    /// The rows that give x, y and z.
    pub rows: [[f32; 4]; 3],
}

impl Mat3x4 {
    /// No change.
    pub const IDENTITY: Mat3x4 = Mat3x4 { rows: [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0]] };

    /// Where the matrix puts the origin.
    #[inline]
    pub fn translation(&self) -> Vec3 {
        self.rows.map(|row| row[3]).into()
    }

    /// Where the matrix puts a point.
    #[inline]
    pub fn transform_point(&self, point: Vec3) -> Vec3 {
        self.transform_vector(point) + self.translation()
    }

    /// Where the matrix puts a direction, which it doesn't move.
    #[inline]
    pub fn transform_vector(&self, vector: Vec3) -> Vec3 {
        self.rows.map(|[x, y, z, _]| Vec3::new(x, y, z).dot(vector)).into()
    }

    /// The same matrix as `glam` keeps it.
    #[inline]
    pub fn to_affine(self) -> Affine3A {
        Affine3A::from_mat4(self.into())
    }

    /// The twelve numbers, row after row.
    #[inline]
    pub fn to_array(self) -> [f32; 12] {
        bytemuck::cast(self)
    }
}

impl Default for Mat3x4 {
    fn default() -> Mat3x4 {
        Mat3x4::IDENTITY
    }
}

impl Mul for Mat3x4 {
    type Output = Mat3x4;

    /// The matrix that applies `right`, then `self`. Every platform gives the same bits.
    #[inline]
    fn mul(self, right: Mat3x4) -> Mat3x4 {
        let [a, b, c] = right.rows;
        let row =
            |[x, y, z, w]: [f32; 4]| std::array::from_fn(|i| x * a[i] + y * b[i] + z * c[i] + [0.0, 0.0, 0.0, w][i]);
        Mat3x4 { rows: self.rows.map(row) }
    }
}

impl From<Affine3A> for Mat3x4 {
    #[inline]
    fn from(affine: Affine3A) -> Mat3x4 {
        let [x, y, z, _] = Mat4::from(affine).transpose().to_cols_array_2d();
        Mat3x4 { rows: [x, y, z] }
    }
}

impl From<Transform> for Mat3x4 {
    #[inline]
    fn from(transform: Transform) -> Mat3x4 {
        transform.to_affine().into()
    }
}

impl From<Mat3x4> for Affine3A {
    #[inline]
    fn from(matrix: Mat3x4) -> Affine3A {
        matrix.to_affine()
    }
}

impl From<Mat3x4> for Mat4 {
    #[inline]
    fn from(matrix: Mat3x4) -> Mat4 {
        let [x, y, z] = matrix.rows.map(Vec4::from);
        Mat4::from_cols(x, y, z, Vec4::W).transpose()
    }
}
