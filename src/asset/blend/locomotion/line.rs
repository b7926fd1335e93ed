//! A locomotion blend by speed.
//!
//! The line is cut at 0, and each half into *spans* that run outward:
//!
//! ```text
//!          beyond      Back–Idle   stands │ stands   Idle–Walk     Walk–Run      beyond
//!     ◄────────────●───────────────┼──────0──────┼──────────────●─────────────●──────────►
//!                 Back                                         Walk          Run
//! ```
//!
//! Its rule is in `f32`s and has no branch, so the step's loop over a group runs it for eight players at a time.

use super::mover::{MAX_CADENCE, Mover, STANDING};
use crate::asset::blend::weights::{NO_MEMBER, WHOLE, Weights};

/// A span's numbers, which load straight into a vector.
///
/// | | |
/// |---|---|
/// | `from` | The least speed in it, without its sign |
/// | `to` | The speed that it stops short of, with its sign |
/// | `near` | The stride of the clip nearer 0. It is 0 if that stands, and infinite if the span goes nowhere |
/// | `far` | The stride of the other clip. It is 0 if there is none |
#[derive(Clone, Copy, Debug)]
#[repr(C, align(16))]
pub(crate) struct SpanRow(pub [f32; 4]);

impl SpanRow {
    /// Whether the parameter `x` is in the span. Each number is in just one.
    #[inline(always)]
    pub fn holds(self, x: f32) -> bool {
        let [from, to, ..] = self.0;
        (from <= x.abs()) & (x.abs() < to.abs()) & ((x < 0.0) == (to < 0.0))
    }

    /// The share of the far clip and the cadence, at a parameter that it holds.
    #[inline(always)]
    pub fn weigh(self, x: f32) -> (i32, f32) {
        /// Adding this leaves an `f32` no bits for a fraction, so its low bits are then the nearest whole number.
        const ROUNDER: f32 = (1 << 23) as f32;
        let [from, to, near, far] = self.0;
        let speed = x.abs();
        let start = if near > 0.0 { from } else { 0.0 };
        let part = (speed - start) / (to.abs() - start);
        let root = part.sqrt();
        let weight = if near > 0.0 { part } else { root };
        let weight = if far > 0.0 { weight } else { 0.0 };
        let rounded = weight * f32::from(WHOLE) + ROUNDER;
        let weight = (rounded - ROUNDER) / f32::from(WHOLE);
        // With no stride this is infinite or NaN, and either gives the cadence of standing.
        let cadence = speed / (near * (1.0 - weight) + far * weight);
        let cadence = if cadence < MAX_CADENCE { cadence } else { MAX_CADENCE };
        (rounded.to_bits().wrapping_sub(ROUNDER.to_bits()) as i32, cadence)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Span {
    pub row: SpanRow,
    /// The near clip, and the far one or [`NO_MEMBER`].
    pub members: [u8; 2],
}

#[derive(Debug)]
pub(crate) struct SpeedLine {
    pub param: u16,
    pub spans: Box<[Span]>,
}

impl SpeedLine {
    /// There must be a `standing` member, or one that moves.
    pub(super) fn new(param: u16, standing: Option<u8>, movers: &[Mover<f32>]) -> SpeedLine {
        let mut outward = movers.to_vec();
        outward.sort_by(|a, b| a.place.abs().total_cmp(&b.place.abs()));
        let mut spans = Vec::new();
        for sign in [1.0, -1.0] {
            let half = Vec::from_iter(outward.iter().filter(|mover| mover.place * sign > 0.0));
            let mut from = 0.0;
            let mut add = |to: f32, members: [u8; 2], [near, far]: [f32; 2]| {
                spans.push(Span { row: SpanRow([from, to * sign, near, far]), members });
                from = to;
            };
            match (standing, half.first()) {
                (Some(standing), Some(slowest)) => {
                    add(slowest.place.abs() * STANDING, [standing, NO_MEMBER], [0.0; 2]);
                    add(slowest.place.abs(), [standing, slowest.member], [0.0, slowest.stride]);
                }
                (None, Some(slowest)) => add(slowest.place.abs(), [slowest.member, NO_MEMBER], [slowest.stride, 0.0]),
                (Some(standing), None) => add(f32::INFINITY, [standing, NO_MEMBER], [0.0; 2]),
                (None, None) => add(f32::INFINITY, [outward[0].member, NO_MEMBER], [f32::INFINITY, 0.0]),
            }
            for [near, far] in half.array_windows() {
                add(far.place.abs(), [near.member, far.member], [near.stride, far.stride]);
            }
            if let Some(fastest) = half.last() {
                add(f32::INFINITY, [fastest.member, NO_MEMBER], [fastest.stride, 0.0]);
            }
        }
        SpeedLine { param, spans: spans.into() }
    }

    #[inline]
    pub fn span_at(&self, x: f32) -> usize {
        self.spans.iter().position(|span| span.row.holds(x)).unwrap_or(0)
    }

    #[inline]
    pub fn weights(&self, x: f32) -> Weights {
        let span = &self.spans[self.span_at(x)];
        let (share, cadence) = span.row.weigh(x);
        Weights::of_pair(span.members, share as u16).with_cadence(cadence)
    }
}
