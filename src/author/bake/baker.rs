//! What the stages of a bake share.

use super::{fit::Accuracy, limits::FrameLimits, mirror::Reflection};
use crate::{
    Skeleton,
    author::{ModelSource, anatomy::hull::Hull, check::rig::Rig, gait::legs::Legs, math::Pose},
};
use glam::DVec2;

/// What all of a model's clips are baked with.
pub(super) struct Baker<'a> {
    pub source: &'a ModelSource,
    pub rig: &'a Rig,
    pub hull: Hull,
    pub accuracy: Accuracy,
    pub limits: FrameLimits,
    pub reflection: Option<Reflection>,
    pub legs: Option<&'a Legs>,
    /// The way that the model faces, as x and z.
    pub forward: DVec2,
    pub skeleton: &'a Skeleton,
    pub order: &'a [usize],
}

impl Baker<'_> {
    pub fn reflected(&self, pose: Pose, reflection: Option<&Reflection>) -> Pose {
        match reflection {
            Some(reflection) => reflection.apply(self.rig, &pose),
            None => pose,
        }
    }
}
