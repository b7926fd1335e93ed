//! What `throng pack` writes, and what it refuses to.

use crate::project::*;
use throng::import::{Action, World};

fn fill(project: &Project, folder: &str) {
    project.write(&format!("{folder}/classes.toml"), CLASSES);
    project.animations(&format!("{folder}/moves.gltf"), JOINTS, &[("Walk", 1.0)]);
    for name in ["a", "b"] {
        project.model(&format!("{folder}/{name}/{name}.gltf"), &[("Idle", 1.0)]);
        project.write(&format!("{folder}/{name}/{name}.anim.toml"), "class = 'Soldier'\ntakes_from = '../moves.gltf'");
    }
}

#[test]
fn the_same_content_gives_the_same_bytes_wherever_it_lies_and_however_it_is_named() {
    let (here, there) = (Project::new(), Project::new());
    fill(&here, ".");
    fill(&there, "some/où");
    here.succeeds("pack . -o world.pack");
    there.succeeds("pack some/où/b/b.gltf ./some/../some/où/a/a.anim.toml -o out/other.pack");
    assert!(here.bytes("world.pack") == there.bytes("out/other.pack"));

    // So a pack that is moved with its content, or fetched from a build cache, is still up to date.
    let report = World::new([there.path("some")]).pack(here.path("world.pack")).unwrap();
    assert!(!report.written && report.models.iter().all(|model| model.action == Action::Kept));
    let inputs: Vec<_> = report.models[0].inputs.iter().map(|input| input.file_name().unwrap()).collect();
    assert_eq!(inputs, ["a.gltf", "a.anim.toml", "classes.toml", "a.bin", "moves.bin", "moves.gltf"]);
}

#[test]
fn a_failed_pack_leaves_the_old_one_whole_and_nothing_else() {
    let project = Project::soldier("");
    project.succeeds("pack . -o out/world.pack");
    let before = project.bytes("out/world.pack");
    project.write("soldier.anim.toml", "fps = 'fast'");
    let run = project.run("pack . -o out/world.pack --json");
    assert!(!run.ok && run.json()["ok"] == false && run.json()["problems"][0]["line"] == 1, "{run:?}");
    assert!(project.bytes("out/world.pack") == before);
    assert_eq!(project.path("out").read_dir().unwrap().count(), 1);
}

#[test]
#[cfg(unix)]
fn a_reader_of_the_old_pack_keeps_seeing_all_of_it() {
    let project = Project::soldier("");
    project.succeeds("pack . -o world.pack");
    let (before, mut open) = (project.bytes("world.pack"), std::fs::File::open(project.path("world.pack")).unwrap());
    project.write("soldier.anim.toml", "clip = { name = 'Fire', role = 'disabled' }");
    project.succeeds("pack . -o world.pack");
    let mut seen = Vec::new();
    std::io::Read::read_to_end(&mut open, &mut seen).unwrap();
    assert!(seen == before && project.bytes("world.pack") != before);
    let permissions = |file| project.path(file).metadata().unwrap().permissions();
    assert_eq!(permissions("world.pack"), permissions("soldier.bin"));
}

#[test]
fn two_models_of_one_name_are_an_error_that_names_both() {
    let project = Project::new();
    project.model("a/guard.gltf", &[("Idle", 1.0)]);
    project.model("b/guard.gltf", &[("Idle", 1.0)]);
    let [a, b] = ["a", "b"].map(|folder| format!("{folder}{}guard.gltf", std::path::MAIN_SEPARATOR));
    assert_mentions(&project.fails("pack a b -o world.pack"), &["two models are called \"guard\"", &a, &b]);
}

#[test]
fn the_output_cannot_be_a_source_file() {
    let project = Project::soldier("");
    for file in ["soldier.gltf", "soldier.bin", "soldier.anim.toml"] {
        let before = project.bytes(file);
        assert_mentions(&project.fails(&format!("pack . -o {file}")), &["names a source file"]);
        assert_eq!(project.bytes(file), before);
    }
    project.write("folder/file", "");
    assert_mentions(&project.fails("pack . -o folder"), &["not a regular file"]);
}

#[test]
fn a_pack_is_told_by_its_content() {
    let project = Project::soldier("");
    project.succeeds("pack . -o world.pack");
    project.write("disguised.glb", project.bytes("world.pack"));
    assert_eq!(outline(&project.open("disguised.glb")), ["Idle 2", "Walk 1", "Fire 4"]);
}
