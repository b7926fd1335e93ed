//! Finding, reading and replacing files.
//!
//! Content is made on systems that ignore letter case and Unicode normalisation in file names, and built on ones that
//! don't. So names are looked up in folder listings, which gives the same answer everywhere.

use super::files::{Storage, or_here};
use crate::{Origin, Problem, error::nearest};
use std::{
    collections::HashMap,
    ffi::OsString,
    fs,
    io::{self, Write},
    path::{Component, Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
};
use unicode_normalization::UnicodeNormalization;

/// A folder's entries, by their folded names.
type Listing = HashMap<String, Vec<OsString>>;

/// Folder listings, each read once however many models lie in the folder.
#[derive(Default)]
pub(super) struct Folders {
    pub storage: Storage,
    listings: Mutex<HashMap<PathBuf, Arc<Listing>>>,
}

impl Folders {
    pub fn of(storage: Storage) -> Folders {
        Folders { storage, listings: Mutex::default() }
    }

    fn listing(&self, folder: &Path) -> Arc<Listing> {
        let mut listings = self.listings.lock().unwrap_or_else(PoisonError::into_inner);
        listings.entry(folder.to_owned()).or_insert_with(|| Arc::new(list(folder, &self.storage))).clone()
    }

    /// The entries of `folder` whose names don't start with a dot, in order.
    pub fn visible(&self, folder: &Path) -> Vec<PathBuf> {
        let listing = self.listing(folder);
        let names = listing.iter().filter(|(name, _)| !name.starts_with('.')).flat_map(|(_, names)| names);
        let mut entries: Vec<_> = names.map(|name| folder.join(name)).collect();
        entries.sort();
        entries
    }

    /// The entries of `folder` that are called `name`, give or take letter case and normalisation, in order.
    pub fn find(&self, folder: &Path, name: &str) -> Vec<PathBuf> {
        match self.listing(folder).get(&fold(name)) {
            Some(names) => names.iter().map(|name| folder.join(name)).collect(),
            // A folder can allow entry but not listing.
            None => Some(folder.join(name)).filter(|path| self.storage.exists(path)).into_iter().collect(),
        }
    }

    /// The file that a path `written` in a file in `folder` stands for. If there is none, the path as it is written.
    pub fn locate(&self, folder: &Path, written: &str) -> PathBuf {
        let written = PathBuf::from(written.replace('\\', "/"));
        written.components().fold(folder.to_owned(), |here, part| {
            let exact = here.join(part);
            match part {
                Component::CurDir => here,
                Component::Normal(name) if !self.storage.exists(&exact) => {
                    <[_; 1]>::try_from(self.find(&here, &name.to_string_lossy())).map_or(exact, |[only]| only)
                }
                _ => exact,
            }
        })
    }
}

fn list(folder: &Path, storage: &Storage) -> Listing {
    let mut listing = Listing::new();
    for name in storage.names(folder) {
        listing.entry(fold(&name.to_string_lossy())).or_default().push(name);
    }
    listing.values_mut().for_each(|names| names.sort());
    listing
}

/// One spelling for all the names that some file system takes for the same.
pub(super) fn fold(name: &str) -> String {
    name.nfc().flat_map(char::to_lowercase).collect()
}

/// The folder that holds `file`. It is empty for a bare file name, so that paths joined to it stay short.
pub(super) fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(Path::new(""))
}

/// The last part of a path.
pub(super) fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// The same path for every way of naming one file on the disk.
pub(super) fn identity(path: &Path) -> PathBuf {
    Storage::Disk.identity(path)
}

/// A failure to read `path`.
pub(super) fn unreadable(path: &Path, cause: impl std::fmt::Display) -> Problem {
    Problem::error(&Origin::new(path), format!("can't be read: {cause}"))
}

/// Says that there is no such file, and which of its neighbours was likely meant.
pub(super) fn missing(path: &Path, storage: &Storage) -> String {
    let names = storage.names(folder_of(path));
    let mut names: Vec<_> = names.iter().filter_map(|name| name.to_str()).collect();
    names.sort_unstable();
    let nearest = nearest(&file_name(path), names).map(|name| format!("; did you mean {name:?}?"));
    format!("there is no file {:?}{}", path.to_string_lossy(), nearest.unwrap_or_default())
}

/// A whole file, if it is a regular one of at most `limit` bytes.
pub(super) fn read(path: &Path, limit: usize) -> Result<Vec<u8>, Problem> {
    Storage::Disk.read(path, limit).map_err(|cause| Problem::error(&Origin::new(path), cause))
}

/// Makes `path` hold `bytes`, all at once or not at all, and says whether it had to be written. A file that is already
/// right keeps its date, so that nothing downstream rebuilds.
pub(super) fn replace(path: &Path, bytes: &[u8]) -> Result<bool, Problem> {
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
    old.map_or(Ok(()), |old| file.as_file().set_permissions(old.permissions()))?;
    file.as_file().sync_all()?;
    file.persist(path).map(drop).map_err(|failure| failure.error)
}
