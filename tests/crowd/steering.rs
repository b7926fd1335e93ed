//! Speeds and parameters that are set in every frame, which mostly leave a player asleep.

use crate::support::{Stage, clip, moving, range, source, with_feet};
use fastrand::Rng;
use throng::{
    Batch, Crowd, EventQueue, Footstep, Listener, Mat3x4, Mode, Model, Play, Player, Snapshot, Ticks,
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
                // Resuming applies the speed to the player's loaded layers, and has the next step wake it.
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

/// Clips of no length, one tick and a day, markers on one tick, and a blend of as many clips as can be.
fn awkward_model(name: &str) -> Model {
    const TICK: f64 = 1.0 / 36_000.0;
    let feet = |name, seconds, times: &[f64]| {
        // The root's height is left in the pose, where it shows each clip's time and weight.
        with_feet(moving(name, seconds, Vec3::new(0.0, 1.0 + seconds as f32, 1.0), 0.3), Footstep::LEFT, times)
    };
    let clips = [
        clip("Pose", 0.0, &[("Snap", 0.0)]),
        moving("Blink", TICK, Vec3::X, 0.0),
        with_feet(clip("Day", 86_400.0, &[]), Footstep::RIGHT, &[0.0, 50_000.0]),
        feet("Twitch", 2.0 * TICK, &[0.0, TICK]),
        feet("Hop", 0.5, &[0.2, 0.2, 0.3, 0.3]),
        feet("Limp", 0.7, &[0.7 - TICK, 0.7]),
        feet("Walk", 1.0, &[0.1, 0.6]).event(range("Sway", 0.2, 0.8)),
        feet("Run", 0.6, &[0.0, 0.1, 0.3, 0.4]),
    ];
    let line = |name, clips: &[&'static str]| {
        BlendSource::line(name, "x", (0..).zip(clips).map(|(at, &clip)| (clip, 2.0 * at as f32 / clips.len() as f32)))
    };
    let machine = MachineSource::new("Patrol")
        .state(State::blend("Out", "Together").speed(0.4))
        .state(State::blend("Back", "Apart").speed(-1.5))
        .state(State::empty("Wait"))
        .transition(
            Transition::new("Out", "Back").when(Condition::Left(0.1)).when(Condition::above("x", 1.2)).fade(0.2),
        )
        .transition(Transition::new("Back", "Wait").when(Condition::Laps(2)).fade(0.3))
        .transition(Transition::new("Wait", "Out").when(Condition::below("x", 1.0)));
    let mut source = source(clips)
        .mirror(Mirror::every_clip().axis(Axis::X))
        .layer(LayerSource::new("Arms"))
        .param("x")
        .blend(line("Together", &["Blink", "Twitch", "Limp", "Walk", "Day"]))
        .blend(line("Apart", &["Pose", "Walk", "Run", "Limp"]))
        .blend(line("Unmatched", &["Hop", "Walk", "Pose", "Day"]))
        .blend(line("Wide", &["Walk", "Limp", "Twitch", "Blink"].repeat(16)))
        .machine(machine);
    source.name = name.to_owned();
    source.build().unwrap()
}

fn awkward_play(model: &Model, rng: &mut Rng) -> Play {
    let play = match rng.usize(..7) {
        0 => return Play::new(model.machine("Patrol").unwrap()),
        1 | 2 => Play::new(model.clip_at(rng.usize(..8)).unwrap()),
        blend => Play::new(model.blend(["Together", "Apart", "Unmatched", "Wide"][blend % 4]).unwrap()),
    };
    let mode = [Mode::Loop, Mode::Loop, Mode::Once, Mode::Laps(3), Mode::PingPong][rng.usize(..5)];
    play.mode(mode).phase(rng.f32()).mirrored(rng.bool()).fade((rng.f32() - 0.5).max(0.0)).synced(rng.u8(..4) == 0)
}

/// Steers `player`, or seldom does something else to it.
fn disturb(crowd: &mut Crowd, player: &mut Player, model: &Model, rng: &mut Rng) {
    let (play, arms) = (awkward_play(model, rng), (*player, model.layer("Arms").unwrap()));
    let speed = [0.0, -1.0, 0.000_1, 1_000.0].get(rng.usize(..60)).copied().unwrap_or(0.3 + 2.0 * rng.f32());
    // A seek or a queue may be refused, and is then refused for both crowds.
    let _ = match rng.u8(..80) {
        0 | 1 => crowd.play(*player, play),
        2 => crowd.queue(*player, play),
        3 => crowd.play(arms, play),
        4..7 => crowd.stop(arms),
        7 => crowd.pause(*player),
        8..12 => crowd.resume(*player),
        12 => crowd.seek(*player, 0.0),
        13 => crowd.advance_to(*player, 0.2),
        14 => crowd.set_listener(*player, [Listener::NOTHING, Listener::EVERYTHING][rng.usize(..3).min(1)]),
        15 => crowd.despawn(*player).map(|()| *player = crowd.spawn(play).unwrap()),
        16..40 => crowd.set_speed(*player, speed),
        40..64 => crowd.set_param(*player, model.param("x").unwrap(), rng.f32() * 2.2 - 0.1),
        _ => Ok(()),
    };
}

#[test]
fn a_sleeping_player_does_what_a_restored_one_does_whatever_comes_before_the_step() {
    let (model, other, mut records) = (awkward_model("test"), awkward_model("other"), 0);
    for seed in crate::random::harness::seeds(2) {
        let (mut rng, mut crowd, mut snapshot) = (Rng::with_seed(seed), Crowd::from(&other), Snapshot::new());
        crowd.add_model(&model).unwrap();
        let mut players = crowd.spawn_many((0..20).map(|_| awkward_play(&model, &mut rng))).unwrap();
        let mut restored = crowd.clone();
        for frame in 0..120 {
            for _ in 0..3 {
                players.iter_mut().for_each(|player| disturb(&mut crowd, player, &model, &mut rng));
            }
            match rng.u8(..40) {
                0 => crowd.replace_model(&model).unwrap(),
                1 => crowd.remove_model(other.id()).or_else(|_| crowd.add_model(&other)).unwrap(),
                _ => {}
            }
            // Bytes hold no clocks or alarms, and every player that comes from them is woken.
            crowd.save(&mut snapshot);
            let Ok(bytes) = snapshot.to_bytes() else {
                crowd.step(Ticks(0), &mut EventQueue::new()).unwrap();
                continue;
            };
            restored.restore_bytes(&bytes).unwrap();
            crowd.restore(&snapshot).unwrap();
            // Two of the longest steps take the deadlines past 32 bits.
            let ticks = [0, 1, 1, 2_500, 2_500, Ticks::MAX.0].get(rng.usize(..20)).map_or(Ticks(600), |&t| Ticks(t));
            let [asleep, woken] = [&mut crowd, &mut restored].map(|crowd| {
                let (mut queue, mut motion, mut roots) = (EventQueue::new(), Vec::new(), [[Mat3x4::IDENTITY; 20]; 3]);
                queue.set_limit(1_000);
                crowd.sockets(Batch::of(&players).ahead(ticks), 0, &mut roots[0]).unwrap();
                crowd.step_with_motion(ticks, &mut queue, &mut motion).unwrap();
                crowd.sockets(&players, 0, &mut roots[1]).unwrap();
                crowd.sockets(Batch::of(&players).ahead(Ticks(300)), 0, &mut roots[2]).unwrap();
                // A step of no ticks takes the transitions that commands have made due; the present pose doesn't.
                assert!(ticks == Ticks(0) || roots[0] == roots[1], "seed {seed}, frame {frame}");
                let bits = bytemuck::cast_slice::<_, u32>(&motion).to_vec();
                (Vec::from_iter(queue.records().copied()), bits, roots, crowd.checksum())
            });
            assert_eq!(asleep, woken, "seed {seed}, frame {frame}");
            records += asleep.0.len();
        }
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
