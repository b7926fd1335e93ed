//! A posed character as triangles: its meshes, skinned, or else its bones.

use super::{camera::bounds, canvas::Color};
use std::borrow::Cow;
use throng::{
    Crowd, Mat3x4, Player, Skeleton,
    author::{Binding, MeshSource},
    glam::Vec3,
};

const PLAYER_COLORS: [Color; 4] = [[96, 148, 214], [226, 170, 98], [112, 182, 164], [186, 130, 190]];
const PROP_COLOR: Color = [196, 198, 206];

/// What the crowd gives for one player.
struct Pose {
    joints: Vec<Mat3x4>,
    palette: Vec<Mat3x4>,
    morphs: Vec<f32>,
}

/// Triangles in model space.
pub struct Part<'a> {
    pub positions: Vec<Vec3>,
    pub triangles: Cow<'a, [[u32; 3]]>,
    pub paint: Paint,
}

pub enum Paint {
    /// The player's own colour. Textures are never decoded, so most meshes have no other.
    Player,
    /// A prop, which must stand out from whoever holds it.
    Prop,
    /// The material's colour, linear.
    Own([f32; 3]),
}

impl Paint {
    /// On a player who has the `index`th of the players' colours, which go round.
    pub fn color(&self, index: usize) -> Color {
        match self {
            Paint::Player => PLAYER_COLORS[index % PLAYER_COLORS.len()],
            Paint::Prop => PROP_COLOR,
            // Lifted from black, which would hide the shading.
            Paint::Own(linear) => linear.map(|part| (40.0 + 215.0 * part.powf(1.0 / 2.2)) as u8),
        }
    }
}

/// A player's parts, as it stands now. The meshes must be those that its skeleton was built from.
pub fn parts<'a>(
    crowd: &Crowd,
    player: Player,
    skeleton: &Skeleton,
    meshes: &'a [MeshSource],
) -> throng::Result<Vec<Part<'a>>> {
    let mut pose = Pose {
        joints: vec![Mat3x4::IDENTITY; skeleton.joints().len()],
        palette: vec![Mat3x4::IDENTITY; skeleton.palette_len()],
        morphs: vec![0.0; skeleton.morphs().len()],
    };
    crowd.model_matrices(player, &mut pose.joints)?;
    crowd.skin(player, &mut pose.palette)?;
    crowd.morph_weights(player, &mut pose.morphs)?;
    Ok(match meshes.iter().all(|mesh| mesh.triangles.is_empty()) {
        true => vec![bones(skeleton, &pose.joints)],
        false => meshes.iter().map(|mesh| posed(skeleton, mesh, &pose)).collect(),
    })
}

fn posed<'a>(skeleton: &Skeleton, mesh: &'a MeshSource, pose: &Pose) -> Part<'a> {
    let mut positions = mesh.positions.clone();
    for (morph, moves) in &mesh.morphs {
        positions.iter_mut().zip(moves).for_each(|(position, by)| *position += by * pose.morphs[*morph]);
    }
    let mut paint = Paint::Player;
    match mesh.binding {
        Binding::Skin(skin) => {
            let palette = &pose.palette[skeleton.palette_offset(skin)..];
            for (vertex, position) in positions.iter_mut().enumerate() {
                let pull =
                    |&(joint, weight): &(u16, f32)| palette[usize::from(joint)].transform_point(*position) * weight;
                *position = mesh.influences_of(vertex).iter().map(pull).sum();
            }
        }
        Binding::Attachment(attachment) => {
            let attachment = &skeleton.attachments()[attachment];
            let matrix = pose.joints[attachment.joint()] * attachment.offset();
            positions.iter_mut().for_each(|position| *position = matrix.transform_point(*position));
            if !skeleton.skins().is_empty() {
                paint = Paint::Prop;
            }
        }
        _ => {}
    }
    let [red, green, blue, _] = mesh.color;
    if red.min(green).min(blue) < 0.45 {
        paint = Paint::Own([red, green, blue]);
    }
    Part { positions, triangles: Cow::Borrowed(&mesh.triangles), paint }
}

/// An octahedron from each joint's parent to it, and a small one on each joint.
fn bones(skeleton: &Skeleton, joints: &[Mat3x4]) -> Part<'static> {
    let [least, most] = bounds(joints.iter().map(Mat3x4::translation));
    let size = Some(least.distance(most)).filter(|size| *size > 0.0).unwrap_or(1.0);
    let mut positions = Vec::new();
    let mut triangles = Vec::new();
    let mut octahedron = |from: Vec3, to: Vec3, waist: f32, radius: f32| {
        let Some(along) = (to - from).try_normalize() else { return };
        let (x, y) = along.any_orthonormal_pair();
        let girdle = [x, y, -x, -y, x].map(|out| from.lerp(to, waist) + out * radius);
        for edge in girdle.windows(2) {
            // Faces share no vertices, so they are shaded flat.
            for face in [[edge[1], edge[0], from], [edge[0], edge[1], to]] {
                triangles.push([0, 1, 2].map(|corner| positions.len() as u32 + corner));
                positions.extend(face);
            }
        }
    };
    for (joint, matrix) in skeleton.joints().iter().zip(joints) {
        let at = matrix.translation();
        let knob = 0.009 * size;
        octahedron(at - Vec3::Y * knob, at + Vec3::Y * knob, 0.5, knob);
        // A bone that is longer than any shin and ends near the floor only ties a body to a handle, such as its root.
        // It would look like a third leg.
        let is_tie = |from: &Vec3| {
            joints.len() > 12 && from.y.abs().min(at.y.abs()) < 0.1 * size && from.distance(at) > 0.3 * size
        };
        if let Some(from) = joint.parent().map(|parent| joints[parent].translation()).filter(|from| !is_tie(from)) {
            octahedron(from, at, 0.2, (0.12 * from.distance(at)).min(0.02 * size));
        }
    }
    Part { positions, triangles: Cow::Owned(triangles), paint: Paint::Player }
}
