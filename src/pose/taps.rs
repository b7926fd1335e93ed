//! What a vector's worth of players are playing, arranged so that all lanes can blend in step.
//!
//! A *tap* is one moment of one clip for one lane. A *round* holds the n-th tap of one layer of every lane that has so
//! many. Only taps cost anything to expand; a lane that sits a round out has a weight of 0 in it.

use super::jobs::Job;
use crate::{
    Crowd, Model, Ticks,
    asset::{
        data::MAX_LAYERS,
        keys::{Cursor, Keys, Live},
    },
    crowd::mix::{MAX_SAMPLES, Mix, Sample},
    simd::Line,
};
use arrayvec::ArrayVec;
use std::ops::Range;

/// Room for the most that any one player can mix, and for a whole vector of most players.
const MAX_TAPS: usize = MAX_SAMPLES;

pub(super) type Taps<'a> = ArrayVec<Tap<'a>, MAX_TAPS>;

pub(super) struct Tap<'a> {
    pub cursor: Cursor<'a>,
    pub lane: u8,
    /// The layer in the high byte, and the tap's rank in that layer in the low one.
    round: u16,
    weight: f32,
    share: f32,
}

pub(super) struct Round {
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
    /// Empty if every lane plays one clip and no more.
    pub rounds: Vec<Round>,
    pub layer_weights: [Line; MAX_LAYERS],
    /// For each block, the tracks that any tap moves from the neutral pose.
    live: Vec<Live>,
    /// The taps past each lane's first, before they are put in order.
    later: Vec<Later>,
    mix: Mix,
}

struct Later {
    round: u16,
    lane: u8,
    sample: Sample,
    share: f32,
}

/// The keys that a sample reads.
#[inline(always)]
pub(super) fn keys_of<'a>(model: &'a Model, sample: &Sample) -> &'a Keys {
    let Some(clip) = sample.clip else { return model.skeleton().rest().keys() };
    let clip = &model.data().clips[usize::from(clip)];
    &clip.mirrored.as_ref().filter(|_| sample.mirrored).unwrap_or(&clip.motion).keys
}

impl Schedule {
    #[inline(always)]
    pub fn live(&self, block: usize) -> u8 {
        self.live.as_flattened()[block]
    }

    /// Gives lanes to as many of `jobs` as there is room for, which is at least one, and returns how many.
    pub fn fill<'a>(
        &mut self,
        crowd: &Crowd,
        model: &'a Model,
        jobs: &[Job],
        ahead: Ticks,
        taps: &mut Taps<'a>,
    ) -> usize {
        taps.clear();
        self.rounds.clear();
        self.later.clear();
        self.live.clear();
        self.live.resize(model.skeleton().rest().keys().live().len(), Live::default());
        self.layer_weights = Default::default();

        for (lane, job) in (0..).zip(jobs) {
            let first = match crowd.plain(job.slot, ahead) {
                Some(sample) => Some(sample),
                None => self.unmix(crowd, job.slot, ahead, lane),
            };
            let Some(sample) = first.filter(|_| taps.len() + self.later.len() < MAX_TAPS) else {
                self.later.retain(|later| later.lane != lane);
                break;
            };
            taps.push(tap(model, &mut self.live, &Later { round: 0, lane, sample, share: 1.0 }));
        }
        let lanes = taps.len();
        if !self.later.is_empty() {
            self.later.sort_unstable_by_key(|later| later.round);
            taps.extend(self.later.iter().map(|later| tap(model, &mut self.live, later)));
            self.make_rounds(taps);
        }
        lanes
    }

    /// Returns a player's first sample, and queues the others.
    fn unmix(&mut self, crowd: &Crowd, slot: u32, ahead: Ticks, lane: u8) -> Option<Sample> {
        crowd.mix(slot, ahead, &mut self.mix);
        let mut first = None;
        for layer in self.mix.layers.iter().filter(|layer| layer.weight > 0.0) {
            self.layer_weights[usize::from(layer.layer)].0[usize::from(lane)] = layer.weight;
            let samples = self.mix.samples_of(layer).iter().filter(|sample| sample.weight > 0.0);
            let mut total = 0.0;
            for (round, &sample) in (u16::from(layer.layer) << 8..).zip(samples) {
                total += sample.weight;
                match round {
                    0 => first = Some(sample),
                    _ => self.later.push(Later { round, lane, sample, share: sample.weight / total }),
                }
            }
        }
        first
    }

    /// One round for plain players, for a kernel whose result may not depend on who shares a vector.
    pub fn ensure_rounds(&mut self, taps: &Taps<'_>) {
        if self.rounds.is_empty() {
            self.make_rounds(taps);
        }
    }

    fn make_rounds(&mut self, taps: &Taps<'_>) {
        let mut start = 0;
        for same in taps.chunk_by(|a, b| a.round == b.round) {
            let (mut weight, mut share) = (Line::default(), Line::default());
            for tap in same {
                (weight.0[usize::from(tap.lane)], share.0[usize::from(tap.lane)]) = (tap.weight, tap.share);
            }
            let ([layer, rank], end) = (same[0].round.to_be_bytes(), start + same.len());
            let closes = taps.get(end).is_none_or(|next| next.round >> 8 != u16::from(layer));
            self.rounds.push(Round { taps: start..end, layer: layer.into(), opens: rank == 0, closes, weight, share });
            start = end;
        }
    }
}

#[inline(always)]
fn tap<'a>(model: &'a Model, live: &mut [Live], &Later { round, lane, ref sample, share }: &Later) -> Tap<'a> {
    let keys = keys_of(model, sample);
    for (all, own) in live.iter_mut().zip(keys.live()) {
        *all = std::array::from_fn(|block| all[block] | own[block]);
    }
    let cursor = keys.at(sample.time);
    cursor.prefetch();
    Tap { cursor, lane, round, weight: sample.weight, share }
}
