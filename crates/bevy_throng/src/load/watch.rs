//! Reloads a model when a file that it was read from changes.
//!
//! Bevy's loader dependencies would do that, but for two things. They are kept only for a load that succeeds, so mending a
//! broken sidecar would reload nothing. And Bevy follows them without looking for cycles, which two models that borrow
//! each other's clips make. So each file is loaded as an asset of its own that holds only a hash, and a model is reloaded
//! when that differs from the hash of what it read.

use super::files::AssetFiles;
use bevy::{
    asset::{
        AssetLoader, AssetPath, LoadContext,
        io::{Reader, VecReader},
    },
    prelude::*,
};
use std::{
    collections::HashMap,
    hash::{DefaultHasher, Hasher},
    io,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

pub(super) fn build(app: &mut App) {
    app.init_resource::<Inputs>()
        .init_asset::<FileHash>()
        .register_asset_loader(HashLoader)
        .add_systems(Last, reload_changed.run_if(|server: Res<AssetServer>| server.watching_for_changes()));
}

#[derive(Asset, TypePath, PartialEq, Clone, Copy)]
struct FileHash(u64);

impl FileHash {
    fn of(bytes: &[u8]) -> FileHash {
        let mut hasher = DefaultHasher::new();
        hasher.write(bytes);
        FileHash(hasher.finish())
    }
}

#[derive(TypePath)]
struct HashLoader;

impl AssetLoader for HashLoader {
    type Asset = FileHash;
    type Settings = ();
    type Error = io::Error;

    async fn load(&self, reader: &mut dyn Reader, _: &(), _: &mut LoadContext<'_>) -> io::Result<FileHash> {
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes).await?;
        Ok(FileHash::of(&bytes))
    }
}

struct Input {
    file: Handle<FileHash>,
    /// The hash of what the model was read from.
    as_read: FileHash,
}

/// The other files that each model was last read from.
#[derive(Resource, Clone)]
pub(super) struct Inputs {
    server: AssetServer,
    by_model: Arc<Mutex<HashMap<AssetPath<'static>, Vec<Input>>>>,
}

impl FromWorld for Inputs {
    fn from_world(world: &mut World) -> Inputs {
        Inputs { server: world.resource::<AssetServer>().clone(), by_model: Arc::default() }
    }
}

impl Inputs {
    fn lock(&self) -> MutexGuard<'_, HashMap<AssetPath<'static>, Vec<Input>>> {
        self.by_model.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Starts to watch what has been read for `model`, whether or not it made a model.
    pub async fn note(&self, model: &AssetPath<'static>, files: &AssetFiles, context: &mut LoadContext<'_>) {
        if !self.server.watching_for_changes() {
            return;
        }
        let mut inputs = Vec::new();
        for (path, bytes) in files.already_read().iter().filter(|(path, _)| *path != model.path()) {
            inputs.push(Input { file: self.server.load(files.asset_path(path)), as_read: FileHash::of(bytes) });
        }
        self.lock().insert(model.clone(), inputs);

        // A sidecar that is yet to be written can't be loaded, but Bevy can be told that the model depends on it.
        let sidecar = model.path().with_extension("anim.toml");
        if !files.already_read().contains_key(&sidecar) {
            let mut nothing = VecReader::new(Vec::new());
            let sidecar = files.asset_path(&sidecar);
            let _ = context.load_builder().load_value_from_reader::<FileHash>(sidecar, &mut nothing).await;
        }
    }
}

fn reload_changed(mut events: MessageReader<AssetEvent<FileHash>>, inputs: Res<Inputs>, hashes: Res<Assets<FileHash>>) {
    let mut stale = Vec::new();
    for event in events.read() {
        let (AssetEvent::Added { id } | AssetEvent::Modified { id }) = *event else { continue };
        let Some(&now) = hashes.get(id) else { continue };
        for (model, files) in inputs.lock().iter() {
            if files.iter().any(|input| input.file.id() == id && input.as_read != now) && !stale.contains(model) {
                stale.push(model.clone());
            }
        }
    }
    for model in stale {
        inputs.server.reload(model);
    }
}
