//! A model as the builder makes it, and as it is read from a pack. Payloads are still raw, and nothing here is derived.

use super::blend::BlendData;
use crate::{
    asset::{keys::Keys, machine::MachineData, mode::Mode, skeleton::Skeleton},
    payload::raw::RawPayload,
    time::{FINE, Ticks},
};
use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// The most layers in a model, the base layer included.
pub(crate) const MAX_LAYERS: usize = 4;
/// The most clips, blends, machines or parameters in a model, events in a clip, or states in a machine.
pub(crate) const MAX_ITEMS: usize = 60_000;
/// The most triggers in a model, and the most event patterns in a machine: each is a bit in a word.
pub(crate) const MAX_FLAGS: usize = 64;

/// Whether a model's class calls for a clip.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Role {
    /// The class lists it, so it has the same index in every model of the class.
    Required,
    /// Only some models have it.
    Optional,
    /// It is left out of the built model.
    Disabled,
}

/// How a layer combines with those under it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum LayerBlend {
    /// It replaces their pose, by its weight.
    #[default]
    Override,
    /// It adds its clips' difference from their reference pose.
    Additive,
}

#[derive(Clone, Debug)]
pub(crate) struct ModelData {
    pub name: String,
    /// The class's required clips are the first clips, in the class's order.
    pub class: Option<String>,
    pub skeleton: Skeleton,
    pub clips: Vec<ClipData>,
    /// Every payload of every event, once.
    pub payloads: Vec<RawPayload>,
    /// Layer 0 is the base layer: it overrides, and has no mask.
    pub layers: Vec<LayerData>,
    pub params: Vec<ParamData>,
    pub triggers: Vec<TriggerData>,
    pub blends: Vec<BlendData>,
    pub machines: Vec<MachineData>,
}

#[derive(Clone, Debug)]
pub(crate) struct TriggerData {
    pub name: String,
    /// Whether a machine lowers it on trying its transitions, even if none takes it.
    pub lapses: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct ClipData {
    /// Takes can share a name or have none (the empty name); those are reached by index.
    pub name: String,
    pub role: Role,
    pub placeholder: bool,
    pub mode: Mode,
    pub length: Ticks,
    /// The keys hold a difference: rotation `reference⁻¹ * pose`, translation and morph weights `pose - reference`,
    /// scale `pose / reference`.
    pub additive: bool,
    /// In authored order, which breaks ties.
    pub events: Vec<EventData>,
    /// The track whose point events are the sync markers. Without one they are the point events with a payload whose
    /// type declares a sync key.
    pub sync_track: Option<String>,
    pub motion: Motion,
    pub mirrored: Option<Motion>,
    /// `None` unless it was found, or said, to walk or run.
    pub gait: Option<GaitData>,
}

/// How a clip walks or runs.
#[derive(Clone, Debug)]
pub(crate) struct GaitData {
    /// Along x and z, in metres a second. It is not 0.
    pub velocity: Vec2,
    /// What a locomotion blend adds to the clip's time before it shows the clip, so that a planted foot keeps one speed.
    /// They are in ticks, at even intervals round the loop from its start, and linear between. Empty if none is needed.
    pub shifts: Vec<i32>,
}

impl GaitData {
    /// The time that a locomotion blend shows at `time`, in a clip of `length`. All are in fine units.
    ///
    /// `evened` in `gpu/poses.wgsl` is a port of this, and the viewer's tests hold the two together.
    #[inline]
    pub fn evened(&self, time: i64, length: i64) -> i64 {
        let count = self.shifts.len();
        if count == 0 {
            return time;
        }
        let position = time as f64 * count as f64 / length as f64;
        let knot = (position as usize).min(count - 1);
        let from = f64::from(self.shifts[knot]);
        let to = f64::from(self.shifts[if knot + 1 < count { knot + 1 } else { 0 }]);
        let shifted = time + ((from + (to - from) * (position - knot as f64)) * FINE as f64) as i64;
        shifted + length * (i64::from(shifted < 0) - i64::from(shifted > length))
    }
}

/// The part of a clip that mirroring changes.
#[derive(Clone, Debug)]
pub(crate) struct Motion {
    /// Every model with the same keys holds the same copy.
    pub keys: Arc<Keys>,
    pub root: Option<RootTrack>,
    /// The least and greatest corners of a model-space box that holds the character all through the clip.
    pub bounds: [Vec3; 2],
}

/// Where the character's frame is through a clip, relative to where it starts. Linear between samples.
#[derive(Clone, Debug)]
pub(crate) struct RootTrack {
    /// In ticks, never falling, from 0 to the clip's length. At least one.
    pub times: Vec<u32>,
    /// x, y, z in metres and the unwrapped turn about +Y in radians, at each time. The first is all zeros.
    pub samples: Vec<[f32; 4]>,
}

#[derive(Clone, Debug)]
pub(crate) struct EventData {
    pub name: String,
    /// Empty for the default track.
    pub track: String,
    pub time: Ticks,
    /// The far edge of a range, later than `time`.
    pub until: Option<Ticks>,
    pub survives_fade: bool,
    /// Indices into the model's payloads.
    pub payloads: Vec<u32>,
}

#[derive(Clone, Debug)]
pub(crate) struct LayerData {
    pub name: String,
    pub blend: LayerBlend,
    /// A weight from 0 to 1 for each joint. Morph weights follow the joint that owns them.
    pub mask: Option<Vec<f32>>,
}

#[derive(Clone, Debug)]
pub(crate) struct ParamData {
    pub name: String,
    pub default: f32,
}
