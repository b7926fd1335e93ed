//! Quaternions across the lanes.

use super::{
    TINY,
    angles::sin_cos,
    matrix::{Matrix, rows},
    vector::Vec3s,
};
use crate::simd::Vector;
use std::ops::Mul;

/// Two unit directions whose sum is shorter than this are opposite. Rounding would spoil the axis between them by about
/// as much as taking them to be so does.
const OPPOSITE: f32 = 5e-4;

/// A vector halfway between two directions of unit length. Where they are opposite it is `square`, which is square to them.
#[inline(always)]
fn halfway<V: Vector>(a: Vec3s<V>, b: Vec3s<V>, square: Vec3s<V>) -> Vec3s<V> {
    let sum = a + b;
    Vec3s::if_less(sum.dot(sum), sum.x.constant(OPPOSITE * OPPOSITE), square, sum)
}

#[derive(Clone, Copy)]
pub(in crate::pose) struct Quats<V> {
    pub xyz: Vec3s<V>,
    pub w: V,
}

#[inline(always)]
pub(in crate::pose) fn dot<V: Vector, const EXACT: bool>(a: [V; 4], b: [V; 4]) -> V {
    a[1].mul_add::<EXACT>(b[1], a[0] * b[0]) + a[3].mul_add::<EXACT>(b[3], a[2] * b[2])
}

impl<V: Vector> Quats<V> {
    #[inline(always)]
    pub fn of([x, y, z, w]: [V; 4]) -> Self {
        Quats { xyz: Vec3s { x, y, z }, w }
    }

    #[inline(always)]
    pub fn to_array(self) -> [V; 4] {
        [self.xyz.x, self.xyz.y, self.xyz.z, self.w]
    }

    /// The shortest turn between two directions of unit length. Where they are opposite it is half a turn about
    /// `axis`, which should be of unit length and square to them.
    #[inline(always)]
    pub fn between(from: Vec3s<V>, to: Vec3s<V>, axis: Vec3s<V>) -> Self {
        Quats::of_mirrors(from, halfway(from, to, axis.cross(from)))
    }

    /// The shortest turn from the direction `from` to `middle`, and then the shortest from there to `to`. It takes them and
    /// `axis` as [`Quats::between`] does.
    #[inline(always)]
    pub fn by_way_of(from: Vec3s<V>, middle: Vec3s<V>, to: Vec3s<V>, axis: Vec3s<V>) -> Self {
        // Each turn is two reflections, one of which is along `middle`. Those cancel.
        let square = axis.cross(middle);
        Quats::of_mirrors(halfway(from, middle, square), halfway(middle, to, square))
    }

    /// The turn that a reflection along `first` and then one along `second` make. They can have any length.
    #[inline(always)]
    fn of_mirrors(first: Vec3s<V>, second: Vec3s<V>) -> Self {
        Quats { xyz: first.cross(second), w: first.dot(second) }.normalized()
    }

    /// A turn about an axis of unit length, by twice an angle from −π/2 to π/2.
    #[inline(always)]
    pub fn about(axis: Vec3s<V>, half_angle: V) -> Self {
        let (sine, cosine) = sin_cos(half_angle);
        Quats { xyz: axis * sine, w: cosine }
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> V {
        dot::<_, false>(self.to_array(), other.to_array())
    }

    #[inline(always)]
    pub fn scaled(self, by: V) -> Self {
        Quats { xyz: self.xyz * by, w: self.w * by }
    }

    #[inline(always)]
    pub fn normalized(self) -> Self {
        self.scaled(self.w.constant(1.0) / self.dot(self).max(self.w.constant(TINY)).sqrt())
    }

    /// The opposite turn. Its sign is that of the conjugate's negative.
    #[inline(always)]
    pub fn inverse(self) -> Self {
        Quats { xyz: self.xyz, w: self.w.constant(0.0) - self.w }
    }

    /// `share` of the way to `other`, which is as long, by the short way round. The result is shorter than either.
    #[inline(always)]
    pub fn toward(self, other: Self, share: V) -> Self {
        let own = self.scaled(share.constant(1.0) - share);
        let other = other.scaled(share.negate_if_negative(self.dot(other)));
        Quats { xyz: own.xyz + other.xyz, w: own.w + other.w }
    }

    /// Turns a vector. The quaternion must be of unit length.
    #[inline(always)]
    pub fn turn(self, vector: Vec3s<V>) -> Vec3s<V> {
        let across = self.xyz.cross(vector);
        let twice = across + across;
        vector.plus(twice, self.w) + self.xyz.cross(twice)
    }

    /// This model-space turn, as one in the space of a joint whose model-space matrix is `frame`. An uneven scale in that
    /// makes it inexact, since no turn in the joint's space is then a rigid one in the model's.
    #[inline(always)]
    pub fn within(self, frame: &Matrix<V>) -> Self {
        let [x, y, z] = rows(frame);
        let axis = self.within_unscaled(frame).xyz;
        let unscale = (self.xyz.dot(self.xyz) / axis.dot(axis).max(self.w.constant(TINY))).sqrt();
        // A reflection reverses the sense of a turn.
        Quats { xyz: axis * unscale.negate_if_negative(x.dot(y.cross(z))), w: self.w }
    }

    /// [`Quats::within`], for a frame that is only turned and moved.
    #[inline(always)]
    pub fn within_unscaled(self, frame: &Matrix<V>) -> Self {
        let [x, y, z] = rows(frame);
        Quats { xyz: (x * self.xyz.x).plus(y, self.xyz.y).plus(z, self.xyz.z), w: self.w }
    }

    /// `then` where `a < b`, and `otherwise` elsewhere.
    #[inline(always)]
    pub fn if_less(a: V, b: V, then: Self, otherwise: Self) -> Self {
        Quats { xyz: Vec3s::if_less(a, b, then.xyz, otherwise.xyz), w: a.if_less(b, then.w, otherwise.w) }
    }
}

impl<V: Vector> Mul for Quats<V> {
    type Output = Self;

    /// The turn `first`, and then `self`.
    #[inline(always)]
    fn mul(self, first: Self) -> Self {
        let [ax, ay, az, aw] = self.to_array();
        let [bx, by, bz, bw] = first.to_array();
        Quats::of([
            az.fused_sub_from(by, ay.fused_add(bz, ax.fused_add(bw, aw * bx))),
            az.fused_add(bx, ay.fused_add(bw, ax.fused_sub_from(bz, aw * by))),
            az.fused_add(bw, ay.fused_sub_from(bx, ax.fused_add(by, aw * bz))),
            az.fused_sub_from(bz, ay.fused_sub_from(by, ax.fused_sub_from(bx, aw * bw))),
        ])
    }
}
