//! Root motion, across laps, reversals, blends, fades and mirroring.

use crate::support::{Stage, moving, source, with_feet};
use std::f32::consts::FRAC_PI_2;
use throng::{
    Footstep, Play, RootMotion, Ticks,
    author::{Axis, BlendSource, Channel, ClipSource, LayerSource, Mirror, RootMotionSource},
    glam::Vec3,
};

fn forward() -> ClipSource {
    moving("A", 1.0, 2.0 * Vec3::Z, 0.0)
}

#[track_caller]
fn assert_moved(motion: RootMotion, [x, z]: [f32; 2], turn: f32) {
    let close = motion.translation.abs_diff_eq(Vec3::new(x, 0.0, z), 2e-3) && (motion.turn - turn).abs() < 1e-3;
    assert!(close, "{motion:?}");
}

#[test]
fn root_motion_adds_up_across_seams() {
    for (step, speed, metres) in [(0.2, 1.0, 0.4), (2.2, 1.0, 4.4), (2.2, -1.0, -4.4), (0.0, 1.0, 0.0)] {
        let (mut stage, player) = Stage::solo(forward(), |a| Play::looping(a).starting_at(0.9).speed(speed));
        (0..3).for_each(|_| assert_moved(stage.motion(player, step), [0.0, metres], 0.0));
    }
}

#[test]
fn a_ping_pong_round_trip_goes_nowhere() {
    let (mut stage, player) = Stage::solo(forward(), |a| Play::ping_pong(a).starting_at(0.9));
    assert_moved(stage.motion(player, 2.0), [0.0, 0.0], 0.0);
    assert_moved(stage.motion(player, 0.6), [0.0, -0.8], 0.0);
}

#[test]
fn a_one_shot_stops_moving_when_it_finishes() {
    let (mut stage, player) = Stage::solo(forward(), |a| Play::once(a).starting_at(0.5));
    assert_moved(stage.motion(player, 3.0), [0.0, 1.0], 0.0);
    assert_eq!(stage.motion(player, 3.0), RootMotion::default());
}

#[test]
fn a_quarter_turn_is_a_quarter_turn_in_steps_of_any_size() {
    // Each lap goes 2 m and then faces a quarter turn to the left, so laps walk round a square.
    for (laps, corner) in [(1, [0.0, 2.0]), (2, [2.0, 2.0]), (3, [2.0, 0.0]), (4, [0.0, 0.0]), (-1, [2.0, 0.0])] {
        for steps in [1, 3, 144, 1_000] {
            let clip = moving("A", 1.0, 2.0 * Vec3::Z, FRAC_PI_2);
            let (mut stage, player) = Stage::solo(clip, |a| Play::looping(a).speed(laps as f32));
            let mut total = RootMotion::default();
            for _ in 0..steps {
                stage.motion(player, Ticks(36_000 / steps)).apply(&mut total.translation, &mut total.turn);
            }
            assert_moved(total, corner, laps as f32 * FRAC_PI_2);
        }
    }
}

#[test]
fn seek_does_not_move_the_root_and_advance_to_does() {
    let (mut stage, player) = Stage::solo(forward(), Play::looping);
    stage.crowd.seek(player, 0.5).unwrap();
    assert_moved(stage.motion(player, 0.1), [0.0, 0.2], 0.0);
    stage.crowd.advance_to(player, 0.1).unwrap();
    assert_moved(stage.motion(player, 0.1), [0.0, 1.2], 0.0);
    stage.crowd.pause(player).unwrap();
    assert_eq!(stage.motion(player, 0.1), RootMotion::default());
}

#[test]
fn a_blend_moves_by_the_weighted_strides_in_the_weighted_time() {
    let blend = BlendSource::weights("Move", [("A", 1.0), ("B", 1.0)]);
    let mut stage = Stage::new(source([forward(), moving("B", 0.5, 4.0 * Vec3::Z, 0.0)]).blend(blend));
    let player = stage.spawn(stage.model.blend("Move").unwrap());
    assert_moved(stage.motion(player, 1.5), [0.0, 6.0], 0.0);
}

#[test]
fn a_follower_covers_its_own_uneven_ground_between_shared_footfalls() {
    // The follower's root stands until 0.2 s of each 0.8 s cycle, goes 1 m by 0.5 s, and 3 m more by the cycle's end.
    let ground = |time: f64| {
        let within = time.rem_euclid(0.8);
        4.0 * (time / 0.8).floor() + ((within - 0.2) / 0.3).clamp(0.0, 1.0) + 3.0 * ((within - 0.5) / 0.3).max(0.0)
    };
    // The leader's left foot falls at 0.1 s and its right at 0.4 s of 1 s; the follower's at 0.7 s and 1.1 s.
    let following = |time: f64| {
        let (laps, within) = ((time - 0.1).floor(), (time - 0.1).rem_euclid(1.0));
        0.7 + 0.8 * laps + 0.4 * (within / 0.3).min(1.0) + 0.4 * ((within - 0.3) / 0.7).max(0.0)
    };
    for (cycles, speed) in [(1, 1.0), (1, -1.0), (2, 1.0), (2, -1.0)] {
        let times = |within: &'static [f64]| {
            (0..cycles).flat_map(move |lap| within.iter().map(move |time| time + 0.8 * f64::from(lap)))
        };
        let keys = times(&[0.2, 0.5, 0.8]).map(|time| (time, Vec3::X * ground(time) as f32));
        let follower =
            ClipSource::keyed("B", [Channel::translation("Root", [(0.0, Vec3::ZERO)].into_iter().chain(keys))]);
        let follower = follower.root_motion(RootMotionSource::ground().joint("Root"));
        let clips = [
            with_feet(forward(), Footstep::LEFT, &[0.1, 0.4]),
            with_feet(follower, Footstep::RIGHT, &Vec::from_iter(times(&[0.3, 0.7]))),
        ];
        let mut stage = Stage::new(source(clips).blend(BlendSource::weights("Move", [("A", 0.75), ("B", 0.25)])));
        let player = stage.spawn(Play::new(stage.model.blend("Move").unwrap()).starting_at(0.5).speed(speed));
        let mut from = 0.5;
        for ticks in [600, 1_000, 50, 9_000].repeat(12) {
            let motion = stage.motion(player, Ticks(ticks));
            let to = stage.playback(player).laps() as f64 + stage.playback(player).time();
            let expected = [0.25 * (ground(following(to)) - ground(following(from))), 0.75 * 2.0 * (to - from)];
            assert_moved(motion, expected.map(|metres| metres as f32), 0.0);
            from = to;
        }
        assert!(from.abs() > 2.5);
    }
}

#[test]
fn a_fade_weighs_both_clips_in_steps_of_any_size() {
    for steps in [1, 7, 144] {
        let mut stage = Stage::of([forward(), moving("B", 1.0, 4.0 * Vec3::X, 0.0)]);
        let (player, mut total) = (stage.spawn(stage.clip("A")), RootMotion::default());
        stage.crowd.play(player, Play::new(stage.clip("B")).fade(1.0)).unwrap();
        (0..steps)
            .for_each(|_| stage.motion(player, 2.0 / f64::from(steps)).apply(&mut total.translation, &mut total.turn));
        assert_moved(total, [2.0 + 4.0, 1.0], 0.0);
    }
}

#[test]
fn a_mirrored_clip_veers_and_turns_the_other_way() {
    let clip = moving("A", 1.0, Vec3::new(1.0, 0.0, 2.0), 0.5);
    let mut stage = Stage::new(source([clip]).mirror(Mirror::every_clip().axis(Axis::X)));
    let player = stage.spawn(Play::new(stage.clip("A")).mirrored(true));
    assert_moved(stage.motion(player, 1.0), [-1.0, 2.0], -0.5);
}

#[test]
fn only_the_base_layer_of_a_live_player_moves_the_root() {
    let mut stage = Stage::new(source([forward()]).layer(LayerSource::new("Arms")));
    let player = stage.spawn(stage.clip("A"));
    stage.crowd.play((player, stage.model.layer("Arms").unwrap()), Play::new(stage.clip("A")).speed(3.0)).unwrap();
    let mut motion = Vec::new();
    stage.crowd.step_with_motion(0.5, &mut stage.queue, &mut motion).unwrap();
    assert_moved(motion[0], [0.0, 1.0], 0.0);
    stage.crowd.advance_to(player, 0.9).unwrap();
    stage.crowd.despawn(player).unwrap();
    stage.crowd.step_with_motion(0.5, &mut stage.queue, &mut motion).unwrap();
    assert_eq!(motion, [RootMotion::default()]);
}

#[test]
fn a_frame_late_in_a_long_clip_moves_as_finely_as_an_early_one() {
    // Six hours at 2 m/s end 43 km out, where neighbouring `f32`s are 4 mm apart.
    let long = |name| moving(name, 21_600.0, 43_200.0 * Vec3::Z, 0.0);
    let blend = BlendSource::line("Both", "x", [("A", -1.0), ("B", 1.0)]);
    let model = source([long("A"), long("B")]).param("x").blend(blend).build().unwrap();
    for play in [Play::looping(model.clip("A").unwrap()), Play::new(model.blend("Both").unwrap())] {
        let mut crowd = throng::Crowd::from(&model);
        crowd.spawn(play.phase(0.99)).unwrap();
        let mut motion = Vec::new();
        for _ in 0..200 {
            crowd.step_with_motion(Ticks(600), &mut throng::EventQueue::new(), &mut motion).unwrap();
            assert!((motion[0].translation.z - 2.0 / 60.0).abs() < 1e-5, "{motion:?}");
        }
    }
}
