//! The root motion of the players that stay asleep, for which nothing changes within the step.

use super::frame::Frame;
use crate::{
    crowd::{
        layer::{
            motion::{PIECEWISE, fade_travel, members_travel, table_travel, travel_over, widened},
            root_motion::RootMotion,
        },
        storage::{block::Block, flags::Flag, layer_columns::LayerColumns, side_tables::Moment},
    },
    simd::{Bits, GROUP, step::StepLanes},
};

/// Writes the motion of each of a block's slots, before it is counted down, and gives how many players have any. That of
/// a player that is to be woken is written again then.
pub(super) fn move_sleepers<L: StepLanes>(lanes: L, frame: Frame<'_>, block: &Block, motion: &mut [RootMotion]) -> u64 {
    let base = &block.layers[0];
    let mut moved = 0;
    for (group, motion) in motion.chunks_mut(GROUP).enumerate() {
        let asleep = !block.dirty.lanes(group) & !block.paused.lanes(group);
        let has = |flag| base.index.lanes(flag, group) & asleep;
        let fading = has(Flag::Fading);
        let mut general = has(Flag::RootPaths);
        if frame.ticks >= PIECEWISE {
            general |= has(Flag::Turning) | fading;
        }
        let in_one = has(Flag::RootTable) & !general;
        let in_several = has(Flag::RootEachMember) & !general;
        moved += u64::from((in_one | in_several | general).count_ones());
        if in_one | in_several != u64::MAX {
            motion.fill(RootMotion::default());
        }
        for lane in Bits(fading) {
            base.side.prefetch_fade(group * GROUP + lane);
        }
        if in_one != 0 {
            general |= lanes.run(
                #[inline(always)]
                || from_one_table(lanes, frame, base, group, in_one, motion),
            );
        }
        if in_several != 0 {
            general |= lanes.run(
                #[inline(always)]
                || from_members_tables(lanes, frame, base, group, in_several, motion),
            );
        }
        if fading & !general != 0 {
            lanes.run(
                #[inline(always)]
                || weigh_fades(lanes, frame, base, group, fading & !general, motion),
            );
        }
        for lane in Bits(general) {
            motion[lane] = by_the_general_rule(frame, base, group * GROUP + lane);
        }
    }
    moved
}

/// Moves the `wanted` lanes, which have one table each. Gives those that go past its end.
#[inline(always)]
fn from_one_table<L: StepLanes>(
    lanes: L,
    frame: Frame<'_>,
    base: &LayerColumns,
    group: usize,
    wanted: u64,
    motion: &mut [RootMotion],
) -> u64 {
    let clocks = base.clocks.group(group);
    let left = base.left.group(group);
    let rates = base.rates.group(group);
    let root_tables = base.root_tables.group(group);
    let second_shares = base.blends.shares.get(1).map_or(&[0; GROUP], |shares| shares.group_or(group, &[0; GROUP]));
    let mut past_end = 0;
    for lane in Bits(wanted) {
        let tables = &frame.catalog.step_tables[usize::from(clocks[lane].model)];
        let from = tables.markers.at_cursor(clocks[lane].cursor).along(left[lane]);
        let to = from + i64::from(rates[lane]) * i64::from(frame.ticks);
        match table_travel(lanes, &tables.roots.tables[root_tables[lane] as usize], second_shares[lane], from, to) {
            Some(travel) => motion[lane] = RootMotion::from_array(travel),
            None => past_end |= 1 << lane,
        }
    }
    past_end
}

/// The same for lanes with a table for each member of their blend.
#[inline(always)]
fn from_members_tables<L: StepLanes>(
    lanes: L,
    frame: Frame<'_>,
    base: &LayerColumns,
    group: usize,
    wanted: u64,
    motion: &mut [RootMotion],
) -> u64 {
    let mut past_end = 0;
    for lane in Bits(wanted) {
        let index = group * GROUP + lane;
        let tables = &frame.catalog.step_tables[usize::from(base.clocks[index].model)];
        let from = base.along(index, &tables.markers);
        let to = from + i64::from(base.rates[index]) * i64::from(frame.ticks);
        let members = &tables.roots.tables[base.root_tables[index] as usize..];
        match members_travel(lanes, members, base.blends.shares_of(index), from, to) {
            Some(travel) => motion[lane] = RootMotion::from_array(travel),
            None => past_end |= 1 << lane,
        }
    }
    past_end
}

/// Weighs the motion that the `wanted` lanes have so far, which is their incoming instances', against what they fade from.
#[inline(always)]
fn weigh_fades<L: StepLanes>(
    lanes: L,
    frame: Frame<'_>,
    base: &LayerColumns,
    group: usize,
    wanted: u64,
    motion: &mut [RootMotion],
) {
    for lane in Bits(wanted) {
        let index = group * GROUP + lane;
        let model = frame.catalog.tables(base.clocks[index].model);
        if let Some(fade) =
            base.side.fade(index, Moment { tick: frame.now, paused: false }).filter(|_| model.has_root_motion)
        {
            let incoming = widened(bytemuck::cast(motion[lane]));
            motion[lane] = RootMotion::of(fade_travel(lanes, fade, [0, frame.ticks], incoming, model).into());
        }
    }
}

#[inline(never)]
fn by_the_general_rule(frame: Frame<'_>, base: &LayerColumns, index: usize) -> RootMotion {
    let model = frame.catalog.tables(base.clocks[index].model);
    if !model.has_root_motion {
        return RootMotion::default();
    }
    let instance = base.instance(index, model);
    let view = base.view(index, 0, &instance, Moment { tick: frame.now, paused: false });
    RootMotion::of(travel_over(&view, frame.ticks, model).into())
}

/// Puts the travel that commands caused ahead of the step's.
#[inline]
pub(super) fn add_carried(block: &mut Block, motion: &mut [RootMotion]) {
    for (index, travel) in block.carried.drain(..).rev() {
        if let Some(motion) = motion.get_mut(usize::from(index)) {
            *motion = RootMotion::of(travel.then(motion.delta()));
        }
    }
}
