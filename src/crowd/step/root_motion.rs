//! The root motion of the players that stay asleep, for which nothing changes within the step.
//!
//! One lane's work is a long chain of loads, each of which needs the last. A CPU overlaps only a few such chains, so the
//! work is cut into short loops over a group, with arrays between them. The arithmetic is [`travel`]'s, as it is for a
//! player that is woken.

use super::{
    frame::Frame,
    lookup::{Lookup, with_table},
};
use crate::{
    asset::step::root_table::{COARSE_BITS, Found, OVERRUN, Pivot, RootTable, Row, travel},
    crowd::{
        layer::{
            motion::{PIECEWISE, fade_travel, travel_over, weight_of, widened},
            root_motion::RootMotion,
        },
        storage::{block::Block, flags::Flag, layer_columns::LayerColumns, root_columns::Upkeep, side_tables::Moment},
    },
    simd::{Bits, GROUP, step::StepLanes},
};
use wide::f32x4;

/// Writes the motion of each of a block's slots, before it is counted down, and gives how many players have any. That of
/// a player that is to be woken is written again then.
pub(super) fn move_sleepers<L: StepLanes>(
    lanes: L,
    frame: Frame<'_>,
    block: &mut Block,
    motion: &mut [RootMotion],
) -> u64 {
    keep_up_markers(frame, &mut block.layers[0]);
    let base = &block.layers[0];
    let lookup = Lookup::new(frame.catalog, block);
    let may_overrun = i64::from(base.fastest) * i64::from(frame.ticks) > OVERRUN;
    let mut scratch = None;
    let mut moved = 0;
    for (group, motion) in motion.chunks_mut(GROUP).enumerate() {
        let asleep = !block.dirty.lanes(group) & !block.paused.lanes(group);
        let has = |flag| base.index.lanes(flag, group) & asleep;
        let fading = has(Flag::Fading);
        let in_tables = has(Flag::RootTable) | has(Flag::RootEachMember);
        let mut general = has(Flag::RootPaths);
        if frame.ticks >= PIECEWISE {
            general |= (has(Flag::Turning) & has(Flag::Blend)) | fading;
        }
        if may_overrun && in_tables != 0 {
            let rates = base.rates.group(group);
            let fastest = (OVERRUN / i64::from(frame.ticks)) as i32;
            general |= in_tables & lanes.lanes_where(|lane| rates[lane] > fastest);
        }
        let in_one = has(Flag::RootTable) & !general;
        let in_several = has(Flag::RootEachMember) & !general;
        moved += u64::from((in_tables | general).count_ones());
        if in_one != u64::MAX {
            motion.fill(RootMotion::default());
        }
        for lane in Bits(fading) {
            base.side.prefetch_fade(group * GROUP + lane);
        }
        if in_one | in_several != 0 {
            let pass = Pass { lanes, lookup, models: block.models.group(group), turning: has(Flag::Turning) };
            let scratch = scratch.get_or_insert_with(Scratch::new);
            find_times(lanes, base, group, frame.ticks, &mut scratch.ends);
            if in_one != 0 {
                pass.move_by_one_table(base, group, in_one, scratch, motion);
            }
            if in_several != 0 {
                pass.move_by_each_member(base, group, in_several, scratch, motion);
            }
        }
        if fading & !general != 0 {
            lanes.run(
                #[inline(always)]
                || weigh_fades(lanes, frame, block, group, fading & !general, motion),
            );
        }
        for lane in Bits(general) {
            motion[lane] = by_the_general_rule(frame, base, group * GROUP + lane);
        }
    }
    moved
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

/// What the loops hand on, for each lane of a group at one end of the step.
#[repr(align(64))]
struct End {
    /// The low 32 bits of its time.
    lows: [u32; GROUP],
    coarses: [u32; GROUP],
    buckets: [u32; GROUP],
    pivots: [Pivot; GROUP],
    slope_rows: [u32; GROUP],
    offsets: [f32; GROUP],
}

struct Scratch {
    /// The start of the step, and its end.
    ends: [End; 2],
    /// Those of a table's first path, and of its second.
    weights: [[f32; GROUP]; 2],
}

impl Scratch {
    fn new() -> Scratch {
        let zeros = [0; GROUP];
        let pivots = [Pivot::default(); GROUP];
        let end =
            || End { lows: zeros, coarses: zeros, buckets: zeros, pivots, slope_rows: zeros, offsets: [0.0; GROUP] };
        Scratch { ends: [end(), end()], weights: [[0.0; GROUP]; 2] }
    }

    #[inline(always)]
    fn travel<L: StepLanes>(&self, lanes: L, lane: usize, rows: &[Row], turns: bool) -> Option<[f32; 4]> {
        let Scratch { ends: [from, to], weights: [first, second] } = self;
        let found = |end: &End| {
            let place = rows.get(end.pivots[lane].row as usize)?;
            Some(Found { place, slope: rows.get(end.slope_rows[lane] as usize)?, offset: end.offsets[lane] })
        };
        Some(travel(lanes, found(from)?, found(to)?, lanes.splat_halves(first[lane], second[lane]), turns))
    }
}

/// Finds the times of a group's lanes at both `ends` of a step of `ticks`.
#[inline(always)]
fn find_times<L: StepLanes>(lanes: L, base: &LayerColumns, group: usize, ticks: u32, ends: &mut [End; 2]) {
    #[inline(always)]
    fn find(
        end: &mut End,
        left: &[i32; GROUP],
        rates: &[i32; GROUP],
        lows: &[u32; GROUP],
        coarses: &[u32; GROUP],
        ticks: i32,
    ) {
        for lane in 0..GROUP {
            let past_marker = (!left[lane]).wrapping_add(rates[lane].wrapping_mul(ticks));
            let past_coarse = past_marker.wrapping_add((lows[lane] % (1 << COARSE_BITS)) as i32);
            end.lows[lane] = lows[lane].wrapping_add_signed(past_marker);
            end.coarses[lane] = coarses[lane].wrapping_add_signed(past_coarse >> COARSE_BITS);
        }
    }

    let left = base.left.group(group);
    let rates = base.rates.group(group);
    let lows = base.roots.marker_lows.group(group);
    let coarses = base.roots.marker_coarses.group(group);
    lanes.run(
        #[inline(always)]
        || {
            find(&mut ends[0], left, rates, lows, coarses, 0);
            find(&mut ends[1], left, rates, lows, coarses, ticks as i32);
        },
    );
}

/// The dense pass over one group. A lane that goes a whole lap gets nonsense from it, but is always woken.
#[derive(Clone, Copy)]
struct Pass<'a, L> {
    lanes: L,
    lookup: Lookup<'a>,
    models: &'a [u16; GROUP],
    turning: u64,
}

impl<L: StepLanes> Pass<'_, L> {
    #[inline(always)]
    fn move_by_one_table(
        self,
        base: &LayerColumns,
        group: usize,
        wanted: u64,
        scratch: &mut Scratch,
        motion: &mut [RootMotion],
    ) {
        #[inline(always)]
        fn weigh([firsts, seconds]: &mut [[f32; GROUP]; 2], second_shares: &[i32; GROUP]) {
            for lane in 0..GROUP {
                seconds[lane] = weight_of(second_shares[lane]);
                firsts[lane] = 1.0 - seconds[lane];
            }
        }

        self.lanes.run(
            #[inline(always)]
            || {
                weigh(&mut scratch.weights, base.blends.later_shares(1, group));
                self.find_rows(&mut scratch.ends, base.roots.tables[0].group(group), wanted);
                self.travel(
                    scratch,
                    wanted,
                    motion,
                    #[inline(always)]
                    |_, travel| RootMotion::from_array(travel),
                );
            },
        );
    }

    /// Adds to `motion`, corner by corner.
    #[inline(always)]
    fn move_by_each_member(
        self,
        base: &LayerColumns,
        group: usize,
        wanted: u64,
        scratch: &mut Scratch,
        motion: &mut [RootMotion],
    ) {
        let add = |sum: RootMotion, travel| bytemuck::cast(f32x4::from(sum.to_array()) + f32x4::from(travel));
        self.lanes.run(
            #[inline(always)]
            || {
                scratch.weights[1] = [0.0; GROUP];
                for (corner, tables) in base.roots.tables.iter().enumerate() {
                    let shares = base.blends.shares_at(corner, group);
                    let wanted = wanted & self.lanes.lanes_where(|lane| shares[lane] > 0);
                    if wanted != 0 {
                        for (weight, &share) in scratch.weights[0].iter_mut().zip(&shares) {
                            *weight = weight_of(share);
                        }
                        self.find_rows(&mut scratch.ends, tables.group(group), wanted);
                        self.travel(scratch, wanted, motion, add);
                    }
                }
            },
        );
    }

    /// Finds both times of the `wanted` lanes in their `tables`.
    #[inline(always)]
    fn find_rows(self, ends: &mut [End; 2], tables: &[RootTable; GROUP], wanted: u64) {
        let Pass { lanes, lookup, models, .. } = self;
        for end in ends.iter_mut() {
            for (bucket, (table, &coarse)) in end.buckets.iter_mut().zip(tables.iter().zip(&end.coarses)) {
                *bucket = table.bucket(coarse);
            }
        }
        with_table!(lookup, roots.tables.pivots, pivots_of => {
            // The other lanes' buckets may be anything, and it is quicker to look those up too than to leave them out.
            for end in ends.iter_mut() {
                for (pivot, (&bucket, &model)) in end.pivots.iter_mut().zip(end.buckets.iter().zip(models)) {
                    if let Some(found) = pivots_of(model).get(bucket as usize) {
                        *pivot = *found;
                    }
                }
            }
        });
        for end in ends.iter_mut() {
            for lane in Bits(wanted & lanes.lanes_where(|lane| end.pivots[lane].row == 0)) {
                let tables = lookup.sole.unwrap_or_else(|| &lookup.all[usize::from(models[lane])]);
                end.pivots[lane] = tables.roots.tables.search(end.pivots[lane], end.lows[lane]);
            }
            for lane in 0..GROUP {
                let offset = end.pivots[lane].offset(end.lows[lane]);
                end.slope_rows[lane] = end.pivots[lane].slope_row(offset);
                end.offsets[lane] = offset as f32;
            }
        }
    }

    /// Replaces the motion of each of the `wanted` lanes with what `update` makes of it and of the lane's travel.
    #[inline(always)]
    fn travel(
        self,
        scratch: &Scratch,
        wanted: u64,
        motion: &mut [RootMotion],
        update: impl Fn(RootMotion, [f32; 4]) -> RootMotion,
    ) {
        with_table!(self.lookup, roots.tables.rows, rows_of => {
            if wanted & !self.turning == u64::MAX {
                for (lane, motion) in (0..GROUP).zip(motion) {
                    if let Some(travel) = scratch.travel(self.lanes, lane, rows_of(self.models[lane]), false) {
                        *motion = update(*motion, travel);
                    }
                }
                return;
            }
            for (some, turns) in [(wanted & !self.turning, false), (wanted & self.turning, true)] {
                for lane in Bits(some) {
                    if let Some(travel) = scratch.travel(self.lanes, lane, rows_of(self.models[lane]), turns) {
                        motion[lane] = update(motion[lane], travel);
                    }
                }
            }
        });
    }
}

/// Weighs the motion that the `wanted` lanes have so far, which is their incoming instances', against what they fade from.
#[inline(always)]
fn weigh_fades<L: StepLanes>(
    lanes: L,
    frame: Frame<'_>,
    block: &Block,
    group: usize,
    wanted: u64,
    motion: &mut [RootMotion],
) {
    let now = Moment { tick: frame.now, paused: false };
    for lane in Bits(wanted) {
        let index = group * GROUP + lane;
        let model = frame.catalog.tables(block.models[index]);
        if let Some((fade, plans)) = block.layers[0].side.fade_with_plans(index, now) {
            let incoming = widened(motion[lane].to_array());
            motion[lane] = RootMotion::of(fade_travel(lanes, fade, plans, [0, frame.ticks], incoming, model).into());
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
