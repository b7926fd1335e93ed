//! Which [`RootTable`]s give the root motion of a clip or blend that plays forward.
//!
//! A blend has tables for each leader, because its other clips go by the leader's clock: one for each member, and on a
//! line one for each of the two segments that end at the leader, with both of their clips. That grows as the square of
//! its members, so a blend that would pass its part of the model's budget has none.

use super::root_table::{MAX_LAP, RootTable, RootTables, RootTablesBuilder, Stretched, most_corners};
use crate::{
    asset::{
        blend::{
            locomotion::Strides,
            members::{BlendTables, Member, Timing},
            space::Space,
            weights::{NO_MEMBER, Weights},
        },
        clip::{root::RootPath, tables::ClipTables},
        format::data::ModelData,
        mode::Mode,
    },
    time::Ticks,
};
use std::sync::Arc;

/// The corners that a model's blends may spend between them on one way of playing, at about 200 bytes each. Each blend
/// gets an equal part, so that their order decides nothing.
const BUDGET: usize = 1 << 14;
/// What the budget grows by for each sample of the model's own root paths.
const BUDGET_PER_SAMPLE: usize = 64;
/// No blend's part is larger. Beyond this its tables would not stay in the cache.
const MAX_ROOM: usize = 1 << 14;

/// How to find the root's travel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum RootPlan {
    /// No clip moves the root.
    Still,
    /// One table has all of it, and its second path has this share. The table of one clip has that path twice.
    Table { table: RootTable, second_share: u16, turns: bool },
    /// Each member has a table: see [`Roots::of_member`].
    EachMember { first: u32, turns: bool },
    /// No table serves, so the paths themselves have to be followed.
    Paths,
}

/// One way of playing a blend: on one side, with one [`Timing`].
#[derive(Clone, Debug)]
enum BlendRoots {
    Still,
    Paths,
    /// For each member, as the leader.
    Tables {
        leaders: Box<[LeaderRoots]>,
        turns: bool,
    },
}

#[derive(Clone, Debug)]
struct LeaderRoots {
    /// Where its tables start among those of members.
    first: u32,
    /// The members of each segment that ends at the leader, and its table.
    pairs: [Option<([u8; 2], RootTable)>; 2],
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Roots {
    pub tables: RootTables,
    /// For each clip and side.
    clips: Arc<[[RootPlan; 2]]>,
    /// For each blend and side: by phase, and by markers.
    blends: Arc<[[[BlendRoots; 2]; 2]]>,
    /// The table of each member, under each leader of each blend.
    members: Arc<[RootTable]>,
}

impl Roots {
    pub fn new<'a>(data: &'a ModelData, clips: &'a [ClipTables], blends: &'a [BlendTables]) -> Roots {
        let samples: usize = clips.iter().filter_map(|clip| Some(clip.paths[0].as_ref()?.times().len())).sum();
        let budget = samples.saturating_mul(BUDGET_PER_SAMPLE).saturating_add(BUDGET);
        let room = MAX_ROOM.min(budget / blends.len().max(1));
        let mut builder = Builder { data, clips, room, tables: RootTablesBuilder::default(), members: Vec::new() };
        let clips = (0..clips.len()).map(|clip| [0, 1].map(|side| builder.clip(clip, side))).collect();
        let blend = |(index, blend): (usize, &'a BlendTables)| {
            // A blend with cycles goes by phase only as a one-shot, which is worth tables if it was authored as one.
            let is_one_shot = matches!(data.blends[index].mode, Mode::Once | Mode::Laps(1));
            [0, 1].map(|side| {
                let by_phase = blend.cycles[side].is_none() || is_one_shot;
                let by_markers = !blend.members[0].paths[side].is_empty();
                [builder.blend(blend, side, false, by_phase), builder.blend(blend, side, true, by_markers)]
            })
        };
        let blends = blends.iter().enumerate().map(blend).collect();
        Roots { tables: builder.tables.finish(), clips, blends, members: builder.members.into() }
    }

    #[inline(always)]
    pub fn of_clip(&self, clip: u16, mirrored: bool) -> RootPlan {
        self.clips[usize::from(clip)][usize::from(mirrored)]
    }

    #[inline(always)]
    pub fn of_blend(&self, blend: u16, mirrored: bool, timing: Timing, leader: u8, weights: &Weights) -> RootPlan {
        let by_markers = timing != Timing::Phase;
        let (roots, turns) = match &self.blends[usize::from(blend)][usize::from(mirrored)][usize::from(by_markers)] {
            BlendRoots::Still => return RootPlan::Still,
            BlendRoots::Paths => return RootPlan::Paths,
            BlendRoots::Tables { leaders, turns } => (&leaders[usize::from(leader)], *turns),
        };
        let pair = match *weights.members() {
            [only] => {
                return RootPlan::Table { table: self.of_member(roots.first, only.into()), second_share: 0, turns };
            }
            [a, b] => roots.pairs.iter().flatten().find(|(members, _)| *members == [a, b] || *members == [b, a]),
            _ => None,
        };
        match pair {
            Some(&([_, second], table)) => RootPlan::Table { table, second_share: weights.share_of(second), turns },
            None => RootPlan::EachMember { first: roots.first, turns },
        }
    }

    /// The table of one member, under [`RootPlan::EachMember`].
    #[inline(always)]
    pub fn of_member(&self, first: u32, member: usize) -> RootTable {
        self.members[first as usize + member]
    }
}

struct Builder<'a> {
    data: &'a ModelData,
    clips: &'a [ClipTables],
    /// The corners that one way of playing a blend may spend.
    room: usize,
    tables: RootTablesBuilder,
    members: Vec<RootTable>,
}

impl<'a> Builder<'a> {
    fn add(&mut self, length: i64, paths: [Stretched<'_>; 2]) -> RootTable {
        // A still goes nowhere, so a table that it leads is never read.
        if length == 0 { RootTable::default() } else { self.tables.add(length, paths) }
    }

    /// A `path` by the clock of the clip that has it.
    fn own_path(&self, clip: usize, path: Option<&'a RootPath>) -> Stretched<'a> {
        let length = self.data.clips[clip].length.fine();
        Stretched { path: path.filter(|path| length > 0 && path.moves()), length }
    }

    fn clip(&mut self, clip: usize, side: usize) -> RootPlan {
        let own = self.own_path(clip, self.clips[clip].paths[side].as_ref());
        match own.path {
            None => RootPlan::Still,
            Some(path) if own.length > MAX_LAP || path.jumps() => RootPlan::Paths,
            Some(path) => {
                RootPlan::Table { table: self.add(own.length, [own; 2]), second_share: 0, turns: path.turns() }
            }
        }
    }

    fn blend(&mut self, blend: &'a BlendTables, side: usize, by_markers: bool, wanted: bool) -> BlendRoots {
        let own =
            |(at, member): (usize, &Member)| self.own_path(member.clip.into(), blend.own_path(at, side, self.clips));
        let own: Vec<_> = blend.members.iter().enumerate().map(own).collect();
        let paths = || own.iter().filter_map(|own| own.path);
        if paths().next().is_none() {
            return BlendRoots::Still;
        }
        let path_under = |leader: &'a Member, member: u8| match by_markers {
            true => Stretched {
                path: leader.paths[side][usize::from(member)].as_ref(),
                length: Ticks(leader.length).fine(),
            },
            false if leader.stands == blend.members[usize::from(member)].stands => own[usize::from(member)],
            false => Stretched { path: None, length: Ticks(leader.length).fine() },
        };
        // The pairs' tables hold a few of the same paths again, and are not counted.
        let spend = |room: usize, leader: &'a Member| {
            let corners = |member| most_corners(Ticks(leader.length).fine(), path_under(leader, member));
            (0..own.len() as u8).map(corners).try_fold(room, usize::checked_sub)
        };
        let has_tables = wanted
            && own.iter().all(|own| own.length <= MAX_LAP)
            && blend.members.iter().try_fold(self.room, spend).is_some()
            && !paths().any(RootPath::jumps);
        if !has_tables {
            return BlendRoots::Paths;
        }
        let mut segments: Vec<[u8; 2]> = match &blend.space {
            Space::Line(line) => line.segments.iter().map(|segment| segment.members).collect(),
            Space::Locomotion(locomotion) => match &locomotion.ways[0] {
                Strides::Line(line) => line.spans.iter().map(|span| span.members).collect(),
                Strides::Plane(_) => Vec::new(),
            },
            Space::Weights(_) | Space::Plane(_) => Vec::new(),
        };
        segments.retain(|members| !members.contains(&NO_MEMBER));
        let mut leaders = Vec::new();
        for (position, leader) in (0..).zip(&blend.members) {
            let length = Ticks(leader.length).fine();
            let path = |member: u8| path_under(leader, member);
            let first = self.members.len() as u32;
            for member in 0..own.len() as u8 {
                let table = self.add(length, [path(member); 2]);
                self.members.push(table);
            }
            let beside = segments.iter().copied().filter(|members| members.contains(&position));
            let mut pairs = beside.map(|members| (members, self.add(length, members.map(path))));
            leaders.push(LeaderRoots { first, pairs: [pairs.next(), pairs.next()] });
        }
        BlendRoots::Tables { leaders: leaders.into(), turns: blend.turns }
    }
}
