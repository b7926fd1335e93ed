//! What players show, read straight from their columns, for a caller that has tables of blends' followers.
//!
//! This is the fast path beside `pose_requests`. It serves a player whose base layer plays one clip, or loops a blend of up
//! to three, forward and with no fade. It holds no rule: it gives the playhead and the shares as they are stored, and asks
//! [`Block::changes_within`] whether those still hold.

use super::{Crowd, runs::live_run};
use crate::{
    asset::{blend::space::NO_MEMBER, format::blend::MAX_ACTIVE},
    crowd::layer::sync_group::Place,
    crowd::storage::{
        block::Block, clock::Clock, common::Common, detail::Detail, flags::Flag, layer_columns::LayerColumns,
        mask::BLOCK, state::split,
    },
    error::Result,
    player::Player,
    simd::{
        Bits, GROUP, prefetch,
        step::{StepLanes, with_step_lanes},
    },
    time::Ticks,
};
use std::ops::Range;

/// How many places ahead, in a list of scattered players, their columns are asked for.
const PREFETCH_AHEAD: usize = 12;

/// Some of a crowd's players, in order.
#[derive(Clone, Debug)]
pub(crate) enum Selection<'a> {
    /// Every player in these groups of 64 slots.
    Groups(Range<usize>),
    Listed(&'a [Player]),
}

/// One live player.
#[derive(Clone, Copy)]
pub(crate) struct Lane {
    pub slot: u32,
    /// An index into the catalog.
    pub model: u16,
    pub reduced: bool,
    /// Whether any upper layer is in use.
    pub layered: bool,
    /// `None` if only its samples can say what its base layer shows.
    pub base: Option<BaseLayer>,
}

/// A base layer that plays one thing, forward.
#[derive(Clone, Copy)]
pub(crate) struct BaseLayer {
    /// The index of the clip or blend.
    pub source: u16,
    /// The playhead's, in fine units.
    pub time: i64,
    pub lap: i64,
    pub mirrored: bool,
    pub blend: Option<Corners>,
}

/// The members of a blend that may have a share.
#[derive(Clone, Copy)]
pub(crate) struct Corners {
    /// [`NO_MEMBER`] past the last.
    pub members: [u8; 3],
    /// Those of the second and third. The first has the rest.
    pub shares: [u16; 2],
    pub leader: u8,
}

/// The columns of one group, looked up once for all of its players that follow one another in a selection.
struct GroupView<'a> {
    crowd: &'a Crowd,
    block: &'a Block,
    base: &'a LayerColumns,
    first_slot: u32,
    ahead: u32,
    clocks: &'a [Clock; GROUP],
    left: &'a [i32; GROUP],
    details: &'a [Detail; GROUP],
    corners: &'a [[u8; MAX_ACTIVE]; GROUP],
    shares: [&'a [i32; GROUP]; 2],
    /// The lanes that have an upper layer in use.
    layered: u64,
}

impl<'a> GroupView<'a> {
    /// Of a group that has a player.
    #[inline(always)]
    fn new(crowd: &'a Crowd, first_slot: u32, ahead: Ticks) -> GroupView<'a> {
        let (block, index) = crowd.state.find(first_slot);
        let group = index / GROUP;
        let base = &block.layers[0];
        let layered = block.layers[1..].iter().fold(0, |lanes, layer| lanes | layer.index.lanes(Flag::InUse, group));
        GroupView {
            crowd,
            block,
            base,
            first_slot,
            ahead: ahead.0,
            clocks: base.clocks.group(group),
            left: base.left.group(group),
            details: block.details_of(group),
            corners: base.blends.corners.group_or(group, &[[NO_MEMBER; MAX_ACTIVE]; GROUP]),
            shares: [base.blends.later_shares(1, group), base.blends.later_shares(2, group)],
            layered,
        }
    }

    #[inline(always)]
    fn lane(&self, lane: usize) -> Lane {
        let lane = lane % GROUP;
        Lane {
            slot: self.first_slot + lane as u32,
            model: self.clocks[lane].model,
            reduced: self.details[lane].is_reduced(),
            layered: self.layered >> lane & 1 == 1,
            base: self.base_layer(lane),
        }
    }

    #[inline(always)]
    fn base_layer(&self, lane: usize) -> Option<BaseLayer> {
        let clock = &self.clocks[lane];
        let flags = clock.flags;
        let index = self.first_slot as usize % BLOCK + lane;
        // A layer that plays nothing is at its end.
        if flags.has(Flag::Fading) | flags.has(Flag::AtEnd) | flags.has(Flag::Reversed) | flags.has(Flag::PingPong) {
            return None;
        }
        if self.block.changes_within(index, self.crowd.state.now, self.ahead) {
            return None;
        }
        let marker = self.crowd.catalog.step_tables[usize::from(clock.model)].markers.at_cursor(clock.cursor);
        let mut time = marker.along(self.left[lane]);
        let mut lap = clock.laps;
        if self.ahead > 0 {
            time += i64::from(self.base.rates[index]) * i64::from(self.ahead);
            if time >= marker.at() {
                Place { lap, time } = place_ahead(self.crowd, self.block, index, self.ahead);
            }
        }
        let mut blend = None;
        if flags.has(Flag::Blend) {
            let [first, second, third, NO_MEMBER, ..] = self.corners[lane] else { return None };
            if self.base.side.laps(index) != 0 {
                return None;
            }
            blend = Some(Corners {
                members: [first, second, third],
                shares: [self.shares[0][lane] as u16, self.shares[1][lane] as u16],
                leader: flags.leader(),
            });
        }
        Some(BaseLayer { source: clock.source, time, lap, mirrored: clock.is_mirrored(), blend })
    }
}

/// Where a sleeping player's base layer will be in `ahead`.
#[inline(never)]
fn place_ahead(crowd: &Crowd, block: &Block, index: usize, ahead: u32) -> Place {
    let instance = block.layers[0].instance(index, crowd.catalog.tables(block.models[index]));
    Place::of(&instance.head_after(ahead))
}

impl Crowd {
    /// How many groups of 64 slots there are.
    pub(crate) fn group_count(&self) -> usize {
        self.slot_count().div_ceil(GROUP)
    }

    /// The lanes of a group that have a player.
    #[inline(always)]
    fn live_lanes(&self, group: usize) -> u64 {
        let (block, index) = self.state.find((group * GROUP) as u32);
        block.live.lanes(index / GROUP)
    }

    pub(crate) fn count_players(&self, selection: &Selection<'_>) -> usize {
        match selection {
            Selection::Groups(groups) => groups.clone().map(|group| self.live_lanes(group).count_ones() as usize).sum(),
            Selection::Listed(players) => players.len(),
        }
    }

    /// Checks the players' handles. It calls `visit`, which should be `#[inline(always)]`, with a model's index and how
    /// many players in a row are of it, until it has told of them all.
    #[inline(always)]
    pub(crate) fn for_each_model_run(
        &self,
        selection: &Selection<'_>,
        mut visit: impl FnMut(u16, usize) -> Result<()>,
    ) -> Result<()> {
        with_step_lanes!(self.simd(), lanes => lanes.run(
            #[inline(always)]
            || match selection {
                Selection::Groups(groups) => {
                    for group in groups.clone() {
                        self.visit_models((group * GROUP) as u32, self.live_lanes(group), &mut visit)?;
                    }
                    Ok(())
                }
                Selection::Listed(players) => self.visit_listed_models(players, &mut visit),
            },
        ))
    }

    #[inline(always)]
    fn visit_listed_models(
        &self,
        mut players: &[Player],
        visit: &mut impl FnMut(u16, usize) -> Result<()>,
    ) -> Result<()> {
        while let Some(first) = players.first() {
            let lanes = live_run(&self.state, players);
            if lanes != 0 {
                self.visit_models(first.slot - first.slot % GROUP as u32, lanes, visit)?;
                players = &players[lanes.count_ones() as usize..];
                continue;
            }
            let (scattered, later) = players.split_at(GROUP.min(players.len()));
            for &player in scattered {
                let (block, index) = self.find(player)?;
                visit(if let Common::Same(model) = block.common_model { model } else { block.models[index] }, 1)?;
            }
            players = later;
        }
        Ok(())
    }

    #[inline(always)]
    fn visit_models(
        &self,
        first_slot: u32,
        lanes: u64,
        visit: &mut impl FnMut(u16, usize) -> Result<()>,
    ) -> Result<()> {
        let (block, index) = self.state.find(first_slot);
        match block.common_model {
            Common::Same(model) if lanes != 0 => visit(model, lanes.count_ones() as usize),
            _ => {
                for lane in Bits(lanes) {
                    visit(block.models[index + lane], 1)?;
                }
                Ok(())
            }
        }
    }

    /// Calls `visit`, which should be `#[inline(always)]`, with each player as it would be after a step of `ahead`. Their
    /// handles must have been checked.
    #[inline(always)]
    pub(crate) fn for_each_lane(&self, selection: &Selection<'_>, ahead: Ticks, mut visit: impl FnMut(Lane)) {
        match *selection {
            Selection::Groups(ref groups) => {
                for group in groups.clone().filter(|&group| self.live_lanes(group) != 0) {
                    let view = GroupView::new(self, (group * GROUP) as u32, ahead);
                    for lane in Bits(self.live_lanes(group)) {
                        visit(view.lane(lane));
                    }
                }
            }
            Selection::Listed(mut players) => {
                while let Some(first) = players.first() {
                    if let Some(later) = players.get(PREFETCH_AHEAD) {
                        self.prefetch_lane(later.slot);
                    }
                    let view = GroupView::new(self, first.slot - first.slot % GROUP as u32, ahead);
                    while let [player, later @ ..] = players
                        && player.slot.wrapping_sub(view.first_slot) < GROUP as u32
                    {
                        visit(view.lane(player.slot as usize));
                        players = later;
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn prefetch_lane(&self, slot: u32) {
        let (block, index) = split(slot);
        let base = &self.state.blocks[block].layers[0];
        prefetch(&base.clocks, index);
        prefetch(&base.left, index);
        if let Some(shares) = base.blends.shares.first() {
            prefetch(&base.blends.corners, index);
            prefetch(shares, index);
        }
    }
}
