//! The columns of one layer's blends. They are empty until one of the block's players has a blend on that layer.

use crate::{
    asset::{
        blend::weights::{NO_MEMBER, WHOLE, Weights},
        format::blend::MAX_ACTIVE,
        machine::Source,
        step::cells::Cell,
        tables::Tables,
    },
    crowd::{
        layer::{instance::Instance, params::Params, parked::Parked},
        storage::{
            common::Common,
            flags::{Flag, Flags},
            mask::Mask,
            pool::copy_each,
        },
    },
    simd::{GROUP, Grouped},
};

/// A lane's *corners* are the members of its cell, or else those that have a share. Of a cell's, some may have none.
#[derive(Debug, Default)]
pub(crate) struct BlendColumns {
    /// The member at each corner, and [`NO_MEMBER`] past the last.
    pub corners: Grouped<[u8; MAX_ACTIVE]>,
    /// A column for each corner but the first, with its share, which is 0 in a lane without that corner. The first corner
    /// has the rest.
    pub shares: Vec<Grouped<i32>>,
    /// What the speed is multiplied by. A lane in a segment has 1 here, as one with no blend does: it is quicker to work
    /// its pace out again than to keep it.
    pub paces: Grouped<f64>,
    /// How long the leader's cycle takes.
    pub leader_durations: Grouped<f64>,
    /// The cell's row, in its model's table of segments or of triangles.
    pub rows: Grouped<u32>,
    /// The parameters that the cell reads: x in the low half, and y in the high half. It is empty while all cells read the
    /// same.
    pub axes: Grouped<u32>,
    pub common_axes: Common<u32>,
    /// The lanes in which another clip may be waiting to lead. Each is looked at when it next arrives at a marker.
    pub contested: Mask,
    /// The lanes that play a locomotion blend. Their cells are spans and sectors, and only they use the next two columns.
    pub locomotion: Mask,
    pub cadences: Grouped<f32>,
    pub parked: Grouped<Parked>,
}

/// What storing a blend needs to know of its player and block.
#[derive(Clone, Copy)]
pub(crate) struct BlendSite<'a> {
    pub model: &'a Tables,
    pub params: Params<'a>,
    /// How many groups the block has.
    pub groups: usize,
}

impl BlendColumns {
    /// The shares of a group's lanes at a corner other than the first.
    #[inline(always)]
    pub fn later_shares(&self, corner: usize, group: usize) -> &[i32; GROUP] {
        self.shares.get(corner - 1).map_or(&[0; GROUP], |shares| shares.group_or(group, &[0; GROUP]))
    }

    /// The shares of a group's lanes at any corner.
    #[inline(always)]
    pub fn shares_at(&self, corner: usize, group: usize) -> [i32; GROUP] {
        if corner > 0 {
            return *self.later_shares(corner, group);
        }
        let mut rest = [i32::from(WHOLE); GROUP];
        for shares in &self.shares {
            for (rest, share) in rest.iter_mut().zip(shares.group(group)) {
                *rest -= share;
            }
        }
        rest
    }

    #[inline(always)]
    pub fn weights(&self, index: usize) -> Weights {
        self.shares_of(index).with_cadence(self.cadences.get_or(index, 0.0))
    }

    #[inline(always)]
    fn shares_of(&self, index: usize) -> Weights {
        // Only a segment's corners can be out of order.
        let corners = self.corners[index];
        if let [first, second, NO_MEMBER, ..] = corners {
            return Weights::of_pair([first, second], self.shares[0][index] as u16);
        }
        let later = || self.shares.iter().map(|shares| shares[index] as u16);
        let mut weights = Weights::NONE;
        weights.push(corners[0], WHOLE - later().sum::<u16>());
        for (&member, share) in corners[1..].iter().zip(later()) {
            weights.push(member, share);
        }
        weights
    }

    /// Stores what follows from the weights and the leader of `instance`, here and in `flags`.
    #[inline]
    pub fn store(&mut self, index: usize, instance: &Instance, flags: &mut Flags, site: BlendSite<'_>) {
        let (Source::Blend(blend), Some(group)) = (instance.source, instance.sync_group(site.model)) else {
            return self.vacate(index, site.groups);
        };
        let weights = &instance.weights;
        let cells = &site.model.step().cells;
        let cell = cells.find((blend, group.tables), group.way(), weights, |param| site.params.get(param));
        let members = cell.as_ref().map_or(weights.members(), |cell| cell.members);
        if self.corners.groups() < site.groups || self.shares.len() + 1 < members.len() {
            self.grow(site.groups, members.len());
        }

        let member_at = |corner: usize| members.get(corner).copied().unwrap_or(NO_MEMBER);
        self.corners[index] = std::array::from_fn(member_at);
        for (corner, shares) in (1..).zip(&mut self.shares) {
            shares[index] = weights.share_of(member_at(corner)).into();
        }
        if let Some(Cell { row, params: [x, y], .. }) = cell {
            self.rows[index] = row;
            self.set_axes(index, u32::from(x) | u32::from(y) << 16, site.groups);
        }
        self.leader_durations[index] = group.leader_duration();
        self.locomotion.set(index, group.tables.is_locomotion());
        if group.tables.is_locomotion() {
            self.cadences.cover(site.groups, 0.0);
        }
        self.cadences.put(index, weights.cadence, 0.0, site.groups);
        self.parked.put(index, instance.parked, Parked::NONE, site.groups);

        let contested = group.next_leader(weights).is_some();
        let at_once = instance.changes_leader_at_once();
        // If any new weights would change its leader at once, the vector pass has to leave it alone.
        let in_cell = cell.is_some() && !(contested && at_once);
        let in_segment = in_cell && members.len() == 2;
        self.contested.set(index, contested);
        self.paces.put(index, if in_segment { 1.0 } else { group.pace(weights) }, 1.0, site.groups);
        flags.set(Flag::Blend, true);
        flags.set(Flag::InSegment, in_segment);
        flags.set(Flag::InTriangle, in_cell && members.len() == 3);
        flags.set(Flag::Reorderable, !at_once && group.fires_in_any_order(weights));
    }

    #[inline]
    fn set_axes(&mut self, index: usize, axes: u32, groups: usize) {
        match self.common_axes {
            Common::Same(usual) => self.axes.put(index, axes, usual, groups),
            Common::Mixed => self.axes[index] = axes,
            Common::Unset => {}
        }
        self.common_axes.note(axes);
    }

    /// Leaves a lane as one that plays no blend. The root pass reads its second share, as that of its table's second path.
    #[inline]
    fn vacate(&mut self, index: usize, groups: usize) {
        if index < self.corners.len() {
            self.shares[0][index] = 0;
            self.paces.put(index, 1.0, 1.0, groups);
            self.contested.set(index, false);
            self.locomotion.set(index, false);
        }
    }

    #[cold]
    fn grow(&mut self, groups: usize, corners: usize) {
        self.corners.cover(groups, [NO_MEMBER; MAX_ACTIVE]);
        self.shares.resize_with(self.shares.len().max(corners - 1).max(1), Grouped::default);
        for shares in &mut self.shares {
            shares.cover(groups, 0);
        }
        self.leader_durations.cover(groups, 0.0);
        self.rows.cover(groups, 0);
        if !self.axes.is_empty() {
            self.axes.cover(groups, 0);
        }
    }

    /// Asks for all that a lane has here.
    #[inline(always)]
    pub fn prefetch(&self, index: usize) {
        self.corners.prefetch(index);
        for shares in &self.shares {
            shares.prefetch(index);
        }
        self.paces.prefetch(index);
        self.leader_durations.prefetch(index);
        self.rows.prefetch(index);
        self.axes.prefetch(index);
        self.cadences.prefetch(index);
        self.parked.prefetch(index);
    }

    pub fn copy_from(&mut self, other: &BlendColumns) {
        self.corners.copy_from(&other.corners);
        self.shares.truncate(other.shares.len());
        copy_each(&mut self.shares, &other.shares, Grouped::copy_from);
        self.paces.copy_from(&other.paces);
        self.leader_durations.copy_from(&other.leader_durations);
        self.rows.copy_from(&other.rows);
        self.axes.copy_from(&other.axes);
        self.common_axes = other.common_axes;
        self.contested.clone_from(&other.contested);
        self.locomotion.clone_from(&other.locomotion);
        self.cadences.copy_from(&other.cadences);
        self.parked.copy_from(&other.parked);
    }

    pub fn bytes(&self) -> usize {
        let lane = MAX_ACTIVE + self.shares.len() * size_of::<i32>() + size_of::<f64>() + size_of::<u32>();
        let locomotion = size_of_val(&*self.cadences) + size_of_val(&*self.parked);
        let some_lanes = size_of_val(&*self.axes) + size_of_val(&*self.paces) + locomotion;
        self.corners.len() * lane + some_lanes + 2 * size_of::<Mask>()
    }
}
