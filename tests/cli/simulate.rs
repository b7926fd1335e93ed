use crate::{Folder, common::corpus};
use serde_json::json;
use throng::Simd;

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
