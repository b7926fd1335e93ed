//! One app that draws, which the tests take turns on, since its shaders take long to compile.
//!
//! It needs a Vulkan device; Mesa's software one will do. Each picture is kept in `target/tmp`, under its name.

use crate::game::{capture_log, run, set_frame_time, spawn, wait};
use bevy::{
    asset::{
        io::{AssetSourceBuilder, AssetSourceId},
        uuid_handle,
    },
    camera::RenderTarget,
    core_pipeline::{
        prepass::{DeferredPrepass, DepthPrepass, MotionVectorPrepass},
        tonemapping::{DebandDither, Tonemapping},
    },
    light::{CascadeShadowConfigBuilder, NotShadowCaster},
    log::LogPlugin,
    pbr::DefaultOpaqueRendererMethod,
    prelude::*,
    render::{
        RenderPlugin,
        pipelined_rendering::PipelinedRenderingPlugin,
        render_resource::{AsBindGroup, TextureFormat},
        view::screenshot::{Screenshot, ScreenshotCaptured},
    },
    shader::ShaderRef,
    window::ExitCondition,
    winit::WinitPlugin,
};
use bevy_throng::{CrowdPlugin, CrowdSystems};
use std::{
    panic::{self, AssertUnwindSafe},
    path::{Path, PathBuf},
    sync::{LazyLock, mpsc},
};

const SIZE: u32 = 256;
/// Where `scratch://` paths lead, and where the pictures go.
pub const SCRATCH: &str = env!("CARGO_TARGET_TMPDIR");

/// Has an entity despawned in `Last`, just before the crowd is posed.
#[derive(Component)]
pub struct Doomed;

fn despawn_doomed(mut commands: Commands, doomed: Query<Entity, With<Doomed>>) {
    for entity in &doomed {
        commands.entity(entity).despawn();
    }
}

pub struct Stage {
    pub app: App,
    pub camera: Entity,
    target: Handle<Image>,
    /// What the present test has spawned.
    props: Vec<Entity>,
}

/// The folder of test models, which is the stage's asset folder. Without it a test says that it is skipped.
pub fn corpus() -> Option<PathBuf> {
    let Some(folder) = std::env::var_os("THRONG_CORPUS") else {
        eprintln!("skipped: THRONG_CORPUS is not set");
        return None;
    };
    Some(Path::new(&folder).canonicalize().expect("THRONG_CORPUS names a folder"))
}

/// Runs `test` on the stage's own thread, since an app can't leave the one that made it.
pub fn on_stage(test: fn(&mut Stage)) {
    type Turn = (fn(&mut Stage), mpsc::Sender<std::thread::Result<()>>);
    static TURNS: LazyLock<mpsc::Sender<Turn>> = LazyLock::new(|| {
        let (sender, turns) = mpsc::channel::<Turn>();
        std::thread::spawn(move || {
            let mut stage = Stage::new();
            for (test, outcome) in turns {
                let result = panic::catch_unwind(AssertUnwindSafe(|| test(&mut stage)));
                stage.clear();
                stage.render_forward();
                outcome.send(result).unwrap();
            }
        });
        sender
    });
    let (sender, outcome) = mpsc::channel();
    TURNS.send((test, sender)).expect("the stage has started");
    if let Err(panic) = outcome.recv().expect("the stage has started") {
        panic!("{}", panic.downcast_ref::<String>().map_or("the test failed", String::as_str));
    }
}

impl Stage {
    fn new() -> Stage {
        capture_log();
        let file_path = corpus().unwrap_or_default().display().to_string();
        let plugins = DefaultPlugins
            .set(AssetPlugin { file_path, watch_for_changes_override: Some(false), ..default() })
            .set(WindowPlugin { primary_window: None, exit_condition: ExitCondition::DontExit, ..default() })
            .set(RenderPlugin { synchronous_pipeline_compilation: true, ..default() })
            .disable::<LogPlugin>()
            .disable::<WinitPlugin>()
            .disable::<PipelinedRenderingPlugin>();
        let mut app = App::new();
        app.register_asset_source(AssetSourceId::from("scratch"), AssetSourceBuilder::platform_default(SCRATCH, None))
            .add_plugins((plugins, CrowdPlugin::default(), MaterialPlugin::<ShowMotion>::default()))
            .add_systems(Last, despawn_doomed.before(CrowdSystems::Pose));
        crate::scene_types::register(&mut app);
        set_frame_time(&mut app, 0);
        app.finish();
        app.cleanup();

        let world = app.world_mut();
        let shader = Shader::from_wesl(include_str!("motion.wesl"), "motion.wesl");
        world.resource_mut::<Assets<Shader>>().insert(&MOTION_SHADER, shader).unwrap();
        let target = world.add_asset(Image::new_target_texture(SIZE, SIZE, TextureFormat::Rgba8UnormSrgb, None));
        let view = Transform::from_xyz(2.2, 2.4, 3.6).looking_at(Vec3::Y * 0.8, Vec3::Y);
        let exact = (Msaa::Off, Tonemapping::None, DebandDither::Disabled, DepthPrepass, MotionVectorPrepass);
        let camera = world.spawn((Camera3d::default(), RenderTarget::from(target.clone()), view, exact)).id();
        world.spawn((
            DirectionalLight { illuminance: 3_000.0, shadow_maps_enabled: true, ..default() },
            CascadeShadowConfigBuilder { num_cascades: 1, maximum_distance: 10.0, ..default() }.build(),
            Transform::from_xyz(-3.0, 4.0, 2.0).looking_at(Vec3::ZERO, Vec3::Y),
        ));
        world.insert_resource(bevy::light::DirectionalLightShadowMap { size: 512 });
        let ground = Mesh3d(world.add_asset(Plane3d::default().mesh().size(20.0, 20.0)));
        let grey = MeshMaterial3d::<StandardMaterial>(world.add_asset(Color::srgb(0.6, 0.6, 0.6)));
        world.spawn((ground, grey, NotShadowCaster));
        Stage { app, camera, target, props: Vec::new() }
    }

    pub fn spawn(&mut self, bundle: impl Bundle) -> Entity {
        let entity = spawn(&mut self.app, bundle);
        self.props.push(entity);
        entity
    }

    pub fn clear(&mut self) {
        for entity in self.props.drain(..) {
            let _ = self.app.world_mut().try_despawn(entity);
        }
    }

    /// Goes back to the forward renderer, whatever a test has chosen.
    fn render_forward(&mut self) {
        self.app.insert_resource(DefaultOpaqueRendererMethod::forward());
        self.app.world_mut().entity_mut(self.camera).remove::<DeferredPrepass>();
    }

    /// Loads an asset with all that it depends on.
    pub fn load<A: Asset>(&mut self, path: &str) -> Handle<A> {
        let handle = self.app.world().load_asset(path.to_owned());
        self.wait(|app| {
            let state = app.world().resource::<AssetServer>().recursive_dependency_load_state(&handle);
            assert!(!state.is_failed(), "{state:?}");
            state.is_loaded()
        });
        handle
    }

    /// Runs frames that draw nothing, which leaves the CPU to whatever is being waited for.
    pub fn wait(&mut self, is_done: impl FnMut(&mut App) -> bool) {
        self.app.world_mut().get_mut::<Camera>(self.camera).unwrap().is_active = false;
        wait(&mut self.app, is_done);
        self.app.world_mut().get_mut::<Camera>(self.camera).unwrap().is_active = true;
    }

    /// Covers the view with its own motion vectors.
    pub fn show_motion(&mut self) {
        let world = self.app.world_mut();
        let screen = (
            Mesh3d(world.add_asset(Rectangle::new(2.0, 2.0))),
            MeshMaterial3d::<ShowMotion>(world.add_asset(ShowMotion {})),
        );
        self.spawn((screen, NotShadowCaster, Transform::from_xyz(0.0, 0.0, -0.5), ChildOf(self.camera)));
    }

    /// The picture once everything has settled. No time passes.
    pub fn picture(&mut self, name: &str) -> Picture {
        run(&mut self.app, 5);
        self.next_frame(name, 0)
    }

    /// The picture of the very next frame, which takes so many milliseconds.
    pub fn next_frame(&mut self, name: &str, milliseconds: u64) -> Picture {
        let (sender, images) = mpsc::channel();
        let send = move |captured: On<ScreenshotCaptured>| sender.send(captured.image.clone()).unwrap();
        self.app.world_mut().spawn(Screenshot::image(self.target.clone())).observe(send);
        set_frame_time(&mut self.app, milliseconds);
        self.app.update();
        set_frame_time(&mut self.app, 0);
        let mut image = None;
        wait(&mut self.app, |app| {
            assert_eq!(app.should_exit(), None, "the renderer has met an error");
            image = images.try_recv().ok();
            image.is_some()
        });
        let image = image.unwrap().try_into_dynamic().unwrap().to_rgb8();
        image.save(Path::new(SCRATCH).join(format!("{name}.png"))).unwrap();
        Picture(image.pixels().map(|pixel| pixel.0).collect())
    }
}

pub struct Picture(pub Vec<[u8; 3]>);

impl Picture {
    /// How many pixels differ to the eye.
    pub fn differences(&self, other: &Picture) -> usize {
        let differ = |(a, b): &(&[u8; 3], &[u8; 3])| (0..3).any(|channel| a[channel].abs_diff(b[channel]) > 12);
        self.0.iter().zip(&other.0).filter(differ).count()
    }

    pub fn count(&self, is_wanted: impl Fn([u8; 3]) -> bool) -> usize {
        self.0.iter().filter(|pixel| is_wanted(**pixel)).count()
    }
}

const MOTION_SHADER: Handle<Shader> = uuid_handle!("6f0a3c0e-55d1-4b0c-9a51-1d7c2f8e4b10");

#[derive(Asset, AsBindGroup, TypePath, Clone)]
struct ShowMotion {}

impl Material for ShowMotion {
    fn fragment_shader() -> ShaderRef {
        MOTION_SHADER.into()
    }

    fn alpha_mode(&self) -> AlphaMode {
        AlphaMode::Blend
    }

    fn enable_prepass() -> bool {
        false
    }
}
