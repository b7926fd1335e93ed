//! Puts a body's meshes on characters, and takes them off.
//!
//! The first part goes on the character's own entity, so a model with one material costs one entity. Each other part is a child.

use super::{body::Bodies, pages::Pages};
use crate::character::Animated;
use bevy::{
    camera::{
        primitives::Aabb,
        visibility::{NoAutoAabb, VisibilityClass},
    },
    mesh::MeshTag,
    prelude::*,
};

/// On a character that has its meshes.
#[derive(Component)]
#[component(immutable)]
pub(crate) struct Dressed {
    body: u64,
    /// Its place in the palettes.
    pub offset: u32,
    pub palette_len: usize,
    /// The children that have its second and later parts.
    pub children: Box<[Entity]>,
}

/// On an entity with a mesh: which part of which model's body that is, and the page that its palette is in.
#[derive(Component, Clone, Copy)]
#[component(immutable)]
pub(crate) struct PartOf {
    pub model: usize,
    pub part: usize,
    pub page: usize,
}

pub(super) fn dress(
    mut commands: Commands,
    bodies: Res<Bodies>,
    mut pages: ResMut<Pages>,
    bare: Query<(Entity, &Animated), Without<Dressed>>,
) {
    for (entity, animated) in &bare {
        let Some(body) = bodies.of(animated.model).filter(|body| !body.parts.is_empty()) else { continue };
        let slot = animated.player().slot();
        let offset = pages.take(body.palette_len, slot);
        let page = pages.page_of(offset);
        let part = |part: usize| {
            let of = PartOf { model: animated.model, part, page };
            (Mesh3d(body.parts[part].mesh.clone()), MeshTag::new(slot as u32), body.bounds, NoAutoAabb, of)
        };
        let children = (1..body.parts.len()).map(|index| commands.spawn((part(index), ChildOf(entity))).id()).collect();
        let dressed = Dressed { body: body.id, offset, palette_len: body.palette_len, children };
        commands.entity(entity).try_insert((part(0), dressed));
    }
}

pub(super) fn undress_stale(
    mut commands: Commands,
    bodies: Res<Bodies>,
    dressed: Query<(Entity, &Animated, &Dressed)>,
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

pub(super) fn take_off(
    gone: On<Discard<Dressed>>,
    mut commands: Commands,
    mut pages: ResMut<Pages>,
    all: Query<&Dressed>,
) {
    let Ok(dressed) = all.get(gone.entity) else { return };
    pages.give_back(dressed.offset, dressed.palette_len);
    for &child in &dressed.children {
        commands.entity(child).try_despawn();
    }
    commands.entity(gone.entity).try_remove::<(Mesh3d, VisibilityClass, MeshTag, Aabb, NoAutoAabb, PartOf)>();
}
