//! The model's size, and the box around the vertices that follow each joint.
//!
//! A skinned vertex is a weighted mean of the places where its joints would each put it. So a box on each joint, around
//! the vertices that follow it at all, bounds the mesh in any pose without skinning it.

use crate::author::{
    Binding, MeshSource, ModelSource,
    check::rig::Rig,
    math::{Extent, widen},
};
use glam::{DAffine3, DVec3, Vec3};
use std::collections::BTreeMap;

pub(in crate::author) struct Hull {
    /// The diagonal of the joints' rest bounds, or of the mesh's if that is larger; 1 if both are 0.
    pub size: f64,
    /// The diagonal of the joints' rest bounds alone.
    pub skeleton_size: f64,
    /// Around the meshes' vertices, in each joint's own space.
    pub boxes: Vec<Extent>,
    /// The same with the proxies, which are too rough for anything but bounds.
    pub outer_boxes: Vec<Extent>,
    /// For a joint and a morph target, the furthest along each axis that weight 1 moves a vertex of that box.
    pub swell: BTreeMap<(usize, usize), DVec3>,
}

/// The joints that a mesh may follow, each with the matrix from the mesh's space to its own.
fn palette(source: &ModelSource, mesh: &MeshSource, inverse_binds: &[Vec<DAffine3>]) -> Vec<(usize, DAffine3)> {
    match mesh.binding {
        Binding::Skin(at) => source.skins[at].joints.iter().copied().zip(inverse_binds[at].iter().copied()).collect(),
        Binding::Attachment(at) => vec![(source.attachments[at].joint, widen(&source.attachments[at].offset))],
    }
}

/// A vertex's places in its mesh's palette, and their weights.
fn followed(mesh: &MeshSource, vertex: usize) -> impl Iterator<Item = (usize, f64)> {
    let influences = if let Binding::Skin(_) = mesh.binding { mesh.influences_of(vertex) } else { &[(0, 1.0)] };
    influences.iter().filter(|(_, weight)| *weight != 0.0).map(|&(place, weight)| (place.into(), weight.into()))
}

/// The box around some meshes' vertices, where `world` has each joint's model-space matrix.
pub(in crate::author) fn skinned_extent<'a>(
    source: &ModelSource,
    meshes: impl IntoIterator<Item = &'a MeshSource>,
    world: &[DAffine3],
    inverse_binds: &[Vec<DAffine3>],
) -> Extent {
    let mut extent = Extent::EMPTY;
    for mesh in meshes {
        let palette = palette(source, mesh, inverse_binds);
        for (vertex, position) in mesh.positions.iter().enumerate() {
            let mut skinned = DVec3::ZERO;
            for (place, weight) in followed(mesh, vertex) {
                let (joint, bind) = palette[place];
                skinned += world[joint].transform_point3(bind.transform_point3(position.as_dvec3())) * weight;
            }
            extent.add(skinned, DVec3::ZERO);
        }
    }
    extent
}

impl Hull {
    pub fn new(source: &ModelSource, rig: &Rig) -> Hull {
        let world = rig.world(&rig.rest.joints);
        let inverse_binds = rig.inverse_binds(source);
        let mut swell = BTreeMap::new();
        let mut boxes = vec![Extent::EMPTY; rig.len()];
        let mut outer_boxes = boxes.clone();
        for (index, mesh) in source.meshes.iter().chain(&source.proxies).enumerate() {
            let is_proxy = index >= source.meshes.len();
            let palette = palette(source, mesh, &inverse_binds);
            for (vertex, position) in mesh.positions.iter().enumerate() {
                for (joint, bind) in followed(mesh, vertex).map(|(place, _)| palette[place]) {
                    let local = bind.transform_point3(position.as_dvec3());
                    outer_boxes[joint].add(local, DVec3::ZERO);
                    if !is_proxy {
                        boxes[joint].add(local, DVec3::ZERO);
                    }
                }
            }
            for (morph, offsets) in &mesh.morphs {
                for (vertex, offset) in offsets.iter().enumerate().filter(|(_, offset)| **offset != Vec3::ZERO) {
                    for (joint, matrix) in followed(mesh, vertex).map(|(place, _)| palette[place]) {
                        let furthest: &mut DVec3 = swell.entry((joint, *morph)).or_default();
                        *furthest = furthest.max(matrix.transform_vector3(offset.as_dvec3()).abs());
                    }
                }
            }
        }

        // An ancestor that only carries a skin may be far from it, and says nothing of the character's size.
        let mut joints = Extent::EMPTY;
        let skinned = source.skins.iter().flat_map(|skin| &skin.joints);
        for joint in skinned {
            joints.add(world[*joint].translation, DVec3::ZERO);
        }
        if joints.is_empty() {
            for matrix in &world {
                joints.add(matrix.translation, DVec3::ZERO);
            }
        }
        let meshes = skinned_extent(source, &source.meshes, &world, &inverse_binds);
        let size = Some(joints.diagonal().max(meshes.diagonal())).filter(|size| *size > 1e-9).unwrap_or(1.0);
        Hull { size, skeleton_size: joints.diagonal(), boxes, outer_boxes, swell }
    }

    /// How far from a joint, in its own space, the vertices that follow it can be.
    pub fn reach(&self, joint: usize) -> f64 {
        let extent = &self.boxes[joint];
        if extent.is_empty() { 0.0 } else { extent.min.abs().max(extent.max.abs()).length() }
    }

    pub fn has_mesh(&self) -> bool {
        self.boxes.iter().any(|extent| !extent.is_empty())
    }
}
