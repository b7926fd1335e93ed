//! The local transforms of a vector of players, between mixing and the hierarchy. Adjustments apply here.

use super::{
    adjust::{checked::Checked, solve::Adjuster},
    job::Job,
    mixing::{blend::Mixer, given::GivenRows, pose::Pose},
};
use crate::{
    asset::{
        model::Model,
        skeleton::{Programs, Skeleton, hierarchy::GROUP},
    },
    simd::{Backend, Unfused, Upcoming},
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

impl Input<'_> {
    /// The joints that adjustments read or change in this vector: each group's index, and a bit for each joint.
    #[inline(always)]
    fn solved_joints<'b>(&self, adjuster: &'b Adjuster) -> &'b [(usize, u64)] {
        if self.adjusted.is_some() { &adjuster.plan.groups } else { &[] }
    }
}

/// Working memory for one vector's local transforms.
#[derive(Default)]
pub(super) struct Locals {
    pose: Pose,
    /// How many of the first joints move. The others are at rest.
    moving: usize,
    adjuster: Adjuster,
}

impl Locals {
    /// Gets ready for the players of a model's rig, of whose joints the first `moving` move.
    pub fn prepare(&mut self, model: &Model, moving: usize, adjustments: Checked<'_>) {
        self.moving = moving;
        self.pose.prepare(model.skeleton().joints().len());
        if !adjustments.is_empty() {
            self.adjuster.prepare(model, adjustments);
        }
    }

    /// The quicker programs for a palette, if no joint outside the reduced set moves in the lanes' clips or is adjusted.
    #[inline]
    pub fn held_programs<'a>(&self, input: &Input<'a>) -> Option<&'a Programs> {
        let Source::Clips(mixer) = &input.source else { return None };
        let solved = input.solved_joints(&self.adjuster);
        let last = |&(group, joints): &(usize, u64)| group * GROUP + joints.ilog2() as usize;
        let is_within = solved.iter().all(|group| last(group) < input.skeleton.reduced_len());
        mixer.schedule.held_programs(mixer.crowd).filter(|_| is_within)
    }

    /// Makes the joints that are `wanted` and move, which come as a group's index and a bit for each joint.
    pub fn make<L: Backend, const EXACT: bool>(
        &mut self,
        lanes: L,
        input: &Input<'_>,
        wanted: impl Iterator<Item = (usize, u64)>,
        next: &mut Upcoming,
    ) -> &mut Pose {
        let pose = &mut self.pose;
        pose.made.fill([0; 3]);
        let solved = input.solved_joints(&self.adjuster);
        for (group, joints) in wanted.chain(solved.iter().copied()) {
            let moving = (1u128 << self.moving.saturating_sub(group * GROUP).min(GROUP)) - 1;
            pose.made[group][0] |= joints & moving as u64;
        }
        for group in 0..pose.made.len() {
            match (pose.made[group][0], &input.source) {
                (0, _) => {}
                (joints, Source::Clips(mixer)) => mixer.mix::<L, EXACT>(lanes, group, joints, pose, next),
                (joints, Source::Given(rows)) => rows.load::<L, EXACT>(lanes, group, joints, pose, next),
            }
        }
        match input.adjusted {
            Some(jobs) if EXACT => self.adjuster.solve(Unfused(lanes), true, input.adjustments, jobs, pose),
            Some(jobs) => self.adjuster.solve(lanes, false, input.adjustments, jobs, pose),
            None => {}
        }
        pose
    }
}
