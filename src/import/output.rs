//! Keeps what a command writes from replacing content.

use super::{
    classes::is_classes_file,
    files::disk,
    formats::{can_read, is_pack_file},
    sidecar,
};
use crate::{Origin, Problem};
use std::path::Path;

/// Stops a slip such as `pack -o soldier.glb` from destroying content.
pub(super) fn refuse_as_output<'a>(output: &Path, inputs: impl IntoIterator<Item = &'a Path>) -> Result<(), Problem> {
    let real = output.canonicalize().ok();
    let is_input = real.is_some() && inputs.into_iter().any(|input| input.canonicalize().ok() == real);
    let is_content = |path: &Path| can_read(path) || sidecar::model_name(path).is_some() || is_classes_file(path);
    if is_input || is_content(output) || real.as_deref().is_some_and(is_content) {
        return Err(Problem::error(&Origin::new(output), "this names a source file; choose another for the output"));
    }
    Ok(())
}

/// Like [`disk::replace`], for an output that is no pack, and so should replace none.
pub(super) fn write_other<'a>(
    output: &Path,
    inputs: impl IntoIterator<Item = &'a Path>,
    bytes: &[u8],
) -> Result<bool, Problem> {
    refuse_as_output(output, inputs)?;
    if is_pack_file(output) {
        return Err(Problem::error(&Origin::new(output), "this is a pack; choose another file for the output"));
    }
    disk::replace(output, bytes)
}
