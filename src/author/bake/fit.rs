//! Chooses a clip's frames: the source's keys, and more wherever the runtime's interpolation would stray.
//!
//! Error is measured where it shows, in model space, with the root motion put back.

use super::{
    curves::Key,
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

/// A whole pose at one tick, with its root motion taken out.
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

/// The worst errors of joints and of morph weights, as shares of their tolerances.
#[derive(Clone, Copy, Default)]
pub(super) struct Errors {
    pub joints: f64,
    pub morphs: f64,
}

impl Errors {
    pub fn max(self, other: Errors) -> Errors {
        Errors { joints: self.joints.max(other.joints), morphs: self.morphs.max(other.morphs) }
    }

    pub fn largest(self) -> f64 {
        self.joints.max(self.morphs)
    }
}

/// A clip's frames, and the shares of the two tolerances that interpolating between them uses.
pub(super) struct Fit {
    pub frames: Vec<Frame>,
    pub used: Errors,
}

impl Fit {
    pub fn last(&self) -> &Frame {
        &self.frames[self.frames.len() - 1]
    }

    /// Appends a frame. `errors` are those measured in the gap before it.
    pub fn push(&mut self, frame: Frame, errors: Errors) {
        let bound = Errors { joints: errors.joints * BETWEEN_PROBES, morphs: errors.morphs * BETWEEN_PROBES };
        self.used = self.used.max(bound);
        self.frames.push(frame);
    }
}

/// How many frames it takes to keep all of these keys, and the clip's start.
pub(super) fn frames_at(keys: &[Key]) -> usize {
    1 + keys.len() + keys.iter().filter(|key| key.jumps).count()
}

/// Fits one clip or twin.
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

impl Fitter<'_> {
    /// `keys` are the source's, after tick 0. `bends` says whether it has splines.
    pub fn fit(&self, keys: &[Key], bends: bool) -> Result<Fit, BakeError> {
        if frames_at(keys) > self.limits.clip_frames() {
            return self.thinned(keys, bends);
        }
        let mut taken = 0;
        self.limits.take(&mut taken, frames_at(keys))?;
        let mut fit = Fit { frames: vec![(self.exact)(0, Side::After)], used: Errors::default() };
        for &Key { tick, jumps } in keys {
            self.reach((self.exact)(tick, Side::Before), &mut fit, &mut taken)?;
            fit.frames.extend(jumps.then(|| (self.exact)(tick, Side::After)));
        }
        Ok(fit)
    }

    /// Appends `to`, after as many frames as it takes to get there. Each level at least halves the gap.
    pub fn reach(&self, to: Frame, fit: &mut Fit, taken: &mut usize) -> Result<(), BakeError> {
        let from = fit.last();
        let start = from.tick;
        let gap = to.tick - from.tick;
        let errors = self.errors(from, &to);
        let excess = errors.largest() / SHARE;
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

    /// The errors of going straight from one frame to another.
    fn errors(&self, from: &Frame, to: &Frame) -> Errors {
        let errors = probes(from.tick, to.tick).map(|tick| self.errors_at(from, to, tick, Side::After));
        errors.fold(Errors::default(), Errors::max)
    }

    /// The errors of going straight from one frame to another, at one tick between them.
    pub fn errors_at(&self, from: &Frame, to: &Frame, tick: u32, side: Side) -> Errors {
        let exact = (self.exact)(tick, side);
        let fraction = f64::from(tick - from.tick) / f64::from(to.tick - from.tick);
        let pose = from.pose.lerp(&to.pose, fraction);
        let morphs = pose.morphs.iter().zip(&exact.pose.morphs).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max);
        let joints = self.joint_error(&pose, from.travel.lerp(to.travel, fraction), &exact);
        Errors { joints, morphs: morphs / self.accuracy.morph }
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
            for matrix in &mut world {
                *matrix = frame * *matrix;
            }
        }
        world
    }
}
