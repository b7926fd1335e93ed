//! The base layer's columns of one group, looked up once for a run of its players.

use super::selection::Run;
use crate::{
    asset::{blend::weights::NO_MEMBER, format::blend::MAX_ACTIVE, step::StepTables},
    crowd::{
        Crowd,
        layer::parked::Parked,
        storage::{block::Block, clock::Clock, flags::Flag, layer_columns::LayerColumns},
    },
    simd::{Bits, GROUP},
    time::Ticks,
};

/// A base layer that plays one thing, forward.
#[derive(Clone, Copy)]
pub(crate) struct Head {
    /// The index of the clip or blend.
    pub source: u16,
    /// In fine units.
    pub time: i64,
    pub mirrored: bool,
}

/// The members of a blend that may have a share.
#[derive(Clone, Copy)]
pub(crate) struct Corners {
    /// From the lowest byte up: three members, and then the leader. Any of the three may be [`NO_MEMBER`], with no share.
    pub members_and_leader: u32,
    /// Those of the second and third members. The first has the rest.
    pub shares: [u16; 2],
    /// The leader's.
    pub lap: i64,
    /// The time of a locomotion blend's [`Parked`] playhead, and 0 for any other blend.
    pub parked: Ticks,
}

/// A run's players as they would be after a step of `ahead`. All of its masks are of the run's own lanes.
pub(crate) struct RunView<'a> {
    block: &'a Block,
    base: &'a LayerColumns,
    models: &'a [StepTables],
    clocks: &'a [Clock; GROUP],
    left: &'a [i32; GROUP],
    rates: &'a [i32; GROUP],
    /// Its group's place in the block.
    group: usize,
    lanes: u64,
    now: u64,
    ahead: u32,
}

impl<'a> RunView<'a> {
    #[inline(always)]
    pub fn new(crowd: &'a Crowd, run: Run, ahead: Ticks) -> RunView<'a> {
        let (block, index) = crowd.state.find(run.first_slot);
        let group = index / GROUP;
        let base = &block.layers[0];
        RunView {
            block,
            base,
            models: &crowd.catalog.step_tables,
            clocks: base.clocks.group(group),
            left: base.left.group(group),
            rates: base.rates.group(group),
            group,
            lanes: run.lanes,
            now: crowd.state.now,
            ahead: ahead.0,
        }
    }

    /// The lanes whose columns may not hold for as long as `ahead`. Only their samples can say what they show.
    #[inline(always)]
    pub fn changing(&self) -> u64 {
        self.block.changing(self.group, self.lanes, self.now, self.ahead)
    }

    /// The lanes that have an upper layer in use.
    #[inline(always)]
    pub fn layered(&self) -> u64 {
        let in_use = |lanes, layer: &LayerColumns| lanes | layer.index.lanes(Flag::InUse, self.group);
        self.block.layers[1..].iter().fold(0, in_use) & self.lanes
    }

    #[inline(always)]
    pub fn reduced(&self) -> u64 {
        self.block.reduced(self.group, self.lanes)
    }

    #[inline(always)]
    pub fn blends(&self) -> u64 {
        self.base.index.lanes(Flag::Blend, self.group) & self.lanes
    }

    /// Those of [`RunView::blends`] that play a number of laps, and don't loop.
    #[inline(always)]
    pub fn counted_blends(&self) -> u64 {
        self.base.side.counting_laps(self.group, self.blends())
    }

    /// Asks for the fades that the lanes' samples will be read from.
    #[inline(always)]
    pub fn prefetch_fades(&self) {
        for lane in Bits(self.base.index.lanes(Flag::Fading, self.group) & self.lanes) {
            self.base.side.prefetch_fade(self.group * GROUP + lane);
        }
    }

    /// An index into the catalog.
    #[inline(always)]
    pub fn model(&self, lane: usize) -> u16 {
        self.clocks[lane].model
    }

    /// `None` unless the lane plays one thing, forward, and stays in its lap. `AHEAD` may be false if `ahead` is 0.
    #[inline(always)]
    pub fn head<const AHEAD: bool>(&self, lane: usize) -> Option<Head> {
        let clock = &self.clocks[lane];
        let flags = clock.flags;
        // A layer that plays nothing is at its end.
        if flags.has(Flag::Fading) | flags.has(Flag::AtEnd) | flags.has(Flag::Reversed) | flags.has(Flag::PingPong) {
            return None;
        }
        let marker = self.models[usize::from(clock.model)].markers.at_cursor(clock.cursor);
        let mut time = marker.along(self.left[lane]);
        if AHEAD {
            time += i64::from(self.rates[lane]) * i64::from(self.ahead);
            // Neither of these is past the lap's end.
            if time >= marker.at().max(marker.short_lap.into()) {
                return None;
            }
        }
        Some(Head { source: clock.source, time, mirrored: clock.is_mirrored() })
    }

    #[inline(always)]
    pub fn blend_view(&self) -> BlendView<'a> {
        let blends = &self.base.blends;
        BlendView {
            clocks: self.clocks,
            corners: blends.corners.group_or(self.group, &[[NO_MEMBER; MAX_ACTIVE]; GROUP]),
            shares: [blends.later_shares(1, self.group), blends.later_shares(2, self.group)],
            parked: blends.parked.group_or(self.group, &[Parked::NONE; GROUP]),
        }
    }
}

/// The columns that only blends have.
pub(crate) struct BlendView<'a> {
    clocks: &'a [Clock; GROUP],
    corners: &'a [[u8; MAX_ACTIVE]; GROUP],
    shares: [&'a [i32; GROUP]; 2],
    parked: &'a [Parked; GROUP],
}

impl BlendView<'_> {
    /// Those of a lane that plays a blend, unless it has more than three.
    #[inline(always)]
    pub fn corners(&self, lane: usize) -> Option<Corners> {
        let four = u64::from_le_bytes(self.corners[lane]) as u32;
        (four >> 24 == u32::from(NO_MEMBER)).then(|| Corners {
            members_and_leader: four & 0xFF_FFFF | u32::from(self.clocks[lane].flags.leader()) << 24,
            shares: [self.shares[0][lane] as u16, self.shares[1][lane] as u16],
            lap: self.clocks[lane].laps,
            parked: self.parked[lane].ticks(),
        })
    }
}
