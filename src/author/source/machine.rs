//! State machines. They refer to everything by name, so one value serves every model of a class.

use crate::{Easing, Mode, Origin, Pattern, asset::machine::Compare};

/// A state machine that drives one layer.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MachineSource {
    /// What the game calls it.
    pub name: String,
    /// The name of its layer. `None` is the base layer.
    pub layer: Option<String>,
    /// The name of the state that it starts in. `None` is the first.
    pub initial: Option<String>,
    /// Its states.
    pub states: Vec<State>,
    /// When several could be taken, the first is.
    pub transitions: Vec<Transition>,
    /// Where it was written.
    pub origin: Origin,
}

impl MachineSource {
    /// A machine for the base layer, with no states yet.
    pub fn new(name: impl Into<String>) -> Self {
        let name = name.into();
        let origin = Origin::default();
        Self { name, layer: None, initial: None, states: Vec::new(), transitions: Vec::new(), origin }
    }

    /// Puts it on the layer with this name.
    #[must_use]
    pub fn layer(self, layer: impl Into<String>) -> Self {
        Self { layer: Some(layer.into()), ..self }
    }

    /// Makes it start in the state with this name.
    #[must_use]
    pub fn initial(self, state: impl Into<String>) -> Self {
        Self { initial: Some(state.into()), ..self }
    }

    adders! {
        /// Adds a state.
        state => states: State;
        /// Adds a transition, which yields to those added before it.
        transition => transitions: Transition;
    }

    setters! {
        /// Sets where it was written.
        origin: Origin;
    }
}

/// What a state plays.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Plays {
    /// The rest pose on the base layer; nothing at all on the others.
    Nothing,
    /// The clip with this name.
    Clip(String),
    /// The blend with this name.
    Blend(String),
    /// One of the clips with these names, picked at random each time that the state is entered. A name that is listed twice
    /// is twice as likely.
    OneOf(Vec<String>),
}

impl Plays {
    /// The clips that it names itself, and not through a blend.
    pub(crate) fn clips(&self) -> &[String] {
        match self {
            Plays::Nothing | Plays::Blend(_) => &[],
            Plays::Clip(name) => std::slice::from_ref(name),
            Plays::OneOf(names) => names,
        }
    }
}

/// A state of a machine.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct State {
    /// What transitions call it.
    pub name: String,
    /// What it plays.
    pub plays: Plays,
    /// `None` is the clip's or blend's own mode.
    pub mode: Option<Mode>,
    /// It multiplies the speed that the game sets on the player.
    pub speed: f32,
    /// The name of a parameter that multiplies its speed too.
    pub speed_param: Option<String>,
    /// Whether it plays as if the game had set a speed of 1 on the player.
    pub ignores_player_speed: bool,
    /// Whether it plays the mirrored twins.
    pub mirrored: bool,
    /// Whether it starts at a random phase each time that it is entered.
    pub random_phase: bool,
    /// Whether the game starts players in it or sends them to it, so that no transition need lead there.
    pub entry: bool,
    /// Where it was written.
    pub origin: Origin,
}

impl State {
    /// A state that plays this at normal speed.
    pub fn new(name: impl Into<String>, plays: Plays) -> Self {
        Self {
            name: name.into(),
            plays,
            mode: None,
            speed: 1.0,
            speed_param: None,
            ignores_player_speed: false,
            mirrored: false,
            random_phase: false,
            entry: false,
            origin: Origin::default(),
        }
    }

    /// A state that plays a clip.
    pub fn clip(name: impl Into<String>, clip: impl Into<String>) -> Self {
        Self::new(name, Plays::Clip(clip.into()))
    }

    /// A state that plays one of several clips, picked at random each time that it is entered.
    pub fn one_of(name: impl Into<String>, clips: impl IntoIterator<Item: Into<String>>) -> Self {
        Self::new(name, Plays::OneOf(clips.into_iter().map(Into::into).collect()))
    }

    /// A state that plays a blend.
    pub fn blend(name: impl Into<String>, blend: impl Into<String>) -> Self {
        Self::new(name, Plays::Blend(blend.into()))
    }

    /// A state that plays nothing.
    pub fn empty(name: impl Into<String>) -> Self {
        Self::new(name, Plays::Nothing)
    }

    /// Multiplies its speed by the parameter with this name.
    #[must_use]
    pub fn speed_param(self, param: impl Into<String>) -> Self {
        Self { speed_param: Some(param.into()), ..self }
    }

    setters! {
        /// Sets how it plays, in place of the clip's or blend's own mode.
        mode: Mode;
        /// Sets its speed.
        speed: f32;
        /// Sets whether it plays as if the game had set a speed of 1 on the player.
        ignores_player_speed: bool;
        /// Sets whether it plays the mirrored twins.
        mirrored: bool;
        /// Sets whether it starts at a random phase.
        random_phase: bool;
        /// Sets whether the game starts players in it or sends them to it, so that no transition need lead there.
        entry: bool;
        /// Sets where it was written.
        origin: Origin;
    }
}

/// A way from one state to another.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Transition {
    /// The state that it leaves. `None` is any state but `to`.
    pub from: Option<String>,
    /// The state that it enters.
    pub to: String,
    /// The length of the cross-fade, in seconds.
    pub fade: f64,
    /// How the fade's weight rises.
    pub easing: Easing,
    /// Whether the new state starts in step with the old.
    pub synced: bool,
    /// All must hold.
    pub conditions: Vec<Condition>,
    /// Where it was written.
    pub origin: Origin,
}

impl Transition {
    /// A cut from one state to another.
    pub fn new(from: impl Into<String>, to: impl Into<String>) -> Self {
        Self { from: Some(from.into()), ..Self::from_any(to) }
    }

    /// A cut from every other state to this one.
    pub fn from_any(to: impl Into<String>) -> Self {
        let to = to.into();
        let origin = Origin::default();
        Self { from: None, to, fade: 0.0, easing: Easing::Linear, synced: false, conditions: Vec::new(), origin }
    }

    adders! {
        /// Adds a condition. All must hold.
        when => conditions: Condition;
    }

    setters! {
        /// Sets the length of the cross-fade, in seconds.
        fade: f64;
        /// Sets how the fade's weight rises.
        easing: Easing;
        /// Sets whether the new state starts in step with the old.
        synced: bool;
        /// Sets where it was written.
        origin: Origin;
    }
}

/// Something that must hold for a transition to be taken.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Condition {
    /// The parameter with this name compares so with the number.
    Param(String, Compare, f32),
    /// The game has sent the trigger with this name.
    Trigger(String),
    /// A point event or a range's beginning that matches the pattern fires.
    Event(Pattern),
    /// The state has finished playing.
    Finished,
    /// The state has played at least this many laps.
    Laps(u32),
    /// The state has lasted at least this many seconds.
    Played(f64),
    /// At most this many seconds remain until the state finishes or, if it never does, ends its lap.
    Left(f64),
    /// The model has the clip with this name. If it lacks it, the transition is left out, and so are the states that
    /// need a missing clip and that can then no longer be reached.
    HasClip(String),
}

impl Condition {
    /// A parameter compares so with `value`.
    pub fn param(name: impl Into<String>, compare: Compare, value: f32) -> Self {
        Condition::Param(name.into(), compare, value)
    }

    /// A parameter is greater than `value`.
    pub fn above(param: impl Into<String>, value: f32) -> Self {
        Self::param(param, Compare::Greater, value)
    }

    /// A parameter is less than `value`.
    pub fn below(param: impl Into<String>, value: f32) -> Self {
        Self::param(param, Compare::Less, value)
    }

    /// The game has sent this trigger.
    pub fn trigger(name: impl Into<String>) -> Self {
        Condition::Trigger(name.into())
    }

    /// An event that matches the pattern fires.
    pub fn event(pattern: Pattern) -> Self {
        Condition::Event(pattern)
    }

    /// The model has this clip.
    pub fn has_clip(name: impl Into<String>) -> Self {
        Condition::HasClip(name.into())
    }
}
