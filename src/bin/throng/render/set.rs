//! What stays the same from shot to shot (the camera, the floor and where each actor stands), and drawing one shot.

use super::stage::{LINGER, Stage};
use crate::{
    draw::{
        camera::{Camera, bounds},
        canvas::{Canvas, Color, EVENT_COLORS, FAINT, PAPER, mix},
        raster::Raster,
    },
    report::Outcome,
};
use throng::{
    Ticks,
    glam::{Mat3, Vec2, Vec3, Vec3Swizzles},
};

/// The outer radius of an event's ring, as a share of an actor's size.
const RING: f32 = 0.24;

/// Where the camera is, in degrees, and how large a shot is, in pixels.
pub struct View {
    pub turn: f32,
    pub tilt: f32,
    pub zoom: f32,
    pub size: [usize; 2],
}

pub struct Set {
    camera: Camera,
    size: [usize; 2],
    places: Vec<Vec3>,
    /// The point of the floor under the middle of an actor that stands at the origin.
    middle: Vec3,
    /// The largest side of the box round an actor.
    scale: f32,
    /// A lone actor's floor has tiles of this size, which slide by its root motion: a planted foot stays on its tile.
    tile: Option<f32>,
    /// The names of the model's events, in the order of their colours.
    events: Vec<String>,
}

impl Set {
    /// Rehearses `steps` to find out how much room the actors need.
    pub fn new(mut stage: Stage, steps: &[Ticks], view: &View, seed: u64) -> Outcome<Set> {
        let mut outline = Outline::default();
        for &step in steps {
            stage.step(step)?;
            for actor in &stage.actors {
                stage.parts(actor)?.iter().flat_map(|part| &part.positions).for_each(|&point| outline.add(point));
            }
        }
        let [least, most] = bounds(outline.points());
        let scale = Some((most - least).max_element()).filter(|scale| *scale > 0.0).unwrap_or(1.0);
        // Toes that dip a little don't lower the floor, but a model that is centred on its origin does.
        let level = if least.y < -0.1 * scale || least.y > scale { least.y } else { 0.0 };
        let middle = least.midpoint(most).with_y(level);

        let spacing = (0.7 * (most - least).xz().max_element()).max(0.6 * scale);
        let places = places(stage.actors.len(), spacing, view, seed);
        let rim = [Vec3::X, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Z].map(|out| middle + out * RING * scale);
        let own = || outline.points().chain(rim);
        let points: Vec<Vec3> = places.iter().flat_map(|&place| own().map(move |point| place + point)).collect();
        let size = Vec2::from_array(view.size.map(|pixels| pixels as f32));
        let camera = Camera::framing(&points, view.turn, view.tilt, view.zoom, size);

        let mut tile = None;
        if let [actor] = stage.actors[..] {
            // A whole number of pairs of tiles in a lap, so that a looping picture has no jump.
            let lap = actor.travel.xz().abs().max_element();
            let pairs = (2.5 * lap / scale).round();
            tile = Some(if pairs >= 1.0 { lap / pairs / 2.0 } else { scale / 5.0 });
        }
        let mut events: Vec<String> = Vec::new();
        for event in stage.model.clips().flat_map(|clip| clip.events()) {
            if events.len() < EVENT_COLORS.len() - 1 && !events.iter().any(|name| name == event.name()) {
                events.push(event.name().into());
            }
        }
        Ok(Set { camera, size: view.size, places, middle, scale, tile, events })
    }

    /// The model's first few events have a colour each, and the rest share one.
    pub fn event_color(&self, name: &str) -> Color {
        EVENT_COLORS[self.events.iter().position(|other| other == name).unwrap_or(self.events.len())]
    }

    pub fn shoot(&self, stage: &Stage) -> Outcome<Canvas> {
        let mut raster = Raster::new(&self.camera, self.size, self.middle.y);
        if let Some(tile) = self.tile {
            raster.floor(|point| {
                let square = ((point + stage.actors[0].travel).xz() / tile).floor();
                let near = (2.2 - 3.0 * point.distance(self.middle) / self.scale).clamp(0.0, 1.0);
                mix(PAPER, FAINT, near * if square.element_sum() % 2.0 == 0.0 { 0.55 } else { 0.2 })
            });
        }
        for flash in &stage.flashes {
            let (radius, width) = match flash.age.map(|age| (age / LINGER).min(0.8) as f32) {
                Some(spread) => (RING * (0.6 + 0.5 * spread), 0.028 * (1.0 - spread)),
                None => (RING, 0.04),
            };
            let radii = [(radius - width) * self.scale, radius * self.scale];
            raster.ring(self.places[flash.actor] + self.middle, radii, self.event_color(&flash.name));
        }
        for (index, (actor, &place)) in stage.actors.iter().zip(&self.places).enumerate() {
            for mut part in stage.parts(actor)? {
                part.positions.iter_mut().for_each(|position| *position += place);
                raster.mesh(&part.positions, &part.triangles, part.paint.color(index));
            }
        }
        Ok(raster.finish())
    }
}

/// Ragged rows across the camera's view, about as wide and deep as fills a shot.
fn places(count: usize, spacing: f32, view: &View, seed: u64) -> Vec<Vec3> {
    let aspect = view.size[0] as f32 / view.size[1] as f32;
    let width = (count as f32 * aspect * view.tilt.to_radians().sin().abs()).sqrt() + 0.6 * aspect;
    let rows = count.div_ceil(width.ceil() as usize);
    let columns = count.div_ceil(rows);
    let turn = Mat3::from_rotation_y(view.turn.to_radians());
    let mut random = fastrand::Rng::with_seed(seed);
    let mut jitter = || if count > 1 { 0.4 * (random.f32() - 0.5) } else { 0.0 };
    let place = |index: usize| {
        let row = index / columns;
        let column = index % columns;
        turn * Vec3::new(column as f32 + 0.5 * (row % 2) as f32 + jitter(), 0.0, jitter() - row as f32) * spacing
    };
    (0..count).map(place).collect()
}

/// The farthest points seen in each direction from a cube's centre to its faces, edges and corners: a closer fit than a
/// box, in constant space.
#[derive(Default)]
struct Outline([Option<(f32, Vec3)>; 27]);

impl Outline {
    fn add(&mut self, point: Vec3) {
        for (at, best) in self.0.iter_mut().enumerate() {
            let reach = point.dot(Vec3::new((at % 3) as f32, (at / 3 % 3) as f32, (at / 9) as f32) - 1.0);
            if reach.is_finite() && best.is_none_or(|(farthest, _)| reach > farthest) {
                *best = Some((reach, point));
            }
        }
    }

    fn points(&self) -> impl Iterator<Item = Vec3> {
        self.0.iter().flatten().map(|&(_, point)| point)
    }
}
