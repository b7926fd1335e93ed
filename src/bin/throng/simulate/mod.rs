//! `throng simulate`: run a crowd, and say what it cost.

mod steering;

use crate::{
    open::{ModelArgs, crowd_clips},
    report::{Failure, Outcome, json_line},
    words::{self, count},
};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use std::{collections::BTreeSet, hint::black_box, io::Write, time::Instant};
use steering::{Steering, steered_blend};
use throng::{
    BlendInfo, Crowd, EventQueue, Mat3x4, Model, Play, Playable, Player, RootMotion, Simd, Skeleton, Ticks,
    glam::Vec3Swizzles,
};
use xxhash_rust::xxh3::Xxh3Default;

const STEP: Ticks = Ticks(Ticks::PER_SECOND / 60);
/// A larger crowd is posed a part at a time into one buffer. That is still too large for a cache to flatter the figure.
const MAX_BUFFER_BYTES: usize = 256 << 20;

/// Run a crowd at 60 Hz, and say what it cost
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    model: ModelArgs,
    /// How many characters
    #[arg(long, value_name = "N", default_value_t = 10_000, allow_negative_numbers = true)]
    #[arg(value_parser = clap::value_parser!(u32).range(..=20_000_000))]
    players: u32,
    /// How long to simulate, at 60 steps a second
    #[arg(long, value_name = "S", default_value_t = 10.0, allow_hyphen_values = true)]
    seconds: f64,
    /// How many threads [default: one for each core]
    #[arg(long, value_name = "T", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// The instruction set [default: the widest that the CPU has]
    #[arg(long, value_name = "SET")]
    #[arg(value_parser = PossibleValuesParser::new(["portable", "avx2", "avx512"]).try_map(|name| name.parse::<Simd>()))]
    simd: Option<Simd>,
    /// Picks each player's clip, phase and speed
    #[arg(long, value_name = "K", default_value_t = 0)]
    seed: u64,
    /// Set every player's speed and blend in every frame, and take its root motion
    #[arg(long)]
    steer: bool,
    /// Only step, and write no skinning matrices
    #[arg(long)]
    no_poses: bool,
    /// Write one JSON object
    #[arg(long)]
    json: bool,
}

/// A median is `None` if there was nothing to time.
#[derive(Serialize)]
struct Summary {
    model: String,
    players: usize,
    joints: usize,
    steps: u32,
    events: u64,
    checksum: String,
    simd: String,
    threads: usize,
    step_ns_per_player: Option<f64>,
    pose_ns_per_joint: Option<f64>,
    steered: bool,
    /// The blend that was steered, if the model has one.
    blend: Option<String>,
    /// The length of all the players' paths together, if they were steered.
    ground_meters: Option<f64>,
}

pub fn run(args: Args, out: &mut dyn Write) -> Outcome {
    let length = Ticks::from_seconds(args.seconds).map_err(|error| Failure::Message(format!("--seconds: {error}")))?;
    let model = args.model.open()?;
    let pool = rayon::ThreadPoolBuilder::new().num_threads(args.threads.map_or(0, usize::from)).build();
    let pool = pool.map_err(|error| Failure::Message(format!("can't start the threads: {error}")))?;
    let summary = pool.install(|| simulate(&args, &model, (length.0 + STEP.0 / 2) / STEP.0))?;
    if args.json { json_line(out, &summary) } else { summary.write(out) }
}

fn simulate(args: &Args, model: &Model, steps: u32) -> Outcome<Summary> {
    let mut crowd = Crowd::from(model);
    crowd.set_simd(args.simd.unwrap_or_else(Simd::detect))?;
    crowd.set_serial(rayon::current_num_threads() == 1);
    let mut random = fastrand::Rng::with_seed(args.seed);
    let blend = steered_blend(model).filter(|_| args.steer);
    let players = spawn(&mut crowd, model, blend, args.players, &mut random)?;
    let mut steering = args.steer.then(|| Steering::new(blend, crowd.slot_count(), &mut random));

    let skeleton = model.skeleton();
    let skinned = skeleton.palette_len() > 0;
    let each = if skinned { skeleton.palette_len() } else { skeleton.joints().len() };
    let at_once = (MAX_BUFFER_BYTES / size_of::<Mat3x4>() / each).max(1);
    let posed = if args.no_poses { &[] } else { &players[..] };
    let mut matrices = vec![Mat3x4::IDENTITY; posed.len().min(at_once) * each];

    // It draws on standard error, and only if that is a terminal.
    let style = ProgressStyle::with_template("{bar:40} step {pos} of {len}, {eta} left");
    let progress = ProgressBar::new(steps.into()).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    let mut events = EventQueue::new();
    let mut fired = 0;
    let mut checksum = Xxh3Default::new();
    let mut step_times = Vec::new();
    let mut pose_times = Vec::new();
    let mut motion = Vec::new();
    let mut ground = 0.0;
    for _ in 0..steps {
        if let Some(steering) = &mut steering {
            steering.advance(STEP.seconds() as f32);
        }
        let start = Instant::now();
        if let Some(steering) = &steering {
            steering.apply(&mut crowd)?;
            crowd.step_with_motion(STEP, &mut events, &mut motion)?;
        } else {
            crowd.step(STEP, &mut events)?;
        }
        step_times.push(start.elapsed().as_secs_f64());

        ground += ground_covered(&motion);
        fired += events.len() as u64;
        checksum.update(&(events.len() as u64).to_le_bytes());
        events.records().for_each(|record| checksum.update(bytemuck::bytes_of(record)));

        let start = Instant::now();
        for part in posed.chunks(at_once) {
            if skinned { crowd.skin(part, &mut matrices) } else { crowd.model_matrices(part, &mut matrices) }?;
            black_box(&matrices);
        }
        pose_times.push(start.elapsed().as_secs_f64());
        progress.inc(1);
    }
    progress.finish_and_clear();

    let joints = drawn_joints(skeleton);
    Ok(Summary {
        model: model.name().into(),
        players: players.len(),
        joints,
        steps,
        events: fired,
        checksum: format!("{:016x}", checksum.digest()),
        simd: crowd.simd().to_string(),
        threads: rayon::current_num_threads(),
        step_ns_per_player: median_ns(step_times, players.len()),
        pose_ns_per_joint: median_ns(pose_times, posed.len() * joints),
        steered: args.steer,
        blend: blend.map(|blend| blend.name().into()),
        ground_meters: args.steer.then_some(ground),
    })
}

/// Spawns players that loop `blend`, or without one a random clip each.
fn spawn(
    crowd: &mut Crowd,
    model: &Model,
    blend: Option<BlendInfo<'_>>,
    players: u32,
    random: &mut fastrand::Rng,
) -> Outcome<Vec<Player>> {
    let choices: Vec<Playable> = match blend {
        Some(blend) => vec![blend.handle().into()],
        None => crowd_clips(model).iter().map(|clip| clip.handle().into()).collect(),
    };
    if choices.is_empty() {
        return Err(Failure::Message(format!("model {:?} has no clip to loop", model.name())));
    }
    Ok(crowd.spawn_many((0..players).map(|_| {
        let choice = choices[random.u32(..choices.len() as u32) as usize];
        Play::looping(choice).phase(random.f32()).speed(0.8 + 0.4 * random.f32())
    }))?)
}

/// The metres that all the players went over the ground in one step.
fn ground_covered(motion: &[RootMotion]) -> f64 {
    motion.iter().map(|motion| motion.translation.xz().as_dvec2().length()).sum()
}

/// The joints that the skins use, as other tools count them; the skeleton also has their ancestors. All, with no skin.
fn drawn_joints(skeleton: &Skeleton) -> usize {
    let skinned: BTreeSet<u16> = skeleton.skins().iter().flat_map(|skin| skin.joints()).copied().collect();
    if skinned.is_empty() { skeleton.joints().len() } else { skinned.len() }
}

/// The median of `seconds`, in nanoseconds for each of `items`.
fn median_ns(mut seconds: Vec<f64>, items: usize) -> Option<f64> {
    seconds.sort_by(f64::total_cmp);
    seconds.get(seconds.len() / 2).filter(|_| items > 0).map(|median| median * 1e9 / items as f64)
}

impl Summary {
    fn write(&self, out: &mut dyn Write) -> Outcome {
        let players = count(self.players, "player");
        let joints = count(self.joints, "joint");
        let steps = count(self.steps as usize, "step");
        let threads = count(self.threads, "thread");
        writeln!(out, "{players} of {} ({joints}), {steps} at 60 Hz", words::plain(&self.model))?;
        writeln!(out, "{} on {threads}; medians over frames", self.simd)?;
        match &self.blend {
            Some(blend) => writeln!(out, "steered by speed and in blend {}, with root motion", words::name(blend))?,
            None if self.steered => {
                writeln!(out, "steered by speed alone, with root motion: the base layer has no line or plane blend")?;
            }
            None => {}
        }
        let costs = [
            ("step", self.step_ns_per_player, "player", self.players),
            ("poses", self.pose_ns_per_joint, "joint", self.players * self.joints),
        ];
        for (stage, median, item, items) in costs {
            if let Some(median) = median {
                writeln!(out, "  {stage:6} {:9.3} ms a frame  {median:8.2} ns a {item}", median * items as f64 / 1e6)?;
            }
        }
        if let Some(ground) = self.ground_meters {
            writeln!(out, "  ground {ground:9.1} m in all    {:8.2} m a player", ground / self.players.max(1) as f64)?;
        }
        Ok(writeln!(out, "  events {:9}, checksum {}", self.events, self.checksum)?)
    }
}
