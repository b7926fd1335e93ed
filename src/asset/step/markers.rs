//! All of a model's rings, end to end, with each marker ready to be crossed.

use crate::asset::{
    blend::members::BlendTables,
    clip::{
        ring::{Course, MAX_GAP, Mark, Marker},
        tables::ClipTables,
    },
    handles::ModelId,
};
use bytemuck::{Pod, Zeroable};
use std::{collections::BTreeSet, sync::Arc};

/// A *cursor* names a marker by its position in the table, shifted up by this much. Its low bits are for flags.
pub(crate) const CURSOR_SHIFT: u32 = 5;

/// A marker, with all that crossing it takes in half a cache line.
///
/// ```text
/// word   0        1       2       3                  4      5     6        7
///        at_low   model   event   flags kind clip    more   gap   lap      step
///                 '--- the end of a record ---'      '- 4 and 7 are added to a clock -'
/// ```
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(32))]
pub(crate) struct MarkerEntry {
    /// The low 32 bits of its position.
    at_low: u32,
    pub model: ModelId,
    pub event: u32,
    /// [`MarkerEntry::BACKWARD`], or 0.
    pub flags: u8,
    /// Its [`Mark`], as a number.
    pub kind: u8,
    pub clip: u16,
    /// Bit 0: the lap's last marker. Bit 1: it makes no record. Bits 2-31: the marker's position >> 32.
    pub more: u32,
    /// The distance to the next marker, which may be 0.
    pub gap: i32,
    /// The length of its ring, or [`MAX_GAP`] if that is less.
    pub short_lap: i32,
    /// What to add to a cursor, wrapping, to get the next marker's.
    pub step: u32,
}

impl MarkerEntry {
    /// In `flags`: clip time is falling when a playhead arrives.
    pub const BACKWARD: u8 = 1 << 1;
    /// In `more`: crossing it ends a lap.
    pub const LAST: u32 = 1;
    /// In `more`: it makes no record.
    pub const SILENT: u32 = 1 << 1;

    fn new(model: ModelId, clip: u16, ring: &[Marker], position: usize) -> MarkerEntry {
        let marker = &ring[position];
        let next = (position + 1) % ring.len();
        let silent = if marker.mark == Mark::Silent { MarkerEntry::SILENT } else { 0 };
        let last = if next == 0 { MarkerEntry::LAST } else { 0 };
        MarkerEntry {
            at_low: marker.at as u32,
            model,
            event: marker.event.into(),
            flags: if marker.backward { MarkerEntry::BACKWARD } else { 0 },
            kind: marker.mark as u8,
            clip,
            more: ((marker.at >> 32) as u32) << 2 | silent | last,
            gap: (ring[next].at - if next == 0 { 0 } else { marker.at }) as i32,
            short_lap: ring[ring.len() - 1].at.min(MAX_GAP) as i32,
            step: (next as u32).wrapping_sub(position as u32) << CURSOR_SHIFT,
        }
    }

    /// How far along its ring it is.
    #[inline(always)]
    pub fn at(&self) -> i64 {
        i64::from(self.more >> 2) << 32 | i64::from(self.at_low)
    }

    /// How far along its ring a playhead is that has one more than `left` to go to it.
    #[inline(always)]
    pub fn along(&self, left: i32) -> i64 {
        self.at() - i64::from(left) - 1
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Markers {
    /// Course by course, which keeps together the forward rings that most steps read.
    pub entries: Arc<[MarkerEntry]>,
    /// Where each ring starts, in the same order, and where the last ends.
    starts: Arc<[u32]>,
    clips: usize,
}

impl Markers {
    pub fn new(model: ModelId, clips: &[ClipTables], blends: &[BlendTables]) -> Markers {
        let lent = lent_sync_markers(clips.len(), blends);
        let mut entries = Vec::new();
        let mut starts = vec![0];
        for course in [Course::Forward, Course::Backward, Course::PingPong] {
            for ((index, clip), lent) in (0..).zip(clips).zip(&lent) {
                let ring = with_silent_markers(clip.ring(course), course, lent);
                entries.extend((0..ring.len()).map(|position| MarkerEntry::new(model, index, &ring, position)));
                starts.push(entries.len() as u32);
            }
        }
        assert!(entries.len() <= (u32::MAX >> CURSOR_SHIFT) as usize, "the model's markers take over 4 GiB");
        Markers { entries: entries.into(), starts: starts.into(), clips: clips.len() }
    }

    /// The marker that `cursor` names.
    #[inline(always)]
    pub fn at_cursor(&self, cursor: u32) -> &MarkerEntry {
        &self.entries[(cursor >> CURSOR_SHIFT) as usize]
    }

    /// The cursor of the first marker past `along` on a clip's ring. `along` must be short of the end of the lap.
    #[inline]
    pub fn cursor_after(&self, clip: u16, course: Course, along: i64) -> u32 {
        let ring = course as usize * self.clips + usize::from(clip);
        let start = self.starts[ring];
        let markers = &self.entries[start as usize..self.starts[ring + 1] as usize];
        (start + markers.partition_point(|marker| marker.at() <= along) as u32) << CURSOR_SHIFT
    }
}

/// For each clip, the times of the sync markers that blends lend it because it has none of its own.
///
/// It hands over the lead at those times, and the step looks for a change of leader only as it crosses a marker.
fn lent_sync_markers(clips: usize, blends: &[BlendTables]) -> Vec<BTreeSet<i64>> {
    let mut lent = vec![BTreeSet::new(); clips];
    for blend in blends {
        for (side, cycles) in blend.cycles.iter().enumerate() {
            for (member, cycle) in blend.members.iter().zip(cycles.iter().flatten()) {
                if !member.has_sync_markers[side] && !member.stands {
                    lent[usize::from(member.clip)].extend(cycle.marker_times().filter(|&time| time > 0));
                }
            }
        }
    }
    lent
}

/// `ring`, with a silent marker at each of `times`. A ping-pong never goes by sync markers, and needs none.
fn with_silent_markers(ring: &[Marker], course: Course, times: &BTreeSet<i64>) -> Vec<Marker> {
    let mut ring = ring.to_vec();
    let Some(length) = ring.last().map(|last| last.at).filter(|_| course != Course::PingPong) else { return ring };
    let backward = course == Course::Backward;
    let silent = |&time: &i64| Marker {
        at: if backward { length - time } else { time },
        mark: Mark::Silent,
        event: 0,
        backward,
    };
    ring.extend(times.iter().map(silent));
    ring.sort_by_key(|marker| marker.at);
    ring
}
