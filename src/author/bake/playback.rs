//! Reads a baked clip back, with the same bits on every platform.

use super::{
    curves::Key,
    fit::{BETWEEN_PROBES, Fitter, probes},
    travel::Travel,
};
use crate::{
    Skeleton, Ticks,
    asset::{
        format::data::{Motion, RootTrack},
        keys::Kind,
    },
    author::math::{Local, Pose, Side},
};
use glam::{DQuat, DVec4, Vec4};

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
    pub fn is_within(&self, fitter: &Fitter, keys: &[Key], end: u32) -> bool {
        // Between two of these ticks, both the source and the baked clip are smooth.
        let mut corners: Vec<u32> = keys.iter().map(|key| key.tick).collect();
        corners.extend(self.motion.keys.times());
        corners.retain(|&tick| tick < end);
        corners.extend([0, end.saturating_sub(1)]);
        corners.sort_unstable();
        corners.dedup();
        let holds = |tick: u32| {
            let exact = (fitter.exact)(tick, Side::After);
            let travel = self.motion.root.as_ref().map_or(Travel::default(), |root| travel_at(root, tick));
            let pose = Pose { joints: self.joints_at(tick), morphs: Vec::new() };
            fitter.joint_error(&pose, travel, &exact) * BETWEEN_PROBES <= 1.0
        };
        let between = corners.windows(2).flat_map(|gap| probes(gap[0], gap[1]));
        corners.iter().copied().chain(between).all(holds)
    }

    /// The pose at `tick`, in the source's order of joints.
    ///
    /// `Keys::sample` won't do for a bake: it normalises rotations in `f32`, with sums whose order depends on the platform.
    pub fn pose_at(&self, tick: u32) -> Pose {
        let cursor = self.motion.keys.at(Ticks(tick).fine());
        // A track holds four morph weights.
        let weight = |morph: usize| {
            let stored = Vec4::from(cursor.track(self.skeleton.rest(), Kind::Morphs, morph / 4))[morph % 4];
            f64::from(stored) + self.reference.map_or(0.0, |pose| pose.morphs[morph])
        };
        Pose { joints: self.joints_at(tick), morphs: (0..self.skeleton.morphs().len()).map(weight).collect() }
    }

    fn joints_at(&self, tick: u32) -> Vec<Local> {
        let cursor = self.motion.keys.at(Ticks(tick).fine());
        let track = |kind, index| Vec4::from(cursor.track(self.skeleton.rest(), kind, index)).as_dvec4();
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
        joints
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
