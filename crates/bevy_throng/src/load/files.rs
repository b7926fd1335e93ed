//! One of Bevy's asset sources, as the importer's files.

use bevy::{
    asset::{
        AssetPath, AssetServerMode,
        io::{AssetSourceId, ErasedAssetReader},
    },
    prelude::*,
    tasks::{block_on, futures_lite::StreamExt},
};
use std::{
    collections::HashMap,
    ffi::OsString,
    io,
    path::{Path, PathBuf},
    sync::{Mutex, MutexGuard, PoisonError},
};
use throng::import::Files;

/// The importer is synchronous, so each call blocks the loader's thread until Bevy's reader has answered.
pub(super) struct AssetFiles {
    server: AssetServer,
    source: AssetSourceId<'static>,
    /// Every file that has been read. The importer asks for most of them more than once.
    read: Mutex<HashMap<PathBuf, Vec<u8>>>,
}

impl AssetFiles {
    /// The files of the source that `asset` is in.
    pub fn beside(asset: &AssetPath, server: &AssetServer) -> AssetFiles {
        AssetFiles { server: server.clone(), source: asset.source().clone_owned(), read: Mutex::default() }
    }

    pub fn asset_path(&self, path: &Path) -> AssetPath<'static> {
        AssetPath::from_path_buf(path.to_owned()).with_source(self.source.clone())
    }

    pub fn can_open(&self, path: &Path) -> bool {
        self.reader().is_ok_and(|reader| block_on(reader.read(path)).is_ok())
    }

    pub fn already_read(&self) -> MutexGuard<'_, HashMap<PathBuf, Vec<u8>>> {
        self.read.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn reader(&self) -> io::Result<&dyn ErasedAssetReader> {
        let source = self.server.get_source(self.source.clone()).map_err(io::Error::other)?;
        match self.server.mode() {
            AssetServerMode::Unprocessed => Ok(source.reader()),
            AssetServerMode::Processed => source.processed_reader().map_err(io::Error::other),
        }
    }
}

impl Files for AssetFiles {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        if let Some(bytes) = self.already_read().get(path) {
            return Ok(bytes.clone());
        }
        let mut bytes = Vec::new();
        let mut file = block_on(self.reader()?.read(path)).map_err(io::Error::other)?;
        block_on(file.read_to_end(&mut bytes))?;
        self.already_read().insert(path.to_owned(), bytes.clone());
        Ok(bytes)
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<OsString>> {
        let entries = block_on(self.reader()?.read_directory(folder)).map_err(io::Error::other)?;
        Ok(block_on(entries.filter_map(|path| path.file_name().map(OsString::from)).collect()))
    }
}
