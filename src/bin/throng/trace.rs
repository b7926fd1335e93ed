//! `throng trace`: what one player fires, step by step.

use crate::{
    director::{Director, LogicArgs},
    open::{ClipArgs, spawn_showing},
    report::{Failure, Outcome, json_line},
    words,
};
use serde::Serialize;
use std::io::Write;
use throng::{Crowd, Event, EventQueue, Mode, Play, RawPayload, Ticks};

/// Show what one player fires, step by step
#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("what").required(true).args(["clip", "index", "blend", "machine"])))]
pub struct Args {
    #[command(flatten)]
    clip: ClipArgs,
    #[command(flatten)]
    logic: LogicArgs,
    /// loop, once, ping-pong, or a number of laps [default: the clip's or blend's own]
    #[arg(long, value_name = "M", value_parser = words::parse_mode)]
    mode: Option<Mode>,
    /// Negative plays backward
    #[arg(long, value_name = "X", default_value_t = 1.0, allow_hyphen_values = true)]
    speed: f32,
    /// Where to start, in seconds [default: the start, or the end when playing backward]
    #[arg(long, value_name = "T", allow_hyphen_values = true)]
    from: Option<f64>,
    /// Each step's length, in seconds
    #[arg(long, value_name = "A,B,...", required = true, value_delimiter = ',', allow_hyphen_values = true)]
    #[arg(value_parser = |text: &str| text.trim().parse::<f64>())]
    steps: Vec<f64>,
    /// What a machine's random choices follow from
    #[arg(long, value_name = "K", default_value_t = 0)]
    seed: u64,
    /// Write a line of JSON for each record
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Line<'a> {
    step: usize,
    kind: String,
    name: Option<&'a str>,
    clip: Option<&'a str>,
    /// In the clip.
    time: Option<f64>,
    /// From the step's start.
    moment: f64,
    backward: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    count: Option<u32>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    data: Vec<&'a RawPayload>,
}

pub fn run(args: Args, out: &mut dyn Write) -> Outcome {
    // A bad step is refused before anything is written, so that no output looks complete when it isn't.
    for (step, &seconds) in args.steps.iter().enumerate() {
        Ticks::from_seconds(seconds).map_err(|error| Failure::Message(format!("step {step} of --steps: {error}")))?;
    }
    let names_clips = args.logic.is_given()?;
    let (mut crowd, mut director) = start(&args)?;
    let mut events = EventQueue::new();
    for (step, &seconds) in args.steps.iter().enumerate() {
        if !args.json {
            writeln!(out, "step {step}: {seconds} s")?;
        }
        // A day's sweep has five million stretches, so each is written as it ends.
        director.run(&mut crowd, seconds, |crowd, stretch| {
            crowd.step(stretch.seconds, &mut events)?;
            for event in &events {
                let line = Line::new(step, stretch.start, &event);
                if args.json { json_line(out, &line) } else { line.write(names_clips, out) }?;
            }
            Ok(())
        })?;
    }
    Ok(())
}

/// A crowd of the one player, and its director.
fn start(args: &Args) -> Outcome<(Crowd, Director)> {
    let with_options = |mut play: Play| {
        if let Some(mode) = args.mode {
            play = play.mode(mode);
        }
        if let Some(time) = args.from {
            play = play.starting_at(time);
        }
        play.speed(args.speed)
    };
    if args.logic.is_given()? {
        let (model, _) = args.clip.model.open_to_show(args.clip.mirror)?;
        let play = with_options(args.logic.play(&model, args.seed)?).mirrored(args.clip.mirror);
        let director = args.logic.director(&model, args.steps.iter().sum())?;
        let mut crowd = Crowd::from(&model);
        director.spawn(&mut crowd, &model, play)?;
        return Ok((crowd, director));
    }
    let (model, clip) = args.clip.open()?;
    let mut crowd = Crowd::from(&model);
    spawn_showing(&mut crowd, &model, &model.clip_info(clip)?, with_options(Play::new(clip)), args.clip.mirror)?;
    Ok((crowd, Director::default()))
}

impl<'a> Line<'a> {
    /// `start` is how far into the step the event's own stretch began.
    fn new(step: usize, start: Ticks, event: &Event<'a>) -> Line<'a> {
        Line {
            step,
            kind: words::variant(event.kind()),
            name: event.name(),
            clip: event.clip_info().map(|clip| clip.name()),
            time: event.time().map(Ticks::seconds),
            moment: Ticks(start.0 + event.tick().0).seconds(),
            backward: event.is_backward(),
            reason: event.end_reason().map(words::variant),
            count: event.count(),
            data: event.info().into_iter().flat_map(|info| info.raw_payloads()).collect(),
        }
    }

    fn write(&self, names_clip: bool, out: &mut dyn Write) -> Outcome {
        let mut text = format!("  +{:.4}  {:8}", self.moment, self.kind);
        text.extend(self.name.map(|name| format!(" {name}")));
        text.extend(self.time.map(|time| format!(" at {time:.4}")));
        text.extend(self.clip.filter(|_| names_clip).map(|clip| format!(" in {}", words::name(clip))));
        text.extend(self.count.map(|count| format!(" {count}")));
        text.extend(self.backward.then_some(", backward"));
        text.extend(self.reason.iter().map(|reason| format!(", {reason}")));
        text.extend(self.data.iter().map(|payload| format!("  {payload}")));
        Ok(writeln!(out, "{}", words::plain(&text))?)
    }
}
