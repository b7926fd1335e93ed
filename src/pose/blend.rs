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
        keys::{Kind, Tracks},
    },
    simd::{BLOCK, Lanes, Line, MAX_LANES, Tile, Vector},
};

/// Keeps a division by a squared length finite. Only a lane whose result is unused or meaningless gets this low.
pub(super) const TINY: f32 = 1e-30;

/// One block across the lanes: x, y, z and w of each track.
pub(super) type Across<V> = [[V; 4]; BLOCK];

/// The kernel's working memory, and its result.
pub(super) struct Pose {
    /// An [`Across`] for each [`Kind`], and one for the layer being mixed.
    lines: [Line; 4 * 4 * BLOCK],
    /// A lane that has no tap in a round keeps an earlier tap's values, which are finite.
    pub tiles: [Tile; MAX_LANES],
}

impl Default for Pose {
    fn default() -> Pose {
        Pose { lines: [Line::default(); _], tiles: Default::default() }
    }
}

impl Pose {
    /// The rotations, translations and scales, and the tiles. Only the tracks that [`Mixer::mix`] named hold anything.
    #[inline(always)]
    pub fn parts<L: Lanes>(&mut self, lanes: L) -> (&mut [Across<L::V>; 4], &mut [Tile; MAX_LANES]) {
        let blocks = lanes.vectors(&mut self.lines).as_chunks_mut().0.as_chunks_mut().0;
        (blocks.first_chunk_mut().expect("a line holds a vector"), &mut self.tiles)
    }
}

/// The indices of a byte's set bits.
pub(super) struct Bits(pub u8);

impl Iterator for Bits {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let bit = (self.0 != 0).then_some(self.0.trailing_zeros() as usize % BLOCK);
        self.0 &= self.0.wrapping_sub(1);
        bit
    }
}

/// All that a vector's worth of players are posed from.
#[derive(Clone, Copy)]
pub(super) struct Mixer<'a> {
    pub rest: &'a Tracks,
    pub layers: &'a [LayerData],
    pub taps: &'a [Tap<'a>],
    pub schedule: &'a Schedule,
}

impl Mixer<'_> {
    /// Mixes the `joints` (a bit each) of the group that starts at `first_joint`. Returns, for each [`Kind`], those
    /// that it made: all of their rotations, but only the translations and scales that may differ from rest.
    #[inline(never)]
    pub fn mix<L: Lanes, const EXACT: bool>(
        &self,
        lanes: L,
        first_joint: usize,
        joints: u8,
        pose: &mut Pose,
    ) -> [u8; 3] {
        let live = |kind: Kind| joints & self.schedule.live(kind.block_of(first_joint));
        let made = [joints, live(Kind::Translation), live(Kind::Scale)];
        lanes.enter(
            #[inline(always)]
            move || {
                let ([local @ .., layer], tiles) = pose.parts(lanes);
                for (index, local) in local.iter_mut().enumerate() {
                    let (kind, tracks) = (Kind::ALL[index], made[index]);
                    if tracks == 0 {
                        continue;
                    }
                    if self.schedule.rounds.is_empty() {
                        self.expand::<L, EXACT>(lanes, self.taps, kind.block_of(first_joint), false, tiles);
                        for track in Bits(tracks) {
                            local[track] = lanes.gather(tiles, track);
                        }
                    }
                    for round in &self.schedule.rounds {
                        self.round::<L, EXACT>(lanes, round, kind, first_joint, tracks, [local, layer], tiles);
                    }
                }
            },
        );
        made
    }

    #[inline(always)]
    fn expand<L: Lanes, const EXACT: bool>(
        &self,
        lanes: L,
        taps: &[Tap<'_>],
        index: usize,
        additive: bool,
        tiles: &mut [Tile; MAX_LANES],
    ) {
        let neutral = self.rest.neutral(index, additive);
        for Tap { cursor, lane, .. } in taps {
            let (block, tile) = (cursor.block(index, neutral), &mut tiles[usize::from(*lane) % MAX_LANES]);
            match cursor.packed(block) {
                Some(keys) => lanes.expand::<EXACT>(block, keys, cursor.weights, tile),
                None => cursor.tracks(index, neutral, &mut tile.0),
            }
        }
    }

    /// Adds one round's taps to their layer, and if they are its last, the layer to the pose.
    #[inline(always)]
    #[expect(clippy::too_many_arguments, reason = "it is inlined, and a struct of them would be built for each round")]
    fn round<L: Lanes, const EXACT: bool>(
        &self,
        lanes: L,
        round: &Round,
        kind: Kind,
        first_joint: usize,
        mut tracks: u8,
        [local, upper]: [&mut Across<L::V>; 2],
        tiles: &mut [Tile; MAX_LANES],
    ) {
        let layer = &self.layers[round.layer];
        let (additive, mask) =
            (layer.blend == LayerBlend::Additive, layer.mask.as_ref().map(|mask| &mask[first_joint..]));
        if let Some(mask) = mask {
            for track in Bits(tracks) {
                tracks &= !(u8::from(mask[track] == 0.0) << track);
            }
            if tracks == 0 {
                return;
            }
        }
        self.expand::<L, EXACT>(lanes, &self.taps[round.taps.clone()], kind.block_of(first_joint), additive, tiles);

        let sum = if round.layer == 0 { &mut *local } else { &mut *upper };
        let (weight, share) = (lanes.load(&round.weight), lanes.load(&round.share));
        for track in Bits(tracks) {
            let (value, sum) = (lanes.gather(tiles, track), &mut sum[track]);
            match (kind, round.opens) {
                (Kind::Rotation, true) => *sum = scaled(value, over_length::<L, EXACT>(lanes, weight, value)),
                (Kind::Rotation, false) => {
                    // The near side of the sum so far, not of the first tap, whose weight may be about to vanish.
                    let weight = over_length::<L, EXACT>(lanes, weight, value);
                    *sum = scaled_add::<_, EXACT>(value, weight.negate_if_negative(dot::<_, EXACT>(*sum, value)), *sum);
                }
                (_, true) => *sum = value,
                (_, false) => move_toward::<_, EXACT>(sum, value, share),
            }
        }

        if round.layer > 0 && round.closes {
            let weight = lanes.load(&self.schedule.layer_weights[round.layer]);
            for track in Bits(tracks) {
                let weight = weight * lanes.splat(mask.map_or(1.0, |mask| mask[track]));
                apply_layer::<L, EXACT>(lanes, kind, additive, &mut local[track], upper[track], weight);
            }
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
        (Kind::Scale, true) => {
            for axis in 0..3 {
                under[axis] = under[axis] * (over[axis] - one).mul_add::<EXACT>(weight, one);
            }
        }
    }
}

#[inline(always)]
pub(super) fn dot<V: Vector, const EXACT: bool>(a: [V; 4], b: [V; 4]) -> V {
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
pub(super) fn over_length<L: Lanes, const EXACT: bool>(lanes: L, value: L::V, rotation: [L::V; 4]) -> L::V {
    let squared = dot::<_, EXACT>(rotation, rotation).max(lanes.splat(TINY));
    if EXACT {
        return value / squared.sqrt();
    }
    // One step of Newton's method doubles the estimate's bits.
    let rough = squared.rough_recip_sqrt();
    (squared * rough).fused_sub_from(rough, lanes.splat(3.0)) * (rough * (value * lanes.splat(0.5)))
}
