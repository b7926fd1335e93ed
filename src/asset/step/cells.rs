//! The cells of all of a model's lines and planes, as rows of numbers that load straight into vectors.

use crate::asset::blend::{
    locomotion::{Locomotion, Strides, Way, line::SpanRow, plane::SectorRow},
    members::{BlendTables, Timing},
    space::{Line, Plane, Space},
    weights::Weights,
};
use glam::Vec2;
use std::sync::Arc;

/// A segment's `from` and `to`, and the durations of its two clips.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(32))]
pub(crate) struct SegmentRow(pub [f64; 4]);

/// For each corner of a triangle: its x, its y, its clip's duration, and the least area that it may have.
///
/// The least area is 0 if the opposite edge belongs to this triangle, and else the least number above that.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(32))]
pub(crate) struct TriangleRow(pub [[f64; 4]; 3]);

/// Each blend has a run of rows for each [`Timing`] that it can be played with, and a locomotion blend for each [`Way`].
#[derive(Clone, Debug, Default)]
pub(crate) struct Cells {
    pub segments: Arc<[SegmentRow]>,
    pub triangles: Arc<[TriangleRow]>,
    pub spans: Arc<[SpanRow]>,
    pub sectors: Arc<[SectorRow]>,
    /// For each blend, its first row in one of those.
    firsts: Arc<[u32]>,
}

/// The cell that a player's weights lie in.
#[derive(Clone, Copy)]
pub(crate) struct Cell<'a> {
    /// In the table of segments if it has two members, and in that of triangles if it has three. A locomotion blend's is
    /// among the spans or the sectors.
    pub row: u32,
    /// In the order of the row.
    pub members: &'a [u8],
    /// The parameters that move a player through it: the same one twice, on a line.
    pub params: [u16; 2],
}

impl Cells {
    pub fn new(blends: &[BlendTables]) -> Cells {
        let mut segments = Vec::new();
        let mut triangles = Vec::new();
        let mut spans = Vec::new();
        let mut sectors = Vec::new();
        let mut firsts = Vec::new();
        for blend in blends {
            let by_markers = blend.cycles.iter().any(Option::is_some);
            let timings = &Timing::ALL[..if by_markers { 3 } else { 1 }];
            let duration = |timing: Timing| {
                move |member: u8| blend.members.get(usize::from(member)).map_or(0.0, |member| member.duration(timing))
            };
            match &blend.space {
                Space::Weights(_) => firsts.push(0),
                Space::Line(line) => {
                    firsts.push(segments.len() as u32);
                    segments.extend(timings.iter().flat_map(|&timing| segment_rows(line, duration(timing))));
                }
                Space::Plane(plane) => {
                    firsts.push(triangles.len() as u32);
                    triangles.extend(timings.iter().flat_map(|&timing| triangle_rows(plane, duration(timing))));
                }
                Space::Locomotion(locomotion) => {
                    let is_line = matches!(locomotion.ways[0], Strides::Line(_));
                    firsts.push(if is_line { spans.len() } else { sectors.len() } as u32);
                    for strides in &locomotion.ways {
                        match strides {
                            Strides::Line(line) => spans.extend(line.spans.iter().map(|span| span.row)),
                            Strides::Plane(plane) => sectors.extend(plane.sectors.iter().map(|sector| sector.row)),
                        }
                    }
                }
            }
        }
        Cells {
            segments: segments.into(),
            triangles: triangles.into(),
            spans: spans.into(),
            sectors: sectors.into(),
            firsts: firsts.into(),
        }
    }

    /// A cell of the blend at `index` that has all the members of `weights`. Where there are several, it is the one that
    /// the parameters most likely lie in.
    #[inline]
    pub fn find<'a>(
        &self,
        (index, blend): (u16, &'a BlendTables),
        way: Way,
        weights: &Weights,
        param: impl Fn(u16) -> f32,
    ) -> Option<Cell<'a>> {
        let holds = |members: &[u8]| weights.members().iter().all(|member| members.contains(member));
        let first = self.firsts[usize::from(index)];
        let row = |cells: usize, cell: usize| first + (Timing::of(way) as usize * cells + cell) as u32;
        match &blend.space {
            Space::Locomotion(locomotion) => {
                find_in_strides(locomotion, way, holds, param).map(|cell| Cell { row: first + cell.row, ..cell })
            }
            Space::Weights(_) => None,
            Space::Line(line @ Line { param: axis, segments }) => {
                let likely = Some(line.segment_at(param(*axis).into())).filter(|&at| holds(&segments[at].members));
                let at = likely.or_else(|| (1..segments.len()).find(|&at| holds(&segments[at].members)))?;
                Some(Cell { row: row(segments.len(), at), members: &segments[at].members, params: [*axis; 2] })
            }
            Space::Plane(Plane { params, triangles, .. }) => {
                let at = triangles.iter().position(|members| holds(members))?;
                Some(Cell { row: row(triangles.len(), at), members: &triangles[at], params: *params })
            }
        }
    }
}

/// [`Cells::find`] for a locomotion blend, with the row counted from its first.
#[inline]
fn find_in_strides<'a>(
    locomotion: &'a Locomotion,
    way: Way,
    holds: impl Fn(&[u8]) -> bool,
    param: impl Fn(u16) -> f32,
) -> Option<Cell<'a>> {
    let count = |strides: &Strides| match strides {
        Strides::Line(line) => line.spans.len(),
        Strides::Plane(plane) => plane.sectors.len(),
    };
    let row = |at: usize| (locomotion.ways[..way.index()].iter().map(count).sum::<usize>() + at) as u32;
    match locomotion.strides(way) {
        Strides::Line(line) => {
            let likely = Some(line.span_at(param(line.param))).filter(|&at| holds(&line.spans[at].members));
            let at = likely.or_else(|| line.spans.iter().position(|span| holds(&span.members)))?;
            Some(Cell { row: row(at), members: &line.spans[at].members, params: [line.param; 2] })
        }
        Strides::Plane(plane) => {
            let at = plane.sector_at(Vec2::from(plane.params.map(param)))?;
            let members = &plane.sectors[at].members;
            holds(members).then(|| Cell { row: row(at), members, params: plane.params })
        }
    }
}

fn segment_rows(line: &Line, duration: impl Fn(u8) -> f64) -> impl Iterator<Item = SegmentRow> {
    line.segments.iter().map(move |segment| {
        let [near, far] = segment.members.map(&duration);
        SegmentRow([segment.from, segment.to, near, far])
    })
}

fn triangle_rows(plane: &Plane, duration: impl Fn(u8) -> f64) -> impl Iterator<Item = TriangleRow> {
    plane.triangles.iter().enumerate().map(move |(position, &members)| {
        let [xs, ys] = plane.corners(members);
        TriangleRow([0, 1, 2].map(|corner| {
            let edge = [members[(corner + 1) % 3], members[(corner + 2) % 3]];
            let has_edge = |earlier: &[u8; 3]| edge.iter().all(|member| earlier.contains(member));
            let least_area = if plane.triangles[..position].iter().any(has_edge) { f64::MIN_POSITIVE } else { 0.0 };
            [xs[corner], ys[corner], duration(members[corner]), least_area]
        }))
    })
}
