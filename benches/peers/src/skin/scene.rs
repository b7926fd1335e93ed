//! Bevy's side of the skin case: an entity for each joint, and the systems from clocks to skinning matrices.

use super::clips::{self, JointStart};
use crate::{Result, cast::Part, engine::Engine};
use bevy_animation::AnimatedBy;
use bevy_app::{AnimationSystems, PostUpdate};
use bevy_ecs::prelude::*;
use bevy_math::{Affine3A, Mat4};
use bevy_transform::{components::GlobalTransform, systems::propagate_parent_transforms};
use throng::author::ModelSource;

/// A joint's place in the skin, and in the output.
#[derive(Component)]
struct Skinned {
    joint: u32,
    matrix: u32,
}

#[derive(Resource)]
struct Palettes {
    inverse_binds: Vec<Affine3A>,
    matrices: Vec<Mat4>,
}

/// Stands in for the renderer's `extract_skins`. It walks the joints' tables, which spares it a look-up for each.
fn write_palettes(joints: Query<(&GlobalTransform, &Skinned)>, mut palettes: ResMut<Palettes>) {
    let Palettes { inverse_binds, matrices } = &mut *palettes;
    joints.iter().for_each(|(global, skinned)| {
        matrices[skinned.matrix as usize] = (global.affine() * inverse_binds[skinned.joint as usize]).into();
    });
}

pub struct Scene(Engine);

impl Scene {
    pub fn new(source: &ModelSource, parts: &[Part]) -> Result<Scene> {
        let [skin] = &source.skins[..] else { return Err("the model must have exactly one skin".into()) };
        let inverse_binds = skin.inverse_binds.as_ref().ok_or("the skin must have inverse bind matrices")?;
        let inverse_binds =
            inverse_binds.iter().map(|bind| Affine3A::from_cols_array(&bind.to_affine().to_cols_array()));
        let parents = source.joints.iter().map(|joint| joint.parent.as_ref().map(clips::index).transpose());
        let parents = parents.collect::<Result<Vec<_>>>()?;
        let places: Vec<_> = (0..parents.len()).map(|joint| skin.joints.iter().position(|&of| of == joint)).collect();
        let order = depth_first(&parents);

        let converted = source.takes.iter().map(|take| clips::convert(source, take));
        let (clips, starts): (Vec<_>, Vec<_>) = converted.collect::<Result<_>>()?;
        let mut engine = Engine::new(clips);
        let matrices = vec![Mat4::NAN; parts.len() * skin.joints.len()];
        // Of `TransformPlugin`'s three systems, the other two serve trees that stand still and entities with no tree.
        engine
            .app
            .insert_resource(Palettes { inverse_binds: inverse_binds.collect(), matrices })
            .add_systems(PostUpdate, (propagate_parent_transforms, write_palettes).chain().after(AnimationSystems));

        let mut entities = vec![Entity::PLACEHOLDER; parents.len()];
        for (number, part) in parts.iter().enumerate() {
            let mut player = Some(engine.player(part));
            for &joint in &order {
                let JointStart { transform, target } = starts[part.clip][joint];
                let mut entity = engine.app.world_mut().spawn(transform);
                entities[joint] = entity.id();
                // The first root carries the player.
                if let Some(player) = player.take() {
                    entity.insert(player);
                }
                if let Some(parent) = parents[joint] {
                    entity.insert(ChildOf(entities[parent]));
                }
                if let Some(target) = target {
                    entity.insert((target, AnimatedBy(entities[order[0]])));
                }
                if let Some(place) = places[joint] {
                    entity.insert(Skinned { joint: place as u32, matrix: (number * skin.joints.len() + place) as u32 });
                }
            }
        }
        Ok(Scene(engine))
    }

    pub fn frame(&mut self) {
        self.0.frame();
    }

    pub fn inverse_binds(&self) -> &[Affine3A] {
        &self.0.app.world().resource::<Palettes>().inverse_binds
    }

    /// Each player's matrices in turn, in the skin's order.
    pub fn palettes(&self) -> &[Mat4] {
        &self.0.app.world().resource::<Palettes>().matrices
    }
}

/// The joints in the order in which Bevy propagates transforms, so that it reads memory forwards.
fn depth_first(parents: &[Option<usize>]) -> Vec<usize> {
    let children = |parent| (0..parents.len()).rev().filter(move |&joint| parents[joint] == parent);
    let (mut order, mut stack) = (Vec::new(), children(None).collect::<Vec<_>>());
    while let Some(joint) = stack.pop() {
        order.push(joint);
        stack.extend(children(Some(joint)));
    }
    order
}
