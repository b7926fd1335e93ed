//! Blends and blend spaces: which clips play together, and how parameters weigh them.

use crate::asset::mode::Mode;

/// The most clips in a blend by weight, which is the most that any blend plays at once.
pub(crate) const MAX_ACTIVE: usize = 8;
/// The most clips in a blend space.
pub(crate) const MAX_MEMBERS: usize = 64;

#[derive(Clone, Debug)]
pub(crate) struct BlendData {
    pub name: String,
    pub mode: Mode,
    /// At least one; all additive, or none.
    pub clips: Vec<u16>,
    pub shape: Shape,
}

/// Each list of weights or points has one entry per clip. `u16`s index the model's parameters.
#[derive(Clone, Debug)]
pub(crate) enum Shape {
    Weights(Vec<Weight>),
    /// Distinct points, in any order.
    Line {
        param: u16,
        points: Vec<f32>,
    },
    /// Distinct points, triangulated on load.
    Plane {
        params: [u16; 2],
        points: Vec<[f32; 2]>,
    },
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Weight {
    Fixed(f32),
    Param(u16),
}
