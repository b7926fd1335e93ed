//! The general step: one layer, advanced by every rule.
//!
//! Between two *changes* (a finish, a change of leader, a fade's grid line or end, a transition) every playhead has a
//! constant rate. Advancing runs from change to change, and changes fall on whole ticks that depend on the state alone.
//! So a step can be split anywhere, and a layer can sleep until its next change.

use super::{context::Context, folding::Folding, motion::travel_over, state::LayerState};
use crate::{asset::clip::root::RootDelta, crowd::events::record::EndReason};

/// Advances `layer` by a step of `ticks`, and adds the root's travel to `travel` if that is wanted.
pub(crate) fn advance(layer: &mut LayerState, ticks: u32, cx: &mut Context<'_>, travel: Option<&mut RootDelta>) {
    layer.attach(cx);
    layer.reweigh(cx);
    Advance { layer, ticks, cx, travel, folding: Folding::default() }.run();
}

/// What a step does to a layer of a paused player: it takes new parameters, and doesn't move.
pub(crate) fn hold(layer: &mut LayerState, cx: &mut Context<'_>) {
    layer.attach(cx);
    layer.reweigh(cx);
    layer.note_matches(cx);
}

struct Advance<'s, 'a> {
    layer: &'s mut LayerState,
    ticks: u32,
    cx: &'s mut Context<'a>,
    travel: Option<&'s mut RootDelta>,
    folding: Folding<'a>,
}

impl Advance<'_, '_> {
    fn run(&mut self) {
        loop {
            self.react();
            if self.cx.tick == self.ticks {
                return self.folding.end(self.layer, self.cx);
            }
            let span = self.next_change().min((self.ticks - self.cx.tick).into()) as u32;
            if let Some(travel) = self.travel.as_deref_mut().filter(|_| !self.folding.has_travelled(self.cx.tick)) {
                *travel = travel.then(travel_over(&self.layer.view(), span, self.cx.model).into());
            }
            self.play(span);
        }
    }

    /// Ticks until the next change, or fewer.
    #[inline]
    fn next_change(&self) -> u64 {
        let layer = &*self.layer;
        let mut next = layer.instance.next_change(self.cx.model).min(layer.transitions.next_change(layer.age));
        if let Some(machine) = layer.machine {
            let situation = layer.situation(self.cx.model, self.cx.params);
            machine.for_each_wait(situation, |wait| next = next.min(wait.ticks(layer.instance.rate)));
        }
        next
    }

    /// Moves every playhead on by a `span` of ticks that ends at the next change, or before.
    fn play(&mut self, span: u32) {
        let Advance { layer, cx, .. } = self;
        for fading in &mut layer.transitions.fading {
            fading.instance.fade_out(span, cx);
        }
        let handed_over = layer.instance.run(span, cx);
        if layer.machine.is_some() || layer.transitions.is_fading() {
            layer.age = layer.age.saturating_add(span.into());
        }
        if !layer.transitions.is_fading() {
            return;
        }
        if layer.age >= layer.transitions.fade.0.into() {
            layer.transitions.end_fade(EndReason::Switch, cx);
            layer.retime(cx.model);
            if layer.machine.is_none() {
                layer.age = 0;
            }
        } else if handed_over || layer.transitions.is_on_grid(layer.age) {
            layer.retime(cx.model);
        }
    }

    /// Starts the queued clip or takes a transition, if one is due on this tick.
    fn react(&mut self) {
        let Advance { layer, cx, folding, .. } = self;
        if let Some(request) = layer.transitions.queued.filter(|_| layer.instance.head.is_finished()) {
            return layer.play(&request, cx);
        }
        layer.note_matches(cx);
        let Some(mut machine) = layer.machine else { return };
        let transition = machine.choose(layer.situation(cx.model, cx.params), cx.model);
        layer.machine = Some(machine);
        if let Some(transition) = transition {
            folding.before_transition(layer, cx);
            let request = machine.take(transition, layer.age, cx.model);
            layer.switch(Some(machine), &request, cx);
            folding.after_transition(layer, self.ticks, cx, self.travel.as_deref_mut());
        }
    }
}
