//! Feeds runs of players to the kernels, a vector's width at a time, for each kind of joint output.

use super::{
    batch::{Batch, JointRef, PoseKind},
    blend::{Mixer, Pose},
    hierarchy::{self, Target},
    jobs::{self, Run},
    models::Size,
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
        let index = joint.resolve(run.model).expect("listing the players resolved it");
        with_scratch(&SCRATCH, |Scratch { feed, pose, slots, stage, chain }| {
            chain.lead_to(run.model.skeleton().joints(), index, joint.correction(run.model.skeleton(), index));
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
            let players = schedule.fill(crowd, &entries[..most], &order.samples, &mut lane_samples);
            let mixer = Mixer { crowd, model, lane_samples: &lane_samples, schedule };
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::author::{Channel, ClipSource, JointSource, ModelSource};
    use glam::Vec3;
    use std::sync::Mutex;

    /// For each vector that posing makes of one player on each body, its lanes and whether they share one clip's keys.
    fn vectors(height: impl Fn(usize) -> f32) -> Vec<(usize, bool)> {
        let mut crowd = Crowd::new(&crate::Library::new());
        crowd.set_simd(crate::Simd::Portable).unwrap();
        for body in 0..2 * crowd.simd().token().lanes() {
            let slide = |name, to| ClipSource::keyed(name, [Channel::translation(0, [(0.0, Vec3::ZERO), (1.0, to)])]);
            let mut source = ModelSource::new(format!("body{body}"))
                .joint(JointSource::new("Root").at(Vec3::Y * height(body)))
                .clip(slide("Left", Vec3::X))
                .clip(slide("Forward", Vec3::Z));
            // A clip has different indices in different bodies.
            source.clips.rotate_left(body / 2 % 2);
            let model = source.build().unwrap();
            crowd.add_model(&model).unwrap();
            crowd.spawn(model.clip(["Left", "Forward"][body % 2]).unwrap()).unwrap();
        }
        let seen = Mutex::new(Vec::new());
        let mut out = vec![Mat3x4::IDENTITY; crowd.len()];
        let size_of = |model: &crate::Model| Ok(Size::of(PoseKind::Joints, model));
        jobs::run(&crowd, Batch::all(), Out::from(&mut out), &size_of, &|run| {
            each_vector(run, &mut Feed::default(), &mut Vec::new(), |_, mixer, target| {
                seen.lock().unwrap().push((target.players, mixer.schedule.passes[0].shared.is_some()));
            });
        })
        .unwrap();
        seen.into_inner().unwrap()
    }

    #[test]
    fn bodies_on_one_rig_fill_vectors_together_and_others_do_not() {
        let lanes = vectors(|body| body as f32).len() / 2;
        assert!(lanes >= 4);
        assert_eq!(vectors(|_| 1.0), [(lanes, true); 2]);
    }
}
