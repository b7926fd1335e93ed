//! A blend's weights, found by trying every segment and triangle.

use crate::random::world::{Shape, Weight};
use throng::glam::DVec2;

/// A weight of 1. Weights are whole numbers of such parts.
pub const WHOLE: u32 = 32_768;

/// The parameters "x" and "y".
pub type Params = [f32; 2];

/// The weight of each of an ordinary blend's clips.
pub fn weights(shape: &Shape, params: Params) -> Vec<u32> {
    match shape {
        Shape::Line(points) => on_line(points, params[0]),
        Shape::Plane(points) => {
            let points: Vec<DVec2> = points.iter().map(|point| point.map(f64::from).into()).collect();
            let at = params.map(f64::from).into();
            scaled(&in_triangle(&points, at).unwrap_or_else(|| on_outline(&points, at)))
        }
        Shape::Weights(weights) => {
            let value = |weight: &Weight| match *weight {
                Weight::Fixed(value) => value,
                Weight::Param(index) => params[index],
            };
            scaled(&Vec::from_iter(weights.iter().map(|weight| f64::from(value(weight)).max(0.0))))
        }
        Shape::Speed(_) | Shape::Velocity(_) => unreachable!("a locomotion blend is weighed by its strides"),
    }
}

/// The heaviest clip that has any weight and is `allowed`; the first in a tie.
pub fn heaviest(weights: &[u32], allowed: impl Fn(usize) -> bool) -> Option<usize> {
    let candidates = (0..weights.len()).filter(|&member| weights[member] > 0 && allowed(member));
    candidates.min_by_key(|&member| WHOLE - weights[member])
}

/// Each is rounded down, and the heaviest takes what is left over.
pub fn scaled(raw: &[f64]) -> Vec<u32> {
    let total: f64 = raw.iter().sum();
    let part = |weight: &f64| if total > 0.0 { (weight / total * f64::from(WHOLE)) as u32 } else { 0 };
    let mut weights: Vec<u32> = raw.iter().map(part).collect();
    let left_over = WHOLE - weights.iter().sum::<u32>();
    let taker = heaviest(&weights, |_| true).unwrap_or(0);
    weights[taker] += left_over;
    weights
}

fn on_line(points: &[f32], x: f32) -> Vec<u32> {
    let mut order: Vec<usize> = (0..points.len()).collect();
    order.sort_by(|&a, &b| points[a].total_cmp(&points[b]));
    let upper = (1..order.len()).find(|&at| x < points[order[at]]).unwrap_or(order.len() - 1);
    let from = f64::from(points[order[upper - 1]]);
    let to = f64::from(points[order[upper]]);
    let along = ((f64::from(x) - from) / (to - from)).clamp(0.0, 1.0);
    let mut weights = vec![0; points.len()];
    weights[order[upper]] = (along * f64::from(WHOLE)).round() as u32;
    weights[order[upper - 1]] = WHOLE - weights[order[upper]];
    weights
}

/// Whether no point is inside the circle through a triangle's corners.
pub fn is_delaunay(points: &[DVec2], corners: [usize; 3]) -> bool {
    let [a, b, c] = corners.map(|corner| points[corner]);
    let winding = (b - a).perp_dot(c - a);
    points.iter().all(|&point| {
        let [a, b, c] = [a, b, c].map(|corner| (corner - point).extend(corner.distance_squared(point)));
        a.dot(b.cross(c)) * winding <= 0.0
    })
}

/// Each corner weighs as much as the area between `at` and the side that faces it.
fn in_triangle(points: &[DVec2], at: DVec2) -> Option<Vec<f64>> {
    let mut triples = (0..points.len()).flat_map(|a| (0..a).flat_map(move |b| (0..b).map(move |c| [a, b, c])));
    triples.find_map(|corners| {
        let [a, b, c] = corners.map(|corner| points[corner] - at);
        let areas = [b.perp_dot(c), c.perp_dot(a), a.perp_dot(b)];
        let is_inside = areas.iter().all(|&area| area >= 0.0) || areas.iter().all(|&area| area <= 0.0);
        let mut weights = vec![0.0; points.len()];
        for (corner, area) in corners.into_iter().zip(areas) {
            weights[corner] = area.abs();
        }
        (is_inside && is_delaunay(points, corners)).then_some(weights)
    })
}

/// From outside, the nearest place between any two points is on the outline.
fn on_outline(points: &[DVec2], at: DVec2) -> Vec<f64> {
    let nearest_between = |(a, b): (usize, usize)| {
        let side = points[b] - points[a];
        let along = ((at - points[a]).dot(side) / side.length_squared()).clamp(0.0, 1.0);
        let mut weights = vec![0.0; points.len()];
        weights[a] = 1.0 - along;
        weights[b] = along;
        (at.distance(points[a] + side * along), weights)
    };
    let pairs = (0..points.len()).flat_map(|a| (0..a).map(move |b| (a, b)));
    pairs.map(nearest_between).min_by(|a, b| a.0.total_cmp(&b.0)).unwrap().1
}
