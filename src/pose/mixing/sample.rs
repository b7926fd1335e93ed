//! The kernel that reads one blend pass's keys, and transposes them so that each lane holds one player.
//!
//! Where all lanes read one clip, a constant track is just a broadcast, and moving tracks of 16 bits are transposed before
//! they are expanded. Otherwise each lane's keys are expanded to floats a block at a time, and transposed after that. All
//! ways give the same bits when `EXACT`. Otherwise they agree to rounding, since the portable `expand` never fuses a
//! multiply-add, and on NEON the other ways do.

use super::schedule::{BlendPass, LaneSample};
use crate::{
    asset::{
        keys::{FullKeys, Kind},
        model::Model,
        skeleton::hierarchy::GROUP,
    },
    crowd::Crowd,
    pose::math::matrix::splat_quad,
    simd::{BLOCK, Backend, Bits, Block, Lanes, MAX_LANES, Tile, Upcoming, Vector},
};

/// Some of a group's tracks of one kind, in one pass.
pub(super) struct Sampler<'a> {
    pub crowd: &'a Crowd,
    pub model: &'a Model,
    pub lane_samples: &'a [LaneSample<'a>],
    pub pass: &'a BlendPass,
    pub kind: Kind,
    pub additive: bool,
    pub group: usize,
    pub tracks: u64,
}

impl Sampler<'_> {
    /// Calls `take`, which should be `#[inline(always)]`, with each track's position in the group and its value.
    #[inline(always)]
    pub fn each<L: Backend, const EXACT: bool>(
        &self,
        lanes: L,
        tiles: &mut [Tile; MAX_LANES],
        next: &mut Upcoming,
        mut take: impl FnMut(usize, [L::V; 4]),
    ) {
        let Sampler { model, pass, kind, additive, mut tracks, .. } = *self;
        let rest = model.skeleton().rest();
        let lane_samples = &self.lane_samples[pass.lane_samples.clone()];
        let shared = pass.shared.map(|shared| shared.keys(self.crowd)).map(|keys| (keys, keys.frames(&pass.moments)));
        while tracks != 0 {
            let first = tracks.trailing_zeros() as usize % GROUP / BLOCK * BLOCK;
            // A bit for each of the block's tracks that is asked for, and the block's index in the pose.
            let wanted = tracks >> first & 0xFF;
            let index = (self.group * GROUP + first) / BLOCK;
            let neutral = rest.neutral(kind, index, additive);
            tracks &= !(0xFF << first);
            let Some((keys, frames)) = shared else {
                if pass.shares_full_keys {
                    let block = lane_samples[0].cursor.block(kind, index, neutral);
                    next.prefetch::<EXACT>(L::COUNT);
                    for track in Bits(wanted & u64::from(block.constant)) {
                        take(first + track % BLOCK, splat_quad(lanes, &block.base[track % BLOCK]));
                    }
                    let keys = full_keys(lane_samples, block);
                    for track in Bits(wanted & u64::from(!block.constant)) {
                        let place = usize::from(block.place[track % BLOCK]) % BLOCK;
                        let mut quads = [[0.0; 4]; MAX_LANES];
                        for (quad, keys) in quads.iter_mut().zip(&keys[..L::COUNT]) {
                            *quad = keys.at(place);
                        }
                        take(first + track % BLOCK, lanes.across(&quads));
                    }
                    continue;
                }
                expand::<L, EXACT>(lanes, lane_samples, kind, index, neutral, tiles, next);
                // Tracks are transposed in pairs. This is the even track of each pair of which either is wanted.
                for track in Bits((wanted | wanted >> 1) & 0x55) {
                    let [a, b] = lanes.gather(tiles, track % BLOCK / 2);
                    if wanted >> track & 1 == 1 {
                        take(first + track % BLOCK, a);
                    }
                    if wanted >> track & 2 == 2 {
                        take(first + (track + 1) % BLOCK, b);
                    }
                }
                continue;
            };
            let block = keys.block(kind, index, neutral);
            next.prefetch::<EXACT>(L::COUNT / 2);
            for track in Bits(wanted & u64::from(block.constant)) {
                take(first + track % BLOCK, splat_quad(lanes, &block.base[track % BLOCK]));
            }
            for (pair, &[a, b]) in block.tracks.as_chunks().0.iter().enumerate() {
                let wants_a = wanted >> (a % 16) & 1 == 1;
                let wants_b = wanted >> (b % 16) & 1 == 1;
                if usize::from(a) == BLOCK {
                    break;
                } else if !(wants_a | wants_b) {
                    continue;
                }
                next.prefetch::<EXACT>(L::COUNT / 4);
                let [keys_a, keys_b] = lanes.sample(frames.pair(block.first as usize + pair * 2));
                let a = usize::from(a) % BLOCK;
                let b = usize::from(b) % BLOCK;
                if wants_a {
                    take(first + a, value::<L, EXACT>(lanes, block, a, keys_a));
                }
                if wants_b {
                    take(first + b, value::<L, EXACT>(lanes, block, b, keys_b));
                }
            }
        }
    }
}

#[inline(always)]
fn value<L: Lanes, const EXACT: bool>(lanes: L, block: &Block, track: usize, mut keys: [L::V; 4]) -> [L::V; 4] {
    for (key, base) in keys.iter_mut().zip(&block.base[track]) {
        *key = key.mul_add::<EXACT>(lanes.splat(block.step[track]), lanes.splat(*base));
    }
    keys
}

/// Each lane's moments in a block of full-size keys. A lane that has no sample gets the first one's.
#[inline(never)]
fn full_keys<'a>(lane_samples: &[LaneSample<'a>], block: &Block) -> [FullKeys<'a>; MAX_LANES] {
    let mut keys = [lane_samples[0].cursor.full_keys(block); MAX_LANES];
    for LaneSample { cursor, lane } in &lane_samples[1..] {
        keys[*lane as usize % MAX_LANES] = cursor.full_keys(block);
    }
    keys
}

/// Fills each sampled lane's tile with the block at `index`.
#[inline(always)]
fn expand<L: Backend, const EXACT: bool>(
    lanes: L,
    lane_samples: &[LaneSample<'_>],
    kind: Kind,
    index: usize,
    neutral: &Block,
    tiles: &mut [Tile; MAX_LANES],
    next: &mut Upcoming,
) {
    for LaneSample { cursor, lane } in lane_samples {
        next.prefetch::<EXACT>(1);
        let block = cursor.block(kind, index, neutral);
        let tile = &mut tiles[*lane as usize % MAX_LANES];
        match cursor.packed(block.first) {
            Some(keys) => lanes.expand::<EXACT>(block, keys, cursor.weights, tile),
            None => cursor.full_tracks(block, &mut tile.0),
        }
    }
}
