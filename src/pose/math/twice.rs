//! Two vectors as one, to solve both legs at once.
//!
//! A solver is a chain of square roots and divisions, too long for a CPU to start on one leg while it waits for the other.

use super::{rotation::Quats, vector::Vec3s};
use crate::simd::Vector;
use std::ops::{Add, Div, Mul, Sub};

#[derive(Clone, Copy)]
pub(in crate::pose) struct Twice<V>(pub [V; 2]);

/// Methods that do to each half what the halves' own do.
macro_rules! by_halves {
    ($($method:ident($($other:ident),*)),*) => {$(
        #[inline(always)]
        fn $method(self $(, $other: Self)*) -> Self {
            Twice([self.0[0].$method($($other.0[0]),*), self.0[1].$method($($other.0[1]),*)])
        }
    )*};
}

macro_rules! operators {
    ($($operator:ident $method:ident),*) => {$(
        impl<V: Vector> $operator for Twice<V> {
            type Output = Self;
            by_halves!($method(other));
        }
    )*};
}
operators!(Add add, Sub sub, Mul mul, Div div);

impl<V: Vector> Vector for Twice<V> {
    by_halves!(fused_add(b, c), fused_sub_from(b, c), sqrt(), two_over(), max(other), min(other), abs());
    by_halves!(if_less(other, then, otherwise), negate_if_negative(test));

    #[inline(always)]
    fn any_less(self, other: Self) -> bool {
        self.0[0].any_less(other.0[0]) | self.0[1].any_less(other.0[1])
    }

    #[inline(always)]
    fn constant(self, value: f32) -> Self {
        Twice([self.0[0].constant(value); 2])
    }
}

#[inline(always)]
pub(in crate::pose) fn both<V: Vector>(left: Vec3s<V>, right: Vec3s<V>) -> Vec3s<Twice<V>> {
    Vec3s { x: Twice([left.x, right.x]), y: Twice([left.y, right.y]), z: Twice([left.z, right.z]) }
}

#[inline(always)]
pub(in crate::pose) fn vector_half<V: Vector>(vector: &Vec3s<Twice<V>>, half: usize) -> Vec3s<V> {
    Vec3s { x: vector.x.0[half], y: vector.y.0[half], z: vector.z.0[half] }
}

#[inline(always)]
pub(in crate::pose) fn rotation_half<V: Vector>(rotation: &Quats<Twice<V>>, half: usize) -> Quats<V> {
    Quats { xyz: vector_half(&rotation.xyz, half), w: rotation.w.0[half] }
}
