//! Thousands of characters in one instanced draw, skinned in the vertex shader.
//!
//! The recipe is in `scene.rs` (the crowd), `renderer.rs` (the buffers), `poser.rs` (poses on the GPU) and `shader.wgsl`.
//! The rest shows its result.

mod camera;
mod director;
mod mesh;
mod poser;
mod renderer;
mod scene;
mod screenshot;
#[cfg(test)]
mod tests;
mod window;

use clap::Parser;
use std::{path::PathBuf, process::ExitCode};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Draws a crowd. Drag to orbit, scroll to zoom, and press Escape to quit.
#[derive(Parser)]
struct Args {
    /// A glTF, GLB or FBX file [default: the built-in character]
    model: Option<PathBuf>,
    /// How many characters there are
    #[arg(long, default_value_t = 2_500, value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    players: u32,
    /// How many of them, the nearest to the camera, are posed live; the rest use the baked table
    #[arg(long, default_value_t = 250)]
    near: usize,
    /// Where those are posed
    #[arg(long, value_enum, default_value_t = Poses::Cpu)]
    poses: Poses,
    /// How many of those, the very nearest, look at the camera if they are humanoids; the CPU always poses these
    #[arg(long, default_value_t = 8)]
    close: usize,
    /// The clip that they all play [default: a steered blend, or any clip at random]
    #[arg(long)]
    clip: Option<String>,
    /// Writes one frame to this PNG file, with no window
    #[arg(long, value_name = "FILE")]
    screenshot: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Poses {
    Cpu,
    Gpu,
}

fn run(args: Args) -> Result<()> {
    let source = match args.model {
        Some(path) => throng::import::read(path)?,
        None => throng::author::builtin::source(),
    };
    let scene = scene::Scene::new(source, args.players as usize, args.near, args.close, args.clip.as_deref())?;
    match args.screenshot {
        Some(path) => screenshot::save(scene, args.poses, &path),
        None => window::run(scene, args.poses),
    }
}

fn main() -> ExitCode {
    run(Args::parse())
        .inspect_err(|error| eprintln!("error: {error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
