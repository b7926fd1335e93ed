//! What sort of thing one layer of one player is doing, and the same for 64 players at a time.

use crate::{
    crowd::layer::playhead::Stage,
    simd::{Bits, GROUP, Grouped, prefetch_lines},
};
use bytemuck::{Pod, Zeroable};

/// One bit of a lane's [`Flags`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Flag {
    /// The layer plays, fades or has queued something, or has a machine.
    InUse,
    /// A new speed means something to it.
    TakesSpeed,
    /// The speed that the game set is negative.
    NegativeSpeed,
    /// Its state has a speed of its own, which multiplies the game's.
    Scaled,
    HasMachine,
    Fading,
    /// It is in a synced fade, so its rate doesn't follow from its speed and pace alone.
    Synced,
    /// Its playhead's next move may make a record where it stands, so the general step has to make that move.
    Poised,
    /// It is running, and has yet to make its first move, which makes no record there.
    Unmoved,
    /// The step counts its playhead down: that is under way in its clip, and the player is not paused.
    Running,
    /// It is running, and has a travel alarm.
    Awaiting,
    Blend,
    /// Its blend's weights lie in a segment, whose row it has.
    InSegment,
    /// The same for a triangle.
    InTriangle,
    /// The order of its shares decides nothing but who is to lead next.
    Reorderable,
    /// It is a running base layer, and its root motion has this [`RootPlan`](crate::asset::step::roots::RootPlan).
    RootTable,
    RootEachMember,
    RootPaths,
    /// It has tables, and a clip of those may turn the root.
    Turning,

    // Those from here on are read only a lane at a time, and are not in the index.
    PingPong,
    /// Its playhead is reversed.
    Reversed,
    Suppressed,
    /// Its playhead is at the end of its lap, with no marker ahead: it has finished, or is about to, or is a still's.
    AtEnd,
    /// The player shows this one clip and nothing else, and the playhead is not at its end.
    Alone,
}

/// How many flags are in the index.
const INDEXED: usize = Flag::Turning as usize + 1;

/// Bits 0-23: a bit for each [`Flag`]. Bits 24-25: the playhead's [`Stage`]. Bits 26-31: the blend's leader.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Flags(u32);

const _: () = assert!((Flag::Alone as u32) < 24 && crate::asset::format::blend::MAX_MEMBERS <= 1 << 6);

impl Flags {
    pub const NONE: Flags = Flags(0);

    #[inline(always)]
    pub fn new(stage: Stage, leader: u8) -> Flags {
        Flags((stage as u32) << 24 | u32::from(leader) << 26)
    }

    #[inline(always)]
    pub fn has(self, flag: Flag) -> bool {
        self.0 >> flag as u32 & 1 == 1
    }

    #[inline(always)]
    pub fn set(&mut self, flag: Flag, on: bool) {
        self.0 = self.0 & !(1 << flag as u32) | u32::from(on) << flag as u32;
    }

    #[inline(always)]
    pub fn stage(self) -> Stage {
        match self.0 >> 24 & 3 {
            0 => Stage::Fresh,
            1 => Stage::Placed,
            2 => Stage::Moving,
            _ => Stage::Finished,
        }
    }

    /// Those of the same playhead after its first move.
    #[inline(always)]
    pub fn moved(mut self) -> Flags {
        self.set(Flag::Unmoved, false);
        Flags(self.0 & !(3 << 24) | (Stage::Moving as u32) << 24)
    }

    #[inline(always)]
    pub fn leader(self) -> u8 {
        (self.0 >> 26) as u8
    }
}

/// The flags of a block's lanes again, the other way round: a word for each flag and group, with a bit for each lane.
#[derive(Debug, Default)]
pub(crate) struct FlagIndex {
    /// For each flag, a bit for each group in which any lane has it.
    groups: [u32; INDEXED],
    words: Vec<[u64; INDEXED]>,
}

impl FlagIndex {
    /// A bit for each group in which any lane has `flag`.
    #[inline(always)]
    pub fn groups(&self, flag: Flag) -> u64 {
        self.groups[flag as usize].into()
    }

    /// The lanes of a group that have `flag`.
    #[inline(always)]
    pub fn lanes(&self, flag: Flag, group: usize) -> u64 {
        self.words.get(group).map_or(0, |words| words[flag as usize])
    }

    #[inline(always)]
    pub fn prefetch(&self, group: usize) {
        if group < self.words.len() {
            prefetch_lines::<3, _>(&self.words, group);
        }
    }

    /// Makes room for as many groups as `column` has.
    pub fn cover<T: Copy>(&mut self, column: &Grouped<T>) {
        self.words.reserve_exact(column.groups().next_power_of_two() - self.words.len());
        self.words.resize(column.groups(), [0; INDEXED]);
    }

    /// Follows a change to the flags of the lane at `index`.
    #[inline(always)]
    pub fn update(&mut self, index: usize, old: Flags, new: Flags) {
        let group = index / GROUP;
        for flag in Bits(u64::from(old.0 ^ new.0) & ((1 << INDEXED) - 1)) {
            let word = &mut self.words[group][flag];
            *word ^= 1 << (index % GROUP);
            self.groups[flag] = self.groups[flag] & !(1 << group) | u32::from(*word != 0) << group;
        }
    }

    /// Whether it has the lane at `index` as having `flags`.
    pub fn agrees(&self, index: usize, flags: Flags) -> bool {
        let group = index / GROUP;
        self.words[group].iter().zip(self.groups).enumerate().all(|(flag, (&word, groups))| {
            word >> (index % GROUP) & 1 == u64::from(flags.0 >> flag & 1) && (groups >> group & 1 == 1) == (word != 0)
        })
    }

    pub fn copy_from(&mut self, other: &FlagIndex) {
        self.groups = other.groups;
        self.words.clone_from(&other.words);
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.words)
    }
}
