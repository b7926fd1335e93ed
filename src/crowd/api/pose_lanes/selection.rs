//! Goes through some of a crowd's players in runs, so that what neighbours have in common is looked up once.

use crate::{
    crowd::{
        Crowd,
        api::runs::{lanes_from, live_run, within_group},
        storage::{common::Common, state::split},
    },
    error::Result,
    player::Player,
    simd::{
        Bits, GROUP,
        step::{StepLanes, with_step_lanes},
    },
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

/// One or more live players of one group, which follow one another in a selection by rising slot.
#[derive(Clone, Copy)]
pub(crate) struct Run {
    /// The group's.
    pub first_slot: u32,
    pub lanes: u64,
}

impl Run {
    /// Takes the longest run off the front of `players`, which must not be empty.
    #[inline(always)]
    fn take(players: &mut &[Player]) -> Run {
        let first = players[0].slot;
        let first_slot = first - first % GROUP as u32;
        let neighbours = &players[..within_group(first, players.len())];
        // The last of them rules out nearly all that have gaps, and the test of the others needs no branch.
        let has_no_gaps = neighbours[neighbours.len() - 1].slot.wrapping_sub(first) as usize == neighbours.len() - 1
            && neighbours.iter().zip(first..).fold(0, |faults, (player, slot)| faults | (player.slot ^ slot)) == 0;
        if has_no_gaps {
            *players = &players[neighbours.len()..];
            return Run { first_slot, lanes: lanes_from(first as usize % GROUP, neighbours.len()) };
        }
        let mut lanes = 0;
        let mut least = first;
        // One comparison for both ends: in a shuffled list, which end a slot is past can't be predicted.
        while let [player, later @ ..] = players
            && player.slot.wrapping_sub(least) < first_slot + GROUP as u32 - least
        {
            lanes |= 1 << (player.slot % GROUP as u32);
            least = player.slot + 1;
            *players = later;
        }
        Run { first_slot, lanes }
    }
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

    /// Calls `visit` with each run of a selection, in order. Its handles must have been checked.
    #[inline(always)]
    pub(crate) fn for_each_run(&self, selection: &Selection<'_>, mut visit: impl FnMut(Run)) {
        match *selection {
            Selection::Groups(ref groups) => {
                for group in groups.clone().filter(|&group| self.live_lanes(group) != 0) {
                    visit(Run { first_slot: (group * GROUP) as u32, lanes: self.live_lanes(group) });
                }
            }
            Selection::Listed(mut players) => {
                while !players.is_empty() {
                    let run = Run::take(&mut players);
                    if let Some(later) = players.get(PREFETCH_AHEAD) {
                        self.prefetch_lane(later.slot);
                    }
                    visit(run);
                }
            }
        }
    }

    #[inline(always)]
    fn prefetch_lane(&self, slot: u32) {
        let (block, index) = split(slot);
        let base = &self.state.blocks[block].layers[0];
        base.clocks.prefetch(index);
        base.index.prefetch(index / GROUP);
        base.left.prefetch(index);
        base.rates.prefetch(index);
        base.blends.corners.prefetch(index);
        base.blends.parked.prefetch(index);
        for shares in base.blends.shares.iter().take(2) {
            shares.prefetch(index);
        }
    }
}
