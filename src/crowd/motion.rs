//! Root motion: how far a layer's clips carry the character. It follows from positions alone, and needs no pose.

use super::{fade::GRID, glance::Glance, playhead::Playhead, voice::Voice};
use crate::asset::{
    machine::Source,
    root::{RootPath, Travel},
    tables::Tables,
    weights::fraction,
};
use bytemuck::{Pod, Zeroable};
use glam::{Quat, Vec3};

/// The most pieces into which a stretch of blending is cut. Weighted moves add up rightly only while they are short.
const MAX_PIECES: u32 = 256;

/// How a character moved in one step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct RootMotion {
    /// In metres, in the character's own frame as it was before the step.
    pub translation: Vec3,
    /// In radians about +Y, after the translation. It isn't wrapped.
    pub turn: f32,
}

impl RootMotion {
    /// Moves a character that stands at `position` and faces `heading` radians about +Y. The result is the same on every
    /// platform.
    pub fn apply(&self, position: &mut Vec3, heading: &mut f32) {
        let from = Travel { offset: position.as_dvec3(), turn: (*heading).into() };
        let to = from.then(Travel { offset: self.translation.as_dvec3(), turn: self.turn.into() });
        (*position, *heading) = (to.offset.as_vec3(), to.turn as f32);
    }

    /// The turn as a rotation.
    pub fn rotation(&self) -> Quat {
        let (sin, cos) = libm::sincosf(self.turn / 2.0);
        Quat::from_xyzw(0.0, sin, 0.0, cos)
    }

    #[inline]
    pub(super) fn of(travel: Travel) -> RootMotion {
        // Adding 0 turns -0 into 0, whichever way a sum came about.
        RootMotion { translation: travel.offset.as_vec3() + 0.0, turn: travel.turn as f32 + 0.0 }
    }
}

#[inline(always)]
fn path_of(model: &Tables, clip: u16, mirrored: bool) -> Option<&RootPath> {
    model.clips[usize::from(clip)].paths[usize::from(mirrored)].as_ref()
}

/// The move between two laps and times. A ping-pong's lap ends where it began.
#[inline(always)]
fn along(path: &RootPath, ping_pong: bool, from: (i64, i64), to: (i64, i64)) -> Travel {
    path.between(from.1, if ping_pong { 0 } else { to.0.wrapping_sub(from.0) }, to.1)
}

/// The root's move while a clip's playhead goes `distance`.
#[inline(always)]
pub(super) fn clip_travel(model: &Tables, from: &Playhead, distance: i64) -> Travel {
    let Some(path) = path_of(model, from.clip, from.mirrored) else { return Travel::default() };
    let to = from.skipped(distance);
    along(path, from.ping_pong, (from.lap, from.time()), (to.lap, to.time()))
}

impl Voice {
    /// The root's move while its playhead goes `distance` from `head`.
    #[inline(always)]
    pub(super) fn travel_from(&self, model: &Tables, head: &Playhead, distance: i64) -> Travel {
        self.travel_within_lap(model, head, distance).unwrap_or_else(|| self.any_travel(model, head, distance))
    }

    /// The same in the commonest case only: it goes forward within a lap, and there are paths by its clock.
    #[inline(always)]
    fn travel_within_lap(&self, model: &Tables, head: &Playhead, distance: i64) -> Option<Travel> {
        let (from, to, mut total) = (head.along, head.along + distance, Travel::default());
        if head.reversed | head.ping_pong | (to >= head.end()) {
            return None;
        }
        let Some(blending) = self.blending(model) else {
            return Some(path_of(model, head.clip, head.mirrored).map_or(total, |path| path.between(from, 0, to)));
        };
        for (member, share) in self.weights.iter() {
            if let Some(path) = blending.paths(self).get(member)? {
                total.add_weighted(path.between(from, 0, to), fraction(share));
            }
        }
        Some(total)
    }

    #[inline(never)]
    fn any_travel(&self, model: &Tables, from: &Playhead, distance: i64) -> Travel {
        let (to, mut total) = (from.skipped(distance), Travel::default());
        let Some(blending) = self.blending(model) else {
            return if self.source == Source::Nothing { total } else { clip_travel(model, from, distance) };
        };
        let (start, end) = (blending.led_from(self, from), blending.led_from(self, &to));
        for (member, share) in self.weights.iter() {
            let (path, clock) = match blending.paths(self).get(member) {
                Some(path) => (path.as_ref(), self.leader.into()),
                None => (path_of(model, blending.member(member).clip, from.mirrored), member),
            };
            if let Some(path) = path {
                total.add_weighted(along(path, from.ping_pong, start.place(clock), end.place(clock)), fraction(share));
            }
        }
        total
    }
}

impl Glance<'_> {
    /// [`Glance::travel_over`], with a shortcut for most layers and steps.
    #[inline(always)]
    pub(super) fn motion_over(&self, ticks: u32, model: &Tables) -> RootMotion {
        if let Some((voice, head)) = self.alone().filter(|_| ticks < 2 * GRID as u32)
            && let Some(travel) = voice.travel_within_lap(model, head, i64::from(voice.rate) * i64::from(ticks))
        {
            return RootMotion::of(travel);
        }
        RootMotion::of(self.travel_over(ticks, model))
    }

    /// The root's move over the next `ticks`, in which nothing changes.
    #[inline(never)]
    pub(super) fn travel_over(&self, ticks: u32, model: &Tables) -> Travel {
        let mixes = self.alone().is_none_or(|(voice, _)| voice.is_blend());
        let pieces = if mixes { (ticks / GRID as u32).clamp(1, MAX_PIECES) } else { 1 };
        let (mut total, mut start) = (Travel::default(), 0);
        for piece in 1..=pieces {
            let end = if piece == pieces { ticks.into() } else { i64::from(ticks / pieces * piece) };
            let mut travel = Travel::default();
            self.for_each_voice(
                (start + end) as f64 / 2.0,
                #[inline(always)]
                |voice, head, weight| {
                    let rate = i64::from(voice.rate);
                    travel.add_weighted(
                        voice.travel_from(model, &head.skipped(start * rate), (end - start) * rate),
                        weight,
                    );
                },
            );
            (total, start) = (total.then(travel), end);
        }
        total
    }
}
