//! A running clock, and the short loop that carries many of them across their markers.
//!
//! This is where a step spends its time. A clock and a stop each hold one half of the record that they make, laid out as
//! the record has it, so a crossing is two copies, one division and no branch that depends on the data.

use super::{
    Record,
    catalog::{CURSOR_SHIFT, Stop},
    record::What,
};
use crate::simd::prefetch;
use bytemuck::{Pod, Zeroable, cast_mut, cast_ref};

/// How many players ahead the loop fetches clocks.
const LOOK_AHEAD: usize = 16;

/// All that crossing a marker reads and writes. Crossings are scattered, so this is one half of one cache line rather
/// than six columns.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C, align(32))]
pub(super) struct Clock {
    /// The next stop, above the flags.
    pub cursor: u32,
    pub generation: u32,
    pub tag: u64,
    /// How far past the next stop the playhead will be at its due tick.
    pub over: u32,
    /// 0 while the clock is parked. A plain player then keeps its distance along the lap in `cursor` and `over`.
    pub rate: u32,
    /// Counted in the direction of travel.
    pub laps: i64,
}

impl Clock {
    pub const MIRRORED: u32 = What::MIRRORED as u32;
    /// The player hears nothing.
    pub const DEAF: u32 = Stop::SILENT as u32;
    /// The player hears some things.
    pub const FILTERED: u32 = 1 << 2;
    pub const REVERSED: u32 = 1 << 3;
    /// The player is plain and never finishes, so a change of speed concerns only the clock.
    pub const ENDLESS: u32 = 1 << 4;

    #[inline]
    pub fn is_live(&self) -> bool {
        self.generation & 1 == 1
    }

    /// The distance to the next stop, when that is due in `ticks`.
    #[inline]
    pub fn left(&self, ticks: u32) -> u32 {
        ticks.wrapping_mul(self.rate).wrapping_sub(self.over)
    }

    /// Heads for a stop that is `left` away at `rate`, and gives the ticks until it is due.
    #[inline]
    pub fn aim(&mut self, left: u32, rate: u32) -> u32 {
        let ticks = (left + rate - 1) / rate;
        (self.rate, self.over) = (rate, ticks * rate - left);
        ticks
    }

    /// Writes the record of arriving at `stop`.
    #[inline(always)]
    fn write(&self, stop: &Stop, slot: u32, tick: u32, record: &mut Record) {
        let halves: &mut [[u8; 16]; 2] = cast_mut(record);
        *halves = [cast_ref::<_, [[u8; 16]; 2]>(self)[0], cast_ref::<_, [[u8; 16]; 2]>(stop)[0]];
        (record.player.slot, record.tick) = (slot, tick);
        record.what.flags = stop.what.flags | (self.cursor & Clock::MIRRORED) as u8;
    }

    /// From the tick on which it crosses `stop`: the ticks until the next is due, and how far past that it will be.
    #[inline(always)]
    fn after(&self, stop: &Stop) -> (u32, u32) {
        // The gap may be less than the overshoot, but never by a whole tick's worth.
        let padded = stop.gap + (self.rate - 1 - self.over);
        (padded / self.rate, self.rate - 1 - padded % self.rate)
    }

    #[inline(always)]
    fn pass(&mut self, stop: &Stop, over: u32) {
        (self.cursor, self.over) = (self.cursor.wrapping_add(stop.step), over);
        self.laps = self.laps.wrapping_add(stop.laps.into());
    }
}

/// One block's clocks in one step.
pub(super) struct Clockwork<'a> {
    pub clocks: &'a mut [Clock],
    pub deadlines: &'a mut [u32],
    pub stops: &'a [Stop],
    pub first_slot: u32,
    pub now: u32,
    pub ticks: u32,
}

impl Clockwork<'_> {
    /// Crosses the markers of the players at `due`, up to the first that goes a whole lap and so may have to fold. Gives
    /// those that are left. `hears` decides for players that hear only some things.
    pub fn run<'h>(
        &mut self,
        mut due: &'h [u16],
        out: &mut Vec<Record>,
        hears: impl Fn(usize, &What) -> bool,
    ) -> &'h [u16] {
        due.iter().take(LOOK_AHEAD).for_each(|&index| prefetch(self.clocks, index.into()));
        // From here on `out` has a blank record past `filled` for each player that is still due.
        let (start, mut filled, mut flags) = (out.len(), out.len(), 0);
        out.resize(filled + due.len(), Record::zeroed());
        loop {
            let done = self.cross_single(due, &mut out[filled..], &mut flags);
            (due, filled) = (&due[done..], filled + done);
            let Some((&index, rest)) = due.split_first() else { break };
            let add = |record, more_flags| {
                if out.len() == filled + rest.len() {
                    out.push(Record::zeroed());
                }
                (out[filled], filled, flags) = (record, filled + 1, flags | more_flags);
            };
            if !self.cross_any(index.into(), add) {
                break;
            }
            due = rest;
        }
        out.truncate(filled);
        if flags & (Clock::DEAF | Clock::FILTERED) != 0 {
            let unheard = out.extract_if(start.., |record| {
                let index = (record.player.slot - self.first_slot) as usize;
                let cursor = self.clocks[index].cursor;
                let filtered = || cursor & Clock::FILTERED != 0 && !hears(index, &record.what);
                record.what.kind == Stop::NO_KIND || cursor & Clock::DEAF != 0 || filtered()
            });
            unheard.for_each(drop);
        }
        due
    }

    /// Handles the players at `due` for as long as each is running and crosses just one marker, and gives how many that
    /// was. Each gets a record, heard or not, so that no store's address has to wait for a load. `flags` gathers theirs.
    #[inline(never)]
    fn cross_single(&mut self, due: &[u16], out: &mut [Record], flags: &mut u32) -> usize {
        let Clockwork { stops, first_slot, now, ticks, .. } = *self;
        let (deadlines, clocks) = (&mut self.deadlines[..self.clocks.len()], &mut *self.clocks);
        let (mut done, mut gathered) = (0, *flags);
        for (&index, record) in due.iter().zip(out) {
            if let Some(&ahead) = due.get(done + LOOK_AHEAD) {
                prefetch(clocks, ahead.into());
            }
            let (clock, deadline) = (&mut clocks[usize::from(index)], &mut deadlines[usize::from(index)]);
            if clock.rate == 0 {
                break;
            }
            let (stop, tick) = (&stops[(clock.cursor >> CURSOR_SHIFT) as usize], deadline.wrapping_sub(now));
            let (wait, over) = clock.after(stop);
            if wait <= ticks - tick {
                break;
            }
            clock.write(stop, first_slot + u32::from(index), tick, record);
            gathered |= clock.cursor | u32::from(stop.silent);
            clock.pass(stop, over);
            (*deadline, done) = (deadline.wrapping_add(wait), done + 1);
        }
        *flags = gathered;
        done
    }

    /// Handles any one player that goes less than a lap, and says whether it was such a one.
    #[inline]
    fn cross_any(&mut self, index: usize, mut add: impl FnMut(Record, u32)) -> bool {
        let (clock, deadline) = (&mut self.clocks[index], &mut self.deadlines[index]);
        if clock.rate == 0 {
            *deadline = self.now.wrapping_add(self.ticks).wrapping_sub(1);
            return true;
        }
        let stop = |clock: &Clock| &self.stops[(clock.cursor >> CURSOR_SHIFT) as usize];
        if u64::from(clock.rate) * u64::from(self.ticks) >= u64::from(stop(clock).lap_floor) << Stop::LAP_SHIFT {
            return false;
        }
        let mut tick = u64::from(deadline.wrapping_sub(self.now));
        while tick <= self.ticks.into() {
            let (stop, mut record) = (stop(clock), Record::zeroed());
            clock.write(stop, self.first_slot + index as u32, tick as u32, &mut record);
            add(record, clock.cursor | u32::from(stop.silent));
            let (wait, over) = clock.after(stop);
            clock.pass(stop, over);
            tick += u64::from(wait);
        }
        *deadline = self.now.wrapping_add(tick as u32);
        true
    }
}
