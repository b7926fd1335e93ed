//! Chooses a clip's frames: the source's keys, and more wherever the runtime's interpolation would stray.
//!
//! Error is measured where it shows, in model space, with the root motion put back.

use super::{curves::Side, hull::Hull, root::Travel};
use crate::author::{
    Tolerance,
    check::rig::Rig,
    math::{Pose, stretch},
};
use glam::DAffine3;
use std::sync::atomic::{AtomicUsize, Ordering};

/// The most frames × (joints + morph targets) in one clip.
const MAX_CLIP_KEYS: usize = 1 << 22;
/// The same for a whole model, mirrored twins included.
const MAX_MODEL_KEYS: usize = 1 << 27;

/// The share of the tolerance that interpolation may use. The rest is for storing keys in 16 bits.
const SHARE: f64 = 0.6;
/// Where in a gap the error is measured. A spline strays most in the middle, and a normalised straight line between
/// rotations at the other two.
const PROBES: [f64; 3] = [0.211, 0.5, 0.789];
/// How much more than at the probes the error can be between them.
const BETWEEN_PROBES: f64 = 1.15;

#[derive(Clone)]
pub(super) struct Frame {
    pub tick: u32,
    pub pose: Pose,
    pub travel: Travel,
}

/// The tolerance, in the model's units.
pub(super) struct Accuracy {
    pub distance: f64,
    pub morph: f64,
    /// In model space.
    pub shell: f64,
    /// How far from each joint error is measured, in its own space.
    pub shells: Vec<f64>,
}

impl Accuracy {
    pub fn new(tolerance: &Tolerance, rig: &Rig, hull: &Hull) -> Accuracy {
        let size = hull.size;
        let shell = f64::from(tolerance.shell) * size;
        // A joint that rests at scale 0 is hidden until a clip shows it, at about its parent's scale.
        let mut scales = vec![1.0; rig.len()];
        for &joint in &rig.order {
            let own = Some(rig.rest.joints[joint].scale.abs().max_element()).filter(|scale| *scale > 1e-9);
            scales[joint] = rig.parents[joint].map_or(1.0, |parent| scales[parent]) * own.unwrap_or(1.0);
        }
        // A long bone's mesh reaches far past the shell. Half its reach keeps every vertex within twice the tolerance.
        let shells = (0..rig.len()).map(|joint| (shell / scales[joint]).max(hull.reach(joint) / 2.0)).collect();
        Accuracy { distance: f64::from(tolerance.distance) * size, morph: tolerance.morph.into(), shell, shells }
    }
}

/// Why a clip can't be baked.
pub(super) enum Refusal {
    Clip,
    Model,
    Other(String),
}

/// How many more frames a model may have.
pub(super) struct Allowance {
    /// A frame of a tiny rig still has its overhead.
    keys_per_frame: usize,
    used: AtomicUsize,
}

impl Allowance {
    pub fn new(rig: &Rig) -> Allowance {
        Allowance { keys_per_frame: (rig.len() + rig.rest.morphs.len()).max(8), used: AtomicUsize::new(0) }
    }

    pub fn admits(&self, frames: usize) -> bool {
        frames <= MAX_MODEL_KEYS / self.keys_per_frame
    }

    /// Takes `more` frames for a clip that has taken `taken` so far.
    pub fn take(&self, taken: &mut usize, more: usize) -> Result<(), Refusal> {
        *taken += more;
        if *taken > MAX_CLIP_KEYS / self.keys_per_frame {
            return Err(Refusal::Clip);
        }
        if self.admits(self.used.fetch_add(more, Ordering::Relaxed) + more) { Ok(()) } else { Err(Refusal::Model) }
    }

    pub fn explain(&self, refusal: Refusal) -> String {
        let (most, advice) = match refusal {
            Refusal::Clip => (MAX_CLIP_KEYS, "cut it into shorter clips"),
            Refusal::Model => (MAX_MODEL_KEYS, "leave some clips out"),
            Refusal::Other(why) => return why,
        };
        let frames = most / self.keys_per_frame;
        format!("it needs more than {frames} frames, the most for this skeleton; {advice}, or loosen the tolerance")
    }
}

/// A clip's frames, and the shares of the two tolerances that interpolating between them uses.
pub(super) struct Fit {
    pub frames: Vec<Frame>,
    pub used: [f64; 2],
}

pub(super) struct Fitter<'a> {
    pub rig: &'a Rig,
    pub accuracy: &'a Accuracy,
    pub allowance: &'a Allowance,
    /// The true frame at a tick.
    pub exact: &'a dyn Fn(u32, Side) -> Frame,
}

impl Fitter<'_> {
    /// `keys` are the ticks after 0 that must have a frame, each with whether it needs two.
    pub fn fit(&self, keys: &[(u32, bool)]) -> Result<Fit, Refusal> {
        let mut taken = 0;
        self.allowance.take(&mut taken, 1 + keys.len() + keys.iter().filter(|(_, jumps)| *jumps).count())?;
        let mut fit = Fit { frames: vec![(self.exact)(0, Side::After)], used: [0.0; 2] };
        for &(tick, jumps) in keys {
            self.reach((self.exact)(tick, Side::Before), &mut fit, &mut taken)?;
            fit.frames.extend(jumps.then(|| (self.exact)(tick, Side::After)));
        }
        Ok(fit)
    }

    /// Appends `to`, after as many frames as it takes to get there. Each level at least halves the gap.
    fn reach(&self, to: Frame, fit: &mut Fit, taken: &mut usize) -> Result<(), Refusal> {
        let from = &fit.frames[fit.frames.len() - 1];
        let (start, gap) = (from.tick, to.tick - from.tick);
        let errors = if gap > 1 { self.errors(from, &to) } else { [0.0; 2] };
        let excess = errors[0].max(errors[1]) / SHARE;
        if excess > 1.0 {
            // Error falls with the square of the gap, or its cube: too few parts are split again, too many would stay.
            let parts = (libm::cbrt(excess).ceil() as u32).clamp(2, gap.min(64));
            self.allowance.take(taken, parts as usize - 1)?;
            for part in 1..parts {
                let tick = start + (u64::from(gap) * u64::from(part) / u64::from(parts)) as u32;
                self.reach((self.exact)(tick, Side::After), fit, taken)?;
            }
            return self.reach(to, fit, taken);
        }
        fit.used = [0, 1].map(|kind| fit.used[kind].max(errors[kind] * BETWEEN_PROBES));
        fit.frames.push(to);
        Ok(())
    }

    /// The worst errors of joints and of morph weights between two frames, as shares of their tolerances.
    fn errors(&self, from: &Frame, to: &Frame) -> [f64; 2] {
        let (gap, mut joints, mut morphs) = (to.tick - from.tick, 0.0f64, 0.0f64);
        for probe in PROBES {
            let offset = ((f64::from(gap) * probe).round() as u32).clamp(1, gap - 1);
            let (exact, fraction) = ((self.exact)(from.tick + offset, Side::After), f64::from(offset) / f64::from(gap));
            let (pose, travel) = (from.pose.lerp(&to.pose, fraction), from.travel.lerp(to.travel, fraction));
            let pairs = self.placed(&pose, travel).into_iter().zip(self.placed(&exact.pose, exact.travel));
            for ((a, b), shell) in pairs.zip(&self.accuracy.shells) {
                joints = joints.max(a.translation.distance(b.translation) + stretch(&(a.matrix3 - b.matrix3)) * shell);
            }
            morphs = pose.morphs.iter().zip(&exact.pose.morphs).fold(morphs, |worst, (a, b)| worst.max((a - b).abs()));
        }
        [joints / self.accuracy.distance, morphs / self.accuracy.morph]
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
