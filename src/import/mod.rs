//! Content files: glTF, GLB and FBX models, their sidecars and `classes.toml`.
//!
//! [`open`](crate::open) does the usual thing in one call. The rest is for tools and build scripts:
//!
//! - [`read`] gives a model as source data, to edit before it is built. [`read_from`] does so from an engine's [`Files`].
//! - [`World`] checks a set of files, or packs it.
//! - [`Classes`] reads `classes.toml`, and writes it as Rust constants.
//! - [`set_class`] moves a model to another class.

mod classes;
mod codegen;
mod disk;
mod fbx;
mod files;
mod format;
mod gltf;
mod inputs;
mod lender;
mod limits;
mod load;
mod markup;
mod nodes;
mod reader;
mod search;
mod set_class;
mod sidecar;
mod stamp;
mod text;
mod toml;
mod world;

pub use classes::Classes;
pub use files::Files;
pub use set_class::{ClassChange, set_class};
pub use world::{Action, ModelReport, Report, World};

use crate::{Error, Origin, Problem, Result, Severity, asset::pack, author::ModelSource};
use files::Storage;
use format::Format;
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
    let source = load::load(path, &disk::Folders::of(storage.clone()), &classes::ClassFiles::of(storage))
        .source
        .map_err(Error::Content)?;
    if has_errors(&source.problems) { Err(Error::Content(source.problems)) } else { Ok(source) }
}

/// Whether this path is named like a model: `.glb`, `.gltf`, `.fbx` or `.vrm`, in any letter case.
pub fn is_model_file(path: impl AsRef<Path>) -> bool {
    Format::by_name(path.as_ref()).is_some()
}

/// Whether [`read`] takes this path: it is named like a model, or starts like a GLB or an FBX file whatever its name.
pub fn can_read(path: impl AsRef<Path>) -> bool {
    Format::of(path.as_ref(), &Storage::Disk).is_some()
}

/// Whether this is a file that starts like a pack, whatever its name.
pub fn is_pack_file(path: impl AsRef<Path>) -> bool {
    pack::is_pack(&Storage::Disk.start_of(path.as_ref()))
}

/// Makes a file hold `bytes`, all at once or not at all. It is how the `throng` command writes its own files.
#[doc(hidden)]
pub fn replace_file(path: &Path, bytes: &[u8]) -> Result<()> {
    Ok(disk::replace(path, bytes).map(drop)?)
}

fn model_name(path: &Path) -> String {
    text::composed(&path.file_stem().unwrap_or_default().to_string_lossy())
}

fn has_errors(problems: &[Problem]) -> bool {
    problems.iter().any(|problem| problem.severity == Severity::Error)
}

/// An error as problems, reported at `origin` unless it says where it comes from.
fn problems_of(error: Error, origin: &Origin) -> Vec<Problem> {
    match error {
        Error::Content(problems) => problems,
        other => vec![Problem::error(origin, other.to_string())],
    }
}

/// Stops a slip such as `pack -o soldier.glb` from destroying content.
fn refuse_as_output<'a>(output: &Path, inputs: impl IntoIterator<Item = &'a Path>) -> Result<(), Problem> {
    let real = output.canonicalize().ok();
    let is_input = real.is_some() && inputs.into_iter().any(|input| input.canonicalize().ok() == real);
    let is_content =
        |path: &Path| is_model_file(path) || sidecar::model_name(path).is_some() || classes::is_classes_file(path);
    if is_input || is_content(output) || real.as_deref().is_some_and(is_content) {
        return Err(Problem::error(&Origin::new(output), "this names a source file; choose another for the output"));
    }
    Ok(())
}
