//! Root motion between steps, against what a step of a copy of the crowd gives.

use crate::counting;
use fastrand::Rng;
use throng::{
    Batch, Crowd, Error, EventQueue, Pacer, Play, Player, RootMotion, Ticks,
    author::builtin::{self, WALK_SPEED},
    glam::Vec3,
};

fn motion_ahead(crowd: &Crowd, players: &[Player], time: Ticks) -> Vec<RootMotion> {
    let mut motion = vec![RootMotion { translation: Vec3::NAN, turn: f32::NAN }; players.len()];
    assert_eq!(crowd.motion_ahead(Batch::of(players).ahead(time), &mut motion), Ok(players.len()));
    motion
}

#[test]
fn a_walker_is_ahead_by_its_speed_and_nowhere_at_the_step_itself() {
    let model = builtin::model();
    let mut crowd = Crowd::from(&model);
    let walker = [crowd.spawn(Play::looping(model.clip("Walk").unwrap()).speed(2.0).phase(0.9)).unwrap()];
    crowd.step(0.01, &mut EventQueue::new()).unwrap();
    assert_eq!(motion_ahead(&crowd, &walker, Ticks(0)), [RootMotion::default()]);
    let half_a_second = motion_ahead(&crowd, &walker, Ticks(18_000))[0];
    assert!(half_a_second.translation.distance(Vec3::Z * WALK_SPEED) < 1e-4, "{half_a_second:?}");
}

#[test]
fn motion_ahead_has_the_bits_of_the_step_through_blends_fades_finishes_and_commands() {
    let model = builtin::model();
    let speed = model.param("speed").unwrap();
    let mut rng = Rng::with_seed(1);
    let any_play = |rng: &mut Rng| {
        let clip = model.clip(["Idle", "Walk", "Run"][rng.usize(..3)]).unwrap();
        let blend = Play::looping(model.blend("Locomotion").unwrap());
        let play = [Play::looping(clip), Play::once(clip), Play::ping_pong(clip), blend, blend][rng.usize(..5)];
        play.phase(rng.f32()).speed([1.0, 2.5, -0.7][rng.usize(..3)]).mirrored(rng.bool())
    };
    let mut crowd = Crowd::from(&model);
    let mut players = crowd.spawn_many(Vec::from_iter((0..70).map(|_| any_play(&mut rng)))).unwrap();
    rng.shuffle(&mut players);
    let mut events = EventQueue::new();
    let mut stepped = Vec::new();
    let mut moved = 0;
    for frame in 0..40 {
        for &player in &players {
            match rng.u8(..40) {
                0 | 1 => crowd.play(player, any_play(&mut rng).fade(0.3)).unwrap(),
                2 => crowd.set_param(player, speed, rng.f32() * 4.0).unwrap(),
                3 => crowd.set_speed(player, rng.f32() * 2.0).unwrap(),
                4 => crowd.pause(player).unwrap(),
                5..=8 => crowd.resume(player).unwrap(),
                // Some players can't queue, or go on to that time. The others' travel is owed to the next step.
                9 => drop(crowd.queue(player, any_play(&mut rng).fade(0.1))),
                10 | 11 => drop(crowd.advance_to(player, rng.f32() * 0.7)),
                _ => {}
            }
        }
        let time = Ticks([0, 250, 1_800, 9_000, 100_000][frame % 5]);
        let checksum = crowd.checksum();
        let ahead = motion_ahead(&crowd, &players, time);
        assert_eq!(crowd.checksum(), checksum);
        crowd.clone().step_with_motion(time, &mut events, &mut stepped).unwrap();
        for (player, motion) in players.iter().zip(ahead) {
            assert_eq!(motion, stepped[player.slot()], "{player} in frame {frame}");
            moved += usize::from(motion != RootMotion::default());
        }
        crowd.step_with_motion(0.05, &mut events, &mut stepped).unwrap();
    }
    assert!(moved > 500, "{moved}");

    crowd.set_serial(true);
    let before = counting::allocations();
    crowd.motion_ahead(Batch::of(&players).ahead(0.7), &mut stepped).unwrap();
    assert_eq!(counting::allocations(), before);
}

#[test]
fn a_stale_player_or_a_pacer_is_an_error_and_nothing_is_written() {
    let model = builtin::model();
    let mut crowd = Crowd::from(&model);
    let players = crowd.spawn_many([Play::looping(model.clip("Run").unwrap()); 2]).unwrap();
    let mut motion = [RootMotion::default(); 2];
    let why = crowd.motion_ahead(Batch::of(&players).ahead(0.1).paced(&mut Pacer::new()), &mut motion).unwrap_err();
    assert!(why.to_string().contains("can't be paced"), "{why}");
    crowd.despawn(players[1]).unwrap();
    assert_eq!(crowd.motion_ahead(Batch::of(&players).ahead(0.1), &mut motion), Err(Error::StalePlayer(players[1])));
    assert_eq!(motion, [RootMotion::default(); 2]);
}
