//! Read-only views of a model's clips, events, blends and machines.

use super::{
    clip::{root_motion::RootMotion, tables::EventTables},
    format::{
        blend::Shape,
        data::{ClipData, EventData, Role},
    },
    handles::{Blend, Clip, Layer, Machine, Param, StateId},
    mode::Mode,
    tables::Tables,
};
use crate::{
    error::{Error, Result},
    payload::{declaration::Payload, id::EventId, loaded::LoadedPayload, pattern::Pattern, raw::RawPayload},
    time::Ticks,
};
use glam::Vec3;
use std::{fmt, ops::RangeInclusive};

macro_rules! views {
    ($($(#[$doc:meta])* $name:ident of $handle:ident in $list:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $name<'a> {
            model: &'a Tables,
            index: u16,
        }

        impl<'a> $name<'a> {
            pub(crate) fn new(model: &'a Tables, index: u16) -> Self {
                $name { model, index }
            }

            /// The handle to play it by.
            pub fn handle(&self) -> $handle {
                $handle { model: self.model.id, index: self.index }
            }

            /// Its position in its model.
            pub fn index(&self) -> usize {
                self.index.into()
            }

            /// Its name.
            pub fn name(&self) -> &'a str {
                &self.model.data.$list[self.index()].name
            }
        }

        impl fmt::Debug for $name<'_> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_tuple(stringify!($name)).field(&self.name()).finish()
            }
        }
    )*};
}

views! {
    /// What there is to know about a clip.
    ClipInfo of Clip in clips;
    /// What there is to know about a blend or blend space.
    BlendInfo of Blend in blends;
    /// What there is to know about a state machine.
    MachineInfo of Machine in machines;
}

impl<'a> ClipInfo<'a> {
    fn data(&self) -> &'a ClipData {
        self.model.clip(self.index).0
    }

    /// Whether the model's class requires it.
    pub fn role(&self) -> Role {
        self.data().role
    }

    /// Whether it stands in for a required clip that the model lacks.
    pub fn is_placeholder(&self) -> bool {
        self.data().placeholder
    }

    /// How it plays unless a [`Play`](crate::Play) says otherwise.
    pub fn mode(&self) -> Mode {
        self.data().mode
    }

    /// Its length at normal speed.
    pub fn length(&self) -> Ticks {
        self.data().length
    }

    /// How many frames it was baked to.
    pub fn frame_count(&self) -> usize {
        self.data().motion.keys.times().len()
    }

    /// The bytes that those frames take, not counting a mirrored twin's.
    pub fn key_bytes(&self) -> usize {
        self.data().motion.keys.bytes()
    }

    /// Whether it is a difference from a reference pose, for an additive layer.
    pub fn is_additive(&self) -> bool {
        self.data().additive
    }

    /// Whether it was baked with a mirrored twin, and so can be played mirrored.
    pub fn can_mirror(&self) -> bool {
        self.data().mirrored.is_some()
    }

    /// Whether root motion was taken out of it.
    pub fn has_root_motion(&self) -> bool {
        self.data().motion.root.is_some()
    }

    /// Its root motion from its start to its end. That is zero for a clip that stays in place, or has none.
    pub fn root_motion(&self) -> RootMotion {
        let end = self.data().motion.root.as_ref().and_then(|track| track.samples.last());
        end.copied().map(RootMotion::from_array).unwrap_or_default()
    }

    /// How fast it walks or runs over the ground, in metres a second, even if it stays in place. `None` if it does
    /// neither, or if its build had no [`Feet`](crate::author::Feet) or other reason to measure it.
    pub fn ground_speed(&self) -> Option<f32> {
        self.data().gait.as_ref().map(|gait| gait.velocity.length())
    }

    /// Which way it goes at that speed: a level unit vector in model space.
    pub fn ground_direction(&self) -> Option<Vec3> {
        let velocity = self.data().gait.as_ref()?.velocity;
        Some(Vec3::new(velocity.x, 0.0, velocity.y) / velocity.length())
    }

    /// The least and greatest corners of a model-space box that holds the character all through the clip.
    pub fn bounds(&self) -> [Vec3; 2] {
        self.data().motion.bounds
    }

    /// The same for its mirrored twin, if it has one.
    pub fn mirrored_bounds(&self) -> Option<[Vec3; 2]> {
        self.data().mirrored.as_ref().map(|twin| twin.bounds)
    }

    /// Its events, in authored order.
    pub fn events(&self) -> impl ExactSizeIterator<Item = EventInfo<'a>> + use<'a> {
        let ClipInfo { model, index: clip } = *self;
        (0..self.data().events.len() as u16).map(move |event| EventInfo::new(model, clip, event, false))
    }
}

impl<'a> BlendInfo<'a> {
    /// How it plays unless a [`Play`](crate::Play) says otherwise.
    pub fn mode(&self) -> Mode {
        self.model.data.blends[self.index()].mode
    }

    /// Whether it is a locomotion blend, which travels at its parameters.
    pub fn is_locomotion(&self) -> bool {
        self.model.data.blends[self.index()].locomotion.is_some()
    }

    /// The parameter of a line, or the two of a plane, each with the range in which the clips lie. A blend by weight has
    /// none.
    pub fn axes(&self) -> impl ExactSizeIterator<Item = (Param, RangeInclusive<f32>)> + use<> {
        let axis = |param: u16, places: &mut dyn Iterator<Item = f32>| {
            let widen = |range: RangeInclusive<f32>, at: f32| range.start().min(at)..=range.end().max(at);
            (self.model.params[usize::from(param)], places.fold(f32::INFINITY..=f32::NEG_INFINITY, widen))
        };
        let axes = match &self.model.data.blends[self.index()].shape {
            Shape::Weights(_) => Vec::new(),
            Shape::Line { param, points } => vec![axis(*param, &mut points.iter().copied())],
            Shape::Plane { params, points } => {
                (0..2).map(|along| axis(params[along], &mut points.iter().map(|point| point[along]))).collect()
            }
        };
        axes.into_iter()
    }

    /// The clips that it blends.
    pub fn clips(&self) -> impl ExactSizeIterator<Item = ClipInfo<'a>> + use<'a> {
        let model = self.model;
        model.data.blends[self.index()].clips.iter().map(move |&clip| ClipInfo::new(model, clip))
    }
}

impl<'a> MachineInfo<'a> {
    /// The layer that it drives.
    pub fn layer(&self) -> Layer {
        self.model.layers[usize::from(self.model.data.machines[self.index()].layer)]
    }

    /// Its states' names, by index.
    pub fn states(&self) -> impl ExactSizeIterator<Item = &'a str> + use<'a> {
        self.model.data.machines[self.index()].states.iter().map(|state| &*state.name)
    }

    /// Its state called `name`. If there is none, the error suggests the nearest.
    pub fn state(&self, name: &str) -> Result<StateId> {
        match self.states().any(|state| state == name) {
            true => Ok(StateId::new(name)),
            false => Err(Error::not_found(self.label(), "state", name, self.states())),
        }
    }

    /// The index of one of its states.
    pub(crate) fn state_index(&self, id: StateId) -> Result<u16> {
        let index = self.model.machines[self.index()].state_ids.iter().position(|&other| other == id);
        index.map(|index| index as u16).ok_or_else(|| {
            let states: Vec<_> = self.states().collect();
            Error::Invalid(format!("{} has no state with this id; it has {states:?}", self.label()))
        })
    }

    fn label(&self) -> String {
        format!("state machine {:?} of model {:?}", self.name(), self.model.data.name)
    }
}

/// An event as it was authored: a point, or a range.
#[derive(Clone, Copy, Debug)]
pub struct EventInfo<'a> {
    data: &'a EventData,
    tables: &'a EventTables,
    mirrored: bool,
}

impl<'a> EventInfo<'a> {
    #[inline]
    pub(crate) fn new(model: &'a Tables, clip: u16, event: u16, mirrored: bool) -> Self {
        let (data, tables) = model.clip(clip);
        EventInfo { data: &data.events[usize::from(event)], tables: &tables.events[usize::from(event)], mirrored }
    }

    #[inline]
    fn loaded(&self) -> &'a [LoadedPayload] {
        &self.tables.payloads[usize::from(self.mirrored)]
    }

    /// Its name.
    pub fn name(&self) -> &'a str {
        &self.data.name
    }

    /// Its name, as a number to compare.
    #[inline]
    pub fn id(&self) -> EventId {
        self.tables.name
    }

    /// The track that it sits on; empty for the default one.
    pub fn track(&self) -> &'a str {
        &self.data.track
    }

    /// When it fires, or its range starts, from the clip's start.
    pub fn time(&self) -> Ticks {
        self.data.time
    }

    /// Where its range ends; `None` for a point.
    pub fn until(&self) -> Option<Ticks> {
        self.data.until
    }

    /// Whether it goes on firing while its clip fades out.
    pub fn survives_fade(&self) -> bool {
        self.data.survives_fade
    }

    /// Its first payload of type `T`.
    #[inline]
    pub fn payload<T: Payload>(&self) -> Option<&'a T> {
        self.payloads().next()
    }

    /// Its payloads of type `T`.
    #[inline]
    pub fn payloads<T: Payload>(&self) -> impl Iterator<Item = &'a T> + use<'a, T> {
        self.loaded().iter().filter_map(LoadedPayload::get)
    }

    /// All its payloads as data, those of unregistered types too.
    pub fn raw_payloads(&self) -> impl ExactSizeIterator<Item = &'a RawPayload> + use<'a> {
        self.loaded().iter().map(LoadedPayload::raw)
    }

    /// Whether `pattern` matches it.
    #[inline]
    pub fn matches(&self, pattern: &Pattern) -> bool {
        pattern.matches(self.tables.name, self.tables.track, self.loaded())
    }
}
