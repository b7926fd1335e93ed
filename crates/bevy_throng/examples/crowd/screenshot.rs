//! Draws to an image in place of a window.

use crate::pedestrians::Cast;
use bevy::{
    app::PluginGroupBuilder,
    asset::RecursiveDependencyLoadState as State,
    camera::RenderTarget,
    prelude::*,
    render::{
        RenderPlugin,
        pipelined_rendering::PipelinedRenderingPlugin,
        render_resource::TextureFormat,
        view::screenshot::{Screenshot, ScreenshotCaptured},
    },
    time::TimeUpdateStrategy,
    window::ExitCondition,
    winit::WinitPlugin,
};
use std::{path::Path, sync::mpsc, time::Duration};

pub fn without_window(plugins: PluginGroupBuilder) -> PluginGroupBuilder {
    plugins
        .set(WindowPlugin { primary_window: None, exit_condition: ExitCondition::DontExit, ..default() })
        .set(RenderPlugin { synchronous_pipeline_compilation: true, ..default() })
        .disable::<WinitPlugin>()
        .disable::<PipelinedRenderingPlugin>()
}

/// Runs the plaza for a few seconds of its own time, and writes a picture of it.
pub fn take(mut app: App, file: &Path) -> Result {
    app.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::ZERO));
    app.finish();
    app.cleanup();
    loop {
        app.update();
        let model = &app.world().resource::<Cast>().model;
        match app.world().resource::<AssetServer>().get_recursive_dependency_load_state(model) {
            Some(State::Failed(_)) => return Err("the model can't be loaded".into()),
            Some(State::Loaded) | None => break,
            Some(_) => std::thread::sleep(Duration::from_millis(20)),
        }
    }
    // The camera has no target yet, so these frames draw nothing.
    app.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(100)));
    for _ in 0..20 {
        app.update();
    }

    let world = app.world_mut();
    let image = world.add_asset(Image::new_target_texture(1200, 600, TextureFormat::Rgba8UnormSrgb, None));
    let camera = world.query_filtered::<Entity, With<Camera3d>>().single(world)?;
    world.entity_mut(camera).insert(RenderTarget::from(image.clone()));
    world.get_mut::<Projection>(camera).ok_or("the camera has no projection")?.set_changed();
    for _ in 0..4 {
        app.update();
    }
    let (sender, pictures) = mpsc::channel();
    let send = move |captured: On<ScreenshotCaptured>| _ = sender.send(captured.image.clone());
    app.world_mut().spawn(Screenshot::image(image)).observe(send);
    app.update();
    app.world_mut().get_mut::<Camera>(camera).ok_or("the camera is gone")?.is_active = false;
    while app.should_exit().is_none() {
        if let Ok(picture) = pictures.try_recv() {
            let saved = picture.try_into_dynamic()?.to_rgb8().save(file);
            return saved.map_err(|error| format!("{}: {error}", file.display()).into());
        }
        app.update();
    }
    Err("the renderer has stopped".into())
}
