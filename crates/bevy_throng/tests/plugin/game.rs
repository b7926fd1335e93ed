//! A headless app as a server would have it, and the log.

use bevy::{log::tracing_subscriber, prelude::*, time::TimeUpdateStrategy};
use bevy_throng::{
    Animated, Animation, Character, CharacterModel, CrowdPlugin, CrowdSystems, Stepping,
    throng::{Crowd, Player, author::builtin},
};
use std::{
    io,
    sync::{Mutex, Once},
    time::{Duration, Instant},
};

static LOG: Mutex<Vec<u8>> = Mutex::new(Vec::new());

struct LogWriter;

impl io::Write for LogWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        eprint!("{}", String::from_utf8_lossy(bytes));
        LOG.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub fn capture_log() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| tracing_subscriber::fmt().with_ansi(false).with_writer(|| LogWriter).init());
}

/// How often `text` has been logged, by any test.
pub fn times_logged(text: &str) -> usize {
    String::from_utf8_lossy(&LOG.lock().unwrap()).matches(text).count()
}

/// An app whose frames take 0.1 s. `more` adds to it before it starts.
pub fn app_with(plugin: CrowdPlugin, assets: AssetPlugin, more: impl FnOnce(&mut App)) -> App {
    capture_log();
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, assets, TransformPlugin, plugin));
    set_frame_time(&mut app, 100);
    more(&mut app);
    app.finish();
    app.cleanup();
    // Bevy's first frame takes no time.
    app.update();
    app
}

pub fn no_files() -> AssetPlugin {
    AssetPlugin { watch_for_changes_override: Some(false), ..default() }
}

/// An app, and a character of the built-in model to spawn in it.
pub fn game_with(plugin: CrowdPlugin) -> (App, Character) {
    let mut app = app_with(plugin, no_files(), |_| ());
    let walker = walker(&mut app);
    (app, walker)
}

pub fn game() -> (App, Character) {
    game_with(CrowdPlugin::default())
}

pub const STEPPINGS: [Stepping; 2] = [Stepping::Update, Stepping::FixedUpdate];

/// A game whose fixed steps take 0.1 s, as its frames do until they are set.
pub fn game_stepping(stepping: Stepping) -> (App, Character) {
    let (mut app, walker) = game_with(CrowdPlugin::default().stepping(stepping));
    app.insert_resource(Time::<Fixed>::from_seconds(0.1));
    (app, walker)
}

pub fn walker(app: &mut App) -> Character {
    Character::new(app.world_mut().add_asset(CharacterModel::from_source(builtin::walker_source()).unwrap()))
}

#[derive(Resource)]
pub struct Paused;

/// Holds the crowd's step back while there is a [`Paused`].
pub fn pause_with_resource(app: &mut App) {
    let unless_paused = || CrowdSystems::Step.run_if(not(resource_exists::<Paused>));
    app.configure_sets(PostUpdate, unless_paused()).configure_sets(FixedPostUpdate, unless_paused());
}

pub fn set_frame_time(app: &mut App, milliseconds: u64) {
    app.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(milliseconds)));
}

pub fn spawn(app: &mut App, bundle: impl Bundle) -> Entity {
    app.world_mut().spawn(bundle).id()
}

pub fn run(app: &mut App, frames: u32) {
    for _ in 0..frames {
        app.update();
    }
}

/// Runs frames, and returns each message with its frame, counted from 1.
pub fn receive<M: Message>(app: &mut App, frames: u32) -> Vec<(u32, M)> {
    let mut received = Vec::new();
    for frame in 1..=frames {
        app.update();
        received.extend(app.world_mut().resource_mut::<Messages<M>>().drain().map(|message| (frame, message)));
    }
    received
}

/// Runs frames until another thread has done something.
#[track_caller]
pub fn wait(app: &mut App, mut is_done: impl FnMut(&mut App) -> bool) {
    let start = Instant::now();
    while !is_done(app) {
        assert!(start.elapsed() < Duration::from_secs(180), "it never happened");
        std::thread::sleep(Duration::from_millis(10));
        app.update();
    }
}

pub fn crowd(app: &App) -> &Crowd {
    &app.world().resource::<Animation>().crowd
}

pub fn player(app: &App, entity: Entity) -> Player {
    app.world().get::<Animated>(entity).unwrap().player()
}

pub fn place(app: &App, entity: Entity) -> GlobalTransform {
    *app.world().get::<GlobalTransform>(entity).unwrap()
}

#[track_caller]
pub fn assert_near(found: Vec3, expected: Vec3, tolerance: f32) {
    assert!(found.distance(expected) <= tolerance, "{found} is not {expected}");
}
