//! The crowd under this plugin.

use crate::engine::{self, CLIP, MODEL, Walker};
use bevy::prelude::*;
use bevy_throng::{Animation, Character, CharacterModel, CrowdPlugin, Movement, Velocity};
use std::{fs, path::Path};

const LOCOMOTION: &str = "
feet = true
param = [{ name = 'Speed' }]

[[blend]]
name = 'Move'
params = 'Speed'
locomotion = true
clips = [{ clip = 'Idle_Loop' }, { clip = 'Walk_Loop' }, { clip = 'Jog_Fwd_Loop' }]
";

fn load(folder: &Path) -> Result<(App, Handle<CharacterModel>)> {
    let mut app = engine::app(folder);
    app.add_plugins(CrowdPlugin::default());
    app.world_mut().resource_mut::<Animation>().crowd.set_serial(true);
    engine::start(&mut app);
    let model = engine::load(&mut app, MODEL)?;
    Ok((app, model))
}

pub fn playing(corpus: &Path, count: usize) -> Result<App> {
    let (mut app, model) = load(corpus)?;
    for walker in Walker::crowd(count) {
        let character = Character::new(model.clone()).playing(CLIP).phase(walker.phase).speed(walker.speed);
        app.world_mut().spawn((character, walker.place, walker));
    }
    Ok(app)
}

pub fn steered(corpus: &Path, count: usize) -> Result<App> {
    let folder = tempfile::tempdir()?;
    let copy = folder.path().join(MODEL);
    fs::create_dir_all(copy.parent().ok_or("the model has no folder")?)?;
    for extension in ["gltf", "bin"] {
        fs::write(copy.with_extension(extension), fs::read(corpus.join(MODEL).with_extension(extension))?)?;
    }
    fs::write(copy.with_extension("anim.toml"), LOCOMOTION)?;

    let (mut app, model) = load(folder.path())?;
    app.add_systems(Update, steer);
    for walker in Walker::crowd(count) {
        let character = Character::new(model.clone()).playing("Move").phase(walker.phase);
        app.world_mut().spawn((character, walker.place, Velocity(Vec3::Z * walker.speed), Movement::Velocity));
    }
    Ok(app)
}

/// Everyone turns and speeds up a little, so no frame's parameters are the last one's.
fn steer(time: Res<Time>, mut velocities: Query<&mut Velocity>) {
    let change = Mat3::from_rotation_y(time.delta_secs()) * (1.0 + 0.1 * time.delta_secs());
    for mut velocity in &mut velocities {
        velocity.0 = change * velocity.0;
    }
}
