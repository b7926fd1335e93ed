//! Vertices skinned by the shader, against the same vertices skinned on the CPU from the source meshes.

use super::common;
use crate::{
    Poses,
    camera::Camera,
    renderer::{LAYOUTS, Renderer},
    scene::Scene,
    screenshot::{download, headless},
};
use throng::{
    Batch, Mat3x4,
    author::{AttachmentSource, Binding, MeshSource, ModelSource, builtin},
    glam::{Affine3A, Vec3},
};

const SIDE: u32 = 512;

/// Each character's world-space vertices in turn. The viewer's own `skin` runs in the vertex stage, on the viewer's own
/// buffers, and each result is drawn as a point on a pixel of its own.
fn shader_vertices(renderer: &Renderer, scene: &Scene, eye: Vec3) -> Vec<Vec3> {
    let (vertices, instances) = (scene.vertices.len() as u32, scene.instances.len() as u32);
    assert!(vertices * instances <= SIDE * SIDE);
    let probe = format!(
        "@vertex fn probe(v: Vertex, i: Instance, @builtin(vertex_index) n: u32, @builtin(instance_index) m: u32) -> Skinned {{
            var out = skin(v, i);
            let pixel = m * {vertices} + n;
            let at = (vec2f(vec2u(pixel % {SIDE}, pixel / {SIDE})) + 0.5) / {SIDE}.0;
            out.clip = vec4f(2.0 * at.x - 1.0, 1.0 - 2.0 * at.y, 0.5, 1.0);
            return out;
        }}
        @fragment fn record(in: Skinned) -> @location(0) vec4u {{ return bitcast<vec4u>(vec4f(in.from_eye, 1.0)); }}"
    );
    let (device, format) = (&renderer.device, wgpu::TextureFormat::Rgba32Uint);
    let source = wgpu::ShaderSource::Wgsl((include_str!("../shader.wgsl").to_owned() + &probe).into());
    let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
    let options = Default::default;
    let pipeline = device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: None,
        vertex: wgpu::VertexState {
            module,
            entry_point: Some("probe"),
            compilation_options: options(),
            buffers: &LAYOUTS,
        },
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: Some("record"),
            compilation_options: options(),
            targets: &[Some(format.into())],
        }),
        primitive: wgpu::PrimitiveState { topology: wgpu::PrimitiveTopology::PointList, ..Default::default() },
        depth_stencil: None,
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    });
    let target = renderer.texture(SIDE, SIDE, format);
    let view = &target.create_view(&Default::default());
    let color =
        wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops: Default::default() };
    let mut encoder = device.create_command_encoder(&Default::default());
    let mut pass = encoder
        .begin_render_pass(&wgpu::RenderPassDescriptor { color_attachments: &[Some(color)], ..Default::default() });
    pass.set_pipeline(&pipeline);
    pass.set_bind_group(0, &renderer.bindings(&pipeline), &[]);
    pass.set_vertex_buffer(0, renderer.vertices.slice(..));
    pass.set_vertex_buffer(1, renderer.instances.slice(..));
    pass.draw(0..vertices, 0..instances);
    drop(pass);
    renderer.queue.submit([encoder.finish()]);
    let bytes = download(renderer, &target).unwrap();
    let pixels = bytes.chunks(16).take((vertices * instances) as usize);
    pixels.map(|pixel| bytemuck::pod_read_unaligned::<Vec3>(&pixel[..12]) + eye).collect()
}

/// The same vertices from the joints' model-space matrices, so with no use of palettes or of the baked table.
fn cpu_vertices(source: &ModelSource, scene: &Scene) -> Vec<Vec3> {
    let model = source.build().unwrap();
    let skeleton = model.skeleton();
    let (mut joints, mut points) = (vec![Mat3x4::IDENTITY; skeleton.joints().len()], Vec::new());
    for (player, instance) in &scene.characters {
        scene.crowd.model_matrices(Batch::from(*player).adjusted(&scene.adjustments()), &mut joints).unwrap();
        for mesh in &source.meshes {
            for (vertex, &point) in mesh.positions.iter().enumerate() {
                let point = match mesh.binding {
                    Binding::Skin(skin) => {
                        let skin = &skeleton.skins()[skin];
                        let matrix = |at: usize| joints[usize::from(skin.joints()[at])] * skin.inverse_binds()[at];
                        let pulls = mesh.influences_of(vertex).iter();
                        pulls.map(|&(at, weight)| matrix(at.into()).transform_point(point) * weight).sum()
                    }
                    Binding::Attachment(attachment) => {
                        let attachment = &skeleton.attachments()[attachment];
                        (joints[attachment.joint()] * attachment.offset()).transform_point(point)
                    }
                    other => panic!("unknown binding {other:?}"),
                };
                points.push(instance.placement.transform_point(point));
            }
        }
    }
    points
}

fn compare(source: ModelSource, clip: &str) {
    // Five are posed live, on the GPU but for two humanoids that turn their heads. Seven come from the baked table.
    let mut scene = Scene::new(source.clone(), 12, 5, 2, Some(clip)).unwrap();
    let (mut renderer, mut camera) = (headless(&scene, Poses::Gpu).unwrap(), Camera::new(6.0));
    // In the second frame other characters are near.
    for _ in 0..2 {
        camera.orbit(600.0, 0.0);
        scene.update(0.21, camera.eye()).unwrap();
        renderer.upload(&scene, &camera, 1.0).unwrap();
        let (found, expected) = (shader_vertices(&renderer, &scene, camera.eye()), cpu_vertices(&source, &scene));
        assert_eq!(found.len(), expected.len());
        let errors: Vec<_> = found.iter().zip(&expected).map(|(found, expected)| found.distance(*expected)).collect();
        let (near, far) = errors.split_at(5 * scene.vertices.len());
        let [near, far] = [near, far].map(|errors| errors.iter().copied().max_by(f32::total_cmp).unwrap());
        println!("{}: live within {near:.1e} m, baked within {far:.1e} m", source.name);
        // Characters are 1.8 m long. Mixing two baked frames cuts the corner of a swinging limb's arc.
        assert!(near < 1e-4 && far < 2e-2, "{}: live {near} m, baked {far} m", source.name);
    }
}

#[test]
fn the_shader_skins_the_built_in_character_and_a_held_mesh_as_the_cpu_does() {
    let source = builtin::source();
    let hand = source.joints.iter().position(|joint| joint.name == "RightHand").unwrap();
    let blade = MeshSource::new("Blade", Binding::Attachment(0), Vec3::AXES.map(|it| it * 0.2).into(), vec![[0, 1, 2]]);
    let grip = AttachmentSource::new("Blade", hand).offset(Affine3A::from_translation(Vec3::Z * 0.1).into());
    compare(source.attachment(grip).mesh(blade), "Walk");
}

#[test]
fn the_shader_skins_corpus_models_as_the_cpu_does() {
    let Some(corpus) = common::corpus() else { return };
    for (file, clip) in [("fox/Fox.glb", "Walk"), ("kaykit-knight/Knight.glb", "Walking_A")] {
        let mut source = throng::import::read(corpus.join(file)).unwrap();
        source.takes.retain(|take| take.name == clip);
        compare(source, clip);
    }
}
