//! What goes to the GPU for each player in each frame.

use bytemuck::{Pod, Zeroable};

/// What one player shows, in 32 bytes: a clip or a looping blend of up to three on its base layer, and where to find any
/// [`Sample`]s that it mixes with that.
///
/// A time is a whole number of ticks and a number of ten-thousandths of a tick. The shader finds the frames around it, and
/// the times of a blend's other clips.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
#[non_exhaustive]
pub struct Request {
    /// Where the player's items start in the whole output, counted in items.
    pub offset: u32,
    /// Where its model is in [`Models::bytes`](super::Models::bytes), counted in 32-bit words.
    pub model: u32,
    /// The time in the clip, or in the blend's leader: whole ticks.
    pub tick: u32,
    /// The rest of that time, from 0 to 9,999.
    pub fine: u16,
    /// The index of the clip, or of the blend, or [`Sample::REST`].
    pub source: u16,
    /// Up to three of a blend's clips, as positions in the blend, and 255 past the last.
    pub members: [u8; 3],
    /// The position in the blend of the clip that the time is in.
    pub leader: u8,
    /// The weights of the second and third members, out of 32,768. The first has the rest.
    pub shares: [u16; 2],
    /// The leader's lap, modulo the laps after which all the blend's clips line up again.
    pub lap: u16,
    /// Any of the constants below.
    pub flags: u8,
    /// How many samples it has. Those of the base layer take their weights out of this request's, which is otherwise 1.
    pub sample_count: u8,
    /// The first of them, counted from where its dispatch's header says that samples start.
    pub first_sample: u32,
}

impl Request {
    /// In `flags`: its clips' mirrored twins play.
    pub const MIRRORED: u8 = 1;
    /// In `flags`: only the reduced joint set moves.
    pub const REDUCED: u8 = 1 << 1;
    /// In `flags`: `source` is a blend. Without it, `members`, `leader`, `shares` and `lap` are 0.
    pub const BLEND: u8 = 1 << 2;
}

/// One more moment of one clip that a player mixes, in 16 bytes. A player's come by rising layer, oldest first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
#[non_exhaustive]
pub struct Sample {
    /// The time in the clip: whole ticks.
    pub tick: u32,
    /// The rest of that time, from 0 to 9,999.
    pub fine: u16,
    /// The index of the clip, or [`Sample::REST`].
    pub clip: u16,
    /// From 0 to 1. Those of an upper layer sum to that layer's weight.
    pub weight: f32,
    /// The index of its layer.
    pub layer: u16,
    /// 1 if the clip's mirrored twin plays, and else 0.
    pub mirrored: u16,
}

impl Sample {
    /// In place of a clip: the rest pose.
    pub const REST: u16 = u16::MAX;
}

const _: () = assert!(size_of::<Request>() == 32 && size_of::<Sample>() == 16);
const _: () = assert!(crate::crowd::api::pose_requests::MAX_SAMPLES <= u8::MAX as usize);
const _: () = assert!(crate::asset::format::data::MAX_ITEMS < Sample::REST as usize);
