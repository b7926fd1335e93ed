//! Each model's meshes, merged into as few as its materials allow. A knight with nine props is then one mesh.

use super::{
    gltf::{GltfAssets, Piece},
    piece,
};
use crate::{
    animation::Animation,
    convert,
    model::{CharacterModel, Meshes},
};
use bevy::{camera::primitives::Aabb, gltf::GltfMaterial, prelude::*};
use std::collections::HashMap;
use throng::Model;

/// The longest palette that is drawn. A longer one would change the length of the pages.
const MAX_PALETTE: usize = 16_384;

/// What a part is drawn with.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Surface {
    /// `None` is glTF's default material.
    Gltf(Option<Handle<GltfMaterial>>),
    /// Only the vertices' colours.
    Plain,
}

pub(crate) struct Part {
    pub mesh: Handle<Mesh>,
    pub surface: Surface,
}

pub(crate) struct Body {
    /// Differs for every body that has been made.
    pub id: u64,
    /// That of the model that it was made for.
    revision: u64,
    pub parts: Vec<Part>,
    /// It holds every pose of the model.
    pub bounds: Aabb,
    pub palette_len: usize,
}

/// The bodies, by their models' indices in `Animation::models`.
#[derive(Resource, Default)]
pub(crate) struct Bodies {
    by_model: HashMap<usize, Body>,
    made: u64,
}

impl Bodies {
    pub fn of(&self, model: usize) -> Option<&Body> {
        self.by_model.get(&model)
    }

    pub fn contains(&self, id: u64) -> bool {
        self.by_model.values().any(|body| body.id == id)
    }
}

/// Makes a body for each model that has none, or has been reloaded, or whose glTF file has.
pub(super) fn make_bodies(
    mut bodies: ResMut<Bodies>,
    (animation, assets): (Res<Animation>, Res<Assets<CharacterModel>>),
    mut meshes: ResMut<Assets<Mesh>>,
    gltf: Option<GltfAssets>,
    gltf_events: Option<MessageReader<AssetEvent<Gltf>>>,
) {
    let events = gltf_events.map(|mut events| Vec::from_iter(events.read().copied())).unwrap_or_default();
    let is_current = |index: usize, body: &Body| {
        let Some(loaded) = &animation.models[index] else { return false };
        let is_reloaded = match assets.get(loaded.asset).map(|asset| &asset.meshes) {
            Some(Meshes::Gltf(file)) => events.iter().any(|event| event.is_modified(file)),
            _ => false,
        };
        loaded.revision == body.revision && !is_reloaded
    };
    // `bodies` is marked as changed only if it is.
    if bodies.by_model.iter().any(|(&index, body)| !is_current(index, body)) {
        bodies.by_model.retain(|&index, body| is_current(index, body));
    }

    for (index, loaded) in animation.loaded() {
        let asset = assets.get(loaded.asset).filter(|asset| asset.revision == loaded.revision);
        let (None, Some(asset)) = (bodies.of(index), asset) else { continue };
        let (model, skeleton) = (&loaded.model, loaded.model.skeleton());
        let pieces: Vec<_> = match &asset.meshes {
            _ if skeleton.palette_len() > MAX_PALETTE => {
                error!("model {:?} is not drawn: its skins have over {MAX_PALETTE} joints in all", model.name());
                Vec::new()
            }
            Meshes::Gltf(file) => {
                let Some(pieces) = gltf.as_ref().and_then(|gltf| gltf.pieces(file, skeleton, &meshes)) else {
                    continue;
                };
                pieces.into_iter().map(|Piece { name, mesh, material }| (name, mesh, Surface::Gltf(material))).collect()
            }
            Meshes::Source(sources) => {
                sources.iter().map(|it| (it.name.clone(), piece::from_source(it, skeleton), Surface::Plain)).collect()
            }
            Meshes::Missing(why) => {
                warn!("model {:?} is not drawn: {why}", model.name());
                Vec::new()
            }
        };
        if !skeleton.morphs().is_empty() && !pieces.is_empty() {
            warn!("model {:?} is drawn without its morph targets", model.name());
        }
        let reflections = piece::reflections(skeleton);
        let mut merged = Vec::new();
        for (name, mesh, surface) in pieces {
            match mesh {
                Ok(mesh) => merge(piece::wound_for(mesh, &reflections), surface, &mut merged),
                Err(why) => error!("mesh {name:?} of model {:?} is not drawn: {why}", model.name()),
            }
        }
        let parts = merged.into_iter().map(|(mesh, surface)| Part { mesh: meshes.add(mesh), surface }).collect();
        bodies.made += 1;
        let (id, revision) = (bodies.made, loaded.revision);
        let body = Body { id, revision, parts, bounds: bounds(model), palette_len: skeleton.palette_len() };
        bodies.by_model.insert(index, body);
    }
}

fn merge(mesh: Mesh, surface: Surface, merged: &mut Vec<(Mesh, Surface)>) {
    let attributes = |mesh: &Mesh| Vec::from_iter(mesh.attributes().map(|(attribute, _)| attribute.id));
    match merged.iter_mut().find(|(other, its)| *its == surface && attributes(other) == attributes(&mesh)) {
        Some((other, _)) => other.merge(&mesh).expect("all pieces are triangle lists in the same formats"),
        None if mesh.count_vertices() == 0 => {}
        None => merged.push((mesh, surface)),
    }
}

fn bounds(model: &Model) -> Aabb {
    if let Some([least, greatest]) = model.bounds() {
        return Aabb::from_min_max(convert::vector(least), convert::vector(greatest));
    }
    // A pack of version 1 has only its clips' bounds, which a blend, a mirrored clip or a look can leave.
    let corners = model.clips().flat_map(|clip| clip.bounds());
    let reach = Vec3::splat(2.0 * corners.map(|corner| corner.length()).fold(1.0, f32::max));
    Aabb::from_min_max(-reach, reach)
}
