//! The window: input, the frame loop, and timings in the title bar.

use crate::{Poses, Result, camera::Camera, renderer::Renderer, scene::Scene};
use std::{sync::Arc, time::Instant};
use wgpu::CurrentSurfaceTexture;
use winit::{
    application::ApplicationHandler,
    dpi::PhysicalPosition,
    event::{MouseButton, MouseScrollDelta, WindowEvent},
    event_loop::{ActiveEventLoop, EventLoop},
    keyboard::NamedKey,
    window::{Window, WindowId},
};

pub fn run(scene: Scene, poses: Poses) -> Result<()> {
    let camera = Camera::new(scene.view_distance());
    let mut app =
        App { scene, poses, camera, view: None, cursor: Default::default(), dragging: false, outcome: Ok(()) };
    EventLoop::new()?.run_app(&mut app)?;
    app.outcome
}

struct App {
    scene: Scene,
    poses: Poses,
    camera: Camera,
    view: Option<View>,
    cursor: PhysicalPosition<f64>,
    dragging: bool,
    outcome: Result<()>,
}

impl App {
    fn stop(&mut self, event_loop: &ActiveEventLoop, outcome: Result<()>) {
        self.outcome = outcome;
        self.view = None;
        event_loop.exit();
    }
}

impl ApplicationHandler for App {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        match View::new(event_loop, &self.scene, self.poses) {
            Ok(view) => self.view = Some(view),
            Err(error) => self.stop(event_loop, Err(error)),
        }
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        match event {
            WindowEvent::CloseRequested => self.stop(event_loop, Ok(())),
            WindowEvent::KeyboardInput { event, .. } if event.logical_key == NamedKey::Escape => {
                self.stop(event_loop, Ok(()))
            }
            WindowEvent::MouseInput { button: MouseButton::Left, state, .. } => self.dragging = state.is_pressed(),
            WindowEvent::MouseWheel { delta: MouseScrollDelta::LineDelta(_, lines), .. } => self.camera.zoom(lines),
            WindowEvent::MouseWheel { delta: MouseScrollDelta::PixelDelta(by), .. } => {
                self.camera.zoom(by.y as f32 / 40.0)
            }
            WindowEvent::CursorMoved { position, .. } => {
                let from = std::mem::replace(&mut self.cursor, position);
                if self.dragging {
                    self.camera.orbit((position.x - from.x) as f32, (position.y - from.y) as f32);
                }
            }
            WindowEvent::RedrawRequested => {
                if let Some(Err(error)) = self.view.as_mut().map(|view| view.frame(&mut self.scene, &self.camera)) {
                    self.stop(event_loop, Err(error));
                }
            }
            _ => {}
        }
    }
}

struct View {
    window: Arc<Window>,
    surface: wgpu::Surface<'static>,
    config: wgpu::SurfaceConfiguration,
    is_stale: bool,
    renderer: Renderer,
    last_frame: Instant,
    /// Since the title last changed: frames, and seconds in all, in the step and in posing.
    totals: [f32; 4],
}

impl View {
    fn new(event_loop: &ActiveEventLoop, scene: &Scene, poses: Poses) -> Result<View> {
        let window = Arc::new(event_loop.create_window(Window::default_attributes().with_title("throng"))?);
        let display = Box::new(event_loop.owned_display_handle());
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_with_display_handle_from_env(display));
        let surface = instance.create_surface(window.clone())?;
        let options = wgpu::RequestAdapterOptions { compatible_surface: Some(&surface), ..Default::default() };
        let adapter = pollster::block_on(instance.request_adapter(&options))?;
        let mut config = surface.get_default_config(&adapter, 0, 0).ok_or("the GPU can't draw to this window")?;
        config.present_mode = wgpu::PresentMode::AutoVsync;
        let renderer = Renderer::new(&adapter, config.format, scene, poses)?;
        Ok(View { window, surface, config, is_stale: true, renderer, last_frame: Instant::now(), totals: [0.0; 4] })
    }

    fn frame(&mut self, scene: &mut Scene, camera: &Camera) -> Result<()> {
        self.window.request_redraw();
        let size = self.window.inner_size();
        let (width, height) = (size.width.max(1), size.height.max(1));
        if self.is_stale || (width, height) != (self.config.width, self.config.height) {
            (self.config.width, self.config.height) = (width, height);
            self.surface.configure(&self.renderer.device, &self.config);
        }
        let current = self.surface.get_current_texture();
        self.is_stale = matches!(current, CurrentSurfaceTexture::Outdated | CurrentSurfaceTexture::Suboptimal(_));
        let target = match current {
            CurrentSurfaceTexture::Success(target) | CurrentSurfaceTexture::Suboptimal(target) => target,
            CurrentSurfaceTexture::Lost | CurrentSurfaceTexture::Validation => {
                return Err("the window's surface is lost".into());
            }
            _ => return Ok(()),
        };

        let start = Instant::now();
        let seconds = (start - std::mem::replace(&mut self.last_frame, start)).as_secs_f32();
        scene.update(seconds.min(1.0), camera.eye())?;
        let stepped = start.elapsed().as_secs_f32();
        self.renderer.upload(scene, camera, width as f32 / height as f32)?;
        let skinned = start.elapsed().as_secs_f32() - stepped;
        self.renderer.draw(scene, &target.texture);
        self.renderer.queue.present(target);

        self.totals.iter_mut().zip([1.0, seconds, stepped, skinned]).for_each(|(total, more)| *total += more);
        if self.totals[1] > 0.5 {
            let [frames, seconds @ ..] = std::mem::take(&mut self.totals);
            let [frame, step, skin] = seconds.map(|seconds| seconds * 1_000.0 / frames);
            let (near, far) = (scene.near, scene.characters.len() - scene.near);
            let on_gpu = self.renderer.posed_on_gpu();
            let title = format!(
                "throng: {near} live, {far} baked | frame {frame:.1} ms, step {step:.2}, pose {skin:.2} | {on_gpu} posed on the GPU"
            );
            self.window.set_title(&title);
        }
        Ok(())
    }
}
