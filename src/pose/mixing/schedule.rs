//! What a vector's worth of players are playing, arranged so that all lanes can blend in step.
//!
//! A *lane sample* is one moment of one clip for one lane. A *blend pass* holds the n-th sample of one layer of every
//! lane that has so many. The other lanes have a weight of 0 in it.

use super::order::Entry;
use crate::{
    asset::{
        format::data::MAX_LAYERS,
        keys::{Cursor, Keys, Live},
        skeleton::{Programs, hierarchy::make_room},
    },
    crowd::{
        Crowd,
        api::pose_requests::{KeysId, MAX_SAMPLES, Sample},
    },
    simd::{Line, MAX_LANES, Moments},
};
use arrayvec::ArrayVec;
use std::ops::Range;

/// Room for the most that any one player can mix, and for a whole vector of most players.
const MAX_LANE_SAMPLES: usize = MAX_SAMPLES;

pub(in crate::pose) type LaneSamples<'a> = ArrayVec<LaneSample<'a>, MAX_LANE_SAMPLES>;

pub(in crate::pose) struct LaneSample<'a> {
    pub cursor: Cursor<'a>,
    pub lane: u32,
}

/// A clip's keys, by the crowd's index of a model that holds them.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::pose) struct KeysRef {
    model: u16,
    id: KeysId,
}

impl KeysRef {
    #[inline(always)]
    pub fn keys(self, crowd: &Crowd) -> &Keys {
        self.id.keys(crowd.model_at(self.model))
    }

    #[inline(always)]
    fn held_programs(self, crowd: &Crowd) -> Option<&Programs> {
        crowd.model_at(self.model).tables().held().programs(self.id.0 as usize)
    }
}

/// A lane's model, and its samples that no pass has taken yet.
struct Waiting<'a> {
    model: u16,
    samples: &'a [Sample],
}

/// One lane's part in a pass.
struct Pick {
    lane: usize,
    keys: KeysRef,
    time: i64,
}

#[derive(Default)]
pub(in crate::pose) struct BlendPass {
    /// The keys that all its lanes read at `moments`, if they are the same and of 16 bits. Otherwise it has `lane_samples`.
    pub shared: Option<KeysRef>,
    pub moments: Moments,
    pub lane_samples: Range<usize>,
    /// Whether those are several, and all of the same full-size keys.
    pub shares_full_keys: bool,
    pub layer: usize,
    /// Whether it is its layer's first pass, and its last.
    pub opens: bool,
    pub closes: bool,
    pub weight: Line,
    /// Each weight as a part of its layer's weights up to and including this pass.
    pub share: Line,
}

#[derive(Default)]
pub(in crate::pose) struct Schedule {
    pub passes: Vec<BlendPass>,
    pub layer_weights: [Line; MAX_LAYERS],
    /// The tracks that any sample moves from the neutral pose.
    pub live: Live,
}

impl Schedule {
    /// Gives lanes to as many of `players` as there is room for, which is at least one, and returns how many.
    pub fn fill<'a>(
        &mut self,
        crowd: &'a Crowd,
        players: &[Entry],
        samples: &[Sample],
        lane_samples: &mut LaneSamples<'a>,
    ) -> usize {
        match self.fill_with_one_clip(crowd, players, samples) {
            true => players.len(),
            false => self.fill_with_any(crowd, players, samples, lane_samples),
        }
    }

    /// The quicker programs for a palette, if all that the lanes play is on the base layer and [holds](crate::asset::held) the
    /// same pose.
    #[inline]
    pub fn held_programs<'a>(&self, crowd: &'a Crowd) -> Option<&'a Programs> {
        let held = |pass: &BlendPass| pass.shared.filter(|_| pass.layer == 0)?.held_programs(crowd);
        let (first, others) = self.passes.split_first()?;
        held(first).filter(|first| others.iter().all(|pass| held(pass).is_some_and(|it| std::ptr::eq(it, *first))))
    }

    #[inline(never)]
    fn fill_with_any<'a>(
        &mut self,
        crowd: &'a Crowd,
        players: &[Entry],
        samples: &[Sample],
        lane_samples: &mut LaneSamples<'a>,
    ) -> usize {
        make_room(&mut self.passes, MAX_LANE_SAMPLES);
        let mut waiting = ArrayVec::<Waiting, MAX_LANES>::new();
        let mut count = 0;
        for player in players {
            count += usize::from(player.count);
            if count > MAX_LANE_SAMPLES {
                break;
            }
            waiting.push(Waiting { model: player.model, samples: player.samples(samples) });
        }
        lane_samples.clear();
        self.live = Live::default();
        let mut layer = 0;
        // Each lane's sum of weights in this layer's passes so far.
        let mut totals = None;
        while usize::from(layer) < MAX_LAYERS {
            let next_layer = self.add_pass(crowd, layer, &mut waiting, lane_samples);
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

    /// The one pass of `players` who each show a moment of the same clip, as most vectors of a sorted crowd do. Says whether
    /// these are such.
    #[inline(always)]
    fn fill_with_one_clip(&mut self, crowd: &Crowd, players: &[Entry], samples: &[Sample]) -> bool {
        let [first, _, ..] = players else { return false };
        let shared = KeysRef { model: first.model, id: first.samples(samples)[0].keys };
        let mut times = [0; MAX_LANES];
        let mut weights = Line::default();
        for ((time, weight), player) in times.iter_mut().zip(&mut weights.0).zip(players) {
            match player.samples(samples) {
                [sample] if KeysRef { model: player.model, id: sample.keys } == shared => {
                    *time = sample.time;
                    *weight = sample.weight;
                }
                _ => return false,
            }
        }
        let keys = shared.keys(crowd);
        // The first pass is always the base layer's, and opens it.
        let Some(pass) = self.passes.first_mut().filter(|_| keys.has_frame_pairs()) else { return false };
        pass.shared = Some(shared);
        pass.closes = true;
        pass.lane_samples = 0..0;
        pass.shares_full_keys = false;
        pass.weight = weights;
        keys.set_moments(&mut pass.moments, &times[..players.len()]);
        self.passes.truncate(1);
        self.live = *keys.live();
        true
    }

    /// Takes each lane's next sample, if that is of `layer`. Gives the lowest layer of those that are left.
    #[inline(always)]
    fn add_pass<'a>(
        &mut self,
        crowd: &'a Crowd,
        layer: u8,
        waiting: &mut [Waiting<'_>],
        lane_samples: &mut LaneSamples<'a>,
    ) -> u8 {
        if layer > 0 && self.passes.last().is_some_and(|last| last.closes) {
            self.layer_weights[usize::from(layer)] = Line::default();
        }
        let pass = self.passes.push_mut(BlendPass { layer: layer.into(), ..BlendPass::default() });
        let mut picks = ArrayVec::<Pick, MAX_LANES>::new();
        let mut next_layer = u8::MAX;
        for (lane, waiting) in waiting.iter_mut().enumerate().take(MAX_LANES) {
            if let Some((sample, rest)) = waiting.samples.split_first().filter(|(sample, _)| sample.layer == layer) {
                picks.push(Pick { lane, keys: KeysRef { model: waiting.model, id: sample.keys }, time: sample.time });
                pass.weight.0[lane] = sample.weight;
                waiting.samples = rest;
                self.layer_weights[usize::from(layer)].0[lane] = sample.layer_weight;
            }
            next_layer = next_layer.min(waiting.samples.first().map_or(u8::MAX, |sample| sample.layer));
        }

        let first = picks[0].keys;
        let keys = first.keys(crowd);
        // Bodies that share a clip hold one copy of its keys, under any index.
        let same = picks.iter().all(|pick| pick.keys == first || std::ptr::eq(pick.keys.keys(crowd), keys));
        // A lone lane is faster by the unshared path, which expands eight of its tracks at a time.
        if same && picks.len() > 1 && keys.has_frame_pairs() {
            pass.shared = Some(first);
            self.live.merge(keys.live());
            for pick in &picks {
                keys.set_moment(&mut pass.moments, pick.lane, pick.time);
            }
        } else {
            pass.shares_full_keys = same && picks.len() > 1 && !keys.is_packed();
            pass.lane_samples = lane_samples.len()..lane_samples.len() + picks.len();
            for pick in &picks {
                let keys = pick.keys.keys(crowd);
                let cursor = keys.at(pick.time);
                cursor.prefetch();
                self.live.merge(keys.live());
                lane_samples.push(LaneSample { cursor, lane: pick.lane as u32 });
            }
        }
        next_layer
    }
}
