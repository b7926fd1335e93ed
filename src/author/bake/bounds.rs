//! Bounds for a model's clips and poses, from the boxes of its [`Hull`].

use super::fit::{Accuracy, Frame};
use crate::{
    asset::skeleton::Girth,
    author::{
        anatomy::hull::Hull,
        check::rig::Rig,
        math::{Extent, Pose},
    },
};
use glam::{DVec3, Vec3};

impl Hull {
    /// A box that holds every joint and vertex all through a clip. Without a mesh, it leaves room around the joints.
    pub(super) fn bounds(&self, rig: &Rig, accuracy: &Accuracy, frames: &[Frame]) -> [Vec3; 2] {
        let mut bounds = Extent::EMPTY;
        let mut before = self.placed(rig, &frames[0].pose);
        for &(centre, half) in &before {
            bounds.add(centre, half);
        }
        for pair in frames.windows(2) {
            let middle = self.placed(rig, &pair[0].pose.lerp(&pair[1].pose, 0.5));
            let after = self.placed(rig, &pair[1].pose);
            for ((before, middle), after) in before.iter().zip(&middle).zip(&after) {
                // An arc bulges out between samples. Over half of a gap it does so a quarter as far as over the whole,
                // which is what is measured here.
                let sag = (middle.0 - before.0.midpoint(after.0)).abs() + (middle.1 - before.1.midpoint(after.1)).abs();
                for (centre, half) in [before, middle, after] {
                    bounds.add(*centre, half + sag.length());
                }
            }
            before = after;
        }
        let margin = accuracy.distance + if self.has_mesh() { self.size / 200.0 } else { accuracy.shell };
        [bounds.min - margin, bounds.max + margin].map(|corner| corner.as_vec3())
    }

    /// How far the meshes reach from each joint of `order`. Without a mesh, it leaves the room that [`Hull::bounds`] does.
    pub(super) fn girth(&self, rig: &Rig, accuracy: &Accuracy, order: &[usize]) -> Girth {
        let has_mesh = self.outer_boxes.iter().any(|extent| !extent.is_empty());
        let radius = |joint: usize| match &self.outer_boxes[joint] {
            _ if !has_mesh => accuracy.shells[joint],
            extent if extent.is_empty() => 0.0,
            extent => extent.min.abs().max(extent.max.abs()).length(),
        };
        let mut swells = vec![DVec3::ZERO; rig.len()];
        for (&(joint, _), furthest) in &self.swell {
            swells[joint] += furthest;
        }
        let narrowed = |length: f64| (length as f32).min(f32::MAX);
        let swollen = if self.swell.is_empty() { &[] } else { order };
        Girth {
            radii: order.iter().map(|joint| narrowed(radius(*joint))).collect(),
            swells: swollen.iter().map(|joint| narrowed(swells[*joint].length())).collect(),
        }
    }

    /// The model-space centre and half size of each joint, and of each box.
    fn placed(&self, rig: &Rig, pose: &Pose) -> Vec<(DVec3, DVec3)> {
        let mut swollen = vec![DVec3::ZERO; rig.len()];
        for (&(joint, morph), furthest) in &self.swell {
            swollen[joint] += furthest * pose.morphs[morph].abs();
        }
        let mut placed = Vec::with_capacity(rig.len() * 2);
        for ((matrix, extent), swollen) in rig.world(&pose.joints).iter().zip(&self.outer_boxes).zip(swollen) {
            placed.push((matrix.translation, DVec3::ZERO));
            if !extent.is_empty() {
                let centre = extent.min.midpoint(extent.max);
                let half = (extent.max - extent.min) / 2.0 + swollen;
                placed.push((matrix.transform_point3(centre), matrix.matrix3.abs() * half));
            }
        }
        placed
    }
}
