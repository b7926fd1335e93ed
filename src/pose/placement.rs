//! What a renderer needs of a player before it has a pose: how far it has moved since the step, and its bounds.

use super::{
    batch::Batch,
    job::Job,
    jobs::{self, Run},
    models::Size,
};
use crate::{
    asset::{bounds::Aabb, format::data::MAX_LAYERS, model::Model},
    crowd::{Crowd, RootMotion},
    error::{Error, Result},
    simd::Out,
    time::Ticks,
};
use glam::Vec3;

pub(super) fn root_motion(crowd: &Crowd, mut batch: Batch<'_>, out: Out<'_, RootMotion>) -> Result<usize> {
    batch.refuse_pacing("root motion")?;
    // Neither adjustments nor the game's own joints move the root.
    (batch.adjustments, batch.locals) = (&[], None);
    jobs::run(crowd, batch, out, &|_| Ok(Size::one_item(6)), &|Run { ahead, jobs, out, origin, .. }| {
        for job in jobs {
            out.copy((job.offset - origin) as usize, &[crowd.motion_of_step(job.slot, ahead)]);
        }
    })
}

pub(super) fn bounds(crowd: &Crowd, batch: Batch<'_>, out: Out<'_, [Vec3; 2]>) -> Result<usize> {
    batch.refuse_pacing("bounds")?;
    batch.refuse_changed_poses("bounds")?;
    let size_of = |model: &Model| match model.tables().bounds() {
        Some(_) => Ok(Size::one_item(3)),
        None => Err(Error::Invalid(format!(
            "{} is from a pack of version 1, which doesn't say how far its mesh reaches from each joint; pack it again \
             from its sources, or use its clips' bounds",
            model.label()
        ))),
    };
    jobs::run(crowd, batch, out, &size_of, &|Run { ahead, jobs, out, origin, .. }| {
        for job in jobs {
            out.copy((job.offset - origin) as usize, &[player_bounds(crowd, job, ahead)]);
        }
    })
}

#[inline]
fn player_bounds(crowd: &Crowd, job: &Job, ahead: Ticks) -> [Vec3; 2] {
    let model = crowd.model_at(job.model);
    let bounds = model.tables().bounds().expect("listing the players checked it");
    let mut shifts = [Aabb::ORIGIN; MAX_LAYERS];
    let mut samples = 0;
    let mut last = 0;
    crowd.for_each_sample(job.slot, ahead, |sample| {
        let layer = &mut shifts[usize::from(sample.layer)];
        last = sample.keys.0 as usize;
        *layer = layer.union(bounds.shift(sample.layer, last));
        samples += 1;
    });
    // A clip's own box doesn't allow for joints that the reduced set leaves at rest.
    match model.data().clips.get(last / 2).filter(|_| samples == 1 && !job.reduced) {
        Some(clip) => clip.mirrored.as_ref().filter(|_| last % 2 == 1).unwrap_or(&clip.motion).bounds,
        None => shifts.into_iter().fold(bounds.at_rest, |sum, shift| sum + shift).corners(),
    }
}
