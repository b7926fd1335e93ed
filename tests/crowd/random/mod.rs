//! Seeded properties: random models and commands, checked against a slow reference and against other ways of stepping.
//!
//! `THRONG_SEEDS=100` runs a hundred times as many seeds.

mod footfalls;
pub mod harness;
mod locomotion;
mod mixed;
mod reference;
mod run;
mod script;
mod steering;
mod world;

use harness::{assert_same, check_against_reference, check_rapid_fades, edited, on_every_back_end, pools, seeds};
use run::{Frame, Hearing, Limit, Setup, run};
use script::Script;
use std::collections::HashSet;
use throng::{Foot, Kind, Simd};
use world::{BLENDS, What, World};

#[test]
fn every_back_end_does_what_the_reference_does() {
    let mut kinds = HashSet::new();
    for seed in seeds(60) {
        let world = World::simple(seed);
        let script = Script::random(&world, seed);
        let frames = check_against_reference(seed, &world, &script, on_every_back_end(&world, &script));
        kinds.extend(frames.iter().flat_map(|frame| &frame.lines).map(|line| (line.kind, line.reason)));
    }
    assert_eq!(kinds.len(), 8 + 7, "the scripts reach each kind of record, and each reason for an End: {kinds:?}");
}

#[test]
fn blends_synced_fades_and_mirrors_do_what_the_reference_does() {
    let mut feet = HashSet::new();
    for seed in seeds(30) {
        let world = World::rich(seed);
        let script = Script::random(&world, seed);
        let frames = check_against_reference(seed, &world, &script, [run(&world, &script, Setup::plain())]);
        let lines = frames.iter().flat_map(|frame| &frame.lines);
        feet.extend(lines.filter_map(|line| Some((line.foot? == Foot::Left, line.mirrored, line.backward))));
    }
    assert_eq!(feet.len(), 8, "the scripts reach each foot, on each side, in each direction: {feet:?}");
}

#[test]
fn a_steered_crowd_does_what_the_reference_does() {
    for seed in seeds(BLENDS as u64) {
        let world = World::rich(seed);
        let script = steering::script(&world, seed);
        let runs = on_every_back_end(&world, &script);
        for frames in &runs[1..] {
            assert_same(frames, &runs[0], &format!("seed {seed}, between back ends"));
        }
        let split = run(&world, &script, Setup { motion: false, split: true, ..Setup::plain() });
        check_against_reference(seed, &world, &script, runs.into_iter().chain([split]));
    }
}

#[test]
fn steered_machines_do_what_the_reference_does_in_split_steps_and_after_a_restore() {
    let worlds = (0..).map(|seed| (seed, World::rich(seed)));
    let follows_a_param = |world: &World| world.machines[0].states.iter().any(|state| state.speed_param.is_some());
    for (seed, world) in worlds.filter(|(_, world)| follows_a_param(world)).take(seeds(4).count()) {
        let script = steering::script_of(&world, seed, What::Machine(0));
        let mut runs = on_every_back_end(&world, &script);
        runs.push(run(&world, &script, Setup { snapshots: true, ..Setup::plain() }));
        for frames in &runs[1..] {
            assert_same(frames, &runs[0], &format!("seed {seed}, between runs"));
        }
        let split = run(&world, &script, Setup { motion: false, split: true, ..Setup::plain() });
        check_against_reference(seed, &world, &script, [runs.swap_remove(0), split]);
    }
}

#[test]
fn a_restored_steered_crowd_goes_on_as_if_nothing_had_happened() {
    for seed in seeds(2) {
        let world = World::rich(seed);
        let script = steering::script(&world, seed);
        let restored = run(&world, &script, Setup { snapshots: true, ..Setup::plain() });
        assert_same(&restored, &run(&world, &script, Setup::plain()), &format!("seed {seed}"));
    }
}

#[test]
#[cfg_attr(target_family = "wasm", ignore = "needs threads")]
fn every_thread_count_does_what_the_reference_does() {
    let pools = pools();
    for (seed, simd) in seeds(3).zip(Simd::available().collect::<Vec<_>>().into_iter().cycle()) {
        let world = World::simple(seed);
        let script = Script::random(&world, seed);
        let setup = Setup { simd, spread: true, ..Setup::plain() };
        let runs = pools.iter().map(|pool| pool.install(|| run(&world, &script, setup)));
        check_against_reference(seed, &world, &script, runs);
    }
}

/// Calls `check` with each seed's name, its frames when run plainly, and a way to run it otherwise.
fn for_rich_seeds(count: u64, check: impl Fn(&str, Vec<Frame>, &dyn Fn(Setup) -> Vec<Frame>)) {
    for seed in seeds(count) {
        let world = World::rich(seed);
        let script = Script::random(&world, seed);
        check(&format!("seed {seed}"), run(&world, &script, Setup::plain()), &|setup| run(&world, &script, setup));
    }
}

#[test]
fn splitting_steps_changes_nothing() {
    for_rich_seeds(20, |seed, whole, run| {
        let without_motion = |frames| edited(frames, |frame| frame.motion.clear());
        let split = run(Setup { split: true, motion: false, simd: Simd::Portable, ..Setup::plain() });
        assert_same(&without_motion(split), &without_motion(whole), seed);
    });
}

#[test]
#[cfg_attr(target_family = "wasm", ignore = "needs threads")]
fn threads_and_back_ends_give_the_same_bits() {
    let pools = pools();
    for seed in seeds(2) {
        let world = World::rich(seed);
        let script = Script::random(&world, seed);
        let on = |simd| run(&world, &script, Setup { simd, spread: true, ..Setup::plain() });
        let expected = pools[0].install(|| on(Simd::Portable));
        for (pool, simd) in pools[1..].iter().cycle().zip(Simd::available().chain([Simd::detect()])) {
            let what = format!("seed {seed}, {simd}, {} threads", pool.current_num_threads());
            assert_same(&pool.install(|| on(simd)), &expected, &what);
        }
    }
}

#[test]
fn muting_changes_only_the_queue() {
    for_rich_seeds(12, |seed, heard, run| {
        let with = |hearing| run(Setup { hearing, ..Setup::plain() });
        let silent = edited(heard.clone(), |frame| frame.lines.clear());
        // A new player's machine enters its first state before the player can be muted.
        let after_spawn = |frame: &mut Frame| frame.lines.retain(|line| (line.kind, line.tick) != (Kind::Entered, 0));
        assert_same(&edited(with(Hearing::Nothing), after_spawn), &silent, seed);
        assert_same(&edited(with(Hearing::Changing), |frame| frame.lines.clear()), &silent, seed);
        let some = edited(heard, |frame| frame.lines.retain(|line| line.kind != Kind::Looped && !line.is_audio));
        assert_same(&with(Hearing::NoAudioOrLoops), &some, seed);
    });
}

#[test]
fn a_small_budget_changes_only_the_queue() {
    for_rich_seeds(12, |seed, whole, run| {
        let without_lines = |frames| edited(frames, |frame| frame.lines.clear());
        let whole = without_lines(whole);
        for limit in [0, 1_000].map(Limit::Records) {
            assert_same(&without_lines(run(Setup { limit, ..Setup::plain() })), &whole, seed);
        }
    });
}

#[test]
fn a_step_whose_records_just_fit_the_limit_loses_none() {
    for_rich_seeds(12, |seed, whole, run| {
        assert_same(&run(Setup { limit: Limit::JustEnough, ..Setup::plain() }), &whole, seed);
    });
}

#[test]
fn rapid_fades_do_what_the_reference_does_and_keep_to_any_limit() {
    for seed in seeds(10) {
        check_rapid_fades(seed, &if seed % 3 == 2 { World::simple(seed) } else { World::rich(seed) });
    }
}

#[test]
fn a_restored_crowd_goes_on_as_if_nothing_had_happened() {
    for_rich_seeds(15, |seed, straight, run| {
        assert_same(&run(Setup { snapshots: true, ..Setup::plain() }), &straight, seed);
    });
}
