//! Plays a built model, to look at its pose.

use throng::{
    Clip, Crowd, Mat3x4, Model, Play, Player, Ticks,
    glam::{Affine3A, Quat, Vec3},
};

/// How many moments of a clip [`Posed::throughout`] gives.
const SAMPLES: u32 = 24;

/// One player's joints in model space, and its morph weights.
pub struct Posed {
    model: Model,
    pub world: Vec<Affine3A>,
    pub morphs: Vec<f32>,
}

impl Posed {
    pub fn at(model: &Model, clip: &str, seconds: f64) -> Posed {
        Posed::at_tick(model, model.clip(clip).unwrap(), Ticks::from_seconds(seconds).unwrap(), false)
    }

    pub fn at_tick(model: &Model, clip: Clip, time: Ticks, mirrored: bool) -> Posed {
        let play = Play::once(clip).starting_at(time).mirrored(mirrored);
        let mut crowd = Crowd::from(model);
        let player = crowd.spawn(play).unwrap();
        Posed::of(model, &crowd, player)
    }

    pub fn of(model: &Model, crowd: &Crowd, player: Player) -> Posed {
        let mut world = vec![Mat3x4::IDENTITY; model.skeleton().joints().len()];
        let mut morphs = vec![0.0; model.skeleton().morphs().len()];
        crowd.model_matrices(&[player], &mut world).unwrap();
        crowd.morph_weights(&[player], &mut morphs).unwrap();
        Posed { model: model.clone(), world: world.into_iter().map(Affine3A::from).collect(), morphs }
    }

    pub fn rest(model: &Model) -> Posed {
        let mut world = Vec::<Affine3A>::new();
        for joint in model.skeleton().joints() {
            world.push(joint.parent().map_or(Affine3A::IDENTITY, |parent| world[parent]) * joint.rest().to_affine());
        }
        Posed { model: model.clone(), world, morphs: Vec::new() }
    }

    pub fn throughout(model: &Model, clip: &str) -> Vec<Posed> {
        let seconds = model.clip_info(model.clip(clip).unwrap()).unwrap().length().seconds();
        (0..SAMPLES).map(|sample| Posed::at(model, clip, seconds * f64::from(sample) / f64::from(SAMPLES))).collect()
    }

    #[track_caller]
    pub fn matrix(&self, joint: &str) -> Affine3A {
        self.world[self.model.skeleton().find_joint(joint).unwrap_or_else(|| panic!("no joint {joint:?}"))]
    }

    #[track_caller]
    pub fn place(&self, joint: &str) -> Vec3 {
        self.matrix(joint).translation.into()
    }

    pub fn rotation(&self, joint: &str) -> Quat {
        self.matrix(joint).to_scale_rotation_translation().1
    }

    pub fn span(&self, from: &str, to: &str) -> Vec3 {
        self.place(to) - self.place(from)
    }
}

#[track_caller]
pub fn assert_near(found: Vec3, expected: impl Into<Vec3>, within: f32) {
    let expected = expected.into();
    assert!(found.distance(expected) <= within, "{found} is not within {within} of {expected}");
}
