//! Rollback, as a networked game does it: every so often, rewind 8 frames and play them again from the same inputs.
//! The replay runs on another number of threads, and it is an error if any frame's checksum differs.
//!
//! `cargo run --release --example rollback -- [PLAYERS]`

use rayon::ThreadPoolBuilder;
use std::{
    error::Error,
    hash::{DefaultHasher, Hash, Hasher},
};
use throng::{Crowd, EventQueue, Model, Play, Player, RootMotion, Snapshot, author::builtin};

const REWIND: u64 = 8;

struct Game {
    model: Model,
    crowd: Crowd,
    events: EventQueue,
    motion: Vec<RootMotion>,
}

impl Game {
    /// Applies a frame's inputs, steps, and hashes all that a game could branch on: the state, the queue and the motion.
    fn frame(&mut self, frame: u64) -> throng::Result<u64> {
        let Game { model, crowd, events, motion } = self;
        let locomotion = model.blend("Locomotion")?;
        let attack = model.clip("Attack")?;
        let speed = model.param("speed")?;
        let upper_body = model.layer("UpperBody")?;

        // The inputs depend only on the frame's number, as if they had come over the network.
        let mut inputs = fastrand::Rng::with_seed(frame);
        for player in crowd.players().collect::<Vec<Player>>() {
            match inputs.u32(..200) {
                0..6 => crowd.set_param(player, speed, builtin::RUN_SPEED * inputs.f32())?,
                6 => crowd.play(player, Play::looping(locomotion).fade(0.3).synced(true))?,
                7 => crowd.play((player, upper_body), Play::once(attack).fade(0.1))?,
                8 => {
                    crowd.despawn(player)?;
                    crowd.spawn(locomotion)?;
                }
                _ => {}
            }
        }
        crowd.step_with_motion(1.0 / 60.0, events, motion)?;

        let mut hasher = DefaultHasher::new();
        crowd.checksum().hash(&mut hasher);
        events.records().for_each(|record| hasher.write(bytemuck::bytes_of(record)));
        hasher.write(bytemuck::cast_slice(motion));
        Ok(hasher.finish())
    }
}

/// Gives how many frames were replayed.
pub(crate) fn run(players: usize) -> Result<u64, Box<dyn Error>> {
    let model = builtin::model();
    let mut crowd = Crowd::from(&model);
    let walk = model.clip("Walk")?;
    crowd.spawn_many((0..players).map(|at| Play::looping(walk).phase(at as f32 / players as f32)))?;
    let mut game = Game { model, crowd, events: EventQueue::new(), motion: Vec::new() };

    let live = ThreadPoolBuilder::new().num_threads(1).build()?;
    let replay = ThreadPoolBuilder::new().num_threads(3).build()?;
    let mut snapshot = Snapshot::new();
    let mut replayed = 0;
    for first in (0..120).step_by(REWIND as usize) {
        let play = |game: &mut Game| (first..first + REWIND).map(|at| game.frame(at)).collect::<Result<Vec<_>, _>>();
        game.crowd.save(&mut snapshot);
        let before = live.install(|| play(&mut game))?;
        game.crowd.restore(&snapshot)?;
        let after = replay.install(|| play(&mut game))?;

        if let Some(at) = before.iter().zip(&after).position(|(before, after)| before != after) {
            return Err(
                format!("desync on frame {}: {:016x}, then {:016x}", first + at as u64, before[at], after[at]).into()
            );
        }
        replayed += REWIND;
    }
    Ok(replayed)
}

fn main() -> Result<(), Box<dyn Error>> {
    let players = std::env::args().nth(1).map_or(Ok(50_000), |text| text.parse())?;
    let replayed = run(players)?;
    println!("{players} players: {replayed} frames played on 1 thread and again on 3, with the same checksums");
    Ok(())
}
