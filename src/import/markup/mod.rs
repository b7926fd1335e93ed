//! A model's markup: its sidecar, and the files that the sidecar includes.
//!
//! ```text
//! include ─→ joints ─→ settings ─→ plan ─→ select ─→ lend
//! ```
//!
//! [`include`] reads the files. [`joints`] restates, for this model, what they say about a library's joints, and
//! [`settings`] hands settings on to the files that include them. [`plan`] decides which take each clip means, and
//! [`select`] which clips are kept. Only then does [`lend`] retarget the takes that are needed.

mod include;
mod joints;
mod lend;
mod plan;
mod select;
mod settings;

use super::{
    inputs::Inputs,
    lender::SharedRetarget,
    sidecar::{Logic, Sidecar},
};
use crate::{Origin, author::ModelSource};
use plan::Plan;
use std::{collections::BTreeSet, path::PathBuf};

pub(super) struct Markup {
    /// Each comes after those that it includes, so the model's own sidecar is last, and of two items with one name the
    /// one whose file has the higher index wins.
    files: Vec<File>,
    /// Whether an included file could not be read. It may have held whatever the others then seem to lack.
    is_incomplete: bool,
}

/// The model's sidecar, a library's sidecar, or a file of markup that belongs to no model.
struct File {
    sidecar: Sidecar,
    /// Where its paths start from.
    folder: PathBuf,
    /// The model file that it is the sidecar of, if it is a library's, and the line that includes it.
    library: Option<(PathBuf, Origin)>,
    /// That file's index among the lenders, once it has been read.
    lender: Option<usize>,
    /// The files of its `takes_from`, once they have been read.
    borrowed: Vec<Borrowed>,
    retarget: SharedRetarget,
    /// The files that it includes, in order.
    includes: Vec<usize>,
    /// Itself, and every file that it includes at any depth.
    reach: BTreeSet<usize>,
    /// Itself, and the files that count as part of it: those that it reaches without passing a library's sidecar.
    parts: BTreeSet<usize>,
}

struct Borrowed {
    /// `None` is the model's own file, which shared markup can name as it does any other.
    lender: Option<usize>,
    name_after_file: bool,
    /// The glob that matched it, if one did.
    glob: Option<Origin>,
}

impl Markup {
    /// The index of the model's own sidecar.
    fn own(&self) -> usize {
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
    fn is_loose(&self, file: usize) -> bool {
        file != self.own() && self.files[file].library.is_none()
    }

    /// The sidecar that a file is, or is a part of.
    fn host(&self, file: usize) -> usize {
        let is_host = |sidecar: &usize| !self.is_loose(*sidecar) && self.files[*sidecar].parts.contains(&file);
        (file..self.own()).find(is_host).unwrap_or(self.own())
    }

    /// The files whose takes and clips a file can refer to, as far as they come before it.
    fn in_sight(&self, file: usize) -> &BTreeSet<usize> {
        &self.files[self.host(file)].reach
    }

    /// Gives the model its settings, borrowed takes and clips. Returns the logic, which goes over that of the class.
    pub fn apply(mut self, model: &mut ModelSource, inputs: &mut Inputs) -> Logic {
        self.restate_joints(model, inputs);
        self.hand_on_settings(inputs);
        let mut plan = Plan::new(&mut self, model, inputs);
        plan.settle(inputs);
        let logic = self.lend(plan, model, inputs);
        // A file that is broken may be the one that has their joints.
        if !super::has_errors(&inputs.problems) {
            inputs.problems.extend(self.files.iter().flat_map(|file| file.retarget.unused_pairs()));
        }
        let Sidecar { fps, mirror, root_motion, reduced, tolerance, .. } = self.files.remove(self.own()).sidecar;
        // Where there are several files, each clip and take has been given the rate of its own.
        model.fps = fps.filter(|_| self.files.is_empty());
        model.mirror = mirror;
        model.root_motion = root_motion;
        model.reduced = reduced;
        model.tolerance = tolerance;
        logic
    }
}
