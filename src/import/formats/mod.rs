//! The readers of model files, and which one a file needs: that goes by how it starts, or failing that by its name.

mod fbx;
mod gltf;
pub mod limits;
mod nodes;
mod reader;

pub use reader::{Imported, Options};

use super::files::{Folders, Storage, names};
use crate::{Origin, Problem, Result, asset::pack};
use std::path::Path;

/// What a folder is searched for. A VRM avatar is a GLB.
pub const MODEL_EXTENSIONS: [&str; 4] = ["glb", "gltf", "fbx", "vrm"];

#[derive(Clone, Copy)]
pub enum Format {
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

/// Whether this path is named like a model: `.glb`, `.gltf`, `.fbx` or `.vrm`, in any letter case.
pub fn is_model_file(path: impl AsRef<Path>) -> bool {
    Format::by_name(path.as_ref()).is_some()
}

/// Whether [`read`](crate::import::read) takes this path: it is named like a model, or starts like a GLB or an
/// FBX file whatever its name. It is for the `throng` command.
#[doc(hidden)]
pub fn can_read(path: impl AsRef<Path>) -> bool {
    Format::of(path.as_ref(), &Storage::Disk).is_some()
}

/// Whether this is a file that starts like a pack, whatever its name.
pub fn is_pack_file(path: impl AsRef<Path>) -> bool {
    pack::is_pack(&Storage::Disk.start_of(path.as_ref()))
}

/// Reads a model file, with no sidecar applied.
pub fn read(path: &Path, options: Options, storage: &Storage) -> Result<Imported> {
    match Format::of(path, storage) {
        Some(Format::Gltf) => gltf::read(path, options, storage),
        Some(Format::Fbx) => fbx::read(path, options, storage),
        None => Err(Problem::error(&Origin::new(path), "this is not a .glb, .gltf or .fbx file").into()),
    }
}

/// Whether this is a VRM avatar with a glTF or FBX file of the same name beside it, which then is the model.
pub fn is_shadowed(path: &Path, folders: &Folders) -> bool {
    let is_vrm = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("vrm"));
    let name = names::model_name(path);
    let exists = |extension: &&str| !folders.find(names::folder_of(path), &format!("{name}.{extension}")).is_empty();
    is_vrm && MODEL_EXTENSIONS.iter().filter(|extension| **extension != "vrm").any(exists)
}
