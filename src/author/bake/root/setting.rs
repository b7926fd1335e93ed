//! What a clip asks to have taken out, and the thresholds that tell travel from sway.

use crate::author::{ModelSource, RootMotionSource, check::clips::ClipEntry};
use glam::BVec3;

/// A share of the model's size that is more than hips sway.
pub(in crate::author::bake) const FAR: f64 = 1.0 / 8.0;
/// An angle in radians that is more than hips twist.
pub(super) const WIDE_TURN: f64 = 0.5;

/// The clip's root-motion setting, if it takes anything out.
pub(super) fn setting<'a>(source: &'a ModelSource, entry: &ClipEntry<'a>) -> Option<&'a RootMotionSource> {
    let setting = entry.source?.root_motion.as_ref().or((!entry.additive).then_some(&source.root_motion))?;
    (setting.x || setting.y || setting.z || setting.yaw).then_some(setting)
}

/// The axes along which travel is taken out.
pub(super) fn axes(setting: &RootMotionSource) -> BVec3 {
    BVec3::new(setting.x, setting.y, setting.z)
}
