//! The command, with no window.

use std::{io::Cursor, path::Path, process::Command};

fn viewer() -> Command {
    Command::new(env!("CARGO_BIN_EXE_throng-viewer"))
}

/// The RGBA pixels of a screenshot of 400 characters.
fn screenshot(name: &str, args: &[&str]) -> Vec<[u8; 4]> {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}.png"));
    assert!(viewer().args(args).args(["--players", "400", "--screenshot"]).arg(&path).status().unwrap().success());
    let mut reader = png::Decoder::new(Cursor::new(std::fs::read(path).unwrap())).read_info().unwrap();
    let mut pixels = vec![[0; 4]; 1280 * 720];
    reader.next_frame(pixels.as_flattened_mut()).unwrap();
    pixels
}

#[test]
fn a_screenshot_shows_the_same_crowd_from_live_matrices_as_from_the_baked_table() {
    let live = screenshot("live", &["--near", "400", "--close", "0", "--clip", "Walk"]);
    let baked = screenshot("baked", &["--near", "0", "--clip", "Walk"]);
    let background = live[0];
    let covered = live.iter().filter(|&&pixel| pixel != background).count();
    assert!((live.len() / 10..live.len() * 9 / 10).contains(&covered), "{covered} pixels are covered");
    let figures = live[1280 * 360..][..1280].windows(2).filter(|pair| pair[0] == background && pair[1] != background);
    assert!(figures.count() > 10, "the middle row crosses too few figures");
    let moved = live.iter().zip(&baked).filter(|&(&a, &b)| (a == background) != (b == background)).count();
    assert!(moved < covered / 50, "{moved} of {covered} pixels differ");
}

#[test]
fn a_screenshot_shows_the_same_steered_crowd_from_the_gpus_poses_as_from_the_cpus() {
    let cpu = screenshot("cpu", &["--near", "400", "--poses", "cpu"]);
    let gpu = screenshot("gpu", &["--near", "400", "--poses", "gpu"]);
    let covered = cpu.iter().filter(|&&pixel| pixel != cpu[0]).count();
    assert!(covered > cpu.len() / 10, "{covered} pixels are covered");
    // Rounding moves a few edges across a pixel's centre.
    let differ = |a: &[u8; 4], b: &[u8; 4]| a.iter().zip(b).any(|(a, b)| a.abs_diff(*b) > 2);
    let changed = cpu.iter().zip(&gpu).filter(|(a, b)| differ(a, b)).count();
    println!("{changed} of {covered} pixels differ");
    assert!(changed < covered / 1_000, "{changed} of {covered} pixels differ");
}

#[test]
fn a_mistyped_clip_is_an_error_with_a_suggestion() {
    let output = viewer().args(["--clip", "Wlak"]).output().unwrap();
    assert!(!output.status.success() && String::from_utf8_lossy(&output.stderr).contains("did you mean \"Walk\"?"));
}
