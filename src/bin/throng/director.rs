//! Playing a blend or a state machine from the command line, with the parameters and triggers that a game would give it.

use crate::report::{Failure, Outcome};
use throng::{BlendInfo, Crowd, Layer, LayerBlend, Model, Param, Play, Player, Target, Ticks, Trigger};

/// A sweep sets its parameter this often, as a game at 60 Hz would.
const FRAME: u64 = Ticks::PER_SECOND as u64 / 60;

/// A blend or a state machine, in place of a command's `--clip` or `--index`.
#[derive(clap::Args)]
pub struct LogicArgs {
    /// A blend, in place of a clip
    #[arg(long, value_name = "NAME", group = "logic", conflicts_with_all = ["clip", "index"])]
    blend: Option<String>,
    /// A state machine, in place of a clip
    #[arg(long, value_name = "NAME", group = "logic", conflicts_with_all = ["clip", "index"])]
    machine: Option<String>,
    /// The state that the machine starts in [default: its first]
    #[arg(long, value_name = "NAME")]
    state: Option<String>,
    /// Sets a parameter: speed=2 from the start, speed=2@0.5 from 0.5 s on, speed=0..4 evenly from start to end, or
    /// speed=0..4@1..2 from 1 s to 2 s. It can be repeated
    #[arg(long, value_name = "NAME=X[@T]", value_parser = parse_setting)]
    param: Vec<Setting>,
    /// Raises a trigger, at the start or after T seconds. It can be repeated
    #[arg(long, value_name = "NAME[@T]")]
    trigger: Vec<String>,
}

/// One `--param`.
#[derive(Clone)]
struct Setting {
    name: String,
    value: f32,
    /// The value that a sweep ends on.
    last_value: Option<f32>,
    start: f64,
    end: Option<f64>,
}

/// Reads `A` or `A..B`.
fn parse_range<T: std::str::FromStr>(text: &str) -> Option<(T, Option<T>)> {
    match text.split_once("..") {
        // `0...4` would be read as `0..0.4`.
        Some(_) if text.contains("...") => None,
        Some((first, last)) => Some((first.trim().parse().ok()?, Some(last.trim().parse().ok()?))),
        None => Some((text.trim().parse().ok()?, None)),
    }
}

fn parse_setting(text: &str) -> Result<Setting, &'static str> {
    const FORM: &str = "it must be like speed=2, speed=2@0.5, speed=0..4 or speed=0..4@1..2";
    let (name, rest) = text.rsplit_once('=').ok_or(FORM)?;
    let (values, times) = rest.split_once('@').unwrap_or((rest, "0"));
    let (value, last_value) = parse_range::<f32>(values).ok_or(FORM)?;
    let (start, end) = parse_range::<f64>(times).ok_or(FORM)?;
    if !value.is_finite() || last_value.is_some_and(|last| !last.is_finite()) {
        return Err("a parameter must be a finite number");
    }
    match end {
        Some(_) if last_value.is_none() => Err("a range of times needs a range of values, as in speed=0..4@1..2"),
        Some(end) if !(end > start && end.is_finite()) => Err("a sweep must end after it starts"),
        _ => Ok(Setting { name: name.trim().to_owned(), value, last_value, start, end }),
    }
}

/// A part of a step in which the director does nothing.
#[derive(Clone, Copy)]
pub struct Stretch {
    /// From the step's start.
    pub start: Ticks,
    pub seconds: f64,
}

fn nearest_tick(seconds: f64) -> u64 {
    (seconds * f64::from(Ticks::PER_SECOND)).round() as u64
}

/// The tick at which something happens to `name`. It is an error if a run of `length` seconds would never get there.
fn cue_tick(name: &str, time: f64, length: f64) -> Outcome<u64> {
    if time == 0.0 || (time > 0.0 && nearest_tick(time) < nearest_tick(length)) {
        return Ok(nearest_tick(time));
    }
    Err(Failure::Message(format!("{name:?} is set at {time} s, which is outside the {length} s that are played")))
}

impl LogicArgs {
    /// Whether a blend or a machine is named. It is an error if there are options that need one, and none is.
    pub fn is_given(&self) -> Outcome<bool> {
        let is_given = self.blend.is_some() || self.machine.is_some();
        if !is_given && !self.param.is_empty() {
            Err(Failure::Message("a clip has no parameters; --param needs --blend or --machine".into()))
        } else if self.machine.is_none() && (self.state.is_some() || !self.trigger.is_empty()) {
            Err(Failure::Message("--state and --trigger need --machine".into()))
        } else {
            Ok(is_given)
        }
    }

    /// Whether every parameter keeps one value throughout.
    pub fn is_steady(&self) -> bool {
        self.param.iter().all(|setting| setting.start == 0.0 && setting.last_value.is_none())
    }

    /// The blend, if one is named.
    pub fn blend<'a>(&self, model: &'a Model) -> Outcome<Option<BlendInfo<'a>>> {
        let handle = self.blend.as_ref().map(|name| model.blend(name)).transpose()?;
        Ok(model.blends().find(|blend| Some(blend.handle()) == handle))
    }

    /// The blend or the machine, ready to be played. A machine's random choices follow from `seed`.
    pub fn play(&self, model: &Model, seed: u64) -> Outcome<Play> {
        if let Some(blend) = self.blend(model)? {
            return Ok(Play::new(blend.handle()));
        }
        let handle = model.machine(self.machine.as_deref().unwrap_or_default())?;
        let machine = model.machines().find(|machine| machine.handle() == handle);
        let play = Play::new(handle).seed(seed);
        match machine.zip(self.state.as_ref()) {
            Some((machine, state)) => Ok(play.in_state(machine.state(state)?)),
            None => Ok(play),
        }
    }

    /// The director of a run of `length` seconds.
    pub fn director(&self, model: &Model, length: f64) -> Outcome<Director> {
        let mut director = Director::default();
        for &Setting { ref name, value, last_value, start, end } in &self.param {
            let start = cue_tick(name, start, length)?;
            let end = if last_value.is_some() { nearest_tick(end.unwrap_or(length)) } else { start };
            let values = [value, last_value.unwrap_or(value)];
            director.sweeps.push(Sweep { name: name.clone(), param: model.param(name)?, values, start, end });
        }
        director.sweeps.sort_by_key(|sweep| sweep.start);
        for text in &self.trigger {
            let timed = text.rsplit_once('@').and_then(|(name, time)| Some((name, time.trim().parse().ok()?)));
            let (name, time) = timed.unwrap_or((text, 0.0));
            director.triggers.push((cue_tick(name, time, length)?, model.trigger(name)?));
        }
        let machine = model.machines().find(|machine| Some(machine.name()) == self.machine.as_deref());
        director.layer = match self.blend(model)? {
            // An additive blend plays over the rest pose.
            Some(blend) if blend.clips().any(|clip| clip.is_additive()) => {
                let additive = model.layers().find(|&(_, blend)| blend == LayerBlend::Additive);
                additive.map(|(name, _)| model.layer(name)).transpose()?
            }
            _ => machine.map(|machine| machine.layer()),
        };
        Ok(director)
    }
}

/// A parameter goes evenly from one value to another between two ticks, which may be the same.
#[derive(Clone)]
struct Sweep {
    name: String,
    param: Param,
    values: [f32; 2],
    start: u64,
    end: u64,
}

impl Sweep {
    fn value_at(&self, tick: u64) -> f32 {
        let [first, last] = self.values.map(f64::from);
        let share = if tick >= self.end { 1.0 } else { (tick - self.start) as f64 / (self.end - self.start) as f64 };
        (first + (last - first) * share) as f32
    }

    /// The first tick after `tick` at which it sets its parameter.
    fn next_after(&self, tick: u64) -> Option<u64> {
        if tick < self.start {
            return Some(self.start);
        }
        (tick < self.end).then(|| self.end.min((tick / FRAME + 1) * FRAME))
    }
}

/// Sets every player's parameters and raises its triggers, each at its tick. The default does nothing.
#[derive(Clone, Default)]
pub struct Director {
    /// In order of their starts. A later one overrides an earlier.
    sweeps: Vec<Sweep>,
    triggers: Vec<(u64, Trigger)>,
    /// The layer that plays, if it may not be the base.
    layer: Option<Layer>,
    /// Seconds so far.
    elapsed: f64,
    /// The last tick at which it acted, after the players' start.
    acted_at: u64,
}

impl Director {
    /// Spawns a player of `play`, which starts with its parameters already set.
    pub fn spawn(&self, crowd: &mut Crowd, model: &Model, play: Play) -> Outcome<Player> {
        let player = crowd.spawn(Play::nothing().model(model))?;
        self.set_params(crowd, player, 0)?;
        crowd.play(self.target(player), play)?;
        self.raise_triggers(crowd, player, 0)?;
        Ok(player)
    }

    /// The layer of `player` that plays.
    pub fn target(&self, player: Player) -> Target {
        self.layer.map_or(player.into(), |layer| (player, layer).into())
    }

    /// The parameters that it sets, each once, with their names.
    pub fn params(&self) -> Vec<(&str, Param)> {
        let mut params: Vec<_> = self.sweeps.iter().map(|sweep| (&*sweep.name, sweep.param)).collect();
        params.sort_by_key(|&(name, _)| name);
        params.dedup();
        params
    }

    /// Has `seconds` pass, by calling `step` for each stretch between two of its actions.
    pub fn run(
        &mut self,
        crowd: &mut Crowd,
        seconds: f64,
        mut step: impl FnMut(&mut Crowd, Stretch) -> Outcome,
    ) -> Outcome {
        let end = self.elapsed + seconds;
        let mut left = seconds;
        let first_tick = nearest_tick(self.elapsed);
        // What is due as a step ends is done as the next starts.
        let limit = nearest_tick(end).max(first_tick + 1);
        let mut start = Ticks(0);
        while let Some(tick) = self.next_action().filter(|&tick| tick < limit) {
            let seconds = (tick as f64 / f64::from(Ticks::PER_SECOND) - (end - left)).clamp(0.0, left);
            if tick > nearest_tick(end - left) {
                step(crowd, Stretch { start, seconds })?;
                left -= seconds;
                start = Ticks(tick.saturating_sub(first_tick) as u32);
            }
            for player in crowd.players().collect::<Vec<_>>() {
                self.set_params(crowd, player, tick)?;
                self.raise_triggers(crowd, player, tick)?;
            }
            self.acted_at = tick;
        }
        self.elapsed = end;
        step(crowd, Stretch { start, seconds: left })
    }

    fn next_action(&self) -> Option<u64> {
        let triggers = self.triggers.iter().map(|&(tick, _)| tick).filter(|&tick| tick > self.acted_at);
        self.sweeps.iter().filter_map(|sweep| sweep.next_after(self.acted_at)).chain(triggers).min()
    }

    fn set_params(&self, crowd: &mut Crowd, player: Player, tick: u64) -> Outcome {
        for sweep in self.sweeps.iter().filter(|sweep| sweep.start <= tick) {
            crowd.set_param(player, sweep.param, sweep.value_at(tick))?;
        }
        Ok(())
    }

    fn raise_triggers(&self, crowd: &mut Crowd, player: Player, tick: u64) -> Outcome {
        for &(_, trigger) in self.triggers.iter().filter(|&&(due, _)| due == tick) {
            crowd.trigger(player, trigger)?;
        }
        Ok(())
    }
}
