//! `throng follow`: walks a model along the trajectories of real or simulated people.
//!
//! ```text
//! text ─ table ─→ rows ─ tracks ─→ seconds and metres ─ paths ─→ smooth places ─ walk ─→ frames ─→ feet, picture
//! ```

mod columns;
mod feet;
mod paths;
mod picture;
mod table;
mod tracks;
mod walk;
mod walker;

use crate::{
    draw::args::within,
    open::ModelArgs,
    output::write_file,
    report::{Failure, Outcome, json_line, say},
    words,
};
use columns::{Columns, Unit};
use feet::Feet;
use paths::Survey;
use picture::{Picture, PictureArgs};
use serde::Serialize;
use std::{
    fs,
    io::Write,
    path::{self, Path, PathBuf},
};
use table::Table;
use tracks::{Recording, Scales, quantile, sorted};
use walk::Walk;
use walker::Walker;

/// Walk a model along recorded or simulated trajectories, and report its footsteps and foot slide
#[derive(clap::Args)]
pub struct Args {
    /// A text or CSV file with rows of an id, a frame or a time, x and y
    #[arg(value_name = "TRAJECTORIES")]
    trajectories: PathBuf,
    #[command(flatten)]
    model: ModelArgs,
    /// Frames a second, for a file that counts frames [default: the file's own]
    #[arg(long, value_name = "N", value_parser = parse_fps)]
    fps: Option<f64>,
    /// The unit of x and y [default: the file's own, or else m]
    #[arg(long, ignore_case = true)]
    unit: Option<Unit>,
    /// The columns in order, such as frame,id,x,y or id,time,-,x,y [default: the header's, or else id,frame,x,y]
    #[arg(long, value_name = "NAMES", value_parser = Columns::parse, allow_hyphen_values = true)]
    columns: Option<Columns>,
    /// The width of the Gaussian window that takes the sway out of each path, as its standard deviation in seconds
    #[arg(long, value_name = "S", default_value = "0.5", value_parser = within(0.0, 5.0))]
    smoothing: f32,
    /// The locomotion blend to walk by [default: the model's first, or else one made of its clips]
    #[arg(long, value_name = "NAME")]
    blend: Option<String>,
    /// Write each footstep to this CSV file
    #[arg(long, value_name = "FILE")]
    footsteps: Option<PathBuf>,
    /// Draw the walk to this .gif
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    picture: PictureArgs,
}

fn parse_fps(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|fps| (0.001..=100_000.0).contains(fps)).ok_or("it must be a number from 0.001 to 100000")
}

#[derive(Serialize)]
struct Report<'a> {
    agents: usize,
    seconds: f64,
    footsteps: usize,
    slide: Option<f64>,
    speed: Option<f64>,
    most_at_once: usize,
    fps: Option<f64>,
    unit: String,
    model: &'a str,
    clips: Vec<&'a str>,
}

pub fn run(args: Args, out: &mut dyn Write) -> Outcome {
    check_outputs(&args)?;
    let file = &args.trajectories;
    let recording = read(&args).map_err(|why| Failure::file(file, why))?;
    for warning in &recording.warnings {
        say(format_args!("warning: {}: {warning}", file.display()));
    }
    let survey = Survey::of(&recording);
    let paths = paths::smooth(&recording, survey, args.smoothing.into()).map_err(|why| Failure::file(file, why))?;
    let walker = Walker::open(&args.model, args.blend.as_deref())?;
    let mut picture = args.output.as_ref().map(|_| Picture::new(&args.picture, &walker, &paths, survey)).transpose()?;

    let mut walk = Walk::new(&walker, &paths)?;
    let mut feet = Feet::new(&walker.model, paths.len());
    let mut most_at_once = 0;
    while walk.advance()? {
        most_at_once = most_at_once.max(walk.players.len());
        feet.watch(&walk)?;
        if let Some(picture) = &mut picture {
            picture.shoot(&walk, &feet.landings)?;
        }
    }
    if let Some(path) = &args.footsteps {
        write_file(path, &feet.to_csv(&paths, survey).map_err(|cause| Failure::file(path, cause))?)?;
    }
    if let Some((path, picture)) = args.output.as_ref().zip(picture) {
        write_file(path, &picture.to_gif().map_err(|cause| Failure::file(path, cause))?)?;
    }

    let speeds =
        paths.iter().flat_map(|path| (path.first..path.last()).map(|frame| path.velocity(frame).length().into()));
    let blend = walker.model.blends().find(|blend| blend.handle() == walker.blend);
    let mut clips = Vec::from_iter(blend.iter().flat_map(|blend| blend.clips()).map(|clip| clip.name()));
    clips.dedup();
    let [start, end] = recording.span();
    let to_thousandths = |number: f64| (number * 1e3).round() / 1e3;
    let report = Report {
        agents: recording.agents,
        seconds: to_thousandths(end - start),
        footsteps: feet.landings.len(),
        slide: feet.slide().map(to_thousandths),
        speed: quantile(&sorted(speeds), 0.5).map(to_thousandths),
        most_at_once,
        fps: recording.fps,
        unit: words::variant(recording.unit),
        model: walker.model.name(),
        clips,
    };
    if args.json { json_line(out, &report) } else { report.print(out) }
}

fn check_outputs(args: &Args) -> Outcome {
    let is_gif = |path: &&PathBuf| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gif"));
    if let Some(path) = args.output.as_ref().filter(|path| !is_gif(path)) {
        return Err(Failure::file(path, "the picture's name must end in .gif; --footsteps writes a CSV file"));
    }
    if let Some(path) = args.output.as_ref().filter(|&path| args.footsteps.as_ref().is_some_and(|it| is_same(it, path)))
    {
        return Err(Failure::file(path, "the picture would replace the footsteps; write each to a file of its own"));
    }
    match args.footsteps.iter().chain(&args.output).find(|path| is_same(path, &args.trajectories)) {
        Some(path) => Err(Failure::file(path, "that is the file of trajectories; write to another")),
        None => Ok(()),
    }
}

/// Whether two paths name one file, which need not exist yet.
fn is_same(first: &Path, second: &Path) -> bool {
    let real = |path: &Path| fs::canonicalize(path).or_else(|_| path::absolute(path)).ok();
    real(first).is_some_and(|first| Some(first) == real(second))
}

fn read(args: &Args) -> Result<Recording, String> {
    let bytes = fs::read(&args.trajectories).map_err(|cause| cause.to_string())?;
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    Recording::new(Table::read(&text, args.columns.as_ref())?, Scales { fps: args.fps, unit: args.unit })
}

impl Report<'_> {
    fn print(&self, out: &mut dyn Write) -> Outcome {
        let speed = |speed: Option<f64>| speed.map_or("not measured".into(), |speed| format!("{speed:.3} m/s"));
        let rate = self.fps.map(|fps| format!(" at {fps} fps")).unwrap_or_default();
        writeln!(out, "Agents     {}, and up to {} at once", self.agents, self.most_at_once)?;
        writeln!(out, "Seconds    {}, read in {}{rate}", self.seconds, self.unit)?;
        writeln!(out, "Model      {}: {}", words::name(self.model), words::plain(&self.clips.join(", ")))?;
        writeln!(out, "Footsteps  {}", self.footsteps)?;
        writeln!(out, "Speed      {} (the median of everybody's)", speed(self.speed))?;
        Ok(writeln!(out, "Slide      {} (a planted toe's median speed over the ground)", speed(self.slide))?)
    }
}
