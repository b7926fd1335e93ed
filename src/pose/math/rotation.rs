//! Quaternions across the lanes. They use no fused multiply-add, so every platform gives the same bits.

use super::{
    TINY,
    matrix::{Matrix, rows},
    vector::Vec3s,
};
use crate::simd::Vector;
use std::ops::Mul;

/// Two unit directions whose sum is shorter than this are opposite. Rounding would spoil the axis between them by about
/// as much as taking them to be so does.
const OPPOSITE: f32 = 5e-4;

#[derive(Clone, Copy)]
pub(in crate::pose) struct Quats<V> {
    pub xyz: Vec3s<V>,
    pub w: V,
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
        let (halfway, length) = (from + to).direction_and_length();
        let least = length.constant(OPPOSITE);
        Quats {
            xyz: Vec3s::if_less(length, least, axis, from.cross(halfway)),
            w: length.if_less(least, length.constant(0.0), from.dot(halfway)),
        }
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> V {
        self.xyz.dot(other.xyz) + self.w * other.w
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
        vector + twice * self.w + self.xyz.cross(twice)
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
        Quats { xyz: x * self.xyz.x + y * self.xyz.y + z * self.xyz.z, w: self.w }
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
        Quats {
            xyz: first.xyz * self.w + self.xyz * first.w + self.xyz.cross(first.xyz),
            w: self.w * first.w - self.xyz.dot(first.xyz),
        }
    }
}
