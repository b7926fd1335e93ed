//! What the test binaries share: the way to the corpus of third-party models.

use std::io::Write;
use std::path::PathBuf;

/// The folder that `THRONG_CORPUS` names. When the variable is unset, this says that the calling
/// test is skipped and returns `None`.
///
/// # Panics
///
/// If the variable is set but names no folder, so that a typo cannot pass for a clean run.
pub fn corpus() -> Option<PathBuf> {
    let Some(folder) = std::env::var_os("THRONG_CORPUS") else {
        let thread = std::thread::current();
        let test = thread.name().unwrap_or("a test");
        // Not `eprintln!`: the harness hides what a passing test prints that way.
        let _ = writeln!(std::io::stderr(), "skipped {test}: THRONG_CORPUS is not set");
        return None;
    };
    let folder = PathBuf::from(folder);
    assert!(folder.is_dir(), "THRONG_CORPUS is {}, which is not a folder", folder.display());
    Some(folder)
}
