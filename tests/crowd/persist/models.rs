//! Several models in one crowd, coming and going.

use crate::support::{clip, describe, range, source};
use std::collections::BTreeMap;
use throng::{
    BlendId, ClipId, ClipIndex, Crowd, Error, EventQueue, Library, Listening, MachineId, Model, Play, Snapshot,
    author::{BlendSource, ClassSource, ClipSource, MachineSource, State, Take},
};

fn model(name: &str, clips: impl IntoIterator<Item = ClipSource>) -> Model {
    let mut source = source(clips).class(ClassSource::new("Soldier", ["Idle", "Fire"]));
    source.name = name.to_owned();
    source.build().unwrap()
}

/// Two models of one class, which list their clips in different orders.
fn soldiers() -> [Model; 2] {
    [
        model("archer", [clip("Fire", 1.0, &[("arrow", 0.5)]).event(range("draw", 0.1, 0.5)), clip("Idle", 1.0, &[])]),
        model("gunner", [clip("Idle", 1.0, &[]), clip("Wave", 1.0, &[]), clip("Fire", 1.0, &[("bullet", 0.25)])]),
    ]
}

fn step(crowd: &mut Crowd, seconds: f64) -> Vec<String> {
    let mut queue = EventQueue::new();
    crowd.step(seconds, &mut queue).unwrap();
    queue.iter().map(describe).collect()
}

const FIRE: ClipIndex = ClipIndex::new(1);

#[test]
fn a_class_index_plays_the_same_clip_of_every_model() {
    let (mut crowd, mut queue) = (Crowd::new(&Library::new()), EventQueue::new());
    for model in &soldiers() {
        crowd.add_model(model).unwrap();
        let player = crowd.spawn(Play::new(ClipIndex::new(0)).model(model)).unwrap();
        crowd.play(player, FIRE).unwrap();
        assert_eq!(crowd.playback(player).unwrap().clip(), model.clip("Fire").ok());
    }
    crowd.step(0.5, &mut queue).unwrap();
    assert_eq!(queue.of_clip(FIRE).map(describe).collect::<Vec<_>>(), ["Begin draw", "arrow", "End draw", "bullet"]);
    assert_eq!(queue.of_clip(crowd.model("gunner").unwrap().clip("Fire").unwrap()).count(), 1);
}

/// A model with no class, which has a blend and a machine named after each of its clips.
fn classless(name: &str, clips: &[&str]) -> Model {
    let mut source = source(clips.iter().map(|&name| clip(name, 1.0, &[(name, 0.25)])));
    source.name = name.to_owned();
    for &clip in clips {
        source = source
            .blend(BlendSource::weights(clip, [(clip, 1.0)]))
            .machine(MachineSource::new(clip).state(State::clip("Only", clip)));
    }
    source.build().unwrap()
}

#[test]
fn a_clip_id_plays_and_reads_the_clip_of_its_name_in_every_model() {
    let (mut crowd, mut queue) = (Crowd::new(&Library::new()), EventQueue::new());
    for model in [classless("first", &["Wave", "Bow"]), classless("second", &["Bow", "Wave"])] {
        crowd.add_model(&model).unwrap();
        crowd.spawn_many(["Wave", "Bow"].map(|name| Play::new(ClipId::new(name)).model(&model))).unwrap();
    }
    crowd.step(0.5, &mut queue).unwrap();
    let waves = queue.of_clip(ClipId::new("Wave")).map(|event| (event.player().slot(), event.name().unwrap()));
    assert_eq!(waves.collect::<Vec<_>>(), [(0, "Wave"), (2, "Wave")]);
}

#[test]
fn a_model_resolves_its_own_handles_and_the_ids_of_its_own_names() {
    let model = classless("first", &["Wave", "Bow"]);
    let other = classless("second", &["Bow", "Wave"]);
    assert_eq!(model.clip_info(ClipId::new("Bow")).unwrap().index(), 1);
    assert_eq!(model.blend_info(BlendId::new("Bow")).unwrap().index(), 1);
    assert_eq!(model.machine_info(MachineId::new("Bow")).unwrap().index(), 1);
    assert_eq!(model.blend_info(model.blend("Bow").unwrap()).unwrap().name(), "Bow");
    assert_eq!(model.machine_info(model.machine("Bow").unwrap()).unwrap().name(), "Bow");

    let twins = source([]).take(Take::new("Bow")).take(Take::new("Bow")).build().unwrap();
    for (error, expected) in [
        (model.clip_info(ClipId::new("bow")).err(), r#"has no clip with this id; it has ["Wave", "Bow"]"#),
        (model.blend_info(BlendId::new("Run")).err(), "has no blend with this id"),
        (model.machine_info(MachineId::new("Run")).err(), "has no state machine with this id"),
        (model.blend_info(other.blend("Bow").unwrap()).err(), r#"this blend is not one of model "first"'s"#),
        (model.machine_info(other.machine("Bow").unwrap()).err(), "this state machine is not one of"),
        (twins.clip_info(ClipId::new("Bow")).err(), &twins.clip("Bow").unwrap_err().to_string()),
    ] {
        let error = error.unwrap().to_string();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn removing_a_model_leaves_the_other_players_running_and_its_records_readable() {
    let [archer, gunner] = soldiers();
    let mut crowd = Crowd::new(&Library::from(archer.clone()));
    crowd.add_model(&gunner).unwrap();
    let players = crowd.spawn_many([&archer, &gunner].map(|model| Play::new(FIRE).model(model))).unwrap();
    assert_eq!(step(&mut crowd, 0.2), ["Begin draw"]);

    assert!(matches!(crowd.remove_model(&archer), Err(Error::Invalid(_))), "it has a player");
    crowd.despawn(players[0]).unwrap();
    crowd.remove_model(&archer).unwrap();
    assert_eq!(step(&mut crowd, 1.0), ["End draw (Despawn)", "bullet", "Looped"]);
    assert!(matches!(crowd.spawn(archer.clip("Fire").unwrap()), Err(Error::StaleHandle { what: "clip", .. })));
    assert!(matches!(crowd.remove_model(&archer), Err(Error::StaleHandle { .. })));

    crowd.add_model(&archer).unwrap();
    crowd.spawn(archer.clip("Fire").unwrap()).unwrap();
    assert_eq!(step(&mut crowd, 0.2), ["Begin draw", "bullet"]);
    assert!(matches!(crowd.add_model(&archer), Err(Error::Invalid(_))), "it is there already");
}

#[test]
fn each_model_is_found_by_name_and_handle_however_they_come_and_go() {
    // The two editions of a name have different clips, and so different handles.
    let editions = |number: usize| {
        [0, 1].map(|edition| model(&format!("body {number}"), [clip(&format!("Edition {edition}"), 1.0, &[])]))
    };
    let all: Vec<[Model; 2]> = (0..40).map(editions).collect();
    // The first few come from a library, and not in the order of their names.
    let mut library = Library::new();
    let mut loaded = BTreeMap::new();
    for [model, _] in all[..12].iter().rev() {
        library.add(model.clone()).unwrap();
        loaded.insert(model.name(), model.id());
    }
    let mut crowd = Crowd::new(&library);
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..300 {
        let model = &all[rng.usize(..all.len())][rng.usize(..2)];
        let present = loaded.get(model.name()).copied();
        let (outcome, expected, after) = match rng.u8(..4) {
            0 => (crowd.remove_model(model), present == Some(model.id()), None),
            1 => (crowd.replace_model(model), present.is_some(), Some(model.id())),
            _ => (crowd.add_model(model), present.is_none(), Some(model.id())),
        };
        assert_eq!(outcome.is_ok(), expected, "{outcome:?}");
        if expected {
            loaded.remove(model.name());
            loaded.extend(after.map(|id| (model.name(), id)));
        }
        assert_eq!(crowd.models().count(), loaded.len());
        for other in all.iter().flatten() {
            let is_loaded = loaded.get(other.name()) == Some(&other.id());
            assert_eq!(crowd.model_with_id(other.id()).map(Model::name), is_loaded.then(|| other.name()));
        }
        assert_eq!(crowd.model(model.name()).map(Model::id).ok(), loaded.get(model.name()).copied());
    }
    assert!(loaded.len() > 20);
}

#[test]
fn a_listener_serves_models_that_are_added_later() {
    let [archer, gunner] = soldiers();
    let mut crowd = Crowd::new(&Library::from(archer));
    let listener = crowd.add_listener(&Listening::everything().mute_kind(throng::Kind::Looped)).unwrap();
    crowd.add_model(&gunner).unwrap();
    let player = crowd.spawn(gunner.clip("Fire").unwrap()).unwrap();
    crowd.set_listener(player, listener).unwrap();
    assert_eq!(step(&mut crowd, 2.0), ["bullet", "bullet"]);
}

#[test]
fn a_snapshot_with_a_waiting_record_of_a_removed_model_restores() {
    for by_name in [false, true] {
        let [archer, gunner] = soldiers();
        let mut crowd = Crowd::from(&archer);
        crowd.add_model(&gunner).unwrap();
        let players = crowd.spawn_many([&archer, &gunner].map(|model| Play::new(FIRE).model(model))).unwrap();
        step(&mut crowd, 0.2);
        crowd.despawn(players[0]).unwrap();
        crowd.remove_model(&archer).unwrap();
        let mut snapshot = Snapshot::new();
        crowd.save(&mut snapshot);
        step(&mut crowd, 0.1);
        crowd.add_model(&model("prop", [clip("Idle", 1.0, &[]), clip("Fire", 1.0, &[])])).unwrap();
        if by_name {
            crowd.replace_model(&soldiers()[1]).unwrap();
        }
        crowd.restore(&snapshot).unwrap();
        assert_eq!(step(&mut crowd, 0.1), ["End draw (Despawn)", "bullet"]);
    }
}

#[test]
fn a_snapshot_restores_into_a_crowd_that_lacks_the_model_of_its_vacant_slots() {
    let [archer, gunner] = soldiers();
    let mut crowd = Crowd::from(&archer);
    crowd.add_model(&gunner).unwrap();
    let players = crowd.spawn_many([&gunner, &archer].map(|model| Play::new(FIRE).model(model))).unwrap();
    crowd.despawn(players[0]).unwrap();
    let mut snapshot = Snapshot::new();
    crowd.save(&mut snapshot);

    let mut other = Crowd::from(&archer);
    other.restore(&snapshot).unwrap();
    other.set_speeds_by_slot(&[2.0; 2]).unwrap();
    assert_eq!(step(&mut other, 0.25), ["Begin draw", "arrow", "End draw"]);
    assert_eq!(other.spawn(archer.clip("Idle").unwrap()).unwrap().slot(), 0);
}
