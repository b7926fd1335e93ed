//! New speeds and parameters become weights and rates, for players that stay asleep.
//!
//! A command only writes the value and sets a bit. This pass then takes each group that has a bit set.

use super::weigh::weigh_in_cells;
use crate::{
    crowd::{
        layer::{instance::rounded_rate, machine::scaled_speed, params::Params},
        storage::{
            blend_columns::BlendSite,
            block::Block,
            catalog::Catalog,
            flags::Flag,
            layer_columns::{LayerColumns, UNSCALED},
        },
    },
    simd::{
        Bits, GROUP,
        step::{Doubles, StepLanes, copy_lanes},
    },
};

/// Steers every layer of a block, and gives how many groups that took.
#[inline]
pub(super) fn steer<L: StepLanes>(lanes: L, block: &mut Block, catalog: &Catalog) -> u64 {
    let groups = block.groups();
    let Block { layers, models, params, new_params, dirty, .. } = block;
    let mut steered = 0;
    for (number, layer) in (0..).zip(layers) {
        let touched = layer.new_speeds.groups() | new_params.groups() & layer.index.groups(Flag::Blend);
        for group in Bits(touched) {
            let blends = new_params.lanes(group) & layer.index.lanes(Flag::Blend, group);
            // New weights change the rates of all that is in a synced fade, and a new speed may start a first move.
            let synced = blends & layer.index.lanes(Flag::Synced, group);
            dirty.add_lanes(group, synced | layer.new_speeds.lanes(group) & layer.index.lanes(Flag::Poised, group));
            let blends = blends & !synced;
            let weighed = weigh_in_cells(lanes, layer, group, blends, models.group(group), params, catalog);
            for index in Bits(blends & !weighed).map(|lane| group * GROUP + lane) {
                let site = BlendSite {
                    model: catalog.tables(models[index]),
                    params: Params { columns: params, index },
                    groups,
                };
                if !reweigh(layer, number, index, site) {
                    dirty.add(index);
                }
            }
            lanes.run(
                #[inline(always)]
                || set_rates(lanes, layer, group),
            );
            steered += 1;
        }
        layer.new_speeds.clear();
    }
    new_params.clear();
    steered
}

/// Weighs one lane by the general rule, and finds its cell again. It says whether that was all: if the blend is to start
/// or stop firing, or to change its leader at once, it is left as it was.
#[inline(never)]
fn reweigh(layer: &mut LayerColumns, number: u8, index: usize, site: BlendSite<'_>) -> bool {
    let before = layer.instance(index, site.model);
    let mut instance = before;
    instance.reweigh(site.model, site.params);
    let is_all = instance.suppressed == before.suppressed && instance.leader == before.leader;
    if is_all {
        layer.store_weights(index, number, &instance, layer.flags(index), site);
    }
    is_all
}

/// Has a group's rates follow its speeds and paces.
#[inline(always)]
fn set_rates<L: StepLanes>(lanes: L, layer: &mut LayerColumns, group: usize) {
    let has = |flag| layer.index.lanes(flag, group);
    let following = has(Flag::Running) & !has(Flag::Synced);
    let mut rates = *layer.speeds.group(group);
    let quads = rates.as_chunks_mut().0;
    if has(Flag::Scaled) != 0 {
        let scales = layer.scales.group_or(group, &[UNSCALED; GROUP]);
        for (speeds, scales) in quads.iter_mut().zip(scales.as_chunks().0) {
            *speeds = scaled_speed(lanes.widen_ints(speeds), lanes.widen_ints(scales)).to_ints();
        }
    }
    if has(Flag::Blend) != 0 {
        for (speeds, paces) in quads.iter_mut().zip(layer.blends.paces.group(group).as_chunks().0) {
            *speeds = rounded_rate(lanes.widen_ints(speeds) * lanes.doubles(paces)).to_ints();
        }
    }
    layer.fastest = rates.iter().fold(layer.fastest, |fastest, &rate| fastest.max(rate));
    copy_lanes(layer.rates.group_mut(group), &rates, following);
}
