//! The game's own local transforms: checking them, and transposing them so that each lane holds one player.

use super::pose::{Parts, Pose, scaled};
use crate::{
    asset::{
        keys::{Kind, Live, MAX_VALUE},
        skeleton::{Joint, hierarchy::GROUP},
        transform::Transform,
    },
    crowd::Crowd,
    error::{Error, Result},
    pose::{job::Job, math::rotation::dot},
    simd::{Bits, Lanes, MAX_LANES, Quad, Upcoming, Vector, prefetch},
};
use glam::Vec3;
use rayon::prelude::*;

/// The least squared length of a rotation that has a direction to normalise.
const SHORTEST: f32 = 1e-12;
/// The players that one task checks: for humanoids, about a hundred microseconds' worth.
const CHECKED_AT_ONCE: usize = 1 << 10;

/// One of the batch's players.
#[derive(Clone, Copy)]
pub(in crate::pose) struct GivenPlayer {
    model: u16,
    /// Where its transforms start.
    start: usize,
    /// Its translations and scales that aren't the rest pose's. Most are, and later stages do less for those.
    live: Live,
}

impl GivenPlayer {
    pub fn new(model: u16, start: usize) -> GivenPlayer {
        GivenPlayer { model, start, live: Live::default() }
    }

    /// Fills in `live`, and says whether its transforms are surely sound.
    fn survey(&mut self, joints: &[Joint], transforms: &[Transform]) -> bool {
        let mut is_sound = true;
        let mut live = Live::default();
        for (index, (given, joint)) in transforms[self.start..].iter().zip(joints).enumerate() {
            prefetch(transforms, self.start + index + 32);
            is_sound &= (SHORTEST..=MAX_VALUE).contains(&given.rotation.length_squared());
            if !is_same(&given.translation, &joint.rest.translation) {
                is_sound &= in_range(given.translation);
                live.insert(Kind::Translation, index);
            }
            if !is_same(&given.scale, &joint.rest.scale) {
                is_sound &= in_range(given.scale);
                live.insert(Kind::Scale, index);
            }
        }
        self.live = live;
        is_sound
    }
}

/// A call's transforms, once they are known to be sound.
#[derive(Clone, Copy)]
pub(in crate::pose) struct Given<'a> {
    transforms: &'a [Transform],
    players: &'a [GivenPlayer],
}

impl<'a> Given<'a> {
    /// The `players` have `needed` transforms between them.
    pub fn check(
        crowd: &Crowd,
        transforms: &'a [Transform],
        players: &'a mut [GivenPlayer],
        needed: usize,
    ) -> Result<Given<'a>> {
        let too_few = Error::Length { what: "the list of local transforms", needed, given: transforms.len() };
        let transforms = transforms.get(..needed).ok_or(too_few)?;
        let survey = |players: &mut [GivenPlayer]| {
            let mut is_sound = true;
            for player in players {
                is_sound &= player.survey(crowd.model_at(player.model).skeleton().joints(), transforms);
            }
            is_sound
        };
        let is_sound = match crowd.is_serial() || players.len() < 2 * CHECKED_AT_ONCE {
            true => survey(players),
            false => players.par_chunks_mut(CHECKED_AT_ONCE).map(survey).reduce(|| true, |a, b| a && b),
        };
        if !is_sound {
            transforms.iter().enumerate().try_for_each(|(index, transform)| explain(index, transform))?;
        }
        Ok(Given { transforms, players })
    }

    /// The transforms of a vector of players, who have so many `joints`, and those of the `upcoming` vector.
    pub fn rows(&self, jobs: &[Job], upcoming: &[Job], joints: usize) -> GivenRows<'a> {
        let row = |job: &Job| &self.transforms[self.players[job.place as usize].start..][..joints];
        // A lane with no player repeats the first.
        let rows = |some: &[Job]| std::array::from_fn(|lane| row(some.get(lane).unwrap_or(&jobs[0])));
        let mut live = Live::default();
        for job in jobs {
            live.merge(&self.players[job.place as usize].live);
        }
        GivenRows { rows: rows(jobs), upcoming: rows(upcoming), live }
    }
}

/// Comparing bits takes fewer instructions than comparing numbers.
#[inline(always)]
fn is_same(a: &Vec3, b: &Vec3) -> bool {
    bytemuck::bytes_of(a) == bytemuck::bytes_of(b)
}

#[inline(always)]
fn in_range(numbers: Vec3) -> bool {
    numbers.abs().cmple(Vec3::splat(MAX_VALUE)).all()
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
    live: Live,
}

impl GivenRows<'_> {
    /// Fills these `joints` (a bit each) of a group.
    pub fn load<L: Lanes, const EXACT: bool>(
        &self,
        lanes: L,
        group: usize,
        joints: u64,
        pose: &mut Pose,
        next: &mut Upcoming,
    ) {
        let [moved, resized] = self.live.of(group).map(|live| live & joints);
        pose.made[group] = [joints, moved, resized];
        let first = group * GROUP;
        lanes.enter(
            #[inline(always)]
            || {
                let Parts { rotations, translations, scales, .. } = pose.parts(lanes);
                for track in Bits(joints) {
                    next.prefetch::<EXACT>(L::COUNT / 8);
                    for row in &self.upcoming[..L::COUNT] {
                        prefetch(row, first + track);
                    }
                    let rotation = self.across(lanes, first + track, |given| given.rotation.to_array());
                    rotations[first + track] =
                        scaled(rotation, lanes.splat(1.0) / dot::<_, EXACT>(rotation, rotation).sqrt());
                }
                for track in Bits(moved) {
                    translations[first + track] =
                        self.across(lanes, first + track, |given| given.translation.extend(0.0).into());
                }
                for track in Bits(resized) {
                    scales[first + track] = self.across(lanes, first + track, |given| given.scale.extend(0.0).into());
                }
            },
        );
    }

    /// One `part` of a joint's transform, across the lanes.
    #[inline(always)]
    fn across<L: Lanes>(&self, lanes: L, joint: usize, part: impl Fn(&Transform) -> Quad) -> [L::V; 4] {
        let mut quads = [[0.0; 4]; MAX_LANES];
        for (quad, row) in quads.iter_mut().zip(&self.rows[..L::COUNT]) {
            *quad = part(&row[joint]);
        }
        lanes.across(&quads)
    }
}
