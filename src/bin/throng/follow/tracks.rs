//! Rows as each person's way, in seconds and metres.

use super::{
    columns::{Unit, seconds_in},
    table::{Row, Table},
};
use crate::words;
use std::collections::HashMap;
use throng::glam::DVec2;

/// Somebody who is lost for up to this many seconds, or this many usual intervals, walks straight on meanwhile.
const LONGEST_GAP: f64 = 2.0;
const LONGEST_GAP_IN_INTERVALS: f64 = 4.0;
/// In metres a second. No crowd's usual speed is above the first, and nobody goes faster than the second.
const FASTEST_CROWD: f64 = 7.0;
const FASTEST_PERSON: f64 = 13.0;
/// A crowd in which hardly anybody ever goes this fast has not been read rightly.
const SLOWEST_CROWD: f64 = 0.06;
/// A tracker's noise is less than this many metres, so a shorter move is no jump however quick.
const LEAST_JUMP: f64 = 1.0;
/// A tracked head goes up and down by less than this many metres.
const BOBBING: f64 = 0.5;

/// What the flags say.
#[derive(Clone, Copy)]
pub struct Scales {
    pub fps: Option<f64>,
    pub unit: Option<Unit>,
}

#[derive(Clone, Copy)]
pub struct Point {
    pub time: f64,
    /// As the file's x and y.
    pub place: DVec2,
    z: Option<f64>,
    pub line: usize,
}

/// One person's way, for as long as it is unbroken.
pub struct Track {
    pub id: String,
    /// At least one, in order of time.
    pub points: Vec<Point>,
}

impl Track {
    pub fn goes_anywhere(&self) -> bool {
        self.points.iter().any(|point| point.place != self.points[0].place)
    }
}

pub struct Recording {
    /// In order of their starts, and then of their ids.
    pub tracks: Vec<Track>,
    /// How many ids there are.
    pub agents: usize,
    /// What it was read with. The rate is `None` if the file has times.
    pub fps: Option<f64>,
    pub unit: Unit,
    pub warnings: Vec<String>,
}

impl Recording {
    pub fn new(table: Table, flags: Scales) -> Result<Recording, String> {
        let mut warnings = Vec::new();
        let (seconds, fps) = time_scale(&table, flags.fps, &mut warnings)?;
        let given_unit = length_unit(&table, flags.unit, &mut warnings)?;
        let unit = given_unit.unwrap_or(Unit::M);
        if let [first, ..] = table.lost[..] {
            warnings
                .push(format!("left out {} with no x or y, from line {first}", words::count(table.lost.len(), "row")));
        }
        let mut people = people(table.rows, seconds, unit.metres())?;
        leave_out_summaries(&mut people, &mut warnings);
        if people.is_empty() {
            return Err("none of its rows has an x and a y".into());
        }
        let mut recording = Recording { agents: people.len(), tracks: people, fps, unit, warnings };
        if let Some(columns) = table.columns.with_y_up().filter(|_| recording.goes_along_z()) {
            let advice = format!("if y is up, read it with --columns {columns}");
            recording
                .warnings
                .push(format!("its people go further along z than along y, but z is taken to be up; {advice}"));
        }
        recording.check_speeds(given_unit.is_some())?;
        recording.break_at_gaps();
        let order = |track: &Track| (track.points[0].time, track.id.len());
        recording
            .tracks
            .sort_by(|a, b| order(a).partial_cmp(&order(b)).expect("times are finite").then(a.id.cmp(&b.id)));
        Ok(recording)
    }

    /// The first time in it, and the last.
    pub fn span(&self) -> [f64; 2] {
        let ends = self.tracks.iter().map(|track| track.points[track.points.len() - 1].time);
        [self.tracks[0].points[0].time, ends.fold(f64::MIN, f64::max)]
    }

    fn moves(&self) -> impl Iterator<Item = &[Point; 2]> {
        self.tracks.iter().flat_map(|track| track.points.array_windows())
    }

    /// Whether y looks more like a height than z does, as it is in a game engine's files.
    fn goes_along_z(&self) -> bool {
        let mut along_y = 0.0;
        let mut along_z = 0.0;
        for Track { points, .. } in &self.tracks {
            along_y += extent(points.iter().map(|point| point.place.y));
            along_z += extent(points.iter().filter_map(|point| point.z));
        }
        along_z > along_y.max(BOBBING * self.tracks.len() as f64)
    }

    /// Speeds are all that shows a wrong rate or unit.
    fn check_speeds(&mut self, has_unit: bool) -> Result<(), String> {
        let speeds = sorted(self.moves().map(speed).filter(|&speed| speed > 0.0));
        let (Some(usual), Some(high)) = (quantile(&speeds, 0.5), quantile(&speeds, 0.95)) else {
            if self.moves().next().is_some() {
                return Ok(());
            }
            return Err(
                "no id has more than one row; if the columns are in another order, give it with --columns".into()
            );
        };
        let unit = words::variant(self.unit);
        let (read_as, flags) = match self.fps {
            Some(fps) => (format!("read in {unit} at {fps} fps"), "--unit and --fps"),
            None => (format!("read in {unit}"), "--unit"),
        };
        if usual > FASTEST_CROWD {
            let hint = if has_unit { "" } else { "it gives no unit, so try --unit cm, or else " };
            let advice = format!("{hint}check {flags}, and --columns");
            return Err(format!("{read_as}, its people go at {usual:.1} m/s, which nobody does; {advice}"));
        } else if high < SLOWEST_CROWD {
            return Err(format!(
                "{read_as}, its people hardly ever pass {high:.3} m/s, which is no walk; check {flags}"
            ));
        }
        Ok(())
    }

    /// Whoever is lost for long, or jumps, leaves and comes back.
    fn break_at_gaps(&mut self) {
        let interval = quantile(&sorted(self.moves().map(|[from, to]| to.time - from.time)), 0.5).unwrap_or(0.0);
        let longest = LONGEST_GAP.max(LONGEST_GAP_IN_INTERVALS * interval);
        let jumps =
            |pair: &[Point; 2]| speed(pair) > FASTEST_PERSON && pair[0].place.distance(pair[1].place) > LEAST_JUMP;
        let lines = Vec::from_iter(self.moves().filter(|pair| jumps(pair)).map(|[_, to]| to.line));
        if let Some(first) = lines.iter().min() {
            let times = words::count(lines.len(), "time");
            self.warnings.push(format!(
                "somebody jumps at over {FASTEST_PERSON} m/s {times}, from line {first}; each starts afresh"
            ));
        }
        for Track { id, points } in std::mem::take(&mut self.tracks) {
            let pieces = points.chunk_by(|&from, &to| to.time - from.time <= longest && !jumps(&[from, to]));
            self.tracks.extend(pieces.map(|points| Track { id: id.clone(), points: points.to_vec() }));
        }
    }
}

/// The seconds in one of the clock's units, and the frame rate if it counts frames.
fn time_scale(table: &Table, flag: Option<f64>, warnings: &mut Vec<String>) -> Result<(f64, Option<f64>), String> {
    if !table.columns.counts_frames {
        warnings.extend(flag.map(|_| "it has times, so --fps is not used".to_owned()));
        let unit = table.columns.clock.unit.as_deref().unwrap_or("s");
        let refusal = || format!("its times are in {unit:?}; only s and ms are known");
        return Ok((seconds_in(unit).ok_or_else(refusal)?, None));
    }
    if let Some((own, flag)) = table.fps.zip(flag).filter(|(own, flag)| own != flag) {
        warnings.push(format!("it says {own} fps, and is read at the {flag} of --fps"));
    }
    let fps = flag.or(table.fps).ok_or("it counts frames, and gives no frame rate; give that with --fps")?;
    Ok((fps.recip(), Some(fps)))
}

fn length_unit(table: &Table, flag: Option<Unit>, warnings: &mut Vec<String>) -> Result<Option<Unit>, String> {
    let titled = Vec::from_iter(table.columns.axes.iter().filter_map(|axis| axis.unit.as_deref()));
    let own = match titled[..] {
        [] => table.unit,
        [x, y] if Unit::named(x) != Unit::named(y) => return Err(format!("its x is in {x:?}, and its y in {y:?}")),
        [unit, ..] if Unit::named(unit).is_none() && flag.is_none() => {
            return Err(format!("its places are in {unit:?}; convert them to m, cm or mm, or say which with --unit"));
        }
        [unit, ..] => Unit::named(unit),
    };
    if let Some((own, flag)) = own.zip(flag).filter(|(own, flag)| own != flag) {
        warnings.push(format!(
            "it says {}, and is read in the {} of --unit",
            words::variant(own),
            words::variant(flag)
        ));
    }
    Ok(flag.or(own))
}

/// A track for each id.
fn people(rows: Vec<Row>, seconds: f64, metres: f64) -> Result<Vec<Track>, String> {
    let mut indices = HashMap::new();
    let mut tracks: Vec<Track> = Vec::new();
    for Row { line, id, clock, place, z } in rows {
        let point = Point { time: clock * seconds, place: place * metres, z: z.map(|z| z * metres), line };
        if point.time.abs() > 1e12 || point.place.abs().max_element() > 1e9 {
            return Err(format!("line {line}: its numbers are too large to be a time and a place"));
        }
        let index = *indices.entry(id).or_insert_with_key(|id| {
            tracks.push(Track { id: id.clone(), points: Vec::new() });
            tracks.len() - 1
        });
        tracks[index].points.push(point);
    }
    for Track { id, points } in &mut tracks {
        points.sort_by(|a, b| a.time.total_cmp(&b.time));
        points.dedup_by(|a, b| a.time == b.time && a.place == b.place);
        if let Some([first, second]) = points.array_windows().find(|[a, b]| a.time == b.time) {
            return Err(format!(
                "lines {} and {} put id {id:?} in two places at one time; if the columns are in another order, give it with \
                 --columns",
                first.line, second.line
            ));
        }
    }
    Ok(tracks)
}

/// Leaves out a spreadsheet's row of totals or means: an id's only row, which is at a time when nobody else is there, or is
/// a word where all who move are numbered.
fn leave_out_summaries(people: &mut Vec<Track>, warnings: &mut Vec<String>) {
    let movers = || people.iter().filter(|track| track.points.len() > 1);
    let is_numbered = |track: &Track| track.id.contains(char::is_numeric);
    let all_are_numbered = movers().all(is_numbered);
    let times = || movers().flat_map(|track| &track.points).map(|point| point.time);
    let Some((start, end)) = times().reduce(f64::min).zip(times().reduce(f64::max)) else { return };
    let is_summary = |track: &mut Track| match track.points[..] {
        [only] => !(start..=end).contains(&only.time) || (all_are_numbered && !is_numbered(track)),
        _ => false,
    };
    let summaries = Vec::from_iter(people.extract_if(.., is_summary));
    if let [Track { id, points }, ..] = &summaries[..] {
        let rows = words::count(summaries.len(), "lone row");
        warnings
            .push(format!("left out {rows} that fit nobody's path, from line {}, whose id is {id:?}", points[0].line));
    }
}

fn speed([from, to]: &[Point; 2]) -> f64 {
    from.place.distance(to.place) / (to.time - from.time)
}

/// From the least of some values to the greatest. It is 0 if there are none.
fn extent(values: impl Iterator<Item = f64> + Clone) -> f64 {
    values.clone().reduce(f64::max).zip(values.reduce(f64::min)).map_or(0.0, |(most, least)| most - least)
}

pub fn sorted(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    values
}

/// The value that has about `part` of the `sorted` ones under it.
pub fn quantile(sorted: &[f64], part: f64) -> Option<f64> {
    sorted.get((sorted.len() as f64 * part) as usize).copied()
}
