//! Finding files by name.
//!
//! Content is made on systems that ignore letter case and Unicode normalisation in file names, and built on ones that
//! don't. So names are looked up in folder listings, which gives the same answer everywhere.

use super::{
    names::{file_name, fold, folder_of},
    storage::Storage,
};
use crate::import::problems::did_you_mean;
use std::{
    collections::HashMap,
    ffi::OsString,
    path::{Component, Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
};

/// A folder's entries, by their folded names.
type Listing = HashMap<String, Vec<OsString>>;

/// Folder listings, each read once however many models lie in the folder.
#[derive(Default)]
pub struct Folders {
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

/// Says that there is no such file, and which of its neighbours was likely meant.
pub fn missing(path: &Path, storage: &Storage) -> String {
    let names = storage.names(folder_of(path));
    let mut names: Vec<_> = names.iter().filter_map(|name| name.to_str()).collect();
    names.sort_unstable();
    format!("there is no file {:?}{}", path.to_string_lossy(), did_you_mean(&file_name(path), names))
}
