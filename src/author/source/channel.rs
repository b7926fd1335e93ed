//! Channels: the keyed curves that a take is made of.

use super::Ref;
use glam::{Quat, Vec3};

/// How a channel gets from one key to the next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Interpolation {
    /// Each key holds until the next.
    Step,
    /// In a straight line; rotations by the shorter arc, at a constant rate.
    #[default]
    Linear,
    /// On a Hermite spline, as in glTF. Each key has three values: in-tangent, value and out-tangent (per second).
    Cubic,
}

/// A channel's values, which also say what it animates.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Values {
    /// A joint's translation.
    Translation(Vec<Vec3>),
    /// A joint's rotation. It is normalised when baking.
    Rotation(Vec<Quat>),
    /// A joint's scale.
    Scale(Vec<Vec3>),
    /// A morph target's weight.
    Weight(Vec<f32>),
}

/// One keyed curve. Before its first key and after its last, that key holds.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Channel {
    /// The joint, or for weights the morph target.
    pub target: Ref,
    /// In seconds, never falling. Two keys at one time make a jump.
    pub times: Vec<f64>,
    /// One for each time, or three if the channel is cubic.
    pub values: Values,
    /// How it gets from one key to the next.
    pub interpolation: Interpolation,
}

impl Channel {
    /// A linear channel, from its times in seconds and its values.
    pub fn new(target: impl Into<Ref>, times: Vec<f64>, values: Values) -> Self {
        Self { target: target.into(), times, values, interpolation: Interpolation::Linear }
    }

    /// A joint's translation, from `(seconds, value)` keys.
    pub fn translation(joint: impl Into<Ref>, keys: impl IntoIterator<Item = (f64, Vec3)>) -> Self {
        Self::keyed(joint.into(), keys, Values::Translation)
    }

    /// A joint's rotation, from `(seconds, value)` keys.
    pub fn rotation(joint: impl Into<Ref>, keys: impl IntoIterator<Item = (f64, Quat)>) -> Self {
        Self::keyed(joint.into(), keys, Values::Rotation)
    }

    /// A joint's scale, from `(seconds, value)` keys.
    pub fn scale(joint: impl Into<Ref>, keys: impl IntoIterator<Item = (f64, Vec3)>) -> Self {
        Self::keyed(joint.into(), keys, Values::Scale)
    }

    /// A morph target's weight, from `(seconds, value)` keys.
    pub fn weight(morph: impl Into<Ref>, keys: impl IntoIterator<Item = (f64, f32)>) -> Self {
        Self::keyed(morph.into(), keys, Values::Weight)
    }

    fn keyed<T>(target: Ref, keys: impl IntoIterator<Item = (f64, T)>, wrap: fn(Vec<T>) -> Values) -> Self {
        let (times, values) = keys.into_iter().unzip();
        Self::new(target, times, wrap(values))
    }

    setters! {
        /// Sets how it gets from one key to the next.
        interpolation: Interpolation;
    }
}
