//! New values of the parameters that states take their speeds from become scales, which steering then turns into rates.

use crate::{
    crowd::{
        layer::machine::speed::{multiplied_scale, multiplier_size},
        storage::{block::Block, flags::Flag, layer_columns::LayerColumns, mask::Mask},
    },
    simd::{
        Bits, GROUP, Grouped,
        step::{StepLanes, copy_lanes, quads},
    },
};

/// Has every layer of a block take up its speed parameters, and gives how many groups have any.
#[inline]
pub(super) fn follow_speed_params<L: StepLanes>(lanes: L, block: &mut Block) -> u64 {
    let mut groups = 0;
    for layer in block.layers.iter_mut().filter(|layer| !layer.speed_params.lanes.is_empty()) {
        follow_layer(lanes, layer, &block.params, &mut block.dirty);
        groups += u64::from(layer.speed_params.lanes.groups().count_ones());
    }
    groups
}

#[inline(never)]
fn follow_layer<L: StepLanes>(lanes: L, layer: &mut LayerColumns, params: &[Grouped<f32>], dirty: &mut Mask) {
    lanes.run(
        #[inline(always)]
        || {
            for group in Bits(layer.speed_params.lanes.groups()) {
                let mut waiting = layer.speed_params.lanes.lanes(group);
                // Mostly all of them read the same parameter.
                while waiting != 0 {
                    let read = layer.speed_params.params.group(group);
                    let param = read[waiting.trailing_zeros() as usize % GROUP];
                    let together = waiting & lanes.lanes_where(|lane| read[lane] == param);
                    dirty.add_lanes(group, follow(lanes, layer, group, together, params[param as usize].group(group)));
                    waiting &= !together;
                }
            }
        },
    );
}

/// Has the `wanted` lanes of a group take up `values`. It leaves, and gives, those for which a new value means more than a
/// new rate: a reversal, a synced fade or a first move.
#[inline(always)]
fn follow<L: StepLanes>(lanes: L, layer: &mut LayerColumns, group: usize, wanted: u64, values: &[f32; GROUP]) -> u64 {
    let columns = &mut layer.speed_params;
    let mut sizes = [0; GROUP];
    lanes.fill_whole(
        &mut sizes,
        wanted,
        #[inline(always)]
        |quad| multiplier_size(lanes.widen_floats(&quads(values)[quad])),
    );
    let old_sizes = columns.sizes.group(group);
    let resized = wanted & !lanes.lanes_where(|lane| sizes[lane] == old_sizes[lane]);
    let mut turning = wanted & (lanes.signs(bytemuck::cast_ref(values)) ^ columns.negative.lanes(group));
    if turning != 0 {
        // A multiplier keeps its sign at 0.
        turning &= lanes.lanes_where(|lane| sizes[lane] > 0);
    }
    let general = turning | resized & (layer.index.lanes(Flag::Synced, group) | layer.index.lanes(Flag::Poised, group));
    let in_place = resized & !general;
    if in_place != 0 {
        let own_scales = quads(columns.own_scales.group(group));
        let mut scales = [0; GROUP];
        lanes.fill_whole(
            &mut scales,
            in_place,
            #[inline(always)]
            |quad| multiplied_scale(lanes.widen_ints(&quads(&sizes)[quad]), lanes.widen_ints(&own_scales[quad])),
        );
        copy_lanes(columns.sizes.group_mut(group), &sizes, in_place);
        copy_lanes(layer.scales.group_mut(group), &scales, in_place);
        layer.new_speeds.add_lanes(group, in_place);
    }
    general
}
