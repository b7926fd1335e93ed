//! The trajectory files of `throng follow`, read, smoothed and walked by the command's own modules.
//!
//! After an even first byte, which chooses the flags, the input is the file. After an odd one it is a tape, which chooses some
//! people's ways and how they are written down. Such a file must be refused, or else read as just those ways.

#![no_main]
// The command uses more of its modules than this does.
#![allow(dead_code)]

#[path = "../../../src/bin/throng/follow/columns.rs"]
mod columns;
#[path = "../../../src/bin/throng/follow/feet.rs"]
mod feet;
#[path = "../../../src/bin/throng/follow/paths.rs"]
mod paths;
#[path = "../../../src/bin/throng/report.rs"]
mod report;
#[path = "../../../src/bin/throng/follow/table.rs"]
mod table;
#[path = "../../../src/bin/throng/terminal.rs"]
mod terminal;
#[path = "../../../src/bin/throng/follow/tracks.rs"]
mod tracks;
#[path = "../../../src/bin/throng/follow/walk.rs"]
mod walk;
#[path = "../../../src/bin/throng/words.rs"]
mod words;
mod written;

/// All that a walk needs of the command's walker.
mod walker {
    pub struct Walker {
        pub model: throng::Model,
        pub blend: throng::Blend,
    }
}

use columns::{Columns, Unit};
use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use paths::{Path, Survey};
use throng_fuzz::{
    cast::{HUMANOID, MODELS},
    commands::trace,
    mutate, seeds,
    tape::Tape,
};
use tracks::{Recording, Scales, Track};
use written::Written;

/// More seconds of walking than this, in all, are read but not walked: a long recording is slow, but not wrong.
const MOST_SECONDS: f64 = 20.0;

fn seeds() -> Vec<Vec<u8>> {
    let tapes = seeds::noise(40, 60);
    let texts = tapes.iter().map(|tape| Written::choose(&mut Tape(tape)).text);
    let texts = texts.chain(include_str!("../../seeds/trajectories.txt").split("\n\n").map(String::from));
    let files = texts.map(|text| [&[0], text.as_bytes()].concat());
    files.chain(tapes.iter().map(|tape| [&[1], &tape[..]].concat())).collect()
}

fn read(text: &str, columns: Option<&Columns>, scales: Scales) -> Option<Recording> {
    trace(format_args!("{text}"));
    let recording = table::Table::read(text, columns).and_then(|table| Recording::new(table, scales));
    recording.inspect_err(|why| trace(format_args!("refused: {why}"))).ok()
}

fn run(input: &[u8]) {
    let Some((&first, rest)) = input.split_first() else { return };
    let recording = if first % 2 == 1 {
        let written = Written::choose(&mut Tape(rest));
        read(&written.text, None, Scales { fps: None, unit: None }).inspect(|recording| written.check(recording))
    } else {
        let choice = |bit: u8| usize::from(first >> bit & 3);
        let fps = [None, Some(10.0), Some(0.001), Some(100_000.0)][choice(1)];
        let unit = [None, Some(Unit::M), Some(Unit::Cm), Some(Unit::Mm)][choice(3)];
        let columns = [None, None, Some("frame,id,x,y"), Some("id,time/ms,-,x,y,z")][choice(5)];
        let columns = columns.map(|names| Columns::parse(names).unwrap());
        read(&encoding_rs::UTF_8.decode(rest).0, columns.as_ref(), Scales { fps, unit })
    };
    let Some(recording) = recording else { return };

    for Track { points, .. } in &recording.tracks {
        assert!(points.iter().all(|point| point.time.is_finite() && point.place.is_finite()), "a point is not finite");
        assert!(points.is_sorted_by(|a, b| a.time < b.time), "a track goes back in time");
    }
    let duration = |track: &Track| track.points[track.points.len() - 1].time - track.points[0].time;
    if recording.tracks.iter().map(duration).sum::<f64>() <= MOST_SECONDS {
        let survey = Survey::of(&recording);
        let smoothing = [0.0, 0.5, 0.02, 5.0][input.len() % 4];
        let Ok(paths) = paths::smooth(&recording, survey, smoothing) else { return };
        if smoothing == 0.0 {
            check_paths(&recording, survey, &paths);
        }
        walk(survey, &paths);
    }
}

/// With no smoothing, a walker's path goes through each point of its track that falls on a frame.
fn check_paths(recording: &Recording, survey: Survey, paths: &[Path]) {
    for (track, path) in recording.tracks.iter().zip(paths).filter(|(track, _)| track.goes_anywhere()) {
        for point in track.points.iter().filter(|point| survey.time(survey.frame(point.time)) == point.time) {
            let found = survey.place(path.place(survey.frame(point.time)));
            assert!(found.distance(point.place) < 0.005, "id {} is at {found}, and not at {}", track.id, point.place);
        }
    }
}

fn walk(survey: Survey, paths: &[Path]) {
    let model = MODELS[HUMANOID].clone();
    let walker = walker::Walker { blend: model.blend("Stride").unwrap(), model };
    let mut walk = walk::Walk::new(&walker, paths).unwrap();
    let mut feet = feet::Feet::new(&walker.model, paths.len());
    let mut places = 0;
    while walk.advance().expect("what was read can be walked") {
        places += walk.players.len();
        feet.watch(&walk).unwrap();
    }
    assert_eq!(
        places,
        paths.iter().map(|path| path.places.len()).sum::<usize>(),
        "somebody's frame was lost or doubled"
    );
    assert!(feet.slide().is_none_or(f64::is_finite), "the slide is not finite");
    for (index, path) in paths.iter().enumerate() {
        let landings = Vec::from_iter(feet.landings.iter().filter(|landing| landing.path == index));
        assert!(landings.array_windows().all(|[a, b]| a.foot != b.foot), "id {} hops", path.id);
        assert!(
            landings.iter().all(|it| (path.first..=path.last()).contains(&it.frame)),
            "a landing is out of its time"
        );
    }
    let csv = feet.to_csv(paths, survey).unwrap();
    assert_eq!(csv::Reader::from_reader(&csv[..]).records().map(Result::unwrap).count(), feet.landings.len());
}

fuzz_target!(init: seeds::plant(seeds), |input: &[u8]| run(input));
fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    let is_tape = data.first().is_some_and(|first| first % 2 == 1);
    mutate::with(data, size, most, seed, if is_tape { |_, _| {} } else { mutate::text })
});
