//! Locomotion blends keep the rules of the step, and travel at their parameters whatever their clips' cycles are.

use super::{
    harness::{assert_same, check_against_reference, check_rapid_fades, edited, on_every_back_end, pools, seeds},
    run::{Hearing, Setup, run},
    script::Script,
    steering,
    world::{BLENDS, World, clip_source, gait, pick},
};
use crate::support::{Stage, clip, range, source};
use fastrand::Rng;
use std::f32::consts::TAU;
use throng::{
    Footstep, Kind, Play, Simd, Ticks,
    author::{Axis, BlendShape, BlendSource, Mirror, ModelSource},
    glam::{Vec2, Vec3Swizzles},
};

/// For each seed: random commands, and a crowd that is steered on each blend in turn.
fn for_each_script(count: u64, check: impl Fn(u64, &str, &World, &Script)) {
    for seed in seeds(count) {
        let world = World::walking(seed);
        check(seed, &format!("seed {seed}, random"), &world, &Script::random(&world, seed));
        check(seed, &format!("seed {seed}, steered"), &world, &steering::script(&world, seed));
    }
}

#[test]
fn random_commands_do_what_the_reference_does() {
    for seed in seeds(30) {
        let world = World::walking(seed);
        let script = Script::random(&world, seed);
        check_against_reference(seed, &world, &script, [run(&world, &script, Setup::plain())]);
    }
}

#[test]
fn every_back_end_does_what_the_reference_does_in_whole_steps_and_split_ones() {
    for_each_script(BLENDS as u64, |seed, what, world, script| {
        let runs = on_every_back_end(world, script);
        for frames in &runs[1..] {
            assert_same(frames, &runs[0], what);
        }
        let without_motion = |frames| edited(frames, |frame| frame.motion.clear());
        let split = run(world, script, Setup { split: true, motion: false, ..Setup::plain() });
        assert_same(&without_motion(split), &without_motion(runs[0].clone()), what);
        check_against_reference(seed, world, script, runs);
    });
}

#[test]
fn rapid_fades_and_hitches_do_what_the_reference_does_and_keep_to_any_limit() {
    for seed in seeds(4) {
        check_rapid_fades(seed, &World::walking(seed));
    }
}

#[test]
fn a_restored_crowd_goes_on_as_if_nothing_had_happened() {
    for_each_script(BLENDS as u64, |_, what, world, script| {
        let restored = run(world, script, Setup { snapshots: true, ..Setup::plain() });
        assert_same(&restored, &run(world, script, Setup::plain()), what);
    });
}

#[test]
fn muting_changes_only_the_queue() {
    for_each_script(2, |_, what, world, script| {
        let with =
            |hearing| edited(run(world, script, Setup { hearing, ..Setup::plain() }), |frame| frame.lines.clear());
        assert_same(&with(Hearing::Changing), &with(Setup::plain().hearing), what);
    });
}

#[test]
#[cfg_attr(target_family = "wasm", ignore = "needs threads")]
fn threads_give_the_same_bits() {
    let pools = pools();
    for seed in seeds(2) {
        let world = World::walking(seed);
        let script = Script::random(&world, seed);
        let on = |simd| run(&world, &script, Setup { simd, spread: true, ..Setup::plain() });
        let expected = pools[0].install(|| on(Simd::Portable));
        for pool in &pools[1..] {
            assert_same(&pool.install(|| on(Simd::detect())), &expected, &format!("seed {seed}"));
        }
    }
}

/// An idle with a range, and gaits of random cycles that go at the speeds of `places`, in place or not.
fn walker(rng: &mut Rng, places: &[Vec2]) -> ModelSource {
    let travels = rng.bool();
    let mut gait = |(index, place): (usize, &Vec2)| {
        let spec = gait(rng);
        let mut clip = clip_source(rng, &index.to_string(), &spec, false);
        if travels {
            let keyed = crate::support::moving("", Ticks(spec.length).seconds(), place.extend(0.0).xzy() * 0.01, 0.0);
            clip.take = keyed.take;
            clip.root_motion = keyed.root_motion;
        }
        clip.ground_speed(place.length() * (0.8 + 0.4 * rng.f32()))
    };
    let gaits = Vec::from_iter(places.iter().enumerate().map(&mut gait));
    let idle = clip("Idle", 0.05, &[]).event(range("breath", 0.01, 0.04));
    source(gaits).clip(idle).mirror(Mirror::every_clip().axis(Axis::X)).param("x").param("z")
}

fn on_a_line(rng: &mut Rng) -> Stage {
    let speeds = [-0.8, 0.5 + rng.f32(), 2.0 + rng.f32()];
    let clips = speeds.iter().enumerate().map(|(index, &at)| (index.to_string(), Some(at)));
    let shape = BlendShape::LocomotionLine("z".into(), clips.chain([("Idle".into(), None)]).collect());
    Stage::new(walker(rng, &speeds.map(|speed| Vec2::Y * speed)).blend(BlendSource::new("Move", shape)))
}

fn on_a_plane(rng: &mut Rng) -> Stage {
    let mut place =
        |index: usize| Vec2::from_angle(TAU * (index as f32 + 0.5 * rng.f32()) / 5.0) * (0.5 + 2.0 * rng.f32());
    let places = Vec::from_iter((0..8).map(&mut place));
    let clips = places.iter().enumerate().map(|(index, at)| (index.to_string(), Some(at.to_array())));
    let shape = BlendShape::LocomotionPlane(["x".into(), "z".into()], clips.chain([("Idle".into(), None)]).collect());
    Stage::new(walker(rng, &places).blend(BlendSource::new("Move", shape)))
}

#[test]
fn root_motion_is_the_parameter() {
    for seed in seeds(24) {
        let rng = &mut Rng::with_seed(seed);
        let is_plane = seed % 2 == 0;
        let mut stage = if is_plane { on_a_plane(rng) } else { on_a_line(rng) };
        let player = stage.spawn(Play::new(stage.model.blend("Move").unwrap()).mirrored(rng.bool()));
        for _ in 0..8 {
            let direction =
                if is_plane { Vec2::from_angle(TAU * rng.f32()) } else { pick(rng, &[Vec2::Y, Vec2::NEG_Y]) };
            let velocity = direction * pick(rng, &[0.02, 0.3, 1.0, 2.5, 9.0]) * (1.0 + rng.f32());
            for (name, value) in [("x", velocity.x), ("z", velocity.y)] {
                stage.crowd.set_param(player, stage.model.param(name).unwrap(), value).unwrap();
            }
            // Many short steps take the fast path, and one long step the general one.
            let (steps, ticks) = pick(rng, &[(1, 1_800_000), (600, 300)]);
            let travel: Vec2 = (0..steps).map(|_| stage.motion(player, Ticks(ticks)).translation.xz()).sum();
            let mean = travel / Ticks(steps * ticks).seconds() as f32;
            assert!(mean.distance(velocity) < 0.015 * velocity.length(), "seed {seed}: {mean} for {velocity}");
        }
    }
}

#[test]
fn footfalls_alternate_and_ranges_pair_up_through_stops_starts_synced_fades_and_reloads() {
    for seed in seeds(30) {
        let rng = &mut Rng::with_seed(seed);
        let mut stage = if seed % 2 == 0 { on_a_plane(rng) } else { on_a_line(rng) };
        let play = Play::new(stage.model.blend("Move").unwrap());
        let plays = [play, play, play, Play::new(stage.clip("1"))];
        let direction = pick(rng, &[1.0, -1.0]);
        let player = stage.spawn(play.speed(direction).phase(rng.f32()).mirrored(rng.bool()));
        let mut feet = Vec::new();
        let mut open = 0;
        for _ in 0..200 {
            let next = pick(rng, &plays).speed(direction).mirrored(rng.bool());
            match rng.u8(..8) {
                0 => stage.crowd.play(player, next.synced(true).fade(Ticks(pick(rng, &[0, 2_000])))).unwrap(),
                1 => stage.crowd.replace_model(&stage.model).unwrap(),
                _ => {}
            }
            let velocity = Vec2::from_angle(TAU * rng.f32()) * pick(rng, &[0.0, 0.0, 1e-4, 0.1, 1.0, 2.0, 5.0]);
            for (name, value) in [("x", velocity.x), ("z", velocity.y)] {
                stage.crowd.set_param(player, stage.model.param(name).unwrap(), value).unwrap();
            }
            // Some steps end on the very tick of a footfall, where it is easiest to fire it twice.
            let (mut ahead, mut ticks) = (stage.crowd.clone(), Ticks(rng.u32(..800)));
            ahead.step(ticks, &mut stage.queue).unwrap();
            if let Some((event, _)) = stage.queue.of::<Footstep>().next().filter(|_| rng.bool()) {
                ticks = Ticks(event.tick().0.saturating_sub(rng.u32(..2)));
            }
            stage.crowd.step(ticks, &mut stage.queue).unwrap();
            feet.extend(stage.queue.of::<Footstep>().map(|(_, footstep)| footstep.foot));
            open = open + stage.queue.of_kind(Kind::Begin).count() - stage.queue.of_kind(Kind::End).count();
            assert_eq!(open, stage.crowd.open_ranges(player).unwrap().count(), "seed {seed}");
        }
        assert!(feet.len() > 20, "seed {seed}: only {} footfalls", feet.len());
        assert_eq!(feet.windows(2).position(|pair| pair[0] == pair[1]), None, "seed {seed}");
    }
}
