//! From a model's data to the types that a pack stores.
//!
//! Each struct is taken apart in full, so that a new field doesn't compile until it has a place in the format.

use super::{
    blend::{BlendData, LocomotionData, Shape, Weight},
    data::{
        ClipData, EventData, GaitData, LayerBlend, LayerData, ModelData, Motion, ParamData, Role, RootTrack,
        TriggerData,
    },
    v2 as wire,
};
use crate::{
    asset::{
        keys::{Keys, Kind},
        machine::{Compare, Easing, MachineData, Source, StateData, Test, TransitionData},
        mode::Mode,
        skeleton::{
            Attachment, Conversion, Girth, Joint, Morph, Skeleton, Skin,
            humanoid::{Head, Humanoid, LimbJoints},
        },
    },
    payload::{
        fields::Fields,
        pattern::RawPattern,
        raw::RawPayload,
        stored::{self, Token},
    },
};
use serde::Serialize;
use std::{collections::HashMap, sync::Arc};

/// The body of a pack of these models, each with its stamps.
pub(crate) fn body<'a>(models: impl Iterator<Item = (&'a ModelData, &'a [u8])>) -> wire::Body<'a> {
    let mut encoder = Encoder::default();
    let entries = models.map(|(data, stamps)| wire::Entry { stamps, model: encoder.model(data) }).collect();
    let shared = wire::Shared {
        joint_lists: encoder.joint_lists.items,
        skins: encoder.skins.items,
        keys: encoder.keys,
        root_tracks: encoder.root_tracks.items,
    };
    wire::Body { shared, entries }
}

/// A list that holds nothing twice.
struct Distinct<T> {
    items: Vec<T>,
    /// By their stored bytes, which tell 0 from −0.
    indices: HashMap<Vec<u8>, u32>,
}

impl<T> Default for Distinct<T> {
    fn default() -> Self {
        Distinct { items: Vec::new(), indices: HashMap::new() }
    }
}

impl<T: Serialize> Distinct<T> {
    fn index_of(&mut self, item: T) -> u32 {
        let bytes = postcard::to_stdvec(&item).expect("every list in a model knows its length");
        *self.indices.entry(bytes).or_insert_with(|| wire::add(&mut self.items, item))
    }
}

/// Gathers what models can share.
#[derive(Default)]
struct Encoder<'a> {
    joint_lists: Distinct<Vec<wire::Joint<'a>>>,
    skins: Distinct<wire::Skin<'a>>,
    root_tracks: Distinct<wire::RootTrack>,
    keys: Vec<wire::Keys<'a>>,
    /// Equal keys are one copy in memory already, so their address identifies them.
    key_indices: HashMap<*const Keys, u32>,
}

impl<'a> Encoder<'a> {
    fn model(&mut self, data: &'a ModelData) -> wire::Model<'a> {
        let ModelData { name, class, skeleton, clips, payloads, layers, params, triggers, blends, machines } = data;
        wire::Model {
            name,
            class: class.as_deref(),
            skeleton: self.skeleton(skeleton),
            clips: clips.iter().map(|clip| self.clip(clip)).collect(),
            payloads: payloads.iter().map(payload).collect(),
            layers: layers.iter().map(layer).collect(),
            params: params.iter().map(|ParamData { name, default }| wire::Param { name, default: *default }).collect(),
            triggers: triggers.iter().map(|&TriggerData { ref name, lapses }| wire::Trigger { name, lapses }).collect(),
            blends: blends.iter().map(blend).collect(),
            machines: machines.iter().map(machine).collect(),
        }
    }

    fn skeleton(&mut self, skeleton: &'a Skeleton) -> wire::Skeleton<'a> {
        let Conversion { unit_meters, rotation } = skeleton.conversion();
        wire::Skeleton {
            joints: self.joint_lists.index_of(skeleton.joints().iter().map(joint).collect()),
            reduced: skeleton.reduced_len() as u32,
            skins: skeleton.skins().iter().map(|each| self.skins.index_of(skin(each))).collect(),
            attachments: skeleton.attachments().iter().map(attachment).collect(),
            morphs: skeleton.morphs().iter().map(morph).collect(),
            unit_meters,
            axes: rotation.to_array(),
            stature: skeleton.stature().map(|it| wire::Stature { height: it.height, heading: it.heading }),
            humanoid: skeleton.humanoid().map(humanoid),
            girth: skeleton.girth().cloned().map(|Girth { radii, swells }| wire::Girth { radii, swells }),
        }
    }

    fn clip(&mut self, clip: &'a ClipData) -> wire::Clip<'a> {
        let ClipData {
            name,
            role: _,
            placeholder,
            mode: _,
            length,
            additive,
            events,
            sync_track,
            motion,
            mirrored,
            gait,
        } = clip;
        wire::Clip {
            name,
            role: role(clip.role),
            placeholder: *placeholder,
            mode: mode(clip.mode),
            length: length.0,
            additive: *additive,
            events: events.iter().map(event).collect(),
            sync_track: sync_track.as_deref(),
            motion: self.motion(motion),
            mirrored: mirrored.as_ref().map(|twin| self.motion(twin)),
            gait: gait.as_ref().map(|GaitData { velocity, shifts }| wire::Gait {
                velocity: velocity.to_array(),
                shifts: shifts.clone(),
            }),
        }
    }

    fn motion(&mut self, Motion { keys: frames, root, bounds }: &'a Motion) -> wire::Motion {
        let index = self.key_indices.entry(Arc::as_ptr(frames));
        wire::Motion {
            keys: *index.or_insert_with(|| wire::add(&mut self.keys, keys(frames))),
            root: root.as_ref().map(|track| self.root_tracks.index_of(root_track(track))),
            bounds: bounds.map(Into::into),
        }
    }
}

fn joint(Joint { name, parent, node, rest }: &Joint) -> wire::Joint<'_> {
    wire::Joint {
        name,
        parent: *parent,
        node: *node,
        translation: rest.translation.to_array(),
        rotation: rest.rotation.to_array(),
        scale: rest.scale.to_array(),
    }
}

fn skin(Skin { name, joints, inverse_binds }: &Skin) -> wire::Skin<'_> {
    wire::Skin { name, joints: joints.clone(), inverse_binds: inverse_binds.iter().map(|bind| bind.rows).collect() }
}

fn humanoid(Humanoid { hips, spine, neck, head, legs, arms, toes }: &Humanoid) -> wire::Humanoid {
    let limb = |LimbJoints { joints, bend }| wire::Limb { joints, bend: bend.into() };
    wire::Humanoid {
        hips: *hips,
        spine: spine.clone(),
        neck: neck.clone(),
        head: head.map(|Head { joint, forward, up }| wire::Head { joint, forward: forward.into(), up: up.into() }),
        legs: legs.map(limb),
        arms: arms.map(limb),
        toes: *toes,
    }
}

fn attachment(Attachment { name, node, joint, offset }: &Attachment) -> wire::Attachment<'_> {
    wire::Attachment { name, node: *node, joint: *joint, offset: offset.rows }
}

fn morph(Morph { name, joint, default }: &Morph) -> wire::Morph<'_> {
    wire::Morph { name, joint: *joint, default: *default }
}

fn role(role: Role) -> wire::Role {
    match role {
        Role::Required => wire::Role::Required,
        Role::Optional => wire::Role::Optional,
        Role::Disabled => wire::Role::Disabled,
    }
}

pub(crate) fn mode(mode: Mode) -> wire::Mode {
    match mode {
        Mode::Loop => wire::Mode::Loop,
        Mode::Once => wire::Mode::Once,
        Mode::PingPong => wire::Mode::PingPong,
        Mode::Laps(laps) => wire::Mode::Laps(laps),
    }
}

fn keys(keys: &Keys) -> wire::Keys<'_> {
    wire::Keys {
        additive: keys.is_additive(),
        times: keys.times().to_vec(),
        live: keys.live().0,
        rows: Kind::ALL.map(|kind| wire::Row::new(keys.row(kind).iter().map(|block| (&block.base, &block.step)))),
        packed: keys.is_packed(),
        frames: keys.frame_bytes(),
    }
}

fn root_track(RootTrack { times, samples }: &RootTrack) -> wire::RootTrack {
    wire::RootTrack { times: times.clone(), samples: samples.clone() }
}

fn event(EventData { name, track, time, until, survives_fade, payloads }: &EventData) -> wire::Event<'_> {
    wire::Event {
        name,
        track,
        time: time.0,
        until: until.map(|until| until.0),
        survives_fade: *survives_fade,
        payloads: payloads.clone(),
    }
}

fn payload(payload: &RawPayload) -> wire::Payload<'_> {
    wire::Payload { type_name: payload.type_name(), version: payload.version(), fields: tokens(payload.fields()) }
}

fn tokens(fields: &Fields) -> Vec<wire::Token> {
    let token = |token| match token {
        Token::Null => wire::Token::Null,
        Token::Bool(flag) => wire::Token::Bool(flag),
        Token::Unsigned(number) => wire::Token::Unsigned(number),
        Token::Negative(number) => wire::Token::Negative(number),
        Token::Float(number) => wire::Token::Float(number),
        Token::Text(text) => wire::Token::Text(text),
        Token::List(count) => wire::Token::List(count),
        Token::Table(count) => wire::Token::Table(count),
    };
    stored::flatten(fields).into_iter().map(token).collect()
}

fn layer(LayerData { name, blend, mask }: &LayerData) -> wire::Layer<'_> {
    wire::Layer { name, blend: layer_blend(*blend), mask: mask.clone() }
}

pub(crate) fn layer_blend(blend: LayerBlend) -> wire::LayerBlend {
    match blend {
        LayerBlend::Override => wire::LayerBlend::Override,
        LayerBlend::Additive => wire::LayerBlend::Additive,
    }
}

fn blend(BlendData { name, mode: at_end, clips, shape, locomotion }: &BlendData) -> wire::Blend<'_> {
    let weight = |weight: &Weight| match *weight {
        Weight::Fixed(weight) => wire::Weight::Fixed(weight),
        Weight::Param(param) => wire::Weight::Param(param),
    };
    let shape = match shape {
        Shape::Weights(weights) => wire::Shape::Weights(weights.iter().map(weight).collect()),
        Shape::Line { param, points } => wire::Shape::Line { param: *param, points: points.clone() },
        Shape::Plane { params, points } => wire::Shape::Plane { params: *params, points: points.clone() },
    };
    let locomotion =
        locomotion.as_ref().map(|LocomotionData { speeds, half_strides, forward, across }| wire::Locomotion {
            speeds: speeds.clone(),
            half_strides: half_strides.clone(),
            forward: forward.to_array(),
            across: across.to_array(),
        });
    wire::Blend { name, mode: mode(*at_end), clips: clips.clone(), shape, locomotion }
}

fn machine(MachineData { name, layer, initial, states, transitions, patterns }: &MachineData) -> wire::Machine<'_> {
    wire::Machine {
        name,
        layer: *layer,
        initial: *initial,
        states: states.iter().map(state).collect(),
        transitions: transitions.iter().map(transition).collect(),
        patterns: patterns.iter().map(pattern).collect(),
    }
}

fn state(state: &StateData) -> wire::State<'_> {
    let &StateData {
        ref name,
        source,
        ref alternatives,
        mode: at_end,
        speed,
        speed_param,
        ignores_player_speed,
        mirrored,
        random_phase,
    } = state;
    let source = match source {
        Source::Nothing => wire::Source::Nothing,
        Source::Clip(clip) => wire::Source::Clip(clip),
        Source::Blend(blend) => wire::Source::Blend(blend),
    };
    wire::State {
        name,
        source,
        alternatives: alternatives.clone(),
        mode: at_end.map(mode),
        speed,
        speed_param,
        ignores_player_speed,
        mirrored,
        random_phase,
    }
}

pub(crate) fn transition(
    TransitionData { from, to, fade, easing, synced, conditions }: &TransitionData,
) -> wire::Transition {
    let easing = match easing {
        Easing::Linear => wire::Easing::Linear,
        Easing::In => wire::Easing::In,
        Easing::Out => wire::Easing::Out,
        Easing::Smooth => wire::Easing::Smooth,
    };
    let conditions = conditions.iter().map(test).collect();
    wire::Transition { from: *from, to: *to, fade: fade.0, easing, synced: *synced, conditions }
}

fn test(test: &Test) -> wire::Test {
    match *test {
        Test::Param(param, how, with) => wire::Test::Param(param, compare(how), with),
        Test::Trigger(trigger) => wire::Test::Trigger(trigger),
        Test::Event(pattern) => wire::Test::Event(pattern),
        Test::Finished => wire::Test::Finished,
        Test::Laps(laps) => wire::Test::Laps(laps),
        Test::Played(ticks) => wire::Test::Played(ticks.0),
        Test::Left(ticks) => wire::Test::Left(ticks.0),
    }
}

fn compare(compare: Compare) -> wire::Compare {
    match compare {
        Compare::Less => wire::Compare::Less,
        Compare::AtMost => wire::Compare::AtMost,
        Compare::Equal => wire::Compare::Equal,
        Compare::NotEqual => wire::Compare::NotEqual,
        Compare::AtLeast => wire::Compare::AtLeast,
        Compare::Greater => wire::Compare::Greater,
    }
}

pub(crate) fn pattern(RawPattern { name, track, type_name, fields }: &RawPattern) -> wire::Pattern<'_> {
    wire::Pattern {
        name: name.as_deref(),
        track: track.as_deref(),
        type_name: type_name.as_deref(),
        fields: tokens(fields),
    }
}
