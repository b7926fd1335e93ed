//! Choices about how a model is baked: its class, mirroring, root motion, reduced joint set and accuracy.

use super::Ref;
use crate::Origin;

/// A family of models that share their required clips, each at the same index.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ClassSource {
    /// The class's name.
    pub name: String,
    /// The clips that have indices 0, 1, 2 and so on in every model of the class.
    pub required: Vec<String>,
    /// Where it was written.
    pub origin: Origin,
}

impl ClassSource {
    /// A class that requires these clips, in this order.
    pub fn new(name: impl Into<String>, required: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { name: name.into(), required: required.into_iter().map(Into::into).collect(), origin: Origin::default() }
    }

    setters! {
        /// Sets where it was written.
        origin: Origin;
    }
}

/// An axis of model space.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Axis {
    /// Usually sideways.
    X,
    /// Up.
    Y,
    /// Usually forward.
    Z,
}

/// A way that a model can face, along the ground.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Facing {
    /// +X.
    PlusX,
    /// −X.
    MinusX,
    /// +Z, as glTF asks.
    PlusZ,
    /// −Z, as in VRM 0.
    MinusZ,
}

/// How clips are mirrored. By default joints are paired by name and then by position, and the plane is found from them.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Mirror {
    /// Whether to bake a twin of every clip that doesn't say otherwise.
    pub all: bool,
    /// The axis that mirroring reverses. `None` finds it from the rig.
    pub axis: Option<Axis>,
    /// Joints that swap, whatever their names. A joint paired with itself is on the centre line.
    pub pairs: Vec<(Ref, Ref)>,
    /// Where it was written.
    pub origin: Origin,
}

impl Mirror {
    /// Bakes a twin of every clip that doesn't say otherwise.
    pub fn every_clip() -> Self {
        Self { all: true, ..Self::default() }
    }

    /// Makes two joints swap.
    #[must_use]
    pub fn pair(mut self, a: impl Into<Ref>, b: impl Into<Ref>) -> Self {
        self.pairs.push((a.into(), b.into()));
        self
    }

    setters! {
        /// Sets the axis that mirroring reverses.
        axis: Axis;
        /// Sets where it was written.
        origin: Origin;
    }
}

/// The travel to take out of a clip and hand to the game. The default takes out nothing.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct RootMotionSource {
    /// The joint whose travel it is. `None` finds the highest joint that travels and carries the body.
    pub joint: Option<Ref>,
    /// Whether to take out travel along X.
    pub x: bool,
    /// Whether to take out travel along Y, which is up.
    pub y: bool,
    /// Whether to take out travel along Z.
    pub z: bool,
    /// Whether to take out turning about Y.
    pub yaw: bool,
    /// Whether a cut stays where its take has travelled to by then, rather than standing where the take starts. `None` is
    /// the model's choice, or else `false`.
    pub keep_offset: Option<bool>,
    /// Where it was written.
    pub origin: Origin,
}

impl RootMotionSource {
    /// Takes out nothing: for a clip that is an exception to the model's setting.
    pub fn none() -> Self {
        Self::default()
    }

    /// Takes out travel along X and Z.
    pub fn ground() -> Self {
        Self { x: true, z: true, ..Self::default() }
    }

    /// Sets the joint whose travel it is.
    #[must_use]
    pub fn joint(self, joint: impl Into<Ref>) -> Self {
        Self { joint: Some(joint.into()), ..self }
    }

    setters! {
        /// Sets whether to take out travel along X.
        x: bool;
        /// Sets whether to take out travel along Y.
        y: bool;
        /// Sets whether to take out travel along Z.
        z: bool;
        /// Sets whether to take out turning about Y.
        yaw: bool;
        /// Sets whether a cut stays where its take has travelled to by then.
        keep_offset: bool;
        /// Sets where it was written.
        origin: Origin;
    }
}

/// The joints that are still animated at the reduced detail level. By default, all but fingers and other small leaves.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Reduced {
    /// If any are given: only these, and their ancestors.
    pub keep: Vec<Ref>,
    /// If any are given: not these, nor their descendants.
    pub drop: Vec<Ref>,
    /// Where it was written.
    pub origin: Origin,
}

impl Reduced {
    /// Only these joints and their ancestors.
    pub fn keeping(joints: impl IntoIterator<Item = impl Into<Ref>>) -> Self {
        Self { keep: joints.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    /// All but these joints and their descendants.
    pub fn dropping(joints: impl IntoIterator<Item = impl Into<Ref>>) -> Self {
        Self { drop: joints.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    setters! {
        /// Sets where it was written.
        origin: Origin;
    }
}

/// How far baked clips may stray from their source.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Tolerance {
    /// For a joint, or a point near it, as a share of the model's size. The default is 1/4,000.
    pub distance: f32,
    /// How far from its joint that point is, as a share of the model's size. The default is 1/20.
    pub shell: f32,
    /// For a morph weight. The default is 1/2,000.
    pub morph: f32,
    /// Where it was written.
    pub origin: Origin,
}

impl Default for Tolerance {
    fn default() -> Self {
        Self { distance: 1.0 / 4_000.0, shell: 1.0 / 20.0, morph: 1.0 / 2_000.0, origin: Origin::default() }
    }
}

impl Tolerance {
    setters! {
        /// Sets how far a point may stray, as a share of the model's size.
        distance: f32;
        /// Sets how far from a joint the measured points are, as a share of the model's size.
        shell: f32;
        /// Sets how far a morph weight may stray.
        morph: f32;
        /// Sets where it was written.
        origin: Origin;
    }
}
