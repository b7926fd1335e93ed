//! The base layer's columns of one group, looked up once for a run of its players.

use super::selection::Run;
use crate::{
    asset::{blend::weights::NO_MEMBER, format::blend::MAX_ACTIVE, step::StepTables},
    crowd::{
        Crowd,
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

/// A blend that loops, with the members that may have a share.
#[derive(Clone, Copy)]
pub(crate) struct Corners {
    /// [`NO_MEMBER`] past the last.
    pub members: [u8; 3],
    pub leader: u8,
    /// Those of the second and third members. The first has the rest.
    pub shares: [u16; 2],
    /// The leader's.
    pub lap: i64,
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

    /// `None` unless the lane plays one thing, forward, and stays in its lap.
    #[inline(always)]
    pub fn head(&self, lane: usize) -> Option<Head> {
        let clock = &self.clocks[lane];
        let flags = clock.flags;
        // A layer that plays nothing is at its end.
        if flags.has(Flag::Fading) | flags.has(Flag::AtEnd) | flags.has(Flag::Reversed) | flags.has(Flag::PingPong) {
            return None;
        }
        let marker = self.models[usize::from(clock.model)].markers.at_cursor(clock.cursor);
        let time = marker.along(self.left[lane]) + i64::from(self.rates[lane]) * i64::from(self.ahead);
        // Neither of these is past the lap's end.
        let in_lap = time < marker.at().max(marker.short_lap.into());
        in_lap.then_some(Head { source: clock.source, time, mirrored: clock.is_mirrored() })
    }

    /// Calls `visit`, which should be `#[inline(always)]`, with each of `lanes` and its corners, if it loops no more than
    /// three. They must all be among [`RunView::blends`], and there must be at least one.
    #[inline(always)]
    pub fn for_each_blend(&self, lanes: u64, mut visit: impl FnMut(usize, Option<Corners>)) {
        let blends = &self.base.blends;
        let corners: &[[u8; MAX_ACTIVE]; GROUP] = blends.corners.group(self.group);
        let shares = [blends.later_shares(1, self.group), blends.later_shares(2, self.group)];
        for lane in Bits(lanes) {
            let [first, second, third, fourth, ..] = corners[lane];
            let is_short_loop = fourth == NO_MEMBER && self.base.side.laps(self.group * GROUP + lane) == 0;
            let corners = Corners {
                members: [first, second, third],
                leader: self.clocks[lane].flags.leader(),
                shares: [shares[0][lane] as u16, shares[1][lane] as u16],
                lap: self.clocks[lane].laps,
            };
            visit(lane, is_short_loop.then_some(corners));
        }
    }
}
