//! The root motion that a step would give a player, without taking the step.

use super::Crowd;
use crate::{
    asset::clip::{root::RootDelta, root_motion::RootMotion},
    crowd::{
        events::filter::Filter,
        layer::{advance::advance, motion::travel_over},
        storage::{block::context, layer_columns::side_tables::Moment},
    },
    time::Ticks,
};

impl Crowd {
    /// What a step of `ahead` would write for a live player, to the bit.
    pub(crate) fn motion_of_step(&self, slot: u32, ahead: Ticks) -> RootMotion {
        let (block, index) = self.state.find(slot);
        let model = self.catalog.tables(block.models[index]);
        let travel = if !model.has_root_motion || ahead.0 == 0 || block.paused.has(index) {
            RootDelta::default()
        } else if block.changes_within(index, self.state.now, ahead.0) {
            self.travel_on_waking(slot, ahead)
        } else {
            let base = &block.layers[0];
            let instance = base.instance(index, model);
            let view = base.view(index, 0, &instance, Moment { tick: self.state.now, paused: false });
            travel_over(&view, ahead.0, model).into()
        };
        let mut motion = RootMotion::of(travel);
        for (_, carried) in block.carried.iter().rev().filter(|(other, _)| usize::from(*other) == index) {
            motion = RootMotion::of(carried.then(motion.delta()));
        }
        motion
    }

    /// Advances a copy of the player's base layer, with nobody listening.
    #[inline(never)]
    fn travel_on_waking(&self, slot: u32, ahead: Ticks) -> RootDelta {
        let (block, index) = self.state.find(slot);
        let row = block.row(index);
        let mut unheard = Vec::new();
        let mut cx = context(self.catalog.entry(row.model), slot, &row, block.params(index), &mut unheard);
        cx.filter = Filter::Nothing;
        let mut travel = RootDelta::default();
        advance(&mut self.state.layers(&self.catalog, slot)[0], ahead.0, &mut cx, Some(&mut travel));
        travel
    }
}
