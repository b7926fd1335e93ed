//! Checks every index, length, order, limit and number in a stored model that the runtime relies on.
//!
//! The runtime indexes without asking, so whatever it assumes of a [`ModelData`] has to be checked here.

use super::{
    blend::{BlendData, GROUND_SPEEDS, LocomotionData, MAX_ACTIVE, MAX_LOCOMOTION_CLIP, MAX_MEMBERS, Shape, Weight},
    data::{
        ClipData, EventData, GaitData, LayerBlend, LayerData, MAX_FLAGS, MAX_ITEMS, MAX_LAYERS, ModelData, Motion,
        Role, RootTrack,
    },
};
use crate::{
    asset::{
        machine::{MachineData, Source, StateData, Test, TransitionData},
        mode::Mode,
    },
    time::{MAX_RATE, Ticks},
};
use std::collections::HashSet;

/// The most hours in all of a model's clips. Loading makes a marker for every six seconds of them.
const MAX_HOURS: u64 = 240;

type Check = Result<(), String>;

macro_rules! ensure {
    ($holds:expr, $($fault:tt)+) => {{
        let holds: bool = $holds;
        if !holds {
            return Err(format!($($fault)+));
        }
    }};
}

/// Checks each item, and says which one failed.
fn each<T>(what: &str, items: &[T], name: impl Fn(&T) -> &str, check: impl Fn(&T) -> Check) -> Check {
    items.iter().try_for_each(|item| check(item).map_err(|why| format!("{what} {:?}: {why}", name(item))))
}

/// Checks items that are found by name: that there are at `most` so many, that their names differ, and then each.
fn each_named<T>(
    what: &str,
    items: &[T],
    most: usize,
    name: impl Fn(&T) -> &str,
    check: impl Fn(&T) -> Check,
) -> Check {
    at_most(what, items.len(), most)?;
    let mut seen = HashSet::new();
    if let Some(twice) = items.iter().map(&name).find(|name| !seen.insert(*name)) {
        return Err(format!("it has two {what}s called {twice:?}"));
    }
    each(what, items, name, check)
}

fn at_most(what: &str, count: usize, most: usize) -> Check {
    ensure!(count <= most, "it has {count} {what}s; the most is {most}");
    Ok(())
}

fn item<'a, T>(what: &str, items: &'a [T], index: impl Into<usize>) -> Result<&'a T, String> {
    let index = index.into();
    items.get(index).ok_or_else(|| format!("it refers to {what} {index}, but there are {}", items.len()))
}

fn finite(what: &str, numbers: &[f32]) -> Check {
    ensure!(numbers.iter().all(|number| number.is_finite()), "its {what} is NaN or infinite");
    Ok(())
}

fn duration(what: &str, ticks: Ticks) -> Check {
    ensure!(ticks <= Ticks::MAX, "its {what} is over 24 hours");
    Ok(())
}

fn mode(mode: Mode) -> Check {
    if let Mode::Laps(laps) = mode {
        ensure!(
            (1..=i32::MAX as u32).contains(&laps),
            "it plays {laps} laps; the count must be from 1 to {}",
            i32::MAX
        );
    }
    Ok(())
}

fn distinct<T: PartialEq>(points: &[T]) -> Check {
    ensure!((0..points.len()).all(|at| !points[..at].contains(&points[at])), "two of its clips are at one point");
    Ok(())
}

fn root(RootTrack { times, samples }: &RootTrack, length: Ticks) -> Check {
    ensure!(times.len() == samples.len(), "its root motion has {} times for {} samples", times.len(), samples.len());
    ensure!(
        times.first() == Some(&0) && times.is_sorted() && times.last() == Some(&length.0),
        "its root motion doesn't run from the clip's start to its end"
    );
    ensure!(samples[0] == [0.0; 4], "its root motion doesn't start at the origin");
    finite("root motion", samples.as_flattened())
}

fn gait(GaitData { velocity, shifts }: &GaitData, length: Ticks) -> Check {
    finite("ground speed", &velocity.to_array())?;
    ensure!(velocity.try_normalize().is_some(), "its ground speed is too small or too large to have a direction");
    let fit = shifts.len() <= length.0 as usize && shifts.iter().all(|shift| shift.unsigned_abs() < length.0);
    ensure!(fit, "the timing of its gait doesn't fit its length");
    Ok(())
}

impl ModelData {
    /// The error says where the first fault is, and what it is.
    pub(crate) fn validate(&self) -> Check {
        self.skeleton.validate()?;
        self.check_clips()?;
        let base = self.layers.first().ok_or("it has no base layer")?;
        ensure!(base.blend == LayerBlend::Override && base.mask.is_none(), "its base layer is additive or masked");
        each_named("layer", &self.layers, MAX_LAYERS, |layer| &layer.name, |layer| self.check_layer(layer))?;
        each_named(
            "parameter",
            &self.params,
            MAX_ITEMS,
            |param| &param.name,
            |param| finite("default", &[param.default]),
        )?;
        each_named("trigger", &self.triggers, MAX_FLAGS, |trigger| &trigger.name, |_| Ok(()))?;
        each_named("blend", &self.blends, MAX_ITEMS, |blend| &blend.name, |blend| self.check_blend(blend))?;
        each_named("machine", &self.machines, MAX_ITEMS, |machine| &machine.name, |machine| self.check_machine(machine))
    }

    fn check_clips(&self) -> Check {
        at_most("clip", self.clips.len(), MAX_ITEMS)?;
        ensure!(
            self.clips.is_sorted_by_key(|clip| clip.role != Role::Required),
            "a required clip follows an optional one"
        );
        each("clip", &self.clips, |clip| &clip.name, |clip| self.check_clip(clip))?;
        let ticks: u64 = self.clips.iter().map(|clip| u64::from(clip.length.0)).sum();
        ensure!(
            ticks <= MAX_HOURS * 3_600 * u64::from(Ticks::PER_SECOND),
            "its clips last over {MAX_HOURS} hours in all"
        );
        Ok(())
    }

    fn check_clip(&self, clip: &ClipData) -> Check {
        ensure!(clip.role != Role::Disabled, "it is disabled, and so should have been left out");
        mode(clip.mode)?;
        duration("length", clip.length)?;
        at_most("event", clip.events.len(), MAX_ITEMS)?;
        each("event", &clip.events, |event| &event.name, |event| self.check_event(event, clip.length))?;
        self.check_motion(&clip.motion, clip)?;
        clip.gait.iter().try_for_each(|data| gait(data, clip.length))?;
        let Some(twin) = &clip.mirrored else { return Ok(()) };
        ensure!(
            twin.root.is_some() == clip.motion.root.is_some(),
            "only one of it and its mirrored twin has root motion"
        );
        self.check_motion(twin, clip).map_err(|why| format!("mirrored, {why}"))
    }

    fn check_event(&self, event: &EventData, length: Ticks) -> Check {
        ensure!(event.until.unwrap_or(event.time) <= length, "it is past the clip's end");
        ensure!(event.until.is_none_or(|until| event.time < until), "its range is empty or backward");
        event.payloads.iter().try_for_each(|&index| item("payload", &self.payloads, index as usize).map(drop))
    }

    fn check_motion(&self, motion: &Motion, clip: &ClipData) -> Check {
        motion.keys.validate(self.skeleton.track_counts(), clip.additive)?;
        let [least, greatest] = motion.bounds;
        ensure!(least.is_finite() && greatest.is_finite() && least.cmple(greatest).all(), "its bounds are not a box");
        motion.root.iter().try_for_each(|track| root(track, clip.length))
    }

    fn check_layer(&self, layer: &LayerData) -> Check {
        let Some(mask) = &layer.mask else { return Ok(()) };
        let joints = self.skeleton.joints().len();
        ensure!(mask.len() == joints, "its mask has {} weights for {joints} joints", mask.len());
        ensure!(mask.iter().all(|weight| (0.0..=1.0).contains(weight)), "its mask has a weight outside 0 to 1");
        Ok(())
    }

    fn check_param(&self, index: u16) -> Check {
        item("parameter", &self.params, index).map(drop)
    }

    fn check_blend(&self, blend: &BlendData) -> Check {
        mode(blend.mode)?;
        let (entries, most) = match &blend.shape {
            Shape::Weights(weights) => (weights.len(), MAX_ACTIVE),
            Shape::Line { points, .. } => (points.len(), MAX_MEMBERS),
            Shape::Plane { points, .. } => (points.len(), MAX_MEMBERS),
        };
        at_most("clip", blend.clips.len(), most)?;
        ensure!(entries == blend.clips.len(), "it has {entries} weights or points for {} clips", blend.clips.len());
        let first = item("clip", &self.clips, *blend.clips.first().ok_or("it has no clips")?)?;
        for &clip in &blend.clips {
            ensure!(item("clip", &self.clips, clip)?.additive == first.additive, "only some of its clips are additive");
        }
        blend.locomotion.iter().try_for_each(|data| self.check_locomotion(blend, data))?;
        match &blend.shape {
            Shape::Weights(weights) => weights.iter().try_for_each(|weight| match *weight {
                Weight::Fixed(weight) => finite("weight", &[weight]),
                Weight::Param(index) => self.check_param(index),
            }),
            Shape::Line { param, points } => {
                self.check_param(*param).and(finite("point", points)).and(distinct(points))
            }
            Shape::Plane { params, points } => {
                params.iter().try_for_each(|&param| self.check_param(param))?;
                finite("point", points.as_flattened()).and(distinct(points))
            }
        }
    }

    /// The blend's clips must have been checked.
    fn check_locomotion(&self, blend: &BlendData, data: &LocomotionData) -> Check {
        let LocomotionData { speeds, half_strides, forward, across } = data;
        let distances: Vec<f32> = match &blend.shape {
            Shape::Weights(_) => return Err("it travels at its parameters, and is neither a line nor a plane".into()),
            Shape::Line { points, .. } => points.iter().map(|point| point.abs()).collect(),
            Shape::Plane { points, .. } => points.iter().map(|&point| glam::Vec2::from(point).length()).collect(),
        };
        ensure!(speeds.len() == blend.clips.len(), "it has {} speeds for {} clips", speeds.len(), blend.clips.len());
        ensure!(speeds.iter().filter(|&&speed| speed == 0.0).count() <= 1, "several of its clips stand");
        ensure!(forward.is_normalized() && across.length() < 1.001, "its directions are not of unit length");
        ensure!(
            half_strides.len() == speeds.len(),
            "it has {} half strides for {} clips",
            half_strides.len(),
            speeds.len()
        );
        let standing = data.standing().map(|member| &self.clips[usize::from(blend.clips[member])]);
        for (&clip, half) in blend.clips.iter().zip(half_strides).filter_map(|(clip, half)| Some((clip, (*half)?))) {
            let clip = &self.clips[usize::from(clip)];
            let half = item("clip", &self.clips, half)?;
            let needs_twin = clip.mirrored.is_some() && standing.is_some_and(|it| it.mirrored.is_some());
            let is_alike = half.length == clip.length && half.additive == clip.additive;
            ensure!(is_alike && (half.mirrored.is_some() || !needs_twin), "a half stride is unlike its clip");
        }
        for ((&clip, speed), distance) in blend.clips.iter().zip(speeds).zip(distances) {
            let length = self.clips[usize::from(clip)].length;
            let stands = *speed == 0.0 && distance == 0.0;
            let moves = GROUND_SPEEDS.contains(speed) && GROUND_SPEEDS.contains(&distance) && length.0 > 0;
            ensure!(
                (stands || moves) && length <= MAX_LOCOMOTION_CLIP,
                "a clip's speed, place or length is out of range"
            );
        }
        Ok(())
    }

    fn check_machine(&self, machine: &MachineData) -> Check {
        let layer = item("layer", &self.layers, machine.layer)?;
        item("state", &machine.states, machine.initial)?;
        at_most("pattern", machine.patterns.len(), MAX_FLAGS)?;
        each_named("state", &machine.states, MAX_ITEMS, |state| &state.name, |state| self.check_state(state, layer))?;
        machine.transitions.iter().enumerate().try_for_each(|(index, transition)| {
            self.check_transition(transition, machine).map_err(|why| format!("transition {index}: {why}"))
        })
    }

    fn check_state(&self, state: &StateData, layer: &LayerData) -> Check {
        state.mode.map_or(Ok(()), mode)?;
        ensure!(state.speed.unsigned_abs() <= MAX_RATE, "its speed is beyond ±1,000");
        state.speed_param.map_or(Ok(()), |param| self.check_param(param))?;
        at_most("alternative", state.alternatives.len(), MAX_ITEMS)?;
        let is_clip = matches!(state.source, Source::Clip(_));
        ensure!(is_clip || state.alternatives.is_empty(), "it has clips to pick from, but doesn't play a clip");
        let clips = match &state.source {
            Source::Nothing => &[],
            Source::Clip(clip) => std::slice::from_ref(clip),
            Source::Blend(blend) => &item("blend", &self.blends, *blend)?.clips[..],
        };
        for &clip in clips.iter().chain(&state.alternatives) {
            let ClipData { name, additive, mirrored, .. } = item("clip", &self.clips, clip)?;
            ensure!(!state.mirrored || mirrored.is_some(), "it is mirrored, but clip {name:?} has no mirrored twin");
            let fits = *additive == (layer.blend == LayerBlend::Additive);
            ensure!(fits, "only one of clip {name:?} and layer {:?} is additive", layer.name);
        }
        Ok(())
    }

    fn check_transition(&self, transition: &TransitionData, machine: &MachineData) -> Check {
        for state in transition.from.into_iter().chain([transition.to]) {
            item("state", &machine.states, state)?;
        }
        duration("fade", transition.fade)?;
        transition.conditions.iter().try_for_each(|test| match *test {
            Test::Param(param, _, with) => self.check_param(param).and(finite("threshold", &[with])),
            Test::Trigger(trigger) => item("trigger", &self.triggers, trigger).map(drop),
            Test::Event(pattern) => item("pattern", &machine.patterns, pattern).map(drop),
            Test::Played(ticks) | Test::Left(ticks) => duration("timer", ticks),
            Test::Finished | Test::Laps(_) => Ok(()),
        })
    }
}
