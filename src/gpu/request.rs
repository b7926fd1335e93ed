//! What goes to the GPU for each player in each frame.

use crate::{
    asset::format::data::MAX_ITEMS,
    crowd::api::pose_requests::{self, MAX_SAMPLES},
};
use bytemuck::{Pod, Zeroable};

/// What one player shows, in 32 bytes: a clip or a looping blend of up to three on its base layer, and where in the
/// [`Plan`](super::Plan) to find any other clips that it mixes with that.
///
/// Upload it as it is. Its bits belong to this release's [`SHADER`](super::SHADER), and the manual's page `gpu.md` lists them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Request {
    /// Where its items start in the output.
    pub(super) offset: u32,
    /// Where its model is in [`Models::bytes`](super::Models::bytes), in words.
    pub(super) model: u32,
    /// The time in its clip or its blend's leader, and which clip or blend that is.
    pub(super) moment: Moment,
    /// From the lowest byte up: three positions in the blend, of which any may be 255 for no clip; and then the leader's.
    pub(super) members_and_leader: u32,
    /// The weights of the second and third members, out of 32,768. The first has the rest.
    pub(super) shares: [u16; 2],
    /// Bits 0-2: the flags below. Bits 3-8: the leader's lap, modulo its blend's period. Bits 9-31: the tick at which a
    /// locomotion blend's other playhead is parked.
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
    pub(super) const PARKED_SHIFT: u32 = 9;
    /// The latest parked tick that it can hold, which is at 233 s.
    pub(super) const LATEST_PARKED: u32 = u32::MAX >> Request::PARKED_SHIFT;
    pub(super) const FIRST_SAMPLE_SHIFT: u32 = 8;

    /// Where the player's items start in the whole output, counted in items.
    pub fn offset(&self) -> u32 {
        self.offset
    }
}

/// Bits 0-47: a time in fine units. Bits 48-63: the index of a clip or a blend, or 65,535 for the rest pose.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub(super) struct Moment([u8; 8]);

impl Moment {
    #[inline(always)]
    pub fn new(source: u16, time: i64) -> Moment {
        debug_assert!((0..1 << 48).contains(&time));
        Moment((u64::from(source) << 48 | time as u64).to_le_bytes())
    }
}

/// One more moment of one clip that a player mixes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Sample {
    pub moment: Moment,
    /// Those of an upper layer sum to that layer's weight. Those of the base layer leave the rest to their request.
    pub weight: f32,
    pub layer: u16,
    /// 1 if the clip's twin plays, and else 0.
    pub mirrored: u16,
}

impl Sample {
    #[inline(always)]
    pub fn encode(sample: pose_requests::Sample) -> Sample {
        Sample {
            // The rest pose's id has every bit set.
            moment: Moment::new((sample.keys.0 / 2) as u16, sample.time),
            weight: sample.weight * sample.layer_weight,
            layer: sample.layer.into(),
            mirrored: sample.keys.0 as u16 % 2,
        }
    }
}

const _: () = assert!(size_of::<Request>() == 32 && size_of::<Sample>() == 16);
const _: () = assert!(MAX_SAMPLES < 1 << Request::FIRST_SAMPLE_SHIFT && MAX_ITEMS < u16::MAX as usize);
