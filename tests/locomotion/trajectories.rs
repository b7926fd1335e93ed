//! `throng follow`.

use crate::{blends::sidecar, common, support::*};
use serde_json::Value;
use std::fs;

/// Two people for three seconds at 10 fps, as id, frame, x and y in metres. The first goes along x at 1.4 m/s, with its head
/// swaying, and the second starts a second later and goes along y at 0.7.
fn rows() -> Vec<[f64; 4]> {
    let first = (0..=30).map(f64::from).map(|frame| [1.0, frame, 0.14 * frame, 0.04 * (0.6 * frame).sin()]);
    let second = (10..=40).map(f64::from).map(|frame| [2.0, frame, 2.0, 0.07 * frame]);
    first.chain(second).map(|row| row.map(|number| (number * 1e3).round() / 1e3)).collect()
}

fn text(preamble: &str, line: impl Fn([f64; 4]) -> String) -> String {
    rows().into_iter().map(line).fold(preamble.to_owned(), |text, line| text + &line + "\n")
}

fn plain() -> String {
    text("# framerate: 10\n", |[id, frame, x, y]| format!("{id} {frame} {x} {y}"))
}

/// A studio with the built-in walker in a pack, which opens far sooner than it builds.
fn studio() -> Studio {
    let studio = Studio::new();
    studio.write("walker.pack", throng::Library::from(throng::author::builtin::walker()).to_bytes());
    studio
}

fn follow(studio: &Studio, content: impl AsRef<[u8]>, flags: &[&str]) -> Value {
    studio.write("paths.txt", content);
    studio.json(["follow", "paths.txt", "walker.pack"].into_iter().chain(flags.iter().copied()))
}

/// What it says on standard error, having failed or not.
fn complaint(studio: &Studio, content: &str, flags: &[&str], succeeds: bool) -> String {
    studio.write("paths.txt", content);
    let output = studio.run(["follow", "paths.txt", "walker.pack"].into_iter().chain(flags.iter().copied()));
    let said = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.success(), succeeds, "{said}");
    said
}

#[test]
fn people_walk_forward_with_their_feet_planted() {
    let studio = Studio::new();
    studio.write("paths.txt", plain());
    let report = studio.json(["follow", "paths.txt", "--footsteps", "steps.csv"]);
    assert_eq!((&report["agents"], &report["seconds"]), (&2.into(), &4.0.into()));
    assert!(report["slide"].as_f64().unwrap() < 0.06, "{report}");

    let csv = fs::read_to_string(studio.path("steps.csv")).unwrap();
    let steps = Vec::from_iter(csv.lines().skip(1).map(|line| Vec::from_iter(line.split(','))));
    assert!(csv.starts_with("id,time,foot,x,y\n") && report["footsteps"] == steps.len());
    let of = |id: &str| Vec::from_iter(steps.iter().filter(|step| step[0] == id));
    let number = |step: &[&str], column: usize| step[column].parse::<f64>().unwrap();
    // At the walk's speed there are two steps a second, and at half of it √2.
    assert!(of("1").len() == 6 && (4..=5).contains(&of("2").len()), "{csv}");
    for step in of("1") {
        // A foot lands ahead of the body, and the left one is to the left, which for somebody going along x is +y.
        assert!((0.2..0.6).contains(&(number(step, 3) - 1.4 * number(step, 1))), "{csv}");
        assert_eq!(number(step, 4) > 0.0, step[2] == "left", "{csv}");
    }
    assert!(of("2").array_windows().all(|[step, next]| step[2] != next[2]), "{csv}");
}

#[test]
fn every_form_of_a_file_gives_the_same_walk() {
    let studio = studio();
    let walk = |report: Value| ["agents", "seconds", "footsteps", "slide", "speed"].map(|key| report[key].clone());
    let expected = walk(follow(&studio, plain(), &[]));
    let cm = |metres: f64| (metres * 1e3).round() / 10.0;
    let in_cm = |preamble| text(preamble, |[id, frame, x, y]| format!("{id}  {frame}\t{} {} 176", cm(x), cm(y)));
    let backward = Vec::from_iter(plain().lines().rev().map(str::to_owned)).join("\r");
    let german = text("\u{feff}Lauf 3;;;\r\n10 fps;;;\r\n\r\nY (m);X (m);Frame;ID\r\n", |[id, frame, x, y]| {
        format!("{y};{x};{frame};{id}\r").replace('.', ",")
    });
    let simulated = text("\"t\",\"id\",\"note\",\"x\",\"y\"\n\"ms\",\"\",\"\",\"m\",\"m\"\n", |[id, frame, x, y]| {
        format!("{},{id}.0,\"a, b\",{},{y}", frame * 100.0, x + 500_000.0)
    });
    let by_frame = text("", |[id, frame, x, y]| format!("{frame:e}\t{id}\t{x}\t{y}"));
    let utf16 = Vec::from_iter(format!("\u{feff}{}", plain()).encode_utf16().flat_map(u16::to_le_bytes));
    let noted = |delimiter: &str, note: &str| {
        let header = ["id", "frame", "note", "height", "x", "y\n"].join(delimiter);
        let row = |[id, frame, x, y]: [f64; 4]| format!("{id} {frame} NOTE 1.76 {x} {y} 9").replace(' ', delimiter);
        text(&format!("# 10 fps\n{header}"), row).replace("NOTE", note)
    };
    let forms: [(Vec<u8>, &[&str]); 16] = [
        (in_cm("# 10 fps\n# id frame x [cm] y [cm] z [cm]\n").into(), &[]),
        (in_cm("# 10 fps\nid frame x (in cm) y (in cm) z (in cm)\n").into(), &[]),
        (noted(" ", "\"\"").into(), &[]),
        (noted(", ", "\"a, b\"").into(), &[]),
        (noted(",", "\"two\nlines\"").into(), &[]),
        ((plain() + "Total 1240 127 54\nMean 20 2.05 0.9\n").into(), &[]),
        (text("id,frame,x,y\n,-,-,-\n", |[id, frame, x, y]| format!("{id},{frame},{x},{y}")).into(), &["--fps", "10"]),
        (in_cm("# framerate: 10 fps\n# id frame x/cm y/cm z/cm\n").into(), &[]),
        (in_cm("#framerate: 10.00\n#X,Y,Z: the agents' coordinates (in cm)\n\n#ID\tFR\tX\tY\tZ\n").into(), &[]),
        (in_cm("").into(), &["--fps", "10", "--unit", "cm"]),
        (backward.into(), &[]),
        (german.into(), &[]),
        (simulated.into(), &[]),
        (by_frame.into(), &["--fps", "10", "--columns", "frame,id,x,y"]),
        (utf16, &[]),
        (plain().repeat(2).into(), &[]),
    ];
    for (content, flags) in forms {
        assert_eq!(walk(follow(&studio, &content, flags)), expected, "{}", String::from_utf8_lossy(&content));
    }
}

#[test]
fn a_short_gap_is_walked_and_a_long_one_is_not() {
    let studio = studio();
    let walker = |frames: &mut dyn Iterator<Item = u32>| {
        let lines = frames.map(|frame| format!("7,{frame},{},0\n", 0.14 * f64::from(frame % 100)));
        follow(&studio, lines.collect::<String>(), &["--fps", "10"])
    };
    assert_eq!(walker(&mut (0..=30).filter(|frame| !(10..20).contains(frame)))["footsteps"], 6);
    let apart = walker(&mut (0..=10).chain(1_000_000..=1_000_010));
    assert_eq!([&apart["agents"], &apart["footsteps"]], [1, 4]);

    let lost = plain().replace("1 5 0.7 ", "1 5 NaN ");
    assert_mentions(&complaint(&studio, &lost, &[], true), &["1 row with no x or y", "line 7"]);
    let summed = plain() + "93 1240 127 54\n";
    assert_mentions(&complaint(&studio, &summed, &[], true), &["1 lone row", "line 64", "\"93\""]);
    let swapped = plain().replace("1 5 0.7 ", "1 5 9.7 ");
    assert_mentions(&complaint(&studio, &swapped, &[], true), &["jumps", "line 7"]);
}

#[test]
fn somebody_held_at_zero_does_not_spoil_a_walk_in_map_coordinates() {
    let studio = studio();
    let mapped =
        text("# 10 fps\n0 0 0 0\n0 1 0 0\n", |[id, frame, x, y]| format!("{id} {frame} {x} {}", y + 5_400_000.0));
    let [found, expected] = [mapped, plain()].map(|content| follow(&studio, content, &[]));
    for key in ["footsteps", "slide"] {
        assert_eq!(found[key], expected[key], "{key}");
    }
}

#[test]
fn what_cannot_be_read_rightly_is_refused() {
    let studio = studio();
    let bare = text("", |[id, frame, x, y]| format!("{id} {frame} {x} {y}"));
    let in_cm = text("", |[id, frame, x, y]| format!("{id} {frame} {} {}", x * 100.0, y * 100.0));
    let with_quote = |text: String, row: &str| text.replace(&format!("\n{row}"), &format!(" \"tall\n{row}"));
    let cases: [(String, &[&str], &[&str]); 16] = [
        (format!("# Person ID frame x y\n{bare}"), &["--fps", "10"], &["line 1", "5 titles", "4 columns"]),
        (plain() + "2 41 2 2.87 \"tall \"Bo b\"\n", &[], &["line 64", "a quote opens"]),
        (plain() + "3 20 0 5400000\n3 21 0.1 5400000\n", &[], &["line 64", "5400 km"]),
        (with_quote(plain(), "1 20 "), &[], &["line 21", "a quote opens"]),
        (with_quote(with_quote(plain(), "1 20 "), "1 21 "), &[], &["line 21", "a quote opens"]),
        (bare.clone(), &[], &["paths.txt", "no frame rate", "--fps"]),
        (in_cm, &["--fps", "10"], &["nobody does", "--unit cm"]),
        (plain(), &["--fps", "300"], &["nobody does", "--fps"]),
        (plain(), &["--unit", "cm"], &["no walk", "--unit"]),
        (format!("who when east north\n{bare}"), &["--fps", "10"], &["line 1", "--columns"]),
        (format!("# id frame x/px y/px\n{bare}"), &["--fps", "10"], &["\"px\"", "--unit"]),
        (plain().replace("1 5 0.7 ", "1 5 O.7 "), &[], &["line 7", "\"O.7\""]),
        (plain().replace("1 5 0.7 ", "1 5 0,700 "), &[], &["line 7", "points and commas"]),
        (plain() + "\n\n2 40 1 1\n", &[], &["lines 63 and 66", "two places"]),
        (plain() + "2 41 2", &[], &["line 64", "ends before its y"]),
        ("id,frame,x,y\n".into(), &[], &["no rows"]),
    ];
    for (content, flags, parts) in cases {
        assert_mentions(&complaint(&studio, &content, flags, false), parts);
    }
    assert_mentions(&complaint(&studio, &plain(), &["--footsteps", "paths.txt"], false), &["write to another"]);
    assert_mentions(&complaint(&studio, &plain(), &["-o", "a.gif", "--from", "90"], false), &["0.00 to 4.00 s"]);
}

#[test]
fn a_file_whose_y_is_up_gets_a_warning() {
    let studio = studio();
    let y_up = text("id,time,x,y,z\n", |[id, frame, x, y]| format!("{id},{},{x},{},{y}", frame / 10.0, 0.01 * id));
    assert_mentions(&complaint(&studio, &y_up, &[], true), &["if y is up", "--columns id,time,x,-,y"]);
    assert_eq!(complaint(&studio, &y_up, &["--columns", "id,time,x,-,y"], true), "");

    // These two keep to one line, and differ in height.
    let in_file =
        text("id,time,x,y,z\n", |[id, frame, ..]| format!("{id},{},{},0,{}", frame / 10.0, frame / 8.0, 0.9 * id));
    assert_eq!(complaint(&studio, &in_file, &[], true), "");
}

#[test]
fn a_model_that_is_not_in_metres_gets_a_warning_even_if_it_has_a_blend() {
    let studio = Studio::new();
    let mut giant = throng::author::builtin::walker_source();
    giant.height = Some(175.0);
    studio.write("walker.pack", throng::Library::from(giant.build().unwrap()).to_bytes());
    assert_mentions(&complaint(&studio, &plain(), &[], true), &["175.00 m tall", "pack it with another `height`"]);
}

#[test]
fn inspect_tells_which_blends_can_be_followed() {
    let blends = &studio().json(["inspect", "walker.pack"])["blends"];
    assert!(blends[0]["locomotion"].is_null() && blends[1]["locomotion"] == true, "{blends}");
}

#[test]
fn an_id_stays_text_in_the_footsteps() {
    let studio = studio();
    let content = text("id,time,x,y\n", |[id, frame, x, y]| format!("\"=A{id},\"\"b\"\"\",{},{x},{y}", frame / 10.0));
    follow(&studio, content, &["--footsteps", "steps.csv"]);
    let csv = fs::read_to_string(studio.path("steps.csv")).unwrap();
    assert!(csv.lines().nth(1).unwrap().starts_with("\"'=A1,\"\"b\"\"\",0."), "{csv}");
}

#[test]
fn the_picture_has_a_shot_for_each_frame() {
    let studio = studio();
    follow(&studio, plain(), &["-o", "walk.gif", "--seconds", "0.2", "--size", "120x60"]);
    let mut decoder = gif::DecodeOptions::new().read_info(fs::File::open(studio.path("walk.gif")).unwrap()).unwrap();
    let shots = Vec::from_iter(std::iter::from_fn(|| Some(decoder.read_next_frame().unwrap()?.buffer.to_vec())));
    assert!(shots.len() == 5 && shots.array_windows().all(|[shot, next]| shot != next));
}

#[test]
fn a_humanoid_walks_by_its_own_blend_or_clips_or_else_by_the_built_in_ones() {
    let studio = Studio::new();
    studio.write("paths.txt", plain());
    let few = "only_clips = ['Crouch_Fwd_Loop', 'Idle_Loop', 'Walk_Formal_Loop', 'Walk_Loop', 'Jog_Fwd_Loop']";
    let own = format!("{few}\n{}", sidecar(["Idle_Loop", "Walk_Formal_Loop", "Jog_Fwd_Loop"]));
    let cases = [
        (MANNEQUIN, &*own, ["Idle_Loop", "Walk_Formal_Loop", "Jog_Fwd_Loop"]),
        (MANNEQUIN, few, ["Idle_Loop", "Walk_Loop", "Jog_Fwd_Loop"]),
        (Character("rigged-figure", "RiggedFigure.glb"), "", ["built-in Idle", "built-in Walk", "built-in Run"]),
    ];
    for (character, sidecar, clips) in cases {
        let Some(_) = studio.add(character, sidecar) else { return };
        let report = studio.json(["follow", "paths.txt", character.1]);
        assert_eq!(report["clips"], Value::from(clips.to_vec()));
        assert!(report["footsteps"].as_u64() > Some(6) && report["slide"].as_f64().unwrap() < 0.2, "{report}");
    }
    studio.add(FOX, "");
    let said = String::from_utf8(studio.run(["follow", "paths.txt", FOX.1]).stderr).unwrap();
    assert_mentions(&said, &["no humanoid", "`feet`"]);
}

#[test]
fn real_recordings_play() {
    let Some(folder) = common::corpus().map(|corpus| corpus.with_file_name("pedestrians")).filter(|it| it.exists())
    else {
        return eprintln!("skipped: there is no folder of pedestrians beside the corpus");
    };
    let studio = studio();
    let read = |file: &str| fs::read_to_string(folder.join(file)).unwrap();
    let first_rows = |file: &str| Vec::from_iter(read(file).lines().take(1_500)).join("\n");
    let corridors: [(&str, &[&str]); 3] = [
        ("bi_corr_400_b_03.txt", &[]),
        ("traj_UNI_CORR_500_01.txt", &[]),
        ("uo-050-180-180.txt", &["--fps", "16", "--unit", "cm"]),
    ];
    for (file, flags) in corridors {
        let report = follow(&studio, first_rows(file), flags);
        let [speed, slide] = ["speed", "slide"].map(|key| report[key].as_f64().unwrap());
        assert!((1.0..2.0).contains(&speed) && slide < 0.1, "{file}: {report}");
    }
    assert_eq!(follow(&studio, first_rows("pathfinder.csv"), &[])["fps"], Value::Null);
    assert_near(follow(&studio, read("n34_cam2.csv"), &["--fps", "25"])["speed"].as_f64().unwrap(), 0.45, 0.1);
}
