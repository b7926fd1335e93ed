//! Clips from other files.

use crate::project::*;

fn with_moves(sidecar: &str) -> Project {
    let project = Project::soldier(sidecar);
    project.animations("Anims/Reload.gltf", JOINTS, &[("mixamo.com", 3.0)]);
    project.animations("Anims/Moves.gltf", JOINTS, &[("Walk", 0.5), ("Jump", 1.5)]);
    project
}

#[test]
fn a_clip_can_come_from_another_file() {
    let project = with_moves(
        r"clip = [
            { name = 'Reload', file = 'anims\reload.gltf', event = { name = 'Click', time = 2 } },
            { name = 'Scurry', file = './Anims/Moves.gltf', take = 'Walk' },
            { name = 'Walk', mode = 'once' },
        ]",
    );
    assert_eq!(
        outline(&project.open("soldier.gltf")),
        ["Idle 2", "Walk 1", "Fire 4", "Reload 3 Click@2", "Scurry 0.5"]
    );
    let pose = project.succeeds("pose soldier.gltf --clip Reload --time 1.5 --json").json();
    let hips = pose["nodes"].as_array().unwrap().iter().find(|node| node["name"] == "Hips").unwrap();
    assert!((hips["world"][11].as_f64().unwrap() - 3.0).abs() < 1e-3, "{hips}");
}

#[test]
fn takes_from_adds_every_take_of_a_file() {
    let project =
        with_moves("takes_from = 'Anims/Moves.gltf'\nclip = { name = 'Scurry', file = 'Anims/Moves.gltf', take = 0 }");
    assert_eq!(outline(&project.open("soldier.gltf")), ["Idle 2", "Walk 1", "Fire 4", "Scurry 0.5", "Jump 1.5"]);
}

#[test]
fn another_files_take_is_not_found_without_its_file() {
    let project = with_moves(
        "clip = [{ name = 'Hop', file = 'Anims/Moves.gltf', take = 1 },\n{ name = 'Jump' },\n{ name = 'X', take = 3 }]",
    );
    let errors = project.fails("check soldier.gltf");
    assert_eq!(errors.lines().count(), 2, "{errors}");
    assert_mentions(&errors, &["soldier.anim.toml:2: clip \"Jump\"", "soldier.anim.toml:3: clip \"X\""]);
}

#[test]
fn a_channel_for_a_joint_that_the_model_lacks_is_reported_by_name() {
    let project = Project::soldier("takes_from = 'swim.gltf'");
    project.animations("swim.gltf", ["Hips", "Spine", "LeftFlipper", "RightFlipper"], &[("Swim", 1.0)]);
    assert_mentions(&project.fails("check soldier.gltf --strict"), &["\"LeftFlipper\""]);
}

#[test]
fn a_missing_file_is_one_error_with_the_nearest_name() {
    let project = with_moves(
        "blend = { name = 'B', clips = { clip = 'R', weight = 1 } }\n[[clip]]\nname = 'R'\nfile = 'Anims/Relod.gltf'",
    );
    let errors = project.fails("check soldier.gltf");
    assert_eq!(errors.lines().count(), 1, "{errors}");
    assert_mentions(&errors, &["soldier.anim.toml:4: there is no file", "did you mean \"Reload.gltf\"?"]);
}

#[test]
fn a_file_of_animations_is_not_a_model_but_a_donor_with_a_mesh_is() {
    let project = with_moves("takes_from = ['Anims/Reload.gltf', 'dancer.gltf']");
    project.model("dancer.gltf", &[("Dance", 1.0)]);
    for _built_then_kept in 0..2 {
        assert_mentions(&project.succeeds("pack . -o world.pack").out, &["Reload.gltf for its clips only"]);
        let library = throng::open(project.path("world.pack")).unwrap();
        assert_eq!(
            library.models().iter().map(|model| model.name()).collect::<Vec<_>>(),
            ["Moves", "dancer", "soldier"]
        );
    }
}
