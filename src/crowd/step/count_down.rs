//! Time passes: each running playhead's distance to its next marker shrinks by its rate times the step.

use super::frame::Frame;
use crate::{
    asset::clip::ring::MAX_GAP,
    crowd::storage::{flags::Flag, layer_columns::LayerColumns, mask::Mask},
    simd::{
        Bits, GROUP, prefetch_lines,
        step::{MAX_GROUPS, StepLanes},
    },
};

/// The lanes of one layer that arrive at a marker within the step.
#[derive(Default)]
pub(super) struct Arrivals {
    lanes: [u64; MAX_GROUPS],
    /// How many groups there are, up to the last that runs.
    groups: usize,
}

impl Arrivals {
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.groups == 0
    }

    /// A word for each group, without the players that are to be woken.
    #[inline(always)]
    pub fn without(&mut self, dirty: &Mask) -> &[u64] {
        for group in Bits(dirty.groups()) {
            self.lanes[group] &= !dirty.lanes(group);
        }
        &self.lanes[..self.groups]
    }
}

/// Counts a layer's travel alarms down, and marks as `dirty` the players whose alarms ring.
#[inline(always)]
pub(super) fn ring_travel_alarms<L: StepLanes>(lanes: L, layer: &mut LayerColumns, ticks: u32, dirty: &mut Mask) {
    for group in Bits(layer.index.groups(Flag::Awaiting)) {
        dirty.add_lanes(group, layer.travel_alarms.ring(lanes, group, layer.rates.group(group), ticks));
    }
}

/// Counts a layer down, and fetches the `upcoming` one meanwhile. Marks as `dirty` the players for which crossing markers
/// may not be all there is to do.
///
/// It counts down those too, even where that wraps, since it is cheaper to [`take_back`] than to leave out.
#[inline]
pub(super) fn count_down<L: StepLanes>(
    lanes: L,
    frame: Frame<'_>,
    layer: &mut LayerColumns,
    upcoming: Option<&LayerColumns>,
    arrivals: &mut Arrivals,
    dirty: &mut Mask,
) {
    let running = layer.index.groups(Flag::Running);
    if running == 0 {
        return;
    }
    arrivals.groups = running.ilog2() as usize + 1;
    let (later_left, later_rates) = upcoming.map_or((&[][..], &[][..]), |next| (&next.left, &next.rates));
    lanes.run(
        #[inline(always)]
        || {
            let LayerColumns { left, rates, .. } = &mut *layer;
            let ticks = frame.ticks as i32;
            for group in Bits(running) {
                arrivals.lanes[group % MAX_GROUPS] = lanes.count_down(left.group_mut(group), rates.group(group), ticks);
                if group * GROUP < later_left.len() {
                    prefetch_lines::<4, _>(later_left, group * GROUP);
                    prefetch_lines::<4, _>(later_rates, group * GROUP);
                }
            }
        },
    );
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
fn mark_handovers(frame: Frame<'_>, layer: &mut LayerColumns, arrivals: &Arrivals, dirty: &mut Mask) {
    let mut suspects = Mask::default();
    for group in Bits(layer.blends.contested.groups()) {
        suspects.add_lanes(group, arrivals.lanes[group] & layer.blends.contested.lanes(group) & !dirty.lanes(group));
    }
    for index in suspects.iter() {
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
fn mark_far_travellers(frame: Frame<'_>, layer: &LayerColumns, arrivals: &Arrivals, may_wrap: bool, dirty: &mut Mask) {
    for group in Bits(layer.index.groups(Flag::Running)) {
        let suspects = if may_wrap { layer.index.lanes(Flag::Running, group) } else { arrivals.lanes[group] };
        for index in Bits(suspects).map(|lane| group * GROUP + lane) {
            let clock = &layer.clocks[index];
            let lap = frame.catalog.step_tables[usize::from(clock.model)].markers.at_cursor(clock.cursor).short_lap;
            if i64::from(layer.rates[index]) * i64::from(frame.ticks) >= lap.into() {
                dirty.add(index);
            }
        }
    }
}

/// Undoes the counting down of one lane.
#[inline]
pub(super) fn take_back(layer: &mut LayerColumns, index: usize, ticks: u32) {
    if let Some(left) = layer.left.get_mut(index) {
        *left = left.wrapping_add(layer.rates[index].wrapping_mul(ticks as i32));
    }
}
