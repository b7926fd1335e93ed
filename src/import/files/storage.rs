//! Where content is read from: the disk, or an engine's own files.

use super::names::or_here;
use std::{
    ffi::OsString,
    fs,
    io::{self, Read},
    path::{Component, Path, PathBuf},
    sync::Arc,
};

/// An engine's own files, such as its asset server or an archive, for [`read_from`](crate::import::read_from).
///
/// Every path is relative to their root and has no `.` or `..` in it. The root itself is the empty path.
///
/// ```no_run
/// use std::{collections::HashMap, ffi::OsString, io, path::{Path, PathBuf}, sync::Arc};
/// use throng::import::{self, Files};
///
/// struct Archive(HashMap<PathBuf, Vec<u8>>);
///
/// impl Files for Archive {
///     fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
///         self.0.get(path).cloned().ok_or(io::ErrorKind::NotFound.into())
///     }
///
///     fn list(&self, _folder: &Path) -> io::Result<Vec<OsString>> {
///         Err(io::ErrorKind::Unsupported.into())
///     }
/// }
///
/// # let archive = Archive(HashMap::new());
/// let model = import::read_from(Arc::new(archive), "army/soldier.glb")?.build()?;
/// # Ok::<(), throng::Error>(())
/// ```
pub trait Files: Send + Sync {
    /// A whole file. One file may be asked for several times.
    ///
    /// # Errors
    ///
    /// If there is no such file. A folder is none.
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;

    /// The names of a folder's files and folders, in any order.
    ///
    /// # Errors
    ///
    /// If there is no such folder. A file is none. If no folder can be listed, names have to be spelled exactly and globs match
    /// nothing.
    fn list(&self, folder: &Path) -> io::Result<Vec<OsString>>;
}

/// All that reading a model asks of a file system.
#[derive(Clone, Default)]
pub enum Storage {
    #[default]
    Disk,
    Engine(Arc<dyn Files>),
}

impl Storage {
    pub fn exists(&self, path: &Path) -> bool {
        match self {
            Storage::Disk => path.exists(),
            Storage::Engine(files) => under_root(path).and_then(|path| files.read(&path)).is_ok() || self.is_dir(path),
        }
    }

    /// Like [`Storage::exists`], but a link to nothing counts.
    pub fn has_entry(&self, path: &Path) -> bool {
        match self {
            Storage::Disk => path.symlink_metadata().is_ok(),
            Storage::Engine(_) => self.exists(path),
        }
    }

    pub fn is_dir(&self, path: &Path) -> bool {
        match self {
            Storage::Disk => path.is_dir(),
            Storage::Engine(files) => under_root(path).and_then(|path| files.list(&path)).is_ok(),
        }
    }

    /// The names in a folder. There are none if it can't be listed.
    pub fn names(&self, folder: &Path) -> Vec<OsString> {
        match self {
            Storage::Disk => {
                fs::read_dir(or_here(folder)).into_iter().flatten().flatten().map(|it| it.file_name()).collect()
            }
            Storage::Engine(files) => under_root(folder).and_then(|folder| files.list(&folder)).unwrap_or_default(),
        }
    }

    /// The same path for every way of naming one folder. `None` if it is known to be no folder.
    pub fn real_folder(&self, folder: &Path) -> Option<PathBuf> {
        match self {
            Storage::Disk => folder.join(".").canonicalize().ok(),
            Storage::Engine(_) => under_root(folder).ok(),
        }
    }

    /// The same path for every way of naming one file.
    pub fn identity(&self, path: &Path) -> PathBuf {
        let in_folder = || Some(self.real_folder(path.parent()?)?.join(path.file_name()?));
        // Links to one model file are separate models, since each has its own name and sidecar.
        in_folder().unwrap_or_else(|| path.to_owned())
    }

    /// `folder` and those above it, nearest first. They are spelled as the user spelled `folder`, as far as that goes.
    pub fn upward(&self, folder: &Path) -> impl Iterator<Item = PathBuf> {
        std::iter::successors(Some(folder.to_owned()), |folder| match folder.components().next_back() {
            Some(Component::Normal(_)) => folder.parent().map(Path::to_owned),
            _ => self.real_folder(folder)?.parent().map(Path::to_owned),
        })
    }

    /// Enough of a file to hold its signature. Empty if it can't be read.
    pub fn start_of(&self, path: &Path) -> Vec<u8> {
        const LENGTH: usize = 64;
        let mut start = Vec::new();
        let read = match self {
            // Opening a named pipe would wait for a writer.
            Storage::Disk if !path.is_file() => return start,
            Storage::Disk => fs::File::open(path).and_then(|file| file.take(LENGTH as u64).read_to_end(&mut start)),
            Storage::Engine(files) => under_root(path)
                .and_then(|path| files.read(&path))
                .and_then(|bytes| bytes.as_slice().take(LENGTH as u64).read_to_end(&mut start)),
        };
        if read.is_ok() { start } else { Vec::new() }
    }

    /// Reads a regular file of at most `most` bytes.
    pub fn read(&self, path: &Path, most: usize) -> Result<Vec<u8>, String> {
        let unreadable = |error| format!("can't read the file: {error}");
        let check = |length: u64| match length <= most as u64 {
            true => Ok(()),
            false => Err(format!("the file holds {length} bytes; the limit is {most}")),
        };
        if let Storage::Engine(files) = self {
            let bytes = under_root(path).and_then(|path| files.read(&path)).map_err(unreadable)?;
            return check(bytes.len() as u64).map(|()| bytes);
        }
        // Merely opening a pipe or a device can block, so look first.
        let metadata = fs::metadata(path).map_err(unreadable)?;
        if !metadata.is_file() {
            return Err("this is not a regular file".into());
        }
        let length = metadata.len();
        check(length)?;
        // The kernel's endless pseudo-files pass for regular ones, but state a length of 0.
        let mut bytes = Vec::with_capacity(length as usize);
        fs::File::open(path).and_then(|file| file.take(length).read_to_end(&mut bytes)).map_err(unreadable)?;
        Ok(bytes)
    }
}

/// `path` as [`Files`] takes it. It is an error if it leads out of their root.
fn under_root(path: &Path) -> io::Result<PathBuf> {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::Normal(name) => plain.push(name),
            Component::CurDir => {}
            Component::ParentDir if plain.pop() => {}
            _ => return Err(io::Error::new(io::ErrorKind::NotFound, "it is outside the engine's files")),
        }
    }
    Ok(plain)
}
