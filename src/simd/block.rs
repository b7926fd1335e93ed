//! The unit of key data that the kernels expand: eight tracks of a clip.
//!
//! A *track* is four numbers that move together, such as one joint's rotation. Its value is `base + step * key`,
//! where `key` is interpolated between two frames. A constant track has a step of 0, and no place in the frames.

use wide::{f32x4, i16x8};

/// One track's value.
pub(crate) type Quad = [f32; 4];
/// One track in one frame.
pub(crate) type Packed = [i16; 4];

/// The lanes of the widest back end, and so the most players that read a block at once.
pub(crate) const MAX_LANES: usize = 16;

/// Tracks in a block.
pub(crate) const BLOCK: usize = 8;

/// The order of a block's tracks within a frame. x86 interleaves 16-bit numbers within 128-bit halves, and from this
/// order that leaves the tracks in their natural one.
pub(crate) const SLOT_TRACKS: [usize; BLOCK] = [0, 4, 1, 5, 2, 6, 3, 7];

/// What the two frames' weights add up to. It is negative because an `i16` holds −2¹⁵ but not 2¹⁵.
pub(crate) const WEIGHT_ONE: i32 = -32_768;

/// The weights of two frames, `fraction` of the way from the first to the second, as two `i16`s in a word.
#[inline(always)]
pub(crate) fn weights_at(fraction: f32) -> u32 {
    // Adding 2²³ rounds to a whole number, and leaves it in the low bits.
    let second = (fraction * -WEIGHT_ONE as f32 + 8_388_608.0).to_bits() & 0xFFFF;
    second.wrapping_neg() << 16 | second.wrapping_add_signed(WEIGHT_ONE) & 0xFFFF
}

/// Three cache lines.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(64))]
pub(crate) struct Block {
    pub base: [Quad; BLOCK],
    /// What one unit of a key times its weight adds to `base`.
    pub step: [f32; BLOCK],
    /// Where each track is among the block's moving tracks.
    pub place: [u8; BLOCK],
    /// The reverse: the track at each place, and then [`BLOCK`].
    pub tracks: [u8; BLOCK],
    /// Where the block's moving tracks start in a frame.
    pub first: u32,
    /// Bit `n` is set if the track `SLOT_TRACKS[n]` moves.
    pub moving: u8,
    /// Bit `n` is set if track `n` doesn't.
    pub constant: u8,
}

impl Block {
    /// A block whose moving tracks, those with a step, start at `first` in each frame.
    pub fn new(base: [Quad; BLOCK], step: [f32; BLOCK], first: u32) -> Block {
        let mut block = Block { step, first, ..Block::constant(base) };
        for (slot, track) in SLOT_TRACKS.into_iter().enumerate().filter(|(_, track)| step[*track] != 0.0) {
            let place = block.moving.count_ones();
            (block.place[track], block.tracks[place as usize]) = (place as u8, track as u8);
            block.moving |= 1 << slot;
            block.constant &= !(1 << track);
        }
        block
    }

    /// A block in which nothing moves.
    pub const fn constant(base: [Quad; BLOCK]) -> Block {
        Block {
            base,
            step: [0.0; BLOCK],
            place: [0; BLOCK],
            tracks: [BLOCK as u8; BLOCK],
            first: 0,
            moving: 0,
            constant: !0,
        }
    }

    /// One track between the keys `from` and `to`, which a constant track ignores, by [`weights_at`]. Every platform
    /// gives the same bits.
    #[inline(always)]
    pub fn track(&self, track: usize, from: Packed, to: Packed, weights: u32) -> Quad {
        let widen = |key: Packed| bytemuck::cast::<_, i16x8>([key, [0; 4]]);
        let weights = bytemuck::cast::<_, i16x8>([[weights as u16, (weights >> 16) as u16]; 4]);
        let key = widen(from).interleave_low(widen(to)).dot(weights).round_float();
        (key * f32x4::splat(self.step[track]) + f32x4::from(self.base[track])).to_array()
    }
}
