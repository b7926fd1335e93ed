//! Keys a retargeted take: at the times of the other model's keys, and between those where they are too far apart.

use super::plan::Plan;
use crate::author::{
    Channel,
    anatomy::{curves::Curves, figure::Figure},
    math::{Local, Side},
};
use glam::{DQuat, DVec3};

/// Keys this close together, in seconds, are frames of a baked take, and nothing is put between them.
const DENSE: f64 = 0.051;
/// The shortest gap that is split, in seconds.
const FINEST: f64 = 1.0 / 90.0;
/// How far interpolation may stray: in the parts of a quaternion or a scale, and as a share of the figure's size.
const TOLERANCE: f64 = 1e-4;
/// A difference this small, measured likewise, is rounding.
const NOISE: f64 = 1e-6;
/// The most joint transforms in one retargeted take.
const MAX_TRANSFORMS: usize = 20_000_000;

struct Sampler<'a> {
    plan: &'a Plan,
    own: &'a Figure,
    other: &'a Figure,
    curves: &'a Curves<'a>,
    /// The figure's size in the units of each of the plan's joints.
    sizes: Vec<f64>,
    times: Vec<f64>,
    poses: Vec<Vec<Local>>,
}

/// The channels of a take whose first key is at `start`.
pub(super) fn channels(
    plan: &Plan,
    own: &Figure,
    other: &Figure,
    curves: &Curves,
    start: f64,
) -> Result<Vec<Channel>, String> {
    let sizes = plan.joints().map(|joint| own.size_for(joint).max(f64::MIN_POSITIVE)).collect();
    let mut sampler = Sampler { plan, own, other, curves, sizes, times: Vec::new(), poses: Vec::new() };
    let mut keys = curves.keys();
    if keys.first().is_none_or(|(first, _)| *first > start) {
        keys.insert(0, (start, false));
    }
    sampler.check_size(keys.len())?;
    for (time, may_jump) in keys {
        let after = sampler.pose(time, Side::After);
        let before = may_jump.then(|| sampler.pose(time, Side::Before));
        let arrival = before.as_ref().unwrap_or(&after);
        if sampler.times.last().is_some_and(|last| time - last > DENSE) {
            sampler.fill_until(time, arrival)?;
        }
        if let Some(before) = before.filter(|before| !sampler.are_alike(before, &after, NOISE)) {
            sampler.push(time, before)?;
        }
        sampler.push(time, after)?;
    }
    Ok(plan.joints().enumerate().flat_map(|(at, joint)| sampler.channels(at, joint)).flatten().collect())
}

impl Sampler<'_> {
    fn pose(&self, time: f64, side: Side) -> Vec<Local> {
        self.plan.pose(self.own, self.other, &self.curves.at(time, side))
    }

    fn check_size(&self, keys: usize) -> Result<(), String> {
        let joints = self.sizes.len().max(self.other.len());
        match keys.saturating_mul(joints) <= MAX_TRANSFORMS {
            true => Ok(()),
            false => Err(format!("its {joints} joints need more than {MAX_TRANSFORMS} keys in all; split the take")),
        }
    }

    fn push(&mut self, time: f64, pose: Vec<Local>) -> Result<(), String> {
        self.times.push(time);
        self.poses.push(pose);
        self.check_size(self.times.len())
    }

    /// Adds the keys that are needed between the last one and `pose` at `end`.
    fn fill_until(&mut self, end: f64, pose: &[Local]) -> Result<(), String> {
        let Some((&start, from)) = self.times.last().zip(self.poses.last()) else { return Ok(()) };
        if end - start < FINEST {
            return Ok(());
        }
        let middle = self.pose(start.midpoint(end), Side::After);
        let is_on_line = |fraction: f64, exact: &[Local]| {
            let line: Vec<_> = from.iter().zip(pose).map(|(from, to)| from.slerp(to, fraction)).collect();
            self.are_alike(&line, exact, TOLERANCE)
        };
        // An ease in and out crosses the line in the middle.
        if is_on_line(0.5, &middle) && is_on_line(0.2, &self.pose(start + 0.2 * (end - start), Side::After)) {
            return Ok(());
        }
        self.fill_until(start.midpoint(end), &middle)?;
        self.push(start.midpoint(end), middle)?;
        self.fill_until(end, pose)
    }

    fn are_alike(&self, a: &[Local], b: &[Local], within: f64) -> bool {
        a.iter().zip(b).zip(&self.sizes).all(|((a, b), size)| gaps(a, b, *size).iter().all(|gap| *gap <= within))
    }

    /// A joint's translation, rotation and scale: no channel where it stays at rest, and one key where it is still.
    fn channels(&self, at: usize, joint: usize) -> [Option<Channel>; 3] {
        let first = &self.poses[0][at];
        let size = self.sizes[at];
        let mut counts = gaps(first, &self.own.rig.rest.joints[joint], size).map(|gap| usize::from(gap > NOISE));
        for pose in &self.poses {
            for (count, gap) in counts.iter_mut().zip(gaps(first, &pose[at], size)) {
                if gap > NOISE {
                    *count = self.poses.len();
                }
            }
        }
        let keys = |count: usize| self.times.iter().copied().zip(self.poses.iter().map(|pose| &pose[at])).take(count);
        let mut last = first.rotation;
        let unbroken = |(time, local): (f64, &Local)| {
            last = near(local.rotation, last);
            (time, last.as_quat())
        };
        let [moves, turns, scales] = counts;
        [
            (moves > 0)
                .then(|| Channel::translation(joint, keys(moves).map(|(time, it)| (time, it.translation.as_vec3())))),
            (turns > 0).then(|| Channel::rotation(joint, keys(turns).map(unbroken))),
            (scales > 0).then(|| Channel::scale(joint, keys(scales).map(|(time, it)| (time, it.scale.as_vec3())))),
        ]
    }
}

/// A rotation, with the sign that is nearer to `to`.
fn near(rotation: DQuat, to: DQuat) -> DQuat {
    if rotation.dot(to) < 0.0 { -rotation } else { rotation }
}

/// How far apart two transforms' translations, rotations and scales are.
fn gaps(a: &Local, b: &Local, size: f64) -> [f64; 3] {
    let relative = |a: DVec3, b: DVec3| if a == b { 0.0 } else { a.distance(b) / a.length().max(b.length()) };
    [
        a.translation.distance(b.translation) / size,
        (a.rotation - near(b.rotation, a.rotation)).length(),
        relative(a.scale, b.scale),
    ]
}
