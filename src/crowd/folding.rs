//! Transitions past a player's budget: they are counted instead of reported, and a cycle of them is skipped.
//!
//! A layer's future follows from its state alone. So when it is in the same state after two transitions, all that lies
//! between will repeat until the step ends. Brent's method finds that with one remembered state.

use super::{EndReason, Kind, context::Context, deck::Deck, listening::Hearing};
use crate::asset::root::Travel;

#[derive(Default)]
pub(super) struct Folding<'a> {
    /// What the player hears when it is not folding; `None` until it is.
    hearing: Option<Hearing<'a>>,
    transitions: u64,
    landmark: Option<Landmark>,
}

struct Landmark {
    deck: Deck,
    tick: u32,
    transitions: u64,
    travel: Travel,
}

impl<'a> Folding<'a> {
    /// If the budget is spent, closes what is open and silences the layer.
    pub fn before_transition(&mut self, deck: &Deck, cx: &mut Context<'a>) {
        if self.hearing.is_none() && (cx.room() == 0 || cx.hearing.hears_nothing()) {
            deck.close_ranges(EndReason::Switch, cx);
            super::deck::interrupt(&deck.core.voice, cx);
            deck.core.logic.inspect(|logic| logic.report(Kind::Exited, cx));
            self.hearing = Some(std::mem::replace(&mut cx.hearing, Hearing::Nothing));
        }
    }

    /// Skips as many whole cycles as fit in the rest of a step of `ticks`, if the layer has just come full circle.
    pub fn after_transition(&mut self, deck: &Deck, ticks: u32, cx: &mut Context<'_>, mut travel: Option<&mut Travel>) {
        if self.hearing.is_none() {
            return;
        }
        self.transitions += 1;
        if let Some(landmark) = self.landmark.as_ref().filter(|landmark| landmark.deck == *deck) {
            let period = cx.tick - landmark.tick;
            let cycles = (ticks - cx.tick) / period;
            cx.tick += cycles * period;
            self.transitions += u64::from(cycles) * (self.transitions - landmark.transitions);
            if let Some(travel) = &mut travel {
                **travel = travel.then(landmark.travel.until(**travel).repeated(cycles.into()));
            }
            self.landmark = None;
        } else if self.transitions.is_power_of_two() {
            let travel = travel.map_or_else(Travel::default, |travel| *travel);
            self.landmark = Some(Landmark { deck: deck.clone(), tick: cx.tick, transitions: self.transitions, travel });
        }
    }

    /// Reports the count, and opens again the state and the ranges that the layer has come to.
    #[inline]
    pub fn end(&mut self, deck: &Deck, cx: &mut Context<'a>) {
        let Some(hearing) = self.hearing.take() else { return };
        cx.hearing = hearing;
        if let Some(logic) = deck.core.logic.filter(|_| !hearing.hears_nothing()) {
            cx.report_folded(Kind::FoldedTransitions, logic.machine, self.transitions, 0, cx.tick);
            logic.report(Kind::Entered, cx);
            deck.reopen_ranges(cx);
        }
    }
}
