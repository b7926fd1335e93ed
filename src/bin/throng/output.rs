//! Files that a command makes itself, such as pictures.

use crate::report::{Failure, Outcome};
use std::{fs, path::Path};

/// Writes a file, and makes its folder. If that fails, the file is as it was.
pub fn write_file(path: &Path, bytes: &[u8]) -> Outcome {
    // A pipe or a device has no contents to keep, and must stay what it is.
    if fs::metadata(path).is_ok_and(|found| !found.is_file()) {
        return fs::write(path, bytes).map_err(|cause| Failure::file(path, cause));
    }
    Ok(throng::import::replace_file(path, bytes)?)
}
