//! A model's markup: its sidecar, and the files that the sidecar includes.
//!
//! ```text
//! include ─→ joints ─→ settings ─→ plan ─→ select ─→ lend
//! ```
//!
//! [`mod@include`] reads the files. [`joints`] restates, for this model, what they say about an animation file's joints, and
//! [`settings`] hands settings on to the files that include them. [`plan`] decides which take each clip means, and
//! [`select`] which clips are kept. Only then does [`lend`] retarget the takes that are needed.

mod files;
mod include;
mod joints;
mod lend;
mod plan;
mod select;
mod settings;

pub(super) use files::Markup;

use super::{
    inputs::Inputs,
    problems::has_errors,
    sidecar::{Logic, Sidecar},
};
use crate::author::ModelSource;
use plan::Plan;

impl Markup {
    /// Gives the model its settings, borrowed takes and clips. Returns the logic, which goes over that of the class.
    pub fn apply(mut self, model: &mut ModelSource, inputs: &mut Inputs) -> Logic {
        self.restate_joints(model, inputs);
        self.hand_on_settings(inputs);
        let mut plan = Plan::new(&mut self, model, inputs);
        plan.settle(inputs);
        let logic = self.lend(plan, model, inputs);
        // A file that is broken may be the one that has their joints.
        if !has_errors(&inputs.problems) {
            inputs.problems.extend(self.files.iter().flat_map(|file| file.retarget.unused_pairs()));
        }
        model.feet = self.feet();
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
