//! Tables of where a looping blend's other clips are while its leader plays, so that the shader needs no rule of sync.
//!
//! The tables hold the answers of the rule that the CPU's poses ask. The leader's sync markers cut its lap into *spans*, and
//! through a span each other clip goes at a steady rate, so two answers describe it. A third checks that. A blend that can't
//! be described so gets no tables, and its players are sent as samples.
//!
//! The clip that a locomotion blend stands in is in step with no other, so it neither leads nor follows here. While it is
//! parked, its time is in the request.

use super::request::Request;
use crate::{
    asset::{
        blend::{
            members::{BlendTables, Member},
            space::Space,
        },
        keys::Keys,
        machine::Source,
        mode::Mode,
        tables::Tables,
    },
    crowd::layer::{
        instance::Instance,
        playhead::Playhead,
        sync_group::{Place, SyncGroup},
    },
    time::FINE,
};
use std::ops::Range;

/// The tables hold `f32`s. In a clip of this many ticks, or 29 s, the shader's times are 5 µs out at worst.
const LONGEST_CLIP: u32 = 1 << 20;
/// The most laps that a blend's clips may take to line up again.
const LONGEST_PERIOD: u16 = Request::LAPS;
/// The most [`Span::times`] in one blend, at 8 bytes each.
const MOST_ENTRIES: usize = 1 << 17;
/// How far the rule's rounding can put a clip from a straight line, in fine units.
const ROUNDING: f64 = 4.0;

/// One blend's tables.
pub(super) struct SyncTables {
    /// After so many of its leader's laps all of its clips are where they were, whichever leads.
    pub period: u16,
    /// For its clips and then for their twins: for each member, the spans of its lap when it leads. A still has none,
    /// nor has a clip that stands.
    pub sides: [Vec<Vec<Span>>; 2],
}

/// A part of a leader's lap. Its times are in ticks.
pub(super) struct Span {
    pub start: f32,
    pub end: f32,
    /// For each lap of the period, for each member: its times at the span's start and end. If it passes its seam on the way,
    /// the second is past its length. Both are 0 for a clip that stands.
    pub times: Vec<[f32; 2]>,
}

impl SyncTables {
    pub fn of(model: &Tables, blend: u16) -> Option<SyncTables> {
        let tables = &model.blends[usize::from(blend)];
        // Every kind is named, so that a new one can't go unnoticed here. The shader shows each clip at the place that its
        // `SyncGroup` gives, and knows what a locomotion blend changes about that. Any other kind must get `None`.
        match tables.space {
            Space::Weights(_) | Space::Line(_) | Space::Plane(_) | Space::Locomotion(_) => {}
        }
        if !times_fit(model, tables) {
            return None;
        }
        let members = tables.members.len();
        let sides = [false, true]
            .map(|mirrored| Vec::from_iter((0..members).map(|leader| Lead::new(model, blend, leader, mirrored))));
        let leads = || sides.iter().flatten();
        let period = (1..=LONGEST_PERIOD).find(|&laps| leads().all(|lead| lead.repeats_after(laps)))?;
        let spans: usize = leads().map(|lead| lead.spans().len()).sum();
        if spans * usize::from(period) * members > MOST_ENTRIES {
            return None;
        }
        let tabulate = |side: &[Lead<'_>]| side.iter().map(|lead| lead.tabulate(period)).collect::<Option<_>>();
        Some(SyncTables { period, sides: [tabulate(&sides[0])?, tabulate(&sides[1])?] })
    }
}

/// Whether the shader can have the time of each clip that a blend shows. Only that of a clip that stands is exact there.
fn times_fit(model: &Tables, blend: &BlendTables) -> bool {
    blend.members.iter().all(|&Member { clip, length, stands, half_stride, .. }| match stands {
        true => length <= Request::LATEST_PARKED,
        false => bears_rounding(model, clip) && half_stride.is_none_or(|half| bears_rounding(model, half)),
    })
}

/// Whether a clip looks the same at a time that has been rounded to an `f32`. On a step, the least error would show the
/// frame on its other side.
fn bears_rounding(model: &Tables, clip: u16) -> bool {
    let has_steps = |keys: &Keys| keys.times().array_windows().any(|[a, b]| a == b);
    let clip = model.clip(clip).0;
    let mut motions = [Some(&clip.motion), clip.mirrored.as_ref()].into_iter().flatten();
    clip.length.0 <= LONGEST_CLIP && !motions.any(|motion| has_steps(&motion.keys))
}

/// A blend that loops forward under one leader.
struct Lead<'a> {
    group: SyncGroup<'a>,
    leader: usize,
    head: Playhead,
}

impl<'a> Lead<'a> {
    fn new(model: &'a Tables, blend: u16, leader: usize, mirrored: bool) -> Lead<'a> {
        let source = Source::Blend(blend);
        let head = Playhead::new(model, model.clips_of(&source)[leader], Mode::Loop, false, mirrored);
        let instance = Instance { leader: leader as u8, ..Instance::unweighed(head, source, 0) };
        Lead { group: instance.sync_group(model).expect("it plays a blend"), leader, head }
    }

    fn members(&self) -> Range<usize> {
        0..self.group.tables.members.len()
    }

    /// Whether a member's time follows from the leader's by these tables.
    fn leads(&self, member: usize) -> bool {
        !self.group.member(self.leader).stands && self.group.follows_leader(member)
    }

    /// Where a member is while the leader is at `time` of `lap`.
    fn place(&self, member: usize, lap: u16, time: i64) -> Place {
        self.group.at(&Playhead { lap: lap.into(), along: time, ..self.head }).place(member)
    }

    fn repeats_after(&self, laps: u16) -> bool {
        let mut led = self.members().filter(|&member| self.leads(member));
        led.all(|member| self.place(member, laps, 0).time == self.place(member, 0, 0).time)
    }

    /// In fine units.
    fn spans(&self) -> Vec<Range<i64>> {
        if self.group.member(self.leader).stands {
            return Vec::new();
        }
        let mut edges = vec![0];
        edges.extend(self.group.cycles.iter().flat_map(|cycles| cycles[self.leader].marker_times()));
        edges.push(self.head.end());
        edges.dedup();
        edges.array_windows().map(|&[start, end]| start..end).collect()
    }

    fn tabulate(&self, period: u16) -> Option<Vec<Span>> {
        let tabulate_span = |span: Range<i64>| {
            let mut times = Vec::new();
            for lap in 0..period {
                for member in self.members() {
                    times.push(if self.leads(member) { self.times_through(member, lap, &span)? } else { [0.0; 2] });
                }
            }
            Some(Span { start: in_ticks(span.start as f64), end: in_ticks(span.end as f64), times })
        };
        self.spans().into_iter().map(tabulate_span).collect()
    }

    /// A member's times at the ends of a span, if it goes steadily between them and passes its seam no more than once.
    fn times_through(&self, member: usize, lap: u16, span: &Range<i64>) -> Option<[f32; 2]> {
        let length = i64::from(self.group.member(member).length) * FINE;
        let first = self.place(member, lap, span.start);
        let time_after = |distance: i64| {
            let place = self.place(member, lap, span.start + distance);
            ((place.lap - first.lap) * length + place.time) as f64
        };
        // The span's end belongs to the next one, so the line goes through the last moment before that.
        let last = span.end - span.start - 1;
        let rate = (time_after(last) - first.time as f64) / last.max(1) as f64;
        let on_line = |distance: i64| first.time as f64 + rate * distance as f64;
        let is_steady = (time_after(last / 3) - on_line(last / 3)).abs() <= ROUNDING;
        let wraps_at_most_once = rate >= 0.0 && time_after(last) <= 2.0 * length as f64;
        (is_steady && wraps_at_most_once).then(|| [on_line(0), on_line(last + 1)].map(in_ticks))
    }
}

fn in_ticks(fine: f64) -> f32 {
    (fine / FINE as f64) as f32
}
