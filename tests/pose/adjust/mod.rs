//! Adjustments. Each pose is measured by walking its local transforms down the hierarchy with glam.

mod batches;
mod errors;
mod feet;
mod humanoid_joints;
mod look;
mod reach;

use crate::plain::{Pose, distance};
use fastrand::Rng;
use throng::{
    Batch, Crowd, Mat3x4, Player, PoseKind, Simd, Skeleton, Transform,
    adjust::Adjustment,
    glam::{Affine3A, Vec3},
};

/// One player's joints in model space.
#[derive(Clone)]
pub struct Posed {
    pub locals: Vec<Transform>,
    pub joints: Vec<Affine3A>,
}

impl Posed {
    pub fn new(skeleton: &Skeleton, locals: Vec<Transform>) -> Posed {
        let parents: Vec<_> = skeleton.joints().iter().map(|joint| joint.parent()).collect();
        let pose = Pose { joints: locals, morphs: Vec::new() };
        Posed { joints: pose.model_space(&parents), locals: pose.joints }
    }

    pub fn at_rest(skeleton: &Skeleton) -> Posed {
        Posed::new(skeleton, skeleton.joints().iter().map(|joint| joint.rest()).collect())
    }

    pub fn palette(&self, skeleton: &Skeleton) -> Vec<Mat3x4> {
        let entries = skeleton.skins().iter().flat_map(|skin| skin.joints().iter().zip(skin.inverse_binds()));
        entries.map(|(joint, bind)| Mat3x4::from(self.joints[usize::from(*joint)]) * *bind).collect()
    }

    pub fn at(&self, joint: usize) -> Vec3 {
        self.joints[joint].translation.into()
    }

    pub fn span(&self, from: usize, to: usize) -> Vec3 {
        self.at(to) - self.at(from)
    }

    /// Where a joint has taken a direction that it had in the pose `before`.
    pub fn carried(&self, joint: usize, before: &Posed, direction: Vec3) -> Vec3 {
        (self.joints[joint] * before.joints[joint].inverse()).transform_vector3(direction).normalize()
    }

    /// The lengths of a limb's two bones.
    pub fn bones(&self, [upper, lower, end]: [usize; 3]) -> [f32; 2] {
        [self.span(upper, lower).length(), self.span(lower, end).length()]
    }

    /// The joints whose local transforms differ from those of `other`.
    pub fn changed(&self, other: &Posed) -> Vec<usize> {
        let matrix = |pose: &Posed, joint: usize| [Mat3x4::from(pose.locals[joint])];
        (0..self.locals.len()).filter(|joint| distance(&matrix(self, *joint), &matrix(other, *joint)) > 1e-5).collect()
    }
}

/// Each player's adjusted pose. It checks that the kernels' own model-space matrices are that pose's, on every back end.
pub fn posed(crowd: &mut Crowd, players: &[Player], adjustments: &[Adjustment<'_>]) -> Vec<Posed> {
    let batch = || Batch::of(players).adjusted(adjustments);
    let mut locals = vec![Transform::IDENTITY; crowd.pose_len(players, PoseKind::Joints).unwrap()];
    crowd.local_transforms(batch(), &mut locals).unwrap();
    let mut locals = locals.into_iter();
    let poses = Vec::from_iter(players.iter().map(|player| {
        let skeleton = crowd.model_of(*player).unwrap().skeleton();
        Posed::new(skeleton, locals.by_ref().take(skeleton.joints().len()).collect())
    }));

    let expected = Vec::from_iter(poses.iter().flat_map(|pose| &pose.joints).map(|matrix| Mat3x4::from(*matrix)));
    for simd in Simd::available() {
        crowd.set_simd(simd).unwrap();
        let mut matrices = vec![Mat3x4::IDENTITY; expected.len()];
        crowd.model_matrices(batch(), &mut matrices).unwrap();
        // The angle of a knee that is all but straight is the square root of a rounding error.
        let error = distance(&matrices, &expected);
        assert!(error < 3e-3, "{error} on {simd}");
    }
    poses
}

pub fn any_direction(rng: &mut Rng) -> Vec3 {
    (Vec3::new(rng.f32(), rng.f32(), rng.f32()) - 0.5).normalize()
}

/// The angle between two directions, which unlike an arc cosine is precise near 0.
pub fn degrees(a: Vec3, b: Vec3) -> f32 {
    a.cross(b).length().atan2(a.dot(b)).to_degrees()
}
