//! What `follow` writes. How it reads trajectories and walks along them is tested with the rest of locomotion.

use crate::{Folder, render::is_player};
use std::{fmt::Write, fs};
use throng::{Library, author::builtin};

/// A folder with the built-in walker's pack, and `paths.csv`. In that, somebody sets out in every 0.4 s from x = 0, to walk
/// for 1.2 s at this velocity along x.
fn folder(velocity: f64) -> Folder {
    let folder = Folder::new();
    folder.write("walker.pack", Library::from(builtin::walker()).to_bytes());
    let mut csv = String::from("# framerate: 25\nid,frame,x,y\n");
    for id in 0..8 {
        for age in 0..=30 {
            writeln!(csv, "{id},{},{},0", 10 * id + age, velocity * f64::from(age) / 25.0).unwrap();
        }
    }
    folder.write("paths.csv", csv);
    folder
}

/// Each shot's delay, and its pixels under the caption.
fn shots(folder: &Folder, flags: &str) -> Vec<(u16, Vec<[u8; 3]>)> {
    folder.run(&format!("follow paths.csv walker.pack -o out.gif --size 100x100 {flags}"));
    let mut decoder = gif::Decoder::new(fs::File::open(folder.path("out.gif")).unwrap()).unwrap();
    let palette = decoder.global_palette().unwrap().as_chunks().0.to_vec();
    let mut shots = Vec::new();
    while let Some(frame) = decoder.read_next_frame().unwrap() {
        shots.push((frame.delay, frame.buffer[100 * 24..].iter().map(|&index| palette[usize::from(index)]).collect()));
    }
    shots
}

#[test]
fn fewer_shots_last_as_long_and_a_flow_that_repeats_is_drawn_alike() {
    let shots = shots(&folder(1.25), "--from 2.2 --seconds 0.8 --frames 4");
    assert_eq!(Vec::from_iter(shots.iter().map(|(delay, _)| *delay)), [20; 4]);
    assert!(shots[0] == shots[2] && shots[1] == shots[3] && shots[0] != shots[1]);
}

#[test]
fn people_are_coloured_by_the_way_that_they_go() {
    let has_blue = |velocity| shots(&folder(velocity), "--seconds 0.04")[0].1.iter().any(is_player);
    assert!(has_blue(1.25) && !has_blue(-1.25));
}

#[test]
fn a_picture_has_no_more_colours_than_were_asked_for() {
    let mut pixels = shots(&folder(1.25), "--seconds 0.04 --colors 16").remove(0).1;
    pixels.sort_unstable();
    pixels.dedup();
    assert!((4..=16).contains(&pixels.len()), "{pixels:?}");
}

#[test]
fn what_cannot_be_written_is_refused_and_changes_nothing() {
    let folder = folder(1.25);
    folder.refuses("follow paths.csv walker.pack -o out.gif --seconds 1 --frames 26", "1 s have only 25");
    folder.refuses("follow paths.csv walker.pack -o out.gif --from NaN", "a number of seconds");
    folder.refuses("follow paths.csv walker.pack -o out.gif --footsteps ./out.gif", "a file of its own");
    assert!(!folder.path("out.gif").exists());
    for file in ["puppet.gltf", "puppet.anim.toml", "classes.toml", "walker.pack"] {
        let before = fs::read(folder.path(file)).unwrap();
        folder.refuses(&format!("follow paths.csv walker.pack --footsteps {file}"), "choose another");
        assert_eq!(fs::read(folder.path(file)).unwrap(), before);
    }
}
