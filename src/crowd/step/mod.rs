//! The step: scan each block's deadlines, then resolve the few players that are due.
//!
//! A player whose clock is due crosses its markers in a short loop over the catalog's stops. One whose alarm is due is
//! woken and advanced layer by layer. Both give the same records, so the loop hands over whatever it can't finish. Before
//! either, players that were given a new speed or parameter are retuned.

mod retune;

use super::{
    Crowd,
    events::{
        queue::{EventQueue, Part},
        record::{Kind, Record, RecordBody},
    },
    layer::{
        context::{Context, Params},
        motion::{RootMotion, clip_travel},
        state::Layers,
    },
    storage::{
        catalog::Catalog,
        clock::Clockwork,
        columns::{Columns, PlayerRow},
        state::{BLOCK, Block},
        view::LOOK_AHEAD,
    },
};
use crate::{
    Result, Simd, Span,
    asset::clip::root::{RootDelta, RootVector},
    simd::Hits,
};
use rayon::prelude::*;

/// Rough costs, in units of scanning one player, by which a step guesses whether threads will repay waking them.
mod cost {
    pub const RECORD: u64 = 50;
    pub const WAKE: u64 = 1_500;
    pub const RETUNE: u64 = 200;
    /// For each slot when root motion is wanted, and then for each player that has any.
    pub const MOTION_SLOT: u64 = 20;
    pub const MOTION: u64 = 100;
    pub const WORTH_THREADS: u64 = 1_000_000;
}

impl Crowd {
    /// Advances every player by `time`, and puts what they fire in `events`.
    ///
    /// `time` is seconds, a `Duration` or [`Ticks`](crate::Ticks), up to 24 hours. It is rounded to the nearest tick, and
    /// the remainder is carried to the next step.
    pub fn step(&mut self, time: impl Into<Span>, events: &mut EventQueue) -> Result<()> {
        self.advance(time.into(), events, None)
    }

    /// Like [`Crowd::step`], and also fills `motion` with each player's root motion, at its [`Player::slot`](crate::Player::slot).
    pub fn step_with_motion(
        &mut self,
        time: impl Into<Span>,
        events: &mut EventQueue,
        motion: &mut Vec<RootMotion>,
    ) -> Result<()> {
        self.advance(time.into(), events, Some(motion))
    }

    fn advance(&mut self, time: Span, events: &mut EventQueue, motion: Option<&mut Vec<RootMotion>>) -> Result<()> {
        let state = &mut self.state;
        let (ticks, remainder) = time.carrying(state.remainder, "step")?;
        let budget = (events.limit() / state.live().max(1)).max(1);
        let step = Step { catalog: &self.catalog, simd: self.simd, now: state.now, ticks: ticks.0, budget };
        let motion = motion.map_or(&mut [][..], |motion| {
            motion.resize(state.slots, RootMotion::default());
            motion
        });
        let cost = state.slots as u64 + motion.len() as u64 * cost::MOTION_SLOT + self.last_cost;
        let threads = if self.serial || cost < cost::WORTH_THREADS { 1 } else { rayon::current_num_threads() };
        // A few tasks for each thread even out blocks that cost more than others.
        let per_task = state.blocks.len().div_ceil(if threads == 1 { 1 } else { threads * 4 }).max(1);
        let parts =
            events.begin(state.blocks.len().div_ceil(per_task), ticks.0, &self.catalog.directory, &state.retired);
        self.last_cost = match parts {
            [] => 0,
            [part] => step.run(0, &mut state.blocks, part, motion),
            parts => {
                let tasks = state.blocks.par_chunks_mut(per_task).zip(parts).enumerate();
                let run = |(task, (blocks, part)), motion: &mut _| step.run(task * per_task, blocks, part, motion);
                match motion {
                    [] => tasks.map(|task| run(task, &mut [])).sum(),
                    _ => {
                        tasks.zip(motion.par_chunks_mut(per_task * BLOCK)).map(|(task, motion)| run(task, motion)).sum()
                    }
                }
            }
        };
        state.retired.clear();
        (state.now, state.remainder) = (state.now + u64::from(ticks.0), remainder);
        Ok(())
    }
}

#[derive(Clone, Copy)]
struct Step<'a> {
    catalog: &'a Catalog,
    simd: Simd,
    now: u64,
    ticks: u32,
    /// Records for each player.
    budget: usize,
}

impl Step<'_> {
    /// Steps `blocks`, the first of which is the crowd's `first_block`, and gives what that cost beyond the scan.
    /// `motion` is empty if it is not wanted.
    fn run(self, first_block: usize, blocks: &mut [Block], part: &mut Part, motion: &mut [RootMotion]) -> u64 {
        let mut due = Hits::new();
        let mut alarms = Hits::new();
        let (mut woken, mut tending) = (0, 0);
        // Neighbouring parts share cache lines, so the length that every record changes is kept here meanwhile.
        let mut out = std::mem::take(&mut part.records);
        let mut motions = motion.chunks_mut(BLOCK);
        let (mut blocks, mut number) = (blocks, first_block);
        while let Some((block, later)) = blocks.split_first_mut() {
            let (first, start) = ((number * BLOCK) as u32, out.len());
            let motion = motions.next().unwrap_or_default();
            if block.columns.any_untuned || !motion.is_empty() {
                tending += self.tend_sleepers(block, motion);
            }
            let (columns, now) = (&block.columns, self.now as u32);
            let next = later.first().map_or(columns, |next| &next.columns);
            let mut due = due.scan(self.simd, [&columns.due, &next.due], now, self.ticks);
            let alarms = if columns.armed == 0 {
                &[]
            } else {
                alarms.scan(self.simd, [&columns.alarm, &next.alarm], now, self.ticks)
            };
            for alarm in alarms.iter().map(|&index| Some(index)).chain([None]) {
                if alarm.is_some_and(|index| !block.columns.infos[usize::from(index)].is(PlayerRow::ARMED)) {
                    continue;
                }
                let before = alarm.map_or(due.len(), |alarm| due.iter().take_while(|&&index| index < alarm).count());
                let (mut clocked, rest) = due.split_at(before);
                due = if alarm.is_some() && rest.first() == alarm.as_ref() { &rest[1..] } else { rest };
                while let [unfinished, rest @ ..] = self.cross(&mut block.columns, first, clocked, &mut out) {
                    self.wake(block, first, usize::from(*unfinished), &mut out, motion);
                    (clocked, woken) = (rest, woken + 1);
                }
                if let Some(index) = alarm {
                    self.wake(block, first, index.into(), &mut out, motion);
                    woken += 1;
                }
            }
            deliver(block, &mut out, start, motion);
            (blocks, number) = (later, number + 1);
        }
        part.records = out;
        part.records.len() as u64 * cost::RECORD + woken * cost::WAKE + tending
    }

    /// Crosses the markers of the players at `due`, and gives those from the first that has to be woken instead.
    #[inline]
    fn cross<'h>(&self, columns: &mut Columns, first_slot: u32, due: &'h [u16], out: &mut Vec<Record>) -> &'h [u16] {
        if due.is_empty() {
            return due;
        }
        let Columns { due: deadlines, clocks, infos, .. } = columns;
        let (stops, now, ticks) = (&self.catalog.stops, self.now as u32, self.ticks);
        Clockwork { clocks, deadlines, stops, simd: self.simd, first_slot, now, ticks }
            .run(due, out, |index, what| self.hears(&infos[index], what))
    }

    fn hears(&self, info: &PlayerRow, what: &RecordBody) -> bool {
        let entry = self.catalog.entry(info.model);
        let hearing = entry.hearing(info.listener);
        match what.kind {
            kind if kind == Kind::Looped as u8 => hearing.hears_kind(Kind::Looped),
            kind if kind == Kind::Turned as u8 => hearing.hears_kind(Kind::Turned),
            _ => hearing.hears_event(entry.model.tables().clip(what.owner).1.first_event + what.detail as usize),
        }
    }

    /// Advances one player in full.
    #[inline(never)]
    fn wake(&self, block: &mut Block, first: u32, index: usize, out: &mut Vec<Record>, motion: &mut [RootMotion]) {
        let (columns, params, start) = (&mut block.columns, Params { columns: &block.params, index }, out.len());
        let mut decks = Layers::new();
        columns.load(index, self.now, self.catalog, &mut decks);
        let info = &mut columns.infos[index];
        info.set(PlayerRow::DIRTY, false);
        let entry = self.catalog.entry(info.model);
        let mut cx = Context::new(entry, first + index as u32, &columns.clocks[index], info, params, out);
        cx.limit = start.saturating_add(self.budget);
        let (mut travel, moves) = (RootDelta::default(), !motion.is_empty() && cx.model.has_root_motion);
        for deck in &mut decks {
            if info.is(PlayerRow::PAUSED) {
                deck.attach(&mut cx);
                deck.reweigh(&mut cx);
                deck.note_matches(&mut cx);
            } else {
                deck.advance(self.ticks, &mut cx, (moves && deck.core.layer == 0).then_some(&mut travel));
            }
        }
        if moves {
            motion[index] = RootMotion::of(travel);
        }
        let order = |record: &Record| (record.tick, record.layer_index());
        if !out[start..].is_sorted_by_key(order) {
            out[start..].sort_by_key(order);
        }
        columns.store(index, self.now + u64::from(self.ticks), entry, params, &mut decks);
    }

    /// Retunes the players that need it, writes the root motion of those that sleep on, and gives what that cost. It takes a
    /// few at a time, so that their nodes are still in the nearest cache.
    fn tend_sleepers(&self, Block { columns, params, .. }: &mut Block, motion: &mut [RootMotion]) -> u64 {
        let (mut total, mut motions) = (0, motion.chunks_mut(64));
        for word in 0..columns.untuned.len() {
            total += columns.retune(word, self.now, self.catalog, params) as u64 * cost::RETUNE;
            total += self.move_sleepers(columns, word * 64, motions.next().unwrap_or_default()) as u64 * cost::MOTION;
        }
        columns.any_untuned = false;
        total
    }

    /// Writes the root motion of the players from `first` on that no alarm will wake: nothing changes for them within the
    /// step. Gives how many have any.
    #[inline(never)]
    fn move_sleepers(&self, columns: &Columns, first: usize, motion: &mut [RootMotion]) -> usize {
        let mut moved = 0;
        for (index, (motion, info)) in (first..).zip(motion.iter_mut().zip(&columns.infos[first..])) {
            let wakes = columns.wakes_within(index, self.now, self.ticks);
            let moves = columns.clocks[index].is_live() && !wakes && !info.is(PlayerRow::PAUSED);
            let model = moves.then(|| self.catalog.entry(info.model).model.tables());
            let Some(model) = model.filter(|model| model.has_root_motion) else {
                *motion = RootMotion::default();
                continue;
            };
            moved += 1;
            columns.prefetch_node(index + LOOK_AHEAD);
            let stride = match columns.glance(index, info.node, self.now, 0, &self.catalog.stops) {
                Some((base, _)) => base.travel_over(self.ticks, model),
                None => match columns.plain_head(index, self.now, self.catalog) {
                    Some((head, rate)) => clip_travel(model, &head, i64::from(rate) * i64::from(self.ticks)),
                    None => RootVector::ZERO,
                },
            };
            *motion = RootMotion::of(stride.into());
        }
        moved
    }
}

/// Puts what commands caused ahead of each player's own records, which are those of `out` from `start` on.
fn deliver(block: &mut Block, out: &mut Vec<Record>, start: usize, motion: &mut [RootMotion]) {
    for (index, travel) in block.carried.drain(..).rev() {
        if let Some(motion) = motion.get_mut(usize::from(index)) {
            *motion = RootMotion::of(
                travel.then(RootDelta { offset: motion.translation.as_dvec3(), turn: motion.turn.into() }),
            );
        }
    }
    if block.pending.is_empty() {
        return;
    }
    // Their ticks are all 0, so that field can keep their order through a sort that doesn't allocate.
    (0..).zip(&mut block.pending).for_each(|(order, record)| record.tick = order);
    block.pending.sort_unstable_by_key(|record| (record.player.slot, record.tick));
    let mut own = out.len();
    out.extend_from_slice(&block.pending);
    let mut end = out.len();
    for record in block.pending.drain(..).rev() {
        while own > start && out[own - 1].player.slot >= record.player.slot {
            (own, end) = (own - 1, end - 1);
            out[end] = out[own];
        }
        end -= 1;
        out[end] = Record { tick: 0, ..record };
    }
}
