//! A small software rasteriser: shaded triangles over a floor that takes their shadows.
//!
//! It draws [`SAMPLES`] times as large each way, and averages down.

use super::{
    camera::Camera,
    canvas::{Canvas, Color, PAPER, mix},
};
use std::f32::consts::TAU;
use throng::glam::{Vec2, Vec3};

const SAMPLES: usize = 2;

pub struct Raster<'a> {
    camera: &'a Camera,
    level: f32,
    width: usize,
    samples: Vec<Sample>,
}

#[derive(Clone, Copy)]
struct Sample {
    color: Color,
    shadowed: bool,
    /// The inverse depth of the nearest triangle; 0 where the floor shows.
    nearness: f32,
}

impl<'a> Raster<'a> {
    /// A blank picture of this many pixels, with its floor at height `level`.
    pub fn new(camera: &'a Camera, [width, height]: [usize; 2], level: f32) -> Raster<'a> {
        let blank = Sample { color: PAPER, shadowed: false, nearness: 0.0 };
        Raster { camera, level, width: width * SAMPLES, samples: vec![blank; width * height * SAMPLES * SAMPLES] }
    }

    /// Colours the floor by where on it each sample is. Call it before drawing anything.
    pub fn floor(&mut self, color_at: impl Fn(Vec3) -> Color) {
        for (at, sample) in self.samples.iter_mut().enumerate() {
            let pixel = (Vec2::new((at % self.width) as f32, (at / self.width) as f32) + 0.5) / SAMPLES as f32;
            sample.color = self.camera.ground(pixel, self.level).map_or(PAPER, &color_at);
        }
    }

    /// Paints a ring on the floor, between two radii.
    pub fn ring(&mut self, centre: Vec3, radii: [f32; 2], color: Color) {
        const SIDES: usize = 32;
        for side in 0..SIDES {
            let [a, b, c, d] = [(side, 0), (side, 1), (side + 1, 1), (side + 1, 0)].map(|(corner, edge)| {
                let out = Vec2::from_angle(TAU * corner as f32 / SIDES as f32) * radii[edge];
                self.camera.project(Vec3::new(centre.x + out.x, self.level, centre.z + out.y))
            });
            for corners in [[a, b, c], [a, c, d]] {
                self.cover(corners, |sample, _| {
                    if sample.nearness == 0.0 {
                        sample.color = color;
                    }
                });
            }
        }
    }

    /// Draws a mesh, smooth where its triangles share vertices, and its shadow. Both sides of a triangle are lit.
    pub fn mesh(&mut self, positions: &[Vec3], triangles: &[[u32; 3]], color: Color) {
        let light = self.camera.light();
        let mut normals = vec![Vec3::ZERO; positions.len()];
        for triangle in triangles {
            let [a, b, c] = triangle.map(|vertex| positions[vertex as usize]);
            triangle.iter().for_each(|&vertex| normals[vertex as usize] += (b - a).cross(c - a));
        }
        let lit: Vec<f32> = normals.iter().map(|normal| normal.normalize_or_zero().dot(light)).collect();
        let seen: Vec<Vec3> = positions.iter().map(|&point| self.camera.project(point)).collect();
        let fall = |point: &Vec3| self.camera.project(point - light * (point.y - self.level).max(0.0) / light.y);
        let fallen: Vec<Vec3> = positions.iter().map(fall).collect();

        for triangle in triangles {
            let vertices = triangle.map(|vertex| vertex as usize);
            self.cover(vertices.map(|vertex| fallen[vertex]), |sample, _| sample.shadowed = true);

            let corners = vertices.map(|vertex| seen[vertex]);
            let facing = -(corners[1] - corners[0]).cross(corners[2] - corners[0]).z.signum();
            let lit = Vec3::from_array(vertices.map(|vertex| lit[vertex] * facing));
            let depths = Vec3::from_array(corners.map(|corner| corner.z));
            self.cover(corners, |sample, weights| {
                let nearness = weights.dot(depths);
                if nearness > sample.nearness {
                    // Light wraps round, so that the far side keeps its form.
                    let brightness = 0.42 + 0.68 * (0.5 + 0.5 * weights.dot(lit)).powi(2);
                    *sample =
                        Sample { color: color.map(|part| (f32::from(part) * brightness) as u8), nearness, ..*sample };
                }
            });
        }
    }

    /// Visits the samples inside a projected triangle, each with its barycentric weights.
    fn cover(&mut self, corners: [Vec3; 3], mut visit: impl FnMut(&mut Sample, Vec3)) {
        let [a, b, c] = corners.map(|corner| corner.truncate() * SAMPLES as f32 - 0.5);
        let area = (b - a).perp_dot(c - a);
        if !area.is_normal() || corners.iter().any(|corner| corner.z <= 0.0) {
            return;
        }
        let size = Vec2::new(self.width as f32, (self.samples.len() / self.width) as f32);
        let least = a.min(b).min(c).ceil();
        let most = (a.max(b).max(c) + 1.0).min(size);
        for y in least.y as usize..most.y as usize {
            for x in least.x as usize..most.x as usize {
                let [a, b, c] = [a, b, c].map(|corner| corner - Vec2::new(x as f32, y as f32));
                let weights = Vec3::new(b.perp_dot(c), c.perp_dot(a), a.perp_dot(b)) / area;
                if weights.min_element() >= 0.0 {
                    visit(&mut self.samples[y * self.width + x], weights);
                }
            }
        }
    }

    pub fn finish(self) -> Canvas {
        let mut canvas = Canvas::new(self.width / SAMPLES, self.samples.len() / self.width / SAMPLES);
        for (at, pixel) in canvas.pixels.iter_mut().enumerate() {
            let corner = (at / canvas.width * self.width + at % canvas.width) * SAMPLES;
            let mut sum = [0; 3];
            for part in 0..SAMPLES * SAMPLES {
                let sample = self.samples[corner + part / SAMPLES * self.width + part % SAMPLES];
                let in_shadow = sample.shadowed && sample.nearness == 0.0;
                let color = if in_shadow { mix(sample.color, [40, 44, 70], 0.14) } else { sample.color };
                sum = [0, 1, 2].map(|at| sum[at] + usize::from(color[at]));
            }
            *pixel = sum.map(|part| (part / (SAMPLES * SAMPLES)) as u8);
        }
        canvas
    }
}
