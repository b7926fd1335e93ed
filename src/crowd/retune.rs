//! New speeds and blend weights for players that stay asleep.
//!
//! A game may set both for every player in every frame. Nearly always they change just the rate of the base layer's
//! clock, and perhaps bring its alarm forward, so that is done in place. An alarm that has become too early is left: waking
//! a player for nothing changes nothing. Whatever needs more goes the long way, with the same result.

use super::{
    catalog::Catalog,
    columns::{Columns, Info, Node},
    context::Params,
    deck::Core,
    glance::LOOK_AHEAD,
    playhead::{NEVER, ticks_to},
    voice::whole_rate,
};
use crate::{asset::tables::Tables, simd::Bits};

impl Core {
    /// Takes the game's `speed`, in the direction that it had. The voice's rate is the caller's to set.
    #[inline(always)]
    pub(super) fn take_speed(&mut self, speed: u32, model: &Tables) {
        self.voice.speed = speed;
        if let Some(logic) = &mut self.logic {
            logic.speed = speed;
            self.voice.speed = logic.pace(model).0;
        }
    }
}

impl Columns {
    /// Has the next step take the base layer's weights from the parameters, and check its alarm.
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

    /// Sets the base layer's speed if it runs on in the same direction and is in no synced fade, and says whether it did.
    #[inline(always)]
    pub fn set_speed_in_place(&mut self, index: usize, now: u64, rate: i32) -> bool {
        let (info, speed) = (&mut self.infos[index], rate.unsigned_abs());
        if speed == 0 || info.is(Info::REVERSED) != (rate < 0) {
            return false;
        } else if info.is(Info::TUNABLE) {
            // The node is far off in memory, and the step will fetch it anyway.
            info.speed = speed;
            info.set(Info::NEW_SPEED, true);
            self.mark_untuned(index, true);
        } else if info.is_plain() && self.clocks[index].rate != 0 {
            // Its alarm is for its finish.
            if info.is(Info::ARMED) {
                self.mark_untuned(index, true);
            }
            self.change_rate(index, now, speed);
        } else {
            return false;
        }
        true
    }

    /// Deals with the players of one word of `untuned`, and gives how many were marked.
    #[inline(never)]
    pub fn retune(&mut self, word: usize, now: u64, catalog: &Catalog, params: &[Vec<f32>]) -> usize {
        let marked = std::mem::take(&mut self.untuned[word]);
        for index in Bits(marked).map(|bit| word * 64 + bit) {
            self.prefetch_node(index + LOOK_AHEAD);
            self.prefetch_tail(index);
            match self.retune_one(index, now, catalog, Params { columns: params, index }) {
                NEVER => {}
                0 => self.mark_dirty(index, now),
                ticks => self.wake_within(index, now, ticks),
            }
        }
        marked.count_ones() as usize
    }

    /// Gives the ticks within which the base layer now has to be woken: 0 if this can't be done in place.
    #[inline(always)]
    fn retune_one(&mut self, index: usize, now: u64, catalog: &Catalog, params: Params<'_>) -> u64 {
        let info = &mut self.infos[index];
        let Some(Node { core, .. }) = self.nodes.get_mut(info.node) else {
            let head = self.plain_head(index, now, catalog).filter(|_| self.clocks[index].rate != 0);
            return head.and_then(|(head, rate)| Some(ticks_to(head.until_finish()?, rate))).unwrap_or(NEVER);
        };
        if !info.is(Info::TUNABLE) || info.is(Info::DIRTY) {
            return 0;
        }
        let (model, link) = (catalog.entry(info.model).model.tables(), info.node);
        if info.is(Info::NEW_SPEED) {
            core.take_speed(info.speed, model);
        }
        let voice = &mut core.voice;
        let (mut rate, mut may_change) = (voice.speed, (voice.head.laps != 0) | core.logic.is_some());
        if rate == 0 {
            return 0;
        } else if let Some(blending) = voice.blending(model) {
            let Some((pace, has_heir)) = blending.retune(voice, params) else { return 0 };
            (rate, may_change) = (whole_rate(f64::from(rate) * pace), may_change | has_heir);
        }
        voice.rate = rate;
        info.set(Info::NEW_SPEED, false);
        self.change_rate(index, now, rate);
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
