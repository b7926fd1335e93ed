//! How far a layer's clips carry the character. That follows from positions alone, and needs no pose.
//!
//! A player must get the same bits whether or not it is woken, since a restored crowd wakes players that the original
//! lets sleep. So wherever the step's dense pass reads a table, this does too, through the same functions.

use super::{
    fade::{GRID, MAX_FADING, Transitions},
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
        step::{
            root_table::{OVERRUN, travel},
            roots::RootPlan,
        },
        tables::Tables,
    },
    simd::{
        Portable,
        step::{Halves, StepLanes},
    },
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

/// The plan of each fading instance, oldest first.
pub(crate) type FadePlans = [RootPlan; MAX_FADING];

#[inline]
pub(crate) fn fade_plans(transitions: &Transitions, model: &Tables) -> FadePlans {
    let mut plans = [RootPlan::Still; MAX_FADING];
    for (plan, fading) in plans.iter_mut().zip(&transitions.fading) {
        *plan = root_plan(&fading.instance, model);
    }
    plans
}

/// A share as the weight of a table's path.
#[inline(always)]
pub(crate) fn weight_of(share: i32) -> f32 {
    share as f32 / f32::from(WHOLE)
}

#[inline(always)]
pub(crate) fn widened(travel: [f32; 4]) -> RootVector {
    Portable.widen_floats(&travel)
}

/// The root's move by `plan`, while the playhead of `instance` goes `distance` from `head`.
#[inline(always)]
fn instance_travel<L: StepLanes>(
    lanes: L,
    instance: &Instance,
    plan: RootPlan,
    head: &Playhead,
    distance: i64,
    model: &Tables,
) -> RootVector {
    if plan == RootPlan::Still || distance == 0 || head.length == 0 {
        return RootVector::ZERO;
    }
    let roots = &model.step().roots;
    let is_in_table = distance <= head.end().min(OVERRUN) && head.until_finish().is_none_or(|finish| distance < finish);
    let from = head.along;
    let to = from + distance;
    match plan {
        RootPlan::Table { table, second_share, turns } if is_in_table => {
            let second = weight_of(second_share.into());
            let travel = travel(lanes, roots.tables.find(table, from), roots.tables.find(table, to), turns);
            widened(travel.weighed_sum([1.0 - second, second]))
        }
        RootPlan::EachMember { first, turns } if is_in_table => {
            let mut total = f32x4::ZERO;
            for (member, share) in instance.weights.iter() {
                let table = roots.of_member(first, member);
                let travel = travel(lanes, roots.tables.find(table, from), roots.tables.find(table, to), turns);
                total += f32x4::from(travel.weighed_sum([weight_of(share.into()), 0.0]));
            }
            widened(total.to_array())
        }
        _ => follow_paths(instance, head, distance, model),
    }
}

/// The root's move while the playhead of `instance` goes `distance` from `from`, in any direction and over any number of
/// laps.
#[inline(never)]
pub(crate) fn follow_paths(instance: &Instance, from: &Playhead, distance: i64, model: &Tables) -> RootVector {
    let side = usize::from(from.mirrored);
    let between = |path: &RootPath, start: Place, end: Place| {
        // A ping-pong's lap ends where it began.
        let laps = if from.ping_pong { 0 } else { end.lap.wrapping_sub(start.lap) };
        path.between(start.time, laps, end.time)
    };
    let to = from.skipped(distance);
    let Some(group) = instance.sync_group(model) else {
        let path = model.clip(from.clip).1.paths[side].as_ref();
        return path.map_or(RootVector::ZERO, |path| between(path, Place::of(from), Place::of(&to)));
    };
    let start = group.at(from);
    let end = group.at(&to);
    let mut total = RootVector::ZERO;
    for (member, share) in instance.weights.iter().filter(|&(member, _)| group.follows_leader(member)) {
        // A path that was retimed to the leader goes by the leader's clock.
        let (path, clock) = match group.paths().get(member) {
            Some(path) => (path.as_ref(), instance.leader.into()),
            None => (group.tables.own_path(member, side, &model.clips), member),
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
    plans: &FadePlans,
    [start, end]: [u32; 2],
    incoming: RootVector,
    model: &Tables,
) -> RootVector {
    let mut total = RootVector::ZERO;
    let mut plans = plans.iter();
    let progress = fade.for_each_fading(
        f64::midpoint(start.into(), end.into()),
        #[inline(always)]
        |instance, head, weight| {
            let head = head.skipped(instance.distance_in(start));
            let plan = plans.next().copied().unwrap_or(RootPlan::Paths);
            total += instance_travel(lanes, instance, plan, &head, instance.distance_in(end - start), model) * weight;
        },
    );
    total + incoming * progress
}

/// The root's move over the next `ticks`, in which nothing changes.
pub(crate) fn travel_over(view: &LayerView<'_>, ticks: u32, model: &Tables) -> RootVector {
    let is_turning_blend = || view.instance.sync_group(model).is_some_and(|group| group.tables.turns);
    if ticks < PIECEWISE || (view.fade.is_none() && !is_turning_blend()) {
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
    let plan = root_plan(instance, model);
    let own = instance_travel(
        Portable,
        instance,
        plan,
        &instance.head_after(start),
        instance.distance_in(end - start),
        model,
    );
    match view.fade {
        Some(fade) => fade_travel(Portable, fade, &fade_plans(fade.transitions, model), [start, end], own, model),
        None => own,
    }
}
