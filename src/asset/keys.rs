//! A clip's frames, laid out for the kernels, and a plain sampler.
//!
//! A pose is cut into [`Block`]s of eight tracks: for each group of eight joints a block of rotations, one of
//! translations and one of scales, and after those the morph weights, four to a track. A clip stores only the blocks
//! that differ from its *neutral* pose, which is the rest pose, or no change at all for an additive clip. A block holds
//! its constant tracks itself. The moving tracks of all blocks lie side by side in whole frames, on one timeline.

mod encode;
mod stored;
mod timeline;
mod tracks;

pub(crate) use encode::{Budget, JointBudget};
pub(crate) use tracks::{Kind, Tracks};

use super::{skeleton::Skeleton, transform::Transform};
use crate::simd::{BLOCK, Block, Packed, Quad, WEIGHT_ONE, prefetch_all};
use glam::{Quat, Vec4};
use timeline::Timeline;

/// Larger numbers are refused, so that the kernels can scale any key by 0 and get 0.
const MAX_VALUE: f32 = 1e18;
/// The most keys of one sample to prefetch; a batch's worth must fit the cache.
const MAX_PREFETCH: usize = 128;
/// Marks a block that a clip doesn't store.
const ABSENT: u16 = u16::MAX;

/// A byte for each of 32 blocks, so that a batch can merge its clips' bytes a vector at a time.
pub(crate) type Live = [u8; 32];

pub(super) fn in_range(values: &[f32]) -> bool {
    values.iter().all(|value| value.abs() <= MAX_VALUE)
}

#[derive(Clone, Debug)]
pub(crate) struct Keys {
    additive: bool,
    timeline: Timeline,
    /// For each block of a pose, a bit for each track that ever differs from the neutral pose.
    live: Vec<Live>,
    /// For each block of a pose, its place in `blocks`, or `ABSENT`.
    index: Vec<u16>,
    blocks: Vec<Block>,
    /// Moving tracks in a frame.
    stride: usize,
    frames: Frames,
}

#[derive(Clone, Debug)]
enum Frames {
    /// Ends in a block's worth of zeros, so that a kernel can load a whole block from anywhere.
    Packed(Vec<Packed>),
    /// The values themselves, for a clip that 16 bits can't keep within its budget.
    Full(Vec<Quad>),
}

/// A moment in a clip: two frames, and how far it is from the first to the second.
#[derive(Clone, Copy)]
pub(crate) struct Cursor<'a> {
    keys: &'a Keys,
    index: &'a [u16],
    blocks: &'a [Block],
    /// The two frames, each running on to the end of the clip; empty if the clip has full-size keys.
    packed: [&'a [Packed]; 2],
    /// Where the two frames start.
    from: usize,
    to: usize,
    fraction: f32,
    /// The two frames' weights, as [`Block::track`] takes them.
    pub weights: u32,
}

impl Keys {
    /// The keys of a clip that never leaves the rest pose, which has this many blocks.
    fn still(blocks: usize) -> Keys {
        Keys {
            additive: false,
            timeline: Timeline::new(&[0]),
            live: vec![Live::default(); blocks.div_ceil(size_of::<Live>())],
            index: vec![ABSENT; blocks],
            blocks: Vec::new(),
            stride: 0,
            frames: Frames::Packed(vec![[0; 4]; BLOCK]),
        }
    }

    /// The bytes that the keys take in memory.
    pub fn bytes(&self) -> usize {
        let frames = match &self.frames {
            Frames::Packed(frames) => size_of_val(&frames[..]),
            Frames::Full(frames) => size_of_val(&frames[..]),
        };
        let tables = size_of_val(&self.blocks[..]) + size_of_val(&self.index[..]) + size_of_val(&self.live[..]);
        size_of::<Keys>() + self.timeline.bytes() + tables + frames
    }

    /// Each frame's time, in ticks.
    pub fn times(&self) -> &[u32] {
        self.timeline.times()
    }

    /// Whether the neutral pose is no change, rather than the rest pose.
    pub fn is_additive(&self) -> bool {
        self.additive
    }

    /// For each block of a pose, a bit for each track that ever differs from the neutral pose.
    #[inline(always)]
    pub fn live(&self) -> &[Live] {
        &self.live
    }

    /// The moment `time`, in fine units. The first and last frames hold outside the timeline, and of two frames at
    /// one time the second counts.
    #[inline(always)]
    pub fn at(&self, time: i64) -> Cursor<'_> {
        let (from, to, fraction) = self.timeline.locate(time);
        let second = -((fraction * -WEIGHT_ONE as f32 + 0.5) as i32);
        let weights = u32::from((WEIGHT_ONE - second) as u16) | u32::from(second as u16) << 16;
        let (from, to) = (from * self.stride, to * self.stride);
        let packed = match &self.frames {
            Frames::Packed(frames) => [&frames[from..], &frames[to..]],
            Frames::Full(_) => [&[][..]; 2],
        };
        Cursor { keys: self, index: &self.index, blocks: &self.blocks, packed, from, to, fraction, weights }
    }

    /// Writes the pose at `time`, in fine units, into as many of `joints` and `morphs` as both they and the skeleton
    /// have. Rotations are interpolated linearly, then normalised.
    pub fn sample(&self, skeleton: &Skeleton, time: i64, joints: &mut [Transform], morphs: &mut [f32]) {
        let (cursor, rest) = (self.at(time), skeleton.rest());
        for (joint, out) in joints.iter_mut().enumerate().take(skeleton.joints().len()) {
            let track = |kind: Kind| {
                let block = kind.block_of(joint);
                Vec4::from(cursor.track(block, joint % BLOCK, rest.neutral(block, self.additive)))
            };
            *out = Transform {
                translation: track(Kind::Translation).truncate(),
                rotation: Quat::from_vec4(track(Kind::Rotation).normalize_or(Vec4::W)),
                scale: track(Kind::Scale).truncate(),
            };
        }
        let count = morphs.len().min(skeleton.morphs().len());
        for (track, out) in morphs[..count].chunks_mut(4).enumerate() {
            let block = rest.first_morph_block() + track / BLOCK;
            out.copy_from_slice(&cursor.track(block, track % BLOCK, rest.neutral(block, self.additive))[..out.len()]);
        }
    }

    /// Checks that the keys are for a skeleton of this size, which must itself be valid, and of the kind that the clip
    /// claims. Whether they hold together was checked when they were read.
    pub fn validate(&self, skeleton: &Skeleton, additive: bool) -> Result<(), String> {
        if self.index.len() != skeleton.rest().blocks().len() {
            return Err("its keys are for a skeleton of another size".into());
        }
        if self.additive != additive {
            return Err("it and its keys disagree on whether it is additive".into());
        }
        let rotations = self.blocks.iter().zip(self.stored_blocks());
        let mut rotations = rotations.filter(|(_, at)| skeleton.rest().kind(*at) == Some(Kind::Rotation));
        let small = |block: &Block| block.base.as_flattened().iter().chain(&block.step).all(|value| value.abs() <= 2.0);
        match rotations.all(|(block, _)| small(block)) {
            true => Ok(()),
            false => Err("its keys hold a rotation that is not of unit length".into()),
        }
    }

    /// Which block of a pose each of `blocks` is.
    fn stored_blocks(&self) -> impl Iterator<Item = usize> {
        (0..self.index.len()).filter(|block| self.index[*block] != ABSENT)
    }
}

impl<'a> Cursor<'a> {
    /// The clip's own version of a block of the pose, or else `neutral`.
    #[inline(always)]
    pub fn block(&self, block: usize, neutral: &'a Block) -> &'a Block {
        self.blocks.get(usize::from(self.index[block])).unwrap_or(neutral)
    }

    /// A block's keys in the two frames, unless the clip has full-size keys.
    #[inline(always)]
    pub fn packed(&self, block: &Block) -> Option<[&'a [Packed; BLOCK]; 2]> {
        let keys = block.first as usize..block.first as usize + BLOCK;
        Some([self.packed[0].get(keys.clone())?.as_array()?, self.packed[1].get(keys)?.as_array()?])
    }

    /// Asks for the two frames, which are next to each other, to be brought into the cache.
    #[inline(always)]
    pub fn prefetch(&self) {
        prefetch_all(self.packed[0].get(..(self.keys.stride * 2).min(MAX_PREFETCH)).unwrap_or_default());
    }

    /// Every track of one block of the pose, for the clips that the kernels can't expand.
    #[cold]
    pub fn tracks(&self, block: usize, neutral: &'a Block, out: &mut [Quad; BLOCK]) {
        *out = std::array::from_fn(|track| self.track(block, track, neutral));
    }

    /// One track of one block of the pose. Every platform gives the same bits.
    #[inline(always)]
    pub fn track(&self, block: usize, track: usize, neutral: &'a Block) -> Quad {
        let block = self.block(block, neutral);
        let at = block.first as usize + usize::from(block.place[track]);
        match &self.keys.frames {
            Frames::Packed(frames) => block.track(track, frames[self.from + at], frames[self.to + at], self.weights),
            Frames::Full(_) if block.step[track] == 0.0 => block.base[track],
            Frames::Full(frames) => {
                let (from, to) = (frames[self.from + at], frames[self.to + at]);
                std::array::from_fn(|i| from[i] * (1.0 - self.fraction) + to[i] * self.fraction)
            }
        }
    }
}
