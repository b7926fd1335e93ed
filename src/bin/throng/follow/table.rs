//! A trajectory file's text, as rows of numbers and what the file says of them.
//!
//! ```text
//! # framerate: 25 fps        the preamble: titles and comments
//! # id frame x/cm y/cm       the header, in a comment or not. Without one, the columns are id, frame, x, y
//!   -  -     cm   cm         perhaps a row of units
//! 1 94 -554.56 309.452       the rows
//! ```

use super::columns::{Columns, Unit};
use throng::glam::DVec2;

/// A space stands for any run of spaces and tabs.
const DELIMITERS: [u8; 5] = *b";\t,| ";
/// How many lines the delimiter is told from, and the header is looked for in.
const SAMPLE: usize = 300;
/// A row has at least this many numbers: a frame or a time, an x and a y.
const ROW_NUMBERS: usize = 3;
/// What trackers and spreadsheets write where they have lost somebody, in lower case.
const MISSING: &[&str] = &["", "nan", "-nan", "na", "n/a", "#n/a", "null", "none", "-"];

pub struct Row {
    /// Counted from 1.
    pub line: usize,
    pub id: String,
    /// A frame or a time, in the file's unit, as is the place.
    pub clock: f64,
    pub place: DVec2,
    pub z: Option<f64>,
}

pub struct Table {
    pub columns: Columns,
    pub rows: Vec<Row>,
    /// What the preamble gives.
    pub fps: Option<f64>,
    pub unit: Option<Unit>,
    /// The lines that have no place.
    pub lost: Vec<usize>,
}

/// One line that has something on it.
struct Record {
    /// Where it starts. A line break within quotes makes it end on a later one.
    line: usize,
    last_line: usize,
    /// Its mark is taken off the first field.
    is_comment: bool,
    /// Whether only spaces part its fields.
    is_spaced: bool,
    fields: Vec<String>,
}

impl Record {
    fn numbers(&self) -> usize {
        self.fields.iter().filter(|field| number(field).is_some()).count()
    }

    fn is_row(&self) -> bool {
        !self.is_comment && self.numbers() >= ROW_NUMBERS
    }

    /// Its titles, if spaces set them apart. They may in a comment, whatever the rows do.
    fn spaced_titles(&self) -> Option<Vec<String>> {
        if self.is_spaced {
            Some(join_units(self.fields.iter().map(String::as_str)))
        } else if self.is_comment && Columns::named(&self.fields).is_none() {
            Some(join_units(self.fields.iter().flat_map(|field| field.split_whitespace())))
        } else {
            None
        }
    }

    fn as_header(&self) -> Option<Columns> {
        Columns::named(self.spaced_titles().as_ref().unwrap_or(&self.fields))
    }
}

/// Joins a unit in brackets to the word before it, so that `x (m)` is one title.
fn join_units<'a>(words: impl Iterator<Item = &'a str>) -> Vec<String> {
    let is_open = |title: &str| title.rfind(['(', '[']) > title.rfind([')', ']']);
    let mut titles: Vec<String> = Vec::new();
    for word in words {
        match titles.last_mut() {
            Some(title) if word.starts_with(['(', '[']) || is_open(title) => title.extend([" ", word]),
            _ => titles.push(word.to_owned()),
        }
    }
    titles
}

/// Refuses a header whose words outnumber a row's fields, if the spare ones could have moved a column that is read, as
/// `Person` does in `Person ID frame x y z`.
fn check_titles(header: &Record, columns: &Columns, row: &Record) -> Result<(), String> {
    match header.spaced_titles() {
        Some(titles) if titles.len() > row.fields.len() && columns.skips_any() => Err(format!(
            "line {}: it has the {} titles {titles:?} for {} columns; name them in order with --columns, as in frame,id,x,y",
            header.line,
            titles.len(),
            row.fields.len()
        )),
        _ => Ok(()),
    }
}

impl Table {
    /// `given` columns replace those of any header.
    pub fn read(text: &str, given: Option<&Columns>) -> Result<Table, String> {
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let rows_by = |delimiter: &u8| records(&text, *delimiter).take(SAMPLE).filter(Record::is_row).count();
        let delimiter = DELIMITERS.into_iter().rev().max_by_key(rows_by).unwrap_or(b' ');
        let mut records = Vec::from_iter(records(&text, delimiter));
        check_quotes(&text, &records, delimiter)?;

        let header = records.iter().take(SAMPLE).enumerate().find_map(|(at, record)| Some((at, record.as_header()?)));
        let after_header = header.as_ref().map_or(0, |(at, _)| at + 1);
        let Some(first) = (after_header..records.len()).find(|&at| records[at].is_row()) else {
            return Err("it has no rows of an id, a frame or time, an x and a y".into());
        };
        let mut columns = match (given, header) {
            (Some(given), _) => given.clone(),
            (None, Some((at, columns))) => {
                check_titles(&records[at], &columns, &records[first])?;
                columns
            }
            (None, None) => usual_columns(&records[..first], &records[first])?,
        };
        let said = records.iter().filter(|record| record.is_comment || record.line < records[first].line);
        let remarks = Vec::from_iter(said.map(|record| remark(record, delimiter)));
        let mut table = Table {
            fps: frame_rate(&remarks)?,
            unit: remarks.iter().find_map(|remark| stated_unit(remark)),
            columns: columns.clone(),
            rows: Vec::new(),
            lost: Vec::new(),
        };

        let body = records.split_off(if after_header > 0 { after_header } else { first });
        if let Some(record) = records.iter().find(|record| is_row_of(record, &columns)) {
            return Err(format!("line {}: this row comes before the header", record.line));
        }
        let mut marks = DecimalMarks::default();
        for record in body.into_iter().filter(|record| !record.is_comment) {
            // Files that were joined repeat their headers and units.
            if record.numbers() == 0 {
                if let Some(repeated) = record.as_header() {
                    columns = given.cloned().unwrap_or(repeated);
                    continue;
                } else if columns.take_units(&record.fields)
                    || (table.rows.is_empty() && lacks_place(&record, &columns))
                {
                    continue;
                }
            }
            if table.rows.is_empty() {
                table.columns = columns.clone();
            }
            let line = record.line;
            table.add(record, &columns, &mut marks).map_err(|why| format!("line {line}: {why}"))?;
        }
        Ok(table)
    }

    fn add(&mut self, mut record: Record, columns: &Columns, marks: &mut DecimalMarks) -> Result<(), String> {
        let units = |columns: &Columns| {
            let [x, y] = &columns.axes;
            (columns.counts_frames, [&columns.clock, x, y].map(|column| column.unit.clone()))
        };
        if units(columns) != units(&self.columns) {
            return Err("the units change here; give each part of the file a run of its own".into());
        }
        let clock_name = if columns.counts_frames { "frame" } else { "time" };
        let field = |name: &str, index: usize| {
            record.fields.get(index).ok_or_else(|| format!("it ends before its {name}, which is column {}", index + 1))
        };
        let mut read = |name: &str, index: usize| {
            let text = field(name, index)?;
            marks.note(text)?;
            number(text).ok_or_else(|| format!("its {name} is {text:?}, which is not a number"))
        };
        let clock = read(clock_name, columns.clock.index)?;
        if columns.counts_frames && clock.fract() != 0.0 {
            let advice = "if that column has seconds, name them all with --columns, as in id,time,x,y";
            return Err(format!("its frame is {:?}, which is not whole; {advice}", record.fields[columns.clock.index]));
        }
        let [x, y] = columns.axes.each_ref().map(|axis| axis.index);
        if is_missing(field("x", x)?) || is_missing(field("y", y)?) {
            self.lost.push(record.line);
            return Ok(());
        }
        let place = DVec2::new(read("x", x)?, read("y", y)?);
        if field("id", columns.id)?.is_empty() {
            return Err("it has no id".into());
        }
        let z = columns.z.and_then(|index| number(record.fields.get(index)?));
        let id = plain_id(std::mem::take(&mut record.fields[columns.id]));
        self.rows.push(Row { line: record.line, id, clock, place, z });
        Ok(())
    }
}

fn records(text: &str, delimiter: u8) -> impl Iterator<Item = Record> {
    let text = String::from_iter(text.lines().map(|line| tidy(line, delimiter) + "\n"));
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(delimiter).has_headers(false).flexible(true);
    let mut reader = builder.from_reader(std::io::Cursor::new(text));
    let mut record = csv::StringRecord::new();
    let read = move || {
        // Text in memory that may have any number of fields has no way to fail.
        reader.read_record(&mut record).ok().filter(|&found| found)?;
        // A record's own position is before the blank lines that lead up to it.
        let start = record.position()?;
        let text = reader.get_ref().get_ref();
        let blank_lines = text[start.byte() as usize..].bytes().take_while(|&byte| byte == b'\n').count();
        let line = start.line() as usize + blank_lines;
        let last_line = reader.position().line() as usize - 1;
        let mut fields = Vec::from_iter(record.iter().map(|field| field.trim().to_owned()));
        let is_comment = fields.first().is_some_and(|first| is_comment(first));
        if is_comment {
            fields[0] = fields[0].trim_start_matches(['#', '%', '/', ' ']).to_owned();
            // A mark with a space after it is no column.
            if fields[0].is_empty() && delimiter != b',' && delimiter != b';' {
                fields.remove(0);
            }
        }
        Some(Record { line, last_line, is_comment, is_spaced: delimiter == b' ', fields })
    };
    std::iter::from_fn(read).filter(|record| record.fields.iter().any(|field| !field.is_empty()))
}

fn is_comment(line: &str) -> bool {
    line.trim_start().starts_with(['#', '%']) || line.starts_with("//")
}

/// A line as strict CSV, which has one delimiter between fields, and no space before a quote.
fn tidy(line: &str, delimiter: u8) -> String {
    // A quote in a comment would swallow the lines after it.
    let line = if is_comment(line) { line.replace('"', "") } else { line.to_owned() };
    if delimiter == b' ' {
        return Vec::from_iter(line.split([' ', '\t']).filter(|word| !word.is_empty())).join(" ");
    }
    if !line.contains('"') {
        return line;
    }
    let delimiter = char::from(delimiter).to_string();
    let pieces = line.split(&delimiter).map(|piece| match piece.trim_start() {
        quoted if quoted.starts_with('"') => quoted,
        _ => piece,
    });
    Vec::from_iter(pieces).join(&delimiter)
}

/// Refuses a stray quote, which takes the columns or rows after it for one field. A note may have line breaks that hide no row.
fn check_quotes(text: &str, records: &[Record], delimiter: u8) -> Result<(), String> {
    let lines = Vec::from_iter(text.lines());
    let is_row = |line: &&String| {
        let numbers = line.split(char::from(delimiter)).filter_map(|field| number(field.replace('"', "").trim()));
        !is_comment(line) && numbers.count() >= ROW_NUMBERS
    };
    for record in records.iter().filter(|record| lines[record.line - 1].contains('"')) {
        let own = Vec::from_iter(lines[record.line - 1..record.last_line].iter().map(|line| tidy(line, delimiter)));
        let rows = own.iter().filter(is_row).count();
        if rows > 1 || (rows == 1 && closes_within_a_field(&own.join("\n"), delimiter)) {
            return Err(format!("line {}: a quote opens here and is not closed where its field ends", record.line));
        }
    }
    Ok(())
}

/// Whether something follows a closing quote, as in `"tall,"Ann"`.
fn closes_within_a_field(record: &str, delimiter: u8) -> bool {
    let unescaped = record.replace("\"\"", "");
    let mut rest = &*unescaped;
    while !rest.is_empty() {
        let after_quotes = rest.strip_prefix('"').and_then(|inside| inside.split_once('"')).map(|(_, after)| after);
        let unquoted = after_quotes.unwrap_or(rest);
        let (end_of_field, others) = unquoted.split_once(char::from(delimiter)).unwrap_or((unquoted, ""));
        if after_quotes.is_some() && !end_of_field.trim().is_empty() {
            return true;
        }
        rest = others;
    }
    false
}

fn is_missing(field: &str) -> bool {
    MISSING.contains(&&*field.to_lowercase())
}

fn lacks_place(record: &Record, columns: &Columns) -> bool {
    columns.axes.iter().all(|axis| record.fields.get(axis.index).is_some_and(|field| is_missing(field)))
}

fn is_row_of(record: &Record, columns: &Columns) -> bool {
    let is_number = |index: usize| record.fields.get(index).and_then(|field| number(field)).is_some();
    !record.is_comment && is_number(columns.clock.index) && columns.axes.iter().all(|axis| is_number(axis.index))
}

/// The columns of a file in whose `preamble` no header was found, unless that ends in one with other names.
fn usual_columns(preamble: &[Record], first: &Record) -> Result<Columns, String> {
    let width = |record: &Record| record.fields.iter().filter(|field| !field.is_empty()).count();
    let looks_like_header =
        |record: &&Record| !record.is_comment && record.numbers() == 0 && width(record) >= width(first);
    match preamble.iter().find(looks_like_header) {
        None => Ok(Columns::usual()),
        Some(Record { line, fields, .. }) => Err(format!(
            "line {line}: its columns {fields:?} don't have id, frame or time, x and y among them; name them in order with \
             --columns, as in frame,id,x,y"
        )),
    }
}

/// A finite number, with a point or a comma before its decimals.
fn number(text: &str) -> Option<f64> {
    let number = text.parse().or_else(|_| text.replace(',', ".").replace('\u{2212}', "-").parse());
    number.ok().filter(|number: &f64| number.is_finite())
}

/// A number that has a comma where others have a point is in thousands, or else they are.
#[derive(Default)]
struct DecimalMarks {
    examples: [Option<String>; 2],
}

impl DecimalMarks {
    fn note(&mut self, text: &str) -> Result<(), String> {
        for (example, mark) in self.examples.iter_mut().zip(['.', ',']) {
            if example.is_none() && text.contains(mark) {
                *example = Some(text.to_owned());
            }
        }
        match &self.examples {
            [Some(point), Some(comma)] => Err(format!(
                "numbers such as {point:?} and {comma:?} have both points and commas; save them with no mark for thousands"
            )),
            _ => Ok(()),
        }
    }
}

/// Some tools write every column with decimals, so `7.0` is `7`.
fn plain_id(id: String) -> String {
    match number(&id).filter(|number| number.fract() == 0.0 && number.abs() < 1e15 && id.contains(['.', ','])) {
        Some(whole) if id.split(['.', ',']).nth(1).is_some_and(|rest| rest.len() != 3) => whole.to_string(),
        _ => id,
    }
}

/// A line of the preamble as words in lower case.
fn remark(record: &Record, delimiter: u8) -> Vec<String> {
    // Where commas part the fields, one may also have parted a number's decimals.
    let text = record.fields.join(if delimiter == b',' { "," } else { " " }).to_lowercase();
    let text = text.replace("frame rate", "framerate").replace("frame_rate", "framerate");
    let words = text.replace("fps", " fps ").replace("hz", " hz ");
    let words = words.split(|letter: char| !(letter.is_alphanumeric() || ".,-".contains(letter)));
    let parted = |word: &str| match number(word.trim_matches(',')) {
        Some(_) => vec![word.trim_matches(',').to_owned()],
        None => word.split(',').map(|word| word.trim_end_matches('.').to_owned()).collect(),
    };
    words.flat_map(parted).filter(|word| !word.is_empty()).collect()
}

/// The rate of `framerate: 25`, `fps = 25` or `25 fps`.
fn frame_rate(remarks: &[Vec<String>]) -> Result<Option<f64>, String> {
    let rate_in = |words: &Vec<String>| {
        let after = |[key, value]: &[String; 2]| number(value).filter(|_| key == "framerate" || key == "fps");
        let before = |[value, key]: &[String; 2]| number(value).filter(|_| key == "fps");
        words.array_windows().find_map(|pair| before(pair).or(after(pair)))
    };
    let mut rates = remarks.iter().filter_map(rate_in).filter(|&rate| rate > 0.0);
    let first = rates.next();
    match first.zip(rates.find(|&rate| Some(rate) != first)) {
        Some((first, other)) => Err(format!("it gives frame rates of both {first} and {other}; remove one")),
        None => Ok(first),
    }
}

/// The unit of `unit: cm` or `coordinates (in metres)`.
fn stated_unit(words: &[String]) -> Option<Unit> {
    let is_of_places = words.iter().any(|word| ["x", "coordinates", "positions"].contains(&&**word));
    let unit = |[before, word]: &[String; 2]| {
        Unit::named(word).filter(|_| before == "unit" || before == "units" || (before == "in" && is_of_places))
    };
    words.array_windows().find_map(unit)
}
