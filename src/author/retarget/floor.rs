//! Keeps a humanoid's head, back and soles out of the floor.
//!
//! A body is placed by its hips and ankles, at the scale of its legs. If its head or its feet are large for those legs, a
//! roll would then bury its head, and every step its toes.

use crate::author::{
    Binding, MeshSource, ModelSource,
    anatomy::{
        figure::Figure,
        global::{Global, degrees_between, swing},
        humanoid::Humanoid,
        neutral_pose,
        words::{LEFT, RIGHT},
    },
    math::{slerp, widen},
};
use glam::{DAffine3, DQuat, DVec3};

/// How far a sole may sink, as a share of the leg. Bodies of like build then keep the clip's feet exactly.
const SLACK: f64 = 0.02;

/// The outermost points of some parts of a body, each in the space of a joint.
struct Outline {
    points: Vec<(usize, DVec3)>,
    /// The height at which they meet the floor.
    floor: f64,
}

impl Outline {
    fn places(&self, globals: &[Global]) -> impl Iterator<Item = DVec3> {
        self.points.iter().map(|(joint, point)| globals[*joint].matrix.transform_point3(*point))
    }

    /// How far its lowest point is above the floor, in a pose.
    fn clearance(&self, globals: &[Global]) -> f64 {
        self.places(globals).map(|place| place.y).fold(f64::INFINITY, f64::min) - self.floor
    }
}

/// The parts of a humanoid that meet the floor.
pub(super) struct FloorContacts {
    trunk: Outline,
    soles: [Outline; 2],
    /// Each is `None` if the mesh has nothing on that foot.
    ankles: [Option<usize>; 2],
    leg: f64,
}

impl FloorContacts {
    pub fn new(model: &ModelSource, figure: &Figure, body: &Humanoid) -> FloorContacts {
        let trunk: Vec<usize> = body.spine.iter().chain(&body.neck).copied().chain(body.head).collect();
        let ankles = body.limbs.feet();
        let feet = [LEFT, RIGHT].map(|side| [ankles[side]].into_iter().chain(body.toes[side]).collect::<Vec<_>>());
        let mut vertices = vertices_on(model, figure, &[&trunk[..], &feet[LEFT], &feet[RIGHT]].concat(), body.head);
        // A robe or long hair is meant to reach the floor.
        let waist = figure.midpoint(body.limbs.thighs()).y;
        for &joint in &trunk {
            vertices[joint].retain(|point| figure.stance[joint].matrix.transform_point3(*point).y > waist);
        }
        let outline = |joints: &[usize], floor: f64| {
            let mut points = Vec::new();
            for &joint in joints {
                points.extend(outermost(&vertices[joint]).into_iter().chain([DVec3::ZERO]).map(|point| (joint, point)));
            }
            Outline { points, floor }
        };
        FloorContacts {
            trunk: outline(&trunk, neutral_pose::ground(figure, body)),
            soles: feet.each_ref().map(|foot| outline(foot, outline(foot, 0.0).clearance(&figure.stance))),
            ankles: ankles.map(|ankle| (!vertices[ankle].is_empty()).then_some(ankle)),
            leg: body.limbs.leg_length(figure),
        }
    }

    /// Forgets the points of joints that won't be posed.
    pub fn retain_posed(&mut self, is_posed: &[bool]) {
        for outline in [&mut self.trunk].into_iter().chain(&mut self.soles) {
            outline.points.retain(|(joint, _)| is_posed[*joint]);
        }
    }

    /// The least rise that leaves this body's head and back no further into the floor than the other's, to scale.
    pub fn min_rise(&self, ours: &[Global], other: &FloorContacts, theirs: &[Global]) -> f64 {
        other.trunk.clearance(theirs).min(0.0) * self.leg / other.leg - self.trunk.clearance(ours)
    }

    /// An ankle, and the turn about it in model space that tips its foot toward the level until its sole is no further
    /// into the floor than the other's. The leg stays as it is.
    pub fn tilt_foot(
        &self,
        side: usize,
        own: &Figure,
        ours: &[Global],
        other: &FloorContacts,
        theirs: &[Global],
    ) -> Option<(usize, DQuat)> {
        let ankle = self.ankles[side]?;
        let sole = &self.soles[side];
        let lowest =
            sole.floor + other.soles[side].clearance(theirs).min(0.0) * self.leg / other.leg - SLACK * self.leg;
        let pivot = ours[ankle].position();
        let is_clear = |turn: DQuat| sole.places(ours).all(|place| (pivot + turn * (place - pivot)).y >= lowest);
        if is_clear(DQuat::IDENTITY) {
            return None;
        }
        let up = ours[ankle].rotation * own.stance[ankle].rotation.conjugate() * DVec3::Y;
        let tipped = |share: f64| slerp(DQuat::IDENTITY, swing(up, DVec3::Y), share);
        let mut shares = 0.0..1.0_f64;
        for _ in 0..16 {
            let middle = shares.start.midpoint(shares.end);
            shares = if is_clear(tipped(middle)) { shares.start..middle } else { middle..shares.end };
        }
        // The foot of someone who kneels is upside down, and that of a swimmer is under the floor. Neither is to stand.
        let stands = ((130.0 - degrees_between(up, DVec3::Y)) / 40.0).clamp(0.0, 1.0);
        let is_above = (2.0 * (pivot.y - sole.floor) / (own.position(ankle).y - sole.floor).max(1e-9)).clamp(0.0, 1.0);
        Some((ankle, tipped(shares.end * stands * is_above)))
    }
}

/// For each of these joints, the vertices that mostly follow it, in its space. Of rigid meshes only those on the `head`
/// count: a helmet is hard, but a cape or a quiver would give way.
fn vertices_on(model: &ModelSource, figure: &Figure, joints: &[usize], head: Option<usize>) -> Vec<Vec<DVec3>> {
    let inverse_binds = figure.rig.inverse_binds(model);
    let rigid = |joint: usize, offset: DAffine3| (Some(joint) == head).then_some((joint, offset));
    let owner = |mesh: &MeshSource, vertex: usize| -> Option<(usize, DAffine3)> {
        match mesh.binding {
            Binding::Skin(skin) if figure.is_prop_skin[skin] => {
                rigid(model.skins[skin].joints[0], inverse_binds[skin][0])
            }
            Binding::Skin(skin) => {
                let entry = usize::from(mesh.influences_of(vertex).iter().find(|(_, weight)| *weight > 0.5)?.0);
                Some((figure.bone_of(model.skins[skin].joints[entry]), inverse_binds[skin][entry]))
            }
            Binding::Attachment(at) => rigid(model.attachments[at].joint, widen(&model.attachments[at].offset)),
        }
    };
    let mut vertices = vec![Vec::new(); figure.len()];
    for mesh in &model.meshes {
        for (vertex, position) in mesh.positions.iter().enumerate() {
            if let Some((joint, to_joint)) = owner(mesh, vertex).filter(|(joint, _)| joints.contains(joint)) {
                vertices[joint].push(to_joint.transform_point3(position.as_dvec3()));
            }
        }
    }
    vertices
}

/// The points that reach furthest toward a cube's faces, edges and corners.
fn outermost(points: &[DVec3]) -> Vec<DVec3> {
    let directions = (0..27).map(|at| DVec3::from([at % 3, at / 3 % 3, at / 9].map(f64::from)) - 1.0);
    let mut found = Vec::new();
    for direction in directions.filter(|direction| *direction != DVec3::ZERO) {
        let furthest = points.iter().map(|point| (point.dot(direction), point)).max_by(|a, b| a.0.total_cmp(&b.0));
        found.extend(furthest.map(|(_, point)| *point).filter(|point| !found.contains(point)));
    }
    found
}
