//! One layer of all of a block's players, and the way between a lane of that and a [`LayerState`].
//!
//! A playhead is kept as its next marker and the *distance* to that, which no change of speed alters.

pub(crate) mod blends;
pub(crate) mod roots;
pub(crate) mod side_tables;
mod speed_params;

use super::{
    alarms::TravelAlarms,
    clock::Clock,
    flags::{Flag, FlagIndex, Flags},
    mask::Mask,
    player_row::PlayerRow,
};
use crate::{
    asset::{
        blend::weights::Weights,
        machine::Source,
        step::{markers::Markers, roots::RootPlan},
        tables::Tables,
    },
    crowd::{
        events::{listening::Listener, record::RecordBody},
        layer::{
            cursor::is_poised,
            instance::{Instance, whole_rate},
            machine::scaled_speed,
            motion::root_plan,
            params::Params,
            parked::Parked,
            playhead::{Playhead, Stage},
            state::LayerState,
            view::LayerView,
            wait::{NEVER, Wake},
        },
    },
    simd::{GROUP, Grouped, prefetch_next, step::copy_lanes},
    time::FINE,
};
use blends::{BlendColumns, BlendSite};
use roots::RootColumns;
use side_tables::{Moment, SideTables};
use speed_params::SpeedParams;

/// The speed of a state that leaves the game's as it is.
pub(crate) const UNSCALED: i32 = FINE as i32;

/// What storing a layer needs to know of its player and block.
pub(crate) struct Site<'a> {
    pub row: &'a PlayerRow,
    pub model: &'a Tables,
    pub params: Params<'a>,
    /// Whether the player has no other layer in use.
    pub is_only_layer: bool,
    pub now: u64,
    /// How many groups the block has.
    pub groups: usize,
}

#[derive(Debug, Default)]
pub(crate) struct LayerColumns {
    /// One less than the distance to the next marker, so that it turns negative on arrival.
    pub left: Grouped<i32>,
    /// The fine units that a tick covers. It is 0 unless the lane is running.
    pub rates: Grouped<i32>,
    /// The speed that the game set, without its sign.
    pub speeds: Grouped<i32>,
    pub clocks: Grouped<Clock>,
    pub index: FlagIndex,
    /// No rate here is greater. Like the next, it is a bound that only ever loosens.
    pub fastest: i32,
    /// No running playhead here has a shorter lap. It is `None` until there has been one.
    pub shortest_lap: Option<i64>,

    // The rest are empty until a lane needs them.
    /// The [scales](crate::crowd::layer::machine::speed) of states.
    pub scales: Grouped<i32>,
    pub speed_params: SpeedParams,
    /// An upper layer's weight, which a lane has whether or not it is in use.
    pub weights: Grouped<f32>,
    pub roots: RootColumns,
    pub blends: BlendColumns,
    pub travel_alarms: TravelAlarms,
    pub side: SideTables,
    /// The lanes whose rates have yet to follow their speeds.
    pub new_speeds: Mask,
}

impl LayerColumns {
    #[inline(always)]
    pub fn flags(&self, index: usize) -> Flags {
        self.clocks.get(index).map_or(Flags::NONE, |clock| clock.flags)
    }

    #[inline(always)]
    pub fn weight(&self, index: usize) -> f32 {
        self.weights.get_or(index, 1.0)
    }

    /// How far along its lap a playhead is, if it is not at its end.
    #[inline(always)]
    pub fn along(&self, index: usize, markers: &Markers) -> i64 {
        markers.at_cursor(self.clocks[index].cursor).along(self.left[index])
    }

    /// What a lane plays, at the rate that its speed gives, even if the column has yet to follow that.
    #[inline(always)]
    pub fn instance(&self, index: usize, model: &Tables) -> Instance {
        let clock = &self.clocks[index];
        let flags = clock.flags;
        if clock.source == Clock::NO_SOURCE {
            return Instance::NONE;
        }
        let (source, clip, weights, parked) = if flags.has(Flag::Blend) {
            let leader = &model.blends[usize::from(clock.source)].members[usize::from(flags.leader())];
            (
                Source::Blend(clock.source),
                leader.clip,
                self.blends.weights(index),
                self.blends.parked.get_or(index, Parked::NONE),
            )
        } else {
            (Source::Clip(clock.source), clock.source, Weights::NONE, Parked::NONE)
        };
        let mut head = Playhead {
            lap: clock.laps,
            along: 0,
            length: model.data.clips[usize::from(clip)].length.0,
            laps: self.side.laps(index),
            clip,
            ping_pong: flags.has(Flag::PingPong),
            reversed: flags.has(Flag::Reversed),
            mirrored: clock.is_mirrored(),
            stage: flags.stage(),
        };
        head.lap = head.lap.wrapping_mul(head.sign());
        head.along = if flags.has(Flag::AtEnd) { head.period() } else { self.along(index, &model.step().markers) };
        let mut speed = f64::from(self.speeds[index]);
        if flags.has(Flag::Scaled) {
            speed = scaled_speed(speed, self.scales[index].into());
        }
        let speed = speed as i32 as u32;
        let suppressed = flags.has(Flag::Suppressed);
        let mut instance =
            Instance { head, source, speed, rate: speed, leader: flags.leader(), suppressed, weights, parked };
        if flags.has(Flag::Synced) {
            instance.rate = self.side.synced_rate(index);
        } else if flags.has(Flag::Blend) {
            let is_current = flags.has(Flag::Running) && !self.new_speeds.has(index);
            // Only a copy is lent, so that the instance can be built in its caller's place and need not be moved there.
            let natural_rate = || Instance { rate: 0, ..instance }.natural_rate(model);
            instance.rate = if is_current { self.rates[index] as u32 } else { whole_rate(natural_rate()) };
        }
        instance
    }

    /// A lane with its `instance`, at a `moment` before it has to be woken.
    #[inline(always)]
    pub fn view<'a>(&'a self, index: usize, layer: u8, instance: &'a Instance, moment: Moment) -> LayerView<'a> {
        let fade = if self.flags(index).has(Flag::Fading) { self.side.fade(index, moment) } else { None };
        LayerView { instance, fade, weight: self.weight(index), layer }
    }

    /// Fills in `layer`, which is new, from a lane.
    #[inline]
    pub fn load(&self, index: usize, moment: Moment, model: &Tables, layer: &mut LayerState) {
        layer.weight = self.weight(index);
        if self.flags(index).has(Flag::InUse) {
            layer.instance = self.instance(index, model);
            self.side.load(index, moment, layer);
            if let Some(machine) = &mut layer.machine {
                machine.speed = self.speeds[index] as u32;
                if let Some(multiplier) = self.speed_params.multiplier(index) {
                    machine.multiplier = multiplier;
                }
            }
        }
    }

    /// Stores `layer` in a lane, and gives the ticks until it has to be woken.
    pub fn store(&mut self, index: usize, layer: &LayerState, site: &Site<'_>) -> u64 {
        if self.clocks.groups() < site.groups {
            self.grow(site.groups);
        }
        let LayerState { instance, machine, transitions, .. } = layer;
        let head = &instance.head;
        let at_end = head.along == head.period();
        let poised = is_poised(head, site.model);
        let running = !at_end && !poised && !site.row.paused;
        let wake = if site.row.paused { Wake::NEVER } else { layer.next_wake(site.model, site.params) };
        let travel = wake.travel.filter(|_| running);
        let (speed, negative_speed) = layer.speed();
        let scale = machine.map_or(UNSCALED, |machine| machine.scale(site.model));
        let has_speed_param = self.speed_params.store(index, machine.as_ref(), site.model, site.groups);

        let mut flags = Flags::new(head.stage, instance.leader);
        flags.set(Flag::InUse, !layer.is_idle());
        flags.set(Flag::TakesSpeed, !instance.plays_nothing() || machine.is_some() || transitions.is_synced());
        flags.set(Flag::NegativeSpeed, negative_speed);
        flags.set(Flag::Scaled, scale != UNSCALED || has_speed_param);
        flags.set(Flag::HasMachine, machine.is_some());
        flags.set(Flag::Fading, transitions.is_fading());
        flags.set(Flag::Synced, transitions.is_synced());
        flags.set(Flag::Poised, poised);
        flags.set(Flag::Unmoved, running && head.stage != Stage::Moving);
        flags.set(Flag::Running, running);
        flags.set(Flag::Awaiting, travel.is_some());
        flags.set(Flag::PingPong, head.ping_pong);
        flags.set(Flag::Reversed, head.reversed);
        flags.set(Flag::Suppressed, instance.suppressed);
        flags.set(Flag::AtEnd, at_end);
        flags.set(Flag::Alone, site.is_only_layer && !at_end && !instance.is_blend() && !transitions.is_fading());
        let blend_site = BlendSite { model: site.model, params: site.params, groups: site.groups };
        self.store_weights(index, layer.layer, instance, flags, blend_site);

        self.store_position(index, layer, site);
        self.speeds[index] = speed as i32;
        if running {
            self.shortest_lap = Some(self.shortest_lap.unwrap_or(i64::MAX).min(head.period()));
        }
        if has_speed_param {
            self.scales.cover(site.groups, UNSCALED);
        }
        self.scales.put(index, scale, UNSCALED, site.groups);
        self.weights.put(index, layer.weight, 1.0, site.groups);
        self.travel_alarms.set(index, travel, site.groups);
        self.side.store(index, site.now, layer, site.model, site.groups);

        // A transition that is a tick away may hold at once if the speed rises, even in a step of no ticks.
        let sets_out = poised && instance.rate > 0 && !site.row.paused;
        if sets_out || wake.ticks <= 1 { 0 } else { wake.ticks }
    }

    /// Stores the rate of `instance`, and all that follows from its weights. The lane gets those of its flags, and the rest of `flags`.
    #[inline]
    pub fn store_weights(
        &mut self,
        index: usize,
        layer: u8,
        instance: &Instance,
        mut flags: Flags,
        site: BlendSite<'_>,
    ) {
        self.blends.store(index, instance, &mut flags, site);
        let moves_root = layer == 0 && flags.has(Flag::Running) && site.model.has_root_motion;
        let plan = if moves_root { root_plan(instance, site.model) } else { RootPlan::Still };
        let corners = || &self.blends.corners[index][..];
        self.roots.store(index, plan, &mut flags, corners, &site.model.step().roots, site.groups);
        self.rates[index] = if flags.has(Flag::Running) { instance.rate as i32 } else { 0 };
        self.fastest = self.fastest.max(self.rates[index]);
        let old = std::mem::replace(&mut self.clocks[index].flags, flags);
        self.index.update(index, old, flags);
    }

    /// Writes all of a clock but its flags, and the distance to its next marker.
    #[inline]
    fn store_position(&mut self, index: usize, LayerState { instance, layer, .. }: &LayerState, site: &Site<'_>) {
        let head = &instance.head;
        let mut cursor = 0;
        self.left[index] = 0;
        if head.along < head.period() {
            let markers = &site.model.step().markers;
            cursor = markers.cursor_after(head.clip, head.course(), head.along);
            let at = markers.at_cursor(cursor).at();
            self.left[index] = (at - head.along - 1) as i32;
            if *layer == 0 && site.model.has_root_motion {
                self.roots.set_marker(index, at, site.groups);
            }
        }
        cursor |= u32::from((u8::from(head.mirrored) * RecordBody::MIRRORED) | (layer << RecordBody::LAYER_SHIFT));
        if instance.suppressed || site.row.listener == Listener::NOTHING {
            cursor |= Clock::MUTED;
        } else if site.row.listener != Listener::EVERYTHING {
            cursor |= Clock::FILTERED;
        }
        let source = match instance.source {
            Source::Nothing => Clock::NO_SOURCE,
            Source::Clip(source) | Source::Blend(source) => source,
        };
        let PlayerRow { model, generation, tag, .. } = *site.row;
        let laps = head.lap.wrapping_mul(head.sign());
        let clock = &mut self.clocks[index];
        *clock = Clock { model, source, generation, tag, laps, flags: clock.flags, cursor };
    }

    /// Stores an upper layer that is idle, and gives the ticks until it has to be woken. One that was idle already needs no
    /// column but its weight's.
    #[inline]
    pub fn store_idle(&mut self, index: usize, layer: &LayerState, site: &Site<'_>) -> u64 {
        if self.flags(index).has(Flag::InUse) {
            return self.store(index, layer, site);
        }
        self.weights.put(index, layer.weight, 1.0, site.groups);
        NEVER
    }

    /// Has the rates of some `lanes` of a group follow their new speeds. Where rates are speeds that is done now, while
    /// those are in the cache, and otherwise by the next step.
    #[inline(always)]
    pub fn take_up_speeds(&mut self, group: usize, lanes: u64) {
        let has = |flag| self.index.lanes(flag, group);
        if lanes & (has(Flag::Blend) | has(Flag::Scaled) | has(Flag::Poised)) != 0 {
            return self.new_speeds.add_lanes(group, lanes);
        }
        prefetch_next(self.rates.group(group));
        copy_lanes(self.rates.group_mut(group), self.speeds.group(group), lanes & has(Flag::Running));
        self.note_rates(group);
    }

    /// Keeps [`LayerColumns::fastest`] true, after a pass has set a group's rates.
    #[inline(always)]
    pub fn note_rates(&mut self, group: usize) {
        self.fastest = self.rates.group(group).iter().fold(self.fastest, |fastest, &rate| fastest.max(rate));
    }

    /// Asks for all the columns that loading and storing a lane touch.
    #[inline(always)]
    pub fn prefetch(&self, index: usize) {
        self.clocks.prefetch(index);
        self.side.prefetch_links(index);
        self.left.prefetch(index);
        self.rates.prefetch(index);
        self.speeds.prefetch(index);
        self.blends.prefetch(index);
        self.roots.prefetch(index);
        self.index.prefetch(index / GROUP);
        self.travel_alarms.prefetch(index);
    }

    /// Asks for what weighing a lane by the general rule touches, and the vector passes don't.
    #[inline(always)]
    pub fn prefetch_weights(&self, index: usize) {
        self.clocks.prefetch(index);
        self.blends.corners.prefetch(index);
        self.blends.parked.prefetch(index);
        self.side.prefetch_links(index);
        self.roots.prefetch_table(index);
    }

    #[cold]
    fn grow(&mut self, groups: usize) {
        self.left.cover(groups, 0);
        self.rates.cover(groups, 0);
        self.speeds.cover(groups, 0);
        self.clocks.cover(groups, Clock::IDLE);
        self.index.cover(&self.clocks);
    }

    /// Becomes a copy of `other`, in the memory that it has.
    pub fn copy_from(&mut self, other: &LayerColumns) {
        self.left.copy_from(&other.left);
        self.rates.copy_from(&other.rates);
        self.speeds.copy_from(&other.speeds);
        self.clocks.copy_from(&other.clocks);
        self.index.copy_from(&other.index);
        self.fastest = other.fastest;
        self.shortest_lap = other.shortest_lap;
        self.scales.copy_from(&other.scales);
        self.speed_params.copy_from(&other.speed_params);
        self.weights.copy_from(&other.weights);
        self.roots.copy_from(&other.roots);
        self.blends.copy_from(&other.blends);
        self.travel_alarms.copy_from(&other.travel_alarms);
        self.side.copy_from(&other.side);
        self.new_speeds.clone_from(&other.new_speeds);
    }

    /// The bytes that [`LayerColumns::copy_from`] copies.
    pub fn bytes(&self) -> usize {
        let every_lane = self.clocks.len() * (3 * size_of::<i32>() + size_of::<Clock>()) + self.index.bytes();
        let some_lanes = size_of_val(&*self.scales) + size_of_val(&*self.weights) + self.roots.bytes();
        size_of::<Mask>()
            + every_lane
            + some_lanes
            + self.speed_params.bytes()
            + self.blends.bytes()
            + self.travel_alarms.bytes()
            + self.side.bytes()
    }
}
