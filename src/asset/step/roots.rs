//! Which [`RootTable`]s give the root motion of a clip or blend that plays forward.
//!
//! A blend has tables for each leader, because its other clips go by the leader's clock: one for each member, and on a
//! line one for each of the two segments that end at the leader, with both of their clips.

use super::root_table::{RootTable, Stretched};
use crate::{
    Mode, Ticks,
    asset::{
        blend::{
            members::{BlendTables, Timing, room},
            space::Space,
            weights::Weights,
        },
        clip::{root::RootPath, tables::ClipTables},
        format::data::ModelData,
    },
};
use std::sync::Arc;

/// How to find the root's travel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum RootPlan {
    /// No clip has root motion.
    Still,
    /// One table has all of it, and its second path has this share. The table of one clip has that path twice.
    Table { table: u32, second_share: u16 },
    /// Each member has a table, at its own position in the blend past `first`.
    EachMember { first: u32 },
    /// No table serves, so the paths themselves have to be followed.
    Paths,
}

/// One way of playing a blend: on one side, with one [`Timing`].
#[derive(Clone, Debug)]
enum BlendRoots {
    Still,
    Paths,
    /// For each member, as the leader.
    Tables(Box<[LeaderRoots]>),
}

#[derive(Clone, Debug)]
struct LeaderRoots {
    /// The table of the first member. The others' follow it.
    first: u32,
    /// The members of a segment, and its table.
    pairs: Vec<([u8; 2], u32)>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Roots {
    pub tables: Arc<[RootTable]>,
    /// For each clip and side.
    clips: Arc<[[RootPlan; 2]]>,
    /// For each blend and side: by phase, and by markers.
    blends: Arc<[[[BlendRoots; 2]; 2]]>,
}

impl Roots {
    pub fn new(data: &ModelData, clips: &[ClipTables], blends: &[BlendTables]) -> Roots {
        let mut builder = Builder { data, clips, tables: Vec::new() };
        let clips = (0..clips.len()).map(|clip| [0, 1].map(|side| builder.clip(clip, side))).collect();
        let blend = |(index, blend): (usize, &BlendTables)| {
            [0, 1].map(|side| {
                // A blend with cycles goes by phase only as a one-shot, which is worth tables if it was authored as one.
                let by_phase =
                    blend.cycles[side].is_none() || matches!(data.blends[index].mode, Mode::Once | Mode::Laps(1));
                let by_markers = !blend.members[0].paths[side].is_empty();
                [builder.blend(blend, side, false, by_phase), builder.blend(blend, side, true, by_markers)]
            })
        };
        let blends = blends.iter().enumerate().map(blend).collect();
        Roots { tables: builder.tables.into(), clips, blends }
    }

    #[inline(always)]
    pub fn of_clip(&self, clip: u16, mirrored: bool) -> RootPlan {
        self.clips[usize::from(clip)][usize::from(mirrored)]
    }

    #[inline(always)]
    pub fn of_blend(&self, blend: u16, mirrored: bool, timing: Timing, leader: u8, weights: &Weights) -> RootPlan {
        let roots = match &self.blends[usize::from(blend)][usize::from(mirrored)][usize::from(timing != Timing::Phase)]
        {
            BlendRoots::Still => return RootPlan::Still,
            BlendRoots::Paths => return RootPlan::Paths,
            BlendRoots::Tables(leaders) => &leaders[usize::from(leader)],
        };
        let pair = match *weights.members() {
            [only] => return RootPlan::Table { table: roots.first + u32::from(only), second_share: 0 },
            [a, b] => roots.pairs.iter().find(|(members, _)| *members == [a, b] || *members == [b, a]),
            _ => None,
        };
        match pair {
            Some(&([_, second], table)) => RootPlan::Table { table, second_share: weights.share_of(second) },
            None => RootPlan::EachMember { first: roots.first },
        }
    }
}

struct Builder<'a> {
    data: &'a ModelData,
    clips: &'a [ClipTables],
    tables: Vec<RootTable>,
}

impl<'a> Builder<'a> {
    fn add(&mut self, length: i64, paths: [Stretched<'_>; 2]) -> u32 {
        // A pose goes nowhere, so a table that it leads is never read.
        self.tables.push(if length == 0 { RootTable::default() } else { RootTable::new(length, paths) });
        self.tables.len() as u32 - 1
    }

    fn own_path(&self, clip: usize, side: usize) -> Stretched<'a> {
        let length = self.data.clips[clip].length.fine();
        Stretched { path: self.clips[clip].paths[side].as_ref().filter(|_| length > 0), length }
    }

    fn clip(&mut self, clip: usize, side: usize) -> RootPlan {
        let own = self.own_path(clip, side);
        match own.path {
            None => RootPlan::Still,
            Some(path) if path.jumps() => RootPlan::Paths,
            Some(_) => RootPlan::Table { table: self.add(own.length, [own; 2]), second_share: 0 },
        }
    }

    fn blend(&mut self, blend: &BlendTables, side: usize, by_markers: bool, wanted: bool) -> BlendRoots {
        let own: Vec<_> = blend.members.iter().map(|member| self.own_path(member.clip.into(), side)).collect();
        let paths = || own.iter().filter_map(|own| own.path);
        if paths().next().is_none() {
            return BlendRoots::Still;
        }
        // Retimed paths have been held to the same room already.
        let samples = own.len() * (own.len() + paths().map(|path| path.times().len()).sum::<usize>());
        if !wanted || paths().any(RootPath::jumps) || (!by_markers && samples > room(self.data)) {
            return BlendRoots::Paths;
        }
        let segments = match &blend.space {
            Space::Line(line) => &line.segments[1..line.segments.len() - 1],
            _ => &[],
        };
        let mut leaders = Vec::new();
        for (position, leader) in (0..).zip(&blend.members) {
            let length = Ticks(leader.length).fine();
            let path = |member: u8| match by_markers {
                true => Stretched { path: leader.paths[side][usize::from(member)].as_ref(), length },
                false => own[usize::from(member)],
            };
            let first = self.tables.len() as u32;
            for member in 0..own.len() as u8 {
                self.add(length, [path(member); 2]);
            }
            let beside = segments.iter().map(|segment| segment.members).filter(|members| members.contains(&position));
            let pairs = beside.map(|members| (members, self.add(length, members.map(path)))).collect();
            leaders.push(LeaderRoots { first, pairs });
        }
        BlendRoots::Tables(leaders.into())
    }
}
