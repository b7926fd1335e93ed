//! A locomotion blend by velocity.
//!
//! The clips' velocities and the origin are triangulated. Past each edge of the outline lies a *wedge*, between the rays
//! from the origin through the edge's ends. Triangles and wedges are *sectors*, with one rule.
//!
//! A velocity is a sum of *parts* of its sector's three corners. A clip covers its part by going round so many times a
//! second, which is its part times its *frequency*. The clips are in step, so they do that by sharing one cadence, the sum of
//! those, with weights in proportion to them. That is what keeps the direction true when their cycles differ in length.
//!
//! Velocities are first rounded to a grid on which the areas are exact. On an edge, the sectors to either side then give the
//! same bits, so it doesn't matter which of them a player is in.

use super::mover::{MAX_CADENCE, Mover, STANDING};
use crate::{
    asset::blend::weights::{NO_MEMBER, Weights},
    simd::step::Real,
};
use glam::{DVec2, Vec2};

/// The grid has up to 2 to this power of steps from the origin to the farthest clip.
const GRID_BITS: i32 = 19;
/// A parameter counts as no more than 2 to this power of steps. An area then has at most 53 bits.
const LIMIT_BITS: i32 = 30;
/// The cosine of 150°. Clips that are further apart than that can't take a player between them, beyond their own speeds.
const WIDEST: f64 = -0.866;

/// A sector's numbers, which load straight into vectors.
///
/// The first three rows are its corners: `[p, q, r, frequency]`, where `p·x + q·z + r` is twice the area between a place and
/// the opposite edge. The origin's frequency is 0.
///
/// The last is `[rounder, limit, side, stands]`. Adding `rounder` rounds a parameter to the grid, once it is within `limit`.
/// The origin's area has the sign of `side`, which is −1 in a wedge. `stands` is 1 if the origin has a clip, or else 0.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(32))]
pub(crate) struct SectorRow(pub [[f64; 4]; 4]);

/// A velocity, measured against a sector.
pub(crate) struct Parts<R: Real> {
    /// For each corner. They sum to 1.
    pub parts: [R; 3],
    /// The least of them, with that of a wedge's origin negated. The sector holds the velocity if this is 0 or more.
    pub margin: R,
}

impl<R: Real> Parts<R> {
    #[inline(always)]
    pub fn of(x: R, z: R, [a, b, c, [rounder, limit, side, _]]: [[R; 4]; 4]) -> Parts<R> {
        let zero = x.constant(0.0);
        let x = (x.lesser(limit).greater(zero - limit) + rounder) - rounder;
        let z = (z.lesser(limit).greater(zero - limit) + rounder) - rounder;
        let corners = [a, b, c];
        let mut parts = [zero; 3];
        for (area, [p, q, r, _]) in parts.iter_mut().zip(corners) {
            *area = p * x + q * z + r;
        }
        // The areas sum to the triangle's wherever the place is, so they do at the origin.
        let total = a[2] + b[2] + c[2];
        let mut margin = x.constant(1.0);
        for (part, [.., frequency]) in parts.iter_mut().zip(corners) {
            *part = *part / total;
            margin = margin.lesser(R::select(zero.less(frequency), *part, *part * side));
        }
        Parts { parts, margin }
    }
}

/// What a sector makes of a velocity.
pub(crate) struct Weighing<R: Real> {
    /// For each corner, in proportion.
    pub weights: [R; 3],
    pub cadence: R,
}

impl<R: Real> Weighing<R> {
    #[inline(always)]
    pub fn of(parts: [R; 3], frequencies: [R; 3], stands: R) -> Weighing<R> {
        let zero = stands.constant(0.0);
        let one = stands.constant(1.0);
        let mut weights = [zero; 3];
        let mut cycles = zero;
        let mut still = zero;
        for corner in 0..3 {
            weights[corner] = parts[corner].greater(zero) * frequencies[corner];
            cycles = cycles + weights[corner];
            still = still + parts[corner].only(frequencies[corner].at_most(zero));
        }
        let moving = one - still.greater(zero) * stands;
        let is_moving = stands.constant(STANDING.into()).at_most(moving);
        let stride = moving.only(is_moving).square_root();
        let standing = R::select(is_moving, (one - stride) * cycles, one);
        for corner in 0..3 {
            weights[corner] = R::select(zero.less(frequencies[corner]), weights[corner] * stride, standing);
        }
        let most = stands.constant(MAX_CADENCE.into());
        Weighing { weights, cadence: R::select(is_moving, cycles / stride, most).lesser(most) }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Sector {
    pub row: SectorRow,
    /// Rising. An origin that has no clip, as a wedge's doesn't, is [`NO_MEMBER`].
    pub members: [u8; 3],
}

impl Sector {
    #[inline(always)]
    fn parts(&self, at: DVec2) -> Parts<f64> {
        Parts::of(at.x, at.y, self.row.0)
    }
}

#[derive(Debug)]
pub(crate) struct VelocityPlane {
    pub params: [u16; 2],
    pub sectors: Box<[Sector]>,
    /// Those of the clips that move.
    directions: Box<[DVec2]>,
    /// What plays if there are no sectors.
    fallback: Weights,
}

/// A clip or the origin, on the grid.
#[derive(Clone, Copy)]
struct Corner {
    member: u8,
    at: DVec2,
    frequency: f64,
}

impl VelocityPlane {
    pub(super) fn new(params: [u16; 2], standing: Option<u8>, movers: &[Mover<Vec2>]) -> VelocityPlane {
        let reach = movers.iter().map(|mover| mover.place.abs().max_element()).fold(f32::MIN_POSITIVE, f32::max);
        let step = libm::ldexp(1.0, libm::frexpf(reach).1 - GRID_BITS);
        let rounder = libm::ldexp(1.5 * step, f64::MANTISSA_DIGITS as i32 - 1);
        let corner = |&Mover { member, place, stride }: &Mover<Vec2>| {
            let at = (place.as_dvec2() + rounder) - rounder;
            Corner { member, at, frequency: place.as_dvec2().length() / f64::from(stride) }
        };
        let origin = Corner { member: standing.unwrap_or(NO_MEMBER), at: DVec2::ZERO, frequency: 0.0 };
        let corners = Vec::from_iter([origin].into_iter().chain(movers.iter().map(corner)));
        let points = corners.iter().map(|corner| delaunator::Point { x: corner.at.x, y: corner.at.y });
        let mesh = delaunator::triangulate(&Vec::from_iter(points));

        let sector = |mut corners: [Corner; 3], side: f64| {
            corners.sort_by_key(|corner| corner.member);
            let stands = corners.iter().any(|corner| Some(corner.member) == standing);
            let [a, b, c] = edge_rows(corners)?;
            let row = SectorRow([a, b, c, [rounder, libm::ldexp(step, LIMIT_BITS), side, f64::from(stands)]]);
            Some(Sector { row, members: corners.map(|corner| corner.member) })
        };
        let triangles = mesh.triangles.as_chunks().0.iter().map(|indices| sector(indices.map(|at| corners[at]), 1.0));
        let edges = mesh.hull.iter().zip(mesh.hull.iter().cycle().skip(1)).map(|(&a, &b)| [corners[a], corners[b]]);
        let wedges = edges
            .filter(|[a, b]| !mesh.triangles.is_empty() && a.at.dot(b.at) > WIDEST * a.at.length() * b.at.length())
            .map(|[a, b]| sector([a, b, Corner { member: NO_MEMBER, ..origin }], -1.0));
        let cadence = if standing.is_some() { MAX_CADENCE } else { 0.0 };
        VelocityPlane {
            params,
            sectors: triangles.chain(wedges).flatten().collect(),
            directions: movers.iter().map(|mover| mover.place.as_dvec2().normalize_or_zero()).collect(),
            fallback: Weights::of_pair([standing.unwrap_or(0), NO_MEMBER], 0).with_cadence(cadence),
        }
    }

    #[inline]
    pub fn sector_at(&self, velocity: Vec2) -> Option<usize> {
        self.sectors.iter().position(|sector| sector.parts(velocity.as_dvec2()).margin >= 0.0)
    }

    /// Where no clips lead, it goes the nearest way that one does, as fast as the velocity does that way.
    pub fn weights(&self, velocity: Vec2) -> Weights {
        let mut at = velocity.as_dvec2();
        let sector = self.sector_at(velocity).map(|sector| &self.sectors[sector]).or_else(|| {
            let nearest = self.directions.iter().max_by(|a, b| a.dot(at).total_cmp(&b.dot(at)))?;
            at = nearest * nearest.dot(at).max(0.0);
            self.sectors.iter().max_by(|a, b| a.parts(at).margin.total_cmp(&b.parts(at).margin))
        });
        let Some(sector) = sector else { return self.fallback };
        let [a, b, c, [.., stands]] = sector.row.0;
        let Weighing { mut weights, cadence } = Weighing::of(sector.parts(at).parts, [a[3], b[3], c[3]], stands);
        Weights::in_proportion(&sector.members, &mut weights).with_cadence(cadence as f32)
    }
}

/// The rows of a sector's corners, with areas that are positive inside their triangle. `None` if that is flat.
fn edge_rows(corners: [Corner; 3]) -> Option<[[f64; 4]; 3]> {
    let area = (corners[1].at - corners[0].at).perp_dot(corners[2].at - corners[0].at);
    let row = |corner: usize| {
        let [from, to] = [1, 2].map(|later| corners[(corner + later) % 3].at);
        let [p, q, r] = [from.y - to.y, to.x - from.x, from.perp_dot(to)].map(|term| term * area.signum());
        [p, q, r, corners[corner].frequency]
    };
    (area != 0.0).then(|| [0, 1, 2].map(row))
}
