//! Chooses a clip's frames: the source's keys, and more wherever the runtime's interpolation would stray.
//!
//! Error is measured where it shows, in model space, with the root motion put back.

use super::{
    limits::{BakeError, FrameLimits},
    travel::Travel,
};
use crate::author::{
    Tolerance,
    check::rig::Rig,
    math::{Pose, Side, stretch},
};
use glam::DAffine3;

/// The share of the tolerance that interpolation may use. The rest is for storing keys in 16 bits.
pub(super) const SHARE: f64 = 0.6;
/// Where in a gap the error is measured. A spline strays most in the middle, and a normalised straight line between
/// rotations at the other two.
const PROBES: [f64; 3] = [0.211, 0.5, 0.789];
/// How much more than at the probes the error can be between them.
pub(super) const BETWEEN_PROBES: f64 = 1.15;

#[derive(Clone)]
pub(super) struct Frame {
    pub tick: u32,
    pub pose: Pose,
    pub travel: Travel,
}

/// The tolerance, in the model's units.
#[derive(PartialEq)]
pub(super) struct Accuracy {
    pub distance: f64,
    pub morph: f64,
    /// In model space.
    pub shell: f64,
    /// How far from each joint error is measured, in its own space.
    pub shells: Vec<f64>,
}

impl Accuracy {
    /// For a model of this `size`, whose mesh has this `reach` from each joint, in the joint's own space.
    pub fn new(tolerance: &Tolerance, rig: &Rig, size: f64, reach: impl Fn(usize) -> f64) -> Accuracy {
        let shell = f64::from(tolerance.shell) * size;
        // A joint that rests at scale 0 is hidden until a clip shows it, at about its parent's scale.
        let mut scales = vec![1.0; rig.len()];
        for &joint in &rig.order {
            let own = Some(rig.rest.joints[joint].scale.abs().max_element()).filter(|scale| *scale > 1e-9);
            scales[joint] = rig.parents[joint].map_or(1.0, |parent| scales[parent]) * own.unwrap_or(1.0);
        }
        // A long bone's mesh reaches far past the shell. Half its reach keeps every vertex within twice the tolerance.
        let shells = (0..rig.len()).map(|joint| (shell / scales[joint]).max(reach(joint) / 2.0)).collect();
        Accuracy { distance: f64::from(tolerance.distance) * size, morph: tolerance.morph.into(), shell, shells }
    }
}

/// A clip's frames, and the shares of the two tolerances that interpolating between them uses.
pub(super) struct Fit {
    pub frames: Vec<Frame>,
    pub used: [f64; 2],
}

impl Fit {
    pub fn last(&self) -> &Frame {
        &self.frames[self.frames.len() - 1]
    }

    /// Appends a frame. `errors` are those measured in the gap before it.
    pub fn push(&mut self, frame: Frame, errors: [f64; 2]) {
        self.used = [0, 1].map(|kind| self.used[kind].max(errors[kind] * BETWEEN_PROBES));
        self.frames.push(frame);
    }
}

/// How many frames it takes to keep all of these keys, and the clip's start.
pub(super) fn frames_at(keys: &[(u32, bool)]) -> usize {
    1 + keys.len() + keys.iter().filter(|(_, jumps)| *jumps).count()
}

pub(super) struct Fitter<'a> {
    pub rig: &'a Rig,
    pub accuracy: &'a Accuracy,
    pub limits: &'a FrameLimits,
    /// The true frame at a tick.
    pub exact: &'a dyn Fn(u32, Side) -> Frame,
}

/// The ticks at which to measure the error in a gap. One of a single tick has none.
pub(super) fn probes(start: u32, end: u32) -> impl Iterator<Item = u32> {
    let gap = end - start;
    let tick = move |probe: f64| start + ((f64::from(gap) * probe).round() as u32).clamp(1, gap - 1);
    PROBES.into_iter().filter(move |_| gap > 1).map(tick)
}

pub(super) fn worse(a: [f64; 2], b: [f64; 2]) -> [f64; 2] {
    [a[0].max(b[0]), a[1].max(b[1])]
}

impl Fitter<'_> {
    /// `keys` are the source's ticks after 0, each with whether it jumps there. `bends` says whether it has splines.
    pub fn fit(&self, keys: &[(u32, bool)], bends: bool) -> Result<Fit, BakeError> {
        if frames_at(keys) > self.limits.clip_frames() {
            return self.thinned(keys, bends);
        }
        let mut taken = 0;
        self.limits.take(&mut taken, frames_at(keys))?;
        let mut fit = Fit { frames: vec![(self.exact)(0, Side::After)], used: [0.0; 2] };
        for &(tick, jumps) in keys {
            self.reach((self.exact)(tick, Side::Before), &mut fit, &mut taken)?;
            fit.frames.extend(jumps.then(|| (self.exact)(tick, Side::After)));
        }
        Ok(fit)
    }

    /// Appends `to`, after as many frames as it takes to get there. Each level at least halves the gap.
    pub fn reach(&self, to: Frame, fit: &mut Fit, taken: &mut usize) -> Result<(), BakeError> {
        let from = fit.last();
        let (start, gap) = (from.tick, to.tick - from.tick);
        let errors = self.errors(from, &to);
        let excess = errors[0].max(errors[1]) / SHARE;
        if excess > 1.0 {
            // Error falls with the square of the gap, or its cube: too few parts are split again, too many would stay.
            let parts = (libm::cbrt(excess).ceil() as u32).clamp(2, gap.min(64));
            self.limits.take(taken, parts as usize - 1)?;
            for part in 1..parts {
                let tick = start + (u64::from(gap) * u64::from(part) / u64::from(parts)) as u32;
                self.reach((self.exact)(tick, Side::After), fit, taken)?;
            }
            return self.reach(to, fit, taken);
        }
        fit.push(to, errors);
        Ok(())
    }

    /// The worst errors of joints and of morph weights between two frames, as shares of their tolerances.
    fn errors(&self, from: &Frame, to: &Frame) -> [f64; 2] {
        let errors = probes(from.tick, to.tick).map(|tick| self.errors_at(from, to, tick, Side::After));
        errors.fold([0.0; 2], worse)
    }

    /// The same at one tick between them.
    pub fn errors_at(&self, from: &Frame, to: &Frame, tick: u32, side: Side) -> [f64; 2] {
        let exact = (self.exact)(tick, side);
        let fraction = f64::from(tick - from.tick) / f64::from(to.tick - from.tick);
        let pose = from.pose.lerp(&to.pose, fraction);
        let morphs = pose.morphs.iter().zip(&exact.pose.morphs).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max);
        [self.joint_error(&pose, from.travel.lerp(to.travel, fraction), &exact), morphs / self.accuracy.morph]
    }

    /// How far the worst joint of a pose is from where it is in the `exact` frame, as a share of the tolerance.
    pub fn joint_error(&self, pose: &Pose, travel: Travel, exact: &Frame) -> f64 {
        let found = self.placed(pose, travel);
        let mut worst = 0.0f64;
        for ((a, b), shell) in found.iter().zip(self.placed(&exact.pose, exact.travel)).zip(&self.accuracy.shells) {
            worst = worst.max(a.translation.distance(b.translation) + stretch(&(a.matrix3 - b.matrix3)) * shell);
        }
        worst / self.accuracy.distance
    }

    fn placed(&self, pose: &Pose, travel: Travel) -> Vec<DAffine3> {
        let mut world = self.rig.world(&pose.joints);
        if travel != Travel::default() {
            let frame = travel.matrix();
            world.iter_mut().for_each(|matrix| *matrix = frame * *matrix);
        }
        world
    }
}
