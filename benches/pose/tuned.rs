//! Per-object poses as a careful engineer writes them. It does what `Crowd::skin` does: find the frames, interpolate,
//! normalise, compose the hierarchy, apply the inverse binds and write row-major 3×4 matrices.

use throng::{
    Crowd, Library, Mat3x4, Model, Play, Transform,
    glam::{Affine3A, Mat4, Quat, Vec3A},
};

/// One clip that a character is playing.
#[derive(Clone, Copy)]
pub struct Playing {
    pub clip: usize,
    pub seconds: f32,
    pub weight: f32,
}

#[derive(Clone, Copy)]
pub struct Key {
    pub rotation: Quat,
    pub translation: Vec3A,
    pub scale: Vec3A,
}

/// Evenly spaced whole frames, at least two, with each rotation on the near side of the one before.
pub struct Frames {
    pub per_second: f32,
    last_gap: usize,
    pub keys: Vec<Key>,
}

/// Flat shared arrays, no search for keys, no allocation, glam's SIMD types, and one pass over the joints.
pub struct Tuned {
    pub parents: Vec<Option<usize>>,
    pub palette: Vec<(usize, Affine3A)>,
    pub clips: Vec<Frames>,
    model: Vec<Affine3A>,
}

impl Tuned {
    /// `fps` should be the rate at which the model's clips were keyed.
    pub fn new(model: &Model, fps: f32) -> Tuned {
        let (skeleton, joints) = (model.skeleton(), model.skeleton().joints().len());
        let clips = model.clips().map(|clip| {
            let seconds = clip.length().seconds() as f32;
            let gaps = ((seconds * fps).round() as usize).max(1);
            let mut crowd = Crowd::new(&Library::from(model.clone()));
            let plays = (0..=gaps).map(|frame| Play::once(clip.handle()).phase(frame as f32 / gaps as f32));
            let (players, mut poses) =
                (crowd.spawn_many(plays).unwrap(), vec![Transform::IDENTITY; (gaps + 1) * joints]);
            crowd.local_transforms(&players, &mut poses).unwrap();
            let key = |pose: &Transform| Key {
                rotation: pose.rotation,
                translation: pose.translation.into(),
                scale: pose.scale.into(),
            };
            let mut keys: Vec<_> = poses.iter().map(key).collect();
            for at in joints..keys.len() {
                keys[at].rotation =
                    keys[at].rotation * 1f32.copysign(keys[at].rotation.dot(keys[at - joints].rotation));
            }
            Frames { per_second: gaps as f32 / seconds.max(1e-6), last_gap: gaps - 1, keys }
        });
        let entries = skeleton.skins().iter().flat_map(|skin| skin.joints().iter().zip(skin.inverse_binds()));
        Tuned {
            parents: skeleton.joints().iter().map(|joint| joint.parent()).collect(),
            palette: entries.map(|(joint, bind)| (usize::from(*joint), bind.to_affine())).collect(),
            clips: clips.collect(),
            model: vec![Affine3A::IDENTITY; joints],
        }
    }

    /// Writes the palette of a character that mixes `N` clips.
    #[inline(always)]
    pub fn skin<const N: usize>(&mut self, playing: &[Playing; N], out: &mut [Mat3x4]) {
        let joints = self.parents.len();
        let frames = playing.map(|Playing { clip, seconds, weight }| {
            let (clip, place) = (&self.clips[clip], seconds * self.clips[clip].per_second);
            let frame = (place as usize).min(clip.last_gap);
            (
                &clip.keys[frame * joints..][..joints],
                &clip.keys[(frame + 1) * joints..][..joints],
                place - frame as f32,
                weight,
            )
        });
        let model = &mut self.model[..joints];
        for (joint, parent) in self.parents.iter().enumerate() {
            let mut sum = Key { rotation: Quat::IDENTITY, translation: Vec3A::ZERO, scale: Vec3A::ONE };
            for (index, &(from, to, fraction, weight)) in frames.iter().enumerate() {
                let (from, to) = (&from[joint], &to[joint]);
                let rotation = from.rotation + (to.rotation - from.rotation) * fraction;
                let (translation, scale) =
                    (from.translation.lerp(to.translation, fraction), from.scale.lerp(to.scale, fraction));
                sum = match (N, index) {
                    (1, _) => Key { rotation, translation, scale },
                    (_, 0) => {
                        Key { rotation: rotation * weight, translation: translation * weight, scale: scale * weight }
                    }
                    _ => Key {
                        rotation: sum.rotation + rotation * weight.copysign(sum.rotation.dot(rotation)),
                        translation: sum.translation + translation * weight,
                        scale: sum.scale + scale * weight,
                    },
                };
            }
            let local = Affine3A::from_scale_rotation_translation(
                sum.scale.into(),
                sum.rotation.normalize(),
                sum.translation.into(),
            );
            model[joint] = parent.map_or(local, |parent| model[parent] * local);
        }
        for (out, &(joint, bind)) in out.iter_mut().zip(&self.palette) {
            *out = rows((model[joint] * bind).into());
        }
    }
}

#[inline]
pub fn rows(matrix: Mat4) -> Mat3x4 {
    let [x, y, z, _] = matrix.transpose().to_cols_array_2d();
    Mat3x4 { rows: [x, y, z] }
}
