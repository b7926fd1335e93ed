//! Travel past a player's budget that has yet to be reported.
//!
//! Only whole laps can be folded, and a layer may be looked at many times in a lap: at each of a synced fade's grid
//! lines, or whenever one of a transition's conditions holds. So once the budget is spent such spans are played in
//! silence, and reported later as one, which has whole laps to fold.

use crate::crowd::layer::{
    context::Context, crossing::cross, cursor::EventCursor, fade::MAX_FADING, instance::Instance, playhead::Playhead,
    state::LayerState,
};
use arrayvec::ArrayVec;

/// It has to be reported before the layer gains or loses a playhead, and before the step ends.
pub(super) struct Backlog {
    /// The tick of the step at which it starts.
    since: u32,
    /// In the order of [`LayerState::cursors`].
    trails: ArrayVec<Trail, { MAX_FADING + 1 }>,
}

/// The unreported travel of one playhead.
struct Trail {
    from: EventCursor,
    /// The sum of its rates over the ticks since, which goes on growing after it finishes.
    driven: i64,
}

fn instances(layer: &LayerState) -> impl Iterator<Item = &Instance> {
    layer.transitions.fading.iter().map(|fading| &fading.instance).chain([&layer.instance])
}

impl Backlog {
    /// An empty one, for `layer` as it is at `tick`.
    pub fn new(layer: &LayerState, tick: u32) -> Backlog {
        Backlog { since: tick, trails: layer.cursors().map(|from| Trail { from, driven: 0 }).collect() }
    }

    /// Adds a span of `ticks` at the rates that `layer` has.
    pub fn add(&mut self, layer: &LayerState, ticks: u32) {
        for (trail, instance) in self.trails.iter_mut().zip(instances(layer)) {
            trail.driven += instance.distance_in(ticks);
        }
    }

    /// Makes the records of all its travel, which has brought `layer` to the context's tick. Each playhead is taken to have
    /// kept to its mean rate. The machine has seen these events already, and doesn't again.
    pub fn report(&self, layer: &LayerState, cx: &mut Context<'_>) {
        let now = std::mem::replace(&mut cx.tick, self.since);
        let patterns = std::mem::take(&mut cx.patterns);
        for (trail, instance) in self.trails.iter().zip(instances(layer)).filter(|(trail, _)| trail.driven > 0) {
            // Rounding up keeps every record within the ticks that have passed.
            let mean_rate = (trail.driven as u64).div_ceil((now - self.since).into());
            cross(trail.from, trail.distance_to(&instance.head), mean_rate as u32, cx);
        }
        cx.patterns = patterns;
        cx.tick = now;
    }
}

impl Trail {
    /// How far the playhead has come, to be at `head`. That can be a little less than it was driven: a leader that finds no
    /// lap of the next leader's to hand over to goes on, with the rest of that tick rounded down.
    fn distance_to(&self, head: &Playhead) -> i64 {
        let from = &self.from.head;
        if head.is_finished() || head.length == 0 {
            return self.driven;
        }
        head.lap.wrapping_sub(from.lap) * head.sign() * head.period() + head.along - from.along
    }
}
