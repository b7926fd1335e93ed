//! Parameters and triggers: what a game tells blends and state machines.
//!
//! A new value is written to its column, and the next step's blends take it up. A machine sleeps on, unless the value
//! passes a number that one of its transitions compares the parameter with.

use super::{
    Crowd,
    route::{Named, Route},
    runs::{Piece, Run, Slots, all_valid, check_length, first_invalid, for_each_piece},
};
use crate::{
    asset::{
        handles::{Param, Trigger},
        model::Model,
    },
    crowd::storage::{block::Block, catalog::Catalog, flags::Flag, invariants, state::State},
    error::{Error, Result},
    player::Player,
    simd::{
        Bits, GROUP, prefetch_next,
        step::{StepLanes, copy_lanes, with_step_lanes},
    },
};

fn check_finite(value: f32) -> Result<()> {
    let max = f64::from(f32::MAX);
    if value.is_finite() {
        Ok(())
    } else {
        Err(Error::OutOfRange { what: "parameter", value: value.into(), min: -max, max })
    }
}

/// Whether a comparison with `threshold` can come out otherwise for `new` than for `old`, which differ.
#[inline(always)]
fn passes(old: f32, new: f32, threshold: f32) -> bool {
    ((old <= threshold) & (threshold <= new)) | ((new <= threshold) & (threshold <= old))
}

/// Wakes a player's machines if its parameter at `column`, in going from `old` to `new`, passes a threshold of its model.
#[inline]
fn wake_if_passed(block: &mut Block, index: usize, column: usize, [old, new]: [f32; 2], catalog: &Catalog) {
    if catalog.tables(block.models[index]).thresholds[column].iter().any(|&threshold| passes(old, new, threshold)) {
        block.dirty.add(index);
    }
}

/// Sets the parameter at `column` of the live player in `slot`.
#[inline(always)]
fn set_one(state: &mut State, catalog: &Catalog, slot: u32, column: usize, value: f32) {
    let now = state.now;
    let (block, index) = state.find_mut(slot);
    let old = std::mem::replace(&mut block.params[column][index], value);
    let changed = u64::from(old != value) << (index % GROUP);
    block.new_params.add_lanes(index / GROUP, changed & block.lanes_with(Flag::Blend, index / GROUP));
    if changed & block.lanes_with(Flag::HasMachine, index / GROUP) != 0 {
        wake_if_passed(block, index, column, [old, value], catalog);
    }
    invariants::check_slot(block, index, now, catalog);
}

/// Sets the parameter of `route` for the players of `run` that have it.
#[inline(always)]
fn set_run<L: StepLanes>(lanes: L, state: &mut State, catalog: &Catalog, route: &Route, run: Run<'_>) {
    let Run { group, values, .. } = run;
    route.split(
        lanes,
        &mut state.blocks[run.block],
        run,
        #[inline(always)]
        |block, column, here| {
            let old = block.params[column].group(group);
            prefetch_next(old);
            let changed = here & !lanes.lanes_where(|lane| old[lane] == values[lane]);
            let machines = changed & block.lanes_with(Flag::HasMachine, group);
            let mut suspects = 0;
            if machines != 0 {
                for &threshold in &route.thresholds {
                    suspects |= lanes.lanes_where(|lane| passes(old[lane], values[lane], threshold));
                }
            }
            for lane in Bits(machines & suspects) {
                let index = group * GROUP + lane;
                wake_if_passed(block, index, column, [block.params[column][index], values[lane]], catalog);
            }
            copy_lanes(block.params[column].group_mut(group), values, here);
            block.new_params.add_lanes(group, changed & block.lanes_with(Flag::Blend, group));
        },
    );
    invariants::check_run(&state.blocks[run.block], group, run.lanes, state.now, catalog);
}

impl Crowd {
    /// The position in `model` of a handle that stands for a name.
    #[inline]
    pub(super) fn position_in(&self, model: &Model, handle: impl Named) -> Result<usize> {
        handle.position(model.tables()).ok_or_else(|| handle.missing_from(model, &self.catalog))
    }

    #[inline]
    fn param_column(&self, player: Player, param: Param) -> Result<usize> {
        self.position_in(self.model_of(player)?, param)
    }

    /// The value of one of a player's parameters.
    pub fn param(&self, player: Player, param: Param) -> Result<f32> {
        let column = self.param_column(player, param)?;
        self.find(player).map(|(block, index)| block.params[column][index])
    }

    /// Sets one of a player's parameters to a finite number. Poses show it at once; the pace, events and transitions
    /// follow as the next step starts.
    pub fn set_param(&mut self, player: Player, param: Param, value: f32) -> Result<()> {
        check_finite(value)?;
        let column = self.param_column(player, param)?;
        set_one(&mut self.state, &self.catalog, player.slot, column, value);
        Ok(())
    }

    /// Sets one parameter of each of `players`, or of none if any player or value is refused.
    ///
    /// It is fastest where the players are in the order of their slots.
    pub fn set_params(&mut self, players: &[Player], param: Param, values: &[f32]) -> Result<()> {
        check_length("the slice of values", players.len(), values)?;
        with_step_lanes!(self.simd(), lanes => self.set_listed_params(lanes, players, param, values))
    }

    /// Sets one parameter of every player that has it, from a column that [`Player::slot`] indexes.
    ///
    /// `values` must be [`Crowd::slot_count`] long. That of a vacant slot, or of a player whose model lacks the parameter,
    /// may be anything. If any other is refused, none is set. It is an error if no model has the parameter.
    pub fn set_params_by_slot(&mut self, param: Param, values: &[f32]) -> Result<()> {
        check_length("the column of values", self.slot_count(), values)?;
        self.route.find_param(param, &self.catalog)?;
        with_step_lanes!(self.simd(), lanes => self.set_all_params(lanes, values))
    }

    /// Sets two parameters of each of `players`, or none. The values must be finite, and as many as the players.
    pub(crate) fn set_param_pair(&mut self, players: &[Player], params: [Param; 2], values: [&[f32]; 2]) -> Result<()> {
        if !(self.route.find_param(params[1], &self.catalog).is_ok() && self.route.is_everywhere()) {
            players.iter().try_for_each(|&player| self.param_column(player, params[1]).map(drop))?;
        }
        self.set_params(players, params[0], values[0])?;
        self.set_params(players, params[1], values[1])
    }

    fn set_listed_params<L: StepLanes>(
        &mut self,
        lanes: L,
        players: &[Player],
        param: Param,
        values: &[f32],
    ) -> Result<()> {
        if !all_valid(lanes, values, f32::is_finite) {
            return values.iter().copied().try_for_each(check_finite);
        }
        // Looking the parameter up in every model pays only if there are more players than models.
        let is_routed =
            players.len() > self.catalog.entries.len() && self.route.find_param(param, &self.catalog).is_ok();
        let slots = Slots::of(lanes, &self.state, players).ok().filter(|_| is_routed && self.all_have_param(players));
        let Some(slots) = slots else {
            players.iter().try_for_each(|&player| self.param_column(player, param).map(drop))?;
            return players.iter().zip(values).try_for_each(|(&player, &value)| self.set_param(player, param, value));
        };
        self.set_checked_params(lanes, slots, values);
        Ok(())
    }

    /// Whether the models of some live `players` all have the parameter of the route.
    fn all_have_param(&self, players: &[Player]) -> bool {
        let has_it = |player: &Player| {
            let (block, index) = self.state.find(player.slot);
            self.route.position(block.models[index]).is_some()
        };
        self.route.is_everywhere() || players.iter().all(has_it)
    }

    fn set_all_params<L: StepLanes>(&mut self, lanes: L, values: &[f32]) -> Result<()> {
        let has_it = |model| self.route.position(model).is_some();
        if let Some(value) = first_invalid(lanes, &self.state, values, f32::is_finite, has_it) {
            return check_finite(value);
        }
        self.set_checked_params(lanes, Slots::From(0), values);
        Ok(())
    }

    /// Sets the parameter of the route.
    fn set_checked_params<L: StepLanes>(&mut self, lanes: L, slots: Slots<'_>, values: &[f32]) {
        let Crowd { state, catalog, route, .. } = self;
        for_each_piece(
            lanes,
            slots,
            values,
            #[inline(always)]
            |piece| match piece {
                Piece::Run(run) => set_run(lanes, state, catalog, route, run),
                Piece::One { slot, value } => {
                    let (block, index) = state.find(slot);
                    if let Some(column) = route.position(block.models[index]) {
                        set_one(state, catalog, slot, column, value);
                    }
                }
            },
        );
    }

    /// Raises a trigger for each machine that `player` is running. It stays raised for a machine until that takes a
    /// transition that asks for it or, if it [lapses](crate::author::TriggerSource::lapses), has tried its transitions.
    pub fn trigger(&mut self, player: Player, trigger: Trigger) -> Result<()> {
        self.set_trigger(player, trigger, true)
    }

    /// Lowers a trigger that no transition has used yet.
    pub fn reset_trigger(&mut self, player: Player, trigger: Trigger) -> Result<()> {
        self.set_trigger(player, trigger, false)
    }

    fn set_trigger(&mut self, player: Player, trigger: Trigger, raised: bool) -> Result<()> {
        let bit = self.position_in(self.model_of(player)?, trigger)?;
        let (block, index) = self.state.find_mut(player.slot);
        for machine in block.layers.iter_mut().filter_map(|layer| layer.side.machine_mut(index)) {
            machine.triggers = machine.triggers & !(1 << bit) | u64::from(raised) << bit;
            block.dirty.add(index);
        }
        Ok(())
    }
}
