//! The crowd, and what the GPU needs to know of it each frame.
//!
//! The shader sees one long list of palettes: the baked table's frames, then one for each near character. A far
//! character points at two baked frames, and a near one at its own palette. The close characters, which are the
//! nearest of the near, look at the camera, so the CPU writes their palettes. Either it or the GPU writes the others.

use crate::{
    Result,
    director::Director,
    mesh::{self, Vertex},
};
use bytemuck::{Pod, Zeroable};
use throng::{
    BakedPose, BakedTable, Crowd, EventQueue, Library, Mat3x4, Player, Transform,
    adjust::{Adjustment, Gaze, Look},
    author::ModelSource,
    glam::{Quat, Vec3},
};

/// Metres between characters. Every model is scaled to fit.
const SPACING: f32 = 2.0;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Instance {
    /// From model space to world space.
    pub placement: Mat3x4,
    pose: BakedPose,
    tint: Vec3,
}

pub struct Scene {
    pub vertices: Vec<Vertex>,
    pub indices: Vec<u32>,
    pub table: BakedTable,
    pub crowd: Crowd,
    /// The close ones first, and then the other near ones.
    pub characters: Vec<(Player, Instance)>,
    pub close: usize,
    pub near: usize,
    /// The same, split as `throng` and the GPU take them.
    pub players: Vec<Player>,
    pub instances: Vec<Instance>,
    far_poses: Vec<BakedPose>,
    /// One for each close character.
    looks: Vec<Look>,
    director: Director,
    events: EventQueue,
}

impl Scene {
    pub fn new(mut source: ModelSource, count: usize, near: usize, close: usize, clip: Option<&str>) -> Result<Scene> {
        if source.meshes.is_empty() {
            mesh::add_bones(&mut source);
        }
        // Swords and helmets get into the palettes and the baked table.
        source.skin_attachments = true;
        let model = source.build()?;
        let (vertices, indices) = mesh::merge(&source, model.skeleton());
        let table = BakedTable::new(&model, 30.0)?;
        let mut director = Director::new(&model, clip)?;
        if indices.is_empty() {
            return Err(format!("model {:?} has no triangles to draw", model.name()).into());
        }

        // The table's first frame is the rest pose.
        let at_rest = vertices.iter().map(|it| table.matrices()[it.joints[0] as usize].transform_point(it.position));
        let (low, high) = at_rest.fold((Vec3::MAX, Vec3::MIN), |(low, high), it| (low.min(it), high.max(it)));
        let scale = 0.9 * SPACING / (high - low).max_element().max(1e-6);

        // Only a humanoid has a head to turn.
        let head = model.skeleton().humanoid().and_then(|humanoid| humanoid.head());
        let close = if head.is_some() { close } else { 0 };
        let mut crowd = Crowd::new(&Library::from(model));
        let (mut characters, mut random) = (Vec::new(), fastrand::Rng::with_seed(1));
        let side = (count as f32).sqrt().ceil() as usize;
        for index in 0..count {
            let [x, z] = [index % side, index / side].map(|place| (place as f32 - (side - 1) as f32 / 2.0) * SPACING);
            let placement = Transform {
                translation: Vec3::new(x + random.f32() - 0.5, -low.y * scale, z + random.f32() - 0.5),
                rotation: Quat::from_rotation_y(random.f32() * 2.0 - 1.0),
                scale: Vec3::splat(scale),
            };
            let tint = Vec3::from([(); 3].map(|()| 0.3 + 0.7 * random.f32()));
            let instance = Instance { placement: placement.into(), pose: BakedPose::default(), tint };
            characters.push((director.spawn(&mut crowd)?, instance));
        }
        let near = near.min(count);
        Ok(Scene {
            players: Vec::new(),
            instances: Vec::new(),
            far_poses: vec![BakedPose::default(); count - near],
            looks: Vec::new(),
            events: EventQueue::new(),
            close: close.min(near),
            near,
            vertices,
            indices,
            table,
            crowd,
            characters,
            director,
        })
    }

    /// Steers and steps the crowd, picks the characters nearest to `eye`, and points each instance at its palettes.
    pub fn update(&mut self, seconds: f32, eye: Vec3) -> Result<()> {
        self.director.direct(&mut self.crowd, seconds)?;
        self.crowd.step(seconds, &mut self.events)?;
        let distance = |it: &Instance| it.placement.translation().distance_squared(eye);
        for (nearest, among) in [(self.near, self.characters.len()), (self.close, self.near)] {
            if nearest < among {
                self.characters[..among]
                    .select_nth_unstable_by(nearest, |a, b| distance(&a.1).total_cmp(&distance(&b.1)));
            }
        }
        self.players.clear();
        self.players.extend(self.characters.iter().map(|(player, _)| player));
        self.crowd.baked(&self.players[self.near..], &self.table, &mut self.far_poses)?;
        let look = |(_, it): &(Player, Instance)| Look::at(it.placement.to_affine().inverse().transform_point3(eye));
        self.looks.clear();
        self.looks.extend(self.characters[..self.close].iter().map(look));

        let live = |index| BakedPose { frames: [(self.table.frame_count() + index) as u32; 2], fraction: 0.0 };
        let poses = (0..self.near).map(live).chain(self.far_poses.iter().copied());
        self.instances.clear();
        self.instances.extend(self.characters.iter().zip(poses).map(|(&(_, it), pose)| Instance { pose, ..it }));
        Ok(())
    }

    /// What turns the close characters' heads.
    pub fn adjustments(&self) -> [Adjustment<'_>; 1] {
        [Adjustment::look(Gaze::HEAD, &self.looks).only(&self.players[..self.close])]
    }

    /// A camera distance that shows the crowd well.
    pub fn view_distance(&self) -> f32 {
        ((self.characters.len() as f32).sqrt() * SPACING).clamp(4.0, 16.0)
    }
}
