//! What checking or packing a world found and did.

use crate::{Error, Problem, Result, import::problems::has_errors};
use std::path::PathBuf;

/// The outcome of [`World::check`](super::World::check) or [`World::pack`](super::World::pack).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// Every error and warning.
    pub problems: Vec<Problem>,
    /// Every model, in order of name.
    pub models: Vec<ModelReport>,
    /// Files with no mesh and no sidecar that a sidecar draws clips from. They are not models of their own.
    pub clip_files: Vec<PathBuf>,
    /// The models that the old pack had, and the new one has not.
    pub removed: Vec<String>,
    /// Whether a pack was written. One that was already up to date is left alone.
    pub written: bool,
}

impl Report {
    /// Whether any problem is an error.
    pub fn has_errors(&self) -> bool {
        has_errors(&self.problems)
    }

    pub(super) fn passed(self) -> Result<Report> {
        if self.has_errors() { Err(Error::Content(self.problems)) } else { Ok(self) }
    }
}

/// One model of a world.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ModelReport {
    /// The model's name.
    pub name: String,
    /// Its file, or the pack that it came from.
    pub path: PathBuf,
    /// Every file that it is built from.
    pub inputs: Vec<PathBuf>,
    /// What was done with it.
    pub action: Action,
    /// How many warnings of its own it has. A kept model's are counted here, but not listed again.
    pub warnings: usize,
}

/// What was done with a model.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Action {
    /// It was built from its files, and no older pack had it.
    Built,
    /// It was built again. The text says why, for people.
    Rebuilt(String),
    /// Its files have not changed, so it was kept from the old pack.
    Kept,
    /// It came from a pack among the world's paths.
    Copied,
}
