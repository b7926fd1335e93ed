//! The GPU's side: buffers that are filled once, two that change every frame, and one draw.

use crate::{
    Poses, Result,
    camera::Camera,
    mesh::Vertex,
    poser::Poser,
    scene::{Instance, Scene},
};
use bytemuck::{Pod, Zeroable, bytes_of, cast_slice};
use throng::{
    Batch, Mat3x4, Out, PoseKind,
    glam::{Mat4, Vec3},
    gpu,
};
use wgpu::{BufferUsages as Usage, util::DeviceExt};

const DEPTH: wgpu::TextureFormat = wgpu::TextureFormat::Depth32Float;
const BACKGROUND: wgpu::Color = wgpu::Color { r: 0.03, g: 0.04, b: 0.06, a: 1.0 };

pub const LAYOUTS: [Option<wgpu::VertexBufferLayout>; 2] = [
    Some(wgpu::VertexBufferLayout {
        array_stride: size_of::<Vertex>() as u64,
        step_mode: wgpu::VertexStepMode::Vertex,
        attributes: &wgpu::vertex_attr_array![0 => Float32x3, 1 => Float32x3, 2 => Float32x3, 3 => Uint32x4, 4 => Float32x4],
    }),
    Some(wgpu::VertexBufferLayout {
        array_stride: size_of::<Instance>() as u64,
        step_mode: wgpu::VertexStepMode::Instance,
        attributes: &wgpu::vertex_attr_array![
            5 => Float32x4, 6 => Float32x4, 7 => Float32x4, 8 => Uint32x2, 9 => Float32, 10 => Float32x3
        ],
    }),
];

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Uniforms {
    world_to_clip: Mat4,
    eye: Vec3,
    palette_len: u32,
}

pub struct Renderer {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub vertices: wgpu::Buffer,
    pub instances: wgpu::Buffer,
    indices: wgpu::Buffer,
    uniforms: wgpu::Buffer,
    palettes: wgpu::Buffer,
    /// With where each of its characters' palettes starts, unless the CPU poses them all.
    poser: Option<(Poser, Vec<u32>)>,
    pipeline: wgpu::RenderPipeline,
    depth: Option<wgpu::Texture>,
}

impl Renderer {
    pub fn new(adapter: &wgpu::Adapter, format: wgpu::TextureFormat, scene: &Scene, poses: Poses) -> Result<Renderer> {
        let limits = adapter.limits();
        let palette_bytes =
            ((scene.table.frame_count() + scene.near) * scene.table.palette_len() * size_of::<Mat3x4>()) as u64;
        let most = limits.max_storage_buffer_binding_size.min(limits.max_buffer_size);
        if palette_bytes > most {
            return Err(
                format!("the palettes need {palette_bytes} bytes, but this GPU binds {most}; lower --near").into()
            );
        }
        let descriptor = wgpu::DeviceDescriptor { required_limits: limits, ..Default::default() };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor))?;

        let filled = |contents, usage| {
            device.create_buffer_init(&wgpu::util::BufferInitDescriptor { label: None, contents, usage })
        };
        let empty = |size, usage| {
            let usage = usage | Usage::COPY_DST;
            device.create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false })
        };
        let palettes = empty(palette_bytes, Usage::STORAGE);
        queue.write_buffer(&palettes, 0, cast_slice(scene.table.matrices()));
        let mut poser = None;
        if poses == Poses::Gpu {
            let offset = |index| ((scene.table.frame_count() + index) * scene.table.palette_len()) as u32;
            let models = gpu::Models::of(scene.crowd.models())?;
            let offsets = (scene.close..scene.near).map(offset).collect();
            poser = Some((Poser::new(&device, &queue, models, PoseKind::Skin), offsets));
        }

        let module = &device.create_shader_module(wgpu::include_wgsl!("shader.wgsl"));
        let pipeline = device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: None,
            layout: None,
            vertex: wgpu::VertexState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                buffers: &LAYOUTS,
            },
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                targets: &[Some(format.into())],
            }),
            depth_stencil: Some(wgpu::DepthStencilState {
                format: DEPTH,
                depth_write_enabled: Some(true),
                depth_compare: Some(wgpu::CompareFunction::Greater),
                stencil: Default::default(),
                bias: Default::default(),
            }),
            primitive: Default::default(),
            multisample: Default::default(),
            multiview_mask: None,
            cache: None,
        });
        Ok(Renderer {
            vertices: filled(cast_slice(&scene.vertices), Usage::VERTEX),
            indices: filled(cast_slice(&scene.indices), Usage::INDEX),
            instances: empty((scene.characters.len() * size_of::<Instance>()) as u64, Usage::VERTEX),
            uniforms: empty(size_of::<Uniforms>() as u64, Usage::UNIFORM),
            palettes,
            poser,
            pipeline,
            depth: None,
            device,
            queue,
        })
    }

    /// How many characters the GPU poses.
    pub fn posed_on_gpu(&self) -> usize {
        self.poser.as_ref().map_or(0, |(_, offsets)| offsets.len())
    }

    /// Sends this frame's camera, instances, palettes and pose requests.
    pub fn upload(&mut self, scene: &Scene, camera: &Camera, aspect: f32) -> Result<()> {
        let palette_len = scene.table.palette_len() as u32;
        let uniforms = Uniforms { world_to_clip: camera.matrix(aspect), eye: camera.eye(), palette_len };
        self.queue.write_buffer(&self.uniforms, 0, bytes_of(&uniforms));
        self.queue.write_buffer(&self.instances, 0, cast_slice(&scene.instances));

        // The CPU's characters are skinned straight into wgpu's staging memory, which lands behind the baked table.
        let (on_cpu, on_gpu) = scene.players[..scene.near].split_at(scene.near - self.posed_on_gpu());
        let start = size_of_val(scene.table.matrices()) as u64;
        if let Some(size) = wgpu::BufferSize::new((on_cpu.len() * palette_len as usize * size_of::<Mat3x4>()) as u64) {
            let mut staging = self.queue.write_buffer_with(&self.palettes, start, size).ok_or("no staging memory")?;
            // SAFETY: `staging` owns this writable memory and outlives the call, and nothing else touches it meanwhile.
            let out = unsafe { Out::from_raw(staging.slice(..).as_raw_ptr()) };
            scene.crowd.skin(Batch::of(on_cpu).adjusted(&scene.adjustments()), out)?;
        }
        // The GPU poses the other near ones, behind those.
        if let Some((poser, offsets)) = &mut self.poser {
            poser.pose(&scene.crowd, Batch::of(on_gpu).at(offsets), on_gpu.len(), &self.palettes)?;
        }
        Ok(())
    }

    pub fn bindings(&self, pipeline: &wgpu::RenderPipeline) -> wgpu::BindGroup {
        let entries = &[(0, &self.uniforms), (1, &self.palettes)]
            .map(|(binding, buffer)| wgpu::BindGroupEntry { binding, resource: buffer.as_entire_binding() });
        let layout = &pipeline.get_bind_group_layout(0);
        self.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries })
    }

    pub fn draw(&mut self, scene: &Scene, target: &wgpu::Texture) {
        let depth = self.depth.take().filter(|depth| depth.size() == target.size());
        let depth = depth.unwrap_or_else(|| self.texture(target.width(), target.height(), DEPTH));
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: &target.create_view(&Default::default()),
                depth_slice: None,
                resolve_target: None,
                ops: wgpu::Operations { load: wgpu::LoadOp::Clear(BACKGROUND), store: wgpu::StoreOp::Store },
            })],
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &depth.create_view(&Default::default()),
                depth_ops: Some(wgpu::Operations { load: wgpu::LoadOp::Clear(0.0), store: wgpu::StoreOp::Discard }),
                stencil_ops: None,
            }),
            ..Default::default()
        });
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.bindings(&self.pipeline), &[]);
        pass.set_vertex_buffer(0, self.vertices.slice(..));
        pass.set_vertex_buffer(1, self.instances.slice(..));
        pass.set_index_buffer(self.indices.slice(..), wgpu::IndexFormat::Uint32);
        pass.draw_indexed(0..scene.indices.len() as u32, 0, 0..scene.instances.len() as u32);
        drop(pass);
        self.queue.submit([encoder.finish()]);
        self.depth = Some(depth);
    }

    /// A texture to draw into.
    pub fn texture(&self, width: u32, height: u32, format: wgpu::TextureFormat) -> wgpu::Texture {
        self.device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC,
            view_formats: &[],
            texture_binding_view_dimension: None,
        })
    }
}
