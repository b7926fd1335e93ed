//! Shares out among a clip's tracks the tolerance that interpolation left.
//!
//! Errors add up along a chain of joints, each magnified by its lever. A track first gets what 16 bits need for its
//! range, and what is left over goes evenly to all, which lets exporters' noise be dropped as constant.

use super::{
    baker::Baker,
    fit::{Accuracy, Fit, Frame},
};
use crate::{
    asset::keys::{Budget, JointBudget},
    author::math::{Local, Pose},
};
use glam::{DVec3, DVec4};

/// Keeps a track with no lever, such as one under a scale of 0, near its values: a blend may give it one.
const MAX_BUDGET: f64 = 1e-3;

/// The most that rounding a track to 16 bits, and the weights between its frames likewise, moves a value.
fn rounding(values: impl Iterator<Item = DVec4>, is_rotation: bool) -> f64 {
    let mut least = DVec4::INFINITY;
    let mut most = DVec4::NEG_INFINITY;
    let mut widest = 0.0f64;
    let mut last = None;
    for value in values {
        let value = if is_rotation && last.is_some_and(|last| value.dot(last) < 0.0) { -value } else { value };
        widest = widest.max(last.map_or(0.0, |last| value.distance_squared(last)));
        least = least.min(value);
        most = most.max(value);
        last = Some(value);
    }
    let moving_parts = f64::from(most.cmpgt(least).bitmask().count_ones());
    let keys = (most - least).max_element() * moving_parts.sqrt() / 131_068.0;
    let floats = moving_parts.min(1.0) * least.abs().max(most.abs()).length() * f64::from(f32::EPSILON);
    keys + widest.sqrt() / 65_536.0 + floats
}

impl Baker<'_> {
    /// For each joint, how far in model space an error of 1 in its rotation, translation and scale can move a point.
    pub(super) fn levers(&self, accuracy: &Accuracy, frames: &[Frame], reference: Option<&Pose>) -> Vec<DVec3> {
        let rig = self.rig;
        let greatest = |measure: fn(&Local) -> f64| -> Vec<f64> {
            let of = |joint: usize| frames.iter().map(|frame| measure(&frame.pose.joints[joint])).fold(0.0, f64::max);
            (0..rig.len()).map(of).collect()
        };
        let scales = greatest(|joint| joint.scale.abs().max_element());
        let lengths = greatest(|joint| joint.translation.length());
        // In each joint's own space.
        let mut reach = accuracy.shells.clone();
        for &joint in rig.order.iter().rev() {
            if let Some(parent) = rig.parents[joint] {
                reach[parent] = reach[parent].max(lengths[joint] + scales[joint] * reach[joint]);
            }
        }
        let mut levers = vec![DVec3::ZERO; rig.len()];
        for &joint in &rig.order {
            let above = rig.parents[joint].map_or(1.0, |parent| levers[parent].y * scales[parent]);
            let unit = reference.map_or(1.0, |pose| pose.joints[joint].scale.abs().max_element());
            levers[joint] = DVec3::new(scales[joint] * reach[joint], 1.0, unit * reach[joint]) * above;
        }
        levers
    }

    pub(super) fn budget(&self, accuracy: &Accuracy, fit: &Fit, levers: &[DVec3]) -> Budget {
        let rig = self.rig;
        let left = accuracy.distance * (1.0 - fit.used.joints);
        let need = |joint: usize| {
            let track = || fit.frames.iter().map(|frame| &frame.pose.joints[joint]);
            DVec3::new(
                // A quaternion moves by half the angle.
                rounding(track().map(|it| it.rotation.into()), true) * 2.0,
                rounding(track().map(|it| it.translation.extend(0.0)), false),
                rounding(track().map(|it| it.scale.extend(0.0)), false),
            )
        };
        let needs: Vec<_> = (0..rig.len()).map(need).collect();
        let costs = self.along_chains(|joint| needs[joint].dot(levers[joint]));
        let lengths = self.along_chains(|_| 1.0);
        let joints = self.order.iter().map(|&joint| {
            let spare = (left - costs[joint]).max(0.0) / (3.0 * lengths[joint]);
            let budget =
                needs[joint] * (left / costs[joint]).min(1.0) + (spare / levers[joint]).min(DVec3::splat(MAX_BUDGET));
            let [rotation, translation, scale] = budget.as_vec3().to_array();
            JointBudget { rotation, translation, scale }
        });
        Budget { joints: joints.collect(), morph: (accuracy.morph * (1.0 - fit.used.morphs)) as f32 }
    }

    /// For each joint, the greatest sum of `cost` over a chain from a root to a leaf that passes through it.
    fn along_chains(&self, cost: impl Fn(usize) -> f64) -> Vec<f64> {
        let rig = self.rig;
        let mut sums = vec![0.0; self.rig.len()];
        for &joint in &rig.order {
            sums[joint] = rig.parents[joint].map_or(0.0, |parent| sums[parent]) + cost(joint);
        }
        for &joint in rig.order.iter().rev() {
            if let Some(parent) = rig.parents[joint] {
                sums[parent] = sums[joint].max(sums[parent]);
            }
        }
        sums
    }
}
