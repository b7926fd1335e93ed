//! Reading and replacing files on the disk itself, which is where worlds are checked and packed.

use super::{
    names::{folder_of, or_here},
    storage::Storage,
};
use crate::{Origin, Problem};
use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

/// The same path for every way of naming one file on the disk.
pub fn identity(path: &Path) -> PathBuf {
    Storage::Disk.identity(path)
}

/// A failure to read `path`.
pub fn unreadable(path: &Path, cause: impl std::fmt::Display) -> Problem {
    Problem::error(&Origin::new(path), format!("can't be read: {cause}"))
}

/// A whole file, if it is a regular one of at most `limit` bytes.
pub fn read(path: &Path, limit: usize) -> Result<Vec<u8>, Problem> {
    Storage::Disk.read(path, limit).map_err(|cause| Problem::error(&Origin::new(path), cause))
}

/// Makes `path` hold `bytes`, all at once or not at all, and says whether it had to be written. A file that is already
/// right keeps its date, so that nothing downstream rebuilds.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<bool, Problem> {
    if read(path, bytes.len()).is_ok_and(|old| old == bytes) {
        return Ok(false);
    }
    // Write through a link, rather than over it.
    let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let failed = |cause| Problem::error(&Origin::new(path), format!("can't be written: {cause}"));
    write_and_rename(&target, bytes).map(|()| true).map_err(failed)
}

fn write_and_rename(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let old = fs::metadata(path).ok();
    match &old {
        Some(old) if !old.is_file() => return Err(io::Error::other("it is not a regular file")),
        // Version control marks what is not checked out this way, and a rename would ignore it.
        Some(old) if old.permissions().readonly() => return Err(io::Error::other("it is read-only")),
        _ => {}
    }
    let folder = or_here(folder_of(path));
    fs::create_dir_all(folder)?;
    // Opened here so that it gets a new file's usual permissions, not a temporary file's private ones.
    let create = |path: &Path| fs::File::create_new(path);
    let mut file = tempfile::Builder::new().prefix(".throng").make_in(folder, create)?;
    file.write_all(bytes)?;
    if let Some(old) = old {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.as_file().sync_all()?;
    file.persist(path).map(drop).map_err(|failure| failure.error)
}
