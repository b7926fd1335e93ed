//! New speeds and parameters become weights and rates, for players that stay asleep.
//!
//! A command writes the value and sets a bit, and this pass takes each group that has a bit set. The one exception is the
//! speeds of a group of plain clips, which are their rates: see [`LayerColumns::take_up_speeds`].

use super::{
    lookup::Lookup,
    weigh::{
        cells::Inputs,
        locomotion::{SectorScratch, SpanScratch, weigh_in_sectors, weigh_in_spans},
        plain::{SegmentScratch, TriangleScratch, weigh_in_segments, weigh_in_triangles},
    },
};
use crate::{
    crowd::{
        layer::{instance::rounded_rate, machine::scaled_speed, params::Params},
        storage::{
            block::Block,
            catalog::Catalog,
            common::Common,
            flags::Flag,
            layer_columns::{LayerColumns, UNSCALED, blends::BlendSite},
            mask::Mask,
        },
    },
    simd::{
        Bits, GROUP, Grouped,
        step::{StepLanes, copy_lanes, quads},
    },
};

/// Steers every layer of a block, and gives how many groups that took.
#[inline]
pub(super) fn steer<L: StepLanes>(lanes: L, block: &mut Block, catalog: &Catalog) -> u64 {
    let mut steered = 0;
    for number in 0..block.layers.len() {
        let layer = &block.layers[number];
        let touched = layer.new_speeds.groups() | (block.new_params.groups() & layer.index.groups(Flag::Blend));
        if touched != 0 {
            steer_layer(lanes, block, number, touched, catalog);
            steered += u64::from(touched.count_ones());
        }
    }
    block.new_params.clear();
    steered
}

/// Steers the `touched` groups of one layer.
#[inline(never)]
fn steer_layer<L: StepLanes>(lanes: L, block: &mut Block, number: usize, touched: u64, catalog: &Catalog) {
    let groups = block.groups();
    let lookup = Lookup::new(catalog, block);
    let Block { layers, models, params, new_params, dirty, .. } = block;
    let layer = &mut layers[number];
    // The lanes that the vector passes can't serve.
    let mut strays = Mask::default();
    lanes.run(
        #[inline(always)]
        || {
            let mut segments = None;
            let mut triangles = None;
            let mut spans = None;
            let mut sectors = None;
            for group in Bits(touched) {
                let has = |flag| layer.index.lanes(flag, group);
                // A speed may have been set before a synced fade began, which has taken it up.
                let new_speeds = layer.new_speeds.lanes(group) & !has(Flag::Synced);
                let new_weights = new_params.lanes(group) & has(Flag::Blend);
                // New weights change the rates of all that is in a synced fade.
                dirty.add_lanes(group, new_weights & has(Flag::Synced));
                let new_weights = new_weights & !has(Flag::Synced);
                let in_segments = (new_speeds | new_weights) & has(Flag::InSegment);
                let in_triangles = new_weights & has(Flag::InTriangle);
                let following = (new_speeds | new_weights) & has(Flag::Running) & !in_segments;
                let locomotion = layer.blends.locomotion.lanes(group);
                // A locomotion blend's pace can be 0, so new weights too may make a first move.
                let poised = (new_speeds | new_weights & locomotion) & has(Flag::Poised);

                let scaled;
                let speeds = if has(Flag::Scaled) == 0 {
                    None
                } else {
                    scaled = scaled_speeds(lanes, layer, group);
                    Some(&scaled)
                };
                let mut waiting = in_segments | in_triangles;
                let mut weighed = 0;
                while waiting != 0 {
                    let (together, axes) = next_axes(lanes, layer, group, waiting, params);
                    let inputs = Inputs { group, models: models.group(group), axes };
                    if let wanted @ 1.. = together & in_segments & !locomotion {
                        let scratch = segments.get_or_insert_with(|| SegmentScratch::new(lookup));
                        weighed |= weigh_in_segments(lanes, layer, wanted, &inputs, speeds, scratch);
                    }
                    if let wanted @ 1.. = together & in_triangles & !locomotion {
                        let scratch = triangles.get_or_insert_with(|| TriangleScratch::new(lookup));
                        weighed |= weigh_in_triangles(lanes, layer, wanted, &inputs, scratch);
                    }
                    if let wanted @ 1.. = together & in_segments & locomotion {
                        let scratch = spans.get_or_insert_with(|| SpanScratch::new(lookup));
                        weighed |= weigh_in_spans(lanes, layer, wanted, &inputs, speeds, scratch);
                    }
                    if let wanted @ 1.. = together & in_triangles & locomotion {
                        let scratch = sectors.get_or_insert_with(|| SectorScratch::new(lookup));
                        weighed |= weigh_in_sectors(lanes, layer, wanted, &inputs, scratch);
                    }
                    waiting &= !together;
                }
                let astray = (in_segments | new_weights) & !weighed;
                for lane in Bits(astray) {
                    layer.prefetch_weights(group * GROUP + lane);
                }
                strays.add_lanes(group, astray);
                if following != 0 {
                    set_rates(lanes, layer, group, following, speeds);
                }
                if poised != 0 {
                    // Any speed but 0 may make its first move. A state that ignores the game's speed has one even at 0.
                    let speeds = speeds.unwrap_or(layer.speeds.group(group));
                    dirty.add_lanes(group, poised & lanes.lanes_where(|lane| speeds[lane] > 0));
                }
            }
        },
    );
    for index in strays.iter() {
        let model = catalog.tables(models[index]);
        let site = BlendSite { model, params: Params { columns: params, index }, groups };
        if !reweigh(layer, number as u8, index, site) {
            dirty.add(index);
        }
    }
    layer.new_speeds.clear();
}

/// Some of the `waiting` lanes that read the same columns of parameters, and those columns. Mostly that is all of them.
#[inline(always)]
fn next_axes<'p, L: StepLanes>(
    lanes: L,
    layer: &LayerColumns,
    group: usize,
    waiting: u64,
    params: &'p [Grouped<f32>],
) -> (u64, [&'p [f32; GROUP]; 2]) {
    let (together, axes) = if let Common::Same(axes) = layer.blends.common_axes {
        (waiting, axes)
    } else {
        let all = layer.blends.axes.group(group);
        let axes = all[waiting.trailing_zeros() as usize % GROUP];
        (waiting & lanes.lanes_where(|lane| all[lane] == axes), axes)
    };
    (together, [params[axes as usize & 0xFFFF].group(group), params[axes as usize >> 16].group(group)])
}

/// Weighs one lane by the general rule, and finds its cell again. It says whether that was all: if the blend is to start
/// or stop firing, or to change its leader at once, it is left as it was.
#[inline(never)]
fn reweigh(layer: &mut LayerColumns, number: u8, index: usize, site: BlendSite<'_>) -> bool {
    let mut instance = layer.instance(index, site.model);
    let before = (instance.suppressed, instance.leader);
    instance.reweigh(site.model, site.params);
    let is_all = (instance.suppressed, instance.leader) == before;
    if is_all {
        layer.store_weights(index, number, &instance, layer.flags(index), site);
    }
    is_all
}

/// A group's speeds, each times that of its machine's state.
#[inline(always)]
fn scaled_speeds<L: StepLanes>(lanes: L, layer: &LayerColumns, group: usize) -> [i32; GROUP] {
    let speeds = quads(layer.speeds.group(group));
    let scales = quads(layer.scales.group_or(group, &[UNSCALED; GROUP]));
    let mut scaled = [0; GROUP];
    lanes.fill_whole(
        &mut scaled,
        u64::MAX,
        #[inline(always)]
        |quad| scaled_speed(lanes.widen_ints(&speeds[quad]), lanes.widen_ints(&scales[quad])),
    );
    scaled
}

/// Has the rates of the `following` lanes follow their paces, and `scaled` speeds if the group has such.
#[inline(always)]
fn set_rates<L: StepLanes>(
    lanes: L,
    layer: &mut LayerColumns,
    group: usize,
    following: u64,
    scaled: Option<&[i32; GROUP]>,
) {
    let speeds = scaled.unwrap_or(layer.speeds.group(group));
    let mut paced;
    let mut rates = speeds;
    if following & layer.index.lanes(Flag::Blend, group) != 0 {
        let paces = quads(layer.blends.paces.group_or(group, &[1.0; GROUP]));
        paced = [0; GROUP];
        lanes.fill_whole(
            &mut paced,
            following,
            #[inline(always)]
            |quad| rounded_rate(lanes.widen_ints(&quads(speeds)[quad]) * lanes.doubles(&paces[quad])),
        );
        rates = &paced;
    }
    copy_lanes(layer.rates.group_mut(group), rates, following);
    layer.note_rates(group);
}
