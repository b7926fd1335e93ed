//! Which of a trajectory file's columns are which, and in what units.

use clap::ValueEnum;

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Unit {
    M,
    Cm,
    Mm,
}

impl Unit {
    pub fn metres(self) -> f64 {
        match self {
            Unit::M => 1.0,
            Unit::Cm => 0.01,
            Unit::Mm => 0.001,
        }
    }

    /// `word` is in lower case.
    pub fn named(word: &str) -> Option<Unit> {
        match word.replace("meter", "metre").trim_end_matches('s') {
            "m" | "metre" if word != "ms" => Some(Unit::M),
            "cm" | "centimetre" => Some(Unit::Cm),
            "mm" | "millimetre" => Some(Unit::Mm),
            _ => None,
        }
    }
}

/// The seconds in a unit of time. `word` is in lower case.
pub fn seconds_in(word: &str) -> Option<f64> {
    match word {
        "s" | "sec" | "secs" | "second" | "seconds" => Some(1.0),
        "ms" | "msec" | "millisecond" | "milliseconds" => Some(0.001),
        _ => None,
    }
}

/// The names that columns go by, in lower case and with no separators. Where a file has several, the earliest here counts.
const IDS: &[&str] = &[
    "id",
    "persid",
    "personid",
    "pedid",
    "pedestrianid",
    "agentid",
    "trackid",
    "objectid",
    "person",
    "ped",
    "pedestrian",
    "agent",
    "track",
    "particle",
];
const FRAMES: &[&str] = &["frame", "fr", "frameid", "framenumber", "framenum", "frameno", "frameindex", "step"];
const TIMES: &[&str] = &["t", "time", "simtime", "timestamp", "seconds"];
/// With `#` for the axis.
const PLACES: &[&str] = &["#", "pos#", "#pos", "position#", "#position", "#coord", "#coordinate", "world#", "start#"];

#[derive(Clone, Debug)]
pub struct Column {
    pub index: usize,
    /// As the file spells it, in lower case.
    pub unit: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Columns {
    pub id: usize,
    /// The column of times, or else that of frames.
    pub clock: Column,
    pub counts_frames: bool,
    pub axes: [Column; 2],
    /// The index of z, which is taken to be up.
    pub z: Option<usize>,
}

impl Columns {
    /// Those of a file with no header.
    pub fn usual() -> Columns {
        Columns::named(&["id", "frame", "x", "y"]).expect("these are all that are needed")
    }

    /// Those that a header names, if it names all that are needed.
    pub fn named(header: &[impl AsRef<str>]) -> Option<Columns> {
        let titles = Vec::from_iter(header.iter().map(|title| name_and_unit(title.as_ref())));
        let find = |names: &[&str], axis: &str| {
            let position = |name: &&str| titles.iter().position(|(title, _)| *title == name.replace('#', axis));
            names.iter().find_map(position).map(|index| Column { index, unit: titles[index].1.clone() })
        };
        let time = find(TIMES, "");
        Some(Columns {
            id: find(IDS, "")?.index,
            counts_frames: time.is_none() || time.as_ref().is_some_and(|time| time.unit.as_deref() == Some("frames")),
            clock: time.or_else(|| find(FRAMES, ""))?,
            axes: [find(PLACES, "x")?, find(PLACES, "y")?],
            z: find(PLACES, "z").map(|column| column.index),
        })
    }

    /// Reads `--columns`.
    pub fn parse(text: &str) -> Result<Columns, &'static str> {
        Columns::named(&Vec::from_iter(text.split(',')))
            .ok_or("it must name the columns in order, with id, frame or time, x and y among them, as in frame,id,x,y")
    }

    /// Whether a column that is not known comes before one that is needed.
    pub fn skips_any(&self) -> bool {
        let needed = [self.id, self.clock.index, self.axes[0].index, self.axes[1].index];
        let last = needed.into_iter().fold(0, usize::max);
        (0..last).any(|index| !needed.contains(&index) && self.z != Some(index))
    }

    /// The value of `--columns` that reads z in place of y, if there is a z.
    pub fn with_y_up(&self) -> Option<String> {
        let clock = if self.counts_frames { "frame" } else { "time" };
        let wanted = [(self.id, "id", None), (self.clock.index, clock, self.clock.unit.as_ref())];
        let [x, y] = &self.axes;
        let wanted = wanted.into_iter().chain([(x.index, "x", x.unit.as_ref()), (self.z?, "y", y.unit.as_ref())]);
        let mut titles = Vec::new();
        for (index, name, unit) in wanted {
            titles.resize(titles.len().max(index + 1), "-".to_owned());
            titles[index] = unit.map_or(name.to_owned(), |unit| format!("{name}/{unit}"));
        }
        Some(titles.join(","))
    }

    /// Takes units from a row under the header, and says whether it was a row of units.
    pub fn take_units(&mut self, row: &[String]) -> bool {
        let word = |column: &Column| {
            let text = row.get(column.index)?.trim_matches(['(', ')', '[', ']']).to_lowercase();
            Some(text).filter(|text| !text.is_empty())
        };
        let is_word = |text: String| text.chars().all(char::is_alphabetic);
        let clock = word(&self.clock);
        if !self.axes.iter().all(|axis| word(axis).is_some_and(is_word))
            || clock.iter().any(|it| it.contains(char::is_numeric))
        {
            return false;
        }
        for axis in &mut self.axes {
            axis.unit = word(axis);
        }
        self.clock.unit = clock.filter(|clock| is_word(clock.clone())).or(self.clock.unit.take());
        true
    }
}

/// Splits a title such as `x/cm`, `Pos X (m)` or `time_s`.
fn name_and_unit(title: &str) -> (String, Option<String>) {
    let title = title.to_lowercase();
    let words = |text: &str| -> Vec<String> {
        text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()).map(Into::into).collect()
    };
    if let Some((name, unit)) = title.split_once(['/', '(', '[']) {
        return (words(name).concat(), Some(words(unit).join(" ").replace("in ", "")).filter(|unit| !unit.is_empty()));
    }
    let mut words = words(&title);
    let is_unit = |word: &mut String| Unit::named(word).is_some() || seconds_in(word).is_some();
    let unit = if words.len() > 1 { words.pop_if(is_unit) } else { None };
    words.pop_if(|word| unit.is_some() && word == "in");
    (words.concat(), unit)
}
