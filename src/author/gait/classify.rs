//! Tells a walk or a run from the other things that move feet: jumps, rolls, lunges, falls and swimming.
//!
//! `landings` has a list for each foot.

use super::{
    ground::Ground,
    legs::Legs,
    paths::{FootPaths, Paths, height_range},
};

/// A foot that steps rises by at least this share of a leg.
const MIN_LIFT: f64 = 0.02;
/// The hips of a walk or a run bob by less than this share of a leg.
const MAX_BOB: f64 = 0.6;
/// A planted foot's median speed over the ground is under this share of the character's.
const MAX_SLIDE: f64 = 0.7;
/// In every eighth of the clip, the character goes forward at this share of its speed or more.
const MIN_PROGRESS: f64 = 0.3;
/// Each of a biped's steps takes at least this share of the mean step.
const MIN_STEP: f64 = 0.45;

/// Whether every foot is lifted and put down further on. That is all that is asked of a clip that is said to walk.
pub(super) fn takes_steps(paths: &Paths, legs: &Legs, ground: &Ground, landings: &[Vec<usize>]) -> bool {
    let is_lifted = |foot: &FootPaths| foot.joints.iter().any(|joint| joint.lift >= MIN_LIFT * legs.length);
    paths.feet.iter().all(is_lifted)
        && landings.iter().all(|foot| !foot.is_empty())
        && ground.slide(&paths.feet) < MAX_SLIDE
}

/// Whether a clip that [takes steps](takes_steps) does so as a walk or a run does.
pub(super) fn is_gait(paths: &Paths, legs: &Legs, ground: &Ground, landings: &[Vec<usize>]) -> bool {
    let [lowest, highest] = height_range(&paths.hips);
    let repeats = paths.is_loop || landings.iter().all(|foot| foot.len() > 1);
    let eighth = |part: usize| part * paths.samples() / 8;
    let keeps_going =
        |part: usize| ground.forward_speed(paths.hips_velocity(eighth(part), eighth(part + 1))) >= MIN_PROGRESS;
    // An animal's feet may land in pairs, and are often keyed more loosely.
    let suits_a_biped =
        || alternate(landings, paths) && paths.feet.chunks(1).all(|foot| ground.slide(foot) < MAX_SLIDE);
    highest - lowest < MAX_BOB * legs.length
        && repeats
        && (0..8).all(keeps_going)
        && (landings.len() != 2 || suits_a_biped())
}

/// Whether the feet land by turns, at fairly even intervals.
fn alternate(landings: &[Vec<usize>], paths: &Paths) -> bool {
    let mut all = Vec::new();
    for (foot, samples) in landings.iter().enumerate() {
        all.extend(samples.iter().map(|&sample| (sample, foot)));
    }
    all.sort_unstable();
    let (first, first_foot) = all[0];
    if paths.is_loop {
        all.push((first + paths.samples(), first_foot));
    }
    let mean_step = (all[all.len() - 1].0 - first) as f64 / (all.len() - 1) as f64;
    all.array_windows().all(|&[(from, foot), (to, other)]| foot != other && (to - from) as f64 >= MIN_STEP * mean_step)
}
