//! Root motion: how far a layer's clips carry the character. It follows from positions alone, and needs no pose.

use super::{deck::Deck, fade::GRID, playhead::Playhead, voice::Voice};
use crate::asset::{root::Travel, tables::Tables, weights::WHOLE};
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

/// The root's move between two places of one clip.
#[inline]
pub(super) fn travel_between(model: &Tables, from: &Playhead, to: &Playhead) -> Travel {
    let clip = model.clip(from.clip).0;
    let motion = clip.mirrored.as_ref().filter(|_| from.mirrored).unwrap_or(&clip.motion);
    let laps = if from.ping_pong { 0 } else { to.lap.wrapping_sub(from.lap) };
    motion.root.as_ref().map_or_else(Travel::default, |root| root.between(from.time(), laps, to.time()))
}

impl Voice {
    /// Adds `weight` times the root's move from `start` to `end`, which are distances ahead of the playhead.
    pub(super) fn add_travel(&self, model: &Tables, start: i64, end: i64, weight: f64, total: &mut Travel) {
        let (from, to) = (self.head.skipped(start), self.head.skipped(end));
        self.for_each_member(|member, share| {
            if model.clip(model.clips_of(&self.source)[member]).0.motion.root.is_some() {
                let travel =
                    travel_between(model, &self.member(model, &from, member), &self.member(model, &to, member));
                total.add_weighted(travel, weight * share);
            }
        });
    }
}

impl Deck {
    /// The root's move over the next `ticks`, in which nothing changes.
    pub(super) fn travel_over(&self, ticks: u32, model: &Tables) -> Travel {
        let mixes = self.tail.is_fading() || self.core.voice.is_blend();
        let pieces = if mixes { (ticks / GRID as u32).clamp(1, MAX_PIECES) } else { 1 };
        let (mut total, mut start) = (Travel::default(), 0);
        for piece in 1..=pieces {
            let end = if piece == pieces { ticks.into() } else { i64::from(ticks / pieces * piece) };
            let progress = self.tail.progress(self.core.age as f64 + (start + end) as f64 / 2.0);
            let mut travel = Travel::default();
            let mut add = |voice: &Voice, weight| {
                voice.add_travel(
                    model,
                    start * i64::from(voice.rate),
                    end * i64::from(voice.rate),
                    weight,
                    &mut travel,
                );
            };
            for outgoing in &self.tail.outgoing {
                add(&outgoing.voice, (1.0 - progress) * f64::from(outgoing.share) / f64::from(WHOLE));
            }
            add(&self.core.voice, progress);
            (total, start) = (total.then(travel), end);
        }
        total
    }
}
