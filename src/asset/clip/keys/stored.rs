//! What keys are made from, by the baker or from a pack. Assembling checks that the parts agree, so no [`Keys`] is ever inconsistent.

use super::{Keys, Live, in_range};
use crate::{
    Ticks,
    asset::{
        clip::timeline::Timeline,
        skeleton::{MAX_JOINTS, MAX_MORPHS},
    },
    simd::{BLOCK, Block, Packed, Quad, WEIGHT_ONE},
};
use bytemuck::Pod;

/// The fields of a [`Block`] that the others follow from.
pub(crate) struct BlockParts {
    pub base: [Quad; BLOCK],
    pub step: [f32; BLOCK],
}

pub(crate) enum Frames {
    Packed(Vec<Packed>),
    Full(Vec<Quad>),
}

/// What [`Keys`] are derived from.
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

impl Keys {
    pub fn assemble(Parts { additive, times, live, blocks, frames }: Parts<'_>) -> Result<Keys, String> {
        check_times(times)?;
        if blocks.iter().any(|row| row.len() > MAX_JOINTS.max(MAX_MORPHS)) {
            return Err("the keys have more tracks than any skeleton".into());
        }
        let mut stride = 0;
        let mut place = |mut stored: BlockParts| {
            for (base, step) in stored.base.iter_mut().zip(&mut stored.step) {
                if matches!(frames, Frames::Full(_)) && *step != 0.0 {
                    (*base, *step) = ([0.0; 4], 1.0);
                }
            }
            let block = Block::new(stored.base, stored.step, stride);
            stride += block.moving.count_ones();
            block
        };
        let blocks: [Box<[Block]>; 4] = blocks.map(|row| row.into_iter().map(&mut place).collect());

        let (count, packed, full) = match frames {
            Frames::Packed(mut keys) => {
                keys.extend([[0; 4]; BLOCK]);
                (keys.len() - BLOCK, keys, Vec::new())
            }
            Frames::Full(mut keys) => {
                keys.extend([[0.0; 4]; BLOCK]);
                (keys.len() - BLOCK, Vec::new(), keys)
            }
        };
        if count as u64 != u64::from(stride) * times.len() as u64 {
            return Err("the keys' frames don't match their times".into());
        }
        let reach = |step: f32| step * WEIGHT_ONE as f32 * f32::from(i16::MAX) * 0.5;
        let tame = |block: &Block| in_range(block.base.as_flattened()) && in_range(&block.step.map(reach));
        if !blocks.iter().flatten().all(tame) || !in_range(full.as_flattened()) {
            return Err("a key is NaN or too large".into());
        }
        Ok(Keys {
            additive,
            timeline: Timeline::new(times),
            live,
            blocks,
            stride,
            packed: packed.into(),
            full: full.into(),
        })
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

/// The list has room for the padding that [`Keys`] adds, so that this is the only copy made.
fn read_keys<Key: Pod>(bytes: &[u8]) -> Result<Vec<Key>, String> {
    let keys = bytes.chunks_exact(size_of::<Key>());
    if !keys.remainder().is_empty() {
        return Err("the keys' frames end in the middle of a key".into());
    }
    let mut list = Vec::with_capacity(keys.len() + BLOCK);
    list.extend(keys.map(bytemuck::pod_read_unaligned::<Key>));
    Ok(list)
}
