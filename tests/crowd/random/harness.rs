//! Which seeds to try, the ways to run a script, and comparing what those give.

use super::{
    reference,
    run::{Frame, Limit, Setup, run},
    script::Script,
    world::World,
};
use throng::Simd;

pub fn seeds(count: u64) -> std::ops::Range<u64> {
    0..count * std::env::var("THRONG_SEEDS").map_or(1, |times| times.parse().expect("THRONG_SEEDS is a number"))
}

pub fn pools() -> [rayon::ThreadPool; 3] {
    [1, 2, 7].map(|threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap())
}

/// Names the first round that differs, and the first record in it.
pub fn assert_same(found: &[Frame], expected: &[Frame], what: &str) {
    assert_eq!(found.len(), expected.len());
    for (round, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert_eq!(found.refused, expected.refused, "{what}, round {round}");
        for at in 0..found.lines.len().max(expected.lines.len()) {
            assert_eq!(found.lines.get(at), expected.lines.get(at), "{what}, round {round}, record {at}");
        }
        for (found, expected) in found.views.iter().zip(&expected.views) {
            assert_eq!(found, expected, "{what}, round {round}");
        }
        assert_eq!(found, expected, "{what}, round {round}");
    }
}

pub fn edited(mut frames: Vec<Frame>, edit: impl FnMut(&mut Frame)) -> Vec<Frame> {
    frames.iter_mut().for_each(edit);
    frames
}

/// Checks that each of `runs` gave what the reference does, and returns that.
pub fn check_against_reference(
    seed: u64,
    world: &World,
    script: &Script,
    runs: impl IntoIterator<Item = Vec<Frame>>,
) -> Vec<Frame> {
    let expected = reference::run(world, script);
    for (index, frames) in runs.into_iter().enumerate() {
        let frames = edited(frames, |frame| (frame.players, frame.motion, frame.checksum) = Default::default());
        assert_same(&frames, &expected, &format!("seed {seed}, run {index}"));
    }
    expected
}

pub fn on_every_back_end(world: &World, script: &Script) -> Vec<Vec<Frame>> {
    Simd::available().map(|simd| run(world, script, Setup { simd, ..Setup::plain() })).collect()
}

pub fn check_rapid_fades(seed: u64, world: &World) {
    let script = Script::rapid_fades(world, seed);
    let with = |limit| run(world, &script, Setup { limit, ..Setup::plain() });
    let whole = with(Limit::JustEnough);
    check_against_reference(seed, world, &script, [whole.clone()]);
    let without_lines = |frames| edited(frames, |frame| frame.lines.clear());
    let whole = without_lines(whole);
    for limit in [0, 40, 400] {
        assert_same(&without_lines(with(Limit::Records(limit))), &whole, &format!("seed {seed}, limit {limit}"));
    }
}
