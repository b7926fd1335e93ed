//! Meshes whose every vertex is moved by a model's palette, whether they were skinned or rigid.

use crate::convert;
use bevy::{
    math::Affine3A,
    mesh::{Indices, MeshVertexAttribute, PrimitiveTopology, VertexAttributeValues as Values, VertexFormat},
    prelude::*,
};
use throng::{
    Attachment, Skeleton,
    author::{Binding, MeshSource},
};

// Bevy takes a mesh with its own joint attributes for one that it skins itself, so these have other ids.

/// Four places in the model's palette.
pub(crate) const JOINTS: MeshVertexAttribute =
    MeshVertexAttribute::new("Throng_Joints", 0x7468_0001, VertexFormat::Uint16x4);
/// How much each of those counts.
pub(crate) const WEIGHTS: MeshVertexAttribute =
    MeshVertexAttribute::new("Throng_Weights", 0x7468_0002, VertexFormat::Float32x4);

/// A copy of what a `StandardMaterial` reads of `mesh`. It has indices, to be merged by, and colours, to carry a tint.
fn copy(mesh: &Mesh) -> Result<Mesh, String> {
    let gone = |_| "it is not kept in the main world".to_owned();
    let mut copy = Mesh::new(PrimitiveTopology::TriangleList, default());
    let geometry = [Mesh::ATTRIBUTE_POSITION, Mesh::ATTRIBUTE_NORMAL, Mesh::ATTRIBUTE_TANGENT];
    for attribute in geometry.into_iter().chain([Mesh::ATTRIBUTE_UV_0, Mesh::ATTRIBUTE_UV_1, Mesh::ATTRIBUTE_COLOR]) {
        if let Some(values) = mesh.try_attribute_option(attribute.id).map_err(gone)? {
            copy.try_insert_attribute(attribute, plain(values, attribute)?).map_err(gone)?;
        }
    }
    let count = copy.count_vertices();
    if !copy.contains_attribute(Mesh::ATTRIBUTE_COLOR) {
        copy.insert_attribute(Mesh::ATTRIBUTE_COLOR, vec![[1.0f32; 4]; count]);
    }
    let own = Vec::from_iter(mesh.indices().into_iter().flat_map(Indices::iter).map(|index| index as u32));
    let indices = if mesh.indices().is_some() { own } else { Vec::from_iter(0..count as u32) };
    let indices = match mesh.primitive_topology() {
        PrimitiveTopology::TriangleList => indices,
        PrimitiveTopology::TriangleStrip => {
            let triangle = |(number, at): (usize, &[u32])| [at[number % 2], at[1 - number % 2], at[2]];
            indices.windows(3).enumerate().flat_map(triangle).collect()
        }
        _ => return Err("it is made of points or lines".into()),
    };
    Ok(copy.with_inserted_indices(Indices::U32(indices)))
}

fn plain(values: &Values, attribute: MeshVertexAttribute) -> Result<Values, String> {
    match VertexFormat::from(values) == attribute.format {
        true => Ok(values.clone()),
        false => Err(format!("its {} is compressed", attribute.name)),
    }
}

/// A skinned mesh of Bevy's. `places` has the place in the palette of each joint of its skin.
pub(super) fn skinned(mesh: &Mesh, places: &[usize]) -> Result<Mesh, String> {
    let copy = copy(mesh)?;
    let (Some(Values::Uint16x4(joints)), Some(Values::Float32x4(weights))) =
        (mesh.attribute(Mesh::ATTRIBUTE_JOINT_INDEX), mesh.attribute(Mesh::ATTRIBUTE_JOINT_WEIGHT))
    else {
        return Err("its joints' weights are missing or compressed".into());
    };
    // Exporters leave any number in a slot whose weight is 0.
    let place = |joint: u16| places.get(usize::from(joint)).map_or(0, |&place| place as u16);
    let joints = Values::Uint16x4(joints.iter().map(|four| four.map(place)).collect());
    let weights = Vec::from_iter(weights.iter().copied().map(summing_to_one));
    Ok(copy.with_inserted_attribute(JOINTS, joints).with_inserted_attribute(WEIGHTS, weights))
}

/// What is missing, such as a fifth joint's share, would pull a vertex toward the model's origin.
fn summing_to_one(weights: [f32; 4]) -> [f32; 4] {
    let total: f32 = weights.iter().sum();
    if total > 0.0 { weights.map(|weight| weight / total) } else { [1.0, 0.0, 0.0, 0.0] }
}

/// A rigid mesh, moved into the bind pose of a skin that has its joint, and bound wholly to that joint.
pub(super) fn rigid(mesh: &Mesh, attachment: &Attachment, skeleton: &Skeleton) -> Result<Mesh, String> {
    let mut entries = palette(skeleton).enumerate().filter(|(_, (joint, _))| *joint == attachment.joint());
    let (place, from_joint) = entries
        .find_map(|(place, (_, bind))| Some((place, bind.inverse())).filter(|it| it.1.is_finite()))
        .ok_or("its joint is in no skin; set skin_attachments in the model's sidecar, and pack it again")?;
    let offset = convert::affine(attachment.offset());

    let mut mesh = copy(mesh)?;
    transform(&mut mesh, from_joint * offset);
    let count = mesh.count_vertices();
    mesh.insert_attribute(JOINTS, Values::Uint16x4(vec![[place as u16; 4]; count]));
    Ok(mesh.with_inserted_attribute(WEIGHTS, vec![[1.0f32, 0.0, 0.0, 0.0]; count]))
}

/// Unlike `Mesh::transform_by`, this takes shear.
fn transform(mesh: &mut Mesh, by: Affine3A) {
    if let Some(Values::Float32x3(positions)) = mesh.attribute_mut(Mesh::ATTRIBUTE_POSITION) {
        for position in positions {
            *position = by.transform_point3((*position).into()).into();
        }
    }
    if let Some(Values::Float32x3(normals)) = mesh.attribute_mut(Mesh::ATTRIBUTE_NORMAL) {
        let for_normals = by.matrix3.inverse().transpose();
        for normal in normals {
            *normal = for_normals.mul_vec3((*normal).into()).normalize_or_zero().into();
        }
    }
    if let Some(Values::Float32x4(tangents)) = mesh.attribute_mut(Mesh::ATTRIBUTE_TANGENT) {
        for tangent in tangents {
            *tangent = by.transform_vector3(Vec3::from_slice(tangent)).normalize_or_zero().extend(tangent[3]).into();
        }
    }
    turn_over(mesh, |_| by.matrix3.determinant() < 0.0);
}

/// Whether each matrix of the palette is a reflection, in the rest pose.
pub(super) fn reflections(skeleton: &Skeleton) -> Vec<bool> {
    let mut by_joint = Vec::<bool>::new();
    for joint in skeleton.joints() {
        let own = joint.rest().scale.signum().element_product() < 0.0;
        by_joint.push(own ^ joint.parent().is_some_and(|parent| by_joint[parent]));
    }
    let is_reflected = |(joint, bind): (usize, Affine3A)| by_joint[joint] ^ (bind.matrix3.determinant() < 0.0);
    palette(skeleton).map(is_reflected).collect()
}

/// The joint and the inverse bind of each place in the palette.
pub(super) fn palette(skeleton: &Skeleton) -> impl Iterator<Item = (usize, Affine3A)> {
    let entries = skeleton.skins().iter().flat_map(|skin| skin.joints().iter().zip(skin.inverse_binds()));
    entries.map(|(&joint, &bind)| (usize::from(joint), convert::affine(bind)))
}

/// Turns over what the palette reflects, which would otherwise be drawn inside out. A vertex goes by its heaviest joint.
pub(super) fn wound_for(mut mesh: Mesh, reflections: &[bool]) -> Mesh {
    let (Some(Values::Uint16x4(joints)), Some(Values::Float32x4(weights))) =
        (mesh.attribute(JOINTS), mesh.attribute(WEIGHTS))
    else {
        return mesh;
    };
    let by_vertex = Vec::from_iter(joints.iter().zip(weights).map(|(joints, &weights)| {
        reflections.get(usize::from(joints[Vec4::from(weights).max_position()])) == Some(&true)
    }));
    turn_over(&mut mesh, |vertex| by_vertex.get(vertex) == Some(&true));
    mesh
}

/// Reverses the bitangents of the reflected vertices, and the triangles that start at one.
fn turn_over(mesh: &mut Mesh, is_reflected: impl Fn(usize) -> bool) {
    if let Some(Values::Float32x4(tangents)) = mesh.attribute_mut(Mesh::ATTRIBUTE_TANGENT) {
        for (_, tangent) in tangents.iter_mut().enumerate().filter(|(vertex, _)| is_reflected(*vertex)) {
            tangent[3] = -tangent[3];
        }
    }
    if let Some(Indices::U32(indices)) = mesh.indices_mut() {
        for triangle in indices.chunks_exact_mut(3).filter(|triangle| is_reflected(triangle[0] as usize)) {
            triangle.swap(1, 2);
        }
    }
}

/// One of the importer's meshes, in its plain colour. Each vertex keeps its four heaviest joints.
pub(super) fn from_source(source: &MeshSource, skeleton: &Skeleton) -> Result<Mesh, String> {
    let arrays = |vectors: &[throng::glam::Vec3]| Vec::from_iter(vectors.iter().map(|vector| vector.to_array()));
    let count = source.positions.len();
    let mut mesh = Mesh::new(PrimitiveTopology::TriangleList, default())
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, arrays(&source.positions))
        .with_inserted_attribute(Mesh::ATTRIBUTE_COLOR, vec![source.color; count])
        .with_inserted_indices(Indices::U32(source.triangles.as_flattened().to_vec()));
    match source.normals.is_empty() {
        true => mesh.compute_smooth_normals(),
        false => mesh.insert_attribute(Mesh::ATTRIBUTE_NORMAL, arrays(&source.normals)),
    }
    let skin = match source.binding {
        Binding::Skin(skin) => skin,
        Binding::Attachment(attachment) => return rigid(&mesh, &skeleton.attachments()[attachment], skeleton),
        _ => return Err("it is neither skinned nor rigid".into()),
    };
    let first = skeleton.palette_offset(skin) as u16;
    let (mut joints, mut weights) = (Vec::new(), Vec::<[f32; 4]>::new());
    for vertex in 0..count {
        let mut influences = source.influences_of(vertex).to_vec();
        influences.sort_by(|a, b| b.1.total_cmp(&a.1));
        influences.resize(4, (0, 0.0));
        joints.push(std::array::from_fn(|slot| first + influences[slot].0));
        weights.push(summing_to_one(std::array::from_fn(|slot| influences[slot].1)));
    }
    Ok(mesh.with_inserted_attribute(JOINTS, Values::Uint16x4(joints)).with_inserted_attribute(WEIGHTS, weights))
}
