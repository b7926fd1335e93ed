//! The columns of one layer's blends. They are empty until one of the block's players has a blend on that layer.

use super::{
    flags::{Flag, Flags},
    pool::copy_each,
};
use crate::{
    asset::{
        blend::{space::NO_MEMBER, weights::Weights},
        format::blend::MAX_ACTIVE,
        machine::Source,
        step::cells::Cell,
        tables::Tables,
    },
    crowd::layer::{instance::Instance, params::Params},
    simd::Grouped,
};

/// A lane's *corners* are the members of its cell, or else those that have a share. Of a cell's, some may have none.
#[derive(Debug, Default)]
pub(crate) struct BlendColumns {
    /// The member at each corner, and [`NO_MEMBER`] past the last.
    corners: Grouped<[u8; MAX_ACTIVE]>,
    /// A column for each corner, with its share. There are at least two, and a lane has 0 in those that it doesn't use.
    pub shares: Vec<Grouped<i32>>,
    /// What the speed is multiplied by. It is 1 in a lane that plays no blend.
    pub paces: Grouped<f64>,
    /// How long the leader's cycle takes.
    pub leader_durations: Grouped<f64>,
    /// The cell's row, in its model's table of segments or of triangles.
    pub rows: Grouped<u32>,
    /// The parameters that the cell reads: x in the low half, and y in the high half.
    pub axes: Grouped<u32>,
}

impl BlendColumns {
    /// Each corner that has a share, in the order of the corners: its member, and that share.
    #[inline(always)]
    pub fn shares_of(&self, index: usize) -> impl Iterator<Item = (usize, u16)> {
        let corners = self.corners[index].iter().zip(&self.shares);
        let shares = corners.map(move |(&member, shares)| (member.into(), shares[index] as u16));
        shares.filter(|&(_, share)| share > 0)
    }

    #[inline(always)]
    pub fn weights(&self, index: usize) -> Weights {
        // Only a segment's corners can be out of order.
        if let [first, second, NO_MEMBER, ..] = self.corners[index] {
            return Weights::of_pair([first, second], self.shares[1][index] as u16);
        }
        let mut weights = Weights::NONE;
        for (member, share) in self.shares_of(index) {
            weights.push(member as u8, share);
        }
        weights
    }

    /// Stores what follows from the weights and the leader of `instance`, here and in `flags`.
    #[inline]
    pub fn store(&mut self, index: usize, instance: &Instance, flags: &mut Flags, site: BlendSite<'_>) {
        let (Source::Blend(blend), Some(group)) = (instance.source, instance.sync_group(site.model)) else {
            return self.vacate(index);
        };
        let weights = &instance.weights;
        let cells = &site.model.step().cells;
        let cell = cells.find((blend, group.tables), group.timing(), weights, |param| site.params.get(param));
        let members = cell.as_ref().map_or(weights.members(), |cell| cell.members);
        self.cover(site.groups, members.len());

        let mut corners = [NO_MEMBER; MAX_ACTIVE];
        for (corner, shares) in self.shares.iter_mut().enumerate() {
            corners[corner] = members.get(corner).copied().unwrap_or(NO_MEMBER);
            shares[index] = weights.share_of(corners[corner]).into();
        }
        if let Some(Cell { row, params: [x, y], .. }) = cell {
            self.rows[index] = row;
            self.axes[index] = u32::from(x) | u32::from(y) << 16;
        }
        self.corners[index] = corners;
        self.paces[index] = group.pace(weights);
        self.leader_durations[index] = group.leader_duration();

        let contested = group.next_leader(weights).is_some();
        // If any new weights would change its leader at once, the vector pass has to leave it alone.
        let in_cell = cell.is_some() && !(contested && instance.changes_leader_at_once());
        flags.set(Flag::Blend, true);
        flags.set(Flag::Contested, contested);
        flags.set(Flag::InSegment, in_cell && members.len() == 2);
        flags.set(Flag::InTriangle, in_cell && members.len() == 3);
    }

    /// Leaves a lane as one that plays no blend.
    #[inline]
    fn vacate(&mut self, index: usize) {
        if let Some(pace) = self.paces.get_mut(index) {
            *pace = 1.0;
            self.shares[1][index] = 0;
        }
    }

    #[inline(always)]
    fn cover(&mut self, groups: usize, corners: usize) {
        if self.paces.groups() < groups || self.shares.len() < corners {
            self.grow(groups, corners);
        }
    }

    #[cold]
    fn grow(&mut self, groups: usize, corners: usize) {
        self.corners.cover(groups, [NO_MEMBER; MAX_ACTIVE]);
        self.shares.resize_with(self.shares.len().max(corners).max(2), Grouped::default);
        for shares in &mut self.shares {
            shares.cover(groups, 0);
        }
        self.paces.cover(groups, 1.0);
        self.leader_durations.cover(groups, 0.0);
        self.rows.cover(groups, 0);
        self.axes.cover(groups, 0);
    }

    pub fn copy_from(&mut self, other: &BlendColumns) {
        self.corners.copy_from(&other.corners);
        self.shares.truncate(other.shares.len());
        copy_each(&mut self.shares, &other.shares, Grouped::copy_from);
        self.paces.copy_from(&other.paces);
        self.leader_durations.copy_from(&other.leader_durations);
        self.rows.copy_from(&other.rows);
        self.axes.copy_from(&other.axes);
    }

    pub fn bytes(&self) -> usize {
        let lane = MAX_ACTIVE + self.shares.len() * size_of::<i32>() + 2 * size_of::<f64>() + 2 * size_of::<u32>();
        self.paces.len() * lane
    }
}

/// What storing a blend needs to know of its player and block.
#[derive(Clone, Copy)]
pub(crate) struct BlendSite<'a> {
    pub model: &'a Tables,
    pub params: Params<'a>,
    /// How many groups the block has.
    pub groups: usize,
}
