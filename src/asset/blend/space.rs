//! From a player's parameters to the weights of a blend's clips.
//!
//! A line or a plane is cut into *cells*, within each of which the same clips play: the segments between its points, or
//! its triangles. The rules for the inside of a cell are written over [`Real`], so the step runs them for four players
//! at a time.

use super::{
    locomotion::{Locomotion, Way},
    weights::{NO_MEMBER, WHOLE, Weights},
};
use crate::{
    asset::format::blend::{MAX_ACTIVE, Shape, Weight},
    simd::step::Real,
};
use glam::DVec2;

/// A blend's [`Shape`], ready to be weighed.
#[derive(Debug)]
pub(crate) enum Space {
    Weights(Box<[Weight]>),
    Line(Line),
    Plane(Plane),
    Locomotion(Box<Locomotion>),
}

impl Space {
    /// That of a blend that is not a locomotion blend.
    pub fn of(shape: &Shape) -> Space {
        match shape {
            Shape::Weights(weights) => Space::Weights(weights[..].into()),
            Shape::Line { param, points } => Space::Line(Line::new(*param, points)),
            Shape::Plane { params, points } => Space::Plane(Plane::new(*params, points)),
        }
    }

    /// Outside a line or a plane the weights are those of its nearest point.
    #[inline]
    pub fn weights(&self, way: Way, param: impl Fn(u16) -> f32) -> Weights {
        match self {
            Space::Locomotion(locomotion) => locomotion.strides(way).weights(param),
            Space::Weights(weights) => {
                let mut raw = [0.0; MAX_ACTIVE];
                for (raw, weight) in raw.iter_mut().zip(weights) {
                    let weight = match *weight {
                        Weight::Fixed(weight) => weight,
                        Weight::Param(index) => param(index),
                    };
                    *raw = f64::from(weight).max(0.0);
                }
                Weights::in_proportion(&[0, 1, 2, 3, 4, 5, 6, 7], &mut raw[..weights.len().min(MAX_ACTIVE)])
            }
            Space::Line(line) => {
                let x = param(line.param).into();
                let segment = &line.segments[line.segment_at(x)];
                Weights::of_pair(segment.members, far_share(part_of_way(x, segment.from, segment.to)) as u16)
            }
            Space::Plane(plane) => plane.weights(DVec2::from(plane.params.map(|index| param(index).into()))),
        }
    }
}

#[derive(Debug)]
pub(crate) struct Line {
    pub param: u16,
    /// In order along the line, with one before the first point and one after the last.
    pub segments: Box<[Segment]>,
}

/// The part of a line between two neighbouring points.
///
/// Beyond an end, the outer point has [`NO_MEMBER`], and is so far off that the inner one always has the whole share. So
/// being outside the line needs no rule of its own.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Segment {
    pub from: f64,
    pub to: f64,
    pub members: [u8; 2],
}

/// How far the parameter `x` is from `from` to `to`, from 0 to 1 if it is between them.
#[inline(always)]
pub(crate) fn part_of_way<R: Real>(x: R, from: R, to: R) -> R {
    (x - from) / (to - from)
}

/// The share of a segment's second clip, at that `part` of the way to it.
#[inline(always)]
pub(crate) fn far_share<R: Real>(part: R) -> R {
    (part * part.constant(WHOLE.into()) + part.constant(0.5)).whole()
}

impl Line {
    /// Beside this, any `f32` rounds to nothing.
    const FAR_OFF: f64 = 1e100;

    fn new(param: u16, points: &[f32]) -> Line {
        let mut points: Vec<(f64, u8)> = points.iter().map(|&point| point.into()).zip(0..).collect();
        points.sort_by(|a, b| a.0.total_cmp(&b.0));
        points.insert(0, (-Line::FAR_OFF, NO_MEMBER));
        points.push((Line::FAR_OFF, NO_MEMBER));
        let segment = |&[(from, near), (to, far)]: &[(f64, u8); 2]| Segment { from, to, members: [near, far] };
        Line { param, segments: points.array_windows().map(segment).collect() }
    }

    #[inline(always)]
    pub fn segment_at(&self, x: f64) -> usize {
        self.segments.iter().filter(|segment| segment.to <= x).count()
    }
}

/// The points of a plane, triangulated.
#[derive(Debug)]
pub(crate) struct Plane {
    pub params: [u16; 2],
    pub points: Vec<DVec2>,
    /// Each one's members, rising. A place on an edge belongs to the first triangle that has the edge.
    pub triangles: Vec<[u8; 3]>,
    /// The members in order round the hull.
    outline: Vec<u8>,
}

/// A place, measured against a triangle.
pub(crate) struct Barycentric<R: Real> {
    /// For each corner, twice the area between the place and the opposite edge: its weight, if the place is inside.
    pub areas: [R; 3],
    /// Whether the place is inside the triangle, or on its edge.
    pub inside: R::Mask,
}

impl<R: Real> Barycentric<R> {
    #[inline(always)]
    pub fn of([x, y]: [R; 2], [xs, ys]: [[R; 3]; 2]) -> Barycentric<R> {
        let [ax, bx, cx] = [xs[0] - x, xs[1] - x, xs[2] - x];
        let [ay, by, cy] = [ys[0] - y, ys[1] - y, ys[2] - y];
        let [a, b, c] = [bx * cy - by * cx, cx * ay - cy * ax, ax * by - ay * bx];
        let zero = x.constant(0.0);
        // The place may be so far off that the areas are all rounding error, so it is held to the bounding box too.
        let lowest = ax.lesser(bx).lesser(cx).greater(ay.lesser(by).lesser(cy));
        let highest = ax.greater(bx).greater(cx).lesser(ay.greater(by).greater(cy));
        let in_box = lowest.at_most(zero) & zero.at_most(highest);
        // The areas all have the sign of the triangle's winding, and are not all 0.
        let one_sign = a.lesser(b).lesser(c).less(zero) ^ zero.less(a.greater(b).greater(c));
        Barycentric { areas: [a.magnitude(), b.magnitude(), c.magnitude()], inside: in_box & one_sign }
    }
}

impl Plane {
    fn new(params: [u16; 2], points: &[[f32; 2]]) -> Plane {
        let points: Vec<DVec2> = points.iter().map(|point| point.map(f64::from).into()).collect();
        let mesh =
            delaunator::triangulate(&Vec::from_iter(points.iter().map(|&DVec2 { x, y }| delaunator::Point { x, y })));
        let rising = |corners: &[usize; 3]| {
            let mut members = corners.map(|member| member as u8);
            members.sort_unstable();
            members
        };
        let triangles: Vec<[u8; 3]> = mesh.triangles.as_chunks().0.iter().map(rising).collect();
        let mut outline: Vec<u8> = mesh.hull.iter().map(|&member| member as u8).collect();
        // Points on one line give no triangles, and a hull that runs along them without closing.
        if !triangles.is_empty() {
            outline.push(outline[0]);
        }
        Plane { params, points, triangles, outline }
    }

    /// The x of each corner of a triangle, and then the y of each.
    #[inline(always)]
    pub fn corners(&self, members: [u8; 3]) -> [[f64; 3]; 2] {
        let [a, b, c] = members.map(|member| self.points[usize::from(member)]);
        [[a.x, b.x, c.x], [a.y, b.y, c.y]]
    }

    fn weights(&self, at: DVec2) -> Weights {
        for members in &self.triangles {
            let mut place = Barycentric::of(at.to_array(), self.corners(*members));
            if place.inside {
                return Weights::in_proportion(members, &mut place.areas);
            }
        }
        let nearest_on = |&[first, second]: &[u8; 2]| {
            let from = self.points[usize::from(first)];
            let along = self.points[usize::from(second)] - from;
            let t = ((at - from).dot(along) / along.length_squared()).clamp(0.0, 1.0);
            let nearest = from + along * t;
            // The squared distance, less the square of `at`, which would swamp it.
            let distance = nearest.dot(nearest - 2.0 * at);
            if first < second {
                (distance, [first, second], [1.0 - t, t])
            } else {
                (distance, [second, first], [t, 1.0 - t])
            }
        };
        match self.outline.array_windows().map(nearest_on).min_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((_, members, mut raw)) => Weights::in_proportion(&members, &mut raw),
            None => Weights::in_proportion(&[0], &mut [1.0]),
        }
    }
}
