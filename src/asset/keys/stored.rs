//! Keys as a pack holds them. Reading checks that they hold together, so no [`Keys`] is ever inconsistent.

use super::{ABSENT, Frames, Keys, Live, in_range, timeline::Timeline};
use crate::{
    Ticks,
    simd::{BLOCK, Block, Packed, Quad, WEIGHT_ONE},
};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use std::fmt;

#[derive(Serialize, Deserialize)]
struct Stored {
    additive: bool,
    times: Vec<u32>,
    live: Vec<u8>,
    /// One for each entry of `live` that is not 0.
    blocks: Vec<StoredBlock>,
    packed: bool,
    /// Little-endian `i16`s if `packed`, or else `f32`s.
    frames: Bytes,
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredBlock {
    pub base: [Quad; BLOCK],
    pub step: [f32; BLOCK],
}

/// What [`Keys`] are derived from. The frames have no padding yet.
pub(super) struct Parts<'a> {
    pub additive: bool,
    pub times: &'a [u32],
    pub live: Vec<u8>,
    pub blocks: &'a [StoredBlock],
    pub frames: Frames,
}

pub(super) fn check_times(times: &[u32]) -> Result<(), String> {
    match times.last() {
        Some(last) if times.is_sorted() && *last <= Ticks::MAX.0 && u32::try_from(times.len()).is_ok() => Ok(()),
        _ => Err("the keys' times are missing, out of order or past 24 hours".into()),
    }
}

impl Keys {
    pub(super) fn assemble(Parts { additive, times, live, blocks, mut frames }: Parts<'_>) -> Result<Keys, String> {
        check_times(times)?;
        if live.len() >= usize::from(ABSENT) || live.iter().filter(|tracks| **tracks != 0).count() != blocks.len() {
            return Err("the keys' blocks don't match their table".into());
        }
        let mut places = 0..;
        let index = live.iter().map(|tracks| if *tracks == 0 { ABSENT } else { places.next().unwrap_or(ABSENT) });
        let index = index.collect();

        let mut stride = 0;
        let mut place = |stored: &StoredBlock| {
            let block = Block::new(stored.base, stored.step, stride);
            stride += block.moving.count_ones();
            block
        };
        let blocks: Vec<_> = blocks.iter().map(&mut place).collect();
        let reach = |step: f32| step * WEIGHT_ONE as f32 * f32::from(i16::MAX) * 0.5;
        let mut tame =
            blocks.iter().all(|block| in_range(block.base.as_flattened()) && in_range(&block.step.map(reach)));

        let count = match &mut frames {
            Frames::Packed(keys) => {
                keys.reserve_exact(BLOCK);
                keys.extend([[0; 4]; BLOCK]);
                keys.shrink_to_fit();
                keys.len() - BLOCK
            }
            Frames::Full(keys) => {
                tame &= in_range(keys.as_flattened());
                keys.shrink_to_fit();
                keys.len()
            }
        };
        if count as u64 != u64::from(stride) * times.len() as u64 {
            return Err("the keys' frames don't match their times".into());
        }
        if !tame {
            return Err("a key is NaN or too large".into());
        }
        let live = live.chunks(size_of::<Live>());
        let live = live.map(|some| std::array::from_fn(|block| some.get(block).copied().unwrap_or(0))).collect();
        Ok(Keys { additive, timeline: Timeline::new(times), live, index, blocks, stride: stride as usize, frames })
    }
}

impl Serialize for Keys {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let frames = match &self.frames {
            Frames::Packed(keys) => keys[..keys.len() - BLOCK].iter().flatten().flat_map(|n| n.to_le_bytes()).collect(),
            Frames::Full(keys) => keys.iter().flatten().flat_map(|n| n.to_le_bytes()).collect(),
        };
        let stored = Stored {
            additive: self.additive,
            times: self.times().to_vec(),
            live: self.live.as_flattened()[..self.index.len()].to_vec(),
            blocks: self.blocks.iter().map(|block| StoredBlock { base: block.base, step: block.step }).collect(),
            packed: matches!(self.frames, Frames::Packed(_)),
            frames: Bytes(frames),
        };
        stored.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Keys {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Keys, D::Error> {
        let Stored { additive, times, live, blocks, packed, frames: Bytes(bytes) } = Stored::deserialize(deserializer)?;
        if bytes.len() % if packed { size_of::<Packed>() } else { size_of::<Quad>() } != 0 {
            return Err(de::Error::custom("the keys' frames end in the middle of a key"));
        }
        let frames = match packed {
            true => Frames::Packed(quads(&bytes, i16::from_le_bytes)),
            false => Frames::Full(quads(&bytes, f32::from_le_bytes)),
        };
        Keys::assemble(Parts { additive, times: &times, live, blocks: &blocks, frames }).map_err(de::Error::custom)
    }
}

fn quads<T, const SIZE: usize>(bytes: &[u8], read: impl Fn([u8; SIZE]) -> T) -> Vec<[T; 4]> {
    let (quads, _) = bytes.as_chunks::<SIZE>().0.as_chunks::<4>();
    let mut all = Vec::with_capacity(quads.len() + BLOCK);
    all.extend(quads.iter().map(|quad| quad.map(&read)));
    all
}

/// Bytes that are read and written in one piece; serde takes a `Vec<u8>` a byte at a time.
struct Bytes(Vec<u8>);

impl Serialize for Bytes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&self.0)
    }
}

impl<'de> Deserialize<'de> for Bytes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Bytes, D::Error> {
        struct Visitor;

        impl de::Visitor<'_> for Visitor {
            type Value = Bytes;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("bytes")
            }

            fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Bytes, E> {
                Ok(Bytes(bytes.to_vec()))
            }
        }

        deserializer.deserialize_bytes(Visitor)
    }
}
