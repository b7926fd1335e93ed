//! A camera that orbits the middle of the crowd.

use throng::glam::{
    EulerRot, Mat4, Quat, Vec3,
    camera::rh::{proj::directx, view},
};

pub struct Camera {
    yaw: f32,
    pitch: f32,
    distance: f32,
}

impl Camera {
    pub fn new(distance: f32) -> Camera {
        Camera { yaw: 0.4, pitch: 0.3, distance }
    }

    pub fn orbit(&mut self, across: f32, down: f32) {
        self.yaw -= across * 0.005;
        self.pitch = (self.pitch + down * 0.005).clamp(0.02, 1.5);
    }

    pub fn zoom(&mut self, notches: f32) {
        self.distance = (self.distance * 0.9f32.powf(notches)).clamp(1.0, 2_000.0);
    }

    pub fn eye(&self) -> Vec3 {
        Vec3::Y + Quat::from_euler(EulerRot::YXZ, self.yaw, -self.pitch, 0.0) * Vec3::Z * self.distance
    }

    /// From world space to clip space.
    pub fn matrix(&self, aspect: f32) -> Mat4 {
        directx::perspective_infinite_reverse(0.8, aspect, 0.1) * view::look_at_mat4(self.eye(), Vec3::Y, Vec3::Y)
    }
}
