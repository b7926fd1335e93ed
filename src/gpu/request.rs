//! What goes to the GPU for each player in each frame.

use crate::{
    asset::format::data::MAX_ITEMS,
    crowd::api::pose_requests::{self, MAX_SAMPLES},
    time::FINE,
};
use bytemuck::{Pod, Zeroable};

/// What one player shows, in 32 bytes: a clip or a looping blend of up to three on its base layer, and where in the
/// [`Plan`](super::Plan) to find any other clips that it mixes with that.
///
/// | Word | Holds |
/// |---|---|
/// | 0 | where its items start in the output |
/// | 1 | where its model is in [`Models::bytes`](super::Models::bytes) |
/// | 2, 3 | the time in its clip or its blend's leader, and which clip or blend that is |
/// | 4, 5 | a blend's members, its leader, and their weights |
/// | 6 | flags, and a blend's lap |
/// | 7 | its other clips |
///
/// The manual's page `gpu.md` has every bit. They belong to this release's [`SHADER`](super::SHADER).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Request {
    pub(super) offset: u32,
    /// An address.
    pub(super) model: u32,
    /// Whole ticks, and the rest of the time in fine units.
    pub(super) tick: u32,
    pub(super) fine: u16,
    /// The index of the clip or the blend, or 65,535 for the rest pose.
    pub(super) source: u16,
    /// Up to three positions in the blend, with 255 past the last; and then the leader's.
    pub(super) members_and_leader: [u8; 4],
    /// The weights of the second and third members, out of 32,768. The first has the rest.
    pub(super) shares: [u16; 2],
    /// Bits 0-2: the flags below. Bits 3-8: the leader's lap, modulo its blend's period.
    pub(super) state: u32,
    /// Bits 0-7: how many [`Sample`]s it has. Bits 8-31: the first of them, among those of its part.
    pub(super) samples: u32,
}

impl Request {
    pub(super) const MIRRORED: u32 = 1;
    pub(super) const REDUCED: u32 = 1 << 1;
    pub(super) const BLEND: u32 = 1 << 2;
    pub(super) const LAP_SHIFT: u32 = 3;
    /// One more than the greatest lap that it can hold.
    pub(super) const LAPS: u16 = 1 << 6;
    pub(super) const FIRST_SAMPLE_SHIFT: u32 = 8;

    /// Where the player's items start in the whole output, counted in items.
    pub fn offset(&self) -> u32 {
        self.offset
    }
}

/// One more moment of one clip that a player mixes. Its first three fields are as a request's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Sample {
    pub tick: u32,
    pub fine: u16,
    pub clip: u16,
    /// Those of an upper layer sum to that layer's weight. Those of the base layer leave the rest to their request.
    pub weight: f32,
    pub layer: u16,
    /// 1 if the clip's twin plays, and else 0.
    pub mirrored: u16,
}

impl Sample {
    #[inline(always)]
    pub fn encode(sample: pose_requests::Sample) -> Sample {
        let (tick, fine) = split_time(sample.time);
        Sample {
            tick,
            fine,
            // The rest pose's id has every bit set.
            clip: (sample.keys.0 / 2) as u16,
            weight: sample.weight * sample.layer_weight,
            layer: sample.layer.into(),
            mirrored: sample.keys.0 as u16 % 2,
        }
    }
}

/// A time in fine units, as whole ticks and the rest.
#[inline(always)]
pub(super) fn split_time(time: i64) -> (u32, u16) {
    ((time as u64 / FINE as u64) as u32, (time as u64 % FINE as u64) as u16)
}

const _: () = assert!(size_of::<Request>() == 32 && size_of::<Sample>() == 16);
const _: () = assert!(MAX_SAMPLES < 1 << Request::FIRST_SAMPLE_SHIFT && MAX_ITEMS < u16::MAX as usize);
