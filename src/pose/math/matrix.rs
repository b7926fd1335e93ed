//! Affine matrices across the lanes.

use super::vector::Vec3s;
use crate::{
    asset::transform::Mat3x4,
    simd::{Lanes, Quad, Vector},
};

/// Three rows of four, with the translation last in each.
pub(in crate::pose) type Matrix<V> = [[V; 4]; 3];

#[inline(always)]
pub(in crate::pose) fn splat_quad<L: Lanes>(lanes: L, [x, y, z, w]: &Quad) -> [L::V; 4] {
    [lanes.splat(*x), lanes.splat(*y), lanes.splat(*z), lanes.splat(*w)]
}

#[inline(always)]
pub(in crate::pose) fn splat_matrix<L: Lanes>(lanes: L, Mat3x4 { rows: [x, y, z] }: &Mat3x4) -> Matrix<L::V> {
    [splat_quad(lanes, x), splat_quad(lanes, y), splat_quad(lanes, z)]
}

/// The matrix of a quaternion of any length, times `scale`. `factor` is twice `scale` over the quaternion's squared
/// length. The last column is junk.
#[inline(always)]
pub(in crate::pose) fn rotation_matrix<V: Vector, const EXACT: bool>(
    [x, y, z, w]: [V; 4],
    factor: V,
    scale: V,
) -> Matrix<V> {
    let (kx, ky, kz) = (x * factor, y * factor, z * factor);
    let (xy, xz, yz) = (x * ky, x * kz, y * kz);
    let (less_xx, less_yy) = (x.mul_sub_from::<EXACT>(kx, scale), y.mul_sub_from::<EXACT>(ky, scale));
    [
        [z.mul_sub_from::<EXACT>(kz, less_yy), w.mul_sub_from::<EXACT>(kz, xy), w.mul_add::<EXACT>(ky, xz), scale],
        [w.mul_add::<EXACT>(kz, xy), z.mul_sub_from::<EXACT>(kz, less_xx), w.mul_sub_from::<EXACT>(kx, yz), scale],
        [w.mul_sub_from::<EXACT>(ky, xz), w.mul_add::<EXACT>(kx, yz), y.mul_sub_from::<EXACT>(ky, less_xx), scale],
    ]
}

#[inline(always)]
pub(in crate::pose) fn scale_columns<V: Vector>(matrix: &mut Matrix<V>, [x, y, z, _]: [V; 4]) {
    for row in matrix {
        *row = [row[0] * x, row[1] * y, row[2] * z, row[3]];
    }
}

/// One row of a product. Whole matrices are composed, so that the shear from a parent's uneven scale survives.
#[inline(always)]
pub(in crate::pose) fn compose_row<V: Vector, const EXACT: bool>(
    &[x, y, z, w]: &[V; 4],
    [a, b, c]: &Matrix<V>,
) -> [V; 4] {
    let mut row = [x * a[0], x * a[1], x * a[2], x.mul_add::<EXACT>(a[3], w)];
    for column in 0..4 {
        row[column] = z.mul_add::<EXACT>(c[column], y.mul_add::<EXACT>(b[column], row[column]));
    }
    row
}

/// The rows without the translation.
#[inline(always)]
pub(in crate::pose) fn rows<V: Vector>([x, y, z]: &Matrix<V>) -> [Vec3s<V>; 3] {
    [Vec3s::of(x), Vec3s::of(y), Vec3s::of(z)]
}

#[inline(always)]
pub(in crate::pose) fn origin<V: Vector>([x, y, z]: &Matrix<V>) -> Vec3s<V> {
    Vec3s { x: x[3], y: y[3], z: z[3] }
}

#[inline(always)]
pub(in crate::pose) fn transform_vector<V: Vector>(matrix: &Matrix<V>, vector: Vec3s<V>) -> Vec3s<V> {
    let [x, y, z] = rows(matrix);
    Vec3s { x: x.dot(vector), y: y.dot(vector), z: z.dot(vector) }
}

#[inline(always)]
pub(in crate::pose) fn transform_point<V: Vector>(matrix: &Matrix<V>, Vec3s { x, y, z }: Vec3s<V>) -> Vec3s<V> {
    let arm = [x, y, z];
    let [first, second, third] = matrix;
    Vec3s { x: along(first, arm, first[3]), y: along(second, arm, second[3]), z: along(third, arm, third[3]) }
}

/// One coordinate of the end of an `arm` that starts at `start`. `row` is that row of the axes that the arm is given in.
#[inline(always)]
pub(in crate::pose) fn along<V: Vector>(row: &[V; 4], [x, y, z]: [V; 3], start: V) -> V {
    row[2].fused_add(z, row[1].fused_add(y, row[0].fused_add(x, start)))
}
