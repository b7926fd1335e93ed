//! `throng check`.

use crate::project::*;
use serde_json::json;

#[test]
fn every_problem_is_reported_at_once() {
    let project = Project::soldier(
        "fsp = 30\n[[clip]]\nname = 'Walk'\nmode = 'looping'\nevent = { name = 'Late', time = 9 }\n\
        [[clip]]\nname = 'Rnu'",
    );
    project.write("broken.glb", "not a model");
    project.write("broken.anim.toml", "\nfps = true");
    let run = project.run("check . --json");
    let report = run.json();
    assert!(!run.ok && report["ok"] == false);
    let place =
        |problem: &serde_json::Value| (problem["file"].as_str().unwrap()[2..].to_owned(), problem["line"].as_u64());
    let mut places: Vec<_> = report["problems"].as_array().unwrap().iter().map(place).collect();
    places.sort();
    let sidecar = |line| ("soldier.anim.toml".to_owned(), Some(line));
    assert_eq!(places[0], ("broken.anim.toml".to_owned(), Some(2)));
    assert_eq!(places[1].0, "broken.glb");
    assert_eq!(places[2..], [1, 4, 5, 6].map(sidecar));
    assert_eq!(run.err.lines().count(), 6, "{}", run.err);
}

#[test]
fn an_event_at_both_ends_of_a_loop_is_a_warning() {
    let project =
        Project::soldier("[[clip]]\nname = 'Walk'\nevent = [{ name = 'Step', time = 0 }, { name = 'Step', time = 1 }]");
    let run = project.succeeds("check soldier.anim.toml");
    assert_mentions(&run.err, &["warning: soldier.anim.toml:3: ", "\"Step\""]);
    assert_eq!(run.out, "checked 1 model: 0 errors, 1 warning\n");
    assert_mentions(&project.fails("check soldier.anim.toml --strict"), &["error: soldier.anim.toml:3: "]);
}

#[test]
fn a_folder_can_hold_sources_and_their_pack() {
    let project = Project::soldier("");
    project.succeeds("pack . -o world.data");
    project.write(".git/junk.glb", "not a model");
    project.write("._soldier.gltf", "not a model");
    let report = project.succeeds("check . soldier.gltf --strict --json").json();
    assert_eq!((report["models"].as_array().unwrap().len(), &report["problems"]), (2, &json!([])));

    let mut pack = project.bytes("world.data");
    *pack.last_mut().unwrap() ^= 1;
    project.write("world.data", pack);
    assert_mentions(&project.fails("check ."), &["world.data: ", "checksum"]);
}

#[test]
fn a_sidecar_with_no_model_is_reported() {
    let project = Project::soldier("");
    project.write("renamed.anim.toml", "");
    assert_mentions(&project.succeeds("check .").err, &["warning: ", "renamed.anim.toml: this sidecar has no model"]);
    assert_mentions(&project.fails("check renamed.anim.toml"), &["has no model"]);
}

#[test]
fn a_misnamed_sidecar_is_reported() {
    let project = Project::soldier("");
    for name in ["Soldier.anims.toml", "soldier_Anim.xml", "soldier.toml", "other_anims.toml"] {
        project.write(name, "");
    }
    let err = project.succeeds("check .").err;
    let toml = "Soldier.anims.toml: this file is not read; as a sidecar it must be called soldier.anim.toml";
    assert_mentions(&err, &[toml, "must be called soldier_Anims.xml"]);
    assert_eq!(err.matches("is not read").count(), 2, "{err}");
}

#[test]
fn a_model_with_only_required_clips_is_not_said_to_have_none() {
    let project = Project::soldier("class = 'Guard'");
    project.write("classes.toml", "[Guard]\nrequired = ['Idle', 'Walk', 'Fire', 'Salute']\n");
    let err = project.succeeds("check .").err;
    assert_mentions(&err, &["lacks clip \"Salute\"", "so it gets a placeholder\n"]);
}

#[test]
fn a_folder_with_no_content_does_not_pass() {
    assert_mentions(&Project::new().fails("check ."), &["no models"]);
}

#[test]
#[cfg(unix)]
fn a_loop_of_links_is_searched_once() {
    let project = Project::soldier("");
    std::os::unix::fs::symlink(project.path(""), project.path("again")).unwrap();
    assert_eq!(project.succeeds("check .").out, "checked 1 model: 0 errors, 0 warnings\n");
}
