//! Detail by distance.

use crate::{animation::Animation, character::Animated};
use bevy::prelude::*;
use throng::Detail;

/// Animates only a character's reduced joint set, without fingers and the like, while every active 3D camera is further
/// away than this. Events, root motion and sockets are the same at any distance.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct ReduceBeyond(pub f32);

pub(crate) fn choose(
    mut animation: ResMut<Animation>,
    cameras: Query<(&Camera, &GlobalTransform), With<Camera3d>>,
    characters: Query<(&Animated, &ReduceBeyond, &GlobalTransform)>,
) {
    let active = cameras.iter().filter(|(camera, _)| camera.is_active);
    let eyes = Vec::from_iter(active.map(|(_, place)| place.translation_vec3a()));
    let crowd = &mut animation.crowd;
    for (animated, ReduceBeyond(distance), place) in &characters {
        let is_near = eyes.iter().any(|eye| eye.distance_squared(place.translation_vec3a()) <= distance * distance);
        let detail = if is_near { Detail::FULL } else { Detail::REDUCED };
        if crowd.detail(animated.player()).is_ok_and(|old| old != detail) {
            let _ = crowd.set_detail(animated.player(), detail);
        }
    }
}

pub(crate) fn reset(gone: On<Remove<ReduceBeyond>>, characters: Query<&Animated>, mut animation: ResMut<Animation>) {
    if let Ok(animated) = characters.get(gone.entity) {
        // The player is gone already if the whole entity is going.
        let _ = animation.crowd.set_detail(animated.player(), Detail::FULL);
    }
}
