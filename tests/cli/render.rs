use crate::{Folder, common::corpus};
use std::{fs, io::Cursor};

type Pixel = [u8; 3];

/// A picture's rows.
pub fn png(folder: &Folder, line: &str) -> Vec<Vec<Pixel>> {
    folder.run(&format!("render {line} -o out.png"));
    let mut reader = png::Decoder::new(Cursor::new(fs::read(folder.path("out.png")).unwrap())).read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    let info = reader.next_frame(&mut bytes).unwrap();
    bytes.chunks(info.line_size).map(|row| row.as_chunks().0.to_vec()).collect()
}

/// A lone player is blue, the floor is grey and the first event is orange.
pub fn is_player(&[red, _, blue]: &Pixel) -> bool {
    blue.saturating_sub(red) > 40
}

fn is_event(&[red, _, blue]: &Pixel) -> bool {
    red.saturating_sub(blue) > 100
}

fn count(rows: &[Vec<Pixel>], columns: std::ops::Range<usize>, test: fn(&Pixel) -> bool) -> usize {
    rows.iter().flat_map(|row| &row[columns.clone()]).filter(|pixel| test(pixel)).count()
}

#[test]
fn a_walk_seen_from_the_side_strides_when_its_footsteps_show() {
    let rows = png(&Folder::new(), "--clip Walk --frames 4 --size 200x200 --turn 90 --tilt 10");
    assert_eq!(rows[0].len(), 800);
    for (shot, lands) in [true, false, true, false].into_iter().enumerate() {
        let columns = shot * 200..shot * 200 + 200;
        let has_player = |&x: &usize| count(&rows[160..200], x..x + 1, is_player) > 0;
        let feet: Vec<usize> = columns.clone().filter(has_player).collect();
        assert_eq!(feet[feet.len() - 1] - feet[0] > 65, lands, "the feet in shot {shot} span {feet:?}");
        // The ring on the floor, and the name on the caption's last line.
        assert_eq!(count(&rows[..200], columns.clone(), is_event) > 0, lands);
        assert_eq!(count(&rows[230..], columns, is_event) > 0, lands);
    }
}

#[test]
fn the_pictures_folder_is_made() {
    let folder = Folder::new();
    folder.run("render bare.gltf --frames 1 -o new/deep/out.png");
    assert!(folder.path("new/deep/out.png").is_file());
}

#[test]
fn a_gif_loops_for_as_long_as_its_clip_or_crowd() {
    let folder = Folder::new();
    for (line, frames, hundredths) in [("--clip Run", 18, 73), ("--players 6 --seconds 0.4", 10, 40)] {
        folder.run(&format!("render {line} --size 80x80 -o out.GIF"));
        let mut decoder = gif::Decoder::new(fs::File::open(folder.path("out.GIF")).unwrap()).unwrap();
        let mut seen: Vec<gif::Frame> = Vec::new();
        while let Some(frame) = decoder.read_next_frame().unwrap() {
            assert!(seen.iter().all(|other| other.buffer != frame.buffer), "a frame repeats");
            seen.push(frame.clone());
        }
        assert_eq!((seen.len(), seen.iter().map(|frame| frame.delay).sum::<u16>()), (frames, hundredths));
        assert_eq!(decoder.repeat(), gif::Repeat::Infinite);
    }
}

#[test]
fn with_no_mesh_the_bones_are_drawn() {
    let folder = Folder::new();
    let drawn = |line: &str| count(&png(&folder, &format!("{line} --frames 1 --size 150x150")), 0..150, is_player);
    folder.run("pack bare.gltf -o world.pack");
    assert!(drawn("bare.gltf") > 50);
    assert_eq!(drawn("world.pack"), drawn("bare.gltf"));
    assert!((50..drawn("--clip Idle") / 2).contains(&drawn("--clip Idle --skeleton")));
}

#[test]
fn a_clip_of_no_length_gives_one_shot() {
    let folder = Folder::new();
    assert_eq!(png(&folder, "puppet.gltf --clip Bow --size 64x64")[0].len(), 64);
    assert!(folder.run("render puppet.gltf --clip Bow --players 3 --size 64x64 -o out.gif").contains("50 shots"));
}

#[test]
fn real_models_fill_the_picture_and_move() {
    if corpus().is_none() {
        return;
    }
    let folder = Folder::new();
    for model in ["fox/Fox.glb", "fbx-locomotions/locomotions.fbx", "morph-stress-test/MorphStressTest.glb"] {
        let rows = png(&folder, &format!("corpus/{model} --frames 3 --size 120x120"));
        let shot = |at: usize| rows[..120].iter().flat_map(move |row| &row[at * 120..][..120]);
        assert!(shot(0).filter(|pixel| pixel[0] < 170).count() > 100, "{model} is hardly there");
        assert!(shot(0).ne(shot(1)), "{model} stands still");
    }
}

#[test]
fn a_refused_picture_leaves_the_old_one() {
    let folder = Folder::new();
    folder.write("out.png", "old");
    folder.refuses("render bare.gltf --clip Tkae -o out.png", "did you mean \"Take\"?");
    folder.refuses("render bare.gltf --index 0 --index 1 -o out.png", "--players");
    folder.refuses("render bare.gltf --size 4096x4096 --frames 1500 -o out.png", "lower --frames or --size");
    folder.refuses("render bare.gltf --size 0x10 -o out.png", "from 32 to 4096");
    folder.refuses("render bare.gltf --zoom NaN -o out.png", "from 0.1 to 100");
    folder.refuses("render bare.gltf -o out.jpg", ".png or .gif");
    folder.refuses("render bare.gltf -o out.png/inner.png", "inner.png");
    assert_eq!(fs::read(folder.path("out.png")).unwrap(), b"old");
}
