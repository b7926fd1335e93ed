//! A headless game of ten seconds: a crowd walks, and each character attacks on every third left footfall.

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_time::{TimePlugin, TimeUpdateStrategy};
use bevy_transform::prelude::*;
use std::time::Duration;
use throng::{EventId, Foot, Kind, Library, Model, Play};
use throng_bevy::{Animated, Animation, AnimationEvent, CrowdPlugin, Footfall, Joints};

const CHARACTERS: u16 = 1_000;
const HIT: EventId = EventId::new("Hit");

#[derive(Resource)]
struct Humanoid(Model);

#[derive(Component, Default)]
struct Strides(u32);

#[derive(Resource, Default)]
struct Score {
    footfalls: usize,
    hits: usize,
}

fn populate(mut commands: Commands, mut animation: ResMut<Animation>, humanoid: Res<Humanoid>) -> Result {
    let walk = humanoid.0.clip("Walk")?;
    for index in 0..CHARACTERS {
        let play = Play::looping(walk).phase(f32::from(index) / f32::from(CHARACTERS));
        let entity = animation.spawn(&mut commands, play, Transform::from_xyz(index.into(), 0.0, 0.0))?;
        commands.entity(entity).insert(Strides::default());
        if index < 3 {
            Joints::spawn(&mut commands, entity, humanoid.0.skeleton());
        }
    }
    Ok(())
}

fn attack(
    mut footfalls: MessageReader<Footfall>,
    mut characters: Query<(&Animated, &mut Strides)>,
    mut animation: ResMut<Animation>,
    humanoid: Res<Humanoid>,
) -> Result {
    let (attack, walk) = (humanoid.0.clip("Attack")?, humanoid.0.clip("Walk")?);
    for footfall in footfalls.read().filter(|footfall| footfall.foot == Foot::Left) {
        let (animated, mut strides) = characters.get_mut(footfall.entity)?;
        strides.0 += 1;
        if strides.0.is_multiple_of(3) {
            animation.crowd.play(animated.player(), Play::once(attack).fade(0.15))?;
            animation.crowd.queue(animated.player(), Play::looping(walk).fade(0.15))?;
        }
    }
    Ok(())
}

fn keep_score(
    mut footfalls: MessageReader<Footfall>,
    mut events: MessageReader<AnimationEvent>,
    mut score: ResMut<Score>,
) {
    score.footfalls += footfalls.read().count();
    score.hits += events.read().filter(|event| event.kind == Kind::Begin && event.name == Some(HIT)).count();
}

fn main() -> throng::Result<()> {
    let model = throng::author::builtin::source().build()?;
    let mut app = App::new();
    app.add_plugins((TaskPoolPlugin::default(), TimePlugin, TransformPlugin, CrowdPlugin))
        .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(20)))
        .insert_resource(Animation::new(&Library::from(model.clone())))
        .insert_resource(Humanoid(model))
        .init_resource::<Score>()
        .add_systems(Startup, populate)
        .add_systems(Update, (attack, keep_score));
    for _ in 0..500 {
        app.update();
    }

    let Score { footfalls, hits } = app.world().resource();
    println!("{CHARACTERS} characters: {footfalls} footfalls, {hits} hits");
    let mut joints = app.world_mut().query::<(&Name, &GlobalTransform)>();
    for (name, transform) in joints.iter(app.world()).filter(|(name, _)| name.as_str() == "RightHand") {
        println!("a {name} is at {:.2}", transform.translation());
    }
    Ok(())
}
