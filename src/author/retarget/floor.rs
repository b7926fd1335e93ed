//! Keeps a head and a back out of the floor.
//!
//! A body is placed by its hips, at the scale of its legs. If its head is large for those legs, a roll or a fall would
//! then bury it.

use super::{figure::Figure, frame::Frame, humanoid::Humanoid, stand};
use crate::author::{Binding, ModelSource, math::widen};
use glam::DVec3;

/// The outermost points of a humanoid's spine, neck and head, and the ground that it stands on.
pub(super) struct Bulk {
    /// Each is in the space of a joint.
    pub points: Vec<(usize, DVec3)>,
    ground: f64,
}

impl Bulk {
    /// The hips are left out, since a skirt or a robe on them is meant to reach the floor.
    pub fn new(model: &ModelSource, figure: &Figure, body: &Humanoid) -> Bulk {
        let joints: Vec<usize> = body.spine.iter().chain(&body.neck).copied().chain(body.head).collect();
        let mut vertices = vec![Vec::new(); figure.len()];
        for &joint in &joints {
            vertices[joint].push(DVec3::ZERO);
        }
        let inverse_binds = figure.rig.inverse_binds(model);
        for mesh in &model.meshes {
            for (vertex, position) in mesh.positions.iter().enumerate() {
                let owner = match mesh.binding {
                    Binding::Skin(skin) => {
                        mesh.influences_of(vertex).iter().find(|(_, weight)| *weight > 0.5).map(|(entry, _)| {
                            (model.skins[skin].joints[usize::from(*entry)], inverse_binds[skin][usize::from(*entry)])
                        })
                    }
                    // A helmet counts, but a cape or a quiver would give way.
                    Binding::Attachment(at) => {
                        let attachment = &model.attachments[at];
                        (Some(attachment.joint) == body.head).then(|| (attachment.joint, widen(&attachment.offset)))
                    }
                };
                if let Some((joint, to_joint)) = owner.filter(|(joint, _)| !vertices[*joint].is_empty()) {
                    vertices[joint].push(to_joint.transform_point3(position.as_dvec3()));
                }
            }
        }
        let points =
            joints.iter().flat_map(|joint| outermost(&vertices[*joint]).into_iter().map(|point| (*joint, point)));
        Bulk { points: points.collect(), ground: stand::ground(figure, body) }
    }

    /// How far its lowest point is above the ground, in a pose.
    pub fn clearance(&self, frames: &[Frame]) -> f64 {
        let height = |(joint, point): &(usize, DVec3)| frames[*joint].matrix.transform_point3(*point).y;
        self.points.iter().map(height).fold(f64::INFINITY, f64::min) - self.ground
    }
}

/// The points that reach furthest toward a cube's faces and corners.
fn outermost(points: &[DVec3]) -> Vec<DVec3> {
    let corners = [[1.0, 1.0, 1.0], [-1.0, 1.0, 1.0], [1.0, -1.0, 1.0], [1.0, 1.0, -1.0]].map(DVec3::from);
    let mut found = Vec::new();
    for direction in DVec3::AXES.into_iter().chain(corners).flat_map(|direction| [direction, -direction]) {
        let furthest = points.iter().map(|point| (point.dot(direction), point)).max_by(|a, b| a.0.total_cmp(&b.0));
        found.extend(furthest.map(|(_, point)| *point).filter(|point| !found.contains(point)));
    }
    found
}
