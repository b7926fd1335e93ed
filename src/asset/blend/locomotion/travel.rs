//! The root paths by which a locomotion blend's clips travel, whether or not they were keyed to.

use crate::{
    asset::{
        clip::root::{RootPath, RootVector},
        format::data::RootTrack,
    },
    time::Ticks,
};
use glam::Vec2;

/// A path that goes `ground` in `length`, at one speed.
pub(crate) fn straight(ground: Vec2, length: Ticks) -> RootPath {
    RootPath::through(
        &[0, length.0],
        &[RootVector::ZERO, RootVector::from([ground.x.into(), 0.0, ground.y.into(), 0.0])],
    )
}

/// A clip's `own` path, with as much steady travel added as makes a lap of it go at `velocity`. What sways is kept, since
/// the clip's poses lack it. `None` if it stays where it is.
pub(super) fn at_velocity(own: Option<&RootTrack>, velocity: Vec2, length: Ticks) -> Option<RootPath> {
    let ground = velocity * length.seconds() as f32;
    let Some(RootTrack { times, samples }) = own.filter(|_| length.0 > 0) else {
        return (ground != Vec2::ZERO).then(|| straight(ground, length));
    };
    let [x, y, z, _] = samples[samples.len() - 1];
    let lacking = RootVector::from([ground.x - x, -y, ground.y - z, 0.0].map(f64::from));
    let place = |(&tick, sample): (&u32, &[f32; 4])| {
        RootVector::from(sample.map(f64::from)) + lacking * (f64::from(tick) / f64::from(length.0))
    };
    Some(RootPath::through(times, &Vec::from_iter(times.iter().zip(samples).map(place))))
}
