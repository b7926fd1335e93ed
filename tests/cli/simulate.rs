use crate::{Folder, common::corpus};
use serde_json::json;
use throng::{Simd, author::builtin::RUN_SPEED};

#[test]
fn with_no_model_the_built_in_character_runs_on_the_widest_instruction_set() {
    let summary = Folder::new().json("simulate --players 10 --seconds 0.5");
    assert_eq!([&summary["players"], &summary["joints"], &summary["steps"]], [10, 53, 30]);
    assert_eq!(summary["simd"], Simd::detect().to_string());
    assert!(summary["step_ns_per_player"].as_f64().unwrap() > 0.0);
    assert!(summary["pose_ns_per_joint"].as_f64().unwrap() > 0.0);
}

#[test]
fn the_number_of_events_follows_from_the_clips_lengths() {
    // Both clips are loops of 2 s with no events, and the mean speed is 1.
    let summary = Folder::new().json("simulate bare.gltf --players 4000 --seconds 10 --no-poses");
    assert!(summary["events"].as_u64().unwrap().abs_diff(4_000 * 5) < 200, "{summary}");
    assert_eq!(summary["pose_ns_per_joint"], json!(null));
}

#[test]
fn the_checksum_depends_on_the_seed_and_on_nothing_about_the_machine() {
    let folder = Folder::new();
    let checksum = |options: &str| {
        folder.json(&format!("simulate puppet.gltf --players 30000 --seconds 0.5 {options}"))["checksum"].clone()
    };
    let first = checksum("--seed 1 --no-poses");
    for (simd, threads) in Simd::available().zip([7, 1, 2]) {
        assert_eq!(checksum(&format!("--seed 1 --no-poses --simd {simd} --threads {threads}")), first);
    }
    assert_ne!(checksum("--seed 2 --no-poses"), first);
}

#[test]
fn nothing_to_time_gives_no_medians() {
    for options in ["--players 0 --seconds 1", "--players 5 --seconds 0"] {
        let summary = Folder::new().json(&format!("simulate bare.gltf {options}"));
        assert_eq!([&summary["events"], &summary["step_ns_per_player"]], [&json!(0), &json!(null)]);
    }
}

#[test]
fn there_is_no_progress_bar_without_a_terminal() {
    let output = Folder::new().command("simulate bare.gltf --players 10 --seconds 1").output().unwrap();
    assert!(
        String::from_utf8(output.stdout).unwrap().starts_with("10 players of bare (3 joints), 60 steps at 60 Hz\n")
    );
    assert_eq!(String::from_utf8(output.stderr).unwrap(), "");
}

#[test]
fn joints_are_those_of_the_skin() {
    if corpus().is_some() {
        assert_eq!(Folder::new().json("simulate corpus/fox/Fox.glb --players 10 --seconds 0.1")["joints"], 24);
    }
}

#[test]
fn a_steered_crowd_covers_the_ground_of_its_blend() {
    let summary = Folder::new().json("simulate --steer --players 2000 --seconds 2 --no-poses");
    assert_eq!([&summary["steered"], &summary["blend"]], [&json!(true), &json!("Locomotion")]);
    // The parameter goes evenly about the middle of 0 to `RUN_SPEED`. Each clip is at its own speed, but a blend takes the
    // mean of its clips' cycles, which makes it up to a third slower than its parameter next to the long `Idle`.
    let speed = summary["ground_meters"].as_f64().unwrap() / 2_000.0 / 2.0;
    assert!((0.85..1.02).contains(&(speed / f64::from(RUN_SPEED / 2.0))), "{speed} m/s");
    assert!(summary["step_ns_per_player"].as_f64().unwrap() > 0.0);

    let plain = Folder::new().json("simulate --players 10 --seconds 0.1 --no-poses");
    assert_eq!(
        [&plain["steered"], &plain["blend"], &plain["ground_meters"]],
        [&json!(false), &json!(null), &json!(null)]
    );
}

/// Two blends that can't be steered on the base layer, and then a plane on which the left hand goes from 0 to 1 m/s.
const BLENDS: &str = r#"
root_motion = { joint = "Hand.L" }
param = [{ name = "x" }, { name = "y" }]
clip = [
    { name = "Go", take = 0 },
    { name = "Too", take = 0 },
    { name = "Stay", take = 1 },
    { name = "Wait", take = 1 },
    { name = "Nod", take = 1, additive = true },
    { name = "Shake", take = 1, additive = true },
]

[[blend]]
name = "Mix"
clips = [{ clip = "Go", weight = 1 }, { clip = "Stay", weight = 1 }]

[[blend]]
name = "Lean"
params = "x"
clips = [{ clip = "Nod", at = 0 }, { clip = "Shake", at = 1 }]

[[blend]]
name = "Roam"
params = ["x", "y"]
clips = [
    { clip = "Stay", at = [-3, 10] },
    { clip = "Wait", at = [-1, 10] },
    { clip = "Go", at = [-3, 12] },
    { clip = "Too", at = [-1, 12] },
]
"#;

#[test]
fn the_first_space_of_the_base_layer_is_steered_within_its_range() {
    let folder = Folder::new();
    folder.write("bare.anim.toml", BLENDS);
    let summary = folder.json("simulate bare.gltf --steer --players 2000 --seconds 2 --no-poses");
    assert_eq!(summary["blend"], "Roam");
    let speed = summary["ground_meters"].as_f64().unwrap() / 2_000.0 / 2.0;
    assert!((speed - 0.5).abs() < 0.03, "{speed} m/s");
    assert!(folder.run("simulate bare.gltf --steer --players 1 --seconds 0").contains("in blend Roam"));
}

#[test]
fn a_model_with_no_blend_is_steered_by_speed_and_says_so() {
    let folder = Folder::new();
    let line = "simulate bare.gltf --players 500 --seconds 2 --no-poses";
    let summary = folder.json(&format!("{line} --steer"));
    assert_eq!(
        [&summary["steered"], &summary["blend"], &summary["ground_meters"]],
        [&json!(true), &json!(null), &json!(0.0)]
    );
    assert_ne!(summary["checksum"], folder.json(line)["checksum"]);
    assert!(folder.run(&format!("{line} --steer")).contains("steered by speed alone"));
    assert!(!folder.run(line).contains("steered"));
    assert!(folder.run("simulate bare.gltf --steer --players 0 --seconds 1").contains(" 0.0 m in all"));
}

#[test]
fn a_steered_run_is_the_same_on_any_instruction_set_and_thread_count() {
    let outcome = |options: &str| {
        let summary =
            Folder::new().json(&format!("simulate --steer --players 5000 --seconds 0.5 --no-poses {options}"));
        [summary["checksum"].clone(), summary["ground_meters"].clone()]
    };
    let first = outcome("--seed 1");
    for (simd, threads) in Simd::available().zip([3, 1, 2]) {
        assert_eq!(outcome(&format!("--seed 1 --simd {simd} --threads {threads}")), first);
    }
    assert_ne!(outcome("--seed 2"), first);
}
