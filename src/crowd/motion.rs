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

/// The root's move between two places of one clip.
#[inline(always)]
pub(super) fn travel_between(model: &Tables, from: &Playhead, to: &Playhead) -> Travel {
    let Some(path) = path_of(model, from.clip, from.mirrored) else { return Travel::default() };
    along(path, from.ping_pong, (from.lap, from.time()), (to.lap, to.time()))
}

impl Voice {
    /// Adds `weight` times the root's move between two places of its playhead.
    #[inline(always)]
    pub(super) fn add_travel(&self, model: &Tables, [from, to]: [&Playhead; 2], weight: f64, total: &mut Travel) {
        if let Some(blending) = self.blending(model) {
            let (start, end) = (blending.led_from(self, from), blending.led_from(self, to));
            for (member, share) in self.weights.iter() {
                if let Some(path) = path_of(model, blending.member(member).clip, from.mirrored) {
                    let travel = along(path, from.ping_pong, start.place(member), end.place(member));
                    total.add_weighted(travel, weight * fraction(share));
                }
            }
        } else if self.source != Source::Nothing {
            total.add_weighted(travel_between(model, from, to), weight);
        }
    }
}

impl Glance<'_> {
    /// The root's move over the next `ticks`, in which nothing changes.
    #[inline]
    pub(super) fn travel_over(&self, ticks: u32, model: &Tables) -> Travel {
        let mixes = self.is_fading() | self.core.voice.is_blend();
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
                    voice.add_travel(
                        model,
                        [&head.skipped(start * rate), &head.skipped(end * rate)],
                        weight,
                        &mut travel,
                    );
                },
            );
            (total, start) = (total.then(travel), end);
        }
        total
    }
}
