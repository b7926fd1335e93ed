//! Points and directions across the lanes.

use super::TINY;
use crate::simd::{Lanes, Vector};
use glam::Vec3;
use std::ops::{Add, Mul, Sub};

#[derive(Clone, Copy)]
pub(in crate::pose) struct Vec3s<V> {
    pub x: V,
    pub y: V,
    pub z: V,
}

impl<V: Vector> Vec3s<V> {
    /// The first three of `numbers`.
    #[inline(always)]
    pub fn of(numbers: &[V]) -> Self {
        Vec3s { x: numbers[0], y: numbers[1], z: numbers[2] }
    }

    #[inline(always)]
    pub fn splat<L: Lanes<V = V>>(lanes: L, vector: Vec3) -> Self {
        Vec3s { x: lanes.splat(vector.x), y: lanes.splat(vector.y), z: lanes.splat(vector.z) }
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> V {
        self.z.fused_add(other.z, self.y.fused_add(other.y, self.x * other.x))
    }

    #[inline(always)]
    pub fn cross(self, other: Self) -> Self {
        Vec3s {
            x: self.z.fused_sub_from(other.y, self.y * other.z),
            y: self.x.fused_sub_from(other.z, self.z * other.x),
            z: self.y.fused_sub_from(other.x, self.x * other.y),
        }
    }

    /// `self + other * by`.
    #[inline(always)]
    pub fn plus(self, other: Self, by: V) -> Self {
        Vec3s { x: other.x.fused_add(by, self.x), y: other.y.fused_add(by, self.y), z: other.z.fused_add(by, self.z) }
    }

    #[inline(always)]
    pub fn length(self) -> V {
        self.dot(self).sqrt()
    }

    /// Its direction, which is 0 if it is, and its length.
    #[inline(always)]
    pub fn direction_and_length(self) -> (Self, V) {
        let length = self.length();
        (self * (length.constant(1.0) / length.max(length.constant(TINY))), length)
    }

    #[inline(always)]
    pub fn direction(self) -> Self {
        self.direction_and_length().0
    }

    /// The part of it that is square to `axis`, which is of unit length.
    #[inline(always)]
    pub fn across(self, axis: Self) -> Self {
        let along = self.dot(axis);
        Vec3s {
            x: axis.x.fused_sub_from(along, self.x),
            y: axis.y.fused_sub_from(along, self.y),
            z: axis.z.fused_sub_from(along, self.z),
        }
    }

    /// `then` where `a < b`, and `otherwise` elsewhere.
    #[inline(always)]
    pub fn if_less(a: V, b: V, then: Self, otherwise: Self) -> Self {
        Vec3s {
            x: a.if_less(b, then.x, otherwise.x),
            y: a.if_less(b, then.y, otherwise.y),
            z: a.if_less(b, then.z, otherwise.z),
        }
    }
}

impl<V: Vector> Add for Vec3s<V> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Vec3s { x: self.x + other.x, y: self.y + other.y, z: self.z + other.z }
    }
}

impl<V: Vector> Sub for Vec3s<V> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Vec3s { x: self.x - other.x, y: self.y - other.y, z: self.z - other.z }
    }
}

impl<V: Vector> Mul<V> for Vec3s<V> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, by: V) -> Self {
        Vec3s { x: self.x * by, y: self.y * by, z: self.z * by }
    }
}
