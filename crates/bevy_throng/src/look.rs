//! Characters that look at something.

use crate::{animation::Animation, character::Animated, report::Reported};
use bevy::prelude::*;
use throng::{
    Batch, Crowd, Player,
    adjust::{Adjustment, Gaze, Look},
};

/// The furthest that a look's target may be from its character, in the character's own units.
const MAX_DISTANCE: f32 = 1e5;

/// Turns a humanoid's spine, neck and head toward a point. Such a character is posed on the CPU.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct LookAt {
    /// The point, in the world.
    pub target: Vec3,
    /// How far it turns, from 0 to 1. At 0 the character goes back to the GPU.
    pub weight: f32,
}

impl LookAt {
    /// Looks fully at `target`.
    pub fn point(target: Vec3) -> LookAt {
        LookAt { target, weight: 1.0 }
    }

    /// Sets how far it turns, from 0 to 1.
    #[must_use]
    pub fn weight(self, weight: f32) -> LookAt {
        LookAt { weight, ..self }
    }
}

/// This frame's looks, in model space. Sockets, joints and palettes all take them from here, so they agree.
#[derive(Resource, Default)]
pub(crate) struct Looks {
    pub players: Vec<Player>,
    looks: Vec<Look>,
}

impl Looks {
    /// Drops the looks of players that have been despawned since they were gathered. One would fail a whole batch.
    pub fn drop_stale(&mut self, crowd: &Crowd) {
        let mut players = self.players.iter();
        self.looks.retain(|_| players.next().is_some_and(|&player| crowd.contains(player)));
        self.players.retain(|&player| crowd.contains(player));
    }

    /// Calls `pose` with a batch of `players` as they are drawn in this frame.
    pub fn as_drawn<T>(&self, players: &[Player], animation: &Animation, pose: impl FnOnce(Batch) -> T) -> T {
        let batch = Batch::of(players).ahead(animation.ahead);
        let adjustments = [Adjustment::look(Gaze::HEAD, &self.looks).only(&self.players)];
        pose(if self.players.is_empty() { batch } else { batch.adjusted(&adjustments) })
    }
}

pub(crate) fn gather(
    animation: Res<Animation>,
    lookers: Query<(Entity, &Animated, &LookAt)>,
    transforms: TransformHelper,
    mut looks: ResMut<Looks>,
    mut reported: Local<Reported>,
) {
    looks.players.clear();
    looks.looks.clear();
    for (entity, animated, look) in lookers.iter().filter(|(.., look)| look.weight != 0.0) {
        let Ok(model) = animation.crowd.model_of(animated.player()) else { continue };
        if model.skeleton().humanoid().and_then(|body| body.head()).is_none() {
            reported.error(format!(
                "LookAt needs a humanoid with a head, and model {:?} is not known to be one",
                model.name()
            ));
            continue;
        }
        // Transforms haven't propagated yet, since sockets have to be placed first.
        let Ok(place) = transforms.compute_global_transform(entity) else { continue };
        let target = place.affine().inverse().transform_point3(look.target);
        if !target.is_finite() || look.weight.is_nan() {
            reported.error("a LookAt is ignored, since it is not finite or its character has a scale of 0".into());
            continue;
        }
        looks.players.push(animated.player());
        let target = target.clamp_length_max(MAX_DISTANCE).to_array().into();
        looks.looks.push(Look::at(target).weight(look.weight.clamp(0.0, 1.0)));
    }
}
