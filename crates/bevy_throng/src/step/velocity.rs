//! Characters that go at a velocity. Those of one model follow theirs in one batch call.

use super::length::StepTime;
use crate::{animation::Animation, character::Animated, report::Reported};
use bevy::prelude::*;
use std::{f32::consts::TAU, time::Duration};
use throng::{Course, Follower, Player, glam};

/// The fastest that the crowd takes, in metres a second.
const MAX_SPEED: f32 = 1e6;
/// A character with no locomotion blend keeps its heading under this speed, and turns at no more than this rate. They are a
/// [`Follower`]'s defaults.
const STANDING_SPEED: f32 = 0.05;
const TURN_RATE: f32 = TAU;

/// How fast a character goes, in metres a second in its parent's space.
///
/// It turns the character's +Z, which is a glTF model's front, that way. If the model has a locomotion blend, it also sets
/// that blend's parameters so that the feet keep pace, at the `Transform`'s scale. It moves the character only with
/// [`Movement`](crate::Movement).
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Deref, DerefMut)]
#[require(Following)]
pub struct Velocity(pub Vec3);

/// What following a [`Velocity`] remembers.
#[derive(Component, Default)]
pub(crate) struct Following {
    /// In the model's own units, which are `scale` of the parent's.
    course: Course,
    scale: f32,
    /// The rotation that `course` stands for, so that a turn by anyone else is noticed. `None` before the first step.
    rotation: Option<Quat>,
    /// The [`Velocity`] at the last step.
    wanted: Vec3,
    /// The velocity that the feet keep pace with, which is smoothed.
    pub velocity: Vec3,
}

impl Following {
    /// The wanted velocity along the ground, in the model's own units.
    fn wanted_by_model(&self) -> glam::Vec2 {
        let limit = glam::Vec2::splat(MAX_SPEED);
        (glam::Vec2::new(self.wanted.x, self.wanted.z) / self.scale).clamp(-limit, limit)
    }

    /// Its course, with the heading of any turn that someone else has given the character. `None` if that is not finite.
    fn course_of(&self, transform: &Transform) -> Option<Course> {
        let mut course = self.course;
        if self.rotation != Some(transform.rotation) {
            let front = Some(transform.rotation * Vec3::Z).filter(|front| front.is_finite())?;
            course.set_heading(front.x.atan2(front.z));
        }
        Some(course)
    }

    /// Turns the character to where `course` faces, and returns the course's velocity in the parent's space.
    fn show(&self, course: Course, transform: &mut Mut<Transform>) -> Vec3 {
        if self.rotation.is_none() || course.velocity() != glam::Vec2::ZERO {
            transform.rotation = rotation_to(course.facing().to_array().into());
        }
        let flat = course.velocity() * self.scale;
        Vec3::new(flat.x, self.wanted.y, flat.y)
    }

    /// Turns a character as a step of `time` would, and returns the velocity that it would then have. It is for drawing
    /// between steps.
    pub fn preview(&self, follower: Option<&Follower>, time: Duration, transform: &mut Mut<Transform>) -> Vec3 {
        let Some(follower) = follower.filter(|_| self.rotation.is_some()) else {
            turn_along(self.wanted, time, transform);
            return self.wanted;
        };
        let mut courses = [self.course_of(transform).unwrap_or(self.course)];
        match follower.advance(&[self.wanted_by_model()], time, &mut courses) {
            Ok(()) => self.show(courses[0], transform),
            // The next step reports it.
            Err(_) => self.velocity,
        }
    }
}

/// The characters of one model that its follower steers.
#[derive(Default)]
pub(crate) struct Columns {
    players: Vec<Player>,
    velocities: Vec<glam::Vec2>,
    courses: Vec<Course>,
    /// How many of `courses` have been written back.
    done: usize,
}

pub(crate) fn follow(
    mut animation: ResMut<Animation>,
    time: Res<StepTime>,
    mut characters: Query<(&Animated, &Velocity, &mut Following, &mut Transform)>,
    mut by_model: Local<Vec<Columns>>,
    mut reported: Local<Reported>,
) {
    let Animation { crowd, models, .. } = &mut *animation;
    by_model.resize_with(models.len(), Columns::default);
    for (animated, velocity, mut following, transform) in &mut characters {
        let mut velocity = velocity.0;
        if !velocity.abs().cmple(Vec3::splat(MAX_SPEED)).all() {
            reported.error(format!("a character stands, since its Velocity is not finite or is over {MAX_SPEED}"));
            velocity = Vec3::ZERO;
        }
        following.wanted = velocity;
        following.velocity = velocity;
        let Some(follower) = models[animated.model].as_ref().and_then(|loaded| loaded.follower.as_ref()) else {
            continue;
        };
        if !crowd.contains(animated.player()) {
            continue;
        }
        let scale = stride_scale(&transform);
        if following.rotation.is_some() && scale != following.scale {
            let limit = glam::Vec2::splat(MAX_SPEED);
            let resized = following.course.velocity() * (following.scale / scale);
            following.course.set_velocity(resized.clamp(-limit, limit));
        }
        following.scale = scale;
        let flat = following.wanted_by_model();
        if following.rotation.is_none() && flat != glam::Vec2::ZERO {
            following.course = follower.start(flat);
        } else if let Some(course) = following.course_of(&transform) {
            following.course = course;
        } else {
            // A heading that is NaN would have the whole model's batch refused.
            reported.error("a character keeps its heading, since its rotation is not finite".to_owned());
        }
        let columns = &mut by_model[animated.model];
        columns.players.push(animated.player());
        columns.velocities.push(flat);
        columns.courses.push(following.course);
    }

    for (loaded, Columns { players, velocities, courses, .. }) in models.iter_mut().zip(&mut *by_model) {
        if let Some(follower) = loaded.as_mut().and_then(|loaded| loaded.follower.as_mut()) {
            reported.check(follower.follow(crowd, players, velocities, time.length, courses));
        }
    }

    // The query gives the characters in the same order again.
    for (animated, _, mut following, mut transform) in &mut characters {
        let columns = &mut by_model[animated.model];
        if columns.players.get(columns.done) != Some(&animated.player()) {
            turn_along(following.velocity, time.length, &mut transform);
            continue;
        }
        let course = columns.courses[columns.done];
        columns.done += 1;
        let velocity = following.show(course, &mut transform);
        *following = Following { course, rotation: Some(transform.rotation), velocity, ..*following };
    }
    for columns in &mut *by_model {
        columns.players.clear();
        columns.velocities.clear();
        columns.courses.clear();
        columns.done = 0;
    }
}

/// How much longer a character's stride is than its model's.
fn stride_scale(transform: &Transform) -> f32 {
    if transform.scale.z.is_normal() { transform.scale.z.abs().clamp(1e-3, 1e3) } else { 1.0 }
}

/// Turns a character that has no locomotion blend.
fn turn_along(velocity: Vec3, time: Duration, transform: &mut Mut<Transform>) {
    if velocity.xz().length() > STANDING_SPEED {
        let wanted = rotation_to(velocity.xz().normalize());
        transform.rotation = transform.rotation.rotate_towards(wanted, TURN_RATE * time.as_secs_f32());
    }
}

/// The turn about +Y that takes +Z to the unit vector with this x and z.
fn rotation_to(facing: Vec2) -> Quat {
    // Both of these are multiples of the half angle's sine and cosine. Each vanishes at one end, so take the other there.
    let half = if facing.y >= 0.0 { Vec2::new(facing.x, 1.0 + facing.y) } else { Vec2::new(1.0 - facing.y, facing.x) };
    let half = half.normalize();
    Quat::from_xyzw(0.0, half.x, 0.0, half.y)
}
