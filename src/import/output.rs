//! Keeps what a command writes from replacing content.

use super::{classes::is_classes_file, formats::is_model_file, sidecar};
use crate::{Origin, Problem};
use std::path::Path;

/// Stops a slip such as `pack -o soldier.glb` from destroying content.
pub(super) fn refuse_as_output<'a>(output: &Path, inputs: impl IntoIterator<Item = &'a Path>) -> Result<(), Problem> {
    let real = output.canonicalize().ok();
    let is_input = real.is_some() && inputs.into_iter().any(|input| input.canonicalize().ok() == real);
    let is_content = |path: &Path| is_model_file(path) || sidecar::model_name(path).is_some() || is_classes_file(path);
    if is_input || is_content(output) || real.as_deref().is_some_and(is_content) {
        return Err(Problem::error(&Origin::new(output), "this names a source file; choose another for the output"));
    }
    Ok(())
}
