//! New speeds and blend weights for players that stay asleep.
//!
//! A game may set both for every player in every frame. Nearly always they change just the rate of the base layer's
//! clock, and perhaps bring its alarm forward, so that is done in place. An alarm that has become too early is left: waking
//! a player for nothing changes nothing. Whatever needs more goes the long way, with the same result.

use crate::{
    asset::tables::Tables,
    crowd::{
        layer::{
            context::Params,
            instance::whole_rate,
            playhead::{NEVER, ticks_to},
            state::Active,
        },
        storage::{
            catalog::Catalog,
            columns::{Columns, PlayerRow},
            view::LOOK_AHEAD,
        },
    },
    simd::Bits,
};

impl Active {
    /// Takes the game's `speed`, in the direction that it had. The voice's rate is the caller's to set.
    #[inline(always)]
    pub(crate) fn take_speed(&mut self, speed: u32, model: &Tables) {
        self.voice.speed = speed;
        if let Some(logic) = &mut self.logic {
            logic.speed = speed;
            self.voice.speed = logic.pace(model).0;
        }
    }
}

impl Columns {
    /// Has the next step take up the player's new speed and parameters, and check its alarm.
    #[inline(always)]
    pub fn mark_untuned(&mut self, index: usize, untuned: bool) {
        self.untuned[index / 64] |= u64::from(untuned) << (index % 64);
        self.any_untuned |= untuned;
    }

    #[inline(always)]
    pub fn is_untuned(&self, index: usize) -> bool {
        self.untuned[index / 64] >> (index % 64) & 1 == 1
    }

    /// Has a running clock go on at another rate.
    #[inline(always)]
    fn change_rate(&mut self, index: usize, now: u64, rate: u32) {
        let (clock, due) = (&mut self.clocks[index], &mut self.due[index]);
        *due = (now as u32).wrapping_add(clock.aim(clock.left(due.wrapping_sub(now as u32)), rate));
    }

    /// Sets the base layer's speed, if that keeps its direction and concerns no other voice, and says whether it did.
    #[inline(always)]
    pub fn set_speed_in_place(&mut self, index: usize, now: u64, rate: i32) -> bool {
        let (info, speed) = (&mut self.infos[index], rate.unsigned_abs());
        if speed == 0 || info.is(PlayerRow::REVERSED) != (rate < 0) {
            return false;
        } else if info.is(PlayerRow::DEFERS_SPEED) {
            // The node is far off in memory, and the step will fetch it anyway.
            info.speed = speed;
            info.set(PlayerRow::NEW_SPEED, true);
            self.mark_untuned(index, true);
        } else if info.is_plain() && self.clocks[index].rate != 0 {
            // Its alarm is for its finish.
            if info.is(PlayerRow::ARMED) {
                self.mark_untuned(index, true);
            }
            self.change_rate(index, now, speed);
        } else {
            return false;
        }
        true
    }

    /// Deals with the players of one word of `untuned`, and gives how many were marked.
    ///
    /// Each player is a chain of three divisions. In separate loops, the CPU works on several players' at once.
    #[inline(never)]
    pub fn retune(&mut self, word: usize, now: u64, catalog: &Catalog, params: &[Vec<f32>]) -> usize {
        let (marked, first) = (std::mem::take(&mut self.untuned[word]), word * 64);
        if marked == 0 {
            return 0;
        }
        let (mut rates, mut rated, mut may_change) = ([0.0; 64], 0, 0);
        for bit in Bits(marked) {
            let index = first + bit;
            self.prefetch_node(index + LOOK_AHEAD);
            self.prefetch_tail(index);
            if self.infos[index].is_plain() {
                may_change |= 1 << bit;
            } else if let Some((rate, changes)) = self.reweigh(index, catalog, Params { columns: params, index }) {
                (rates[bit], rated, may_change) = (rate, rated | 1 << bit, may_change | u64::from(changes) << bit);
            } else {
                self.mark_dirty(index, now);
            }
        }
        for bit in Bits(rated) {
            let (index, rate) = (first + bit, whole_rate(rates[bit]));
            self.nodes.get_mut(self.infos[index].node).into_iter().for_each(|node| node.core.voice.rate = rate);
            self.change_rate(index, now, rate);
        }
        for index in Bits(may_change).map(|bit| first + bit) {
            match self.until_change(index, now, catalog, Params { columns: params, index }) {
                NEVER => {}
                0 => self.mark_dirty(index, now),
                ticks => self.wake_within(index, now, ticks),
            }
        }
        marked.count_ones() as usize
    }

    /// Has the base layer's node take its speed and weights, if that can be done in place. Gives the rate that it has yet to
    /// take, and whether it is heading for a change.
    #[inline(always)]
    fn reweigh(&mut self, index: usize, catalog: &Catalog, params: Params<'_>) -> Option<(f64, bool)> {
        let info =
            Some(&mut self.infos[index]).filter(|info| info.is(PlayerRow::TUNABLE) && !info.is(PlayerRow::DIRTY))?;
        let (core, model) = (&mut self.nodes.get_mut(info.node)?.core, catalog.entry(info.model).model.tables());
        if info.is(PlayerRow::NEW_SPEED) {
            core.take_speed(info.speed, model);
        }
        let voice = Some(&mut core.voice).filter(|voice| voice.speed > 0)?;
        let (pace, has_heir) = match voice.blending(model) {
            Some(blending) => blending.retune(voice, params)?,
            None => (1.0, false),
        };
        info.set(PlayerRow::NEW_SPEED, false);
        Some((f64::from(voice.speed) * pace, has_heir | (voice.head.laps != 0) | core.logic.is_some()))
    }

    /// Ticks until the base layer, whose rate is new, has to be woken.
    fn until_change(&self, index: usize, now: u64, catalog: &Catalog, params: Params<'_>) -> u64 {
        let info = &self.infos[index];
        let Some(node) = self.nodes.get(info.node) else {
            let head = self.plain_head(index, now, catalog).filter(|_| self.clocks[index].rate != 0);
            return head.and_then(|(head, rate)| Some(ticks_to(head.until_finish()?, rate))).unwrap_or(NEVER);
        };
        let model = catalog.entry(info.model).model.tables();
        let mut core = Active { age: node.core.age.saturating_add(now - node.as_of), ..node.core };
        self.read_clock(index, now, &catalog.stops, &mut core.voice.head);
        match core.logic.map_or(NEVER, |logic| logic.next_transition(&core, model, params)) {
            // It may hold already, at the new rate.
            1 => 0,
            transition => core.voice.next_change(model).min(transition),
        }
    }
}
