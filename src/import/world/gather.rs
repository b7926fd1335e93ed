//! Sorts a world's paths, and the files in its folders, into models, packs and classes.

use crate::{
    Origin, Problem,
    import::{
        classes::is_classes_file,
        files::{self, Folders, Storage, disk, names},
        formats::{self, can_read, is_model_file, is_pack_file},
        sidecar,
    },
};
use std::{
    collections::HashSet,
    fs,
    path::{Path, PathBuf},
};

/// What a world's files are gathered for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Job {
    /// The files need not be one world: a folder can hold a model's source and also a pack of it.
    Check,
    /// The models are to end up in one library.
    Build,
}

/// Each file once, however many of the paths lead to it.
#[derive(Default)]
pub(super) struct Gathered {
    pub models: Vec<PathBuf>,
    pub packs: Vec<(PathBuf, Vec<u8>)>,
    pub classes: Vec<PathBuf>,
    pub problems: Vec<Problem>,
    seen: HashSet<PathBuf>,
}

impl Gathered {
    pub fn new(paths: &[PathBuf], job: Job, folders: &Folders) -> Gathered {
        let mut files = Gathered::default();
        for path in paths {
            match fs::metadata(path) {
                Ok(found) if found.is_dir() => files.search(path, job, folders),
                Ok(_) => files.add_named(path, folders),
                Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => {
                    files.problems.push(Problem::error(&Origin::default(), files::missing(path, &Storage::Disk)));
                }
                Err(cause) => files.problems.push(disk::unreadable(path, cause)),
            }
        }
        files
    }

    /// A file that the user named, which has to be content.
    fn add_named(&mut self, path: &Path, folders: &Folders) {
        let origin = Origin::new(path);
        if is_pack_file(path) || can_read(path) || is_classes_file(path) {
            self.add(path);
        } else if sidecar::model_name(path).is_some() {
            let models = sidecar::models_of(path, folders);
            self.problems.extend(models.is_empty().then(|| Problem::error(&origin, orphan(path))));
            models.iter().for_each(|model| self.add(model));
        } else {
            let kinds = "a .glb, .gltf or .fbx model, a sidecar or a classes.toml";
            self.problems.push(Problem::error(&origin, format!("this is not a pack, nor is it named like {kinds}")));
        }
    }

    fn add(&mut self, path: &Path) {
        if !self.seen.insert(disk::identity(path)) {
            return;
        }
        if is_pack_file(path) {
            match disk::read(path, usize::MAX) {
                Ok(bytes) => self.packs.push((path.to_owned(), bytes)),
                Err(problem) => self.problems.push(problem),
            }
        } else if can_read(path) {
            self.models.push(path.to_owned());
        } else {
            self.classes.push(path.to_owned());
        }
    }

    fn search(&mut self, top: &Path, job: Job, folders: &Folders) {
        let mut pending = vec![top.to_owned()];
        let mut visited = HashSet::new();
        let mut found = false;
        while let Some(folder) = pending.pop() {
            // Links are followed, and can form a loop.
            if !visited.insert(folder.canonicalize().unwrap_or_else(|_| folder.clone())) {
                continue;
            }
            let entries = fs::read_dir(&folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
            let mut paths: Vec<PathBuf> = entries.unwrap_or_else(|cause| {
                self.problems.push(disk::unreadable(&folder, cause));
                Vec::new()
            });
            // Hidden entries are version control's, or the `._soldier.glb` that macOS leaves on other file systems.
            paths.retain(|path| !names::file_name(path).starts_with('.') && !formats::is_shadowed(path, folders));
            paths.sort();
            let (inner, files): (Vec<_>, Vec<_>) = paths.into_iter().partition(|path| path.is_dir());
            pending.extend(inner.into_iter().rev());
            for path in &files {
                // A pack in a source folder is most likely an earlier output, so it is not packed unless it is named.
                if is_model_file(path) || is_classes_file(path) || (job == Job::Check && is_pack_file(path)) {
                    self.add(path);
                    found = true;
                } else if sidecar::model_name(path).is_some() && sidecar::models_of(path, folders).is_empty() {
                    self.problems.push(Problem::warning(&Origin::new(path), orphan(path)));
                } else if let Some(message) = misnamed(path, folders) {
                    self.problems.push(Problem::warning(&Origin::new(path), message));
                }
            }
        }
        if !found {
            self.problems.push(Problem::warning(&Origin::new(top), "there are no models in this folder"));
        }
    }
}

/// A file that was surely meant as a model's sidecar. Its clips and events would otherwise go missing without a word.
fn misnamed(path: &Path, folders: &Folders) -> Option<String> {
    const SLIPS: [&str; 5] = [".anims.toml", "_anim.toml", "_anims.toml", ".anim.toml.txt", "_anim.xml"];
    let name = names::fold(&names::file_name(path));
    let stem = SLIPS.iter().find_map(|slip| name.strip_suffix(slip))?;
    let models = sidecar::models_of(&path.with_file_name(format!("{stem}{}", sidecar::TOML_SUFFIX)), folders);
    let model = models.first()?.file_stem()?.to_string_lossy();
    let suffix = if name.ends_with(".xml") { sidecar::XNA_SUFFIX } else { sidecar::TOML_SUFFIX };
    Some(format!("this file is not read; as a sidecar it must be called {model}{suffix}"))
}

fn orphan(sidecar: &Path) -> String {
    let name = sidecar::model_name(sidecar).unwrap_or_default();
    format!("this sidecar has no model: there is no {name}.glb, {name}.gltf or {name}.fbx beside it")
}
