//! `retarget` in a sidecar, and what `inspect` shows of it.

use crate::{measure::*, project::*};
use serde_json::json;

/// The soldier, beside a file whose left foot has another name. In its take that foot rises by 0.5 m in a second.
fn with_animation_files(sidecar: &str) -> Project {
    let project = Project::soldier(sidecar);
    project.animations("swim.gltf", ["rig:Hips", "rig:Spine", "Flipper", "rig:RightFoot"], &[("Swim", 1.0)]);
    project.animations("hop.gltf", JOINTS, &[("Hop", 1.0)]);
    project
}

fn left_foot(project: &Project, clip: &str) -> f32 {
    Posed::at(&project.open("soldier.gltf"), clip, 1.0).place("LeftFoot").y
}

#[test]
fn pairs_apply_to_the_files_that_have_their_joints() {
    let project =
        with_animation_files("takes_from = ['swim.gltf', 'hop.gltf']\n[retarget]\npairs = [['LeftFoot', 'Flipper']]");
    project.succeeds("check soldier.gltf --strict");
    for clip in ["Swim", "Hop"] {
        assert!((left_foot(&project, clip) - 0.5).abs() < 1e-3, "{clip}");
    }
}

#[test]
fn a_clip_has_settings_of_its_own_with_or_without_a_file() {
    let project = with_animation_files(
        "takes_from = 'swim.gltf'
        retarget.ignore = 'Flipper'
        clip = [
            { name = 'Paired', take = 'Swim', retarget.pairs = [['LeftFoot', 'Flipper']] },
            { name = 'Plain', file = 'swim.gltf' },
        ]",
    );
    project.succeeds("check soldier.gltf --strict");
    assert_eq!(clip_names(&project.open("soldier.gltf")), ["Idle", "Walk", "Fire", "Paired", "Plain"]);
    assert!((left_foot(&project, "Paired") - 0.5).abs() < 1e-3);
    assert!(left_foot(&project, "Plain").abs() < 1e-3);
}

#[test]
fn with_retargeting_off_only_the_very_same_names_match() {
    let project = with_animation_files("takes_from = 'hop.gltf'\nretarget = false");
    assert!((left_foot(&project, "Hop") - 0.5).abs() < 1e-3);
    for sidecar in [
        "takes_from = 'swim.gltf'\nretarget = false",
        "takes_from = 'swim.gltf'\nretarget.enabled = false",
        "clip = { name = 'S', file = 'swim.gltf', retarget = false }",
    ] {
        assert_mentions(
            &with_animation_files(sidecar).fails("check soldier.gltf"),
            &["\"swim.gltf\" drives no joint", "\"soldier.gltf\""],
        );
    }
    with_animation_files("retarget = false\nclip = { name = 'S', file = 'swim.gltf', retarget = true }")
        .succeeds("check soldier.gltf");
}

#[test]
fn what_is_left_out_is_one_warning_until_it_is_acknowledged() {
    let files = "takes_from = ['swim.gltf', 'dive.gltf']";
    for (ignore, warnings) in [("false", 1), ("['Flipper']", 0), ("true", 0)] {
        let project = with_animation_files(&format!("{files}\n[retarget]\nignore = {ignore}"));
        project.animations("dive.gltf", ["Hips", "Spine", "Flipper", "RightFoot"], &[("Dive", 1.0), ("Rise", 1.0)]);
        let run = project.run("check soldier.gltf --strict");
        assert_eq!((run.ok, run.err.matches("Flipper").count()), (warnings == 0, warnings), "{run:?}");
    }
}

#[test]
fn a_wrong_pair_or_setting_is_one_error_with_its_line() {
    for (lines, error) in [
        (
            "[retarget]\npairs = [\n['LeftFot', 'Flipper']]",
            r#":4: retarget pairs: the model has no joint "LeftFot"; did you mean "LeftFoot"?"#,
        ),
        (
            "[retarget]\npairs = [\n['LeftFoot', 'Fliper']]",
            r#":4: retarget pairs: no file that takes are borrowed from has a joint "Fliper"; did you mean "Flipper"?"#,
        ),
        ("[retarget]\npairs = [['Flipper', 'LeftFoot']]", "own joint comes first"),
        (
            "[retarget]\npairs = [['LeftFoot', 'Flipper'],\n['Spine', 'Flipper']]",
            r#":4: retarget pairs: both "LeftFoot" and "Spine" are paired with "Flipper""#,
        ),
        ("[retarget]\npairs = [['LeftFoot', 'Flipper', 'Fin']]", r#":3: "pairs" must be a list of"#),
        (
            "[[clip]]\nname = 'Swim'\nretarget.pairs = [['Spine', 'Fin']]",
            r#":4: retarget pairs: "swim.gltf": it has no joint "Fin""#,
        ),
        (
            "[[clip]]\nname = 'Walk'\nretarget = false",
            r#":4: clip "Walk" has "retarget", but its take is the model's own"#,
        ),
        ("retarget = 'no'", r#":2: "retarget" must be true, false or"#),
    ] {
        let errors = with_animation_files(&format!("takes_from = 'swim.gltf'\n{lines}")).fails("check soldier.gltf");
        let errors: Vec<_> = errors.lines().filter(|line| line.starts_with("error")).collect();
        assert!(matches!(errors[..], [only] if only.contains(error)), "{lines}: {errors:#?}");
    }
}

#[test]
fn inspect_shows_the_mapping_and_what_was_left_out() {
    let project = with_animation_files("takes_from = 'swim.gltf'\nretarget.pairs = [['Spine', 'rig:Spine']]");
    let text = project.succeeds("inspect soldier.gltf").out;
    assert_mentions(
        &text,
        &[
            "swim.gltf: the same rig",
            "Spine      <- rig:Spine      by pair",
            "Following nothing: LeftFoot",
            "Joints left out: Flipper",
        ],
    );
    let borrowed = &project.succeeds("inspect soldier.gltf --json").json()["borrowed"][0];
    assert_eq!(borrowed["joints"][0], json!({"own": "Hips", "other": "rig:Hips", "by": "name"}));
    let found = ["from", "method", "unmatched", "joints_left_out"].map(|field| borrowed[field].clone());
    assert_eq!(found, [json!("swim"), json!("same-rig"), json!(["LeftFoot"]), json!(["Flipper"])]);
}

#[test]
fn a_file_still_fits_after_another_has_given_the_model_a_scale_joint() {
    let project = Project::soldier(
        "clip = [
            { name = 'Hop', file = 'moves.gltf' },
            { name = 'Swell', file = 'swell.gltf' },
            { name = 'Skip', file = 'moves.gltf' },
        ]",
    );
    project.animations("moves.gltf", JOINTS, &[("Hop", 1.0), ("Skip", 1.0)]);
    project.animations("swell.gltf", ["Hips", "Hips (scale)", "LeftFoot", "RightFoot"], &[("Swell", 1.0)]);
    assert!(project.open("soldier.gltf").skeleton().find_joint("Hips (scale)").is_some());
    assert!((left_foot(&project, "Skip") - 0.5).abs() < 1e-3);
}
