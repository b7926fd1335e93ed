//! The parts of paths, and the spellings of names.

use std::path::Path;
use unicode_normalization::UnicodeNormalization;

/// A name in Unicode's composed form, which is how it is typed in code. One pasted from a macOS file name is not.
pub fn composed(name: &str) -> String {
    name.nfc().collect()
}

/// One spelling for all the names that some file system takes for the same.
pub fn fold(name: &str) -> String {
    name.nfc().flat_map(char::to_lowercase).collect()
}

/// The folder that holds `file`. It is empty for a bare file name, so that paths joined to it stay short.
pub fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(Path::new(""))
}

/// The last part of a path.
pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// `folder`, or `.` for the empty path, which the operating system doesn't take.
pub fn or_here(folder: &Path) -> &Path {
    if folder.as_os_str().is_empty() { Path::new(".") } else { folder }
}

/// What the model in this file is called.
pub fn model_name(file: &Path) -> String {
    composed(&file.file_stem().unwrap_or_default().to_string_lossy())
}
