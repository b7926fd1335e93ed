//! `throng pack` rebuilds what has changed, and only that.

use crate::project::*;

const PACK: &str = "pack content -o world.pack";

/// A packed world: the soldier has a class and a clip from another file, and the cow has no sidecar.
fn packed() -> Project {
    let project = Project::new();
    project.write("content/classes.toml", CLASSES);
    project.model("content/army/soldier.gltf", &[("Idle", 2.0), ("Walk", 1.0)]);
    project.write("content/army/soldier.anim.toml", "class = 'Soldier'\ntakes_from = '../shared/reload.gltf'\n");
    project.animations("content/shared/reload.gltf", JOINTS, &[("Reload", 3.0)]);
    project.model("content/cow.gltf", &[("Fire", 4.0)]);
    assert_mentions(&project.succeeds(PACK).out, &["built cow\nbuilt soldier\n", "wrote world.pack: 2 models"]);
    project
}

/// Packs again, and checks that only `model` is rebuilt, why, and that the result is what a clean build gives.
#[track_caller]
fn assert_rebuilds(project: &Project, model: &str, reason: &str, clips: &[&str]) {
    let report = project.succeeds(&format!("{PACK} --json")).json();
    for packed in report["models"].as_array().unwrap() {
        assert_eq!(packed["action"], if packed["name"] == model { "rebuilt" } else { "kept" }, "{report}");
        if packed["name"] == model {
            assert_mentions(packed["reason"].as_str().unwrap(), &[reason]);
        }
    }
    assert_eq!(outline(throng::open(project.path("world.pack")).unwrap().model(model).unwrap()), clips);
    project.succeeds("pack content -o clean.pack");
    assert!(project.bytes("world.pack") == project.bytes("clean.pack"));
    project.remove("clean.pack");
}

#[test]
fn files_saved_again_unchanged_rebuild_nothing() {
    let project = packed();
    let written = || project.path("world.pack").metadata().unwrap().modified().unwrap();
    let before = written();
    project.model("content/cow.gltf", &[("Fire", 4.0)]);
    project.write("content/classes.toml", CLASSES);
    let out = project.succeeds(PACK).out;
    assert!(out.contains("world.pack is up to date") && !out.contains("built"), "{out}");
    assert_eq!(written(), before);
}

#[test]
fn a_changed_model_is_rebuilt_even_with_its_old_size_and_date() {
    let project = packed();
    let date = project.path("content/cow.gltf").metadata().unwrap().modified().unwrap();
    project.write("content/cow.gltf", project.text("content/cow.gltf").replace("Fire", "Chew"));
    std::fs::File::options().write(true).open(project.path("content/cow.gltf")).unwrap().set_modified(date).unwrap();
    assert_rebuilds(&project, "cow", "cow.gltf changed", &["Chew 4"]);
}

#[test]
fn a_changed_buffer_rebuilds_its_model() {
    let project = packed();
    project.model("content/cow.gltf", &[("Fire", 5.0)]);
    assert_rebuilds(&project, "cow", "cow.bin changed", &["Fire 5"]);
}

#[test]
fn a_changed_clip_file_or_its_buffer_rebuilds_the_model_that_draws_on_it() {
    let project = packed();
    project.animations("content/shared/reload.gltf", JOINTS, &[("Load", 3.0)]);
    assert_rebuilds(&project, "soldier", "reload.gltf changed", &["Idle 2", "Walk 1", "Load 3"]);
    project.animations("content/shared/reload.gltf", JOINTS, &[("Load", 6.0)]);
    assert_rebuilds(&project, "soldier", "reload.bin changed", &["Idle 2", "Walk 1", "Load 6"]);
}

#[test]
fn an_animation_file_and_its_markup_at_any_depth_rebuild_the_bodies_that_include_them() {
    let project = packed();
    // Outside the packed folder, so that the animation file is no model itself.
    project.animations("lib/moves.gltf", JOINTS, &[("Hop", 3.0)]);
    project.write("content/cow.anim.toml", "include = '../lib/moves.gltf'");
    assert_rebuilds(&project, "cow", "cow.anim.toml is new", &["Fire 4", "Hop 3"]);
    project.write("lib/moves.anim.toml", "include = 'more/cuts.toml'");
    project.write("lib/more/cuts.toml", "clip = { name = 'Skip', seconds = [0, 1] }");
    assert_rebuilds(&project, "cow", "moves.anim.toml is new", &["Fire 4", "Skip 1"]);
    project.write("lib/more/cuts.toml", "clip = { name = 'Skip', seconds = [0, 2] }");
    assert_rebuilds(&project, "cow", "cuts.toml changed", &["Fire 4", "Skip 2"]);
    project.write("lib/moves.anim.toml", "clip.name = 'Leap'");
    assert_rebuilds(&project, "cow", "moves.anim.toml changed", &["Fire 4", "Leap 3"]);
    project.animations("lib/moves.gltf", JOINTS, &[("Hop", 5.0)]);
    assert_rebuilds(&project, "cow", "moves.bin changed", &["Fire 4", "Leap 5"]);
    assert_mentions(&project.succeeds(PACK).out, &["up to date"]);
    assert_mentions(&project.succeeds(&format!("{PACK} --json")).out, &["moves.anim.toml"]);
    project.remove("lib/moves.anim.toml");
    assert_rebuilds(&project, "cow", "moves.anim.toml is gone", &["Fire 4", "Hop 5"]);
}

#[test]
fn a_file_that_joins_or_leaves_a_glob_rebuilds_the_model_and_any_other_file_does_not() {
    let project = packed();
    project.animations("lib/a/Hop.gltf", JOINTS, &[("Take", 1.0)]);
    project.write("lib/all.toml", "takes_from = { files = '**/*.gltf', name_after_file = true }");
    project.write("content/cow.anim.toml", "include = '../lib/all.toml'");
    assert_rebuilds(&project, "cow", "cow.anim.toml is new", &["Fire 4", "Hop 1"]);
    project.write("lib/a/notes.txt", "");
    assert_mentions(&project.succeeds(PACK).out, &["up to date"]);
    project.animations("lib/b/Jog.gltf", JOINTS, &[("Take", 2.0)]);
    assert_rebuilds(&project, "cow", "Jog.gltf is new", &["Fire 4", "Hop 1", "Jog 2"]);
    project.remove("lib/a/Hop.gltf");
    assert_rebuilds(&project, "cow", "Hop.gltf is gone", &["Fire 4", "Jog 2"]);
    project.remove("lib/b/Jog.gltf");
    assert_mentions(&project.fails(PACK), &["all.toml:1:", "matches no model file"]);
}

#[test]
fn a_file_that_takes_the_very_name_of_a_glob_rebuilds_the_model() {
    let project = packed();
    project.animations("lib/a.gltf", JOINTS, &[("Matched", 1.0)]);
    project.write("content/cow.anim.toml", "takes_from = '../lib/[ab].gltf'");
    assert_rebuilds(&project, "cow", "cow.anim.toml is new", &["Fire 4", "Matched 1"]);
    project.animations("lib/[ab].gltf", JOINTS, &[("Named", 1.0)]);
    assert_rebuilds(&project, "cow", "[ab].gltf is new", &["Fire 4", "Named 1"]);
}

#[test]
fn a_world_with_includes_and_globs_packs_alike_wherever_it_lies() {
    let project = Project::new();
    for top in ["here", "far/there"] {
        project.animations(&format!("{top}/lib/moves/Hop.gltf"), JOINTS, &[("Hop", 1.0)]);
        project.write(&format!("{top}/lib/all.toml"), "takes_from = 'moves/*'");
        project.model(&format!("{top}/farm/cow.gltf"), &[("Fire", 4.0)]);
        project.write(&format!("{top}/farm/cow.anim.toml"), "include = '../lib/all.toml'");
    }
    project.succeeds("pack here -o world.pack");
    let report = project.succeeds("pack far/there -o world.pack --json").json();
    assert_eq!(report["models"][0]["action"], "kept");
    project.succeeds("pack far/there -o clean.pack");
    assert!(project.bytes("world.pack") == project.bytes("clean.pack"));
}

#[test]
fn a_sidecar_that_appears_changes_or_goes_rebuilds_its_model() {
    let project = packed();
    project.write("content/cow.anim.toml", "clip.name = 'Moo'");
    assert_rebuilds(&project, "cow", "cow.anim.toml is new", &["Moo 4"]);
    project.write("content/cow.anim.toml", "clip.name = 'Low'");
    assert_rebuilds(&project, "cow", "cow.anim.toml changed", &["Low 4"]);
    project.remove("content/cow.anim.toml");
    assert_rebuilds(&project, "cow", "its sidecar is gone", &["Fire 4"]);
    project.write("content/Cow_anims.xml", XNA);
    assert_rebuilds(&project, "cow", "Cow_anims.xml is new", &XNA_CLIPS[2..]);
    project.write("content/cow.anim.toml", "");
    assert_mentions(&project.fails(PACK), &["two sidecars"]);
}

#[test]
fn changed_classes_rebuild_the_models_that_have_a_class() {
    let project = packed();
    project.write("content/classes.toml", "[Soldier]\nrequired = ['Walk', 'Idle']");
    assert_rebuilds(&project, "soldier", "classes.toml", &["Walk 1", "Idle 2", "Reload 3"]);
    project.remove("content/classes.toml");
    assert_mentions(&project.fails(PACK), &["needs a classes.toml"]);
}

#[test]
fn nearer_classes_that_appear_or_go_rebuild_the_models_under_them() {
    let project = packed();
    project.write("content/army/classes.toml", "[Soldier]\nrequired = ['Reload']");
    assert_rebuilds(&project, "soldier", "army", &["Reload 3", "Idle 2", "Walk 1"]);
    project.remove("content/army/classes.toml");
    assert_rebuilds(&project, "soldier", "classes.toml", &["Idle 2", "Walk 1", "Reload 3"]);
}

#[test]
fn models_that_come_and_go_leave_the_others_alone() {
    let project = packed();
    project.remove("content/cow.gltf");
    project.model("content/pig.gltf", &[("Dig", 1.0)]);
    assert_mentions(&project.succeeds(PACK).out, &["built pig\nremoved cow\n", "2 models, 1 unchanged"]);
    assert!(throng::open(project.path("world.pack")).unwrap().model("cow").is_err());
}

#[test]
fn a_deleted_buffer_is_an_error_although_the_model_is_packed() {
    let project = packed();
    project.remove("content/cow.bin");
    assert_mentions(&project.fails(PACK), &["cow.bin"]);
}

#[test]
fn a_damaged_old_pack_is_built_afresh() {
    let project = packed();
    let whole = project.bytes("world.pack");
    project.write("world.pack", &whole[..whole.len() / 2]);
    assert_mentions(&project.succeeds(PACK).out, &["built cow\nbuilt soldier\n"]);
    assert!(project.bytes("world.pack") == whole);
}

/// `cow` and `pig` in format version 1, both packed from [`COW`].
const FARM_V1: &[u8] = include_bytes!("../data/farm-v1.pack");
const COW: &[u8] = include_bytes!("../data/cow.gltf");

#[test]
fn every_model_of_a_version_1_pack_is_built_again_though_its_files_are_unchanged() {
    let project = Project::new();
    project.write("content/cow.gltf", COW);
    project.write("world.pack", FARM_V1);
    assert_mentions(&project.succeeds(PACK).out, &["rebuilt cow: it was packed by another release", "removed pig"]);
    project.succeeds("pack content -o clean.pack");
    assert!(project.bytes("world.pack") == project.bytes("clean.pack"));
    assert_mentions(&project.succeeds(PACK).out, &["up to date"]);
}

#[test]
fn a_version_1_pack_among_the_paths_gives_its_models_and_is_no_excuse_not_to_build_them_later() {
    let project = Project::new();
    project.write("world.pack", FARM_V1);
    assert_mentions(&project.succeeds("pack world.pack -o world.pack").out, &["copied cow\ncopied pig\n"]);
    assert_eq!(project.bytes("world.pack")[8], 2);
    let library = throng::open(project.path("world.pack")).unwrap();
    assert_eq!(library.models().iter().map(outline).collect::<Vec<_>>(), [["Walk 2"]; 2]);
    project.write("content/cow.gltf", COW);
    assert_mentions(&project.succeeds(PACK).out, &["rebuilt cow"]);
}

#[test]
fn a_body_that_is_kept_keeps_the_clips_that_it_shared_with_one_that_changed() {
    let project = packed();
    project.model("content/calf.gltf", &[("Fire", 4.0)]);
    project.succeeds(PACK);
    project.model("content/calf.gltf", &[("Fire", 5.0)]);
    assert_rebuilds(&project, "calf", "calf.bin changed", &["Fire 5"]);
}
