//! Feeds runs of players to the kernels, a vector's width at a time, for each kind of joint output.

use super::{
    batch::{Batch, PoseKind},
    hierarchy,
    job::Job,
    jobs::{self, Run},
    joint_ref::JointRef,
    locals::{Input, Locals, Source},
    mixing::{
        blend::Mixer,
        order::{Entry, FlagAdjusted, Order},
        schedule::{LaneSamples, Schedule},
    },
    models::Size,
    scratch::{Home, with_scratch},
    target::Target,
};
use crate::{
    asset::{
        model::Model,
        skeleton::{Programs, hierarchy::HierarchyProgram, products::Product},
        transform::{Mat3x4, Transform},
    },
    crowd::Crowd,
    error::Result,
    simd::{MAX_LANES, Out, Token, prefetch_ends, with_lanes},
};
use arrayvec::ArrayVec;
use std::cell::Cell;

#[derive(Default)]
struct Scratch {
    feed: Feed,
    locals: Locals,
    memory: hierarchy::Memory,
    /// One vector's matrices, on their way to mapped memory.
    stage: Vec<Mat3x4>,
    /// The program down to a socket's joint.
    chain: HierarchyProgram,
}

/// What turns a run's jobs into vectors.
#[derive(Default)]
struct Feed {
    order: Order,
    schedule: Schedule,
}

thread_local!(static SCRATCH: Home<Scratch> = const { Cell::new(None) });

pub(super) fn matrices(crowd: &Crowd, batch: Batch<'_>, product: Product, out: Out<'_, Mat3x4>) -> Result<usize> {
    let kind = if product == Product::Palette { PoseKind::Skin } else { PoseKind::Joints };
    let is_compact = batch.is_compact && product == Product::Palette;
    let size_of = |model: &Model| {
        if product == Product::Palette {
            // Made here, so that whether a call allocates doesn't depend on what its players are playing.
            model.tables().held();
        }
        Ok(Size::of(kind, model, is_compact))
    };
    jobs::run(crowd, batch, out, &size_of, &|run| {
        let skeleton = run.model.skeleton();
        let usual =
            skeleton.programs(if is_compact && run.reduced { Product::CompactPalette } else { product }, run.reduced);
        let may_hold = product == Product::Palette && !run.reduced;
        with_scratch(&SCRATCH, |Scratch { feed, locals, memory, stage, .. }| {
            memory.prepare(&usual.general, usual.rigid.as_ref());
            if may_hold {
                // A held pose's programs differ from these only in their numbers.
                let reduced = skeleton.programs(product, true);
                memory.prepare(&reduced.general, reduced.rigid.as_ref());
            }
            locals.prepare(run.model, skeleton.moving_len(run.reduced), run.adjustments);
            each_vector(run, feed, stage, |token, input, target| {
                let held = may_hold.then(|| locals.held_programs(input)).flatten();
                let Programs { general, rigid } = held.unwrap_or(usual);
                with_lanes!(token, lanes => hierarchy::matrices::<_, false>(lanes, input, general, rigid.as_ref(), locals, memory, target));
            });
        });
    })
}

pub(super) fn sockets(crowd: &Crowd, batch: Batch<'_>, joint: JointRef<'_>, out: Out<'_, Mat3x4>) -> Result<usize> {
    batch.refuse_pacing("sockets")?;
    jobs::run(crowd, batch, out, &|model| joint.resolve(model).map(|_| Size::one_item(10)), &|run| {
        let index = joint.resolve(run.model).expect("listing the players resolved it");
        let skeleton = run.model.skeleton();
        with_scratch(&SCRATCH, |Scratch { feed, locals, memory, stage, chain }| {
            chain.lead_to(skeleton.joints(), index, joint.correction(skeleton, index));
            memory.prepare(chain, None);
            locals.prepare(run.model, skeleton.joints().len(), run.adjustments);
            each_vector(run, feed, stage, |token, input, target| {
                with_lanes!(token, lanes => hierarchy::matrices::<_, true>(lanes, input, chain, None, locals, memory, target));
            });
        });
    })
}

pub(super) fn locals(crowd: &Crowd, batch: Batch<'_>, out: Out<'_, Transform>) -> Result<usize> {
    jobs::run(crowd, batch, out, &|model| Ok(Size::of(PoseKind::Joints, model, false)), &|run| {
        with_scratch(&SCRATCH, |Scratch { feed, locals, .. }| {
            locals.prepare(run.model, run.model.skeleton().moving_len(run.reduced), run.adjustments);
            // A `Transform` isn't `Pod`, so its output is never mapped and needs no stage.
            each_vector(run, feed, &mut Vec::new(), |token, input, target| {
                with_lanes!(token, lanes => hierarchy::locals(lanes, input, locals, target));
            });
        });
    })
}

/// Calls `kernel` for each vector's worth of a run's players.
fn each_vector<T: Copy + Default>(
    Run { crowd, model, ahead, adjustments, given, token, mut jobs, out, origin, .. }: Run<'_, '_, T>,
    Feed { order, schedule }: &mut Feed,
    stage: &mut Vec<T>,
    kernel: impl FnMut(Token, &Input<'_>, &mut Target<'_, T>),
) {
    let skeleton = model.skeleton();
    let lanes = token.lanes();
    let mut writer = Writer { token, len: jobs[0].len as usize, out, stage, kernel };

    if let Some(given) = given {
        let offset = |job: &Job| (job.offset - origin) as usize;
        for (now, later) in jobs.chunks(lanes).zip(jobs.chunks(lanes).skip(1).chain([&[][..]])) {
            let rows = given.rows(now, later, skeleton.joints().len());
            let adjusted = now.iter().any(|job| adjustments.change(job)).then_some(now);
            let input = Input { skeleton, source: Source::Given(&rows), adjustments, adjusted };
            writer.write(&input, now.iter().map(offset), later.iter().map(offset));
        }
        return;
    }

    let mut lane_samples = LaneSamples::new();
    let offset = |player: &Entry| player.offset as usize;
    let flag_adjusted: FlagAdjusted<'_> =
        &|jobs, entries| adjustments.flag_changed(jobs, entries, |entry| &mut entry.is_adjusted);
    let flag_adjusted = (!adjustments.is_empty()).then_some(flag_adjusted);
    while !jobs.is_empty() {
        let window;
        (window, jobs) = jobs.split_at(order.arrange(crowd, jobs, ahead, origin, lanes, flag_adjusted));
        let job = |player: &Entry| &window[usize::from(player.job)];
        let mut entries = &order.entries[..];
        while !entries.is_empty() {
            let players = schedule.fill(crowd, &entries[..lanes.min(entries.len())], &order.samples, &mut lane_samples);
            let now;
            (now, entries) = entries.split_at(players);
            let later = &entries[..lanes.min(entries.len())];
            for player in later {
                player.prefetch(&order.samples);
            }
            let mut lane_jobs = ArrayVec::<Job, MAX_LANES>::new();
            if !adjustments.is_empty() {
                // A player's values are found through its job, so that is asked for a vector earlier.
                for player in later.iter().filter(|player| player.is_adjusted) {
                    prefetch_ends(job(player));
                }
                if now.iter().any(|player| player.is_adjusted) {
                    lane_jobs.extend(now.iter().map(job).copied());
                    // They arrive while the clips are sampled.
                    adjustments.prefetch(&lane_jobs);
                }
            }
            let source = Source::Clips(Mixer { crowd, model, lane_samples: &lane_samples, schedule });
            let adjusted = Some(&lane_jobs[..]).filter(|jobs| !jobs.is_empty());
            let input = Input { skeleton, source, adjustments, adjusted };
            writer.write(&input, now.iter().map(offset), later.iter().map(offset));
        }
    }
}

/// A kernel, and the output that it writes `len` items of for each player.
struct Writer<'a, 'out, T, Kernel> {
    token: Token,
    len: usize,
    out: &'a mut Out<'out, T>,
    stage: &'a mut Vec<T>,
    kernel: Kernel,
}

impl<T: Copy + Default, Kernel: FnMut(Token, &Input<'_>, &mut Target<'_, T>)> Writer<'_, '_, T, Kernel> {
    /// Writes a vector of players at the offsets `now`. The next vector's are `later`.
    fn write(
        &mut self,
        input: &Input<'_>,
        now: impl ExactSizeIterator<Item = usize> + Clone,
        later: impl Iterator<Item = usize>,
    ) {
        let Writer { token, len, ref mut out, ref mut stage, ref mut kernel } = *self;
        let players = now.len();
        if out.is_mapped() {
            if stage.len() < players * len {
                stage.resize(players * len, T::default());
            }
            let mut staged = Out::from(&mut **stage);
            let rows = staged.rows((0..players).map(|lane| lane * len), len);
            let next = out.upcoming(now.clone(), len, token.lanes());
            kernel(token.narrowed(players), input, &mut Target { rows, players, next });
            for (offset, items) in now.zip(stage.chunks(len)) {
                out.copy(offset, items);
            }
        } else {
            let next = out.upcoming(later, len, token.lanes());
            let rows = out.rows(now, len);
            kernel(token.narrowed(players), input, &mut Target { rows, players, next });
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
        let size_of = |model: &crate::Model| Ok(Size::of(PoseKind::Joints, model, false));
        jobs::run(&crowd, Batch::all(), Out::from(&mut out), &size_of, &|run| {
            each_vector(run, &mut Feed::default(), &mut Vec::new(), |_, input, target| {
                let Source::Clips(mixer) = &input.source else { unreachable!() };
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
