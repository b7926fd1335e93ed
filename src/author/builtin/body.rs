//! The humanoid's mesh: closed tubes, each a row of ellipses whose vertices follow one joint or two.

use super::{
    curve::wave,
    rig::{CHEST, FINGERS, HEAD, HIPS, Limb, NECK, SPINE, Side, UPPER_CHEST},
};
use glam::DVec3;

/// Triangles are anticlockwise seen from outside.
#[derive(Default)]
pub(super) struct Body {
    pub positions: Vec<DVec3>,
    /// The two joints that each vertex follows equally; often one joint twice.
    pub joints: Vec<[usize; 2]>,
    pub triangles: Vec<[u32; 3]>,
}

/// An ellipse: its centre, its radius along X and its other radius, and its joints.
type Ring = (DVec3, [f64; 2], [usize; 2]);

impl Body {
    pub fn new() -> Body {
        let mut body = Body::default();
        body.trunk();
        for side in Side::BOTH {
            body.leg(side);
            body.arm(side);
        }
        body
    }

    fn trunk(&mut self) {
        let ring = |y, z, width, depth, joints| (DVec3::new(0.0, y, z), [width, depth], joints);
        let rings = [
            ring(1.785, 0.008, 0.035, 0.042, [HEAD; 2]),
            ring(1.76, 0.008, 0.068, 0.08, [HEAD; 2]),
            ring(1.71, 0.01, 0.084, 0.1, [HEAD; 2]),
            ring(1.65, 0.014, 0.08, 0.097, [HEAD; 2]),
            ring(1.595, 0.024, 0.064, 0.08, [HEAD; 2]),
            ring(1.565, 0.024, 0.05, 0.064, [HEAD; 2]),
            ring(1.55, 0.0, 0.046, 0.048, [NECK, HEAD]),
            ring(1.505, -0.006, 0.054, 0.054, [UPPER_CHEST, NECK]),
            ring(1.47, -0.006, 0.135, 0.072, [UPPER_CHEST; 2]),
            ring(1.42, 0.0, 0.178, 0.098, [UPPER_CHEST; 2]),
            ring(1.33, 0.008, 0.166, 0.116, [CHEST, UPPER_CHEST]),
            ring(1.21, 0.006, 0.146, 0.103, [SPINE, CHEST]),
            ring(1.09, 0.004, 0.132, 0.092, [HIPS, SPINE]),
            ring(1.0, -0.004, 0.152, 0.102, [HIPS; 2]),
            ring(0.92, -0.01, 0.16, 0.106, [HIPS; 2]),
            ring(0.855, -0.006, 0.09, 0.07, [HIPS; 2]),
        ];
        self.tube(&rings, DVec3::Z, 12);
        // A nose, to show which way it looks.
        let nose = [ring(1.69, 0.1, 0.007, 0.008, [HEAD; 2]), ring(1.64, 0.11, 0.018, 0.022, [HEAD; 2])];
        self.tube(&nose, DVec3::Z, 4);
    }

    fn leg(&mut self, side: Side) {
        let [thigh, shin, foot, toe] = [Limb::Thigh, Limb::Shin, Limb::Foot, Limb::Toe].map(|limb| side.joint(limb));
        let ring = |y, z, width, other, joints| (side.point([0.09, y, z]), [width, other], joints);
        let rings = [
            ring(0.99, -0.004, 0.05, 0.07, [HIPS; 2]),
            ring(0.92, -0.004, 0.077, 0.094, [HIPS, thigh]),
            ring(0.8, 0.004, 0.08, 0.088, [thigh; 2]),
            ring(0.58, 0.004, 0.057, 0.062, [thigh; 2]),
            ring(0.5, 0.006, 0.051, 0.058, [thigh, shin]),
            ring(0.44, -0.002, 0.05, 0.054, [shin; 2]),
            ring(0.35, -0.012, 0.055, 0.061, [shin; 2]),
            ring(0.14, -0.004, 0.033, 0.037, [shin; 2]),
            ring(0.07, -0.004, 0.034, 0.042, [shin, foot]),
        ];
        self.tube(&rings, DVec3::Z, 8);
        // Each ring is as high as its radius, so the sole is on the ground.
        let sole = |z, width, radius, joints| ring(radius, z, width, radius, joints);
        let rings = [
            sole(-0.06, 0.028, 0.028, [foot; 2]),
            sole(-0.03, 0.038, 0.05, [foot; 2]),
            sole(0.04, 0.042, 0.047, [foot; 2]),
            sole(0.14, 0.05, 0.025, [foot, toe]),
            sole(0.185, 0.044, 0.019, [toe; 2]),
            sole(0.21, 0.026, 0.012, [toe; 2]),
        ];
        self.tube(&rings, DVec3::Y, 8);
    }

    fn arm(&mut self, side: Side) {
        let [shoulder, upper, fore, hand] =
            [Limb::Shoulder, Limb::UpperArm, Limb::Forearm, Limb::Hand].map(|limb| side.joint(limb));
        let ring = |x, y, width, depth, joints| (side.point([x, y, 0.0]), [width, depth], joints);
        let rings = [
            ring(0.155, 1.468, 0.045, 0.04, [shoulder; 2]),
            ring(0.186, 1.435, 0.06, 0.06, [shoulder, upper]),
            ring(0.2, 1.36, 0.05, 0.055, [upper; 2]),
            ring(0.2, 1.19, 0.038, 0.042, [upper; 2]),
            ring(0.2, 1.14, 0.037, 0.042, [upper, fore]),
            ring(0.2, 1.07, 0.04, 0.042, [fore; 2]),
            ring(0.2, 0.89, 0.022, 0.028, [fore, hand]),
            ring(0.2, 0.85, 0.02, 0.046, [hand; 2]),
            ring(0.2, 0.797, 0.016, 0.046, [hand; 2]),
        ];
        self.tube(&rings, DVec3::Z, 8);
        for (finger, (_, knuckle, length)) in FINGERS.into_iter().enumerate() {
            let [first, second, third] = [0, 1, 2].map(|bone| side.knuckle(finger, bone));
            let joints = [[hand, first], [first, second], [second, third], [third; 2]];
            let centre = |at: usize| side.point(knuckle) - DVec3::Y * length * at as f64;
            let rings = [0, 1, 2, 3].map(|at| (centre(at), [0.013 - 0.001 * at as f64; 2], joints[at]));
            self.tube(&rings, DVec3::Z, 4);
        }
    }

    /// The rings lie in the plane of X and `across`, and follow one another along X × `across`.
    fn tube(&mut self, rings: &[Ring], across: DVec3, sides: u32) {
        let start = self.positions.len() as u32;
        for &(centre, [width, other], joints) in rings {
            for corner in 0..sides {
                let turn = f64::from(corner) / f64::from(sides);
                self.positions.push(centre + DVec3::X * width * wave(turn) + across * other * wave(turn - 0.25));
                self.joints.push(joints);
            }
        }
        let last = rings.len() as u32 - 1;
        let vertex = |ring: u32, corner: u32| start + ring * sides + corner % sides;
        for ring in 0..last {
            for corner in 0..sides {
                let [a, b] = [vertex(ring, corner), vertex(ring, corner + 1)];
                self.triangles.extend([[a, b, b + sides], [a, b + sides, a + sides]]);
            }
        }
        for corner in 1..sides - 1 {
            self.triangles.push([0, corner + 1, corner].map(|corner| vertex(0, corner)));
            self.triangles.push([0, corner, corner + 1].map(|corner| vertex(last, corner)));
        }
    }
}
