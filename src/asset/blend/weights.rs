//! From a player's parameters to the weights of a blend's clips.
//!
//! Weights set a blend's pace, so they are integers, reached by arithmetic that is the same on every platform.

use crate::asset::format::blend::{MAX_ACTIVE, Shape, Weight};
use glam::DVec2;
use serde::{Deserialize, Serialize};

/// A weight of 1.
pub(crate) const WHOLE: u16 = 1 << 15;

/// A share as a part of 1.
#[inline(always)]
pub(crate) fn fraction(share: u16) -> f64 {
    f64::from(share) / f64::from(WHOLE)
}

/// The clips of a blend that count just now, in the blend's order. Their shares sum to [`WHOLE`].
// Stored in snapshots: a change to its fields is a new format.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Weights {
    count: u8,
    members: [u8; MAX_ACTIVE],
    shares: [u16; MAX_ACTIVE],
}

/// Two members, rising, each with a share above 0.
pub(crate) type Pair = [(u8, u16); 2];

impl From<Pair> for Weights {
    #[inline(always)]
    fn from([(a, share_a), (b, share_b)]: Pair) -> Weights {
        Weights { count: 2, members: [a, b, 0, 0, 0, 0, 0, 0], shares: [share_a, share_b, 0, 0, 0, 0, 0, 0] }
    }
}

impl Weights {
    /// Those of what is not a blend.
    pub const NONE: Weights = Weights { count: 0, members: [0; MAX_ACTIVE], shares: [0; MAX_ACTIVE] };

    /// Scales `raw` to sum to 1. Negative weights count as 0, and the first clip takes all if none has any.
    fn normalised(raw: &mut [(usize, f64)]) -> Weights {
        raw.sort_unstable_by_key(|&(member, _)| member);
        let total: f64 = raw.iter().map(|&(_, weight)| weight.max(0.0)).sum();
        let mut weights = Weights::NONE;
        for &(member, weight) in raw.iter() {
            let share = (weight.max(0.0) / total * f64::from(WHOLE)) as u16;
            if share > 0 {
                let at = usize::from(weights.count);
                (weights.members[at], weights.shares[at]) = (member as u8, share);
                weights.count += 1;
            }
        }
        weights.count = weights.count.max(1);
        let heaviest = (0..usize::from(weights.count)).rev().max_by_key(|&at| weights.shares[at]).unwrap_or(0);
        weights.shares[heaviest] += WHOLE - weights.shares.iter().sum::<u16>();
        weights
    }

    #[inline(always)]
    fn only(member: u8) -> Weights {
        Weights { count: 1, members: [member, 0, 0, 0, 0, 0, 0, 0], shares: [WHOLE, 0, 0, 0, 0, 0, 0, 0] }
    }

    /// Each member's position in the blend, and its share.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = (usize, u16)> + '_ {
        (0..MAX_ACTIVE.min(self.count.into())).map(|at| (self.members[at].into(), self.shares[at]))
    }

    /// The heaviest of the members that `allowed` accepts; the first listed in a tie.
    #[inline(always)]
    pub fn heaviest(&self, allowed: impl Fn(usize) -> bool) -> Option<usize> {
        // Members rise, so with the member's bits flipped under the share, the greatest is the one.
        let rank = |(member, share): (usize, u16)| {
            if allowed(member) { u32::from(share) << 8 | !member as u32 & 255 } else { 0 }
        };
        let best = self.iter().map(rank).fold(0, u32::max);
        (best > 255).then_some(!best as usize & 255)
    }

    /// Whether a blend of this many clips can have these weights.
    pub fn fit(&self, members: usize) -> bool {
        let total: u32 = self.iter().map(|(_, share)| u32::from(share)).sum();
        let rising = self.iter().map(|(member, _)| member).is_sorted_by(|a, b| a < b);
        total == u32::from(WHOLE) && rising && self.iter().all(|(member, _)| member < members)
    }
}

/// A blend's [`Shape`], ready to be weighed.
#[derive(Debug)]
pub(crate) enum Space {
    Weights(Box<[Weight]>),
    /// Each point with its member, in order along the line.
    Line {
        param: u16,
        points: Box<[(f32, u8)]>,
    },
    Plane {
        params: [u16; 2],
        mesh: Mesh,
    },
}

impl Space {
    pub fn of(shape: &Shape) -> Space {
        match shape {
            Shape::Weights(weights) => Space::Weights(weights[..].into()),
            Shape::Line { param, points } => {
                let mut points: Box<[_]> = points.iter().copied().zip(0..).collect();
                points.sort_by(|a, b| a.0.total_cmp(&b.0));
                Space::Line { param: *param, points }
            }
            Shape::Plane { params, points } => Space::Plane { params: *params, mesh: Mesh::of(points) },
        }
    }

    /// On a line, between two points: both members, rising, and their shares, unless one has all.
    #[inline(always)]
    pub fn pair(&self, param: impl Fn(u16) -> f32) -> Option<Pair> {
        let Space::Line { param: index, points } = self else { return None };
        let x = param(*index);
        let above = points.iter().filter(|&&(point, _)| point <= x).count();
        let &[(from, a), (to, b)] = points.get(above.wrapping_sub(1)..)?.first_chunk()?;
        let (from, to, x) = (f64::from(from), f64::from(to), f64::from(x));
        let share = ((x - from) / (to - from) * f64::from(WHOLE) + 0.5) as u16;
        let ends = [(a, WHOLE.wrapping_sub(share)), (b, share)];
        (1..WHOLE).contains(&share).then_some(if a < b { ends } else { [ends[1], ends[0]] })
    }

    /// Outside a space the weights are those of its nearest point.
    #[inline]
    pub fn weights(&self, param: impl Fn(u16) -> f32) -> Weights {
        match self {
            Space::Weights(weights) => {
                let mut raw = [(0, 0.0); MAX_ACTIVE];
                for (member, (raw, weight)) in raw.iter_mut().zip(weights).enumerate() {
                    *raw = match *weight {
                        Weight::Fixed(weight) => (member, weight.into()),
                        Weight::Param(index) => (member, param(index).into()),
                    };
                }
                Weights::normalised(&mut raw[..weights.len().min(MAX_ACTIVE)])
            }
            Space::Line { param: index, points } => self.pair(&param).map_or_else(
                || {
                    // The distance to a point is no use for an `x` so far off that all round to one.
                    let x = f64::from(param(*index));
                    let passed = |[a, b]: &&[(f32, u8); 2]| x > f64::midpoint(a.0.into(), b.0.into());
                    Weights::only(points[points.array_windows().filter(passed).count()].1)
                },
                Weights::from,
            ),
            Space::Plane { params, mesh } => mesh.weights(DVec2::from(params.map(|index| param(index).into()))),
        }
    }
}

/// The points of a plane, triangulated.
#[derive(Debug)]
pub(crate) struct Mesh {
    points: Vec<DVec2>,
    triangles: Vec<[usize; 3]>,
    /// The points in order round the hull.
    outline: Vec<usize>,
}

impl Mesh {
    fn of(points: &[[f32; 2]]) -> Mesh {
        let points: Vec<DVec2> = points.iter().map(|point| point.map(f64::from).into()).collect();
        let mesh =
            delaunator::triangulate(&Vec::from_iter(points.iter().map(|&DVec2 { x, y }| delaunator::Point { x, y })));
        let (triangles, mut outline) = (mesh.triangles.as_chunks::<3>().0.to_vec(), mesh.hull);
        // Points on one line give no triangles, and a hull that runs along them without closing.
        if let (false, Some(&first)) = (triangles.is_empty(), outline.first()) {
            outline.push(first);
        }
        Mesh { points, triangles, outline }
    }

    /// `at` may be so far off that all of the points round to one offset from it.
    fn weights(&self, at: DVec2) -> Weights {
        let point = |member: usize| self.points[member];
        for &[a, b, c] in &self.triangles {
            let (pa, pb, pc) = (point(a) - at, point(b) - at, point(c) - at);
            if pa.min(pb).min(pc).max_element() > 0.0 || pa.max(pb).max(pc).min_element() < 0.0 {
                continue;
            }
            let areas = [pb.perp_dot(pc), pc.perp_dot(pa), pa.perp_dot(pb)];
            let total: f64 = areas.iter().sum();
            if total != 0.0 && areas.iter().all(|area| area / total >= 0.0) {
                return Weights::normalised(&mut [(a, areas[0].abs()), (b, areas[1].abs()), (c, areas[2].abs())]);
            }
        }
        let nearest_on = |edge: &[usize]| {
            let (from, along) = (point(edge[0]), point(edge[1]) - point(edge[0]));
            let t = ((at - from).dot(along) / along.length_squared()).clamp(0.0, 1.0);
            let nearest = from + along * t;
            // The squared distance, less the square of `at`, which would swamp it.
            (nearest.dot(nearest - 2.0 * at), [(edge[0], 1.0 - t), (edge[1], t)])
        };
        match self.outline.windows(2).map(nearest_on).min_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((_, mut ends)) => Weights::normalised(&mut ends),
            None => Weights::normalised(&mut [(0, 1.0)]),
        }
    }
}
