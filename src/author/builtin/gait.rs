//! Walking and running, from one table of numbers each.
//!
//! Time is in cycles of two steps, and a leg's cycle starts as its heel lands. In stance the foot rocks from heel to
//! toe on a print that is fixed to the ground; in swing it follows keys to the next print.

use super::{
    curve::{curve, pitch, roll, wave, yaw},
    puppet::{Foot, Puppet},
    rig::{ROOT, Side},
};
use glam::DVec3;

/// Lengths are in metres and angles in degrees.
pub(super) struct Gait {
    /// In a cycle. Even, so that both feet land on a frame.
    pub frames: u32,
    /// The travel in a cycle.
    pub stride: f64,
    /// The foot that lands as the cycle starts; the other lands halfway.
    pub first: Side,
    /// How far to the side of the hips, and ahead of them, the heel lands.
    print: [f64; 2],
    /// When the toes leave the ground. Under 0.5 there is a flight.
    lift_off: f64,
    /// The foot's tilt through the cycle.
    tilt: &'static [(f64, f64)],
    /// In swing: the time, and how far the ankle is ahead of the hips and above the ground.
    swing: &'static [[f64; 3]],
    /// The hips' mean height, how far they bob, and when they are lowest.
    bob: [f64; 3],
    /// How far the hips move over the standing foot, and when.
    sway: [f64; 2],
    /// How far the hips turn with the legs, and the shoulders against them.
    twist: [f64; 2],
    lean: f64,
    /// The mean and the range of an arm's forward swing, and of its elbow's bend.
    arm: [f64; 2],
    elbow: [f64; 2],
    grip: f64,
}

pub(super) const WALK: Gait = Gait {
    frames: 30,
    stride: 1.4,
    first: Side::Left,
    print: [0.06, 0.265],
    lift_off: 0.58,
    tilt: &[
        (0.0, -19.0),
        (0.03, -13.0),
        (0.1, 0.0),
        (0.3, 0.0),
        (0.42, 6.0),
        (0.5, 19.0),
        (0.6, 62.0),
        (0.65, 66.0),
        (0.8, 13.0),
        (0.92, -14.0),
        (1.0, -19.0),
    ],
    swing: &[[0.66, -0.345, 0.228], [0.8, -0.02, 0.15], [0.9, 0.255, 0.116], [0.96, 0.32, 0.111]],
    bob: [0.9535, 0.0165, 0.02],
    sway: [0.02, 0.28],
    twist: [5.0, 5.0],
    lean: 3.0,
    arm: [-3.0, 19.0],
    elbow: [24.0, 13.0],
    grip: 0.25,
};

pub(super) const RUN: Gait = Gait {
    frames: 22,
    stride: 2.64,
    first: Side::Right,
    print: [0.045, 0.2],
    lift_off: 0.28,
    tilt: &[
        (0.0, -9.0),
        (0.045, 0.0),
        (0.14, 0.0),
        (0.21, 16.0),
        (0.28, 48.0),
        (0.48, 108.0),
        (0.62, 85.0),
        (0.78, 28.0),
        (0.92, -6.0),
        (1.0, -9.0),
    ],
    swing: &[
        [0.35, -0.465, 0.27],
        [0.44, -0.52, 0.41],
        [0.58, -0.36, 0.5],
        [0.74, 0.05, 0.35],
        [0.88, 0.3, 0.2],
        [0.95, 0.295, 0.135],
    ],
    bob: [0.925, 0.034, 0.14],
    sway: [0.012, 0.16],
    twist: [6.0, 11.0],
    lean: 10.0,
    arm: [-10.0, 36.0],
    elbow: [86.0, 14.0],
    grip: 0.75,
};

impl Gait {
    /// Poses the puppet at `phase`, from 0 to 1, with its root as far along as it has travelled.
    pub fn pose(&self, puppet: &mut Puppet, phase: f64) {
        puppet.offsets[ROOT] = DVec3::Z * self.stride * phase;
        let since_landing = |side: Side| phase + if side == self.first { 0.0 } else { 0.5 };

        let left = since_landing(Side::Left);
        // 1 when the left leg is at its farthest forward, a little before it lands.
        let left_ahead = |time: f64| wave(time + 0.6 * (0.6 - self.lift_off));
        let bounce = wave(2.0 * (left - self.bob[2]));
        let position = DVec3::new(self.sway[0] * wave(left - self.sway[1]), self.bob[0] - self.bob[1] * bounce, 0.0);
        // The hip of the swinging leg drops as the other takes the weight.
        let hips = yaw(-self.twist[0] * left_ahead(left)) * pitch(0.7 * self.lean) * roll(3.0 * wave(left - 0.15));
        let lean = self.lean * (1.0 + 0.15 * bounce);
        let chest = yaw(self.twist[1] * left_ahead(left)) * pitch(lean) * roll(-wave(left - 0.2));
        puppet.trunk(position, hips, chest, pitch(0.3 * lean));

        for side in Side::BOTH {
            let time = since_landing(side);
            let mut foot = self.foot(side, time % 1.0);
            foot.ankle.z += self.stride * (phase - time % 1.0);
            puppet.leg(side, foot);
            // An arm goes against its own leg, and the forearm trails it.
            let forward = self.arm[0] - self.arm[1] * left_ahead(time);
            let elbow = self.elbow[0] - self.elbow[1] * left_ahead(time - 0.06);
            puppet.arm(side, forward, 5.0 + 0.06 * self.elbow[0], elbow);
            puppet.grip(side, self.grip);
        }
    }

    /// A foot `time` after it landed, relative to where the root was then.
    fn foot(&self, side: Side, time: f64) -> Foot {
        let print = side.point([self.print[0], 0.0, self.print[1]]);
        let on = |print: DVec3, time: f64| Foot::planted(print, 5.0 * side.sign(), curve(self.tilt, time));
        if time <= self.lift_off {
            return on(print, time);
        }
        // A second key just beyond each end of the swing makes it leave and arrive at the stance's own velocity.
        const MOMENT: f64 = 1e-3;
        let mut path = [self.lift_off - MOMENT, self.lift_off].map(|time| (time, on(print, time).ankle)).to_vec();
        let x = path[1].1.x + 0.015 * side.sign();
        path.extend(self.swing.iter().map(|&[time, z, y]| (time, DVec3::new(x, y, z + self.stride * time))));
        path.extend([0.0, MOMENT].map(|time| (1.0 + time, on(print + DVec3::Z * self.stride, time).ankle)));
        let axis = |axis: usize| curve(&path.iter().map(|(at, point)| (*at, point[axis])).collect::<Vec<_>>(), time);

        let bent = on(print, self.lift_off).toes;
        let toes = curve(&[(self.lift_off, bent), (self.lift_off + 0.04, bent), (self.lift_off + 0.22, 0.0)], time);
        Foot { ankle: DVec3::from_array([0, 1, 2].map(axis)), toes, ..on(print, time) }
    }
}
