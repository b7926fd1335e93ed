//! The clips that stay on the spot: standing, a punch and a fall. All start from one stance, so they cut together.

use super::{
    curve::{curve, pitch, roll, wave, yaw},
    puppet::{Foot, Puppet},
    rig::Side,
};
use glam::DVec3;

pub(super) const IDLE_FRAMES: u32 = 60;
pub(super) const ATTACK_FRAMES: u32 = 30;
/// The frames between which the fist is out.
pub(super) const HIT: [u32; 2] = [11, 16];
pub(super) const DIE_FRAMES: u32 = 48;

const HIP_HEIGHT: f64 = 0.963;
/// Forward, out and elbow, as [`Puppet::arm`] takes them.
const HANGING: [f64; 3] = [-2.0, 7.0, 14.0];
const RELAXED: f64 = 0.25;

/// A foot of the stance: the left is a little ahead, and both are turned out.
fn standing(side: Side, tilt: f64) -> Foot {
    Foot::planted(side.point([0.11, 0.0, -0.08 + 0.07 * side.sign()]), 10.0 * side.sign(), tilt)
}

/// One breath, and a shift of weight from foot to foot.
pub(super) fn idle(puppet: &mut Puppet, frame: f64) {
    let phase = frame / f64::from(IDLE_FRAMES);
    let breath = 0.5 - 0.5 * wave(phase);
    let shift = wave(phase - 0.25);
    let position = DVec3::new(0.012 * shift, HIP_HEIGHT + 0.003 * breath, 0.0);
    puppet.trunk(position, roll(1.2 * shift), pitch(-2.0 * breath) * roll(-0.6 * shift), yaw(3.0 * shift));
    for side in Side::BOTH {
        puppet.leg(side, standing(side, 0.0));
        puppet.arm(side, HANGING[0] - breath, HANGING[1] + 1.5 * breath, HANGING[2] + 3.0 * breath);
        puppet.grip(side, RELAXED);
    }
}

/// A right cross: coil, drive from the back foot, hold, recover.
pub(super) fn attack(puppet: &mut Puppet, frame: f64) {
    let key = |rest: f64, coiled: f64, out: f64, back: f64| {
        let [landed, held] = HIT.map(f64::from);
        let end = f64::from(ATTACK_FRAMES);
        curve(&[(0.0, rest), (7.0, coiled), (landed + 1.0, out), (held - 1.0, out), (21.0, back), (end, rest)], frame)
    };
    let position =
        DVec3::new(key(0.0, -0.03, 0.04, 0.01), key(HIP_HEIGHT, 0.91, 0.9, 0.93), key(0.0, -0.06, 0.1, 0.02));
    let hips = yaw(key(0.0, -18.0, 20.0, 4.0)) * pitch(key(0.0, 4.0, 8.0, 4.0));
    let chest = pitch(key(0.0, 4.0, 15.0, 7.0)) * yaw(key(0.0, -38.0, 38.0, 4.0));
    puppet.trunk(position, hips, chest, pitch(key(0.0, 6.0, 6.0, 3.0)));
    puppet.leg(Side::Left, standing(Side::Left, 0.0));
    puppet.leg(Side::Right, standing(Side::Right, key(0.0, 0.0, 32.0, 5.0)));

    let [forward, out, elbow] = HANGING;
    puppet.arm(Side::Left, key(forward, 55.0, 15.0, 25.0), key(out, 20.0, 10.0, 10.0), key(elbow, 90.0, 130.0, 105.0));
    puppet.arm(
        Side::Right,
        key(forward, -15.0, 100.0, 25.0),
        key(out, 22.0, 47.0, 14.0),
        key(elbow, 125.0, 6.0, 110.0),
    );
    for side in Side::BOTH {
        puppet.grip(side, key(RELAXED, 1.0, 1.0, 1.0));
    }
}

/// Struck in the chest: recoil, buckle, sit down hard and fall back.
pub(super) fn die(puppet: &mut Puppet, frame: f64) {
    const FRAMES: [f64; 8] = [0.0, 5.0, 14.0, 22.0, 27.0, 33.0, 38.0, DIE_FRAMES as f64];
    let key = |values: [f64; 8]| curve(&std::array::from_fn::<_, 8, _>(|at| (FRAMES[at], values[at])), frame);
    let height = key([HIP_HEIGHT, 0.95, 0.8, 0.44, 0.15, 0.125, 0.12, 0.12]);
    let position = DVec3::new(0.0, height, key([0.0, -0.06, -0.17, -0.38, -0.52, -0.58, -0.59, -0.59]));
    let hips = pitch(key([0.0, -6.0, 8.0, -5.0, -42.0, -86.0, -88.0, -88.0]));
    let chest = pitch(key([0.0, -22.0, 26.0, 24.0, -12.0, -90.0, -84.0, -90.0]));
    let nod = pitch(key([0.0, -30.0, 38.0, 40.0, 14.0, -68.0, -92.0, -95.0]));
    puppet.trunk(position, hips, chest, nod * yaw(key([0.0, 0.0, 0.0, 0.0, 0.0, 5.0, 20.0, 40.0])));

    for (side, slide, spread) in [(Side::Left, 0.27, 48.0), (Side::Right, 0.35, 30.0)] {
        // The feet stay planted until the body is down, and are then thrown out.
        let thrown = key([0.0, 0.0, 0.0, 0.0, 0.0, 0.6, 0.95, 1.0]);
        let mut foot = standing(side, key([0.0, 0.0, 0.0, 0.0, -12.0, -45.0, -55.0, -58.0]));
        let kick = key([0.0, 0.0, 0.0, 0.0, 0.0, 0.14, 0.0, 0.0]);
        foot.ankle += side.point([0.06 * thrown, kick, slide * thrown]);
        puppet.leg(side, foot);

        let forward = key([HANGING[0], 28.0, 30.0, 45.0, 50.0, 30.0, -10.0, -12.0]);
        let out = key([HANGING[1], 28.0, 12.0, 18.0, 28.0, spread, spread, spread]);
        puppet.arm(side, forward, out, key([HANGING[2], 50.0, 75.0, 50.0, 35.0, 35.0, 25.0, 10.0]));
        puppet.grip(side, key([RELAXED, 0.0, 0.5, 0.3, 0.2, 0.1, 0.3, 0.35]));
    }
}
