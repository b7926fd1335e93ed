//! The clips and the orders that every side of a steering comparison is made from.

use std::f32::consts::TAU;
use throng::{
    Footstep, Model,
    author::{
        BlendShape, BlendSource, Channel, ClipSource, Condition, EventSource, JointSource, LayerSource, MachineSource,
        ModelSource, RootMotionSource, State, Transition,
    },
    glam::{Quat, Vec2, Vec4},
};

/// The baseline cuts a lap of a root's path into this many straight pieces. A crowd's clips have a key for each frame.
pub const SAMPLES: usize = 32;
const FPS: f32 = 30.0;
/// The phases of a clip's two footfalls, and of its seam.
pub const MARKS: [f32; 3] = [0.25, 0.75, 1.0];

#[derive(Clone, Copy)]
pub struct Clip {
    pub name: &'static str,
    /// Its ground velocity, as x and z, which is also its place in a blend.
    pub velocity: Vec2,
    pub seconds: f32,
}

const fn clip(name: &'static str, x: f32, z: f32, seconds: f32) -> Clip {
    Clip { name, velocity: Vec2::new(x, z), seconds }
}

pub const LINE: [Clip; 3] =
    [clip("Idle", 0.0, 0.0, 2.0), clip("Walk", 0.0, 1.4, 1.0), clip("Run", 0.0, 3.6, 22.0 / FPS)];
/// The middle, then both ends of the x axis, then both of the z axis.
pub const PLANE: [Clip; 5] =
    [LINE[0], clip("Right", -1.4, 0.0, 0.9), clip("Left", 1.4, 0.0, 0.9), clip("Back", 0.0, -1.4, 1.1), LINE[1]];

impl Clip {
    /// The root's place and heading at a phase of the first lap. Its speed varies, as a real walk's does.
    pub fn root(self, phase: f32, turning: bool) -> Vec4 {
        let ground = self.velocity * self.seconds * (phase + 0.02 * (2.0 * TAU * phase).sin());
        let heading = if turning { 0.5 * phase } else { 0.0 };
        Vec4::new(ground.x + 0.01 * (TAU * phase).sin(), 0.0, ground.y, heading)
    }

    fn source(self, turning: bool) -> ClipSource {
        let frames = (self.seconds * FPS).round();
        let phases = || (0..=frames as u32).map(|frame| frame as f32 / frames);
        let time = |phase: f32| f64::from(phase * self.seconds);
        let places = phases().map(|phase| (time(phase), self.root(phase, turning).truncate()));
        let headings = phases().map(|phase| (time(phase), Quat::from_rotation_y(self.root(phase, turning).w)));
        ClipSource::keyed(self.name, [Channel::translation("Root", places), Channel::rotation("Root", headings)])
            .event(EventSource::at("Step", time(MARKS[0])).payload(Footstep::LEFT))
            .event(EventSource::at("Step", time(MARKS[1])).payload(Footstep::RIGHT))
            .root_motion(RootMotionSource::ground().joint("Root").yaw(turning))
    }
}

/// A character with the blends `Line` and `Plane`, the layer `Arms`, and the machine `Soldier`, which goes from `Line` to
/// an attack of a second on the trigger `attack`, and back, with fades of 0.2 s. The machine `Paced` plays `Line` at
/// the speed `x`. `Speed` and `Velocity` are the line and the plane as locomotion blends.
pub fn model(name: &str, turning: bool) -> Model {
    let soldier = MachineSource::new("Soldier")
        .state(State::blend("Move", "Line"))
        .state(State::clip("Attack", "Attack").mode(throng::Mode::Once))
        .transition(Transition::new("Move", "Attack").when(Condition::trigger("attack")).fade(0.2))
        .transition(Transition::new("Attack", "Move").when(Condition::Left(0.2)).fade(0.2));
    let speeds = LINE.map(|clip| (clip.name.into(), Some(clip.velocity.y)));
    let velocities = PLANE.map(|clip| (clip.name.into(), Some(clip.velocity.to_array())));
    let mut source = ModelSource::new(name)
        .joint(JointSource::new("Root"))
        .clip(ClipSource::still("Attack", 1.0).event(EventSource::at("Hit", 0.4).until(0.55)))
        .layer(LayerSource::new("Arms"))
        .param("x")
        .param("z")
        .trigger("attack")
        .blend(BlendSource::line("Line", "z", LINE.map(|clip| (clip.name, clip.velocity.y))))
        .blend(BlendSource::line("Arms", "x", LINE.map(|clip| (clip.name, clip.velocity.y))))
        .blend(BlendSource::plane("Plane", ["x", "z"], PLANE.map(|clip| (clip.name, clip.velocity.to_array()))))
        .blend(BlendSource::new("Speed", BlendShape::LocomotionLine("z".into(), speeds.into())))
        .blend(BlendSource::new("Velocity", BlendShape::LocomotionPlane(["x".into(), "z".into()], velocities.into())))
        .machine(soldier)
        .machine(MachineSource::new("Paced").state(State::blend("Move", "Line").speed_param("x")));
    for clip in LINE.iter().chain(&PLANE[1..4]) {
        source = source.clip(clip.source(turning));
    }
    source.build().unwrap()
}

/// What a simulation hands over in one frame, by slot.
pub struct Orders {
    pub speeds: Vec<f32>,
    pub x: Vec<f32>,
    pub z: Vec<f32>,
    pub weights: Vec<f32>,
}

/// Sixteen frames, in which each player's values sway once about its usual ones. `on_plane` keeps x and z within the
/// plane's outline; otherwise each is a place on the line.
pub fn orders(players: usize, on_plane: bool) -> Vec<Orders> {
    let mut rng = fastrand::Rng::with_seed(7);
    let usual = |_| {
        let place = match on_plane {
            true => Vec2::from_angle(TAU * rng.f32()) * (0.1 + 0.8 * rng.f32()),
            false => Vec2::new(0.15 + 3.3 * rng.f32(), 0.15 + 3.3 * rng.f32()),
        };
        (place, rng.f32())
    };
    let usual: Vec<(Vec2, f32)> = (0..players).map(usual).collect();
    let frame = |frame: usize| {
        let column = |value: &dyn Fn(Vec2, f32) -> f32, lead: f32| {
            let sway = |offset: f32| (TAU * (frame as f32 / 16.0 + offset + lead)).sin();
            usual.iter().map(|&(place, offset)| value(place, sway(offset))).collect()
        };
        Orders {
            speeds: column(&|_, sway| 1.0 + 0.1 * sway, 0.3),
            x: column(&|place, sway| place.x + 0.05 * sway, 0.25),
            z: column(&|place, sway| place.y + 0.05 * sway, 0.0),
            weights: column(&|_, sway| 0.5 + 0.4 * sway, 0.6),
        }
    };
    (0..16).map(frame).collect()
}

/// Each player's phase at the start.
pub fn phases(players: usize) -> Vec<f32> {
    let mut rng = fastrand::Rng::with_seed(3);
    (0..players).map(|_| rng.f32()).collect()
}
