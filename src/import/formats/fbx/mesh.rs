//! An FBX file's skins, blend shapes and triangles. Each material of each mesh node becomes one mesh.

use super::{
    math::{matrix, vec3},
    visibility::Visibility,
};
use crate::{
    author::{Binding, MeshSource, ModelSource, MorphSource, SkinSource},
    import::formats::{
        limits::{self, MeshBudget},
        nodes::Tree,
        reader::{self, Context},
    },
};
use glam::Vec3;
use std::collections::HashMap;

/// The heaviest joints of a vertex that are kept.
pub const MOST_INFLUENCES: usize = 32;

/// The node as the file has it. A scale helper holds its parent's mesh.
pub fn owner(node: &ufbx::Node) -> &ufbx::Node {
    node.parent.as_deref().filter(|_| node.is_scale_helper).unwrap_or(node)
}

/// The skin that deforms a mesh.
pub fn skin_of(mesh: &ufbx::Mesh) -> Option<&ufbx::SkinDeformer> {
    mesh.skin_deformers.into_iter().find(|skin| !skin.clusters.is_empty())
}

/// A vertex's clusters, the heaviest first.
fn weights_of(skin: &ufbx::SkinDeformer, vertex: usize) -> impl Iterator<Item = (u16, f32)> {
    let range = skin.vertices.get(vertex).map(|it| (it.weight_begin as usize, it.num_weights as usize));
    let weights = range.and_then(|(first, count)| skin.weights.get(first..)?.get(..count)).unwrap_or_default();
    let weights = weights.iter().map(|weight| (weight.cluster_index as u16, weight.weight as f32));
    weights.filter(|(_, weight)| *weight > 0.0 && weight.is_finite())
}

/// Whether any vertex is free of bones, and so follows the mesh's own node.
pub fn needs_own_joint(mesh: &ufbx::Mesh) -> bool {
    skin_of(mesh).is_none_or(|skin| (0..mesh.num_vertices).any(|vertex| weights_of(skin, vertex).next().is_none()))
}

/// How far a blend channel's weight of 1 moves a vertex.
fn full_offset(key: &ufbx::BlendKeyframe, vertex: usize) -> Vec3 {
    let index = ufbx::get_blend_shape_offset_index(&key.shape, vertex) as usize;
    let offset = key.shape.position_offsets.get(index).map_or(Vec3::ZERO, |&offset| vec3(offset));
    // Blender writes a shape key's vertex group as a weight for each offset.
    let weight = key.shape.offset_weights.get(index).copied().unwrap_or(1.0);
    // A shape may be reached at a weight other than 1.
    let reached_at = if key.target_weight.is_normal() { key.target_weight } else { 1.0 };
    offset * (weight / reached_at) as f32
}

/// Returns the blend channel behind each of the model's morph targets.
pub fn read<'a>(
    scene: &'a ufbx::Scene,
    tree: &Tree,
    visibility: &[Visibility],
    source: &mut ModelSource,
) -> Result<Vec<&'a ufbx::BlendChannel>, String> {
    let mut reader = Meshes { tree, budget: MeshBudget::new(), channels: Vec::new() };
    for (node, visibility) in scene.nodes.iter().zip(visibility) {
        if let Some(mesh) = &node.mesh {
            let is_shown = *visibility != Visibility::Never;
            reader.node(node, mesh, is_shown, source).at(|| format!("mesh {:?}", &*node.element.name))?;
        }
    }
    Ok(reader.channels)
}

struct Meshes<'a, 'b> {
    tree: &'b Tree,
    budget: MeshBudget,
    channels: Vec<&'a ufbx::BlendChannel>,
}

impl<'a> Meshes<'a, '_> {
    /// A hidden mesh keeps its skin and morph targets, so that hiding it moves no other mesh's.
    fn node(
        &mut self,
        node: &ufbx::Node,
        mesh: &'a ufbx::Mesh,
        is_shown: bool,
        source: &mut ModelSource,
    ) -> Result<(), String> {
        let index = node.element.typed_id as usize;
        let name = &*owner(node).element.name;
        self.budget.meshes.spend(mesh.material_parts.len())?;
        self.budget.triangles.spend(mesh.num_triangles)?;
        let binding = match skin_of(mesh) {
            Some(skin) => {
                source.skins.push(self.skin(name, node, mesh, skin)?);
                Some(Binding::Skin(source.skins.len() - 1))
            }
            None if is_shown => {
                Some(Binding::Attachment(self.tree.attach(index, matrix(&node.geometry_to_node), source)?))
            }
            None => None,
        };

        let first_morph = source.morphs.len();
        for channel in mesh.blend_deformers.iter().flat_map(|deformer| &deformer.channels) {
            self.budget.morphs.spend(1)?;
            let morph = MorphSource::new(reader::name(&channel.element.name)?, self.tree.joint(index)?);
            source.morphs.push(morph.weight(channel.weight as f32));
            self.channels.push(channel);
        }
        let Some(binding) = binding.filter(|_| is_shown) else { return Ok(()) };

        for part in mesh.material_parts.iter().filter(|part| part.num_triangles > 0) {
            let mut result = MeshSource::new(name, binding, Vec::new(), Vec::new());
            let vertices = self.triangles(mesh, part, &mut result)?;
            if let Some(skin) = skin_of(mesh) {
                result.influences = self.influences(skin, &vertices)?;
            }
            for (morph, channel) in self.channels.iter().enumerate().skip(first_morph) {
                self.budget.vertices.spend(vertices.len())?;
                if let Some(key) = channel.keyframes.last() {
                    result.morphs.push((morph, vertices.iter().map(|&vertex| full_offset(key, vertex)).collect()));
                }
            }
            // In FBX a texture replaces the colour that it is plugged into.
            let color = node.materials.get(part.index as usize).map(|material| &material.pbr.base_color);
            if let Some(color) = color.filter(|color| color.has_value && color.texture.is_none()) {
                let ufbx::Vec4 { x, y, z, .. } = color.value_vec4;
                result.color = [x, y, z, 1.0].map(|channel| if channel > 0.0 { channel.min(1.0) as f32 } else { 0.0 });
            }
            source.meshes.push(result);
        }
        Ok(())
    }

    /// The clusters in the file's order, then the mesh's own node if any vertex needs it.
    fn skin(
        &mut self,
        name: &str,
        node: &ufbx::Node,
        mesh: &ufbx::Mesh,
        skin: &ufbx::SkinDeformer,
    ) -> Result<SkinSource, String> {
        limits::JOINTS.check(skin.clusters.len())?;
        self.budget.palette.spend(skin.clusters.len() + 1)?;
        let bone = |cluster: &ufbx::SkinCluster| {
            let bone = cluster.bone_node.as_ref().ok_or("a cluster of its skin has no bone")?;
            Ok::<_, String>((self.tree.joint(bone.element.typed_id as usize)?, matrix(&cluster.geometry_to_bone)))
        };
        let own = needs_own_joint(mesh)
            .then(|| self.tree.anchor(node.element.typed_id as usize, matrix(&node.geometry_to_node)));
        let (joints, inverse_binds): (Vec<_>, Vec<_>) =
            skin.clusters.into_iter().map(bone).chain(own).collect::<Result<_, _>>()?;
        Ok(SkinSource::new(name, joints).inverse_binds(inverse_binds))
    }

    /// Fills in positions, normals and triangles, and returns the file's vertex behind each of the result's.
    ///
    /// FBX gives each corner of each polygon its own normal, so a vertex is split where its normals differ.
    fn triangles(
        &mut self,
        mesh: &ufbx::Mesh,
        part: &ufbx::MeshPart,
        result: &mut MeshSource,
    ) -> Result<Vec<usize>, String> {
        let mut vertices = Vec::new();
        let mut known = HashMap::new();
        let mut corners = Vec::new();
        let normals = &mesh.vertex_normal;
        for &face in part.face_indices.iter().filter_map(|&face| mesh.faces.get(face as usize)) {
            let count = ufbx::triangulate_face_vec(&mut corners, mesh, face) as usize;
            for triangle in corners.as_chunks_mut::<3>().0.iter_mut().take(count) {
                for corner in triangle.iter_mut() {
                    let vertex = mesh.vertex_indices.get(*corner as usize).map(|&vertex| vertex as usize);
                    let position = vertex.and_then(|vertex| mesh.vertices.get(vertex)).map(|&position| vec3(position));
                    let (vertex, position) =
                        vertex.zip(position).ok_or("a polygon uses a vertex that doesn't exist")?;
                    let normal = normals.indices.get(*corner as usize).and_then(|&i| normals.values.get(i as usize));
                    let normal = normal.map(|&normal| vec3(normal)).unwrap_or_default().normalize_or_zero();
                    *corner = *known.entry((vertex, normal.to_array().map(f32::to_bits))).or_insert_with(|| {
                        vertices.push(vertex);
                        result.positions.push(position);
                        result.normals.extend(normals.exists.then_some(normal));
                        vertices.len() as u32 - 1
                    });
                }
                result.triangles.push(*triangle);
            }
        }
        self.budget.vertices.spend(vertices.len()).map(|()| vertices)
    }

    fn influences(&mut self, skin: &ufbx::SkinDeformer, vertices: &[usize]) -> Result<Vec<(u16, f32)>, String> {
        let each = skin.max_weights_per_vertex.clamp(1, MOST_INFLUENCES);
        self.budget.vertices.spend(vertices.len() * each.div_ceil(4))?;
        let mut influences = vec![(0, 0.0); vertices.len() * each];
        for (slots, &vertex) in influences.chunks_mut(each).zip(vertices) {
            slots.iter_mut().zip(weights_of(skin, vertex)).for_each(|(slot, influence)| *slot = influence);
            if !reader::normalize_weights(slots) {
                slots[0] = (skin.clusters.len() as u16, 1.0);
            }
        }
        Ok(influences)
    }
}
