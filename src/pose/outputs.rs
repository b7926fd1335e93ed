//! Feeds runs of players to the kernels, a vector's width at a time, for each kind of joint output.

use super::{
    batch::{Batch, JointRef, PoseKind},
    blend::{Mixer, Pose},
    hierarchy::{self, Target},
    jobs::{self, Run, Size},
    order::{Entry, Order},
    schedule::{LaneSamples, Schedule},
    scratch::{Home, with_scratch},
};
use crate::{
    asset::{
        skeleton::hierarchy::{HierarchyProgram, Product},
        transform::{Mat3x4, Transform},
    },
    crowd::Crowd,
    error::Result,
    simd::{Line, Out, Token, with_lanes},
};
use std::cell::Cell;

#[derive(Default)]
struct Scratch {
    feed: Feed,
    pose: Pose,
    slots: Vec<Line>,
    /// One batch's matrices, on their way to mapped memory.
    stage: Vec<Mat3x4>,
    /// The program down to a socket's joint.
    chain: HierarchyProgram,
}

#[derive(Default)]
struct Feed {
    order: Order,
    schedule: Schedule,
}

thread_local!(static SCRATCH: Home<Scratch> = const { Cell::new(None) });

pub(super) fn matrices(crowd: &Crowd, batch: Batch<'_>, product: Product, out: Out<'_, Mat3x4>) -> Result<usize> {
    let kind = if product == Product::Palette { PoseKind::Skin } else { PoseKind::Joints };
    jobs::run(crowd, batch, out, &|model| Ok(Size::of(kind, model)), &|run| {
        let program = run.model.skeleton().program(product, run.reduced);
        with_scratch(&SCRATCH, |Scratch { feed, pose, slots, stage, .. }| {
            each_vector(run, feed, stage, |token, mixer, target| {
                with_lanes!(token, lanes => hierarchy::matrices::<_, false>(lanes, mixer, program, pose, slots, target));
            });
        });
    })
}

pub(super) fn sockets(crowd: &Crowd, batch: Batch<'_>, joint: JointRef<'_>, out: Out<'_, Mat3x4>) -> Result<usize> {
    batch.refuse_pacing("sockets")?;
    jobs::run(crowd, batch, out, &|model| joint.resolve(model).map(|_| Size { len: 1, cost: 10 }), &|run| {
        let joint = joint.resolve(run.model).expect("listing the players resolved it");
        with_scratch(&SCRATCH, |Scratch { feed, pose, slots, stage, chain }| {
            chain.lead_to(run.model.skeleton().joints(), joint);
            each_vector(run, feed, stage, |token, mixer, target| {
                with_lanes!(token, lanes => hierarchy::matrices::<_, true>(lanes, mixer, chain, pose, slots, target));
            });
        });
    })
}

pub(super) fn locals(crowd: &Crowd, batch: Batch<'_>, out: Out<'_, Transform>) -> Result<usize> {
    jobs::run(crowd, batch, out, &|model| Ok(Size::of(PoseKind::Joints, model)), &|run| {
        let joints = run.model.skeleton().joints().len();
        let moving = if run.reduced { run.model.skeleton().reduced_len() } else { joints };
        with_scratch(&SCRATCH, |Scratch { feed, pose, .. }| {
            // A `Transform` isn't `Pod`, so its output is never mapped and needs no stage.
            each_vector(run, feed, &mut Vec::new(), |token, mixer, target| {
                with_lanes!(token, lanes => hierarchy::locals(lanes, mixer, moving, joints, pose, target));
            });
        });
    })
}

/// Calls `kernel` for each vector's worth of a run's players.
fn each_vector<T: Copy + Default>(
    Run { crowd, model, ahead, token, mut jobs, out, origin, .. }: Run<'_, '_, T>,
    Feed { order, schedule }: &mut Feed,
    stage: &mut Vec<T>,
    mut kernel: impl FnMut(Token, &Mixer<'_>, &mut Target<'_, T>),
) {
    let len = jobs[0].len as usize;
    let mut lane_samples = LaneSamples::new();
    let offset = |player: &Entry| player.offset as usize;
    while !jobs.is_empty() {
        jobs = &jobs[order.arrange(crowd, jobs, ahead, origin, token.lanes())..];
        let mut entries = &order.entries[..];
        while !entries.is_empty() {
            let most = token.lanes().min(entries.len());
            let players = schedule.fill(model, &entries[..most], &order.samples, &mut lane_samples);
            let mixer = Mixer { model, lane_samples: &lane_samples, schedule };
            let (now, later) = entries.split_at(players);
            for player in later.iter().take(token.lanes()) {
                player.prefetch(&order.samples);
            }
            if out.is_mapped() {
                if stage.len() < players * len {
                    stage.resize(players * len, T::default());
                }
                let mut staged = Out::from(&mut *stage);
                let rows = staged.rows((0..players).map(|lane| lane * len), len);
                let next = out.upcoming(now.iter().map(offset), len);
                kernel(token.narrowed(players), &mixer, &mut Target { rows, players, next });
                for (player, items) in now.iter().zip(stage.chunks(len)) {
                    out.copy(offset(player), items);
                }
            } else {
                let next = out.upcoming(later.iter().take(token.lanes()).map(offset), len);
                let rows = out.rows(now.iter().map(offset), len);
                kernel(token.narrowed(players), &mixer, &mut Target { rows, players, next });
            }
            entries = later;
        }
    }
}
