//! The asset that characters are made from.

use bevy::{
    asset::{UntypedAssetId, VisitAssetDependencies},
    prelude::*,
};
use std::sync::atomic::{AtomicU64, Ordering};
use throng::{
    Model, Problem, Registry,
    author::{MeshSource, ModelSource},
};

/// A skeleton with its clips, and the meshes that it moves.
///
/// `asset_server.load("knight.glb")` reads one with its sidecar. [`CharacterModel::from_source`] makes one in code.
#[derive(TypePath, Debug)]
pub struct CharacterModel {
    model: Model,
    pub(crate) meshes: Meshes,
    /// Differs for every value, so that a reloaded asset can be told from the one before.
    pub(crate) revision: u64,
}

/// Where a model's meshes come from.
#[derive(Debug)]
pub(crate) enum Meshes {
    Gltf(Handle<Gltf>),
    /// The importer's own, which have a colour and no textures.
    Source(Vec<MeshSource>),
    /// It has none, for this reason.
    Missing(String),
}

impl CharacterModel {
    /// Builds a model, such as `throng::author::builtin::walker_source()`. Its meshes are drawn in their plain colours.
    ///
    /// Its name must differ from that of every other model that is loaded.
    pub fn from_source(source: ModelSource) -> throng::Result<CharacterModel> {
        CharacterModel::from_source_with(source, &Registry::new())
    }

    /// Like [`CharacterModel::from_source`], with the game's own payload types.
    pub fn from_source_with(source: ModelSource, registry: &Registry) -> throng::Result<CharacterModel> {
        CharacterModel::build(source, registry).map(|(model, _)| model)
    }

    /// Its skeleton, clips, blends and machines.
    pub fn model(&self) -> &Model {
        &self.model
    }

    pub(crate) fn new(model: Model, meshes: Meshes) -> CharacterModel {
        static REVISIONS: AtomicU64 = AtomicU64::new(0);
        CharacterModel { model, meshes, revision: REVISIONS.fetch_add(1, Ordering::Relaxed) }
    }

    /// Also gives the warnings.
    pub(crate) fn build(mut source: ModelSource, registry: &Registry) -> throng::Result<(Self, Vec<Problem>)> {
        // A rigid mesh is drawn with its joint's matrix in the palette, so that joint has to be in a skin.
        let is_skinned = |joint: &usize| source.skins.iter().any(|skin| skin.joints.contains(joint));
        let has_loose_prop = source.attachments.iter().any(|attachment| !is_skinned(&attachment.joint));
        source.skin_attachments |= has_loose_prop;
        let (model, warnings) = source.build_with_warnings(registry)?;
        Ok((CharacterModel::new(model, Meshes::Source(source.meshes)), warnings))
    }

    pub(crate) fn with_meshes(self, meshes: Meshes) -> CharacterModel {
        CharacterModel { meshes, ..self }
    }
}

impl Asset for CharacterModel {}

impl VisitAssetDependencies for CharacterModel {
    fn visit_dependencies(&self, visit: &mut impl FnMut(UntypedAssetId)) {
        if let Meshes::Gltf(gltf) = &self.meshes {
            visit(gltf.id().untyped());
        }
    }
}
