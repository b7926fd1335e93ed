//! The game's own local transforms: checking them, and transposing them so that each lane holds one player.

use super::pose::{Pose, factor};
use crate::{
    asset::{
        keys::MAX_VALUE,
        skeleton::{Skeleton, hierarchy::GROUP},
        transform::Transform,
    },
    error::{Error, Result},
    pose::{job::Job, math::matrix::splat_quad},
    simd::{Bits, Lanes, MAX_LANES, Upcoming, Vector, prefetch},
};
use rayon::prelude::*;
use wide::f32x4;

/// The least squared length of a rotation that has a direction to normalise.
const SHORTEST: f32 = 1e-12;
/// The transforms that one task checks: about a hundred microseconds' worth.
const CHECKED_AT_ONCE: usize = 1 << 16;

/// A call's transforms, once they are known to be sound.
#[derive(Clone, Copy)]
pub(in crate::pose) struct Given<'a> {
    transforms: &'a [Transform],
    /// Where each of the batch's players starts among them.
    starts: &'a [usize],
}

impl<'a> Given<'a> {
    /// `starts` ends with where the last player does.
    pub fn check(transforms: &'a [Transform], starts: &'a [usize], is_serial: bool) -> Result<Given<'a>> {
        let needed = starts.last().copied().unwrap_or(0);
        let too_few = Error::Length { what: "the list of local transforms", needed, given: transforms.len() };
        let transforms = transforms.get(..needed).ok_or(too_few)?;
        let is_sound = match is_serial || needed < 2 * CHECKED_AT_ONCE {
            true => are_sound(transforms),
            false => transforms.par_chunks(CHECKED_AT_ONCE).all(are_sound),
        };
        if !is_sound {
            transforms.iter().enumerate().try_for_each(|(index, transform)| explain(index, transform))?;
        }
        Ok(Given { transforms, starts })
    }

    /// The transforms of a vector of players, who have so many `joints`, and those of the `upcoming` vector.
    pub fn rows(&self, jobs: &[Job], upcoming: &[Job], joints: usize) -> GivenRows<'a> {
        let row = |job: &Job| &self.transforms[self.starts[job.place as usize]..][..joints];
        // A lane with no player repeats the first.
        let rows = |some: &[Job]| std::array::from_fn(|lane| row(some.get(lane).unwrap_or(&jobs[0])));
        GivenRows { rows: rows(jobs), upcoming: rows(upcoming) }
    }
}

fn are_sound(transforms: &[Transform]) -> bool {
    let most = f32x4::splat(MAX_VALUE);
    let mut in_range = most.simd_le(most);
    let mut has_length = true;
    for Transform { translation, rotation, scale } in transforms {
        for numbers in [translation.extend(0.0).to_array(), rotation.to_array(), scale.extend(0.0).to_array()] {
            in_range &= f32x4::from(numbers).abs().simd_le(most);
        }
        has_length &= rotation.length_squared() >= SHORTEST;
    }
    in_range.all() && has_length
}

fn explain(index: usize, Transform { translation, rotation, scale }: &Transform) -> Result<()> {
    let parts: [(_, &[f32]); 3] = [
        ("a number of a local transform's translation", &translation.to_array()),
        ("a number of a local transform's rotation", &rotation.to_array()),
        ("a number of a local transform's scale", &scale.to_array()),
    ];
    for (what, numbers) in parts {
        if let Some(&wild) = numbers.iter().find(|number| number.is_nan() || number.abs() > MAX_VALUE) {
            return Err(Error::out_of_range(what, wild.into(), (-MAX_VALUE).into()..=MAX_VALUE.into()));
        }
    }
    match rotation.length_squared() >= SHORTEST {
        true => Ok(()),
        false => Err(Error::Invalid(format!("local transform {index} has a rotation of length 0"))),
    }
}

/// Each lane's transforms, and those that it will have next.
pub(in crate::pose) struct GivenRows<'a> {
    rows: [&'a [Transform]; MAX_LANES],
    upcoming: [&'a [Transform]; MAX_LANES],
}

impl GivenRows<'_> {
    /// Fills these `joints` (a bit each) of a group.
    pub fn load<L: Lanes, const EXACT: bool>(
        &self,
        lanes: L,
        skeleton: &Skeleton,
        group: usize,
        joints: u64,
        pose: &mut Pose,
        next: &mut Upcoming,
    ) {
        pose.made = lanes.enter(
            #[inline(always)]
            || {
                let ([rotations, translations, scales, _], factors, _) = pose.parts(lanes);
                let (mut moved, mut resized) = (0, 0);
                for track in Bits(joints) {
                    let joint = group * GROUP + track;
                    next.prefetch::<EXACT>(L::COUNT / 4);
                    let [mut turns, mut places, mut sizes] = [[[0.0; 4]; MAX_LANES]; 3];
                    for lane in 0..L::COUNT {
                        prefetch(self.upcoming[lane], joint);
                        let Transform { translation, rotation, scale } = self.rows[lane][joint];
                        turns[lane] = rotation.to_array();
                        places[lane] = translation.extend(0.0).to_array();
                        sizes[lane] = scale.extend(0.0).to_array();
                    }
                    let rotation = lanes.across(&turns);
                    (rotations[track], factors[track]) = (rotation, factor::<_, EXACT>(rotation));
                    translations[track] = lanes.across(&places);
                    scales[track] = lanes.across(&sizes);

                    // Most translations and scales are the rest pose's, which later stages do less for.
                    let rest = &skeleton.joints()[joint].rest;
                    moved |= u64::from(differs(lanes, translations[track], rest.translation)) << track;
                    resized |= u64::from(differs(lanes, scales[track], rest.scale)) << track;
                }
                [joints, moved, resized]
            },
        );
    }
}

#[inline(always)]
fn differs<L: Lanes>(lanes: L, [x, y, z, _]: [L::V; 4], rest: glam::Vec3) -> bool {
    let [rest_x, rest_y, rest_z, _] = splat_quad(lanes, &rest.extend(0.0).into());
    lanes.splat(0.0).any_less((x - rest_x).abs() + (y - rest_y).abs() + (z - rest_z).abs())
}
