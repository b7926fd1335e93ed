//! Morph weights, one player at a time and four weights to a vector. They have no hierarchy, so nothing is gained by
//! transposing them to one player a lane.

use super::{
    batch::{Batch, PoseKind},
    jobs::{self, Run},
    models::Size,
    scratch::{Home, with_scratch},
};
use crate::{
    asset::{format::data::LayerBlend, keys::Kind, model::Model},
    crowd::{
        Crowd,
        api::pose_requests::{MAX_SAMPLES, Sample},
    },
    error::Result,
    simd::Out,
};
use arrayvec::ArrayVec;
use std::cell::Cell;
use wide::f32x4;

#[derive(Default)]
struct Scratch {
    pose: Vec<f32x4>,
    layer: Vec<f32x4>,
}

thread_local!(static SCRATCH: Home<Scratch> = const { Cell::new(None) });

pub(super) fn weights(crowd: &Crowd, mut batch: Batch<'_>, out: Out<'_, f32>) -> Result<usize> {
    // Adjustments and local transforms change only joints.
    (batch.adjustments, batch.locals) = (&[], None);
    jobs::run(crowd, batch, out, &|model| Ok(Size::of(PoseKind::Morphs, model, false)), &|run| {
        with_scratch(&SCRATCH, |scratch| write(run, scratch));
    })
}

fn write(run: Run<'_, '_, f32>, Scratch { pose, layer }: &mut Scratch) {
    let morphs = run.model.skeleton().morphs();
    pose.resize(morphs.len().div_ceil(4), f32x4::ZERO);
    layer.resize(pose.len(), f32x4::ZERO);
    for job in run.jobs {
        let model = run.crowd.model_at(job.model);
        let mut samples = ArrayVec::<Sample, MAX_SAMPLES>::new();
        run.crowd.for_each_sample(job.slot, run.ahead, |sample| samples.push(sample));
        let mut layers = samples.chunk_by(|a, b| a.layer == b.layer);
        sum(model, layers.next().unwrap_or_default(), pose);
        let weights: &mut [f32] = &mut bytemuck::cast_slice_mut(pose)[..morphs.len()];
        for upper in layers {
            let data = &model.data().layers[usize::from(upper[0].layer)];
            let additive = data.blend == LayerBlend::Additive;
            sum(model, upper, layer);
            for ((under, over), morph) in weights.iter_mut().zip(bytemuck::cast_slice::<_, f32>(layer)).zip(morphs) {
                let share = upper[0].layer_weight * data.mask.as_ref().map_or(1.0, |mask| mask[morph.joint()]);
                *under += share * if additive { *over } else { over - *under };
            }
        }
        run.out.copy((job.offset - run.origin) as usize, weights);
    }
}

/// The weighted sum of one layer's samples.
fn sum(model: &Model, samples: &[Sample], out: &mut [f32x4]) {
    let rest = model.skeleton().rest();
    out.fill(f32x4::ZERO);
    for sample in samples {
        let cursor = sample.keys.keys(model).at(sample.time);
        for (track, sum) in out.iter_mut().enumerate() {
            *sum += f32x4::from(cursor.track(rest, Kind::Morphs, track)) * sample.weight;
        }
    }
}
