//! Blends, fades, mirroring, layers and the time offset.

use crate::{
    plain::{Pose, distance},
    rig::{BODY, CLIPS, TREE},
    scene::*,
};
use throng::{Crowd, Easing, EventQueue, Layer, Library, Mat3x4, Play, Simd, Transform, author::*, glam::Quat};

#[test]
fn blended_faded_mirrored_and_layered_poses_match_the_plain_model() {
    for players in [1, 2, 15, 17, 150] {
        Scene::mixed(&[&BODY], players).check();
    }
    Scene::mixed(&[&BODY, &TREE], 60).check();
}

#[test]
fn a_blend_takes_the_short_way_between_rotations_of_opposite_sign() {
    let turned = |name: &str, degrees: f32| {
        let turn = Quat::from_rotation_y(degrees.to_radians());
        ClipSource::keyed(name, [Channel::rotation("Only", [(0.0, turn), (1.0, turn)])])
    };
    let source =
        ModelSource::new("dial").joint(JointSource::new("Only")).clip(turned("A", 170.0)).clip(turned("B", -170.0));
    let model = source.blend(BlendSource::weights("Both", [("A", 1.0), ("B", 1.0)])).build().unwrap();
    let (mut crowd, mut out) = (Crowd::new(&Library::from(model.clone())), [Transform::IDENTITY]);
    let player = crowd.spawn(Play::looping(model.blend("Both").unwrap())).unwrap();
    crowd.local_transforms(player, &mut out).unwrap();
    assert!(out[0].rotation.y.abs() > 0.9999, "{out:?}");
}

#[test]
fn a_twice_interrupted_fade_never_jumps() {
    let mut scene = Scene::plain(&[&BODY], 0);
    let player = scene.crowd.spawn(Play::looping(BODY.clip(0))).unwrap();
    let mut last = skin(&scene.crowd, &[player]);
    let apart = distance(&last, &BODY.palette(&BODY.sample(1, 0.0)));
    assert!(apart > 0.5);
    for step in 0..120 {
        if let Some(clip) = [(5, 1), (25, 2), (40, 0)].iter().find(|(at, _)| *at == step).map(|(_, clip)| *clip) {
            scene.crowd.play(player, Play::looping(BODY.clip(clip)).fade(0.5)).unwrap();
            assert!(distance(&skin(&scene.crowd, &[player]), &last) < 1e-4, "the command at step {step} moved it");
        }
        scene.step(0.01);
        let pose = skin(&scene.crowd, &[player]);
        assert!(distance(&pose, &last) < apart / 10.0, "step {step}");
        last = pose;
    }
    assert!(distance(&last, &BODY.palette(&BODY.sample(0, 0.8))) < CLOSE);
}

#[test]
fn players_with_more_clips_than_a_vector_has_room_for_are_posed_alike() {
    let mut scene = Scene::plain(&[&BODY], 17);
    let blend = BODY.model.blend("Three").unwrap();
    for round in 0..5 {
        for (index, player) in scene.players.iter().enumerate() {
            for layer in [Layer::BASE, BODY.model.layer("Over").unwrap()] {
                let play = Play::looping(blend).phase((index + round) as f32 / 25.0).fade(1.0);
                scene.crowd.play((*player, layer), play).unwrap();
            }
        }
        scene.step(0.1);
    }
    assert_posed_as_if_alone(&mut scene);
}

fn assert_posed_as_if_alone(scene: &mut Scene<'_>) {
    let alone: Vec<_> = scene.players.iter().flat_map(|player| skin(&scene.crowd, &[*player])).collect();
    for simd in Simd::available() {
        scene.crowd.set_simd(simd).unwrap();
        assert!(distance(&skin(&scene.crowd, &scene.players), &alone) < ROUNDING, "{simd}");
    }
}

#[test]
fn players_that_share_all_their_clips_on_every_layer_are_posed_as_if_alone() {
    let mut scene = Scene::plain(&[&BODY], 41);
    let (blend, additive) = (BODY.model.blend("Three").unwrap(), BODY.model.clip("A1").unwrap());
    let [over, add] = ["Over", "Add"].map(|name| BODY.model.layer(name).unwrap());
    for (index, &player) in scene.players.iter().enumerate() {
        // The first and last stand at the clips' two ends.
        let phase = index as f32 / 40.0;
        scene.crowd.play(player, Play::once(blend).phase(phase).speed(0.0)).unwrap();
        scene
            .crowd
            .play((player, over), Play::looping(BODY.clip(2)).phase(phase).mirrored(true).fade(0.2 + phase))
            .unwrap();
        scene.crowd.play((player, add), Play::looping(additive).phase(1.0 - phase)).unwrap();
        scene.crowd.set_layer_weight((player, add), 0.1 + 0.9 * phase).unwrap();
    }
    scene.step(0.1);
    assert_posed_as_if_alone(&mut scene);
}

#[test]
fn hundreds_of_different_mixes_in_one_call_are_posed_as_if_alone() {
    let (mut scene, mut rng) = (Scene::plain(&[&BODY], 1_000), fastrand::Rng::with_seed(1));
    for _ in 0..4 {
        for &player in &scene.players {
            let play = Play::looping(BODY.clip(rng.usize(..CLIPS))).mirrored(rng.bool());
            scene.crowd.play(player, play.phase(rng.f32()).fade(1.0)).unwrap();
        }
        scene.step(0.1);
    }
    assert_posed_as_if_alone(&mut scene);
}

#[test]
fn the_time_offset_follows_seams_turns_ends_and_fades() {
    let (mut crowd, clip) = (Scene::plain(&[&BODY], 0).crowd, BODY.clip(1));
    let plays = [
        Play::looping(clip),
        Play::looping(clip).speed(-4.0),
        Play::ping_pong(clip),
        Play::once(clip),
        Play::looping(clip),
    ];
    let mut players = crowd.spawn_many(plays.map(|play| play.starting_at(0.9))).unwrap();
    crowd.pause(players[4]).unwrap();
    for (fade, easing) in [(0.6, Easing::Linear), (0.6, Easing::In), (0.2, Easing::Linear)] {
        players.push(crowd.spawn(Play::looping(clip).starting_at(0.9)).unwrap());
        crowd.play(players[players.len() - 1], Play::looping(BODY.clip(2)).fade(fade).easing(easing)).unwrap();
    }
    let fading = |weight: f32| Pose::blend(&[(BODY.sample(1, 0.2), 1.0 - weight), (BODY.sample(2, 0.3), weight)]);
    let poses =
        [0.2, 0.7, 0.8, 1.0, 0.9].map(|time| BODY.sample(1, time)).into_iter().chain([0.5, 0.25, 1.0].map(fading));
    let expected: Vec<Mat3x4> = poses.flat_map(|pose| BODY.palette(&pose)).collect();

    let before = crowd.checksum();
    assert!(distance(&skin_ahead(&crowd, &players, 0.3), &expected) < CLOSE);
    assert_eq!(crowd.checksum(), before);
    crowd.step(0.3, &mut EventQueue::new()).unwrap();
    assert!(distance(&skin(&crowd, &players), &expected) < CLOSE);
}

#[test]
fn posing_ahead_shows_what_a_step_of_that_length_would() {
    let mut scene = Scene::mixed(&[&BODY, &TREE], 40);
    for seconds in [0.05, 0.4, 2.75] {
        let ahead = skin_ahead(&scene.crowd, &scene.players, seconds);
        scene.step(seconds);
        assert!(distance(&ahead, &skin(&scene.crowd, &scene.players)) < 1e-4, "{seconds} s");
    }
}
