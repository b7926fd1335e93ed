//! New speeds and blend weights for players that stay asleep.
//!
//! A game may set both for every player in every frame. Nearly always they change just the rate of the base layer's
//! clock, and perhaps bring its alarm forward, so that is done in place. An alarm that has become too early is left: waking
//! a player for nothing changes nothing. Whatever needs more goes the long way, with the same result.

use super::{
    catalog::Catalog,
    clock::Clock,
    columns::{Columns, Info},
    context::Params,
    deck::Core,
    playhead::{NEVER, ticks_to},
    voice::whole_rate,
};

impl Columns {
    /// Has the next step take the base layer's weights from the parameters, and check its alarm.
    #[inline(always)]
    pub fn mark_untuned(&mut self, index: usize, untuned: bool) {
        self.untuned[index / 64] |= u64::from(untuned) << (index % 64);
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

    /// Sets the base layer's speed if it runs on in the same direction and is in no synced fade, and says whether it did.
    #[inline(always)]
    pub fn set_speed_in_place(&mut self, index: usize, now: u64, rate: i32, catalog: &Catalog) -> bool {
        let clock = &self.clocks[index];
        let (mut speed, mut reversed) = (rate.unsigned_abs(), rate < 0);
        let (runs, was_reversed) = (clock.rate != 0, clock.cursor & Clock::REVERSED != 0);
        if clock.cursor & Clock::ENDLESS != 0 && runs && speed != 0 && reversed == was_reversed {
            self.change_rate(index, now, speed);
            return true;
        }
        let info = &self.infos[index];
        let node = self.nodes.get_mut(info.node);
        let mut logic = node.as_ref().and_then(|node| node.core.logic);
        if let Some(logic) = &mut logic {
            (speed, reversed) = logic.set_speed(rate, catalog.entry(info.model).model.tables());
        }
        if !runs || speed == 0 || reversed != was_reversed || node.as_ref().is_some_and(|node| !node.tunable) {
            return false;
        }
        let mut rate = speed;
        if let Some(node) = node {
            rate = whole_rate(f64::from(speed) * node.pace);
            (node.core.voice.speed, node.core.voice.rate) = (speed, rate);
            if logic.is_some() {
                node.core.logic = logic;
            }
        }
        self.mark_untuned(index, info.is(Info::ARMED));
        self.change_rate(index, now, rate);
        true
    }

    /// Deals with every player that was marked untuned, and gives how many there were.
    pub fn retune(&mut self, now: u64, catalog: &Catalog, params: &[Vec<f32>]) -> usize {
        let mut count = 0;
        for word in 0..self.untuned.len() {
            let mut bits = std::mem::take(&mut self.untuned[word]);
            while bits != 0 {
                let index = word * 64 + bits.trailing_zeros() as usize;
                match self.retune_one(index, now, catalog, Params { columns: params, index }) {
                    NEVER => {}
                    0 => self.mark_dirty(index, now),
                    ticks => self.wake_within(index, now, ticks),
                }
                (bits, count) = (bits & (bits - 1), count + 1);
            }
        }
        count
    }

    /// Gives the ticks within which the base layer now has to be woken: 0 if this can't be done in place.
    #[inline(always)]
    fn retune_one(&mut self, index: usize, now: u64, catalog: &Catalog, params: Params<'_>) -> u64 {
        let (info, runs) = (&self.infos[index], self.clocks[index].rate != 0);
        let Some(node) = self.nodes.get_mut(info.node) else {
            let head = runs.then(|| self.plain_head(index, now, catalog)).flatten();
            return head.and_then(|(head, rate)| Some(ticks_to(head.until_finish()?, rate))).unwrap_or(NEVER);
        };
        if !runs || !node.tunable || info.is(Info::DIRTY) {
            return 0;
        }
        let (model, link, voice) = (catalog.entry(info.model).model.tables(), info.node, &mut node.core.voice);
        let mut may_change = voice.head.laps != 0 || node.core.logic.is_some();
        if let Some(blending) = voice.blending(model) {
            let weights = blending.weights(params);
            if blending.hushes(voice, &weights) {
                return 0;
            }
            may_change |= blending.heir(voice, &weights).is_some();
            node.pace = blending.pace(voice, &weights);
            let rate = whole_rate(f64::from(voice.speed) * node.pace);
            (voice.weights, voice.rate) = (weights, rate);
            self.change_rate(index, now, rate);
        }
        let Some(node) = self.nodes.get(link).filter(|_| may_change) else { return NEVER };
        let mut core = Core { age: node.core.age.saturating_add(now - node.as_of), ..node.core };
        self.read_clock(index, now, &catalog.stops, &mut core.voice.head);
        match core.logic.map_or(NEVER, |logic| logic.next_transition(&core, model, params)) {
            // It may hold already, at the new rate.
            1 => 0,
            transition => core.voice.next_change(model).min(transition),
        }
    }
}
