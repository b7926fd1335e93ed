//! Root motion: how far a layer's clips carry the character. It follows from positions alone, and needs no pose.

use super::{fade::GRID, instance::Instance, playhead::Playhead};
use crate::{
    asset::{
        blend::weights::fraction,
        clip::root::{RootDelta, RootPath, RootVector},
        machine::Source,
        tables::Tables,
    },
    crowd::storage::view::LayerView,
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
        let from = RootDelta { offset: position.as_dvec3(), turn: (*heading).into() };
        let to = from.then(RootDelta { offset: self.translation.as_dvec3(), turn: self.turn.into() });
        (*position, *heading) = (to.offset.as_vec3(), to.turn as f32);
    }

    /// The turn as a rotation.
    pub fn rotation(&self) -> Quat {
        let (sin, cos) = libm::sincosf(self.turn / 2.0);
        Quat::from_xyzw(0.0, sin, 0.0, cos)
    }

    #[inline]
    pub(crate) fn of(travel: RootDelta) -> RootMotion {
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
fn along(path: &RootPath, ping_pong: bool, from: (i64, i64), to: (i64, i64)) -> RootVector {
    path.between(from.1, if ping_pong { 0 } else { to.0.wrapping_sub(from.0) }, to.1)
}

/// The root's move while a clip's playhead goes `distance`.
#[inline(always)]
pub(crate) fn clip_travel(model: &Tables, from: &Playhead, distance: i64) -> RootVector {
    let Some(path) = path_of(model, from.clip, from.mirrored) else { return RootVector::ZERO };
    let to = from.skipped(distance);
    along(path, from.ping_pong, (from.lap, from.time()), (to.lap, to.time()))
}

impl Instance {
    /// The root's move while its playhead goes `distance` from `head`.
    #[inline(always)]
    pub(crate) fn travel_from(&self, model: &Tables, head: &Playhead, distance: i64) -> RootVector {
        self.travel_within_lap(model, head, distance).unwrap_or_else(|| self.any_travel(model, head, distance))
    }

    /// The same in the commonest case only: it goes forward within a lap, and there are paths by its clock.
    #[inline(always)]
    fn travel_within_lap(&self, model: &Tables, head: &Playhead, distance: i64) -> Option<RootVector> {
        let (from, to, mut total) = (head.along, head.along + distance, RootVector::ZERO);
        if head.reversed | head.ping_pong | (to >= head.end()) {
            return None;
        }
        let Some(blending) = self.blending(model) else {
            return Some(path_of(model, head.clip, head.mirrored).map_or(total, |path| path.between(from, 0, to)));
        };
        for (member, share) in self.weights.iter() {
            if let Some(path) = blending.paths(self).get(member)? {
                total += path.between(from, 0, to) * fraction(share);
            }
        }
        Some(total)
    }

    #[inline(never)]
    fn any_travel(&self, model: &Tables, from: &Playhead, distance: i64) -> RootVector {
        let Some(blending) = self.blending(model) else {
            return if self.source == Source::Nothing { RootVector::ZERO } else { clip_travel(model, from, distance) };
        };
        let (to, mut total) = (from.skipped(distance), RootVector::ZERO);
        let (start, end) = (blending.led_from(self, from), blending.led_from(self, &to));
        for (member, share) in self.weights.iter() {
            let (path, clock) = match blending.paths(self).get(member) {
                Some(path) => (path.as_ref(), self.leader.into()),
                None => (path_of(model, blending.member(member).clip, from.mirrored), member),
            };
            if let Some(path) = path {
                total += along(path, from.ping_pong, start.place(clock), end.place(clock)) * fraction(share);
            }
        }
        total
    }
}

impl LayerView<'_> {
    /// The root's move over the next `ticks`, in which nothing changes.
    #[inline(always)]
    pub(crate) fn travel_over(&self, ticks: u32, model: &Tables) -> RootVector {
        match self.alone() {
            Some((voice, head)) if ticks < 2 * GRID as u32 || !voice.is_blend() => {
                voice.travel_from(model, head, i64::from(voice.rate) * i64::from(ticks))
            }
            _ if ticks < 2 * GRID as u32 => self.piece(0, ticks, model),
            _ => self.travel_in_pieces(ticks, model),
        }
    }

    #[inline(never)]
    fn travel_in_pieces(&self, ticks: u32, model: &Tables) -> RootVector {
        let (pieces, mut total) = ((ticks / GRID as u32).min(MAX_PIECES), RootDelta::default());
        let edge = |piece: u32| if piece == pieces { ticks } else { ticks / pieces * piece };
        for piece in 0..pieces {
            total = total.then(self.piece(edge(piece), edge(piece + 1), model).into());
        }
        total.into()
    }

    /// The voices' moves between two ticks from now, by their weights halfway.
    #[inline(never)]
    fn piece(&self, start: u32, end: u32, model: &Tables) -> RootVector {
        let mut total = RootVector::ZERO;
        self.for_each_voice(
            f64::midpoint(start.into(), end.into()),
            #[inline(always)]
            |voice, head, weight| {
                let [start, length] = [start, end - start].map(|ticks| i64::from(voice.rate) * i64::from(ticks));
                total += voice.travel_from(model, &head.skipped(start), length) * weight;
            },
        );
        total
    }
}
