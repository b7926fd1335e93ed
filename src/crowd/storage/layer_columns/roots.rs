//! What the dense pass for root motion reads of a base layer. The columns are empty until a lane moves its root.

use crate::{
    asset::{
        blend::weights::NO_MEMBER,
        step::{
            root_table::{COARSE_BITS, RootTable},
            roots::{RootPlan, Roots},
        },
    },
    crowd::storage::{
        flags::{Flag, Flags},
        pool::copy_each,
    },
    simd::Grouped,
};

#[derive(Debug, Default)]
pub(crate) struct RootColumns {
    /// A column for each corner of a blend, with its member's table. A lane with one table has that in the first.
    pub tables: Vec<Grouped<RootTable>>,
    /// The position of each lane's next marker, as its low 32 bits and in coarse units. The clocks lead to it too, but
    /// reading all of those would take four times the bytes, and a lookup for each.
    pub marker_lows: Grouped<u32>,
    pub marker_coarses: Grouped<u32>,
    pub upkeep: Upkeep,
}

/// Whether the positions of the next markers are kept true. Only steps that want root motion pay for that.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Upkeep {
    /// They are true, until a step crosses a marker.
    #[default]
    Current,
    /// They are true, and the next step that crosses markers keeps them so.
    Wanted,
    Lapsed,
}

impl RootColumns {
    /// Stores a lane's `plan`, here and in `flags`. `corners` gives its blend's.
    #[inline]
    pub fn store<'a>(
        &mut self,
        index: usize,
        plan: RootPlan,
        flags: &mut Flags,
        corners: impl FnOnce() -> &'a [u8],
        roots: &Roots,
        groups: usize,
    ) {
        match plan {
            RootPlan::Table { table, .. } => self.set_table(index, 0, table, groups),
            RootPlan::EachMember { first, .. } => {
                for (corner, &member) in corners().iter().enumerate().filter(|&(_, &member)| member != NO_MEMBER) {
                    self.set_table(index, corner, roots.of_member(first, member.into()), groups);
                }
            }
            RootPlan::Still | RootPlan::Paths => {}
        }
        let turns = matches!(plan, RootPlan::Table { turns: true, .. } | RootPlan::EachMember { turns: true, .. });
        flags.set(Flag::RootTable, matches!(plan, RootPlan::Table { .. }));
        flags.set(Flag::RootEachMember, matches!(plan, RootPlan::EachMember { .. }));
        flags.set(Flag::RootPaths, plan == RootPlan::Paths);
        flags.set(Flag::Turning, turns);
    }

    #[inline(always)]
    fn set_table(&mut self, index: usize, corner: usize, table: RootTable, groups: usize) {
        if self.tables.len() <= corner {
            self.tables.resize_with(corner + 1, Grouped::default);
        }
        self.tables[corner].cover(groups, RootTable::default());
        self.tables[corner][index] = table;
    }

    /// Notes that a running lane's next marker is `at` that position.
    #[inline(always)]
    pub fn set_marker(&mut self, index: usize, at: i64, groups: usize) {
        self.marker_lows.cover(groups, 0);
        self.marker_coarses.cover(groups, 0);
        self.marker_lows[index] = at as u32;
        self.marker_coarses[index] = (at >> COARSE_BITS) as u32;
    }

    /// Asks for what most lanes have here.
    #[inline(always)]
    pub fn prefetch(&self, index: usize) {
        self.prefetch_table(index);
        self.marker_lows.prefetch(index);
        self.marker_coarses.prefetch(index);
    }

    #[inline(always)]
    pub fn prefetch_table(&self, index: usize) {
        if let Some(tables) = self.tables.first() {
            tables.prefetch(index);
        }
    }

    pub fn copy_from(&mut self, other: &RootColumns) {
        copy_each(&mut self.tables, &other.tables, Grouped::copy_from);
        self.marker_lows.copy_from(&other.marker_lows);
        self.marker_coarses.copy_from(&other.marker_coarses);
        self.upkeep = other.upkeep;
    }

    pub fn bytes(&self) -> usize {
        self.tables.iter().map(|tables| size_of_val(&**tables)).sum::<usize>() + 2 * size_of_val(&*self.marker_lows)
    }
}
