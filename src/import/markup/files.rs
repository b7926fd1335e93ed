//! A sidecar and the files that it includes, and which of them can refer to which.

use crate::{
    Origin,
    import::{lender::SharedRetarget, sidecar::Sidecar},
};
use std::{collections::BTreeSet, path::PathBuf};

pub(in crate::import) struct Markup {
    /// Each comes after those that it includes, so the model's own sidecar is last, and of two items with one name the
    /// one whose file has the higher index wins.
    pub(super) files: Vec<File>,
    /// Whether an included file could not be read. It may have held whatever the others then seem to lack.
    pub(super) is_incomplete: bool,
}

/// The model's sidecar, an animation file's sidecar, or a file of markup that belongs to no model.
pub(super) struct File {
    pub(super) sidecar: Sidecar,
    /// Where its paths start from.
    pub(super) folder: PathBuf,
    /// The model file that it is the sidecar of, if it is an animation file's, and the line that includes it.
    pub(super) animation_file: Option<(PathBuf, Origin)>,
    /// That file's index among the lenders, once it has been read.
    pub(super) lender: Option<usize>,
    /// What this sidecar multiplies that file's lengths by, once that has been needed.
    pub(super) factor: Option<f32>,
    /// The files of its `takes_from`, once they have been read.
    pub(super) borrowed: Vec<Borrowed>,
    pub(super) retarget: SharedRetarget,
    /// The files that it includes, in order.
    pub(super) includes: Vec<usize>,
    /// Itself, and every file that it includes at any depth.
    pub(super) reach: BTreeSet<usize>,
    /// Itself, and the files that count as part of it: those that it reaches without passing an animation file's sidecar.
    pub(super) parts: BTreeSet<usize>,
}

pub(super) struct Borrowed {
    /// `None` is the model's own file, which shared markup can name as it does any other.
    pub(super) lender: Option<usize>,
    pub(super) name_after_file: bool,
    /// The glob that matched it, if one did.
    pub(super) glob: Option<Origin>,
}

impl Markup {
    /// The index of the model's own sidecar.
    pub(super) fn own(&self) -> usize {
        self.files.len() - 1
    }

    /// The model's own sidecar.
    pub fn sidecar(&self) -> &Sidecar {
        &self.files[self.own()].sidecar
    }

    /// The class that the sidecar gives, or else the last included file that gives one.
    pub fn class(&self) -> Option<(String, Origin)> {
        self.files.iter().rev().find_map(|file| file.sidecar.class.clone())
    }

    /// Whether a file is markup that belongs to no model.
    pub(super) fn is_loose(&self, file: usize) -> bool {
        file != self.own() && self.files[file].animation_file.is_none()
    }

    /// The sidecar that a file is, or is a part of.
    pub(super) fn host(&self, file: usize) -> usize {
        let is_host = |sidecar: &usize| !self.is_loose(*sidecar) && self.files[*sidecar].parts.contains(&file);
        (file..self.own()).find(is_host).unwrap_or(self.own())
    }

    /// The files whose takes and clips a file can refer to, as far as they come before it.
    pub(super) fn in_sight(&self, file: usize) -> &BTreeSet<usize> {
        &self.files[self.host(file)].reach
    }
}
