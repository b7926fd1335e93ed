//! The timing at which a planted foot keeps one speed.
//!
//! In a clip that was keyed in place, the planted foot often eases along, or one leg goes faster than the other. A
//! character that moves at a steady speed then slides, whichever speed that is. Showing the fast parts a little slower
//! and the slow parts a little faster cures it, and changes no pose.

use super::{
    ground::{DOWN_HEIGHT, Ground},
    paths::Paths,
};
use crate::Ticks;
use glam::DVec2;

/// No part is slowed or hurried by more than this factor, so that the clip keeps its character.
const MAX_STRETCH: f64 = 4.0 / 3.0;
/// A clip whose feet slide by less than this share of its speed is left as it is.
const MIN_SLIDE: f64 = 0.025;

pub(super) struct Timing {
    /// See [`GaitData::shifts`](crate::asset::format::data::GaitData::shifts).
    pub shifts: Vec<i32>,
    /// What that multiplies the clip's ground speed by.
    pub speedup: f64,
}

/// The clip is shifted as little as can be at `landings`, which are samples, so that they still match their events.
pub(super) fn timing(paths: &Paths, ground: &Ground, landings: &[usize]) -> Timing {
    // A clip that travels has its own speed at each moment, in its root motion.
    if ground.velocity == DVec2::ZERO || !paths.is_loop || ground.slide(&paths.feet) < MIN_SLIDE {
        return Timing { shifts: Vec::new(), speedup: 1.0 };
    }
    let count = paths.samples();
    // When each sample is to be shown, in intervals.
    let mut shown_at = vec![0.0];
    for sample in 0..count {
        shown_at.push(
            shown_at[sample] + stretch(paths, ground, sample).midpoint(stretch(paths, ground, (sample + 1) % count)),
        );
    }
    let speedup = shown_at[count] / count as f64;
    for time in &mut shown_at {
        *time /= speedup;
    }
    let lateness = landings.iter().map(|&sample| shown_at[sample] - sample as f64).sum::<f64>() / landings.len() as f64;

    let shift = |knot: usize| {
        let time = (knot as f64 + lateness).rem_euclid(count as f64);
        let sample = shown_at.partition_point(|&shown| shown <= time).clamp(1, count) - 1;
        let fraction = (time - shown_at[sample]) / (shown_at[sample + 1] - shown_at[sample]);
        (sample as f64 + fraction - time + lateness) * paths.interval()
    };
    let in_ticks = |seconds: f64| (seconds * f64::from(Ticks::PER_SECOND)).round() as i32;
    Timing { shifts: (0..count).map(shift).map(in_ticks).collect(), speedup }
}

/// How much longer a moment has to take, for the feet that are down to keep up with the ground.
fn stretch(paths: &Paths, ground: &Ground, sample: usize) -> f64 {
    let mut total = 0.0;
    let mut excess = 0.0;
    for sole in paths.feet.iter().map(|foot| foot.sole()) {
        let backward = 1.0 - ground.forward_speed(sole.velocities[sample]);
        // A foot has less weight as it rises, and none once it starts to swing.
        let weight = (2.0 - sole.height(sample) / DOWN_HEIGHT).clamp(0.0, 1.0) * (4.0 * backward - 2.0).clamp(0.0, 1.0);
        total += weight;
        excess += weight * (backward.clamp(1.0 / MAX_STRETCH, MAX_STRETCH) - 1.0);
    }
    1.0 + excess / total.max(1.0)
}
