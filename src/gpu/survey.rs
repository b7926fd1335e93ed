//! Checks a whole call before anything is written, and finds which items of the output each part takes.

use super::parts::{Call, Part};
use crate::error::{Error, Result};
use rayon::prelude::*;
use std::ops::Range;

/// Checking fewer parts than this is over before other threads would have woken.
const WORTH_THREADS: usize = 16;
/// An output that has more items than this for each player is too sparse to keep a bit for each.
const MOST_BITS_PER_PLAYER: u64 = 4_096;

/// Working memory for telling whether players overlap.
#[derive(Clone, Default)]
pub(super) struct OverlapScratch {
    /// A bit for each item of the output.
    taken: Vec<u64>,
    /// Each player's place in the batch, and its items.
    ranges: Vec<(usize, Range<u32>)>,
}

/// Gives the length of the output.
pub(super) fn check(call: &Call<'_>, parts: &mut [Part], scratch: &mut OverlapScratch) -> Result<usize> {
    let survey = |part: &mut Part| part.error = measure(call, part).err();
    if call.uses_threads(parts, WORTH_THREADS) {
        parts.par_iter_mut().for_each(survey);
    } else {
        parts.iter_mut().for_each(survey);
    }

    let mut end = 0;
    let mut rising = true;
    for part in parts.iter_mut() {
        if let Some(error) = part.error.take() {
            return Err(error);
        }
        if call.batch.offsets.is_none() {
            part.items = end..end + part.items.end;
        }
        if !part.items.is_empty() {
            rising &= part.rising && part.items.start >= end;
            end = end.max(part.items.end);
        }
    }
    if end > u32::MAX.into() {
        return Err(Error::out_of_range("the output's length", end as f64, 0.0..=u32::MAX.into()));
    }
    if !rising && !are_known_apart(call, parts, end, &mut scratch.taken) {
        check_overlap(call, parts, &mut scratch.ranges)?;
    }
    Ok(end as usize)
}

/// Checks a part's players, and finds its items. If the batch has no offsets, those start at 0 for now.
fn measure(call: &Call<'_>, part: &mut Part) -> Result<()> {
    let len_of = |model: u16| match call.bindings[usize::from(model)] {
        binding if binding.address == 0 => Err(call.models.lacks(call.crowd.model_at(model))),
        binding => Ok(u64::from(binding.len)),
    };
    let players = call.players(part);
    let mut start = 0;
    let mut end = 0;
    let mut furthest_len = 0;
    let mut rising = true;
    if let Some(mut offsets) = call.offsets(part) {
        start = u64::MAX;
        call.crowd.for_each_model_run(
            &players,
            #[inline(always)]
            |model, count| {
                let len = len_of(model)?;
                let run = offsets.split_off(..count).expect("there is an offset for each player");
                let end_before = end;
                for &offset in run.iter().filter(|_| len > 0) {
                    let offset = u64::from(offset);
                    rising &= offset >= end;
                    start = start.min(offset);
                    end = end.max(offset + len);
                }
                if end > end_before {
                    furthest_len = len;
                }
                Ok(())
            },
        )?;
    } else {
        call.crowd.for_each_model_run(
            &players,
            #[inline(always)]
            |model, count| {
                let len = len_of(model)?;
                end += len * count as u64;
                if len > 0 {
                    furthest_len = len;
                }
                Ok(())
            },
        )?;
    }
    part.items = start.min(end)..end;
    part.furthest_len = furthest_len;
    part.rising = rising;
    Ok(())
}

/// Calls `visit` with the place in the batch, and the items, of each player that takes any. The batch must have offsets.
#[inline(always)]
fn for_each_range(call: &Call<'_>, parts: &[Part], mut visit: impl FnMut(usize, Range<u32>)) {
    let offsets = call.batch.offsets.unwrap_or_default();
    let mut place = 0;
    for part in parts {
        let checked = call.crowd.for_each_model_run(&call.players(part), |model, count| {
            let len = call.bindings[usize::from(model)].len;
            for (place, &offset) in (place..).zip(&offsets[place..place + count]).filter(|_| len > 0) {
                visit(place, offset..offset + len);
            }
            place += count;
            Ok(())
        });
        checked.expect("the players were checked");
    }
}

/// Whether a bit for each of the output's `len` items shows that no two players overlap. That is quicker than sorting them.
fn are_known_apart(call: &Call<'_>, parts: &[Part], len: u64, taken: &mut Vec<u64>) -> bool {
    let players = parts.last().map_or(0, |part| part.requests.end);
    if len > players as u64 * MOST_BITS_PER_PLAYER {
        return false;
    }
    taken.clear();
    taken.resize(len as usize / 64 + 2, 0);
    let mut clashes = 0;
    for_each_range(call, parts, |_, items| {
        for start in items.clone().step_by(64) {
            let bits = u128::from(u64::MAX >> 64u32.saturating_sub(items.end - start)) << (start % 64);
            for (word, bits) in taken[start as usize / 64..][..2].iter_mut().zip([bits as u64, (bits >> 64) as u64]) {
                clashes |= *word & bits;
                *word |= bits;
            }
        }
    });
    clashes == 0
}

fn check_overlap(call: &Call<'_>, parts: &[Part], ranges: &mut Vec<(usize, Range<u32>)>) -> Result<()> {
    ranges.clear();
    for_each_range(call, parts, |place, items| ranges.push((place, items)));
    ranges.sort_unstable_by_key(|(place, items)| (items.start, *place));
    let Some([a, b]) = ranges.array_windows().find(|[a, b]| a.1.end > b.1.start) else { return Ok(()) };
    let describe = |(place, items): &(usize, Range<u32>)| {
        let player = call.batch.listed.map_or_else(|| call.crowd.players().nth(*place), |listed| Some(listed[*place]));
        format!("{} takes items {items:?}", player.expect("each place in the batch has a player"))
    };
    Err(Error::Invalid(format!("the offsets overlap: {}, and {}", describe(a), describe(b))))
}
