//! Any back end, with its arithmetic rounded as every platform can.
//!
//! Geometry that is written with fused multiply-adds gives the same bits everywhere when it runs on these lanes.

use super::{Lanes, Line, MAX_LANES, Quad, Vector};
use bytemuck::TransparentWrapper;
use std::ops::{Add, Div, Mul, Sub};

/// A token, or one of its vectors.
#[derive(Clone, Copy, TransparentWrapper)]
#[repr(transparent)]
pub(crate) struct Unfused<T>(pub T);

/// Methods that do what the wrapped vector's do.
macro_rules! unchanged {
    ($($method:ident($($other:ident),*)),*) => {$(
        #[inline(always)]
        fn $method(self $(, $other: Self)*) -> Self {
            Unfused(self.0.$method($($other.0),*))
        }
    )*};
}

macro_rules! operators {
    ($($operator:ident $method:ident),*) => {$(
        impl<V: Vector> $operator for Unfused<V> {
            type Output = Self;
            unchanged!($method(other));
        }
    )*};
}
operators!(Add add, Sub sub, Mul mul, Div div);

impl<V: Vector> Vector for Unfused<V> {
    unchanged!(sqrt(), max(other), min(other), abs(), if_less(other, then, otherwise), negate_if_negative(test));

    #[inline(always)]
    fn fused_add(self, b: Self, c: Self) -> Self {
        self * b + c
    }

    #[inline(always)]
    fn fused_sub_from(self, b: Self, c: Self) -> Self {
        c - self * b
    }

    #[inline(always)]
    fn two_over(self) -> Self {
        self.constant(2.0) / self
    }

    #[inline(always)]
    fn any_less(self, other: Self) -> bool {
        self.0.any_less(other.0)
    }

    #[inline(always)]
    fn constant(self, value: f32) -> Self {
        Unfused(self.0.constant(value))
    }
}

impl<L: Lanes> Lanes for Unfused<L> {
    const COUNT: usize = L::COUNT;
    type V = Unfused<L::V>;

    #[inline(always)]
    fn enter<R>(self, kernel: impl FnOnce() -> R) -> R {
        self.0.enter(kernel)
    }

    #[inline(always)]
    fn fence(self) {
        self.0.fence();
    }

    #[inline(always)]
    fn splat(self, value: f32) -> Self::V {
        Unfused(self.0.splat(value))
    }

    #[inline(always)]
    fn load(self, line: &Line) -> Self::V {
        Unfused(self.0.load(line))
    }

    #[inline(always)]
    fn vectors(self, lines: &mut [Line]) -> &mut [Self::V] {
        Unfused::wrap_slice_mut(self.0.vectors(lines))
    }

    #[inline(always)]
    fn across(self, quads: &[Quad; MAX_LANES]) -> [Self::V; 4] {
        let [x, y, z, w] = self.0.across(quads);
        [Unfused(x), Unfused(y), Unfused(z), Unfused(w)]
    }
}
