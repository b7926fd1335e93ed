//! Feeds runs of players to the kernels, a vector's width at a time, for each kind of joint output.

use super::{
    batch::{Batch, JointRef, PoseKind},
    blend::{Mixer, Pose},
    hierarchy::{self, Target},
    jobs::{self, Home, Run, Size, with_scratch},
    order::{Entry, Order, WINDOW},
    refuse_pacing,
    taps::{Schedule, Source, Taps},
};
use crate::{
    Crowd, Mat3x4, Model, Out, Result, Transform,
    asset::walk::{Compiler, Product, Walk},
    simd::{Line, Token, with_lanes},
};
use std::cell::Cell;

/// This many players in a row that play one clip repay compiling a walk that skips the clip's still joints.
const LONG_STRETCH: usize = 48;

#[derive(Default)]
struct Scratch {
    feed: Feed,
    pose: Pose,
    slots: Vec<Line>,
    /// One batch's matrices, on their way to mapped memory.
    stage: Vec<Mat3x4>,
    compiler: Compiler,
    /// A socket's chain, or the walk for one clip.
    special: Walk,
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
        let (model, reduced, skeleton) = (run.model, run.reduced, run.model.skeleton());
        let (general, mut compiled) = (skeleton.walk(product, reduced), None);
        with_scratch(&SCRATCH, |Scratch { feed, pose, slots, stage, compiler, special }| {
            // Whether a call meets a long stretch depends on what is playing, and that must not make it allocate.
            compiler.reserve(special, skeleton);
            each_vector(run, feed, stage, false, |token, mixer, target, entries| {
                let (source, mut walk) = (entries[0].source, general);
                let shared_by =
                    |count| entries.get(..count).is_some_and(|some| some.iter().all(|one| one.source == source));
                if source != Source::MIXED
                    && shared_by(if compiled == Some(source) { target.players } else { LONG_STRETCH })
                {
                    if compiled.replace(source) != Some(source) {
                        let keys = source.keys(model);
                        compiler
                            .compile(special, skeleton, (product, reduced), |joint| keys.constant(mixer.rest, joint));
                    }
                    walk = special;
                }
                with_lanes!(token, lanes => hierarchy::matrices::<_, false>(lanes, mixer, walk, pose, slots, target));
            });
        });
    })
}

pub(super) fn sockets(crowd: &Crowd, batch: Batch<'_>, joint: JointRef<'_>, out: Out<'_, Mat3x4>) -> Result<usize> {
    refuse_pacing(&batch, "sockets")?;
    jobs::run(crowd, batch, out, &|model| joint.resolve(model).map(|_| Size { len: 1, cost: 10 }), &|run| {
        let joint = joint.resolve(run.model).expect("listing the players resolved it");
        with_scratch(&SCRATCH, |Scratch { feed, pose, slots, stage, compiler, special }| {
            compiler.compile_chain(special, run.model.skeleton(), joint);
            each_vector(run, feed, stage, true, |token, mixer, target, _| {
                with_lanes!(token, lanes => hierarchy::matrices::<_, true>(lanes, mixer, special, pose, slots, target));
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
            each_vector(run, feed, &mut Vec::new(), false, |token, mixer, target, _| {
                with_lanes!(token, lanes => hierarchy::locals(lanes, mixer, (moving, joints), pose, target));
            });
        });
    })
}

/// Calls `kernel` for each vector's worth of a run's players, with those players and the ones that follow them.
fn each_vector<T: Copy + Default>(
    Run { crowd, model, ahead, token, jobs, out, origin, .. }: Run<'_, '_, T>,
    Feed { order, schedule }: &mut Feed,
    stage: &mut Vec<T>,
    exact: bool,
    mut kernel: impl FnMut(Token, &Mixer<'_>, &mut Target<'_, T>, &[Entry]),
) {
    let (len, mut taps) = (jobs[0].len as usize, Taps::new());
    let offset = |player: &Entry| player.offset as usize;
    for window in jobs.chunks(WINDOW) {
        let mut entries = order.arrange(crowd, window, ahead, origin);
        while !entries.is_empty() {
            let players = schedule.fill(crowd, model, &entries[..entries.len().min(token.lanes())], ahead, &mut taps);
            if exact {
                schedule.ensure_rounds();
            }
            let mixer = mixer(model, &taps, schedule);
            let (now, later) = entries.split_at(players);
            if out.is_mapped() {
                if stage.len() < players * len {
                    stage.resize(players * len, T::default());
                }
                let mut staged = Out::from(&mut *stage);
                let (rows, next) =
                    (staged.rows((0..players).map(|lane| lane * len), len), out.upcoming(now.iter().map(offset), len));
                kernel(token.narrowed(players), &mixer, &mut Target { rows, players, next }, entries);
                now.iter().zip(stage.chunks(len)).for_each(|(player, items)| out.copy(offset(player), items));
            } else {
                let next = out.upcoming(later.iter().map(offset), len);
                let rows = out.rows(now.iter().map(offset), len);
                kernel(token.narrowed(players), &mixer, &mut Target { rows, players, next }, entries);
            }
            entries = later;
        }
    }
}

fn mixer<'a>(model: &'a Model, taps: &'a Taps<'a>, schedule: &'a Schedule) -> Mixer<'a> {
    Mixer { rest: model.skeleton().rest(), layers: &model.data().layers, taps, schedule }
}
