//! A locomotion blend's weights and cadence, by the table in docs/locomotion.md. It tries every pair and triangle of clips.

use super::weights::{WHOLE, is_delaunay, scaled};
use throng::glam::{DVec2, Vec2};

/// Under this part of the slowest clip's speed, a player stands.
const STANDING: f32 = 1.0 / 1_024.0;

/// What a parameter comes to.
pub struct Stepping {
    pub weights: Vec<u32>,
    /// Cycles for each unit of time, unless only the standing clip plays.
    pub cadence: Option<f32>,
}

impl Stepping {
    fn alone(member: usize, count: usize, cadence: Option<f32>) -> Stepping {
        Stepping { weights: (0..count).map(|other| if other == member { WHOLE } else { 0 }).collect(), cadence }
    }
}

/// `strides` are how far one cycle of each clip goes, which is 0 for the one that stands.
pub fn on_line(points: &[f32], strides: &[f32], x: f32) -> Stepping {
    let count = points.len();
    let speed = x.abs();
    let mut outward = Vec::from_iter(0..count);
    outward.sort_by(|&a, &b| points[a].abs().total_cmp(&points[b].abs()));
    let nearest_zero = outward[0];
    outward.retain(|&member| points[member] == 0.0 || (points[member] < 0.0) == (x < 0.0));
    let slower = outward.iter().copied().rfind(|&member| points[member].abs() <= speed);
    let faster = outward.iter().copied().find(|&member| points[member].abs() > speed);

    let (slower, faster) = match (slower, faster) {
        (Some(slower), Some(faster)) => (slower, faster),
        (Some(only), None) if points[only] == 0.0 => return Stepping::alone(only, count, None),
        (Some(only), None) | (None, Some(only)) => return Stepping::alone(only, count, Some(speed / strides[only])),
        (None, None) => return Stepping::alone(nearest_zero, count, Some(0.0)),
    };
    let [from, to] = [slower, faster].map(|member| points[member].abs());
    if from == 0.0 && speed < STANDING * to {
        return Stepping::alone(slower, count, None);
    }
    let part = (speed - from) / (to - from);
    let weight = if from == 0.0 { part.sqrt() } else { part };
    let mut weights = vec![0; count];
    weights[faster] = (weight * WHOLE as f32).round_ties_even() as u32;
    weights[slower] = WHOLE - weights[faster];
    let stride: f32 = (0..count).map(|member| strides[member] * (weights[member] as f32 / WHOLE as f32)).sum();
    Stepping { weights, cadence: Some(speed / stride) }
}

/// A plane's clips, with the origin among them whether or not one stands there.
struct Plane {
    /// Rounded by [`Plane::on_grid`]. An origin that has no clip comes last.
    places: Vec<DVec2>,
    origin: usize,
    grid: f64,
}

impl Plane {
    fn new(points: &[Vec2]) -> Plane {
        let reach = points.iter().map(|point| point.abs().max_element()).fold(0.0, f32::max);
        let grid = f64::from(reach.log2().floor() - 18.0).exp2();
        let origin = points.iter().position(|&point| point == Vec2::ZERO).unwrap_or(points.len());
        let mut plane = Plane { places: Vec::new(), origin, grid };
        plane.places = points.iter().map(|point| plane.on_grid(point.as_dvec2())).collect();
        plane.places.extend((origin == points.len()).then_some(DVec2::ZERO));
        plane
    }

    /// Velocities count in steps of about half a millionth of the fastest clip's.
    fn on_grid(&self, velocity: DVec2) -> DVec2 {
        (velocity / self.grid).map(f64::round_ties_even) * self.grid
    }

    /// The part of each place that `at` is the sum of, using only `corners`.
    fn parts(&self, corners: [usize; 3], at: DVec2) -> Option<Vec<f64>> {
        let [a, b, c] = corners.map(|corner| self.places[corner] - at);
        let areas = [b.perp_dot(c), c.perp_dot(a), a.perp_dot(b)];
        let total: f64 = areas.iter().sum();
        let mut parts = vec![0.0; self.places.len()];
        for (corner, area) in corners.into_iter().zip(areas) {
            parts[corner] = area / total;
        }
        (total != 0.0).then_some(parts)
    }

    /// Whether the way from `a` to `b` is on the outline, and spans less than 150° as seen from the origin.
    fn leads_outward(&self, a: usize, b: usize) -> bool {
        let [from, to] = [a, b].map(|corner| self.places[corner]);
        let side = |point: DVec2| (to - from).perp_dot(point - from);
        self.places.iter().all(|&point| side(point) * side(DVec2::ZERO) >= 0.0)
            && from.angle_to(to).abs() < 150f64.to_radians()
    }

    /// The parts of `velocity` in the triangle, or beyond the edge, that it is most surely in. With them comes the least of
    /// those that have to be 0 or more for it to be in there.
    fn locate(&self, velocity: DVec2) -> (Vec<f64>, f64) {
        let at = self.on_grid(velocity);
        let mut found = Vec::new();
        for a in 0..self.places.len() {
            for b in 0..a {
                for corners in (0..b).map(|c| [a, b, c]).filter(|&corners| is_delaunay(&self.places, corners)) {
                    let Some(parts) = self.parts(corners, at) else { continue };
                    let least = corners.map(|corner| parts[corner]).into_iter().fold(1.0, f64::min);
                    found.push((parts, least));
                }
                if let Some(mut parts) = self.parts([a, b, self.origin], at).filter(|_| self.leads_outward(a, b)) {
                    let least = parts[a].min(parts[b]).min(-parts[self.origin]);
                    parts[self.origin] = 0.0;
                    found.push((parts, least));
                }
            }
        }
        found.into_iter().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap()
    }
}

pub fn on_plane(points: &[Vec2], strides: &[f32], velocity: Vec2) -> Stepping {
    let count = points.len();
    let plane = Plane::new(points);
    let velocity = velocity.as_dvec2();
    let (mut parts, least) = plane.locate(velocity);
    if least < 0.0 {
        let directions = points.iter().filter_map(|point| point.as_dvec2().try_normalize());
        let nearest = directions.max_by(|a, b| a.dot(velocity).total_cmp(&b.dot(velocity))).unwrap();
        parts = plane.locate(nearest * nearest.dot(velocity).max(0.0)).0;
    }

    // How often each clip would go round, to cover its part by itself.
    let cycles_of = |member: usize| match member == plane.origin {
        true => 0.0,
        false => parts[member].max(0.0) * (points[member].as_dvec2().length() / f64::from(strides[member])),
    };
    let cycles: f64 = (0..count).map(cycles_of).sum();
    let can_stand = plane.origin < count;
    let moving = if can_stand { 1.0 - parts[plane.origin].max(0.0) } else { 1.0 };
    if moving < STANDING.into() {
        return Stepping::alone(plane.origin, count, None);
    }
    let stride = moving.sqrt();
    let weight =
        |member: usize| if member == plane.origin { (1.0 - stride) * cycles } else { stride * cycles_of(member) };
    Stepping { weights: scaled(&Vec::from_iter((0..count).map(weight))), cadence: Some((cycles / stride) as f32) }
}
