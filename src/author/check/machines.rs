//! Resolves state machines against one model.
//!
//! Whether the model has a clip is known here, so a transition whose guard fails is left out, with the states behind it
//! that need a missing clip.

use super::{
    blends::{Blends, Outcome},
    clips::{ClipEntry, check_mode},
    layers::Scope,
};
use crate::{
    LayerBlend, Mode, Span,
    asset::{
        format::data::{LayerData, MAX_FLAGS},
        machine::{MachineData, Source, StateData, Test, TransitionData},
    },
    author::{
        Condition, MachineSource, Plays, State, Transition,
        report::{Names, Report, origin_or},
    },
    payload::RawPattern,
    time::rate_of,
};

impl Transition {
    pub(super) fn label(&self, machine: &MachineSource) -> String {
        let from = self.from.as_ref().map_or("any state".into(), |from| format!("{from:?}"));
        format!("machine {:?}, transition from {from} to {:?}", machine.name, self.to)
    }
}

/// What a machine is resolved against. A placeholder that plays on an additive layer is made additive.
pub(in crate::author) struct Context<'a, 'b> {
    pub scope: &'a Scope<'a>,
    pub layers: &'a [LayerData],
    pub blends: &'a Blends<'a>,
    pub clips: &'a mut [ClipEntry<'b>],
}

/// A transition between the source's states.
struct Edge<'a> {
    source: &'a Transition,
    from: Option<usize>,
    to: usize,
    /// Whether the model has every clip that it asks about.
    open: bool,
}

/// The states that can be reached from `starts` by these edges. Those from any state count only if `from_any`.
fn reach<'a>(count: usize, starts: Vec<usize>, edges: impl Iterator<Item = &'a Edge<'a>>, from_any: bool) -> Vec<bool> {
    let mut pending = starts;
    let mut leaving = vec![Vec::new(); count];
    let mut reached = vec![false; count];
    for edge in edges {
        match edge.from {
            Some(from) => leaving[from].push(edge.to),
            None => pending.extend(from_any.then_some(edge.to)),
        }
    }
    while let Some(state) = pending.pop() {
        reached[state] = true;
        pending.append(&mut leaving[state]);
    }
    reached
}

impl Context<'_, '_> {
    pub fn machine(&mut self, machine: &MachineSource, report: &mut Report) -> Option<MachineData> {
        let subject = format!("machine {:?}", machine.name);
        let origin = &machine.origin;
        let count = machine.states.len();
        if count == 0 {
            report.error(origin, format!("{subject} has no states"));
            return None;
        }
        let layer = report.ok(origin, &subject, machine.layer.as_ref().map_or(Ok(0), |it| self.scope.layers.find(it)));
        let names = machine.states.iter().map(|state| (&state.name, origin_or(&state.origin, origin)));
        let names = report.unique("state", names).of("the machine");
        let initial = machine.initial.as_ref().map_or(Ok(0), |name| names.find(name));
        let initial = report.ok(origin, &format!("initial state of {subject}"), initial);
        let edges: Vec<_> =
            machine.transitions.iter().filter_map(|it| self.edge(machine, it, &names, report)).collect();

        let entries = (0..count).filter(|&state| machine.states[state].entry);
        let reached = reach(count, entries.chain(initial).collect(), edges.iter().filter(|edge| edge.open), true);
        let shut = edges.iter().filter(|edge| !edge.open).map(|edge| edge.to).collect();
        let guarded = reach(count, shut, edges.iter(), false);
        let diagram_is_whole = initial.is_some() && edges.len() == machine.transitions.len();

        let mut states = Vec::new();
        let mut places = vec![None; count];
        for (index, state) in machine.states.iter().enumerate() {
            let subject = format!("{subject}, state {:?}", state.name);
            let origin = origin_or(&state.origin, origin);
            if !reached[index] && guarded[index] && self.lacks_clip_of(state) {
                continue;
            }
            if diagram_is_whole && !reached[index] && !guarded[index] && names.all(&state.name) == [index] {
                let fault = "no transition leads to it from the initial state";
                report.warning(origin, format!("{subject}: {fault}; if the game puts players there, set entry on it"));
            }
            let mode = report.ok(origin, &subject, state.mode.map(check_mode).transpose()).flatten();
            let speed = report.ok(origin, &subject, rate_of(state.speed).map_err(|why| why.to_string())).unwrap_or(0);
            let speed_param = state.speed_param.as_ref().map(|name| self.scope.params.find(name));
            let speed_param = report.ok(origin, &subject, speed_param.transpose()).flatten();
            let (source, alternatives) =
                report.ok(origin, &subject, self.sources(state, layer)).unwrap_or((Source::Nothing, Vec::new()));
            places[index] = Some(states.len() as u16);
            states.push(StateData {
                name: state.name.clone(),
                source,
                alternatives,
                mode,
                speed,
                speed_param: speed_param.map(|param| param as u16),
                ignores_player_speed: state.ignores_player_speed,
                mirrored: state.mirrored,
                random_phase: state.random_phase,
            });
        }

        let mut transitions = Vec::new();
        let mut patterns = Vec::new();
        for edge in &edges {
            let Transition { fade, easing, synced, conditions, .. } = edge.source;
            let subject = edge.source.label(machine);
            let origin = origin_or(&edge.source.origin, origin);
            let fade = report.ok(origin, &subject, Span::from(*fade).ticks("fade").map_err(|why| why.to_string()));
            let tests = conditions.iter().map(|condition| self.test(condition, &mut patterns));
            let conditions: Vec<_> = tests.filter_map(|test| report.ok(origin, &subject, test).flatten()).collect();
            let from = edge.from.map_or(Some(None), |from| places[from].map(Some));
            let (true, Some(from), Some(to), Some(fade)) = (edge.open, from, places[edge.to], fade) else { continue };
            let waits = conditions.iter().any(|test| matches!(test, Test::Finished));
            if waits && from.is_some_and(|from| self.never_finishes(&states[usize::from(from)])) {
                let fault = "it waits for a state to finish that goes round for ever";
                report.warning(origin, format!("{subject}: {fault}; play the state once, or wait for a lap"));
            }
            transitions.push(TransitionData { from, to, fade, easing: *easing, synced: *synced, conditions });
        }
        let name = machine.name.clone();
        let layer = layer? as u8;
        let initial = places[initial?]?;
        Some(MachineData { name, layer, initial, states, transitions, patterns })
    }

    fn edge<'t>(
        &self,
        machine: &MachineSource,
        source: &'t Transition,
        states: &Names,
        report: &mut Report,
    ) -> Option<Edge<'t>> {
        let subject = source.label(machine);
        let origin = origin_or(&source.origin, &machine.origin);
        let from = report.ok(origin, &subject, source.from.as_ref().map(|from| states.find(from)).transpose());
        let to = report.ok(origin, &subject, states.find(&source.to));
        let has = |name: &str| self.scope.clips.all(name).iter().any(|clip| self.clips[*clip].source.is_some());
        let open = !source.conditions.iter().any(|it| matches!(it, Condition::HasClip(name) if !has(name)));
        // A misspelt guard would shut its transition without a word.
        for played in to.map_or(&[][..], |to| machine.states[to].plays.clips()) {
            let is_slip = |name: &str| name.len() < 64 && strsim::damerau_levenshtein(name, played) == 1;
            for condition in source.conditions.iter().filter(|_| played.len() < 64 && has(played)) {
                if let Condition::HasClip(name) = condition
                    && !self.scope.clips.has(name)
                    && is_slip(name)
                {
                    let fault = format!("it is left out, as the model has no clip {name:?}");
                    report.warning(origin, format!("{subject}: {fault}; did you mean {played:?}?"));
                }
            }
        }
        Some(Edge { source, from: from?, to: to?, open })
    }

    fn lacks_clip_of(&self, state: &State) -> bool {
        match &state.plays {
            Plays::Blend(name) => self
                .blends
                .names
                .all(name)
                .iter()
                .any(|blend| matches!(self.blends.outcomes[*blend], Outcome::Lacks(_))),
            plays => plays.clips().iter().any(|name| !self.scope.clips.has(name)),
        }
    }

    /// What a state plays, and the clips that it may pick in place of that.
    fn sources(&mut self, state: &State, layer: Option<usize>) -> Result<(Source, Vec<u16>), String> {
        let (source, members) = match &state.plays {
            Plays::Nothing => return Ok((Source::Nothing, Vec::new())),
            Plays::Clip(_) | Plays::OneOf(_) => {
                let clips = state.plays.clips().iter().map(|name| Ok(self.scope.clips.find(name)? as u16));
                let clips = clips.collect::<Result<Vec<_>, String>>()?;
                (Source::Clip(*clips.first().ok_or("it has no clips to pick from")?), clips)
            }
            Plays::Blend(name) => match self.blends.outcomes[self.blends.names.find(name)?] {
                Outcome::Built(blend) => (Source::Blend(blend), self.blends.built[usize::from(blend)].clips.clone()),
                Outcome::Broken => return Ok((Source::Nothing, Vec::new())),
                Outcome::Lacks(clip) => {
                    let fault = format!("blend {name:?} needs clip {clip:?}, which the model lacks");
                    return Err(format!("{fault}; guard every way into the state with a has-clip condition"));
                }
            },
        };
        for &member in &members {
            let clip = &mut self.clips[usize::from(member)];
            let name = clip.name;
            if state.mirrored && !clip.mirrored {
                return Err(format!("it is mirrored, but clip {name:?} has no mirrored twin; set mirror on the clip"));
            }
            let Some(LayerData { name: layer, blend, .. }) = layer.map(|layer| &self.layers[layer]) else { continue };
            clip.additive |= clip.source.is_none() && *blend == LayerBlend::Additive;
            match (clip.additive, blend) {
                (true, LayerBlend::Override) => {
                    return Err(format!("clip {name:?} is additive, but layer {layer:?} is not"));
                }
                (false, LayerBlend::Additive) => {
                    return Err(format!("layer {layer:?} is additive, but clip {name:?} is not"));
                }
                _ => {}
            }
        }
        let alternatives = if matches!(source, Source::Clip(_)) { members[1..].to_vec() } else { Vec::new() };
        Ok((source, alternatives))
    }

    fn never_finishes(&self, state: &StateData) -> bool {
        state.sources().any(|source| {
            let own = match source {
                Source::Nothing => return false,
                Source::Clip(clip) => self.clips[usize::from(clip)].mode(),
                Source::Blend(blend) => self.blends.built[usize::from(blend)].mode,
            };
            matches!(state.mode.unwrap_or(own), Mode::Loop | Mode::PingPong)
        })
    }

    /// `None` for a condition that is settled already.
    fn test(&self, condition: &Condition, patterns: &mut Vec<RawPattern>) -> Result<Option<Test>, String> {
        let ticks = |seconds: f64, what| Span::from(seconds).ticks(what).map_err(|why| why.to_string());
        Ok(Some(match condition {
            Condition::HasClip(_) => return Ok(None),
            Condition::Param(name, _, value) if !value.is_finite() => {
                return Err(format!("parameter {name:?} is compared with {value}, which is not a finite number"));
            }
            Condition::Param(name, compare, value) => {
                Test::Param(self.scope.params.find(name)? as u16, *compare, *value)
            }
            Condition::Trigger(name) => Test::Trigger(self.scope.triggers.find(name)? as u8),
            Condition::Event(pattern) => {
                let pattern = pattern.raw();
                let place = patterns.iter().position(|known| known == pattern).unwrap_or(patterns.len());
                if place == MAX_FLAGS {
                    return Err(format!("the machine already has {MAX_FLAGS} event patterns, which is the most"));
                }
                patterns.extend((place == patterns.len()).then(|| pattern.clone()));
                Test::Event(place as u8)
            }
            Condition::Finished => Test::Finished,
            Condition::Laps(laps) => Test::Laps(*laps),
            Condition::Played(seconds) => Test::Played(ticks(*seconds, "time played")?),
            Condition::Left(seconds) => Test::Left(ticks(*seconds, "time left")?),
        }))
    }
}
