//! Puts a body's meshes on characters, and takes them off.
//!
//! The first part goes on the character's own entity, so a model with one material costs one entity. The others are its
//! [`Parts`].

use super::{
    body::Bodies,
    pages::Pages,
    parts::{DrawnFor, Parts},
};
use crate::character::Animated;
use bevy::{
    camera::{
        primitives::Aabb,
        visibility::{NoAutoAabb, VisibilityClass},
    },
    ecs::{entity_disabling::Disabled, world::DeferredWorld},
    mesh::MeshTag,
    prelude::*,
};
use std::any::TypeId;

/// On a character that has its meshes.
#[derive(Component)]
#[component(immutable)]
pub(crate) struct Dressed {
    body: u64,
    /// Its place in the palettes.
    pub offset: u32,
    pub palette_len: usize,
}

/// On an entity with a mesh: which part of which model's body that is, and the page that its palette is in.
#[derive(Component, Clone, Copy)]
#[component(immutable)]
pub(crate) struct PartOf {
    pub model: usize,
    pub part: usize,
    pub page: usize,
}

pub(super) fn dress(mut commands: Commands, bodies: Res<Bodies>, bare: Query<(Entity, &Animated), Without<Dressed>>) {
    for (entity, animated) in &bare {
        if bodies.of(animated.model).is_some_and(|body| !body.parts.is_empty()) {
            commands.entity(entity).queue_silenced(put_on);
        }
    }
}

/// It is one command, so that nothing is left behind if another system's commands despawn the character first.
fn put_on(mut character: EntityWorldMut) {
    let Some(animated) = character.get::<Animated>() else { return };
    let (model, slot) = (animated.model, animated.player().slot());
    let Some(body) = character.resource::<Bodies>().of(model) else { return };
    let meshes = Vec::from_iter(body.parts.iter().map(|part| Mesh3d(part.mesh.clone())));
    let (body, bounds, palette_len) = (body.id, body.bounds, body.palette_len);

    let mut pages = character.resource_mut::<Pages>();
    let offset = pages.take(palette_len, slot);
    let page = pages.page_of(offset);
    let bundle = |(part, mesh)| (mesh, MeshTag::new(slot as u32), bounds, NoAutoAabb, PartOf { model, part, page });
    let mut bundles = meshes.into_iter().enumerate().map(bundle);
    let Some(first) = bundles.next() else { return };
    let entity = character.id();
    let others = character.world_scope(|world| {
        bundles.map(|bundle| world.spawn((bundle, DrawnFor { character: entity, slot })).id()).collect()
    });
    character.insert((first, Parts(others), Dressed { body, offset, palette_len }));
}

pub(super) fn undress_stale(
    mut commands: Commands,
    bodies: Res<Bodies>,
    dressed: Query<(Entity, &Animated, &Dressed), Allow<Disabled>>,
) {
    if !bodies.is_changed() {
        return;
    }
    for (entity, animated, dressed) in &dressed {
        if bodies.of(animated.model).is_none_or(|body| body.id != dressed.body) {
            commands.entity(entity).try_remove::<Dressed>();
        }
    }
}

pub(super) fn undress_stopped(gone: On<Discard<Animated>>, mut commands: Commands) {
    commands.entity(gone.entity).try_remove::<Dressed>();
}

/// It reads the world, since a query would pass over a disabled entity.
pub(super) fn take_off(gone: On<Discard<Dressed>>, mut world: DeferredWorld) {
    let Some(&Dressed { offset, palette_len, .. }) = world.get::<Dressed>(gone.entity) else { return };
    world.resource_mut::<Pages>().give_back(offset, palette_len);
    let parts = world.get::<Parts>(gone.entity).map(|parts| parts.to_vec()).unwrap_or_default();
    let mut commands = world.commands();
    for part in parts {
        commands.entity(part).try_despawn();
    }
    commands.entity(gone.entity).queue_silenced(|mut character: EntityWorldMut| {
        character.remove::<(Mesh3d, MeshTag, Aabb, NoAutoAabb, PartOf, Parts)>();
        // Bevy adds the class with each mesh, and never removes it. The others are the game's, such as a light's.
        if let Some(mut classes) = character.get_mut::<VisibilityClass>() {
            classes.retain(|class| *class != TypeId::of::<Mesh3d>());
        }
    });
}
