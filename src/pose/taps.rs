//! What a vector's worth of players are playing, arranged so that all lanes can blend in step.
//!
//! A *tap* is one moment of one clip for one lane. A *round* holds the n-th tap of one layer of every lane that has so
//! many. A lane that sits a round out has a weight of 0 in it.

use super::order::Entry;
use crate::{
    Model,
    asset::{
        clip::keys::{Cursor, Live},
        format::data::MAX_LAYERS,
        skeleton::hierarchy::make_room,
    },
    crowd::api::pose_requests::{KeysId, MAX_SAMPLES, Sample},
    simd::{Line, MAX_LANES, Moments},
};
use arrayvec::ArrayVec;
use std::ops::Range;

/// Room for the most that any one player can mix, and for a whole vector of most players.
const MAX_TAPS: usize = MAX_SAMPLES;

pub(super) type LaneSamples<'a> = ArrayVec<LaneSample<'a>, MAX_TAPS>;

pub(super) struct LaneSample<'a> {
    pub cursor: Cursor<'a>,
    pub lane: u32,
}

#[derive(Default)]
pub(super) struct BlendPass {
    /// The keys that all its lanes read at `moments`, if they are the same and of 16 bits. Otherwise it has `taps`.
    pub shared: Option<KeysId>,
    pub moments: Moments,
    pub taps: Range<usize>,
    pub layer: usize,
    /// Whether it is its layer's first round, and its last.
    pub opens: bool,
    pub closes: bool,
    pub weight: Line,
    /// Each weight as a part of its layer's weights up to and including this round.
    pub share: Line,
}

#[derive(Default)]
pub(super) struct Schedule {
    pub rounds: Vec<BlendPass>,
    pub layer_weights: [Line; MAX_LAYERS],
    /// The tracks that any tap moves from the neutral pose.
    pub live: Live,
}

impl Schedule {
    /// Gives lanes to as many of `players` as there is room for, which is at least one, and returns how many.
    pub fn fill<'a>(
        &mut self,
        model: &'a Model,
        players: &[Entry],
        samples: &[Sample],
        taps: &mut LaneSamples<'a>,
    ) -> usize {
        let (mut waiting, mut count) = (ArrayVec::<&[Sample], MAX_LANES>::new(), 0);
        for player in players {
            count += usize::from(player.count);
            if count > MAX_TAPS {
                break;
            }
            waiting.push(player.samples(samples));
        }
        taps.clear();
        make_room(&mut self.rounds, MAX_TAPS);
        self.live = Live::default();
        let (mut layer, mut totals) = (0, None);
        while usize::from(layer) < MAX_LAYERS {
            let next_layer = self.add_round(model, layer, &mut waiting, taps);
            let round = self.rounds.last_mut().expect("it was just added");
            (round.opens, round.closes) = (totals.is_none(), next_layer != layer);
            if !(round.opens && round.closes) {
                let Line(totals) = totals.get_or_insert_default();
                for ((share, total), weight) in round.share.0.iter_mut().zip(totals).zip(round.weight.0) {
                    *total += weight;
                    *share = weight / if *total > f32::MIN_POSITIVE { *total } else { f32::MIN_POSITIVE };
                }
            }
            (totals, layer) = (totals.filter(|_| next_layer == layer), next_layer);
        }
        waiting.len()
    }

    /// Takes each lane's next sample, if that is of `layer`. Gives the lowest layer of those that are left.
    #[inline(always)]
    fn add_round<'a>(
        &mut self,
        model: &'a Model,
        layer: u8,
        waiting: &mut [&[Sample]],
        taps: &mut LaneSamples<'a>,
    ) -> u8 {
        if layer > 0 && self.rounds.last().is_some_and(|last| last.closes) {
            self.layer_weights[usize::from(layer)] = Line::default();
        }
        let round = self.rounds.push_mut(BlendPass { layer: layer.into(), ..BlendPass::default() });
        let (mut picks, mut next_layer) = (ArrayVec::<(usize, &Sample), MAX_LANES>::new(), u8::MAX);
        for (lane, waiting) in waiting.iter_mut().enumerate().take(MAX_LANES) {
            if let Some((sample, rest)) = waiting.split_first().filter(|(sample, _)| sample.layer == layer) {
                picks.push((lane, sample));
                (round.weight.0[lane], *waiting) = (sample.weight, rest);
                self.layer_weights[usize::from(layer)].0[lane] = sample.layer_weight;
            }
            next_layer = next_layer.min(waiting.first().map_or(u8::MAX, |sample| sample.layer));
        }

        let first = picks[0].1.keys;
        let same = picks.iter().fold(true, |same, (_, sample)| same & (sample.keys == first));
        // For one lane, taking its tracks side by side is less work.
        match (same && picks.len() > 1).then(|| first.keys(model)).filter(|keys| keys.has_frame_pairs()) {
            Some(keys) => {
                round.shared = Some(first);
                self.live.merge(keys.live());
                picks.iter().for_each(|&(lane, sample)| keys.set_moment(&mut round.moments, lane, sample.time));
            }
            None => {
                round.taps = taps.len()..taps.len() + picks.len();
                for &(lane, sample) in &picks {
                    let keys = sample.keys.keys(model);
                    let cursor = keys.at(sample.time);
                    cursor.prefetch();
                    self.live.merge(keys.live());
                    taps.push(LaneSample { cursor, lane: lane as u32 });
                }
            }
        }
        next_layer
    }
}
