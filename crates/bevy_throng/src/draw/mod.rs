//! The main world's half of drawing: each model's meshes, each character's place in the palettes, and each frame's poses.

mod body;
mod dress;
mod gltf;
mod pages;
mod parts;
mod piece;
mod poses;

pub use parts::Parts;
pub use poses::Tint;
pub(crate) use poses::pose;
#[cfg(feature = "render")]
pub(crate) use {
    body::{Bodies, Surface},
    dress::PartOf,
    pages::Pages,
    piece::{JOINTS, WEIGHTS},
    poses::{Frame, Instance, Poses},
};

use bevy::{camera::visibility::VisibilitySystems, prelude::*};

/// Gives characters their meshes, and then their materials.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Dress;

/// The first half of [`Dress`].
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct AddMeshes;

pub(crate) fn build(app: &mut App) {
    let systems = (body::make_bodies, dress::undress_stale, dress::dress).chain();
    let keep_up = parts::keep_up
        .after(TransformSystems::Propagate)
        .after(VisibilitySystems::VisibilityPropagate)
        .before(VisibilitySystems::CheckVisibility);
    app.init_resource::<body::Bodies>()
        .init_resource::<pages::Pages>()
        .init_resource::<poses::Poses>()
        .add_observer(dress::undress_stopped)
        .add_observer(dress::take_off)
        .add_systems(PostUpdate, keep_up)
        .add_systems(PostUpdate, systems.in_set(AddMeshes).in_set(Dress).run_if(resource_exists::<Assets<Mesh>>));
}
