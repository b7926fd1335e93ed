//! How far a layer's clips carry the character. That follows from positions alone, and needs no pose.
//!
//! A player must get the same bits whether or not it is woken, since a restored crowd wakes players that the original
//! lets sleep. So wherever the step's dense pass reads a [`RootTable`], this does too, through the same functions.

use super::{
    fade::GRID,
    instance::Instance,
    playhead::Playhead,
    sync_group::Place,
    view::{FadeView, LayerView},
};
use crate::{
    asset::{
        blend::weights::{WHOLE, fraction},
        clip::{
            ring::Course,
            root::{RootDelta, RootPath, RootVector},
        },
        machine::Source,
        step::{root_table::RootTable, roots::RootPlan},
        tables::Tables,
    },
    simd::{Portable, step::StepLanes},
};
use wide::f32x4;

/// From this many ticks on, a stretch of a fade or of a turning blend is cut into pieces. Weighted moves add up rightly
/// only while they are short.
pub(crate) const PIECEWISE: u32 = 2 * GRID as u32;
const MAX_PIECES: u32 = 256;

/// How to find the travel of `instance`.
#[inline(always)]
pub(crate) fn root_plan(instance: &Instance, model: &Tables) -> RootPlan {
    let roots = &model.step().roots;
    let head = &instance.head;
    let plan = match (instance.source, instance.sync_group(model)) {
        (Source::Blend(blend), Some(group)) => {
            roots.of_blend(blend, head.mirrored, group.timing(), instance.leader, &instance.weights)
        }
        (Source::Clip(clip), _) => roots.of_clip(clip, head.mirrored),
        _ => RootPlan::Still,
    };
    if plan == RootPlan::Still || head.course() == Course::Forward { plan } else { RootPlan::Paths }
}

/// Whether `instance` is a blend whose travel over a long stretch has to be cut into pieces.
#[inline(always)]
pub(crate) fn is_turning_blend(instance: &Instance, model: &Tables) -> bool {
    instance.sync_group(model).is_some_and(|group| group.tables.turns)
}

/// The travel of [`RootPlan::Table`] between two times, unless the table ends first.
#[inline(always)]
pub(crate) fn table_travel<L: StepLanes>(
    lanes: L,
    table: &RootTable,
    second_share: i32,
    from: i64,
    to: i64,
) -> Option<[f32; 4]> {
    let second = second_share as f32 / f32::from(WHOLE);
    table.travel(lanes, from, to, lanes.splat_halves(1.0 - second, second))
}

/// The travel of [`RootPlan::EachMember`] between two times, unless the tables end first. `tables` start with the first
/// member's, and `shares` are members and their shares.
#[inline(always)]
pub(crate) fn members_travel<L: StepLanes>(
    lanes: L,
    tables: &[RootTable],
    shares: impl Iterator<Item = (usize, u16)>,
    from: i64,
    to: i64,
) -> Option<[f32; 4]> {
    let mut total = f32x4::ZERO;
    for (member, share) in shares {
        let weights = lanes.splat_halves(f32::from(share) / f32::from(WHOLE), 0.0);
        total += f32x4::from(tables[member].travel(lanes, from, to, weights)?);
    }
    Some(total.to_array())
}

#[inline(always)]
pub(crate) fn widened(travel: [f32; 4]) -> RootVector {
    Portable.widen_floats(&travel)
}

/// The root's move while the playhead of `instance` goes `distance` from `head`.
#[inline(always)]
pub(crate) fn instance_travel<L: StepLanes>(
    lanes: L,
    instance: &Instance,
    head: &Playhead,
    distance: i64,
    model: &Tables,
) -> RootVector {
    let tables = &model.step().roots.tables;
    let from = head.along;
    let to = from + distance;
    let travel = match root_plan(instance, model) {
        _ if distance == 0 || head.length == 0 => return RootVector::ZERO,
        RootPlan::Still => return RootVector::ZERO,
        _ if head.until_finish().is_some_and(|finish| finish <= distance) => None,
        RootPlan::Table { table, second_share } => {
            table_travel(lanes, &tables[table as usize], second_share.into(), from, to)
        }
        RootPlan::EachMember { first } => {
            members_travel(lanes, &tables[first as usize..], instance.weights.iter(), from, to)
        }
        RootPlan::Paths => None,
    };
    match travel {
        Some(travel) => widened(travel),
        None => follow_paths(instance, head, distance, model),
    }
}

/// [`instance_travel`] in any direction and over any number of laps.
#[inline(never)]
pub(crate) fn follow_paths(instance: &Instance, from: &Playhead, distance: i64, model: &Tables) -> RootVector {
    let own_path = |clip: u16| model.clips[usize::from(clip)].paths[usize::from(from.mirrored)].as_ref();
    let between = |path: &RootPath, start: Place, end: Place| {
        // A ping-pong's lap ends where it began.
        let laps = if from.ping_pong { 0 } else { end.lap.wrapping_sub(start.lap) };
        path.between(start.time, laps, end.time)
    };
    let to = from.skipped(distance);
    let Some(group) = instance.sync_group(model) else {
        return own_path(from.clip).map_or(RootVector::ZERO, |path| between(path, Place::of(from), Place::of(&to)));
    };
    let start = group.at(from);
    let end = group.at(&to);
    let mut total = RootVector::ZERO;
    for (member, share) in instance.weights.iter() {
        // A path that was retimed to the leader goes by the leader's clock.
        let (path, clock) = match group.paths().get(member) {
            Some(path) => (path.as_ref(), instance.leader.into()),
            None => (own_path(group.member(member).clip), member),
        };
        if let Some(path) = path {
            total += between(path, start.place(clock), end.place(clock)) * fraction(share);
        }
    }
    total
}

/// The move of a fade between two ticks from now, by the weights halfway. `incoming` is the incoming instance's own.
#[inline(always)]
pub(crate) fn fade_travel<L: StepLanes>(
    lanes: L,
    fade: FadeView<'_>,
    [start, end]: [u32; 2],
    incoming: RootVector,
    model: &Tables,
) -> RootVector {
    let mut total = RootVector::ZERO;
    let progress = fade.for_each_fading(
        f64::midpoint(start.into(), end.into()),
        #[inline(always)]
        |instance, head, weight| {
            let head = head.skipped(instance.distance_in(start));
            total += instance_travel(lanes, instance, &head, instance.distance_in(end - start), model) * weight;
        },
    );
    total + incoming * progress
}

/// The root's move over the next `ticks`, in which nothing changes.
pub(crate) fn travel_over(view: &LayerView<'_>, ticks: u32, model: &Tables) -> RootVector {
    if ticks < PIECEWISE || (view.fade.is_none() && !is_turning_blend(view.instance, model)) {
        return piece(view, [0, ticks], model);
    }
    let pieces = (ticks / GRID as u32).min(MAX_PIECES);
    let edge = |piece: u32| if piece == pieces { ticks } else { ticks / pieces * piece };
    let mut total = RootDelta::default();
    for number in 0..pieces {
        total = total.then(piece(view, [edge(number), edge(number + 1)], model).into());
    }
    total.into()
}

/// The root's move between two ticks from now.
#[inline(never)]
fn piece(view: &LayerView<'_>, [start, end]: [u32; 2], model: &Tables) -> RootVector {
    let instance = view.instance;
    let own =
        instance_travel(Portable, instance, &instance.head_after(start), instance.distance_in(end - start), model);
    view.fade.map_or(own, |fade| fade_travel(Portable, fade, [start, end], own, model))
}
