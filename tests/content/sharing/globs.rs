//! Globs in `takes_from`, takes named after their files, and `only_clips`.

use crate::project::*;

/// The soldier, beside files whose one take is named after their path.
fn with_files(sidecar: &str, files: &[&str]) -> Project {
    let project = Project::soldier(sidecar);
    for file in files {
        project.animations(&format!("{file}.gltf"), JOINTS, &[(file, 1.0)]);
    }
    project
}

/// The soldier's clips after his own three.
#[track_caller]
fn borrowed(project: &Project) -> Vec<String> {
    project.succeeds("check soldier.gltf --strict");
    clip_names(&project.open("soldier.gltf"))[3..].iter().map(|name| name.to_string()).collect()
}

#[test]
fn a_glob_matches_model_files_in_order_of_path_whatever_their_case() {
    let files = ["Anims/b", "Anims/C", "Anims/a1", "Anims/.hidden", "Anims/deep/er/d", "Anims/.git/e", "top"];
    let cases: [(&str, &[&str]); 9] = [
        ("'Anims/*.gltf'", &["Anims/a1", "Anims/b", "Anims/C"]),
        ("'Anims/*'", &["Anims/a1", "Anims/b", "Anims/C"]),
        (r"'anims\?.GLTF'", &["Anims/b", "Anims/C"]),
        ("'./A*/[!b]*'", &["Anims/a1", "Anims/C"]),
        ("'Anims/**/[c-d].gltf'", &["Anims/C", "Anims/deep/er/d"]),
        ("'Anims/**'", &["Anims/a1", "Anims/b", "Anims/C", "Anims/deep/er/d"]),
        ("'**/**/d.gltf'", &["Anims/deep/er/d"]),
        ("'*.gltf'", &["top"]),
        ("['Anims/C.gltf', 'Anims/?.gltf']", &["Anims/C", "Anims/b"]),
    ];
    for (glob, expected) in cases {
        assert_eq!(borrowed(&with_files(&format!("takes_from = {glob}"), &files)), expected, "{glob}");
    }
}

#[test]
fn a_file_or_folder_with_the_very_name_is_no_pattern() {
    let files = ["Walk [old]", "Walk o", "Pack [v2]/a", "Pack v/b", "odd [", "Pack [v2]/c [1]"];
    let cases: [(&str, &[&str]); 5] = [
        ("Walk [old].gltf", &["Walk [old]"]),
        ("walk [OLD].gltf", &["Walk [old]"]),
        ("odd [.gltf", &["odd ["]),
        ("Pack [v2]/*.gltf", &["Pack [v2]/a", "Pack [v2]/c [1]"]),
        ("*/*[[]1].gltf", &["Pack [v2]/c [1]"]),
    ];
    for (path, expected) in cases {
        assert_eq!(borrowed(&with_files(&format!("takes_from = '{path}'"), &files)), expected, "{path}");
    }
}

#[cfg(unix)]
#[test]
fn a_name_can_hold_a_star_or_a_question_mark() {
    for name in ["a*", "a?"] {
        assert_eq!(borrowed(&with_files(&format!("takes_from = '{name}.gltf'"), &["a*", "a?", "ab"])), [name]);
    }
}

#[cfg(unix)]
#[test]
fn a_loop_of_links_gives_each_file_once() {
    let project = with_files("takes_from = 'lib/**/*.gltf'", &["lib/a"]);
    std::os::unix::fs::symlink(project.path("lib"), project.path("lib/again")).unwrap();
    assert_eq!(borrowed(&project), ["lib/a"]);
}

#[test]
fn the_folder_that_a_sidecar_lies_in_is_no_pattern() {
    let project = Project::new();
    project.model("Game [2]/cow.gltf", &[]);
    project.write("Game [2]/cow.anim.toml", "takes_from = 'anims/*.gltf'");
    project.animations("Game [2]/anims/a.gltf", JOINTS, &[("Moo", 1.0)]);
    assert_eq!(clip_names(&project.open("Game [2]/cow.gltf")), ["Moo"]);
}

#[test]
fn a_glob_that_matches_nothing_or_is_malformed_is_an_error_at_its_line() {
    let cases = [
        ("lib/*.fbx", "\"lib/*.fbx\" matches no model file"),
        ("lib/*.bin", "matches no model file"),
        ("none/*", "matches no model file"),
        ("sol*", "but the model's own"),
        ("lib/Walk [odl].gltf", "did you mean \"Walk [old].gltf\"?"),
        ("lib/[a.gltf", "not a valid glob"),
        ("lib/a**.gltf", "not a valid glob"),
    ];
    for (glob, expected) in cases {
        let project = with_files(&format!("takes_from = [\n'lib/*',\n'{glob}',\n]"), &["lib/Walk [old]"]);
        let errors = project.fails("check soldier.gltf");
        assert_eq!(errors.lines().count(), 1, "{errors}");
        assert_mentions(&errors, &["soldier.anim.toml:3: ", expected]);
    }
}

fn downloads(sidecar: &str) -> Project {
    let project = Project::soldier(sidecar);
    project.animations("mixamo/Slow Run.gltf", JOINTS, &[("mixamo.com", 3.0)]);
    project.animations("mixamo/Jump.gltf", JOINTS, &[("mixamo.com", 1.5)]);
    project
}

const NAMED: &str = "takes_from = { files = 'mixamo/*.gltf', name_after_file = true }";

#[test]
fn takes_are_named_after_their_files_and_marked_up_by_those_names() {
    let project = downloads(&format!("{NAMED}\nclip = {{ name = 'Jump', event = {{ name = 'Land', time = 1 }} }}"));
    project.animations("mixamo/Set.gltf", JOINTS, &[("In", 1.0), ("Out", 2.0)]);
    project.succeeds("check . --strict");
    assert_eq!(outline(&project.open("soldier.gltf"))[3..], ["Jump 1.5 Land@1", "Set/In 1", "Set/Out 2", "Slow Run 3"]);
}

#[test]
fn an_empty_take_beside_the_real_one_does_not_spoil_its_name() {
    let project = downloads(NAMED);
    let mut gltf: serde_json::Value = serde_json::from_str(&project.text("mixamo/Jump.gltf")).unwrap();
    let empty = serde_json::json!({"name": "Take 001", "samplers": [], "channels": []});
    gltf["animations"].as_array_mut().unwrap().insert(0, empty);
    project.write("mixamo/Jump.gltf", gltf.to_string());
    assert_eq!(outline(&project.open("soldier.gltf"))[3..], ["Jump 1.5", "Slow Run 3"]);
}

#[test]
fn a_glob_whose_takes_share_a_name_says_how_to_tell_them_apart() {
    let warning = downloads("takes_from = 'mixamo/*'").succeeds("check soldier.gltf").err;
    assert_mentions(&warning, &["soldier.anim.toml:1: 2 files have a take called \"mixamo.com\"", "name_after_file"]);
    downloads("takes_from = ['mixamo/Jump.gltf', 'mixamo/Slow Run.gltf']").succeeds("check soldier.gltf --strict");
}

#[test]
fn only_the_clips_that_are_listed_are_kept() {
    let cases: [(&str, &[&str]); 6] = [
        ("only_clips = ['Jump', 'Idle']", &["Idle", "Jump"]),
        ("only_clips = 'Jump'\nclip = { name = 'Shot', take = 2 }", &["Shot", "Jump"]),
        ("only_clips = true\nclip = [{ name = 'Slow Run' }, { name = 'Hop', take = 3 }]", &["Hop", "Slow Run"]),
        ("only_clips = false", &["Idle", "Walk", "Fire", "Jump", "Slow Run"]),
        ("without.clip = ['Walk', 'Jump']", &["Idle", "Fire", "Slow Run"]),
        ("only_clips = true\nclip = { name = 'Fire', additive = { clip = 'Jump', time = 1 } }", &["Fire"]),
    ];
    for (lines, expected) in cases {
        let project = downloads(&format!("{NAMED}\n{lines}"));
        project.succeeds("check soldier.gltf --strict");
        assert_eq!(clip_names(&project.open("soldier.gltf")), expected, "{lines}");
    }
}

#[test]
fn a_take_that_is_left_out_is_not_borrowed() {
    let project = downloads(&format!("{NAMED}\nonly_clips = 'Jump'"));
    let source = throng::import::read(project.path("soldier.gltf")).unwrap();
    assert_eq!(source.takes.iter().map(|take| &take.name).collect::<Vec<_>>(), ["Idle", "Walk", "Fire", "Jump"]);
}

#[test]
fn a_listed_clip_that_is_not_there_is_an_error_at_its_line() {
    let errors = downloads(&format!("{NAMED}\nonly_clips = [\n'Idle',\n'Jmup']")).fails("check soldier.gltf");
    assert_mentions(&errors, &["soldier.anim.toml:4: ", "no clip \"Jmup\"; did you mean \"Jump\"?"]);
}
