//! The step, and moving characters with it.

use super::{
    length::{LongestStep, StepTime},
    velocity::{Following, Velocity},
};
use crate::{animation::Animation, character::Animated, convert, report::Reported};
use bevy::prelude::*;
use throng::{Batch, RootMotion};

/// Has the plugin move a character's `Transform`. Without it, moving is the game's job.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Movement {
    /// By its clips' root motion, in its own frame and at its own scale.
    RootMotion,
    /// By its [`Velocity`], smoothed as the feet's pace is.
    Velocity,
}

type Mover<'a> = (&'a Animated, &'a Movement, Option<&'a Following>, Has<Velocity>, &'a mut Transform);

pub(crate) fn step(
    mut animation: ResMut<Animation>,
    time: Res<StepTime>,
    mut movers: Query<Mover>,
    mut motions: Local<Vec<RootMotion>>,
    mut reported: Local<Reported>,
) {
    let Animation { crowd, events, steps, .. } = &mut *animation;
    // Else the last step's records would be sent again, if this one fails or the game has put in a queue that accumulates.
    events.clear();
    *steps += 1;
    let stepped = match movers.iter().any(|(_, movement, ..)| *movement == Movement::RootMotion) {
        true => crowd.step_with_motion(time.length, events, &mut motions),
        false => crowd.step(time.length, events),
    };
    if reported.check(stepped).is_none() {
        return;
    }
    let seconds = time.length.as_secs_f32();
    for (animated, movement, following, has_velocity, transform) in &mut movers {
        match (movement, following) {
            (Movement::RootMotion, _) if crowd.contains(animated.player()) => {
                move_by_root(motions[animated.player().slot()], transform);
            }
            (Movement::Velocity, Some(following)) if has_velocity => shift(following.velocity * seconds, transform),
            _ => {}
        }
    }
}

// These two leave a character that stands unmarked, so that Bevy neither propagates its transform nor uploads it.

fn move_by_root(motion: RootMotion, mut transform: Mut<Transform>) {
    let travel = transform.rotation * (transform.scale * convert::vector(motion.translation));
    if motion.turn != 0.0 {
        transform.rotation = (transform.rotation * Quat::from_rotation_y(motion.turn)).normalize();
    }
    shift(travel, transform);
}

fn shift(by: Vec3, mut transform: Mut<Transform>) {
    if by != Vec3::ZERO {
        transform.translation += by;
    }
}

/// The characters that are being drawn ahead of their last fixed step.
#[derive(Resource, Default)]
pub(crate) struct Extrapolated(Vec<Extrapolation>);

struct Extrapolation {
    entity: Entity,
    stepped: Transform,
    drawn: Transform,
}

type Moving<'a> = (Entity, &'a Animated, Option<&'a Movement>, Option<&'a Following>, Has<Velocity>, &'a mut Transform);

/// Moves and turns characters on from their last fixed step to the time of this frame, until [`restore`] takes them back.
pub(crate) fn extrapolate(
    mut animation: ResMut<Animation>,
    (time, longest, last_step): (Res<Time<Fixed>>, Res<LongestStep>, Res<StepTime>),
    mut characters: Query<Moving>,
    mut extrapolated: ResMut<Extrapolated>,
    mut motions: Local<Vec<RootMotion>>,
    mut reported: Local<Reported>,
) {
    // A crowd that the game has paused waits where its next step will put it.
    let is_paused = last_step.end < time.elapsed();
    let progress = if is_paused { 1.0 } else { time.overstep_fraction_f64().min(1.0) };
    // The next step is clamped too, so the time toward it passes in proportion.
    let ahead = time.timestep().min(longest.0).mul_f64(progress);
    animation.ahead = ahead;
    let crowd = &animation.crowd;
    let by_root = |animated: &Animated, movement: Option<&Movement>| {
        movement == Some(&Movement::RootMotion) && crowd.contains(animated.player())
    };
    let rooted = characters.iter().filter(|(_, animated, movement, ..)| by_root(animated, *movement));
    let players = Vec::from_iter(rooted.map(|(_, animated, ..)| animated.player()));
    motions.clear();
    motions.resize(players.len(), RootMotion::default());
    reported.check(crowd.motion_ahead(Batch::of(&players).ahead(ahead), &mut *motions));

    let mut motions = motions.iter().copied();
    for (entity, animated, movement, following, has_velocity, mut transform) in &mut characters {
        let stepped = *transform;
        let follower = animation.models[animated.model].as_ref().and_then(|loaded| loaded.follower.as_ref());
        let following = following.filter(|_| has_velocity);
        let velocity = following.map(|following| following.preview(follower, ahead, &mut transform));
        if by_root(animated, movement) {
            move_by_root(motions.next().unwrap_or_default(), transform.reborrow());
        } else if let Some(velocity) = velocity {
            shift(velocity * ahead.as_secs_f32(), transform.reborrow());
        }
        if *transform != stepped {
            extrapolated.0.push(Extrapolation { entity, stepped, drawn: *transform });
        }
    }
}

/// Puts characters back where their last fixed step left them, before the game sees them. A place or a rotation that the game
/// has set since it was drawn stays.
pub(crate) fn restore(mut extrapolated: ResMut<Extrapolated>, mut transforms: Query<&mut Transform>) {
    for Extrapolation { entity, stepped, drawn } in extrapolated.0.drain(..) {
        let Ok(mut transform) = transforms.get_mut(entity) else { continue };
        if transform.translation == drawn.translation {
            transform.translation = stepped.translation;
        }
        if transform.rotation == drawn.rotation {
            transform.rotation = stepped.rotation;
        }
    }
}
