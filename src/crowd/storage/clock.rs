//! A running clock, and the loop that carries many of them across their markers.
//!
//! This is where a step spends its time. A clock and a stop are each two vectors of four words, and their first vectors are
//! the two halves of the record that they make, so it is written by copying. The arithmetic is one division. Doing that for
//! several players at once gains nothing, because the loads and stores are scattered whatever the width.

use super::catalog::{CURSOR_SHIFT, MarkerEntry};
use crate::{
    Simd,
    crowd::events::record::{Record, RecordBody},
    simd::{extend_while, prefetch},
};
use bytemuck::{Pod, Zeroable, cast, cast_mut, cast_ref};
use wide::{i32x4, i64x2};

/// How many players ahead the loop fetches clocks.
const LOOK_AHEAD: usize = 16;

/// All that crossing a marker reads and writes. Crossings are scattered, so this is one half of one cache line rather
/// than six columns.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C, align(32))]
pub(crate) struct Clock {
    /// One less than the distance to the next stop, modulo `rate`. With its due tick that gives the exact position.
    slack: u32,
    pub generation: u32,
    pub tag: u64,
    /// A running clock counts these in its direction of travel.
    pub laps: i64,
    /// 0 while the clock is parked.
    pub rate: u32,
    /// The next stop, above the flags.
    pub cursor: u32,
}

impl Clock {
    pub const MIRRORED: u32 = RecordBody::MIRRORED as u32;
    /// The player hears nothing.
    pub const MUTED: u32 = MarkerEntry::SILENT;
    /// The player hears some things.
    pub const FILTERED: u32 = 1 << 2;
    /// The player is plain, so its pose follows from the clock alone.
    pub const PLAIN: u32 = 1 << 3;

    pub fn new(generation: u32, tag: u64) -> Clock {
        Clock { generation, tag, ..Clock::default() }
    }

    #[inline]
    pub fn is_live(&self) -> bool {
        self.generation & 1 == 1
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

    /// The record of arriving at `stop`. The first words of `slot` and `tick` count, and the others must be 0.
    #[inline(always)]
    fn record(&self, stop: &MarkerEntry, slot: i32x4, tick: i32x4) -> Record {
        let ([who, state], [what, _]) = (*halves(self), *halves(stop));
        let (rest, mirrored) = (i32x4::from([0, -1, -1, -1]), i32x4::from([0, 0, 0, Clock::MIRRORED as i32]));
        cast([who & rest | slot, what & rest | tick | state & mirrored])
    }

    /// The ticks from `stop` to the one after it, and the slack there.
    #[inline(always)]
    fn leg_after(&self, stop: &MarkerEntry) -> (u32, u32) {
        ((stop.gap + self.slack) / self.rate, (stop.gap + self.slack) % self.rate)
    }

    #[inline(always)]
    fn pass(&mut self, stop: &MarkerEntry, slack: u32) {
        // One addition counts the lap and moves the cursor.
        let moves = halves(stop)[1] & i32x4::from([MarkerEntry::LAST as i32, 0, 0, -1]);
        let state: &mut i64x2 = &mut cast_mut::<_, [i64x2; 2]>(self)[1];
        *state += cast::<_, i64x2>(moves);
        self.slack = slack;
    }
}

#[inline(always)]
fn first_word(word: u32) -> i32x4 {
    i32x4::from([word as i32, 0, 0, 0])
}

#[inline(always)]
fn halves<T: Pod>(value: &T) -> &[i32x4; 2] {
    cast_ref(value)
}

/// One block's clocks in one step.
pub(crate) struct Clockwork<'a> {
    pub clocks: &'a mut [Clock],
    pub deadlines: &'a mut [u32],
    pub stops: &'a [MarkerEntry],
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
        hears: impl Fn(usize, &RecordBody) -> bool,
    ) -> &'h [u16] {
        let start = out.len();
        let (left, flags) = self.simd.enter_narrow(
            #[inline(always)]
            || self.cross(due, out),
        );
        if flags & (Clock::MUTED | Clock::FILTERED) != 0 {
            let unheard = out.extract_if(start.., |record| {
                let index = (record.player.slot - self.first_slot) as usize;
                let cursor = self.clocks[index].cursor;
                let filtered = || cursor & Clock::FILTERED != 0 && !hears(index, &record.what);
                record.what.kind == MarkerEntry::NO_KIND || cursor & Clock::MUTED != 0 || filtered()
            });
            unheard.for_each(drop);
        }
        left
    }

    /// Gives the players that are left, and the flags of the cursors and stops of the others. Every crossing gets a record,
    /// heard or not.
    #[inline(always)]
    fn cross<'h>(&mut self, mut due: &'h [u16], out: &mut Vec<Record>) -> (&'h [u16], u32) {
        due.iter().take(LOOK_AHEAD).for_each(|&index| prefetch(self.clocks, index.into()));
        let mut flags = 0;
        while !due.is_empty() {
            let (most, (done, more_flags)) = match due.len().saturating_sub(LOOK_AHEAD) {
                0 => (due.len(), self.cross_once::<0>(due, out)),
                most => (most, self.cross_once::<LOOK_AHEAD>(due, out)),
            };
            (due, flags) = (&due[done..], flags | more_flags);
            if done < most {
                let Some(more_flags) = self.cross_all(due[0].into(), out) else { break };
                (due, flags) = (&due[1..], flags | more_flags);
            }
        }
        (due, flags)
    }

    /// Takes each of `due` but the last `AHEAD` across one marker, up to the first that needs more than that, and fetches
    /// the clock that far on. Gives how many it handled, and the flags that it meets.
    ///
    /// It needs all of x86's registers, so what it can is kept in vectors.
    #[inline(always)]
    fn cross_once<const AHEAD: usize>(&mut self, due: &[u16], out: &mut Vec<Record>) -> (usize, u32) {
        let (deadlines, clocks, stops) = (&mut self.deadlines[..self.clocks.len()], &mut *self.clocks, self.stops);
        let (first_slot, now, end) =
            (first_word(self.first_slot), first_word(self.now), self.now.wrapping_add(self.ticks));
        let (due, ahead) = (&due[..due.len() - AHEAD], &due[AHEAD..]);
        let (mut cursors, mut mores) = (i32x4::ZERO, i32x4::ZERO);
        let done = extend_while(
            out,
            due.len(),
            #[inline(always)]
            |at| {
                if AHEAD > 0 {
                    prefetch(clocks, ahead[at].into());
                }
                let index = usize::from(due[at]);
                let (clock, deadline) = (clocks.get_mut(index).filter(|clock| clock.rate != 0)?, &mut deadlines[index]);
                let stop = stops.get((clock.cursor >> CURSOR_SHIFT) as usize)?;
                let (wait, slack) = clock.leg_after(stop);
                if wait <= end.wrapping_sub(*deadline) {
                    return None;
                }
                let record = clock.record(stop, first_word(index as u32) + first_slot, first_word(*deadline) - now);
                (cursors, mores) = (cursors | halves(clock)[1], mores | halves(stop)[1]);
                clock.pass(stop, slack);
                *deadline = deadline.wrapping_add(wait);
                Some(record)
            },
        );
        (done, cursors.to_array()[3] as u32 | mores.to_array()[0] as u32 & MarkerEntry::SILENT)
    }

    /// Takes one player across every marker that is due, unless it goes about a lap, and gives the flags that it meets.
    #[inline(never)]
    fn cross_all(&mut self, index: usize, out: &mut Vec<Record>) -> Option<u32> {
        let (clock, deadline, mut flags) = (&mut self.clocks[index], &mut self.deadlines[index], 0);
        if clock.rate == 0 {
            *deadline = self.now.wrapping_add(self.ticks).wrapping_sub(1);
            return Some(0);
        } else if clock.rate as f32 * self.ticks as f32 >= self.stops[(clock.cursor >> CURSOR_SHIFT) as usize].short_lap
        {
            return None;
        }
        let (slot, mut tick) = (first_word(self.first_slot + index as u32), u64::from(deadline.wrapping_sub(self.now)));
        while tick <= self.ticks.into() {
            let stop = &self.stops[(clock.cursor >> CURSOR_SHIFT) as usize];
            let (wait, slack) = clock.leg_after(stop);
            out.push(clock.record(stop, slot, first_word(tick as u32)));
            flags |= clock.cursor | stop.more & MarkerEntry::SILENT;
            clock.pass(stop, slack);
            tick += u64::from(wait);
        }
        *deadline = self.now.wrapping_add(tick as u32);
        Some(flags)
    }
}
