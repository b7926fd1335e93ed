//! Puts one model's source together from its file, its markup, the files that the markup draws on, and its class.
//!
//! A broken part is reported and left out, and the rest is still read, so that one run finds every problem.

use super::{
    classes::{self, ClassFiles},
    files::{Folders, names},
    formats::Imported,
    inputs::Inputs,
    markup::Markup,
    sidecar::Logic,
    stamp::Stamp,
};
use crate::{
    Origin, Problem, Result, Role,
    author::{ClassSource, ModelSource},
};
use std::path::Path;

/// A model's source, and what it was read from.
pub(super) struct Loaded {
    /// It carries its problems. The error is for a model file that can't be read at all.
    pub source: Result<ModelSource, Vec<Problem>>,
    pub stamp: Stamp,
}

pub(super) fn load(path: &Path, folders: &Folders, class_files: &ClassFiles) -> Loaded {
    let mut inputs = Inputs::new(path, folders);
    let mut markup = Markup::read(&mut inputs);
    let model = inputs.model_file(path, markup.sidecar().options);
    // Even if nothing can be built, the other files can still be checked, and known for what they are.
    markup.open_lenders(&mut inputs);
    let class = markup.class().map(|name| class(&name, class_files, &mut inputs));
    let Some((Imported { mut source, .. }, hash)) = model else {
        return Loaded { source: Err(inputs.problems), stamp: inputs.stamp };
    };
    inputs.stamp.model = hash;
    markup.sidecar().body.apply(&mut source);
    let logic = markup.apply(&mut source, &mut inputs);
    match class {
        Some(Some((class, shared))) => {
            source.class = Some(class);
            shared.add_to(&mut source);
        }
        // Else each would be blamed for the missing class.
        Some(None) => {
            for clip in &mut source.clips {
                clip.role = clip.role.filter(|role| *role != Role::Required);
            }
        }
        None => {}
    }
    logic.add_to(&mut source);
    source.problems.append(&mut inputs.problems);
    Loaded { source: Ok(source), stamp: inputs.stamp }
}

/// The class of this name in the nearest classes, and the logic that its models share.
fn class(
    (name, origin): &(String, Origin),
    class_files: &ClassFiles,
    inputs: &mut Inputs,
) -> Option<(ClassSource, Logic)> {
    let missing = || Problem::error(origin, format!("class {name:?} needs a classes.toml, in this folder or above"));
    let nearest = classes::nearest(names::folder_of(inputs.path), inputs.folders);
    let path = inputs.report(nearest.and_then(|path| path.ok_or_else(missing)))?;
    let file = class_files.get(&path);
    inputs.stamp.classes = file.hash;
    inputs.problems.extend_from_slice(&file.problems);
    inputs.report_at(file.classes.as_ref()?.with_logic(name).cloned(), origin)
}
