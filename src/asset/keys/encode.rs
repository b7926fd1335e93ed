//! Turns whole frames into the parts of keys, as small as an error budget allows.

use super::{
    parts::{BlockParts, Frames, Parts, check_times},
    tracks::{Kind, Live, Rest, TrackCounts, in_range},
};
use crate::{
    asset::transform::Transform,
    simd::{BLOCK, Packed, Quad, SLOT_TRACKS, WEIGHT_ONE},
};
use glam::Vec4;

/// How far the stored keys may be from the frames given, at any time, when both are interpolated linearly.
#[derive(Clone, Debug)]
pub(crate) struct Budget {
    /// One for each joint.
    pub joints: Vec<JointBudget>,
    /// For any one morph weight.
    pub morph: f32,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct JointBudget {
    /// An angle, in radians.
    pub rotation: f32,
    /// A distance, in the parent's space.
    pub translation: f32,
    /// The length of the difference between two scales.
    pub scale: f32,
}

impl Budget {
    /// How long the difference between two values of a track may be.
    fn of(&self, kind: Kind, track: usize) -> f32 {
        match kind {
            // A quaternion moves by half the angle.
            Kind::Rotation => self.joints[track].rotation * 0.5,
            Kind::Translation => self.joints[track].translation,
            Kind::Scale => self.joints[track].scale,
            Kind::Morphs => self.morph,
        }
    }
}

/// A track that moves by more than its budget.
struct Moving {
    values: Vec<Vec4>,
    middle: Vec4,
    /// What one unit of a 16-bit key is worth.
    unit: f32,
}

enum Track {
    Neutral,
    Constant(Vec4),
    Moving(Moving),
}

impl Track {
    /// `budget` bounds the length of the difference between two values.
    fn new(values: Vec<Vec4>, neutral: Vec4, budget: f32) -> Track {
        let stays_near = |centre: Vec4| values.iter().all(|value| value.distance(centre) <= budget);
        let (least, most) = values.iter().fold((Vec4::MAX, Vec4::MIN), |(a, b), value| (a.min(*value), b.max(*value)));
        let middle = (least + most) * 0.5;
        let unit = (most - least).max_element() * 0.5 / f32::from(i16::MAX);
        if stays_near(neutral) {
            Track::Neutral
        } else if stays_near(middle) || !(unit / WEIGHT_ONE as f32).is_normal() {
            Track::Constant(middle)
        } else {
            Track::Moving(Moving { values, middle, unit })
        }
    }
}

impl Moving {
    fn key(&self, frame: usize) -> Packed {
        let most = f32::from(i16::MAX);
        ((self.values[frame] - self.middle) / self.unit).to_array().map(|key| key.round().clamp(-most, most) as i16)
    }

    /// The worst error of 16-bit keys: that of a key, plus that of rounding the weights between two frames.
    fn packed_error(&self, times: &[u32]) -> f32 {
        let unpacked = |frame: usize| self.middle + Vec4::from(self.key(frame).map(f32::from)) * self.unit;
        let keys = self.values.iter().enumerate().map(|(frame, value)| value.distance(unpacked(frame)));
        let gaps = self.values.windows(2).zip(times.windows(2)).filter(|(_, times)| times[0] != times[1]);
        let widest = gaps.map(|(pair, _)| pair[0].distance(pair[1])).fold(0.0, f32::max);
        keys.fold(0.0, f32::max) + widest * 0.5 / -WEIGHT_ONE as f32
    }
}

/// Flips quaternions so that each is on the near side of the one before, and the first on that of `neutral`.
fn align_signs(rotations: &mut [Vec4], neutral: Vec4) {
    // Starting from the first frame keeps the direction of an exact half turn as it was given.
    for frame in 1..rotations.len() {
        if rotations[frame].dot(rotations[frame - 1]) < -1e-6 {
            rotations[frame] = -rotations[frame];
        }
    }
    if rotations[0].dot(neutral) < 0.0 {
        rotations.iter_mut().for_each(|rotation| *rotation = -*rotation);
    }
}

/// Sorts each track into neutral, constant or moving, and stores the moving ones in 16 bits if all stay in budget.
pub(super) fn parts<'a>(
    rest: &Rest,
    times: &'a [u32],
    joints: &[Transform],
    morphs: &[f32],
    budget: &Budget,
    additive: bool,
) -> Result<Parts<'a>, String> {
    let TrackCounts { joints: joint_count, morphs: morph_count } = rest.counts();
    assert!(joints.len() == times.len() * joint_count && morphs.len() == times.len() * morph_count);
    check_times(times)?;
    let poses = || {
        let pose =
            |frame| (&joints[frame * joint_count..][..joint_count], &morphs[frame * morph_count..][..morph_count]);
        (0..times.len()).map(pose)
    };

    let mut live = Live::default();
    let mut blocks = [const { Vec::new() }; 4];
    let mut moving = Vec::new();
    let mut packs = true;
    for (kind, row) in Kind::ALL.into_iter().zip(&mut blocks) {
        let tracks = rest.counts().of(kind);
        let mut kept = 0;
        for block in 0..tracks.div_ceil(BLOCK) {
            let mut stored = BlockParts { base: rest.neutral(kind, block, additive).base, step: [0.0; BLOCK] };
            for place in SLOT_TRACKS.into_iter().filter(|place| block * BLOCK + place < tracks) {
                let track = block * BLOCK + place;
                let neutral = stored.base[place].into();
                let mut values: Vec<Vec4> =
                    poses().map(|(joints, morphs)| kind.of(track, joints, morphs).into()).collect();
                if !in_range(bytemuck::cast_slice(&values)) {
                    return Err("a key is NaN or too large".into());
                }
                if kind == Kind::Rotation {
                    align_signs(&mut values, neutral);
                }
                let budget = budget.of(kind, track);
                match Track::new(values, neutral, budget) {
                    Track::Neutral => continue,
                    Track::Constant(value) => stored.base[place] = value.into(),
                    Track::Moving(values) => {
                        stored.base[place] = values.middle.into();
                        stored.step[place] = values.unit / WEIGHT_ONE as f32;
                        packs &= values.packed_error(times) <= budget;
                        moving.push(values);
                    }
                }
                live.insert(kind, track);
                kept = block + 1;
            }
            row.push(stored);
        }
        row.truncate(kept);
    }

    let keys = (0..times.len()).flat_map(|frame| moving.iter().map(move |track| (track, frame)));
    let frames = match packs {
        true => Frames::Packed(keys.map(|(track, frame)| track.key(frame)).collect()),
        false => Frames::Full(keys.map(|(track, frame)| Quad::from(track.values[frame])).collect()),
    };
    Ok(Parts { additive, times, live, blocks, frames })
}
