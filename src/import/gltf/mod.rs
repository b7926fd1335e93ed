//! Reads glTF 2.0, as `.gltf` or `.glb`.
//!
//! The JSON is parsed into the few tables that animation needs, and no index, offset or count in them is trusted. Data
//! is fetched only when something asks for it, so images, and buffers that hold only images, are never opened.

mod accessor;
mod animation;
mod buffers;
mod container;
mod hierarchy;
mod json;
mod mesh;
mod meshopt;

use super::reader::{self, Imported};
use crate::{Problem, Result, author::ModelSource};
use buffers::Buffers;
use json::Document;
use std::path::Path;

/// Extensions that are read, or that change nothing that is read.
const EXTENSIONS: [&str; 7] = [
    "EXT_meshopt_compression",
    "KHR_animation_pointer",
    "KHR_draco_mesh_compression",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_node_visibility",
    "KHR_xmp_json_ld",
];
/// New extensions of these kinds appear every year, so they are known by a word in their names.
const SHADING: [&str; 5] = ["image", "light", "material", "technique", "texture"];

pub(crate) fn read(path: &Path) -> Result<Imported> {
    let (bytes, mut source) = reader::start(path)?;
    let (document, chunk) = container::parse(&bytes, &source.origin)?;
    let mut buffers = Buffers::new(&document, chunk, path);
    convert(&document, &mut buffers, &mut source).map_err(|cause| Problem::error(&source.origin, cause))?;
    Ok(Imported { source, files: buffers.into_files() })
}

fn convert(document: &Document, buffers: &mut Buffers, source: &mut ModelSource) -> Result<(), String> {
    let is_known =
        |name: &str| EXTENSIONS.contains(&name) || SHADING.iter().any(|word| name.to_ascii_lowercase().contains(word));
    if let Some(name) = document.extensions_required.iter().find(|name| !is_known(name)) {
        return Err(format!("the file requires the extension {name:?}, which is not supported; export without it"));
    }
    let (tree, mesh_nodes) = hierarchy::read(document, source)?;
    let morphs = mesh::read(document, buffers, &tree, &mesh_nodes, source)?;
    animation::read(document, buffers, &tree, &morphs, source)
}
