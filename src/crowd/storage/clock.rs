//! The part of a layer that crossing a marker reads and writes.

use super::flags::Flags;
use crate::{asset::step::markers::CURSOR_SHIFT, crowd::events::record::RecordBody};
use bytemuck::{Pod, Zeroable};

/// Few players cross a marker in any one step, so this is a row of half a cache line. As columns it would cost each of
/// them several cache misses.
///
/// ```text
/// word   0              1            2  3    4  5     6       7
///        model source   generation   tag     laps     flags   cursor
///                       '- a record's -'     '- a marker adds to laps and cursor -'
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C, align(32))]
pub(crate) struct Clock {
    /// The player's model, as an index into the catalog.
    pub model: u16,
    /// The index of the clip or blend that it plays, or [`Clock::NO_SOURCE`].
    pub source: u16,
    pub generation: u32,
    pub tag: u64,
    /// The playhead's lap, counted in its direction of travel.
    pub laps: i64,
    pub flags: Flags,
    /// Bits 5-31: the next marker, in the model's table. Bits 0-4: the constants below.
    pub cursor: u32,
}

impl Clock {
    pub const NO_SOURCE: u16 = u16::MAX;
    /// The clock of a layer that is not in use.
    pub const IDLE: Clock =
        Clock { model: 0, source: Clock::NO_SOURCE, generation: 0, tag: 0, laps: 0, flags: Flags::NONE, cursor: 0 };

    /// In `cursor`: the mirrored bit and the layer, where a record's flags have them.
    pub const RECORD_FLAGS: u32 = (RecordBody::MIRRORED | 3 << RecordBody::LAYER_SHIFT) as u32;
    /// In `cursor`: its markers make no record.
    pub const MUTED: u32 = 1 << 1;
    /// In `cursor`: the player's listener decides which of its markers make a record.
    pub const FILTERED: u32 = 1 << 4;

    #[inline(always)]
    pub fn is_mirrored(&self) -> bool {
        self.cursor & u32::from(RecordBody::MIRRORED) != 0
    }
}

const _: () = assert!(Clock::RECORD_FLAGS + Clock::MUTED + Clock::FILTERED == (1 << CURSOR_SHIFT) - 1);
