//! Characters that start, are replaced, disabled and despawned.

use crate::game::*;
use bevy::{ecs::entity_disabling::Disabled, prelude::*};
use bevy_throng::{
    Animated, Animation, Character, CharacterModel, CrowdEvent, CrowdSystems, Fired, Params, Stepping,
    throng::{Footstep, Kind, author::builtin},
};

/// The beginnings and ends of ranges. The built-in `Attack` has one, from 0.367 to 0.533 s.
fn ranges(app: &mut App, frames: u32) -> Vec<(Entity, Kind)> {
    let received = receive::<CrowdEvent>(app, frames).into_iter().map(|(_, it)| (it.entity, it.kind));
    received.filter(|(_, kind)| matches!(kind, Kind::Begin | Kind::End)).collect()
}

#[test]
fn despawning_or_restarting_a_character_frees_its_player_and_closes_its_range() {
    let (mut app, walker) = game();
    let [despawned, restarted] = [(); 2].map(|()| spawn(&mut app, walker.clone().playing("Attack")));
    assert_eq!(receive::<CrowdEvent>(&mut app, 4).len(), 2);
    app.world_mut().despawn(despawned);
    app.world_mut().entity_mut(restarted).insert(walker.playing("Idle"));
    assert_eq!(ranges(&mut app, 1), [(despawned, Kind::End), (restarted, Kind::End)]);
    assert_eq!(crowd(&app).len(), 1);
    assert_eq!(crowd(&app).playback(player(&app, restarted)).unwrap().clip_info().unwrap().name(), "Idle");

    // With its last handle goes the model.
    app.world_mut().despawn(restarted);
    run(&mut app, 3);
    assert_eq!(crowd(&app).models().count(), 0);
}

#[test]
fn one_that_takes_a_despawned_ones_slot_gets_none_of_its_messages() {
    for stepping in STEPPINGS {
        let (mut app, walker) = game_stepping(stepping);
        let attacking = walker.playing("Attack");
        let old = spawn(&mut app, attacking.clone());
        assert_eq!(ranges(&mut app, 4), [(old, Kind::Begin)]);
        let slot = player(&app, old).slot();
        app.world_mut().despawn(old);
        let new = spawn(&mut app, attacking);
        set_frame_time(&mut app, 30);
        assert_eq!(ranges(&mut app, 30), [(old, Kind::End), (new, Kind::Begin), (new, Kind::End)]);
        assert_eq!(player(&app, new).slot(), slot);
    }
}

#[test]
fn a_model_that_is_swapped_late_in_a_frame_or_between_steps_leaves_no_frame_without_a_player() {
    #[derive(Resource)]
    struct Swap(Entity, Character);
    fn swap(mut commands: Commands, swap: If<Res<Swap>>) {
        commands.entity(swap.0.0).insert(swap.1.clone());
        commands.remove_resource::<Swap>();
    }
    for stepping in STEPPINGS {
        let (mut app, walker) = game_stepping(stepping);
        app.add_systems(PostUpdate, swap.after(CrowdSystems::Start).after(CrowdSystems::Send));
        let other = app.world_mut().add_asset(CharacterModel::from_source(builtin::source()).unwrap());
        let entity = spawn(&mut app, walker.playing("Attack"));
        assert_eq!(ranges(&mut app, 4), [(entity, Kind::Begin)]);
        app.insert_resource(Swap(entity, Character::new(other).playing("Attack")));
        set_frame_time(&mut app, 30);
        let mut kinds = Vec::new();
        for _ in 0..30 {
            kinds.extend(ranges(&mut app, 1).into_iter().map(|(_, kind)| kind));
            assert!(crowd(&app).players().eq([player(&app, entity)]));
        }
        assert_eq!(kinds, [Kind::End, Kind::Begin, Kind::End]);
        assert_eq!(crowd(&app).model_of(player(&app, entity)).unwrap().name(), builtin::source().name);

        app.world_mut().entity_mut(entity).remove::<Character>();
        run(&mut app, 1);
        assert!(crowd(&app).is_empty() && app.world().get::<Animated>(entity).is_none());
    }
}

#[test]
fn a_new_character_waits_for_no_fixed_step() {
    let (mut app, walker) = game_stepping(Stepping::FixedUpdate);
    app.world_mut().resource_mut::<Time<Virtual>>().pause();
    let entity = spawn(&mut app, (walker, Params::default().with("speed", 2.0)));
    run(&mut app, 1);
    let (crowd, player) = (crowd(&app), player(&app, entity));
    assert_eq!(crowd.param(player, crowd.model_of(player).unwrap().param("speed").unwrap()).unwrap(), 2.0);
    assert_eq!(crowd.elapsed_ticks(), 0);
}

#[test]
fn one_that_is_despawned_as_it_starts_leaves_no_player() {
    fn despawn_all(mut commands: Commands, characters: Query<Entity, With<Character>>) {
        for entity in &characters {
            commands.entity(entity).despawn();
        }
    }
    let (mut app, walker) = game();
    // All commands then wait for the end of the schedule, and this system's come first.
    let settings = bevy::ecs::schedule::ScheduleBuildSettings { auto_insert_apply_deferred: false, ..default() };
    app.edit_schedule(PostUpdate, |schedule| _ = schedule.set_build_settings(settings.clone()));
    app.add_systems(PostUpdate, despawn_all.before(CrowdSystems::Start));
    run(&mut app, 1);
    spawn(&mut app, walker.clone());
    run(&mut app, 1);
    assert_eq!((crowd(&app).slot_count(), crowd(&app).len()), (1, 0));
}

#[test]
fn a_disabled_character_waits_in_silence_and_is_freed_when_it_is_despawned() {
    let (mut app, walker) = game();
    let all = [(); 3].map(|()| spawn(&mut app, walker.clone().playing("Walk")));
    let [pooled, paused, despawned] = all;
    assert_eq!(receive::<Fired<Footstep>>(&mut app, 2).len(), 3);
    let paused_player = player(&app, paused);
    app.world_mut().resource_mut::<Animation>().crowd.pause(paused_player).unwrap();
    for entity in all {
        app.world_mut().entity_mut(entity).insert(Disabled);
    }
    assert_eq!(receive::<Fired<Footstep>>(&mut app, 10), []);

    app.world_mut().despawn(despawned);
    assert_eq!(crowd(&app).len(), 2);
    for entity in [pooled, paused] {
        app.world_mut().entity_mut(entity).remove::<Disabled>();
    }
    // It goes on from 0.2 s, and its right foot lands at 0.5 s.
    let received = receive::<Fired<Footstep>>(&mut app, 5);
    assert_eq!(Vec::from_iter(received.iter().map(|(frame, it)| (*frame, it.entity))), [(3, pooled)]);
}

#[test]
fn a_parameter_that_a_reload_adds_gets_its_value() {
    let (mut app, walker) = game();
    let id = walker.model().id();
    let entity = spawn(&mut app, (walker, Params::default().with("mood", 0.5)));
    run(&mut app, 2);
    let reloaded = CharacterModel::from_source(builtin::walker_source().param("mood")).unwrap();
    let mood = reloaded.model().param("mood").unwrap();
    app.world_mut().resource_mut::<Assets<CharacterModel>>().insert(id, reloaded).unwrap();
    run(&mut app, 1);
    assert_eq!(crowd(&app).param(player(&app, entity), mood).unwrap(), 0.5);
}
