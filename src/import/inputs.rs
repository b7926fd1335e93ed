//! The files that one model is put together from: each is read once, stamped, and blamed for its own problems.

use super::{
    files::{self, Folders, Storage, names, text},
    formats::{self, Imported, Options},
    lender::Lender,
    problems::problems_of,
    search::{self, Included},
    sidecar::{Sidecar, TakesFrom},
    stamp::{self, Dependency, Key, Search, Stamp},
};
use crate::{Origin, Problem, Result};
use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

pub(super) struct Inputs<'a> {
    /// The model's own file.
    pub path: &'a Path,
    pub folders: &'a Folders,
    pub stamp: Stamp,
    pub problems: Vec<Problem>,
    /// The files that takes are borrowed from.
    pub lenders: Vec<Lender>,
    /// Each such file's index in `lenders`, by its identity. `None` is one that is broken.
    opened: HashMap<PathBuf, Option<usize>>,
}

impl<'a> Inputs<'a> {
    pub fn new(path: &'a Path, folders: &'a Folders) -> Self {
        let stamp = Stamp::default();
        Inputs { path, folders, stamp, problems: Vec::new(), lenders: Vec::new(), opened: HashMap::new() }
    }

    pub fn storage(&self) -> &'a Storage {
        &self.folders.storage
    }

    /// What a stamp holds of a file. Only packing reads stamps, and it works on the disk.
    fn hash_file(&self, path: &Path) -> Option<stamp::Hash> {
        matches!(self.storage(), Storage::Disk).then(|| stamp::hash_file(path))?
    }

    pub fn error(&mut self, origin: &Origin, message: impl Into<String>) {
        self.problems.push(Problem::error(origin, message));
    }

    pub fn report<T>(&mut self, result: Result<T, Problem>) -> Option<T> {
        result.map_err(|problem| self.problems.push(problem)).ok()
    }

    pub fn report_at<T>(&mut self, result: Result<T>, origin: &Origin) -> Option<T> {
        result.map_err(|error| self.problems.extend(problems_of(error, origin))).ok()
    }

    /// A glTF or FBX file with no sidecar applied, and its hash.
    pub fn model_file(&mut self, path: &Path, options: Options) -> Option<(Imported, stamp::Hash)> {
        // Hashed first, so that a file that is saved again while it is being read counts as changed the next time.
        let hash = self.hash_file(path).unwrap_or_default();
        let mut imported = self.report_at(formats::read(path, options, self.storage()), &Origin::new(path))?;
        let Imported { source, files, .. } = &mut imported;
        source.name = names::model_name(path);
        source.takes.iter_mut().for_each(|take| take.name = names::composed(&take.name));
        let buffers = files.iter().skip(1).map(|file| Dependency::new(self.path, file, self.hash_file(file)));
        self.stamp.files.extend(buffers.collect::<Vec<_>>());
        Some((imported, hash))
    }

    /// A sidecar or a file of shared markup, and its hash.
    pub fn markup_file(&mut self, path: &Path) -> Option<(Sidecar, stamp::Hash)> {
        let bytes = self.report(text::read(path, self.storage()))?;
        if bytes.is_empty() {
            self.problems
                .push(Problem::warning(&Origin::new(path), "this sidecar is empty; was its export cut short?"));
        }
        Some((Sidecar::parse(path, &bytes, &mut self.problems), stamp::hash(&bytes)))
    }

    /// The index in `lenders` of a file that is named at `origin`.
    pub fn lender(&mut self, path: &Path, origin: &Origin) -> Option<usize> {
        if !self.storage().exists(path) {
            self.error(origin, files::missing(path, self.storage()));
            return None;
        }
        let identity = self.storage().identity(path);
        if let Some(&known) = self.opened.get(&identity) {
            return known;
        }
        let index = self.model_file(path, Options::default()).map(|(imported, hash)| {
            self.problems.extend(imported.about_takes);
            let animation_only = imported.source.meshes.is_empty();
            self.stamp.files.push(Dependency { animation_only, ..Dependency::new(self.path, path, Some(hash)) });
            self.lenders.push(Lender::new(imported.source));
            self.lenders.len() - 1
        });
        self.opened.insert(identity, index);
        index
    }

    /// What a path in the `include` of a file in `folder` stands for.
    pub fn included(&mut self, folder: &Path, (written, origin): &(String, Origin)) -> Option<Included> {
        self.stamp.searches.push(Search::new(Key::Include, self.path, folder, written, self.folders));
        search::included(folder, written, self.folders).map_err(|why| self.error(origin, why)).ok()
    }

    /// The files of an item in the `takes_from` of a file in `folder`. A glob passes over the model's own file, and over
    /// the `animation_file` whose sidecar it is written in.
    pub fn takes_from(&mut self, folder: &Path, item: &TakesFrom, animation_file: Option<&Path>) -> Vec<PathBuf> {
        let TakesFrom { files: written, origin, .. } = item;
        let named = self.folders.locate(folder, written);
        if !search::has_wildcards(written) {
            return vec![named];
        }
        self.stamp.searches.push(Search::new(Key::TakesFrom, self.path, folder, written, self.folders));
        if self.storage().exists(&named) {
            return vec![named];
        }
        let own = [Some(self.path), animation_file].map(|file| file.map(|file| self.storage().identity(file)));
        let found = search::takes_from(folder, written, self.folders).and_then(|mut files| {
            let any = !files.is_empty();
            files.retain(|file| !own.contains(&Some(self.storage().identity(file))));
            match (files.is_empty(), any) {
                (false, _) => Ok(files),
                (true, true) => Err(format!("{written:?} matches no model file but the model's own")),
                (true, false) if written.contains(['*', '?']) => Err(format!("{written:?} matches no model file")),
                // Brackets alone are more often part of a name than a pattern.
                (true, false) => {
                    Err(format!("{written:?} matches no model file, and {}", files::missing(&named, self.storage())))
                }
            }
        });
        found.map_err(|why| self.error(origin, why)).unwrap_or_default()
    }
}
