//! The kernel that makes eight joints' local transforms, with one player in each lane.
//!
//! Each tap is expanded along its own tracks, which lie side by side in memory, and then turned across the lanes,
//! where blending needs no shuffles. Rotations are left unnormalised for the next stage, which divides anyway.
//!
//! Every formula here leaves a lane's bits alone when its weight is 0, and when all its taps hold the neutral value.
//! That is why an `EXACT` result doesn't depend on which players share a vector.

use super::taps::{Round, Schedule, Tap};
use crate::{
    LayerBlend,
    asset::{
        data::LayerData,
        keys::{Kind, Rest},
    },
    simd::{BLOCK, Block, Lanes, Line, MAX_LANES, Quad, Tile, Upcoming, Vector},
};

/// Keeps a division by a squared length finite. Only a lane whose result is unused or meaningless gets this low.
const TINY: f32 = 1e-30;

/// One block across the lanes: x, y, z and w of each track.
pub(super) type Across<V> = [[V; 4]; BLOCK];

/// The kernel's working memory, and its result.
pub(super) struct Pose {
    /// Four of [`Across`].
    lines: [Line; 4 * 4 * BLOCK],
    /// A lane that has no tap in a round keeps an earlier tap's values, which are finite.
    tiles: [Tile; MAX_LANES],
}

impl Default for Pose {
    fn default() -> Pose {
        Pose { lines: [Line::default(); _], tiles: Default::default() }
    }
}

impl Pose {
    /// The rotations, translations and scales, then a block whose x is 2 over each rotation's squared length; and the
    /// tiles. Only the tracks that [`Mixer::mix`] named hold anything.
    #[inline(always)]
    pub fn parts<L: Lanes>(&mut self, lanes: L) -> (&mut [Across<L::V>; 4], &mut [Tile; MAX_LANES]) {
        let blocks = lanes.vectors(&mut self.lines).as_chunks_mut().0.as_chunks_mut().0;
        (blocks.first_chunk_mut().expect("a line holds a vector"), &mut self.tiles)
    }
}

/// The pairs of tracks in which either has its bit set.
struct Pairs(u32);

impl Pairs {
    #[inline(always)]
    fn of(tracks: u8) -> Pairs {
        Pairs(u32::from(tracks | tracks >> 1) & 0x55)
    }
}

impl Iterator for Pairs {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let pair = (self.0 != 0).then_some(self.0.trailing_zeros() as usize % BLOCK / 2);
        self.0 &= self.0.wrapping_sub(1);
        pair
    }
}

/// All that a vector's worth of players are posed from.
#[derive(Clone, Copy)]
pub(super) struct Mixer<'a> {
    pub rest: &'a Rest,
    pub layers: &'a [LayerData],
    pub taps: &'a [Tap<'a>],
    pub schedule: &'a Schedule,
}

impl<'a> Mixer<'a> {
    /// The rest rotations, translations and scales of a block of joints.
    #[inline(always)]
    pub fn rest_of(&self, block: usize) -> [&'a [Quad; BLOCK]; 3] {
        [Kind::Rotation, Kind::Translation, Kind::Scale].map(|kind| &self.rest.neutral(kind, block, false).base)
    }

    /// Mixes these `joints` (a bit each) of a block. Returns those that it made: all of their rotations, but only the
    /// translations and scales that may differ from rest.
    #[inline(always)]
    pub fn mix<L: Lanes, const EXACT: bool>(
        &self,
        lanes: L,
        block: usize,
        joints: u8,
        pose: &mut Pose,
        next: &mut Upcoming,
    ) -> [u8; 3] {
        let [moved, resized] = self.schedule.live.of(block).map(|live| live & joints);
        for (kind, tracks) in [(Kind::Translation, moved), (Kind::Scale, resized)] {
            if tracks != 0 {
                self.mix_kind::<L, EXACT, false>(lanes, kind, block, tracks, pose, next);
            }
        }
        // Last, because the other kinds mix their layers where this leaves its divisions.
        self.mix_kind::<L, EXACT, true>(lanes, Kind::Rotation, block, joints, pose, next);
        [joints, moved, resized]
    }

    #[inline(always)]
    fn mix_kind<L: Lanes, const EXACT: bool, const ROTATION: bool>(
        &self,
        lanes: L,
        kind: Kind,
        block: usize,
        tracks: u8,
        pose: &mut Pose,
        next: &mut Upcoming,
    ) {
        lanes.enter(
            #[inline(always)]
            move || {
                let ([rotations, translations, scales, spare], tiles) = pose.parts(lanes);
                let (kind, local) = match kind {
                    _ if ROTATION => (Kind::Rotation, rotations),
                    Kind::Translation => (Kind::Translation, translations),
                    _ => (Kind::Scale, scales),
                };
                // An exact lane has to take the same steps whether or not its neighbours blend.
                let plain = !EXACT && self.schedule.rounds.is_empty();
                if plain {
                    self.expand::<L, EXACT>(lanes, self.taps, (kind, block, false), tiles, next);
                }
                for round in &self.schedule.rounds {
                    self.round::<L, EXACT>(lanes, round, (kind, block, tracks), [local, spare], tiles, next);
                }
                for pair in Pairs::of(tracks) {
                    next.prefetch::<EXACT>(L::COUNT / 4);
                    let (first, second) = (pair * 2, pair * 2 + 1);
                    if plain {
                        [local[first], local[second]] = lanes.gather(tiles, pair);
                    }
                    // Divisions are slow to finish, so they all start here, before anything waits for one.
                    if ROTATION {
                        let (a, b) = (
                            dot::<_, EXACT>(local[first], local[first]),
                            dot::<_, EXACT>(local[second], local[second]),
                        );
                        let two = lanes.splat(2.0);
                        (spare[first][0], spare[second][0]) = if EXACT {
                            (two / a, two / b)
                        } else {
                            let both = two / (a * b);
                            (both * b, both * a)
                        };
                    }
                }
            },
        );
    }

    #[inline(always)]
    fn expand<L: Lanes, const EXACT: bool>(
        &self,
        lanes: L,
        taps: &[Tap<'_>],
        (kind, index, additive): (Kind, usize, bool),
        tiles: &mut [Tile; MAX_LANES],
        next: &mut Upcoming,
    ) {
        let (neutral, mut all_packed) = (self.rest.neutral(kind, index, additive), true);
        let mut later = taps;
        while let Some(first) = later.first() {
            let same;
            (same, later) = later.split_at(later.len().min(first.run as usize));
            let block = first.cursor.block(kind, index, neutral);
            let (table, start) = (lanes.table(block), block.first);
            for Tap { cursor, lane, .. } in same {
                next.prefetch::<EXACT>(1);
                let (weights, tile) = (cursor.weights, &mut tiles[*lane as usize % MAX_LANES]);
                match cursor.packed(start) {
                    Some(keys) => lanes.expand::<EXACT>(&table, keys, weights, tile),
                    None => all_packed = false,
                }
            }
        }
        if !all_packed {
            expand_full(taps, kind, index, neutral, tiles);
        }
    }

    /// Adds one round's taps to their layer, and if they are its last, the layer to the pose.
    #[inline(always)]
    fn round<L: Lanes, const EXACT: bool>(
        &self,
        lanes: L,
        round: &Round,
        (kind, block, mut tracks): (Kind, usize, u8),
        [local, upper]: [&mut Across<L::V>; 2],
        tiles: &mut [Tile; MAX_LANES],
        next: &mut Upcoming,
    ) {
        let (mut additive, mut mask) = (false, [1.0; BLOCK]);
        if round.layer > 0 {
            (additive, mask) = self.layer(round.layer, block, &mut tracks);
            if tracks == 0 {
                return;
            }
        }
        self.expand::<L, EXACT>(lanes, &self.taps[round.taps.clone()], (kind, block, additive), tiles, next);

        let sums = if round.layer == 0 { &mut *local } else { &mut *upper };
        let (weight, share) = (lanes.load(&round.weight), lanes.load(&round.share));
        // The weight over the length of a key that is nearly of unit length, to first order: (3 - length²) / 2.
        let (half, three_halves) = (weight * lanes.splat(0.5), weight * lanes.splat(1.5));
        for pair in Pairs::of(tracks) {
            let values = lanes.gather(tiles, pair);
            for (track, value) in [(pair * 2, values[0]), (pair * 2 + 1, values[1])] {
                let sum = &mut sums[track];
                if kind == Kind::Rotation {
                    let weight = dot::<_, EXACT>(value, value).mul_sub_from::<EXACT>(half, three_halves);
                    *sum = match round.opens {
                        true => scaled(value, weight),
                        // The near side of the sum so far, not of the first tap, whose weight may be about to vanish.
                        false => {
                            scaled_add::<_, EXACT>(value, weight.negate_if_negative(dot::<_, EXACT>(*sum, value)), *sum)
                        }
                    };
                } else if round.opens {
                    *sum = value;
                } else {
                    move_toward::<_, EXACT>(sum, value, share);
                }
            }
        }

        if round.layer > 0 && round.closes {
            let weight = lanes.load(&self.schedule.layer_weights[round.layer]);
            for track in (0..BLOCK).filter(|track| tracks >> track & 1 != 0) {
                let weight = weight * lanes.splat(mask[track]);
                apply_layer::<L, EXACT>(lanes, kind, additive, &mut local[track], upper[track], weight);
            }
        }
    }

    /// Whether a layer is additive, and its mask for a block. Takes the joints that it masks out of `tracks`.
    fn layer(&self, layer: usize, block: usize, tracks: &mut u8) -> (bool, [f32; BLOCK]) {
        let (LayerData { blend, mask, .. }, mut weights) = (&self.layers[layer], [1.0; BLOCK]);
        for (track, weight) in mask.iter().flat_map(|mask| mask[block * BLOCK..].iter().take(BLOCK)).enumerate() {
            weights[track] = *weight;
            *tracks &= !(u8::from(*weight == 0.0) << track);
        }
        (*blend == LayerBlend::Additive, weights)
    }
}

/// Expands the taps of clips that have full-size keys.
#[inline(never)]
fn expand_full(taps: &[Tap<'_>], kind: Kind, index: usize, neutral: &Block, tiles: &mut [Tile; MAX_LANES]) {
    for Tap { cursor, lane, .. } in taps.iter().filter(|tap| !tap.cursor.is_packed()) {
        cursor.full_tracks(cursor.block(kind, index, neutral), &mut tiles[*lane as usize].0);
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
            let ([ax, ay, az, aw], [bx, by, bz, bw]) = (*under, turn);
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
fn dot<V: Vector, const EXACT: bool>(a: [V; 4], b: [V; 4]) -> V {
    a[3].mul_add::<EXACT>(b[3], a[2].mul_add::<EXACT>(b[2], a[1].mul_add::<EXACT>(b[1], a[0] * b[0])))
}

#[inline(always)]
pub(super) fn scaled<V: Vector>([x, y, z, w]: [V; 4], by: V) -> [V; 4] {
    [x * by, y * by, z * by, w * by]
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
