//! Transitions past a player's budget: they are counted instead of reported, and a cycle of them is skipped.
//!
//! A layer's future follows from its state alone. So when it is in the same state after two transitions, all that lies
//! between will repeat until the step ends. Brent's method finds that with one remembered state.
//!
//! Where fades overlap, the oldest fading instances can *last* for ever on the shares that they inherit, and their playheads
//! never come back to the same lap. Unless they are synced, nothing that happens to the layer depends on where those are. So
//! it is enough that the rest of the state repeats, and skipping moves them on by multiplication.

use crate::{
    asset::clip::root::RootDelta,
    crowd::{
        events::{
            filter::Filter,
            record::{EndReason, Kind},
        },
        layer::{context::Context, fade::FadingInstance, instance::Instance, state::LayerState},
    },
};

/// The first transition of a step after which the state is remembered. Most steps have fewer, and copy nothing.
const FIRST_LANDMARK: u64 = 4;
/// A cycle has to hold this many laps of each lasting instance. Then it has fired all of that one's events, and about its
/// mean of root motion.
const LEAST_LAPS: i64 = 8;

#[derive(Default)]
pub(crate) struct Folding<'a> {
    /// What the player hears when it is not folding; `None` until it is.
    filter: Option<Filter<'a>>,
    /// The transitions of this step so far.
    transitions: u64,
    /// How many of them came before it began to fold.
    reported: u64,
    landmark: Option<Landmark>,
    repeat: Option<Repeat>,
}

/// The layer as it was after an earlier transition, and how far the step had got.
struct Landmark {
    layer: LayerState,
    tick: u32,
    transitions: u64,
    records: usize,
    travel: RootDelta,
}

/// A cycle that the layer is known to go round, a whole number of times, `until` a tick of the step.
#[derive(Clone, Copy)]
struct Repeat {
    ticks: u32,
    transitions: u64,
    /// The player hears none of it, so skipping it loses nothing.
    unheard: bool,
    /// How many of the oldest fading instances last through it.
    lasting: usize,
    until: u32,
}

impl Landmark {
    /// If `layer` at `tick` is at the same point of a cycle that holds until `end`: how many of its fading instances last
    /// through that. New ones join at the back, so those that last are the first.
    fn recurs_in(&self, layer: &LayerState, tick: u32, end: u32) -> Option<usize> {
        if self.layer.machine != layer.machine {
            return None;
        }
        let period = tick - self.tick;
        let before = &self.layer.transitions.fading;
        let mut expected = self.layer.clone();
        let mut lasting = 0;
        for (index, (old, new)) in before.iter().zip(&layer.transitions.fading).enumerate() {
            let moved = Instance { head: old.instance.head_after(period), ..old.instance };
            if old.synced || moved != new.instance {
                break;
            } else if moved == old.instance {
                continue;
            }
            // A newer instance that was just like it may have taken its place.
            let mut newer = before[index + 1..].iter().map(|fading| &fading.instance).chain([&self.layer.instance]);
            let has_double = newer.any(|other| *other == old.instance);
            let finishes = moved.head.until_finish().is_some_and(|left| left <= moved.distance_in(end - tick));
            if has_double || finishes || moved.distance_in(period) < LEAST_LAPS * moved.head.period() {
                return None;
            }
            expected.transitions.fading[index].instance = moved;
            lasting = index + 1;
        }
        (expected == *layer).then_some(lasting)
    }
}

impl<'a> Folding<'a> {
    /// If the budget is spent, closes what is open and silences the layer.
    pub fn before_transition(&mut self, layer: &LayerState, cx: &mut Context<'a>) {
        if self.filter.is_none() && cx.room() == 0 && cx.budget.overrun() {
            layer.close_ranges(EndReason::Switch, cx);
            layer.instance.interrupt(cx);
            layer.report_state(Kind::Exited, cx);
            self.filter = Some(std::mem::replace(&mut cx.filter, Filter::Nothing));
            self.reported = self.transitions;
        }
    }

    /// Skips the whole cycles in the rest of a step of `ticks`, if the layer is in one and has nothing to report of it.
    pub fn after_transition(
        &mut self,
        layer: &mut LayerState,
        ticks: u32,
        cx: &mut Context<'_>,
        travel: Option<&mut RootDelta>,
    ) {
        self.transitions += 1;
        if self.repeat.is_none() && self.transitions >= FIRST_LANDMARK {
            self.look_back(layer, ticks, cx, travel);
        }
        if let Some(repeat) = self.repeat.filter(|repeat| repeat.unheard || self.filter.is_some()) {
            let cycles = repeat.until.saturating_sub(cx.tick) / repeat.ticks;
            for FadingInstance { instance, .. } in &mut layer.transitions.fading[..repeat.lasting] {
                instance.head = instance.head_after(cycles * repeat.ticks);
            }
            cx.tick += cycles * repeat.ticks;
            self.transitions += u64::from(cycles) * repeat.transitions;
        }
    }

    /// If the layer has come full circle, adds the travel of all the cycles to come. That is done whether or not they
    /// get skipped, so that neither muting nor the budget changes how root motion rounds.
    fn look_back(&mut self, layer: &LayerState, ticks: u32, cx: &mut Context<'_>, travel: Option<&mut RootDelta>) {
        let tick = cx.tick;
        let transitions = self.transitions;
        let records = cx.out.len();
        if let Some(landmark) = &self.landmark
            && let Some(lasting) = landmark.recurs_in(layer, tick, ticks)
        {
            let period = tick - landmark.tick;
            let cycles = (ticks - tick) / period;
            if let Some(travel) = travel {
                *travel = travel.then(landmark.travel.until(*travel).repeated(cycles.into()));
            }
            // A player that is going to give up need not fill its budget first. What lasting instances fire varies from
            // cycle to cycle, but by far less than half.
            if (records - landmark.records) as u64 / 2 * u64::from(cycles) > cx.room() as u64 {
                cx.budget.overrun();
            }
            self.repeat = Some(Repeat {
                ticks: period,
                transitions: transitions - landmark.transitions,
                unheard: records == landmark.records,
                lasting,
                until: tick + cycles * period,
            });
        } else if transitions.is_power_of_two() {
            let travel = travel.map_or_else(RootDelta::default, |travel| *travel);
            self.landmark = Some(Landmark { layer: layer.clone(), tick, transitions, records, travel });
        }
    }

    /// Whether the root's travel from `tick` to the next transition has been added already.
    #[inline]
    pub fn has_travelled(&self, tick: u32) -> bool {
        self.repeat.is_some_and(|repeat| tick < repeat.until)
    }

    /// Reports the count, and opens again the state and the ranges that the layer has come to.
    #[inline]
    pub fn end(&mut self, layer: &LayerState, cx: &mut Context<'a>) {
        let Some(filter) = self.filter.take() else { return };
        cx.filter = filter;
        if let Some(machine) = layer.machine.filter(|_| !filter.hears_nothing()) {
            cx.report_folded(Kind::FoldedTransitions, machine.index, self.transitions - self.reported, 0, cx.tick);
            machine.report(Kind::Entered, cx);
            layer.reopen_ranges(cx);
        }
    }
}
