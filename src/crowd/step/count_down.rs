//! Time passes: each running playhead's distance to its next marker shrinks by its rate times the step.

use super::frame::Frame;
use crate::{
    asset::clip::ring::MAX_GAP,
    crowd::storage::{flags::Flag, layer_columns::LayerColumns, mask::Mask},
    simd::{
        Bits, GROUP, prefetch_lines,
        step::{Hits, StepLanes},
    },
};

/// Counts a layer's travel alarms down, and marks as `dirty` the players whose alarms ring.
#[inline(always)]
pub(super) fn ring_travel_alarms<L: StepLanes>(lanes: L, layer: &mut LayerColumns, ticks: u32, dirty: &mut Mask) {
    for group in Bits(layer.index.groups(Flag::Awaiting)) {
        dirty.add_lanes(group, layer.travel_alarms.ring(lanes, group, layer.rates.group(group), ticks));
    }
}

/// Counts a layer down, lists the players that arrive at a marker, and fetches the `upcoming` layer meanwhile. Marks as
/// `dirty` the players for which crossing markers may not be all there is to do.
///
/// It counts down those too, even where that wraps, since it is cheaper to [`take_back`] than to leave out.
#[inline]
pub(super) fn count_down<L: StepLanes>(
    lanes: L,
    frame: Frame<'_>,
    layer: &mut LayerColumns,
    upcoming: Option<&LayerColumns>,
    arrivals: &mut Hits,
    dirty: &mut Mask,
) {
    let running = layer.index.groups(Flag::Running);
    let (later_left, later_rates) = upcoming.map_or((&[][..], &[][..]), |next| (&next.left, &next.rates));
    let left = layer.left.as_chunks_mut::<GROUP>().0;
    let rates = layer.rates.as_chunks::<GROUP>().0;
    lanes.run(
        #[inline(always)]
        || {
            let left = &mut *left;
            let rates = &rates[..left.len()];
            let ticks = frame.ticks as i32;
            arrivals.fill(
                running,
                #[inline(always)]
                move |group| {
                    if group * GROUP < later_left.len() {
                        prefetch_lines::<4, _>(later_left, group * GROUP);
                        prefetch_lines::<4, _>(later_rates, group * GROUP);
                    }
                    lanes.count_down(&mut left[group], &rates[group], ticks)
                },
            );
        },
    );
    if running == 0 {
        return;
    }
    let furthest = i64::from(layer.fastest) * i64::from(frame.ticks);
    if furthest >= layer.shortest_lap.unwrap_or(MAX_GAP).min(MAX_GAP) {
        mark_far_travellers(frame, layer, arrivals, furthest >= MAX_GAP, dirty);
    }
    if !layer.blends.contested.is_empty() {
        mark_handovers(frame, layer, arrivals, dirty);
    }
    // This comes last, so that a layer for which something changes is still unmoved when it is woken. One that is woken
    // only for a higher layer's sake would have made the same move.
    if layer.index.groups(Flag::Unmoved) != 0 && frame.ticks > 0 {
        set_out(layer, dirty);
    }
}

/// Marks as `dirty` the players whose blends change their leaders within the step.
#[inline(never)]
fn mark_handovers(frame: Frame<'_>, layer: &mut LayerColumns, arrivals: &Hits, dirty: &mut Mask) {
    let mut suspects = Mask::default();
    for index in arrivals.indices().filter(|&index| layer.blends.contested.has(index) && !dirty.has(index)) {
        suspects.add(index);
        layer.prefetch_weights(index);
    }
    for index in suspects.iter() {
        let model = frame.catalog.tables(layer.clocks[index].model);
        let counted = layer.left[index];
        take_back(layer, index, frame.ticks);
        let instance = layer.instance(index, model);
        layer.left[index] = counted;
        if instance.sync_group(model).is_none_or(|group| group.next_leader(&instance.weights).is_none()) {
            layer.blends.contested.set(index, false);
        } else if instance.next_change(model) <= frame.ticks.into() {
            dirty.add(index);
        }
    }
}

/// Notes the first move of the playheads that make no record as they set out.
#[inline(never)]
fn set_out(layer: &mut LayerColumns, dirty: &Mask) {
    for group in Bits(layer.index.groups(Flag::Unmoved)) {
        for lane in Bits(layer.index.lanes(Flag::Unmoved, group) & !dirty.lanes(group)) {
            let index = group * GROUP + lane;
            if layer.rates[index] > 0 {
                let flags = &mut layer.clocks[index].flags;
                layer.index.update(index, *flags, flags.moved());
                *flags = flags.moved();
            }
        }
    }
}

/// Marks as `dirty` the players that go further than a count can hold, and those that go a whole lap, which may have to
/// be folded.
#[inline(never)]
fn mark_far_travellers(frame: Frame<'_>, layer: &LayerColumns, arrivals: &Hits, may_wrap: bool, dirty: &mut Mask) {
    let goes_far = |&index: &usize| {
        let clock = &layer.clocks[index];
        let lap = frame.catalog.step_tables[usize::from(clock.model)].markers.at_cursor(clock.cursor).short_lap;
        i64::from(layer.rates[index]) * i64::from(frame.ticks) >= lap.into()
    };
    // A count that has wrapped may look as if it had not arrived.
    let mut running = Hits::new();
    let suspects = if may_wrap {
        running.fill(layer.index.groups(Flag::Running), |group| layer.index.lanes(Flag::Running, group));
        &running
    } else {
        arrivals
    };
    for index in suspects.indices().filter(goes_far) {
        dirty.add(index);
    }
}

/// Undoes the counting down of one lane.
#[inline]
pub(super) fn take_back(layer: &mut LayerColumns, index: usize, ticks: u32) {
    if let Some(left) = layer.left.get_mut(index) {
        *left = left.wrapping_add(layer.rates[index].wrapping_mul(ticks as i32));
    }
}
