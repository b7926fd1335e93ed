//! The front door: one call that opens a pack, a model file or a folder of them.

use crate::{Library, Registry, Result};
use std::path::Path;

/// Opens a pack, or with the `import` feature a glTF, GLB or FBX model, or a folder of models.
///
/// A pack is told by its content, so it can have any name. A model is named after its file, and each of its takes is a
/// looping clip. Warnings are not reported; `throng check` lists them.
///
/// A model holds no meshes, so that a server loads none. `import::read` gives a file's meshes with its
/// [`ModelSource`](crate::author::ModelSource), which builds the same model.
///
/// ```no_run
/// let library = throng::open("soldier.glb")?;
/// let walk = library.model("soldier")?.clip("Walk")?;
/// # Ok::<(), throng::Error>(())
/// ```
///
/// A sidecar, here `soldier.anim.toml`, cuts takes into clips and adds events. `docs/content.md` lists all its keys.
///
/// ```toml
/// [[clip]]
/// name = "Walk"
/// take = "Take 001"
/// seconds = [0, 1]
/// event = [{ name = "Step", time = 0.25, data = { type = "Footstep", foot = "left" } }]
/// ```
///
/// # Errors
///
/// [`Error::Content`](crate::Error::Content), with every problem found and the file and line of each.
pub fn open(path: impl AsRef<Path>) -> Result<Library> {
    open_with(path, &Registry::new())
}

/// Like [`open`], and reads payloads as the game's own types.
///
/// # Errors
///
/// As for [`open`]. A payload that doesn't fit its type in `registry` is one.
pub fn open_with(path: impl AsRef<Path>, registry: &Registry) -> Result<Library> {
    let path = path.as_ref();
    #[cfg(feature = "import")]
    if !crate::import::is_pack_file(path) {
        return crate::import::World::new([path]).registry(registry).open();
    }
    Library::open_pack_with(path, registry)
}
