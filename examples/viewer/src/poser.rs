//! Poses on the GPU: the models go up once, requests go up in every frame, and a compute pass writes the palettes.

use crate::Result;
use std::ops::Range;
use throng::{Batch, Crowd, Out, PoseKind, gpu};
use wgpu::{BufferUsages as Usage, util::DeviceExt};

pub struct Poser {
    device: wgpu::Device,
    queue: wgpu::Queue,
    pipeline: wgpu::ComputePipeline,
    models: gpu::Models,
    pub plan: gpu::Plan,
    model_buffer: wgpu::Buffer,
    request_buffer: wgpu::Buffer,
    plan_buffer: wgpu::Buffer,
}

impl Poser {
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue, models: gpu::Models, kind: PoseKind) -> Poser {
        let plan = gpu::Plan::new(kind);
        let source = wgpu::ShaderSource::Wgsl(gpu::SHADER.into());
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: None,
            module: &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }),
            entry_point: Some(plan.entry_point()),
            compilation_options: Default::default(),
            cache: None,
        });
        let descriptor =
            wgpu::util::BufferInitDescriptor { label: None, contents: models.bytes(), usage: Usage::STORAGE };
        Poser {
            model_buffer: device.create_buffer_init(&descriptor),
            request_buffer: storage(device, 0),
            plan_buffer: storage(device, 0),
            device: device.clone(),
            queue: queue.clone(),
            pipeline,
            models,
            plan,
        }
    }

    /// Poses a `batch` of so many `players` into `output`, ahead of whatever is submitted next.
    pub fn pose(&mut self, crowd: &Crowd, batch: Batch, players: usize, output: &wgpu::Buffer) -> Result<()> {
        let Some(size) = wgpu::BufferSize::new((players * size_of::<gpu::Request>()) as u64) else { return Ok(()) };
        make_room(&self.device, &mut self.request_buffer, size.get());
        let mut staging = self.queue.write_buffer_with(&self.request_buffer, 0, size).ok_or("no staging memory")?;
        // SAFETY: `staging` owns this writable memory and outlives the call, and nothing else touches it meanwhile.
        let out = unsafe { Out::from_raw(staging.slice(..).as_raw_ptr()) };
        crowd.pose_requests(batch, &self.models, out, &mut self.plan)?;
        drop(staging);
        make_room(&self.device, &mut self.plan_buffer, self.plan.bytes().len() as u64);
        self.queue.write_buffer(&self.plan_buffer, 0, self.plan.bytes());

        let layout = &self.pipeline.get_bind_group_layout(0);
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&self.pipeline);
        for dispatch in self.plan.dispatches() {
            let entries = &[
                entry(0, &self.model_buffer, &(0..self.model_buffer.size())),
                entry(1, &self.request_buffer, &dispatch.requests),
                entry(2, &self.plan_buffer, &dispatch.plan),
                entry(3, output, &dispatch.output),
            ];
            let bindings = self.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries });
            pass.set_bind_group(0, &bindings, &[]);
            pass.dispatch_workgroups(dispatch.workgroups, 1, 1);
        }
        drop(pass);
        self.queue.submit([encoder.finish()]);
        Ok(())
    }
}

fn storage(device: &wgpu::Device, size: u64) -> wgpu::Buffer {
    let usage = Usage::STORAGE | Usage::COPY_DST;
    device.create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false })
}

fn make_room(device: &wgpu::Device, buffer: &mut wgpu::Buffer, size: u64) {
    if buffer.size() < size {
        *buffer = storage(device, size.next_power_of_two());
    }
}

fn entry<'a>(binding: u32, buffer: &'a wgpu::Buffer, bytes: &Range<u64>) -> wgpu::BindGroupEntry<'a> {
    let size = wgpu::BufferSize::new(bytes.end - bytes.start);
    let resource = wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer, offset: bytes.start, size });
    wgpu::BindGroupEntry { binding, resource }
}
