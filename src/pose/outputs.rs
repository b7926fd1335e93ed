//! Feeds runs of players to the kernels, a vector's width at a time, for each kind of joint output.

use super::{
    batch::{Batch, JointRef, PoseKind},
    blend::{Mixer, Pose},
    hierarchy::{self, Target},
    jobs::{self, Job, Run, Size, with_scratch},
    refuse_pacing,
    taps::{Schedule, Taps},
};
use crate::{
    Crowd, Mat3x4, Model, Out, Result, Transform,
    asset::walk::{Product, Walk},
    simd::{Line, Token, with_lanes},
};
use std::cell::Cell;

#[derive(Default)]
struct Scratch {
    schedule: Schedule,
    pose: Pose,
    slots: Vec<Line>,
    /// One batch's matrices, on their way to mapped memory.
    stage: Vec<Mat3x4>,
    chain: Walk,
    links: Vec<usize>,
}

thread_local!(static SCRATCH: Cell<Option<Box<Scratch>>> = const { Cell::new(None) });

pub(super) fn matrices(crowd: &Crowd, batch: Batch<'_>, product: Product, out: Out<'_, Mat3x4>) -> Result<usize> {
    let kind = if product == Product::Palette { PoseKind::Skin } else { PoseKind::Joints };
    jobs::run(crowd, batch, out, &|model| Ok(Size::of(kind, model)), &|run| {
        let walk = run.model.skeleton().walk(product, run.reduced);
        with_scratch(&SCRATCH, |Scratch { schedule, pose, slots, stage, .. }| {
            each_vector(run, schedule, stage, false, |token, mixer, target| {
                with_lanes!(token, lanes => hierarchy::matrices::<_, false>(lanes, mixer, walk, pose, slots, target));
            });
        });
    })
}

pub(super) fn sockets(crowd: &Crowd, batch: Batch<'_>, joint: JointRef<'_>, out: Out<'_, Mat3x4>) -> Result<usize> {
    refuse_pacing(&batch, "sockets")?;
    jobs::run(crowd, batch, out, &|model| joint.resolve(model).map(|_| Size { len: 1, cost: 10 }), &|run| {
        let joint = joint.resolve(run.model).expect("listing the players resolved it");
        with_scratch(&SCRATCH, |Scratch { schedule, pose, slots, stage, chain, links }| {
            chain.set_chain(run.model.skeleton(), joint, links);
            each_vector(run, schedule, stage, true, |token, mixer, target| {
                with_lanes!(token, lanes => hierarchy::matrices::<_, true>(lanes, mixer, chain, pose, slots, target));
            });
        });
    })
}

pub(super) fn locals(crowd: &Crowd, batch: Batch<'_>, out: Out<'_, Transform>) -> Result<usize> {
    jobs::run(crowd, batch, out, &|model| Ok(Size::of(PoseKind::Joints, model)), &|run| {
        let joints = run.model.skeleton().joints().len();
        let moving = if run.reduced { run.model.skeleton().reduced_len() } else { joints };
        with_scratch(&SCRATCH, |Scratch { schedule, pose, .. }| {
            // A `Transform` isn't `Pod`, so its output is never mapped and needs no stage.
            each_vector(run, schedule, &mut Vec::new(), false, |token, mixer, target| {
                with_lanes!(token, lanes => hierarchy::locals(lanes, mixer, (moving, joints), pose, target));
            });
        });
    })
}

fn each_vector<T: Copy + Default>(
    Run { crowd, model, ahead, token, mut jobs, out, origin, .. }: Run<'_, '_, T>,
    schedule: &mut Schedule,
    stage: &mut Vec<T>,
    exact: bool,
    mut kernel: impl FnMut(Token, &Mixer<'_>, &mut Target<'_, T>),
) {
    let (len, mut taps) = (jobs[0].len as usize, Taps::new());
    let offset = move |job: &Job| (job.offset - origin) as usize;
    while !jobs.is_empty() {
        let players = schedule.fill(crowd, model, &jobs[..jobs.len().min(token.lanes())], ahead, &mut taps);
        if exact {
            schedule.ensure_rounds(&taps);
        }
        let mixer = mixer(model, &taps, schedule);
        let (now, later) = jobs.split_at(players);
        if out.is_mapped() {
            if stage.len() < players * len {
                stage.resize(players * len, T::default());
            }
            let mut staged = Out::from(&mut *stage);
            let (rows, next) =
                (staged.rows((0..players).map(|lane| lane * len), len), out.hints(now.iter().map(offset)));
            kernel(token.narrowed(players), &mixer, &mut Target { rows, players, next });
            now.iter().zip(stage.chunks(len)).for_each(|(job, items)| out.copy(offset(job), items));
        } else {
            let next = out.hints(later.iter().map(offset));
            let rows = out.rows(now.iter().map(offset), len);
            kernel(token.narrowed(players), &mixer, &mut Target { rows, players, next });
        }
        jobs = later;
    }
}

fn mixer<'a>(model: &'a Model, taps: &'a Taps<'a>, schedule: &'a Schedule) -> Mixer<'a> {
    Mixer { rest: model.skeleton().rest(), layers: &model.data().layers, taps, schedule }
}
