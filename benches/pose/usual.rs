//! The same poses as engines usually ship them.

use crate::tuned::{Frames, Playing, Tuned, rows};
use throng::{
    Mat3x4, Transform,
    glam::{Mat4, Quat, Vec3},
};

/// One property of one joint, with its own key times. A constant one has a single key.
struct Curve<T> {
    times: Vec<f32>,
    values: Vec<T>,
}

impl<T: Copy + PartialEq> Curve<T> {
    fn new(frames: &Frames, mut values: Vec<T>) -> Curve<T> {
        if values.iter().all(|value| *value == values[0]) {
            values.truncate(1);
        }
        Curve { times: (0..values.len()).map(|frame| frame as f32 / frames.per_second).collect(), values }
    }

    fn sample(&self, time: f32, lerp: impl Fn(T, T, f32) -> T) -> T {
        match self.times.partition_point(|key| *key <= time).max(1) {
            next if next == self.times.len() => self.values[next - 1],
            next => {
                let fraction = (time - self.times[next - 1]) / (self.times[next] - self.times[next - 1]);
                lerp(self.values[next - 1], self.values[next], fraction)
            }
        }
    }
}

struct JointCurves {
    translation: Curve<Vec3>,
    rotation: Curve<Quat>,
    scale: Curve<Vec3>,
}

/// A curve for each property, searched for its keys, and 4×4 matrices.
pub struct Usual {
    parents: Vec<Option<usize>>,
    palette: Vec<(usize, Mat4)>,
    clips: Vec<Vec<JointCurves>>,
}

/// A heap object with its own pose.
pub struct Character {
    playing: Playing,
    local: Vec<Transform>,
    model: Vec<Mat4>,
}

impl Usual {
    pub fn new(tuned: &Tuned) -> Usual {
        let joints = tuned.parents.len();
        let curves = |frames: &Frames, joint: usize| {
            let keys = || frames.keys[joint..].iter().step_by(joints);
            JointCurves {
                translation: Curve::new(frames, keys().map(|key| key.translation.into()).collect()),
                rotation: Curve::new(frames, keys().map(|key| key.rotation).collect()),
                scale: Curve::new(frames, keys().map(|key| key.scale.into()).collect()),
            }
        };
        Usual {
            parents: tuned.parents.clone(),
            palette: tuned.palette.iter().map(|&(joint, bind)| (joint, bind.into())).collect(),
            clips: tuned.clips.iter().map(|frames| (0..joints).map(|joint| curves(frames, joint)).collect()).collect(),
        }
    }

    pub fn character(&self, playing: Playing) -> Box<Character> {
        let joints = self.parents.len();
        Box::new(Character { playing, local: vec![Transform::IDENTITY; joints], model: vec![Mat4::IDENTITY; joints] })
    }

    pub fn skin(&self, Character { playing, local, model }: &mut Character, out: &mut [Mat3x4]) {
        for (local, curves) in local.iter_mut().zip(&self.clips[playing.clip]) {
            local.translation = curves.translation.sample(playing.seconds, Vec3::lerp);
            local.rotation = curves.rotation.sample(playing.seconds, Quat::lerp);
            local.scale = curves.scale.sample(playing.seconds, Vec3::lerp);
        }
        for (joint, (local, parent)) in local.iter().zip(&self.parents).enumerate() {
            let local = Mat4::from_scale_rotation_translation(local.scale, local.rotation, local.translation);
            model[joint] = parent.map_or(local, |parent| model[parent] * local);
        }
        for (out, &(joint, bind)) in out.iter_mut().zip(&self.palette) {
            *out = rows(model[joint] * bind);
        }
    }
}
