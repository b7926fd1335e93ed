//! Who plays what, drawn once and given to both sides.
//!
//! Bevy's clocks are `f32` and drift, and the two sides break a tie with an event's time differently. So playheads stay
//! midway between the points of a grid on which every event, key and clip end lies. Then nothing depends on rounding,
//! and the sides can be held to the same events in every frame.

use crate::Result;
use throng::{Crowd, Library, Model, Play, Simd, Ticks};

/// One frame at 60 Hz.
pub const FRAME: Ticks = Ticks(Ticks::PER_SECOND / 60);
/// In ticks. It divides frames at 24 and 30 Hz, and a frame's travel at any speed that is a multiple of 0.02.
const GRID: u32 = FRAME.0 / 50;
/// A clock under 2 s rounds by at most 6e-8 s a frame, so it can't cross half of [`GRID`] in this many frames.
pub const MAX_FRAMES: u32 = 2_400;

/// One looping player.
#[derive(Clone, Copy)]
pub struct Part {
    pub clip: usize,
    pub start: Ticks,
    pub speed: f32,
}

/// Draws a clip, a start and a speed from 0.8 to 1.2 for each player. `lengths` are the clips'.
pub fn draw(players: u32, lengths: &[Ticks]) -> Vec<Part> {
    let mut random = fastrand::Rng::with_seed(1);
    let part = |_| {
        let clip = random.usize(..lengths.len());
        let start = Ticks(random.u32(..(lengths[clip].0 / GRID).max(1)) * GRID + GRID / 2);
        Part { clip, start, speed: f32::from(random.u8(40..=60)) / 50.0 }
    };
    (0..players).map(part).collect()
}

/// A crowd on one thread for each back end that the CPU has. `names` are the clips', and a player's tag is its number.
pub fn crowds(model: &Model, names: &[&str], parts: &[Part]) -> Result<Vec<Crowd>> {
    let library = Library::from(model.clone());
    let clips = names.iter().map(|name| model.clip(name)).collect::<throng::Result<Vec<_>>>()?;
    let play =
        |(part, tag): (&Part, u64)| Play::looping(clips[part.clip]).starting_at(part.start).speed(part.speed).tag(tag);
    let crowd = |simd| {
        let mut crowd = Crowd::new(&library);
        crowd.set_simd(simd)?;
        crowd.set_serial(true);
        crowd.spawn_many(parts.iter().zip(0..).map(play))?;
        Ok(crowd)
    };
    Simd::available().map(crowd).collect()
}
