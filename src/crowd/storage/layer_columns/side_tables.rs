//! What few layers have: a last lap, a machine, and a fade or a queued clip. The step's vector passes read none of it.

use crate::{
    asset::{step::roots::RootPlan, tables::Tables},
    crowd::{
        layer::{
            fade::{MAX_FADING, Transitions},
            machine::MachineState,
            motion::{FadePlans, fade_plans},
            state::LayerState,
            view::FadeView,
        },
        storage::{
            mask::those_of,
            pool::{Link, Pool},
        },
    },
    simd::{GROUP, Grouped},
};
use std::mem::offset_of;

#[derive(Clone, Copy, Debug, PartialEq)]
struct Extras {
    /// The playhead's [`laps`](crate::crowd::layer::playhead::Playhead::laps).
    laps: i32,
    machine: Link,
    transitions: Link,
}

impl Extras {
    const NONE: Extras = Extras { laps: 0, machine: Link::NONE, transitions: Link::NONE };
}

/// A layer's age at a tick of the crowd. Nothing counts it up while the layer sleeps.
#[derive(Clone, Copy, Debug)]
struct Stamp {
    age: u64,
    tick: u64,
}

/// The moment at which a layer is read.
#[derive(Clone, Copy)]
pub(crate) struct Moment {
    pub tick: u64,
    /// No time passes for a paused player.
    pub paused: bool,
}

impl Stamp {
    #[inline(always)]
    fn ticks_until(self, moment: Moment) -> u64 {
        if moment.paused { 0 } else { moment.tick - self.tick }
    }

    #[inline(always)]
    fn age_at(self, moment: Moment) -> u64 {
        self.age.saturating_add(self.ticks_until(moment))
    }
}

#[derive(Clone, Copy, Debug)]
struct MachineNode {
    /// Its `speed` and `multiplier` are out of date: the layer's columns have those.
    machine: MachineState,
    stamp: Stamp,
}

#[derive(Clone, Debug)]
#[repr(C, align(64))]
struct TransitionsNode {
    stamp: Stamp,
    /// The incoming instance's rate, which in a synced fade follows from nothing else.
    rate: u32,
    /// How to find the root motion of what is fading.
    plans: FadePlans,
    /// As they were at the stamp.
    transitions: Transitions,
}

impl TransitionsNode {
    fn empty() -> TransitionsNode {
        let stamp = Stamp { age: 0, tick: 0 };
        TransitionsNode { stamp, rate: 0, plans: [RootPlan::Still; MAX_FADING], transitions: Transitions::default() }
    }
}

#[derive(Debug, Default)]
pub(crate) struct SideTables {
    extras: Grouped<Extras>,
    machines: Pool<MachineNode>,
    transitions: Pool<TransitionsNode>,
}

impl SideTables {
    #[inline(always)]
    fn extras(&self, index: usize) -> Extras {
        self.extras.get_or(index, Extras::NONE)
    }

    #[inline(always)]
    pub fn laps(&self, index: usize) -> i32 {
        self.extras(index).laps
    }

    /// Those of a group's `lanes` that have a last lap.
    #[inline(always)]
    pub fn counting_laps(&self, group: usize, lanes: u64) -> u64 {
        // Few groups have any, which a sweep with no branch finds sooner than a look at each of many lanes.
        let Some(extras) = self.extras.as_chunks::<GROUP>().0.get(group) else { return 0 };
        let is_single = lanes & lanes.wrapping_sub(1) == 0;
        let may_have = is_single || extras.iter().fold(0, |laps, extras| laps | extras.laps) != 0;
        if may_have { those_of(group, lanes, |index| self.laps(index) != 0) } else { 0 }
    }

    /// The incoming instance's rate in a synced fade.
    pub fn synced_rate(&self, index: usize) -> u32 {
        self.transitions.get(self.extras(index).transitions).map_or(0, |node| node.rate)
    }

    #[inline]
    pub fn machine_mut(&mut self, index: usize) -> Option<&mut MachineState> {
        self.machines.get_mut(self.extras(index).machine).map(|node| &mut node.machine)
    }

    /// The fade of a lane that has one, at a `moment` before its end.
    #[inline(always)]
    pub fn fade(&self, index: usize, moment: Moment) -> Option<FadeView<'_>> {
        self.fade_with_plans(index, moment).map(|(fade, _)| fade)
    }

    #[inline(always)]
    pub fn fade_with_plans(&self, index: usize, moment: Moment) -> Option<(FadeView<'_>, &FadePlans)> {
        let node = self.transitions.get(self.extras(index).transitions)?;
        let behind = node.stamp.ticks_until(moment) as u32;
        Some((FadeView { transitions: &node.transitions, behind, age: node.stamp.age_at(moment) }, &node.plans))
    }

    #[inline(always)]
    pub fn prefetch_fade(&self, index: usize) {
        self.transitions.prefetch::<3>(self.extras(index).transitions);
    }

    #[inline(always)]
    pub fn prefetch_links(&self, index: usize) {
        self.extras.prefetch(index);
    }

    #[inline(always)]
    pub fn prefetch_nodes(&self, index: usize) {
        let Extras { machine, transitions, .. } = self.extras(index);
        self.machines.prefetch::<2>(machine);
        self.prefetch_transitions(transitions);
    }

    /// Asks for what loading or storing a plain fade touches, which leaves out the room for more fading instances.
    #[inline(always)]
    fn prefetch_transitions(&self, link: Link) {
        self.transitions.prefetch::<3>(link);
        self.transitions.prefetch_field(link, offset_of!(TransitionsNode, transitions.queued));
    }

    /// Asks for where a fade that starts now would go.
    #[inline(always)]
    pub fn prefetch_new_fade(&self) {
        self.prefetch_transitions(self.transitions.next_vacant());
    }

    /// Gives `layer`, which has none, its machine, transitions and age.
    #[inline]
    pub fn load(&self, index: usize, moment: Moment, layer: &mut LayerState) {
        let extras = self.extras(index);
        if let Some(node) = self.machines.get(extras.machine) {
            layer.machine = Some(node.machine);
            layer.age = node.stamp.age_at(moment);
        }
        if let Some(node) = self.transitions.get(extras.transitions) {
            layer.transitions.copy_from(&node.transitions);
            if layer.transitions.is_fading() {
                // A fade has an alarm, and lasts no longer than 32 bits hold.
                layer.transitions.catch_up(node.stamp.ticks_until(moment) as u32);
                layer.age = node.stamp.age_at(moment);
            }
        }
    }

    #[inline]
    pub fn store(&mut self, index: usize, tick: u64, layer: &LayerState, model: &Tables, groups: usize) {
        let old = self.extras(index);
        let stamp = Stamp { age: layer.age, tick };
        let machine = match layer.machine {
            Some(machine) => {
                let node = MachineNode { machine, stamp };
                self.machines.put(old.machine, || node, |place| *place = node)
            }
            None => self.machines.free(old.machine),
        };
        let transitions = if layer.transitions.is_empty() {
            self.transitions.free(old.transitions)
        } else {
            self.transitions.put(old.transitions, TransitionsNode::empty, |node| {
                node.stamp = stamp;
                node.rate = layer.instance.rate;
                node.plans = fade_plans(&layer.transitions, model);
                node.transitions.copy_from(&layer.transitions);
            })
        };
        let laps = if layer.instance.plays_nothing() { 0 } else { layer.instance.head.laps };
        self.extras.put(index, Extras { laps, machine, transitions }, Extras::NONE, groups);
    }

    /// Whether the lanes' links account for every place in use.
    pub fn leaks_nothing(&self) -> bool {
        let linked = |link: fn(&Extras) -> Link| self.extras.iter().filter(|extras| link(extras) != Link::NONE).count();
        linked(|extras| extras.machine) == self.machines.len()
            && linked(|extras| extras.transitions) == self.transitions.len()
    }

    pub fn copy_from(&mut self, other: &SideTables) {
        self.extras.copy_from(&other.extras);
        self.machines.copy_from(&other.machines);
        self.transitions.copy_from(&other.transitions);
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.extras) + self.machines.bytes() + self.transitions.bytes()
    }
}
