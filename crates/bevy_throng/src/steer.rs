//! What a game sets on its characters before a step: velocities and parameters.
//!
//! Each system gathers its components into columns, and makes one batch call for each column.

use crate::{animation::Animation, character::Animated, report::Reported};
use bevy::{ecs::query::QueryFilter, prelude::*};
use std::{borrow::Cow, f32::consts::TAU, time::Duration};
use throng::{Course, Follower, Model, Param, Player, glam};

/// The fastest that the crowd takes, in metres a second.
const MAX_SPEED: f32 = 1e6;
/// A character that is slower than this keeps its heading.
const STANDING_SPEED: f32 = 0.05;
/// The seconds in which the feet's pace closes 63% of its gap to a new velocity.
const SMOOTHING: f32 = 0.15;
/// The fastest that a character turns, in radians a second.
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

/// The follower of a model's first locomotion blend.
pub(crate) fn follower_of(model: &Model) -> Option<Follower> {
    let follower = model.blends().find_map(|blend| Follower::new(model, blend.handle()).ok())?;
    Some(follower.smoothing(SMOOTHING).turn_rate(TURN_RATE).standing_speed(STANDING_SPEED))
}

/// What following would do in a step of some length, for drawing between steps.
pub(crate) struct Preview {
    time: Duration,
    /// The part of the gap to the wanted velocity that is left.
    lag: f32,
}

impl Preview {
    pub fn new(time: Duration) -> Preview {
        Preview { time, lag: (-time.as_secs_f32() / SMOOTHING).exp() }
    }

    /// Turns a character as that step would, and returns the velocity that it would then have.
    pub fn turn(&self, following: &Following, follower: Option<&Follower>, transform: &mut Mut<Transform>) -> Vec3 {
        let Some(follower) = follower.filter(|_| following.rotation.is_some()) else {
            turn_along(following.wanted, self.time, transform);
            return following.wanted;
        };
        let velocity = following.wanted.lerp(following.velocity, self.lag);
        if velocity.xz().length() > STANDING_SPEED * following.scale {
            let facing = follower.start(glam::Vec2::new(velocity.x, velocity.z)).facing();
            turn_toward(facing.to_array().into(), self.time, transform);
        }
        velocity
    }
}

/// Values for a character's parameters, by name. They are all set whenever this changes.
#[derive(Component, Clone, Debug, Default, PartialEq)]
pub struct Params(Vec<(Cow<'static, str>, f32)>);

impl Params {
    /// The same, with one more value.
    #[must_use]
    pub fn with(mut self, name: impl Into<Cow<'static, str>>, value: f32) -> Params {
        self.set(name, value);
        self
    }

    /// Sets a value.
    pub fn set(&mut self, name: impl Into<Cow<'static, str>>, value: f32) {
        let name = name.into();
        match self.0.iter_mut().find(|(own, _)| *own == name) {
            Some((_, own)) => *own = value,
            None => self.0.push((name, value)),
        }
    }

    /// The value that was set here under this name.
    pub fn get(&self, name: &str) -> Option<f32> {
        self.0.iter().find(|(own, _)| own == name).map(|&(_, value)| value)
    }
}

/// The coming step, or else the last.
#[derive(Resource, Default)]
pub(crate) struct StepTime {
    pub length: Duration,
    /// The time on its schedule's clock when it is over.
    pub end: Duration,
}

/// The followers of one model.
#[derive(Default)]
pub(crate) struct Followers {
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
    mut by_model: Local<Vec<Followers>>,
    mut reported: Local<Reported>,
) {
    let Animation { crowd, models, .. } = &mut *animation;
    by_model.resize_with(models.len(), Followers::default);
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
        let limit = glam::Vec2::splat(MAX_SPEED);
        let flat = (glam::Vec2::new(velocity.x, velocity.z) / scale).clamp(-limit, limit);
        let is_resized = following.rotation.is_some() && scale != following.scale;
        if is_resized {
            following.course = follower.start(following.course.velocity() * (following.scale / scale));
        }
        following.scale = scale;
        if following.rotation.is_none() && flat != glam::Vec2::ZERO {
            following.course = follower.start(flat);
        } else if is_resized || following.rotation != Some(transform.rotation) {
            let front = transform.rotation * Vec3::Z;
            // A heading that is NaN would have the whole model's batch refused.
            if front.is_finite() {
                following.course.set_heading(front.x.atan2(front.z));
            } else {
                reported.error("a character keeps its heading, since its rotation is not finite".to_owned());
            }
        }
        let followers = &mut by_model[animated.model];
        followers.players.push(animated.player());
        followers.velocities.push(flat);
        followers.courses.push(following.course);
    }

    for (loaded, Followers { players, velocities, courses, .. }) in models.iter_mut().zip(&mut *by_model) {
        if let Some(follower) = loaded.as_mut().and_then(|loaded| loaded.follower.as_mut()) {
            reported.check(follower.follow(crowd, players, velocities, time.length, courses));
        }
    }

    // The query gives the characters in the same order again.
    for (animated, _, mut following, mut transform) in &mut characters {
        let followers = &mut by_model[animated.model];
        if followers.players.get(followers.done) != Some(&animated.player()) {
            turn_along(following.velocity, time.length, &mut transform);
            continue;
        }
        let course = followers.courses[followers.done];
        followers.done += 1;
        if following.rotation.is_none() || course.velocity() != glam::Vec2::ZERO {
            transform.rotation = rotation_to(course.facing().to_array().into());
        }
        let flat = course.velocity() * following.scale;
        let velocity = Vec3::new(flat.x, following.wanted.y, flat.y);
        *following = Following { course, rotation: Some(transform.rotation), velocity, ..*following };
    }
    for followers in &mut *by_model {
        followers.players.clear();
        followers.velocities.clear();
        followers.courses.clear();
        followers.done = 0;
    }
}

/// How much longer a character's stride is than its model's.
fn stride_scale(transform: &Transform) -> f32 {
    if transform.scale.z.is_normal() { transform.scale.z.abs().clamp(1e-3, 1e3) } else { 1.0 }
}

/// Turns a character that has no locomotion blend.
fn turn_along(velocity: Vec3, time: Duration, transform: &mut Mut<Transform>) {
    if velocity.xz().length() > STANDING_SPEED {
        turn_toward(velocity.xz().normalize(), time, transform);
    }
}

fn turn_toward(facing: Vec2, time: Duration, transform: &mut Mut<Transform>) {
    transform.rotation = transform.rotation.rotate_towards(rotation_to(facing), TURN_RATE * time.as_secs_f32());
}

/// The turn about +Y that takes +Z to the unit vector with this x and z.
fn rotation_to(facing: Vec2) -> Quat {
    // Both of these are multiples of the half angle's sine and cosine. Each vanishes at one end, so take the other there.
    let half = if facing.y >= 0.0 { Vec2::new(facing.x, 1.0 + facing.y) } else { Vec2::new(1.0 - facing.y, facing.x) };
    let half = half.normalize();
    Quat::from_xyzw(0.0, half.x, 0.0, half.y)
}

/// The new values of one parameter of one model.
pub(crate) struct Column {
    name: Cow<'static, str>,
    players: Vec<Player>,
    values: Vec<f32>,
}

pub(crate) type NewParams = Or<(Changed<Params>, Added<Animated>)>;

pub(crate) fn set_params<Which: QueryFilter>(
    mut animation: ResMut<Animation>,
    characters: Query<(&Animated, &Params), Which>,
    mut by_model: Local<Vec<Vec<Column>>>,
    mut reported: Local<Reported>,
) {
    let Animation { crowd, models, .. } = &mut *animation;
    by_model.resize_with(models.len(), Vec::new);
    for (animated, params) in characters.iter().filter(|(animated, _)| crowd.contains(animated.player())) {
        let columns = &mut by_model[animated.model];
        for (name, value) in &params.0 {
            if !value.is_finite() {
                reported.error(format!("parameter {name:?} is {value} in a character's Params, and is left as it was"));
                continue;
            }
            let index = columns.iter().position(|column| column.name == *name).unwrap_or(columns.len());
            if index == columns.len() {
                columns.push(Column { name: name.clone(), players: Vec::new(), values: Vec::new() });
            }
            columns[index].players.push(animated.player());
            columns[index].values.push(*value);
        }
    }
    for (loaded, columns) in models.iter().zip(&mut *by_model) {
        let Some(loaded) = loaded else { continue };
        for Column { name, players, values } in columns.iter_mut().filter(|column| !column.players.is_empty()) {
            let set = |param: Param| crowd.set_params(players, param, values);
            reported.check(loaded.model.param(name).and_then(set));
            players.clear();
            values.clear();
        }
    }
}
