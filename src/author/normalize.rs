//! Resizes a model and turns it to face +Z, before it is checked and baked.
//!
//! The factor goes into every translation, inverse bind and attachment offset, and the turn into the root joints. So no
//! joint gains a scale, and the file's own vertices still work with the palette.

use super::{Facing, ModelSource, Ref, Values, anatomy::stature, check::rig::Rig, math::narrow, report::Report};
use crate::Mat3x4;
use glam::{DQuat, Quat, Vec3};
use std::{borrow::Cow, f64::consts::FRAC_1_SQRT_2};

/// Beyond these a model's numbers leave the range that an `f32` resolves.
const FACTORS: std::ops::RangeInclusive<f32> = 1e-6..=1e6;

impl Facing {
    /// The turn from this way to +Z.
    fn to_plus_z(self) -> DQuat {
        let (sin, cos) = match self {
            Facing::PlusZ => (0.0, 1.0),
            Facing::MinusZ => (1.0, 0.0),
            Facing::PlusX => (-FRAC_1_SQRT_2, FRAC_1_SQRT_2),
            Facing::MinusX => (FRAC_1_SQRT_2, FRAC_1_SQRT_2),
        };
        DQuat::from_xyzw(0.0, sin, 0.0, cos)
    }
}

impl ModelSource {
    /// The model with its `scale`, `height` and `forward` applied. An unsound one is left as it is, for its checks.
    pub(super) fn normalized(&self, report: &mut Report) -> Cow<'_, ModelSource> {
        if self.scale.is_none() && self.height.is_none() && self.forward.is_none() {
            return Cow::Borrowed(self);
        }
        let names = self.joint_names();
        let mut faults = Report::new(&self.origin);
        let rig = Rig::new(self, &names, &mut faults);
        if faults.has_errors() {
            return Cow::Borrowed(self);
        }
        let Some(factor) =
            report.ok(&self.origin, &format!("model {:?}", self.name), self.factor(self.scale, self.height))
        else {
            return Cow::Borrowed(self);
        };
        let mut model = self.clone();
        model.resize(factor, &rig);
        if let Some(forward) = self.forward.filter(|forward| *forward != Facing::PlusZ) {
            let is_root = |joint: &Ref| names.resolve(joint).is_ok_and(|joint| rig.parents[joint].is_none());
            model.turn(forward.to_plus_z(), is_root);
        }
        Cow::Owned(model)
    }

    /// What a `scale` or a `height` multiplies this model's lengths by.
    pub(crate) fn factor(&self, scale: Option<f32>, height: Option<f32>) -> Result<f32, String> {
        let range = "it must be from 0.000001 to 1000000";
        match (scale, height) {
            (None, None) => Ok(1.0),
            (Some(_), Some(_)) => Err("it has both a scale and a height; keep one".into()),
            (Some(scale), None) if FACTORS.contains(&scale) => Ok(scale),
            (Some(scale), None) => Err(format!("its scale is {scale}; {range}")),
            (None, Some(height)) => {
                let own = stature::measure(self).ok_or("it is too large to measure")?.height;
                if own == 0.0 {
                    return Err("it is flat, so it can't be given a height; give it a scale".into());
                }
                let factor = height / own;
                let fault = || format!("a height of {height} m would scale it by {factor}; {range}");
                Some(factor).filter(|factor| FACTORS.contains(factor)).ok_or_else(fault)
            }
        }
    }

    /// `rig` is this model's, as it is so far.
    fn resize(&mut self, factor: f32, rig: &Rig) {
        let enlarged = |matrix: Mat3x4| Mat3x4 { rows: matrix.rows.map(|row| row.map(|number| number * factor)) };
        // A skin with no binds of its own was modelled on the rest pose as it is before this.
        let inverse_binds = rig.inverse_binds(self);
        for (skin, binds) in self.skins.iter_mut().zip(inverse_binds) {
            skin.inverse_binds = Some(binds.iter().map(narrow).map(enlarged).collect());
        }
        for attachment in &mut self.attachments {
            attachment.offset = enlarged(attachment.offset);
        }
        for joint in &mut self.joints {
            joint.rest.translation *= factor;
        }
        for clip in self.clips.iter_mut().filter(|clip| clip.speed_scales) {
            clip.ground_speed = clip.ground_speed.map(|speed| speed * factor);
        }
        for channel in self.all_channels_mut() {
            if let Values::Translation(values) = &mut channel.values {
                for value in values {
                    *value *= factor;
                }
            }
        }
    }

    /// Both products are linear, so they suit a spline's tangents too.
    fn turn(&mut self, turn: DQuat, is_root: impl Fn(&Ref) -> bool) {
        let moved = |translation: &mut Vec3| *translation = (turn * translation.as_dvec3()).as_vec3();
        let turned = |rotation: &mut Quat| *rotation = (turn * rotation.as_dquat()).as_quat();
        for joint in self.joints.iter_mut().filter(|joint| joint.parent.is_none()) {
            moved(&mut joint.rest.translation);
            turned(&mut joint.rest.rotation);
        }
        for channel in self.all_channels_mut().filter(|it| is_root(&it.target)) {
            match &mut channel.values {
                Values::Translation(values) => values.iter_mut().for_each(moved),
                Values::Rotation(values) => values.iter_mut().for_each(turned),
                _ => {}
            }
        }
        turned(&mut self.conversion.rotation);
    }
}
