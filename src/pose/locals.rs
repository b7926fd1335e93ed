//! The local transforms of a vector of players, between mixing and the hierarchy. Adjustments apply here.

use super::{
    adjust::{checked::Checked, solve::Adjuster},
    job::Job,
    mixing::{blend::Mixer, given::GivenRows, pose::Pose},
};
use crate::{
    asset::{
        model::Model,
        skeleton::{Skeleton, hierarchy::GROUP},
    },
    simd::{Lanes, Upcoming},
};

/// Where the transforms come from.
pub(super) enum Source<'a> {
    Clips(Mixer<'a>),
    Given(&'a GivenRows<'a>),
}

/// All that a vector's worth of players are posed from.
pub(super) struct Input<'a> {
    pub skeleton: &'a Skeleton,
    pub source: Source<'a>,
    pub adjustments: Checked<'a>,
    /// The players, if any of them is adjusted.
    pub adjusted: Option<&'a [Job]>,
}

#[derive(Default)]
pub(super) struct Locals {
    /// One for each [`GROUP`] of joints.
    poses: Vec<Pose>,
    groups: usize,
    /// How many of the first joints move. The others are at rest.
    moving: usize,
    adjuster: Adjuster,
}

impl Locals {
    /// Gets ready for the players of a model's rig, of whose joints the first `moving` move.
    pub fn prepare(&mut self, model: &Model, moving: usize, adjustments: Checked<'_>) {
        self.groups = model.skeleton().joints().len().div_ceil(GROUP);
        self.moving = moving;
        self.poses.resize_with(self.poses.len().max(self.groups), Pose::default);
        if !adjustments.is_empty() {
            self.adjuster.prepare(model, adjustments);
        }
    }

    /// Makes the joints that are `wanted` and move, which come as a group's index and a bit for each joint. Gives each
    /// group's pose.
    pub fn make<L: Lanes, const EXACT: bool>(
        &mut self,
        lanes: L,
        input: &Input<'_>,
        wanted: impl Iterator<Item = (usize, u64)>,
        next: &mut Upcoming,
    ) -> &mut [Pose] {
        let poses = &mut self.poses[..self.groups];
        for pose in &mut *poses {
            pose.made = [0; 3];
        }
        let solved = if input.adjusted.is_some() { &self.adjuster.plan.groups[..] } else { &[] };
        for (group, joints) in wanted.chain(solved.iter().copied()) {
            let moving = (1u128 << self.moving.saturating_sub(group * GROUP).min(GROUP)) - 1;
            poses[group].made[0] |= joints & moving as u64;
        }
        for (group, pose) in poses.iter_mut().enumerate().filter(|(_, pose)| pose.made[0] != 0) {
            match &input.source {
                Source::Clips(mixer) => mixer.mix::<L, EXACT>(lanes, group, pose.made[0], pose, next),
                Source::Given(rows) => rows.load::<L, EXACT>(lanes, group, pose.made[0], pose, next),
            }
        }
        if let Some(jobs) = input.adjusted {
            self.adjuster.solve(lanes, input.skeleton, EXACT, input.adjustments, jobs, poses);
        }
        poses
    }
}
