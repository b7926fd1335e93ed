//! A running clock, and the loop that carries many of them across their markers, four at a time.
//!
//! This is where a step spends its time. A clock and a stop are each two vectors of four words. The first vectors are the
//! two halves of the record that they make, so it is written by copying. The second ones are turned across the lanes for
//! the arithmetic. Wider vectors gain nothing here, because the loads and stores are scattered whatever the width.

use super::{
    Record,
    catalog::{CURSOR_SHIFT, Stop},
    record::What,
};
use crate::{Simd, simd::prefetch};
use bytemuck::{Pod, Zeroable, cast, cast_mut, cast_ref};
use wide::{f32x4, i32x4};

/// How many players ahead the loop fetches clocks.
const LOOK_AHEAD: usize = 12;

/// All that crossing a marker reads and writes. Crossings are scattered, so this is one half of one cache line rather
/// than six columns.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C, align(32))]
pub(super) struct Clock {
    laps_high: u32,
    pub generation: u32,
    pub tag: u64,
    /// One less than the distance to the next stop, modulo `rate`. With its due tick that gives the exact position.
    slack: u32,
    /// 0 while the clock is parked.
    pub rate: u32,
    laps_low: u32,
    /// The next stop, above the flags.
    pub cursor: u32,
}

impl Clock {
    pub const MIRRORED: u32 = What::MIRRORED as u32;
    /// The player hears nothing.
    pub const DEAF: u32 = Stop::SILENT;
    /// The player hears some things.
    pub const FILTERED: u32 = 1 << 2;
    pub const REVERSED: u32 = 1 << 3;
    /// The player is plain and never finishes, so a change of speed concerns only the clock.
    pub const ENDLESS: u32 = 1 << 4;

    pub fn new(generation: u32, tag: u64) -> Clock {
        Clock { generation, tag, ..Clock::default() }
    }

    #[inline]
    pub fn is_live(&self) -> bool {
        self.generation & 1 == 1
    }

    /// A running clock counts these in its direction of travel.
    #[inline]
    pub fn laps(&self) -> i64 {
        i64::from(self.laps_high) << 32 | i64::from(self.laps_low)
    }

    #[inline]
    pub fn set_laps(&mut self, laps: i64) {
        (self.laps_high, self.laps_low) = ((laps >> 32) as u32, laps as u32);
    }

    /// Stops the clock, and keeps a distance along a lap in the room that this frees.
    #[inline]
    pub fn park(&mut self, along: i64) {
        (self.cursor, self.slack, self.rate) = ((along >> 32) as u32, along as u32, 0);
    }

    #[inline]
    pub fn parked_at(&self) -> i64 {
        i64::from(self.cursor) << 32 | i64::from(self.slack)
    }

    /// The distance to the next stop, when that is due in `ticks`.
    #[inline]
    pub fn left(&self, ticks: u32) -> u32 {
        (ticks - 1) * self.rate + self.slack + 1
    }

    /// Heads for a stop that is `left` away at `rate`, and gives the ticks until it is due.
    #[inline]
    pub fn aim(&mut self, left: u32, rate: u32) -> u32 {
        (self.rate, self.slack) = (rate, (left - 1) % rate);
        (left - 1) / rate + 1
    }

    /// The record of arriving at `stop`.
    #[inline(always)]
    fn record(&self, stop: &Stop, slot: u32, tick: u32) -> Record {
        let ([who, state], [what, _]) = (*halves(self), *halves(stop));
        let mirrored = state & i32x4::from([0, 0, 0, Clock::MIRRORED as i32]);
        let led_by =
            |first: u32, half: i32x4| half & i32x4::from([0, -1, -1, -1]) | i32x4::from([first as i32, 0, 0, 0]);
        cast([led_by(slot, who), led_by(tick, what | mirrored)])
    }
}

#[inline(always)]
fn halves<T: Pod>(value: &T) -> &[i32x4; 2] {
    cast_ref(value)
}

/// One block's clocks in one step.
pub(super) struct Clockwork<'a> {
    pub clocks: &'a mut [Clock],
    pub deadlines: &'a mut [u32],
    pub stops: &'a [Stop],
    pub simd: Simd,
    pub first_slot: u32,
    pub now: u32,
    pub ticks: u32,
}

impl Clockwork<'_> {
    /// Crosses the markers of the players at `due`, up to the first that goes about a lap and so may have to fold. Gives
    /// those that are left. `hears` decides for players that hear only some things.
    pub fn run<'h>(
        &mut self,
        due: &'h [u16],
        out: &mut Vec<Record>,
        hears: impl Fn(usize, &What) -> bool,
    ) -> &'h [u16] {
        let start = out.len();
        let (done, flags) = self.simd.enter_narrow(
            #[inline(always)]
            || self.cross(due, out),
        );
        if flags & (Clock::DEAF | Clock::FILTERED) != 0 {
            let unheard = out.extract_if(start.., |record| {
                let index = (record.player.slot - self.first_slot) as usize;
                let cursor = self.clocks[index].cursor;
                let filtered = || cursor & Clock::FILTERED != 0 && !hears(index, &record.what);
                record.what.kind == Stop::NO_KIND || cursor & Clock::DEAF != 0 || filtered()
            });
            unheard.for_each(drop);
        }
        &due[done..]
    }

    /// Gives how many players it handled, and the flags of all their cursors and stops. Every crossing gets a record,
    /// heard or not.
    #[inline(always)]
    fn cross(&mut self, due: &[u16], out: &mut Vec<Record>) -> (usize, u32) {
        due.iter().take(LOOK_AHEAD).for_each(|&index| prefetch(self.clocks, index.into()));
        let (mut done, mut flags, mut lane_flags) = (0, 0, i32x4::ZERO);
        while let Some(&index) = due.get(done) {
            if let Some(ahead) = due.get(done + LOOK_AHEAD..done + LOOK_AHEAD + 4) {
                ahead.iter().for_each(|&index| prefetch(self.clocks, index.into()));
            }
            if let Some(four) = due[done..].first_chunk::<4>().map(|four| four.map(usize::from))
                && let Some((records, again)) = self.cross_four(four, &mut lane_flags)
            {
                if again {
                    flags |= self.cross_again(four, records, out);
                } else {
                    out.extend(records);
                }
                done += 4;
            } else if let Some(more_flags) = self.cross_alone(index.into(), out) {
                (done, flags) = (done + 1, flags | more_flags);
            } else {
                break;
            }
        }
        (done, lane_flags.to_array().into_iter().fold(flags, |all, flags| all | flags as u32))
    }

    /// Takes four players across one marker each, unless one of them needs more care. Gives their records, and whether any
    /// is due again.
    #[inline(always)]
    fn cross_four(&mut self, indices: [usize; 4], flags: &mut i32x4) -> Option<([Record; 4], bool)> {
        let Clockwork { stops, first_slot, now, ticks, .. } = *self;
        let (deadlines, clocks) = (&mut self.deadlines[..self.clocks.len()], &mut *self.clocks);
        let (mut states, mut steps, mut offsets) = ([i32x4::ZERO; 4], [i32x4::ZERO; 4], [0; 4]);
        let mut records = [Record::zeroed(); 4];
        for lane in 0..4 {
            let clock = &clocks[indices[lane]];
            let stop = stops.get((clock.cursor >> CURSOR_SHIFT) as usize)?;
            offsets[lane] = deadlines[indices[lane]].wrapping_sub(now);
            (states[lane], steps[lane]) = (halves(clock)[1], halves(stop)[1]);
            records[lane] = clock.record(stop, first_slot + indices[lane] as u32, offsets[lane]);
        }
        let ([slack, rate, laps, cursor], [gap, short_lap, more, step]) =
            (i32x4::transpose(states), i32x4::transpose(steps));
        // A float quotient is off by at most one, except at a crawl. The remainder shows both.
        let (distance, float_rate) = (gap + slack, f32x4::from_i32x4(rate));
        let wait = (f32x4::from_i32x4(distance) / float_rate).fast_round_int();
        let slack = distance - wait * rate;
        let over: i32x4 = slack >> 31;
        let (wait, slack) = (wait + over, slack + (over & rate));
        let exact = rate.simd_gt(slack) & slack.simd_gt(i32x4::splat(-1));
        let within_lap: i32x4 = cast((float_rate * f32x4::splat(ticks as f32)).simd_lt(cast::<_, f32x4>(short_lap)));
        // At -1 the low word of the laps may carry.
        if !(exact & within_lap & !laps.simd_eq(i32x4::splat(-1))).all() {
            return None;
        }
        *flags |= cursor | (more & i32x4::splat(Stop::SILENT as i32));
        let states = i32x4::transpose([slack, rate, laps + (more & i32x4::splat(Stop::LAST as i32)), cursor + step]);
        let next = cast::<_, i32x4>(offsets) + wait;
        let next_deadlines: [u32; 4] = cast(next + i32x4::splat(now as i32));
        for lane in 0..4 {
            cast_mut::<_, [i32x4; 2]>(&mut clocks[indices[lane]])[1] = states[lane];
            deadlines[indices[lane]] = next_deadlines[lane];
        }
        Some((records, !next.simd_gt(i32x4::splat(ticks as i32)).all()))
    }

    /// Adds the `firsts` of four players, each followed by its further records, and gives the flags that it meets.
    #[inline(always)]
    fn cross_again(&mut self, indices: [usize; 4], firsts: [Record; 4], out: &mut Vec<Record>) -> u32 {
        let mut flags = 0;
        for lane in 0..4 {
            out.push(firsts[lane]);
            if self.deadlines[indices[lane]].wrapping_sub(self.now) <= self.ticks {
                flags |= self.cross_all(indices[lane], out);
            }
        }
        flags
    }

    /// Handles one player, unless it goes about a lap, and gives the flags that it meets.
    fn cross_alone(&mut self, index: usize, out: &mut Vec<Record>) -> Option<u32> {
        let clock = &self.clocks[index];
        if clock.rate == 0 {
            self.deadlines[index] = self.now.wrapping_add(self.ticks).wrapping_sub(1);
            return Some(0);
        }
        let short_lap = self.stops[(clock.cursor >> CURSOR_SHIFT) as usize].short_lap;
        (clock.rate as f32 * (self.ticks as f32) < short_lap).then(|| self.cross_all(index, out))
    }

    /// Takes one running clock across every marker that is due, and gives the flags that it meets.
    #[inline(never)]
    fn cross_all(&mut self, index: usize, out: &mut Vec<Record>) -> u32 {
        let (clock, deadline, mut flags) = (&mut self.clocks[index], &mut self.deadlines[index], 0);
        while deadline.wrapping_sub(self.now) <= self.ticks {
            let stop = &self.stops[(clock.cursor >> CURSOR_SHIFT) as usize];
            out.push(clock.record(stop, self.first_slot + index as u32, deadline.wrapping_sub(self.now)));
            flags |= clock.cursor | stop.more & Stop::SILENT;
            let distance = stop.gap + clock.slack;
            (clock.cursor, clock.slack) = (clock.cursor.wrapping_add(stop.step), distance % clock.rate);
            clock.set_laps(clock.laps().wrapping_add((stop.more & Stop::LAST).into()));
            *deadline = deadline.wrapping_add(distance / clock.rate);
        }
        flags
    }
}
