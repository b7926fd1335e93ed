//! Cuts a call's slice of values into *runs*: values for neighbouring slots of one group, which can be set together.
//!
//! A column by slot is all runs. A slice of handles is too, where the game keeps its players in the order of their slots.

use crate::{
    crowd::storage::state::{State, split},
    error::{Error, Result},
    player::Player,
    simd::{GROUP, prefetch_lines, step::StepLanes},
};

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

/// The slots that a call's values are for.
#[derive(Clone, Copy)]
pub(super) enum Slots<'a> {
    /// This one and all that follow it, vacant or not.
    From(u32),
    Of(&'a [Player]),
}

impl<'a> Slots<'a> {
    /// The slots of `players`, or the first of them that is stale.
    pub fn of<L: StepLanes>(lanes: L, state: &State, players: &'a [Player]) -> Result<Slots<'a>, Player> {
        lanes.run(
            #[inline(always)]
            || {
                let first = players.first().map_or(0, |first| first.slot);
                let mut is_column = true;
                let mut done = 0;
                while let Some(next) = players.get(done) {
                    let mut len = within_group(next.slot, players.len() - done);
                    if is_live_run(state, &players[done..done + len]) {
                        is_column &= next.slot as usize == first as usize + done;
                    } else {
                        is_column = false;
                        len = len.max(SHORTEST_RUN).min(players.len() - done);
                        let mut handles = players[done..done + len].iter();
                        if let Some(&stale) = handles.find(|&&player| state.player_at(player.slot) != Some(player)) {
                            return Err(stale);
                        }
                    }
                    done += len;
                }
                Ok(if is_column { Slots::From(first) } else { Slots::Of(players) })
            },
        )
    }
}

/// How many of `most` slots, from `slot` on, are in its group.
#[inline(always)]
pub(super) fn within_group(slot: u32, most: usize) -> usize {
    most.min(GROUP - slot as usize % GROUP)
}

/// Whether some handles, which are no more than the first one's group has room for, are the live players of its slot and
/// those that follow.
#[inline(always)]
fn is_live_run(state: &State, handles: &[Player]) -> bool {
    let first = handles[0].slot;
    let (block, index) = split(first);
    // The last handle rules out nearly all that is no run.
    let is_run = handles[handles.len() - 1].slot.wrapping_sub(first) as usize == handles.len() - 1;
    let Some(block) = state.blocks.get(block).filter(|_| is_run) else { return false };
    let Some(generations) = block.generations.get(index..index + handles.len()) else { return false };
    prefetch_lines::<4, _>(generations, GROUP);
    prefetch_lines::<8, _>(handles, 2 * GROUP);
    let mut faults = !block.live.lanes(index / GROUP) & lanes_from(index % GROUP, handles.len());
    for ((handle, &generation), at) in handles.iter().zip(generations).zip(0..GROUP as u64) {
        faults |= bytemuck::cast::<Player, u64>(*handle) ^ (u64::from(generation) << 32 | (u64::from(first) + at));
    }
    faults == 0
}

/// The lanes of the first of `players` and of all that follow it in the rest of its group, if the list goes on with just
/// those live players; or else 0.
#[inline(always)]
pub(super) fn live_run(state: &State, players: &[Player]) -> u64 {
    let first = players[0].slot;
    let len = within_group(first, players.len());
    if is_live_run(state, &players[..len]) { lanes_from(first as usize % GROUP, len) } else { 0 }
}

/// The mask of `count` lanes, which is at least 1, from `first` on.
#[inline(always)]
pub(super) fn lanes_from(first: usize, count: usize) -> u64 {
    u64::MAX >> (GROUP - count) << first
}

/// Some of a call's values.
pub(super) enum Piece<'a> {
    Run(Run<'a>),
    One { slot: u32, value: f32 },
}

/// Calls `visit`, which should be `#[inline(always)]`, with all of `values`, in order.
#[inline(always)]
pub(super) fn for_each_piece<L: StepLanes>(
    lanes: L,
    slots: Slots<'_>,
    values: &[f32],
    mut visit: impl FnMut(Piece<'_>),
) {
    lanes.run(
        #[inline(always)]
        || {
            let mut padded = [0.0; GROUP];
            let mut done = 0;
            while done < values.len() {
                let rest = &values[done..];
                let (slot, len) = match slots {
                    Slots::From(first) => (first + done as u32, within_group(first + done as u32, rest.len())),
                    Slots::Of(players) => (players[done].slot, run_length(&players[done..])),
                };
                if len < SHORTEST_RUN && matches!(slots, Slots::Of(_)) {
                    visit(Piece::One { slot, value: rest[0] });
                    done += 1;
                    continue;
                }
                let (block, index) = split(slot);
                let first_lane = index % GROUP;
                let values = rest[..len].first_chunk().unwrap_or_else(|| {
                    padded[first_lane..][..len].copy_from_slice(&rest[..len]);
                    &padded
                });
                let first_slot = slot - first_lane as u32;
                visit(Piece::Run(Run {
                    block,
                    group: index / GROUP,
                    lanes: lanes_from(first_lane, len),
                    values,
                    first_slot,
                }));
                done += len;
            }
        },
    );
}

/// How many of `players`, from the first on, have slots that rise by one within its group; or 1, if that is too few.
#[inline(always)]
fn run_length(players: &[Player]) -> usize {
    let first = players[0].slot;
    let is_in_line = |&(at, player): &(usize, &Player)| player.slot.wrapping_sub(first) as usize == at;
    let room = &players[..within_group(first, players.len())];
    match room.iter().enumerate().nth(SHORTEST_RUN - 1) {
        Some(last) if is_in_line(&last) => room.iter().enumerate().take_while(is_in_line).count(),
        _ => 1,
    }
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
