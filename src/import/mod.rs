//! Content files: glTF, GLB and FBX models, their sidecars and `classes.toml`.
//!
//! [`open`](crate::open()) does the usual thing in one call. The rest is for tools and build scripts:
//!
//! - [`read`] gives a model as source data, to edit before it is built. [`read_from`] does so from an engine's [`Files`].
//! - [`World`] checks a set of files, or packs it.
//! - [`Classes`] reads `classes.toml`, and writes it as Rust constants.
//! - [`set_class()`] moves a model to another class.

mod classes;
mod codegen;
mod files;
mod formats;
mod inputs;
mod lender;
mod load;
mod markup;
mod output;
mod problems;
mod search;
mod set_class;
mod sidecar;
mod stamp;
mod toml;
mod world;

pub use classes::Classes;
pub use files::Files;
pub use formats::{can_read, is_model_file, is_pack_file};
pub use set_class::{ClassChange, set_class};
pub use world::{Action, ModelReport, Report, World};

use crate::{Error, Result, author::ModelSource};
use classes::ClassFiles;
use files::{Folders, Storage};
use problems::has_errors;
use std::{path::Path, sync::Arc};

/// Reads a model file as source data, with its sidecar and class applied.
///
/// ```no_run
/// use throng::author::EventSource;
///
/// let mut source = throng::import::read("soldier.glb")?;
/// source.clip_mut("Fire")?.events.push(EventSource::at("Flash", 0.4).track("Effects"));
/// let model = source.build()?;
/// # Ok::<(), throng::Error>(())
/// ```
///
/// # Errors
///
/// [`Error::Content`] if a file can't be read or is malformed. Whether its takes, frames and names make sense is checked
/// when the source is built, so that they can be put right first. Warnings are in [`ModelSource::problems`].
pub fn read(path: impl AsRef<Path>) -> Result<ModelSource> {
    read_in(Storage::Disk, path.as_ref())
}

/// Like [`read`], but every file comes from `files`: the model's, its buffers, its sidecar, and all that the sidecar draws on.
///
/// # Errors
///
/// As for [`read`]. A path that is absolute, or leads out of the root of `files`, names no file.
pub fn read_from(files: Arc<dyn Files>, path: impl AsRef<Path>) -> Result<ModelSource> {
    read_in(Storage::Engine(files), path.as_ref())
}

fn read_in(storage: Storage, path: &Path) -> Result<ModelSource> {
    let folders = Folders::of(storage.clone());
    let source = load::load(path, &folders, &ClassFiles::of(storage)).source.map_err(Error::Content)?;
    if has_errors(&source.problems) { Err(Error::Content(source.problems)) } else { Ok(source) }
}

/// Makes a file hold `bytes`, all at once or not at all. It is how the `throng` command writes pictures and tables, so it refuses
/// to replace content or a pack.
#[doc(hidden)]
pub fn replace_file(path: &Path, bytes: &[u8]) -> Result<()> {
    Ok(output::write_other(path, [], bytes).map(drop)?)
}
