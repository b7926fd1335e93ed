//! What the glTF and FBX readers have in common: how they open a file, and what they hand back.
//!
//! Inside a reader an error is just the text of its cause. The reader's entry point adds the file.

use super::limits;
use crate::{
    Origin, Problem,
    author::{ModelSource, listed},
    import::files::Storage,
};
use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

/// What a sidecar says about how its model file is read.
#[derive(Clone, Copy, Default)]
pub struct Options {
    /// Whether to read the meshes that are invisible or in no scene.
    pub hidden_meshes: bool,
}

/// A model file, read.
pub struct Imported {
    /// Named after the file. The reader's warnings are in its `problems`.
    pub source: ModelSource,
    /// Every file that was opened, the model's own first.
    pub files: Vec<PathBuf>,
    /// Those of the warnings that matter to a model that only borrows its takes.
    pub about_takes: Vec<Problem>,
}

/// The bytes of the model file at `path`, and an empty model to fill from them.
pub fn start(path: &Path, storage: &Storage) -> Result<(Vec<u8>, ModelSource), Problem> {
    let origin = Origin::new(path);
    let fail = |cause: &str| Problem::error(&origin, cause);
    let bytes = storage.read(path, limits::BYTES.most).map_err(|cause| fail(&cause))?;
    if bytes.is_empty() {
        return Err(fail("the file is empty"));
    }
    if bytes.starts_with(b"version https://git-lfs") {
        return Err(fail("this is a Git LFS pointer, not the model; run `git lfs pull`"));
    }
    Ok((bytes, ModelSource::new(path.file_stem().unwrap_or_default().to_string_lossy()).origin(origin)))
}

/// A name from the file, as an item will keep it.
pub fn name(name: &str) -> Result<String, String> {
    limits::NAME_BYTES.check(name.len()).map(|()| name.to_owned())
}

/// One warning for all the items that share a fault, if there are any. Each is named once.
pub fn warn(source: &mut ModelSource, fault: &str, labels: impl IntoIterator<Item = String>) {
    let mut seen = HashSet::new();
    let labels: Vec<_> = labels.into_iter().filter(|label| seen.insert(label.clone())).collect();
    if !labels.is_empty() {
        source.problems.push(Problem::warning(&source.origin, format!("{fault}: {}", listed(labels.into_iter()))));
    }
}

/// Scales one vertex's weights to sum to 1, and returns whether it could: they may all be 0.
pub fn normalize_weights(influences: &mut [(u16, f32)]) -> bool {
    let sum: f64 = influences.iter().map(|&(_, weight)| f64::from(weight)).sum();
    if sum > 0.0 {
        influences.iter_mut().for_each(|(_, weight)| *weight = (f64::from(*weight) / sum) as f32);
    }
    sum > 0.0
}

/// Says where in the file a cause was met.
pub trait Context<T> {
    fn at(self, place: impl FnOnce() -> String) -> Result<T, String>;
}

impl<T> Context<T> for Result<T, String> {
    fn at(self, place: impl FnOnce() -> String) -> Result<T, String> {
        self.map_err(|cause| format!("{}: {cause}", place()))
    }
}
