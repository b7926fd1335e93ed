//! Keys as a pack holds them. Reading checks that they hold together, so no [`Keys`] is ever inconsistent.

use super::{Keys, Live, in_range};
use crate::{
    Ticks,
    asset::{
        clip::timeline::Timeline,
        skeleton::{MAX_JOINTS, MAX_MORPHS},
    },
    simd::{BLOCK, Block, Packed, Quad, WEIGHT_ONE},
};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use std::fmt;

// Stored in packs: a change to its fields is a new format.
#[derive(Serialize, Deserialize)]
struct Stored {
    additive: bool,
    times: Vec<u32>,
    live: Live,
    blocks: [Vec<StoredBlock>; 4],
    packed: bool,
    /// Little-endian `i16`s if `packed`, or else `f32`s.
    frames: Bytes,
}

// Stored in packs: a change to its fields is a new format.
#[derive(Serialize, Deserialize)]
pub(super) struct StoredBlock {
    pub base: [Quad; BLOCK],
    pub step: [f32; BLOCK],
}

pub(super) enum Frames {
    Packed(Vec<Packed>),
    Full(Vec<Quad>),
}

/// What [`Keys`] are derived from.
pub(super) struct Parts<'a> {
    pub additive: bool,
    pub times: &'a [u32],
    pub live: Live,
    pub blocks: [Vec<StoredBlock>; 4],
    pub frames: Frames,
}

pub(super) fn check_times(times: &[u32]) -> Result<(), String> {
    match times.last() {
        Some(last) if times.is_sorted() && *last <= Ticks::MAX.0 && u32::try_from(times.len()).is_ok() => Ok(()),
        _ => Err("the keys' times are missing, out of order or past 24 hours".into()),
    }
}

impl Keys {
    pub(super) fn assemble(Parts { additive, times, live, blocks, frames }: Parts<'_>) -> Result<Keys, String> {
        check_times(times)?;
        if blocks.iter().any(|row| row.len() > MAX_JOINTS.max(MAX_MORPHS)) {
            return Err("the keys have more tracks than any skeleton".into());
        }
        let mut stride = 0;
        let mut place = |mut stored: StoredBlock| {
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

impl Serialize for Keys {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let frames = match self.packed.split_last_chunk::<BLOCK>() {
            Some((keys, _padding)) => keys.iter().flatten().flat_map(|n| n.to_le_bytes()).collect(),
            None => self.full[..self.full.len() - BLOCK].iter().flatten().flat_map(|n| n.to_le_bytes()).collect(),
        };
        let store = |block: &Block| StoredBlock { base: block.base, step: block.step };
        let stored = Stored {
            additive: self.additive,
            times: self.times().to_vec(),
            live: self.live,
            blocks: self.blocks.each_ref().map(|row| row.iter().map(store).collect()),
            packed: !self.packed.is_empty(),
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
        Keys::assemble(Parts { additive, times: &times, live, blocks, frames }).map_err(de::Error::custom)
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
