//! Tells which reader a model file needs: by how it starts, or failing that by its name.

use super::{
    disk::{self, Folders},
    fbx,
    files::Storage,
    gltf,
    reader::{Imported, Options},
};
use crate::{Origin, Problem, Result};
use std::path::Path;

/// What a folder is searched for. A VRM avatar is a GLB.
pub(super) const MODEL_EXTENSIONS: [&str; 4] = ["glb", "gltf", "fbx", "vrm"];

#[derive(Clone, Copy)]
pub(super) enum Format {
    Gltf,
    Fbx,
}

impl Format {
    pub fn of(path: &Path, storage: &Storage) -> Option<Format> {
        Format::by_content(path, storage).or_else(|| Format::by_name(path))
    }

    pub fn by_name(path: &Path) -> Option<Format> {
        let extension = path.extension()?.to_str()?.to_ascii_lowercase();
        let format = if extension == "fbx" { Format::Fbx } else { Format::Gltf };
        MODEL_EXTENSIONS.contains(&&*extension).then_some(format)
    }

    /// glTF's JSON has no signature, so it is known only by its name.
    fn by_content(path: &Path, storage: &Storage) -> Option<Format> {
        let start = storage.start_of(path);
        if start.starts_with(b"glTF") {
            Some(Format::Gltf)
        } else if start.starts_with(b"Kaydara FBX Binary") || start.starts_with(b"; FBX") {
            Some(Format::Fbx)
        } else {
            None
        }
    }
}

/// Reads a model file, with no sidecar applied.
pub(super) fn read(path: &Path, options: Options, storage: &Storage) -> Result<Imported> {
    match Format::of(path, storage) {
        Some(Format::Gltf) => gltf::read(path, options, storage),
        Some(Format::Fbx) => fbx::read(path, options, storage),
        None => Err(Problem::error(&Origin::new(path), "this is not a .glb, .gltf or .fbx file").into()),
    }
}

/// Whether this is a VRM avatar with a glTF or FBX file of the same name beside it, which then is the model.
pub(super) fn is_shadowed(path: &Path, folders: &Folders) -> bool {
    let is_vrm = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("vrm"));
    let name = super::model_name(path);
    let exists = |extension: &&str| !folders.find(disk::folder_of(path), &format!("{name}.{extension}")).is_empty();
    is_vrm && MODEL_EXTENSIONS.iter().filter(|extension| **extension != "vrm").any(exists)
}
