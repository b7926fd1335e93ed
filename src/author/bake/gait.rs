//! Samples a clip's hips and feet, for [`gait`](crate::author::gait) to judge.

use super::{
    baker::Baker,
    curves::Curves,
    root::{Extractor, FAR, Plan},
};
use crate::{
    asset::format::data::RootTrack,
    author::{
        check::clips::ClipEntry,
        gait::{
            Gait, GaitHint,
            legs::Legs,
            paths::{Paths, sample_count, tick_of},
        },
        math::{Side, axis_angle},
    },
};
use glam::{DVec2, DVec3};

impl Baker<'_> {
    /// `None` unless the clip walks or runs, and something asks how. `track` is what `root_motion` took out.
    pub(super) fn gait(
        &self,
        entry: &ClipEntry,
        curves: &Curves,
        root_motion: Option<&Plan>,
        track: Option<&RootTrack>,
    ) -> Option<Gait> {
        let hint = GaitHint { speed: entry.source?.ground_speed.map(f64::from), is_locomotion: entry.is_locomotion };
        let is_wanted = self.source.feet.is_some() || hint.is_locomotion || hint.speed.is_some();
        if !is_wanted || entry.additive {
            return None;
        }
        let paths = self.legs.and_then(|legs| Some((self.paths(legs, curves, root_motion)?, legs)));
        let travel = track.and_then(|track| track.samples.last()).map(|&[x, _, z, _]| DVec2::new(x.into(), z.into()));
        let travel = travel.filter(|travel| travel.length() > FAR * self.hull.size);
        let root_velocity = travel.map(|travel| travel / curves.window.length().seconds());
        Gait::find(paths.as_ref().map(|(paths, legs)| (paths, *legs)), hint, root_velocity, self.forward)
    }

    fn paths(&self, legs: &Legs, curves: &Curves, root_motion: Option<&Plan>) -> Option<Paths> {
        let window = curves.window;
        let count = sample_count(window.length()).filter(|_| window.played > 0)?;
        let joints: Vec<_> = legs.feet.iter().flat_map(|foot| &foot.joints).copied().chain([legs.hips]).collect();
        // A cut may be turned back to face as its take starts.
        let facing =
            axis_angle(DVec3::Y, -root_motion.map_or(0.0, |plan| Extractor::new(self, plan, curves, None).start_yaw()));
        let curves = curves.of_joints(joints.iter().flat_map(|&joint| self.rig.chain(Some(joint))));
        if !curves.moving_joints().contains(&true) {
            return None;
        }
        let positions_at = |tick: u32| {
            let pose = curves.at(tick, Side::After);
            Vec::from_iter(
                joints.iter().map(|&joint| facing * self.rig.world_of(&pose.joints, Some(joint)).translation),
            )
        };
        // The frame that closes a loop returns to the first pose, while the character goes on.
        let [first, last] = [0, window.played].map(positions_at);
        let hips = joints.len() - 1;
        let travel = (last[hips] - first[hips]) * f64::from(window.length().0) / f64::from(window.played);
        let goes_on = travel.with_y(0.0).length() > legs.length / 4.0;
        let lap = if goes_on { travel.with_y(0.0) } else { DVec3::ZERO };
        let sample = |sample: usize| {
            let tick = tick_of(sample, count, window.length()).0;
            if tick <= window.played {
                return positions_at(tick);
            }
            let fraction = f64::from(tick - window.played) / f64::from(window.closing);
            last.iter().zip(&first).map(|(last, first)| last.lerp(first + lap, fraction)).collect()
        };
        let samples: Vec<_> = (0..=count).map(sample).collect();
        let positions_of = |joint: usize| {
            let column = joints.iter().position(|&known| known == joint).unwrap_or(hips);
            samples.iter().map(|positions| positions[column]).collect()
        };
        Some(Paths::new(legs, window.length(), positions_of))
    }
}
