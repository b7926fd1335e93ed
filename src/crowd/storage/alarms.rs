//! When sleeping players have to be woken: at a tick, or once a playhead has travelled so far.

use super::mask::Mask;
use crate::{
    crowd::layer::wait::{NEVER, Travel},
    simd::{Bits, GROUP, Grouped, prefetch_next, step::StepLanes},
};

/// For each of a block's players, the tick at which it is due, if any. Ticks wrap at 32 bits.
#[derive(Debug, Default)]
pub(crate) struct TimeAlarms {
    deadlines: Grouped<u32>,
    armed: Mask,
}

impl TimeAlarms {
    /// Sets an alarm for `ticks` from `now`, or clears it for [`NEVER`]. One that is too far off for 32 bits rings early.
    #[inline]
    pub fn set(&mut self, index: usize, now: u64, ticks: u64, groups: usize) {
        self.armed.set(index, ticks != NEVER);
        if ticks != NEVER {
            self.deadlines.cover(groups, 0);
            self.deadlines[index] = (now as u32).wrapping_add(ticks.min(u32::MAX.into()) as u32);
        }
    }

    /// The lanes of a group that have an alarm.
    #[inline(always)]
    pub fn armed(&self, group: usize) -> u64 {
        self.armed.lanes(group)
    }

    /// The ticks from `now` until an alarm rings.
    #[inline(always)]
    pub fn ticks_left(&self, index: usize, now: u64) -> u64 {
        if self.armed.has(index) { self.deadlines[index].wrapping_sub(now as u32).into() } else { NEVER }
    }

    /// Adds to `due` the players whose alarms ring within `ticks` from `now`.
    #[inline(always)]
    pub fn ring<L: StepLanes>(&self, lanes: L, now: u64, ticks: u32, due: &mut Mask) {
        for group in Bits(self.armed.groups()) {
            let deadlines = self.deadlines.group(group);
            prefetch_next(deadlines);
            let within = lanes.lanes_where(|lane| deadlines[lane].wrapping_sub(now as u32) <= ticks);
            due.add_lanes(group, within & self.armed.lanes(group));
        }
    }

    #[inline(always)]
    pub fn prefetch(&self, index: usize) {
        self.deadlines.prefetch(index);
    }

    pub fn copy_from(&mut self, other: &TimeAlarms) {
        self.deadlines.copy_from(&other.deadlines);
        self.armed.clone_from(&other.armed);
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.deadlines)
    }
}

/// For each lane of one layer, the [`Travel`] after which it is due. A lane without one has an infinite distance.
///
/// Distances are too long for an `i32`, so they count down as `f32`s. Each step shrinks them by more than its rounding
/// errors can add, so an alarm may ring a little early, and never late.
#[derive(Debug, Default)]
pub(crate) struct TravelAlarms {
    distances: Grouped<f32>,
    leads: Grouped<f32>,
}

const SHRINK: f32 = 1.0 - 1.0 / (1 << 20) as f32;

/// What is left of `distance` after a step of `ticks`, and whether the alarm has rung by then.
#[inline(always)]
fn count_down(distance: f32, lead: f32, rate: i32, ticks: f32) -> (f32, bool) {
    let left = distance * SHRINK - rate as f32 * ticks;
    (left, left <= rate as f32 * lead)
}

impl TravelAlarms {
    #[inline]
    pub fn set(&mut self, index: usize, travel: Option<Travel>, groups: usize) {
        self.distances.put(index, travel.map_or(f32::INFINITY, |travel| travel.distance as f32), f32::INFINITY, groups);
        self.leads.put(index, travel.map_or(0.0, |travel| travel.lead as f32), 0.0, groups);
    }

    /// The distance that an alarm has left.
    pub fn distance(&self, index: usize) -> f32 {
        self.distances.get_or(index, f32::INFINITY)
    }

    #[inline]
    pub fn rings_within(&self, index: usize, rate: i32, ticks: u32) -> bool {
        count_down(self.distance(index), self.leads.get_or(index, 0.0), rate, ticks as f32).1
    }

    /// Counts down a group that has an alarm by a step of `ticks`, and gives the lanes whose alarms ring.
    #[inline(always)]
    pub fn ring<L: StepLanes>(&mut self, lanes: L, group: usize, rates: &[i32; GROUP], ticks: u32) -> u64 {
        let distances = self.distances.group_mut(group);
        let leads = self.leads.group_or(group, &[0.0; GROUP]);
        prefetch_next(distances);
        prefetch_next(leads);
        let mut rung = [0; GROUP];
        for lane in 0..GROUP {
            let (left, rings) = count_down(distances[lane], leads[lane], rates[lane], ticks as f32);
            distances[lane] = left;
            rung[lane] = -i32::from(rings);
        }
        lanes.signs(&rung)
    }

    #[inline(always)]
    pub fn prefetch(&self, index: usize) {
        self.distances.prefetch(index);
        self.leads.prefetch(index);
    }

    pub fn copy_from(&mut self, other: &TravelAlarms) {
        self.distances.copy_from(&other.distances);
        self.leads.copy_from(&other.leads);
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.distances) + size_of_val(&*self.leads)
    }
}
