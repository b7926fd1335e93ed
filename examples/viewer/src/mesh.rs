//! All of a model's meshes as one vertex buffer, every vertex moved by the one palette.

use bytemuck::{Pod, Zeroable};
use throng::{
    Skeleton,
    author::{AttachmentSource, Binding, MeshSource, ModelSource, Ref},
    glam::Vec3,
};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Vertex {
    pub position: Vec3,
    /// Zero if the mesh has no normals.
    normal: Vec3,
    color: Vec3,
    /// Places in the player's palette.
    pub joints: [u32; 4],
    pub weights: [f32; 4],
}

/// Gives a bare skeleton something to show: a spike from each joint to each of its children.
pub fn add_bones(source: &mut ModelSource) {
    for joint in &source.joints {
        if let (Some(Ref::Index(parent)), tip) = (&joint.parent, joint.rest.translation) {
            let (x, y) = tip.normalize_or(Vec3::Y).any_orthonormal_pair();
            let [a, b, c] = [x, y * 0.87 - x * 0.5, y * -0.87 - x * 0.5].map(|side| side * tip.length() * 0.12);
            let (binding, sides) =
                (Binding::Attachment(source.attachments.len()), vec![[0, 1, 3], [1, 2, 3], [2, 0, 3]]);
            source.meshes.push(MeshSource::new(&joint.name, binding, vec![a, b, c, tip], sides));
            source.attachments.push(AttachmentSource::new(&joint.name, *parent));
        }
    }
}

/// The vertices and indices of a source that skins its attachments. Each vertex keeps its four heaviest joints.
pub fn merge(source: &ModelSource, skeleton: &Skeleton) -> (Vec<Vertex>, Vec<u32>) {
    let (mut vertices, mut indices) = (Vec::new(), Vec::new());
    for mesh in &source.meshes {
        let (first_joint, is_rigid) = match mesh.binding {
            Binding::Skin(skin) => (skeleton.palette_offset(skin), false),
            Binding::Attachment(attachment) => (skeleton.palette_offset(source.skins.len()) + attachment, true),
            _ => continue,
        };
        indices.extend(mesh.triangles.iter().flatten().map(|index| vertices.len() as u32 + index));
        for (index, &position) in mesh.positions.iter().enumerate() {
            let mut influences = if is_rigid { vec![(0, 1.0)] } else { mesh.influences_of(index).to_vec() };
            influences.sort_by(|a, b| b.1.total_cmp(&a.1));
            influences.resize(4, (0, 0.0));
            let total: f32 = influences.iter().map(|(_, weight)| weight).sum();
            vertices.push(Vertex {
                position,
                normal: mesh.normals.get(index).copied().unwrap_or_default(),
                color: Vec3::from_slice(&mesh.color),
                joints: std::array::from_fn(|slot| first_joint as u32 + u32::from(influences[slot].0)),
                weights: std::array::from_fn(|slot| influences[slot].1 / total),
            });
        }
    }
    (vertices, indices)
}
