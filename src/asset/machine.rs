//! State machines as tables of indices.

use super::{handles::StateId, mode::Mode};
use crate::{
    payload::pattern::{Pattern, RawPattern},
    time::Ticks,
};
use serde::{Deserialize, Serialize};

/// How a fade's weight rises.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Easing {
    /// At a constant rate.
    #[default]
    Linear,
    /// Slowly at first: t².
    In,
    /// Slowly at the end: 1 − (1 − t)².
    Out,
    /// Slowly at both ends: 3t² − 2t³.
    Smooth,
}

/// How a transition compares a parameter with a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Compare {
    /// `<`
    Less,
    /// `<=`
    AtMost,
    /// `==`
    Equal,
    /// `!=`
    NotEqual,
    /// `>=`
    AtLeast,
    /// `>`
    Greater,
}

#[derive(Clone, Debug)]
pub(crate) struct MachineData {
    pub name: String,
    pub layer: u8,
    pub initial: u16,
    pub states: Vec<StateData>,
    /// In authored order, which is their priority. Whether the model has a clip is known when building, so that
    /// condition never gets here: it either holds, or removes its transition.
    pub transitions: Vec<TransitionData>,
    pub patterns: Vec<RawPattern>,
}

/// What a layer plays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Source {
    /// The rest pose on the base layer; nothing at all on the others.
    Nothing,
    Clip(u16),
    Blend(u16),
}

#[derive(Clone, Debug)]
pub(crate) struct StateData {
    pub name: String,
    pub source: Source,
    /// The clips that it may pick in place of `source`, which is then a clip too. Each is as likely as that one.
    pub alternatives: Vec<u16>,
    /// `None` is the clip's or blend's own mode.
    pub mode: Option<Mode>,
    /// Signed fine units per tick. It multiplies the speed that the game sets on the player.
    pub speed: i32,
    /// A parameter that multiplies its speed too.
    pub speed_param: Option<u16>,
    /// Whether it plays as if the game had set a speed of 1.
    pub ignores_player_speed: bool,
    pub mirrored: bool,
    pub random_phase: bool,
}

impl StateData {
    /// All that it may play.
    pub fn sources(&self) -> impl Iterator<Item = Source> + Clone {
        [self.source].into_iter().chain(self.alternatives.iter().map(|&clip| Source::Clip(clip)))
    }

    /// Whether entering it takes a random draw.
    #[inline]
    pub fn is_random(&self) -> bool {
        self.random_phase || !self.alternatives.is_empty()
    }
}

#[derive(Clone, Debug)]
pub(crate) struct TransitionData {
    /// `None` is any state but `to`.
    pub from: Option<u16>,
    pub to: u16,
    pub fade: Ticks,
    pub easing: Easing,
    pub synced: bool,
    /// All must hold.
    pub conditions: Vec<Test>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Test {
    Param(u16, Compare, f32),
    Trigger(u8),
    /// A point event or a range's `Begin` that matches this one of the machine's patterns fires on this tick.
    Event(u8),
    Finished,
    /// At least this many laps, in either direction.
    Laps(u32),
    /// At least this long in the state.
    Played(Ticks),
    /// At most this long, at the present speed, until the clip finishes or, if it never does, ends its lap.
    Left(Ticks),
}

impl Easing {
    /// The weight at `t`, from 0 to 1, of the way through a fade.
    pub(crate) fn at(self, t: f64) -> f64 {
        match self {
            Easing::Linear => t,
            Easing::In => t * t,
            Easing::Out => t * (2.0 - t),
            Easing::Smooth => t * t * (3.0 - 2.0 * t),
        }
    }
}

impl Compare {
    pub(crate) fn holds(self, value: f32, with: f32) -> bool {
        match self {
            Compare::Less => value < with,
            Compare::AtMost => value <= with,
            Compare::Equal => value == with,
            Compare::NotEqual => value != with,
            Compare::AtLeast => value >= with,
            Compare::Greater => value > with,
        }
    }
}

/// What a running machine looks up.
#[derive(Debug)]
pub(crate) struct MachineTables {
    /// For each state, and last for any state, the indices of the transitions that leave it.
    leaving: Vec<Vec<u32>>,
    pub patterns: Vec<Pattern>,
    pub state_ids: Vec<StateId>,
}

impl MachineTables {
    pub fn new(machine: &MachineData) -> MachineTables {
        let mut leaving = vec![Vec::new(); machine.states.len() + 1];
        for (index, transition) in machine.transitions.iter().enumerate() {
            leaving[transition.from.map_or(machine.states.len(), usize::from)].push(index as u32);
        }
        MachineTables {
            leaving,
            patterns: machine.patterns.iter().map(Pattern::from_raw).collect(),
            state_ids: machine.states.iter().map(|state| StateId::new(&state.name)).collect(),
        }
    }

    /// The transitions that can leave `state`, each with its place in the authored order.
    pub fn leaving<'a>(
        &'a self,
        machine: &'a MachineData,
        state: u16,
    ) -> impl Iterator<Item = (u32, &'a TransitionData)> {
        let indices = self.leaving[usize::from(state)].iter().chain(&self.leaving[machine.states.len()]);
        let transitions = indices.map(|&index| (index, &machine.transitions[index as usize]));
        transitions.filter(move |(_, transition)| transition.from.is_some() || transition.to != state)
    }
}
