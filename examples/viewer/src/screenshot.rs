//! One frame, drawn with no window and saved as a PNG.

use crate::{Poses, Result, camera::Camera, renderer::Renderer, scene::Scene};
use std::path::Path;

const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8UnormSrgb;
const WIDTH: u32 = 1280;
const HEIGHT: u32 = 720;

pub fn save(mut scene: Scene, poses: Poses, path: &Path) -> Result<()> {
    let mut renderer = headless(&scene, poses)?;
    let (camera, target) = (Camera::new(scene.view_distance()), renderer.texture(WIDTH, HEIGHT, FORMAT));
    // Long enough for some fades and gestures to be under way.
    for _ in 0..5 {
        scene.update(0.15, camera.eye())?;
    }
    renderer.upload(&scene, &camera, WIDTH as f32 / HEIGHT as f32)?;
    renderer.draw(&scene, &target);

    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, WIDTH, HEIGHT);
    encoder.set_color(png::ColorType::Rgba);
    encoder.write_header()?.write_image_data(&download(&renderer, &target)?)?;
    std::fs::write(path, file).map_err(|error| format!("{}: {error}", path.display()).into())
}

pub fn headless(scene: &Scene, poses: Poses) -> Result<Renderer> {
    Renderer::new(&adapter()?, FORMAT, scene, poses)
}

pub fn adapter() -> Result<wgpu::Adapter> {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    Ok(pollster::block_on(instance.request_adapter(&Default::default()))?)
}

/// A texture's bytes. Its rows must be a multiple of 256 bytes long.
pub fn download(Renderer { device, queue, .. }: &Renderer, texture: &wgpu::Texture) -> Result<Vec<u8>> {
    let row = texture.width() * texture.format().block_copy_size(None).ok_or("not a colour texture")?;
    let (size, usage) =
        (u64::from(row * texture.height()), wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ);
    let buffer = &device.create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false });
    let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(row), ..Default::default() };
    let mut encoder = device.create_command_encoder(&Default::default());
    encoder.copy_texture_to_buffer(
        texture.as_image_copy(),
        wgpu::TexelCopyBufferInfo { buffer, layout },
        texture.size(),
    );
    queue.submit([encoder.finish()]);
    // A failure to map shows when the range is asked for.
    buffer.map_async(wgpu::MapMode::Read, .., |_| ());
    device.poll(wgpu::PollType::wait_indefinitely())?;
    Ok(buffer.get_mapped_range(..)?.to_vec())
}
