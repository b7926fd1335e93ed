//! The buffers that the vertex shader reads. They are assets, so that materials can bind them, but only their sizes are set
//! in the main world.

use crate::draw::{Instance, Pages};
use bevy::{prelude::*, render::storage::ShaderBuffer};
use throng::Mat3x4;

#[derive(Resource, Clone)]
pub(super) struct Buffers {
    pub instances: Handle<ShaderBuffer>,
    /// Each page's two buffers, which frames write in turn.
    pub pages: Vec<[Handle<ShaderBuffer>; 2]>,
}

impl FromWorld for Buffers {
    fn from_world(world: &mut World) -> Buffers {
        Buffers { instances: world.add_asset(ShaderBuffer::default()), pages: Vec::new() }
    }
}

pub(super) fn grow(pages: Res<Pages>, mut buffers: ResMut<Buffers>, mut assets: ResMut<Assets<ShaderBuffer>>) {
    if !pages.is_changed() {
        return;
    }
    for _ in buffers.pages.len()..pages.capacities().count() {
        buffers.pages.push([(); 2].map(|()| assets.add(ShaderBuffer::default())));
    }
    let mut resize = |buffer: &Handle<ShaderBuffer>, bytes: usize| {
        if assets.get(buffer).is_some_and(|old| old.buffer_size() != bytes as u64)
            && let Some(mut buffer) = assets.get_mut(buffer)
        {
            buffer.resize(bytes as u64);
        }
    };
    resize(&buffers.instances, pages.slots().next_power_of_two() * size_of::<Instance>());
    for (page, capacity) in buffers.pages.iter().zip(pages.capacities()) {
        for buffer in page {
            resize(buffer, capacity * size_of::<Mat3x4>());
        }
    }
}
