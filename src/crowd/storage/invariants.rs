//! What always holds of the storage between calls. A debug build checks it after each step and command.

use super::{
    block::Block,
    catalog::Catalog,
    clock::Clock,
    flags::Flag,
    layer_columns::{LayerColumns, roots::Upkeep},
};
use crate::{
    asset::{
        step::{root_table::COARSE_BITS, roots::RootPlan},
        tables::Tables,
    },
    crowd::layer::{
        cursor::is_poised,
        instance::whole_rate,
        motion::root_plan,
        state::{LayerState, Layers},
        wait::NEVER,
    },
    simd::GROUP,
};

/// Checks one group of a block: the next in turn for each `round`. So a crowd of up to 64 is checked whole, and a large
/// one stays usable in a debug build.
#[inline]
pub(crate) fn check_in_turn(block: &Block, round: usize, now: u64, catalog: &Catalog) {
    if !cfg!(debug_assertions) {
        return;
    }
    let group = round % block.groups();
    // A slot of generation 0 has never been used.
    for index in (group * GROUP..(group + 1) * GROUP).take_while(|&index| block.generations[index] > 0) {
        check_slot(block, index, now, catalog);
    }
    if round.is_multiple_of(GROUP) {
        assert!(block.layers.iter().all(|layer| layer.side.leaks_nothing()), "every node belongs to a lane");
    }
}

/// Checks the first and the last of some `lanes` of a group, which a command has set together.
#[inline]
pub(crate) fn check_run(block: &Block, group: usize, lanes: u64, now: u64, catalog: &Catalog) {
    if cfg!(debug_assertions) {
        for lane in [lanes.trailing_zeros(), lanes.ilog2()] {
            check_slot(block, group * GROUP + lane as usize, now, catalog);
        }
    }
}

#[inline]
pub(crate) fn check_slot(block: &Block, index: usize, now: u64, catalog: &Catalog) {
    if !cfg!(debug_assertions) {
        return;
    }
    let live = block.live.has(index);
    assert_eq!(live, block.generations[index] % 2 == 1, "a slot is in use while its generation is odd");
    for columns in block.layers.iter().filter(|columns| index < columns.clocks.len()) {
        let flags = columns.flags(index);
        assert!(columns.index.agrees(index, flags), "the index has each lane's flags");
        assert!(columns.left[index] >= 0, "no playhead is past its next marker");
        assert!(flags.has(Flag::Running) || columns.rates[index] == 0, "only a running lane has a rate");
        assert!(columns.rates[index] <= columns.fastest, "no rate is above the bound");
        assert!(live || (!flags.has(Flag::InUse) && columns.weight(index) == 1.0), "a vacant slot plays nothing");
    }
    if !live {
        let asleep = !block.dirty.has(index) && block.alarms.ticks_left(index, now) == NEVER;
        return assert!(asleep, "nothing wakes a vacant slot");
    }
    let model = catalog.tables(block.models[index]);
    assert!(block.common_model.admits(block.models[index]), "a block has a common model only if all do");
    let mut layers = Layers::new();
    block.load(index, now, model, &mut layers);
    for layer in layers.iter().filter(|layer| !layer.is_idle()) {
        let columns = &block.layers[usize::from(layer.layer)];
        let Clock { model: owner, generation, tag, .. } = columns.clocks[index];
        let player = (block.models[index], block.generations[index], block.tag(index));
        assert_eq!((owner, generation, tag), player, "each clock knows its player");
        check_instance(columns, index, layer, model);
        if !block.dirty.has(index) {
            check_sleeper(block, index, layer, now, model);
        }
    }
}

/// What the columns keep of an instance is what the rules work out from it.
fn check_instance(columns: &LayerColumns, index: usize, layer: &LayerState, model: &Tables) {
    let instance = &layer.instance;
    let flags = columns.flags(index);
    assert!(instance.fits(model), "a lane loads as a state that can be: {instance:?}");
    assert_eq!(flags.has(Flag::Poised), is_poised(&instance.head, model));
    assert_eq!(flags.has(Flag::Fading), layer.transitions.is_fading());
    if !flags.has(Flag::Synced) {
        assert_eq!(instance.rate, whole_rate(instance.natural_rate(model)), "the pace is that of the weights");
    }
    if let Some(group) = instance.sync_group(model) {
        let contested = group.next_leader(&instance.weights).is_some();
        assert!(columns.blends.contested.has(index) || !contested, "a blend with a next leader is contested");
    }
    if !flags.has(Flag::Running) {
        return;
    }
    assert!(columns.shortest_lap.is_some_and(|lap| lap <= instance.head.period()), "no lap is below the bound");
    assert!(
        columns.new_speeds.has(index) || columns.rates[index] as u32 == instance.rate,
        "the rate follows the speed"
    );
    if layer.layer == 0 && model.has_root_motion {
        let roots = &columns.roots;
        let marker = model.step().markers.at_cursor(columns.clocks[index].cursor).at();
        let kept = (roots.marker_lows[index], roots.marker_coarses[index]);
        let is_true = kept == (marker as u32, (marker >> COARSE_BITS) as u32);
        assert!(is_true || roots.upkeep == Upkeep::Lapsed, "root motion knows the next marker");
        let plan = root_plan(instance, model);
        assert_eq!(flags.has(Flag::RootEachMember), matches!(plan, RootPlan::EachMember { .. }));
        assert_eq!(flags.has(Flag::RootPaths), plan == RootPlan::Paths);
        if let RootPlan::Table { table, second_share, .. } = plan {
            let share = columns.blends.later_shares(1, index / GROUP)[index % GROUP];
            assert!(flags.has(Flag::RootTable) && roots.tables[0][index] == table, "a lane has its plan's table");
            assert!(instance.weights.members().len() < 2 || share == i32::from(second_share));
        }
    }
}

/// A player that the next step is not told to wake has nothing waiting for it, and has alarms for what is to come.
fn check_sleeper(block: &Block, index: usize, layer: &LayerState, now: u64, model: &Tables) {
    let columns = &block.layers[usize::from(layer.layer)];
    let instance = &layer.instance;
    if let Some(group) = instance.sync_group(model).filter(|_| !block.new_params.has(index)) {
        assert_eq!(instance.weights, group.weights(block.params(index)), "the weights are those of the parameters");
    }
    if block.paused.has(index) {
        return;
    }
    assert!(block.alarms.ticks_left(index, now) <= layer.transitions.next_change(layer.age), "a fade has an alarm");
    assert!(
        !columns.flags(index).has(Flag::Poised) || instance.rate == 0 || columns.new_speeds.has(index),
        "a first move wakes"
    );
    if let Some(finish) = instance.head.until_finish().filter(|_| columns.flags(index).has(Flag::Running)) {
        assert!(columns.travel_alarms.distance(index) <= finish as f32, "a finish has an alarm");
    }
}
