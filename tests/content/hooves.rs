//! A payload type that only the game knows, packed by the stock command.

use crate::{hoof::Hoof, project::*};
use throng::{Crowd, EventQueue, Library, Play, Registry};

/// The walk lands feet 0, 3, 1, 2 in a second. The trot lands them in that order too, but starts on foot 1, unevenly.
fn horse() -> Project {
    let clip = |name: &str, falls: [(u8, f64); 4]| {
        let event =
            |(foot, time)| format!("{{ name = 'Fall', time = {time}, data = {{ type = 'Hoof', foot = {foot} }} }}");
        format!("[[clip]]\nname = '{name}'\nmirror = true\nevent = [{}]\n", falls.map(event).join(", "))
    };
    let project = Project::new();
    project.model("horse.gltf", &[("Walk", 1.0), ("Trot", 2.0)]);
    let walk = clip("Walk", [(0, 0.1), (3, 0.35), (1, 0.6), (2, 0.85)]);
    project.write("horse.anim.toml", walk + &clip("Trot", [(1, 0.2), (2, 0.5), (0, 1.3), (3, 1.7)]));
    project
}

fn registry() -> Registry {
    Registry::new().with::<Hoof>().unwrap()
}

fn packed() -> Library {
    let project = horse();
    project.succeeds("pack horse.gltf -o world.pack");
    throng::open_with(project.path("world.pack"), &registry()).unwrap()
}

#[test]
fn mirrored_hooves_swap_in_pairs() {
    let library = packed();
    let walk = Play::new(library.models()[0].clip("Walk").unwrap());
    for (play, feet) in [(walk, [0, 3, 1, 2]), (walk.mirrored(true), [1, 2, 0, 3])] {
        let (mut crowd, mut events) = (Crowd::new(&library), EventQueue::new());
        crowd.spawn(play).unwrap();
        crowd.step(1.0, &mut events).unwrap();
        assert_eq!(events.of::<Hoof>().map(|(_, hoof)| hoof.foot).collect::<Vec<_>>(), feet);
    }
}

#[test]
fn a_synced_change_of_gait_carries_on_from_the_same_hoof() {
    let library = packed();
    let [walk, trot] = ["Walk", "Trot"].map(|name| Play::new(library.models()[0].clip(name).unwrap()));
    // The walk is half way from foot 0 to foot 3. The trot is so at 1.5 s, and its mirror image, whose feet 0 and 3 are
    // the trot's 1 and 2, at 0.35 s. By phase alone it would be at 0.45 s.
    for (next, time) in [(trot, 1.5), (trot.mirrored(true), 0.35)] {
        let (mut crowd, mut events) = (Crowd::new(&library), EventQueue::new());
        let horse = crowd.spawn(walk).unwrap();
        crowd.step(0.225, &mut events).unwrap();
        crowd.play(horse, next.synced(true).fade(0.1)).unwrap();
        let started = crowd.playback(horse).unwrap().time();
        assert!((started - time).abs() < 1e-3, "{started} is not {time}");
        crowd.step(1.9, &mut events).unwrap();
        assert_eq!(events.of::<Hoof>().map(|(_, hoof)| hoof.foot).collect::<Vec<_>>(), [3, 1, 2, 0]);
    }
}

#[test]
fn the_schema_lets_the_commands_find_a_hoof_that_does_not_fit() {
    let project = horse();
    project.write("game.json", registry().to_schema());
    project.succeeds("pack horse.gltf -o world.pack --schema game.json --strict");
    project.write("horse.anim.toml", project.text("horse.anim.toml").replacen("foot = 3", "foot = 'hind'", 1));
    project.succeeds("pack horse.gltf -o world.pack");

    // The second finds the model packed and unchanged.
    for line in ["check horse.gltf", "pack horse.gltf -o world.pack"] {
        let errors = project.fails(&format!("{line} --schema game.json"));
        assert_mentions(&errors, &["horse.anim.toml:4: ", "\"Walk\"", "\"Fall\"", "foot"]);
    }
    assert_mentions(&project.fails("check world.pack --schema game.json"), &["\"horse\"", "\"Walk\"", "foot"]);
    let error = throng::open_with(project.path("world.pack"), &registry()).unwrap_err();
    assert_mentions(&error.to_string(), &["\"Walk\"", "\"Fall\"", "foot"]);
}
