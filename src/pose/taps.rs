//! What a vector's worth of players are playing, arranged so that all lanes can blend in step.
//!
//! A *tap* is one moment of one clip for one lane. A *round* holds the n-th tap of one layer of every lane that has so
//! many. Only taps cost anything to expand; a lane that sits a round out has a weight of 0 in it.

use super::order::Entry;
use crate::{
    Crowd, Model, Ticks,
    asset::{
        data::MAX_LAYERS,
        keys::{Cursor, Keys, Live},
    },
    crowd::mix::{MAX_SAMPLES, Mix, Sample},
    simd::{Line, MAX_LANES},
};
use arrayvec::ArrayVec;
use std::ops::Range;

/// Room for the most that any one player can mix, and for a whole vector of most players.
const MAX_TAPS: usize = MAX_SAMPLES;

pub(super) type Taps<'a> = ArrayVec<Tap<'a>, MAX_TAPS>;

pub(super) struct Tap<'a> {
    pub cursor: Cursor<'a>,
    pub lane: u32,
    /// How many taps, from this one on, read the same keys.
    pub run: u32,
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
    /// The tracks that any tap moves from the neutral pose.
    pub live: Live,
    /// Each lane's first sample, and then all the others.
    picks: Vec<Pick>,
    later: Vec<Pick>,
    mix: Mix,
}

/// A tap, before its keys are looked up.
#[derive(Clone, Copy)]
struct Pick {
    source: Source,
    time: i64,
    weight: f32,
    /// The layer in the high byte, and the tap's rank in that layer in the low one.
    round: u16,
    lane: u8,
    share: f32,
}

/// Which of a model's keys a sample reads: twice the clip's index, plus 1 for its twin.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Source(pub u32);

impl Source {
    const REST: Source = Source(u32::MAX - 1);
    /// Stands for several.
    pub const MIXED: Source = Source(u32::MAX);

    #[inline(always)]
    pub fn of(sample: &Sample) -> Source {
        sample.clip.map_or(Source::REST, |clip| Source(u32::from(clip) * 2 + u32::from(sample.mirrored)))
    }

    #[inline(always)]
    pub fn keys(self, model: &Model) -> &Keys {
        match model.data().clips.get(self.0 as usize / 2) {
            Some(clip) => &clip.mirrored.as_ref().filter(|_| self.0 % 2 == 1).unwrap_or(&clip.motion).keys,
            None => model.skeleton().rest().keys(),
        }
    }
}

impl Schedule {
    /// Gives lanes to as many of `players` as there is room for, which is at least one, and returns how many.
    pub fn fill<'a>(
        &mut self,
        crowd: &Crowd,
        model: &'a Model,
        players: &[Entry],
        ahead: Ticks,
        taps: &mut Taps<'a>,
    ) -> usize {
        self.picks.clear();
        self.rounds.clear();
        for (lane, player) in (0..).zip(players) {
            let before = self.later.len();
            match player.source {
                Source::MIXED => self.unmix(crowd, player.place as u32, ahead, lane),
                source => self.picks.push(Pick { source, time: player.place, weight: 1.0, share: 1.0, round: 0, lane }),
            }
            if self.picks.len() + self.later.len() > MAX_TAPS {
                self.picks.pop();
                self.later.truncate(before);
                break;
            }
        }
        let lanes = self.picks.len();
        if !self.later.is_empty() {
            self.later.sort_unstable_by_key(|pick| pick.round);
            self.picks.append(&mut self.later);
            self.ensure_rounds();
        }

        taps.clear();
        self.live = Live::default();
        for same in self.picks.chunk_by(|a, b| a.source == b.source) {
            let keys = same[0].source.keys(model);
            self.live.merge(keys.live());
            for (pick, run) in same.iter().zip((1..same.len() as u32 + 1).rev()) {
                let cursor = keys.at(pick.time);
                cursor.prefetch();
                taps.push(Tap { cursor, lane: pick.lane.into(), run });
            }
        }
        lanes
    }

    /// Picks a player's first sample, and queues the others.
    #[inline(never)]
    fn unmix(&mut self, crowd: &Crowd, slot: u32, ahead: Ticks, lane: u8) {
        if self.later.is_empty() {
            self.layer_weights = Default::default();
        }
        crowd.mix(slot, ahead, &mut self.mix);
        for layer in &self.mix.layers {
            self.layer_weights[usize::from(layer.layer)].0[usize::from(lane)] = layer.weight;
            let mut total = 0.0;
            for (round, sample) in (u16::from(layer.layer) << 8..).zip(self.mix.samples_of(layer)) {
                let Sample { time, weight, .. } = *sample;
                total += weight;
                let pick = Pick {
                    source: Source::of(sample),
                    time,
                    weight,
                    share: weight / total.max(f32::MIN_POSITIVE),
                    round,
                    lane,
                };
                if round == 0 { self.picks.push(pick) } else { self.later.push(pick) }
            }
        }
    }

    /// Makes the rounds, which plain players need only in a kernel whose result may not depend on their neighbours.
    pub fn ensure_rounds(&mut self) {
        let mut start = self.rounds.last().map_or(0, |round| round.taps.end);
        for same in self.picks[start..].chunk_by(|a, b| a.round == b.round) {
            let (mut weight, mut share) = (Line::default(), Line::default());
            for pick in same {
                let lane = usize::from(pick.lane) % MAX_LANES;
                (weight.0[lane], share.0[lane]) = (pick.weight, pick.share);
            }
            let ([layer, rank], end) = (same[0].round.to_be_bytes(), start + same.len());
            let closes = self.picks.get(end).is_none_or(|next| next.round >> 8 != u16::from(layer));
            self.rounds.push(Round { taps: start..end, layer: layer.into(), opens: rank == 0, closes, weight, share });
            start = end;
        }
    }
}
