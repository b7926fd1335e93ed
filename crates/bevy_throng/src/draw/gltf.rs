//! Matches the meshes that Bevy's loader made of a glTF file to a model's skeleton, by the file's node numbers.

use super::piece;
use bevy::{
    ecs::system::SystemParam,
    gltf::{GltfMaterial, GltfMesh, GltfNode, GltfPrimitive, GltfSkin},
    mesh::skinning::SkinnedMeshInverseBindposes,
    prelude::*,
};
use std::collections::{HashMap, HashSet};
use throng::{Skeleton, Skin};

#[derive(SystemParam)]
pub(super) struct GltfAssets<'w> {
    files: Res<'w, Assets<Gltf>>,
    scenes: Res<'w, Assets<WorldAsset>>,
    nodes: Res<'w, Assets<GltfNode>>,
    meshes: Res<'w, Assets<GltfMesh>>,
    skins: Res<'w, Assets<GltfSkin>>,
    binds: Res<'w, Assets<SkinnedMeshInverseBindposes>>,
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
        // Bevy lists them in no order, and leaves out any that no node uses.
        let mut skins = file.skins.iter().map(|skin| self.skins.get(skin)).collect::<Option<Vec<_>>>()?;
        skins.sort_by_key(|skin| skin.index);
        let places = self.places(&skins, skeleton)?;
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
                    (Some(skin), _) if is_shown => match places.get(&skin.index) {
                        Some(places) => piece::skinned(mesh, places),
                        None => Err("the model's skins lack its joints; was the pack made from this file?".into()),
                    },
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

    /// By a skin's index in the file, the place in the palette of each of its joints. A skin with a joint that the palette
    /// lacks is left out. `None` until the file has loaded.
    fn places(&self, skins: &[&GltfSkin], skeleton: &Skeleton) -> Option<HashMap<usize, Vec<usize>>> {
        let joints = skeleton.joints();
        // Borrowed clips can move a skin to a new joint, which has no node and holds its parent's scale.
        let node_of = |joint: usize| joints[joint].node().or_else(|| joints[joints[joint].parent()?].node());
        let nodes = |skin: &GltfSkin| Vec::from_iter(skin.joints.iter().map(|node| Some(self.nodes.get(node)?.index)));
        let own_nodes = |own: &Skin| Vec::from_iter(own.joints().iter().map(|&joint| node_of(joint.into())));
        if skins.iter().all(|skin| skeleton.skins().get(skin.index).is_some_and(|own| own_nodes(own) == nodes(skin))) {
            let in_order = |skin: &GltfSkin| (skeleton.palette_offset(skin.index)..).take(skin.joints.len()).collect();
            return Some(skins.iter().map(|skin| (skin.index, in_order(skin))).collect());
        }

        // The sidecar shares palettes. A joint may still have several places, which differ in their inverse binds.
        let mut by_node = HashMap::<_, Vec<_>>::new();
        for (place, (joint, bind)) in piece::palette(skeleton).enumerate() {
            by_node.entry(node_of(joint)).or_default().push((place, rows(bind.into())));
        }
        let binds = skins.iter().map(|skin| self.binds.get(&skin.inverse_bind_matrices)).collect::<Option<Vec<_>>>()?;
        // Its `scale` multiplies them all. The first skin's first joint shows by how much.
        let size = |rows: &[Vec4; 3]| rows.iter().map(|row| row.length()).sum::<f32>();
        let firsts = nodes(skins[0]).first().and_then(|node| by_node.get(node)?.first()).zip(binds[0].first());
        let scale = firsts.map_or(1.0, |((_, own), &theirs)| size(own) / size(&rows(theirs)));
        let nearest = |(node, &bind): (Option<usize>, &Mat4)| {
            let wanted = rows(bind).map(|row| row * scale);
            let distance = |own: &[Vec4; 3]| (0..3).map(|row| own[row].distance(wanted[row])).sum::<f32>();
            let entries = by_node.get(&node)?.iter();
            entries.min_by(|a, b| distance(&a.1).total_cmp(&distance(&b.1))).map(|&(place, _)| place)
        };
        let places = skins.iter().zip(binds).filter_map(|(skin, binds)| {
            let places = nodes(skin).into_iter().zip(binds.iter()).map(nearest);
            Some((skin.index, places.collect::<Option<_>>()?))
        });
        Some(places.collect())
    }
}

fn rows(matrix: Mat4) -> [Vec4; 3] {
    [0, 1, 2].map(|row| matrix.row(row))
}
