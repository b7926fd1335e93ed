//! Cuts a call's slice of values into *runs*: values for neighbouring slots of one group, which can be set together.
//!
//! A column by slot is all runs. A slice of handles is too, where the game keeps its players in the order of their slots.

use crate::{
    crowd::storage::state::{State, split},
    error::{Error, Result},
    player::Player,
    simd::{GROUP, step::StepLanes},
};
use std::ops::Range;

/// Fewer neighbours than this are set one by one.
const SHORTEST_RUN: usize = 8;

/// Values for some of the lanes of one group.
#[derive(Clone, Copy)]
pub(super) struct Run<'a> {
    pub block: usize,
    pub group: usize,
    pub lanes: u64,
    /// Those of other lanes may be anything.
    pub values: &'a [f32; GROUP],
    /// The slot of the group's first lane.
    pub first_slot: u32,
}

/// Calls `visit` with the run of `values`, which start at `slot` and stay within its group.
#[inline(always)]
pub(super) fn with_run<R>(slot: u32, values: &[f32], visit: impl FnOnce(Run<'_>) -> R) -> R {
    let (block, index) = split(slot);
    let first_lane = index % GROUP;
    let lanes = u64::MAX >> (GROUP - values.len()) << first_lane;
    let mut padded;
    let values = match values.first_chunk() {
        Some(whole) => whole,
        None => {
            padded = [0.0; GROUP];
            padded[first_lane..][..values.len()].copy_from_slice(values);
            &padded
        }
    };
    visit(Run { block, group: index / GROUP, lanes, values, first_slot: slot - first_lane as u32 })
}

/// Each group's first slot and values, of a column with a value for each slot.
#[inline(always)]
pub(super) fn by_slot(values: &[f32]) -> impl Iterator<Item = (u32, &[f32])> {
    (0..).step_by(GROUP).zip(values.chunks(GROUP))
}

/// Some neighbouring handles of a slice, by their positions in it.
pub(super) enum Piece {
    /// Their slots rise by one, within one group.
    Run(Range<usize>),
    Scattered(Range<usize>),
}

/// Cuts a slice of handles into pieces, in order.
#[inline(always)]
pub(super) fn pieces(players: &[Player]) -> impl Iterator<Item = Piece> {
    let mut end = 0;
    std::iter::from_fn(
        #[inline(always)]
        move || {
            let start = end;
            let rest = &players[start..];
            let first = rest.first()?.slot;
            let room = &rest[..rest.len().min(GROUP - first as usize % GROUP)];
            let is_in_line = |(at, player): (usize, &Player)| player.slot == first.wrapping_add(at as u32);
            let last = room.len() - 1;
            // The last handle rules out nearly all that is no run, and the fold has no branch, so it runs in vectors.
            let whole =
                is_in_line((last, &room[last])) && room.iter().enumerate().fold(true, |all, at| all & is_in_line(at));
            let len = if whole { room.len() } else { room.iter().enumerate().take_while(|&at| is_in_line(at)).count() };
            end += if len >= SHORTEST_RUN { len } else { rest.len().min(SHORTEST_RUN) };
            Some(if len >= SHORTEST_RUN { Piece::Run(start..end) } else { Piece::Scattered(start..end) })
        },
    )
}

/// The first of `players` that is stale.
#[inline]
pub(super) fn first_stale<L: StepLanes>(lanes: L, state: &State, players: &[Player]) -> Option<Player> {
    lanes.run(
        #[inline(always)]
        || {
            for piece in pieces(players) {
                let (Piece::Run(range) | Piece::Scattered(range)) = &piece;
                let handles = &players[range.clone()];
                if !(matches!(piece, Piece::Run(_)) && is_live(state, handles))
                    && let Some(&stale) = handles.iter().find(|&&player| state.player_at(player.slot) != Some(player))
                {
                    return Some(stale);
                }
            }
            None
        },
    )
}

/// Whether all of a run of handles are live.
#[inline(always)]
fn is_live(state: &State, run: &[Player]) -> bool {
    let (block, index) = split(run[0].slot);
    let generations = state.blocks.get(block).and_then(|block| block.generations.get(index..index + run.len()));
    let fault = |(player, &generation): (&Player, &u32)| player.generation ^ generation | !generation & 1;
    generations.is_some_and(|generations| run.iter().zip(generations).map(fault).fold(0, |all, one| all | one) == 0)
}

/// Whether `is_valid` holds for all of `values`.
#[inline]
pub(super) fn all_valid<L: StepLanes>(lanes: L, values: &[f32], is_valid: impl Fn(f32) -> bool) -> bool {
    lanes.run(
        #[inline(always)]
        || values.iter().fold(0u32, |faults, &value| faults | u32::from(!is_valid(value))) == 0,
    )
}

/// The first value of a column by slot that is not valid, of those whose players `count`, by their models' indices.
pub(super) fn first_invalid<L: StepLanes>(
    lanes: L,
    state: &State,
    values: &[f32],
    is_valid: impl Fn(f32) -> bool,
    counts: impl Fn(u16) -> bool,
) -> Option<f32> {
    if all_valid(lanes, values, &is_valid) {
        return None;
    }
    let invalid = (0..).zip(values).filter(|&(_, &value)| !is_valid(value));
    let counts = |slot: u32| {
        let (block, index) = state.find(slot);
        block.live.has(index) && counts(block.models[index])
    };
    invalid.filter(|&(slot, _)| counts(slot)).map(|(_, &value)| value).next()
}

/// Checks that a slice has as many `values` as are `needed`.
pub(super) fn check_length(what: &'static str, needed: usize, values: &[f32]) -> Result<()> {
    if values.len() == needed { Ok(()) } else { Err(Error::Length { what, needed, given: values.len() }) }
}
