//! The tuned poses, taken further: constant tracks are skipped, and characters go in the order of their clips.

use crate::tuned::{Frames, Key, Playing, Tuned, rows};
use throng::{
    Mat3x4,
    glam::{Affine3A, Mat3A, Quat, Vec3A, Vec4},
};

/// A scale this near to 1 is left out, as `Crowd::skin` leaves it out.
const SCALE_SLACK: f32 = 2e-6;

/// How one clip makes one joint's local matrix.
#[derive(Clone, Copy)]
struct Joint {
    /// The whole matrix in the clip's first frame, for the parts that never change.
    constant: Affine3A,
    first: Key,
    /// Where each track that moves is in a frame.
    rotation: Option<u16>,
    translation: Option<u16>,
    scale: Option<u16>,
    is_scaled: bool,
}

#[derive(Clone)]
struct Clip {
    per_second: f32,
    last_gap: usize,
    joints: Vec<Joint>,
    /// Whole frames of the moving tracks, and how many those are.
    keys: Vec<Vec4>,
    stride: usize,
}

impl Clip {
    fn new(frames: &Frames, count: usize) -> Clip {
        let mut moving: Vec<Vec<Vec4>> = Vec::new();
        let mut joints = Vec::new();
        for (joint, &first) in frames.keys[..count].iter().enumerate() {
            let mut track = |value: fn(&Key) -> Vec4| {
                let values = Vec::from_iter(frames.keys[joint..].iter().step_by(count).map(value));
                values.iter().any(|value| !value.abs_diff_eq(values[0], 1e-6)).then(|| {
                    moving.push(values);
                    moving.len() as u16 - 1
                })
            };
            let Key { rotation, translation, scale } = first;
            joints.push(Joint {
                constant: Affine3A::from_scale_rotation_translation(scale.into(), rotation, translation.into()),
                first,
                rotation: track(|key| key.rotation.into()),
                translation: track(|key| key.translation.extend(0.0)),
                scale: track(|key| key.scale.extend(0.0)),
                is_scaled: !scale.abs_diff_eq(Vec3A::ONE, SCALE_SLACK),
            });
        }
        let frame_count = frames.keys.len() / count;
        let keys = (0..frame_count).flat_map(|frame| moving.iter().map(move |values| values[frame])).collect();
        Clip { per_second: frames.per_second, last_gap: frame_count - 2, joints, keys, stride: moving.len() }
    }
}

#[derive(Clone)]
pub struct Stronger {
    parents: Vec<Option<usize>>,
    palette: Vec<(usize, Affine3A)>,
    clips: Vec<Clip>,
    model: Vec<Affine3A>,
    /// For each clip, the characters that play it.
    by_clip: Vec<Vec<u32>>,
}

impl Stronger {
    pub fn new(tuned: &Tuned) -> Stronger {
        let joints = tuned.parents.len();
        Stronger {
            parents: tuned.parents.clone(),
            palette: tuned.palette.clone(),
            clips: tuned.clips.iter().map(|frames| Clip::new(frames, joints)).collect(),
            model: vec![Affine3A::IDENTITY; joints],
            by_clip: vec![Vec::new(); tuned.clips.len()],
        }
    }

    /// Writes the palette of each of `characters`, one after another.
    #[inline(always)]
    pub fn skin(&mut self, characters: &[Playing], out: &mut [Mat3x4]) {
        let Stronger { parents, palette, clips, model, by_clip } = self;
        for (number, playing) in (0..).zip(characters) {
            by_clip[playing.clip].push(number);
        }
        for (clip, numbers) in clips.iter().zip(by_clip) {
            for number in numbers.drain(..).map(|number| number as usize) {
                compose(clip, characters[number].seconds, parents, model);
                for (out, &(joint, bind)) in out[number * palette.len()..].iter_mut().zip(&*palette) {
                    *out = rows((model[joint] * bind).into());
                }
            }
        }
    }
}

#[inline(always)]
fn compose(clip: &Clip, seconds: f32, parents: &[Option<usize>], model: &mut [Affine3A]) {
    let place = seconds * clip.per_second;
    let frame = (place as usize).min(clip.last_gap);
    let fraction = place - frame as f32;
    let (from, to) = clip.keys[frame * clip.stride..][..2 * clip.stride].split_at(clip.stride);
    let sample = |track: u16| from[usize::from(track)].lerp(to[usize::from(track)], fraction);
    for (index, (joint, parent)) in clip.joints.iter().zip(parents).enumerate() {
        let mut local = joint.constant;
        if joint.rotation.is_some() || joint.scale.is_some() {
            let rotation =
                joint.rotation.map_or(joint.first.rotation, |track| Quat::from_vec4(sample(track).normalize()));
            local.matrix3 = Mat3A::from_quat(rotation);
            if joint.is_scaled || joint.scale.is_some() {
                let scale = joint.scale.map_or(joint.first.scale, |track| Vec3A::from_vec4(sample(track)));
                local.matrix3.x_axis *= scale.x;
                local.matrix3.y_axis *= scale.y;
                local.matrix3.z_axis *= scale.z;
            }
        }
        if let Some(track) = joint.translation {
            local.translation = Vec3A::from_vec4(sample(track));
        }
        model[index] = match parent {
            Some(parent) => model[*parent] * local,
            None => local,
        };
    }
}
