//! `throng pose`: every joint's matrix at one moment of a clip.

use crate::{
    open::{ClipArgs, spawn_showing},
    report::{Outcome, json_line},
    words,
};
use serde::Serialize;
use std::io::Write;
use throng::{Crowd, Mat3x4, Play, Ticks};

/// Show every joint's matrix at one moment of a clip
#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("what").required(true).args(["clip", "index"])))]
pub struct Args {
    #[command(flatten)]
    clip: ClipArgs,
    /// Seconds from the clip's start, clamped to the clip
    #[arg(long, value_name = "T", allow_hyphen_values = true)]
    time: f64,
    /// Write one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Pose<'a> {
    clip: &'a str,
    time: f64,
    nodes: Vec<Node<'a>>,
    morphs: Vec<Morph<'a>>,
}

#[derive(Serialize)]
struct Node<'a> {
    name: &'a str,
    /// In the source file.
    index: Option<usize>,
    world: [f32; 12],
}

#[derive(Serialize)]
struct Morph<'a> {
    name: &'a str,
    /// The source file's index of the node that it deforms.
    index: Option<usize>,
    weight: f32,
}

pub fn run(args: Args, out: &mut dyn Write) -> Outcome {
    let (model, clip) = args.clip.open()?;
    let clip = model.clip_info(clip)?;
    let skeleton = model.skeleton();
    let time = Ticks::from_seconds(args.time.clamp(0.0, clip.length().seconds()))?;

    let mut crowd = Crowd::from(&model);
    // Played once, the clip's end is its last pose and not the start of another lap.
    let player =
        spawn_showing(&mut crowd, &model, &clip, Play::once(clip.handle()).starting_at(time), args.clip.mirror)?;
    let mut matrices = vec![Mat3x4::IDENTITY; skeleton.joints().len()];
    crowd.model_matrices(player, &mut matrices)?;
    let mut weights = vec![0.0; skeleton.morphs().len()];
    crowd.morph_weights(player, &mut weights)?;

    let joints = skeleton.joints().iter().zip(matrices);
    let morphs = skeleton.morphs().iter().zip(weights);
    let node_of = |joint: usize| skeleton.joints()[joint].node();
    let pose = Pose {
        clip: clip.name(),
        time: time.seconds(),
        nodes: joints.map(|(it, world)| Node { name: it.name(), index: it.node(), world: world.to_array() }).collect(),
        morphs: morphs.map(|(it, weight)| Morph { name: it.name(), index: node_of(it.joint()), weight }).collect(),
    };
    if args.json {
        return json_line(out, &pose);
    }

    writeln!(out, "{} at {:.4} s, in model space", words::clip(&clip), pose.time)?;
    writeln!(out, "{:>5} {:^29}  {:^23}  {:^23}  {:^23}  name", "node", "position", "X axis", "Y axis", "Z axis")?;
    for Node { name, index, world } in &pose.nodes {
        let index = index.map_or("-".into(), |index| index.to_string());
        write!(out, "{index:>5} {:9.4} {:9.4} {:9.4}", world[3], world[7], world[11])?;
        for axis in 0..3 {
            write!(out, "  {:7.3} {:7.3} {:7.3}", world[axis], world[4 + axis], world[8 + axis])?;
        }
        writeln!(out, "  {}", words::name(name))?;
    }
    for Morph { name, weight, .. } in &pose.morphs {
        writeln!(out, "morph {weight:9.4}  {}", words::name(name))?;
    }
    Ok(())
}
