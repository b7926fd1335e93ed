//! From a model's data to the types that a pack stores.
//!
//! Each struct is taken apart in full, so that a new field doesn't compile until it has a place in the format.

use super::{
    blend::{BlendData, Shape, Weight},
    data::{ClipData, EventData, LayerBlend, LayerData, ModelData, Motion, ParamData, Role, RootTrack},
    v1 as wire,
};
use crate::{
    asset::{
        handles::hash_names,
        keys::{Keys, Kind},
        machine::{Compare, Easing, MachineData, Source, StateData, Test, TransitionData},
        mode::Mode,
        skeleton::{Attachment, Conversion, Joint, Morph, Skeleton, Skin},
    },
    payload::{
        fields::Fields,
        pattern::RawPattern,
        raw::RawPayload,
        stored::{self, Token},
    },
    simd::Block,
};

pub(crate) fn listing(data: &ModelData) -> wire::Listing {
    let mut names: Vec<_> =
        data.clips.iter().zip(0..=u16::MAX).map(|(clip, index)| (hash_names([&*clip.name]), index)).collect();
    names.sort_unstable();
    let listed = |clip: &ClipData| wire::ListedClip {
        name: clip.name.clone(),
        role: role(clip.role),
        placeholder: clip.placeholder,
    };
    wire::Listing {
        name: data.name.clone(),
        class: data.class.clone(),
        clips: data.clips.iter().map(listed).collect(),
        names,
    }
}

pub(crate) fn model(data: &ModelData) -> wire::Model<'_> {
    let ModelData { name, class, skeleton: joints, clips, payloads, layers, params, triggers, blends, machines } = data;
    wire::Model {
        name,
        class: class.as_deref(),
        skeleton: skeleton(joints),
        clips: clips.iter().map(clip).collect(),
        payloads: payloads.iter().map(payload).collect(),
        layers: layers.iter().map(layer).collect(),
        params: params.iter().map(|ParamData { name, default }| wire::Param { name, default: *default }).collect(),
        triggers: triggers.iter().map(String::as_str).collect(),
        blends: blends.iter().map(blend).collect(),
        machines: machines.iter().map(machine).collect(),
    }
}

fn skeleton(skeleton: &Skeleton) -> wire::Skeleton<'_> {
    let Conversion { unit_meters, rotation } = skeleton.conversion();
    wire::Skeleton {
        joints: skeleton.joints().iter().map(joint).collect(),
        reduced: skeleton.reduced_len() as u32,
        skins: skeleton.skins().iter().map(skin).collect(),
        attachments: skeleton.attachments().iter().map(attachment).collect(),
        morphs: skeleton.morphs().iter().map(morph).collect(),
        unit_meters,
        axes: rotation.to_array(),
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

fn attachment(Attachment { name, node, joint, offset }: &Attachment) -> wire::Attachment<'_> {
    wire::Attachment { name, node: *node, joint: *joint, offset: offset.rows }
}

fn morph(Morph { name, joint, default }: &Morph) -> wire::Morph<'_> {
    wire::Morph { name, joint: *joint, default: *default }
}

fn clip(clip: &ClipData) -> wire::Clip<'_> {
    let ClipData { name, role: _, placeholder, mode: _, length, additive, events, sync_track, motion: _, mirrored } =
        clip;
    wire::Clip {
        name,
        role: role(clip.role),
        placeholder: *placeholder,
        mode: mode(clip.mode),
        length: length.0,
        additive: *additive,
        events: events.iter().map(event).collect(),
        sync_track: sync_track.as_deref(),
        motion: motion(&clip.motion),
        mirrored: mirrored.as_ref().map(motion),
    }
}

fn role(role: Role) -> wire::Role {
    match role {
        Role::Required => wire::Role::Required,
        Role::Optional => wire::Role::Optional,
        Role::Disabled => wire::Role::Disabled,
    }
}

fn mode(mode: Mode) -> wire::Mode {
    match mode {
        Mode::Loop => wire::Mode::Loop,
        Mode::Once => wire::Mode::Once,
        Mode::PingPong => wire::Mode::PingPong,
        Mode::Laps(laps) => wire::Mode::Laps(laps),
    }
}

fn motion(Motion { keys: frames, root, bounds }: &Motion) -> wire::Motion<'_> {
    wire::Motion { keys: keys(frames), root: root.as_ref().map(root_track), bounds: bounds.map(Into::into) }
}

fn keys(keys: &Keys) -> wire::Keys<'_> {
    let block = |block: &Block| wire::Block { base: block.base, step: block.step };
    wire::Keys {
        additive: keys.is_additive(),
        times: keys.times().to_vec(),
        live: keys.live().0,
        blocks: Kind::ALL.map(|kind| keys.row(kind).iter().map(block).collect()),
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
    let blend = match blend {
        LayerBlend::Override => wire::LayerBlend::Override,
        LayerBlend::Additive => wire::LayerBlend::Additive,
    };
    wire::Layer { name, blend, mask: mask.clone() }
}

fn blend(BlendData { name, mode: at_end, clips, shape }: &BlendData) -> wire::Blend<'_> {
    let weight = |weight: &Weight| match *weight {
        Weight::Fixed(weight) => wire::Weight::Fixed(weight),
        Weight::Param(param) => wire::Weight::Param(param),
    };
    let shape = match shape {
        Shape::Weights(weights) => wire::Shape::Weights(weights.iter().map(weight).collect()),
        Shape::Line { param, points } => wire::Shape::Line { param: *param, points: points.clone() },
        Shape::Plane { params, points } => wire::Shape::Plane { params: *params, points: points.clone() },
    };
    wire::Blend { name, mode: mode(*at_end), clips: clips.clone(), shape }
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

fn state(StateData { name, source, mode: at_end, speed, mirrored }: &StateData) -> wire::State<'_> {
    let source = match *source {
        Source::Nothing => wire::Source::Nothing,
        Source::Clip(clip) => wire::Source::Clip(clip),
        Source::Blend(blend) => wire::Source::Blend(blend),
    };
    wire::State { name, source, mode: at_end.map(mode), speed: *speed, mirrored: *mirrored }
}

fn transition(TransitionData { from, to, fade, easing, synced, conditions }: &TransitionData) -> wire::Transition {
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

fn pattern(RawPattern { name, track, type_name, fields }: &RawPattern) -> wire::Pattern<'_> {
    wire::Pattern {
        name: name.as_deref(),
        track: track.as_deref(),
        type_name: type_name.as_deref(),
        fields: tokens(fields),
    }
}
