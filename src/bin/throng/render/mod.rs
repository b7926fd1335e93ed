//! `throng render`: a clip, a blend, a machine or a crowd as a contact sheet or a looping GIF, drawn on the CPU.
//!
//! A picture is a row of *shots*. A real crowd is stepped from one to the next, so it shows what a game would get.

mod caption;
mod schedule;
mod set;
mod stage;
mod subject;

use crate::{
    director::{Director, LogicArgs},
    draw::{
        MAX_PIXELS,
        args::{parse_size, within},
        canvas::Canvas,
        encode,
    },
    open::{ModelArgs, crowd_clips, named_clip},
    output::write_file,
    report::{Failure, Outcome},
    words,
};
use schedule::Schedule;
use set::{Set, View};
use stage::Stage;
use std::{io::Write, path::PathBuf};
use subject::Subject;
use throng::{ClipInfo, Crowd, Mode, Model, Ticks, author::ModelSource};

const SHEET_WIDTH: usize = 1_400;
const GIF_RATE: f64 = 25.0;

/// Draw a clip, a blend, a state machine or a crowd as a PNG contact sheet or a looping GIF, with no GPU
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    model: ModelArgs,
    /// A .png for a contact sheet, or a .gif
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// The clip; for a crowd, give it again for each clip to pick from [default: the first; for a crowd, all loops]
    #[arg(long, value_name = "NAME")]
    clip: Vec<String>,
    /// The same, by index
    #[arg(long, value_name = "I")]
    index: Vec<usize>,
    #[command(flatten)]
    logic: LogicArgs,
    /// More than 1 draws a crowd
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=10_000))]
    players: u32,
    /// How long the picture of a crowd, a blend or a machine lasts [default: 2; one lap of a blend whose parameters are
    /// steady]
    #[arg(long, value_name = "S", value_parser = within(0.1, 60.0))]
    seconds: Option<f32>,
    /// How many shots [default: 25 a second in a GIF; on a sheet 12 of a clip, or 1 of a crowd]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1_500))]
    frames: Option<u32>,
    /// A shot's size in pixels, without its caption [default: 230x280 on a clip's sheet, 360x360 in its GIF, 900x400
    /// for a crowd]
    #[arg(long, value_name = "WxH", value_parser = parse_size)]
    size: Option<[usize; 2]>,
    /// Degrees round from the front (+Z) to look from
    #[arg(long, value_name = "DEGREES", default_value = "55", allow_negative_numbers = true)]
    #[arg(value_parser = within(-360.0, 360.0))]
    turn: f32,
    /// Degrees to look down by
    #[arg(long, value_name = "DEGREES", default_value = "14", value_parser = within(0.0, 90.0))]
    tilt: f32,
    /// At 1 everything is in view
    #[arg(long, value_name = "X", default_value = "1", value_parser = within(0.1, 100.0))]
    zoom: f32,
    /// Colours in a GIF; fewer make a smaller file
    #[arg(long, value_name = "N", default_value_t = 128, value_parser = clap::value_parser!(u16).range(16..=256))]
    colors: u16,
    /// Picks a crowd's clips, phases and places, and a machine's random choices
    #[arg(long, value_name = "K", default_value_t = 0)]
    seed: u64,
    /// Swap left and right
    #[arg(long)]
    mirror: bool,
    /// Draw the bones, even if there is a mesh
    #[arg(long)]
    skeleton: bool,
}

pub fn run(args: Args, out: &mut dyn Write) -> Outcome {
    let is_named = |kind: &str| args.output.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(kind));
    let is_gif = is_named("gif");
    let is_crowd = args.players > 1;
    if !is_gif && !is_named("png") {
        return Err(Failure::file(&args.output, "the picture's name must end in .png or .gif"));
    }
    let logic = args.logic.is_given()?.then_some(&args.logic);
    let (model, source) = args.model.open_to_show(args.mirror)?;
    let clips = match args.logic.blend(&model)? {
        Some(blend) => blend.clips().collect(),
        None if logic.is_some() => model.clips().collect(),
        None => clips(&args, &model, &source)?,
    };
    let subject = Subject { logic, clips, players: args.players, mirror: args.mirror, seed: args.seed };

    let period = subject.period(&model, args.seconds)?;
    let length = period.length;
    let (default_shots, default_size) = match (is_gif, is_crowd) {
        (true, true) => ((length.seconds() * GIF_RATE).round() as u32, [900, 400]),
        (true, false) => ((length.seconds() * GIF_RATE).round().min(500.0) as u32, [360, 360]),
        (false, true) => (1, [900, 400]),
        (false, false) => (length.0.min(12), [230, 280]),
    };
    let shots = args.frames.unwrap_or(default_shots.max(1));
    let schedule = match logic {
        Some(_) if !period.loops => Schedule::of_run(length, shots),
        _ => Schedule::new(length, period.loops, shots),
    };
    let view = View { turn: args.turn, tilt: args.tilt, zoom: args.zoom, size: args.size.unwrap_or(default_size) };
    if schedule.times.len() * view.size[0] * view.size[1] > MAX_PIXELS {
        return Err(Failure::Message(format!(
            "{shots} shots of this size pass {MAX_PIXELS} pixels; lower --frames or --size"
        )));
    }

    let meshes = if args.skeleton { &[] } else { &source.meshes[..] };
    let crowd = Crowd::from(&model);
    let fading = is_gif || is_crowd;
    let director = Director::default();
    let mut stage = Stage { model: &model, meshes, crowd, director, actors: Vec::new(), flashes: Vec::new(), fading };
    subject.cast(&mut stage, period)?;
    let shots = film(stage, &subject, &schedule, &view)?;

    let bytes = match is_gif {
        true => {
            let frames: Vec<_> = shots.into_iter().enumerate().map(|(at, shot)| (shot, schedule.delay(at))).collect();
            encode::gif(&frames, args.colors.into()).map_err(|cause| Failure::file(&args.output, cause))?
        }
        false => encode::png(&sheet(&shots)).map_err(|cause| Failure::file(&args.output, cause))?,
    };
    write_file(&args.output, &bytes)?;
    let shots = words::count(schedule.times.len(), "shot");
    Ok(writeln!(out, "{}: {shots}, {} KB", words::path(&args.output), bytes.len().div_ceil(1_000))?)
}

/// The clips to draw: at least one, and for a lone player no more.
fn clips<'a>(args: &Args, model: &'a Model, source: &ModelSource) -> Outcome<Vec<ClipInfo<'a>>> {
    let named = args.clip.iter().map(|name| named_clip(model, source, name));
    let chosen = named.chain(args.index.iter().map(|&at| Ok(model.clip_at(at)?)));
    let mut clips = chosen.map(|clip| Ok(model.clip_info(clip?)?)).collect::<Outcome<Vec<_>>>()?;
    if clips.len() > 1 && args.players == 1 {
        return Err(Failure::Message("one player shows one clip; add --players for a crowd of several".into()));
    }
    if clips.is_empty() {
        clips = crowd_clips(model);
        let is_loop = |clip: &ClipInfo| clip.mode() == Mode::Loop && clip.length() > Ticks(0);
        if args.players == 1 {
            clips.truncate(1);
        } else if clips.iter().any(is_loop) {
            clips.retain(is_loop);
        }
    }
    if clips.is_empty() {
        return Err(Failure::Message(format!("model {:?} has no clip to draw", model.name())));
    }
    Ok(clips)
}

/// Every shot, with its caption.
fn film(mut stage: Stage, subject: &Subject, schedule: &Schedule, view: &View) -> Outcome<Vec<Canvas>> {
    let steps = schedule.steps();
    let actors = stage.actors.clone();
    stage.step(schedule.lead_in())?;
    stage.actors = actors;

    let set = Set::new(stage.clone(), &steps, view, subject.seed)?;
    let [width, height] = view.size;
    let mut shots = Vec::new();
    for (&step, &time) in steps.iter().zip(&schedule.times) {
        stage.step(step)?;
        let caption = match stage.actors.len() {
            1 if subject.logic.is_some() => caption::logic(width, &set, &stage, time)?,
            1 => caption::clip(width, &set, &stage, &subject.clips[0], time),
            _ => caption::crowd(width, &set, &subject.clips),
        };
        let mut shot = Canvas::new(width, height + caption.height);
        shot.paste(0, 0, &set.shoot(&stage)?);
        shot.paste(0, height, &caption);
        shots.push(shot);
    }
    Ok(shots)
}

/// Shots of one size, in rows.
fn sheet(shots: &[Canvas]) -> Canvas {
    let width = shots[0].width;
    let height = shots[0].height;
    let rows = shots.len().div_ceil((SHEET_WIDTH / width).max(1));
    let columns = shots.len().div_ceil(rows);
    let mut sheet = Canvas::new(columns * width, rows * height);
    for (at, shot) in shots.iter().enumerate() {
        sheet.paste(at % columns * width, at / columns * height, shot);
    }
    sheet
}
