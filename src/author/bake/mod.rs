//! Bakes checked source data: curves in, whole frames on one timeline out.
//!
//! A clip's pose at any tick comes from [`curves`], through [`mirror`] for a twin and [`root`] for root motion. [`fit`]
//! chooses the ticks to keep, with [`thin`] if they are more than the [`limits`] allow. [`motion`] stores them, to the
//! precision that [`budget`] shares out, with their [`bounds`].
//!
//! [`sharing`] makes a borrowed clip come out the same on every body of a rig, [`gait`] measures how a clip walks, and
//! [`half_stride`] makes the clips that a locomotion blend shows below a walk. The first and last read keys through [`playback`].

mod baker;
mod bounds;
mod budget;
mod curves;
mod fit;
mod gait;
mod half_stride;
mod limits;
mod mirror;
mod motion;
mod playback;
mod root;
mod sharing;
mod thin;
mod travel;

use super::{
    ModelSource,
    anatomy::{hull::Hull, reduced},
    check::{
        blends::{Blends, Outcome},
        clips::ClipEntry,
        rig::Rig,
    },
    gait::{
        Gait,
        blends::{ModelAxes, place_clips},
        legs::Legs,
    },
    report::{Names, Report},
};
use crate::{
    Skeleton, Ticks,
    asset::format::data::{ClipData, Motion},
};
use baker::Baker;
use fit::Accuracy;
use glam::{DVec2, Vec2};
use half_stride::HalfStrides;
use limits::{BakeError, FrameLimits};
use mirror::Reflection;
use rayon::prelude::*;
use root::RootJoint;

/// The settings for the whole model, with their joints as indices.
pub(super) struct Choices {
    pub reduced: Option<Vec<bool>>,
    pub mirror_pairs: Vec<(usize, usize)>,
    pub root_joint: Option<usize>,
    pub legs: Option<Legs>,
    /// The way that the model faces, as x and z.
    pub forward: DVec2,
}

/// What baking makes of a model.
pub(super) struct Baked {
    pub skeleton: Skeleton,
    /// The source's index of each of the skeleton's joints.
    pub order: Vec<usize>,
    pub clips: Vec<ClipData>,
    /// For each clip that is to be given footsteps, its index and its gait.
    pub unmarked: Vec<(usize, Gait)>,
}

/// What baking makes of one clip.
struct BakedClip {
    motion: Motion,
    mirrored: Option<Motion>,
    gait: Option<Gait>,
}

/// Everything given must have been checked without an error. It completes those of the `blends` that are locomotion blends.
pub(super) fn bake(
    source: &ModelSource,
    (rig, joints): (&Rig, &Names),
    choices: &Choices,
    entries: Vec<ClipEntry>,
    blends: &mut Blends,
    report: &mut Report,
) -> Option<Baked> {
    let hull = Hull::new(source, rig);
    let kept = choices.reduced.clone().unwrap_or_else(|| sharing::reduced_set(source, rig, &hull, &entries));
    let (order, reduced) = reduced::reduced_first(rig, &kept);
    let skeleton = rig.skeleton(source, &order, reduced);
    report.ok(&source.origin, &format!("model {:?}", source.name), skeleton.validate())?;

    let has_twins = entries.iter().any(|entry| entry.mirrored && entry.source.is_some());
    let reflection =
        has_twins.then(|| Reflection::new(source, (rig, joints), hull.size, &choices.mirror_pairs, report));
    let root = choices.root_joint.map_or_else(|| RootJoint::find(source, rig, hull.size, &entries), RootJoint::named);
    let baker = Baker {
        source,
        rig,
        accuracy: Accuracy::new(&source.tolerance, rig, hull.size, |joint| hull.reach(joint)),
        limits: FrameLimits::new(rig),
        reflection,
        legs: choices.legs.as_ref(),
        forward: choices.forward,
        hull,
        skeleton: &skeleton,
        order: &order,
    };

    // The source's keys alone may be too many, and counting them takes no time.
    let fewest = entries.iter().map(|it| it.footage.as_ref().map_or(1, curves::fewest_frames) << u8::from(it.mirrored));
    let motions: Vec<_> = match baker.limits.admits(fewest.sum()) {
        true => entries.par_iter().map(|entry| baker.bake_clip(entry, &root)).collect(),
        false => vec![Err(BakeError::ModelKeys)],
    };
    // Which clip runs into the model's limit depends on the threads, so none is named.
    let is_met = |error: &BakeError| motions.iter().any(|motion| motion.as_ref().err() == Some(error));
    if let Some(error) = [BakeError::ModelKeys, BakeError::Model].into_iter().find(is_met) {
        report.error(&source.origin, format!("model {:?}: {}", source.name, baker.limits.explain(error)));
        return None;
    }
    let mut unmarked = Vec::new();
    let clips = entries.into_iter().zip(motions).enumerate().map(|(index, (entry, motions))| {
        let origin = entry.source.map_or(&source.origin, |clip| &clip.origin);
        let motions = motions.map_err(|error| baker.limits.explain(error));
        let BakedClip { motion, mirrored, gait } = report.ok(origin, &format!("clip {:?}", entry.name), motions)?;
        let gait_data = gait.as_ref().map(|gait| gait.data.clone());
        unmarked.extend(gait.filter(|_| entry.wants_footsteps).map(|gait| (index, gait)));
        Some(ClipData {
            name: entry.name.clone(),
            role: entry.role,
            placeholder: entry.source.is_none(),
            mode: entry.mode(),
            length: entry.footage.map_or(Ticks(0), |footage| footage.window.length()),
            additive: entry.additive,
            events: entry.events,
            sync_track: entry.source.and_then(|clip| clip.sync_track.clone()),
            motion,
            mirrored,
            gait: gait_data,
        })
    });
    let mut clips = clips.collect::<Vec<_>>().into_iter().collect::<Option<_>>()?;
    baker.complete_blends(blends, &mut clips, report)?;
    let girth = baker.hull.girth(rig, &baker.accuracy, &order);
    Some(Baked { skeleton: skeleton.with_girth(Some(girth)), order, clips, unmarked })
}

impl<'a> Baker<'a> {
    /// Places the clips of each locomotion blend, and bakes its half strides.
    fn complete_blends(&self, blends: &mut Blends, clips: &mut Vec<ClipData>, report: &mut Report) -> Option<()> {
        let across = self.reflection.as_ref().map_or(Vec2::ZERO, Reflection::across);
        let axes = ModelAxes { forward: self.forward.as_vec2(), across, has_feet: self.legs.is_some() };
        let mut made = HalfStrides::new();
        for (source, outcome) in self.source.blends.iter().zip(&blends.outcomes) {
            let &Outcome::Built(index) = outcome else { continue };
            let blend = &mut blends.built[usize::from(index)];
            place_clips(source, blend, clips, axes, report);
            if !report.has_errors() {
                let added = self.add_half_strides(blend, clips, &mut made).map_err(|it| self.limits.explain(it));
                report.ok(&source.origin, &format!("blend {:?}", source.name), added);
            }
        }
        (!report.has_errors()).then_some(())
    }

    /// Bakes a clip and its twin, and measures its gait.
    fn bake_clip(&self, entry: &ClipEntry<'a>, root: &RootJoint) -> Result<BakedClip, BakeError> {
        let Some(footage) = &entry.footage else {
            let rest = self.still(entry.additive)?;
            return Ok(BakedClip { motion: rest.clone(), mirrored: Some(rest), gait: None });
        };
        let curves = curves::Curves::new(footage, &self.rig.rest);
        let twin = self.reflection.as_ref().filter(|_| entry.mirrored);
        let keys = curves.keys();
        self.limits.take_keys(fit::frames_at(&keys), twin.is_some())?;
        let root_motion = self.plan_root_motion(entry, root, &curves, &keys);
        let common =
            entry.borrow_info.and_then(|borrow_info| sharing::accuracy(self.source, self.rig, &self.hull, borrow_info));
        let common = common.filter(|common| *common != self.accuracy);
        let motion = |twin| self.motion(entry, &curves, &keys, root_motion.as_ref(), twin, common.as_ref());
        let own = motion(None)?;
        Ok(BakedClip {
            mirrored: twin.map(|reflection| motion(Some(reflection))).transpose()?,
            gait: self.gait(entry, &curves, root_motion.as_ref(), own.root.as_ref()),
            motion: own,
        })
    }
}
