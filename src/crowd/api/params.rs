//! Parameters and triggers: what a game tells blends and state machines.

use super::commands::check_lengths;
use crate::{
    Error, Model, Param, Player, Result, Trigger,
    asset::format::data::ModelData,
    crowd::{
        Crowd,
        storage::{columns::PlayerRow, state::split},
    },
};

impl Crowd {
    /// The position in `model` of a handle that stands for a name. If it has none, another model may know the name.
    #[inline]
    pub(crate) fn position_in<T: PartialEq + Copy>(
        &self,
        model: &Model,
        what: &'static str,
        handle: T,
        handles: impl Fn(&Model) -> &Vec<T>,
        name: impl Fn(&ModelData, usize) -> &String,
    ) -> Result<usize> {
        let position = |model: &Model| handles(model).iter().position(|&other| other == handle);
        position(model).ok_or_else(|| {
            let name_in = |other: &Model| position(other).map(|at| name(other.data(), at).clone());
            let missing = |name| Error::NotFound { owner: model.label(), what, name, nearest: None };
            self.catalog.models().find_map(name_in).map_or(Error::StaleHandle { what }, missing)
        })
    }

    #[inline]
    fn param_column(&self, player: Player, param: Param) -> Result<usize> {
        let model = self.model_of(player)?;
        self.position_in(model, "parameter", param, |model| &model.tables().params, |data, at| &data.params[at].name)
    }

    /// The value of one of a player's parameters.
    pub fn param(&self, player: Player, param: Param) -> Result<f32> {
        let (block, index) = split(player.slot);
        self.param_column(player, param).map(|column| self.state.blocks[block].params[column][index])
    }

    /// Sets one of a player's parameters to a finite number. Poses show it at once; the pace, events and transitions
    /// follow as the next step starts.
    pub fn set_param(&mut self, player: Player, param: Param, value: f32) -> Result<()> {
        self.set_params(&[player], param, &[value])
    }

    /// Sets one parameter of each of `players`, or of none if any player or value is refused.
    pub fn set_params(&mut self, players: &[Player], param: Param, values: &[f32]) -> Result<()> {
        check_lengths("the slice of values", players, values)?;
        if let Some(&value) = values.iter().find(|value| !value.is_finite()) {
            let max = f64::from(f32::MAX);
            return Err(Error::OutOfRange { what: "parameter", value: value.into(), min: -max, max });
        }
        // Neighbours are mostly of one model, so the parameter is looked up only when that changes.
        let mut known = None;
        for &player in players {
            let model = self.model_index(player)?;
            if known.replace(model) != Some(model) {
                self.param_column(player, param)?;
            }
        }
        let (mut model, mut column, mut thresholds) = (None, 0, &[][..]);
        for (&player, &value) in players.iter().zip(values) {
            let (block, index) = split(player.slot);
            let block = &mut self.state.blocks[block];
            let info = block.columns.infos[index];
            if model.replace(info.model) != Some(info.model) {
                let tables = self.catalog.entry(info.model).model.tables();
                column = tables.params.iter().position(|&other| other == param).expect("it was checked");
                thresholds = &tables.thresholds[column];
            }
            let old = std::mem::replace(&mut block.params[column][index], value);
            block.columns.mark_untuned(index, (old != value) & info.is(PlayerRow::BLENDS));
            // A machine sleeps on unless one of its comparisons can have changed.
            let passed = |threshold: &f32| (old.min(value)..=old.max(value)).contains(threshold);
            if thresholds.iter().any(passed) && old != value && !info.is_plain() {
                block.columns.mark_dirty(index, self.state.now);
            }
        }
        Ok(())
    }

    /// Raises a trigger for each machine that `player` is running. It stays raised for a machine until that takes a
    /// transition that asks for it.
    pub fn trigger(&mut self, player: Player, trigger: Trigger) -> Result<()> {
        self.set_trigger(player, trigger, true)
    }

    /// Lowers a trigger that no transition has used yet.
    pub fn reset_trigger(&mut self, player: Player, trigger: Trigger) -> Result<()> {
        self.set_trigger(player, trigger, false)
    }

    fn set_trigger(&mut self, player: Player, trigger: Trigger, raised: bool) -> Result<()> {
        let model = self.model_of(player)?;
        let bit = self.position_in(
            model,
            "trigger",
            trigger,
            |model| &model.tables().triggers,
            |data, at| &data.triggers[at],
        )?;
        self.state.open(&self.catalog, player.slot, |decks, _, info| {
            for logic in decks.iter_mut().filter_map(|deck| deck.core.logic.as_mut()) {
                logic.triggers = logic.triggers & !(1 << bit) | u64::from(raised) << bit;
                info.set(PlayerRow::DIRTY, true);
            }
        });
        Ok(())
    }
}
