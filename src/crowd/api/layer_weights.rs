//! Setting how much an upper layer counts. Only poses read that, so it is a write to a column and wakes nobody.

use super::{
    Crowd,
    play::{Target, check_fraction, is_fraction},
    runs::{Piece, Slots, check_length, first_invalid, for_each_piece},
};
use crate::{
    asset::handles::Layer,
    error::{Error, Result},
    simd::step::{StepLanes, copy_lanes, with_step_lanes},
};

const WHAT: &str = "layer weight";

impl Crowd {
    /// Sets how much an upper layer counts, from 0 to 1. It stays until it is set again, and changes no event.
    pub fn set_layer_weight(&mut self, target: impl Into<Target>, weight: f32) -> Result<()> {
        let target = target.into();
        let layer = self.check_target(target)?.1.unwrap_or(0);
        check_fraction(WHAT, weight)?;
        if layer == 0 {
            return Err(Error::Invalid("the base layer has no weight; pass `(player, layer)`".to_owned()));
        }
        let (block, index) = self.state.find_mut(target.player.slot);
        let groups = block.groups();
        block.layer_mut(layer).weights.put(index, weight, 1.0, groups);
        Ok(())
    }

    /// Sets the weight of an upper layer for every player that has it, from a column that
    /// [`Player::slot`](crate::Player::slot) indexes.
    ///
    /// `weights` must be [`Crowd::slot_count`] long. That of a vacant slot, or of a player whose model lacks the layer, may
    /// be anything. If any other is refused, none is set. It is an error if no model has the layer.
    pub fn set_layer_weights_by_slot(&mut self, layer: Layer, weights: &[f32]) -> Result<()> {
        check_length("the column of weights", self.slot_count(), weights)?;
        if layer == Layer::BASE {
            return Err(Error::Invalid("the base layer has no weight; pass an upper layer".to_owned()));
        }
        self.route.find(layer, &self.catalog)?;
        with_step_lanes!(self.simd(), lanes => self.set_all_weights(lanes, weights))
    }

    fn set_all_weights<L: StepLanes>(&mut self, lanes: L, weights: &[f32]) -> Result<()> {
        let Crowd { state, route, .. } = self;
        if let Some(weight) = first_invalid(lanes, state, weights, is_fraction, |model| route.position(model).is_some())
        {
            return check_fraction(WHAT, weight).map(drop);
        }
        for_each_piece(
            lanes,
            Slots::From(0),
            weights,
            #[inline(always)]
            |piece| {
                let Piece::Run(run) = piece else { unreachable!("a column is all runs") };
                route.split(
                    lanes,
                    &mut state.blocks[run.block],
                    run,
                    #[inline(always)]
                    |block, layer, here| {
                        let groups = block.groups();
                        let column = &mut block.layer_mut(layer as u8).weights;
                        column.cover(groups, 1.0);
                        copy_lanes(column.group_mut(run.group), run.values, here);
                    },
                );
            },
        );
        Ok(())
    }
}
