//! Models and packs as assets.

mod files;
mod watch;

use crate::model::{CharacterModel, Meshes};
use bevy::{
    asset::{AssetLoader, AssetPath, LoadContext, io::Reader},
    gltf::{GltfLoaderSettings, convert_coordinates::GltfConvertCoordinates},
    mesh::MeshCompressionArgs,
    prelude::*,
};
use files::AssetFiles;
use std::{collections::BTreeMap, path::Path, sync::Arc};
use throng::{Library, Registry, import};
use watch::Inputs;

/// A pack, as `throng pack` writes it. `asset_server.load("world.pack#knight")` gives one of its models.
///
/// A model's meshes come from the `.glb` or `.gltf` file of its name in the pack's folder.
#[derive(Asset, TypePath, Debug)]
#[non_exhaustive]
pub struct CharacterPack {
    /// Its models, by name.
    pub models: BTreeMap<String, Handle<CharacterModel>>,
}

/// The payload types that content is read with.
#[derive(Resource, Default)]
pub(crate) struct Payloads(pub Registry);

const PACK_EXTENSIONS: &[&str] = &["pack"];

pub(crate) fn build(app: &mut App) {
    app.init_resource::<Payloads>()
        .init_asset::<CharacterModel>()
        .init_asset::<CharacterPack>()
        .preregister_asset_loader::<ModelLoader>(&[])
        .preregister_asset_loader::<PackLoader>(PACK_EXTENSIONS);
    watch::build(app);
}

/// Makes the loaders, now that the game has named its payload types.
pub(crate) fn finish(app: &mut App) {
    let world = app.world();
    let shared = Shared {
        server: world.resource::<AssetServer>().clone(),
        registry: world.resource::<Payloads>().0.clone(),
        inputs: world.resource::<Inputs>().clone(),
        loads_gltf: world.contains_resource::<Assets<Gltf>>(),
    };
    app.register_asset_loader(ModelLoader(shared.clone())).register_asset_loader(PackLoader(shared));
}

#[derive(Clone)]
struct Shared {
    server: AssetServer,
    registry: Registry,
    inputs: Inputs,
    /// Whether the app has Bevy's glTF loader. A server needs none.
    loads_gltf: bool,
}

impl Shared {
    /// Has Bevy's own loader load the meshes and materials of a glTF file.
    fn gltf(&self, path: AssetPath<'static>, context: &mut LoadContext) -> Meshes {
        // A palette moves the file's own vertices, so they have to arrive as they are.
        let unchanged = |settings: &mut GltfLoaderSettings| {
            settings.convert_coordinates = Some(GltfConvertCoordinates::default());
            settings.mesh_compression = Some(MeshCompressionArgs::none());
        };
        match self.loads_gltf {
            true => Meshes::Gltf(context.load_builder().with_settings(unchanged).load(path)),
            false => Meshes::Source(Vec::new()),
        }
    }
}

/// It claims no extension, so that `.glb` stays Bevy's. The type of the handle picks it.
#[derive(TypePath)]
struct ModelLoader(Shared);

impl AssetLoader for ModelLoader {
    type Asset = CharacterModel;
    type Settings = ();
    type Error = BevyError;

    async fn load(&self, _: &mut dyn Reader, _: &(), context: &mut LoadContext<'_>) -> Result<CharacterModel> {
        let path = context.path().clone();
        if has_extension(path.path(), PACK_EXTENSIONS) {
            return Err(format!("{path} is a pack; name one of its models, as in \"{path}#knight\"").into());
        }
        let files = Arc::new(AssetFiles::beside(&path, &self.0.server));
        let source = import::read_from(files.clone(), path.path());
        self.0.inputs.note(&path, &files, context).await;

        let mut source = source?;
        // A crowd tells models apart by name, and many files are called `scene.gltf`.
        source.name = path.to_string();
        let (model, warnings) = CharacterModel::build(source, &self.0.registry)?;
        for warning in warnings {
            warn!("{warning}");
        }
        Ok(match has_extension(path.path(), &["glb", "gltf", "vrm"]) {
            true => model.with_meshes(self.0.gltf(path, context)),
            false => model,
        })
    }
}

#[derive(TypePath)]
struct PackLoader(Shared);

impl AssetLoader for PackLoader {
    type Asset = CharacterPack;
    type Settings = ();
    type Error = BevyError;

    async fn load(&self, reader: &mut dyn Reader, _: &(), context: &mut LoadContext<'_>) -> Result<CharacterPack> {
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes).await?;
        let library = Library::from_bytes_with(&bytes, &self.0.registry)?;
        let pack = context.path().clone();
        let files = AssetFiles::beside(&pack, &self.0.server);

        let mut models = BTreeMap::new();
        for model in library.models() {
            let name = model.name();
            let beside = ["glb", "gltf"].map(|extension| pack.path().with_file_name(format!("{name}.{extension}")));
            let handle = context.labeled_asset_scope(name.to_owned(), |context| -> Result<_> {
                let meshes = match beside.iter().find(|path| files.can_open(path)) {
                    Some(path) => self.0.gltf(files.asset_path(path), context),
                    None => Meshes::Missing(format!("there is no {name}.glb or {name}.gltf beside {pack}")),
                };
                Ok(CharacterModel::new(model.clone(), meshes))
            })?;
            models.insert(name.to_owned(), handle);
        }
        Ok(CharacterPack { models })
    }

    fn extensions(&self) -> &[&str] {
        PACK_EXTENSIONS
    }
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|extension| own.eq_ignore_ascii_case(extension)))
}
