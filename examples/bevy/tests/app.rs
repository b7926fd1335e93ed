//! The plugin in a headless app, on the built-in character.

use bevy_app::prelude::*;
use bevy_ecs::{message::Messages, prelude::*};
use bevy_time::{TimePlugin, TimeUpdateStrategy};
use bevy_transform::prelude::*;
use std::{process::Command, time::Duration};
use throng::{EventId, Foot, Kind, Library, Mat3x4, Model, Play, glam::Vec3};
use throng_bevy::{Animated, Animation, AnimationEvent, CrowdPlugin, Footfall, Joints};

fn app() -> (App, Model) {
    let model = throng::author::builtin::source().build().unwrap();
    let mut app = App::new();
    app.add_plugins((TaskPoolPlugin::default(), TimePlugin, TransformPlugin, CrowdPlugin))
        .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(100)))
        .insert_resource(Animation::new(&Library::from(model.clone())));
    // Bevy's first frame takes no time.
    app.update();
    (app, model)
}

fn spawn(app: &mut App, play: Play, x: f32) -> Entity {
    let entity = app.world_mut().resource_scope(|world, mut animation: Mut<Animation>| {
        animation.spawn(&mut world.commands(), play, Transform::from_xyz(x, 0.0, 0.0)).unwrap()
    });
    app.world_mut().flush();
    entity
}

/// Runs frames of 0.1 s, and returns each message with its frame, counted from 1.
fn run<M: Message>(app: &mut App, frames: u32) -> Vec<(u32, M)> {
    let mut received = Vec::new();
    for frame in 1..=frames {
        app.update();
        received.extend(app.world_mut().resource_mut::<Messages<M>>().drain().map(|message| (frame, message)));
    }
    received
}

#[test]
fn footfalls_reach_their_entities_on_the_right_frames() {
    let (mut app, model) = app();
    // The walk takes 1 s: the left foot lands at 0, and the right halfway.
    let walk = Play::looping(model.clip("Walk").unwrap());
    let (a, b) = (spawn(&mut app, walk, 0.0), spawn(&mut app, walk.starting_at(0.25).mirrored(true), 0.0));
    spawn(&mut app, Play::looping(model.clip("Idle").unwrap()), 0.0);
    let received: Vec<_> =
        run::<Footfall>(&mut app, 10).into_iter().map(|(frame, it)| (frame, it.entity, it.foot)).collect();
    let expected =
        [(1, a, Foot::Left), (3, b, Foot::Left), (5, a, Foot::Right), (8, b, Foot::Right), (10, a, Foot::Left)];
    assert_eq!(received, expected);
}

#[test]
fn a_one_shot_sends_its_range_and_then_finishes() {
    let (mut app, model) = app();
    let attack = model.clip("Attack").unwrap();
    let entity = spawn(&mut app, Play::once(attack), 0.0);
    let (hit, event) =
        (Some(EventId::new("Hit")), |kind, name| AnimationEvent { entity, kind, clip: Some(attack), name });
    // The hit lasts from 0.367 to 0.533 s of 1.
    let expected = [(4, event(Kind::Begin, hit)), (6, event(Kind::End, hit)), (10, event(Kind::Finished, None))];
    assert_eq!(run::<AnimationEvent>(&mut app, 15), expected);
}

#[test]
fn despawning_an_entity_frees_its_player_and_closes_its_range() {
    let (mut app, model) = app();
    let entity = spawn(&mut app, Play::once(model.clip("Attack").unwrap()), 0.0);
    assert_eq!(run::<AnimationEvent>(&mut app, 4).len(), 1);
    app.world_mut().despawn(entity);
    assert!(app.world().resource::<Animation>().crowd.is_empty());
    let last = run::<AnimationEvent>(&mut app, 5);
    assert_eq!(
        last.iter().filter(|(_, it)| it.kind == Kind::End).map(|(_, it)| it.entity).collect::<Vec<_>>(),
        [entity]
    );
}

#[test]
fn bevy_puts_the_joints_of_the_chosen_where_the_crowd_does() {
    let (mut app, model) = app();
    let plays = [("Run", 5.0), ("Idle", 0.0), ("Walk", -3.0)];
    let [first, _, last] = plays.map(|(clip, x)| (spawn(&mut app, Play::looping(model.clip(clip).unwrap()), x), x));
    for (entity, _) in [first, last] {
        Joints::spawn(&mut app.world_mut().commands(), entity, model.skeleton());
    }
    app.world_mut().flush();
    run::<Footfall>(&mut app, 3);

    let world = app.world();
    let mut matrices = vec![Mat3x4::IDENTITY; model.skeleton().joints().len()];
    for (entity, x) in [first, last] {
        let player = world.get::<Animated>(entity).unwrap().player();
        world.resource::<Animation>().crowd.model_matrices(player, &mut matrices).unwrap();
        let joints = &world.get::<Joints>(entity).unwrap().0;
        assert_eq!(joints.len(), matrices.len());
        for (&joint, matrix) in joints.iter().zip(&matrices) {
            let found = Vec3::from(world.get::<GlobalTransform>(joint).unwrap().translation().to_array());
            assert!(found.distance(matrix.translation() + Vec3::X * x) < 1e-4, "{found} is not at {matrix:?}");
        }
    }
}

#[test]
fn the_example_game_lands_two_or_three_hits_for_each_character() {
    let output = Command::new(env!("CARGO_BIN_EXE_throng-bevy")).output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    // The first attack comes 2 to 3 s in, and the others every 3 s: a second of attack, then two strides.
    let hits: u32 = text.split(" hits").next().unwrap().rsplit(' ').next().unwrap().parse().unwrap();
    assert!(output.status.success() && (2_000..=3_000).contains(&hits), "{text}");
    assert_eq!(text.matches("RightHand").count(), 3);
}
