//! The kernel that makes a group of joints' local transforms, with one player in each lane.
//!
//! Each pass's tracks are sampled across the lanes, where blending needs no shuffles. Rotations are left unnormalised,
//! since the next stage can allow for that more cheaply.
//!
//! Every formula here leaves a lane's bits alone when its weight is 0, and when all its samples hold the neutral value.
//! That is why an `EXACT` result doesn't depend on which players share a vector.

use super::{
    pose::{Mixing, Pose, scaled},
    sample::Sampler,
    schedule::{BlendPass, LaneSample, Schedule},
};
use crate::{
    asset::{format::data::LayerBlend, keys::Kind, model::Model, skeleton::hierarchy::GROUP},
    crowd::Crowd,
    pose::math::{TINY, rotation::dot},
    simd::{Backend, Bits, Lanes, Upcoming, Vector},
};

/// What a vector's worth of players are playing.
#[derive(Clone, Copy)]
pub(in crate::pose) struct Mixer<'a> {
    pub crowd: &'a Crowd,
    /// Any model on the players' rig.
    pub model: &'a Model,
    pub lane_samples: &'a [LaneSample<'a>],
    pub schedule: &'a Schedule,
}

impl Mixer<'_> {
    /// Mixes these `joints` (a bit each) of a group. It makes all of their rotations, but only the translations and
    /// scales that may differ from rest.
    pub fn mix<L: Backend, const EXACT: bool>(
        &self,
        lanes: L,
        group: usize,
        joints: u64,
        pose: &mut Pose,
        next: &mut Upcoming,
    ) {
        let [moved, resized] = self.schedule.live.of(group).map(|live| live & joints);
        for (kind, tracks) in [(Kind::Translation, moved), (Kind::Scale, resized)] {
            for pass in self.schedule.passes.iter().take_while(|_| tracks != 0) {
                self.blend_pass::<L, EXACT, false>(lanes, pass, (kind, group, tracks), pose, next);
            }
        }
        for pass in &self.schedule.passes {
            self.blend_pass::<L, EXACT, true>(lanes, pass, (Kind::Rotation, group, joints), pose, next);
        }
        pose.made[group] = [joints, moved, resized];
    }

    /// Adds one pass's samples to their layer, and if they are its last, the layer to the pose.
    #[inline(always)]
    fn blend_pass<L: Backend, const EXACT: bool, const ROTATION: bool>(
        &self,
        lanes: L,
        pass: &BlendPass,
        (kind, group, mut tracks): (Kind, usize, u64),
        pose: &mut Pose,
        next: &mut Upcoming,
    ) {
        let upper = (pass.layer > 0).then(|| &self.model.data().layers[pass.layer]);
        let additive = upper.is_some_and(|layer| layer.blend == LayerBlend::Additive);
        let mask = upper.and_then(|layer| layer.mask.as_deref()).map_or(&[][..], |mask| &mask[group * GROUP..]);
        for (track, weight) in mask.iter().take(GROUP).enumerate() {
            tracks &= !(u64::from(*weight == 0.0) << track);
        }
        let sampler = Sampler {
            crowd: self.crowd,
            model: self.model,
            lane_samples: self.lane_samples,
            pass,
            kind,
            additive,
            group,
            tracks,
        };
        // The base layer sums straight into the pose.
        let is_upper = upper.is_some();
        // A layer's first pass can be copied in, unless it is of rotations that later passes add to. An `EXACT` rotation
        // is never copied, because it must take the same steps whether or not other lanes have later passes.
        if pass.opens && (!ROTATION || (pass.closes && !EXACT)) {
            lanes.enter(
                #[inline(always)]
                || {
                    let Mixing { own, upper, tiles } = pose.group(lanes, kind, group);
                    let sums = if is_upper { upper } else { own };
                    sampler.each::<L, EXACT>(
                        lanes,
                        tiles,
                        next,
                        #[inline(always)]
                        |track, value| sums[track] = value,
                    );
                },
            );
        } else {
            lanes.enter(
                #[inline(always)]
                || {
                    let Mixing { own, upper, tiles } = pose.group(lanes, kind, group);
                    let sums = if is_upper { upper } else { own };
                    let opens = pass.opens;
                    let weight = lanes.load(&pass.weight);
                    let share = lanes.load(&pass.share);
                    // The weight over the length of a key of nearly unit length, to first order: (3 - length²) / 2.
                    let half = weight * lanes.splat(0.5);
                    let three_halves = weight * lanes.splat(1.5);
                    sampler.each::<L, EXACT>(
                        lanes,
                        tiles,
                        next,
                        #[inline(always)]
                        |track, value| {
                            let sum = &mut sums[track];
                            if !ROTATION {
                                return move_toward::<_, EXACT>(sum, value, share);
                            }
                            let weight = dot::<_, EXACT>(value, value).mul_sub_from::<EXACT>(half, three_halves);
                            *sum = if opens {
                                scaled(value, weight)
                            } else {
                                // The near side of the sum so far, not of the first sample, whose weight may be about to vanish.
                                let weight = weight.negate_if_negative(dot::<_, EXACT>(*sum, value));
                                scaled_add::<_, EXACT>(value, weight, *sum)
                            };
                        },
                    );
                },
            );
        }

        if is_upper && pass.closes {
            lanes.enter(
                #[inline(always)]
                || {
                    let Mixing { own, upper, .. } = pose.group(lanes, kind, group);
                    let weight = lanes.load(&self.schedule.layer_weights[pass.layer]);
                    for track in Bits(tracks) {
                        let under = &mut own[track];
                        let weight = weight * lanes.splat(*mask.get(track).unwrap_or(&1.0));
                        apply_layer::<L, EXACT>(lanes, kind, additive, under, upper[track], weight);
                    }
                },
            );
        }
    }
}

/// Lays one track of a layer over the layers under it.
#[inline(always)]
fn apply_layer<L: Lanes, const EXACT: bool>(
    lanes: L,
    kind: Kind,
    additive: bool,
    under: &mut [L::V; 4],
    over: [L::V; 4],
    weight: L::V,
) {
    let one = lanes.splat(1.0);
    match (kind, additive) {
        (Kind::Rotation, false) => {
            // `over` takes the length of `under`, so that `under` needn't be normalised.
            let length = dot::<_, EXACT>(*under, *under).sqrt();
            let share = over_length::<L, EXACT>(lanes, weight * length, over);
            let share = share.negate_if_negative(dot::<_, EXACT>(*under, over));
            *under = scaled_add::<_, EXACT>(over, share, scaled(*under, one - weight));
        }
        (Kind::Rotation, true) => {
            let mut turn = scaled(over, over_length::<L, EXACT>(lanes, weight, over).negate_if_negative(over[3]));
            turn[3] = turn[3] + (one - weight);
            let [ax, ay, az, aw] = *under;
            let [bx, by, bz, bw] = turn;
            *under = [
                ax * bw + (aw * bx + (ay * bz - az * by)),
                ay * bw + (aw * by + (az * bx - ax * bz)),
                az * bw + (aw * bz + (ax * by - ay * bx)),
                aw * bw - (ax * bx + (ay * by + az * bz)),
            ];
        }
        (_, false) => move_toward::<_, EXACT>(under, over, weight),
        (Kind::Translation, true) => *under = scaled_add::<_, EXACT>(over, weight, *under),
        (_, true) => {
            for axis in 0..3 {
                under[axis] = under[axis] * (over[axis] - one).mul_add::<EXACT>(weight, one);
            }
        }
    }
}

#[inline(always)]
fn scaled_add<V: Vector, const EXACT: bool>(value: [V; 4], by: V, mut sum: [V; 4]) -> [V; 4] {
    for axis in 0..4 {
        sum[axis] = value[axis].mul_add::<EXACT>(by, sum[axis]);
    }
    sum
}

#[inline(always)]
fn move_toward<V: Vector, const EXACT: bool>(from: &mut [V; 4], to: [V; 4], share: V) {
    for axis in 0..3 {
        from[axis] = (to[axis] - from[axis]).mul_add::<EXACT>(share, from[axis]);
    }
}

/// `value` divided by the length of `rotation`.
#[inline(always)]
fn over_length<L: Lanes, const EXACT: bool>(lanes: L, value: L::V, rotation: [L::V; 4]) -> L::V {
    value / dot::<_, EXACT>(rotation, rotation).max(lanes.splat(TINY)).sqrt()
}
