//! `StandardMaterial`, with a vertex shader that skins from the crowd's palettes.

use super::buffers::Buffers;
use crate::draw::{Bodies, JOINTS, PartOf, Surface, WEIGHTS};
use bevy::{
    gltf::GltfMaterial,
    mesh::MeshVertexBufferLayoutRef,
    pbr::{
        ExtendedMaterial, MaterialExtension, MaterialExtensionKey, MaterialExtensionPipeline,
        gltf::standard_material_from_gltf_material,
    },
    prelude::*,
    render::{
        render_resource::{AsBindGroup, RenderPipelineDescriptor, SpecializedMeshPipelineError},
        storage::ShaderBuffer,
    },
    shader::ShaderRef,
};
use std::collections::HashMap;

const SHADER: &str = "embedded://bevy_throng/render/skin.wesl";

/// What characters are drawn with. Its `base` is the model's own `StandardMaterial`, which a game may edit.
pub type CrowdMaterial = ExtendedMaterial<StandardMaterial, Skinning>;

/// The part of a [`CrowdMaterial`] that skins.
#[derive(Asset, AsBindGroup, TypePath, Clone, Debug)]
pub struct Skinning {
    #[storage(100, read_only, visibility(vertex))]
    instances: Handle<ShaderBuffer>,
    #[storage(101, read_only, visibility(vertex))]
    even_palettes: Handle<ShaderBuffer>,
    #[storage(102, read_only, visibility(vertex))]
    odd_palettes: Handle<ShaderBuffer>,
}

impl MaterialExtension for Skinning {
    fn vertex_shader() -> ShaderRef {
        SHADER.into()
    }

    fn prepass_vertex_shader() -> ShaderRef {
        SHADER.into()
    }

    fn deferred_vertex_shader() -> ShaderRef {
        SHADER.into()
    }

    fn specialize(
        _: &MaterialExtensionPipeline,
        descriptor: &mut RenderPipelineDescriptor,
        layout: &MeshVertexBufferLayoutRef,
        _: MaterialExtensionKey<Self>,
    ) -> Result<(), SpecializedMeshPipelineError> {
        let skin = layout.0.get_layout(&[JOINTS.at_shader_location(10), WEIGHTS.at_shader_location(11)])?;
        descriptor.vertex.buffers[0].attributes.extend(skin.attributes);
        Ok(())
    }
}

/// A material serves one part of one body, for the characters in one page.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Key {
    body: u64,
    part: usize,
    page: usize,
}

pub(super) fn assign(
    mut commands: Commands,
    (bodies, buffers): (Res<Bodies>, Res<Buffers>),
    parts: Query<(Entity, &PartOf), Without<MeshMaterial3d<CrowdMaterial>>>,
    gltf_materials: Option<Res<Assets<GltfMaterial>>>,
    mut materials: ResMut<Assets<CrowdMaterial>>,
    mut made: Local<HashMap<Key, Handle<CrowdMaterial>>>,
) {
    if bodies.is_changed() {
        made.retain(|key, _| bodies.contains(key.body));
    }
    for (entity, &PartOf { model, part, page }) in &parts {
        let Some(body) = bodies.of(model) else { continue };
        let material = made.entry(Key { body: body.id, part, page }).or_insert_with(|| {
            let base = match &body.parts[part].surface {
                Surface::Gltf(handle) => {
                    let own = handle.as_ref().and_then(|handle| gltf_materials.as_ref()?.get(handle));
                    standard_material_from_gltf_material(own.unwrap_or(&GltfMaterial::default()))
                }
                Surface::Plain => StandardMaterial { perceptual_roughness: 0.8, ..default() },
            };
            let [even_palettes, odd_palettes] = buffers.pages[page].clone();
            let extension = Skinning { instances: buffers.instances.clone(), even_palettes, odd_palettes };
            materials.add(CrowdMaterial { base, extension })
        });
        commands.entity(entity).try_insert(MeshMaterial3d(material.clone()));
    }
}

pub(super) fn remove(gone: On<Discard<PartOf>>, mut commands: Commands) {
    commands.entity(gone.entity).try_remove::<MeshMaterial3d<CrowdMaterial>>();
}
