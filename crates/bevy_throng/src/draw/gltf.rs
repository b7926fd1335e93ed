//! Matches the meshes that Bevy's loader made of a glTF file to a model's skeleton, by the file's node numbers.

use super::piece;
use bevy::{
    ecs::system::SystemParam,
    gltf::{GltfMaterial, GltfMesh, GltfNode, GltfPrimitive, GltfSkin},
    prelude::*,
};
use std::collections::HashSet;
use throng::{Skeleton, Skin};

#[derive(SystemParam)]
pub(super) struct GltfAssets<'w> {
    files: Res<'w, Assets<Gltf>>,
    scenes: Res<'w, Assets<WorldAsset>>,
    nodes: Res<'w, Assets<GltfNode>>,
    meshes: Res<'w, Assets<GltfMesh>>,
    skins: Res<'w, Assets<GltfSkin>>,
}

/// A primitive, ready to be merged with others.
pub(super) struct Piece {
    /// Its node's.
    pub name: String,
    pub mesh: Result<Mesh, String>,
    pub material: Option<Handle<GltfMaterial>>,
}

impl GltfAssets<'_> {
    /// The primitives of the file's default scene. `None` until it has loaded.
    pub fn pieces(&self, file: &Handle<Gltf>, skeleton: &Skeleton, meshes: &Assets<Mesh>) -> Option<Vec<Piece>> {
        let file = self.files.get(file)?;
        let shown = self.shown(file);
        let mut pieces = Vec::new();
        for node in file.nodes.iter().filter_map(|node| self.nodes.get(node)) {
            let Some(GltfMesh { primitives, .. }) = node.mesh.as_ref().and_then(|it| self.meshes.get(it)) else {
                continue;
            };
            let attachment = skeleton.attachments().iter().find(|attachment| attachment.node() == Some(node.index));
            let skin = node.skin.as_ref().and_then(|skin| self.skins.get(skin));
            for GltfPrimitive { mesh: handle, material, .. } in primitives {
                let Some(mesh) = meshes.get(handle) else { continue };
                let is_shown = shown.as_ref().is_none_or(|shown| shown.contains(&handle.id()));
                let is_rigid = mesh.try_contains_attribute(Mesh::ATTRIBUTE_JOINT_INDEX).is_ok_and(|has| !has);
                let mesh = match (skin.filter(|_| !is_rigid), attachment) {
                    (Some(skin), _) if is_shown => {
                        self.places(skin, file.skins.len(), skeleton).and_then(|places| piece::skinned(mesh, &places))
                    }
                    (None, Some(attachment)) => piece::rigid(mesh, attachment, skeleton),
                    _ => continue,
                };
                pieces.push(Piece { name: node.name.clone(), mesh, material: material.clone() });
            }
        }
        Some(pieces)
    }

    /// The meshes in the default scene, if the file has any scene.
    fn shown(&self, file: &Gltf) -> Option<HashSet<AssetId<Mesh>>> {
        let world = &self.scenes.get(file.default_scene.as_ref().or(file.scenes.first())?)?.world;
        let Some(mut meshes) = world.try_query::<&Mesh3d>() else { return Some(HashSet::new()) };
        Some(meshes.iter(world).map(|mesh| mesh.id()).collect())
    }

    /// The place in the palette of each of a skin's joints. The file has so many `skins`.
    fn places(&self, skin: &GltfSkin, skins: usize, skeleton: &Skeleton) -> Result<Vec<usize>, String> {
        let nodes = Vec::from_iter(skin.joints.iter().map(|node| self.nodes.get(node).map(|node| node.index)));
        let nodes_of =
            |own: &Skin| Vec::from_iter(own.joints().iter().map(|&it| skeleton.joints()[usize::from(it)].node()));
        let own_skins = skeleton.skins();
        if own_skins.len() >= skins && nodes_of(&own_skins[skin.index]) == nodes {
            return Ok(Vec::from_iter((skeleton.palette_offset(skin.index)..).take(nodes.len())));
        }

        // The sidecar shares palettes, so this skin has been merged into one that has all its joints.
        let places_in = |(index, own): (usize, &Skin)| -> Option<Vec<usize>> {
            let (first, own) = (skeleton.palette_offset(index), nodes_of(own));
            nodes.iter().map(|node| Some(first + own.iter().position(|own| own == node)?)).collect()
        };
        let mut holders = own_skins.iter().enumerate().filter_map(places_in);
        match (holders.next(), holders.next()) {
            (Some(places), None) => Ok(places),
            (Some(_), Some(_)) => Err("several shared palettes have its joints; leave `share_palettes` out".into()),
            (None, _) => Err("no skin of the model has its joints; was the pack made from this file?".into()),
        }
    }
}
