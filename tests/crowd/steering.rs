//! Speeds and parameters that are set in every frame, which mostly leave a player asleep.

use crate::support::{Stage, clip, moving, range, source, with_feet};
use fastrand::Rng;
use throng::{
    Footstep, Mode, Play, Player, Ticks,
    author::{Axis, BlendSource, Condition, LayerSource, MachineSource, Mirror, State, Transition},
    glam::Vec3,
};

fn stage() -> Stage {
    let walk = with_feet(moving("Walk", 1.0, Vec3::Z, 0.3), Footstep::LEFT, &[0.1, 0.6]).event(range("Sway", 0.2, 0.8));
    let run = with_feet(moving("Run", 0.6, Vec3::new(0.5, 0.0, 2.0), 0.0), Footstep::RIGHT, &[0.0, 0.25]);
    let machine = MachineSource::new("Patrol")
        .state(State::blend("Out", "Line").speed(0.4))
        .state(State::blend("Back", "Plane").speed(-1.5))
        .state(State::clip("Wait", "Idle"))
        .transition(Transition::new("Out", "Back").when(Condition::Left(0.3)).fade(0.2))
        .transition(Transition::new("Back", "Wait").when(Condition::Laps(2)).fade(0.3).synced(true))
        .transition(Transition::new("Wait", "Out").when(Condition::above("x", 1.0)));
    let source = source([clip("Pose", 0.0, &[]), clip("Idle", 2.0, &[("Sigh", 1.0)]), walk, run])
        .mirror(Mirror::every_clip().axis(Axis::X))
        .layer(LayerSource::new("Arms"))
        .param("x")
        .param("y")
        .blend(BlendSource::line("Line", "x", [("Run", 2.0), ("Pose", -1.0), ("Idle", 0.0), ("Walk", 1.0)]))
        .blend(BlendSource::line("Gaits", "x", [("Run", 2.0), ("Idle", 0.0), ("Walk", 1.0)]))
        .blend(BlendSource::plane(
            "Plane",
            ["x", "y"],
            [("Idle", [0.0; 2]), ("Walk", [1.0, 1.0]), ("Run", [2.0, 0.0])],
        ));
    Stage::new(source.machine(machine))
}

fn random_play(stage: &Stage, rng: &mut Rng) -> Play {
    let mode = [Mode::Loop, Mode::Loop, Mode::Once, Mode::Laps(2), Mode::PingPong][rng.usize(..5)];
    let play = match rng.usize(..6) {
        0 => return Play::new(stage.model.machine("Patrol").unwrap()),
        1 => Play::new(stage.clip("Walk")),
        blend => Play::new(stage.model.blend(["Line", "Plane", "Gaits"][blend % 3]).unwrap()),
    };
    play.mode(mode).phase(rng.f32()).mirrored(rng.bool()).fade(rng.f32() * 0.5).synced(rng.u8(..4) == 0)
}

#[test]
fn steering_a_sleeping_player_is_the_same_as_waking_it() {
    let (mut stages, mut rng, mut records) = ([stage(), stage()], Rng::with_seed(1), 0);
    let plays: Vec<Play> = (0..70).map(|_| random_play(&stages[0], &mut rng)).collect();
    let [players, _]: [Vec<Player>; 2] = stages.each_mut().map(|stage| stage.crowd.spawn_many(plays.clone()).unwrap());
    let (arms, params) =
        (stages[0].model.layer("Arms").unwrap(), ["x", "y"].map(|name| stages[0].model.param(name).unwrap()));
    let mut values = vec![[1.0f32; 2]; players.len()];
    for frame in 0..300 {
        for (&player, values) in players.iter().zip(&mut values) {
            let (play, arms_play) =
                (random_play(&stages[0], &mut rng), Play::new(stages[0].model.blend("Gaits").unwrap()));
            let way = if player.slot() % 4 == 0 { -1.0 } else { 1.0 };
            let speed = way * [0.0, -1.0, 0.000_1].get(rng.usize(..100)).copied().unwrap_or(0.3 + 2.0 * rng.f32());
            *values = values.map(|value| (value + rng.f32() * 0.6 - 0.3).clamp(-1.2, 2.2));
            let command = rng.u8(..120);
            for (Stage { crowd, .. }, wakes) in stages.iter_mut().zip([false, true]) {
                // A paused player's speed is set the long way, and resuming wakes it.
                if wakes {
                    crowd.pause(player).unwrap();
                }
                crowd.set_speed(player, speed).unwrap();
                params.iter().zip(*values).for_each(|(&param, value)| crowd.set_param(player, param, value).unwrap());
                assert!((crowd.playback(player).unwrap().speed() - speed).abs() < 1e-4);
                match command {
                    0..3 => crowd.play(player, play).unwrap(),
                    3 => crowd.play((player, arms), arms_play).unwrap(),
                    4..12 => crowd.stop((player, arms)).unwrap(),
                    _ => {}
                }
                if wakes {
                    crowd.resume(player).unwrap();
                }
            }
        }
        let ticks = Ticks([600, 600, 600, 0, 1, 2_500][rng.usize(..6)]);
        let [asleep, woken] = stages.each_mut().map(|Stage { crowd, queue, .. }| {
            let (before, mut motion) = (crowd.checksum(), Vec::new());
            crowd.step_with_motion(ticks, queue, &mut motion).unwrap();
            (Vec::from_iter(queue.records().copied()), motion, before, crowd.checksum())
        });
        assert_eq!(asleep, woken, "frame {frame}");
        records += asleep.0.len();
    }
    assert!(records > 1_000, "{records}");
}

#[test]
fn a_one_shot_that_is_sped_up_or_slowed_finishes_on_time() {
    for (speed, ticks) in [(4.0, 4_500), (0.25, 72_000)] {
        let (mut stage, player) = Stage::solo(clip("A", 1.0, &[]), Play::once);
        stage.step(0.5);
        stage.crowd.set_speed(player, speed).unwrap();
        assert_eq!((stage.step(3.0), stage.ticks()), ("Finished A".to_owned(), vec![ticks]));
    }
}
