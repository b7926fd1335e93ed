//! From a player's parameters to the weights of a blend's clips.
//!
//! Weights set a blend's pace, so they are integers, reached by arithmetic that is the same on every platform.

use super::blend::{MAX_ACTIVE, Shape, Weight};
use glam::DVec2;
use serde::{Deserialize, Serialize};

/// A weight of 1.
pub(crate) const WHOLE: u16 = 1 << 15;

/// The clips of a blend that count just now, in the blend's order. Their shares sum to [`WHOLE`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Weights {
    count: u8,
    members: [u8; MAX_ACTIVE],
    shares: [u16; MAX_ACTIVE],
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

    /// Each member's position in the blend, and its share.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = (usize, u16)> + '_ {
        (0..MAX_ACTIVE.min(self.count.into())).map(|at| (self.members[at].into(), self.shares[at]))
    }

    /// The heaviest of the members that `allowed` accepts; the first listed in a tie.
    #[inline]
    pub fn heaviest(&self, allowed: impl Fn(usize) -> bool) -> Option<usize> {
        let (mut heaviest, mut most) = (None, 0);
        for (member, share) in self.iter() {
            if share > most && allowed(member) {
                (heaviest, most) = (Some(member), share);
            }
        }
        heaviest
    }

    /// Whether a blend of this many clips can have these weights.
    pub fn fit(&self, members: usize) -> bool {
        let total: u32 = self.iter().map(|(_, share)| u32::from(share)).sum();
        total == u32::from(WHOLE) && self.iter().all(|(member, _)| member < members)
    }
}

/// What a blend space needs beyond its points.
#[derive(Debug, Default)]
pub(crate) struct Mesh {
    triangles: Vec<[usize; 3]>,
    /// The points in order round a plane's hull, or along a line.
    outline: Vec<usize>,
}

impl Mesh {
    pub fn of(shape: &Shape) -> Mesh {
        match shape {
            Shape::Weights(_) => Mesh::default(),
            Shape::Line { points, .. } => {
                let mut outline: Vec<usize> = (0..points.len()).collect();
                outline.sort_by(|&a, &b| points[a].total_cmp(&points[b]));
                Mesh { triangles: Vec::new(), outline }
            }
            Shape::Plane { points, .. } => {
                let point = |&[x, y]: &[f32; 2]| delaunator::Point { x: x.into(), y: y.into() };
                let mesh = delaunator::triangulate(&points.iter().map(point).collect::<Vec<_>>());
                let (triangles, mut outline) = (mesh.triangles.as_chunks::<3>().0.to_vec(), mesh.hull);
                // Points on one line give no triangles, and a hull that runs along them without closing.
                if let (false, Some(&first)) = (triangles.is_empty(), outline.first()) {
                    outline.push(first);
                }
                Mesh { triangles, outline }
            }
        }
    }

    /// The weights of `shape`, whose mesh this is. Outside a space they are those of its nearest point.
    pub fn weights(&self, shape: &Shape, param: impl Fn(u16) -> f32) -> Weights {
        match shape {
            Shape::Weights(weights) => {
                let mut raw = [(0, 0.0); MAX_ACTIVE];
                for (member, (raw, weight)) in raw.iter_mut().zip(weights).enumerate() {
                    *raw = match *weight {
                        Weight::Fixed(weight) => (member, weight.into()),
                        Weight::Param(index) => (member, param(index).into()),
                    };
                }
                Weights::normalised(&mut raw[..weights.len().min(MAX_ACTIVE)])
            }
            Shape::Line { param: index, points } => {
                let x = param(*index);
                let above = self.outline.partition_point(|&member| points[member] <= x);
                let (a, b) = (self.outline[above.saturating_sub(1)], self.outline[above.min(points.len() - 1)]);
                if a == b {
                    return Weights::normalised(&mut [(a, 1.0)]);
                }
                let x = f64::from(x);
                Weights::normalised(&mut [(a, f64::from(points[b]) - x), (b, x - f64::from(points[a]))])
            }
            Shape::Plane { params, points } => {
                let at = DVec2::from(params.map(|index| param(index).into()));
                self.in_plane(at, |member| DVec2::from(points[member].map(f64::from)))
            }
        }
    }

    /// `at` may be so far off that all of the points round to one offset from it.
    fn in_plane(&self, at: DVec2, point: impl Fn(usize) -> DVec2) -> Weights {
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
