//! What a vector's worth of players are playing, arranged so that all lanes can blend in step.
//!
//! A *lane sample* is one moment of one clip for one lane. A *blend pass* holds the n-th sample of one layer of every
//! lane that has so many. The other lanes have a weight of 0 in it.

use super::order::Entry;
use crate::{
    asset::{
        format::data::MAX_LAYERS,
        keys::{Cursor, Live},
        model::Model,
        skeleton::hierarchy::make_room,
    },
    crowd::api::pose_requests::{KeysId, MAX_SAMPLES, Sample},
    simd::{Line, MAX_LANES, Moments},
};
use arrayvec::ArrayVec;
use std::ops::Range;

/// Room for the most that any one player can mix, and for a whole vector of most players.
const MAX_LANE_SAMPLES: usize = MAX_SAMPLES;

pub(super) type LaneSamples<'a> = ArrayVec<LaneSample<'a>, MAX_LANE_SAMPLES>;

pub(super) struct LaneSample<'a> {
    pub cursor: Cursor<'a>,
    pub lane: u32,
}

#[derive(Default)]
pub(super) struct BlendPass {
    /// The keys that all its lanes read at `moments`, if they are the same and of 16 bits. Otherwise it has `lane_samples`.
    pub shared: Option<KeysId>,
    pub moments: Moments,
    pub lane_samples: Range<usize>,
    pub layer: usize,
    /// Whether it is its layer's first pass, and its last.
    pub opens: bool,
    pub closes: bool,
    pub weight: Line,
    /// Each weight as a part of its layer's weights up to and including this pass.
    pub share: Line,
}

#[derive(Default)]
pub(super) struct Schedule {
    pub passes: Vec<BlendPass>,
    pub layer_weights: [Line; MAX_LAYERS],
    /// The tracks that any sample moves from the neutral pose.
    pub live: Live,
}

impl Schedule {
    /// Gives lanes to as many of `players` as there is room for, which is at least one, and returns how many.
    pub fn fill<'a>(
        &mut self,
        model: &'a Model,
        players: &[Entry],
        samples: &[Sample],
        lane_samples: &mut LaneSamples<'a>,
    ) -> usize {
        let mut waiting = ArrayVec::<&[Sample], MAX_LANES>::new();
        let mut count = 0;
        for player in players {
            count += usize::from(player.count);
            if count > MAX_LANE_SAMPLES {
                break;
            }
            waiting.push(player.samples(samples));
        }
        lane_samples.clear();
        make_room(&mut self.passes, MAX_LANE_SAMPLES);
        self.live = Live::default();
        let mut layer = 0;
        // Each lane's sum of weights in this layer's passes so far.
        let mut totals = None;
        while usize::from(layer) < MAX_LAYERS {
            let next_layer = self.add_pass(model, layer, &mut waiting, lane_samples);
            let pass = self.passes.last_mut().expect("it was just added");
            pass.opens = totals.is_none();
            pass.closes = next_layer != layer;
            if !(pass.opens && pass.closes) {
                let Line(totals) = totals.get_or_insert_default();
                for ((share, total), weight) in pass.share.0.iter_mut().zip(totals).zip(pass.weight.0) {
                    *total += weight;
                    *share = weight / if *total > f32::MIN_POSITIVE { *total } else { f32::MIN_POSITIVE };
                }
            }
            if pass.closes {
                totals = None;
            }
            layer = next_layer;
        }
        waiting.len()
    }

    /// Takes each lane's next sample, if that is of `layer`. Gives the lowest layer of those that are left.
    #[inline(always)]
    fn add_pass<'a>(
        &mut self,
        model: &'a Model,
        layer: u8,
        waiting: &mut [&[Sample]],
        lane_samples: &mut LaneSamples<'a>,
    ) -> u8 {
        if layer > 0 && self.passes.last().is_some_and(|last| last.closes) {
            self.layer_weights[usize::from(layer)] = Line::default();
        }
        let pass = self.passes.push_mut(BlendPass { layer: layer.into(), ..BlendPass::default() });
        let mut picks = ArrayVec::<(usize, &Sample), MAX_LANES>::new();
        let mut next_layer = u8::MAX;
        for (lane, waiting) in waiting.iter_mut().enumerate().take(MAX_LANES) {
            if let Some((sample, rest)) = waiting.split_first().filter(|(sample, _)| sample.layer == layer) {
                picks.push((lane, sample));
                pass.weight.0[lane] = sample.weight;
                *waiting = rest;
                self.layer_weights[usize::from(layer)].0[lane] = sample.layer_weight;
            }
            next_layer = next_layer.min(waiting.first().map_or(u8::MAX, |sample| sample.layer));
        }

        let first = picks[0].1.keys;
        let same = picks.iter().fold(true, |same, (_, sample)| same & (sample.keys == first));
        // A lone lane is faster by the unshared path, which expands eight of its tracks at a time.
        match (same && picks.len() > 1).then(|| first.keys(model)).filter(|keys| keys.has_frame_pairs()) {
            Some(keys) => {
                pass.shared = Some(first);
                self.live.merge(keys.live());
                for &(lane, sample) in &picks {
                    keys.set_moment(&mut pass.moments, lane, sample.time);
                }
            }
            None => {
                pass.lane_samples = lane_samples.len()..lane_samples.len() + picks.len();
                for &(lane, sample) in &picks {
                    let keys = sample.keys.keys(model);
                    let cursor = keys.at(sample.time);
                    cursor.prefetch();
                    self.live.merge(keys.live());
                    lane_samples.push(LaneSample { cursor, lane: lane as u32 });
                }
            }
        }
        next_layer
    }
}
