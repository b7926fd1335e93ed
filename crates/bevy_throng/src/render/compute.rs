//! Fills the palettes, before any camera or light draws.

use super::buffers::Buffers;
use crate::draw::{Frame, Pages, Poses};
use bevy::{
    core_pipeline::schedule::camera_driver,
    prelude::*,
    render::{
        MainWorld, RenderStartup,
        render_asset::RenderAssets,
        render_resource::{
            BindGroupEntries, BindGroupLayout, Buffer, BufferBinding, BufferDescriptor, BufferSize, BufferUsages,
            ComputePipeline, RawComputePipelineDescriptor, ShaderModuleDescriptor, ShaderSource,
        },
        renderer::{RenderContext, RenderDevice, RenderGraph, RenderGraphSystems, RenderQueue},
        storage::{GpuShaderBuffer, ShaderBuffer},
    },
};
use bytemuck::cast_slice;
use std::{ops::Range, sync::Arc};
use throng::{Mat3x4, gpu};

pub(super) fn build(render_app: &mut SubApp) {
    render_app
        .init_resource::<Extracted>()
        .add_systems(RenderStartup, make_poser)
        .add_systems(ExtractSchedule, extract)
        .add_systems(RenderGraph, pose.in_set(RenderGraphSystems::Render).before(camera_driver));
}

#[derive(Resource, Default)]
struct Extracted {
    frame: Frame,
    buffers: Option<Buffers>,
    page_len: usize,
}

fn extract(mut world: ResMut<MainWorld>, mut extracted: ResMut<Extracted>) {
    std::mem::swap(&mut world.resource_mut::<Poses>().frame, &mut extracted.frame);
    extracted.buffers = Some(world.resource::<Buffers>().clone());
    extracted.page_len = world.resource::<Pages>().page_len();
}

#[derive(Resource)]
struct Poser {
    pipeline: ComputePipeline,
    layout: BindGroupLayout,
    /// What `models` holds.
    model_bytes: Arc<[u8]>,
    models: Buffer,
    requests: Buffer,
    plan: Buffer,
}

/// The pipeline is made at once and not in Bevy's cache, so that no character is ever drawn before it can be posed.
fn make_poser(mut commands: Commands, device: Res<RenderDevice>) {
    let label = Some("throng poses");
    let source = ShaderSource::Wgsl(gpu::SHADER.into());
    let pipeline = device.create_compute_pipeline(&RawComputePipelineDescriptor {
        label,
        layout: None,
        module: &device.create_and_validate_shader_module(ShaderModuleDescriptor { label, source }),
        entry_point: Some(gpu::Plan::default().entry_point()),
        compilation_options: default(),
        cache: None,
    });
    let layout = pipeline.get_bind_group_layout(0).into();
    let [models, requests, plan] = [0; 3].map(|size| storage(&device, size));
    commands.insert_resource(Poser { pipeline, layout, model_bytes: Arc::default(), models, requests, plan });
}

fn pose(
    mut context: RenderContext,
    mut poser: ResMut<Poser>,
    extracted: Res<Extracted>,
    assets: Res<RenderAssets<GpuShaderBuffer>>,
    (device, queue): (Res<RenderDevice>, Res<RenderQueue>),
) {
    let Extracted { frame, buffers: Some(buffers), page_len } = &*extracted else { return };
    // Bevy may put off making a buffer, if the game limits its uploads in a frame.
    let holding = |buffer: &Handle<ShaderBuffer>, bytes: u64| {
        assets.get(buffer).map(|asset| &asset.buffer).filter(|buffer| buffer.size() >= bytes)
    };
    let write = |buffer: &Handle<ShaderBuffer>, start: usize, bytes: &[u8]| {
        if let Some(buffer) = holding(buffer, (start + bytes.len()) as u64) {
            queue.write_buffer(buffer, start as u64, bytes);
        }
    };
    write(&buffers.instances, 0, cast_slice(&frame.instances));
    for run in &frame.runs {
        let (page, start) = (run.offset as usize / page_len, run.offset as usize % page_len);
        let matrices = &frame.palettes[run.matrices.clone()];
        write(&buffers.pages[page][frame.parity], start * size_of::<Mat3x4>(), cast_slice(matrices));
    }
    if frame.plan.dispatches().is_empty() {
        return;
    }

    let upload = |buffer: &mut Buffer, bytes: &[u8]| {
        if buffer.size() < bytes.len() as u64 {
            *buffer = storage(&device, bytes.len().next_power_of_two());
        }
        queue.write_buffer(buffer, 0, bytes);
    };
    if !Arc::ptr_eq(&poser.model_bytes, &frame.models) {
        poser.model_bytes = frame.models.clone();
        upload(&mut poser.models, &frame.models);
    }
    upload(&mut poser.requests, cast_slice(&frame.requests));
    upload(&mut poser.plan, frame.plan.bytes());

    let mut pass = context.command_encoder().begin_compute_pass(&default());
    pass.set_pipeline(&poser.pipeline);
    for dispatch in frame.plan.dispatches() {
        let Some(output) = holding(&buffers.pages[dispatch.page][frame.parity], 1) else { continue };
        let entries = BindGroupEntries::sequential((
            binding(&poser.models, &(0..frame.models.len() as u64)),
            binding(&poser.requests, &dispatch.requests),
            binding(&poser.plan, &dispatch.plan),
            output.as_entire_buffer_binding(),
        ));
        pass.set_bind_group(0, &device.create_bind_group(None, &poser.layout, &entries), &[]);
        pass.dispatch_workgroups(dispatch.workgroups, 1, 1);
    }
}

fn storage(device: &RenderDevice, size: usize) -> Buffer {
    let usage = BufferUsages::STORAGE | BufferUsages::COPY_DST;
    device.create_buffer(&BufferDescriptor { label: None, size: size as u64, usage, mapped_at_creation: false })
}

fn binding<'a>(buffer: &'a Buffer, bytes: &Range<u64>) -> BufferBinding<'a> {
    BufferBinding { buffer, offset: bytes.start, size: BufferSize::new(bytes.end - bytes.start) }
}
