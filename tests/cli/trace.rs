use crate::{Folder, table};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::{
    io::{BufRead, BufReader},
    process::Stdio,
};
use throng::{MirrorRule, Payload, Registry};

fn trace(arguments: &str, fields: &[&str]) -> Value {
    table(&Folder::new().json_lines(&format!("trace puppet.gltf {arguments}")), fields)
}

#[test]
fn time_is_in_the_clip_and_moment_is_in_the_step() {
    let expected = json!([
        [0, "event", "Step", 0.25, 0.125],
        [2, "event", "Late", 0.75, 0.125],
        [2, "looped", null, 1.0, 0.25],
        [2, "event", "Step", 0.25, 0.375],
    ]);
    assert_eq!(
        trace("--clip Wave --speed 2 --steps 0.25,0,0.375", &["step", "kind", "name", "time", "moment"]),
        expected
    );
}

#[test]
fn a_negative_speed_plays_backward() {
    let expected = json!([["event", 0.25, true], ["looped", 0.0, true], ["event", 0.75, true]]);
    assert_eq!(trace("--clip Wave --from 0.5 --speed -1 --steps 1", &["kind", "time", "backward"]), expected);
}

#[test]
fn the_mode_is_the_clips_own_unless_one_is_given() {
    let expected = json!([["begin", 0.5, null], ["end", 1.5, "completed"], ["finished", 2.0, null]]);
    assert_eq!(trace("--clip Reach --steps 5", &["kind", "time", "reason"]), expected);
    let kinds = |mode: &str| trace(&format!("--clip Wave --mode {mode} --from 0.8 --steps 1.3"), &["kind"]);
    assert_eq!(kinds("once"), json!([["finished"]]));
    assert_eq!(kinds("loop"), json!([["looped"], ["event"], ["event"], ["looped"]]));
    assert_eq!(kinds("ping-pong"), json!([["turned"], ["event"], ["event"], ["turned"]]));
    assert_eq!(kinds("2"), json!([["looped"], ["event"], ["event"], ["finished"]]));
}

#[test]
fn mirror_works_on_a_clip_that_is_not_marked_for_it() {
    let expected = json!([[[{"type": "Footstep", "foot": "right"}]], [[{"type": "Hoof", "hoof": 0}]]]);
    assert_eq!(trace("--clip Wave --mirror --steps 0.9", &["data"]), expected);
}

#[test]
fn a_schema_says_how_the_games_payloads_mirror() {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Hoof {
        hoof: u8,
    }
    impl Payload for Hoof {
        const NAME: &str = "Hoof";
        fn mirror() -> MirrorRule {
            MirrorRule::new().swap("hoof", 0, 1)
        }
    }
    let folder = Folder::new();
    folder.write("types.json", Registry::new().with::<Hoof>().unwrap().to_schema());
    let lines = folder.json_lines("trace puppet.gltf --schema types.json --clip Wave --mirror --steps 0.9");
    assert_eq!(lines[1]["data"], json!([{"type": "Hoof", "hoof": 1}]));
}

#[test]
fn unnamed_additive_and_placeholder_clips_play() {
    assert_eq!(trace("--index 4 --steps 2", &["kind"]), json!([["looped"]]));
    assert_eq!(trace("--clip Extra --steps 1", &["kind"]), json!([["looped"]]));
    assert_eq!(trace("--clip Bow --steps 1,1", &["kind"]), json!([["finished"]]));
}

#[test]
fn people_see_every_step_even_a_silent_one() {
    let text = Folder::new().run("trace puppet.gltf --clip Reach --steps 0.25,0.5");
    assert_eq!(text, "step 0: 0.25 s\nstep 1: 0.5 s\n  +0.2500  begin    Grab at 0.5000\n");
}

#[test]
fn steps_may_have_spaces_after_their_commas() {
    let output = Folder::new().command("trace puppet.gltf --clip Bow --steps").arg("0.5, 0.25").output().unwrap();
    assert!(String::from_utf8(output.stdout).unwrap().ends_with("step 1: 0.25 s\n"));
}

#[test]
fn a_kind_of_two_words_is_spelt_with_a_hyphen() {
    // Only the first records are read, so the command ends at a closed pipe.
    let (folder, line) = (Folder::new(), "trace bare.gltf --index 0 --speed 1000 --steps 80000 --json");
    let mut child = folder.command(line).stdout(Stdio::piped()).spawn().unwrap();
    let lines = BufReader::new(child.stdout.take().unwrap()).lines();
    assert!(lines.take(4).any(|line| line.unwrap().contains(r#""kind":"folded-laps""#)));
    assert!(child.wait().unwrap().success());
}
