//! What all sides share: Bevy with no renderer, a camera that sees everyone, a system that moves everyone, and the clock.

use bevy::{
    asset::RecursiveDependencyLoadState as State,
    camera::CameraPlugin,
    ecs::schedule::SingleThreadedExecutor,
    gltf::{GltfPlugin, GltfSkinnedMeshBoundsPolicy},
    image::{CompressedImageFormatSupport, CompressedImageFormats},
    mesh::MeshPlugin,
    prelude::*,
    time::TimeUpdateStrategy,
    transform::systems::StaticTransformOptimizations,
    world_serialization::WorldSerializationPlugin,
};
use cpu_time::ProcessTime;
use std::{path::Path, time::Duration};

pub const MODEL: &str = "quaternius-mannequin/AnimationLibrary_Godot_Standard.gltf";
pub const CLIP: &str = "Walk_Loop";
/// The mannequin has two materials.
pub const MESHES_EACH: usize = 2;
const FRAME: Duration = Duration::from_micros(16_667);

#[derive(Component)]
pub struct Walker {
    pub place: Transform,
    pub phase: f32,
    pub speed: f32,
}

impl Walker {
    pub fn crowd(count: usize) -> impl Iterator<Item = Walker> {
        let mut random = fastrand::Rng::with_seed(1);
        (0..count).map(move |_| {
            let place = Transform::from_xyz(500.0 * random.f32() - 250.0, 0.0, 500.0 * random.f32() - 250.0);
            Walker { place, phase: random.f32(), speed: 0.8 + 0.4 * random.f32() }
        })
    }
}

fn walk(time: Res<Time>, mut walkers: Query<(&Walker, &mut Transform)>) {
    for (walker, mut transform) in &mut walkers {
        transform.translation.z += walker.speed * time.delta_secs();
    }
}

pub fn app(folder: &Path) -> App {
    let assets =
        AssetPlugin { file_path: folder.display().to_string(), watch_for_changes_override: Some(false), ..default() };
    // Bounds that follow the joints cost Bevy more, and this plugin's don't follow them either.
    let gltf = GltfPlugin { skinned_mesh_bounds_policy: GltfSkinnedMeshBoundsPolicy::BindPose, ..default() };
    // One thread spends the least CPU time, for every side.
    let threads = TaskPoolPlugin { task_pool_options: TaskPoolOptions::with_num_threads(1) };
    let mut app = App::new();
    app.add_plugins((MinimalPlugins.set(threads), TransformPlugin, assets, WorldSerializationPlugin))
        .add_plugins((ImagePlugin::default(), MeshPlugin, CameraPlugin, gltf, AnimationPlugin))
        .insert_resource(CompressedImageFormatSupport(CompressedImageFormats::NONE))
        .insert_resource(TimeUpdateStrategy::ManualDuration(FRAME))
        // Everything moves, so looking for hierarchies that haven't would only cost time.
        .insert_resource(StaticTransformOptimizations::Disabled)
        .add_systems(Update, walk);
    let half = Vec2::splat(1000.0);
    let area = Rect::from_corners(-half, half);
    let projection = Projection::from(OrthographicProjection { area, ..OrthographicProjection::default_3d() });
    let above = Transform::from_xyz(0.0, 100.0, 0.0).looking_at(Vec3::ZERO, Vec3::Z);
    app.world_mut().spawn((Camera3d::default(), projection, above));
    app
}

pub fn start(app: &mut App) {
    app.finish();
    app.cleanup();
    for (_, schedule) in app.world_mut().resource_mut::<Schedules>().iter_mut() {
        schedule.set_executor(SingleThreadedExecutor::new());
    }
}

pub fn load<A: Asset>(app: &mut App, path: &'static str) -> Result<Handle<A>> {
    let handle = app.world().load_asset(path);
    loop {
        app.update();
        match app.world().resource::<AssetServer>().recursive_dependency_load_state(&handle) {
            State::Loaded => return Ok(handle),
            State::Failed(error) => return Err(error.to_string().into()),
            _ => std::thread::sleep(Duration::from_millis(10)),
        }
    }
}

/// Runs the first frames, and checks that everyone is in view.
pub fn warmed_up(mut app: App, count: usize) -> Result<App> {
    app.update();
    app.update();
    let mut meshes = app.world_mut().query_filtered::<&ViewVisibility, With<Mesh3d>>();
    let visible = meshes.iter(app.world()).filter(|visibility| visibility.get()).count();
    if visible != count * MESHES_EACH {
        return Err(format!("{visible} meshes are visible, of {count} mannequins").into());
    }
    Ok(app)
}

/// Each app's median CPU time for a frame, in seconds over all of the process's threads. A turn is two frames, of which the
/// first only fills the caches again.
pub fn take_turns(apps: &mut [App], turns: u32) -> Vec<f64> {
    let mut times = vec![Vec::new(); apps.len()];
    for _ in 0..turns {
        for (app, times) in apps.iter_mut().zip(&mut times) {
            app.update();
            let start = ProcessTime::now();
            app.update();
            times.push(start.elapsed());
        }
    }
    let median = |mut times: Vec<Duration>| {
        times.sort();
        times[times.len() / 2].as_secs_f64()
    };
    times.into_iter().map(median).collect()
}
