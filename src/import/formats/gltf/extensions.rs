//! Which glTF extensions a file may require, and warnings for those that would move the model if they were followed.

use super::json::Document;
use crate::{Problem, author::ModelSource, import::formats::reader};

/// Extensions that are read.
const READ: [&str; 6] = [
    "EXT_meshopt_compression",
    "KHR_animation_pointer",
    "KHR_draco_mesh_compression",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_node_visibility",
];

/// Extensions that touch nothing that is read. New ones appear every year, so they are known by a word in their names.
const UNRELATED: [&[&str]; 5] = [
    &["image", "light", "material", "technique", "texture", "environment", "outline", "edge_visibility", "packing"],
    &["audio", "sound", "camera"],
    &["physics", "collider", "collision", "implicit_shapes", "manifold"],
    &["interactivity", "behavior", "selectability", "hoverability", "articulations"],
    &["xmp", "metadata", "_features", "_lod", "vrm"],
];

/// Refuses a file that can't be understood without an extension that is not read.
pub fn check_required(document: &Document) -> Result<(), String> {
    let is_known = |name: &str| {
        let lower = name.to_ascii_lowercase();
        READ.contains(&name) || UNRELATED.iter().copied().flatten().any(|word| lower.contains(word))
    };
    match document.extensions_required.iter().find(|name| !is_known(name)) {
        Some(name) => {
            Err(format!("the file requires the extension {name:?}, which is not supported; export without it"))
        }
        None => Ok(()),
    }
}

/// `mesh_nodes` are the nodes whose meshes are part of the model.
pub fn warn_of_unread(document: &Document, mesh_nodes: &[usize], source: &mut ModelSource) {
    let instanced = mesh_nodes.iter().filter(|&&node| document.nodes[node].extensions.instancing.is_some());
    let fault =
        "GPU instances (EXT_mesh_gpu_instancing) are left out, so each of these meshes is read once, at its node";
    reader::warn(source, fault, instanced.map(|&node| document.node_label(node)));

    let constrained = (0..document.nodes.len()).filter(|&node| document.nodes[node].extensions.constraint.is_some());
    let fault = "VRM constraints are not evaluated, so these nodes follow only their keys";
    reader::warn(source, fault, constrained.map(|node| document.node_label(node)));

    let old_springs = &document.extensions.vrm["secondaryAnimation"]["boneGroups"];
    let springs = [old_springs, &document.extensions.spring_bone["springs"]];
    if springs.iter().any(|list| list.as_array().is_some_and(|list| !list.is_empty())) {
        let message = "VRM spring bones are not simulated, so hair and cloth follow only their keys";
        source.problems.push(Problem::warning(&source.origin, message));
    }
}
