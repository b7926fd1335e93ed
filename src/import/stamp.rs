//! What a packed model was built from, and whether any of that has changed.
//!
//! A stamp holds hashes of contents, never dates or whole paths, so a pack's bytes don't depend on when or where it was
//! built. The sidecar and `classes.toml` have no path in it at all: they are searched for afresh, which is how one that
//! has appeared, gone or come nearer is noticed.

use super::{
    classes,
    files::{Folders, names},
    formats::limits,
    search, sidecar,
};
use serde::{Deserialize, Serialize};
use std::{
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
};
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

/// Another release may bake the same files differently.
const BUILDER: &str = concat!("throng ", env!("CARGO_PKG_VERSION"));

pub(super) type Hash = [u8; 16];

pub(super) fn hash(bytes: &[u8]) -> Hash {
    xxh3_128(bytes).to_le_bytes()
}

/// The same as [`hash`] of the file's bytes. `None` if they can't be read.
pub(super) fn hash_file(path: &Path) -> Option<Hash> {
    let about = path.metadata().ok().filter(|about| about.is_file() && about.len() <= limits::BYTES.most as u64)?;
    let mut file = File::open(path).ok()?.take(about.len());
    let mut hasher = Xxh3::new();
    let mut block = vec![0; 1 << 16];
    loop {
        match file.read(&mut block) {
            Ok(0) => return Some(hasher.digest128().to_le_bytes()),
            Ok(count) => hasher.update(&block[..count]),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(_) => return None,
        }
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Stamp {
    pub model: Hash,
    pub sidecar: Option<Hash>,
    /// `None` for a model with no class.
    pub classes: Option<Hash>,
    pub files: Vec<Dependency>,
    /// Of the payload types that the model was checked against.
    pub schema: Hash,
    pub warnings: u32,
    /// The files of markup that the sidecar includes.
    pub markup: Vec<Dependency>,
    pub searches: Vec<Search>,
}

/// A buffer, a file that clips are drawn from, or one of markup.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Dependency {
    /// From the model's folder, with `/` between its parts.
    pub path: String,
    pub hash: Option<Hash>,
    /// It is a model file with takes but no mesh.
    pub animation_only: bool,
}

impl Dependency {
    pub fn new(model: &Path, file: &Path, hash: Option<Hash>) -> Dependency {
        Dependency { path: relative(model, file), hash, animation_only: false }
    }

    pub fn locate(&self, model: &Path, folders: &Folders) -> PathBuf {
        folders.locate(names::folder_of(model), &self.path)
    }
}

/// A path from the model's folder, with `/` between its parts.
fn relative(model: &Path, path: &Path) -> String {
    let path = path.strip_prefix(names::folder_of(model)).unwrap_or(path);
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// A path in a sidecar that can come to stand for other files, and those that it stood for.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Search {
    key: Key,
    /// Where the path starts, from the model's folder.
    folder: String,
    written: String,
    /// From the model's folder.
    found: Vec<String>,
}

/// The key that a path is written under.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum Key {
    Include,
    TakesFrom,
}

impl Search {
    pub fn new(key: Key, model: &Path, folder: &Path, written: &str, folders: &Folders) -> Search {
        let found = match key {
            Key::Include => search::included(folder, written, folders)
                .map(|included| included.markup.into_iter().chain(included.animation_file).collect()),
            Key::TakesFrom => search::takes_from(folder, written, folders),
        };
        let found = found.unwrap_or_default().iter().map(|file| relative(model, file)).collect();
        Search { key, folder: relative(model, folder), written: written.to_owned(), found }
    }

    fn change(&self, model: &Path, folders: &Folders) -> Option<String> {
        let locate = |path: &str| folders.locate(names::folder_of(model), path);
        let now = Search::new(self.key, model, &locate(&self.folder), &self.written, folders).found;
        if now == self.found {
            return None;
        }
        let (file, change) = match now.iter().find(|file| !self.found.contains(file)) {
            Some(file) => (file, "is new"),
            None => (self.found.iter().find(|file| !now.contains(file))?, "is gone"),
        };
        Some(format!("{} {change}, for {:?}", locate(file).display(), self.written))
    }
}

impl Stamp {
    pub fn to_bytes(&self) -> Vec<u8> {
        postcard::to_stdvec(&(BUILDER, self)).expect("every list in a stamp knows its length")
    }

    /// `None` if another release wrote it, or nothing did.
    pub fn from_bytes(bytes: &[u8]) -> Option<Stamp> {
        postcard::from_bytes(bytes)
            .ok()
            .and_then(|(builder, stamp): (&str, Stamp)| (builder == BUILDER).then_some(stamp))
    }

    /// The first thing that is no longer as it was when the model at `path` was built, in words for the user.
    pub fn change(&self, path: &Path, schema: Hash, folders: &Folders) -> Option<String> {
        let changed = |file: &Path, hash| (hash_file(file) != hash).then(|| format!("{} changed", file.display()));
        let sidecar = || match (sidecar::find(path, folders), self.sidecar) {
            (Ok(None), None) => None,
            (Ok(None), Some(_)) => Some("its sidecar is gone".to_owned()),
            (Ok(Some(file)), None) => Some(format!("{} is new", file.display())),
            (Ok(Some(file)), hash) => changed(&file, hash),
            (Err(_), _) => Some("it has a second sidecar".to_owned()),
        };
        let classes = |hash| match classes::nearest(names::folder_of(path), folders) {
            Ok(Some(file)) => changed(&file, Some(hash)).map(|_| format!("its classes changed: {}", file.display())),
            _ => Some("its classes.toml is gone".to_owned()),
        };
        changed(path, Some(self.model))
            .or_else(sidecar)
            .or_else(|| self.classes.and_then(classes))
            .or_else(|| self.searches.iter().find_map(|search| search.change(path, folders)))
            .or_else(|| self.dependencies().find_map(|file| changed(&file.locate(path, folders), file.hash)))
            .or_else(|| (self.schema != schema).then(|| "the payload schema changed".to_owned()))
    }

    fn dependencies(&self) -> impl Iterator<Item = &Dependency> {
        self.markup.iter().chain(&self.files)
    }

    /// Every file that the model at `path` is built from.
    pub fn inputs(&self, path: &Path, folders: &Folders) -> Vec<PathBuf> {
        let sidecar = sidecar::find(path, folders).ok().flatten();
        let classes = self.classes.and_then(|_| classes::nearest(names::folder_of(path), folders).ok()?);
        let others = self.dependencies().map(|file| file.locate(path, folders));
        [Some(path.to_owned()), sidecar, classes].into_iter().flatten().chain(others).collect()
    }
}
