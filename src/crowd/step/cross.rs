//! Carries the playheads that have arrived at a marker across it, and writes their records.
//!
//! This is where an unsteered step spends its time. A [`Clock`] and a [`MarkerEntry`] are each two vectors of four words.
//! Their first vectors are the two halves of the record that they make, so that is written by copying, and adding the
//! marker's second vector to the clock's counts the lap and moves the cursor. All that is left is one division, for the
//! record's tick. Doing several players at once gains nothing, because the loads and stores are scattered whatever the
//! width.

use super::{
    frame::Frame,
    lookup::{Lookup, with_table},
};
use crate::{
    asset::{
        clip::ring::Mark,
        step::markers::{CURSOR_SHIFT, MarkerEntry},
    },
    crowd::{
        events::record::{Kind, Record, RecordBody},
        storage::{
            block::Block,
            catalog::Catalog,
            clock::Clock,
            layer_columns::{LayerColumns, roots::Upkeep},
        },
    },
    simd::{
        extend_while, prefetch,
        step::{Hits, StepLanes},
    },
};
use bytemuck::{Pod, cast, cast_mut, cast_ref};
use std::mem::offset_of;
use wide::{i32x4, i64x2};

/// How many players ahead the loop fetches clocks.
const LOOK_AHEAD: usize = Hits::PADDING;

// The layouts that this file depends on.
const _: () = {
    assert!(offset_of!(Record, player) == 0 && offset_of!(Clock, generation) == 4);
    assert!(offset_of!(Record, tag) == offset_of!(Clock, tag));
    assert!(offset_of!(Record, tick) == 16 && offset_of!(Record, body) == 20);
    assert!(4 + offset_of!(RecordBody, model) == offset_of!(MarkerEntry, model));
    assert!(4 + offset_of!(RecordBody, detail) == offset_of!(MarkerEntry, event));
    assert!(4 + offset_of!(RecordBody, flags) == offset_of!(MarkerEntry, flags));
    assert!(4 + offset_of!(RecordBody, kind) == offset_of!(MarkerEntry, kind));
    assert!(4 + offset_of!(RecordBody, owner) == offset_of!(MarkerEntry, clip));
    assert!(offset_of!(Clock, laps) == offset_of!(MarkerEntry, more));
    assert!(offset_of!(Clock, cursor) == offset_of!(MarkerEntry, step));
    assert!(MarkerEntry::BACKWARD == RecordBody::BACKWARD && MarkerEntry::SILENT == Clock::MUTED);
    assert!(Mark::Point as u8 == Kind::Event as u8 && Mark::Begin as u8 == Kind::Begin as u8);
    assert!(Mark::End as u8 == Kind::End as u8 && Mark::Seam as u8 == Kind::Looped as u8);
    assert!(Mark::Turn as u8 == Kind::Turned as u8);
};

/// Crosses the markers of the players that are `due` on one layer, and adds their records to `out`. None goes a whole lap.
#[inline]
pub(super) fn cross<L: StepLanes>(
    lanes: L,
    frame: Frame<'_>,
    block: &mut Block,
    layer: usize,
    first_slot: u32,
    due: &mut Hits,
    out: &mut Vec<Record>,
) {
    let start = out.len();
    let lookup = Lookup::new(frame.catalog, block);
    let LayerColumns { clocks, left, rates, roots, .. } = &mut block.layers[layer];
    let met = lanes.run(
        #[inline(always)]
        || {
            with_table!(lookup, markers.entries, markers_of => {
                let met = Crossings { clocks, left, rates, markers_of, first_slot, ticks: frame.ticks }.run(due.padded(), out);
                roots.upkeep = if roots.upkeep == Upkeep::Wanted { Upkeep::Current } else { Upkeep::Lapsed };
                if roots.upkeep == Upkeep::Current && !roots.marker_lows.is_empty() {
                    for index in due.indices() {
                        let marker = &markers_of(clocks[index].model)[(clocks[index].cursor >> CURSOR_SHIFT) as usize];
                        roots.set_marker(index, marker.at(), clocks.groups());
                    }
                }
                met
            })
        },
    );
    if met & (Clock::MUTED | Clock::FILTERED) != 0 {
        let unheard = |record: &mut Record| {
            let index = (record.player.slot - first_slot) as usize;
            let cursor = block.layers[layer].clocks[index].cursor;
            record.body.kind == Mark::Silent as u8
                || cursor & Clock::MUTED != 0
                || (cursor & Clock::FILTERED != 0 && !hears(frame.catalog, block, index, record))
        };
        out.extract_if(start.., unheard).for_each(drop);
    }
}

/// Whether the listener of the player at `index` lets a marker's record through.
fn hears(catalog: &Catalog, block: &Block, index: usize, record: &Record) -> bool {
    let entry = catalog.entry(block.models[index]);
    let filter = entry.filter(block.listener(index));
    match record.event_index() {
        Some(event) => filter.hears_event(entry.model.tables().clip(record.body.owner).1.first_event + event),
        None => filter.hears_kind(record.kind()),
    }
}

/// One layer of one block in one step.
struct Crossings<'a, F> {
    clocks: &'a mut [Clock],
    /// After counting down. The complement of a negative one is how far the playhead has gone past its marker.
    left: &'a mut [i32],
    rates: &'a [i32],
    /// Gives the markers of the model at an index.
    markers_of: F,
    first_slot: u32,
    ticks: u32,
}

impl<'t, F: Fn(u16) -> &'t [MarkerEntry] + Copy> Crossings<'_, F> {
    /// Gives every crossing a record, heard or not. Returns the bits of all the cursors that it met, and
    /// [`Clock::MUTED`] too if it met a silent marker. `due` is [padded](Hits::padded).
    #[inline(always)]
    fn run(&mut self, mut due: &[u16], out: &mut Vec<Record>) -> u32 {
        for &index in &due[..LOOK_AHEAD] {
            prefetch(self.clocks, index.into());
        }
        let mut met = 0;
        while due.len() > LOOK_AHEAD {
            due = &due[self.cross_one_each(due, out, &mut met)..];
            if due.len() > LOOK_AHEAD {
                met |= self.cross_all(due[0].into(), out);
                due = &due[1..];
            }
        }
        met
    }

    /// Takes each of `due` but its padding across one marker, up to the first that has more to cross. Gives how many it
    /// handled.
    ///
    /// It needs all of x86's registers, so what it can is kept in vectors.
    #[inline(always)]
    fn cross_one_each(&mut self, due: &[u16], out: &mut Vec<Record>, met: &mut u32) -> usize {
        let clocks = &mut *self.clocks;
        let left = &mut self.left[..clocks.len()];
        let rates = &self.rates[..clocks.len()];
        let markers_of = self.markers_of;
        let first_slot = first_word(self.first_slot);
        let ticks = first_word(self.ticks);
        let ahead = &due[LOOK_AHEAD..];
        let due = &due[..ahead.len()];
        let mut cursors = i32x4::ZERO;
        let mut mores = i32x4::ZERO;
        let done = extend_while(
            out,
            due.len(),
            #[inline(always)]
            |at| {
                prefetch(clocks, ahead[at].into());
                let index = usize::from(due[at]);
                let clock = clocks.get_mut(index)?;
                let marker = markers_of(clock.model).get((clock.cursor >> CURSOR_SHIFT) as usize)?;
                let next_left = left[index] + marker.gap;
                if next_left < 0 {
                    return None;
                }
                let ticks_past = (!left[index] as u32).checked_div(rates[index] as u32)?;
                let record =
                    record(clock, marker, first_word(index as u32) + first_slot, ticks - first_word(ticks_past));
                cursors |= vectors(clock)[1];
                mores |= vectors(marker)[1];
                pass(clock, marker);
                left[index] = next_left;
                Some(record)
            },
        );
        *met |= cursors.to_array()[3] as u32 | mores.to_array()[0] as u32 & MarkerEntry::SILENT;
        done
    }

    /// Takes one player across every marker that it has arrived at, and gives the bits that [`Crossings::run`] does.
    #[inline(always)]
    fn cross_all(&mut self, index: usize, out: &mut Vec<Record>) -> u32 {
        let clock = &mut self.clocks[index];
        let left = &mut self.left[index];
        let markers = (self.markers_of)(clock.model);
        let slot = first_word(self.first_slot + index as u32);
        let mut met = clock.cursor;
        while *left < 0 {
            let marker = &markers[(clock.cursor >> CURSOR_SHIFT) as usize];
            let ticks_past = !*left as u32 / self.rates[index] as u32;
            out.push(record(clock, marker, slot, first_word(self.ticks - ticks_past)));
            met |= marker.more & MarkerEntry::SILENT;
            pass(clock, marker);
            *left += marker.gap;
        }
        met
    }
}

/// The record of arriving at `marker`. `slot` and `tick` are in the first words, and the other words must be 0.
#[inline(always)]
fn record(clock: &Clock, marker: &MarkerEntry, slot: i32x4, tick: i32x4) -> Record {
    let [player, position] = *vectors(clock);
    let body = vectors(marker)[0];
    let but_first = i32x4::from([0, -1, -1, -1]);
    let record_flags = i32x4::from([0, 0, 0, Clock::RECORD_FLAGS as i32]);
    cast([player & but_first | slot, body & but_first | tick | position & record_flags])
}

/// Counts the lap if `marker` ends one, and moves the cursor on.
#[inline(always)]
fn pass(clock: &mut Clock, marker: &MarkerEntry) {
    let moves = vectors(marker)[1] & i32x4::from([MarkerEntry::LAST as i32, 0, 0, -1]);
    cast_mut::<_, [i64x2; 2]>(clock)[1] += cast::<_, i64x2>(moves);
}

#[inline(always)]
fn first_word(word: u32) -> i32x4 {
    i32x4::from([word as i32, 0, 0, 0])
}

#[inline(always)]
fn vectors<T: Pod>(value: &T) -> &[i32x4; 2] {
    cast_ref(value)
}
