//! A crowd on a bumpy slope of 20°, with its feet on the ground and its heads turned to one point, drawn to a PNG.
//!
//! `cargo run --release --example hillside -- [PICTURE.png] [MODEL CLIP…]` takes any humanoid in place of the built-in one.

use std::{error::Error, fs::File};
use throng::{
    Batch, Crowd, JointRef, Mat3x4, Play,
    adjust::{Adjustment, Footing, Gaze, Ground, Legs, Look},
    author::{Binding, builtin},
    glam::{Affine3A, Quat, Vec3},
};

const PLAYERS: usize = 10;
const BEACON: Vec3 = Vec3::new(0.3, 2.9, 1.6);

/// The point of the terrain that is straight under or over `point`.
fn ground(point: Vec3) -> Vec3 {
    point.with_y(point.x * 20f32.to_radians().tan() + 0.05 * (point.x * 2.0).sin() * (point.z * 2.5).cos())
}

fn normal(point: Vec3) -> Vec3 {
    let along = |step: Vec3| ground(point + step * 0.01) - ground(point);
    along(Vec3::Z).cross(along(Vec3::X))
}

fn main() -> Result<(), Box<dyn Error>> {
    let args = Vec::from_iter(std::env::args().skip(1));
    let (source, clips) = match &args[..] {
        [_, model, clips @ ..] if !clips.is_empty() => (throng::import::read(model)?, clips.to_vec()),
        [] | [_] => (builtin::source(), vec!["Idle".into(), "Walk".into()]),
        _ => return Err("name at least one of the model's clips after it".into()),
    };
    let model = source.build()?;
    let skeleton = model.skeleton();

    let mut crowd = Crowd::from(&model);
    let mut players = Vec::new();
    let mut places = Vec::new();
    for number in 0..PLAYERS {
        let clip = model.clip(&clips[number % clips.len()])?;
        players.push(crowd.spawn(Play::looping(clip).phase(number as f32 * 0.37 % 1.0))?);
        let position = Vec3::new(number as f32 * 0.82 - 3.7, 0.0, [0.5, -1.1, -0.3][number % 3]);
        let heading = [0.2, 1.2, -0.3, -1.0, 0.0][number % 5] * if position.x < 0.0 { 1.0 } else { -0.5 };
        places.push(Affine3A::from_rotation_translation(Quat::from_rotation_y(heading), ground(position)));
    }

    // The clips say where each ankle is, and the game says what is under it. All goes in the player's model space.
    let mut ankles = [[Mat3x4::IDENTITY; PLAYERS]; 2];
    crowd.sockets(&players, JointRef::LEFT_FOOT, &mut ankles[0])?;
    crowd.sockets(&players, JointRef::RIGHT_FOOT, &mut ankles[1])?;
    let mut footings = Vec::new();
    let mut looks = Vec::new();
    for (number, place) in places.iter().enumerate() {
        let to_model = place.inverse();
        let [left, right] = [0, 1].map(|side| {
            let under = ground(place.transform_point3(ankles[side][number].translation()));
            Ground::under_foot(to_model.transform_point3(under).y, to_model.transform_vector3(normal(under)))
        });
        footings.push(Footing::new(left, right));
        looks.push(Look::at(to_model.transform_point3(BEACON)));
    }
    let adjustments = [Adjustment::feet(Legs::HUMANOID, &footings), Adjustment::look(Gaze::HEAD, &looks)];
    let mut palettes = vec![Mat3x4::IDENTITY; PLAYERS * skeleton.palette_len()];
    crowd.skin(Batch::of(&players).adjusted(&adjustments), &mut palettes)?;

    // The rest stands in for a renderer.
    let mut picture = Picture::with_scenery();
    for (number, (place, palette)) in places.iter().zip(palettes.chunks(skeleton.palette_len())).enumerate() {
        let color = [[96.0, 148.0, 214.0], [226.0, 170.0, 98.0], [190.0, 130.0, 180.0]][number % 3];
        for mesh in &source.meshes {
            let Binding::Skin(skin) = mesh.binding else { continue };
            let palette = &palette[skeleton.palette_offset(skin)..];
            let skinned = |vertex: u32| {
                let position = mesh.positions[vertex as usize];
                let pull =
                    |&(joint, weight): &(u16, f32)| palette[usize::from(joint)].transform_point(position) * weight;
                place.transform_point3(mesh.influences_of(vertex as usize).iter().map(pull).sum())
            };
            for triangle in &mesh.triangles {
                picture.triangle(triangle.map(skinned), color.into());
            }
        }
    }
    let path = args.first().map_or("hillside.png", String::as_str);
    picture.save(path)?;
    println!("{path}: {PLAYERS} players on a slope, looking at {BEACON}");
    Ok(())
}

/// Flat-shaded triangles in a parallel view: a colour and a nearness for each sample.
struct Picture(Vec<(Vec3, f32)>);

impl Picture {
    /// In samples, of which a pixel has two each way.
    const WIDTH: usize = 2_400;
    const HEIGHT: usize = 1_440;
    const PER_METRE: f32 = 260.0;

    fn with_scenery() -> Picture {
        let mut picture = Picture(vec![(Vec3::splat(250.0), f32::MIN); Self::WIDTH * Self::HEIGHT]);
        for (x, z) in (-22..22).flat_map(|x| (-9..7).map(move |z| (x, z))) {
            let corners = [(x, z), (x + 1, z), (x + 1, z + 1), (x, z + 1)];
            let [a, b, c, d] = corners.map(|(x, z)| ground(Vec3::new(x as f32, 0.0, z as f32) * 0.2));
            let color = Vec3::new(176.0, 200.0, 160.0) - 12.0 * ((x + z) & 1) as f32;
            picture.triangle([a, b, c], color);
            picture.triangle([a, c, d], color);
        }
        for face in 0..8 {
            let corner = |axis: usize| BEACON + Vec3::AXES[axis] * [0.12, -0.12][face >> axis & 1];
            picture.triangle([0, 1, 2].map(corner), Vec3::new(235.0, 60.0, 50.0));
        }
        picture
    }

    fn triangle(&mut self, corners: [Vec3; 3], color: Vec3) {
        let [a, b, c] = corners.map(|corner| Quat::from_rotation_x(0.2) * (corner - Vec3::Y * 0.8) * Self::PER_METRE);
        let facing = (b - a).cross(c - a);
        let light = (facing.normalize_or_zero() * facing.z.signum()).dot(Vec3::new(-0.35, 0.7, 0.62));
        let middle = Vec3::new(Self::WIDTH as f32, Self::HEIGHT as f32, 0.0) / 2.0;
        let least = a.min(b).min(c) + middle;
        let most = (a.max(b).max(c) + middle + 1.0).min(middle * 2.0);
        for y in least.y as usize..most.y as usize {
            for x in least.x as usize..most.x as usize {
                let [p, q, r] =
                    [a, b, c].map(|corner| (corner + middle - Vec3::new(x as f32, y as f32, 0.0)).truncate());
                let weights = Vec3::new(q.perp_dot(r), r.perp_dot(p), p.perp_dot(q)) / facing.z;
                let nearness = weights.dot(Vec3::new(a.z, b.z, c.z));
                let sample = &mut self.0[(Self::HEIGHT - 1 - y) * Self::WIDTH + x];
                if weights.min_element() >= 0.0 && nearness > sample.1 {
                    *sample = (color * (0.62 + 0.45 * light), nearness);
                }
            }
        }
    }

    fn save(&self, path: &str) -> Result<(), Box<dyn Error>> {
        let mut pixels = Vec::new();
        for rows in self.0.chunks(2 * Self::WIDTH) {
            for x in (0..Self::WIDTH).step_by(2) {
                let sum: Vec3 = [0, 1, Self::WIDTH, Self::WIDTH + 1].iter().map(|offset| rows[x + offset].0).sum();
                pixels.extend((sum / 4.0).to_array().map(|part| part as u8));
            }
        }
        let mut encoder = png::Encoder::new(File::create(path)?, Self::WIDTH as u32 / 2, Self::HEIGHT as u32 / 2);
        encoder.set_color(png::ColorType::Rgb);
        Ok(encoder.write_header()?.write_image_data(&pixels)?)
    }
}
