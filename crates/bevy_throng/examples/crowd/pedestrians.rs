//! People who cross the plaza, keep out of each other's way, rest, and look at the fountain.

use crate::plaza::{FOUNTAIN_RADIUS, Plaza};
use bevy::{platform::collections::HashMap, prelude::*};
use bevy_throng::{
    Character, CharacterModel, LookAt, Movement, ReduceBeyond, Tint, Velocity,
    throng::{Follower, Model},
};
use fastrand::Rng;
use std::f32::consts::TAU;

/// How near others have to be for a pedestrian to steer away, in metres.
const ELBOW_ROOM: f32 = 1.2;

#[derive(Resource)]
pub struct Cast {
    pub model: Handle<CharacterModel>,
    pub count: u32,
}

#[derive(Component)]
struct Pedestrian {
    goal: Vec2,
    /// In metres a second.
    pace: f32,
    /// The seconds for which it has yet to stand.
    rest: f32,
    /// Whether its model can stand as well as walk.
    can_rest: bool,
    is_curious: bool,
    random: Rng,
}

pub fn plugin(app: &mut App) {
    app.add_systems(Update, (populate, steer, look).chain());
}

fn somewhere(plaza: &Plaza, random: &mut Rng) -> Vec2 {
    Vec2::from_angle(TAU * random.f32()) * (FOUNTAIN_RADIUS + 1.0).lerp(plaza.radius, random.f32().sqrt())
}

/// For a model with no locomotion blend: the clip that is most likely a walk.
fn walk_of(model: &Model) -> Option<String> {
    let names = || model.clips().map(|clip| clip.name());
    let walks = names().filter(|name| name.to_lowercase().contains("walk"));
    walks.min_by_key(|name| name.len()).or(names().next()).map(str::to_owned)
}

/// Spawns the crowd once its model has loaded, since how they move depends on what it has.
fn populate(
    mut commands: Commands,
    (cast, plaza): (Res<Cast>, Res<Plaza>),
    models: Res<Assets<CharacterModel>>,
    mut is_done: Local<bool>,
) {
    let Some(model) = models.get(&cast.model).filter(|_| !*is_done).map(CharacterModel::model) else { return };
    *is_done = true;
    let follows = model.blends().any(|blend| Follower::new(model, blend.handle()).is_ok());
    let walk = walk_of(model).filter(|_| !follows);
    // A model that is not in metres is brought to a person's size.
    let height = model.skeleton().stature().map_or(1.75, |stature| stature.height);
    let scale = if (0.5..2.2).contains(&height) { 1.0 } else { 1.75 / height.max(1e-3) };
    let saturation = if model.name() == "walker" { 0.6 } else { 0.25 };

    let mut random = Rng::with_seed(1);
    for _ in 0..cast.count {
        let mut character = Character::new(cast.model.clone()).phase(random.f32());
        let mut pace = 0.8 + 0.8 * random.f32();
        match &walk {
            Some(walk) => character = character.playing(walk.clone()).speed(pace / 1.2),
            None if random.u8(..12) == 0 => pace *= 2.4,
            None => {}
        }
        let place = somewhere(&plaza, &mut random);
        commands.spawn((
            character,
            Transform::from_xyz(place.x, 0.0, place.y).with_scale(Vec3::splat(scale * (0.94 + 0.12 * random.f32()))),
            Velocity::default(),
            Movement::Velocity,
            Tint::new(Color::hsv(360.0 * random.f32(), saturation, 0.6 + 0.4 * random.f32())),
            ReduceBeyond(25.0),
            Pedestrian {
                goal: somewhere(&plaza, &mut random),
                pace,
                rest: if follows && random.u8(..6) == 0 { 8.0 * random.f32() } else { 0.0 },
                can_rest: follows,
                is_curious: model.skeleton().humanoid().is_some() && random.bool(),
                random: random.fork(),
            },
        ));
    }
}

fn steer(
    (time, plaza): (Res<Time>, Res<Plaza>),
    mut pedestrians: Query<(&mut Pedestrian, &Transform, &mut Velocity)>,
    mut grid: Local<HashMap<IVec2, Vec<Vec2>>>,
) {
    let cell_of = |place: Vec2| (place / ELBOW_ROOM).floor().as_ivec2();
    grid.values_mut().for_each(Vec::clear);
    for (_, transform, _) in &pedestrians {
        grid.entry(cell_of(transform.translation.xz())).or_default().push(transform.translation.xz());
    }
    for (mut pedestrian, transform, mut velocity) in &mut pedestrians {
        let (pedestrian, place) = (&mut *pedestrian, transform.translation.xz());
        if place.distance(pedestrian.goal) < 1.0 {
            pedestrian.goal = somewhere(&plaza, &mut pedestrian.random);
            pedestrian.rest = if pedestrian.can_rest { 6.0 * pedestrian.random.f32() } else { 0.0 };
        }
        if pedestrian.rest > 0.0 {
            pedestrian.rest -= time.delta_secs();
            velocity.0 = Vec3::ZERO;
            continue;
        }
        // Each obstacle pushes away and a little to one side, so that two who meet head on pass each other.
        let push = |from: Vec2, room: f32| {
            let away = (place - from).normalize_or_zero() * (room - place.distance(from)).max(0.0);
            away + 0.4 * away.perp()
        };
        let cells = (0..9).map(|index| cell_of(place) + IVec2::new(index % 3 - 1, index / 3 - 1));
        let others: Vec2 = cells.filter_map(|cell| grid.get(&cell)).flatten().map(|&it| push(it, ELBOW_ROOM)).sum();
        let way =
            (pedestrian.goal - place).normalize_or_zero() + others + 2.0 * push(Vec2::ZERO, FOUNTAIN_RADIUS + 1.0);
        let wanted = way.clamp_length_max(1.0) * pedestrian.pace;
        velocity.0 = Vec3::new(wanted.x, 0.0, wanted.y);
    }
}

/// The curious look at the top of the fountain as they come near.
fn look(mut commands: Commands, mut pedestrians: Query<(Entity, &Pedestrian, &Transform, Option<&mut LookAt>)>) {
    for (entity, pedestrian, transform, look) in &mut pedestrians {
        let weight = ((8.0 - transform.translation.length()) / 2.0).clamp(0.0, 1.0);
        match look {
            Some(mut look) => look.weight = weight,
            None if pedestrian.is_curious && weight > 0.0 => {
                commands.entity(entity).insert(LookAt::point(Vec3::Y * 3.0).weight(weight));
            }
            None => {}
        }
    }
}
