//! Records and payloads as messages.

use crate::game::*;
use bevy::prelude::*;
use bevy_throng::{
    Animation, Character, CharacterModel, CrowdApp, CrowdEvent, CrowdPlugin, Fired, Stepping,
    throng::{
        EventId, EventQueue, Foot, Footstep, Kind, Payload, Registry,
        author::{EventSource, builtin},
    },
};
use serde::{Deserialize, Serialize};

#[test]
fn footsteps_reach_their_entities_on_the_right_frames() {
    let (mut app, walker) = game();
    // The walk takes 1 s: the left foot lands at 0, and the right halfway.
    let a = spawn(&mut app, walker.clone().playing("Walk"));
    let b = spawn(&mut app, walker.clone().playing("Walk").phase(0.25).mirrored(true));
    spawn(&mut app, walker.playing("Idle"));
    let received = receive::<Fired<Footstep>>(&mut app, 10);
    let received = Vec::from_iter(received.into_iter().map(|(frame, it)| (frame, it.entity, it.payload.foot)));
    let expected =
        [(1, a, Foot::Left), (3, b, Foot::Left), (5, a, Foot::Right), (8, b, Foot::Right), (10, a, Foot::Left)];
    assert_eq!(received, expected);
}

#[test]
fn a_one_shot_sends_its_range_and_then_finishes() {
    let (mut app, walker) = game();
    let entity = spawn(&mut app, walker.playing("Attack"));
    let received = receive::<CrowdEvent>(&mut app, 15);
    let attack = crowd(&app).model("walker").unwrap().clip("Attack").ok();
    assert!(received.iter().all(|(_, it)| it.entity == entity && it.clip == attack));
    // The hit lasts from 0.367 to 0.533 s of 1.
    let hit = Some(EventId::new("Hit"));
    let received = Vec::from_iter(received.iter().map(|(frame, it)| (*frame, it.kind, it.name)));
    assert_eq!(received, [(4, Kind::Begin, hit), (6, Kind::End, hit), (10, Kind::Finished, None)]);
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Shout {
    volume: u8,
}

impl Payload for Shout {
    const NAME: &'static str = "Shout";
}

#[test]
fn the_games_own_payload_is_sent_once_even_if_it_is_added_twice() {
    let mut app =
        app_with(CrowdPlugin::default(), no_files(), |app| _ = app.add_payload::<Shout>().add_payload::<Shout>());
    let mut source = builtin::source();
    source.clip_mut("Idle").unwrap().events.push(EventSource::at("Hey", 0.25).payload(Shout { volume: 7 }));
    let model = CharacterModel::from_source_with(source, &Registry::new().with::<Shout>().unwrap()).unwrap();
    let character = Character::new(app.world_mut().add_asset(model)).playing("Idle");
    let entity = spawn(&mut app, character);
    let received = receive::<Fired<Shout>>(&mut app, 5);
    let received = Vec::from_iter(received.into_iter().map(|(frame, it)| (frame, it.entity, it.payload.volume)));
    assert_eq!(received, [(3, entity, 7)]);
}

#[derive(Resource, Default)]
struct Heard<const WHERE: usize>(Vec<Foot>);

fn listen<const WHERE: usize>(mut footsteps: MessageReader<Fired<Footstep>>, mut heard: ResMut<Heard<WHERE>>) {
    heard.0.extend(footsteps.read().map(|footstep| footstep.payload.foot));
}

#[test]
fn readers_in_either_schedule_get_each_footstep_once_whether_a_frame_holds_no_fixed_step_or_many() {
    for stepping in STEPPINGS {
        for (milliseconds, frames) in [(7, 340), (240, 10)] {
            let (mut app, walker) = game_stepping(stepping);
            app.init_resource::<Heard<0>>().add_systems(Update, listen::<0>);
            app.init_resource::<Heard<1>>().add_systems(FixedUpdate, listen::<1>);
            set_frame_time(&mut app, milliseconds);
            spawn(&mut app, walker.playing("Walk"));
            run(&mut app, frames);
            let expected = [Foot::Left, Foot::Right, Foot::Left, Foot::Right, Foot::Left];
            assert_eq!(app.world().resource::<Heard<0>>().0, expected);
            assert_eq!(app.world().resource::<Heard<1>>().0, expected);
        }
    }
}

#[test]
fn a_crowd_that_a_run_condition_pauses_sends_nothing_again() {
    for stepping in STEPPINGS {
        let (mut app, walker) = game_stepping(stepping);
        pause_with_resource(&mut app);
        spawn(&mut app, walker.playing("Walk"));
        // The left foot lands in the last step before the pause.
        assert_eq!(receive::<Fired<Footstep>>(&mut app, 1).len(), 1);
        app.insert_resource(Paused);
        assert_eq!(receive::<Fired<Footstep>>(&mut app, 5), []);
        assert_eq!(receive::<CrowdEvent>(&mut app, 5), []);
        app.world_mut().remove_resource::<Paused>();
        assert_eq!(Vec::from_iter(receive::<Fired<Footstep>>(&mut app, 5).iter().map(|(frame, _)| *frame)), [4]);
    }
}

#[test]
fn a_queue_that_accumulates_doubles_no_message() {
    let (mut app, walker) = game();
    app.world_mut().resource_mut::<Animation>().events = EventQueue::accumulating();
    spawn(&mut app, walker.playing("Walk"));
    assert_eq!(receive::<Fired<Footstep>>(&mut app, 9).len(), 2);
}

#[test]
fn a_ranges_end_has_its_payload_though_its_model_was_replaced_or_unloaded() {
    let shouting = |volume| {
        let mut source = builtin::source();
        source.clip_mut("Idle").unwrap().events.push(EventSource::at("Hey", 0.05).until(0.9).payload(Shout { volume }));
        CharacterModel::from_source_with(source, &Registry::new().with::<Shout>().unwrap()).unwrap()
    };
    let shouts = |app: &mut App, frames| {
        Vec::from_iter(receive::<Fired<Shout>>(app, frames).into_iter().map(|(_, it)| (it.kind, it.payload.volume)))
    };
    let plugin = CrowdPlugin::default().stepping(Stepping::FixedUpdate);
    let mut app = app_with(plugin, no_files(), |app| _ = app.add_payload::<Shout>());
    let model = app.world_mut().add_asset(shouting(1));
    let id = model.id();
    let entity = spawn(&mut app, Character::new(model).playing("Idle"));
    assert_eq!(shouts(&mut app, 1), [(Kind::Begin, 1)]);
    app.world_mut().resource_mut::<Assets<CharacterModel>>().insert(id, shouting(2)).unwrap();
    assert_eq!(shouts(&mut app, 1), [(Kind::End, 1), (Kind::Begin, 2)]);

    // The model goes with its last handle, in frames that hold no step.
    app.world_mut().despawn(entity);
    set_frame_time(&mut app, 0);
    assert_eq!(shouts(&mut app, 3), []);
    assert_eq!(crowd(&app).models().count(), 0);
    set_frame_time(&mut app, 100);
    assert_eq!(shouts(&mut app, 2), [(Kind::End, 2)]);
}

#[test]
fn a_hitch_is_clamped_to_the_longest_step() {
    let (mut app, walker) = game_with(CrowdPlugin::default().longest_step(std::time::Duration::from_millis(50)));
    let entity = spawn(&mut app, walker.playing("Walk"));
    set_frame_time(&mut app, 60_000);
    run(&mut app, 2);
    assert!((crowd(&app).playback(player(&app, entity)).unwrap().time() - 0.1).abs() < 1e-6);
}
