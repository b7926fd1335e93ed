//! `classes.toml`: each class's required clips, and the logic that its models share.

use super::{
    files::{
        Folders, Storage, names,
        text::{self, Text},
    },
    problems::has_errors,
    sidecar::Logic,
    toml::{Node, TomlFile},
};
use crate::{Error, Origin, Problem, Result, asset::format::data::MAX_ITEMS, author::ClassSource};
use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
    sync::{Arc, Mutex, OnceLock, PoisonError},
};
use xxhash_rust::xxh3::xxh3_128;

const FILE_NAME: &str = "classes.toml";

/// The classes of one `classes.toml`.
#[derive(Clone, Debug)]
pub struct Classes {
    path: PathBuf,
    classes: Vec<(ClassSource, Logic)>,
}

impl Classes {
    /// Reads a `classes.toml`. Given a folder, reads the nearest one: in that folder, or above.
    ///
    /// # Errors
    ///
    /// [`Error::Content`], with every problem, if there is no such file or it is broken.
    pub fn open(path: impl AsRef<Path>) -> Result<Classes> {
        let path = path.as_ref();
        let file = if path.is_dir() { nearest(path, &Folders::default())? } else { Some(path.to_owned()) };
        let missing = || Problem::error(&Origin::new(path), format!("there is no {FILE_NAME} here or above"));
        let ClassFile { classes, problems, .. } = ClassFile::read(&file.ok_or_else(missing)?, &Storage::Disk);
        classes.filter(|_| !has_errors(&problems)).ok_or(Error::Content(problems))
    }

    /// The file that was read.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The classes, in the file's order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &ClassSource> {
        self.classes.iter().map(|(class, _)| class)
    }

    /// The class with this name.
    ///
    /// # Errors
    ///
    /// [`Error::NotFound`], with the nearest name, if there is none.
    pub fn class(&self, name: &str) -> Result<&ClassSource> {
        self.with_logic(name).map(|(class, _)| class)
    }

    /// Each class, with the logic that its models share.
    pub(super) fn all_with_logic(&self) -> &[(ClassSource, Logic)] {
        &self.classes
    }

    pub(super) fn with_logic(&self, name: &str) -> Result<&(ClassSource, Logic)> {
        let names = self.iter().map(|class| class.name.as_str());
        let composed = names::composed(name);
        let found = self.classes.iter().find(|(class, _)| class.name == composed);
        found.ok_or_else(|| Error::not_found(self.path.display().to_string(), "class", name, names))
    }

    /// As much as can be read of the file; nothing, if it is not TOML.
    fn parse(path: &Path, bytes: &[u8], problems: &mut Vec<Problem>) -> Option<Classes> {
        let text = Text::decode(path, bytes, None).map_err(|problem| problems.push(problem)).ok()?;
        let file = TomlFile::parse(&text).map_err(|problem| problems.push(problem)).ok()?;
        let classes = file.root().entries()?.into_iter().filter_map(class).collect();
        problems.extend(file.into_problems());
        Some(Classes { path: path.to_owned(), classes })
    }
}

/// What reading a `classes.toml` gave.
pub(super) struct ClassFile {
    /// `None` if the file can't be read, or is not TOML.
    pub classes: Option<Classes>,
    /// Of the bytes that were parsed, as a stamp holds it.
    pub hash: Option<[u8; 16]>,
    pub problems: Vec<Problem>,
}

impl ClassFile {
    fn read(path: &Path, storage: &Storage) -> ClassFile {
        match text::read(path, storage) {
            Ok(bytes) => {
                let mut problems = Vec::new();
                let classes = Classes::parse(path, &bytes, &mut problems);
                ClassFile { classes, hash: Some(xxh3_128(&bytes).to_le_bytes()), problems }
            }
            Err(problem) => ClassFile { classes: None, hash: None, problems: vec![problem] },
        }
    }
}

/// A world's `classes.toml` files, each parsed once however many models lie under it.
#[derive(Default)]
pub(super) struct ClassFiles {
    storage: Storage,
    files: Mutex<HashMap<PathBuf, Arc<OnceLock<Arc<ClassFile>>>>>,
}

impl ClassFiles {
    pub fn of(storage: Storage) -> ClassFiles {
        ClassFiles { storage, files: Mutex::default() }
    }

    pub fn get(&self, path: &Path) -> Arc<ClassFile> {
        let slot =
            self.files.lock().unwrap_or_else(PoisonError::into_inner).entry(path.to_owned()).or_default().clone();
        // Other rayon jobs may wait for this one, which is safe because parsing starts no job of its own.
        slot.get_or_init(|| Arc::new(ClassFile::read(path, &self.storage))).clone()
    }
}

fn class(node: Node) -> Option<(ClassSource, Logic)> {
    if !node.is_table() {
        return node.error(format!("{:?} is not a class; each class is a table, such as [Soldier]", node.key));
    }
    if node.key.trim().is_empty() {
        return node.error("a class needs a name");
    }
    let table = node.table("a class", &[&["required"], Logic::KEYS].concat())?;
    let mut seen = HashSet::new();
    let required = table.list("required", |item| match item.name()? {
        name if seen.insert(name.clone()) => Some(name),
        name => item.error(format!("class {:?} lists {name:?} twice", node.key)),
    });
    if required.len() > MAX_ITEMS {
        return node.error(format!("class {:?} lists {} clips; the limit is {MAX_ITEMS}", node.key, required.len()));
    }
    Some((ClassSource::new(names::composed(node.key), required).origin(node.origin()), Logic::read(&table)))
}

/// Whether this file is named like a `classes.toml`.
pub(super) fn is_classes_file(path: &Path) -> bool {
    names::file_name(path).eq_ignore_ascii_case(FILE_NAME)
}

/// The `classes.toml` in `folder`, or else the nearest above it.
pub(super) fn nearest(folder: &Path, folders: &Folders) -> Result<Option<PathBuf>, Problem> {
    let found =
        folders.storage.upward(folder).map(|folder| folders.find(&folder, FILE_NAME)).find(|found| !found.is_empty());
    match found.as_deref() {
        Some([first, second, ..]) => {
            Err(Problem::error(&Origin::new(first), format!("{} lies beside it; keep one", names::file_name(second))))
        }
        found => Ok(found.and_then(<[_]>::first).cloned()),
    }
}
