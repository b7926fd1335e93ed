//! Where a clip's hips and feet are at even intervals, with its travel left in.

use super::legs::Legs;
use crate::Ticks;
use glam::{DVec2, DVec3, Vec3Swizzles};

/// Ticks between samples: a quarter of a frame at 30 Hz, since a stylised run touches down for only two or three.
const INTERVAL: u32 = 300;
/// Velocities are taken over this many intervals to either side.
const SMOOTHING: usize = 2;
/// A clip loops if each foot ends within this share of a leg of where it began, as seen from the hips.
const LOOP_GAP: f64 = 0.3;

/// How many intervals a clip is cut into. `None` if it is too short to hold a step, or longer than ten minutes.
pub(in crate::author) fn sample_count(length: Ticks) -> Option<usize> {
    Some(length.0.div_ceil(INTERVAL) as usize).filter(|count| (12..=72_000).contains(count))
}

/// The time of a sample, in a clip that has `count` intervals.
pub(in crate::author) fn tick_of(sample: usize, count: usize, length: Ticks) -> Ticks {
    Ticks((u64::from(length.0) * sample as u64 / count as u64) as u32)
}

/// The paths of the hips and of every foot through one clip, in model space.
pub(in crate::author) struct Paths {
    pub length: Ticks,
    /// Whether it ends in about the pose that it starts in.
    pub is_loop: bool,
    pub hips: Vec<DVec3>,
    pub feet: Vec<FootPaths>,
}

/// The paths of one foot's joints.
pub(in crate::author) struct FootPaths {
    /// The first is the *sole*: the joint that keeps lowest.
    pub joints: Vec<Path>,
}

/// Where one joint goes.
pub(in crate::author) struct Path {
    /// At the start of each interval, and at the clip's end.
    pub positions: Vec<DVec3>,
    /// Along the ground, at the start of each interval.
    pub velocities: Vec<DVec2>,
    lowest: f64,
    /// From its lowest to its highest.
    pub lift: f64,
}

impl Paths {
    /// `positions_of` gives a joint's position at the start of each interval, and at the clip's end.
    pub fn new(legs: &Legs, length: Ticks, positions_of: impl Fn(usize) -> Vec<DVec3>) -> Paths {
        let hips = positions_of(legs.hips);
        let feet =
            Vec::from_iter(legs.feet.iter().map(|foot| Vec::from_iter(foot.joints.iter().map(|&it| positions_of(it)))));
        let travel = |positions: &[DVec3]| positions[positions.len() - 1] - positions[0];
        let is_loop = feet.iter().flatten().all(|foot| travel(foot).distance(travel(&hips)) < LOOP_GAP * legs.length);
        let interval = length.seconds() / (hips.len() - 1) as f64;
        let foot = |mut joints: Vec<Vec<DVec3>>| {
            let total_height = |positions: &[DVec3]| positions.iter().map(|position| position.y).sum::<f64>();
            joints.sort_by(|a, b| total_height(a).total_cmp(&total_height(b)));
            FootPaths { joints: joints.into_iter().map(|positions| Path::new(positions, interval, is_loop)).collect() }
        };
        Paths { length, is_loop, hips, feet: feet.into_iter().map(foot).collect() }
    }

    pub fn samples(&self) -> usize {
        self.hips.len() - 1
    }

    /// In seconds.
    pub fn interval(&self) -> f64 {
        self.length.seconds() / self.samples() as f64
    }

    /// The hips' mean velocity along the ground from one sample to a later one.
    pub fn hips_velocity(&self, from: usize, to: usize) -> DVec2 {
        (self.hips[to] - self.hips[from]).xz() / ((to - from) as f64 * self.interval())
    }
}

impl FootPaths {
    pub fn sole(&self) -> &Path {
        &self.joints[0]
    }
}

impl Path {
    fn new(positions: Vec<DVec3>, interval: f64, is_loop: bool) -> Path {
        let count = positions.len() - 1;
        let velocity = |sample: usize| {
            let moves = (count + sample - SMOOTHING..count + sample + SMOOTHING).map(|later| {
                let from = if is_loop { later % count } else { later.clamp(count, 2 * count - 1) - count };
                (positions[from + 1] - positions[from]).xz()
            });
            moves.sum::<DVec2>() / ((2 * SMOOTHING) as f64 * interval)
        };
        let velocities = (0..count).map(velocity).collect();
        let [lowest, highest] = height_range(&positions);
        Path { positions, velocities, lowest, lift: highest - lowest }
    }

    /// How high it is at a sample: 0 at its lowest, and 1 at its highest.
    pub fn height(&self, sample: usize) -> f64 {
        if self.lift > 0.0 { (self.positions[sample].y - self.lowest) / self.lift } else { 0.0 }
    }
}

/// The least height of some positions, and the greatest.
pub(super) fn height_range(positions: &[DVec3]) -> [f64; 2] {
    let heights = positions.iter().map(|position| position.y);
    [heights.clone().fold(f64::INFINITY, f64::min), heights.fold(f64::NEG_INFINITY, f64::max)]
}
