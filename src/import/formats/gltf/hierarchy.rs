//! A glTF file's nodes: their parents, their rest transforms and what each is for.

use super::{
    animation::{self, Property, Target},
    json::{self, Document},
    scene::{self, Presence},
};
use crate::{
    Transform,
    author::ModelSource,
    import::formats::{
        limits,
        nodes::{Node, Purpose, Tree},
        reader::{Context, Options},
    },
};
use glam::{DMat3, DMat4, DQuat, DVec3, Quat, Vec3};

/// Adds the joints to `source`. Also returns the nodes whose meshes are part of the model.
pub fn read(document: &Document, options: Options, source: &mut ModelSource) -> Result<(Tree, Vec<usize>), String> {
    limits::NODES.check(document.nodes.len())?;
    let parents = parents(document)?;
    let mut presence = scene::presence(document);
    if options.hidden_meshes {
        presence.iter_mut().filter(|it| **it == Presence::Hidden).for_each(|it| *it = Presence::Shown);
    }
    let is_skinned = |mesh: &json::Mesh| mesh.primitives.iter().all(|part| part.attributes.contains_key("JOINTS_0"));
    let skinned: Vec<_> = document.meshes.iter().map(is_skinned).collect();

    let mut nodes = Vec::new();
    let mut helpers = Vec::new();
    let mut mesh_nodes = Vec::new();
    for (index, node) in document.nodes.iter().enumerate() {
        let mut purpose = if node.mesh.or(node.camera).is_some() { Purpose::Other } else { Purpose::Marker };
        if let Some(mesh) = node.mesh.filter(|_| presence[index] == Presence::Shown) {
            mesh_nodes.push(index);
            if mesh.of(&document.meshes, "mesh").at(|| format!("node {index}"))?.targets() > 0 {
                purpose = Purpose::Joint;
            } else if node.skin.is_none() || !skinned[mesh.0] {
                purpose = Purpose::Rigid;
            }
        }
        let mut parent = parents[index];
        let name = node.name.0.clone();
        let (outer, rest) = node.matrix.as_deref().map_or_else(|| (None, from_parts(node)), from_matrix);
        if let Some(rest) = outer {
            helpers.push(Node { name: format!("{name} (shear)"), index: None, parent, rest, purpose: Purpose::Other });
            parent = Some(document.nodes.len() + helpers.len() - 1);
        }
        nodes.push(Node { name, index: Some(index as u32), parent, rest, purpose });
    }

    for (index, skin) in document.skins.iter().enumerate() {
        for joint in &skin.joints {
            joint.of(&nodes, "node").at(|| format!("skin {index}"))?;
            nodes[joint.0].purpose = Purpose::Joint;
        }
    }
    for (index, animation) in document.animations.iter().enumerate() {
        for channel in &animation.channels {
            let target = animation::target(document, channel).at(|| format!("animation {index}"))?;
            let Target::Node(node, property) = target else { continue };
            // Bounds hold every joint, so one that only moved a mesh that is left out would spoil them.
            let is_moot = document.nodes[node].mesh.is_some()
                && match presence[node] {
                    Presence::Shown => false,
                    Presence::InOtherScene => matches!(property, Property::Weights | Property::Weight(_)),
                    Presence::Hidden => true,
                };
            if !is_moot {
                nodes[node].purpose = Purpose::Joint;
            }
        }
    }
    nodes.append(&mut helpers);
    Ok((Tree::new(nodes, source)?, mesh_nodes))
}

fn parents(document: &Document) -> Result<Vec<Option<usize>>, String> {
    let mut parents = vec![None; document.nodes.len()];
    for (index, node) in document.nodes.iter().enumerate() {
        for child in &node.children {
            child.of(&document.nodes, "node").at(|| format!("the children of node {index}"))?;
            if let Some(other) = parents[child.0].replace(index).filter(|&other| other != index) {
                return Err(format!(
                    "node {child} is a child of both node {other} and node {index}; nodes must form a tree, with no cycle"
                ));
            }
        }
    }
    Ok(parents)
}

fn from_parts(node: &json::Node) -> Transform {
    Transform {
        translation: node.translation.map_or(Vec3::ZERO, Vec3::from),
        rotation: node.rotation.map_or(Quat::IDENTITY, Quat::from_array),
        scale: node.scale.map_or(Vec3::ONE, Vec3::from),
    }
}

/// A matrix as one transform or, if it shears, as an outer and an inner one.
///
/// glTF forbids shear, but converters write it. Turning pairs of columns until all are at right angles (a one-sided
/// Jacobi SVD) leaves a rotation and a scale outside, and the undoing of those turns inside.
fn from_matrix(numbers: &[f64; 16]) -> (Option<Transform>, Transform) {
    let matrix = DMat4::from_cols_array(numbers);
    let mut columns = DMat3::from_mat4(matrix);
    let mut turns = DMat3::IDENTITY;
    for (i, j) in [(0, 1), (0, 2), (1, 2)].repeat(10) {
        let a = columns.col(i);
        let b = columns.col(j);
        // Files round their matrices to about six digits, which is not shear.
        if a.dot(b).abs() > 1e-5 * a.length() * b.length() {
            let (sin, cos) = libm::sincos(0.5 * libm::atan2(2.0 * a.dot(b), a.length_squared() - b.length_squared()));
            for matrix in [&mut columns, &mut turns] {
                let a = matrix.col(i);
                let b = matrix.col(j);
                *matrix.col_mut(i) = a * cos + b * sin;
                *matrix.col_mut(j) = b * cos - a * sin;
            }
        }
    }
    let (rotation, scale) = rotation_and_scale(columns);
    let outer = Transform { translation: matrix.w_axis.truncate().as_vec3(), rotation, scale };
    match turns == DMat3::IDENTITY {
        true => (None, outer),
        false => (Some(outer), Transform::from_rotation(DQuat::from_mat3(&turns.transpose()).as_quat())),
    }
}

/// Splits columns that are at right angles. Any of them may be 0, which is how nodes get hidden.
fn rotation_and_scale(columns: DMat3) -> (Quat, Vec3) {
    let mut order = [0, 1, 2];
    order.sort_by(|&a, &b| columns.col(b).length_squared().total_cmp(&columns.col(a).length_squared()));
    let [longest, middle, shortest] = order;
    let mut axes = DMat3::IDENTITY;
    let first = columns.col(longest).normalize_or(axes.col(longest));
    *axes.col_mut(longest) = first;
    *axes.col_mut(middle) = columns.col(middle).normalize_or(first.any_orthonormal_vector());
    *axes.col_mut(shortest) = axes.col((shortest + 1) % 3).cross(axes.col((shortest + 2) % 3));
    let scale = DVec3::from([0, 1, 2].map(|axis| columns.col(axis).dot(axes.col(axis))));
    (DQuat::from_mat3(&axes).as_quat(), scale.as_vec3())
}
