//! Plays built models, and compares what two bodies do. Nothing here knows how a clip was retargeted.

use throng::{
    Crowd, Mat3x4, Model, Play, Player, Ticks,
    glam::{Affine3A, Quat, Vec3},
};

/// The moments of a clip that are compared.
const SHOTS: u32 = 24;

/// One player's joints in model space, and its morph weights.
pub struct Shot {
    model: Model,
    world: Vec<Affine3A>,
    pub morphs: Vec<f32>,
}

impl Shot {
    pub fn at(model: &Model, clip: &str, seconds: f64) -> Shot {
        let play = Play::once(model.clip(clip).unwrap()).starting_at(Ticks::from_seconds(seconds).unwrap());
        let mut crowd = Crowd::from(model);
        let player = crowd.spawn(play).unwrap();
        Shot::of(model, &crowd, player)
    }

    pub fn of(model: &Model, crowd: &Crowd, player: Player) -> Shot {
        let mut world = vec![Mat3x4::IDENTITY; model.skeleton().joints().len()];
        let mut morphs = vec![0.0; model.skeleton().morphs().len()];
        crowd.model_matrices(&[player], &mut world).unwrap();
        crowd.morph_weights(&[player], &mut morphs).unwrap();
        Shot { model: model.clone(), world: world.into_iter().map(Affine3A::from).collect(), morphs }
    }

    pub fn rest(model: &Model) -> Shot {
        let mut world = Vec::<Affine3A>::new();
        for joint in model.skeleton().joints() {
            world.push(joint.parent().map_or(Affine3A::IDENTITY, |parent| world[parent]) * joint.rest().to_affine());
        }
        Shot { model: model.clone(), world, morphs: Vec::new() }
    }

    pub fn throughout(model: &Model, clip: &str) -> Vec<Shot> {
        let seconds = model.clip_info(model.clip(clip).unwrap()).unwrap().length().seconds();
        (0..SHOTS).map(|shot| Shot::at(model, clip, seconds * f64::from(shot) / f64::from(SHOTS))).collect()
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

/// What a test knows of a humanoid.
#[derive(Clone)]
pub struct Anatomy {
    /// Left and right legs, then arms, each from the hip or shoulder to the ankle or wrist.
    pub limbs: [[String; 3]; 4],
    /// How high its ankles are when it stands.
    pub ankle: f32,
    /// From +Z to where it faces.
    pub facing: Quat,
}

impl Anatomy {
    /// In `names`, `#` stands for a side.
    pub fn new(names: [&str; 6], sides: [&str; 2], ankle: f32) -> Anatomy {
        let limb = |limb: usize| std::array::from_fn(|at| names[limb / 2 * 3 + at].replace('#', sides[limb % 2]));
        Anatomy { limbs: std::array::from_fn(limb), ankle, facing: Quat::IDENTITY }
    }

    fn bones(&self) -> impl Iterator<Item = [&str; 2]> {
        self.limbs.iter().flat_map(|[upper, lower, end]| [[&**upper, &**lower], [&**lower, &**end]])
    }

    pub fn leg(&self, shot: &Shot) -> f32 {
        self.bones().take(2).map(|[from, to]| shot.span(from, to).length()).sum()
    }

    /// How near the lower foot comes to the ground, as a share of the leg.
    fn nearest_to_ground(&self, shots: &[Shot], rest: &Shot) -> f32 {
        let heights = shots.iter().flat_map(|shot| [0, 1].map(|leg| shot.place(&self.limbs[leg][2]).y));
        (heights.fold(f32::INFINITY, f32::min) - self.ankle) / self.leg(rest)
    }
}

/// How far a borrowed clip is from its original.
#[derive(Debug)]
pub struct Misfit {
    /// The mean angle between a bone and the original's, for the bone where that is largest.
    pub degrees: f32,
    /// The most that any bone's length differs from its rest's, as a share of that.
    pub stretch: f32,
    /// How much nearer to the ground or further from it the lower foot comes, as a share of the leg.
    pub ground: f32,
}

impl Misfit {
    pub fn of(clip: &str, (body, ours): (&Model, &Anatomy), (source, theirs): (&Model, &Anatomy)) -> Misfit {
        let shots = Shot::throughout(body, clip);
        let originals = Shot::throughout(source, clip);
        let rest = Shot::rest(body);
        let turn = ours.facing * theirs.facing.inverse();
        let mut misfit = Misfit { degrees: 0.0, stretch: 0.0, ground: 0.0 };
        for ([from, to], [their_from, their_to]) in ours.bones().zip(theirs.bones()) {
            let mut degrees = 0.0;
            for (shot, original) in shots.iter().zip(&originals) {
                let bone = shot.span(from, to);
                degrees += bone.angle_between(turn * original.span(their_from, their_to)).to_degrees();
                misfit.stretch = misfit.stretch.max((bone.length() / rest.span(from, to).length() - 1.0).abs());
            }
            misfit.degrees = misfit.degrees.max(degrees / SHOTS as f32);
        }
        misfit.ground =
            ours.nearest_to_ground(&shots, &rest) - theirs.nearest_to_ground(&originals, &Shot::rest(source));
        misfit
    }

    pub fn is_small(&self) -> bool {
        self.degrees <= 10.0 && self.stretch <= 0.02 && self.ground.abs() <= 0.06
    }
}
