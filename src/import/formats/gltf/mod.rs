//! Reads glTF 2.0, as `.gltf` or `.glb`.
//!
//! The JSON is parsed into the few tables that animation needs, and no index, offset or count in them is trusted. Data
//! is fetched only when something asks for it, so images, and buffers that hold only images, are never opened.

mod accessor;
mod animation;
mod buffers;
mod container;
mod extensions;
mod hierarchy;
mod json;
mod mesh;
mod meshopt;
mod scene;

use super::reader::{self, Imported, Options};
use crate::{Problem, Result, author::ModelSource, import::files::Storage};
use buffers::Buffers;
use json::Document;
use std::path::Path;

pub(super) fn read(path: &Path, options: Options, storage: &Storage) -> Result<Imported> {
    let (bytes, mut source) = reader::start(path, storage)?;
    let (document, chunk) = container::parse(&bytes, &source.origin)?;
    let mut buffers = Buffers::new(&document, chunk, path, storage);
    let about_takes = convert(&document, &mut buffers, options, &mut source)
        .map_err(|cause| Problem::error(&source.origin, cause))?;
    Ok(Imported { source, files: buffers.into_files(), about_takes })
}

/// Returns the warnings that are about its takes.
fn convert(
    document: &Document,
    buffers: &mut Buffers,
    options: Options,
    source: &mut ModelSource,
) -> Result<Vec<Problem>, String> {
    extensions::check_required(document)?;
    let (tree, mesh_nodes) = hierarchy::read(document, options, source)?;
    let morphs = mesh::read(document, buffers, &tree, &mesh_nodes, source)?;
    extensions::warn_of_unread(document, &mesh_nodes, source);
    animation::warn_of_skipped(document, source);
    let about_meshes = source.problems.len();
    animation::read(document, buffers, &tree, &morphs, source)?;
    Ok(source.problems[about_meshes..].to_vec())
}
