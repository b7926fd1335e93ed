//! Bakes one clip, or its twin, into keys, a root track and bounds.

use super::{
    baker::Baker,
    curves::{Curves, Key},
    fit::{Accuracy, Errors, Fit, Fitter, Frame},
    limits::BakeError,
    mirror::Reflection,
    playback::Playback,
    root::{Extractor, Plan},
    travel::Travel,
};
use crate::{
    asset::{
        format::data::{Motion, RootTrack},
        keys::Keys,
    },
    author::{
        check::clips::{Base, ClipEntry},
        math::{Local, Pose, Side},
    },
};
use glam::DVec3;

impl Baker<'_> {
    /// `keys` are those of `curves`. A `common` accuracy is tried before the model's own.
    pub(super) fn motion(
        &self,
        entry: &ClipEntry,
        curves: &Curves,
        keys: &[Key],
        root_motion: Option<&Plan>,
        twin: Option<&Reflection>,
        common: Option<&Accuracy>,
    ) -> Result<Motion, BakeError> {
        let extractor = root_motion.map(|plan| Extractor::new(self, plan, curves, twin));
        let frame = |tick: u32, pose: Pose| {
            let mut pose = self.reflected(pose, twin);
            let travel = extractor.as_ref().map_or(Travel::default(), |extractor| extractor.extract(tick, &mut pose));
            Frame { tick, pose, travel }
        };
        let exact = |tick: u32, side: Side| frame(tick, curves.at(tick, side));
        let reference = entry.base.as_ref().map(|base| match base {
            Base::Rest => self.rig.rest.clone(),
            Base::At(footage, tick) => Curves::new(footage, &self.rig.rest).at(*tick, Side::After),
        });
        let reference = reference.map(|pose| self.reflected(pose, twin));
        let window = curves.window;
        let own = Fitter { rig: self.rig, accuracy: &self.accuracy, limits: &self.limits, exact: &exact };

        let bake = |accuracy| {
            let mut fit = Fitter { accuracy, ..own }.fit(keys, curves.bends())?;
            if window.closing > 0 {
                // The pose returns to the first, but the character goes on as it did in the last frame.
                let tick = window.length().0;
                let first = fit.frames[0].pose.clone();
                let earlier = exact(window.played.saturating_sub(window.closing), Side::After).travel;
                let travel = fit.frames[fit.frames.len() - 1].travel.continued(earlier);
                let held = frame(0, curves.closing()).pose;
                fit.frames.extend((held != first).then_some(Frame { tick, pose: held, travel }));
                fit.frames.push(Frame { tick, pose: first, travel });
            }
            let root = extractor.is_some().then(|| track(&fit.frames, window.length().0));
            self.store(accuracy, fit, reference.as_ref(), root)
        };
        if let Some(Ok(motion)) = common.map(bake) {
            let playback =
                Playback { motion: &motion, skeleton: self.skeleton, order: self.order, reference: reference.as_ref() };
            if playback.is_within(&own, keys, window.played) {
                return Ok(motion);
            }
        }
        bake(&self.accuracy)
    }

    /// A placeholder's one frame.
    pub(super) fn still(&self, additive: bool) -> Result<Motion, BakeError> {
        let frames = vec![Frame { tick: 0, pose: self.rig.rest.clone(), travel: Travel::default() }];
        self.store(&self.accuracy, Fit { frames, used: Errors::default() }, additive.then_some(&self.rig.rest), None)
    }

    pub(super) fn store(
        &self,
        accuracy: &Accuracy,
        mut fit: Fit,
        reference: Option<&Pose>,
        root: Option<RootTrack>,
    ) -> Result<Motion, BakeError> {
        let bounds = self.hull.bounds(self.rig, &self.accuracy, &fit.frames);
        if !bounds.iter().all(|corner| corner.is_finite()) {
            return Err(BakeError::Other("its scales and translations multiply to more than an f32 holds".into()));
        }
        let levers = self.levers(accuracy, &fit.frames, reference);
        if let Some(reference) = reference {
            for frame in &mut fit.frames {
                subtract(&mut frame.pose, reference);
            }
        }
        let budget = self.budget(accuracy, &fit, &levers);

        let times: Vec<_> = fit.frames.iter().map(|frame| frame.tick).collect();
        let mut joints = Vec::with_capacity(times.len() * self.order.len());
        let mut morphs = Vec::new();
        for Frame { pose, .. } in fit.frames {
            joints.extend(self.order.iter().map(|joint| pose.joints[*joint].narrow()));
            morphs.extend(pose.morphs.iter().map(|weight| *weight as f32));
        }
        let keys = Keys::new(self.skeleton.rest(), &times, &joints, &morphs, &budget, reference.is_some());
        Ok(Motion { keys: keys.map_err(BakeError::Other)?, root, bounds })
    }
}

/// Makes a pose the difference from `reference`. Interpolating differences is the same as interpolating the poses.
fn subtract(pose: &mut Pose, reference: &Pose) {
    for (joint, base) in pose.joints.iter_mut().zip(&reference.joints) {
        *joint = Local {
            translation: joint.translation - base.translation,
            rotation: base.rotation.conjugate() * joint.rotation,
            // No factor changes a scale of 0.
            scale: DVec3::select(base.scale.cmpeq(DVec3::ZERO), DVec3::ONE, joint.scale / base.scale),
        };
    }
    for (weight, base) in pose.morphs.iter_mut().zip(&reference.morphs) {
        *weight -= base;
    }
}

fn track(frames: &[Frame], length: u32) -> RootTrack {
    let mut samples = vec![[0.0; 4]];
    let mut last = Travel::default();
    for frame in &frames[1..] {
        last = frame.travel.near(last);
        samples.push(last.offset.extend(last.yaw).as_vec4().to_array());
    }
    if length > 0 && samples.iter().all(|sample| *sample == [0.0; 4]) {
        return RootTrack { times: vec![0, length], samples: vec![[0.0; 4]; 2] };
    }
    RootTrack { times: frames.iter().map(|frame| frame.tick).collect(), samples }
}
