//! The one folder that inputs are written to.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::LazyLock,
};

/// It lies two deep, so that a path of one part, even `..`, stays within what this process made.
static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = std::env::temp_dir().join(format!("throng-fuzz-{}", std::process::id())).join("content");
    fs::create_dir_all(&folder).unwrap();
    folder
});

pub fn folder() -> &'static Path {
    &FOLDER
}

/// Makes the folder hold these files and no others.
pub fn fill(files: &[(&str, &[u8])]) {
    fs::read_dir(folder()).unwrap().for_each(|entry| fs::remove_file(entry.unwrap().path()).unwrap());
    files.iter().for_each(|(name, bytes)| fs::write(folder().join(name), bytes).unwrap());
}

/// Whether `bytes` hold any of `words`, in any letter case, as UTF-8 or UTF-16.
pub fn mentions(bytes: &[u8], words: &[&str]) -> bool {
    let text: Vec<u8> = bytes.iter().filter(|byte| **byte != 0).map(u8::to_ascii_lowercase).collect();
    let text = String::from_utf8_lossy(&text);
    words.iter().any(|word| text.contains(word))
}
