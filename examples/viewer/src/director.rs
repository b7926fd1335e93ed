//! What stands in for a game: it steers every character in every frame, and now and then has one do something else.

use crate::Result;
use throng::{Clip, Crowd, Layer, LayerBlend, Model, Param, Play, Playable, Player, author::builtin::RUN_SPEED};

/// How often, on average, a character fades to something else, and how often it starts or ends a gesture.
const SECONDS_BETWEEN_ORDERS: f32 = 4.0;
const FADE: f32 = 0.4;

pub struct Director {
    /// What characters can play on their base layer.
    repertoire: Vec<Playable>,
    /// The parameter that steers the model's blend, if it has one.
    pace: Option<Param>,
    /// An upper layer, and a clip to play on it.
    gesture: Option<(Layer, Clip)>,
    /// Each character, its speed and its pace, by slot.
    players: Vec<Player>,
    speeds: Vec<f32>,
    paces: Vec<f32>,
    random: fastrand::Rng,
    seconds: f32,
}

impl Director {
    /// With a `clip`, that is all they play.
    pub fn new(model: &Model, clip: Option<&str>) -> Result<Director> {
        let clips = model.clips().filter(|clip| !clip.is_additive()).map(|clip| Playable::from(clip.handle()));
        let repertoire: Vec<Playable> = match (clip, model.blend("Locomotion")) {
            (Some(name), _) => vec![model.clip(name)?.into()],
            // Three in four are in the blend.
            (None, Ok(blend)) => clips.take(1).chain([blend.into(); 3]).collect(),
            (None, Err(_)) => clips.collect(),
        };
        if repertoire.is_empty() {
            return Err(format!("model {:?} has no clips to play", model.name()).into());
        }
        let upper = model.layers().skip(1).find(|&(_, blend)| blend == LayerBlend::Override);
        let layer = upper.filter(|_| clip.is_none()).map(|(name, _)| model.layer(name)).transpose()?;
        Ok(Director {
            repertoire,
            pace: model.param("speed").ok(),
            gesture: layer.zip(model.find_clip("Attack")),
            players: Vec::new(),
            speeds: Vec::new(),
            paces: Vec::new(),
            random: fastrand::Rng::with_seed(2),
            seconds: 0.0,
        })
    }

    pub fn spawn(&mut self, crowd: &mut Crowd) -> Result<Player> {
        let player = crowd.spawn(self.cast())?;
        self.players.push(player);
        Ok(player)
    }

    /// Something for a character to play.
    fn cast(&mut self) -> Play {
        Play::looping(self.repertoire[self.random.usize(..self.repertoire.len())]).phase(self.random.f32())
    }

    /// Gives the orders for a frame of so many `seconds`.
    pub fn direct(&mut self, crowd: &mut Crowd, seconds: f32) -> Result<()> {
        self.seconds += seconds;
        self.speeds.clear();
        self.paces.clear();
        for slot in 0..crowd.slot_count() {
            let sway = (0.5 * self.seconds + (slot % 997) as f32).sin();
            self.speeds.push(1.0 + 0.15 * sway);
            self.paces.push(RUN_SPEED * (0.55 + 0.45 * sway));
        }
        crowd.set_speeds_by_slot(&self.speeds)?;
        if let Some(pace) = self.pace {
            crowd.set_params_by_slot(pace, &self.paces)?;
        }

        let orders = self.players.len() as f32 * seconds / SECONDS_BETWEEN_ORDERS + self.random.f32();
        for _ in 0..orders as usize {
            let [fader, gesturer] = [(); 2].map(|()| self.players[self.random.usize(..self.players.len())]);
            if self.repertoire.len() > 1 {
                crowd.play(fader, self.cast().fade(FADE))?;
            }
            if let Some((layer, clip)) = self.gesture {
                crowd.play((gesturer, layer), Play::once(clip).fade(FADE / 2.0))?;
                crowd.queue((gesturer, layer), Play::nothing().fade(FADE))?;
            }
        }
        Ok(())
    }
}
