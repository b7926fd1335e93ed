//! New values of the parameters that states take their speeds from become scales, which steering then turns into rates.

use crate::{
    crowd::{
        layer::params::Params,
        storage::{block::Block, flags::Flag, layer_columns::LayerColumns, mask::Mask},
    },
    simd::{Bits, GROUP, Grouped},
};

/// Has every layer of a block take up its speed parameters, and gives how many groups have any.
#[inline]
pub(super) fn follow_speed_params(block: &mut Block) -> u64 {
    let mut groups = 0;
    for layer in block.layers.iter_mut().filter(|layer| !layer.speed_params.lanes.is_empty()) {
        follow(layer, &block.params, &mut block.dirty);
        groups += u64::from(layer.speed_params.lanes.groups().count_ones());
    }
    groups
}

/// Marks as `dirty` the players for which a new value means more than a new rate: a reversal, a synced fade or a first move.
#[inline(never)]
fn follow(layer: &mut LayerColumns, params: &[Grouped<f32>], dirty: &mut Mask) {
    for group in Bits(layer.speed_params.lanes.groups()) {
        let general = layer.index.lanes(Flag::Synced, group) | layer.index.lanes(Flag::Poised, group);
        let column = layer.speed_params.column.group_mut(group);
        let scales = layer.scales.group_mut(group);
        let mut rescaled = 0;
        let mut woken = 0;
        for lane in Bits(layer.speed_params.lanes.lanes(group)) {
            let speed_param = &mut column[lane];
            let Some(new) = speed_param.pending(Params { columns: params, index: group * GROUP + lane }) else {
                continue;
            };
            if general >> lane & 1 == 1 || new.negative != speed_param.multiplier.negative {
                woken |= 1 << lane;
            } else {
                speed_param.multiplier = new;
                scales[lane] = new.scale(speed_param.own_scale);
                rescaled |= 1 << lane;
            }
        }
        layer.new_speeds.add_lanes(group, rescaled);
        dirty.add_lanes(group, woken);
    }
}
