//! What keys are made from, by the baker or from a pack.

use super::tracks::Live;
use crate::{
    simd::{BLOCK, Packed, Quad},
    time::Ticks,
};
use bytemuck::Pod;

/// The fields of a block that the others follow from.
pub(crate) struct BlockParts {
    pub base: [Quad; BLOCK],
    pub step: [f32; BLOCK],
}

pub(crate) enum Frames {
    Packed(Vec<Packed>),
    Full(Vec<Quad>),
}

/// What keys are assembled from.
pub(crate) struct Parts<'a> {
    pub additive: bool,
    pub times: &'a [u32],
    pub live: Live,
    pub blocks: [Vec<BlockParts>; 4],
    pub frames: Frames,
}

pub(super) fn check_times(times: &[u32]) -> Result<(), String> {
    match times.last() {
        Some(last) if times.is_sorted() && *last <= Ticks::MAX.0 && u32::try_from(times.len()).is_ok() => Ok(()),
        _ => Err("the keys' times are missing, out of order or past 24 hours".into()),
    }
}

impl Frames {
    /// Copies little-endian `i16`s if `packed`, or else `f32`s. The bytes need no alignment.
    pub fn from_bytes(bytes: &[u8], packed: bool) -> Result<Frames, String> {
        match packed {
            true => read_keys(bytes).map(Frames::Packed),
            false => read_keys(bytes).map(Frames::Full),
        }
    }
}

/// The list has room for the padding that assembling adds, so that this is the only copy made.
fn read_keys<Key: Pod>(bytes: &[u8]) -> Result<Vec<Key>, String> {
    let keys = bytes.chunks_exact(size_of::<Key>());
    if !keys.remainder().is_empty() {
        return Err("the keys' frames end in the middle of a key".into());
    }
    let mut list = Vec::with_capacity(keys.len() + BLOCK);
    list.extend(keys.map(bytemuck::pod_read_unaligned::<Key>));
    Ok(list)
}
