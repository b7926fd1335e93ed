//! Some people's ways, and a file that has them in one of the forms that the manual allows.

use crate::tracks::Recording;
use throng::glam::DVec2;
use throng_fuzz::tape::Tape;

struct Row {
    id: String,
    frame: i32,
    /// In metres.
    place: DVec2,
}

pub struct Written {
    pub text: String,
    rows: Vec<Row>,
    fps: f64,
}

#[derive(Clone, Copy, PartialEq)]
enum Column {
    Id,
    Clock,
    X,
    Y,
    /// A column of numbers, or of words, that is not to be read.
    Height,
    Note,
}

/// How a file is written.
struct Form {
    delimiter: &'static str,
    has_decimal_commas: bool,
    quotes_everything: bool,
    columns: Vec<Column>,
    /// Each with how many make a metre or a second. The clock has none if it counts frames.
    length_unit: (&'static str, f64),
    time_unit: Option<(&'static str, f64)>,
}

impl Form {
    fn choose(tape: &mut Tape) -> Form {
        let mut columns = vec![Column::Id, Column::Clock, Column::X, Column::Y, Column::Height, Column::Note];
        columns.truncate(4 + tape.below(3));
        for at in 0..columns.len() {
            let other = at + tape.below(columns.len() - at);
            columns.swap(at, other);
        }
        Form {
            delimiter: tape.pick(&[" ", ",", ";", "\t", "|", ", ", "  ", " | "]),
            has_decimal_commas: tape.byte() >= 192,
            quotes_everything: tape.byte() >= 224,
            columns,
            length_unit: tape.pick(&[("m", 1.0), ("cm", 100.0), ("mm", 1_000.0)]),
            time_unit: tape.pick(&[None, None, Some(("s", 1.0)), Some(("ms", 1_000.0))]),
        }
    }

    fn number(&self, number: f64) -> String {
        let text = ((number * 1e6).round() / 1e6).to_string();
        if self.has_decimal_commas { text.replace('.', ",") } else { text }
    }

    fn line(&self, field: impl Fn(Column) -> String) -> String {
        let mark = self.delimiter.trim().chars().chain(self.delimiter.chars()).next().unwrap();
        let quoted = |text: String| match self.quotes_everything || text.contains(mark) || text.is_empty() {
            true => format!("\"{}\"", text.replace('"', "\"\"")),
            false => text,
        };
        Vec::from_iter(self.columns.iter().map(|&column| quoted(field(column)))).join(self.delimiter)
    }

    /// The comments and the header.
    fn preamble(&self, tape: &mut Tape, fps: f64) -> Vec<String> {
        let mark = tape.pick(&["# ", "#", "% ", "// "]);
        let title = tape.pick(&["Run 3", "corridor, 2 m wide, 60 people", "\"Bottleneck", "1 2 3 4", ""]);
        let rate = if tape.byte() < 128 { format!("framerate: {fps}") } else { format!("{fps} fps") };
        let mut lines = vec![format!("{mark}{title}"), format!("{mark}{rate}")];

        let unit_of = |column: Column| match column {
            Column::Clock => self.time_unit.map(|(name, _)| name),
            Column::X | Column::Y | Column::Height => Some(self.length_unit.0),
            Column::Id | Column::Note => None,
        };
        let id = tape.pick(&["id", "PersID", "track_id"]);
        let name_of = |column: Column| match column {
            Column::Id => id,
            Column::Clock if self.time_unit.is_some() => "time",
            Column::Clock => "frame",
            Column::X => "x",
            Column::Y => "Y",
            Column::Height => "height",
            Column::Note => "note",
        };
        let comment = if tape.byte() < 192 { "" } else { mark };
        match tape.pick(&[Some(("/", "")), Some(("(", ")")), Some(("_", "")), Some((" [", "]")), None]) {
            Some((before, after)) => {
                let unit = |column| unit_of(column).map(|unit| format!("{before}{unit}{after}")).unwrap_or_default();
                lines.push(comment.to_owned() + &self.line(|column| name_of(column).to_owned() + &unit(column)));
            }
            None => {
                lines.push(comment.to_owned() + &self.line(|column| name_of(column).into()));
                lines.push(self.line(|column| unit_of(column).unwrap_or("-").into()));
            }
        }
        lines
    }
}

impl Written {
    pub fn choose(tape: &mut Tape) -> Written {
        let form = Form::choose(tape);
        let fps = tape.pick(&[10.0, 25.0, 2.5, 16.0]);
        let mut rows = Vec::new();
        let names = tape.pick(&[["1", "2", "3"], ["7", "70", "007"], ["Ann", "Bo b", "=C"], ["1.1", "1.10", "1.2"]]);
        for id in &names[..=tape.below(3)] {
            // Map coordinates are large, and a tracker that has yet to find somebody may put them at 0.
            let origin = tape.pick(&[DVec2::ZERO, DVec2::new(-3.5, 12.25), DVec2::new(500_000.0, 5_400_000.0)]);
            let velocity = tape.pick(&[DVec2::new(1.4, 0.0), DVec2::new(-0.3, 0.4), DVec2::new(0.0, 4.0), DVec2::ZERO]);
            let first = tape.pick(&[0, 3, -2, 1_000_000]);
            for frame in 0..2 + tape.below(6) as i32 {
                let place = origin + velocity * f64::from(frame) / fps;
                rows.push(Row { id: id.to_string(), frame: first + frame, place });
            }
        }
        match tape.below(3) {
            0 => {}
            1 => rows.sort_by_key(|row| row.frame),
            _ => rows.reverse(),
        }

        let mut lines = form.preamble(tape, fps);
        for row in &rows {
            // Some tools write a note's quotes as they are.
            let note = tape.pick(&["ok", "ok", "ok", "", "a, b", "1;2;3", "12", "6\"", "\"tall", "x"]);
            lines.push(form.line(|column| match column {
                Column::Id => row.id.clone(),
                Column::Clock => form.number(f64::from(row.frame) * form.time_unit.map_or(1.0, |(_, per)| per / fps)),
                Column::X => form.number(row.place.x * form.length_unit.1),
                Column::Y => form.number(row.place.y * form.length_unit.1),
                Column::Height => form.number(1.76 * form.length_unit.1),
                Column::Note => note.into(),
            }));
        }
        Written { text: lines.join(tape.pick(&["\n", "\r\n", "\r", "\n\n"])), rows, fps }
    }

    /// Panics unless the recording has all the rows, and no others.
    pub fn check(&self, recording: &Recording) {
        let points = || recording.tracks.iter().flat_map(|track| track.points.iter().map(|point| (&track.id, point)));
        assert_eq!(points().count(), self.rows.len(), "rows were lost from:\n{}", self.text);
        for Row { id, frame, place } in &self.rows {
            let time = f64::from(*frame) / self.fps;
            let is_there = points().any(|(own, point)| {
                own == id && (point.time - time).abs() < 1e-5 && point.place.distance(*place) < 1e-5
            });
            assert!(is_there, "id {id} is not at {place} at {time} s in:\n{}", self.text);
        }
    }
}
