//! Takes: keyed curves as the artist exported them, before anything is cut.

use super::{Loan, Ref};
use crate::Origin;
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

/// An animation as it was exported. Clips are cuts of takes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Take {
    /// It may be empty, or shared with other takes.
    pub name: String,
    /// Its curves. Whatever has none stays at rest.
    pub channels: Vec<Channel>,
    /// In seconds. `None` is the time of its last key.
    pub length: Option<f64>,
    /// The frame rate that its file declares.
    pub fps: Option<f64>,
    /// Whether it becomes a clip of its own when no clip draws on it, as it does by default.
    pub listed: bool,
    /// Where it was written.
    pub origin: Origin,
    /// What was found when it was borrowed from another model, if it was.
    pub(crate) loan: Option<Box<Loan>>,
}

impl Take {
    /// A take with no channels.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            channels: vec![],
            length: None,
            fps: None,
            listed: true,
            origin: Origin::default(),
            loan: None,
        }
    }

    /// How long it is in seconds: its `length`, or else the time of its last key.
    pub fn seconds(&self) -> f64 {
        let last_keys = self.channels.iter().filter_map(|channel| channel.times.last().copied());
        self.length.unwrap_or_else(|| last_keys.fold(0.0, f64::max))
    }

    /// The time of its first key, which `trim` cuts at.
    pub(in crate::author) fn first_key_time(&self) -> Option<f64> {
        self.channels.iter().filter_map(|channel| channel.times.first().copied()).reduce(f64::min)
    }

    /// Whether it was borrowed, and moves only cameras and the like, in a file whose other takes move the body.
    pub(crate) fn is_aside(&self) -> bool {
        self.loan.as_ref().is_some_and(|loan| loan.is_aside)
    }

    adders! {
        /// Adds a curve.
        channel => channels: Channel;
    }

    setters! {
        /// Sets its length in seconds.
        length: f64;
        /// Sets the frame rate that its file declares.
        fps: f64;
        /// Sets whether it becomes a clip of its own when no clip draws on it.
        listed: bool;
        /// Sets where it was written.
        origin: Origin;
    }
}
