//! What a game gives an adjustment for each player.

use crate::error::{Error, Result};
use glam::{Quat, Vec3};
use wide::f32x4;

/// The largest coordinate, in metres, or factor. The solvers multiply several together.
const FURTHEST: f32 = 1e6;

/// The most numbers in a value, rounded up to whole fours.
pub(super) const MAX_NUMBERS: usize = 16;

/// A value as the solvers read it: a list of numbers, of which the first is its weight. They are quickest to read if
/// its fields are in their order.
pub(super) trait Value<const NUMBERS: usize> {
    /// What each number is called in an error.
    const NAMES: [&'static str; NUMBERS];

    fn numbers(&self) -> [f32; NUMBERS];

    /// Its numbers in fours, padded with 0. The compiler leaves out the fours that aren't used.
    #[inline(always)]
    fn quads(&self) -> [f32x4; MAX_NUMBERS / 4] {
        let mut padded = [0.0; MAX_NUMBERS];
        padded[..NUMBERS].copy_from_slice(&self.numbers());
        bytemuck::cast(padded)
    }

    /// What is wrong with it, other than a number that is out of range.
    #[inline(always)]
    fn fault(&self) -> Option<&'static str> {
        None
    }
}

/// Checks every value. The usual case takes one pass with no branch.
pub(super) fn check<const NUMBERS: usize, T: Value<NUMBERS>>(values: &[T]) -> Result<()> {
    let range = |place: usize| if place == 0 { 0.0..=1.0 } else { -FURTHEST..=FURTHEST };
    let mut sound = true;
    let mut within = !f32x4::ZERO;
    for value in values {
        sound &= range(0).contains(&value.numbers()[0]) & value.fault().is_none();
        for quad in &value.quads()[..NUMBERS.div_ceil(4)] {
            within &= quad.abs().simd_le(f32x4::splat(FURTHEST));
        }
    }
    if sound && within.all() {
        return Ok(());
    }
    for (index, value) in values.iter().enumerate() {
        for (place, number) in value.numbers().into_iter().enumerate() {
            let (min, max) = range(place).into_inner();
            in_range(T::NAMES[place], number, min, max)?;
        }
        if let Some(fault) = value.fault() {
            return Err(Error::Invalid(format!("value {index} of an adjustment {fault}")));
        }
    }
    Ok(())
}

pub(super) fn in_range(what: &'static str, value: f32, min: f32, max: f32) -> Result<()> {
    match (min..=max).contains(&value) {
        true => Ok(()),
        false => Err(Error::out_of_range(what, value.into(), min.into()..=max.into())),
    }
}

/// Checks a direction, and gives it unit length.
pub(super) fn direction(what: &'static str, direction: Vec3) -> Result<glam::DVec3> {
    direction.to_array().into_iter().try_for_each(|number| in_range(what, number, -FURTHEST, FURTHEST))?;
    direction.as_dvec3().try_normalize().ok_or_else(|| Error::Invalid(format!("{what} is of length 0")))
}

/// Where one player looks.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
#[repr(C)]
pub struct Look {
    weight: f32,
    target: Vec3,
}

impl Look {
    /// Leaves the player as it is.
    pub const NONE: Look = Look::at(Vec3::ZERO).weight(0.0);

    /// A look at a point in the player's model space.
    pub const fn at(target: Vec3) -> Look {
        Look { target, weight: 1.0 }
    }

    /// The share of the turn to make, from 0 to 1.
    pub const fn weight(self, weight: f32) -> Look {
        Look { weight, ..self }
    }

    /// Refuses what a pose call would.
    #[cfg(feature = "lua")]
    pub(crate) fn check(self) -> Result<()> {
        check(&[self])
    }
}

impl Default for Look {
    /// [`Look::NONE`].
    fn default() -> Look {
        Look::NONE
    }
}

impl Value<4> for Look {
    const NAMES: [&'static str; 4] = {
        let mut names = ["a coordinate of a look's target"; 4];
        names[0] = "a look's weight";
        names
    };

    #[inline(always)]
    fn numbers(&self) -> [f32; 4] {
        [self.weight, self.target.x, self.target.y, self.target.z]
    }
}

/// Where one player's wrist or ankle goes.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Reach {
    target: Vec3,
    pole: Option<Vec3>,
    weight: f32,
}

impl Reach {
    /// Leaves the player as it is.
    pub const NONE: Reach = Reach::to(Vec3::ZERO).weight(0.0);

    /// A reach for a point in the player's model space.
    pub const fn to(target: Vec3) -> Reach {
        Reach { target, pole: None, weight: 1.0 }
    }

    /// A point in model space for the elbow or knee to point toward. Without one it points as the clip has it.
    pub const fn pole(self, pole: Vec3) -> Reach {
        Reach { pole: Some(pole), ..self }
    }

    /// How far the joints turn from the clip's pose toward the one that meets the target, from 0 to 1.
    pub const fn weight(self, weight: f32) -> Reach {
        Reach { weight, ..self }
    }

    /// Refuses what a pose call would.
    #[cfg(feature = "lua")]
    pub(crate) fn check(self) -> Result<()> {
        check(&[self])
    }
}

impl Default for Reach {
    /// [`Reach::NONE`].
    fn default() -> Reach {
        Reach::NONE
    }
}

/// The weight, the target, the pole, and 1 if there is a pole.
impl Value<8> for Reach {
    const NAMES: [&'static str; 8] = {
        let (target, pole) = ("a coordinate of a reach's target", "a coordinate of a reach's pole");
        ["a reach's weight", target, target, target, pole, pole, pole, pole]
    };

    #[inline(always)]
    fn numbers(&self) -> [f32; 8] {
        let Reach { target, weight, .. } = *self;
        let pole = self.pole.unwrap_or_default();
        [weight, target.x, target.y, target.z, pole.x, pole.y, pole.z, self.pole.is_some().into()]
    }
}

/// The terrain under one foot, in the player's model space. Clips are taken to stand on the plane y = 0.
///
/// A normal needn't be of unit length. One that points under the horizon counts as a wall's.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Ground {
    point: Vec3,
    normal: Vec3,
    /// 1 if `point` has an x and a z, and 0 if it is simply under the ankle.
    is_plane: f32,
}

impl Ground {
    /// The ground that clips stand on.
    pub const FLAT: Ground = Ground::under_foot(0.0, Vec3::Y);

    /// The height of the ground straight under the ankle, as the clip has that, and the ground's normal there.
    pub const fn under_foot(height: f32, normal: Vec3) -> Ground {
        Ground { point: Vec3::new(0.0, height, 0.0), normal, is_plane: 0.0 }
    }

    /// The plane through a point, wherever on it the foot is. So the game needn't know just where that is.
    pub const fn plane(point: Vec3, normal: Vec3) -> Ground {
        Ground { point, normal, is_plane: 1.0 }
    }

    #[inline(always)]
    fn has_a_side_up(&self) -> bool {
        self.normal.x.abs() + self.normal.z.abs() + self.normal.y.max(0.0) >= 1e-12
    }
}

impl Default for Ground {
    /// [`Ground::FLAT`].
    fn default() -> Ground {
        Ground::FLAT
    }
}

/// The terrain under one player's feet.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
#[repr(C)]
pub struct Footing {
    weight: f32,
    grounds: [Ground; 2],
}

impl Footing {
    /// Leaves the player as it is.
    pub const NONE: Footing = Footing::new(Ground::FLAT, Ground::FLAT).weight(0.0);

    /// The ground under each foot.
    pub const fn new(left: Ground, right: Ground) -> Footing {
        Footing { grounds: [left, right], weight: 1.0 }
    }

    /// The share of the ground's height and slope that counts, from 0 to 1. Take it to 0 as a player leaves the ground.
    pub const fn weight(self, weight: f32) -> Footing {
        Footing { weight, ..self }
    }
}

impl Default for Footing {
    /// [`Footing::NONE`].
    fn default() -> Footing {
        Footing::NONE
    }
}

/// The weight, and then for each foot the point, the normal, and 1 if it is a plane.
impl Value<15> for Footing {
    const NAMES: [&'static str; 15] = {
        let (at, normal) = ("the ground's height, or a coordinate of its point", "a coordinate of the ground's normal");
        ["a footing's weight", at, at, at, normal, normal, normal, at, at, at, at, normal, normal, normal, at]
    };

    #[inline(always)]
    fn numbers(&self) -> [f32; 15] {
        let mut numbers = [self.weight; 15];
        for (numbers, Ground { point, normal, is_plane }) in numbers[1..].as_chunks_mut().0.iter_mut().zip(self.grounds)
        {
            *numbers = [point.x, point.y, point.z, normal.x, normal.y, normal.z, is_plane];
        }
        numbers
    }

    #[inline(always)]
    fn fault(&self) -> Option<&'static str> {
        let is_sound = self.grounds[0].has_a_side_up() & self.grounds[1].has_a_side_up();
        (!is_sound).then_some("has a ground whose normal is 0 or points straight down")
    }
}

/// A rotation has a weight of 0 if it changes nothing, and otherwise of 1.
impl Value<5> for Quat {
    const NAMES: [&'static str; 5] = ["a number of an adjustment's rotation"; 5];

    #[inline(always)]
    fn numbers(&self) -> [f32; 5] {
        let [x, y, z, w] = self.to_array();
        [([x, y, z] != [0.0; 3]).into(), x, y, z, w]
    }

    #[inline(always)]
    fn fault(&self) -> Option<&'static str> {
        (self.length_squared() < 1e-12).then_some("is a rotation of length 0")
    }
}

/// A scale has a weight of 0 if it changes nothing, and otherwise of 1.
impl Value<4> for Vec3 {
    const NAMES: [&'static str; 4] = ["a factor of an adjustment's scale"; 4];

    #[inline(always)]
    fn numbers(&self) -> [f32; 4] {
        [(*self != Vec3::ONE).into(), self.x, self.y, self.z]
    }
}
