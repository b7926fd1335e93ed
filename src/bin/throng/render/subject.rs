//! What a picture is of, how long it lasts, and how its players start.

use super::stage::{Actor, Stage};
use crate::{director::LogicArgs, open::spawn_showing, report::Outcome};
use throng::{ClipInfo, Crowd, EventQueue, Mode, Model, Play, Ticks, glam::Vec3};

/// How long a picture lasts if nothing says otherwise, in seconds.
const DEFAULT_SECONDS: f32 = 2.0;

pub struct Subject<'a> {
    /// The blend or the machine, unless the players play clips.
    pub logic: Option<&'a LogicArgs>,
    /// The clips to pick from; for a blend or a machine, those that may show.
    pub clips: Vec<ClipInfo<'a>>,
    pub players: u32,
    pub mirror: bool,
    pub seed: u64,
}

/// How long a picture lasts, and whether its end is its start again.
#[derive(Clone, Copy)]
pub struct Period {
    pub length: Ticks,
    pub loops: bool,
}

impl Subject<'_> {
    /// `seconds` is what the user asked for, which a lone clip doesn't heed.
    pub fn period(&self, model: &Model, seconds: Option<f32>) -> Outcome<Period> {
        let length = Ticks::from_seconds(seconds.unwrap_or(DEFAULT_SECONDS).into())?;
        Ok(match self.logic {
            None if self.players > 1 => Period { length, loops: true },
            None => Period { length: self.clips[0].length(), loops: self.clips[0].mode() == Mode::Loop },
            Some(logic) if seconds.is_none() && logic.is_steady() => {
                lap_of_blend(logic, model)?.unwrap_or(Period { length, loops: false })
            }
            Some(_) => Period { length, loops: false },
        })
    }

    /// Spawns the actors.
    pub fn cast(&self, stage: &mut Stage, period: Period) -> Outcome {
        if let Some(logic) = self.logic {
            stage.director = logic.director(stage.model, period.length.seconds())?;
        }
        let mut random = fastrand::Rng::with_seed(self.seed);
        let is_crowd = self.players > 1;
        for number in 0..self.players {
            let player = if let Some(logic) = self.logic {
                // Each machine goes by its own states, so that lockstep shows if they have it.
                let seed = self.seed.wrapping_add(u64::from(number) << 32);
                let mut play = logic.play(stage.model, seed)?.mirrored(self.mirror);
                if is_crowd && logic.blend(stage.model)?.is_some_and(|blend| blend.mode() == Mode::Loop) {
                    play = play.phase(random.f32());
                }
                stage.director.spawn(&mut stage.crowd, stage.model, play)?
            } else {
                let clip = &self.clips[random.u32(..self.clips.len() as u32) as usize];
                let mut play = Play::new(clip.handle()).mode(if period.loops { Mode::Loop } else { Mode::Once });
                if is_crowd {
                    let lap = clip.length().seconds() / period.length.seconds();
                    let speed = if lap > 0.0 { lap * lap.recip().round().max(1.0) } else { 1.0 };
                    play = play.phase(random.f32()).speed(speed.min(1_000.0) as f32);
                }
                spawn_showing(&mut stage.crowd, stage.model, clip, play, self.mirror)?
            };
            let heading = if is_crowd { 0.7 * (random.f32() - 0.5) } else { 0.0 };
            stage.actors.push(Actor { player, heading, travel: Vec3::ZERO });
        }
        Ok(())
    }
}

/// One lap of a blend's leader, at the pace that the parameters give it. There is none for a machine, or for a blend that takes
/// over a minute.
fn lap_of_blend(logic: &LogicArgs, model: &Model) -> Outcome<Option<Period>> {
    let Some(blend) = logic.blend(model)? else { return Ok(None) };
    let director = logic.director(model, 0.0)?;
    let mut crowd = Crowd::from(model);
    let player = director.spawn(&mut crowd, model, logic.play(model, 0)?)?;
    let travel = |crowd: &Crowd| crowd.playback(director.target(player)).map(|it| it.laps() as f64 + it.phase());
    let before = travel(&crowd)?;
    crowd.step(Ticks(1), &mut EventQueue::new())?;
    let ticks = (travel(&crowd)? - before).recip().round();
    let is_sound = (2.0..=60.0 * f64::from(Ticks::PER_SECOND)).contains(&ticks);
    Ok(is_sound.then(|| Period { length: Ticks(ticks as u32), loops: blend.mode() == Mode::Loop }))
}
