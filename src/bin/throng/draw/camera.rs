//! A perspective camera that frames whatever it has been shown.

use throng::glam::{Mat3, Vec2, Vec3};

pub struct Camera {
    eye: Vec3,
    /// The columns point right, down and ahead.
    axes: Mat3,
    /// From the image plane at distance 1 to pixels.
    scale: f32,
    offset: Vec2,
}

impl Camera {
    /// Looks at `points` from `turn` degrees round from +Z and `tilt` degrees up. At `zoom` 1 all are inside `size`.
    pub fn framing(points: &[Vec3], turn: f32, tilt: f32, zoom: f32, size: Vec2) -> Camera {
        let [least, most] = bounds(points.iter().copied());
        let orbit = Mat3::from_rotation_y(turn.to_radians()) * Mat3::from_rotation_x(-tilt.to_radians());
        // From this far off nothing is behind the eye, so triangles need no clipping.
        let eye = least.midpoint(most) + orbit.z_axis * 1.6 * least.distance(most).max(1e-6);
        let axes = Mat3::from_cols(orbit.x_axis, -orbit.y_axis, -orbit.z_axis);
        let plain = Camera { eye, axes, scale: 1.0, offset: Vec2::ZERO };

        let [least, most] = bounds(points.iter().map(|&point| plain.project(point))).map(Vec3::truncate);
        let scale = 0.9 * zoom * (size / (most - least).max(Vec2::splat(1e-3))).min_element();
        Camera { scale, offset: size / 2.0 - least.midpoint(most) * scale, ..plain }
    }

    /// A point's place in pixels, and the inverse of its depth, which is linear across a triangle on the screen.
    pub fn project(&self, point: Vec3) -> Vec3 {
        let seen = self.axes.transpose() * (point - self.eye);
        (seen.truncate() / seen.z * self.scale + self.offset).extend(seen.z.recip())
    }

    /// The point at height `level` that a pixel shows, unless the pixel is above the horizon.
    pub fn ground(&self, pixel: Vec2, level: f32) -> Option<Vec3> {
        let ray = self.axes * ((pixel - self.offset) / self.scale).extend(1.0);
        let distance = (level - self.eye.y) / ray.y;
        (distance > 0.0 && distance.is_finite()).then(|| self.eye + ray * distance)
    }

    /// Toward the light, which is high over the camera's left shoulder.
    pub fn light(&self) -> Vec3 {
        let back = self.axes.x_axis.cross(Vec3::Y);
        (Vec3::Y * 1.5 + back * 0.9 - self.axes.x_axis * 0.7).normalize()
    }
}

/// The least and greatest corners of the box round the finite `points`; the origin if there are none.
pub fn bounds(points: impl IntoIterator<Item = Vec3>) -> [Vec3; 2] {
    let boxes = points.into_iter().filter(|point| point.is_finite()).map(|point| [point; 2]);
    boxes.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]).unwrap_or_default()
}
