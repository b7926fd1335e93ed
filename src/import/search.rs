//! What the paths in `takes_from` and `include` stand for.
//!
//! Both depend on which files there are, and not only on what those hold. So a [stamp](super::stamp) keeps each search,
//! and repeats it.

use super::{
    files::{self, Folders, names},
    formats::{self, Format, is_model_file},
    sidecar,
};
use glob::Pattern;
use std::{
    collections::HashSet,
    path::{Component, Path, PathBuf},
};

/// Whether a path can stand for other files than the one of that name.
pub(super) fn has_wildcards(written: &str) -> bool {
    written.contains(['*', '?', '['])
}

/// The file that has the very name that is `written` in a file in `folder`, or else those that it matches as a glob.
pub(super) fn takes_from(folder: &Path, written: &str, folders: &Folders) -> Result<Vec<PathBuf>, String> {
    let named = folders.locate(folder, written);
    if folders.storage.exists(&named) { Ok(vec![named]) } else { glob(folder, written, folders) }
}

/// The model files that a glob matches, in order of name.
///
/// A part of the path is a pattern only where nothing has that very name, so `Anims [old]/*.fbx` needs no escapes. Like
/// any path, it ignores letter case and Unicode normalisation.
fn glob(folder: &Path, written: &str, folders: &Folders) -> Result<Vec<PathBuf>, String> {
    let path = PathBuf::from(written.replace('\\', "/"));
    let mut found = vec![folder.to_owned()];
    let mut parts = path.components().peekable();
    while let Some(part) = parts.next() {
        let name = part.as_os_str().to_string_lossy();
        let is_pattern = matches!(part, Component::Normal(_)) && has_wildcards(&name);
        let mut next = Vec::new();
        for here in &found {
            let named = folders.locate(here, &name);
            if !is_pattern || folders.storage.exists(&named) {
                next.push(named);
            } else if name == "**" {
                let below = folders_under(here, folders);
                match parts.peek() {
                    Some(_) => next.extend(below),
                    None => next.extend(below.iter().flat_map(|folder| folders.visible(folder))),
                }
            } else {
                let pattern = Pattern::new(&names::fold(&name)).map_err(|error| {
                    format!("there is no file {written:?}, and it is not a valid glob: {}", error.msg)
                })?;
                let matches = |entry: &PathBuf| pattern.matches(&names::fold(&names::file_name(entry)));
                next.extend(folders.visible(here).into_iter().filter(matches));
            }
        }
        // `*/..` and `**/**` reach one place by many ways.
        let mut seen = HashSet::new();
        next.retain(|path| match parts.peek() {
            Some(_) => folders.storage.real_folder(path).is_some_and(|real| seen.insert(real)),
            // A link to nothing stays, to be reported.
            None => folders.storage.has_entry(path) && seen.insert(folders.storage.identity(path)),
        });
        found = next;
    }
    found.retain(|path| !folders.storage.is_dir(path) && is_model_file(path) && !formats::is_shadowed(path, folders));
    found.sort_by_cached_key(|path| (names::fold(&path.to_string_lossy().replace('\\', "/")), path.clone()));
    Ok(found)
}

/// `top` and every folder below it.
fn folders_under(top: &Path, folders: &Folders) -> Vec<PathBuf> {
    let mut found = Vec::new();
    let mut visited = HashSet::new();
    let mut pending = vec![top.to_owned()];
    while let Some(folder) = pending.pop() {
        // Links are followed, and can form a loop.
        if visited.insert(folders.storage.real_folder(&folder)) {
            pending.extend(folders.visible(&folder).into_iter().filter(|entry| folders.storage.is_dir(entry)).rev());
            found.push(folder);
        }
    }
    found
}

/// The files that a path in `include` stands for. It has at least one of the two.
pub(super) struct Included {
    pub markup: Option<PathBuf>,
    /// The model file that the markup is the sidecar of.
    pub animation_file: Option<PathBuf>,
}

/// A model file stands for its sidecar too, and a sidecar for its model file.
pub(super) fn included(folder: &Path, written: &str, folders: &Folders) -> Result<Included, String> {
    let path = folders.locate(folder, written);
    if !folders.storage.exists(&path) {
        let hint = if has_wildcards(written) { " (\"include\" takes no globs)" } else { "" };
        return Err(format!("{}{hint}", files::missing(&path, &folders.storage)));
    }
    if folders.storage.is_dir(&path) {
        return Err(format!("{written:?} is a folder; include a model, its sidecar or a file of markup"));
    }
    if Format::of(&path, &folders.storage).is_some() {
        let markup = sidecar::find(&path, folders).map_err(|problem| format!("{written:?}: {}", problem.message))?;
        return Ok(Included { markup, animation_file: Some(path) });
    }
    let mut models = sidecar::model_name(&path).map(|_| sidecar::models_of(&path, folders)).unwrap_or_default();
    if let [first, second, ..] = &models[..] {
        let [first, second] = [first, second].map(|model| names::file_name(model));
        return Err(format!("{written:?} is the sidecar of both {first} and {second}; include one of those"));
    }
    Ok(Included { markup: Some(path), animation_file: models.pop() })
}
