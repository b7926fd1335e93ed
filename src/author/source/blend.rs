//! Ways of playing clips together: masks, layers and blends, and the parameters and triggers that drive them.

use super::Ref;
use crate::{LayerBlend, Mode, Origin};
use glam::Vec2;

/// A weight for each joint. A joint takes the weight of the nearest listed joint at or above it, or else 0.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MaskSource {
    /// What layers call it.
    pub name: String,
    /// Subtrees, each with a weight from 0 to 1.
    pub joints: Vec<(Ref, f32)>,
    /// Where it was written.
    pub origin: Origin,
}

impl MaskSource {
    /// A mask that lets nothing through.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), joints: Vec::new(), origin: Origin::default() }
    }

    /// Gives a joint and its descendants this weight.
    #[must_use]
    pub fn weight(mut self, joint: impl Into<Ref>, weight: f32) -> Self {
        self.joints.push((joint.into(), weight));
        self
    }

    /// Gives a joint and its descendants weight 1.
    #[must_use]
    pub fn include(self, joint: impl Into<Ref>) -> Self {
        self.weight(joint, 1.0)
    }

    /// Gives a joint and its descendants weight 0.
    #[must_use]
    pub fn exclude(self, joint: impl Into<Ref>) -> Self {
        self.weight(joint, 0.0)
    }

    setters! {
        /// Sets where it was written.
        origin: Origin;
    }
}

/// A layer over the base layer, which every model has under the name [`LayerSource::BASE`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LayerSource {
    /// What the game and machines call it.
    pub name: String,
    /// How it combines with the layers under it.
    pub blend: LayerBlend,
    /// The name of its mask. `None` is the whole body.
    pub mask: Option<String>,
    /// Where it was written.
    pub origin: Origin,
}

impl LayerSource {
    /// The name of the base layer.
    pub const BASE: &str = "Base";

    /// A layer that overrides those under it.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), blend: LayerBlend::Override, mask: None, origin: Origin::default() }
    }

    /// A layer that plays additive clips.
    pub fn additive(name: impl Into<String>) -> Self {
        Self { blend: LayerBlend::Additive, ..Self::new(name) }
    }

    /// Confines it to the mask with this name.
    #[must_use]
    pub fn mask(self, mask: impl Into<String>) -> Self {
        Self { mask: Some(mask.into()), ..self }
    }

    setters! {
        /// Sets where it was written.
        origin: Origin;
    }
}

/// A number that each player has, which blends and transitions read.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ParamSource {
    /// What the game, blends and machines call it.
    pub name: String,
    /// Its value in a new player.
    pub default: f32,
    /// Where it was written.
    pub origin: Origin,
}

impl ParamSource {
    /// A parameter that starts at `default`.
    pub fn new(name: impl Into<String>, default: f32) -> Self {
        Self { name: name.into(), default, origin: Origin::default() }
    }

    setters! {
        /// Sets where it was written.
        origin: Origin;
    }
}

/// A parameter that starts at 0.
impl From<&str> for ParamSource {
    fn from(name: &str) -> Self {
        Self::new(name, 0.0)
    }
}

/// A signal that the game sends to a player's machines.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TriggerSource {
    /// What the game and machines call it.
    pub name: String,
    /// Whether it is lowered if no transition takes it at once. If not, it waits for one that does.
    pub lapses: bool,
    /// Where it was written.
    pub origin: Origin,
}

impl TriggerSource {
    /// A trigger with this name.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), lapses: false, origin: Origin::default() }
    }

    setters! {
        /// Sets whether it is lowered if no transition takes it at once.
        lapses: bool;
        /// Sets where it was written.
        origin: Origin;
    }
}

impl From<&str> for TriggerSource {
    fn from(name: &str) -> Self {
        Self::new(name)
    }
}

/// A clip's weight in a blend by weight.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum BlendWeight {
    /// Always this, which is 0 or more.
    Fixed(f32),
    /// The value of the parameter with this name.
    Param(String),
}

impl From<f32> for BlendWeight {
    fn from(weight: f32) -> Self {
        BlendWeight::Fixed(weight)
    }
}

impl From<&str> for BlendWeight {
    fn from(param: &str) -> Self {
        BlendWeight::Param(param.to_owned())
    }
}

/// A blend's clips by name, and what weighs them.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum BlendShape {
    /// Each clip has its own weight.
    Weights(Vec<(String, BlendWeight)>),
    /// A parameter picks a place among clips set along a line.
    Line(String, Vec<(String, f32)>),
    /// Two parameters pick a place among clips set on a plane.
    Plane([String; 2], Vec<(String, [f32; 2])>),
    /// A locomotion blend, which travels at its parameter, in metres a second. A clip with no place is put at its own speed.
    LocomotionLine(String, Vec<(String, Option<f32>)>),
    /// A locomotion blend whose parameters are a velocity: x and z in model space.
    LocomotionPlane([String; 2], Vec<(String, Option<[f32; 2]>)>),
}

impl BlendShape {
    /// The names of its clips, in order.
    pub(crate) fn clips(&self) -> Vec<&String> {
        match self {
            BlendShape::Weights(clips) => clips.iter().map(|(clip, _)| clip).collect(),
            BlendShape::Line(_, clips) => clips.iter().map(|(clip, _)| clip).collect(),
            BlendShape::Plane(_, clips) => clips.iter().map(|(clip, _)| clip).collect(),
            BlendShape::LocomotionLine(_, clips) => clips.iter().map(|(clip, _)| clip).collect(),
            BlendShape::LocomotionPlane(_, clips) => clips.iter().map(|(clip, _)| clip).collect(),
        }
    }

    /// For each clip of a locomotion blend, the place that it is given. On a line that is along x.
    pub(in crate::author) fn given_velocities(&self) -> Option<Vec<Option<Vec2>>> {
        match self {
            BlendShape::LocomotionLine(_, clips) => {
                Some(clips.iter().map(|(_, at)| at.map(|at| Vec2::new(at, 0.0))).collect())
            }
            BlendShape::LocomotionPlane(_, clips) => Some(clips.iter().map(|(_, at)| at.map(Vec2::from)).collect()),
            _ => None,
        }
    }
}

/// Clips that play together, in step.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BlendSource {
    /// What the game and machines call it.
    pub name: String,
    /// Its clips, and what weighs them.
    pub shape: BlendShape,
    /// How it plays unless told otherwise.
    pub mode: Mode,
    /// Where it was written.
    pub origin: Origin,
}

impl BlendSource {
    /// A looping blend of this shape.
    pub fn new(name: impl Into<String>, shape: BlendShape) -> Self {
        Self { name: name.into(), shape, mode: Mode::Loop, origin: Origin::default() }
    }

    /// A blend of `(clip, weight)` pairs, where a weight is a number or a parameter's name.
    pub fn weights<'a>(
        name: impl Into<String>,
        clips: impl IntoIterator<Item = (&'a str, impl Into<BlendWeight>)>,
    ) -> Self {
        Self::new(name, BlendShape::Weights(clips.into_iter().map(|(clip, by)| (clip.into(), by.into())).collect()))
    }

    /// A 1D blend space of `(clip, value of the parameter)` pairs.
    pub fn line<'a>(name: impl Into<String>, param: &str, clips: impl IntoIterator<Item = (&'a str, f32)>) -> Self {
        Self::new(name, BlendShape::Line(param.into(), clips.into_iter().map(|(clip, at)| (clip.into(), at)).collect()))
    }

    /// A 2D blend space of `(clip, values of the parameters)` pairs.
    pub fn plane<'a>(
        name: impl Into<String>,
        params: [&str; 2],
        clips: impl IntoIterator<Item = (&'a str, [f32; 2])>,
    ) -> Self {
        let clips = clips.into_iter().map(|(clip, at)| (clip.into(), at)).collect();
        Self::new(name, BlendShape::Plane(params.map(String::from), clips))
    }

    /// A locomotion blend: it travels at the parameter `speed`, in metres a second, with its feet planted. The build measures
    /// how fast each of `clips` goes. One of them may stand.
    pub fn locomotion<'a>(name: impl Into<String>, speed: &str, clips: impl IntoIterator<Item = &'a str>) -> Self {
        Self::new(
            name,
            BlendShape::LocomotionLine(speed.into(), clips.into_iter().map(|clip| (clip.into(), None)).collect()),
        )
    }

    /// A [locomotion blend](Self::locomotion) of clips that go in several directions. The parameters are a
    /// `velocity`, as x and z in model space.
    pub fn locomotion_plane<'a>(
        name: impl Into<String>,
        velocity: [&str; 2],
        clips: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        let clips = clips.into_iter().map(|clip| (clip.into(), None)).collect();
        Self::new(name, BlendShape::LocomotionPlane(velocity.map(String::from), clips))
    }

    setters! {
        /// Sets how it plays unless told otherwise.
        mode: Mode;
        /// Sets where it was written.
        origin: Origin;
    }
}
