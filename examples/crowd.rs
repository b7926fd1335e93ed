//! A brawl in a market: one step fills the queue, and two systems that know nothing of each other read it.
//!
//! `cargo run --release --example crowd -- [PLAYERS]`

use std::error::Error;
use throng::{Clip, Crowd, EventId, EventQueue, Foot, Footstep, Kind, Mat3x4, Play, Player, author::builtin};

/// Stands in for a mixer.
#[derive(Default)]
pub(crate) struct Audio {
    pub(crate) left_steps: u64,
    pub(crate) right_steps: u64,
}

impl Audio {
    fn update(&mut self, events: &EventQueue) {
        for (_, footstep) in events.of::<Footstep>() {
            match footstep.foot {
                Foot::Left => self.left_steps += 1,
                Foot::Right => self.right_steps += 1,
            }
        }
    }
}

pub(crate) struct Gameplay {
    /// By tag.
    people: Vec<Player>,
    walk: Clip,
    attack: Clip,
    die: Clip,
    hit: EventId,
    random: fastrand::Rng,
    pub(crate) punches: u64,
    pub(crate) replaced: u64,
}

impl Gameplay {
    fn update(&mut self, events: &EventQueue, crowd: &mut Crowd) -> throng::Result<()> {
        // Now and then somebody who has just taken a stride throws a punch, and then walks on.
        for event in events.of_clip(self.walk).filter(|event| event.kind() == Kind::Looped) {
            if self.random.u32(..10) == 0 {
                crowd.play(event.player(), Play::once(self.attack).fade(0.15))?;
                crowd.queue(event.player(), Play::looping(self.walk).fade(0.2))?;
            }
        }
        // The punch lands on a neighbour as its hit window opens.
        for event in events.named(self.hit).filter(|event| event.kind() == Kind::Begin) {
            let victim = self.people[(event.tag() as usize + 1) % self.people.len()];
            if crowd.playback(victim)?.clip() != Some(self.die) {
                crowd.play(victim, Play::once(self.die).fade(0.1))?;
                self.punches += 1;
            }
        }
        // Whoever has finished falling makes way for a newcomer.
        for event in events.of_clip(self.die).filter(|event| event.kind() == Kind::Finished) {
            crowd.despawn(event.player())?;
            self.people[event.tag() as usize] = crowd.spawn(Play::looping(self.walk).tag(event.tag()))?;
            self.replaced += 1;
        }
        Ok(())
    }
}

/// Runs ten seconds.
pub(crate) fn run(players: u64) -> throng::Result<(Audio, Gameplay)> {
    let model = builtin::model();
    let library = model.clone().into();
    let (walk, attack, die) = (model.clip("Walk")?, model.clip("Attack")?, model.clip("Die")?);

    let mut crowd = Crowd::new(&library);
    let mut random = fastrand::Rng::with_seed(1);
    let stroll = |tag| Play::looping(walk).phase(random.f32()).speed(0.8 + 0.4 * random.f32()).tag(tag);
    let people = crowd.spawn_many((0..players).map(stroll))?;

    let mut audio = Audio::default();
    let mut game = Gameplay { people, walk, attack, die, hit: library.event("Hit")?, random, punches: 0, replaced: 0 };
    let mut events = EventQueue::new();
    let in_view = game.people.len() / 100;
    let mut matrices = vec![Mat3x4::IDENTITY; in_view * model.skeleton().palette_len()];
    for _ in 0..600 {
        crowd.step(1.0 / 60.0, &mut events)?;
        audio.update(&events);
        game.update(&events, &mut crowd)?;
        crowd.skin(&game.people[..in_view], &mut matrices)?; // Ready for the GPU.
    }
    Ok((audio, game))
}

fn main() -> Result<(), Box<dyn Error>> {
    let players = std::env::args().nth(1).map_or(Ok(100_000), |text| text.parse())?;
    let (audio, game) = run(players)?;
    println!("{players} players for 10 s");
    println!("audio:    {} left and {} right footsteps", audio.left_steps, audio.right_steps);
    println!("gameplay: {} punches landed, {} of the fallen replaced", game.punches, game.replaced);
    Ok(())
}
