//! The manual's layouts are enough to find the clips and the poses that the CPU does.

use crate::{
    HUMANOID, TREE,
    cast::{self, Game, LIMPS, limper},
    extremes,
    layouts::{Request, Sample, Shown, Tally, look_up, samples, ticks},
    port::compare,
};
use bytemuck::cast_slice;
use throng::{Batch, Mode, Model, Play, Player, Ticks, gpu};

#[test]
fn a_looping_blends_tables_give_the_times_that_the_cpu_samples() {
    let tally = check_tables(&HUMANOID, &["Line", "Plane", "Cycles", "Unmarked"]);
    assert!(tally.moving > 2_000 && tally.evened + tally.half_strides + tally.parked == 0, "{tally:?}");
}

#[test]
fn a_locomotion_blends_tables_give_the_clips_times_and_weights_that_the_cpu_samples() {
    let tally = check_tables(&limper(), &LIMPS);
    let Tally { moving, evened, half_strides, parked, standing_alone } = tally;
    assert!([moving, evened, half_strides, parked, standing_alone].iter().all(|&count| count > 20), "{tally:?}");
}

/// A blend that plays a number of laps is sent as the samples that `skin` mixes, and one that loops is looked up. So this
/// holds the tables to the CPU's rules, with no GPU.
fn check_tables(model: &Model, blends: &[&str]) -> Tally {
    let models = gpu::Models::of([model]).unwrap();
    let mut game = Game::new(&[model], 0, 1);
    let mut counted: Vec<Player> = Vec::new();
    for (number, name) in blends.iter().cycle().take(48).enumerate() {
        let play = Play::looping(model.blend(name).unwrap()).phase(number as f32 / 49.0).mirrored(number % 5 < 2);
        game.players.push(game.crowd.spawn(play).unwrap());
        counted.push(game.crowd.spawn(play.mode(Mode::Laps(1_000))).unwrap());
    }
    let mut tally = Tally::default();
    for frame in 0..30 {
        game.steer();
        for param in ["x", "y"].map(|name| model.param(name).unwrap()) {
            let values = Vec::from_iter(game.players.iter().map(|&it| game.crowd.param(it, param).unwrap()));
            game.crowd.set_params(&counted, param, &values).unwrap();
        }
        game.step(1 + frame * 1_003);
        let request = |players| crate::request(&game.crowd, Batch::of(players).ahead(Ticks(frame % 2 * 700)), 48);
        let (loops, _) = request(&game.players);
        let (twins, plan) = request(&counted);
        for (request, twin) in loops.iter().zip(&twins).filter(|(it, _)| it.flags & Request::BLEND != 0) {
            assert_eq!(twin.flags & Request::BLEND, 0);
            let shown = |it: &Sample| Shown { clip: it.clip, ticks: ticks(it.time()), weight: it.weight };
            let mut expected = Vec::from_iter(samples(&plan, &plan.dispatches()[0], twin).iter().map(shown));
            let weight = 1.0 - expected.iter().map(|it| it.weight).sum::<f32>();
            expected.push(Shown { clip: twin.source, ticks: ticks(twin.time), weight });

            let found = look_up(cast_slice(models.bytes()), request, &mut tally);
            let is_found = |it: &Shown| {
                let agrees =
                    |other: &Shown| (other.weight - it.weight).abs() < 1e-6 && (other.ticks - it.ticks).abs() < 0.05;
                found.iter().any(|other| other.clip == it.clip && agrees(other))
            };
            assert!(found.len() == expected.len() && expected.iter().all(is_found), "{found:?} for {expected:?}");
        }
    }
    tally
}

#[test]
fn the_manuals_layouts_are_enough_to_pose_a_random_crowd() {
    let cast = [&*TREE, &*HUMANOID, &cast::tree(70)];
    let models = gpu::Models::of(cast).unwrap();
    let seeds = std::env::var("THRONG_SEEDS").map_or(1, |times| times.parse().expect("THRONG_SEEDS is a number"));
    for seed in 0..seeds {
        let mut game = Game::new(&cast, 40, seed);
        for frame in 0..10 {
            game.command(2);
            game.steer_and_step([600, 7_001, 0, 50_000][frame % 4]);
            if frame % 3 == 2 {
                game.command(4);
            }
            compare(&models, &game.crowd, &game.players, [0, 450, 700, 0, 9_000][frame % 5]);
        }
    }
}

#[test]
fn they_are_enough_at_the_end_of_every_fields_range_and_as_models_come_and_go() {
    let mut seen = Vec::new();
    extremes::check_each(&mut |models, crowd, players, ahead| seen.extend(compare(models, crowd, players, ahead)));
    let most = |field: fn(&Request) -> u64| seen.iter().map(field).max().unwrap();
    assert_eq!([most(|it| it.leader.into()), most(|it| it.lap.into()), most(|it| it.members[0].into())], [63, 63, 255]);
    assert_eq!([most(|it| it.sample_count.into()), most(|it| it.source.into())], [159, 32_769]);
    assert!(most(|it| it.parked.into()) > 1 << 22 && most(|it| it.time) > 1 << 44);
}
