//! Files, through the asset server and its watcher.

use crate::game::*;
use bevy::prelude::*;
use bevy_throng::{
    Animated, Character, CharacterModel, CrowdEvent, CrowdPlugin, Socket,
    throng::{self, EventId, serde_json::json},
};
use std::{fs, path::Path};
use tempfile::TempDir;

/// Writes a glTF file of two joints, and its buffer. In its one take the hand rises by `rise` metres over a second.
fn write_model(folder: &Path, file: &str, take: &str, rise: f32) {
    let path = folder.join(file);
    let buffer = path.with_extension("bin");
    let accessor =
        |offset, kind| json!({"bufferView": 0, "byteOffset": offset, "componentType": 5126, "count": 2, "type": kind});
    let gltf = json!({
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"name": "Root", "children": [1]}, {"name": "Hand"}],
        "skins": [{"joints": [0, 1]}],
        "animations": [{
            "name": take,
            "samplers": [{"input": 0, "output": 1}],
            "channels": [{"sampler": 0, "target": {"node": 1, "path": "translation"}}],
        }],
        "accessors": [accessor(0, "SCALAR"), accessor(8, "VEC3")],
        "bufferViews": [{"buffer": 0, "byteLength": 32}],
        "buffers": [{"uri": buffer.file_name().unwrap().to_str(), "byteLength": 32}],
    });
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(buffer, [0.0, 1.0, 0.0, 0.0, 0.0, 0.0, rise, 0.0].map(f32::to_le_bytes).as_flattened()).unwrap();
    fs::write(path, gltf.to_string()).unwrap();
}

fn sidecar(event: &str) -> String {
    format!("[[clip]]\nname = 'Wave'\ntake = 'Wave'\nevent = [{{ name = '{event}', time = 0.45 }}]\n")
}

/// An app that watches `folder`, and whose time stands still.
fn watching(folder: &TempDir) -> App {
    let file_path = folder.path().canonicalize().unwrap().display().to_string();
    let assets = AssetPlugin { file_path, watch_for_changes_override: Some(true), ..default() };
    let mut app = app_with(CrowdPlugin::default(), assets, |_| ());
    set_frame_time(&mut app, 0);
    app
}

fn spawn_loaded(app: &mut App, path: &'static str, clip: &'static str) -> Entity {
    let character = Character::new(app.world().load_asset(path)).playing(clip).phase(0.25);
    let entity = spawn(app, character);
    wait(app, |app| app.world().get::<Animated>(entity).is_some());
    entity
}

fn has_event(app: &App, entity: Entity, name: &str) -> bool {
    let model = crowd(app).model_of(player(app, entity)).unwrap();
    model.clips().flat_map(|clip| clip.events()).any(|event| event.name() == name)
}

#[test]
fn a_new_or_edited_sidecar_reloads_under_the_running_crowd() {
    let folder = TempDir::new().unwrap();
    write_model(folder.path(), "hero.gltf", "Wave", 1.0);
    let mut app = watching(&folder);
    let entity = spawn_loaded(&mut app, "hero.gltf", "Wave");
    let before = player(&app, entity);
    for event in ["First", "Second"] {
        fs::write(folder.path().join("hero.anim.toml"), sidecar(event)).unwrap();
        wait(&mut app, |app| has_event(app, entity, event));
    }
    // It goes on from 0.25 s, so 0.45 s is two frames away.
    assert_eq!(player(&app, entity), before);
    set_frame_time(&mut app, 100);
    let named = receive::<CrowdEvent>(&mut app, 5).into_iter().filter_map(|(frame, it)| Some((frame, it.name?)));
    assert_eq!(Vec::from_iter(named), [(2, EventId::new("Second"))]);
}

#[test]
fn models_that_borrow_each_others_clips_reload_when_either_changes() {
    let folder = TempDir::new().unwrap();
    for (own, take, other) in [("a", "Wave", "b"), ("b", "Reach", "a")] {
        write_model(folder.path(), &format!("{own}/scene.gltf"), take, 1.0);
        let borrow = format!("takes_from = ['../{other}/*.gltf']");
        fs::write(folder.path().join(own).join("scene.anim.toml"), borrow).unwrap();
    }
    let mut app = watching(&folder);
    let hands = ["a/scene.gltf", "b/scene.gltf"].map(|path| {
        let character = spawn_loaded(&mut app, path, "Reach");
        spawn(&mut app, (Socket::new("Hand"), ChildOf(character)))
    });
    let are_at = |app: &mut App, y: f32| hands.iter().all(|&hand| (place(app, hand).translation().y - y).abs() < 1e-3);
    app.update();
    assert!(are_at(&mut app, 0.25));
    write_model(folder.path(), "b/scene.gltf", "Reach", 2.0);
    wait(&mut app, |app| are_at(app, 0.5));
}

#[test]
fn a_broken_model_is_logged_with_its_file_and_line_and_loads_once_it_is_mended() {
    let folder = TempDir::new().unwrap();
    write_model(folder.path(), "npc/guard.gltf", "Wave", 1.0);
    let write = |text: &str| fs::write(folder.path().join("npc/guard.anim.toml"), text).unwrap();
    write("[[clip]]\nname = 'Wave'\ntkae = 'Wave'\n");
    let mut app = watching(&folder);
    let model: Handle<CharacterModel> = app.world().load_asset("npc/guard.gltf");
    let entity = spawn(&mut app, Character::new(model.clone()).playing("Salute"));
    wait(&mut app, |app| app.world().resource::<AssetServer>().load_state(&model).is_failed());
    wait(&mut app, |_| times_logged("npc/guard.anim.toml:3: ") > 0);
    assert!(app.world().get::<Animated>(entity).is_none());

    // It loads, but still lacks the clip that the character wants.
    write(&sidecar("Mended"));
    wait(&mut app, |app| app.world().get::<Animated>(entity).is_some());
    let clip = |app: &App| Some(crowd(app).playback(player(app, entity)).unwrap().clip_info()?.name().to_owned());
    assert_eq!(clip(&app), None);
    write("[[clip]]\nname = 'Salute'\ntake = 'Wave'\n");
    wait(&mut app, |app| clip(app).is_some());

    // A slip while the game runs leaves the last good model in place.
    write("\n\n\n\n[[clip");
    wait(&mut app, |_| times_logged("npc/guard.anim.toml:5: ") > 0);
    run(&mut app, 2);
    assert_eq!(clip(&app).as_deref(), Some("Salute"));
}

#[test]
fn a_packs_models_are_loaded_by_name() {
    let folder = TempDir::new().unwrap();
    write_model(folder.path(), "hero.gltf", "Wave", 1.0);
    write_model(folder.path(), "thief.gltf", "Reach", 1.0);
    fs::write(folder.path().join("hero.anim.toml"), sidecar("Packed")).unwrap();
    fs::write(folder.path().join("world.pack"), throng::open(folder.path()).unwrap().to_bytes()).unwrap();
    let mut app = watching(&folder);
    let hero = spawn_loaded(&mut app, "world.pack#hero", "Wave");
    assert!(has_event(&app, hero, "Packed"));

    fs::write(folder.path().join("hero.anim.toml"), sidecar("Repacked")).unwrap();
    fs::write(folder.path().join("world.pack"), throng::open(folder.path().join("hero.gltf")).unwrap().to_bytes())
        .unwrap();
    wait(&mut app, |app| has_event(app, hero, "Repacked"));
}
