//! A clip's frames, laid out for the kernels, and a plain sampler.
//!
//! A pose is four rows of tracks: rotations, translations, scales and morph weights. Each row is cut into [`Block`]s of
//! eight. A clip stores a row only up to the last block that differs from its *neutral* pose, which is the rest pose, or
//! no change at all for an additive clip. A block holds its constant tracks itself. The moving tracks of all blocks lie
//! side by side in whole frames, on one timeline.

mod encode;
mod parts;
mod tracks;

pub(crate) use encode::{Budget, JointBudget};
pub(crate) use parts::{BlockParts, Frames, Parts};
pub(crate) use tracks::{Kind, Live, MAX_JOINTS, MAX_MORPHS, MAX_VALUE, Rest, TrackCounts, in_range};

use super::{pool::Pool, timeline::Timeline, transform::Transform};
use crate::simd::{self, BLOCK, Block, MAX_LANES, Moments, Packed, Quad, WEIGHT_ONE, prefetch_lines, weights_at};
use bytemuck::{bytes_of, cast_slice};
use glam::{Quat, Vec4};
use std::sync::Arc;
use wide::f32x4;
use xxhash_rust::xxh3::Xxh3Default;

/// Equal keys are one copy, whichever models hold them, so comparing addresses tells whether two are equal.
#[derive(Debug)]
pub(crate) struct Keys {
    /// A hash of [`Keys::content`].
    hash: u64,
    additive: bool,
    timeline: Timeline,
    live: Live,
    /// A row for each [`Kind`].
    blocks: [Box<[Block]>; 4],
    /// Moving tracks in a frame.
    stride: u32,
    /// The frames in 16 bits, and then a block's worth of zeros, so that a kernel can load a whole block from anywhere.
    packed: Box<[Packed]>,
    /// In place of `packed`, the values themselves, with the same padding, for a clip that 16 bits can't keep within
    /// its budget. Its moving tracks have a base of 0 and a step of 1.
    full: Box<[Quad]>,
}

/// A moment in a clip: two frames, and how far it is from the first to the second.
#[derive(Clone, Copy)]
pub(crate) struct Cursor<'a> {
    keys: &'a Keys,
    /// The 16-bit keys from the first frame on; empty if the clip has full-size keys.
    packed: &'a [Packed],
    /// Where the first frame starts, and how much later the second does.
    from: usize,
    gap: u32,
    fraction: f32,
    /// The two frames' weights, as [`Block::track`] takes them.
    pub weights: u32,
}

impl Keys {
    /// `times` are in ticks: at least one, never falling; two frames at one time are a step. `joints` and `morphs` hold
    /// a whole pose for each time, frame after frame, with unit rotations of either sign. The error text says what is
    /// wrong with the frames.
    pub fn new(
        rest: &Rest,
        times: &[u32],
        joints: &[Transform],
        morphs: &[f32],
        budget: &Budget,
        additive: bool,
    ) -> Result<Arc<Keys>, String> {
        Keys::assemble(encode::parts(rest, times, joints, morphs, budget, additive)?)
    }

    /// Checks that the parts agree with each other, so no `Keys` is ever inconsistent.
    pub fn assemble(Parts { additive, times, live, blocks, frames }: Parts<'_>) -> Result<Arc<Keys>, String> {
        parts::check_times(times)?;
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
        let keys = Keys {
            hash: 0,
            additive,
            timeline: Timeline::new(times),
            live,
            blocks,
            stride,
            packed: packed.into(),
            full: full.into(),
        };
        Ok(keys.shared())
    }

    /// The keys of a clip that never leaves the rest pose.
    pub fn still() -> Arc<Keys> {
        let keys = Keys {
            hash: 0,
            additive: false,
            timeline: Timeline::new(&[0]),
            live: Live::default(),
            blocks: Default::default(),
            stride: 0,
            packed: Box::new([[0; 4]; BLOCK]),
            full: Box::default(),
        };
        keys.shared()
    }

    /// Fills in the hash, and gives the one copy of these keys.
    fn shared(mut self) -> Arc<Keys> {
        static POOL: Pool<Keys> = Pool::new();
        let mut hasher = Xxh3Default::new();
        for bytes in self.content() {
            hasher.update(bytes);
        }
        self.hash = hasher.digest();
        POOL.share(self.hash, self)
    }

    /// The bytes that all other fields follow from, in pieces. An empty piece ends each row.
    fn content(&self) -> impl Iterator<Item = &[u8]> {
        fn row(row: &[Block]) -> impl Iterator<Item = &[u8]> {
            let blocks = row.iter().flat_map(|block| [bytes_of(&block.base), bytes_of(&block.step)]);
            blocks.chain([&[][..]])
        }
        let flag = |flag: bool| -> &[u8] { if flag { &[1] } else { &[0] } };
        let whole = [
            flag(self.additive),
            flag(self.is_packed()),
            cast_slice(self.times()),
            bytes_of(&self.live.0),
            self.frame_bytes(),
        ];
        whole.into_iter().chain(self.blocks.iter().flat_map(|blocks| row(blocks)))
    }

    /// A number that equal keys have in common, in every process.
    #[inline(always)]
    pub fn hash(&self) -> u64 {
        self.hash
    }

    /// The bytes that the keys take in memory.
    pub fn bytes(&self) -> usize {
        let blocks: usize = self.blocks.iter().map(|row| size_of_val(&**row)).sum();
        size_of::<Keys>() + self.timeline.bytes() + blocks + size_of_val(&*self.packed) + size_of_val(&*self.full)
    }

    pub fn is_additive(&self) -> bool {
        self.additive
    }

    /// Whether a key takes 16 bits a number, and not 32.
    pub fn is_packed(&self) -> bool {
        !self.packed.is_empty()
    }

    /// The blocks that the clip stores of one kind of track.
    pub fn row(&self, kind: Kind) -> &[Block] {
        &self.blocks[kind as usize]
    }

    /// Whether the joint `first`, or any after it, ever moves in the course of the clip.
    pub fn moves_joints_from(&self, first: usize) -> bool {
        let moves = |kind| self.row(kind).iter().flat_map(|block| block.step).skip(first).any(|step| step != 0.0);
        [Kind::Rotation, Kind::Translation, Kind::Scale].into_iter().any(moves)
    }

    /// Every frame, without the padding, as [`Frames::from_bytes`] reads them.
    pub fn frame_bytes(&self) -> &[u8] {
        match self.is_packed() {
            true => cast_slice(&self.packed[..self.packed.len() - BLOCK]),
            false => cast_slice(&self.full[..self.full.len() - BLOCK]),
        }
    }

    /// Each frame's time, in ticks.
    pub fn times(&self) -> &[u32] {
        self.timeline.times()
    }

    #[inline(always)]
    pub fn live(&self) -> &Live {
        &self.live
    }

    /// The moment `time`, in fine units. The first and last frames hold outside the timeline, and of two frames at
    /// one time the second counts.
    #[inline(always)]
    pub fn at(&self, time: i64) -> Cursor<'_> {
        let (frame, next, fraction) = self.timeline.locate(time);
        self.between(frame, next, fraction)
    }

    /// `next` is `frame`, or the one after it.
    #[inline(always)]
    fn between(&self, frame: usize, next: usize, fraction: f32) -> Cursor<'_> {
        let from = frame * self.stride as usize;
        let gap = if next == frame { 0 } else { self.stride };
        let packed = self.packed.get(from..).unwrap_or_default();
        Cursor { keys: self, packed, from, gap, fraction, weights: weights_at(fraction) }
    }

    /// Whether [`Keys::set_moment`] and [`Keys::frames`] apply: the keys have 16 bits, and two frames if any moves.
    #[inline(always)]
    pub fn has_frame_pairs(&self) -> bool {
        !self.packed.is_empty()
            && u32::try_from(self.packed.len()).is_ok()
            && (self.stride == 0 || self.times().len() > 1)
    }

    /// [`Keys::at`] for one of several lanes that read these keys. The second frame is always the one after the first.
    #[inline(always)]
    pub fn set_moment(&self, moments: &mut Moments, lane: usize, time: i64) {
        let (mut frame, next, mut fraction) = self.timeline.locate(time);
        if next == frame && frame > 0 {
            (frame, fraction) = (frame - 1, 1.0);
        }
        let start = frame * self.stride as usize;
        prefetch_frames(&self.packed, start, self.stride as usize);
        moments.set(lane, start as u32, weights_at(fraction));
    }

    /// [`Keys::set_moment`] for the first lanes, at these times. The others get the first frame. It also prefetches
    /// the blocks of the first 64 joints' rotations.
    #[inline(never)]
    pub fn set_moments(&self, moments: &mut Moments, times: &[i64]) {
        for block in self.row(Kind::Rotation).chunks(1).take(8) {
            prefetch_lines::<3, _>(block, 0);
        }
        *moments = Moments::default();
        for (lane, time) in times.iter().enumerate().take(MAX_LANES) {
            self.set_moment(moments, lane, *time);
        }
    }

    #[inline(always)]
    pub fn frames<'a>(&'a self, moments: &'a Moments) -> simd::Frames<'a> {
        simd::Frames::new(&self.packed, self.stride, moments)
    }

    /// The clip's own version of a block, or else `neutral`.
    #[inline(always)]
    pub fn block<'a>(&'a self, kind: Kind, block: usize, neutral: &'a Block) -> &'a Block {
        self.blocks[kind as usize].get(block).unwrap_or(neutral)
    }

    /// Writes the pose at `time`, in fine units, into as many of `joints` and `morphs` as both they and the skeleton
    /// have. Rotations are interpolated linearly, then normalised.
    pub fn sample(&self, rest: &Rest, time: i64, joints: &mut [Transform], morphs: &mut [f32]) {
        let cursor = self.at(time);
        for (joint, out) in joints.iter_mut().enumerate().take(rest.counts().joints) {
            let track = |kind| cursor.track(rest, kind, joint);
            *out = transform(track(Kind::Rotation), track(Kind::Translation), track(Kind::Scale));
        }
        let count = morphs.len().min(rest.counts().morphs);
        for (track, out) in morphs[..count].chunks_mut(4).enumerate() {
            out.copy_from_slice(&cursor.track(rest, Kind::Morphs, track)[..out.len()]);
        }
    }

    /// Each track of one kind that ever differs from the neutral pose, with the least and greatest of its numbers.
    pub fn ranges<'a>(&'a self, rest: &'a Rest, kind: Kind) -> impl Iterator<Item = (usize, [Vec4; 2])> {
        let row = self.row(kind);
        (0..rest.counts().of(kind).min(row.len() * BLOCK)).filter_map(move |track| {
            let block = &row[track / BLOCK];
            let base = block.base[track % BLOCK];
            if block.step[track % BLOCK] == 0.0 {
                let neutral = rest.neutral(kind, track / BLOCK, self.additive).base[track % BLOCK];
                return (base != neutral).then_some((track, [base.into(); 2]));
            }
            let mut range = [Vec4::INFINITY, Vec4::NEG_INFINITY];
            for frame in 0..self.times().len() {
                let value = Vec4::from(self.between(frame, frame, 0.0).track(rest, kind, track));
                range = [range[0].min(value), range[1].max(value)];
            }
            Some((track, range))
        })
    }

    /// Checks that the keys fit a skeleton with these tracks, and are of the kind that their clip claims.
    pub fn validate(&self, counts: TrackCounts, additive: bool) -> Result<(), String> {
        if Kind::ALL.iter().zip(&self.blocks).any(|(kind, row)| row.len() > counts.of(*kind).div_ceil(BLOCK)) {
            return Err("its keys are for a larger skeleton".into());
        }
        if self.additive != additive {
            return Err("it and its keys disagree on whether it is additive".into());
        }
        Ok(())
    }
}

/// Bit for bit, so that sharing changes no pose.
impl PartialEq for Keys {
    fn eq(&self, other: &Keys) -> bool {
        self.content().eq(other.content())
    }
}

/// Prefetches the first four cache lines of each of two frames, which for a humanoid is the whole frame.
#[inline(always)]
fn prefetch_frames(keys: &[Packed], start: usize, gap: usize) {
    prefetch_lines::<4, _>(keys, start);
    prefetch_lines::<4, _>(keys, start + gap);
}

#[inline]
fn transform(rotation: Quad, translation: Quad, scale: Quad) -> Transform {
    let rotation = Quat::from_vec4(Vec4::from(rotation).normalize_or(Vec4::W));
    Transform { translation: Vec4::from(translation).truncate(), rotation, scale: Vec4::from(scale).truncate() }
}

impl<'a> Cursor<'a> {
    /// The clip's own version of a block, or else `neutral`.
    #[inline(always)]
    pub fn block(&self, kind: Kind, block: usize, neutral: &'a Block) -> &'a Block {
        self.keys.block(kind, block, neutral)
    }

    /// The keys in the two frames of the block that starts at `first`, unless the clip has full-size keys.
    #[inline(always)]
    pub fn packed(&self, first: u32) -> Option<[&'a [Packed; BLOCK]; 2]> {
        let (first, gap) = (first as usize, self.gap as usize);
        let both = self.packed.get(first..first + gap + BLOCK)?;
        Some([both.first_chunk()?, both.last_chunk()?])
    }

    #[inline(always)]
    pub fn prefetch(&self) {
        prefetch_frames(self.packed, 0, self.gap as usize);
    }

    /// One track of the pose. Every platform gives the same bits.
    #[inline(always)]
    pub fn track(&self, rest: &'a Rest, kind: Kind, track: usize) -> Quad {
        let (block, track) = (track / BLOCK, track % BLOCK);
        let block = self.block(kind, block, rest.neutral(kind, block, self.keys.additive));
        let place = usize::from(block.place[track]);
        match self.packed(block.first) {
            Some([from, to]) => block.track(track, from[place], to[place], self.weights),
            None if block.step[track] == 0.0 => block.base[track],
            None => self.full_keys(block).at(place),
        }
    }

    /// Every track of a block of a clip that has full-size keys.
    #[inline(never)]
    pub fn full_tracks(&self, block: &Block, out: &mut [Quad; BLOCK]) {
        let keys = self.full_keys(block);
        *out = block.base;
        for (place, track) in block.tracks.iter().enumerate() {
            let Some(out) = out.get_mut(usize::from(*track)) else { break };
            *out = keys.at(place);
        }
    }

    /// The moving tracks of a block of a clip that has full-size keys.
    #[inline(always)]
    pub fn full_keys(&self, block: &Block) -> FullKeys<'a> {
        let first = self.from + block.first as usize;
        let frame = |start: usize| self.keys.full[start..].first_chunk().expect("the keys are padded");
        FullKeys {
            frames: [frame(first), frame(first + self.gap as usize)],
            weights: [1.0 - self.fraction, self.fraction],
        }
    }
}

/// A block's moving tracks in two frames of full-size keys, and those frames' weights.
#[derive(Clone, Copy)]
pub(crate) struct FullKeys<'a> {
    frames: [&'a [Quad; BLOCK]; 2],
    weights: [f32; 2],
}

impl FullKeys<'_> {
    /// The value of the moving track at `place`. Adding its base, which is 0, makes −0 into 0.
    #[inline(always)]
    pub fn at(&self, place: usize) -> Quad {
        let [from, to] = self.frames;
        let key = f32x4::from(from[place]) * self.weights[0] + f32x4::from(to[place]) * self.weights[1];
        (key + f32x4::ZERO).to_array()
    }
}
