//! Records and payloads as messages, and a player's life.

use crate::game::*;
use bevy::prelude::*;
use bevy_throng::{
    AnimationEvent, Character, CharacterModel, CrowdApp, CrowdPlugin, Fired, Stepping,
    throng::{
        EventId, Foot, Footstep, Kind, Payload, Registry,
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
    let received = receive::<AnimationEvent>(&mut app, 15);
    let attack = crowd(&app).model("walker").unwrap().clip("Attack").ok();
    assert!(received.iter().all(|(_, it)| it.entity == entity && it.clip == attack));
    // The hit lasts from 0.367 to 0.533 s of 1.
    let hit = Some(EventId::new("Hit"));
    let received = Vec::from_iter(received.iter().map(|(frame, it)| (*frame, it.kind, it.name)));
    assert_eq!(received, [(4, Kind::Begin, hit), (6, Kind::End, hit), (10, Kind::Finished, None)]);
}

#[test]
fn despawning_or_restarting_a_character_frees_its_player_and_closes_its_range() {
    let (mut app, walker) = game();
    let [despawned, restarted] = [(); 2].map(|()| spawn(&mut app, walker.clone().playing("Attack")));
    assert_eq!(receive::<AnimationEvent>(&mut app, 4).len(), 2);
    app.world_mut().despawn(despawned);
    app.world_mut().entity_mut(restarted).insert(walker.playing("Idle"));
    let ends = receive::<AnimationEvent>(&mut app, 1).into_iter().filter(|(_, it)| it.kind == Kind::End);
    assert_eq!(Vec::from_iter(ends.map(|(_, it)| it.entity)), [despawned, restarted]);
    assert_eq!(crowd(&app).len(), 1);
    assert_eq!(crowd(&app).playback(player(&app, restarted)).unwrap().clip_info().unwrap().name(), "Idle");

    // With its last handle goes the model.
    app.world_mut().despawn(restarted);
    run(&mut app, 3);
    assert_eq!(crowd(&app).models().count(), 0);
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

#[test]
fn fixed_steps_send_each_footstep_once_whether_a_frame_holds_none_or_many() {
    for (milliseconds, frames) in [(7, 300), (210, 10)] {
        let (mut app, walker) = game_with(CrowdPlugin { stepping: Stepping::FixedUpdate, ..default() });
        set_frame_time(&mut app, milliseconds);
        spawn(&mut app, walker.playing("Walk"));
        let feet = receive::<Fired<Footstep>>(&mut app, frames).into_iter().map(|(_, it)| it.payload.foot);
        assert_eq!(Vec::from_iter(feet), [Foot::Left, Foot::Right, Foot::Left, Foot::Right, Foot::Left]);
    }
}

#[test]
fn a_hitch_is_clamped_to_the_longest_step() {
    let (mut app, walker) = game_with(CrowdPlugin { longest_step: std::time::Duration::from_millis(50), ..default() });
    let entity = spawn(&mut app, walker.playing("Walk"));
    set_frame_time(&mut app, 60_000);
    run(&mut app, 2);
    assert!((crowd(&app).playback(player(&app, entity)).unwrap().time() - 0.1).abs() < 1e-6);
}
