//! The root motion of the players that stay asleep, for which nothing changes within the step.
//!
//! Most have root tables, and get theirs from the dense [`RootPass`]. Those that are fading then add what they fade from.

use super::{
    frame::Frame,
    lookup::Lookup,
    root_pass::{Group, RootPass},
};
use crate::{
    asset::{clip::root_motion::RootMotion, step::root_table::OVERRUN},
    crowd::{
        layer::motion::{PIECEWISE, fade_travel, travel_over, widened},
        storage::{
            block::Block,
            flags::Flag,
            layer_columns::{LayerColumns, roots::Upkeep, side_tables::Moment},
        },
    },
    simd::{
        Bits, GROUP,
        step::{Hits, MAX_GROUPS, StepLanes},
    },
};

/// How many players ahead fades are fetched. Their links are fetched twice as far ahead.
const FADES_AHEAD: usize = 6;

/// Writes the motion of each of a block's slots, before it is counted down, and gives how many players have any. That of
/// a player that is to be woken is written again then.
#[inline(never)]
pub(super) fn move_sleepers<L: StepLanes>(
    lanes: L,
    frame: Frame<'_>,
    block: &mut Block,
    motion: &mut [RootMotion],
) -> u64 {
    keep_up_markers(frame, &mut block.layers[0]);
    let block = &*block;
    let base = &block.layers[0];
    let mut fading = [0; MAX_GROUPS];
    let mut moved = 0;
    lanes.run(
        #[inline(always)]
        || {
            let mut pass = None;
            for (number, motion) in motion.chunks_mut(GROUP).enumerate() {
                let ways = Ways::of(lanes, frame, block, number);
                fading[number] = ways.fading;
                moved += u64::from((ways.in_one | ways.in_several | ways.general).count_ones());
                if ways.in_one | ways.in_several == 0 {
                    motion.fill(RootMotion::default());
                } else {
                    let turning = base.index.lanes(Flag::Turning, number);
                    let group = Group { base, number, models: block.models.group(number), turning };
                    let pass = pass.get_or_insert_with(|| RootPass::new(lanes, Lookup::new(frame.catalog, block)));
                    move_by_tables(pass, group, ways, frame.ticks, motion);
                }
                for lane in Bits(ways.general) {
                    motion[lane] = by_the_general_rule(frame, base, number * GROUP + lane);
                }
            }
        },
    );
    if base.index.groups(Flag::Fading) != 0 {
        lanes.run(
            #[inline(always)]
            || {
                let mut players = Hits::new();
                players.fill(base.index.groups(Flag::Fading), |group| fading[group]);
                weigh_fades(lanes, frame, block, &players, motion);
            },
        );
    }
    moved
}

/// The sleeping lanes of a group that move, by how their motion is found.
#[derive(Clone, Copy)]
struct Ways {
    /// Those with one root table, and those with one for each member.
    in_one: u64,
    in_several: u64,
    /// Those that need the general rule for all of it.
    general: u64,
    /// The others that are fading.
    fading: u64,
}

impl Ways {
    #[inline(always)]
    fn of<L: StepLanes>(lanes: L, frame: Frame<'_>, block: &Block, group: usize) -> Ways {
        let base = &block.layers[0];
        let asleep = !block.dirty.lanes(group) & !block.paused.lanes(group);
        let has = |flag| base.index.lanes(flag, group) & asleep;
        let mut general = has(Flag::RootPaths);
        if frame.ticks >= PIECEWISE {
            general |= (has(Flag::Turning) & has(Flag::Blend)) | has(Flag::Fading);
        }
        let in_tables = has(Flag::RootTable) | has(Flag::RootEachMember);
        if i64::from(base.fastest) * i64::from(frame.ticks) > OVERRUN && in_tables != 0 {
            let rates = base.rates.group(group);
            let fastest = (OVERRUN / i64::from(frame.ticks)) as i32;
            general |= in_tables & lanes.lanes_where(|lane| rates[lane] > fastest);
        }
        Ways {
            in_one: has(Flag::RootTable) & !general,
            in_several: has(Flag::RootEachMember) & !general,
            general,
            fading: has(Flag::Fading) & !general,
        }
    }
}

/// Sets the motion of the lanes that have tables, and clears the others'.
#[inline(always)]
fn move_by_tables<L: StepLanes>(
    pass: &mut RootPass<'_, L>,
    group: Group<'_>,
    Ways { in_one, in_several, .. }: Ways,
    ticks: u32,
    motion: &mut [RootMotion],
) {
    pass.start(group, ticks);
    if in_one == 0 {
        motion.fill(RootMotion::default());
    } else {
        pass.move_by_one_table(group, in_one, motion);
        for lane in Bits(!in_one & u64::MAX >> (GROUP - motion.len())) {
            motion[lane] = RootMotion::default();
        }
    }
    if in_several != 0 {
        pass.move_by_each_member(group, in_several, motion);
    }
}

/// Finds each running lane's next marker again, if steps without root motion have let that lapse.
#[inline]
fn keep_up_markers(frame: Frame<'_>, LayerColumns { roots, clocks, index, .. }: &mut LayerColumns) {
    let has_lapsed = std::mem::replace(&mut roots.upkeep, Upkeep::Wanted) == Upkeep::Lapsed;
    if !has_lapsed || roots.marker_lows.is_empty() {
        return;
    }
    for group in Bits(index.groups(Flag::Running)) {
        for at in Bits(index.lanes(Flag::Running, group)).map(|lane| group * GROUP + lane) {
            let markers = &frame.catalog.step_tables[usize::from(clocks[at].model)].markers;
            roots.set_marker(at, markers.at_cursor(clocks[at].cursor).at(), clocks.groups());
        }
    }
}

/// Weighs the motion that the `fading` players have so far, which is their incoming instances', against what they fade
/// from.
#[inline(always)]
fn weigh_fades<L: StepLanes>(lanes: L, frame: Frame<'_>, block: &Block, fading: &[u16], motion: &mut [RootMotion]) {
    let side = &block.layers[0].side;
    let now = Moment { tick: frame.now, paused: false };
    for &index in fading.iter().take(2 * FADES_AHEAD) {
        side.prefetch_links(index.into());
    }
    for &index in fading.iter().take(FADES_AHEAD) {
        side.prefetch_fade(index.into());
    }
    for (at, &index) in fading.iter().enumerate() {
        if let Some(&later) = fading.get(at + 2 * FADES_AHEAD) {
            side.prefetch_links(later.into());
        }
        if let Some(&later) = fading.get(at + FADES_AHEAD) {
            side.prefetch_fade(later.into());
        }
        let index = usize::from(index);
        let model = frame.catalog.tables(block.models[index]);
        if let Some((fade, plans)) = side.fade_with_plans(index, now) {
            let incoming = widened(motion[index].to_array());
            motion[index] = RootMotion::of(fade_travel(lanes, fade, plans, [0, frame.ticks], incoming, model).into());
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
