//! Compares what two bodies do. Nothing here knows how a clip was retargeted.

pub use crate::posed::{Posed, assert_near};
use throng::{Model, glam::Quat};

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

    pub fn leg(&self, posed: &Posed) -> f32 {
        self.bones().take(2).map(|[from, to]| posed.span(from, to).length()).sum()
    }

    /// How near the lower foot comes to the ground, as a share of the leg.
    fn nearest_to_ground(&self, poses: &[Posed], rest: &Posed) -> f32 {
        let heights = poses.iter().flat_map(|posed| [0, 1].map(|leg| posed.place(&self.limbs[leg][2]).y));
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
        let poses = Posed::throughout(body, clip);
        let originals = Posed::throughout(source, clip);
        let rest = Posed::rest(body);
        let turn = ours.facing * theirs.facing.inverse();
        let mut misfit = Misfit { degrees: 0.0, stretch: 0.0, ground: 0.0 };
        for ([from, to], [their_from, their_to]) in ours.bones().zip(theirs.bones()) {
            let mut degrees = 0.0;
            for (posed, original) in poses.iter().zip(&originals) {
                let bone = posed.span(from, to);
                degrees += bone.angle_between(turn * original.span(their_from, their_to)).to_degrees();
                misfit.stretch = misfit.stretch.max((bone.length() / rest.span(from, to).length() - 1.0).abs());
            }
            misfit.degrees = misfit.degrees.max(degrees / poses.len() as f32);
        }
        misfit.ground =
            ours.nearest_to_ground(&poses, &rest) - theirs.nearest_to_ground(&originals, &Posed::rest(source));
        misfit
    }

    pub fn is_small(&self) -> bool {
        self.degrees <= 10.0 && self.stretch <= 0.02 && self.ground.abs() <= 0.06
    }
}
