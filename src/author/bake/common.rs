//! Bakes a borrowed clip alike for every body on a rig, so that they can share its keys.
//!
//! A mesh has a say in the keys: it sets the model's size and where error is measured, and through the reduced set the
//! order of the joints. Two bodies with different meshes would then share little. So a borrowed clip is first baked to a
//! *common* accuracy that no borrower's mesh affects: the lender's, if that is on the same rig and has a mesh, and
//! otherwise the bare skeleton's. Those keys are measured against the body's own tolerance, and kept if they hold it.

use super::{
    curves::Side,
    detail,
    fit::{Accuracy, BETWEEN_PROBES, Fitter, probes},
    hull::Hull,
    root::Travel,
};
use crate::{
    asset::{
        format::data::{Motion, RootTrack},
        keys::Kind,
        skeleton::Skeleton,
    },
    author::{
        LenderJoint, LenderMesh, Loan, ModelSource,
        check::{rig::Rig, roster::Entry},
        math::{Local, Pose},
    },
    time::Ticks,
};
use glam::{DQuat, DVec4, Vec4};

/// A common accuracy is not tried if its size is over this many times greater or less than the body's. It would fail,
/// or waste frames.
const MAX_SIZE_RATIO: f64 = 2.0;

/// What a lender's mesh does to its bake, for a borrower with `count` joints on the same rig. `pairs` are a joint of the
/// borrower and the lender's. `None` if it has no mesh.
pub(in crate::author) fn lender_mesh(
    lender: &ModelSource,
    rig: &Rig,
    count: usize,
    pairs: impl Iterator<Item = (usize, usize)>,
) -> Option<LenderMesh> {
    let hull = Some(Hull::new(lender, rig)).filter(Hull::has_mesh)?;
    let kept = detail::automatic(lender, rig, &hull, detail::SMALL);
    let shows = detail::shows(rig, &hull);
    let mut joints = vec![LenderJoint::default(); count];
    for (own, other) in pairs {
        joints[own] = LenderJoint { reach: hull.reach(other), is_kept: kept[other], shows: shows[other] };
    }
    Some(LenderMesh { size: hull.size, joints })
}

/// The lender's mesh, unless joints have been added to the borrower or taken from it since.
fn mesh_of<'a>(loan: &'a Loan, rig: &Rig) -> Option<&'a LenderMesh> {
    loan.lender_mesh.as_deref().filter(|mesh| mesh.joints.len() == rig.len())
}

/// The reduced set of a source that names none. A borrower follows its first lender that has a mesh on the same rig.
pub(super) fn reduced_set(source: &ModelSource, rig: &Rig, hull: &Hull, entries: &[Entry]) -> Vec<bool> {
    let mut kept = detail::automatic(source, rig, hull, detail::SMALL);
    let Some(lender) = entries.iter().find_map(|entry| mesh_of(entry.loan?, rig)) else { return kept };
    // A part that is small on the lender stays out unless it is clearly large here, so that a somewhat longer toe doesn't
    // reorder the skeleton. A joint that moves none of the lender's mesh is for the body alone to judge.
    let clearly_needed = detail::automatic(source, rig, hull, 1.5 * detail::SMALL);
    for ((kept, theirs), is_needed) in kept.iter_mut().zip(&lender.joints).zip(clearly_needed) {
        *kept = theirs.is_kept || if theirs.shows { is_needed } else { *kept };
    }
    rig.spread_up(&mut kept);
    kept
}

/// The common accuracy for a borrowed clip, if it is worth trying.
pub(super) fn accuracy(source: &ModelSource, rig: &Rig, hull: &Hull, loan: &Loan) -> Option<Accuracy> {
    let lender = mesh_of(loan, rig);
    let size = lender.map_or(hull.skeleton_size, |lender| lender.size);
    let reach = |joint: usize| lender.map_or(0.0, |lender| lender.joints[joint].reach);
    let is_near = (1.0 / MAX_SIZE_RATIO..=MAX_SIZE_RATIO).contains(&(size / hull.size));
    is_near.then(|| Accuracy::new(&source.tolerance, rig, size, reach))
}

/// A baked clip, read back as the runtime will play it.
pub(super) struct Playback<'a> {
    pub motion: &'a Motion,
    pub skeleton: &'a Skeleton,
    /// The source's index of each of the skeleton's joints.
    pub order: &'a [usize],
    /// What an additive clip is the difference from.
    pub reference: Option<&'a Pose>,
}

impl Playback<'_> {
    /// Whether the joints keep within `fitter`'s accuracy before the tick `end`. `keys` are the source's.
    pub fn is_within(&self, fitter: &Fitter, keys: &[(u32, bool)], end: u32) -> bool {
        // Between two of these ticks, both the source and the baked clip are smooth.
        let mut corners: Vec<u32> = keys.iter().map(|&(tick, _)| tick).collect();
        corners.extend(self.motion.keys.times());
        corners.retain(|&tick| tick < end);
        corners.extend([0, end.saturating_sub(1)]);
        corners.sort_unstable();
        corners.dedup();
        let holds = |tick: u32| {
            let exact = (fitter.exact)(tick, Side::After);
            let travel = self.motion.root.as_ref().map_or(Travel::default(), |root| travel_at(root, tick));
            fitter.joint_error(&self.pose_at(tick), travel, &exact) * BETWEEN_PROBES <= 1.0
        };
        let between = corners.windows(2).flat_map(|gap| probes(gap[0], gap[1]));
        corners.iter().copied().chain(between).all(holds)
    }

    /// Only joints, in the source's order. Unlike `Keys::sample`, this gives the same bits on every platform.
    fn pose_at(&self, tick: u32) -> Pose {
        let cursor = self.motion.keys.at(Ticks(tick).fine());
        let track = |kind, joint| Vec4::from(cursor.track(self.skeleton.rest(), kind, joint)).as_dvec4();
        let mut joints = vec![Local::new(&Default::default()); self.order.len()];
        for (built, &joint) in self.order.iter().enumerate() {
            let mut local = Local {
                translation: track(Kind::Translation, built).truncate(),
                rotation: DQuat::from_vec4(track(Kind::Rotation, built).normalize_or(DVec4::W)),
                scale: track(Kind::Scale, built).truncate(),
            };
            if let Some(base) = self.reference.map(|pose| &pose.joints[joint]) {
                local.translation += base.translation;
                local.rotation = base.rotation * local.rotation;
                local.scale *= base.scale;
            }
            joints[joint] = local;
        }
        Pose { joints, morphs: Vec::new() }
    }
}

fn travel_at(RootTrack { times, samples }: &RootTrack, tick: u32) -> Travel {
    let sample = |index: usize| Vec4::from(samples[index]).as_dvec4();
    // The first time is 0.
    let before = times.partition_point(|&time| time <= tick) - 1;
    let place = match times.get(before + 1) {
        Some(next) => {
            let fraction = f64::from(tick - times[before]) / f64::from(next - times[before]);
            sample(before).lerp(sample(before + 1), fraction)
        }
        None => sample(before),
    };
    Travel { offset: place.truncate(), yaw: place.w }
}
