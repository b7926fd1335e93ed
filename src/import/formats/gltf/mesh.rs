//! A glTF file's skins, morph targets and triangles. Each primitive of each mesh node becomes one mesh.

use super::{
    buffers::Buffers,
    json::{self, Document, Int, Primitive},
};
use crate::{
    Mat3x4,
    author::{Binding, MeshSource, ModelSource, MorphSource, SkinSource},
    import::formats::{
        limits::{self, MeshBudget},
        nodes::Tree,
        reader::{self, Context},
    },
};
use glam::Vec3;
use std::{collections::HashMap, ops::Range};

/// For each node that has morph targets, their place in the model's list.
pub type Morphs = HashMap<usize, Range<usize>>;

pub fn read(
    document: &Document,
    buffers: &mut Buffers,
    tree: &Tree,
    mesh_nodes: &[usize],
    source: &mut ModelSource,
) -> Result<Morphs, String> {
    let mut reader = Meshes { document, buffers, tree, budget: MeshBudget::new(), left_out: Vec::new() };
    for (index, skin) in document.skins.iter().enumerate() {
        source.skins.push(reader.skin(skin).at(|| format!("skin {index}"))?);
    }
    let mut morphs = Morphs::new();
    for &node in mesh_nodes {
        let targets = reader.node(node, source).at(|| format!("node {node}"))?;
        morphs.extend((!targets.is_empty()).then_some((node, targets)));
    }
    for (kind, fault) in [
        (Omission::PointsOrLines, "points and lines are left out of these meshes"),
        (Omission::Draco, "meshes compressed with Draco are not drawn, and bounds hold the boxes that they state"),
        (
            Omission::DracoWithoutBounds,
            "meshes compressed with Draco are not drawn, and these add nothing to bounds, since they state no min and max",
        ),
    ] {
        let nodes = reader.left_out.iter().filter(|(omission, _)| *omission == kind);
        reader::warn(source, fault, nodes.map(|(_, node)| document.node_label(*node)));
    }
    Ok(morphs)
}

struct Meshes<'a, 'b> {
    document: &'a Document,
    buffers: &'a mut Buffers<'b>,
    tree: &'a Tree,
    budget: MeshBudget,
    /// The nodes of the primitives that gave no mesh.
    left_out: Vec<(Omission, usize)>,
}

/// Why a primitive gives no mesh.
#[derive(Clone, Copy, PartialEq)]
enum Omission {
    PointsOrLines,
    Draco,
    DracoWithoutBounds,
}

impl Meshes<'_, '_> {
    fn skin(&mut self, skin: &json::Skin) -> Result<SkinSource, String> {
        let count = skin.joints.len();
        limits::JOINTS.check(count)?;
        let joints: Vec<_> = skin.joints.iter().map(|node| self.tree.joint(node.0)).collect::<Result<_, _>>()?;
        // The accessor may hold spare matrices.
        let held = skin.inverse_bind_matrices.map(|index| self.buffers.accessor(index)).transpose()?;
        let held = held.map_or(count, |accessor| accessor.count.0.max(count));
        self.budget.palette.spend(held)?;
        let inverse_binds = match skin.inverse_bind_matrices {
            None => vec![Mat3x4::IDENTITY; count],
            Some(index) => {
                let by_rows = |m: &[f32; 16]| [0, 1, 2].map(|row| [m[row], m[4 + row], m[8 + row], m[12 + row]]);
                self.buffers.floats(index, held)?[..count].iter().map(|m| Mat3x4 { rows: by_rows(m) }).collect()
            }
        };
        Ok(SkinSource::new(&skin.name.0, joints).inverse_binds(inverse_binds))
    }

    /// Adds a node's meshes and morph targets, and returns the place of the targets.
    fn node(&mut self, index: usize, source: &mut ModelSource) -> Result<Range<usize>, String> {
        let node = &self.document.nodes[index];
        let mesh_index = node.mesh.unwrap_or_default();
        let mesh = mesh_index.of(&self.document.meshes, "mesh")?;
        let skin = node.skin.map(|skin| skin.of(&self.document.skins, "skin").map(|_| skin.0)).transpose()?;
        self.budget.meshes.spend(mesh.primitives.len())?;
        self.budget.morphs.spend(mesh.targets())?;

        let targets = source.morphs.len()..source.morphs.len() + mesh.targets();
        for target in 0..mesh.targets() {
            let name = reader::name(mesh.extras["targetNames"][target].as_str().unwrap_or_default())?;
            let weight = node.weights.get(target).or(mesh.weights.get(target)).copied().unwrap_or(0.0);
            source.morphs.push(MorphSource::new(name, self.tree.joint(index)?).weight(weight));
        }

        let name = if node.name.0.is_empty() { &mesh.name.0 } else { &node.name.0 };
        let mut attachment = None;
        for (part, primitive) in mesh.primitives.iter().enumerate() {
            let binding = match (skin.filter(|_| primitive.attributes.contains_key("JOINTS_0")), attachment) {
                (Some(skin), _) => Binding::Skin(skin),
                (None, Some(attachment)) => attachment,
                (None, None) => {
                    *attachment.insert(Binding::Attachment(self.tree.attach(index, Mat3x4::IDENTITY, source)?))
                }
            };
            let empty = MeshSource::new(name, binding, Vec::new(), Vec::new());
            let added = self.primitive(primitive, empty, targets.clone(), source);
            let omission = added.at(|| format!("mesh {mesh_index}, primitive {part}"))?;
            self.left_out.extend(omission.map(|omission| (omission, index)));
        }
        Ok(targets)
    }

    /// Fills `mesh` and adds it to `source`, or says why it doesn't.
    fn primitive(
        &mut self,
        primitive: &Primitive,
        mut mesh: MeshSource,
        targets: Range<usize>,
        source: &mut ModelSource,
    ) -> Result<Option<Omission>, String> {
        if primitive.targets.len() != targets.len() {
            return Err(format!(
                "it has {} morph targets, but primitive 0 has {}",
                primitive.targets.len(),
                targets.len()
            ));
        }
        let Some(&positions) = primitive.attributes.get("POSITION") else { return Ok(None) };
        let mode @ 4.. = primitive.mode.map_or(4, |mode| mode.0) else { return Ok(Some(Omission::PointsOrLines)) };
        let accessor = self.buffers.accessor(positions)?;
        if primitive.extensions.draco.is_some() && accessor.buffer_view.is_none() {
            let Some(corners) = accessor.corners() else { return Ok(Some(Omission::DracoWithoutBounds)) };
            source.proxies.push(self.proxy(primitive, corners, mesh, targets)?);
            return Ok(Some(Omission::Draco));
        }
        let count = accessor.count.0;
        self.budget.vertices.spend(count)?;
        mesh.positions = self.vectors(positions, count)?;
        if let Some(&normals) = primitive.attributes.get("NORMAL") {
            mesh.normals = self.vectors(normals, count)?.into_iter().map(Vec3::normalize_or_zero).collect();
        }
        mesh.triangles = self.triangles(primitive.indices, mode, count)?;
        if let Binding::Skin(skin) = mesh.binding {
            mesh.influences = self.influences(primitive, count, self.document.skins[skin].joints.len())?;
        }
        for (morph, target) in targets.zip(&primitive.targets) {
            self.budget.vertices.spend(count.max(1))?;
            if let Some(offsets) = target.position {
                mesh.morphs.push((morph, self.vectors(offsets, count)?));
            }
        }
        let material = primitive.material.and_then(|material| self.document.materials.get(material.0));
        if let Some(color) = material.and_then(|material| material.pbr_metallic_roughness.as_ref()?.base_color_factor) {
            mesh.color = color.map(|channel| channel.clamp(0.0, 1.0));
        }
        source.meshes.push(mesh);
        Ok(None)
    }

    /// Fills `mesh` with the corners of the box that a Draco primitive states. Its weights are compressed too, so each
    /// corner follows every joint of the skin.
    fn proxy(
        &mut self,
        primitive: &Primitive,
        corners: Vec<Vec3>,
        mut mesh: MeshSource,
        targets: Range<usize>,
    ) -> Result<MeshSource, String> {
        if let Binding::Skin(skin) = mesh.binding {
            let joints = self.document.skins[skin].joints.len();
            self.budget.vertices.spend(corners.len() * joints.div_ceil(4))?;
            let shares = (0..joints).map(|place| (place as u16, 1.0 / joints as f32));
            mesh.influences = shares.collect::<Vec<_>>().repeat(corners.len());
        }
        for (morph, target) in targets.zip(&primitive.targets) {
            self.budget.vertices.spend(corners.len())?;
            let offsets = target.position.map(|offsets| self.buffers.accessor(offsets)).transpose()?;
            mesh.morphs.extend(offsets.and_then(|offsets| offsets.corners()).map(|offsets| (morph, offsets)));
        }
        mesh.positions = corners;
        Ok(mesh)
    }

    fn vectors(&mut self, index: Int, count: usize) -> Result<Vec<Vec3>, String> {
        Ok(self.buffers.floats(index, count)?.into_iter().map(Vec3::from).collect())
    }

    fn triangles(&mut self, indices: Option<Int>, mode: usize, vertices: usize) -> Result<Vec<[u32; 3]>, String> {
        let count = indices.map(|index| self.buffers.accessor(index)).transpose()?.map_or(vertices, |it| it.count.0);
        self.budget.triangles.spend(if mode == 4 { count / 3 } else { count })?;
        let corners = match indices {
            Some(index) => self.buffers.integers::<1>(index, count)?.into_flattened(),
            None => (0..count as u32).collect(),
        };
        if let Some(corner) = corners.iter().find(|&&corner| corner as usize >= vertices) {
            return Err(format!("index {corner} is outside its {vertices} vertices"));
        }
        let windows = corners.windows(3);
        match mode {
            4 => Ok(corners.as_chunks().0.to_vec()),
            5 => Ok(windows.enumerate().map(|(i, strip)| [strip[0], strip[1 + i % 2], strip[2 - i % 2]]).collect()),
            6 => Ok(windows.map(|fan| [fan[1], fan[2], corners[0]]).collect()),
            _ => Err(format!("{mode} is not a primitive mode")),
        }
    }

    fn influences(&mut self, primitive: &Primitive, count: usize, joints: usize) -> Result<Vec<(u16, f32)>, String> {
        let attribute = |name: &str, set: usize| primitive.attributes.get(&format!("{name}_{set}")).copied();
        let sets: Vec<_> = (0..).map_while(|set| attribute("JOINTS", set)).collect();
        self.budget.vertices.spend(count.max(1).saturating_mul(sets.len()))?;
        let each = 4 * sets.len();
        let mut influences = vec![(0, 0.0); count * each];
        for (set, places) in sets.into_iter().enumerate() {
            let weights =
                attribute("WEIGHTS", set).ok_or_else(|| format!("it has JOINTS_{set} but no WEIGHTS_{set}"))?;
            let places = self.buffers.integers::<4>(places, count)?;
            let weights = self.buffers.floats::<4>(weights, count)?;
            for (i, (&place, &weight)) in places.as_flattened().iter().zip(weights.as_flattened()).enumerate() {
                // Exporters leave anything in the joint of an unused slot.
                if weight <= 0.0 {
                    continue;
                }
                if place as usize >= joints {
                    return Err(format!("vertex {} follows joint {place}, but its skin has {joints} joints", i / 4));
                }
                influences[i / 4 * each + 4 * set + i % 4] = (place as u16, weight);
            }
        }
        for vertex in influences.chunks_mut(each) {
            if !reader::normalize_weights(vertex) {
                vertex[0] = (0, 1.0);
            }
        }
        Ok(influences)
    }
}
