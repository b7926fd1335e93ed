//! `trace` and `render` on blends and state machines.

use crate::{
    Folder, SIDECAR,
    render::{is_player, png},
    table,
};
use serde_json::{Value, json};

const LOGIC: &str = r#"
[[param]]
name = "Pace"
default = 1

[[trigger]]
name = "Grab"

[[layer]]
name = "Over"
additive = true

[[blend]]
name = "Sway"
clips = [{ clip = "Extra", weight = 1 }]

[[machine]]
name = "Body"
state = [{ name = "Wave", speed_param = "Pace" }, { name = "Reach" }, { name = "Any", clip = ["Wave", "Reach"], entry = true }]
transition = [
    { from = "Wave", to = "Reach", when = { trigger = "Grab" } },
    { from = "Reach", to = "Wave", when = { param = "Pace", at_least = 3 } },
]
"#;

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("puppet.anim.toml", format!("{SIDECAR}{LOGIC}"));
    folder
}

/// The records of one `kind`.
fn trace(arguments: &str, kind: &str, fields: &[&str]) -> Value {
    let mut lines = folder().json_lines(&format!("trace {arguments}"));
    lines.retain(|line| line["kind"] == kind);
    table(&lines, fields)
}

#[test]
fn a_blend_plays_at_its_parameters_and_records_name_their_clips() {
    let walk = trace("--blend Locomotion --param speed=1.4 --steps 0.75", "event", &["clip", "time"]);
    assert_eq!(walk, json!([["Walk", 0.0], ["Walk", 0.5]]));
    assert_eq!(trace("--blend Locomotion --param speed=9 --steps 0.1", "event", &["clip"]), json!([["Run"]]));
    assert_eq!(trace("puppet.gltf --blend Sway --steps 1", "looped", &["clip"]), json!([["Extra"]]));
    assert!(folder().run("trace --blend Locomotion --param speed=9 --steps 0.1").contains("Footstep at 0.3667 in Run"));
}

#[test]
fn triggers_and_parameters_take_effect_at_their_times_whatever_the_steps() {
    let entered = |steps: &str| {
        let line = format!("puppet.gltf --machine Body --trigger Grab@0.5 --param Pace=3@1.25 --steps {steps}");
        trace(&line, "entered", &["name", "step", "moment"])
    };
    assert_eq!(entered("2"), json!([["Wave", 0, 0.0], ["Reach", 0, 0.5], ["Wave", 0, 1.25]]));
    assert_eq!(entered("0.5,0,0.5,1"), json!([["Wave", 0, 0.0], ["Reach", 1, 0.0], ["Wave", 3, 0.25]]));
}

#[test]
fn a_sweep_passes_each_value_in_its_turn() {
    for (sweep, moment) in [("0..4", 1.5), ("2..4@1..1.5", 1.25), ("2..6@1", 1.25)] {
        let line = format!("puppet.gltf --machine Body --state Reach --param Pace={sweep} --steps 2");
        assert_eq!(trace(&line, "entered", &["name", "moment"]), json!([["Reach", 0.0], ["Wave", moment]]), "{sweep}");
    }
}

#[test]
fn a_state_starts_with_its_parameter_set() {
    let backward = trace("puppet.gltf --machine Body --param Pace=-0.5 --steps 0.75", "event", &["name", "moment"]);
    assert_eq!(backward, json!([["Late", 0.5]]));
}

#[test]
fn the_seed_decides_what_a_state_picks() {
    let folder = folder();
    let pick = |seed| {
        let lines = folder.json_lines(&format!("trace puppet.gltf --machine Body --state Any --seed {seed} --steps 1"));
        lines[1]["clip"].clone()
    };
    let picks: Vec<Value> = (0..8).map(pick).collect();
    assert!(picks.contains(&json!("Wave")) && picks.contains(&json!("Reach")), "{picks:?}");
}

#[test]
fn what_would_have_no_effect_is_refused() {
    let folder = folder();
    for (arguments, cause) in [
        ("--machine Bdoy", "did you mean \"Body\"?"),
        ("--blend Body", "no blend \"Body\""),
        ("--machine Body --state Raech", "did you mean \"Reach\"?"),
        ("--machine Body --param pace=1", "did you mean \"Pace\"?"),
        ("--machine Body --trigger Grba@0.1", "did you mean \"Grab\"?"),
        ("--machine Body --param Pace", "like speed=2"),
        ("--machine Body --param Pace=0...4", "speed=0..4"),
        ("--machine Body --param Pace=NaN", "finite"),
        ("--machine Body --param Pace=1@0..1", "needs a range of values"),
        ("--machine Body --param Pace=0..1@1..0.5", "end after it starts"),
        ("--machine Body --trigger Grab@2", "outside the 2 s"),
        ("--machine Body --param Pace=1@-1", "outside the 2 s"),
        ("--machine Body --mirror", "from its states"),
        ("--machine Body --blend Sway", "cannot be used with"),
        ("--machine Body --clip Wave", "cannot be used with"),
        ("--clip Wave --param Pace=1", "needs --blend or --machine"),
        ("--blend Sway --trigger Grab", "need --machine"),
    ] {
        folder.refuses(&format!("trace puppet.gltf {arguments} --steps 2"), cause);
        folder.refuses(&format!("render puppet.gltf {arguments} -o out.png"), cause);
    }
    assert!(!folder.path("out.png").exists());
}

/// Which pixels of a sheet's shots, without their captions, show the player.
fn figure(folder: &Folder, arguments: &str) -> Vec<bool> {
    png(folder, &format!("{arguments} --size 100x100"))[..100].iter().flatten().map(is_player).collect()
}

#[test]
fn a_blend_at_one_of_its_clips_is_drawn_as_that_clip() {
    let folder = Folder::new();
    let differences = |a: &[bool], b: &[bool]| a.iter().zip(b).filter(|(a, b)| a != b).count();
    let [walk, run] = ["Walk", "Run"].map(|clip| figure(&folder, &format!("--clip {clip} --frames 3")));
    let blend = figure(&folder, "--blend Locomotion --param speed=1.4 --frames 3");
    assert!(differences(&blend, &walk) < 10 && differences(&blend, &run) > 300);
}

#[test]
fn a_picture_of_a_machine_shows_what_it_was_told() {
    let folder = folder();
    let end = |arguments: &str| figure(&folder, &format!("puppet.gltf --machine Body --frames 1 {arguments}"));
    let reaching = end("--state Reach --seconds 1.5");
    assert!(end("--trigger Grab@0.5") == reaching);
    assert!(end("--trigger Grab@1.5") != reaching);
}
