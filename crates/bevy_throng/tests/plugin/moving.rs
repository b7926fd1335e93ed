//! Root motion, velocities, parameters and detail.

use crate::game::*;
use bevy::prelude::*;
use bevy_throng::{
    Character, CharacterModel, Movement, Params, ReduceBeyond, Socket, Stepping, Velocity,
    throng::{
        Detail,
        author::builtin::{self, WALK_SPEED},
    },
};
use std::f32::consts::FRAC_PI_2;

fn speed_param(app: &App, entity: Entity) -> f32 {
    let player = player(app, entity);
    crowd(app).param(player, crowd(app).model_of(player).unwrap().param("speed").unwrap()).unwrap()
}

#[test]
fn root_motion_moves_those_that_ask_in_their_own_frame_and_scale() {
    let (mut app, walker) = game();
    let walking = walker.playing("Walk");
    let turned = Transform::from_rotation(Quat::from_rotation_y(FRAC_PI_2)).with_scale(Vec3::splat(2.0));
    let plain = spawn(&mut app, (walking.clone(), Movement::RootMotion));
    let giant = spawn(&mut app, (walking.clone(), Movement::RootMotion, turned));
    let still = spawn(&mut app, walking);
    run(&mut app, 10);
    assert_near(place(&app, plain).translation(), Vec3::Z * WALK_SPEED, 1e-3);
    assert_near(place(&app, giant).translation(), Vec3::X * 2.0 * WALK_SPEED, 1e-3);
    assert_eq!(place(&app, still).translation(), Vec3::ZERO);
}

#[test]
fn a_velocity_sets_the_gait_and_the_heading_and_the_feet_keep_pace() {
    let (mut app, walker) = game();
    let velocities = [Vec3::new(-0.9, 0.0, 0.0), Vec3::new(0.0, 0.0, -2.5), Vec3::new(1.0, 0.0, 1.0)];
    let movements = [Movement::Velocity, Movement::RootMotion];
    let all = velocities.map(|it| movements.map(|movement| spawn(&mut app, (walker.clone(), Velocity(it), movement))));
    let unmoved = spawn(&mut app, (walker, Velocity(Vec3::X)));
    run(&mut app, 20);
    for (velocity, [by_velocity, by_root]) in velocities.into_iter().zip(all) {
        assert_near(place(&app, by_velocity).translation(), 2.0 * velocity, 1e-3);
        assert_near(place(&app, by_root).translation(), 2.0 * velocity, 0.1);
        assert_near(place(&app, by_velocity).rotation() * Vec3::Z, velocity.normalize(), 1e-3);
        assert!((speed_param(&app, by_velocity) - velocity.length()).abs() < 1e-3);
    }
    assert_eq!(place(&app, unmoved).translation(), Vec3::ZERO);
}

#[test]
fn the_feet_keep_pace_at_any_scale_and_a_change_of_scale_keeps_the_velocity() {
    let (mut app, walker) = game();
    let giant = (walker, Velocity(Vec3::X * 2.0), Transform::from_scale(Vec3::splat(2.0)));
    let both = [Movement::Velocity, Movement::RootMotion].map(|movement| spawn(&mut app, (giant.clone(), movement)));
    run(&mut app, 10);
    assert!((speed_param(&app, both[0]) - 1.0).abs() < 1e-3);
    for entity in both {
        app.world_mut().get_mut::<Transform>(entity).unwrap().scale = Vec3::ONE;
    }
    run(&mut app, 10);
    assert!((speed_param(&app, both[0]) - 2.0).abs() < 1e-3);
    assert_near(place(&app, both[0]).translation(), Vec3::X * 4.0, 1e-3);
    assert_near(place(&app, both[1]).translation(), Vec3::X * 4.0, 0.1);
}

#[test]
fn a_character_turns_gradually_from_wherever_the_game_has_turned_it() {
    let (mut app, walker) = game();
    let no_blend = Character::new(app.world_mut().add_asset(CharacterModel::from_source(builtin::source()).unwrap()));
    let both = [walker, no_blend].map(|character| spawn(&mut app, (character, Velocity::default())));
    run(&mut app, 2);
    for entity in both {
        let facing_x = Transform::from_rotation(Quat::from_rotation_y(FRAC_PI_2));
        app.world_mut().entity_mut(entity).insert((facing_x, Velocity(Vec3::Z)));
    }
    run(&mut app, 1);
    // At one turn a second, a frame takes 36° off the 90°.
    for entity in both {
        let expected = Quat::from_rotation_y(54f32.to_radians()) * Vec3::Z;
        assert_near(place(&app, entity).rotation() * Vec3::Z, expected, 0.01);
    }
}

#[test]
fn one_characters_bad_values_are_logged_once_and_hold_up_no_other() {
    let (mut app, walker) = game();
    let lost = spawn(&mut app, (walker.clone(), Velocity(Vec3::NAN), Movement::Velocity));
    let walking = spawn(&mut app, (walker.clone(), Velocity(Vec3::X), Movement::Velocity));
    spawn(&mut app, (walker.clone(), Params::default().with("speed", f32::NAN).with("sped", 1.0)));
    spawn(&mut app, (walker.clone(), Velocity(Vec3::ZERO), Transform::from_rotation(Quat::NAN)));
    let set = spawn(&mut app, (walker.clone(), Params::default().with("speed", 2.0)));
    let misspelt = spawn(&mut app, walker.playing("Wlak"));
    run(&mut app, 10);
    assert_eq!(place(&app, lost).translation(), Vec3::ZERO);
    assert_near(place(&app, walking).translation(), Vec3::X, 1e-3);
    assert_eq!(speed_param(&app, set), 2.0);
    assert_eq!(crowd(&app).playback(player(&app, misspelt)).unwrap().clip(), None);
    for text in [
        "Velocity is not finite",
        "rotation is not finite",
        "\"speed\" is NaN",
        "\"sped\"; did you mean \"speed\"",
        "\"Wlak\"; did you mean",
    ] {
        assert_eq!(times_logged(text), 1, "{text}");
    }

    app.world_mut().get_mut::<Params>(set).unwrap().set("speed", 3.0);
    run(&mut app, 1);
    assert_eq!(speed_param(&app, set), 3.0);
}

#[test]
fn between_fixed_steps_places_and_poses_are_those_of_a_crowd_that_steps_in_every_frame() {
    let mut games = [Stepping::Update, Stepping::FixedUpdate].map(|stepping| {
        let (mut app, walker) = game_stepping(stepping);
        // The first fixed step starts the characters, and covers the time since they were spawned.
        let by_root = spawn(&mut app, (walker.clone().playing("Walk"), Movement::RootMotion));
        let by_velocity = spawn(&mut app, (walker, Velocity(Vec3::X), Movement::Velocity));
        let hand = spawn(&mut app, (Socket::new("RightHand"), ChildOf(by_root)));
        run(&mut app, 1);
        set_frame_time(&mut app, 30);
        (app, [by_root, by_velocity, hand])
    });
    for _ in 0..20 {
        let [smooth, fixed] = games.each_mut().map(|(app, entities)| {
            app.update();
            entities.map(|entity| place(app, entity).translation())
        });
        for (smooth, fixed) in smooth.into_iter().zip(fixed) {
            assert_near(fixed, smooth, 1e-3);
        }
    }
    let (fixed, [by_root, ..]) = &games[1];
    assert_near(place(fixed, *by_root).translation(), Vec3::Z * 0.7 * WALK_SPEED, 1e-3);
}

#[test]
fn between_fixed_steps_a_character_turns_and_moves_evenly_into_the_next() {
    let (mut app, walker) = game_stepping(Stepping::FixedUpdate);
    let no_blend = Character::new(app.world_mut().add_asset(CharacterModel::from_source(builtin::source()).unwrap()));
    let both = [walker, no_blend].map(|it| spawn(&mut app, (it, Velocity::default(), Movement::Velocity)));
    run(&mut app, 1);
    for entity in both {
        app.world_mut().entity_mut(entity).insert(Velocity(Vec3::new(1.0, 0.0, -1.0)));
    }
    run(&mut app, 1);
    set_frame_time(&mut app, 20);
    for frame in 1..=12 {
        let before = both.map(|entity| place(&app, entity).translation());
        app.update();
        // They turn by 360° a second, and no frame takes them much further than their speed does.
        let heading = Quat::from_rotation_y((36.0 + 7.2 * frame as f32).to_radians());
        for (entity, before) in both.into_iter().zip(before) {
            assert_near(place(&app, entity).rotation() * Vec3::Z, heading * Vec3::Z, 0.01);
            assert!((0.01..0.03).contains(&place(&app, entity).translation().distance(before)));
        }
    }
}

#[test]
fn a_turn_that_the_game_makes_between_fixed_steps_is_drawn_at_once() {
    let (mut app, walker) = game_stepping(Stepping::FixedUpdate);
    let entity = spawn(&mut app, (walker, Velocity(Vec3::Z)));
    run(&mut app, 2);
    set_frame_time(&mut app, 20);
    app.world_mut().get_mut::<Transform>(entity).unwrap().rotation = Quat::from_rotation_y(FRAC_PI_2);
    app.update();
    // In 20 ms it has turned back by 7.2°.
    let expected = Quat::from_rotation_y(82.8f32.to_radians()) * Vec3::Z;
    assert_near(place(&app, entity).rotation() * Vec3::Z, expected, 0.01);
}

#[test]
fn what_is_drawn_between_fixed_steps_neither_adds_up_nor_jitters_in_a_pause() {
    let (mut app, walker) = game_stepping(Stepping::FixedUpdate);
    pause_with_resource(&mut app);
    let entity = spawn(&mut app, (walker.playing("Walk"), Movement::RootMotion));
    app.add_systems(Last, |mut character: Single<&mut Transform, With<Character>>| character.scale.y += 0.01);
    set_frame_time(&mut app, 25);
    run(&mut app, 42);
    assert_near(place(&app, entity).translation(), Vec3::Z * 1.05 * WALK_SPEED, 1e-3);
    app.insert_resource(Paused);
    run(&mut app, 1);
    for _ in 0..6 {
        app.update();
        assert_near(place(&app, entity).translation(), Vec3::Z * 1.1 * WALK_SPEED, 1e-3);
    }
}

#[test]
fn detail_follows_the_distance_to_the_nearest_camera() {
    let (mut app, walker) = game();
    let at = |x| Transform::from_xyz(x, 0.0, 0.0);
    let all = [5.0, 50.0, 95.0].map(|x| spawn(&mut app, (walker.clone(), at(x), ReduceBeyond(10.0))));
    let details = |app: &mut App| {
        app.update();
        all.map(|entity| crowd(app).detail(player(app, entity)).unwrap())
    };
    spawn(&mut app, Camera3d::default());
    assert_eq!(details(&mut app), [Detail::FULL, Detail::REDUCED, Detail::REDUCED]);
    spawn(&mut app, (Camera3d::default(), at(100.0)));
    assert_eq!(details(&mut app), [Detail::FULL, Detail::REDUCED, Detail::FULL]);
    app.world_mut().entity_mut(all[1]).remove::<ReduceBeyond>();
    assert_eq!(details(&mut app), [Detail::FULL; 3]);
}
