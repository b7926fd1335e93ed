//! The plain model: one pose as a list of transforms, and the obvious arithmetic on it.

use throng::{
    Mat3x4, Transform,
    glam::{Affine3A, Quat, Vec3},
};

#[derive(Clone, Debug)]
pub struct Pose {
    pub joints: Vec<Transform>,
    pub morphs: Vec<f32>,
}

impl Pose {
    fn zip(
        &self,
        other: &Pose,
        joint: impl Fn(usize, Transform, Transform) -> Transform,
        morph: impl Fn(usize, f32, f32) -> f32,
    ) -> Pose {
        Pose {
            joints: (0..self.joints.len()).map(|i| joint(i, self.joints[i], other.joints[i])).collect(),
            morphs: (0..self.morphs.len()).map(|i| morph(i, self.morphs[i], other.morphs[i])).collect(),
        }
    }

    /// Between two keys, as glTF defines it.
    pub fn between(&self, next: &Pose, t: f32) -> Pose {
        let joint =
            |_, a: Transform, b: Transform| Transform { rotation: a.rotation.slerp(b.rotation, t), ..lerp(a, b, t) };
        self.zip(next, joint, |_, a, b| a + (b - a) * t)
    }

    /// The weights sum to 1.
    pub fn blend(parts: &[(Pose, f32)]) -> Pose {
        let zero = Transform { translation: Vec3::ZERO, rotation: Quat::IDENTITY * 0.0, scale: Vec3::ZERO };
        let mut sum = parts[0].0.zip(&parts[0].0, |_, _, _| zero, |_, _, _| 0.0);
        for &(ref pose, weight) in parts {
            let add = |_, a: Transform, b: Transform| Transform {
                translation: a.translation + b.translation * weight,
                rotation: a.rotation + b.rotation * if a.rotation.dot(b.rotation) < 0.0 { -weight } else { weight },
                scale: a.scale + b.scale * weight,
            };
            sum = sum.zip(pose, add, |_, a, b| a + b * weight);
        }
        sum.joints.iter_mut().for_each(|joint| joint.rotation = joint.rotation.normalize());
        sum
    }

    /// `weights` has one for each joint, and `owners` a joint for each morph target.
    pub fn overridden(&self, over: &Pose, weights: &[f32], owners: &[usize]) -> Pose {
        self.zip(over, |i, a, b| lerp(a, b, weights[i]), |i, a, b| a + (b - a) * weights[owners[i]])
    }

    /// This pose's difference from `reference`.
    pub fn minus(&self, reference: &Pose) -> Pose {
        let joint = |_, a: Transform, b: Transform| Transform {
            translation: a.translation - b.translation,
            rotation: b.rotation.inverse() * a.rotation,
            scale: a.scale / b.scale,
        };
        self.zip(reference, joint, |_, a, b| a - b)
    }

    pub fn plus(&self, difference: &Pose, weights: &[f32], owners: &[usize]) -> Pose {
        let joint = |i: usize, a: Transform, b: Transform| {
            let Transform { translation, rotation, scale } = lerp(Transform::IDENTITY, b, weights[i]);
            Transform {
                translation: a.translation + translation,
                rotation: a.rotation * rotation,
                scale: a.scale * scale,
            }
        };
        self.zip(difference, joint, |i, a, b| a + b * weights[owners[i]])
    }

    /// Reflected in x, for a rig whose joints are unturned at rest. `twins` gives each joint's other side.
    pub fn mirrored(&self, twins: &[usize]) -> Pose {
        let reflect = |Transform { translation, rotation: q, scale }| Transform {
            translation: translation * Vec3::new(-1.0, 1.0, 1.0),
            rotation: Quat::from_xyzw(q.x, -q.y, -q.z, q.w),
            scale,
        };
        Pose { joints: twins.iter().map(|twin| reflect(self.joints[*twin])).collect(), morphs: self.morphs.clone() }
    }

    /// Parents come first.
    pub fn model_space(&self, parents: &[Option<usize>]) -> Vec<Affine3A> {
        let mut matrices: Vec<Affine3A> = Vec::new();
        for (local, parent) in self.joints.iter().zip(parents) {
            let local = Affine3A::from_scale_rotation_translation(local.scale, local.rotation, local.translation);
            matrices.push(parent.map_or(local, |parent| matrices[parent] * local));
        }
        matrices
    }
}

fn lerp(a: Transform, b: Transform, t: f32) -> Transform {
    Transform {
        translation: a.translation.lerp(b.translation, t),
        rotation: a.rotation.lerp(b.rotation, t),
        scale: a.scale.lerp(b.scale, t),
    }
}

/// The greatest difference between two lists of matrices, which is NaN if any is.
pub fn distance(a: &[Mat3x4], b: &[Mat3x4]) -> f32 {
    assert_eq!(a.len(), b.len());
    let (a, b): (&[f32], &[f32]) = (bytemuck::cast_slice(a), bytemuck::cast_slice(b));
    a.iter().zip(b).map(|(a, b)| (a - b).abs()).max_by(f32::total_cmp).unwrap_or(0.0)
}
