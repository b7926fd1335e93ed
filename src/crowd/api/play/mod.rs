//! What to play and how, as a game says it, and its check against a model.

mod playable;

pub use playable::Playable;

use crate::{
    asset::{
        handles::{Layer, ModelId, StateId},
        info::MachineInfo,
        machine::{Easing, Source},
        mode::Mode,
        model::Model,
        tables::Tables,
    },
    crowd::layer::{
        machine::draws::short_seed,
        playhead::MAX_LAPS,
        request::{PlayRequest, Start, authored_mode, check_source},
    },
    error::{Error, Result},
    player::Player,
    time::{Span, Ticks, fine_seconds, rate_of},
};

/// What to play, and how. The call that takes it checks its values.
///
/// Anything [`Playable`] converts into a `Play` that changes nothing about it.
///
/// ```
/// # use throng::{Crowd, Easing, Play};
/// # let model = throng::author::builtin::model();
/// # let (mut crowd, walk, run) = (Crowd::from(&model), model.clip("Walk")?, model.clip("Run")?);
/// let player = crowd.spawn(Play::looping(walk).phase(0.3).mirrored(true))?;
/// crowd.play(player, Play::looping(run).fade(0.25).easing(Easing::Smooth).synced(true))?;
/// # Ok::<(), throng::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Play {
    what: Playable,
    model: Option<ModelId>,
    mode: Option<Mode>,
    speed: f32,
    from: Option<Span>,
    phase: Option<f32>,
    mirrored: bool,
    fade: Option<Span>,
    easing: Easing,
    synced: bool,
    state: Option<StateId>,
    seed: Option<u32>,
    pub(super) tag: u64,
}

impl<T: Into<Playable>> From<T> for Play {
    fn from(what: T) -> Play {
        Play::new(what)
    }
}

impl Play {
    /// Plays a clip or blend in the mode it was authored with, or starts a state machine.
    pub fn new(what: impl Into<Playable>) -> Play {
        Play {
            what: what.into(),
            model: None,
            mode: None,
            speed: 1.0,
            from: None,
            phase: None,
            mirrored: false,
            fade: None,
            easing: Easing::Linear,
            synced: false,
            state: None,
            seed: None,
            tag: 0,
        }
    }

    /// Plays it round and round.
    pub fn looping(what: impl Into<Playable>) -> Play {
        Play::new(what).mode(Mode::Loop)
    }

    /// Plays it once, and holds its last pose.
    pub fn once(what: impl Into<Playable>) -> Play {
        Play::new(what).mode(Mode::Once)
    }

    /// Plays it to and fro.
    pub fn ping_pong(what: impl Into<Playable>) -> Play {
        Play::new(what).mode(Mode::PingPong)
    }

    /// Plays nothing: the rest pose on the base layer, and what lies under it on any other. With a fade, it fades a
    /// layer out.
    pub fn nothing() -> Play {
        Play::new(Playable::NOTHING)
    }

    /// Sets what happens at the end.
    pub fn mode(self, mode: Mode) -> Play {
        Play { mode: Some(mode), ..self }
    }

    /// Sets the speed, up to ±1,000 in steps of 1/10,000. A negative one plays backward, by default from the end.
    pub fn speed(self, speed: f32) -> Play {
        Play { speed, ..self }
    }

    /// Starts at this time in the clip, or in a blend's first clip.
    pub fn starting_at(self, time: impl Into<Span>) -> Play {
        Play { from: Some(time.into()), phase: None, ..self }
    }

    /// Starts this far through the clip, from 0 to 1.
    pub fn phase(self, phase: f32) -> Play {
        Play { phase: Some(phase), from: None, ..self }
    }

    /// Sets whether left and right swap in the pose, the root motion and the payloads. A clip that is played so must be
    /// marked for mirroring.
    pub fn mirrored(self, mirrored: bool) -> Play {
        Play { mirrored, ..self }
    }

    /// Fades in over this long from whatever the layer shows.
    pub fn fade(self, duration: impl Into<Span>) -> Play {
        Play { fade: Some(duration.into()), ..self }
    }

    /// Sets how the fade's weight rises.
    pub fn easing(self, easing: Easing) -> Play {
        Play { easing, ..self }
    }

    /// Sets whether it starts in step with the clip that it replaces, and keeps that clip in step through the fade.
    pub fn synced(self, synced: bool) -> Play {
        Play { synced, ..self }
    }

    /// For a state machine: starts it in this state, and not in its first.
    pub fn in_state(self, state: StateId) -> Play {
        Play { state: Some(state), ..self }
    }

    /// For a state machine: what its random choices follow from. By default that is the [`Player`] handle. Anything
    /// else makes no choices, and refuses a seed.
    pub fn seed(self, seed: u64) -> Play {
        Play { seed: Some(short_seed(seed)), ..self }
    }

    /// For spawning: the game's own number for the player, which its records carry.
    pub fn tag(self, tag: u64) -> Play {
        Play { tag, ..self }
    }

    /// For spawning with a [`ClipIndex`](crate::ClipIndex), an id such as a [`ClipId`](crate::ClipId), or nothing:
    /// the player's model.
    pub fn model(self, model: impl Into<ModelId>) -> Play {
        Play { model: Some(model.into()), ..self }
    }

    /// The models that this names, each with what names it.
    pub(super) fn models(&self) -> impl Iterator<Item = (ModelId, &'static str)> {
        let what = match self.what.source {
            Source::Clip(_) => "clip",
            Source::Blend(_) => "blend",
            Source::Nothing => "state machine",
        };
        self.model.map(|id| (id, "model handle")).into_iter().chain(self.what.model.map(|id| (id, what)))
    }

    /// Checks this against `model`, whose handles it is known to hold. Gives the layer that it plays on too.
    pub(super) fn request(&self, model: &Model, layer: Option<u8>) -> Result<(u8, PlayRequest)> {
        let tables = model.tables();
        let what = self.what.resolve(model)?;
        let rate = rate_of(self.speed)?;
        let mut request = PlayRequest {
            machine: what.machine,
            speed: rate.unsigned_abs(),
            reversed: rate < 0,
            fade: self.fade.map_or(Ok(Ticks(0)), |fade| fade.ticks("fade"))?,
            easing: self.easing,
            synced: self.synced,
            ..PlayRequest::NOTHING
        };
        let (layer, source) = match what.machine {
            Some(index) => self.machine_start(model, index, layer, &mut request)?,
            None if self.state.is_some() => {
                return Err(Error::Invalid("only a state machine can be started in a state".to_owned()));
            }
            None if self.seed.is_some() => {
                let why = "only a state machine takes a seed; to start a clip or a blend at random, give it a phase";
                return Err(Error::Invalid(why.to_owned()));
            }
            None => {
                let layer = layer.unwrap_or(0);
                check_source(model, what.source, self.mirrored, layer)?;
                request.source = what.source;
                request.mirrored = self.mirrored;
                request.mode = self.mode.unwrap_or_else(|| authored_mode(tables, request.source));
                (layer, request.source)
            }
        };
        if let Mode::Laps(laps) = request.mode
            && (laps == 0 || laps > MAX_LAPS)
        {
            return Err(Error::OutOfRange { what: "lap count", value: laps.into(), min: 1.0, max: MAX_LAPS.into() });
        }
        if let Some(phase) = self.phase {
            request.start = Start::Phase(check_fraction("phase", phase)?);
        } else if let Some(time) = self.from {
            request.start = Start::Time(clip_time("start", time, start_length(tables, &source))?);
        }
        Ok((layer, request))
    }

    /// Fills in how `request` starts the machine at `index`. Gives its layer, and the shortest thing that it may start with.
    fn machine_start(
        &self,
        model: &Model,
        index: u16,
        layer: Option<u8>,
        request: &mut PlayRequest,
    ) -> Result<(u8, Source)> {
        let machine = &model.data().machines[usize::from(index)];
        let refuse =
            |why: &str| Err(Error::Invalid(format!("state machine {:?} of {} {why}", machine.name, model.label())));
        if layer.is_some_and(|layer| layer != machine.layer) {
            let own = &model.data().layers[usize::from(machine.layer)].name;
            return refuse(&format!("drives layer {own:?}, and no other"));
        } else if self.mode.is_some() || self.mirrored {
            return refuse("takes its modes and mirroring from its states");
        }
        let tables = model.tables();
        request.state = self.state.map(|id| MachineInfo::new(tables, index).state_index(id)).transpose()?;
        request.seed = self.seed;
        let state = &machine.states[usize::from(request.state.unwrap_or(machine.initial))];
        let shortest = state.sources().min_by_key(|source| start_length(tables, source));
        Ok((machine.layer, shortest.unwrap_or(state.source)))
    }
}

/// The length of the clip in which a start time counts.
fn start_length(model: &Tables, source: &Source) -> Ticks {
    let mut lengths = model.clips_of(source).iter().map(|&clip| model.clip(clip).0.length);
    lengths.find(|length| length.0 > 0).unwrap_or_default()
}

#[inline(always)]
pub(super) fn is_fraction(value: f32) -> bool {
    (0.0..=1.0).contains(&value)
}

pub(super) fn check_fraction(what: &'static str, value: f32) -> Result<f32> {
    match is_fraction(value) {
        true => Ok(value),
        false => Err(Error::OutOfRange { what, value: value.into(), min: 0.0, max: 1.0 }),
    }
}

/// A time within a clip of `length`, in fine units.
pub(super) fn clip_time(what: &'static str, time: Span, length: Ticks) -> Result<i64> {
    let outside = |value| Error::OutOfRange { what, value, min: 0.0, max: length.seconds() };
    match time.ticks(what) {
        Ok(ticks) if ticks <= length => Ok(ticks.fine()),
        Ok(ticks) => Err(outside(fine_seconds(ticks.fine()))),
        Err(Error::OutOfRange { value, .. }) => Err(outside(value)),
        Err(other) => Err(other),
    }
}

/// One layer of one player. A [`Player`] converts into its base layer, and `(player, layer)` into any other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    pub(super) player: Player,
    pub(super) layer: Option<Layer>,
}

impl From<Player> for Target {
    fn from(player: Player) -> Target {
        Target { player, layer: None }
    }
}

impl From<(Player, Layer)> for Target {
    fn from((player, layer): (Player, Layer)) -> Target {
        Target { player, layer: Some(layer) }
    }
}
